//! How much of a change's code a review ran.

use std::collections::BTreeSet;

use crate::base::address::path_of;
use crate::compare::diff::Diff;
use crate::coverage::{Coverage, Left, Ran};
use crate::data::evidence::JourneyResult;
use crate::data::patch::Overwrite;
use crate::data::record::Reach;
use crate::gate::ChangedFile;
use crate::source::change::Change;
use crate::source::{Language, Source};
use crate::trial::{Lab, Subject};

pub struct Watch {
    /// The changed files in which code differs.
    files: Vec<ChangedFile>,
    on_server: Vec<Overwrite>,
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
        let files: Vec<ChangedFile> = changed.filter(|file| !lines_of_code(file).is_empty()).collect();
        let (app, is_local) = (&lab.config.app, lab.sandbox().provider() == "local");
        let is_for_server =
            |file: &&ChangedFile| app.static_folder.is_none() && crate::sandbox::can_watch(&file.after.path);
        let as_it_is = |file: &ChangedFile| Overwrite { path: file.after.path.clone(), bytes: file.after.bytes() };
        Watch {
            on_server: files.iter().filter(is_for_server).map(as_it_is).collect(),
            files,
            coverage: Coverage::default(),
            own_names: source.paths().iter().map(|path| last_name(path).to_owned()).collect(),
            can_see_servers: is_local,
            has_opaque_scripts: app.build.is_some() || !(is_local || app.static_folder.is_some()),
        }
    }

    /// A server is watched only in the files that its copy was started with, so these are given to it as they are.
    pub fn on_server(&self) -> &[Overwrite] {
        &self.on_server
    }

    /// Whether a page may yet show more to have run.
    pub fn needs_the_browser(&self) -> bool {
        self.coverage.left(&self.files) == Left::Anywhere
    }

    pub async fn add(&mut self, change: &Subject, results: &[JourneyResult]) {
        let scripts = results.iter().flat_map(|result| &result.coverage).filter(|it| it.source_map_url.is_none());
        let mut names = scripts.map(|script| last_name(path_of(&script.url))).filter(|name| name.ends_with("js"));
        self.has_opaque_scripts |= names.any(|name| !self.own_names.contains(name));
        // A test's own browser is not watched here, so it may have run any script.
        self.has_opaque_scripts |= results.iter().any(|result| result.from_command);
        self.coverage.merge(Coverage::gather(change, results, &self.files).await);
    }

    /// `None` if the change is not to code.
    pub fn into_record(self) -> Option<Reach> {
        let mut reach = Reach::default();
        for file in &self.files {
            let path = &file.after.path;
            // Code that was never loaded did not run, if its loading would have been seen.
            let would_show = match file.after.language {
                Language::Python => self.can_see_servers,
                language => language.is_script() && !self.has_opaque_scripts,
            };
            for (first, last) in lines_of_code(file) {
                let range = file.after.line_range(first).start..file.after.line_range(last).end;
                match self.coverage.ran(path, range) {
                    Ran::Yes => reach.ran += 1,
                    Ran::No => reach.not_run.push(format!("{path}:{first}")),
                    Ran::Unknown if would_show && !self.coverage.loaded(path) => {
                        reach.not_run.push(format!("{path}:{first}"))
                    }
                    Ran::Unknown => reach.unknown.push(format!("{path}:{first}")),
                }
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
