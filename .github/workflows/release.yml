# A tag such as v0.2.0 makes a GitHub release. With the repository variable PUBLISH set to `true`, the packages also go
# to npm (with the secret NPM_TOKEN) and to PyPI (as a trusted publisher).
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
      RUSTUP_TOOLCHAIN: stable
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq musl-tools
          sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
          echo "CC=musl-gcc" >> "$GITHUB_ENV"
      - run: |
          rustup toolchain install stable --profile minimal --target "$TARGET"
          pipx install 'maturin>=1.9,<2'
          scripts/package build "$TARGET"
      - name: Check the version, and repair the demo outside the checkout
        run: |
          program=$GITHUB_WORKSPACE/target/$TARGET/release/proofloop
          test "$("$program" --version)" = "proofloop ${GITHUB_REF_NAME#v}"
          scripts/setup run
          cd "$RUNNER_TEMP" && "$program" --scenario all
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: target/dist

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write
    env:
      RUSTUP_TOOLCHAIN: stable
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          path: target/dist
          merge-multiple: true
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          registry-url: https://registry.npmjs.org
          package-manager-cache: false
      - name: Make the npm packages, and try every kind of package
        run: |
          rustup toolchain install stable --profile minimal
          cargo install --locked cargo-npm@0.1.4
          scripts/package collect
          scripts/setup run
          sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
          scripts/package try
      - run: gh release create "$GITHUB_REF_NAME" --generate-notes target/dist/*
        env:
          GH_TOKEN: ${{ github.token }}
      - name: Publish to npm, the platforms' packages first
        if: vars.PUBLISH == 'true'
        run: |
          for package in ./target/dist/proofloop-{linux,darwin}-*.tgz "./target/dist/proofloop-${GITHUB_REF_NAME#v}.tgz"; do
            npm publish "$package"
          done
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
      - name: Publish to PyPI
        if: vars.PUBLISH == 'true'
        run: pipx run uv publish --trusted-publishing always target/dist/*.whl
