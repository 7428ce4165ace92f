//! Turns a unified diff into edits.

mod apply;
mod target;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::target::Targets;
use super::paths;
use crate::data::config::Config;
use crate::data::patch::Edit;
use crate::data::patch::unified::{self, FileDiff};
use crate::data::record::Refusal;
use crate::source::{Source, SourceFile};

/// Reads a unified diff as edits of `source`. The error is for bytes that are no diff at all.
pub fn read_diff(config: &Config, source: &Source, diff: &[u8]) -> anyhow::Result<Result<Vec<Edit>, Refusal>> {
    let files = unified::read(diff)?;
    let mut reader = Reader { config, source, targets: Targets::new(config, source), patched: BTreeMap::new() };
    Ok(files.iter().try_for_each(|file| reader.take(file)).map(|()| reader.edits()))
}

struct Reader<'a> {
    config: &'a Config,
    source: &'a Source,
    targets: Targets<'a>,
    /// A series of patches may change a file more than once.
    patched: BTreeMap<String, Arc<SourceFile>>,
}

impl Reader<'_> {
    /// Applies one file's hunks to the first file that its names can mean and that they fit.
    fn take(&mut self, diff: &FileDiff) -> Result<(), Refusal> {
        let mut first_refusal = None;
        for path in self.targets.candidates(diff, |path| self.patched.contains_key(path)) {
            match self.patch(diff, &path) {
                Ok(file) => {
                    self.patched.insert(file.path.clone(), Arc::new(file));
                    return Ok(());
                }
                Err(refusal) => first_refusal = first_refusal.or(Some(refusal)),
            }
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
