use super::files_in;
use crate::model::site::REPAIR;
use crate::model::stand_in::{Answer, ModelServer};
use crate::support::Project;

const JOURNEY: &str = r#"
[[journey]]
name = "unlock"
steps = [
  { goto = "/" },
  { fill = { label = "Code" }, value = "{{env.CODE}}" },
  { press = "Enter" },
  { expect_text = "Unlocked" },
]
"#;

const PAGE: &str = r#"<!doctype html><title>Door</title>
<form action="/opne.html"><label>Code <input name="code"
  oninput="console.error(document.title = echo.textContent = this.value)"></label></form><p id="echo">
"#;

#[test]
fn a_secret_that_the_page_and_the_server_echo_reaches_no_output() {
    let config =
        "app.start = 'exec python3 -m http.server $PORT --bind 127.0.0.1'\ngate.allow = ['*.html']\nrepair.repeats = 1";
    let project = Project::new(&[
        ("proofloop.toml", config),
        ("acceptance/a.toml", JOURNEY),
        ("index.html", PAGE),
        ("open.html", "<!doctype html><h1>Unlocked</h1>"),
    ]);
    let model = ModelServer::scripted([Answer::edit("index.html", "/opne.html", "/open.html")]);
    let mut command = project.command(REPAIR);
    command.envs(model.env()).env("CODE", "kq7Zx & vw9/é").env("PROOFLOOP_LOG", "trace");
    let ran = crate::support::Ran::from(command.output().unwrap()).exits(0);

    let mut outputs = vec![("stdout".to_owned(), ran.stdout), ("stderr".to_owned(), ran.stderr)];
    outputs.push(("the prompt".to_owned(), model.prompts().concat()));
    for file in [files_in(&project.beside("run")), files_in(&project.beside("data"))].concat() {
        outputs
            .push((file.display().to_string(), String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into_owned()));
    }
    assert!(project.read("../run/events.jsonl").contains("code=[redacted]"));
    for (name, text) in outputs {
        assert!(!text.contains("kq7Zx"), "the secret is in {name}");
    }
}
