//! Embeds a page's pictures, each only once and only up to a size that a browser opens quickly.

use std::path::Path;

use base64::Engine;
use parking_lot::Mutex;
use serde::Serialize;

use crate::base::hash::sha256;
use crate::base::input::{MEGABYTE, read_bytes};
use crate::report::saved_file;

const BUDGET: u64 = 12 * MEGABYTE;

#[derive(Default)]
pub struct Gallery(Mutex<Shown>);

#[derive(Default)]
struct Shown {
    hashes: Vec<String>,
    bytes: u64,
}

#[derive(Serialize)]
pub struct Embedded {
    file: String,
    /// The same for every use of one picture. Absent if the page has no room left for it.
    number: Option<usize>,
    /// A data URL, at the picture's first use. The page's script hands it on to the others.
    source: Option<String>,
    width: u32,
    height: u32,
}

impl Gallery {
    /// `None` if the file is not a PNG inside `folder`.
    pub fn embed(&self, folder: &Path, file: &str) -> Option<Embedded> {
        let png = read_bytes(&saved_file(folder, file)?, "picture", BUDGET).ok()?;
        let reader = image::ImageReader::with_format(std::io::Cursor::new(&png), image::ImageFormat::Png);
        let (width, height) = reader.into_dimensions().ok()?;
        let hash = sha256(&png);
        let mut shown = self.0.lock();
        let mut embedded = Embedded { file: file.to_owned(), number: None, source: None, width, height };
        embedded.number = shown.hashes.iter().position(|known| *known == hash);
        if embedded.number.is_none() && shown.bytes + png.len() as u64 <= BUDGET {
            let encoded = base64::engine::general_purpose::STANDARD.encode(&png);
            (embedded.number, embedded.source) =
                (Some(shown.hashes.len()), Some(format!("data:image/png;base64,{encoded}")));
            shown.hashes.push(hash);
            shown.bytes += png.len() as u64;
        }
        Some(embedded)
    }
}
