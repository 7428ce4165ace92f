//! Tells how a text was saved. Unlike a guesser's answer, this one lets the text be saved again byte for byte.

use encoding_rs::WINDOWS_1252;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Utf8,
    Utf16Little,
    Utf16Big,
    /// Every byte has a character of its own here, so any other one-byte encoding, or a mix, survives an edit.
    Windows1252,
}

impl Encoding {
    pub fn of(bytes: &[u8]) -> Encoding {
        match bytes {
            [0xFF, 0xFE, ..] => Encoding::Utf16Little,
            [0xFE, 0xFF, ..] => Encoding::Utf16Big,
            _ => match unmarked_utf16(bytes) {
                Some(wide) => wide,
                None if std::str::from_utf8(bytes).is_ok() => Encoding::Utf8,
                None => Encoding::Windows1252,
            },
        }
    }

    /// A byte order mark stays in the text. `None` for bytes that are not in this encoding.
    pub fn decode(self, bytes: &[u8]) -> Option<String> {
        let decoder = match self {
            Encoding::Utf8 => encoding_rs::UTF_8,
            Encoding::Utf16Little => encoding_rs::UTF_16LE,
            Encoding::Utf16Big => encoding_rs::UTF_16BE,
            Encoding::Windows1252 => WINDOWS_1252,
        };
        decoder.decode_without_bom_handling_and_without_replacement(bytes).map(|text| text.into_owned())
    }

    /// `None` if the text has a character that this encoding lacks.
    pub fn encode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Encoding::Utf8 => Some(text.into()),
            Encoding::Utf16Little => Some(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            Encoding::Utf16Big => Some(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
            Encoding::Windows1252 => {
                let (bytes, _, lacked_a_character) = WINDOWS_1252.encode(text);
                (!lacked_a_character).then(|| bytes.into_owned())
            }
        }
    }
}

fn unmarked_utf16(bytes: &[u8]) -> Option<Encoding> {
    let sample = &bytes[..bytes.len().min(512)];
    let mostly_zero =
        |offset| sample.iter().skip(offset).step_by(2).filter(|byte| **byte == 0).count() * 4 > sample.len();
    match (mostly_zero(0), mostly_zero(1)) {
        (false, true) => Some(Encoding::Utf16Little),
        (true, false) => Some(Encoding::Utf16Big),
        _ => None,
    }
}
