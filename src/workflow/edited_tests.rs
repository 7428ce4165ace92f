//! Runs a change's new tests and journeys beside those that were there, which stay as they were.

use std::sync::Arc;

use anyhow::Result;

use super::Run;
use crate::base::text::some_of;
use crate::data::config::{CommandSuite, Config, PlaywrightSuite};
use crate::data::evidence::JourneyResult;
use crate::data::journey::{Journey, Suite};
use crate::data::patch::Overwrite;
use crate::data::record::Event;
use crate::trial::Lab;

impl Run {
    /// `journeys` are all of them as the change has left them. If it touches a suite, `edits` are all of its files,
    /// since a new test may import the app's. The inner error says how the change has broken a suite.
    pub(super) async fn open_lab_with_tests(
        &self,
        journeys: &Suite,
        edits: Vec<Overwrite>,
    ) -> Result<Result<Lab, String>> {
        let (config, suite) =
            (with_edited_suites(&self.config, edits), with_new_journeys(&self.config, &self.suite, journeys));
        let lab = self.open_lab_of(Arc::new(config), Arc::new(suite)).await?;
        let error = lab.sandbox().inventories().await?.iter().find_map(|inventory| inventory.load_error.clone());
        Ok(error.map_or(Ok(lab), |error| Err(format!("With the change, Playwright cannot load its tests:\n{error}"))))
    }

    /// Says which changes to the tests are no evidence, given one run of them all without the change.
    pub(super) fn weigh_edited_tests(&self, lab: &Lab, baseline: &[JourneyResult]) -> Result<()> {
        let visible = baseline.iter().filter(|result| !result.hidden);
        let idle: Vec<&String> = visible.filter(|it| it.passed && lab.is_added(&it.name)).map(|it| &it.name).collect();
        if !idle.is_empty() {
            self.ledger.warn(format!("What passes without the change too proves nothing of it: {}.", some_of(&idle)));
        }
        let journeys = baseline.iter().filter(|result| lab.suite.edited.contains(&result.name));
        let journeys =
            journeys.map(|result| if result.hidden { "a hidden journey".into() } else { result.name.clone() });
        let names: Vec<String> =
            self.plan.tree.iter().flat_map(|tree| tree.rewritten.clone()).chain(journeys).collect();
        if !names.is_empty() {
            self.ledger.warn(format!(
                "The change edits or deletes {}. They were used as they were before it.",
                some_of(&names)
            ));
            self.ledger.record(Event::TestsChanged { names })?;
        }
        Ok(())
    }
}

/// The config with each suite a second time, as `edits` leave it.
pub(super) fn with_edited_suites(config: &Config, edits: Vec<Overwrite>) -> Config {
    let mut extended = config.clone();
    if !edits.is_empty() {
        let (own, all) = (&config.journeys, &mut extended.journeys);
        all.playwright.extend(own.playwright.iter().map(|it| PlaywrightSuite { edits: edits.clone(), ..it.clone() }));
        all.command.extend(own.command.iter().map(|it| CommandSuite { edits: edits.clone(), ..it.clone() }));
    }
    extended
}

/// An edited journey counts as a new one beside the old, since the edit may be a step that shows the bug.
pub(super) fn with_new_journeys(config: &Config, own: &Suite, theirs: &Suite) -> Suite {
    let checkout = config.checkout.as_ref().map(|folder| folder.display().to_string()).unwrap_or_default();
    let is_same = |old: &Journey, new: &Journey| old.to_toml().replace(&checkout, "") == new.to_toml();
    let mut suite = own.clone();
    let is_kept = |old: &&Journey| theirs.journeys.iter().any(|new| is_same(old, new));
    suite.edited = own.journeys.iter().filter(|old| !is_kept(old)).map(|old| old.name.clone()).collect();
    for new in theirs.journeys.iter().filter(|new| !own.journeys.iter().any(|old| is_same(old, new))) {
        let name =
            if suite.edited.contains(&new.name) { format!("{} (as edited)", new.name) } else { new.name.clone() };
        let place = if new.hidden { suite.journeys.len() } else { suite.visible().len() };
        suite.added.push(name.clone());
        suite.journeys.insert(place, Journey { name, ..new.clone() });
    }
    if !suite.added.is_empty() {
        suite.sha256 += &theirs.sha256;
    }
    suite
}
