//! Works out from the flags, the CI event and the environment what was deployed, and where.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;
use url::Url;

use super::Request;
use super::target::Target;
use crate::base::error::usage;
use crate::base::http::parse_address;
use crate::base::input::{MEGABYTE, read_text};
use crate::forge::{Pull, text};

/// GitHub sends no larger event.
const EVENT_LIMIT: u64 = 25 * MEGABYTE;

/// The variables that hold the address of a deploy: GitLab's, Cloudflare's and Netlify's.
const ADDRESS_VARIABLES: [&str; 4] = ["DYNAMIC_ENVIRONMENT_URL", "CI_ENVIRONMENT_URL", "CF_PAGES_URL", "DEPLOY_URL"];
const COMMIT_VARIABLES: [&str; 5] =
    ["CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_COMMIT_SHA", "CF_PAGES_COMMIT_SHA", "COMMIT_REF", "GITHUB_SHA"];

/// Statuses link to these hosts' logs when they have no site to link to.
const DASHBOARDS: [&str; 4] = ["github.com", "vercel.com", "app.netlify.com", "dash.cloudflare.com"];

pub type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Debug)]
pub enum Trigger {
    Deploy(Box<Deploy>),
    /// The event is not a finished deploy, for this reason.
    Skip(String),
}

#[derive(Debug, Default)]
pub struct Deploy {
    /// Absent with `--no-preview`.
    pub url: Option<Url>,
    pub commit: Option<String>,
    /// The commit merged into its base, which is what a pull request's own pipeline checks out and deploys.
    pub merge_commit: Option<String>,
    pub pull: Option<Pull>,
    pub default_branch: Option<String>,
    /// What the host calls the app, if the event says.
    pub project: Option<String>,
}

/// What an event says: its commit, and the site's address or why it has none.
struct Announcement {
    commit: Option<String>,
    address: Result<String, String>,
}

pub fn detect(request: &Request, variable: Variables) -> Result<Trigger> {
    let event = match variable("GITHUB_EVENT_PATH") {
        Some(path) => serde_json::from_str(&read_text(Path::new(&path), "event file", EVENT_LIMIT)?)
            .map_err(|cause| usage!("the event file {path} is not JSON: {cause}"))?,
        None => Value::Null,
    };
    interpret(request, &event, variable)
}

fn interpret(request: &Request, event: &Value, variable: Variables) -> Result<Trigger> {
    let announced = variable("GITHUB_EVENT_NAME").map(|name| announcement(&name, event));
    let given = request.url.as_deref().map(str::trim).filter(|url| !url.is_empty());
    let named = ADDRESS_VARIABLES.iter().find_map(|name| Some((*name, variable(name)?)));
    let target = Target::of(event, variable);
    // An address that is passed in was asked for.
    let is_announced = given.is_none() && !request.no_preview;
    let url = match (given, announced.as_ref().map(|announced| &announced.address), named) {
        _ if request.no_preview => None,
        (Some(url), ..) => Some(parse_address("--url", url)?),
        (_, Some(Ok(url)), _) => Some(parse_address("the event's address", url)?),
        (_, Some(Err(why)), _) => return Ok(Trigger::Skip(why.clone())),
        (_, None, Some((name, url))) => Some(parse_address(name, &url)?),
        (_, None, None) => {
            return Err(usage!(
                "there is no preview to check: pass --url, run on a deploy's event, or set CI_ENVIRONMENT_URL. \
                 --no-preview checks a sandbox copy instead"
            ));
        }
    };
    if is_announced && target.is_production && !request.production {
        return Ok(Trigger::Skip(
            "this is a production deploy, and journeys send forms; --production checks it".into(),
        ));
    }
    let pull = Pull::from_github(&event["pull_request"]).or_else(|| merge_request(variable));
    let commit = request.commit.clone().filter(|commit| !commit.is_empty());
    let commit = commit.or(announced.and_then(|announced| announced.commit));
    let merges = variable("GITHUB_EVENT_NAME").is_none_or(|name| name == "pull_request");
    Ok(Trigger::Deploy(Box::new(Deploy {
        url,
        commit: commit.or_else(|| COMMIT_VARIABLES.into_iter().find_map(variable)),
        merge_commit: variable("GITHUB_SHA").or(variable("CI_COMMIT_SHA")).filter(|_| merges && pull.is_some()),
        pull,
        project: target.project.filter(|_| is_announced),
        default_branch: text(&event["repository"]["default_branch"]).or(variable("CI_DEFAULT_BRANCH")),
    })))
}

