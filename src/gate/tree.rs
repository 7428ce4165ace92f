//! Judges a working tree's change. Its author may edit anything, so size and the allowlist do not apply.

use super::{ChangedFile, GatedPatch, WholeFile, hazards, paths};
use crate::data::config::Config;
use crate::data::patch::{self, Overwrite};
use crate::data::record::Refusal;
use crate::source::{Language, Source, SourceFile};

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
    let deleted = app.iter().filter(|it| it.bytes.is_none()).filter_map(|it| source.file(&it.path));
    let deleted = deleted.map(|file| [file.clone(), file.with_text(String::new()).into()]);
    let sides: Vec<_> =
        patch.files.iter().map(|file| [file.before.clone(), file.after.clone()]).chain(deleted).collect();
    let (mut refusing, mut notices) = (Vec::new(), Vec::new());
    for file in &patch.files {
        let path = &file.after.path;
        // Lock files are full of addresses and hashes.
        if paths::declares_packages(path) || paths::is_test(config, source, path) && !source.is_editable(path) {
            continue;
        }
        // A Makefile may well speak of Playwright, and so may a README or an agent's settings.
        let is_code = source.is_editable(path) || !matches!(file.after.language, Language::Json | Language::Other);
        let is_about_the_app = pattern!(r"(^|/)\.[^./]|\.(md|rst|txt)$").is_match(path);
        for refusal in hazards::check_with_moves(&config.gate, file, &sides) {
            match refusal.rule.as_str() {
                "credential" => refusing.push(refusal),
                _ if is_about_the_app => {}
                "detect-test" if is_code => refusing.push(refusal),
                _ => notices.push(refusal),
            }
        }
    }
    Refusal::of_all(refusing)?;
    Ok((patch, notices))
}

fn as_text(source: &Source, Overwrite { path, bytes }: &Overwrite) -> Option<ChangedFile> {
    let bytes = bytes.clone().filter(|bytes| bytes.len() as u64 <= crate::source::MAX_FILE_BYTES)?;
    let is_new = !source.contains(path);
    let before = if is_new { SourceFile::new(path, String::new()).into() } else { source.file(path)? };
    let after = SourceFile::decode(path, &bytes)?;
    let places = patch::places(&before.text, &after.text);
    (!places.is_empty()).then(|| ChangedFile { before, after: after.into(), places, is_new, bytes })
}
