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
          # An older Ubuntu, so that the binaries need no newer glibc than 2.35.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.os }}
    env:
      NAME: proofloop-${{ github.ref_name }}-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal
      - run: cargo +stable build --locked --release
      - name: Check the version, and repair the demo outside the checkout
        run: |
          test "$(target/release/proofloop --version)" = "proofloop ${GITHUB_REF_NAME#v}"
          scripts/setup run
          cd "$RUNNER_TEMP" && "$GITHUB_WORKSPACE/target/release/proofloop" --scenario all
      - name: Pack
        run: |
          mkdir -p "dist/$NAME/licenses"
          cp -R target/release/proofloop README.md LICENSE-* docs schemas "dist/$NAME"
          cp src/browser/vendor/LICENSE "dist/$NAME/licenses/playwright-LICENSE"
          cp src/browser/vendor/NOTICE "dist/$NAME/licenses/playwright-NOTICE"
          cp src/base/font/LICENSE "dist/$NAME/licenses/dejavu-LICENSE"
          tar -C dist -czf "$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: "*.tar.gz"

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum -- *.tar.gz > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
