//! What the config's commands are given, wherever they run.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use url::Url;

use super::supervisor::protocol::Readiness;
use crate::base::error::usage;
use crate::base::redact;
use crate::data::config::{App, Config};
use crate::data::evidence::CommandResult;

pub type Variables = BTreeMap<String, String>;

/// How long an app may take to answer after the command that put it in the background has ended well.
pub const DAEMON_PATIENCE: Duration = Duration::from_secs(3);
/// Lines of output in the record of a command.
const LAST_LINES: usize = 60;

/// The variables that every command gets from the config.
pub fn configured_variables(app: &App) -> Result<Variables> {
    // Logs should be plain, and arrive when they are written.
    let defaults = [("PYTHONUNBUFFERED", "1"), ("NO_COLOR", "1"), ("BROWSER", "none")];
    let mut variables: Variables = defaults.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    variables.extend(app.env.clone());
    for name in &app.secrets {
        let value = redact::env_secret(name).ok_or_else(|| usage!("app.secrets names {name}, which is not set"))?;
        variables.insert(name.clone(), value);
    }
    Ok(variables)
}

/// The variables that tell a command which copy it belongs to.
pub fn copy_variables(unique_name: &str, port: u16, url: &Url) -> Variables {
    Variables::from([
        ("PORT".to_owned(), port.to_string()),
        ("PROOFLOOP_URL".to_owned(), for_joining(url)),
        ("PROOFLOOP_COPY".to_owned(), unique_name.to_owned()),
    ])
}

/// A URL that `$URL/path` can be written with.
pub fn for_joining(url: &Url) -> String {
    let bare_origin = url.path() == "/" && url.query().is_none();
    if bare_origin { url.as_str().trim_end_matches('/').to_owned() } else { url.to_string() }
}

/// A name that no other run has, and that is safe in a shell and as the name of a database.
pub fn unique_name(name: &str) -> String {
    let name = name.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    format!("{name}_{:08x}", fastrand::u32(..))
}

pub fn command_timeout(app: &App) -> Duration {
    Duration::from_secs(app.command_timeout_seconds.unwrap_or(600))
}

pub fn ready_timeout(app: &App) -> Duration {
    Duration::from_secs(app.ready_timeout_seconds.unwrap_or(60))
}

pub fn readiness(app: &App, url: &Url) -> Result<Readiness> {
    let path = app.ready.as_deref().unwrap_or_default();
    let ready = url.join(path).map_err(|error| usage!("app.ready is not a path: {error}"))?;
    Ok(Readiness {
        host: url[url::Position::BeforeHost..url::Position::AfterPort].to_owned(),
        path: ready[url::Position::BeforePath..url::Position::AfterQuery].to_owned(),
        speaks_tls: url.scheme() == "https",
        // A path that was chosen for the purpose may say "not yet". From the home page, the same could be the fault.
        warming_up: if app.ready.is_some() { vec![502, 503, 504] } else { Vec::new() },
    })
}

/// Output as evidence holds it: without colours, secrets and the place of the copy. `folders` are cut in their order.
pub fn tidy(output: &str, folders: &[String]) -> String {
    let plain = redact::text(&console::strip_ansi_codes(output));
    folders.iter().fold(plain, |text, folder| {
        text.replace(&format!("file://{folder}/"), "").replace(&format!("{folder}/"), "").replace(folder, ".")
    })
}

pub fn result(command: &str, passed: bool, ending: String, output: &str) -> CommandResult {
    let lines: Vec<&str> = output.trim_end().lines().collect();
    let log = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
    CommandResult { command: command.to_owned(), passed, ending, log }
}

/// For a command that the run cannot go on without. `key` is its name in the config.
pub fn require(key: &str, result: &CommandResult) -> Result<()> {
    let CommandResult { command, passed, ending, log } = result;
    anyhow::ensure!(*passed, "{}", format!("{key} `{command}` {ending}\n{log}").trim_end());
    Ok(())
}

/// `setup` belongs to no copy and has no app to talk to, but a script that reads these should not trip.
pub fn setup_variables() -> Result<Variables> {
    const DISCARD_PORT: u16 = 9;
    Ok(copy_variables(&unique_name("setup"), DISCARD_PORT, &format!("http://127.0.0.1:{DISCARD_PORT}").parse()?))
}

/// Every command in the config that runs in the sandbox.
pub fn all(config: &Config) -> impl Iterator<Item = &String> {
    let app = &config.app;
    let single = [&app.setup, &app.build, &app.start, &app.reset, &app.teardown].into_iter().flatten();
    single.chain(&app.checks).chain(config.journeys.command.iter().map(|suite| &suite.run))
}

/// Whether the config has the sandbox run anything.
pub fn has_any(config: &Config) -> bool {
    all(config).next().is_some() || !config.journeys.playwright.is_empty()
}

/// The host and port of one of the config's services.
pub fn split_service(address: &str) -> Result<(String, u16)> {
    let parts =
        address.rsplit_once(':').and_then(|(host, port)| Some((host.trim_matches(['[', ']']), port.parse().ok()?)));
    let (host, port) = parts.ok_or_else(|| usage!("app.services has {address:?}; write each as HOST:PORT"))?;
    if host.parse::<std::net::Ipv6Addr>().is_ok_and(|ip| !ip.is_loopback()) {
        return Err(usage!("app.services has {address:?}; give an IPv6 service by its host name"));
    }
    Ok((host.to_lowercase(), port))
}
