//! Waits between steps as a person does, who acts on a page only once it has come to rest.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::Tab;
use crate::data::journey::Action;

const LONGEST_PAUSE: Duration = Duration::from_secs(3);
/// A page that polls or listens never says that it is ready, so it gets the time that it takes to read it.
const READING_TIME: Duration = Duration::from_secs(1);

impl Tab {
    /// Waits for what the page has in hand, and notes what that was. A page at rest costs no time.
    pub(super) async fn pause(&mut self) {
        let at_once = Action::WaitMs(0).to_string();
        if self.result.steps.last().is_none_or(|last| last.step == at_once) {
            return;
        }
        let began = Instant::now();
        let outlook = self.outlook(began + LONGEST_PAUSE).await;
        let Some(pending) = outlook.pending() else { return };
        self.result.pauses.push((self.result.steps.len(), pending.clone()));
        self.wait_for_lull(began + LONGEST_PAUSE).await;
        let navigations = self.page().navigations;
        if outlook.endless.is_some() && navigations != self.paused_after {
            sleep_until(began + READING_TIME).await;
        }
        self.paused_after = navigations;
    }
}
