//! Arrays, tables and the patterns of pixel and block kernels, which random specs seldom meet.

use qkernel_random_specs::Random;

use super::random_specs::check;
use super::{code, kernel};
use crate::machine::{Kind, Task};

#[track_caller]
fn assert_keeps_results(attribute: &str, function: &str, random: &mut Random) {
    for map in kernel(attribute, function).maps {
        assert!(map.exact.is_ok(), "no vector code for {function}");
        check(&map, random).unwrap_or_else(|problem| panic!("{function}\n{problem}"));
    }
}

#[test]
fn tables_of_every_width() {
    let attribute = "input = [bool, u8, i8, u16, i16, f16, i32, u64, f32, f64], output = [u8, f64]";
    for (len, index) in [(16, "x & 15"), (256, "x"), (40, "x % 40")] {
        let body = format!("if x > 9 {{ t[{index}] }} else {{ t[3] }}");
        let function = format!("fn k(x: u8, t: Param<[Input; {len}]>) -> Output {{ {body} }}");
        assert_keeps_results(attribute, &function, &mut Random(len));
    }
}

#[test]
fn sums_of_products() {
    let factors = "1 2 77 512 9798 19235 32767 32768 38470 65534 65535 1220542 -32768 m[0] m[1] w";
    let values = "p[0] p[1] p[2] (p[0]>>2) (p[1]-128) s[0] s[1] b u";
    let operands = "p: [u8; 3], s: [i16; 2], b: i8, u: u16, m: Param<[i16; 2]>, w: Param<u8>";
    for seed in 0..150 {
        let random = &mut Random(seed);
        let mut sum = random.word("0 16384 w").to_owned();
        for _ in 0..2 + random.below(4) {
            let term = [random.word(values), random.word(factors)].join(" * ");
            sum = format!("{sum} {} {term}", random.word("+ + -"));
        }
        let result = random.word("u8 i16 i32");
        let shift = random.word("0 8 15");
        let function = format!("fn k({operands}) -> {result} {{ ({sum}) >> {shift} }}");
        assert_keeps_results("clamp = [saturate, wrap]", &function, random);
    }
}

#[test]
fn fixed_point_products() {
    for seed in 0..300 {
        let random = &mut Random(seed);
        let count = 1 + random.below(16);
        let half = 1 << (count - 1);
        let addend = half * random.pick(&[0, 1, 1, 2, 257, -1, -6]) + random.pick(&[0, 0, 0, 1]);
        let factor = random.word("3 255 11682 -9241 32767 -32768 40000 y w");
        let operands = format!(
            "x: {}, y: i16, w: Param<u8>",
            random.word("u8 i8 i16 u16 u4")
        );
        let body = format!("(x * {factor} + {addend}) >> {count}");
        assert_keeps_results("", &format!("fn k({operands}) -> i32 {{ {body} }}"), random);
    }
}

#[test]
fn several_results_with_estimates_and_constant_rows() {
    let functions = [
        "fn k(p: [u8; 3], m: Param<[f32; 9]>) -> [u8; 3] {
            core::array::from_fn(|c| m[3 * c] * p[0] + m[3 * c + 1] * p[1] + m[3 * c + 2] * p[2])
        }",
        "fn k(x: f32, y: f32) -> (f32, Quantized<i8>, u64) {
            (x.hypot(y), y.atan2(x), f64::to_bits(x))
        }",
        "fn k(q: [u8; 4], s: [u8; 8], d: [f16; 2]) -> [f32; 4] {
            core::array::from_fn(|j| d[0] * (s[j] & 63) * (q[j] >> 4) - d[1] * (s[j + 4] >> 2))
        }",
    ];
    for function in functions {
        assert_keeps_results("", function, &mut Random(1));
    }
}

/// Enough values are live here that the step is reordered, and stores come early.
#[test]
fn a_store_follows_the_loads_that_it_may_overwrite() {
    let function = "fn k(p: [f32; 24]) -> [f32; 24] { core::array::from_fn(|c| p[23 - c] * 3.0) }";
    let schedule = code("", function).exact.ok().expect("vector code");
    let mut stored = Vec::new();
    let mut loads_after_a_store = 0;
    for statement in schedule.step_statements() {
        match statement.task {
            Task::Store(store) => stored.push(schedule.stores[store].channel),
            Task::Define(value) => {
                if let Kind::Load(place, _) = schedule.instructions[value].kind {
                    assert!(!stored.contains(&place.channel));
                    loads_after_a_store += usize::from(!stored.is_empty());
                }
            }
        }
    }
    assert!(loads_after_a_store > 0);
}

#[test]
fn channels_are_alike_only_if_one_formula_keeps_each_to_itself() {
    let is_alike = |body: &str| {
        let operands = "a: [u8; 2], b: [i16; 2], t: Param<[u8; 256]>, w: Param<f32>";
        code("", &format!("fn k({operands}) -> [f32; 2] {{ {body} }}")).treats_channels_alike
    };
    assert!(is_alike(
        "[t[a[0]] * w + b[0] + t[1], t[a[1]] * w + b[1] + t[1]]"
    ));
    assert!(!is_alike("[a[1], a[0]]"));
    assert!(!is_alike("[a[0], a[0]]"));
    assert!(!is_alike("[a[0], b[1]]"));
    assert!(!is_alike("[a[0] * t[0], a[1] * t[1]]"));
    assert!(!is_alike("[a[0] + b[1], a[1] + b[0]]"));
}
