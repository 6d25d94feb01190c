//! The constants that belong to a type, such as `u8::MAX` and `f32::consts::PI`.

use std::f64::consts;

use syn::ExprPath;

use super::access;
use super::bits::is_exponent_only;
use super::state::Lowering;
use super::types::owner_name;
use super::value::{Scalar, Value};
use crate::dtype::{Class, DType, power_of_two};
use crate::errors::remedy;
use crate::ir::{Constant, Graph, Id, Op, Type};

const MATH_CONSTANTS: &[(&str, f64)] = &[
    ("PI", consts::PI),
    ("TAU", consts::TAU),
    ("E", consts::E),
    ("SQRT_2", consts::SQRT_2),
    ("LN_2", consts::LN_2),
    ("LN_10", consts::LN_10),
    ("LOG2_E", consts::LOG2_E),
    ("LOG2_10", consts::LOG2_10),
    ("LOG10_E", consts::LOG10_E),
    ("LOG10_2", consts::LOG10_2),
    ("FRAC_1_PI", consts::FRAC_1_PI),
    ("FRAC_2_PI", consts::FRAC_2_PI),
    ("FRAC_1_SQRT_2", consts::FRAC_1_SQRT_2),
    ("FRAC_2_SQRT_PI", consts::FRAC_2_SQRT_PI),
    ("FRAC_PI_2", consts::FRAC_PI_2),
    ("FRAC_PI_3", consts::FRAC_PI_3),
    ("FRAC_PI_4", consts::FRAC_PI_4),
    ("FRAC_PI_6", consts::FRAC_PI_6),
    ("FRAC_PI_8", consts::FRAC_PI_8),
    ("EULER_GAMMA", consts::EULER_GAMMA),
    ("GOLDEN_RATIO", consts::GOLDEN_RATIO),
];

impl Lowering<'_> {
    pub fn associated_constant(&mut self, source: &ExprPath) -> Option<Value> {
        let owner = match owner_name(source).map(|name| self.dtype_named(&name)) {
            Some(Ok(owner)) => owner,
            Some(Err(None)) => return None,
            _ => return self.untyped_outer(source),
        };
        let name = source.path.segments.last()?.ident.to_string();
        let known = constants(owner);
        let Some(&(_, value)) = known.iter().find(|(known, _)| *known == name) else {
            let names: Vec<&str> = known.iter().map(|(name, _)| *name).collect();
            let remedy = remedy(&name, &names);
            let message = format!("`{}` has no constant `{name}`; {remedy}", owner.name);
            return self.fail(source, message);
        };
        let id = in_type(&mut self.graph, value, owner);
        Some(Value::Scalar(Scalar::of(id, owner)))
    }
}

fn in_type(graph: &mut Graph, value: Constant, dtype: DType) -> Id {
    let ty = access::loaded_type(dtype);
    match value.float() {
        None => graph.add(Op::Constant(value), ty, &[]),
        Some(value) if !value.is_finite() || is_exponent_only(dtype) => graph.float(ty, value),
        Some(value) => {
            let exact = graph.float(Type::F64, value);
            access::cast(graph, exact.into(), dtype)
        }
    }
}

fn constants(dtype: DType) -> Vec<(&'static str, Constant)> {
    match (dtype.class, dtype.range()) {
        (Class::Int { bits, .. }, Some(range)) => vec![
            ("MIN", Constant::Int(range.lo)),
            ("MAX", Constant::Int(range.hi)),
            ("BITS", Constant::Int(i128::from(bits).into())),
        ],
        (Class::Bool, _) => vec![
            ("MIN", Constant::Bool(false)),
            ("MAX", Constant::Bool(true)),
        ],
        _ => float_constants(dtype)
            .into_iter()
            .map(|(name, value)| (name, Constant::from_float(value)))
            .collect(),
    }
}

fn float_constants(dtype: DType) -> Vec<(&'static str, f64)> {
    let (min, max, mantissa_bits, least_exponent) = match dtype.class {
        Class::Mini(format) => (
            format.min(),
            format.max(),
            format.mantissa_bits as i32,
            1 - format.bias,
        ),
        Class::F32 => (f32::MIN.into(), f32::MAX.into(), 23, -126),
        _ => (f64::MIN, f64::MAX, 52, -1022),
    };
    let limits = [
        ("MIN", min),
        ("MAX", max),
        ("EPSILON", power_of_two(-mantissa_bits)),
        ("MIN_POSITIVE", power_of_two(least_exponent)),
        ("INFINITY", f64::INFINITY),
        ("NEG_INFINITY", f64::NEG_INFINITY),
        ("NAN", f64::NAN),
    ];
    [&limits, MATH_CONSTANTS].concat()
}
