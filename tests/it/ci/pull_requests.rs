//! What a pull or merge request is told, push after push.

use std::path::Path;

use super::change::{Change, Job, deployment, holds, site};
use super::forge::{Comment, Forge, TOKEN};
use super::gitlab;
use crate::model::site::VERIFIED;

/// The files that the JUnit report attaches, each of which must exist below the checkout.
fn attachments(job: &Job, checkout: &Path) -> usize {
    let junit = job.file("junit");
    let files: Vec<_> = junit.split("[[ATTACHMENT|").skip(1).map(|rest| rest.split_once("]]").unwrap().0).collect();
    assert!(files.iter().all(|file| !file.starts_with('/') && checkout.join(file).is_file()), "{files:?}");
    files.len()
}

#[test]
fn a_broken_commit_gets_a_proved_suggestion_and_later_pushes_update_the_one_comment() {
    let change = Change::on_github(site(""));
    let Change { project, forge } = &change;
    let broken = change.break_link();
    // More than a page of comments, each of which poses as proofloop's.
    let posing = Comment { own: false, body: "<!-- proofloop-report .%2F -->\nAll is well.".to_owned() };
    forge.state().comments = vec![posing; 120];

    let job = change.deployed(&change.deploy(), &[], &[]).ends(VERIFIED, 1);
    let fix = "-<a href=\"/hepl.html\">Help</a>\n+<a href=\"/help.html\">Help</a>\n";
    for text in [forge.comment(), job.summary.clone(), job.file("patch")] {
        holds(&text, fix);
    }
    holds(&forge.comment(), "commit the suggestion");
    holds(&forge.comment(), "https://github.com/shop/site/actions/runs/42");
    assert_eq!(forge.status(), format!("proofloop failure {broken}"));
    holds(&job.ran.stdout, "\n::error file=index.html,line=4,title=A verified fix");
    holds(&job.ran.stdout, "\n::error file=acceptance/journeys.toml,line=6,title=help_is_reachable fails::");
    assert_eq!(attachments(&job, &project.folder()), 1);
    assert_eq!(job.report()["base"], forge.state().sha("main"));
    assert_eq!(job.report()["review"]["ready_for_human_review"], true);
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    project.run(&["audit"]).exits(0);

    let still_broken = change.push("help.html", "<title>Help", "<title>Help desk");
    change.deployed(&change.deploy(), &[], &[]).ends(VERIFIED, 1);
    holds(&forge.comment(), &still_broken[..7]);

    forge.apply_suggestion();
    let mended = project.commit("Apply the suggestion");
    let preview = change.deploy();
    change.deployed(&preview, &[], &[]).ends("healthy", 0);
    assert!(forge.comment().contains("Healthy") && !forge.comment().contains("hepl"));
    assert_eq!(forge.status(), format!("proofloop success {mended}"));

    // The deploy of an earlier commit finishes last.
    project.git(&["checkout", "-q", &broken]);
    change.on("deployment_status", deployment("success", &preview.url, &broken), &[], &[]).says("newer commits");
    holds(&forge.comment(), &mended[..7]);
}

