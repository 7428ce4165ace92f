//! Which events start a check, and of which commit.

use serde_json::{Value, json};

use super::change::{Change, deployment, site};

fn vercel(state: &str, url: &str, sha: &str) -> Value {
    json!({ "action": format!("vercel.deployment.{state}"), "client_payload": { "url": url, "git": { "sha": sha } } })
}

fn status(context: &str, state: &str, url: &str, sha: &str) -> Value {
    json!({ "sha": sha, "context": context, "state": state, "target_url": url, "description": "Deploy Preview ready!" })
}

#[test]
fn each_hosts_event_names_the_preview_and_its_commit_and_green_gets_no_comment() {
    let change = Change::on_github(site(""));
    let sha = change.push("index.html", "<h1>Bakery", "<h1>The bakery");
    let preview = change.deploy();
    let url = preview.url.as_str();
    let jobs = [
        change.on("deployment_status", deployment("success", url, &sha), &[], &[]),
        change.on("repository_dispatch", vercel("success", url, &sha), &[], &[]),
        change.on("status", status("netlify/shop/deploy-preview", "success", url, &sha), &[], &[]),
        change.on("workflow_dispatch", json!({}), &["--url", url, "--commit", &sha[..8]], &[]),
        change.job(&[], &[("CF_PAGES_URL", url), ("CF_PAGES_COMMIT_SHA", &sha)]),
    ];
    for job in jobs {
        job.ends("healthy", 0).says("1 of 1 journeys pass on the preview");
    }
    let state = change.forge.state();
    assert!(state.comments.is_empty());
    let statuses: Vec<_> = state.statuses.iter().map(|status| json!([status["state"], status["sha"]])).collect();
    assert_eq!(statuses, vec![json!(["success", sha]); 4]);
}

#[test]
fn an_event_that_is_no_finished_deploy_is_skipped_without_a_run() {
    let change = Change::on_github(site(""));
    let (sha, preview) = (change.break_link(), change.deploy());
    let url = preview.url.as_str();
    let events = [
        ("deployment_status", deployment("pending", url, &sha), "`pending`"),
        ("deployment_status", deployment("success", "", &sha), "no address"),
        ("repository_dispatch", vercel("canceled", url, &sha), "`canceled`"),
        ("status", status("proofloop", "success", url, &sha), "not a Netlify deploy"),
        ("check_run", json!({ "check_run": { "name": "Cloudflare Pages", "conclusion": "failure" } }), "`failure`"),
        ("push", json!({}), "not a finished deploy"),
    ];
    for (name, event, why) in events {
        change.on(name, event, &[], &[]).ends("skipped", 0).says(why);
    }
    assert!(change.forge.status().is_empty() && !change.project.folder().join("artifacts").exists());
}

#[test]
fn production_is_checked_only_when_asked_for_and_another_apps_deploy_never() {
    let change = Change::on_github(site(""));
    change.project.write("docs/proofloop.toml", "");
    let sha = change.push("index.html", "<h1>Bakery", "<h1>The bakery");
    let preview = change.deploy();
    let job = |environment: &str, project: &str, flags: &[&str]| {
        let mut event = vercel("success", &preview.url, &sha);
        event["client_payload"]["environment"] = environment.into();
        event["client_payload"]["project"] = json!({ "name": project });
        change.on("repository_dispatch", event, flags, &[])
    };
    job("production", "bakery", &["--project", "bakery"]).ends("skipped", 0).says("this is a production deploy");
    job("preview", "docs", &[]).ends("skipped", 0).says("another app of this repository");
    job("preview", "blog", &["--project", "bakery"]).ends("skipped", 0).says("not of `bakery`");
    job("preview", "bakery", &[]).ends("error", 2).says("has several apps");
    job("production", "bakery", &["--project", "bakery", "--production"]).ends("healthy", 0);
}

#[test]
fn bad_input_is_a_usage_error_that_later_steps_can_read() {
    let change = Change::on_github(site(""));
    change.job(&[], &[]).ends("error", 2).says("there is no preview to check");
    change.job(&["--url", "pr-7.example.test"], &[]).ends("error", 2).says("must be an address");
    change.job(&[], &[("GITHUB_EVENT_PATH", "index.html")]).ends("error", 2).says("is not JSON");
}

#[test]
fn no_repair_is_tried_on_a_checkout_of_another_commit() {
    let change = Change::on_github(site(""));
    let (sha, preview) = (change.break_link(), change.deploy());
    change.project.git(&["checkout", "-q", "main"]);
    let job = change.on("repository_dispatch", vercel("success", &preview.url, &sha), &[], &[]).ends("failing", 1);
    let job = job.says("not what was deployed").says(&sha);
    assert_eq!((&job.report()["attempts"], &job.report()["sandbox_provider"]), (&json!([]), &json!("none")));
    assert_eq!(change.forge.status(), format!("proofloop failure {sha}"));
}
