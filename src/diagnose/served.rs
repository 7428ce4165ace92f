//! Leads from the scripts that the browser ran back to the source, through source maps where there are any.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};

use super::address::file_for;
use crate::base::address::path_of;
use crate::data::evidence::{CodeLocation, JourneyResult, ScriptCoverage};
use crate::source::map::{self, Offsets, SourceMap};
use crate::source::reading::{Document, Project, Span};

/// For each file that a script came from, whether each of its lines with code ran.
pub type Lines<'a> = BTreeMap<&'a str, BTreeMap<usize, bool>>;

pub struct Served<'a> {
    project: &'a Project<'a>,
    scripts: HashMap<&'a str, (&'a ScriptCoverage, OnceCell<Option<Mapping<'a>>>)>,
}

struct Mapping<'a> {
    map: SourceMap,
    /// The document for each of the map's sources, if the project has it.
    sources: Vec<Option<&'a Document>>,
}

impl<'a> Served<'a> {
    pub fn new(project: &'a Project<'a>, results: &'a [JourneyResult]) -> Self {
        let scripts = results.iter().flat_map(|result| &result.coverage);
        Served { project, scripts: scripts.map(|script| (script.url.as_str(), (script, OnceCell::new()))).collect() }
    }

    /// The point in the source for a point in a served file.
    pub fn locate(&self, location: &CodeLocation) -> Option<Span<'a>> {
        let (line, column) = (location.line.checked_sub(1)?, location.column.saturating_sub(1));
        if let Some(mapping) = self.mapping(&location.url) {
            let token = mapping.map.lookup_token(line.try_into().ok()?, column.try_into().ok()?)?;
            let document = (*mapping.sources.get(token.get_src_id() as usize)?)?;
            return point(document, token.get_src_line() as usize, token.get_src_col() as usize);
        }
        let script = self.scripts.get(location.url.as_str()).map(|(script, _)| *script);
        let as_written = self.document_at(&location.url).filter(|document| {
            script.is_none_or(|script| document.text().contains(script.source.trim_start_matches('\u{feff}')))
        });
        match as_written {
            Some(document) => point(document, line, column),
            None => self.function_named(&location.function, script?),
        }
    }

    /// A template moves the lines of its inline script, and only the function's name is left to go by.
    fn function_named(&self, name: &str, script: &ScriptCoverage) -> Option<Span<'a>> {
        let document = self.origin_of(script)?;
        let named = document
            .code()
            .filter(|node| node.is_function())
            .find(|function| function.function_name().is_some_and(|own| name.rsplit('.').next() == Some(own.text())));
        named.map(|function| function.span().slice(0..0))
    }

    pub fn lines(&self, script: &ScriptCoverage, executed: &[std::ops::Range<usize>]) -> Lines<'a> {
        let mut lines = Lines::new();
        let mut note = |document: &'a Document, line: usize, served: std::ops::Range<usize>| {
            let next = executed.partition_point(|range| range.end <= served.start);
            let ran = executed.get(next).is_some_and(|range| range.start < served.end);
            *lines.entry(document.path()).or_default().entry(line).or_default() |= ran;
        };
        if let Some(mapping) = self.mapping(&script.url) {
            let offsets = Offsets::new(&script.source);
            for token in mapping.map.tokens() {
                if let Some(Some(document)) = mapping.sources.get(token.get_src_id() as usize) {
                    let Some(at) = offsets.of(token.get_dst()) else { continue };
                    note(document, token.get_src_line() as usize + 1, at..at + 1);
                }
            }
        } else if let Some(document) = self.origin_of(script) {
            // Lines are matched by their text and in order, which also holds for a script that a template fills in.
            let mut from = document.text().find(&*script.source).unwrap_or(0);
            let mut at = 0;
            for line in script.source.split_inclusive('\n') {
                let code = line.trim();
                if let Some(found) = document.text()[from..].find(code).filter(|_| code.contains(char::is_alphanumeric))
                {
                    let start = at + line.len() - line.trim_start().len();
                    note(document, document.file.line_of(from + found), start..start + code.len());
                    from += found + code.len();
                }
                at += line.len();
            }
        }
        lines
    }

    fn document_at(&self, url: &str) -> Option<&'a Document> {
        let own = file_for(self.project.source.paths(), url).filter(|_| url.starts_with('/'))?;
        self.project.document(own).filter(|document| document.authored)
    }

    /// The file at the script's address, or else the page or template that holds its longest line.
    fn origin_of(&self, script: &ScriptCoverage) -> Option<&'a Document> {
        let mut lines: Vec<&str> = script.source.lines().take(200).map(str::trim).filter(|l| l.len() > 12).collect();
        lines.sort_by_key(|line| std::cmp::Reverse(line.len()));
        let holder =
            || lines.iter().take(3).find_map(|line| self.project.containing(line).into_iter().find(|d| d.is_markup()));
        let at_address = self.document_at(&script.url);
        at_address.filter(|d| !d.is_markup() || lines.iter().any(|line| d.text().contains(line))).or_else(holder)
    }

    fn mapping(&self, url: &str) -> Option<&Mapping<'a>> {
        let (script, mapping) = self.scripts.get(url).filter(|_| !url.contains("/node_modules/"))?;
        mapping.get_or_init(|| self.read_mapping(script)).as_ref()
    }

    fn read_mapping(&self, script: &ScriptCoverage) -> Option<Mapping<'a>> {
        let reference = script.source_map_url.as_deref()?;
        let folder = &script.url[..path_of(&script.url).rfind('/').map_or(0, |at| at + 1)];
        let map = map::inline(reference).or_else(|| {
            let file = file_for(self.project.source.paths(), &format!("{folder}{reference}"))?;
            map::parse(self.project.source.file(file)?.text.as_bytes())
        })?;
        // Vite names a source by its file name alone, and bundlers by its way from the bundle.
        let document = |name: &str| match name.contains('/') {
            _ if name.contains("node_modules/") => None,
            true => self.document_at(&format!("/{name}")),
            false => self.document_at(&format!("{folder}{name}")),
        };
        Some(Mapping { sources: map.sources().map(document).collect(), map })
    }
}

/// Lines and columns count from 0 here, and columns in UTF-16 units.
fn point(document: &Document, line: usize, column: usize) -> Option<Span<'_>> {
    let line = document.line(line + 1)?;
    let at = Offsets::new(line.text()).of((0, column.try_into().ok()?));
    let at = line.text().floor_char_boundary(at.unwrap_or(usize::MAX));
    Some(line.slice(at..at))
}
