//! How much of a change's code a review ran.

use std::collections::BTreeSet;

use crate::base::address::path_of;
use crate::compare::diff::Diff;
use crate::coverage::{Coverage, Left, Mark, Ran};
use crate::data::evidence::JourneyResult;
use crate::data::record::Reach;
use crate::gate::ChangedFile;
use crate::source::change::Change;
use crate::source::{Language, Source};
use crate::trial::{Lab, Subject};

pub struct Watch {
    /// The changed files in which code differs.
    files: Vec<ChangedFile>,
    /// Each with the index of its file, and its first and last line.
    places: Vec<(usize, usize, usize)>,
    on_server: Vec<String>,
    coverage: Coverage,
    /// The last names in the project's paths.
    own_names: BTreeSet<String>,
    can_see_servers: bool,
    /// Scripts may have run in a form that does not lead back to their source.
    has_opaque_scripts: bool,
}

impl Watch {
    pub fn new(lab: &Lab, source: &Source, diff: &Diff) -> Watch {
        let changed =
            diff.app_files().filter_map(|it| ChangedFile::between(&it.path, it.before.as_deref(), it.after.as_ref()?));
        let (mut files, mut places) = (Vec::new(), Vec::new());
        for file in changed.filter(|file| !file.after.is_minified()) {
            let lines = lines_of_code(&file);
            places.extend(lines.iter().map(|(first, last)| (files.len(), *first, *last)));
            files.extend((!lines.is_empty()).then_some(file));
        }
        let (app, is_local) = (&lab.config.app, lab.sandbox().provider() == "local");
        let is_for_server =
            |file: &&ChangedFile| app.static_folder.is_none() && crate::sandbox::can_watch(&file.after.path);
        Watch {
            on_server: files.iter().filter(is_for_server).map(|file| file.after.path.clone()).collect(),
            files,
            places,
            coverage: Coverage::default(),
            own_names: source.paths().iter().map(|path| last_name(path).to_owned()).collect(),
            // What a build runs is not watched.
            can_see_servers: is_local && app.build.is_none(),
            has_opaque_scripts: app.build.is_some() || !(is_local || app.static_folder.is_some()),
        }
    }

    /// The files that the change's server is to be watched in.
    pub fn on_server(&self) -> &[String] {
        &self.on_server
    }

    /// Whether a page may yet show more to have run.
    pub fn needs_the_browser(&self) -> bool {
        self.coverage.left(&self.files) == Left::Anywhere
    }

    pub fn files(&self) -> &[ChangedFile] {
        &self.files
    }

    /// Notes what the change's server has run since `mark`, and its pages in `results`. Returns those places by number.
    pub async fn add(&mut self, mark: Mark, change: &Subject, results: &[JourneyResult]) -> BTreeSet<usize> {
        let scripts = results.iter().flat_map(|result| &result.coverage).filter(|it| it.source_map_url.is_none());
        let mut names = scripts.map(|script| last_name(path_of(&script.url))).filter(|name| name.ends_with("js"));
        self.has_opaque_scripts |= names.any(|name| !self.own_names.contains(name));
        // A test's own browser is not watched here, so it may have run any script.
        self.has_opaque_scripts |= results.iter().any(|result| result.from_command);
        let coverage = Coverage::since(mark, change, results, &self.files).await;
        let ran = (0..self.places.len()).filter(|place| self.ran(*place, &coverage) == Ran::Yes).collect();
        self.coverage.merge(coverage);
        ran
    }

    fn ran(&self, place: usize, coverage: &Coverage) -> Ran {
        let (file, first, last) = self.places[place];
        let file = &self.files[file].after;
        coverage.ran(&file.path, file.line_range(first).start..file.line_range(last).end)
    }

    /// `None` if the change is not to code.
    pub fn into_record(self) -> Option<Reach> {
        let mut reach = Reach::default();
        for (place, (file, first, _)) in self.places.iter().enumerate() {
            let file = &self.files[*file].after;
            // Code that was never loaded did not run, if its loading would have been seen.
            let would_show = match file.language {
                Language::Python => self.can_see_servers,
                language => language.is_script() && !self.has_opaque_scripts,
            };
            let name = format!("{}:{first}", file.path);
            match self.ran(place, &self.coverage) {
                Ran::Yes => reach.ran += 1,
                Ran::No => reach.not_run.push(name),
                Ran::Unknown if would_show && !self.coverage.loaded(&file.path) => reach.not_run.push(name),
                Ran::Unknown => reach.unknown.push(name),
            }
        }
        (!self.files.is_empty()).then_some(reach)
    }
}

/// The first and last line of each place where code changed. Where some was only removed, the lines on either side.
fn lines_of_code(ChangedFile { before, after, .. }: &ChangedFile) -> Vec<(usize, usize)> {
    if !after.language.is_code() && !after.language.is_markup() {
        return Vec::new();
    }
    let places = Change::between(Some(before), after).places().into_iter().filter(|place| place.touches_code);
    let lines = places.map(|place| match place.after {
        gap if gap.is_empty() => (after.line_of(gap.start.saturating_sub(1)), after.line_of(gap.start)),
        added => (after.line_of(added.start), after.line_of(added.end - 1)),
    });
    lines.collect()
}

fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
