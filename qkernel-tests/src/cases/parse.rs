//! Reads a case from JSON. Whatever it does not understand is an error, so no case passes by being ignored.

use qkernel_runtime::ops::{FixedRounding, Rescale};
use qkernel_runtime::{Clamp, DType, Granularity, Round, Scaling};
use serde_json::Value;

use crate::data::Data;
use crate::dispatch::Op;

/// The most that is allocated for an output whose bytes the case does not give.
const MAX_BLANK_BYTES: usize = 1 << 28;

pub(super) struct Case<'a> {
    pub(super) name: &'a str,
    pub(super) op: Op<'a>,
    pub(super) inputs: Vec<Data>,
    pub(super) output: Data,
    pub(super) steps: u64,
    pub(super) must_fail: bool,
}

pub(super) fn case(json: &Value) -> Result<Case<'_>, String> {
    only_keys(
        json,
        &["name", "op", "attrs", "inputs", "output", "steps", "error"],
    )?;
    let must_fail = optional(json, "error", Value::as_bool)?.unwrap_or(false);
    let inputs = required(json, "inputs", Value::as_array)?;
    Ok(Case {
        name: required(json, "name", Value::as_str)?,
        op: op(required(json, "op", Value::as_str)?, json.get("attrs"))?,
        inputs: inputs
            .iter()
            .map(|input| tensor(input, false))
            .collect::<Result<_, _>>()?,
        output: tensor(required(json, "output", Some)?, must_fail)?,
        steps: optional(json, "steps", Value::as_u64)?.unwrap_or(0),
        must_fail,
    })
}

fn op<'a>(name: &'a str, attributes: Option<&Value>) -> Result<Op<'a>, String> {
    const ROUNDS: &[(&str, Round)] = &[
        ("nearest_even", Round::NearestEven),
        ("nearest_away", Round::NearestAway),
        ("toward_zero", Round::TowardZero),
        ("down", Round::Down),
        ("up", Round::Up),
    ];
    const SCALINGS: &[(&str, Scaling)] = &[
        ("divide", Scaling::Divide),
        ("reciprocal", Scaling::Reciprocal),
    ];
    const RESCALES: &[(&str, Rescale)] = &[
        ("requantize", Rescale::Requantize),
        ("litert", Rescale::LiteRt),
    ];
    const FIXED: &[(&str, FixedRounding)] = &[
        ("single", FixedRounding::Single),
        ("double", FixedRounding::Double),
    ];
    let Some(json) = attributes else {
        return Ok(Op::named(name));
    };
    only_keys(
        json,
        &[
            "round",
            "clamp",
            "scaling",
            "precision",
            "axis",
            "rescale",
            "rounding",
        ],
    )?;
    Ok(Op {
        name,
        round: optional(json, "round", |value| named(value, ROUNDS))?,
        clamp: optional(json, "clamp", clamp)?,
        scaling: optional(json, "scaling", |value| named(value, SCALINGS))?,
        precision: optional(json, "precision", dtype)?,
        axis: optional(json, "axis", number)?,
        rescale: optional(json, "rescale", |value| named(value, RESCALES))?,
        rounding: optional(json, "rounding", |value| named(value, FIXED))?,
    })
}

fn tensor(json: &Value, may_be_blank: bool) -> Result<Data, String> {
    only_keys(json, &["dtype", "shape", "hex", "quant"])?;
    let dtype = required(json, "dtype", dtype)?;
    let shape: Vec<usize> = required(json, "shape", |value| {
        value.as_array()?.iter().map(number).collect()
    })?;
    let len = shape
        .iter()
        .try_fold(1_usize, |count, &len| count.checked_mul(len))
        .and_then(|len| dtype.byte_len(len));
    let bytes = match (optional(json, "hex", hex)?, len) {
        (Some(bytes), Some(len)) if bytes.len() == len => bytes,
        (None, Some(len @ ..=MAX_BLANK_BYTES)) if may_be_blank => vec![0; len],
        (bytes, _) => {
            return Err(format!(
                "`hex` has {} bytes for shape {shape:?} of {dtype}",
                bytes.unwrap_or_default().len()
            ));
        }
    };
    let data = Data {
        dtype,
        shape,
        bytes,
        quantization: None,
    };
    let Some(quant) = json.get("quant") else {
        return Ok(data);
    };
    only_keys(quant, &["scale", "zero_point", "axis", "block_size"])?;
    let granularity = match (
        optional(quant, "axis", number)?,
        optional(quant, "block_size", number)?,
    ) {
        (None, None) => Granularity::PerTensor,
        (Some(axis), None) => Granularity::PerAxis { axis },
        (Some(axis), Some(size)) => Granularity::PerBlock { axis, size },
        (None, Some(_)) => return Err("`block_size` needs an `axis`".into()),
    };
    let zero_point = quant
        .get("zero_point")
        .map(|zero| tensor(zero, false))
        .transpose()?;
    Ok(data.quantized(
        tensor(required(quant, "scale", Some)?, false)?,
        zero_point,
        granularity,
    ))
}

fn only_keys(json: &Value, known: &[&str]) -> Result<(), String> {
    let object = json
        .as_object()
        .ok_or_else(|| format!("expected an object with some of {known:?}"))?;
    object
        .keys()
        .find(|key| !known.contains(&key.as_str()))
        .map_or(Ok(()), |key| Err(format!("unknown key `{key}`")))
}

fn optional<'a, T>(
    json: &'a Value,
    key: &str,
    read: impl Fn(&'a Value) -> Option<T>,
) -> Result<Option<T>, String> {
    json.get(key)
        .map(|value| {
            read(value).ok_or_else(|| format!("`{key}` cannot be {:.60}", value.to_string()))
        })
        .transpose()
}

fn required<'a, T>(
    json: &'a Value,
    key: &str,
    read: impl Fn(&'a Value) -> Option<T>,
) -> Result<T, String> {
    optional(json, key, read)?.ok_or_else(|| format!("`{key}` is missing"))
}

fn named<T: Copy>(json: &Value, choices: &[(&str, T)]) -> Option<T> {
    choices
        .iter()
        .find(|(name, _)| json == name)
        .map(|&(_, choice)| choice)
}

fn number<T: TryFrom<i128>>(json: &Value) -> Option<T> {
    json.as_number()?.as_i128()?.try_into().ok()
}

fn dtype(json: &Value) -> Option<DType> {
    json.as_str()?.parse().ok()
}

fn clamp(json: &Value) -> Option<Clamp> {
    match json.as_array().map(Vec::as_slice) {
        Some([min, max]) => Some(Clamp::Range {
            min: number(min)?,
            max: number(max)?,
        }),
        _ => named(
            json,
            &[("saturate", Clamp::Saturate), ("wrap", Clamp::Wrap)],
        ),
    }
}

fn hex(json: &Value) -> Option<Vec<u8>> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16).map(|digit| digit as u8);
    json.as_str()?
        .as_bytes()
        .chunks(2)
        .map(|pair| Some(digit(&pair[0])? << 4 | digit(pair.get(1)?)?))
        .collect()
}
