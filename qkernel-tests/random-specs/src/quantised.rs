//! Sums and products that are rounded to a byte, for which the compiler has cheaper formulas.

use super::{Random, RandomSpec};

const OPERANDS: &str = "Quantized<u8> Quantized<u8> Quantized<i8> Quantized<i8,f16> \
                        Quantized<u4> Quantized<i16> Quantized<i32> u8 i8 i16 f32";
const RESULTS: &str =
    "Quantized<u8> Quantized<u8> Quantized<i8> Quantized<i8,f16> Quantized<i4> u8 i8";
const LEAVES: &str = "a a a b b b gain gain 0.5 0.3 3.0 (-1.7) 255.0 1e-3";

pub fn spec(seed: u64, random: &mut Random) -> RandomSpec {
    let round = random.word("nearest_even nearest_even nearest_away");
    let clamp = random.word("saturate saturate -127..=127 1..=100");
    let scaling = random.word("divide reciprocal");
    let a = random.word(OPERANDS);
    let b = random.word(OPERANDS);
    let result = random.word(RESULTS);
    let body = format!(
        "a * 1.0 {} {}",
        random.word("+ + - *"),
        expression(random, 2)
    );
    RandomSpec {
        attribute: format!("round = {round}, clamp = {clamp}, scaling = {scaling}"),
        function: format!(
            "fn kernel{seed}(a: {a}, b: {b}, gain: Param<f32>) -> {result} {{\n    {body}\n}}"
        ),
    }
}

fn expression(random: &mut Random, depth: usize) -> String {
    if depth == 0 || random.one_in(3) {
        return random.word(LEAVES).to_owned();
    }
    let left = expression(random, depth - 1);
    let right = expression(random, depth - 1);
    match random.below(8) {
        0 => format!("({left} / {})", random.word("gain 3.0 255.0")),
        1 => format!("(-{left})"),
        _ => format!("({left} {} {right})", random.word("+ - *")),
    }
}
