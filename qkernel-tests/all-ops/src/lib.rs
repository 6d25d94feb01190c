//! Calls any built-in op by name, on run-time dtypes. Nothing public here is generic, so the loops are compiled once.

use std::fmt;

use qkernel_runtime::ops::{FixedRounding, Rescale};
use qkernel_runtime::prelude::*;

/// An op and its policies. A missing one has the op's default.
#[derive(Clone, Copy, Debug, Default)]
pub struct Op<'a> {
    /// The name of the function in `ops`.
    pub name: &'a str,
    /// The `round` policy.
    pub round: Option<Round>,
    /// The `clamp` policy.
    pub clamp: Option<Clamp>,
    /// The `scaling` policy.
    pub scaling: Option<Scaling>,
    /// For `quantize_linear`.
    pub precision: Option<DType>,
    /// For `concat`, which needs it.
    pub axis: Option<isize>,
    /// For `concat`.
    pub rescale: Option<Rescale>,
    /// For `requantize_fixed`, which needs it.
    pub rounding: Option<FixedRounding>,
}

/// The params of quantised codes.
#[derive(Clone, Copy, Debug)]
pub struct Params<'a> {
    /// The scale.
    pub scale: View<'a>,
    /// The zero point, or 0.
    pub zero_point: Option<View<'a>>,
    /// The layout of both.
    pub granularity: Granularity,
}

/// A view, and its params if it is quantised.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a, V> {
    /// The elements or codes.
    pub view: V,
    /// The params.
    pub params: Option<Params<'a>>,
}

/// An input. The first of a call may have no view, to stand for the output's contents.
pub type Source<'a> = Operand<'a, Option<View<'a>>>;

/// Why a call gave no result.
#[derive(Debug, PartialEq)]
pub enum Failure {
    /// The runtime returned an error.
    Refused(Error),
    /// No such call can be written.
    NoSuchCall(String),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(error) => error.fmt(f),
            Self::NoSuchCall(reason) => f.write_str(reason),
        }
    }
}

/// The scale and zero point, if the op computes them.
pub type Outcome = Result<Option<(f32, u8)>, Failure>;

fn quantized<'a, D>(codes: D, params: &Params<'a>) -> Quantized<D, View<'a>, View<'a>> {
    Quantized::from_parts(codes, params.scale, params.zero_point, params.granularity)
}

/// Binds `$x` to the view, or to `InPlace` if there is none.
macro_rules! either {
    ($x:ident, $call:expr) => {
        match $x {
            Some($x) => $call,
            None => {
                let $x = InPlace;
                $call
            }
        }
    };
}

impl<'a> Op<'a> {
    /// The op with its default policies.
    pub fn named(name: &'a str) -> Self {
        Self {
            name,
            ..Self::default()
        }
    }

