//! Reads source maps, and turns their positions into byte offsets.

use base64::Engine;
use sourcemap::DecodedMap;
pub use sourcemap::SourceMap;

pub fn parse(bytes: &[u8]) -> Option<SourceMap> {
    match sourcemap::decode_slice(bytes).ok()? {
        DecodedMap::Regular(map) => Some(map),
        DecodedMap::Index(index) => index.flatten().ok(),
        DecodedMap::Hermes(_) => None,
    }
}

/// The map that a `data:` address holds.
pub fn inline(address: &str) -> Option<SourceMap> {
    let (_, encoded) = address.strip_prefix("data:")?.split_once(";base64,")?;
    parse(&base64::engine::general_purpose::STANDARD.decode(encoded).ok()?)
}

/// Turns lines and UTF-16 columns, both from 0, into byte offsets.
pub struct Offsets {
    lines: Vec<Line>,
}

struct Line {
    start: usize,
    /// In UTF-16 units.
    length: usize,
    /// For each character outside ASCII, the column after it and how many more bytes than units the line has by then.
    wide: Vec<(usize, usize)>,
}

impl Offsets {
    pub fn new(text: &str) -> Offsets {
        let (mut lines, mut start) = (Vec::new(), 0);
        for line in text.split('\n') {
            let (mut length, mut wide) = (0, Vec::new());
            for (at, character) in line.char_indices() {
                length += character.len_utf16();
                if !character.is_ascii() {
                    wide.push((length, at + character.len_utf8() - length));
                }
            }
            lines.push(Line { start, length, wide });
            start += line.len() + 1;
        }
        Offsets { lines }
    }

    /// `None` past the end of the line.
    pub fn of(&self, (line, column): (u32, u32)) -> Option<usize> {
        let column = column as usize;
        let line = self.lines.get(line as usize).filter(|line| column < line.length)?;
        let before = &line.wide[..line.wide.partition_point(|(end, _)| *end <= column)];
        Some(line.start + column + before.last().map_or(0, |(_, surplus)| *surplus))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_utf16_units() {
        let offsets = Offsets::new("x\n😀é=1");
        assert_eq!([0, 2, 3, 5].map(|column| offsets.of((1, column))), [Some(2), Some(6), Some(8), None]);
    }
}
