//! Reads what the collectors in a server have reported.

use std::collections::HashMap;
use std::ops::Range;

use super::file::{FileCoverage, Seen};
use super::script::{Script, may_hold_script};
use super::{Coverage, Mark};
use crate::browser::executed_bytes;
use crate::gate::ChangedFile;
use crate::sandbox::{LineRange, Report, ServerCoverage};
use crate::source::{SourceFile, map};
use crate::trial::Subject;

pub async fn since(mark: Mark, subject: &Subject, files: &[ChangedFile]) -> Coverage {
    let server = subject.server_coverage().await;
    let mut watched = Vec::new();
    for ChangedFile { before, after, .. } in files {
        // Spans come without their text, and a build may have written the file anew.
        if server.paths.contains(&after.path) && subject.read(&after.path).await.is_ok_and(|held| held == after.bytes())
        {
            watched.push(FileCoverage::new(before, after));
        }
    }
    read(&server, mark, watched)
}

pub fn read(server: &ServerCoverage, mark: Mark, mut files: Vec<FileCoverage>) -> Coverage {
    let scripts = scripts(server, mark);
    for file in &mut files {
        file.is_partial = server.is_partial;
        if may_hold_script(&file.source) {
            scripts.values().for_each(|script| script.note_in(file));
        }
    }
    note_spans(server, mark, &mut files);
    Coverage::of(files)
}

/// Every script that Node has loaded, with what ran of it since `mark`.
fn scripts(server: &ServerCoverage, mark: Mark) -> HashMap<&str, Script> {
    let mut scripts = HashMap::new();
    for (number, report) in server.reports.iter().enumerate() {
        match &**report {
            Report::Script { id, source, map } => {
                let map = map.as_ref().and_then(|text| map::parse(text.as_bytes()));
                scripts.insert(id.as_str(), Script { source: source.clone(), executed: Vec::new(), map });
            }
            Report::Counts { id, functions } if number >= mark.reports => {
                if let Some(script) = scripts.get_mut(id.as_str()) {
                    script.executed.extend(executed_bytes(&script.source, functions).unwrap_or_default());
                }
            }
            _ => {}
        }
    }
    scripts
}

fn note_spans(server: &ServerCoverage, mark: Mark, files: &mut [FileCoverage]) {
    let mut by_path: HashMap<String, &mut FileCoverage> =
        files.iter_mut().map(|file| (file.source.path.clone(), file)).collect();
    for (number, report) in server.reports.iter().enumerate() {
        if let Report::Spans { file, code, ran } = &**report
            && let Some(covered) = server.paths.get(*file).and_then(|path| by_path.get_mut(path))
        {
            covered.is_loaded = true;
            for span in code {
                let bytes = bytes_of(span, &covered.source);
                covered.note(bytes, Seen::Loaded);
            }
            for span in ran.iter().filter(|_| number >= mark.reports) {
                let bytes = bytes_of(span, &covered.source);
                covered.note(bytes, Seen::Run);
            }
        }
    }
}

fn bytes_of(&[first_line, start, last_line, end]: &LineRange, file: &SourceFile) -> Range<usize> {
    let offset = |line: usize, column: usize| file.line_range(line).start.saturating_add(column);
    offset(first_line, start)..offset(last_line, end)
}