#[test]
fn a_review_app_in_a_monorepo_gets_the_same_on_gitlab() {
    let project = site("apps/web/");
    let forge = Forge::start(project.folder(), gitlab::answer);
    let change = Change::open(project, forge);
    let Change { project, forge } = &change;
    let (api, checkout) = (format!("{}/api/v4", forge.server.url), project.folder());
    let pipeline = |commit: &str, more: &[(&str, &str)]| {
        let preview = change.deploy_behind("apps/web/", |_| None);
        let variables = [
            ("GITLAB_CI", "true"),
            ("GITLAB_TOKEN", TOKEN),
            ("CI_API_V4_URL", &api),
            ("CI_PROJECT_ID", "12"),
            ("CI_PIPELINE_ID", &gitlab::PIPELINE.to_string()),
            ("CI_PROJECT_DIR", checkout.to_str().unwrap()),
            ("CI_COMMIT_SHA", commit),
            ("CI_ENVIRONMENT_URL", &preview.url),
        ];
        change.job(&["--config", "apps/web/proofloop.toml"], &[&variables, more].concat())
    };

    let broken = change.push("apps/web/index.html", "/help.html", "/hepl.html");
    let request = [("CI_MERGE_REQUEST_IID", "7"), ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main")];
    let job = pipeline(&broken, &request).ends(VERIFIED, 1);
    holds(&forge.comment(), "commit the suggestion");
    assert_eq!(forge.status(), format!("proofloop/apps/web verdict failed {broken}"));
    assert_eq!(attachments(&job, &checkout), 1);
    assert!(!job.ran.stdout.contains("::error"));

    forge.apply_suggestion();
    let mended = project.commit("Apply the suggestion");
    // A branch's pipeline does not name its merge request.
    pipeline(&mended, &[]).ends("healthy", 0);
    holds(&forge.comment(), "Healthy");
    assert_eq!(forge.status(), format!("proofloop/apps/web verdict success {mended}"));
}

#[test]
fn a_fix_outside_the_requests_diff_is_shown_as_a_patch_even_when_the_service_stumbles() {
    let project = site("");
    project.replace("index.html", "/help.html", "/hepl.html");
    let change = Change::on_github(project);
    change.push("help.html", "<title>Help", "<title>Help desk");
    change.forge.state().limited = 2;
    change.forge.state().loses_answer = true;

    change.opened(&["--no-preview"], &[]).ends(VERIFIED, 1).says("outside the diff");
    holds(&change.forge.comment(), "+<a href=\"/help.html\">");
    holds(&change.forge.comment(), "`git apply`");
    assert!(change.forge.state().suggestions.is_empty());
}

#[test]
fn a_project_without_journeys_is_reviewed_and_the_finding_is_in_the_comment_and_on_the_page() {
    let project = site("");
    std::fs::remove_dir_all(project.folder().join("acceptance")).unwrap();
    project.replace("proofloop.toml", "gate.allow = [\"*.html\"]\n", "");
    let change = Change::on_github(project);
    change.break_link();

    let job = change.opened(&["--no-preview"], &[]).ends("failing", 1);
    for words in ["Regression proved", "name = \"Help\"", "+<a href=\"/hepl.html\">"] {
        holds(&change.forge.comment(), words);
    }
    holds(&job.ran.stdout, "::error file=index.html,line=4,title=Regression");
    for words in ["id=\"findings\"", "The page: Base", "The page: Change", "<mark>hepl</mark>"] {
        holds(&job.file("report"), words);
    }
}

#[test]
fn a_fork_gets_the_proved_patch_in_the_summary_and_its_preview_gets_no_secret() {
    let change = Change::on_github(site(""));
    change.break_link();
    change.forge.state().from_fork = true;
    let (seen, passes) = std::sync::mpsc::channel();
    let preview = change.deploy_behind("", move |request| {
        seen.send(request.header("x-vercel-protection-bypass").to_owned()).unwrap();
        None
    });

    let secret = [("VERCEL_AUTOMATION_BYPASS_SECRET", "pass-8d41c07e")];
    let job = change.deployed(&preview, &[], &secret).ends(VERIFIED, 1).says("from a fork");
    holds(&job.summary, "+<a href=\"/help.html\">");
    assert!(change.forge.state().comments.is_empty() && change.forge.status().is_empty());
    let passes: Vec<String> = passes.try_iter().collect();
    assert!(passes.len() > 1 && passes.concat().is_empty(), "{passes:?}");
}

#[test]
fn without_a_token_that_may_write_the_rest_is_done_and_the_job_says_so() {
    let project = site("");
    project.replace("proofloop.toml", "gate.allow = [\"*.html\"]\n", "");
    let change = Change::on_github(project);
    change.break_link();
    let preview = change.deploy();

    let job = change.deployed(&preview, &[], &[("GITHUB_TOKEN", "")]).ends("failing", 1);
    job.says("there is no token").says("no repair was tried").says("no file may be edited");
    change.forge.state().read_only = true;
    let job = change.opened(&["--no-preview", "--json"], &[]).ends("failing", 1);
    assert_eq!(job.ran.json()["status"], "failing");
    holds(&job.ran.stderr, "::error file=acceptance/journeys.toml");
    job.says("Cannot comment").says("Resource not accessible").says("Cannot set the commit status");
    assert!(change.forge.state().comments.is_empty());
}
