//! Checks a small call, and times it beside the flat one.

use std::hint::black_box;

use qkernel_benches::array::noise;
use qkernel_benches::cli::{Figures, Outcome};
use qkernel_benches::target::Target;
use qkernel_runtime::prelude::*;

/// The elements of the flat call, and of most others.
pub const FLAT: usize = 64;
/// The most that a call on so few elements should cost, in flat calls.
pub const LIMIT: f64 = 3.0;

#[qkernel(input = [f32, u8])]
pub fn add(a: Input, b: Input) -> Input {
    a + b
}

/// The values that an output holds before a call.
pub fn before(index: usize) -> f32 {
    index as f32
}

pub struct Clock<'a> {
    figures: &'a Figures,
    /// Two inputs of random values, long enough for any call.
    pub inputs: [Tensor<f32>; 2],
    has_measured: bool,
}

impl<'a> Clock<'a> {
    pub fn new(figures: &'a Figures) -> Self {
        Self {
            figures,
            inputs: [0, 1].map(|seed| noise(4096, seed)),
            has_measured: false,
        }
    }

    /// Times a call on a slice of `len`, which must come to hold `expected(index)`.
    pub fn slice(
        &mut self,
        name: &str,
        len: usize,
        expected: &dyn Fn(usize) -> f32,
        call: impl Fn(&mut [f32]) -> Result<(), Error>,
    ) -> Outcome {
        self.slice_within(LIMIT, name, len, expected, call)
    }

    /// [`Self::slice`], for a call that has more work and may cost `limit` flat calls.
    pub fn slice_within(
        &mut self,
        limit: f64,
        name: &str,
        len: usize,
        expected: &dyn Fn(usize) -> f32,
        call: impl Fn(&mut [f32]) -> Result<(), Error>,
    ) -> Outcome {
        let mut output = unwritten(len)?;
        let output = output.as_mut_slice()?;
        call(output).map_err(|error| format!("{name}: {error}"))?;
        check(name, output, expected)?;
        self.time(limit, name, &mut || {
            call(black_box(output)).expect("it was accepted")
        })
    }

    /// Times a call on a view of `shape`, which must come to hold `expected(index)`.
    pub fn view(
        &mut self,
        name: &str,
        shape: &[usize],
        expected: &dyn Fn(usize) -> f32,
        call: impl Fn(&mut ViewMut<f32>) -> Result<(), Error>,
    ) -> Outcome {
        let mut output = unwritten(shape.iter().product())?;
        let mut output = ViewMut::new(output.as_mut_slice()?, shape)?;
        call(&mut output).map_err(|error| format!("{name}: {error}"))?;
        check(name, &output.to_vec()?, expected)?;
        self.time(LIMIT, name, &mut || {
            call(black_box(&mut output)).expect("it was accepted")
        })
    }

    /// Times `call`, which may cost `limit` flat calls.
    pub fn time(&mut self, limit: f64, name: &str, call: &mut dyn FnMut()) -> Outcome {
        if !self.figures.includes(name) {
            return Ok(());
        }
        self.has_measured = true;
        let [a, b] = self
            .inputs
            .each_ref()
            .map(|input| &input.as_slice()[..FLAT]);
        let mut output = unwritten(FLAT)?;
        let output = output.as_mut_slice()?;
        let mut flat = || {
            add(black_box(a), black_box(b), black_box(&mut *output)).expect("the lengths match");
        };
        let [time, flat] = self.figures.timer().race(1, [call, &mut flat]);
        let times = format!("{:.0} against {:.0} ns", time.min, flat.min);
        Target::AtMost(limit).report(name, time.min / flat.min, "x", &times)
    }

    pub fn finish(self) -> Outcome {
        if self.has_measured {
            Ok(())
        } else {
            Err("no name matches".into())
        }
    }
}

fn unwritten(len: usize) -> Result<Tensor<f32>, Error> {
    Tensor::from_slice(&(0..len).map(before).collect::<Vec<_>>(), &[len])
}

fn check(name: &str, output: &[f32], expected: &dyn Fn(usize) -> f32) -> Outcome {
    for (index, &got) in output.iter().enumerate() {
        let want = expected(index);
        if got != want {
            return Err(format!("{name}: element {index} is {got}, not {want}").into());
        }
    }
    Ok(())
}
