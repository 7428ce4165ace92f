//! Tells a proposer why its `find_text` did not match once.

use crate::base::redact;
use crate::data::patch::Miss;
use crate::data::record::Refusal;
use crate::source::SourceFile;

const QUOTED_LINES: usize = 8;
const QUOTED_CHARACTERS: usize = 240;

pub fn explain(path: &str, text: &str, find_text: &str, miss: &Miss) -> Refusal {
    let file = SourceFile::new(path, text.to_owned());
    if find_text.is_empty() {
        return Refusal::of_file("find-text", path, "exists, so find_text must not be empty");
    }
    if let Miss::Ambiguous(starts) = miss {
        let lines: Vec<String> = starts.iter().map(|start| file.line_of(*start).to_string()).collect();
        let fault = format!(
            "holds find_text, but so do other places (lines {}). Include enough of the text around it to match once",
            lines.join(", ")
        );
        return Refusal::at("find-text", path, file.line_of(starts[0]), &fault);
    }
    let Some(first) = nearest_line(text, find_text) else {
        return Refusal::of_file("find-text", path, "does not hold find_text, nor anything like it");
    };
    let quoted: Vec<String> = (text.lines().zip(1..).skip(first - 1))
        .take(find_text.lines().count().min(QUOTED_LINES))
        .map(|(line, number)| {
            format!("{number}: {}", redact::text(line).chars().take(QUOTED_CHARACTERS).collect::<String>())
        })
        .collect();
    let fault = format!("does not hold find_text. The nearest lines are:\n{}", quoted.join("\n"));
    Refusal { line: Some(first), ..Refusal::of_file("find-text", path, &fault) }
}

/// The line, from 1, where the stretch that is most like `wanted` begins.
fn nearest_line(text: &str, wanted: &str) -> Option<usize> {
    let lines: Vec<&str> = text.lines().collect();
    let wanted: Vec<&str> = wanted.lines().take(QUOTED_LINES).collect();
    let likeness = |start: usize| -> f64 {
        let pairs = lines[start..].iter().zip(&wanted).filter(|(_, wanted)| !wanted.trim().is_empty());
        pairs.map(|(line, wanted)| strsim::sorensen_dice(line, wanted)).sum()
    };
    let best = (0..lines.len()).rev().map(|start| (likeness(start), start)).max_by(|a, b| a.0.total_cmp(&b.0))?;
    (best.0 > 0.1).then_some(best.1 + 1)
}
