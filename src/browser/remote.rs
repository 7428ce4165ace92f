//! A browser that runs elsewhere: Anchor's, or any with a DevTools address.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use parking_lot::Mutex;
use url::Url;

use super::address::is_loopback;
use super::cdp::{Connection, is_refusal};
use super::{Link, anchor};
use crate::base::cleanup::Cleanup;
use crate::base::error::usage;
use crate::base::{http, redact};
use crate::data::settings::{BrowserChoice, Settings};

const ADDRESS_VARIABLE: &str = "PROOFLOOP_CDP_URL";
const CONNECT_LIMIT: Duration = Duration::from_secs(30);
const PAUSES_MS: [u64; 4] = [250, 1000, 2000, 4000];

pub struct Remote {
    pub provider: &'static str,
    /// A secret: it often holds the account's key.
    address: Url,
    /// The latest connection, for cleanup to close.
    connection: Arc<Mutex<Option<Connection>>>,
}

impl Remote {
    /// The remote browser that the settings ask for, unless it is to be the local one.
    pub async fn acquire(settings: &Settings, cleanup: &Cleanup, notices: &mut Vec<String>) -> Result<Option<Remote>> {
        let (provider, address) = match settings.browser {
            BrowserChoice::Local => return Ok(None),
            BrowserChoice::Cdp => ("cdp", cdp_address(settings)?),
            BrowserChoice::Anchor => match anchor::Account::from_environment()? {
                Some(account) => ("anchor", account.start_session(cleanup).await?),
                None => {
                    notices.push("ANCHOR_API_KEY is not set, so the local browser is used".to_owned());
                    return Ok(None);
                }
            },
        };
        keep_secret(&address);
        let remote = Remote { provider, address, connection: Arc::default() };
        let latest = remote.connection.clone();
        cleanup.defer(async move {
            latest.lock().iter().for_each(Connection::close);
            Ok(())
        });
        Ok(Some(remote))
    }

    pub async fn connect(&self) -> Result<Link> {
        let address = socket_address(&self.address).await?;
        let mut pauses = PAUSES_MS.into_iter();
        loop {
            let (error, is_final) = match tokio::time::timeout(CONNECT_LIMIT, Connection::over_socket(&address)).await {
                Ok(Ok(connection)) => {
                    *self.connection.lock() = Some(connection.clone());
                    match Link::greet(connection).await {
                        Ok(link) => return Ok(link),
                        Err(error) => (error, false),
                    }
                }
                Ok(Err(error)) => (anyhow!("{error}"), is_refusal(&error)),
                Err(_) => (anyhow!("it did not answer within {} s", CONNECT_LIMIT.as_secs()), true),
            };
            let Some(pause) = pauses.next().filter(|_| !is_final) else {
                bail!("cannot connect to the {} browser: {}", self.provider, redact::text(&error.to_string()));
            };
            tokio::time::sleep(Duration::from_millis(pause)).await;
        }
    }

    pub fn check_reach(&self, base: &Url) -> Result<()> {
        if is_loopback(base) { require_on_this_machine(self.provider, &self.address) } else { Ok(()) }
    }
}

/// For an app that is served on this machine: refuses a browser that could not reach it, before one is paid for.
pub fn refuse_local_preview(settings: &Settings) -> Result<()> {
    let (provider, address) = match settings.browser {
        BrowserChoice::Local => return Ok(()),
        BrowserChoice::Cdp => ("cdp", Some(cdp_address(settings)?)),
        BrowserChoice::Anchor => ("anchor", anchor::Account::from_environment()?.map(|account| account.api)),
    };
    address.map_or(Ok(()), |address| require_on_this_machine(provider, &address))
}

fn require_on_this_machine(provider: &str, address: &Url) -> Result<()> {
    if is_loopback(address) {
        return Ok(());
    }
    Err(usage!(
        "--browser {provider} runs elsewhere and cannot reach an app that is served only on this machine. \
         Add --sandbox daytona, give a public --url, or use --browser local"
    ))
}

fn cdp_address(settings: &Settings) -> Result<Url> {
    let given = settings.cdp_url.clone().or_else(|| http::variable(ADDRESS_VARIABLE));
    let given = given.ok_or_else(|| usage!("--browser cdp needs an address, in {ADDRESS_VARIABLE} or --cdp-url"))?;
    let address = Url::parse(given.trim()).ok().filter(|url| ["ws", "wss", "http", "https"].contains(&url.scheme()));
    address.ok_or_else(|| usage!("the address for --browser cdp must start with ws://, wss://, http:// or https://"))
}

/// Registers the address, and each part of it that could be a key.
fn keep_secret(address: &Url) {
    let values = address.query_pairs().map(|(_, value)| value.into_owned());
    let segments = address.path().split('/').filter(|segment| segment.len() >= 16).map(str::to_owned);
    let parts = values.filter(|value| value.len() >= 8).chain(segments).chain(address.password().map(str::to_owned));
    for secret in parts.chain([address.to_string()]) {
        redact::register(&secret);
    }
}

/// An HTTP address names its socket at `/json/version`.
async fn socket_address(address: &Url) -> Result<Url> {
    if address.scheme().starts_with("ws") {
        return Ok(address.clone());
    }
    let ask = async {
        let client = http::client(address).timeout(CONNECT_LIMIT).build()?;
        client.get(http::below(address, "json/version")).send().await?.error_for_status()
    };
    let response = ask.await.map_err(reqwest::Error::without_url).context("cannot connect to the cdp browser")?;
    let version = http::json_body(response).await?;
    let socket = version["webSocketDebuggerUrl"].as_str().and_then(|socket| Url::parse(socket).ok());
    let socket = socket.context("the cdp browser's /json/version names no webSocketDebuggerUrl")?;
    // Behind a proxy, the browser knows neither the host nor the key by which it is reached.
    let mut reached = address.clone();
    reached.set_path(socket.path());
    reached.set_query(address.query().or(socket.query()));
    let _ = reached.set_scheme(if address.scheme() == "https" { "wss" } else { "ws" });
    keep_secret(&reached);
    Ok(reached)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_browser_elsewhere_is_refused_for_a_local_app() {
        let judge = |address: &str| require_on_this_machine("cdp", &address.parse().unwrap());
        assert!(judge("ws://localhost:9222/devtools").is_ok());
        let refusal = judge("wss://browsers.invalid?token=1").unwrap_err().to_string();
        assert!(refusal.contains("--sandbox daytona") && !refusal.contains("token"), "{refusal}");
    }
}
