//! Chooses the source that a model is shown: suspect spans first, then what surrounds them, then related files.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::answer::Line;
use super::clip;
use crate::base::redact;
use crate::data::record::Suspect;
use crate::llm::fence;
use crate::source::{Source, SourceFile};

/// Lines around a suspect in the first and the second pass.
const MARGINS: [usize; 2] = [3, 25];
const LONGEST_SPAN: usize = 60;
/// Longer lines are generated or data, and are cut.
const LONGEST_LINE: usize = 600;
const RELATED_FILES: usize = 8;
const CHOOSABLE_LINES: usize = 60;
/// The bytes of a fence and its label, without the path.
const FENCE: usize = 90;

pub struct Excerpts<'a> {
    source: &'a Source,
    suspects: &'a [Suspect],
    files: Vec<Excerpt>,
    /// Bytes that may still be added.
    room: usize,
}

struct Excerpt {
    file: Arc<SourceFile>,
    /// Counted from 1.
    lines: BTreeSet<usize>,
}

impl<'a> Excerpts<'a> {
    /// Takes at most `room` bytes from the files that proposers may read. `evidence` may name further files.
    pub fn choose(source: &'a Source, suspects: &'a [Suspect], evidence: &str, room: usize) -> Excerpts<'a> {
        let mut excerpts = Excerpts { source, suspects, files: Vec::new(), room };
        for suspect in suspects {
            excerpts.add(&suspect.file, span(suspect, MARGINS[0]), usize::MAX);
        }
        for suspect in suspects {
            // No one file may take the room that the others need.
            let share = excerpts.room / 2;
            if !excerpts.add(&suspect.file, 1..=usize::MAX, share) {
                excerpts.add(&suspect.file, span(suspect, MARGINS[1]), share);
            }
        }
        for path in excerpts.related(evidence) {
            if !excerpts.add(path, 1..=usize::MAX, usize::MAX) && excerpts.files.is_empty() {
                excerpts.add(path, 1..=LONGEST_SPAN, usize::MAX);
            }
        }
        excerpts
    }

    /// One fenced text for each file. Lines have no numbers, so that they can be copied as they are.
    pub fn render(&self) -> Vec<String> {
        let render = |excerpt: &Excerpt| {
            let path = &excerpt.file.path;
            let access = if self.source.is_editable(path) { "editable" } else { "read-only" };
            fence(&format!("{path}, {access}"), &excerpt.text())
        };
        self.files.iter().map(render).collect()
    }

    /// The shown lines that would do as a `find_text`: the suspect ones, and unless `only_suspects`, the others after them.
    pub fn choosable_lines(&self, only_suspects: bool) -> Vec<Line> {
        let editable: Vec<&Excerpt> = self.files.iter().filter(|it| self.source.is_editable(&it.file.path)).collect();
        let suspect = self.suspects.iter().flat_map(|suspect| {
            let excerpt = editable.iter().filter(|excerpt| excerpt.file.path == suspect.file);
            excerpt.flat_map(|excerpt| excerpt.unique_lines(span(suspect, 0)))
        });
        let mut lines: Vec<Line> = suspect.collect();
        if !only_suspects || lines.is_empty() {
            lines.extend(editable.iter().flat_map(|excerpt| excerpt.unique_lines(1..=usize::MAX)));
        }
        let mut seen = BTreeSet::new();
        lines.retain(|line| seen.insert((line.file.clone(), line.text.clone())));
        lines.truncate(CHOOSABLE_LINES);
        lines
    }

    /// Adds the lines if those that are new fit both the room and `limit`.
    fn add(&mut self, path: &str, lines: RangeInclusive<usize>, limit: usize) -> bool {
        if self.room == 0 || !self.source.is_readable(path) {
            return false;
        }
        let Some(file) = self.source.file(path) else { return false };
        let known = self.files.iter().position(|excerpt| excerpt.file.path == path);
        let is_new = |number: &usize| known.is_none_or(|index| !self.files[index].lines.contains(number));
        let added: Vec<(usize, &str)> =
            numbered(&file).filter(|(number, _)| lines.contains(number) && is_new(number)).collect();
        let frame = if known.is_some() { "[…]\n".len() } else { FENCE + path.len() };
        let cost = frame + added.iter().map(|(_, line)| line.len().min(LONGEST_LINE + "[…]".len()) + 1).sum::<usize>();
        if added.is_empty() || cost > self.room.min(limit) {
            return added.is_empty();
        }
        self.room -= cost;
        let numbers = added.iter().map(|(number, _)| *number);
        match known {
            Some(index) => self.files[index].lines.extend(numbers),
            None => self.files.push(Excerpt { lines: numbers.collect(), file: Arc::clone(&file) }),
        }
        true
    }

    /// Readable files that are not shown yet: those that the evidence or the shown source names, then the read-only
    /// ones, which the config lists for this purpose, then the rest.
    fn related(&self, evidence: &str) -> Vec<&'a str> {
        let seen = self.files.iter().map(Excerpt::text).chain([evidence.to_owned()]).collect::<Vec<_>>().join("\n");
        let words: BTreeSet<&str> = seen.split(|c: char| !(c.is_alphanumeric() || "-_".contains(c))).collect();
        let is_named = |path: &str| {
            path.rsplit('/')
                .next()
                .and_then(|name| name.split('.').next())
                .is_some_and(|stem| !stem.is_empty() && words.contains(stem))
        };
        let is_shown = |path: &str| self.files.iter().any(|excerpt| excerpt.file.path == path);
        let source = self.source;
        let mut paths: Vec<&str> = source
            .paths()
            .iter()
            .map(String::as_str)
            .filter(|path| source.is_readable(path) && !is_shown(path))
            .collect();
        paths.sort_by_cached_key(|path| (!is_named(path), source.is_editable(path)));
        paths.truncate(RELATED_FILES);
        paths
    }
}

