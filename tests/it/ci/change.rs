//! A small site with a pull request, its preview deploy, and the CI job that proofloop runs in.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Response};
use serde_json::{Value, json};

use super::forge::{Forge, TOKEN};
use super::github;
use crate::model::server::{Request, Server};
use crate::model::site::broken_site;
use crate::support::{Project, Ran};

pub struct Change {
    pub project: Project,
    pub forge: Forge,
}

/// One run of `proofloop ci`, with what it left for the job.
pub struct Job {
    pub ran: Ran,
    pub outputs: BTreeMap<String, String>,
    pub summary: String,
}

/// The site, healthy, below `prefix`.
pub fn site(prefix: &str) -> Project {
    let (original, project) = (broken_site(""), Project::new(&[]));
    original.replace("index.html", "/hepl.html", "/help.html");
    for path in ["proofloop.toml", "acceptance/journeys.toml", "index.html", "help.html"] {
        project.write(&format!("{prefix}{path}"), original.read(path).trim_start());
    }
    project
}

impl Change {
    /// The project as it is becomes `main`, and `topic` is checked out.
    pub fn on_github(project: Project) -> Change {
        let forge = Forge::start(project.folder(), github::answer);
        Change::open(project, forge)
    }

    pub fn open(project: Project, forge: Forge) -> Change {
        project.commit("Open the shop");
        project.git(&["checkout", "-q", "-b", "topic"]);
        Change { project, forge }
    }

    /// Commits one edit and returns the commit.
    pub fn push(&self, path: &str, find: &str, replacement: &str) -> String {
        self.project.replace(path, find, replacement);
        self.project.commit("Edit the site")
    }

    pub fn break_link(&self) -> String {
        self.push("index.html", "/help.html", "/hepl.html")
    }

    /// Serves the pages as they are now.
    pub fn deploy(&self) -> Server {
        self.deploy_behind("", |_| None)
    }

    /// Serves the pages below `prefix`. The `host` sees each request first, and may answer it.
    pub fn deploy_behind(
        &self,
        prefix: &str,
        host: impl FnMut(&Request) -> Option<Response> + Send + 'static,
    ) -> Server {
        let read = |page: &str| self.project.read(format!("{prefix}{page}"));
        let (home, help, host) = (read("index.html"), read("help.html"), Arc::new(Mutex::new(host)));
        Server::start(move |request| {
            let page = || match request.path.as_str() {
                "/" => Html(home.clone()).into_response(),
                "/help.html" => Html(help.clone()).into_response(),
                _ => (StatusCode::NOT_FOUND, Html("<h1>No such page</h1>")).into_response(),
            };
            Some(host.lock().unwrap()(&request).unwrap_or_else(page))
        })
    }

    /// Runs on the `deployment_status` event of `topic`.
    pub fn deployed(&self, preview: &Server, args: &[&str], env: &[(&str, &str)]) -> Job {
        let sha = self.forge.state().sha("topic");
        self.on("deployment_status", deployment("success", &preview.url, &sha), args, env)
    }

    /// Runs on the `pull_request` event.
    pub fn opened(&self, args: &[&str], env: &[(&str, &str)]) -> Job {
        let event = json!({ "action": "synchronize", "pull_request": github::pull(&self.forge.state()) });
        self.on("pull_request", event, args, env)
    }

    /// Runs in GitHub Actions, where `GITHUB_SHA` is often not the deployed commit.
    pub fn on(&self, name: &str, event: Value, args: &[&str], env: &[(&str, &str)]) -> Job {
        let file = self.project.beside("event.json");
        std::fs::write(&file, event.to_string()).unwrap();
        let (main, workspace) = (self.forge.state().sha("main"), self.project.folder());
        let actions = [
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_API_URL", &self.forge.server.url),
            ("GITHUB_EVENT_NAME", name),
            ("GITHUB_EVENT_PATH", file.to_str().unwrap()),
            ("GITHUB_REPOSITORY", "shop/site"),
            ("GITHUB_RUN_ID", "42"),
            ("GITHUB_SHA", &main),
            ("GITHUB_TOKEN", TOKEN),
            ("GITHUB_WORKSPACE", workspace.to_str().unwrap()),
        ];
        self.job(args, &[&actions, env].concat())
    }

    /// Fails if the stand-in met a malformed request, or if the token shows.
    pub fn job(&self, args: &[&str], env: &[(&str, &str)]) -> Job {
        let files = ["GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"].map(|name| (name, self.project.beside(name)));
        files.iter().for_each(|(_, path)| std::fs::write(path, "").unwrap());
        let mut command = self.project.command(&[&["ci", "--no-memory"], args].concat());
        let ran = Ran::from(command.envs(files.clone()).envs(env.iter().copied()).output().unwrap());
        let [outputs, summary] = files.map(|(_, path)| std::fs::read_to_string(path).unwrap());
        let outputs = outputs.lines().map(|line| line.split_once('=').unwrap()).map(|(k, v)| (k.into(), v.into()));
        let job = Job { ran, outputs: outputs.collect(), summary };
        assert_eq!(self.forge.state().faults, [""; 0]);
        job.keeps_secret(TOKEN);
        job
    }
}

pub fn deployment(state: &str, url: &str, sha: &str) -> Value {
    json!({
        "action": "created",
        "deployment": { "sha": sha, "ref": "topic", "environment": "Preview" },
        "deployment_status": { "state": state, "environment_url": url, "target_url": "" },
        "repository": { "default_branch": "main" },
    })
}

impl Job {
    #[track_caller]
    pub fn ends(self, status: &str, code: i32) -> Job {
        let ran = self.ran.exits(code);
        assert_eq!(self.outputs["status"], status, "{}\n{}", ran.stdout, ran.stderr);
        Job { ran, ..self }
    }

    /// Asserts that the log and the step's summary both hold `words`.
    #[track_caller]
    pub fn says(self, words: &str) -> Job {
        holds(&self.summary, words);
        Job { ran: self.ran.says(words), ..self }
    }

    /// The text of the file that an output names.
    pub fn file(&self, output: &str) -> String {
        std::fs::read_to_string(&self.outputs[output]).unwrap()
    }

    pub fn report(&self) -> Value {
        serde_json::from_str(&self.file("report_json")).unwrap()
    }

    #[track_caller]
    pub fn keeps_secret(&self, secret: &str) {
        let files = self.outputs.get("folder").into_iter().flat_map(|folder| std::fs::read_dir(folder).unwrap());
        let texts = files.filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok());
        let mut texts = texts.chain([&self.ran.stdout, &self.ran.stderr, &self.summary].map(String::clone));
        assert_eq!(texts.find(|text| text.contains(secret)), None);
    }
}

#[track_caller]
pub fn holds(text: &str, words: &str) {
    assert!(text.contains(words), "no {words:?} in\n{text:.4000}");
}
