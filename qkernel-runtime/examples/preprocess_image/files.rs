//! Reads the picture, and keeps it from being overwritten.

use std::io::Cursor;
use std::path::Path;

use image::{DynamicImage, ImageFormat, ImageReader};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::Result;

/// Refuses an output that is the image, by any path or link.
pub fn check_distinct(image: &Path, output: &Path) -> Result<()> {
    // Comparing opens the files, which for a pipe could block.
    let both_are_files = image.is_file() && output.is_file();
    if both_are_files && same_file::is_same_file(image, output).unwrap_or(false) {
        return Err(format!("cannot write {}: it is the image itself", output.display()).into());
    }
    Ok(())
}

pub fn read_image(path: &Path) -> Result<DynamicImage> {
    let read = || decode(&std::fs::read(path)?);
    read()
        .map_err(|error| format!("cannot read {} as a PNG or JPEG: {error}", path.display()).into())
}

pub fn decode(bytes: &[u8]) -> Result<DynamicImage> {
    let reader = ImageReader::new(Cursor::new(bytes)).with_guessed_format()?;
    let format = reader.format();
    let image = reader.decode()?;
    if format == Some(ImageFormat::Jpeg) {
        check_jpeg(bytes).map_err(|error| format!("it is truncated or damaged: {error}"))?;
    }
    Ok(image)
}

/// `image` fills the missing part of a JPEG with grey, and has no way to ask for an error.
fn check_jpeg(bytes: &[u8]) -> Result<()> {
    let lenient = DecoderOptions::default()
        .set_strict_mode(false)
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(Cursor::new(bytes), lenient);
    // Stray bytes among the headers are common, and cost no pixel.
    decoder.decode_headers()?;
    decoder.set_options(decoder.options().set_strict_mode(true));
    decoder.decode()?;
    Ok(())
}
