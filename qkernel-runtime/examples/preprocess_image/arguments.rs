//! The command line.

use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;

use crate::Result;

pub const HELP: &str = "\
Turns a region of an image into the normalised planar i8 input of a vision model.

Usage: preprocess_image [IMAGE] [--region X,Y,WIDTH,HEIGHT] [--output FILE]

  IMAGE          a PNG or JPEG: grey, RGB or RGBA, of 8 or 16 bits; without one, a picture is generated
  --region ...   the pixels to take, as stored; by default up to 224x224 at the centre
  --output FILE  save the codes as raw bytes, of shape [3, HEIGHT, WIDTH]
  -h, --help     show this text
";

const DEFAULT_SIDE: usize = 224;

#[derive(Default)]
pub struct Arguments {
    pub image: Option<PathBuf>,
    pub region: Option<[usize; 4]>,
    pub output: Option<PathBuf>,
}

impl Arguments {
    /// `None` asks for help.
    pub fn parse(mut words: impl Iterator<Item = OsString>) -> Result<Option<Self>> {
        let mut arguments = Self::default();
        while let Some(word) = words.next() {
            let text = word.to_string_lossy().into_owned();
            let mut value = || {
                words
                    .next()
                    .ok_or_else(|| format!("{text} needs a value; see --help"))
            };
            match &*text {
                "-h" | "--help" => return Ok(None),
                "--region" => arguments.region = Some(four_numbers(&value()?.to_string_lossy())?),
                "--output" => arguments.output = Some(value()?.into()),
                _ if text.starts_with('-') => {
                    return Err(format!("unknown option `{text}`; see --help").into());
                }
                _ if arguments.image.is_some() => {
                    return Err("more than one image was given; see --help".into());
                }
                _ => arguments.image = Some(word.into()),
            }
        }
        Ok(Some(arguments))
    }
}

fn four_numbers(text: &str) -> Result<[usize; 4]> {
    let numbers: Option<Vec<usize>> = text
        .split(',')
        .map(|number| number.trim().parse().ok())
        .collect();
    let numbers = numbers.and_then(|numbers| numbers.try_into().ok());
    numbers.ok_or_else(|| {
        format!("--region is `{text}`, but must be X,Y,WIDTH,HEIGHT in whole pixels").into()
    })
}

/// Pixels of an image: at least one.
pub struct Region {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Region {
    /// The region that was asked for, or else the default, in an image of this size.
    pub fn within(asked: Option<[usize; 4]>, width: usize, height: usize) -> Result<Self> {
        let (w, h) = (width.min(DEFAULT_SIDE), height.min(DEFAULT_SIDE));
        let [x, y, w, h] = asked.unwrap_or([(width - w) / 2, (height - h) / 2, w, h]);
        let (columns, rows) = (x..x.saturating_add(w), y..y.saturating_add(h));
        if w == 0 || h == 0 || columns.end > width || rows.end > height {
            return Err(format!(
                "the region {x},{y},{w},{h} is empty or leaves the {width}x{height} image"
            )
            .into());
        }
        Ok(Self { columns, rows })
    }
}