    /// Calls the op, with its policies added to `options`.
    #[inline(never)]
    pub fn call(
        &self,
        mut options: Options,
        inputs: &[Source],
        output: Operand<ViewMut>,
    ) -> Outcome {
        options = self.round.map_or(options, |round| options.round(round));
        options = self.clamp.map_or(options, |clamp| options.clamp(clamp));
        options = self
            .scaling
            .map_or(options, |scaling| options.scaling(scaling));
        let (options, out) = (&options, output.view);
        let (round, clamp) = (
            self.round.unwrap_or_default(),
            self.clamp.unwrap_or_default(),
        );
        let views: Vec<_> = inputs.iter().map(|input| input.view).collect();
        let params: Vec<_> = inputs
            .iter()
            .map(|input| input.params)
            .chain([output.params])
            .collect();

        macro_rules! unary {
            ($op:path) => {
                match (&views[..], &params[..]) {
                    (&[x], [None, None]) => either!(x, $op(options, x, out)),
                    (&[x], [Some(p), Some(q)]) => {
                        either!(x, $op(options, quantized(x, p), quantized(out, q)))
                    }
                    _ => return Err(self.no_such_form(inputs)),
                }
            };
        }
        macro_rules! binary {
            ($op:path $(, $policy:ident)*) => {
                match (&views[..], &params[..]) {
                    (&[a, Some(b)], [None, None, None]) => either!(a, $op(options, a, b, $($policy,)* out)),
                    (&[a, Some(b)], [Some(p), Some(q), Some(r)]) => {
                        either!(a, $op(options, quantized(a, p), quantized(b, q), $($policy,)* quantized(out, r)))
                    }
                    _ => return Err(self.no_such_form(inputs)),
                }
            };
        }
        match (self.name, &views[..], &params[..]) {
            ("dequantize_linear", &[Some(x)], [Some(p), None]) => {
                ops::dequantize_linear_with(options, quantized(x, p), out)
            }
            ("quantize_linear", &[Some(x)], [None, Some(p)]) => match self.precision {
                None => ops::quantize_linear_with(options, x, quantized(out, p)),
                Some(precision) => {
                    ops::quantize_linear_with_precision(options, x, precision, quantized(out, p))
                }
            },
            ("dynamic_quantize_linear", &[Some(x)], [None, None]) => {
                return Ok(Some(ops::dynamic_quantize_linear_with(options, x, out)?));
            }
            ("requantize", &[x], [Some(p), Some(q)]) => {
                either!(
                    x,
                    ops::requantize_with(options, quantized(x, p), quantized(out, q))
                )
            }
            (
                "requantize_fixed",
                &[Some(x), Some(multiplier), Some(exponent), Some(zero)],
                [None, .., None],
            ) => {
                let rounding = self.rounding.ok_or_else(|| self.lacks("rounding"))?;
                ops::requantize_fixed_with(options, x, multiplier, exponent, zero, rounding, out)
            }
            ("cast", &[x], [None, None]) => {
                either!(x, ops::cast_with(options, x, round, clamp, out))
            }
            ("cast", &[Some(x)], [Some(p), None]) => {
                ops::cast_with(options, quantized(x, p), round, clamp, out)
            }
            ("concat", ..) => return self.concat(options, inputs, out, output.params.as_ref()),
            ("add", ..) => binary!(ops::add_with),
            ("subtract", ..) => binary!(ops::subtract_with),
            ("multiply", ..) => binary!(ops::multiply_with),
            ("divide", ..) => binary!(ops::divide_with, round, clamp),
            ("divide_or_zero", ..) => binary!(ops::divide_or_zero_with, round, clamp),
            ("neg", ..) => unary!(ops::neg_with),
            ("abs", ..) => unary!(ops::abs_with),
            ("round", ..) => unary!(ops::round_with),
            ("sqrt", ..) => unary!(ops::sqrt_with),
            ("rsqrt", ..) => unary!(ops::rsqrt_with),
            ("exp", ..) => unary!(ops::exp_with),
            ("log", ..) => unary!(ops::log_with),
            ("sin", ..) => unary!(ops::sin_with),
            ("cos", ..) => unary!(ops::cos_with),
            ("tanh", ..) => unary!(ops::tanh_with),
            ("sigmoid", ..) => unary!(ops::sigmoid_with),
            ("erf", ..) => unary!(ops::erf_with),
            _ => return Err(self.no_such_form(inputs)),
        }?;
        Ok(None)
    }

    fn concat(
        &self,
        options: &Options,
        inputs: &[Source],
        out: ViewMut,
        params: Option<&Params>,
    ) -> Outcome {
        let (axis, rescale) = (
            self.axis.ok_or_else(|| self.lacks("axis"))?,
            self.rescale.unwrap_or(Rescale::Requantize),
        );
        let (mut plain, mut scaled) = (Vec::new(), Vec::new());
        for input in inputs {
            match (input.view, &input.params, params) {
                (Some(view), None, None) => plain.push(view),
                (Some(view), Some(own), Some(_)) => scaled.push(quantized(view, own)),
                _ => return Err(self.no_such_form(inputs)),
            }
        }
        match params {
            None => ops::concat_with_rescale(options, &plain, axis, rescale, out)?,
            Some(params) => {
                ops::concat_with_rescale(options, &scaled, axis, rescale, quantized(out, params))?
            }
        }
        Ok(None)
    }

    fn lacks(&self, attribute: &str) -> Failure {
        Failure::NoSuchCall(format!("`{}` needs the attribute `{attribute}`", self.name))
    }

    fn no_such_form(&self, inputs: &[Source]) -> Failure {
        let (name, count) = (self.name, inputs.len());
        Failure::NoSuchCall(format!(
            "no op `{name}` takes {count} inputs with this mix of plain and quantised operands"
        ))
    }
}
