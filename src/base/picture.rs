//! `before_after.png`: two screenshots side by side, labelled, to paste wherever the fix is discussed.

use std::io::Cursor;

use ab_glyph::{Font, FontRef, ScaleFont, point};
use anyhow::{Context, Result};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ImageFormat, ImageReader, Rgb, RgbImage};

use super::text::one_line;

const FONT: &[u8] = include_bytes!("font/DejaVuSans-Bold-Latin.ttf");

const BACKDROP: Rgb<u8> = Rgb([17, 21, 28]);
const INK: Rgb<u8> = Rgb([255, 255, 255]);
const RED: Rgb<u8> = Rgb([200, 45, 60]);
const GREEN: Rgb<u8> = Rgb([20, 128, 78]);

/// The narrowest panel, so that the label of a phone's screenshot still fits.
const MIN_WIDTH: u32 = 560;
const MARGIN: u32 = 36;
const FRAME: u32 = 4;
const BANNER: u32 = 76;
const PADDING: u32 = 24;
const CORNER: u32 = 14;
const LARGEST_TEXT: f32 = 36.0;
const SMALLEST_TEXT: f32 = 20.0;

/// Two screenshots side by side, labelled.
pub fn before_after(before: &[u8], before_label: &str, after: &[u8], after_label: &str) -> Result<Vec<u8>> {
    let reader = |png| ImageReader::with_format(Cursor::new(png), ImageFormat::Png);
    let size_of = |png| reader(png).into_dimensions().context("a screenshot is no PNG");
    let (before_size, after_size) = (size_of(before)?, size_of(after)?);
    let font = FontRef::try_from_slice(FONT)?;
    let width = before_size.0.max(after_size.0).max(MIN_WIDTH) + 2 * FRAME;
    let height = BANNER + before_size.1.max(after_size.1) + FRAME;

    let labels = [format!("✕  {}", one_line(before_label, 200)), format!("✓  {}", one_line(after_label, 200))];
    let room = (width - 2 * PADDING) as f32;
    let widest = labels.iter().map(|label| text_width(&font, LARGEST_TEXT, label)).fold(1.0, f32::max);
    let size = (LARGEST_TEXT * room / widest).floor().clamp(SMALLEST_TEXT, LARGEST_TEXT);

    let mut canvas = filled(2 * width + 3 * MARGIN, height + 2 * MARGIN, BACKDROP);
    // Drawn piece by piece, since whole panels would double the memory that a run needs.
    for (left, png, label, colour) in
        [(MARGIN, before, &labels[0], RED), (2 * MARGIN + width, after, &labels[1], GREEN)]
    {
        let mut banner = filled(width, BANNER, colour);
        write(&mut banner, &font, size, &fitted(&font, size, label, room));
        round_top_corners(&mut banner);
        paste(&mut canvas, &banner, left, MARGIN);
        for side in [left, left + width - FRAME] {
            paste(&mut canvas, &filled(FRAME, height - BANNER, colour), side, MARGIN + BANNER);
        }
        paste(&mut canvas, &filled(width, FRAME, colour), left, MARGIN + height - FRAME);
        let shot = reader(png).decode().context("a screenshot is no PNG")?.into_rgb8();
        paste(&mut canvas, &shot, left + (width - shot.width()) / 2, MARGIN + BANNER);
    }

    let mut png = Vec::new();
    canvas.write_with_encoder(PngEncoder::new_with_quality(&mut png, CompressionType::Fast, FilterType::Up))?;
    Ok(png)
}

fn filled(width: u32, height: u32, colour: Rgb<u8>) -> RgbImage {
    RgbImage::from_raw(width, height, colour.0.repeat((width * height) as usize)).expect("the buffer fits")
}

