//! Methods, called as `x.max(y)` or `f32::max(x, y)`: their names, arguments and errors.

use syn::{Expr, ExprMethodCall, Ident};

use super::call::Argument;
use super::sequence::ADAPTERS;
use super::state::Lowering;
use super::unknown::unknown_method;
use super::value::{Scalar, Value};
use super::{bits, formulas};
use crate::dtype::{self, Class, DType};
use crate::errors::wrong_arity;
use crate::ir::{FUNCTIONS, Graph, Id, Op, Type};
use crate::limits;
use crate::spec::ungrouped;

/// What a method works on.
#[derive(Clone, Copy, PartialEq)]
enum Domain {
    Numbers,
    Integers,
    /// An integer becomes an `f32`.
    Floats,
    Groups,
}

/// All methods but the math functions, by the number of arguments that follow the receiver.
const METHODS: &[(Domain, usize, &str)] = &[
    (Domain::Numbers, 0, "abs signum"),
    (Domain::Numbers, 1, "abs_diff min max div_round"),
    (Domain::Numbers, 1, "div_euclid rem_euclid"),
    (Domain::Numbers, 2, "clamp"),
    (Domain::Integers, 0, "count_ones"),
    (Domain::Integers, 1, "div_ceil pow"),
    (Domain::Floats, 0, "floor ceil trunc round round_ties_even"),
    (Domain::Floats, 0, "fract recip sqrt to_bits"),
    (Domain::Floats, 0, "is_nan is_finite is_infinite"),
    (Domain::Floats, 0, "is_sign_negative is_sign_positive"),
    (Domain::Floats, 1, "copysign powi"),
    (Domain::Floats, 2, "mul_add"),
    (Domain::Groups, 0, "reduce_sum reduce_mean"),
    (Domain::Groups, 0, "reduce_min reduce_max argmin argmax"),
    (Domain::Groups, 1, "reduce_min_by_key reduce_max_by_key"),
];

/// Each method's name, domain and number of further arguments.
fn methods() -> impl Iterator<Item = (&'static str, Domain, usize)> {
    let listed = METHODS.iter().flat_map(|&(domain, arity, names)| {
        names.split(' ').map(move |name| (name, domain, arity))
    });
    let functions = FUNCTIONS
        .iter()
        .map(|function| (function.name, Domain::Floats, function.arity - 1));
    listed.chain(functions)
}

impl<'a> Lowering<'a> {
    pub fn method_call(&mut self, call: &'a ExprMethodCall, source: &'a Expr) -> Option<Value> {
        let name = call.method.to_string();
        match name.as_str() {
            "len" if call.args.is_empty() => return self.len(call),
            "map" => return self.map(call, source),
            "sum" => return self.sum(call),
            _ if ADAPTERS.contains(&name.as_str()) => {
                let message = "an iterator can only be looped over with `for`, or added with \
                               `.sum()`; an array has `.map(..)` itself";
                return self.fail(&call.method, message);
            }
            _ if !self.is_method(&name) => return self.unknown_method(&call.method),
            _ => {}
        }
        if let Some(turbofish) = &call.turbofish {
            let message = "a kernel's methods take no type arguments; remove these";
            self.errors.blame(turbofish, message);
        }
        let sources = std::iter::once(&*call.receiver).chain(&call.args);
        let arguments = self.arguments(sources);
        self.method(&call.method, &arguments, source)
    }

    pub fn is_method(&self, name: &str) -> bool {
        methods().any(|(method, ..)| method == name)
    }

    fn unknown_method(&mut self, ident: &Ident) -> Option<Value> {
        let names: Vec<&str> = methods().map(|(name, ..)| name).collect();
        self.fail(ident, unknown_method(&ident.to_string(), &names))
    }

    fn len(&mut self, call: &'a ExprMethodCall) -> Option<Value> {
        let array = self.array_operand(&call.receiver)?;
        match self.length(&array) {
            Some(length) => Some(self.graph.int(length as i128).into()),
            None if array.is_unknown() => None,
            None => self.fail(
                &call.method,
                "only an array has a length; that of a group is `group_len()`",
            ),
        }
    }

    /// `owner::ident(arguments)`.
    pub fn associated_call(
        &mut self,
        owner: DType,
        ident: &Ident,
        mut arguments: Vec<Argument<'a>>,
        source: &Expr,
    ) -> Option<Value> {
        let name = ident.to_string();
        let is_conversion = ["from", "to_bits", "from_bits"].contains(&name.as_str());
        if arguments.is_empty() || (is_conversion && arguments.len() > 1) {
            let message = format!("expected a value, as in `{}::{name}(x)`", owner.name);
            return self.fail(source, message);
        }
        let first = &mut arguments[0];
        let value = self.expect_scalar(first.value.as_ref()?, first.source)?;
        let result = match name.as_str() {
            "from" => self.convert_from(value, owner, source)?,
            "to_bits" | "from_bits" if !owner.is_float() => {
                let message = format!("only a float type has `{name}`; convert integers with `as`");
                return self.fail(ident, message);
            }
            "to_bits" => {
                self.note_taken_as(value, owner);
                bits::to_bits(&mut self.graph, value, owner).into()
            }
            "from_bits" => {
                let integer = self.expect_integer(value, first.source)?;
                Scalar::of(bits::from_bits(&mut self.graph, integer, owner), owner)
            }
            _ => {
                first.value = self.coerce(value, owner, first.source).map(Value::Scalar);
                return self.method(ident, &arguments, source);
            }
        };
        Some(Value::Scalar(result))
    }

