//! Previews that are late, locked, or broken in a way that their source is not.

use axum::http::{StatusCode, header};
use axum::response::{Html, IntoResponse};

use super::change::{Change, holds, site};

const PASS: &str = "pass-8d41c07e";

fn healthy_change() -> Change {
    let change = Change::on_github(site(""));
    change.push("index.html", "<h1>Bakery", "<h1>The bakery");
    change
}

#[test]
fn a_late_preview_is_waited_for_but_not_for_ever() {
    let change = healthy_change();
    let mut knocks = 0;
    let late = change.deploy_behind("", move |_| {
        knocks += 1;
        (knocks < 3).then(|| StatusCode::SERVICE_UNAVAILABLE.into_response())
    });
    change.deployed(&late, &[], &[]).ends("healthy", 0);

    let absent = change.deploy_behind("", |_| Some(StatusCode::BAD_GATEWAY.into_response()));
    change.deployed(&absent, &["--wait", "0"], &[]).ends("error", 3).says("did not come up").says("502");
    assert!(change.forge.status().starts_with("proofloop error"));
}

#[test]
fn a_hosts_login_wall_is_no_broken_app_and_its_pass_opens_it_unseen() {
    let change = healthy_change();
    let preview = change.deploy_behind("", |request| {
        let has_pass = request.header("x-vercel-protection-bypass") == PASS || request.query.contains(PASS);
        let wall = (StatusCode::UNAUTHORIZED, [(header::SET_COOKIE, "_vercel_sso_nonce=1")], "Authentication Required");
        (!has_pass && request.path == "/").then(|| wall.into_response())
    });

    let job = change.deployed(&preview, &[], &[]).ends("error", 3).says("login wall");
    assert_eq!(job.report()["baseline"]["total"], 0);
    holds(&change.forge.comment(), "VERCEL_AUTOMATION_BYPASS_SECRET");

    change.deployed(&preview, &[], &[("VERCEL_AUTOMATION_BYPASS_SECRET", PASS)]).ends("healthy", 0).keeps_secret(PASS);
    let with_pass = format!("{}/?x-vercel-protection-bypass={PASS}", preview.url);
    change.opened(&["--url", &with_pass], &[]).ends("healthy", 0).keeps_secret(PASS);
}

#[test]
fn an_unknown_login_is_a_wall_if_the_apps_own_copy_has_none() {
    let change = healthy_change();
    let preview = change.deploy_behind("", |request| {
        Some(match request.path.as_str() {
            "/login" => Html("<h1>Staff only</h1>").into_response(),
            _ => (StatusCode::FOUND, [(header::LOCATION, "/login")]).into_response(),
        })
    });
    change.deployed(&preview, &[], &[]).ends("error", 3).says("login wall");
}

#[test]
fn a_failure_that_the_sandbox_does_not_have_is_reported_as_the_previews_own() {
    let change = healthy_change();
    let crash = || (StatusCode::INTERNAL_SERVER_ERROR, "DATABASE_URL is not set").into_response();
    let preview = change.deploy_behind("", move |request| (request.path == "/help.html").then(crash));

    let job = change.deployed(&preview, &[], &[]).ends("failing", 1).says("only on the preview");
    holds(&change.forge.comment(), "**Fails only on the preview:** `help_is_reachable`");
    holds(&change.forge.comment(), "GET /help.html → 500");
    holds(&job.file("report"), "fails only on the preview");
    assert!(!job.outputs.contains_key("patch") && change.forge.state().suggestions.is_empty());
}
