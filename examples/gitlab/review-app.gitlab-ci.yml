# Checks a review app once it is deployed. Merge it into .gitlab-ci.yml, and replace OWNER and the deploy script.
#
# To get comments, add GITLAB_TOKEN as a masked CI/CD variable: a project access token with the `api` scope and the
# Developer role. The job's own token cannot comment.
#
# Forks: their pipelines run in the fork, without your variables. Do not start one in the parent project before you
# have read the change: its proofloop.toml can name any variable and run any command.
stages: [deploy, test]

deploy_review:
  stage: deploy
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - echo "DYNAMIC_ENVIRONMENT_URL=$(./deploy-review-app)" > deploy.env
  environment:
    name: review/$CI_COMMIT_REF_SLUG
    url: $DYNAMIC_ENVIRONMENT_URL
  artifacts:
    reports:
      dotenv: deploy.env

proofloop:
  stage: test
  needs: [deploy_review]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  image: node:22 # or whichever Debian image your app runs on
  interruptible: true
  variables:
    GIT_DEPTH: "0" # the merge request's base is the history that a repair searches
  before_script:
    - apt-get update -qq && apt-get install -qq chromium bubblewrap
    - curl -fsSL https://github.com/OWNER/proofloop/releases/latest/download/install.sh | PROOFLOOP_INSTALL_DIR=/usr/local/bin sh
  script:
    - proofloop ci --out artifacts/proofloop
  artifacts:
    when: always
    paths: [artifacts/proofloop]
    reports:
      junit: artifacts/proofloop/junit-ci.xml