    fn convert_from(&mut self, value: Scalar, owner: DType, source: &Expr) -> Option<Scalar> {
        // `f64::from` takes either float, so it says nothing of a literal's type.
        if owner.class == Class::F64 {
            self.note_guess(value);
            return Some(value.convert(&mut self.graph, Type::F64).into());
        }
        let value = Scalar {
            is_quotient: false,
            ..value
        };
        self.coerce(value, owner, source)
    }

    fn method(&mut self, ident: &Ident, arguments: &[Argument], source: &Expr) -> Option<Value> {
        let name = ident.to_string();
        let Some((name, domain, arity)) = methods().find(|(method, ..)| *method == name) else {
            return self.unknown_method(ident);
        };
        let scalar =
            |argument: &Argument| self.expect_scalar(argument.value.as_ref()?, argument.source);
        let values: Vec<Option<Scalar>> = arguments.iter().map(scalar).collect();
        if values.len() != arity + 1 {
            return self.fail(ident, wrong_arity(name, arity, values.len() - 1));
        }
        let values: Vec<Scalar> = values.into_iter().collect::<Option<_>>()?;
        let has_floats = values.iter().any(|&value| self.ty(value).is_float());
        if domain == Domain::Integers && has_floats {
            let remedy = match name {
                "pow" => "use `powi` or `powf`",
                "div_ceil" => "write `(a / b).ceil()`",
                _ => "convert the float with `as` or `to_bits`",
            };
            return self.fail(ident, format!("`{name}` works on integers; {remedy}"));
        }
        let result = match (name, domain) {
            (_, Domain::Groups) => self.reduction(ident, &values, source),
            ("pow" | "powi", _) => self.power(name, &values, arguments[1].source, source),
            ("div_round", _) => self.div_round(&values, source),
            ("count_ones", _) => self.count_ones(values[0], arguments[0].source),
            ("to_bits", _) => self.own_bits(values[0], ident),
            (_, Domain::Floats) => self.formula(name, &values, Type::F32, source),
            _ => self.formula(name, &values, Type::Int, source),
        };
        result.map(Value::Scalar)
    }

    fn formula(
        &mut self,
        name: &str,
        values: &[Scalar],
        floor: Type,
        source: &Expr,
    ) -> Option<Scalar> {
        let apply = |graph: &mut Graph, args: &[Id]| formulas::apply(graph, name, args);
        self.meet(values, floor, source, apply)
    }

    fn div_round(&mut self, values: &[Scalar], source: &Expr) -> Option<Scalar> {
        self.uses_round = true;
        let round = self.round;
        self.meet(values, Type::Int, source, |graph, args| {
            if graph[args[0]].ty.is_float() {
                graph.op(Op::Div, args)
            } else {
                graph.op(Op::Quotient(round), args)
            }
        })
    }

    fn power(
        &mut self,
        name: &str,
        values: &[Scalar],
        exponent_source: &Expr,
        source: &Expr,
    ) -> Option<Scalar> {
        let limit = limits::EXPONENT;
        let exponent_source = ungrouped(exponent_source);
        let exponent = self.graph.int_constant(values[1].id);
        let exponent = exponent.filter(|value| value.magnitude() <= limit.into());
        let exponent = exponent.map(|value| value.low_bits() as i32);
        match (name, exponent) {
            ("powi", Some(exponent)) => {
                self.spend(exponent.unsigned_abs() as usize, source)?;
                self.meet(&values[..1], Type::F32, source, |graph, args| {
                    formulas::float_power(graph, args[0], exponent)
                })
            }
            ("powi", None) => self.fail(
                exponent_source,
                format!("`powi` takes a constant integer within ±{limit}; use `powf` for others"),
            ),
            (_, Some(exponent @ 0..)) => {
                self.meet(&values[..1], Type::Int, source, |graph, args| {
                    formulas::integer_power(graph, args[0], exponent.unsigned_abs())
                })
            }
            _ => {
                let problem = format!("`pow` takes a constant from 0 to {limit}");
                let remedy = "write `1 << n` for a power of two, or use `powf`";
                self.fail_range(exponent_source, &problem, remedy, values[0])
            }
        }
    }

    fn count_ones(&mut self, value: Scalar, source: &Expr) -> Option<Scalar> {
        let integer = self.graph.convert(value.id, Type::Int);
        let range = self.graph.range(integer);
        if range.has_negatives() {
            let problem =
                format!("this value spans {range}, and a negative integer has endless ones");
            let remedy = "keep the bits that you mean, as in `(x as u8).count_ones()`";
            let harmless = self.graph.int(0).into();
            return self.fail_range(source, &problem, remedy, harmless);
        }
        Some(bits::count_ones(&mut self.graph, integer).into())
    }

    /// `value.to_bits()`.
    fn own_bits(&mut self, value: Scalar, ident: &Ident) -> Option<Scalar> {
        let dtype = match (value.narrow, self.ty(value)) {
            (None, Type::F32) => dtype::F32,
            (None, Type::F64) => dtype::F64,
            (Some(name), _) => {
                let message = format!(
                    "this `{name}` has been loaded as an `f32`, so name the bits that you mean: \
                     `{name}::to_bits(x)` or `f32::to_bits(x)`"
                );
                return self.fail(ident, message);
            }
            (None, Type::Bool | Type::Int) => {
                let message =
                    "an integer is its own bits; for those of a float write `f32::to_bits(x)`";
                return self.fail(ident, message);
            }
        };
        self.note_guess(value);
        Some(bits::to_bits(&mut self.graph, value, dtype).into())
    }
}
