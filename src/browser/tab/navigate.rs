//! Steps that move the page or its window, and restoring saved storage before the first of them.

use anyhow::{Result, bail};
use chromiumoxide::cdp::browser_protocol::page::{NavigateParams, ReloadParams};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use super::Tab;
use super::obstruction::{Attempt, Obstruction, Stop, quoted};
use super::wait::Goal;
use crate::base::error::usage;
use crate::browser::cdp::CallError;
use crate::browser::context::viewport;
use crate::browser::storage::{OriginState, StorageState};
use crate::browser::{ANSWER_LIMIT, clip};
use crate::data::evidence::FailureKind;
use crate::data::journey::Action;

const STORAGE_SCRIPT: &str = include_str!("../vendor/storage.min.js");

impl Tab {
    /// Performs `goto`, `reload` or `back`, and waits for the page to load.
    pub(super) async fn navigate(&mut self, action: &Action) -> Attempt {
        let before = self.page().navigations;
        match timeout_at(self.current.deadline, self.set_out(action)).await {
            Ok(Ok(true)) => self.reach(Goal::Loaded(before)).await,
            Ok(outcome) => outcome.map(drop),
            Err(_) => Err(self.diagnose_timeout(None).await.into()),
        }
    }

    /// Returns whether there is anywhere to go.
    async fn set_out(&self, action: &Action) -> Attempt<bool> {
        let session = self.page().session;
        match action {
            Action::Goto(path) => {
                let url = self.setup.base.resolve(path);
                self.go_to(url.ok_or_else(|| cannot_open(path, "it is not an address"))?.as_str()).await?;
            }
            Action::Back => {
                let history = session.send("Page.getNavigationHistory", json!({})).await?;
                let Some(previous) = history["currentIndex"].as_u64().and_then(|index| index.checked_sub(1)) else {
                    return Ok(false);
                };
                let entry = json!({ "entryId": history["entries"][previous as usize]["id"] });
                session.send("Page.navigateToHistoryEntry", entry).await?;
            }
            _ => _ = session.call(ReloadParams::default()).await?,
        }
        Ok(true)
    }

    async fn go_to(&self, url: &str) -> Attempt {
        let reason = match self.page().session.call(NavigateParams::new(url)).await {
            Ok(navigated) => navigated.error_text.filter(|reason| !reason.is_empty()),
            Err(CallError::Refused(reason)) => Some(reason),
            Err(error) => return Err(error.into()),
        };
        reason.map_or(Ok(()), |reason| Err(cannot_open(&self.setup.base.shorten(url), &reason).into()))
    }

    pub(super) fn return_to_opener(&mut self) -> Attempt {
        if !std::mem::take(&mut self.has_returned) {
            let no_popup = || Obstruction::page(FailureKind::Mismatch, "the journey is not in a popup").fatal();
            self.active = self.openers.pop().ok_or_else(no_popup)?;
        }
        Ok(())
    }

    /// Goes back to the opener of a popup that has closed itself, as one for signing in does. Returns whether it did.
    pub(super) fn return_if_closed(&mut self) -> bool {
        let is_closed = self.page().closed;
        let Some(opener) = self.openers.pop_if(|_| is_closed) else { return false };
        (self.active, self.has_returned) = (opener, true);
        true
    }

    pub(super) async fn resize(&self, size: [u32; 2]) -> Attempt {
        self.page().session.call(viewport(size)).await?;
        self.drawn().await;
        Ok(())
    }

    pub(super) async fn restore(&mut self, saved: StorageState) -> Result<()> {
        let cookies: Vec<Value> = saved.cookies.iter().map(|cookie| cookie.parameters()).collect();
        let cookies = json!({ "cookies": cookies, "browserContextId": self.context.id });
        match self.context.browser.send("Storage.setCookies", cookies).await {
            Err(CallError::Refused(reason)) => {
                return Err(usage!("the storage state's cookies were refused: {reason}"));
            }
            outcome => outcome?,
        };
        if saved.origins.is_empty() {
            return Ok(());
        }
        self.current.deadline = Instant::now() + ANSWER_LIMIT;
        match self.restore_origins(&saved.origins).await {
            Ok(()) => Ok(()),
            Err(Stop::Error(error)) => Err(error),
            Err(Stop::Obstructed(why)) => bail!("cannot restore the storage state: {}", why.sentence(None)),
        }
    }

    /// Storage can only be written from a page of its origin, so each gets an empty one that no server hears of.
    async fn restore_origins(&mut self, origins: &[OriginState]) -> Attempt {
        let session = self.page().session;
        self.context.state().serves_blanks = true;
        session.send("Fetch.enable", json!({})).await?;
        for OriginState { origin, stores } in origins {
            self.navigate(&Action::Goto(origin.to_string())).await?;
            let restore =
                format!("{STORAGE_SCRIPT}; new playwright.StorageScript('chromium').restore({})", json!(stores));
            let restored = self.main_world().await?.run(&restore, true).await?;
            if restored.get("exceptionDetails").is_some() {
                return Err(Stop::Error(usage!("the storage state for {origin} is not in Playwright's form")));
            }
        }
        self.navigate(&Action::Goto("about:blank".to_owned())).await?;
        session.send("Page.resetNavigationHistory", json!({})).await?;
        session.send("Fetch.disable", json!({})).await?;
        self.setup.intercept(&session);
        let mut state = self.context.state();
        state.serves_blanks = false;
        state.network = Default::default();
        Ok(())
    }
}

fn cannot_open(address: &str, reason: &str) -> Obstruction {
    let plainly = match reason.trim_start_matches("net::ERR_") {
        "TOO_MANY_REDIRECTS" => "it redirects without end",
        "CONNECTION_REFUSED" => "nothing is listening there",
        untrusted if untrusted.starts_with("CERT_") => {
            "its TLS certificate is not trusted; if that is meant, set browser.ignore_https_errors"
        }
        "NAME_NOT_RESOLVED" => "its host is unknown",
        "EMPTY_RESPONSE" | "CONNECTION_RESET" => "the server hung up",
        "BLOCKED_BY_CLIENT" => "its host is not in allow_hosts",
        "HTTP_RESPONSE_CODE_FAILURE" => "the server answered with an error and no page",
        "ABORTED" => "the navigation was cancelled, or led to a download",
        _ => reason,
    };
    let why = format!("{} could not be opened: {}", quoted(address), clip(plainly, 200));
    Obstruction::page(FailureKind::Navigation, why).comparing("a page", reason)
}
