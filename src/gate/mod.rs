//! Accepts or refuses a proposal. Nothing else can make a [`GatedPatch`].

mod diff;
mod hazards;
mod limits;
mod miss;
mod paths;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::diff::judge_diff;
pub use self::paths::{declares_packages, is_named_like_a_test, is_only_for_tests, is_test};
pub use self::tree::judge_tree;
use crate::base::redact;
use crate::data::config::Config;
pub use crate::data::patch::Place;
use crate::data::patch::{self, Edit, Overwrite};
use crate::data::record::Refusal;
use crate::source::{Source, SourceFile};

/// A change that the gate has accepted, always relative to the project as it is on disk.
#[derive(Clone, Default)]
pub struct GatedPatch {
    files: Vec<ChangedFile>,
    /// Files of the app that are deleted, or are no text. Only a working tree has these.
    others: Vec<WholeFile>,
    /// Tests and journeys, which the candidate never gets.
    tests: Vec<WholeFile>,
}

#[derive(Clone)]
pub struct ChangedFile {
    /// Empty for a new file.
    pub before: Arc<SourceFile>,
    pub after: Arc<SourceFile>,
    pub places: Vec<Place>,
    pub is_new: bool,
    bytes: Vec<u8>,
}

#[derive(Clone)]
struct WholeFile {
    before: Option<Vec<u8>>,
    after: Overwrite,
}

/// Applies `edits` to `source` and judges the result. If `source` already differs from the disk, as after an earlier
/// repair in the same run, the patch includes that difference and the limits count it.
pub fn judge(config: &Config, source: &Source, edits: &[Edit]) -> Result<GatedPatch, Refusal> {
    let files = apply(config, source, edits)?;
    let hazards = files.iter().flat_map(|file| hazards::check(&config.gate, file));
    Refusal::of_all(hazards.chain(limits::check(&config.gate, &files)))?;
    GatedPatch { files, ..GatedPatch::default() }.without_secrets()
}

/// Whether an edit of this file could pass at all.
pub fn may_edit(config: &Config, source: &Source, path: &str) -> bool {
    paths::check(config, source, path).is_ok()
}

fn apply(config: &Config, source: &Source, edits: &[Edit]) -> Result<Vec<ChangedFile>, Refusal> {
    let mut texts: BTreeMap<String, String> = BTreeMap::new();
    for path in source.changed_paths() {
        let file = source.file(path).ok_or_else(|| Refusal::of_file("file-operation", path, "cannot be deleted"))?;
        texts.insert(paths::check(config, source, path)?, file.text.clone());
    }
    for edit in edits {
        let path = paths::check(config, source, &edit.file_path)?;
        let text = match texts.remove(&path) {
            Some(text) => text,
            None if edit.find_text.is_empty() && paths::is_free(source, &path) => String::new(),
            None => paths::open(source, &path)?.text.clone(),
        };
        let edited = edit.apply(&text).map_err(|miss| miss::explain(&path, &text, &edit.find_text, &miss))?;
        texts.insert(path, edited);
    }
    let disk = source.on_disk();
    let mut files =
        texts.into_iter().map(|(path, text)| ChangedFile::new(&disk, &path, text)).collect::<Result<Vec<_>, _>>()?;
    files.retain(|file| !file.places.is_empty());
    if files.is_empty() {
        let file = edits.first().map(|edit| edit.file_path.clone()).unwrap_or_default();
        let message = "the patch changes nothing".into();
        return Err(Refusal { rule: "no-change".into(), file, message, ..Refusal::default() });
    }
    Ok(files)
}

impl ChangedFile {
    /// The file as it is, for whoever watches what runs of it.
    pub fn unchanged(file: Arc<SourceFile>) -> ChangedFile {
        ChangedFile { before: file.clone(), after: file, places: Vec::new(), is_new: false, bytes: Vec::new() }
    }

    /// Nothing is judged. `None` unless both sides are text, and differ.
    pub fn between(path: &str, before: Option<&[u8]>, bytes: &[u8]) -> Option<ChangedFile> {
        let (is_new, before) = (before.is_none(), SourceFile::decode(path, before.unwrap_or_default())?);
        let (after, bytes) = (SourceFile::decode(path, bytes)?, bytes.to_vec());
        let places = patch::places(&before.text, &after.text);
        (!places.is_empty()).then(|| ChangedFile { before: before.into(), after: after.into(), places, is_new, bytes })
    }

    fn new(disk: &Source, path: &str, text: String) -> Result<ChangedFile, Refusal> {
        let existing = disk.file(path);
        let is_new = existing.is_none();
        let before = existing.unwrap_or_else(|| Arc::new(SourceFile::new(path, String::new())));
        let after = Arc::new(before.with_text(text));
        let places = patch::places(&before.text, &after.text);
        let Some(bytes) = after.bytes().filter(|_| !after.text.contains('\0')) else {
            let line = places.first().map_or(1, |place| after.line_of(place.added.start));
            return Err(Refusal::at("encoding", path, line, "gains a character that the file's encoding cannot hold"));
        };
        Ok(ChangedFile { before, after, places, is_new, bytes })
    }
}

