# Checks each preview that a host reports as a GitHub deployment, or that Vercel, Netlify or Cloudflare Pages announces.
# Copy it to .github/workflows/ on your default branch, keep the trigger that your host uses, and replace OWNER.
#
# Forks: these events get your secrets and a token that can write, whoever wrote the commit. A fork's proofloop.toml
# could name any secret and run any command. The action therefore skips a commit that is on none of your branches.
# Put no step that runs the project's code, such as `npm ci`, before it: use `app.setup` in proofloop.toml.
name: proofloop

on:
  deployment_status:
  repository_dispatch: # Vercel
    types: [vercel.deployment.success]
  status: # Netlify
  check_run: # Cloudflare Pages
    types: [completed]

permissions:
  contents: read
  pull-requests: write
  statuses: write

jobs:
  proofloop:
    # proofloop skips other events by itself; this only saves starting a machine for them.
    if: >-
      github.event.deployment_status.state == 'success' ||
      github.event_name == 'repository_dispatch' ||
      (github.event.state == 'success' && contains(github.event.context, 'netlify')) ||
      (github.event.check_run.conclusion == 'success' && startsWith(github.event.check_run.name, 'Cloudflare Pages'))
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          # On most of these events the default is the tip of your default branch, which is not what was deployed.
          ref: ${{ github.event.deployment.sha || github.event.client_payload.git.sha || github.event.check_run.head_sha || github.event.sha }}
          fetch-depth: 0 # the pull request's base is the history that a repair searches
          persist-credentials: false
      - uses: OWNER/proofloop@main # better: pin a commit
        env:
          VERCEL_AUTOMATION_BYPASS_SECRET: ${{ secrets.VERCEL_AUTOMATION_BYPASS_SECRET }}
          CF_ACCESS_CLIENT_ID: ${{ secrets.CF_ACCESS_CLIENT_ID }}
          CF_ACCESS_CLIENT_SECRET: ${{ secrets.CF_ACCESS_CLIENT_SECRET }}
