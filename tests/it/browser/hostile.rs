//! Pages that hang, loop, flood or crash fail their own journey and no other.

use std::os::unix::fs::PermissionsExt;

use axum::response::{Html, IntoResponse, Redirect};

use super::{headless_shell, heavy_work, journey, static_site, text};
use crate::model::server::Server;

/// A path, its page, and words of the failure.
const PAGES: &[(&str, &str, &str)] = &[
    ("hang", "<script>onload = () => setTimeout(() => { for (;;); })</script>", "stopped responding"),
    ("redirect", "", "redirects without end"),
    ("silence", "", "did not arrive in time"),
    ("reload", "<script>onload = () => setTimeout(() => location.reload(), 100)</script>", ""),
    ("crash", "<script>onload = () => { for (const all = []; ; ) all.push(Array(1e6).fill(0.5)) }</script>", "crashed"),
    (
        "flood",
        "<script>const line = 'x'.repeat(1e7); for (let i = 0; i < 1e5; i++) console.error(i % 10 ? i : line)</script>",
        "is not on the page",
    ),
    (
        "errors",
        "<script>for (let i = 0; i < 500; i++) reportError(new Error('no ' + i))</script>",
        "is not on the page",
    ),
    ("dialogs", "<script>onload = () => setTimeout(() => { for (;;) alert('Again') })</script>", ""),
];

#[test]
fn a_hostile_page_fails_only_its_own_journey() {
    let server = Server::start(|request| match &request.path[1..] {
        "redirect" => Some(Redirect::temporary("/redirect").into_response()),
        "silence" => None,
        path => Some(Html(PAGES.iter().find(|page| page.0 == path).map_or("Well", |page| page.1)).into_response()),
    });
    let names = PAGES.iter().map(|page| page.0).chain(["healthy"]);
    let written =
        |name| format!("[[journey]]\nname = '{name}'\nsteps = [{{ goto = '/{name}' }}, {{ expect_text = 'Well' }}]\n");
    let unnoticed =
        "[[journey]]\nname = 'unnoticed'\nsteps = [{ goto = '/hang' }, { wait_ms = 500 }, { expect_url = '/hang' }]";
    let project = static_site(&[], &(names.map(written).collect::<String>() + unnoticed));
    project.replace("proofloop.toml", "30000", "5000");
    // With a small heap, running out of memory takes no time.
    let browser = project.beside("chromium");
    let script = format!("#!/bin/sh\nexec '{}' --js-flags=--max-old-space-size=128 \"$@\"", headless_shell().display());
    std::fs::write(&browser, script).unwrap();
    std::fs::set_permissions(&browser, std::fs::Permissions::from_mode(0o755)).unwrap();

    let _turn = heavy_work();
    let args = ["check", "--json", "--jobs", "3", "--url", &server.url];
    let ran = project.run_with(&args, &[("PROOFLOOP_CHROMIUM", browser.to_str().unwrap())]).exits(1);
    let report = ran.json();
    for (name, _, words) in PAGES {
        let result = journey(&report, name);
        assert!(
            result["passed"] == false && text(&result["failure"]["message"]).contains(words),
            "{}",
            result["failure"]
        );
    }
    assert_eq!(journey(&report, "unnoticed")["failure"]["message"], "the page stopped responding");
    assert_eq!(journey(&report, "healthy")["passed"], true);
    assert!(ran.stdout.len() < 1 << 20, "the evidence is bounded");
    assert_eq!(std::fs::read_dir(project.beside("tmp")).unwrap().count(), 0, "the profile is removed");
}
