//! What of this machine a command may have: its toolchains and a few variables, but nothing personal.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::data::config::Config;
use crate::sandbox::commands::{self, Variables};
use crate::sandbox::project;

/// Toolchains and test browsers under the home folder. Neighbours that hold credentials, as in `.cargo`, are left out.
const HOME_TOOLCHAINS: &[&str] = &[
    ".asdf",
    ".bun/bin",
    ".cache/Cypress",
    ".cache/ms-playwright",
    ".cache/node/corepack",
    ".cache/puppeteer",
    ".cache/pypoetry/virtualenvs",
    ".cargo/bin",
    ".config/mise/config.toml",
    ".deno/bin",
    ".fnm",
    ".local/bin",
    ".local/lib",
    ".local/pipx",
    ".local/share/fnm",
    ".local/share/gem",
    ".local/share/mise",
    ".local/share/pipx",
    ".local/share/uv/python",
    ".local/share/uv/tools",
    ".local/share/virtualenvs",
    ".nodenv",
    ".nvm",
    ".pyenv",
    ".rbenv",
    ".rustup",
    ".rvm",
    ".sdkman",
    ".tool-versions",
    ".volta",
    "Library/Caches/Cypress",
    "Library/Caches/ms-playwright",
    "Library/Python",
];

/// Variables that hold places which a toolchain needs.
const PLACE_VARIABLES: &[&str] = &[
    "ASDF_DATA_DIR",
    "CONDA_PREFIX",
    "CURL_CA_BUNDLE",
    "CYPRESS_CACHE_FOLDER",
    "GEM_HOME",
    "GEM_PATH",
    "GOROOT",
    "JAVA_HOME",
    "LD_LIBRARY_PATH",
    "NODE_EXTRA_CA_CERTS",
    "NODE_PATH",
    "NVM_DIR",
    "PATH",
    "PLAYWRIGHT_BROWSERS_PATH",
    "PROOFLOOP_CHROMIUM",
    "PYENV_ROOT",
    "PYTHONPATH",
    "RBENV_ROOT",
    "REQUESTS_CA_BUNDLE",
    "RUSTUP_HOME",
    "SSL_CERT_DIR",
    "SSL_CERT_FILE",
    "VIRTUAL_ENV",
    "VOLTA_HOME",
];

const PLAIN_VARIABLES: &[&str] =
    &["LANG", "LC_ALL", "LC_CTYPE", "LOGNAME", "PYENV_VERSION", "RBENV_VERSION", "RUSTUP_TOOLCHAIN", "TZ", "USER"];

/// What installers need to find their registry.
const NETWORK_VARIABLES: &[&str] = &[
    "ALL_PROXY",
    "COREPACK_NPM_REGISTRY",
    "GIT_SSL_CAINFO",
    "GOPROXY",
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "NPM_CONFIG_CAFILE",
    "NPM_CONFIG_REGISTRY",
    "PIP_CERT",
    "PIP_EXTRA_INDEX_URL",
    "PIP_FIND_LINKS",
    "PIP_INDEX_URL",
    "PIP_TRUSTED_HOST",
    "UV_DEFAULT_INDEX",
    "UV_INDEX_URL",
];

/// Shared folders where people and services keep their own files and sockets.
const PRIVATE_PLACES: &[&str] =
    &["/Users", "/home", "/media", "/mnt", "/root", "/run", "/tmp", "/var/home", "/var/snap", "/var/tmp"];

/// Which parts of the file system are hidden, and which parts of those are shown after all. The rest is read-only.
#[derive(Clone)]
pub struct View {
    pub hidden: BTreeSet<PathBuf>,
    pub shown: BTreeSet<PathBuf>,
}

impl View {
    pub fn new(config: &Config) -> View {
        let root = config.in_working_tree(&config.root());
        let repository = root.ancestors().filter(|folder| folder.join(".git").exists()).map(Path::to_owned);
        let personal = [dirs::home_dir(), dirs::cache_dir(), dirs::data_dir(), dirs::config_dir(), dirs::runtime_dir()];
        let hidden = (PRIVATE_PLACES.iter().map(PathBuf::from).chain(personal.into_iter().flatten()))
            .chain(repository)
            .chain([env::temp_dir(), root.clone()])
            .chain(config.excluded.iter().map(|place| config.in_working_tree(place)))
            .filter_map(|place| place.canonicalize().ok())
            .filter(|place| place.parent().is_some())
            .collect();
        let mut view = View { hidden, shown: BTreeSet::new() };
        for place in tool_places(config) {
            view.show_tool(&place, &root);
        }
        view
    }

    /// Whether the nearest rule at or above `path` hides it.
    pub fn hides(&self, path: &Path) -> bool {
        let rule = path.ancestors().find(|above| self.hidden.contains(*above) || self.shown.contains(*above));
        rule.is_some_and(|place| self.hidden.contains(place))
    }

    /// The fewest files and folders that hold all that is visible and nothing that is hidden.
    pub fn visible_parts(&self) -> Vec<PathBuf> {
        let mut parts = Vec::new();
        let mut pending: Vec<PathBuf> = self.shown.iter().cloned().chain(["/".into()]).collect();
        while let Some(place) = pending.pop() {
            if !self.hidden.iter().any(|hidden| hidden.starts_with(&place)) {
                parts.push(place);
            } else if !self.hidden.contains(&place) {
                let children = fs::read_dir(&place).into_iter().flatten().flatten().map(|child| child.path());
                pending.extend(children.filter(|child| !child.is_symlink()));
            }
        }
        parts
    }

