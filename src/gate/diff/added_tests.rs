//! A diff may bring tests and journeys of its own, so long as it leaves those that are there alone.

use std::sync::Arc;

use super::apply;
use crate::data::config::Config;
use crate::data::patch::unified::FileDiff;
use crate::data::patch::{self, Overwrite};
use crate::gate::{ChangedFile, WholeFile, hazards, paths};
use crate::source::{Source, SourceFile};

/// A test runs with the network open. It may well type a password, or ask whether it is a test.
const ALLOWED_IN_TESTS: [&str; 2] = ["credential", "detect-test"];

/// The file with the diff, if that only adds whole tests to it. `path` has passed every check but for being protected.
pub fn read(config: &Config, source: &Source, diff: &FileDiff, path: &str) -> Option<WholeFile> {
    let is_journeys = paths::is_journey_file(config, source, path);
    let absolute = source.absolute(path);
    let is_linked = absolute.ancestors().take(path.split('/').count()).any(|above| above.is_symlink());
    let is_test = paths::is_test(config, source, path) && !path.split('/').any(|part| part.starts_with('.'));
    if !(is_journeys || is_test) || is_linked || diff.operation.is_some() {
        return None;
    }
    let held = std::fs::read(absolute).ok();
    let before = match &held {
        Some(bytes) if diff.old_name.is_some() => SourceFile::decode(path, bytes)?,
        None if diff.creates() => SourceFile::new(path, String::new()),
        _ => return None,
    };
    let after = apply::apply(&before, &diff.hunks).ok()?;
    let adds_tests =
        |place: &patch::Place| place.removed.is_empty() && holds_whole_tests(&after.text[place.added.clone()]);
    if !patch::changed_lines(&before.text, &after.text).iter().all(adds_tests) {
        return None;
    }
    let (bytes, places) = (after.bytes()?, patch::places(&before.text, &after.text));
    let file = ChangedFile { before: Arc::new(before), after: Arc::new(after), places, is_new: held.is_none(), bytes };
    let is_safe = hazards::check(&config.gate, &file).iter().all(|it| ALLOWED_IN_TESTS.contains(&it.rule.as_str()));
    is_safe.then(|| WholeFile { before: held, after: Overwrite { path: path.to_owned(), bytes: Some(file.bytes) } })
}

/// A line inside an old test, such as `return;`, could weaken it. So could `test.only` anywhere.
fn holds_whole_tests(added: &str) -> bool {
    let begins_one = pattern!(r"(?m)^\s*(\[\[journey\]\]|(test|it|describe)(\.describe)?\(|(async )?def test|import )");
    begins_one.is_match(added) && !pattern!(r"\.(only|skip|fixme|fail)\(").is_match(added)
}
