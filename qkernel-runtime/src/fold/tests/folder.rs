//! Sums, minima and maxima.

use std::vec;
use std::vec::Vec;

use super::samples::Type::{F32, F64, Signed, Unsigned};
use super::samples::{Memory, Samples, Spacing, Type, Value, instruction_sets, updated, widths};
use crate::fold::folder::Folder;
use crate::fold::tile::{MAX_TERMS, RUN};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Op {
    Sum,
    Products,
    Squares,
    Distances,
    AbsoluteDifferences,
    Min,
    Max,
    Magnitude,
}

macro_rules! sums {
    () => {
        Op::Sum | Op::Products | Op::Squares | Op::Distances | Op::AbsoluteDifferences
    };
}

#[derive(Clone, Copy, Debug)]
struct Case {
    op: Op,
    term: Type,
    total: Type,
    folder: Folder,
}

macro_rules! cases {
    ($($op:ident $term:expr, $total:expr => $make:ident $(<$($type:ty),*>)?;)*) => {
        &[$(Case {
            op: Op::$op,
            term: $term,
            total: $total,
            folder: Folder::$make$(::<$($type),*>)?(),
        }),*]
    };
}

/// One for each way to make partials, to join them and to store them.
const CASES: &[Case] = cases! {
    Sum F32, F32 => sum<f32, f32>;
    Sum F64, F64 => sum<f64, f64>;
    Sum Unsigned(1), Signed(4) => sum<u8, i32>;
    Sum Signed(1), Signed(8) => sum<i8, i64>;
    Sum Unsigned(2), Signed(8) => sum<u16, i64>;
    Sum Signed(2), Signed(16) => sum<i16, i128>;
    Sum Unsigned(4), Unsigned(16) => sum<u32, u128>;
    Sum Signed(4), Signed(8) => sum<i32, i64>;
    Sum Signed(8), Signed(16) => sum<i64, i128>;
    Sum Unsigned(8), Unsigned(16) => sum<u64, u128>;
    Products F32, F32 => sum_of_products<f32, f32>;
    Squares Unsigned(1), Signed(8) => sum_of_squares<u8, i64>;
    Products Signed(1), Signed(4) => sum_of_products<i8, i32>;
    Products Unsigned(2), Signed(8) => sum_of_products<u16, i64>;
    Products Signed(2), Signed(8) => sum_of_products<i16, i64>;
    Distances Unsigned(1), Signed(8) => sum_of_squared_differences<u8, i64>;
    Distances F32, F32 => sum_of_squared_differences<f32, f32>;
    AbsoluteDifferences Unsigned(1), Signed(8) => sum_of_distances<i64>;
    Min F32, F32 => min<f32>;
    Min Unsigned(1), Unsigned(1) => min<u8>;
    Min Unsigned(8), Unsigned(8) => min<u64>;
    Max F64, F64 => max<f64>;
    Max Signed(2), Signed(2) => max<i16>;
    Max Signed(16), Signed(16) => max<i128>;
    Magnitude F32, F32 => max_magnitude<f32>;
};

impl Case {
    fn identity(&self) -> Value {
        let sign = self.total.sign_bit();
        let bits = match (self.op, self.total) {
            (sums!(), _) | (Op::Max, Unsigned(_)) => 0,
            (Op::Min, Signed(_)) => sign - 1,
            (Op::Max, Signed(_)) => sign,
            // The greatest unsigned integer, or a NaN.
            _ => u128::MAX,
        };
        self.total.with_bits(bits)
    }

    fn value(&self, term: Value, factor: Value) -> Value {
        match (self.op, term, factor) {
            (Op::Products, Value::Int(a), Value::Int(b)) => Value::Int(a * b),
            (Op::Products, Value::F32(a), Value::F32(b)) => Value::F32(a * b),
            (Op::Squares, Value::Int(a), _) => Value::Int(a * a),
            (Op::Distances, Value::Int(a), Value::Int(b)) => Value::Int((a - b) * (a - b)),
            (Op::Distances, Value::F32(a), Value::F32(b)) => Value::F32((a - b) * (a - b)),
            (Op::AbsoluteDifferences, Value::Int(a), Value::Int(b)) => Value::Int((a - b).abs()),
            (Op::Magnitude, Value::F32(a), _) => Value::F32(a.abs()),
            _ => term,
        }
    }

    fn combine(&self, a: Value, b: Value) -> Value {
        let is_below = |a: Value, b: Value| a < b || (a == b && a.bits() > b.bits());
        match (self.op, a, b) {
            (sums!(), Value::Int(a), Value::Int(b)) => Value::Int(a + b),
            (sums!(), Value::F32(a), Value::F32(b)) => Value::F32(a + b),
            (sums!(), Value::F64(a), Value::F64(b)) => Value::F64(a + b),
            _ if a.is_nan() => b,
            (Op::Min, ..) if is_below(b, a) => b,
            (Op::Max | Op::Magnitude, ..) if is_below(a, b) => b,
            _ => a,
        }
    }

    /// The order of a float sum, which suits every other fold too.
    fn fold_run(&self, values: &[Value]) -> Value {
        let mut partials = [self.identity(); 32];
        for (i, &value) in values.iter().enumerate() {
            partials[i % 32] = self.combine(partials[i % 32], value);
        }
        for h in [16, 8, 4, 2, 1] {
            for j in 0..h {
                partials[j] = self.combine(partials[j], partials[j + h]);
            }
        }
        partials[0]
    }

