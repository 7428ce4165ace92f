//! Judges a working tree's change. Its author may edit anything, so size and the allowlist do not apply.

use super::{ChangedFile, GatedPatch, WholeFile, hazards};
use crate::data::config::Config;
use crate::data::patch::{self, Overwrite};
use crate::data::record::Refusal;
use crate::source::{Source, SourceFile};

/// No honest change needs these. The other content rules are only worth a look.
const REFUSING_RULES: [&str; 2] = ["detect-test", "credential"];

/// `source` is the earlier revision. Also returns the content rules that the change breaks without being refused.
pub fn judge_tree(
    config: &Config,
    source: &Source,
    app: &[Overwrite],
    tests: &[Overwrite],
) -> Result<(GatedPatch, Vec<Refusal>), Refusal> {
    let whole = |after: &Overwrite| WholeFile {
        before: std::fs::read(source.absolute(&after.path)).ok(),
        after: after.clone(),
    };
    let mut patch = GatedPatch { tests: tests.iter().map(whole).collect(), ..GatedPatch::default() };
    for overwrite in app {
        match as_text(source, overwrite) {
            Some(file) => patch.files.push(file),
            None => patch.others.push(whole(overwrite)),
        }
    }
    // Lock files are full of addresses and hashes.
    let read_files = patch.files.iter().filter(|file| !super::declares_packages(&file.after.path));
    let broken = read_files.flat_map(|file| hazards::check(&config.gate, file));
    let (refusing, notices): (Vec<_>, _) = broken.partition(|it| REFUSING_RULES.contains(&it.rule.as_str()));
    Refusal::of_all(refusing)?;
    Ok((patch.without_secrets()?, notices))
}

fn as_text(source: &Source, Overwrite { path, bytes }: &Overwrite) -> Option<ChangedFile> {
    let bytes = bytes.clone().filter(|bytes| bytes.len() as u64 <= crate::source::MAX_FILE_BYTES)?;
    let is_new = !source.contains(path);
    let before = if is_new { SourceFile::new(path, String::new()).into() } else { source.file(path)? };
    let after = SourceFile::decode(path, &bytes)?;
    let places = patch::places(&before.text, &after.text);
    (!places.is_empty()).then(|| ChangedFile { before, after: after.into(), places, is_new, bytes })
}
