//! What a journey starts with, and what it tells which server.

use std::sync::{Arc, Mutex};

use axum::response::{Html, IntoResponse, Redirect};
use serde_json::json;

use super::{assert_nowhere_in, journey, static_site};
use crate::model::server::Server;

const BYPASS: &str = "bypass-7c41e0b2";

/// The paths that a server was asked for, each with whether the secret header came too.
type Heard = Arc<Mutex<Vec<(String, bool)>>>;

/// Serves `page` at `/app/`, and redirects `/away` to `elsewhere`.
fn listening(page: String, elsewhere: String) -> (Server, Heard) {
    let heard = Heard::default();
    let noted = heard.clone();
    let server = Server::start(move |request| {
        noted.lock().unwrap().push((request.path.clone(), request.header("x-bypass") == BYPASS));
        Some(match request.path.as_str() {
            "/away" => Redirect::temporary(&format!("{elsewhere}/redirected")).into_response(),
            "/worker.js" => ([("content-type", "text/javascript")], "fetch('/by-worker').then(() => postMessage(0))")
                .into_response(),
            "/app/" => Html(page.clone()).into_response(),
            _ => Html("Other").into_response(),
        })
    });
    (server, heard)
}

#[test]
fn headers_reach_the_app_alone_and_unlisted_hosts_are_blocked() {
    let (outside, heard_outside) = listening(String::new(), String::new());
    let page = format!(
        "<iframe src='{0}/framed'></iframe><img src='{0}/image'><script>
           const asked = ['/api', '/away', '{0}/direct'].map((url) => fetch(url, {{ mode: 'no-cors' }}));
           asked.push(fetch('/large', {{ method: 'POST', body: 'x'.repeat(3e6) }}));
           asked.push(new Promise((done) => (new Worker('/worker.js').onmessage = done)));
           Promise.allSettled(asked).then(() => document.body.append('Finished'))</script>",
        outside.url
    );
    let (app, heard) = listening(page, outside.url.clone());
    let project =
        static_site(&[], "[[journey]]\nname = 'calls'\nsteps = [{ goto = '/' }, { expect_text = 'Finished' }]");
    let config = project.read("proofloop.toml") + "[browser]\nheaders = { x-bypass = '{{env.BYPASS}}' }\n";
    project.write("proofloop.toml", &config);
    let url = format!("{}/app/", app.url);
    let check = || project.run_with(&["check", "--json", "--url", &url], &[("BYPASS", BYPASS)]).exits(0).json();

    check();
    for path in ["/app/", "/api", "/large", "/away", "/worker.js", "/by-worker"] {
        assert!(heard.lock().unwrap().contains(&(path.to_owned(), true)), "{path} in {heard:?}");
    }
    let mut outside_requests = std::mem::take(&mut *heard_outside.lock().unwrap());
    outside_requests.sort();
    assert_eq!(outside_requests, ["/direct", "/framed", "/image", "/redirected"].map(|path| (path.to_owned(), false)));

    project.write("proofloop.toml", config + "allow_hosts = []");
    let report = check();
    assert_eq!(*heard_outside.lock().unwrap(), []);
    let host = outside.url.trim_start_matches("http://");
    assert_eq!(journey(&report, "calls")["outside_hosts"], json!([{ "host": host, "blocked": true }]));
    assert_nowhere_in(project.folder().join("artifacts"), BYPASS);
}

