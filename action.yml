name: proofloop
description: Checks a preview deploy in Chromium, and suggests a fix that the browser has proved.
branding:
  icon: check-circle
  color: green

inputs:
  url:
    description: The preview's address. By default it comes from the event.
    default: ""
  args:
    description: More flags for `proofloop ci`, separated by spaces.
    default: ""
  working-directory:
    description: The folder that holds proofloop.toml.
    default: "."
  token:
    description: Writes the comment, the suggestion and the commit status. Leave it empty to post nothing.
    default: ${{ github.token }}
  from-source:
    description: Set it to `true` to build this commit of proofloop, instead of downloading its version's release.
    default: "false"
  artifact-name:
    description: The name that the run's folder is uploaded under. Leave it empty to upload nothing.
    default: proofloop

outputs:
  status:
    description: The run's status, or `skipped`.
    value: ${{ steps.ci.outputs.status || steps.trust.outputs.status }}
  folder:
    description: The run's folder.
    value: ${{ steps.ci.outputs.folder }}
  report:
    description: The review page.
    value: ${{ steps.ci.outputs.report }}
  junit:
    description: The JUnit file.
    value: ${{ steps.ci.outputs.junit }}
  patch:
    description: The verified patch, if there is one.
    value: ${{ steps.ci.outputs.patch }}

runs:
  using: composite
  steps:
    # A deploy's event has this repository's secrets even when the commit came from a fork. That commit's
    # proofloop.toml could name any of them and run any command, so only commits on our own branches go on.
    # On `pull_request`, GitHub itself keeps the secrets from a fork.
    - id: trust
      if: github.event_name != 'pull_request'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: |
        if [ -z "$(git for-each-ref --contains HEAD refs/remotes/origin refs/tags)" ]; then
          if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
            echo "::error title=proofloop::Check out with fetch-depth: 0, so that a fork's commit can be told from yours."
            exit 1
          fi
          echo "::notice title=proofloop::Skipped: the commit is on no branch of this repository, so it may be a fork's."
          echo "status=skipped" >> "$GITHUB_OUTPUT"
        fi

    # The release of the version that this copy of the action has. A download that fails its checksum ends the job.
    - id: install
      if: steps.trust.outputs.status != 'skipped'
      shell: bash
      env:
        PROOFLOOP_RELEASES: https://github.com/${{ github.action_repository || github.repository }}/releases
        FROM_SOURCE: ${{ inputs.from-source }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        PROOFLOOP_VERSION=$(sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
        export PROOFLOOP_VERSION PROOFLOOP_INSTALL_DIR=$RUNNER_TEMP/proofloop/bin
        status=3
        if [ "$FROM_SOURCE" != true ]; then sh install.sh && status=0 || status=$?; fi
        if [ "$status" != 3 ]; then exit "$status"; fi
        echo "::notice title=proofloop::Building from source, which takes several minutes."
        cargo install --locked --path . --root "$RUNNER_TEMP/proofloop" --target-dir "$RUNNER_TEMP/proofloop/target"

    # Ubuntu's AppArmor rule keeps bubblewrap from working. It is lifted only on GitHub's own throwaway machines.
    - if: steps.trust.outputs.status != 'skipped' && runner.os == 'Linux' && runner.environment == 'github-hosted'
      shell: bash
      run: |
        sudo apt-get update -qq
        sudo apt-get install -qq bubblewrap
        sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0

    - id: browser
      if: steps.trust.outputs.status != 'skipped'
      shell: bash
      run: |
        cd "$RUNNER_TEMP"
        if [[ $(proofloop/bin/proofloop doctor) == *"no Chromium was found"* ]]; then
          npx --yes playwright-core install --with-deps --only-shell chromium
        fi

    - id: ci
      if: steps.trust.outputs.status != 'skipped'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        PREVIEW_URL: ${{ inputs.url }}
        MORE_FLAGS: ${{ inputs.args }}
      run: |
        read -r -a flags <<< "${MORE_FLAGS//$'\n'/ }"
        if [ -n "$PREVIEW_URL" ]; then flags+=(--url "$PREVIEW_URL"); fi
        "$RUNNER_TEMP/proofloop/bin/proofloop" ci ${flags[@]+"${flags[@]}"}

    - if: always() && inputs.artifact-name != '' && steps.ci.outputs.folder != ''
      uses: actions/upload-artifact@v6
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.ci.outputs.folder }}
