//! The functions that the runtime's `math` module implements.

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Function {
    pub name: &'static str,
    /// How many arguments it takes, the receiver included.
    pub arity: usize,
    /// Roughly how many vector instructions it takes.
    pub cost: u32,
    /// Whether every result but NaN is within `-1..=1`.
    pub bounded: bool,
    /// A cheaper function, whose result for every `f16` rounds to the same `f16`.
    pub for_f16: Option<&'static Function>,
}

pub const FUNCTIONS: &[Function] = &[
    unary("exp", 14),
    unary("exp2", 12),
    unary("exp_m1", 20),
    unary("ln", 18),
    unary("log2", 20),
    unary("log10", 20),
    unary("ln_1p", 26),
    Function {
        for_f16: Some(&unary("half_rsqrt", 12)),
        ..unary("rsqrt", 16)
    },
    unary("atan", 26),
    bounded("sin", 18),
    bounded("cos", 18),
    bounded("tanh", 24),
    bounded("sigmoid", 24),
    bounded("erf", 24),
    binary("powf", 60),
    binary("atan2", 36),
    binary("hypot", 22),
];

const fn unary(name: &'static str, cost: u32) -> Function {
    Function {
        name,
        arity: 1,
        cost,
        bounded: false,
        for_f16: None,
    }
}

const fn bounded(name: &'static str, cost: u32) -> Function {
    Function {
        bounded: true,
        ..unary(name, cost)
    }
}

const fn binary(name: &'static str, cost: u32) -> Function {
    Function {
        arity: 2,
        ..unary(name, cost)
    }
}