    /// Folds lines as rows if `is_across`, and else as columns, onto their own totals as rows.
    fn check(&self, terms: &[Vec<Value>], factors: &[Vec<Value>], is_across: bool, how: Spacing) {
        let mut before = Vec::new();
        let mut expected = Vec::new();
        for (index, (terms, factors)) in terms.iter().zip(factors).enumerate() {
            let pairs = terms.iter().zip(factors);
            let values: Vec<_> = pairs.map(|(&a, &b)| self.value(a, b)).collect();
            let earlier = [self.identity(), values[values.len() / 2]][index % 2];
            before.push(earlier);
            expected.push(match is_across {
                true => self.fold_run(&values),
                false => values.iter().fold(earlier, |a, &b| self.combine(a, b)),
            });
        }
        let factor_spacing = match how {
            Spacing::Adjacent if terms.len().is_multiple_of(2) => Spacing::Backward,
            _ => how,
        };
        let terms = Memory::new(self.term, terms, is_across, how);
        let factors = Memory::new(self.term, factors, is_across, factor_spacing);
        let tile = terms.tile(&factors);
        for isa in instruction_sets() {
            // SAFETY: the tile describes live memory, and there is a total for each line.
            let totals = updated(self.total, &before, &|totals| unsafe {
                match is_across {
                    true => self.folder.across(isa, &tile, totals),
                    false => self.folder.down(isa, &tile, totals),
                }
            });
            let wrong = first_difference(&totals, &expected);
            let shape = (tile.rows, tile.columns);
            assert_eq!(wrong, None, "{isa} {shape:?} {how:?} {self:?}");
        }
    }

    /// Checks lines without special values, then some with. A single one can send a whole tile to
    /// another loop, so there are also tiles with only one such line.
    fn check_random(&self, samples: &mut Samples, lines: usize, length: usize, is_across: bool) {
        let apart = [Spacing::Apart, Spacing::Backward][samples.below(2)];
        let odd_one = samples.below(lines);
        for (special, how) in [
            (0..0, Spacing::Adjacent),
            (odd_one..odd_one + 1, apart),
            (0..lines, Spacing::Adjacent),
        ] {
            let mut line = |index| samples.line(length, special.contains(&index));
            let terms: Vec<_> = (0..lines).map(&mut line).collect();
            let factors: Vec<_> = match self.op {
                Op::Products | Op::Squares | Op::Distances | Op::AbsoluteDifferences => {
                    (0..lines).map(&mut line).collect()
                }
                _ => terms.clone(),
            };
            self.check(&terms, &factors, is_across, how);
        }
    }
}

fn first_difference(found: &[Value], expected: &[Value]) -> Option<(usize, Value, Value)> {
    let index = (0..expected.len()).find(|&i| found[i].bits() != expected[i].bits())?;
    Some((index, found[index], expected[index]))
}

#[test]
fn rows_of_every_length() {
    for case in CASES {
        let mut samples = Samples::new(case.term);
        for columns in widths() {
            // Enough for the loops that take 16 rows, then 4, then 1.
            let is_short = columns <= 32 && columns.is_power_of_two();
            let rows = if is_short { 37 } else { 5 };
            case.check_random(&mut samples, rows, columns, true);
        }
        case.check_random(&mut samples, 22, 32, true);
        // Enough tiny rows to be transposed, in more than one part.
        for columns in 1..=4 {
            case.check_random(&mut samples, 1025, columns, true);
        }
        case.check_random(&mut samples, 1, RUN - 1, true);
    }
}

#[test]
fn columns_of_every_count() {
    for case in CASES {
        let mut samples = Samples::new(case.term);
        for columns in widths() {
            let rows = 1 + samples.below(26);
            case.check_random(&mut samples, columns, rows, false);
        }
        // Enough narrow rows to be joined.
        for columns in [1, 3, 16] {
            case.check_random(&mut samples, columns, 301, false);
        }
        // More than the buffer of partials holds.
        case.check_random(&mut samples, 1100, 16, false);
    }
}

#[test]
fn the_most_terms_do_not_overflow() {
    for case in CASES {
        let bits = match (case.op, case.term) {
            (sums!(), Signed(_)) => case.term.sign_bit(),
            (sums!(), Unsigned(_)) => u128::MAX,
            _ => continue,
        };
        let line = [vec![case.term.with_bits(bits); MAX_TERMS]];
        case.check(&line, &line, true, Spacing::Adjacent);
        case.check(&line, &line, false, Spacing::Repeated);
    }
}

#[test]
fn totals_start_and_merge() {
    for case in CASES {
        let folder = case.folder;
        assert_eq!(folder.term_bytes, case.term.bytes());
        assert_eq!(folder.total_bytes, case.total.bytes());
        let is_sum = matches!(case.op, sums!());
        assert_eq!(folder.is_ordered, is_sum && matches!(case.term, F32 | F64));

        let mut samples = Samples::new(case.term);
        for count in [0, 1, 15, 16, 300] {
            let mut total = |_| {
                let term = samples.line(1, true)[0];
                case.value(term, term)
            };
            let earlier: Vec<_> = (0..count).map(&mut total).collect();
            let later: Vec<_> = (0..count).map(&mut total).collect();
            let later_bytes = case.total.encode(&later);
            let pairs = earlier.iter().zip(&later);
            let expected: Vec<_> = pairs.map(|(&a, &b)| case.combine(a, b)).collect();
            let identities = vec![case.identity(); count];
            for isa in instruction_sets() {
                // SAFETY: there are `count` totals.
                let started = updated(case.total, &earlier, &|totals| unsafe {
                    folder.start(isa, totals, count);
                });
                assert_eq!(first_difference(&started, &identities), None, "{case:?}");
                // SAFETY: there are `count` totals on both sides.
                let merged = updated(case.total, &earlier, &|totals| unsafe {
                    folder.merge(isa, totals, later_bytes.as_ptr(), count);
                });
                assert_eq!(first_difference(&merged, &expected), None, "{isa} {case:?}");
            }
        }
    }
}
