//! The reductions.

use qkernel_runtime::prelude::*;

use crate::sum::ordered_sum;
use crate::support::{Random, Trio, assert_refused, each_isa};

const COLUMNS: Granularity = Granularity::PerLine { axis: 0 };

#[test]
#[cfg(not(target_family = "wasm"))]
fn a_row_has_the_same_sum_alone_in_a_batch_and_on_threads() -> Result<(), Error> {
    let cycle = [1e8_f32, 1.0, -1e8, 0.5].into_iter().cycle();
    let row: Vec<f32> = cycle.take(4099).collect();
    let expected = ordered_sum(&row);
    let batch = row.repeat(300);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(4)
        .build()
        .unwrap();
    for options in each_isa().chain([Options::new().threads(Threads::Pool(&pool))]) {
        let mut alone = 0.0_f32;
        ops::reduce_sum_with(&options, &row, &mut alone)?;
        assert_eq!(alone, expected);
        let mut sums = [0.0_f32; 300];
        ops::reduce_sum_with(&options, View::new(&batch, &[300, 4099])?, &mut sums)?;
        assert_eq!(sums, [expected; 300]);
    }
    Ok(())
}

#[test]
fn a_long_column_of_ones_does_not_stall_at_two_to_the_24() -> Result<(), Error> {
    let ones = vec![1.0_f32; 2 * ((1 << 24) + 8)];
    let x = View::new(&ones, &[(1 << 24) + 8, 2])?;
    let trio = Trio::default();
    for options in [Options::new(), trio.options()] {
        let mut sums = [0.0_f32; 2];
        ops::reduce_sum_with(&options.group(COLUMNS), x, &mut sums)?;
        assert_eq!(sums, [16_777_224.0; 2]);
    }
    assert!(trio.was_used());
    Ok(())
}

#[test]
fn integers_are_summed_exactly() -> Result<(), Error> {
    let mut signed = 0_i64;
    ops::reduce_sum(&[i64::MAX, i64::MAX, i64::MIN, -5], &mut signed)?;
    assert_eq!(signed, i64::MAX - 6);
    let mut unsigned = [0_u64; 2];
    ops::reduce_sum(View::new(&[u64::MAX, 1, 7, 8], &[2, 2])?, &mut unsigned)?;
    assert_eq!(unsigned, [u64::MAX, 15]);

    let bytes = Random(1).bytes(70_001);
    let total: u64 = bytes.iter().copied().map(u64::from).sum();
    let mut mean = 0.0_f32;
    ops::reduce_mean(&bytes, &mut mean)?;
    assert_eq!(mean, total as f32 / 70_001.0);
    Ok(())
}

#[test]
fn halves_are_added_in_f32_and_rounded_once() -> Result<(), Error> {
    let ones = vec![bf16::ONE; 1001];
    let mut wide = 0.0_f32;
    ops::reduce_sum(&ones, &mut wide)?;
    assert_eq!(wide, 1001.0);
    let mut narrow = bf16::ZERO;
    ops::reduce_sum(&ones, &mut narrow)?;
    assert_eq!(narrow.to_f32(), 1000.0);
    let mut mean = f16::ZERO;
    ops::reduce_mean(&[f16::MAX; 9], &mut mean)?;
    assert_eq!(mean, f16::MAX);
    Ok(())
}

#[test]
fn extremes_ignore_nan_and_give_the_first_position() -> Result<(), Error> {
    const NAN: f32 = f32::NAN;
    let rows = [
        [2.0, 7.0, 7.0, 1.0],
        [2.0, NAN, 9.0, NAN],
        [0.0, -0.0, 0.0, -0.0],
        [NAN; 4],
    ];
    let x = View::new(rows.as_flattened(), &[4, 4])?;
    for options in each_isa() {
        let mut places = [9_i64; 4];
        ops::argmax_with(&options, x, &mut places)?;
        assert_eq!(places, [1, 2, 0, 0]);
        ops::argmin_with(&options, x, &mut places)?;
        assert_eq!(places, [3, 0, 0, 0]);
        ops::argmax_with(&options.group(COLUMNS), x, &mut places)?;
        assert_eq!(places, [0, 0, 1, 0]);

        let mut values = [5.0_f32; 4];
        ops::reduce_max_with(&options, x, &mut values)?;
        assert_eq!(format!("{values:?}"), "[7.0, 9.0, 0.0, NaN]");
        ops::reduce_min_with(&options, x, &mut values)?;
        assert_eq!(format!("{values:?}"), "[1.0, 2.0, -0.0, NaN]");
    }
    Ok(())
}

#[test]
fn an_empty_group_has_a_value_or_is_refused() -> Result<(), Error> {
    let none = View::<f32>::new(&[], &[2, 0])?;
    let mut values = [5.0_f32; 2];
    ops::reduce_sum(none, &mut values)?;
    assert_eq!(values, [0.0; 2]);
    ops::reduce_max(none, &mut values)?;
    assert!(values.iter().all(|value| value.is_nan()));

    let mut places = [9_i64; 2];
    assert_refused(ops::argmax(none, &mut places), "no elements");
    assert_eq!(places, [9; 2]);
    Ok(())
}

#[test]
fn bad_calls_write_nothing() -> Result<(), Error> {
    let x = View::new(&[1.0_f32; 6], &[2, 3])?;
    let mut values = [7.0_f32; 3];
    assert_refused(ops::reduce_sum(x, &mut values), "`output` has shape [3]");
    let flags = View::from(&[true; 3][..]).into_dyn();
    let refusal = "`reduce_mean` is not declared";
    assert_refused(ops::reduce_mean(flags, &mut values[..1]), refusal);
    assert_eq!(values, [7.0; 3]);
    Ok(())
}

#[test]
fn results_may_lie_at_any_address() -> Result<(), Error> {
    let x = View::new(&[1.0_f32, 7.0, 3.0, 9.0, 2.0, 4.0], &[2, 3])?;
    for start in 0..8 {
        let mut room = [0_u8; 24];
        let bytes = &mut room[start..][..16];
        ops::argmax(x, ViewMut::<i64>::from_bytes(bytes, &[2])?)?;
        assert_eq!(bytes, [1_i64, 0].map(i64::to_ne_bytes).as_flattened());
        let bytes = &mut bytes[..8];
        ops::reduce_sum(x, ViewMut::<f32>::from_bytes(bytes, &[2])?)?;
        assert_eq!(bytes, [11.0, 15.0].map(f32::to_ne_bytes).as_flattened());
    }
    Ok(())
}
