# Checks each pull request on a sandbox copy, with no deploy. If the job deploys a preview itself, pass that step's
# address as `url` in place of `args`. Copy it to .github/workflows/ and replace OWNER.
#
# Forks: on `pull_request` they get no secrets and a token that only reads, so their result is in the job's summary
# and not in a comment. Never change the trigger to `pull_request_target` to get one: the fork's proofloop.toml, which
# can name any secret and run any command, would then run with yours.
name: proofloop

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled] # a label accepts changes to the tests

permissions:
  contents: read
  pull-requests: write
  statuses: write

concurrency:
  group: proofloop-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  proofloop:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0 # the pull request's base is the history that a repair searches
          persist-credentials: false
      - uses: OWNER/proofloop@main # better: pin a commit
        with:
          args: --no-preview