fn merge_request(variable: Variables) -> Option<Pull> {
    let source = variable("CI_MERGE_REQUEST_SOURCE_PROJECT_ID");
    Some(Pull {
        number: variable("CI_MERGE_REQUEST_IID")?.parse().ok()?,
        head: variable("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA").or(variable("CI_COMMIT_SHA")),
        base: variable("CI_MERGE_REQUEST_DIFF_BASE_SHA").or(variable("CI_MERGE_REQUEST_TARGET_BRANCH_NAME")),
        from_fork: source.is_some() && source != variable("CI_MERGE_REQUEST_PROJECT_ID").or(variable("CI_PROJECT_ID")),
        labels: variable("CI_MERGE_REQUEST_LABELS").iter().flat_map(|it| it.split(',')).map(str::to_owned).collect(),
    })
}

fn announcement(name: &str, event: &Value) -> Announcement {
    let (commit, address) = match name {
        "deployment_status" => (&event["deployment"]["sha"], deployment(&event["deployment_status"])),
        // Here `GITHUB_SHA` is the tip of the default branch, not what was deployed.
        "repository_dispatch" => (&event["client_payload"]["git"]["sha"], vercel(event)),
        "status" => (&event["sha"], netlify(event)),
        "check_run" => (&event["check_run"]["head_sha"], cloudflare(&event["check_run"])),
        _ => {
            let why = format!(
                "a `{name}` event is not a finished deploy; pass --url, or --no-preview to check a sandbox copy"
            );
            (event.pointer("/pull_request/head/sha").unwrap_or(&event["workflow_run"]["head_sha"]), Err(why))
        }
    };
    Announcement { commit: text(commit), address }
}

fn word(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn succeeded(state: &str) -> Result<(), String> {
    if state == "success" { Ok(()) } else { Err(format!("the deploy's state is `{state}`, not `success`")) }
}

fn site<'a>(addresses: impl IntoIterator<Item = &'a str>) -> Result<String, String> {
    let is_site = |url: Url| url.host_str().is_some_and(|host| !DASHBOARDS.contains(&host));
    let found = addresses.into_iter().find(|address| Url::parse(address).is_ok_and(is_site));
    found.map(str::to_owned).ok_or_else(|| "the event has no address of a deployed site".to_owned())
}

fn deployment(status: &Value) -> Result<String, String> {
    succeeded(word(&status["state"]))?;
    site([word(&status["environment_url"]), word(&status["target_url"])])
}

fn vercel(event: &Value) -> Result<String, String> {
    let action = word(&event["action"]);
    let state = action.strip_prefix("vercel.deployment.").ok_or(format!("the `{action}` dispatch is not a deploy"))?;
    succeeded(if matches!(state, "ready" | "promoted") { "success" } else { state })?;
    let address = word(&event["client_payload"]["url"]);
    site([address, &format!("https://{address}")])
}

fn netlify(status: &Value) -> Result<String, String> {
    let context = word(&status["context"]);
    if !(context == "deploy/netlify" || (context.starts_with("netlify/") && context.contains("deploy"))) {
        return Err(format!("the status `{context}` is not a Netlify deploy"));
    }
    // Netlify reports a cancelled deploy as a success.
    let cancelled = word(&status["description"]).to_lowercase().contains("cancel");
    succeeded(if cancelled { "cancelled" } else { word(&status["state"]) })?;
    site([word(&status["target_url"])])
}

