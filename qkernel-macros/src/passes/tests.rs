//! What each pass makes of a small program, and division on every value of a range.

use super::{divide, idioms, minifloat, optimise, simplify};
use crate::ir::{Constant, Graph, Lane, Level, Op, Origin, Program, Range, Round, Type};
use crate::tests::code;
use crate::tests::interpreter::{Operands, run};

#[track_caller]
fn assert_gives(pass: fn(&Program) -> Program, function: &str, expected: &[&str]) {
    assert_eq!(
        pass(&code("", function).reference.program)
            .to_string()
            .lines()
            .collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn simplify_drops_idle_work() {
    let expected = [
        "%0: 0..=255 = port 0",
        "%2: 0..=1020 = shl %0, 2",
        "store %2",
    ];
    assert_gives(
        simplify::run,
        "fn k(x: u8) -> u16 { (4 * x.min(300) + 0).abs() }",
        &expected,
    );
}

#[test]
fn divide_multiplies_by_a_reciprocal() {
    let expected = [
        "%0: 0..=255 = port 0",
        "%2: 0..=52275 = mul %0, 205",
        "%4: 0..=25 = shr %2, 11",
        "store %4",
    ];
    assert_gives(divide::run, "fn k(x: u8) -> u8 { x / 10 }", &expected);
}

#[test]
fn minifloat_decodes_bf16_by_a_shift() {
    let expected = [
        "%0: 0..=65535 = port 0",
        "%2: 0..=4294901760 = shl %0, 16",
        "%3: f32 = from_bits %2",
        "store %3",
    ];
    assert_gives(minifloat::run, "fn k(x: bf16) -> f32 { x }", &expected);
}

#[test]
fn idioms_find_an_average() {
    let expected = [
        "%0: 0..=255 = port 0",
        "%1: 0..=255 = port 1",
        "%2: 0..=255 = average<u8> %0, %1",
        "store %2",
    ];
    assert_gives(
        idioms::run,
        "fn k(a: u8, b: u8) -> u8 { (a + b + 1) >> 1 }",
        &expected,
    );
}

const ROUNDS: [Round; 5] = [
    Round::NearestEven,
    Round::NearestAway,
    Round::TowardZero,
    Round::Down,
    Round::Up,
];

/// Operands this small divide in `f64` without reaching a tie or a whole number by mistake.
fn assert_divides(lane: Lane, divisor: i128, dividends: impl Iterator<Item = i128> + Clone) {
    for op in ROUNDS.map(Op::Quotient).into_iter().chain([Op::Rem]) {
        let mut graph = Graph::default();
        let origin = Origin::Port {
            port: 0,
            channel: 0,
        };
        let input = graph.add(
            Op::Read {
                level: Level::Element,
                origin,
                lane,
                range: Some(lane.range()),
            },
            Type::Int,
            &[],
        );
        let result = graph.with(op.clone(), input, divisor);
        let program = optimise(&Program {
            graph,
            results: vec![result],
        });
        assert!(
            program.graph.nodes().iter().all(|node| node.op != op),
            "a division is left in\n{program}"
        );
        for dividend in dividends
            .clone()
            .filter(|&dividend| Range::new(dividend, dividend).fits(lane))
        {
            let expected = match op {
                _ if divisor == 0 => 0,
                Op::Quotient(round) => round.apply(dividend as f64 / divisor as f64) as i128,
                _ => dividend % divisor,
            };
            let actual = run(
                &program,
                &Operands::from([(origin, Constant::Int(dividend.into()))]),
            );
            assert_eq!(
                actual,
                Ok(vec![Constant::Int(expected.into())]),
                "{op:?} of {dividend} and {divisor} by\n{program}"
            );
        }
    }
}

#[test]
fn every_byte_divides_by_every_constant() {
    for lane in Lane::all().filter(|lane| lane.bytes == 1) {
        (-130..=260).for_each(|divisor| assert_divides(lane, divisor, -128..=255));
    }
}

/// A reciprocal's error is greatest at the ends of the range, beside a multiple of the divisor or a
/// tie.
#[test]
fn wide_lanes_divide_at_their_hardest_values() {
    for lane in [Lane::I16, Lane::U16, Lane::I32, Lane::U32] {
        let most = lane.range().hi.magnitude() as i128;
        for divisor in (2..60).chain([
            -1,
            -6,
            -7,
            127,
            255,
            641,
            1000,
            32767,
            65535,
            most / 3,
            most - 1,
            most,
            most + 2,
        ]) {
            let last = 2 * (most / divisor);
            let halves = [
                -last - 1,
                -last,
                1 - last,
                -1,
                0,
                1,
                3,
                last - 1,
                last,
                last + 1,
            ];
            let centres = halves
                .map(|half| half * divisor / 2)
                .into_iter()
                .chain([most, -most]);
            assert_divides(
                lane,
                divisor,
                centres.flat_map(|centre| centre - 1..=centre + 1),
            );
        }
    }
}
