//! The command line.

use std::ffi::OsString;
use std::ops::Range;
use std::path::PathBuf;

use clap::{Arg, ArgAction, Command, value_parser};

use crate::Result;

const DEFAULT_SIDE: usize = 224;

pub struct Arguments {
    pub image: Option<PathBuf>,
    pub region: Option<[usize; 4]>,
    pub output: Option<PathBuf>,
    pub saves_floats: bool,
}

impl Arguments {
    /// The first word is the program's name. A request for help is an error too.
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> clap::error::Result<Self> {
        let image = Arg::new("image")
            .value_name("IMAGE")
            .value_parser(value_parser!(PathBuf))
            .help("A PNG or JPEG: grey, RGB or RGBA, of 8 or 16 bits; without one, a picture is generated");
        let region = Arg::new("region")
            .long("region")
            .value_name("X,Y,WIDTH,HEIGHT")
            .value_parser(four_numbers)
            .allow_hyphen_values(true)
            .help("The pixels to take, as stored; by default up to 224x224 at the centre");
        let output = Arg::new("output")
            .long("output")
            .value_name("FILE")
            .value_parser(value_parser!(PathBuf))
            .help("Save the i8 codes as raw bytes, of shape [3, HEIGHT, WIDTH]");
        let floats = Arg::new("floats")
            .long("floats")
            .action(ArgAction::SetTrue)
            .requires("output")
            .help("Save the f32 values in place of the codes");
        let mut matches = Command::new("preprocess_image")
            .about("Turns a region of an image into the normalised planar input of a vision model.")
            .args([image, region, output, floats])
            .args_override_self(true)
            .try_get_matches_from(words)?;
        Ok(Self {
            image: matches.remove_one("image"),
            region: matches.remove_one("region"),
            output: matches.remove_one("output"),
            saves_floats: matches.get_flag("floats"),
        })
    }
}

fn four_numbers(text: &str) -> std::result::Result<[usize; 4], &'static str> {
    let parsed = text.split(',').map(|number| number.trim().parse().ok());
    let numbers: Option<Vec<usize>> = parsed.collect();
    let four = numbers.and_then(|numbers| numbers.try_into().ok());
    four.ok_or("it must be four numbers of whole pixels")
}

/// Pixels of an image: at least one.
pub struct Region {
    pub columns: Range<usize>,
    pub rows: Range<usize>,
}

impl Region {
    /// The region that was asked for, or else the default, in an image of this size.
    pub fn within(asked: Option<[usize; 4]>, width: usize, height: usize) -> Result<Self> {
        let w = width.min(DEFAULT_SIDE);
        let h = height.min(DEFAULT_SIDE);
        let [x, y, w, h] = asked.unwrap_or([(width - w) / 2, (height - h) / 2, w, h]);
        let columns = x..x.saturating_add(w);
        let rows = y..y.saturating_add(h);
        if w == 0 || h == 0 || columns.end > width || rows.end > height {
            return Err(format!(
                "the region {x},{y},{w},{h} is empty or leaves the {width}x{height} image"
            )
            .into());
        }
        Ok(Self { columns, rows })
    }
}
