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
fn a_secret_that_is_cut_short_escaped_twice_or_drawn_in_a_shadow_root_reaches_no_output() {
    let project = Project::copy_of("cases/faults/secret-leaks");
    // With two secrets of one width, any pixel that differs is a part of one.
    project.replace(
        "index.html",
        "<label>Short",
        "<style>* { font-family: monospace; caret-color: transparent }</style><label>Short",
    );
    let pictures = [("one", "Zq7vK9wXp2Lm4Rt8\"Yb6Nc3Hd5Fg1"), ("other", "Zq7v is \"open sesame\" at nine")].map(
        |(run, secret)| {
            let ran = project.run_with(&["check", "--out", &format!("../{run}")], &[("TOK", secret)]).exits(1);
            assert!(!ran.stdout.contains("Zq7v") && !ran.stderr.contains("Zq7v"));
            for file in files_in(&project.beside(run)) {
                assert!(
                    !String::from_utf8_lossy(&std::fs::read(&file).unwrap()).contains("Zq7v"),
                    "{}",
                    file.display()
                );
            }
            let report: serde_json::Value =
                serde_json::from_str(&project.read(format!("../{run}/run_report.json"))).unwrap();
            let picture = report["baseline"]["journeys"][1]["picture"]["file"].as_str().unwrap();
            image::open(project.beside(run).join(picture)).unwrap().into_bytes()
        },
    );
    assert!(pictures[0] == pictures[1], "a picture shows the secret");
}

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
