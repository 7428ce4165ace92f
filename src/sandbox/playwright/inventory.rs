//! The tests that a suite has, and the servers and addresses that its config names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::Deserialize;
use url::Url;

use crate::base::dotenv;
use crate::data::journey::Position;

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Inventory {
    pub tests: Vec<Test>,
    /// Projects that were left out, since they do not use Chromium.
    pub other_browsers: Vec<String>,
    /// What Playwright said of a suite that a change has broken.
    #[serde(skip)]
    pub load_error: Option<String>,
    base_urls: Vec<String>,
    servers: Vec<WebServer>,
    /// The variables that loading the config set.
    env: BTreeMap<String, String>,
}

/// Its paths are relative to the folder that is copied.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Test {
    pub id: String,
    pub project: String,
    /// The file that Playwright runs for it, relative to `folder`.
    pub file: String,
    /// Those of its groups, and its own.
    pub titles: Vec<String>,
    pub place: Position,
    /// Its project's `testDir`.
    pub folder: PathBuf,
    /// It belongs to a project that others depend on, or to a teardown.
    pub is_setup: bool,
    pub is_serial: bool,
}

/// An entry of `webServer`.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
struct WebServer {
    command: String,
    folder: PathBuf,
    env: BTreeMap<String, String>,
    port: Option<u16>,
    url: Option<String>,
    timeout: Option<u64>,
}

/// All of `webServer` as one app.
#[derive(Clone)]
pub struct Server {
    pub command: String,
    /// For every command of the app, since one that seeds it needs what the server does.
    pub env: BTreeMap<String, String>,
    pub port: Option<u16>,
    pub ready: Option<String>,
    pub patience: Duration,
}

impl Test {
    /// The argument that chooses this test, and those that it needs. Playwright reads it as a pattern.
    pub(super) fn filter(&self, root: &Path) -> String {
        let is_own_line = !self.is_serial && Path::new(&self.place.file).ends_with(&self.file);
        let file = if is_own_line { root.join(&self.place.file).display().to_string() } else { self.file.clone() };
        let pattern = pattern!(r"[.*+?^${}()|\[\]\\]").replace_all(&file, r"\$0");
        if is_own_line { format!("{pattern}:{}", self.place.line) } else { pattern.into_owned() }
    }
}

impl WebServer {
    fn url(&self) -> Option<Url> {
        self.url.clone().or(self.port.map(|port| format!("http://localhost:{port}")))?.parse().ok()
    }

    fn port(&self) -> Option<u16> {
        self.url()?.port_or_known_default()
    }

    /// `to_root` leads from where commands run to the folder that is copied.
    fn line(&self, to_root: &Path, sets_env: bool) -> Result<String> {
        let folder = to_root.join(&self.folder).display().to_string();
        let mut parts = Vec::new();
        if !folder.is_empty() {
            parts.push(format!("cd {}", shlex::try_quote(&folder)?));
        }
        // As under `npx playwright test`, the command may name the program of a package.
        parts.push("export PATH=\"$PWD/node_modules/.bin:$PATH\"".to_owned());
        for (name, value) in self.env.iter().filter(|(name, _)| sets_env || *name == "PORT") {
            parts.push(format!("export {}", shlex::try_quote(&format!("{name}={value}"))?));
        }
        Ok(format!("{}; {}", parts.join("; "), self.command))
    }
}

impl Inventory {
    pub(in crate::sandbox) fn unloadable(error: &str) -> Inventory {
        Inventory { load_error: Some(error.to_owned()), ..Inventory::default() }
    }

    pub(super) fn base_urls(&self) -> impl Iterator<Item = Url> {
        self.base_urls.iter().filter_map(|url| url.parse().ok())
    }

    /// The address of the server that has the pages.
    pub(in crate::sandbox) fn main_url(&self) -> Option<Url> {
        self.base_urls().find(is_local).or_else(|| self.servers.iter().find_map(WebServer::url))
    }

    pub(super) fn local_ports(&self) -> BTreeSet<u16> {
        let named = self.base_urls().chain(self.servers.iter().filter_map(WebServer::url));
        named.filter(is_local).filter_map(|url| url.port_or_known_default()).collect()
    }