#[test]
fn a_storage_state_follows_the_app_to_its_copy_and_reaches_no_other_journey() {
    let page = "<p id=out></p><script>
        const open = indexedDB.open('shop');
        open.onupgradeneeded = () => open.result.createObjectStore('carts');
        open.onsuccess = () => (open.result.transaction('carts').objectStore('carts').get('mine').onsuccess = (read) =>
          (out.textContent = `[${document.cookie}] ${localStorage.theme} ${read.target.result} ${history.length}`))</script>";
    let journeys = "[[journey]]\nname = 'known'\nstorage_state = 'auth.json'\n\
        steps = [{ goto = '/' }, { expect_text = '[session=c2Vzc2lvbi10b2tlbi0wMDE] dark tea 2' }]\n\
        [[journey]]\nname = 'stranger'\nsteps = [{ goto = '/' }, { expect_text = '[] undefined undefined 2' }]";
    let project = static_site(&[("index.html", page)], journeys);
    let carts = json!({ "name": "carts", "autoIncrement": false, "records": [{ "key": "mine", "value": "tea" }], "indexes": [] });
    let state = json!({
        "cookies": [{
            "name": "session", "value": "c2Vzc2lvbi10b2tlbi0wMDE", "domain": "localhost", "path": "/",
            "expires": -1, "httpOnly": false, "secure": false, "sameSite": "Lax",
        }],
        "origins": [{
            "origin": "http://localhost:3000",
            "localStorage": [{ "name": "theme", "value": "dark" }],
            "indexedDB": [{ "name": "shop", "version": 1, "stores": [carts] }],
        }],
    });
    project.write("acceptance/auth.json", format!("\u{feff}{state}"));
    project.run(&["check", "--jobs", "1"]).exits(0);
    assert_nowhere_in(project.folder().join("artifacts"), "c2Vzc2lvbi10b2tlbi0wMDE");

    project.write("acceptance/auth.json", "{\n\"cookies\": 7 }");
    project.run(&["check"]).exits(2).says("auth.json:2:12: this is not a Playwright storageState file");
}

#[test]
fn a_browser_that_cannot_start_is_named() {
    let project = static_site(&[], "[[journey]]\nname = 'home'\nsteps = [{ goto = '/' }, { expect_text = 'Home' }]");
    project.write("index.html", "Home");
    project.run_with(&["check"], &[("PROOFLOOP_CHROMIUM", "no-such-browser")]).exits(3).says("names no-such-browser");
    project.run_with(&["check"], &[("PROOFLOOP_CHROMIUM", "false")]).exits(3).says("false did not start");
}

#[cfg(target_os = "linux")]
#[test]
fn doctor_names_one_command_that_gets_a_browser_and_then_finds_playwrights() {
    use std::os::unix::fs::symlink;

    let project = static_site(&[], "");
    let tools = project.beside("tools");
    std::fs::create_dir(&tools).unwrap();
    symlink("/bin/true", tools.join("uvx")).unwrap();
    let doctor = || {
        project.run_with(&["doctor"], &[("PATH", tools.to_str().unwrap()), ("PROOFLOOP_CHROMIUM", ""), ("CHROME", "")])
    };
    doctor().exits(3).says("no Chromium was found. Run `uvx playwright install");

    let build = project.beside("cache/ms-playwright/chromium_headless_shell-1200/chrome-headless-shell-linux64");
    std::fs::create_dir_all(&build).unwrap();
    symlink("/bin/false", build.join("chrome-headless-shell")).unwrap();
    doctor().says("chrome-headless-shell-linux64/chrome-headless-shell did not start");
}

#[test]
fn a_dev_servers_badge_is_left_out_of_the_picture() {
    let badge = "<nextjs-portal><template shadowrootmode=open><b data-nextjs-toast>N</b></template></nextjs-portal>";
    let [with, without] = [badge, ""].map(|badge| {
        let journey = "[[journey]]\nname = 'home'\nsteps = [{ goto = '/' }, { expect_text = 'Home' }]";
        let project = static_site(&[("index.html", &format!("<p>Home</p>{badge}"))], journey);
        project.run(&["check", "--out", "../run"]).exits(0);
        std::fs::read(project.beside("run/baseline.png")).unwrap()
    });
    assert!(with == without);
}

#[test]
fn only_the_pages_own_lookups_are_recorded_as_missed() {
    let journey = "[[journey]]\nname = 'home'\nsteps = [{ goto = '/' }, { expect_text = 'Away' }]";
    let project =
        static_site(&[("index.html", "<p>Home</p><script>document.querySelector('#gone')</script>")], journey);
    project.run(&["repair", "--proposer=command", "--agent=true", "--out", "../run"]).exits(1);
    let events = std::fs::read_to_string(project.beside("run/events.jsonl")).unwrap();
    assert!(events.contains(r##""selector":"#gone""##) && !events.contains("nextjs-portal"), "{events}");
}
