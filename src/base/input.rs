//! Reads the text files that people hand us, however their editor saved them.

use std::io::Read;
use std::path::Path;

use anyhow::Result;

use crate::base::encoding::Encoding;
use crate::base::error::usage;

pub const MEGABYTE: u64 = 1024 * 1024;

/// Reads `path` as text with LF line ends. `what` names the kind of file in errors.
pub fn read_text(path: &Path, what: &str, limit: u64) -> Result<String> {
    let text = decode(&read_bytes(path, what, limit)?)
        .map_err(|cause| usage!("cannot read the {what} {}: {cause}", path.display()))?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Reads at most `limit` bytes, so that a wrong or endless file is refused quickly.
pub fn read_bytes(path: &Path, what: &str, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(|cause| usage!("cannot read the {what} {}: {cause}", path.display()))?;
    if bytes.len() as u64 > limit {
        return Err(usage!("the {what} {} is larger than the limit of {} MB", path.display(), limit / MEGABYTE));
    }
    Ok(bytes)
}

/// Decodes UTF-8, UTF-16 with or without a byte order mark, or Windows-1252. Line ends are left alone.
pub fn decode(bytes: &[u8]) -> Result<String, &'static str> {
    if bytes.starts_with(&[0xFF, 0xFE, 0, 0]) || bytes.starts_with(&[0, 0, 0xFE, 0xFF]) {
        return Err("it is saved as UTF-32; save it as UTF-8");
    }
    let encoding = Encoding::of(bytes);
    // Reading this as Windows-1252 would garble the accents that are UTF-8.
    if encoding == Encoding::Windows1252 && bytes.utf8_chunks().any(|chunk| !chunk.valid().is_ascii()) {
        return Err("it mixes UTF-8 with another encoding; save it as UTF-8");
    }
    let text = encoding.decode(bytes).ok_or("its text is cut off or mixes encodings; save it as UTF-8")?;
    if text.contains('\0') {
        return Err("it holds NUL bytes, so it is not text");
    }
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_encoding_reads_the_same() {
        let text = "name = \"Zoë\"";
        let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let saved = [
            text.as_bytes().to_vec(),
            [b"\xEF\xBB\xBF", text.as_bytes()].concat(),
            [b"\xFF\xFE", &little[..]].concat(),
            [b"\xFE\xFF", &big[..]].concat(),
            little,
            big,
            b"name = \"Zo\xEB\"".to_vec(),
        ];
        for bytes in saved {
            assert_eq!(decode(&bytes).as_deref(), Ok(text));
        }
    }

    #[test]
    fn what_cannot_be_read_faithfully_is_refused() {
        assert!(decode(b"Zo\xC3\xAB and Zo\xEB").unwrap_err().contains("mixes"));
        assert!(decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR and more").unwrap_err().contains("not text"));
    }
}
