//! Prepares a PNG or JPEG for an int8 vision model: crops it, and turns interleaved samples into normalised planar
//! `i8`, with one kernel and no copy in between.
//!
//! ```text
//! cargo run --release --example preprocess_image [-- IMAGE] [--region X,Y,WIDTH,HEIGHT] [--output FILE]
//! ```

mod arguments;
mod check;
mod files;
#[cfg(test)]
mod tests;

use std::process::ExitCode;

use image::{DynamicImage, Rgb, RgbImage};
use qkernel_runtime::prelude::*;

use crate::arguments::{Arguments, Region};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// ImageNet's statistics for red, green and blue.
const MEAN: [f32; 3] = [0.485, 0.456, 0.406];
const DEVIATION: [f32; 3] = [0.229, 0.224, 0.225];
/// The quantisation of the model's input, which spans every normalised value.
const SCALE: f32 = 0.018_658_448;
const ZERO_POINT: i8 = -14;

#[qkernel(input = [u8, u16])]
fn normalize(sample: Input, mean: Param<f32>, deviation: Param<f32>) -> Quantized<i8> {
    (sample as f32 / Input::MAX as f32 - mean) / deviation
}

/// Returns codes of shape `[3, height, width]`.
fn preprocess(image: &DynamicImage, region: &Region) -> Result<Tensor<i8>> {
    let channels = image.color().channel_count();
    let dtype = match image.color().bytes_per_pixel() / channels {
        1 => DType::U8,
        2 => DType::U16,
        _ => return Err("only 8- and 16-bit samples are supported".into()),
    };
    // The `image` feature makes this `View::try_from(image)`.
    let shape = [
        image.height() as usize,
        image.width() as usize,
        channels.into(),
    ];
    let interleaved = View::from_bytes_dyn(dtype, image.as_bytes(), &shape)?;

    // Alpha is left out. A single grey plane broadcasts to the output's three.
    let colors = if channels < 3 { 0..1 } else { 0..3 };
    let planar = interleaved
        .region(&[region.rows.clone(), region.columns.clone(), colors])?
        .permute(&[2, 0, 1])?;
    let mut codes = Tensor::<i8>::zeros(&[3, region.rows.len(), region.columns.len()])?;
    let output = Quantized::new(&mut codes, SCALE, ZERO_POINT);
    normalize(
        planar,
        Param::per_axis(&MEAN, 0),
        Param::per_axis(&DEVIATION, 0),
        output,
    )?;
    Ok(codes)
}

fn main() -> ExitCode {
    let outcome = match Arguments::parse(std::env::args_os()) {
        Ok(arguments) => run(&arguments).map_err(|error| format!("error: {error}\n")),
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => Err(error.to_string()),
    };
    if let Err(message) = outcome {
        eprint!("{message}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run(arguments: &Arguments) -> Result<()> {
    if let (Some(image), Some(output)) = (&arguments.image, &arguments.output) {
        files::check_distinct(image, output)?;
    }
    let images = match &arguments.image {
        Some(path) => vec![files::read_image(path)?],
        None => generated(),
    };
    let mut last = None;
    for image in &images {
        let width = image.width();
        let height = image.height();
        let region = Region::within(arguments.region, width as usize, height as usize)?;
        let codes = preprocess(image, &region)?;
        check::check(image, &region, codes.as_slice())?;
        println!(
            "{width}x{height} {:?}, columns {:?}, rows {:?} -> i8 {:?}, equal to plain arithmetic",
            image.color(),
            region.columns,
            region.rows,
            codes.shape()
        );
        last = Some(codes);
    }
    if let (Some(path), Some(codes)) = (&arguments.output, last) {
        std::fs::write(path, codes.as_bytes())
            .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        println!(
            "Saved the codes to {} (scale {SCALE}, zero point {ZERO_POINT}).",
            path.display()
        );
    }
    Ok(())
}

/// One picture as grey, RGBA, 16-bit RGB and 8-bit RGB.
fn generated() -> Vec<DynamicImage> {
    let picture = DynamicImage::from(RgbImage::from_fn(640, 480, |x, y| {
        Rgb([x as u8, y as u8, (x ^ y) as u8])
    }));
    vec![
        picture.to_luma8().into(),
        picture.to_rgba8().into(),
        picture.to_rgb16().into(),
        picture,
    ]
}
