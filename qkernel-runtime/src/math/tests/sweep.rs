//! Long runs: every `f32` for one argument, and a large sample for two.

use std::vec::Vec;
use std::{env, format, println};

use super::accuracy::{Worst, steps, unit_in_last_place};
use super::functions::{Arguments, Function};
use super::inputs::sample;
use crate::isa::Isa;

/// So many consecutive floats are near enough for a parabola to follow most functions.
const RUN: usize = 256;
/// How far from the oracle, relatively, the parabola may be where it is tested.
const PARABOLA_TOLERANCE: f64 = 1e-10;
/// Far more than the parabola's error, in units in the last place.
const MARGIN: f64 = 0.01;
/// Rounding alone comes near this, so lesser errors are not worth a second look.
const USUAL_ERROR: f64 = 0.6;

/// The functions of this arity that `QKERNEL_SWEEP` lists, or all of them.
fn chosen(arity: usize) -> impl Iterator<Item = Function> {
    let list = env::var("QKERNEL_SWEEP").ok();
    Function::of_arity(arity).filter(move |function| {
        let name = format!("{function:?}").to_lowercase();
        let lists_it = |list: &str| list.split(',').any(|each| each == name);
        list.as_deref().is_none_or(lists_it)
    })
}

/// Whether a run is surely within bounds and no worse than `worst`, judged by a parabola through
/// three values of the oracle. That spares nearly all of its calls.
fn is_unremarkable(function: Function, inputs: &[Arguments], results: &[f32], worst: f64) -> bool {
    const HALF: usize = RUN / 2 - 1;

    let [first, middle, last] = [0, HALF, 2 * HALF].map(|at| function.oracle(inputs[at]));
    let end = function.oracle(inputs[RUN - 1]);
    if first.is_nan() && end.is_nan() {
        return results.iter().all(|result| result.is_nan());
    }
    if first.is_infinite() && first == end {
        return results.iter().all(|&result| f64::from(result) == first);
    }
    let parabola = |at: i32| {
        let t = f64::from(at - HALF as i32) * (1.0 / HALF as f64);
        middle + t * ((last - first) / 2.0 + t * ((last + first) / 2.0 - middle))
    };
    let least = first.abs().min(end.abs());
    let follows = |at: usize| {
        let exact = function.oracle(inputs[at]);
        (parabola(at as i32) - exact).abs() <= PARABOLA_TOLERANCE * least
    };
    if !follows(RUN / 5) || !follows(RUN - 1) {
        return false;
    }

    // Nothing here branches, so the compiler vectorises it.
    let bound = function.bound();
    let (lowest, highest) = function.range().into_inner();
    let limit = worst.max(USUAL_ERROR) - MARGIN;
    let mut passes = 0;
    for (at, &result) in (0..RUN as i32).zip(results) {
        let exact = parabola(at);
        let wide = f64::from(result);
        let is_close = (wide - exact).abs() < limit * unit_in_last_place(exact);
        let overflows = exact > 2.0 * f64::from(f32::MAX);
        let in_range = (lowest <= wide) & (wide <= highest);
        passes += u32::from((is_close | overflows) & in_range & (steps(result, exact) <= bound));
    }
    passes == RUN as u32
}

#[test]
#[ignore = "takes minutes in a release build"]
fn every_f32_is_within_bounds() {
    const BATCH: u32 = 8192;

    for function in chosen(1) {
        let mut worst = Worst::default();
        for start in (0..=u32::MAX).step_by(BATCH as usize) {
            let batch = (0..BATCH).map(|offset| [f32::from_bits(start + offset), 0.0]);
            let inputs: Vec<Arguments> = batch.collect();
            let results = function.of_slice(Isa::best().unwrap(), &inputs);
            for (inputs, results) in inputs.chunks(RUN).zip(results.chunks(RUN)) {
                if !is_unremarkable(function, inputs, results, worst.error) {
                    worst.check(function, inputs, results);
                }
            }
        }
        println!("{function:?}: {worst:?}");
    }
}

#[test]
#[ignore = "takes a minute in a release build"]
fn many_pairs_are_within_bounds() {
    const SEEDS: u64 = 1 << 25;
    const BATCH: u64 = 1024;

    for function in chosen(2) {
        let mut worst = Worst::default();
        for start in (0..SEEDS).step_by(BATCH as usize) {
            let inputs = sample(function, start..start + BATCH);
            let results = function.of_slice(Isa::best().unwrap(), &inputs);
            worst.check(function, &inputs, &results);
        }
        println!("{function:?}: {worst:?}");
    }
}
