//! Holds a pull request to its base's config, journeys and tests, so that it cannot turn green by weakening them.

use std::sync::Arc;

use anyhow::Result;

use crate::base::text::some_of;
use crate::data::config::Config;
use crate::data::journey::Suite;
use crate::data::record::Event;
use crate::data::settings::Settings;
use crate::gate;
use crate::source::Source;
use crate::workflow::edited_tests::{with_edited_suites, with_new_journeys};
use crate::workflow::run::load_journeys;
use crate::workflow::tree::{Since, WorkingTree};
use crate::workflow::{Run, Session};

/// On a pull request, it does what `--accept-test-changes` does.
pub const ACCEPTING_LABEL: &str = "accept-test-changes";

/// The request's app in a checkout of its base.
pub struct BaseTests {
    /// Its `tests` are the files that only the suites use, and are not in the checkout.
    tree: WorkingTree,
    /// The config, test files and journeys that the request has edited or deleted.
    set_aside: Vec<String>,
}

impl BaseTests {
    /// `None` if the request leaves all of them as they were, or is the one that brings the config.
    pub fn find(settings: &Settings, base: &str) -> Result<Option<Arc<BaseTests>>> {
        let mut tree = WorkingTree::read(&Session::default(), Since::new(settings, base, false)?, settings)?;
        if !tree.checkout.has_own_config {
            return Ok(None);
        }
        let config = tree.checkout.config(settings)?;
        let source = Source::load(&config)?;
        tree.tests.extend(tree.app.extract_if(.., |it| gate::is_only_for_tests(&config, &source, &it.path)));
        if !config.journeys.has_suites() {
            tree.rewritten.retain(|path| !gate::is_named_like_a_test(path));
            tree.app.append(&mut tree.tests);
        }

        let own = load_journeys(&config, settings)?;
        let edited = tree.journeys.as_ref().map(|theirs| with_new_journeys(&config, &own, theirs).edited);
        let edited = own.journeys.iter().filter(|old| edited.as_ref().map_or(true, |names| names.contains(&old.name)));
        let mut set_aside = tree.rewritten.clone();
        // A line that is only added may still be `test.skip()`.
        let existing = tree.tests.iter().map(|it| it.path.clone()).filter(|path| source.contains(path));
        set_aside.extend(existing.filter(|path| !tree.rewritten.contains(path)));
        set_aside.extend(edited.map(|old| if old.hidden { "a hidden journey".to_owned() } else { old.name.clone() }));
        if set_aside.is_empty() {
            return Ok(None);
        }
        tree.checkout.write(&tree.app)?;
        Ok(Some(Arc::new(BaseTests { tree, set_aside })))
    }

    pub fn config(&self, settings: &Settings) -> Result<Config> {
        Ok(with_edited_suites(&self.tree.checkout.config(settings)?, self.tree.tests.clone()))
    }

    /// The base's journeys, and beside them the request's new and edited ones.
    pub fn journeys(&self, config: &Config, settings: &Settings) -> Result<Suite> {
        let own = load_journeys(config, settings)?;
        let theirs = self.tree.journeys.as_ref().map_err(|why| crate::base::error::usage!("{why}"))?;
        Ok(with_new_journeys(config, &own, theirs))
    }

    pub fn record(&self, run: &Run) -> Result<()> {
        self.tree.notices.iter().for_each(|notice| run.ledger.warn(notice));
        run.ledger.warn(format!(
            "The request changes {}. They were used as its base has them. If the change is meant, label the request \
             `{ACCEPTING_LABEL}` and run this job again.",
            some_of(&self.set_aside)
        ));
        run.ledger.record(Event::TestsChanged { names: self.set_aside.clone() }).map(drop)
    }
}
