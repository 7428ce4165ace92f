//! Leads from the scripts that V8 compiled back to the changed files, through source maps where need be.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::Coverage;
use super::file::{FileCoverage, Seen};
use crate::data::evidence::{JourneyResult, ScriptCoverage};
use crate::gate::ChangedFile;
use crate::source::SourceFile;
use crate::source::map::{self, Offsets, SourceMap};
use crate::trial::Subject;

/// A script's text, and the byte ranges of it that ran.
pub struct Script {
    pub source: Arc<str>,
    pub executed: Vec<Range<usize>>,
    pub map: Option<SourceMap>,
}

pub async fn in_browser(subject: &Subject, results: &[JourneyResult], files: &[ChangedFile]) -> Coverage {
    let files: Vec<&ChangedFile> = files.iter().filter(|file| may_hold_script(&file.after)).collect();
    let mut files: Vec<FileCoverage> = files.iter().map(|file| FileCoverage::new(&file.before, &file.after)).collect();
    let compiled: Vec<&ScriptCoverage> = results.iter().flat_map(|result| &result.coverage).collect();
    let needs_maps = files.iter().any(|file| !compiled.iter().any(|script| *script.source == file.source.text));
    let names: Vec<String> =
        files.iter().filter_map(|file| file.source.path.rsplit('/').next()).map(String::from).collect();
    let mut scripts: HashMap<(&str, &str), Script> = HashMap::new();
    for found in compiled {
        if let Some(script) = scripts.get_mut(&(&*found.url, &*found.source)) {
            script.executed.extend_from_slice(&found.executed);
        } else {
            let map = if needs_maps { load_map(subject, found, &names).await } else { None };
            let script = Script { source: found.source.clone(), executed: found.executed.clone(), map };
            scripts.insert((&found.url, &found.source), script);
        }
    }
    for file in &mut files {
        scripts.values().for_each(|script| script.note_in(file));
        file.is_in_browser = file.was_seen();
        file.is_partial = results.iter().any(|result| result.from_command || result.unknown.is_some());
    }
    Coverage::of(files)
}

pub fn may_hold_script(file: &SourceFile) -> bool {
    file.language.is_script() || file.language.is_markup()
}

/// A dev server's maps run to megabytes, so one that has none of the files' `names` is not parsed.
async fn load_map(subject: &Subject, script: &ScriptCoverage, names: &[String]) -> Option<SourceMap> {
    let address = script.source_map_url.as_deref().filter(|_| !script.url.contains("node_modules"))?;
    if address.starts_with("data:") {
        return map::inline(address);
    }
    // The address is the page's to choose, and `fetch` asks only the app itself.
    let url = subject.url().join(&script.url).ok()?.join(address).ok()?;
    let body = subject.fetch(url.as_str()).await?;
    let text = String::from_utf8_lossy(&body);
    // A map may spell other characters of a name as escapes.
    let may_name =
        |name: &String| name.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').all(|part| text.contains(part));
    names.iter().any(may_name).then(|| map::parse(&body))?
}

impl Script {
    /// Notes what ran of the file, if this script was made from its very text.
    pub fn note_in(&self, file: &mut FileCoverage) {
        if let Some(start) = self.place_in(&file.source) {
            let is_whole = file.source.language.is_script();
            file.is_loaded |= is_whole || !file.before.text.contains(&*self.source);
            file.note(start..start + self.source.len(), Seen::Loaded);
            self.executed.iter().for_each(|range| file.note(start + range.start..start + range.end, Seen::Run));
        } else if let Some(map) = &self.map {
            self.note_mapped(map, file);
        }
    }

    /// Where the script begins, if it is the file, or an inline script of it, as it stands.
    fn place_in(&self, file: &SourceFile) -> Option<usize> {
        let is_whole = self.source.trim().len() >= file.text.trim().len();
        let may_be_inline = !file.language.is_script();
        if self.source.trim().is_empty() || !(is_whole || may_be_inline) {
            return None;
        }
        file.text.find(&*self.source)
    }

    /// Each point of the map stands for the text up to the next one on its line.
    fn note_mapped(&self, map: &SourceMap, file: &mut FileCoverage) {
        let source = file.source.clone();
        let is_file = |id: &u32| map.get_source_contents(*id).is_some_and(|text| text.lines().eq(source.text.lines()));
        let ids: Vec<u32> = (0..map.get_source_count()).filter(is_file).collect();
        if ids.is_empty() {
            return;
        }
        file.is_loaded = true;
        let mut seen = vec![Seen::Loaded; self.source.len()];
        for range in &self.executed {
            seen[range.clone()].fill(Seen::Run);
        }
        let (compiled, original) = (Offsets::new(&self.source), Offsets::new(&source.text));
        let tokens = map.tokens().filter(|token| ids.contains(&token.get_src_id()));
        let points =
            tokens.filter_map(|token| Some((original.of(token.get_src())?, seen[compiled.of(token.get_dst())?])));
        let mut points: Vec<(usize, Seen)> = points.collect();
        points.sort_unstable();
        for &(start, seen) in &points {
            let line_end = source.line_range(source.line_of(start)).end;
            let next = points.get(points.partition_point(|point| point.0 <= start));
            file.note(start..next.map_or(line_end, |next| next.0.min(line_end)), seen);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::coverage::Ran;

    #[test]
    fn an_inline_script_is_placed_in_its_page() {
        let page = Arc::new(SourceFile::new("a.html", "<script>a(); b();</script>".into()));
        let mut file = FileCoverage::new(&page, &page);
        Script { source: "a(); b();".into(), executed: std::iter::once(0..4).collect(), map: None }.note_in(&mut file);
        assert_eq!([0..8, 8..12, 13..17].map(|range| file.ran(range)), [Ran::Unknown, Ran::Yes, Ran::No]);
        assert!(!file.is_loaded, "the page had this script before the patch");
    }
}
