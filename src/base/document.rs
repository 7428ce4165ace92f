//! A TOML file that a person wrote, and errors that point at the line to change.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use serde::de::DeserializeOwned;
use toml::de::DeTable;

use crate::base::error::{did_you_mean, usage};
use crate::base::input;

const LONGEST_QUOTE: usize = 160;

pub struct Document {
    name: String,
    text: String,
    line_starts: Vec<usize>,
}

impl Document {
    /// `what` names the kind of file in errors.
    pub fn read(path: &Path, what: &str, limit: u64) -> Result<Document> {
        Ok(Document::new(path, input::read_text(path, what, limit)?))
    }

    pub fn new(path: &Path, text: String) -> Document {
        let here = std::env::current_dir().unwrap_or_default();
        let name = path.strip_prefix(here).unwrap_or(path).display().to_string();
        let line_starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Document { name, text, line_starts }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            let span = error.span().unwrap_or_default();
            self.error(span.clone(), self.reword(error.message(), span.start))
        })
    }

    /// The line, from 1, that holds this byte.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset)
    }

    /// A usage error that quotes the line and underlines `span`.
    pub fn error(&self, span: Range<usize>, message: impl std::fmt::Display) -> anyhow::Error {
        let line = self.line_of(span.start);
        let start = self.line_starts[line - 1];
        let quoted = self.text[start..].lines().next().unwrap_or_default();
        let column = self.text.get(start..span.start).map_or(0, |before| before.chars().count());
        let skipped = column.saturating_sub(LONGEST_QUOTE / 2);
        let shown: String = quoted.replace('\t', " ").chars().skip(skipped).take(LONGEST_QUOTE).collect();
        let room = shown.chars().count().saturating_sub(column - skipped);
        let width = self.text.get(span).map_or(0, |marked| marked.chars().count()).min(room).max(1);
        let (gutter, indent) = (" ".repeat(line.to_string().len()), " ".repeat(column - skipped));
        let marks = "^".repeat(width);
        usage!("{}:{line}:{}: {message}\n {line} | {shown}\n {gutter} | {indent}{marks}", self.name, column + 1)
    }

    /// A usage error at a dotted key such as `app.start`, or at as much of it as the file has.
    pub fn error_at_key(&self, key: &str, message: impl std::fmt::Display) -> anyhow::Error {
        let mut span = 0..0;
        if let Ok(root) = DeTable::parse(&self.text) {
            let mut table = Some(root.get_ref());
            for part in key.split('.') {
                let Some(value) = table.and_then(|table| table.get(part)) else { break };
                (span, table) = (value.span(), value.get_ref().as_table());
            }
        }
        self.error(span, message)
    }

    /// Turns the parser's message into advice.
    fn reword(&self, message: &str, offset: usize) -> String {
        let message = message.trim().replace('\n', "; ");
        let words: Vec<&str> = message.split('`').skip(1).step_by(2).collect();
        for (prefix, noun) in [("unknown field", "key"), ("unknown variant", "value")] {
            if let (true, [word, known @ ..]) = (message.starts_with(prefix), &words[..]) {
                return format!("unknown {noun} `{word}`{}", did_you_mean(word, known));
            }
        }
        let line = self.text[self.line_starts[self.line_of(offset) - 1]..].lines().next().unwrap_or_default();
        let is_syntax = DeTable::parse(&self.text).is_err();
        let advice = if is_syntax && line.contains(['“', '”', '‘', '’']) {
            "; this line has curly quotes, and TOML needs straight ones"
        } else if is_syntax && line.contains(['\u{a0}', '\u{200b}', '\u{feff}', '\u{3000}']) {
            "; this line has a no-break or invisible space, so retype its spaces"
        } else if is_syntax && ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker)) {
            "; this is an unresolved merge conflict"
        } else if is_syntax && line.contains('\\') {
            "; write text with backslashes in 'single quotes'"
        } else if message.ends_with("expected a string") {
            "; put text in quotes"
        } else if message.ends_with("expected a sequence") {
            "; a list is written as [\"one\", \"two\"], and a list of tables as [[name]]"
        } else {
            ""
        };
        format!("{message}{advice}")
    }
}
