//! A team's whole way, from `init` to a suggestion on its pull request.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use super::change::{Change, deployment, holds};
use crate::model::site::VERIFIED;
use crate::support::{Project, repository};

const APP: &str = "from flask import Flask, render_template

app = Flask(__name__)


@app.get('/')
def home():
    return render_template('home.html', shop='Orchard')
";
const HOME: &str = "<!doctype html>\n<title>Fruit</title>\n<h1>{{ shop }}</h1>\n<p>Apples and pears.</p>\n";

/// The app, served by Flask itself as its preview.
struct Deployed(Child);

impl Deployed {
    fn start(project: &Project) -> Deployed {
        let mut flask = Command::new(repository("target/test-deps/venv/bin/python"));
        flask.args(["-B", "-m", "flask", "run", "--port", "0"]).current_dir(project.folder()).env("NO_COLOR", "1");
        Deployed(flask.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap())
    }

    fn url(&mut self) -> String {
        let mut log = BufReader::new(self.0.stderr.as_mut().unwrap()).lines().map(Result::unwrap);
        log.find_map(|line| Some(line.split_once("Running on ")?.1.trim().to_owned())).unwrap()
    }
}

impl Drop for Deployed {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn a_flask_app_goes_from_init_to_a_proved_suggestion_with_no_hand_editing() {
    let project = Project::new(&[("app.py", APP), ("templates/home.html", HOME)]);
    let path = format!("{}:{}", repository("target/test-deps/venv/bin").display(), std::env::var("PATH").unwrap());
    let path = [("PATH", path.as_str())];
    project.run_with(&["init"], &path).exits(0);
    let change = Change::on_github(project);

    let broken = change.push("templates/home.html", "{{ shop }}", "{{ shop_name }}");
    let event = |url: String| deployment("success", &url, &broken);
    let mut preview = Deployed::start(&change.project);
    change.on("deployment_status", event(preview.url()), &[], &path).ends(VERIFIED, 1);
    holds(&change.forge.comment(), "+<h1>{{ shop }}</h1>");
    change.forge.apply_suggestion();
    assert_eq!(change.project.read("templates/home.html"), HOME);
}
