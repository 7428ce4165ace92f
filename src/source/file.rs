//! One text file, and the way back from its text to the bytes that it was saved as.

use std::any::Any;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::Language;
use super::syntax::{Expression, Parsed, Syntax};
use super::template::TemplateTag;
use crate::base::encoding::Encoding;
use crate::data::patch::{Edit, with_lf};

const BYTE_ORDER_MARK: char = '\u{feff}';

pub struct SourceFile {
    pub path: String,
    /// Decoded, with its line ends as they are on disk.
    pub text: String,
    pub language: Language,
    encoding: Encoding,
    has_mark: bool,
    line_starts: OnceLock<Vec<usize>>,
    parsed: OnceLock<Parsed>,
    expressions: OnceLock<Vec<Expression>>,
    derived: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl SourceFile {
    pub fn new(path: &str, text: String) -> SourceFile {
        SourceFile {
            path: path.to_owned(),
            text,
            language: Language::of(path),
            encoding: Encoding::Utf8,
            has_mark: false,
            line_starts: OnceLock::new(),
            parsed: OnceLock::new(),
            expressions: OnceLock::new(),
            derived: Mutex::default(),
        }
    }

    /// `None` for bytes that are not text.
    pub fn decode(path: &str, bytes: &[u8]) -> Option<SourceFile> {
        let encoding = Encoding::of(bytes);
        let mut text = encoding.decode(bytes).filter(|text| !text.contains('\0'))?;
        let has_mark = text.starts_with(BYTE_ORDER_MARK);
        if has_mark {
            text.remove(0);
        }
        Some(SourceFile { encoding, has_mark, ..SourceFile::new(path, text) })
    }

    /// The same file, saved the same way, with other text.
    pub fn with_text(&self, text: String) -> SourceFile {
        SourceFile { encoding: self.encoding, has_mark: self.has_mark, ..SourceFile::new(&self.path, text) }
    }

    /// The file as it is saved. `None` if the text has a character that its encoding lacks.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        let mark = if self.has_mark { self.encoding.encode(&BYTE_ORDER_MARK.to_string())? } else { Vec::new() };
        Some([mark, self.encoding.encode(&self.text)?].concat())
    }

    /// The file's own tree first, then those of the scripts, styles and programs in it. Empty without a grammar.
    pub fn syntax(&self) -> &[Syntax] {
        &self.parsed().trees
    }

    /// Whether a tool has written it in lines that nobody reads.
    pub fn is_minified(&self) -> bool {
        // People do write a short list of records on one line.
        let least = if self.language.is_script() { 2_000 } else { 20_000 };
        self.path.contains(".min.")
            || self.path.ends_with(".map")
            || (self.text.len() > least && self.text.len() / self.line_of(self.text.len() - 1) > 400)
    }

    /// Whether no grammar finds an error in it. Grammars lag behind their languages, so a sound file may fail this.
    pub fn parses(&self) -> bool {
        !self.syntax().iter().any(Syntax::has_error)
    }

    pub fn template_tags(&self) -> &[TemplateTag] {
        &self.parsed().tags
    }

    pub(super) fn is_in_tag(&self, range: &Range<usize>) -> bool {
        self.template_tags().iter().any(|tag| tag.range.contains(&range.start))
    }

    /// The code in its template tags and attributes, where [`SourceFile::syntax`] has no tree for that.
    pub fn expressions(&self) -> &[Expression] {
        self.expressions.get_or_init(|| self.language.reader().expressions(self))
    }

    fn parsed(&self) -> &Parsed {
        self.parsed.get_or_init(|| self.language.reader().parse(self.language, &self.text))
    }

    /// What `derive` makes of this file, computed once for each type of result.
    pub fn derived<T: Any + Send + Sync>(&self, derive: impl FnOnce(&SourceFile) -> T) -> Arc<T> {
        let kept = || self.derived.lock();
        if let Some(value) = kept().iter().find_map(|value| value.clone().downcast().ok()) {
            return value;
        }
        let value = Arc::new(derive(self));
        kept().push(value.clone());
        value
    }

    /// The line, from 1, that holds this byte.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|start| *start <= offset)
    }

    /// The bytes of a line, from 1, without its line end. It is empty past the last line.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start_of = |index: usize| self.line_starts().get(index).copied().unwrap_or(self.text.len());
        let line = line.max(1);
        let start = start_of(line - 1);
        start..start + self.text[start..start_of(line)].trim_end_matches(['\r', '\n']).len()
    }

    fn line_starts(&self) -> &[usize] {
        let after_line_ends = || self.text.match_indices('\n').map(|(at, _)| at + 1);
        self.line_starts.get_or_init(|| std::iter::once(0).chain(after_line_ends()).collect())
    }
}

impl Edit {
    /// The edits that give a file the text of `after`, but not its line ends. Without `before` they make the file.
    pub fn between_files(before: Option<&SourceFile>, after: &SourceFile) -> Vec<Edit> {
        Edit::between(&after.path, &with_lf(before.map_or("", |before| &before.text)), &with_lf(&after.text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_encoding_is_read_and_written_back_unchanged() {
        let text = "<p>Zoë</p>\r\n<p>two</p>\n";
        let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [
            text.as_bytes().to_vec(),
            [b"\xEF\xBB\xBF", text.as_bytes()].concat(),
            [b"\xFF\xFE", &little[..]].concat(),
            [b"\xFE\xFF", &big[..]].concat(),
            little,
            big,
            b"<p>Zo\xEB</p>\r\n<p>two</p>\n".to_vec(),
        ] {
            let file = SourceFile::decode("a.html", &bytes).unwrap();
            assert_eq!(file.text, text);
            assert_eq!(file.bytes().unwrap(), bytes);
        }
    }

    #[test]
    fn a_mix_of_encodings_survives_and_a_picture_is_not_text() {
        let mixed = b"Zo\xC3\xAB, Zo\xEB and \x81\x9D";
        assert_eq!(SourceFile::decode("a.txt", mixed).unwrap().bytes().unwrap(), mixed);
        assert!(SourceFile::decode("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR and more").is_none());
    }

    #[test]
    fn lines_are_counted_from_one_and_leave_out_their_ends() {
        let file = SourceFile::new("a.js", "one\r\ntwo\n".into());
        assert_eq!((file.line_of(0), file.line_of(4), file.line_of(5)), (1, 1, 2));
        assert_eq!((file.line_range(1), file.line_range(2), file.line_range(9)), (0..3, 5..8, 9..9));
    }
}