impl Excerpt {
    fn text(&self) -> String {
        let mut text = String::new();
        let mut in_gap = false;
        for (number, line) in numbered(&self.file) {
            let is_shown = self.lines.contains(&number);
            if is_shown {
                text += &(clip(line, LONGEST_LINE) + "\n");
            } else if !in_gap {
                text += "[…]\n";
            }
            in_gap = !is_shown;
        }
        text
    }

    fn unique_lines(&self, range: RangeInclusive<usize>) -> impl Iterator<Item = Line> {
        numbered(&self.file)
            .filter(move |(number, _)| range.contains(number) && self.lines.contains(number))
            .map(|(_, line)| line.trim())
            .filter(|line| (1..=LONGEST_LINE).contains(&line.len()) && !redact::holds_secret(line))
            .filter(|line| self.file.text.matches(line).count() == 1)
            .map(|line| Line { file: self.file.path.clone(), text: line.to_owned() })
    }
}

fn numbered(file: &SourceFile) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(file.text.lines())
}

fn span(suspect: &Suspect, margin: usize) -> RangeInclusive<usize> {
    suspect.first_line.saturating_sub(margin)..=suspect.last_line.min(suspect.first_line + LONGEST_SPAN) + margin
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::testing::Project;

    fn project(files: &[(&str, &str)]) -> (Project, Source) {
        let mut project = Project::new(files);
        (project.config.gate.allow, project.config.gate.context) = (vec!["*.js".into()], vec!["*.py".into()]);
        let source = project.source();
        (project, source)
    }

    fn suspect(file: &str, line: usize) -> Suspect {
        Suspect { file: file.to_owned(), first_line: line, last_line: line, ..Suspect::default() }
    }

    #[test]
    fn a_large_file_is_shown_only_around_its_suspects() {
        let large: String = (1..=5000).map(|number| format!("step({number});\r\n")).collect();
        let (_project, source) =
            project(&[("large.js", &large), ("server.py", "routes = []"), ("private.txt", "unlisted")]);
        let suspects = [suspect("private.txt", 1), suspect("large.js", 4000), suspect("large.js", 20)];

        let shown = Excerpts::choose(&source, &suspects, "", 3000).render().concat();

        assert!(shown.len() <= 3000);
        for expected in ["[…]\nstep(3975);\n", "step(20);", "server.py, read-only", "routes = []"] {
            assert!(shown.contains(expected), "no {expected} in {shown}");
        }
        assert!(!shown.contains("step(2000)") && !shown.contains("unlisted"));
    }

    #[test]
    fn a_weak_model_is_offered_only_lines_that_can_be_edited_and_occur_once() {
        let (_project, source) = project(&[("a.js", "  first();\n}\n  second();\n}\n"), ("b.py", "third()")]);
        let suspects = [suspect("b.py", 1), suspect("a.js", 2), suspect("a.js", 3)];
        let excerpts = Excerpts::choose(&source, &suspects, "", 3000);
        let offered = |only_suspects| {
            excerpts.choosable_lines(only_suspects).into_iter().map(|line| line.text).collect::<Vec<_>>()
        };

        assert_eq!(offered(true), ["second();"]);
        assert_eq!(offered(false), ["second();", "first();"]);
    }
}