    /// The ports of the servers beside the main one, such as an API's.
    pub(in crate::sandbox) fn other_ports(&self) -> Vec<u16> {
        let main = self.main_url().and_then(|url| url.port_or_known_default());
        let others = self.servers.iter().filter_map(WebServer::port).filter(|port| Some(*port) != main);
        others.filter(|_| self.servers.len() > 1).collect()
    }

    /// The commands of `webServer`, as the config has them.
    pub fn server_commands(&self) -> impl Iterator<Item = &str> {
        self.servers.iter().map(|server| server.command.as_str())
    }

    /// `keeps_port` leaves `$PORT` set. Without it, each server listens where it does for the team.
    pub(in crate::sandbox) fn server(&self, to_root: &Path, keeps_port: bool) -> Result<Option<Server>> {
        let port = self.main_url().and_then(|url| url.port_or_known_default());
        let Some(main) = self.servers.iter().find(|it| it.port() == port).or(self.servers.first()) else {
            return Ok(None);
        };
        let others = self.servers.iter().filter(|server| !std::ptr::eq(*server, main));
        let others =
            others.map(|server| Ok(format!("({}) & ", server.line(to_root, true)?))).collect::<Result<String>>()?;
        let unset = if keeps_port && others.is_empty() { "" } else { "unset PORT; " };
        let mut env = self.env.clone();
        env.extend(main.env.clone().into_iter().filter(|(name, _)| others.is_empty() && name != "PORT"));
        let all = self.servers.iter().flat_map(|server| &server.env).chain(&self.env);
        all.for_each(|(name, value)| dotenv::register_if_secret(name, value));
        Ok(Some(Server {
            command: format!("{unset}{others}{}", main.line(to_root, !others.is_empty())?),
            env,
            port: main.port().or(port),
            ready: main.url().map(|url| url[url::Position::BeforePath..].to_owned()).filter(|path| path != "/"),
            patience: Duration::from_millis(self.servers.iter().filter_map(|it| it.timeout).max().unwrap_or(0)),
        }))
    }

    /// The shortest name of each test that no other has: its titles, with its file, or with its project too.
    pub fn names(&self) -> Vec<String> {
        let forms = |test: &Test| {
            let titles = test.titles.join(" › ");
            let in_project = |name: &str| format!("{} › {name}", test.project);
            let in_file = format!("{} › {titles}", test.file);
            [titles.clone(), in_file.clone(), in_project(&titles), in_project(&in_file)]
        };
        let all: Vec<[String; 4]> = self.tests.iter().map(forms).collect();
        let mut uses: BTreeMap<(usize, &String), usize> = BTreeMap::new();
        all.iter().flat_map(|names| names.iter().enumerate()).for_each(|name| *uses.entry(name).or_default() += 1);
        let name = |names: &[String; 4]| {
            names.iter().enumerate().find(|name| uses[name] == 1).map_or(&names[3], |(_, name)| name).clone()
        };
        all.iter().map(name).collect()
    }
}

pub(super) fn is_local(url: &Url) -> bool {
    url.scheme() == "http" && matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]" | "0.0.0.0"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn test(project: &str, file: &str, title: &str) -> serde_json::Value {
        json!({
            "id": "", "project": project, "file": file, "titles": [title], "folder": "e2e", "isSetup": false,
            "isSerial": false, "place": { "file": format!("e2e/{file}"), "line": 7 },
        })
    }

    #[test]
    fn a_name_is_only_as_long_as_it_must_be() {
        let tests =
            [("wide", "a", "one"), ("wide", "a", "two"), ("wide", "b", "two"), ("wide", "a", "3"), ("slim", "a", "3")];
        let tests = tests.map(|(project, file, title)| test(project, file, title));
        let inventory: Inventory = serde_json::from_value(json!({ "tests": tests })).unwrap();
        assert_eq!(inventory.names(), ["one", "a › two", "b › two", "wide › 3", "slim › 3"]);
    }

    #[test]
    fn a_serial_test_is_chosen_with_its_whole_file() {
        let test: Test = serde_json::from_value(test("", "[id].spec.ts", "")).unwrap();
        assert_eq!(test.filter(Path::new("/app")), r"/app/e2e/\[id\]\.spec\.ts:7");
        assert_eq!(Test { is_serial: true, ..test }.filter(Path::new("/app")), r"\[id\]\.spec\.ts");
    }
}
