//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::Result;
use crate::scheme::{SCHEMES, Scheme};

pub const HELP: &str = "\
Quantises a model's weights in six ways, and reports the size, error and speed of each.

Usage: quantize_model [MODEL.safetensors] [--output FILE] [--scheme NAME]

  MODEL.safetensors  the model; without one, weights are generated
  --output FILE      save the quantised model, as safetensors
  --scheme NAME      the scheme to save: int8-channel (the default), int8-block,
                     int4-channel, int4-block, fp8-channel or fp8-block
  -h, --help         show this text

Each f32, f16 or bf16 tensor is a matrix whose rows lie along its first axis. It gets
a scale for each row (channel), or for each 32 weights of a row (block). Other dtypes,
scalars, empty tensors and those that hold NaN or infinity are kept as they are. So are
vectors, such as biases, unless the file has no matrix.

RAYON_NUM_THREADS sets the number of threads, and QKERNEL_ISA caps the instruction set.
";

pub struct Arguments {
    pub model: Option<PathBuf>,
    pub output: Option<PathBuf>,
    pub scheme: Scheme,
}

impl Arguments {
    /// `None` asks for help.
    pub fn parse(mut words: impl Iterator<Item = OsString>) -> Result<Option<Self>> {
        let (mut model, mut output, mut scheme) = (None, None, None);
        while let Some(word) = words.next() {
            let text = word.to_string_lossy().into_owned();
            let (flag, attached) = text
                .split_once('=')
                .map_or((&*text, None), |(flag, value)| (flag, Some(value)));
            let mut value = || {
                let value = attached.map(OsString::from).or_else(|| words.next());
                let value = value.filter(|value| {
                    !value.is_empty() && !value.as_encoded_bytes().starts_with(b"-")
                });
                value.ok_or_else(|| format!("{flag} needs a value; see --help"))
            };
            let (what, earlier) = match flag {
                "-h" | "--help" => return Ok(None),
                "--output" => (flag, output.replace(value()?)),
                "--scheme" => (flag, scheme.replace(value()?)),
                _ if flag.starts_with('-') => {
                    return Err(format!("unknown option `{flag}`; see --help").into());
                }
                _ => ("model", model.replace(word)),
            };
            if earlier.is_some() {
                return Err(format!("more than one {what} was given; see --help").into());
            }
        }
        if scheme.is_some() && output.is_none() {
            return Err("--scheme chooses what to save, so it needs --output".into());
        }
        let scheme = scheme.map_or(Ok(SCHEMES[0]), |name| {
            let names = SCHEMES.map(|scheme| scheme.name).join(", ");
            let found = SCHEMES.into_iter().find(|scheme| name == scheme.name);
            found.ok_or_else(|| {
                format!(
                    "unknown scheme `{}`; the schemes are {names}",
                    name.display()
                )
            })
        })?;
        Ok(Some(Self {
            model: model.map(PathBuf::from),
            output: output.map(PathBuf::from),
            scheme,
        }))
    }
}
