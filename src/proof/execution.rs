//! Maps what the browser compiled and ran back to the patched files, through source maps where need be.

use std::collections::HashMap;
use std::ops::Range;

use base64::Engine;
use sourcemap::{DecodedMap, SourceMap};

use crate::data::evidence::{JourneyResult, ScriptCoverage};
use crate::gate::ChangedFile;
use crate::source::{Language, SourceFile};
use crate::trial::Subject;

/// For each changed file whose patched text the browser compiled, its stretches and whether they ran.
#[derive(Default)]
pub struct Execution {
    files: HashMap<String, Vec<(Range<usize>, bool)>>,
}

impl Execution {
    pub async fn gather(subject: &Subject, results: &[JourneyResult], changed: &[ChangedFile]) -> Execution {
        let mut execution = Execution::default();
        let scripts: Vec<&ScriptCoverage> = results.iter().flat_map(|result| &result.coverage).collect();
        let mut maps: HashMap<&str, Option<SourceMap>> = HashMap::new();
        for file in changed.iter().map(|file| &*file.after).filter(|file| may_hold_script(file)).collect::<Vec<_>>() {
            let mut stretches: Vec<_> = scripts.iter().flat_map(|script| verbatim(script, file)).collect();
            let is_transformed = stretches.is_empty() || file.language.is_markup();
            for script in &scripts {
                if !is_transformed || script.url.contains("/node_modules/") {
                    continue;
                }
                if !maps.contains_key(script.url.as_str()) {
                    maps.insert(&script.url, load_map(subject, script).await);
                }
                stretches.extend(maps[script.url.as_str()].iter().flat_map(|map| mapped(script, map, file)));
            }
            if !stretches.is_empty() {
                execution.files.insert(file.path.clone(), stretches);
            }
        }
        execution
    }

    pub fn compiled(&self, path: &str) -> bool {
        self.files.contains_key(path)
    }

    /// Whether any journey ran the code at this byte of a patched file, if the browser can tell.
    pub fn ran(&self, path: &str, offset: usize) -> Option<bool> {
        self.files.get(path)?.iter().filter(|(range, _)| range.contains(&offset)).map(|(_, ran)| *ran).max()
    }
}

fn may_hold_script(file: &SourceFile) -> bool {
    match file.language {
        Language::JavaScript | Language::TypeScript | Language::Tsx => true,
        language if language.is_markup() => file.text.contains("<script"),
        _ => false,
    }
}

/// The stretches of a script that is the file, or an inline script of it, as it stands.
fn verbatim(script: &ScriptCoverage, file: &SourceFile) -> Vec<(Range<usize>, bool)> {
    let is_part = file.language.is_markup() || script.source.trim().len() >= file.text.trim().len();
    let Some(start) = file.text.find(&*script.source).filter(|_| is_part && !script.source.trim().is_empty()) else {
        return Vec::new();
    };
    let ran = script.executed.iter().map(|range| (start + range.start..start + range.end, true));
    ran.chain([(start..start + script.source.len(), false)]).collect()
}

/// The stretches of the file that a source map points to. The map must hold the patched text as its source.
fn mapped(script: &ScriptCoverage, map: &SourceMap, file: &SourceFile) -> Vec<(Range<usize>, bool)> {
    let is_file = |id: &u32| map.get_source_contents(*id).is_some_and(|text| text.lines().eq(file.text.lines()));
    let ids: Vec<u32> = (0..map.get_source_count()).filter(is_file).collect();
    if ids.is_empty() {
        return Vec::new();
    }
    let (compiled, original) = (Offsets::new(&script.source), Offsets::new(&file.text));
    let points = map.tokens().filter(|token| ids.contains(&token.get_src_id())).filter_map(|token| {
        let offset = compiled.of(token.get_dst())?;
        Some((original.of(token.get_src())?, script.executed.iter().any(|range| range.contains(&offset))))
    });
    let mut points: Vec<(usize, bool)> = points.collect();
    points.sort_unstable();
    let stretches = points.iter().map(|&(start, ran)| {
        let line_end = file.line_range(file.line_of(start)).end;
        let next = points.get(points.partition_point(|point| point.0 <= start));
        (start..next.map_or(line_end, |next| next.0.min(line_end)), ran)
    });
    stretches.collect()
}

async fn load_map(subject: &Subject, script: &ScriptCoverage) -> Option<SourceMap> {
    let address = script.source_map_url.as_deref().filter(|address| !address.is_empty())?;
    let bytes = match address.split_once(";base64,") {
        Some((_, inline)) => base64::engine::general_purpose::STANDARD.decode(inline).ok()?,
        None => {
            let url = subject.url().join(&script.url).and_then(|script| script.join(address)).ok()?;
            // The address is the page's to choose, so only the app itself is asked.
            let own = url.origin() == subject.url().origin();
            subject.fetch(own.then_some(&url[url::Position::BeforePath..])?).await?
        }
    };
    match sourcemap::decode_slice(&bytes).ok()? {
        DecodedMap::Regular(map) => Some(map),
        DecodedMap::Index(index) => index.flatten().ok(),
        DecodedMap::Hermes(_) => None,
    }
}

/// Turns a source map's lines and UTF-16 columns into byte offsets.
struct Offsets<'a> {
    /// Each line's start, its text, and whether that is all ASCII.
    lines: Vec<(usize, &'a str, bool)>,
}

impl<'a> Offsets<'a> {
    fn new(text: &'a str) -> Offsets<'a> {
        let lines = text.split('\n').scan(0, |next, line| {
            let start = std::mem::replace(next, *next + line.len() + 1);
            Some((start, line, line.is_ascii()))
        });
        Offsets { lines: lines.collect() }
    }

    fn of(&self, (line, column): (u32, u32)) -> Option<usize> {
        let (&(start, text, is_ascii), column) = (self.lines.get(line as usize)?, column as usize);
        if is_ascii {
            return (column < text.len()).then_some(start + column);
        }
        let mut units = 0;
        let (offset, _) = text.char_indices().find(|(_, character)| {
            units += character.len_utf16();
            units > column
        })?;
        Some(start + offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inline_script_is_placed_in_its_page() {
        let file = SourceFile::new("a.html", "<script>a(); b();</script>".into());
        let executed = std::iter::once(0..4).collect();
        let script = ScriptCoverage { source: "a(); b();".into(), executed, ..ScriptCoverage::default() };
        let execution = Execution { files: HashMap::from([("a.html".to_owned(), verbatim(&script, &file))]) };
        let ran = |offset| execution.ran("a.html", offset);
        assert_eq!([ran(0), ran(8), ran(13)], [None, Some(true), Some(false)]);
    }

    #[test]
    fn columns_count_utf16_units() {
        assert_eq!(Offsets::new("x\n😀é=1").of((1, 3)), Some(8));
    }
}
