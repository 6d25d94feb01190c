//! Writes random valid specs, over the whole language and every dtype, operand kind and policy.
//!
//! `cargo test` compiles a few of them and verifies each on every instruction set, and the macro's
//! unit tests interpret thousands. The reference that they are compared with shares their lowering,
//! so a few twins are also compared with their own text as plain Rust. To run other seeds, or one
//! that failed:
//!
//! ```text
//! QKERNEL_SEEDS=1000..1300 cargo test -p qkernel-random-specs
//! QKERNEL_SEEDS=10000..90000 cargo test -p qkernel-macros random_specs
//! ```

mod body;
mod compound;
mod forms;
mod quantised;
mod random;
mod twin;

use std::ops::Range;

use body::{Body, Kind, Term};
pub use random::Random;
pub use twin::twin;

/// The items that a spec expects in its scope.
pub const OUTER_CONSTANTS: &str = "#[allow(dead_code)] mod outer {
    pub const GAIN: f32 = 0.3;
    pub const BIAS: i16 = -77;
    pub const MASK: u8 = 0xb5;
}";

const INTEGERS: &str =
    "u8 u8 u8 i8 i8 i8 u16 u16 i16 i16 i16 u32 u32 i32 i32 i32 u64 i64 u4 i4 u2 i2";
const FLOATS: &str = "f32 f32 f32 f32 f32 f32 f64 f64 f16 f16 bf16 bf16 f8e4m3fn f8e4m3fnuz \
                      f8e5m2 f8e5m2fnuz f4e2m1 f8e8m0";
const POLICIES: [(&str, &str); 3] = [
    (
        "round",
        "nearest_even nearest_even nearest_away toward_zero down up",
    ),
    (
        "clamp",
        "saturate saturate saturate saturate wrap wrap -127..=127 1..=100 0..=15 -1000..=70000",
    ),
    ("scaling", "divide reciprocal"),
];

/// The seeds in `QKERNEL_SEEDS`, or else `default`.
///
/// # Panics
/// If the variable is not a range.
pub fn seeds(default: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("QKERNEL_SEEDS") else {
        return default;
    };
    let range = text
        .split_once("..")
        .and_then(|(start, end)| Some(start.parse().ok()?..end.parse().ok()?));
    range
        .filter(|range| !range.is_empty())
        .expect("QKERNEL_SEEDS must be a range such as 1000..1300")
}

/// The source of one kernel, which is named `kernel` and its seed.
pub struct RandomSpec {
    /// What goes inside `#[qkernel(..)]`.
    pub attribute: String,
    /// The function.
    pub function: String,
}

impl RandomSpec {
    /// The spec of this seed.
    pub fn new(seed: u64) -> Self {
        let mut random = Random(seed);
        if seed % 4 == 3 {
            return quantised::spec(seed, &mut random);
        }
        if seed % 4 == 1 {
            return compound::spec(seed, random);
        }
        // Most operands share a dtype, as in real kernels. Saturating and widening idioms match
        // only then.
        let class = random.pick(&[INTEGERS, INTEGERS, FLOATS]);
        let main = distinct(&mut random, class);
        let mut keys = vec![format!("input = [{}]", main.join(", "))];
        keys.extend(
            POLICIES
                .map(|(key, all)| format!("{key} = [{}]", distinct(&mut random, all).join(", "))),
        );
        if random.one_in(20) {
            keys.push(format!("simd = {}", random.word("128 256 [128,512]")));
        }

        let mut arguments = Vec::new();
        let mut variables = Vec::new();
        for name in &["a", "b", "c", "d"][..random.pick(&[1, 1, 2, 2, 2, 3, 4])] {
            let is_main = variables.is_empty() || random.one_in(2);
            let dtypes = if is_main {
                main.clone()
            } else {
                vec![any_dtype(&mut random)]
            };
            let dtype = if is_main { "Input" } else { dtypes[0] };
            let kind = dtypes
                .iter()
                .map(|dtype| Kind::of(dtype))
                .max()
                .expect("a list is not empty");
            let (ty, kind) = match random.below(9) {
                0 if dtype != "bool" => (quantized(&mut random, dtype), Kind::Float),
                1..=3 if !variables.is_empty() => (format!("Param<{dtype}>"), kind),
                _ => (dtype.to_owned(), kind),
            };
            arguments.push(format!("{name}: {ty}"));
            variables.push(Term {
                text: (*name).to_owned(),
                kind,
            });
        }
        let dtype = if random.one_in(2) {
            "Input"
        } else {
            any_dtype(&mut random)
        };
        let output = if dtype != "bool" && random.one_in(6) {
            quantized(&mut random, dtype)
        } else {
            dtype.to_owned()
        };

        let body = Body { random, variables }.statements();
        let function = format!(
            "fn kernel{seed}({}) -> {output} {{\n{body}}}",
            arguments.join(", ")
        );
        Self {
            attribute: keys.join(", "),
            function,
        }
    }
}

/// Usually one word of `list`, and sometimes two.
fn distinct(random: &mut Random, list: &'static str) -> Vec<&'static str> {
    let first = random.word(list);
    let second = random.word(list);
    if first != second && random.one_in(12) {
        vec![first, second]
    } else {
        vec![first]
    }
}

fn any_dtype(random: &mut Random) -> &'static str {
    let class = if random.one_in(20) {
        "bool"
    } else {
        random.pick(&[INTEGERS, INTEGERS, FLOATS])
    };
    random.word(class)
}

fn quantized(random: &mut Random, dtype: &str) -> String {
    format!(
        "Quantized<{dtype}, {}>",
        random.word("f32 f32 f32 f32 f16 bf16 f64 f8e8m0 f8e4m3fn")
    )
}
