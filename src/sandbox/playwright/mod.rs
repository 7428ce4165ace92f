//! A team's `@playwright/test` suite: what it holds, and how it is told to test a copy without being edited.
//!
//! The scripts beside this file run inside Playwright's own processes. `preload.cjs` leads fixed addresses to the copy,
//! `config.cjs` adapts the team's config, `recorder.cjs` and `witness.cjs` note what the tests do and see, and
//! `reporter.cjs` how they end.

mod inventory;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use url::Url;

pub use self::inventory::{Inventory, Test};
use super::commands::Variables;
use crate::base::scratch::remove_all;
use crate::data::config::PlaywrightSuite;
use crate::data::evidence::CommandResult;
use crate::data::journey::Position;

const SCRIPTS: [(&str, &str); 7] = [
    ("config.cjs", include_str!("config.cjs")),
    ("launch.cjs", include_str!("launch.cjs")),
    ("plan.cjs", include_str!("plan.cjs")),
    ("preload.cjs", include_str!("preload.cjs")),
    ("recorder.cjs", include_str!("recorder.cjs")),
    ("reporter.cjs", include_str!("reporter.cjs")),
    ("witness.cjs", include_str!("witness.cjs")),
];
/// Holds the scripts and what they write, in the suite's home folder.
const KIT: &str = "home/.proofloop-playwright";

/// One run of a suite.
#[derive(Clone, Default)]
pub struct Request {
    /// The suite's place in the config's list.
    pub suite: usize,
    /// The tests to run. With none, all are.
    pub only: Vec<Test>,
    /// The ids of the tests that get a picture even if they pass, and `coverage` and `paced` if those are set.
    pub watched: Vec<String>,
    pub coverage: bool,
    /// Act at a person's pace.
    pub paced: bool,
    /// Sent to the app's origin only.
    pub headers: Vec<(String, String)>,
    /// The Chromium to launch where Playwright's own is not installed.
    pub browser: Option<PathBuf>,
}

/// What the scripts are told. Paths are as they see them.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Plan {
    root: PathBuf,
    config: PathBuf,
    output: PathBuf,
    browser: Option<PathBuf>,
    #[serde(flatten)]
    addresses: Addresses,
    headers: BTreeMap<String, String>,
    watched: Vec<String>,
    coverage: bool,
    paced: bool,
}

/// How the addresses that a suite names lead to the app under test.
#[derive(Clone, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Addresses {
    /// The app under test.
    pub site: String,
    /// For ports of this machine that the suite names, the port that stands for each.
    pub routes: BTreeMap<u16, u16>,
    /// Where the browser goes for any port of this machine, if the config names none.
    default_route: Option<u16>,
    /// Replaces the config's own, where that cannot be routed.
    base_url: Option<String>,
    former_origins: Vec<String>,
    /// A deployed site that the config names. Tests write data, so they must not reach it by a slip.
    barred_hosts: Vec<String>,
}

/// What a run of a suite left.
pub struct Output {
    pub ran: CommandResult,
    /// Absent if Playwright did not get to its end.
    pub report: Option<Report>,
    /// The JSON lines of each process.
    pub events: Vec<String>,
    pub addresses: Addresses,
}

#[derive(Deserialize)]
pub struct Report {
    pub inventory: Inventory,
    pub endings: Vec<Ending>,
    /// Those outside any test, such as a `globalSetup` that threw.
    pub errors: Vec<TestError>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ending {
    pub id: String,
    pub status: String,
    pub expected_status: String,
    pub duration_ms: u64,
    pub errors: Vec<TestError>,
}

#[derive(Deserialize)]
pub struct TestError {
    /// The message, and the lines of the test around it.
    pub text: String,
    pub place: Option<Position>,
}

/// The scripts, installed in a folder that holds `app` and `home`.
pub(super) struct Kit<'a> {
    pub folder: &'a Path,
    /// Where commands see `folder`.
    pub inside: &'a Path,
    /// The team's config, as a path in the folder.
    pub config: &'a Path,
    pub suite: &'a PlaywrightSuite,
}

