//! The inner loops of the headline kernels, so that a silent fall back to slower code fails a test.

use super::code;
use crate::machine::Kind;

/// Work on params alone is not among the instructions, so this checks that it is hoisted too.
#[track_caller]
fn assert_loop(attribute: &str, function: &str, expected: &str) {
    let Ok(schedule) = code(attribute, function).exact else {
        panic!("no vector code for {function}")
    };
    let names = schedule.step.iter().filter_map(|&value| {
        let instruction = &schedule.instructions[value];
        match instruction.kind {
            Kind::Splat(_) | Kind::Param(_) => None,
            Kind::Load(_, load) => Some(load.name(instruction.bytes)),
            _ => Some(schedule.mnemonic(value)),
        }
    });
    assert_eq!(
        names.collect::<Vec<_>>().join(" "),
        expected,
        "in\n{schedule}"
    );
}

#[test]
fn dequantize_widens_while_loading() {
    assert_loop(
        "",
        "fn k(x: Quantized<u8>) -> f32 { x }",
        "load_u8_32 sub_32 i32_to_f32 mul_f32",
    );
    assert_loop(
        "",
        "fn k(x: Quantized<i8, f16>) -> f16 { x }",
        "load_i8_32 sub_32 i32_to_f32 mul_f32 narrow_f32",
    );
}

#[test]
fn quantize_adds_the_zero_point_between_its_packs() {
    let function = "fn k(x: f32) -> Quantized<u8> { x }";
    // The second pack is the zero point's, whose order of lanes cannot be kept in a buffer.
    let rest = "f32_to_i32_bounded_by<nearest_even> pack_loose_i32_i16 \
 pack_loose_i32_i16 add_sat_i16 pack_loose_i16_u8";
    assert_loop("", function, &format!("load div_f32 {rest}"));
    assert_loop(
        "scaling = reciprocal",
        function,
        &format!("load mul_f32 {rest}"),
    );
}

#[test]
fn saturating_arithmetic_is_one_instruction() {
    assert_loop(
        "",
        "fn k(a: u8, b: u8) -> u8 { a + b }",
        "load load add_sat_u8",
    );
    assert_loop(
        "",
        "fn k(a: i16, b: i16) -> i16 { a - b }",
        "load load sub_sat_i16",
    );
}

#[test]
fn wrapping_arithmetic_stays_in_its_lanes() {
    assert_loop(
        "clamp = wrap",
        "fn k(a: i16, b: i16) -> i16 { a * b }",
        "load load mul_16",
    );
}

#[test]
fn a_codebook_of_sixteen_is_a_shuffle() {
    let entries: Vec<String> = (0..16)
        .map(|code| format!("{:?}", f64::from(code - 7).powi(3) / 512.0))
        .collect();
    let body = format!(
        "const CODEBOOK: [f32; 16] = [{}]; CODEBOOK[x] * scale",
        entries.join(", ")
    );
    let function = format!("fn k(x: u4, scale: Param<f32>) -> f32 {{ {body} }}");
    assert_loop("", &function, "load_u8_32 lookup16_32<table of 16> mul_f32");
}

#[test]
fn work_on_params_leaves_the_loop() {
    assert_loop(
        "",
        "fn k(x: f32, variance: Param<f32>) -> f32 { x * (variance + 1e-5).rsqrt() }",
        "load mul_f32",
    );
}

#[test]
fn products_of_bytes_are_added_in_pairs() {
    assert_loop(
        "",
        "fn k(p: [u8; 4]) -> i32 { 9798 * p[0] - 19235 * p[1] + (p[2] << 9) + p[3] }",
        "load load load load pair_u8 dot_pairs_i16 pair_u8 dot_pairs_i16 add_32",
    );
}

#[test]
fn a_rounded_product_stays_in_16_bits() {
    assert_loop(
        "",
        "fn k(x: i8) -> i16 { (x * 11682 + (128 << 14) + 8192) >> 14 }",
        "load_i8_16 mul_round_i16 add_16",
    );
}

#[test]
fn a_block_scale_leaves_the_loop_and_a_step_fits_the_block() {
    let function = "fn k(q: u8, d: f16) -> [f32; 2] { [((q & 15) - 8) * d, ((q >> 4) - 8) * d] }";
    let schedule = code("", function).constant_rows.expect("an alternative");
    let in_loop: Vec<String> = schedule
        .step
        .iter()
        .map(|&v| schedule.mnemonic(v))
        .collect();
    assert!(!in_loop.concat().contains("f16"), "{schedule}");
    assert_eq!(schedule.unit, 4);
    assert!(
        code("", "fn k(a: f16, b: f16) -> f16 { a * b }")
            .constant_rows
            .is_none()
    );
}
