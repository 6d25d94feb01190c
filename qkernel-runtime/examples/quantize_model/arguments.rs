//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Arg, Command, value_parser};

use crate::scheme::{SCHEMES, Scheme};

const DETAILS: &str = "\
Each f32, f16 or bf16 tensor is a matrix whose rows lie along its first axis. It gets
a scale for each row (channel), for each 32 weights of a row (block), or for each 128 by
128 weights (tile). With the feature `gguf`, Q8_0, Q4_0 and MXFP4 are measured too, on rows
padded to whole blocks. Channels and blocks can be saved.

These are kept as they are: other dtypes, the scales and other params of layers that are
already quantised, attention masks, scalars, empty tensors, and those that hold NaN or
infinity. So are vectors, such as biases, unless the file has no matrix.

RAYON_NUM_THREADS sets the number of threads, and QKERNEL_ISA caps the instruction set.";

pub struct Arguments {
    pub model: Option<PathBuf>,
    pub output: Option<PathBuf>,
    pub scheme: Scheme,
}

impl Arguments {
    /// The first word is the program's name. A request for help is an error too.
    pub fn parse(words: impl IntoIterator<Item = OsString>) -> Result<Self, clap::Error> {
        let model = Arg::new("model")
            .value_name("MODEL")
            .value_parser(value_parser!(PathBuf))
            .help("A .safetensors file, or the .json index of several; without one, weights are generated");
        let output = Arg::new("output")
            .long("output")
            .value_name("FILE")
            .value_parser(value_parser!(PathBuf))
            .help("Save the quantised model, as one safetensors file");
        let saved = SCHEMES.iter().filter(|scheme| scheme.saved_as().is_some());
        let scheme = Arg::new("scheme")
            .long("scheme")
            .value_name("NAME")
            .value_parser(saved.map(|scheme| scheme.name).collect::<Vec<_>>())
            .default_value(SCHEMES[0].name)
            .requires("output")
            .help("The scheme to save");
        let mut matches = Command::new("quantize_model")
            .about("Quantises a model's weights in several ways, and reports the size, error and speed of each.")
            .args([model, output, scheme])
            .after_help(DETAILS)
            .try_get_matches_from(words)?;

        let name: String = matches.remove_one("scheme").expect("it has a default");
        let scheme = SCHEMES.iter().copied().find(|scheme| scheme.name == name);
        Ok(Self {
            model: matches.remove_one("model"),
            output: matches.remove_one("output"),
            scheme: scheme.expect("only the schemes' names are accepted"),
        })
    }
}