impl Kit<'_> {
    /// Playwright resolves a config's paths against its folder, so the adapted one must lie beside the team's.
    pub fn adapted_config(&self) -> PathBuf {
        self.config.with_file_name(format!(".proofloop.{}", self.config_name()))
    }

    fn config_name(&self) -> String {
        self.config.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn install(&self) -> Result<()> {
        let (kit, adapted) = (self.folder.join(KIT), self.folder.join(self.adapted_config()));
        remove_all(&kit)?;
        remove_all(&adapted)?;
        fs::create_dir_all(kit.join("output"))?;
        SCRIPTS.iter().try_for_each(|(name, text)| fs::write(kit.join(name), text))?;
        let own = serde_json::to_string(&format!("./{}", self.config_name()))?;
        let text = format!("import own from {own};\nexport default globalThis.proofloopConfig(own);\n");
        fs::write(&adapted, text).with_context(|| format!("cannot write beside {}", self.suite.config.display()))
    }

    /// `lists` only loads the tests.
    pub fn command(&self, request: &Request, lists: bool) -> Result<String> {
        let in_kit = |name: &str| self.inside.join(KIT).join(name).display().to_string();
        let mut words = vec!["node".to_owned(), in_kit("launch.cjs"), "test".to_owned()];
        words.extend(request.only.iter().map(|test| test.filter(&self.inside.join(super::project::APP))));
        words.extend(self.suite.args.iter().cloned());
        words.extend([
            format!("--config={}", self.inside.join(self.adapted_config()).display()),
            format!("--reporter={}", in_kit("reporter.cjs")),
            format!("--output={}", in_kit("attachments")),
        ]);
        words.extend(["--retries=0", "--update-snapshots=none"].map(String::from));
        words.extend(lists.then(|| "--list".to_owned()));
        Ok(shlex::try_join(words.iter().map(String::as_str))?)
    }

    /// `inherited` is what `NODE_OPTIONS` holds already.
    pub fn variables(&self, request: &Request, addresses: &Addresses, inherited: Option<&String>) -> Result<Variables> {
        let plan = Plan {
            root: self.inside.join(super::project::APP),
            config: self.inside.join(self.config),
            output: self.inside.join(KIT).join("output"),
            browser: request.browser.clone(),
            addresses: addresses.clone(),
            headers: request.headers.iter().cloned().collect(),
            watched: request.watched.clone(),
            coverage: request.coverage,
            paced: request.paced,
        };
        let preload = serde_json::to_string(&self.inside.join(KIT).join("preload.cjs"))?;
        let options = format!("{} --require {preload}", inherited.map_or("", String::as_str));
        Ok([("PROOFLOOP_PLAYWRIGHT".into(), serde_json::to_string(&plan)?), ("NODE_OPTIONS".into(), options)].into())
    }

    pub fn read(&self, ran: CommandResult, addresses: Addresses) -> Result<Output> {
        let output = self.folder.join(KIT).join("output");
        let report = fs::read(output.join("report.json")).ok().map(|bytes| serde_json::from_slice(&bytes));
        let mut files: Vec<PathBuf> = fs::read_dir(&output)?.flatten().map(|file| file.path()).collect();
        files.retain(|file| file.extension().is_some_and(|it| it == "jsonl"));
        files.sort();
        Ok(Output {
            ran: CommandResult { command: self.suite.label(), ..ran },
            report: report.transpose().context("this release of Playwright gives a report that cannot be read")?,
            events: files.iter().map(fs::read_to_string).collect::<Result<_, _>>()?,
            addresses,
        })
    }
}

