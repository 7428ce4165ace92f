//! `proofloop.toml`: how to serve an app, where its journeys are, and what an edit may touch.

mod load;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::patch::Overwrite;
use crate::data::record::ProofStrength;

pub use load::{locate, read_unchecked};

pub const FILE_NAME: &str = "proofloop.toml";

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub app: App,
    pub journeys: Journeys,
    pub browser: Browser,
    pub gate: Gate,
    pub repair: Repair,
    pub proof: Proof,
    pub model: Model,
    pub memory: Memory,
    pub daytona: Daytona,
    /// The absolute path of the file.
    #[serde(skip)]
    pub path: PathBuf,
    /// The absolute path of the file's folder, which all its paths are relative to.
    #[serde(skip)]
    pub folder: PathBuf,
    /// Absolute paths that are neither copied nor read as source: journeys and run folders.
    #[serde(skip)]
    pub excluded: Vec<PathBuf>,
    /// The hash of the file's text.
    #[serde(skip)]
    pub sha256: String,
    /// For a revision that is checked out elsewhere: the folder that stands for `/` in `path`, `folder` and `excluded`.
    #[serde(skip)]
    pub checkout: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct App {
    /// Serve this folder, without its dotfiles.
    #[serde(rename = "static")]
    pub static_folder: Option<PathBuf>,
    /// With `static`: the file that answers for pages that do not exist, as a single-page app needs.
    pub fallback: Option<String>,
    /// With `static`: the URL path that the site is served under.
    pub base_path: Option<String>,
    /// Starts the app through `sh`. It should listen on `$PORT`.
    pub start: Option<String>,
    /// The port that the app listens on, if it ignores `$PORT`.
    pub port: Option<u16>,
    /// Further ports that the app's pages use, and that open later than the first. Those open by then are found.
    pub other_ports: Vec<u16>,
    /// The folder to copy, in a monorepo.
    pub root: Option<PathBuf>,
    /// Git-ignored paths to copy too.
    pub include: Vec<PathBuf>,
    /// Runs once, and may use the network.
    pub setup: Option<String>,
    /// Runs again after every edit.
    pub build: Option<String>,
    /// Runs before every journey, which then run one at a time in a copy.
    pub reset: Option<String>,
    /// The running app takes up an edit by itself, as a dev server does. Screening then does without a restart.
    pub hot_reload: bool,
    /// Runs when a copy is no longer needed.
    pub teardown: Option<String>,
    /// The path that is polled until it answers. The default is `/`.
    pub ready: Option<String>,
    /// How long the app may take to answer. The default is 60.
    pub ready_timeout_seconds: Option<u64>,
    /// How long any other command may take. The default is 600.
    pub command_timeout_seconds: Option<u64>,
    /// Fixed commands that a patch must pass.
    pub checks: Vec<String>,
    /// Variables for every command.
    pub env: BTreeMap<String, String>,
    /// Variables that are passed through from the environment and redacted everywhere.
    pub secrets: Vec<String>,
    /// The `host:port` addresses that the app may connect to.
    pub services: Vec<String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Journeys {
    /// Journey files or folders of them. The default is `acceptance`.
    pub paths: Option<Vec<PathBuf>>,
    /// Journeys that are part of the proof and never shown to a proposer.
    pub hidden: Vec<PathBuf>,
    /// The time for one step.
    pub timeout_ms: u64,
    /// Suites of `@playwright/test`, which run as they are. Each has `config`, and may have `args`.
    pub playwright: Vec<PlaywrightSuite>,
    /// Suites of other test runners, each with `run` and `junit`.
    pub command: Vec<CommandSuite>,
}

impl Journeys {
    /// Whether the project has tests of its own, beside any journeys.
    pub fn has_suites(&self) -> bool {
        !self.playwright.is_empty() || !self.command.is_empty()
    }

    /// Whether a change has edited those tests.
    pub fn has_edits(&self) -> bool {
        self.playwright.iter().any(|it| !it.edits.is_empty()) || self.command.iter().any(|it| !it.edits.is_empty())
    }
}

impl Default for Journeys {
    fn default() -> Self {
        Journeys { paths: None, hidden: Vec::new(), timeout_ms: 5000, playwright: Vec::new(), command: Vec::new() }
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PlaywrightSuite {
    /// The suite's config, which is read and never edited. Each test counts as a journey.
    pub config: PathBuf,
    /// More arguments for `playwright test`, such as `--project=chromium`.
    #[serde(default)]
    pub args: Vec<String>,
    /// If there are any, this entry is the suite as a change has edited it, and only its new tests count.
    #[serde(skip)]
    pub edits: Vec<Overwrite>,
}

impl PlaywrightSuite {
    /// What the suite as a whole is called.
    pub fn label(&self) -> String {
        self.config.display().to_string()
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommandSuite {
    /// Runs the suite against `$BASE_URL`.
    pub run: String,
    /// The JUnit file that it writes. Each test case counts as a journey.
    pub junit: PathBuf,
    /// If there are any, this entry is the suite as a change has edited it, and only its new tests count.
    #[serde(skip)]
    pub edits: Vec<Overwrite>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Browser {
    /// Sent to the app's origin only. Values may hold `{{env.NAME}}`.
    pub headers: BTreeMap<String, String>,
    /// If set, other outside hosts are blocked.
    pub allow_hosts: Option<Vec<String>>,
    /// Take any TLS certificate. One of an app on this machine is always taken.
    pub ignore_https_errors: bool,
    /// A Playwright `storageState` file that journeys start from, unless they name their own.
    pub storage_state: Option<PathBuf>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Gate {
    /// The only files that an edit may touch, as globs.
    pub allow: Vec<String>,
    /// More files that proposers may read.
    pub context: Vec<String>,
    /// Whether existing `<script>` and `on*` code in markup may change.
    pub inline_scripts: bool,
    /// The most characters that one edit may remove or add.
    pub max_chars: usize,
    /// The most separate places that a patch may change.
    pub max_edits: usize,
}

impl Default for Gate {
    fn default() -> Self {
        Gate { allow: Vec::new(), context: Vec::new(), inline_scripts: false, max_chars: 300, max_edits: 1 }
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Repair {
    /// Rounds that a model or coding agent gets.
    pub attempts: u32,
    /// Red and green runs that a verdict needs.
    pub repeats: u32,
    /// The time that a search may take.
    pub budget_seconds: u64,
    /// The coding agent's command line, for `--proposer command`.
    pub command: Option<String>,
}

impl Default for Repair {
    fn default() -> Self {
        Repair { attempts: 2, repeats: 3, budget_seconds: 60, command: None }
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Proof {
    /// Probes that may warn but not refuse: `patched-code`, `vary-journey`, `vary-patch`, `compare-copies`.
    pub waive: Vec<String>,
    /// The weakest proof that verifies a patch: `reference`, `experiments` or `journeys`. A weaker one is inconclusive.
    pub require: Option<ProofStrength>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Model {
    /// The model to ask, as `PROVIDER:ID`. `--model` overrides it.
    pub name: Option<String>,
    /// Replies to ask for in each round. The browser chooses among them.
    pub samples: u32,
    /// The most tokens that one prompt may hold.
    pub prompt_tokens: u64,
    /// The most tokens that one reply may hold, its reasoning included.
    pub reply_tokens: u64,
    /// How long the model reasons before it answers. The default is the provider's.
    pub effort: Option<Effort>,
    /// The most tokens that a run may use.
    pub max_tokens: u64,
    /// Whether the model is shown the page at the failure.
    pub screenshot: bool,
    /// Whether `find_text` is held to the suspect lines, which helps weak models. The default is on for local servers.
    pub constrain_find_text: Option<bool>,
}

/// Each provider takes only some of these.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

impl Default for Model {
    fn default() -> Self {
        Model {
            name: None,
            samples: 1,
            prompt_tokens: 12_000,
            reply_tokens: 16_000,
            effort: None,
            max_tokens: 100_000,
            screenshot: false,
            constrain_find_text: None,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Memory {
    /// The name that outcomes are filed under. Give checkouts of one project the same name.
    pub project: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Daytona {
    /// The image that sandboxes start from: a name registered with Daytona, or a registry reference such as `node:22`.
    pub image: Option<String>,
    /// Minutes after which Daytona deletes a sandbox that was left behind. The default is 60.
    pub lifetime_minutes: Option<u32>,
}

impl Config {
    /// The absolute path of the folder that is copied: `folder` or one above it.
    pub fn root(&self) -> PathBuf {
        let root = self.folder.join(self.app.root.clone().unwrap_or_default());
        root.canonicalize().unwrap_or(root)
    }

    /// Where a path of a checked-out revision lies in the working tree. Installed packages and `$PATH` point there.
    pub fn in_working_tree(&self, path: &Path) -> PathBuf {
        let below = self.checkout.as_ref().and_then(|checkout| path.strip_prefix(checkout).ok());
        below.map_or_else(|| path.to_owned(), |below| Path::new("/").join(below))
    }

    /// The same config in another checkout, or with none in the working tree.
    pub fn moved_to(&self, checkout: Option<&Path>) -> Config {
        let moved = |path: &PathBuf| match (checkout, self.in_working_tree(path)) {
            (Some(checkout), real) if real != *path => checkout.join(real.strip_prefix("/").unwrap_or(&real)),
            (_, real) => real,
        };
        Config {
            path: moved(&self.path),
            folder: moved(&self.folder),
            excluded: self.excluded.iter().map(moved).collect(),
            checkout: checkout.map(Path::to_owned),
            ..self.clone()
        }
    }
}
