//! Reductions, and what they ask of a group.

use super::machine::{assert_kernel, lower};

#[test]
fn each_reduction_gives_its_value() {
    let source = "fn k(x: i8) -> (Reduced<[i64; 6]>, Reduced<[f32; 2]>) {
        let integers = [x.reduce_sum(), x.reduce_min(), x.argmax(), x.reduce_min_by_key(x.abs()),
                        (x > 0).reduce_sum(), group_len()];
        (integers, [x.reduce_mean(), (x * 0.5).reduce_max_by_key(-x)])
    }";
    let expected = ([7, -6, 1, -1, 2, 4], [1.75_f32, -3.0]);
    assert_kernel("", source, &[-1_i8, 7, 7, -6], &[expected; 4]);
}

#[test]
fn a_reduction_may_use_an_earlier_one() {
    let source = "fn k(x: f32) -> f32 {
        let centred = x - x.reduce_max();
        if group_len() > 1 { centred.reduce_sum() + group_index() } else { 0.0 }
    }";
    assert_kernel("", source, &[1.0_f32, 4.0, 2.0], &[-5.0_f32, -4.0, -3.0]);
}

#[test]
fn a_nested_function_hides_the_group() {
    let source = "fn k(x: u8) -> u8 { fn group_index() -> u8 { 3 } x + group_index() }";
    assert_kernel("", source, &[1_u8], &[4_u8]);
    assert_eq!(lower("", source).unwrap().0.grouping, None);
}

#[test]
fn the_longest_group_and_the_empty_one() {
    for (keys, body, longest, allows_empty) in [
        ("", "1", 1 << 40, true),
        (
            "",
            "n.reduce_sum() + x.reduce_mean() + x.reduce_min()",
            1 << 40,
            true,
        ),
        ("", "n.reduce_mean()", 1 << 40, false),
        ("", "n.reduce_max()", 1 << 40, false),
        ("group = all", "x.argmin()", 1 << 40, false),
        ("", "x.reduce_max_by_key(x)", 1 << 40, false),
        (
            "",
            "let sum: u64 = n.reduce_sum(); group_index().reduce_sum()",
            (1 << 31) - 1,
            true,
        ),
        (
            "group = 4",
            "[1, 2, 3, 4][group_index()].reduce_sum()",
            4,
            true,
        ),
    ] {
        let source = format!("fn k(n: u32, x: f32) -> Reduced<f32> {{ {body} }}");
        let grouping = lower(keys, &source).unwrap().0.grouping.unwrap();
        assert_eq!(grouping.longest, longest, "{body}");
        assert_eq!(grouping.allows_empty, allows_empty, "{body}");
    }
}

#[test]
fn a_block_format_lowers() {
    let source = "fn to_q4_0(x: [f32; 2]) -> (u8, Reduced<f16>) {
        let [a, b] = x.map(|v| v.reduce_max_by_key(v.abs()));
        let peak = if b.abs() > a.abs() { b } else { a };
        let d = (if peak == 0.0 { 0.0 } else { peak }) / -8.0;
        let inverse = if d == 0.0 { 0.0 } else { 1.0 / d };
        let [low, high] = x.map(|v| ((v * inverse + 8.5) as u8).min(15));
        (low | high << 4, d)
    }";
    let one = 0x3c00_u16;
    let elements = [[1.0_f32, -8.0], [7.6, 0.0]];
    assert_kernel(
        "group = 16",
        source,
        &elements,
        &[(0x09_u8, one), (0x8f, one)],
    );
}