impl Addresses {
    /// For a copy on this machine. `others` has a port outside the copy for each further server in it.
    pub(super) fn of_copy(inventory: &Inventory, site: &Url, others: &BTreeMap<u16, u16>) -> Addresses {
        let preview = site.port_or_known_default().unwrap_or_default();
        let mut routes: BTreeMap<u16, u16> = inventory.local_ports().into_iter().map(|port| (port, preview)).collect();
        let default_route = routes.is_empty().then_some(preview);
        routes.extend(others);
        let is_routed = inventory.base_urls().all(|url| inventory::is_local(&url));
        Addresses {
            site: site.to_string(),
            default_route,
            routes,
            ..if is_routed { Addresses::default() } else { Addresses::of_site(inventory, site) }
        }
    }

    /// For a site that has an address of its own.
    pub(super) fn of_site(inventory: &Inventory, site: &Url) -> Addresses {
        let former = || inventory.base_urls().chain(inventory.main_url()).filter(|url| url.origin() != site.origin());
        let deployed = former().filter(|url| !inventory::is_local(url) && url.host() != site.host());
        // A suite for `http://localhost:3000/shop/` opens `cart`, and means `/shop/cart`.
        let own_path = inventory.base_urls().next().filter(|_| site.path() == "/");
        let base_url = own_path.and_then(|own| site.join(own.path()).ok()).unwrap_or(site.clone());
        Addresses {
            site: site.to_string(),
            base_url: Some(base_url.to_string()),
            former_origins: former().map(|url| url.origin().ascii_serialization()).collect(),
            barred_hosts: deployed.filter_map(|url| url.host_str().map(str::to_owned)).collect(),
            ..Addresses::default()
        }
    }

    /// What the suite's relative addresses are relative to.
    pub fn base_url(&self, inventory: &Inventory) -> Option<Url> {
        self.base_url.as_ref().and_then(|url| url.parse().ok()).or_else(|| inventory.base_urls().next())
    }

    /// An address that the suite's browser was at, as evidence has it: a bare path if it is the app's.
    pub fn shorten(&self, address: &str) -> String {
        let (Ok(url), Ok(site)) = (Url::parse(address), Url::parse(&self.site)) else { return address.to_owned() };
        let route = url.port_or_known_default().and_then(|port| self.routes.get(&port).copied());
        let is_routed =
            inventory::is_local(&url) && route.or(self.default_route).is_some_and(|to| Some(to) == site.port());
        let is_own = is_routed || (url.origin() == site.origin() && url.scheme() != "blob");
        if is_own { url[url::Position::BeforePath..].to_owned() } else { address.to_owned() }
    }

    /// Whether the address is on this machine, and none of the app's servers.
    pub fn is_other_local_server(&self, address: &str) -> bool {
        let is_routed = |url: &Url| url.port().is_some_and(|port| self.routes.contains_key(&port));
        Url::parse(&self.shorten(address)).is_ok_and(|url| inventory::is_local(&url) && !is_routed(&url))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn inventory(base_url: &str) -> Inventory {
        let servers = [("web", 3000), ("api", 4000)].map(|(command, port)| json!({ "command": command, "port": port }));
        serde_json::from_value(json!({ "baseUrls": [base_url], "servers": servers })).unwrap()
    }

    #[test]
    fn each_of_the_suites_servers_is_routed_into_the_copy() {
        let site = "http://localhost:41000/".parse().unwrap();
        let addresses = Addresses::of_copy(&inventory("http://localhost:3000"), &site, &[(4000, 41001)].into());
        assert_eq!(addresses.routes, [(3000, 41000), (4000, 41001)].into());
        assert_eq!(addresses.shorten("http://127.0.0.1:3000/a?b"), "/a?b");
        assert!(!addresses.is_other_local_server("http://localhost:4000/a") && addresses.base_url.is_none());
        assert!(addresses.is_other_local_server("http://localhost:5000/a"));
    }

    #[test]
    fn a_deployed_base_url_is_replaced_and_barred() {
        let site = "http://127.0.0.1:41000/".parse().unwrap();
        let addresses = Addresses::of_copy(&inventory("https://staging.test/shop/"), &site, &BTreeMap::new());
        assert_eq!(addresses.base_url.unwrap(), "http://127.0.0.1:41000/shop/");
        assert_eq!(addresses.barred_hosts, ["staging.test"]);
    }
}
