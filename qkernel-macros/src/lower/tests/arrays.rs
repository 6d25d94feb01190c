//! Arrays, tuples, tables and closures.

use super::machine::{assert_kernel, lower};

case! {
    fn entries_are_assigned_where_the_arm_is_taken(p: [u8; 3], n: u8) -> ([u16; 3], u8) {
        let mut rows = [[0_u16; 3]; 2];
        let mut pair = (n, 0);
        for c in 0..p.len() {
            if p[c] > n {
                rows[1][2 - c] += p[c] as u16 * 2;
                pair.1 += 1;
            }
        }
        [rows[0][0], _, rows[0][2]] = rows[1];
        (rows[(n & 1) as usize], pair.1)
    }
}

case! {
    fn patterns_unpack_and_match(p: [u8; 4]) -> ([u8; 2], u8) {
        const ENDS: [u8; 2] = [0, 255];
        let [first, middle @ .., last] = p;
        let kind = match ([first, last], middle[0] > 9) {
            (ENDS, _) => 1,
            ([0..=127, v], true) | ([v, 255], false) => v / 2,
            ([128..=255, ..], _) => 3,
            (.., false) => 4,
        };
        (middle, kind)
    }
}

case! {
    fn closures_capture_what_they_see(p: [f32; 3], gain: f32) -> [f32; 3] {
        fn square(v: f32) -> f32 { v * v }
        let mut offset = gain;
        let shift = move |v: f32| v + offset;
        offset *= 2.0;
        let both = |(a, b): (f32, f32)| -> f32 {
            if a < 0.0 {
                return b;
            }
            shift(a) * gain
        };
        let gain = offset;
        p.map(f32::abs).map(square).map(|v| both((v - 9.0, gain)))
    }
}

case! {
    fn sums_go_from_left_to_right(a: [f32; 4], b: [f32; 4]) -> [f32; 3] {
        let dot: f32 = a.iter().zip(b).map(|(x, y)| x * y).sum();
        let weighted = b.iter().enumerate().rev().map(|(i, v)| i as f32 * v).sum::<f32>();
        [a.iter().sum(), dot, weighted]
    }
}

case! {
    fn from_fn_finds_its_length(p: [u8; 4]) -> ([u8; 4], [u8; 3]) {
        fn ends(p: [u8; 5]) -> u8 { p[0] ^ p[4] }
        let [a, b] = core::array::from_fn(|i| p[2 * i]);
        let grid: [[u8; 2]; 2] = std::array::from_fn(|i| core::array::from_fn(|j| p[2 * j + i]));
        let fixed = core::array::from_fn::<u8, 3, _>(|i| p[i]);
        let mut late = core::array::from_fn(|i| p[3 - i]);
        late[0] = late[1] ^ ends(core::array::from_fn(|i| p[i % 3]));
        if late[0] > 99 {
            return (late, [a, b, grid[0][1]]);
        }
        (late, core::array::from_fn(|i| fixed[2 - i]).map(|v| v / 2))
    }
}

case! {
    fn a_palette_is_a_table_for_each_column(n: u8) -> [u8; 2] {
        const PALETTE: [[u8; 2]; 6] = [[1, 2], [3, 4], [5, 6], [7, 8], [9, 10], [11, 12]];
        PALETTE[(n % 6) as usize]
    }
}

case! {
    fn an_untaken_arm_is_not_checked(q: [u8; 4], s: [u8; 12]) -> [i32; 8] {
        core::array::from_fn(|j| {
            let (scale, low) = if j < 4 {
                (s[j] & 63, s[j + 4] & 63)
            } else {
                (s[j + 4] & 15 | s[j - 4] >> 6 << 4, s[j + 4] >> 4 | s[j] >> 6 << 4)
            };
            scale as i32 * ((q[j / 2] >> (j % 2 * 4)) & 15) as i32 - low as i32
        })
    }
}

#[test]
fn a_table_is_indexed_and_passed_on() {
    let source = "fn k([a, _]: [u8; 2], table: Param<[i16; 3]>) -> [i32; 3] {
        fn at(table: &[i32], index: u8) -> i32 { table[index % 3] }
        [at(&table, a), table[2], table.iter().sum()]
    }";
    let table = [-5_i16, 70, 900];
    let elements = [([4_u8, 0], table), ([9, 0], table)];
    assert_kernel("", source, &elements, &[[70, 900, 965], [-5, 900, 965]]);
}

#[test]
fn a_large_table_is_not_read_entry_by_entry() {
    let source = "fn k(x: u16, table: Param<[f16; 65536]>) -> f32 {
        fn at(table: &[f16; 65536], index: u16) -> f32 { table[index] }
        at(&table, x) + table.len()
    }";
    let (body, _) = lower("", source).unwrap();
    assert!(body.graph.nodes().len() < 10);
}

#[test]
fn each_result_is_stored_by_its_own_rule() {
    let source = "fn k(x: f32) -> ([i8; 2], i8, Quantized<u8>, f32) { ([x, -x], x, x, x) }";
    let element = (150.5_f32, (2.0_f32, 7_u8));
    let expected = (([100_i8, -9], [127_u8, 83]), 150.5_f32);
    assert_kernel(
        "clamp = -9..=100, round = up",
        source,
        &[element],
        &[expected],
    );
}

case! {
    fn a_final_cast_may_stay_where_it_changes_nothing(p: [u8; 2]) -> ([u8; 2], u16) {
        (p.map(|v| (v as u32 * 3 / 4) as u8), p[0] as u16)
    }
}
