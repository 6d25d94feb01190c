//! The errors for names, functions and methods that a body does not know, with their remedies.

use quote::ToTokens;
use syn::ExprPath;

use super::state::Lowering;
use crate::errors::{nearest, nearest_within};

/// Methods that Rust or other array libraries have, and what to write in their place.
const ALTERNATIVES: &[(&str, &str)] = &[
    (
        "log",
        "did you mean `ln`? There are also `log2` and `log10`",
    ),
    ("log1p", "did you mean `ln_1p`?"),
    ("expm1", "did you mean `exp_m1`?"),
    ("exp10", "write `10.0_f32.powf(x)`"),
    ("tan", "write `x.sin() / x.cos()`"),
    ("sin_cos", "write `(x.sin(), x.cos())`"),
    ("asin", "write `x.atan2(((1.0 - x) * (1.0 + x)).sqrt())`"),
    ("acos", "write `((1.0 - x) * (1.0 + x)).sqrt().atan2(x)`"),
    ("sinh", "write `(x.exp_m1() - (-x).exp_m1()) * 0.5`"),
    ("cosh", "write `(x.exp() + (-x).exp()) * 0.5`"),
    ("asinh", "write `(x.abs() + x.hypot(1.0)).ln().copysign(x)`"),
    ("acosh", "write `(x + (x * x - 1.0).sqrt()).ln()`"),
    ("atanh", "write `(x.ln_1p() - (-x).ln_1p()) * 0.5`"),
    ("erfc", "write `1.0 - x.erf()`"),
    ("cbrt", "write `x.abs().powf(1.0 / 3.0).copysign(x)`"),
    (
        "isqrt",
        "write `(x as f64).sqrt() as u32`, which is exact up to 52 bits",
    ),
    (
        "ilog2",
        "write `(f64::to_bits(x) >> 52) - 1023`, which is exact up to 53 bits",
    ),
    ("ilog10", "compare with the powers of ten"),
    (
        "div_floor",
        "use `div_euclid`, which is the same for a positive divisor",
    ),
    (
        "count_zeros",
        "a kernel's integers have no width, so subtract `count_ones()` from yours",
    ),
    (
        "unsigned_abs",
        "did you mean `abs`? A kernel's integers never overflow",
    ),
    ("to_degrees", "multiply by `180.0 / core::f32::consts::PI`"),
    ("to_radians", "multiply by `core::f32::consts::PI / 180.0`"),
    ("sign", "did you mean `signum`?"),
    ("mean", "did you mean `reduce_mean`?"),
];

pub fn unknown_method(name: &str, methods: &[&str]) -> String {
    let list = format!("expected one of: {}", methods.join(", "));
    let alternative = ALTERNATIVES.iter().find(|(other, _)| *other == name);
    let remedy = match (alternative, name.split('_').next()) {
        (Some((_, remedy)), _) => (*remedy).to_owned(),
        (_, Some("saturating" | "wrapping" | "checked" | "overflowing")) => {
            "a kernel's integers never overflow, so use the plain operator, and \
             `clamp = saturate` or `wrap`"
                .to_owned()
        }
        (_, Some("to" | "into")) => {
            "operands are loaded as numbers already; convert with `as`".to_owned()
        }
        _ => match misspelt(name, methods) {
            Some(method) => format!("did you mean `{method}`? ({list})"),
            None => list,
        },
    };
    format!("unknown method `{name}`; {remedy}")
}

/// The method that `name` is a slip for. Functions' names are close together, the short ones most
/// of all, as `sin` and `sinc` are: there only two swapped letters count.
fn misspelt<'m>(name: &str, methods: &[&'m str]) -> Option<&'m str> {
    let method = nearest_within(name, methods.iter().copied(), 1)?;
    let has_same_letters = method.len() == name.len() && name.chars().all(|c| method.contains(c));
    (name.len() > "sinc".len() || has_same_letters).then_some(method)
}

fn spelling(source: &ExprPath) -> String {
    source.to_token_stream().to_string().replace(' ', "")
}

impl Lowering<'_> {
    pub fn unknown_name<T>(&mut self, name: &str, source: &ExprPath) -> Option<T> {
        let remedy = match self.similar_name(name) {
            Some(similar) => format!("did you mean `{similar}`?"),
            None if looks_constant(name) => return self.untyped_outer(source),
            None if self.active.is_empty() => "declare it with `let`, or as an operand".to_owned(),
            None => "a nested item cannot see the variables around it, so pass them as arguments"
                .to_owned(),
        };
        self.fail(source, format!("unknown name `{name}`; {remedy}"))
    }

    /// A name in scope that `name` may be a slip for. Capitals mark an outer constant instead.
    pub fn similar_name(&self, name: &str) -> Option<String> {
        let variables = self.frame.visible().map(|variable| variable.name.as_str());
        let known = variables.chain(self.item_names());
        let same_case = |known: &&str| looks_constant(known) == looks_constant(name);
        nearest(name, known.filter(same_case)).map(str::to_owned)
    }

    pub fn untyped_outer<T>(&mut self, source: &ExprPath) -> Option<T> {
        let name = spelling(source);
        let message = format!(
            "`{name}` is not declared in this kernel; write an outer constant with its type, as in \
             `{name} as f32`, or declare it in the body. Pass a table as `Param<[T; N]>`"
        );
        self.fail(source, message)
    }

    pub fn outer_table<T>(&mut self, source: &ExprPath) -> Option<T> {
        let name = spelling(source);
        let message = format!(
            "a kernel cannot see the entries of `{name}`, which is outside it; pass the table as \
             an argument of the type `Param<[T; N]>`, or move the `const` into the body"
        );
        self.fail(source, message)
    }
}

pub fn looks_constant(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}