/// The check's summary links to this deploy first, and then to its branch's latest.
fn cloudflare(check: &Value) -> Result<String, String> {
    let name = word(&check["name"]);
    if !name.starts_with("Cloudflare Pages") {
        return Err(format!("the check `{name}` is not a Cloudflare Pages deploy"));
    }
    succeeded(check["conclusion"].as_str().unwrap_or("pending"))?;
    let words = word(&check["output"]["summary"]).split(|c: char| c.is_whitespace() || "'\"<>()".contains(c));
    site(words.filter(|word| word.trim_end_matches('/').ends_with(".pages.dev")))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn trigger(request: &Request, event: Value, variables: &[(&str, &str)]) -> Result<Trigger> {
        interpret(request, &event, &|name| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned()))
    }

    /// `ADDRESS at COMMIT`, or why the event is skipped.
    fn on(name: &str, event: Value) -> String {
        match trigger(&Request::default(), event, &[("GITHUB_EVENT_NAME", name), ("GITHUB_SHA", "tip")]).unwrap() {
            Trigger::Deploy(deploy) => format!("{} at {}", deploy.url.unwrap(), deploy.commit.unwrap()),
            Trigger::Skip(why) => why,
        }
    }

    #[test]
    fn a_deployment_status_gives_its_environment_before_its_target_and_never_a_dashboard() {
        let status = |state, environment, target| {
            let status = json!({ "state": state, "environment_url": environment, "target_url": target });
            on("deployment_status", json!({ "deployment": { "sha": "c1" }, "deployment_status": status }))
        };
        assert_eq!(status("success", "https://a.test", "https://b.test"), "https://a.test/ at c1");
        assert_eq!(status("success", "", "https://b.test"), "https://b.test/ at c1");
        assert!(status("success", "", "https://github.com/o/r/actions/runs/1").contains("no address"));
        assert!(status("in_progress", "https://a.test", "").contains("`in_progress`"));
    }

    #[test]
    fn a_vercel_dispatch_names_its_own_commit() {
        let dispatch = |action| {
            let payload = json!({ "url": "app-x1.vercel.app", "git": { "sha": "c2" } });
            on("repository_dispatch", json!({ "action": action, "client_payload": payload }))
        };
        assert_eq!(dispatch("vercel.deployment.success"), "https://app-x1.vercel.app/ at c2");
        assert!(dispatch("vercel.deployment.novel").contains("`novel`"));
        assert!(dispatch("release").contains("not a deploy"));
    }

    #[test]
    fn only_a_finished_netlify_status_counts_so_our_own_starts_no_loop() {
        let status = |context, description| {
            let site = "https://deploy-preview-7--app.netlify.app";
            let event = json!({ "sha": "c3", "state": "success", "context": context, "description": description, "target_url": site });
            on("status", event)
        };
        assert_eq!(status("netlify/app/deploy-preview", "Ready!"), "https://deploy-preview-7--app.netlify.app/ at c3");
        assert!(status("deploy/netlify", "Deploy Preview canceled.").contains("cancelled"));
        assert!(status("proofloop", "").contains("not a Netlify deploy"));
    }

    #[test]
    fn a_cloudflare_check_gives_the_address_of_this_very_deploy() {
        let summary = "<a href='https://1a2b.app.pages.dev'>x</a> <a href='https://topic.app.pages.dev'>y</a>";
        let check = json!({ "name": "Cloudflare Pages", "conclusion": "success", "head_sha": "c4", "output": { "summary": summary } });
        assert_eq!(on("check_run", json!({ "check_run": check })), "https://1a2b.app.pages.dev/ at c4");
    }

    #[test]
    fn a_pull_request_with_a_url_is_about_its_head_and_knows_a_fork() {
        let side = |sha, repository| json!({ "sha": sha, "repo": { "full_name": repository } });
        let event = json!({ "pull_request": { "number": 7, "head": side("c5", "x/r"), "base": side("b", "o/r") } });
        assert!(on("pull_request", event.clone()).contains("not a finished deploy"));
        let request = Request { url: Some("https://a.test".into()), ..Request::default() };
        let variables = [("GITHUB_EVENT_NAME", "pull_request"), ("GITHUB_SHA", "merge")];
        let Trigger::Deploy(deploy) = trigger(&request, event, &variables).unwrap() else { panic!("skipped") };
        assert_eq!((deploy.commit.as_deref(), deploy.merge_commit.as_deref()), (Some("c5"), Some("merge")));
        assert_eq!(
            deploy.pull,
            Some(Pull {
                number: 7,
                head: Some("c5".into()),
                base: Some("b".into()),
                from_fork: true,
                labels: Vec::new()
            })
        );
    }

    #[test]
    fn without_an_event_or_an_address_the_user_is_told_what_to_pass() {
        assert!(trigger(&Request::default(), Value::Null, &[]).unwrap_err().to_string().contains("--url"));
        let bare = trigger(&Request::default(), Value::Null, &[("CI_ENVIRONMENT_URL", "app.test")]);
        assert!(bare.unwrap_err().to_string().contains("CI_ENVIRONMENT_URL must be"));
    }
}
