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

    - id: version
      if: steps.trust.outputs.status != 'skipped'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find . -type f -not -path './.git/*' -not -path './artifacts/*' -print0 | sort -z | xargs -0 shasum | shasum)
        echo "hash=${hash%% *}" >> "$GITHUB_OUTPUT"

    - id: cache
      if: steps.trust.outputs.status != 'skipped'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/proofloop/bin
        key: proofloop-${{ runner.os }}-${{ runner.arch }}-${{ steps.version.outputs.hash }}

    - if: steps.cache.outcome == 'success' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path . --root "$RUNNER_TEMP/proofloop" --target-dir "$RUNNER_TEMP/proofloop/target"

    # Saved at once, since the job fails whenever the deploy is broken.
    - if: steps.cache.outcome == 'success' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/proofloop/bin
        key: ${{ steps.cache.outputs.cache-primary-key }}

    # Ubuntu's AppArmor rule keeps bubblewrap from working. It is lifted only on GitHub's own throwaway machines.
    - if: steps.trust.outputs.status != 'skipped' && runner.os == 'Linux' && runner.environment == 'github-hosted'
      shell: bash
      run: |
        sudo apt-get update -qq
        sudo apt-get install -qq bubblewrap
        sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0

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
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.ci.outputs.folder }}
