//! The operator table of a small inference runtime. Its dtypes are known only at run time, it has threads of its own,
//! and it never zeroes an output.
//!
//! ```text
//! cargo run --release --example operator_table
//! ```

mod operators;
mod value;
mod workers;

use qkernel_runtime::prelude::*;

use crate::operators::run;
use crate::value::Value;
use crate::workers::Workers;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const SHAPE: [usize; 2] = [2048, 1024];
const SCALE: f32 = 0.04;
const ZERO_POINT: u8 = 100;

fn main() -> Result<()> {
    let workers = Workers::new(2);
    let options = Options::new().threads(Threads::Executor(&workers));
    let bytes: Vec<u8> = (0..SHAPE[0] * SHAPE[1])
        .map(|index| (index % 251) as u8)
        .collect();

    // ONNX's numbers for the types of the codes and of the scale, as a model file gives them.
    for (codes, real) in [(2, 1), (3, 10)] {
        let (codes, real) = (DType::from_onnx(codes)?, DType::from_onnx(real)?);
        let scale = if real == DType::F16 {
            &f16::from_f32(SCALE).to_ne_bytes()[..]
        } else {
            &SCALE.to_ne_bytes()
        };
        let x = Value::new(codes, &SHAPE, &bytes);
        let (scale, zero_point) = (
            Value::new(real, &[], scale),
            Value::new(codes, &[], &[ZERO_POINT]),
        );

        let logits = run("DequantizeLinear", &options, &[&x, &scale, &zero_point])?;
        let gates = run("Sigmoid", &options, &[&logits])?;
        let joined = run("Concat", &options, &[&logits, &gates])?;
        check(&bytes, codes, &joined)?;
        println!(
            "{x} -> DequantizeLinear -> Sigmoid -> Concat -> {joined}, which agrees with plain arithmetic"
        );
    }
    println!(
        "{} calls were large enough to use the runtime's threads.",
        workers.calls()
    );

    // A model that asks for a missing combination gets an error to pass on.
    let flags = Value::new(DType::Bool, &[1], &[1]);
    let error = run("Sigmoid", &options, &[&flags])
        .err()
        .ok_or("the sigmoid of a bool was accepted")?;
    println!("A bad node is refused: {error}");
    Ok(())
}

/// Each row of `joined` holds a row of logits, then their sigmoids.
fn check(bytes: &[u8], codes: DType, joined: &Value) -> Result<()> {
    let view = joined.view()?;
    let (got, scale, tolerance): (Vec<f32>, _, _) = match view.dtype() {
        DType::F16 => (
            view.downcast::<f16>()?
                .to_vec()?
                .into_iter()
                .map(f32::from)
                .collect(),
            f16::from_f32(SCALE).into(),
            1e-3,
        ),
        _ => (view.downcast::<f32>()?.to_vec()?, SCALE, 1e-6),
    };
    for (index, &byte) in bytes.iter().enumerate() {
        let code = if codes == DType::I8 {
            f32::from(byte as i8)
        } else {
            f32::from(byte)
        };
        let logit = (code - f32::from(ZERO_POINT)) * scale;
        let at = index + index / SHAPE[1] * SHAPE[1];
        for (got, wanted) in [
            (got[at], logit),
            (got[at + SHAPE[1]], 1.0 / (1.0 + (-got[at]).exp())),
        ] {
            if got.is_nan() || (got - wanted).abs() > tolerance * wanted.abs() {
                return Err(format!(
                    "element {index} gives {got}; plain arithmetic gives {wanted}"
                )
                .into());
            }
        }
    }
    Ok(())
}