impl GatedPatch {
    pub fn files(&self) -> &[ChangedFile] {
        &self.files
    }

    /// The app's changed files, in their original encoding.
    pub fn overwrites(&self) -> Vec<Overwrite> {
        let overwrite =
            |file: &ChangedFile| Overwrite { path: file.after.path.clone(), bytes: Some(file.bytes.clone()) };
        self.files.iter().map(overwrite).chain(self.others.iter().map(|file| file.after.clone())).collect()
    }

    /// The changed tests and journeys.
    pub fn tests(&self) -> Vec<Overwrite> {
        self.tests.iter().map(|file| file.after.clone()).collect()
    }

    pub fn changed_paths(&self) -> Vec<String> {
        self.overwrites().into_iter().chain(self.tests()).map(|overwrite| overwrite.path).collect()
    }

    /// The patch as edits of the project on disk: one for each place of each file, in order.
    pub fn edits(&self) -> Vec<Edit> {
        let edits = |ChangedFile { before, after, places, .. }: &ChangedFile| {
            Edit::for_places(&after.path, &before.text, &after.text, places)
        };
        self.files.iter().flat_map(edits).collect()
    }

    /// A unified diff that `git apply` takes in the project's folder. Only a working tree's can have a secret to mask.
    pub fn diff(&self) -> Vec<u8> {
        let diff = self.unmasked_diff();
        if holds_secret(&diff) { redact::text(&String::from_utf8_lossy(&diff)).into_bytes() } else { diff }
    }

    fn unmasked_diff(&self) -> Vec<u8> {
        let write = |file: &ChangedFile| {
            let before = file.before.bytes().filter(|_| !file.is_new);
            patch::unified::write(&file.after.path, before.as_deref(), Some(&file.bytes))
        };
        self.files
            .iter()
            .flat_map(write)
            .chain(self.others.iter().chain(&self.tests).flat_map(WholeFile::diff))
            .collect()
    }

    fn without_secrets(self) -> Result<GatedPatch, Refusal> {
        if !holds_secret(&self.unmasked_diff()) {
            return Ok(self);
        }
        let message = "a changed line holds one of the run's secrets, which the patch file would then show".into();
        Err(Refusal { rule: "secret".into(), file: self.changed_paths().remove(0), message, ..Refusal::default() })
    }

    /// Characters removed plus characters added.
    pub fn size(&self) -> usize {
        self.files.iter().map(limits::size).sum()
    }
}

fn holds_secret(diff: &[u8]) -> bool {
    redact::is_active() && redact::holds_secret(&String::from_utf8_lossy(diff))
}

impl WholeFile {
    fn diff(&self) -> Vec<u8> {
        let (Overwrite { path, bytes }, before) = (&self.after, self.before.as_deref());
        let is_text = |bytes: &[u8]| bytes.len() as u64 <= crate::source::MAX_FILE_BYTES && !bytes.contains(&0);
        match before.into_iter().chain(bytes.as_deref()).all(is_text) {
            true => patch::unified::write(path, before, bytes.as_deref()),
            false => format!("Binary files a/{path} and b/{path} differ\n").into_bytes(),
        }
    }
}

impl Refusal {
    /// The first of the refusals, with the others in it.
    fn of_all(refusals: impl IntoIterator<Item = Refusal>) -> Result<(), Refusal> {
        let with_further = |mut first: Refusal| {
            let further = std::mem::take(&mut first.further);
            std::iter::once(first).chain(further)
        };
        let mut all = refusals.into_iter().flat_map(with_further);
        all.next().map_or(Ok(()), |first| Err(Refusal { further: all.collect(), ..first }))
    }

    /// `fault` continues a sentence that begins with the file's name.
    pub fn of_file(rule: &str, file: &str, fault: &str) -> Refusal {
        Refusal { rule: rule.into(), file: file.into(), message: format!("{file} {fault}"), ..Refusal::default() }
    }

    /// The same refusal of a file, with the line that the patch would change.
    fn on_line(self, line: Option<usize>) -> Refusal {
        match (line, self.message.strip_prefix(&format!("{} ", self.file))) {
            (Some(line), Some(fault)) => Refusal::at(&self.rule, &self.file, line, fault),
            _ => self,
        }
    }

    fn at(rule: &str, file: &str, line: usize, fault: &str) -> Refusal {
        Refusal { line: Some(line), message: format!("{file}:{line} {fault}"), ..Refusal::of_file(rule, file, fault) }
    }
}
