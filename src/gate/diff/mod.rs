//! Judges a unified diff, as edits of the app and added tests.

mod added_tests;
mod apply;
mod target;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::target::Targets;
use super::{GatedPatch, WholeFile, paths};
use crate::data::config::Config;
use crate::data::patch::Edit;
use crate::data::patch::unified::{self, FileDiff};
use crate::data::record::Refusal;
use crate::source::{Source, SourceFile};

/// The diff's edits of the app, and what the gate says of the whole. The error is for bytes that are no diff at all.
pub fn judge_diff(
    config: &Config,
    source: &Source,
    diff: &[u8],
) -> anyhow::Result<(Vec<Edit>, Result<GatedPatch, Refusal>)> {
    let (targets, patched, tests) = (Targets::new(config, source), BTreeMap::new(), Vec::new());
    let mut reader = Reader { config, source, targets, patched, tests };
    let mut refusals: Vec<Refusal> = unified::read(diff)?.iter().filter_map(|file| reader.take(file).err()).collect();
    let edits = reader.edits();
    let (tests, as_edits): (Vec<WholeFile>, Vec<Refusal>) = reader.tests.into_iter().unzip();
    if edits.is_empty() {
        // Tests alone repair nothing.
        refusals.extend(as_edits);
    }
    let judged = match super::judge(config, source, &edits) {
        Ok(patch) => Refusal::of_all(refusals).and_then(|()| GatedPatch { tests, ..patch }.without_secrets()),
        Err(refusal) => {
            refusals.extend((refusals.is_empty() || !edits.is_empty()).then(|| refusal.clone()));
            Refusal::of_all(refusals).and(Err(refusal))
        }
    };
    Ok((edits, judged))
}

struct Reader<'a> {
    config: &'a Config,
    source: &'a Source,
    targets: Targets<'a>,
    /// A series of patches may change a file more than once.
    patched: BTreeMap<String, Arc<SourceFile>>,
    /// Each with the refusal that it would get as an edit of the app.
    tests: Vec<(WholeFile, Refusal)>,
}

impl Reader<'_> {
    /// Applies one file's hunks to the first file that its names can mean and that they fit.
    fn take(&mut self, diff: &FileDiff) -> Result<(), Refusal> {
        let mut first_refusal = None;
        for path in self.targets.candidates(diff, |path| self.patched.contains_key(path)) {
            let refusal = match self.patch(diff, &path) {
                Ok(file) => {
                    self.patched.insert(file.path.clone(), Arc::new(file));
                    return Ok(());
                }
                Err(refusal) => refusal,
            };
            let may_be_test = ["protected-file", "allowlist"].contains(&refusal.rule.as_str())
                && self.tests.iter().all(|(test, _)| test.after.path != path);
            if may_be_test && let Some(test) = added_tests::read(self.config, self.source, diff, &path) {
                self.tests.push((test, refusal));
                return Ok(());
            }
            first_refusal = first_refusal.or(Some(refusal));
        }
        Err(first_refusal.unwrap_or_default())
    }

    fn patch(&self, diff: &FileDiff, path: &str) -> Result<SourceFile, Refusal> {
        let path = paths::check(self.config, self.source, path).map_err(|it| it.on_line(diff.first_changed_line()))?;
        if let Some(operation) = diff.operation {
            let fault = format!("{operation}, and a patch may only change or add text files");
            return Err(Refusal::of_file("file-operation", &path, &fault));
        }
        let is_free = !self.patched.contains_key(&path) && paths::is_free(self.source, &path);
        let file = match self.patched.get(&path) {
            _ if diff.creates() && is_free => Arc::new(SourceFile::new(&path, String::new())),
            _ if diff.old_name.is_none() => return Err(Refusal::of_file("does-not-apply", &path, "exists already")),
            Some(file) => file.clone(),
            None => paths::open(self.source, &path)?,
        };
        apply::apply(&file, &diff.hunks)
    }

    fn edits(&self) -> Vec<Edit> {
        self.patched
            .values()
            .flat_map(|after| Edit::between_files(self.source.file(&after.path).as_deref(), after))
            .collect()
    }
}