    /// Shows a place, and with a folder of programs the installation that it belongs to.
    fn show_tool(&mut self, place: &Path, root: &Path) {
        let Ok(real) = place.canonicalize() else { return };
        let installation = real.parent().filter(|parent| {
            let has_libraries = real.ends_with("bin") && parent.join("lib").is_dir() && !parent.ends_with(".local");
            has_libraries || project::holds_packages(parent)
        });
        for place in [installation, Some(&real), Some(place)].into_iter().flatten() {
            if self.hides(place) && !self.hidden.contains(place) && !place.starts_with(root) {
                self.shown.insert(place.to_owned());
            }
        }
    }
}

/// Every place where the config or the environment says that a tool is.
fn tool_places(config: &Config) -> Vec<PathBuf> {
    let inherited = PLACE_VARIABLES.iter().filter_map(env::var_os);
    let configured = PLACE_VARIABLES.iter().filter_map(|name| config.app.env.get(*name)).map(Into::into);
    let listed = inherited.chain(configured).flat_map(|list| env::split_paths(&list).collect::<Vec<_>>());
    let mut places: Vec<PathBuf> = home_toolchains().into_iter().map(|(_, place)| place).chain(listed).collect();
    let programs = commands::all(config).filter_map(|command| shlex::Shlex::new(command).next()).map(PathBuf::from);
    let programs: Vec<PathBuf> = programs.filter(|program| program.is_absolute()).collect();
    places.extend(
        programs.iter().filter_map(|program| program.parent()).filter(|it| it.ends_with("bin")).map(Into::into),
    );
    let virtualenvs = config.app.include.iter().map(|included| config.folder.join(included).join("bin"));
    let folders: Vec<PathBuf> = places.iter().cloned().chain(virtualenvs).collect();
    // A virtualenv's interpreter, or a `node` on the path, is often a link to an installation elsewhere.
    let interpreters = folders.iter().flat_map(|folder| ["python3", "node"].map(|name| folder.join(name)));
    places.extend(interpreters.filter_map(|program| Some(program.canonicalize().ok()?.parent()?.to_owned())));
    places.extend(programs);
    places.extend(["/etc/resolv.conf", "/run/current-system"].map(PathBuf::from));
    places.retain(|place| place.is_absolute());
    places
}

/// The toolchains that this user has: each one's path below the home folder, and its absolute path.
pub fn home_toolchains() -> Vec<(&'static str, PathBuf)> {
    let Some(home) = dirs::home_dir() else { return Vec::new() };
    HOME_TOOLCHAINS.iter().map(|path| (*path, home.join(path))).filter(|(_, place)| place.exists()).collect()
}

/// The variables that are inherited. Places under `root` become those of the copy at `app`.
pub fn inherited_variables(root: &Path, app: &Path) -> Variables {
    let in_copy = |place: PathBuf| place.strip_prefix(root).map_or_else(|_| place.clone(), |below| app.join(below));
    let places = PLACE_VARIABLES.iter().filter_map(|name| {
        let list = env::join_paths(env::split_paths(&env::var_os(name)?).map(in_copy)).ok()?;
        Some((name.to_string(), list.into_string().ok()?))
    });
    let plain = PLAIN_VARIABLES.iter().filter_map(|name| Some((name.to_string(), env::var(name).ok()?)));
    places.chain(plain).collect()
}

/// Proxies and registries, for commands that may use the network. A password in one is redacted from then on.
pub fn network_variables() -> Variables {
    let names = NETWORK_VARIABLES.iter().flat_map(|name| [name.to_string(), name.to_lowercase()]);
    let variables: Variables = names.filter_map(|name| Some((name.clone(), env::var(name).ok()?))).collect();
    for url in variables.values().filter_map(|value| url::Url::parse(value).ok()) {
        crate::base::redact::register(url.password().unwrap_or_default());
    }
    variables
}

/// The user's settings for package managers that say where the registry is, by their paths below the home folder.
/// Credentials are left out, unless they only name a variable.
pub fn registry_settings() -> Vec<(&'static str, String)> {
    const KEYS: &[&str] = &["registry", "cafile", "index-url", "trusted-host", "cert"];
    let is_harmless = |line: &&str| match line.split_once('=') {
        Some((_, value)) if value.trim().starts_with("${") => true,
        Some((key, value)) => KEYS.iter().any(|known| key.trim().ends_with(known)) && !value.contains('@'),
        None => line.starts_with('['),
    };
    let read = |path: &'static str| {
        let text = fs::read_to_string(dirs::home_dir()?.join(path)).ok()?;
        Some((path, text.lines().filter(is_harmless).flat_map(|line| [line, "\n"]).collect()))
    };
    [".npmrc", ".config/pip/pip.conf", ".pip/pip.conf"].into_iter().filter_map(read).collect()
}

/// Text that changes when another toolchain would run a command.
pub fn toolchain_mark() -> String {
    let programs = ["node", "npm", "python3", "ruby", "php"].map(|name| {
        let program = which::which(name).ok()?.canonicalize().ok()?;
        Some((fs::metadata(&program).ok()?.modified().ok()?, program))
    });
    let chosen = dirs::home_dir()
        .map(|home| [".pyenv/version", ".rbenv/version", ".tool-versions"].map(|it| fs::read(home.join(it)).ok()));
    format!(
        "{programs:?} {chosen:?} {:?} {:?}",
        inherited_variables(Path::new("/"), Path::new("/")),
        network_variables()
    )
}