/// Copies whole rows, which is far quicker than `imageops::replace`.
fn paste(canvas: &mut RgbImage, picture: &RgbImage, left: u32, top: u32) {
    let (start, stride) = (3 * left as usize, 3 * canvas.width() as usize);
    let rows = picture.as_raw().chunks_exact(3 * picture.width() as usize);
    for (target, row) in canvas.chunks_exact_mut(stride).skip(top as usize).zip(rows) {
        target[start..start + row.len()].copy_from_slice(row);
    }
}

fn text_width(font: &FontRef, size: f32, text: &str) -> f32 {
    text.chars().map(|c| font.as_scaled(size).h_advance(font.glyph_id(c))).sum()
}

fn fitted(font: &FontRef, size: f32, label: &str, room: f32) -> String {
    let shortened = (1..=label.chars().count()).rev().map(|length| super::text::cut(label, length));
    shortened.into_iter().find(|text| text_width(font, size, text) <= room).unwrap_or_default()
}

fn write(panel: &mut RgbImage, font: &FontRef, size: f32, text: &str) {
    let scaled = font.as_scaled(size);
    let mut pen = point(PADDING as f32, ((BANNER as f32 + scaled.ascent() + scaled.descent()) / 2.0).round());
    for glyph in text.chars().map(|c| font.glyph_id(c)) {
        if let Some(outline) = font.outline_glyph(glyph.with_scale_and_position(size, pen)) {
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, coverage| blend(panel, corner.x as u32 + x, corner.y as u32 + y, INK, coverage));
        }
        pen.x += scaled.h_advance(glyph);
    }
}

fn round_top_corners(panel: &mut RgbImage) {
    for (x, y) in (0..CORNER).flat_map(|x| (0..CORNER).map(move |y| (x, y))) {
        let outside = ((CORNER - x) as f32 - 0.5).hypot((CORNER - y) as f32 - 0.5) - CORNER as f32 + 0.5;
        blend(panel, x, y, BACKDROP, outside);
        blend(panel, panel.width() - 1 - x, y, BACKDROP, outside);
    }
}

fn blend(picture: &mut RgbImage, x: u32, y: u32, colour: Rgb<u8>, coverage: f32) {
    let Some(pixel) = picture.get_pixel_mut_checked(x, y) else { return };
    for (old, new) in pixel.0.iter_mut().zip(colour.0) {
        *old = (f32::from(*old) + (f32::from(new) - f32::from(*old)) * coverage.clamp(0.0, 1.0)).round() as u8;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn png(width: u32, height: u32, colour: [u8; 3]) -> Vec<u8> {
        let mut png = Vec::new();
        filled(width, height, Rgb(colour)).write_with_encoder(PngEncoder::new(&mut png)).unwrap();
        png
    }

    #[test]
    fn screenshots_of_different_sizes_stand_side_by_side_under_their_labels() {
        let label = "a very long label 名前 ".repeat(30);
        let made = before_after(&png(600, 40, [1, 2, 3]), &label, &png(300, 80, [4, 5, 6]), "After").unwrap();
        let picture = image::load_from_memory(&made).unwrap().into_rgb8();
        let (left, right) = (picture.width() / 4, picture.width() * 3 / 4);
        assert_eq!(picture.get_pixel(left, MARGIN + BANNER + 10).0, [1, 2, 3]);
        assert_eq!(picture.get_pixel(right, MARGIN + BANNER + 70).0, [4, 5, 6]);
        let inked: Vec<u32> = picture.enumerate_pixels().filter(|it| *it.2 == INK).map(|(x, ..)| x).collect();
        assert!(inked.iter().any(|x| *x < left) && inked.iter().any(|x| *x > picture.width() / 2));
        assert!(!inked.iter().any(|x| (MARGIN + 600..2 * MARGIN + 600).contains(x)), "the label overflows");
    }

    #[test]
    fn bytes_that_are_no_picture_are_an_error() {
        assert!(before_after(b"text", "", &png(1, 1, [0; 3]), "").unwrap_err().to_string().contains("no PNG"));
    }
}
