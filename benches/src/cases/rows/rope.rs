//! Rotary position embedding. A row is one token's heads, which share that token's angles.

use qkernel_runtime::prelude::*;

use super::matrix::WIDTH;
use crate::array::Array;
use crate::case::{Case, Expected};

const HEAD: usize = 128;
const HEADS: usize = WIDTH / HEAD;
const HALF: usize = HEAD / 2;

#[qkernel]
fn rotate(x: [f32; 2], cos: f32, sin: f32) -> [f32; 2] {
    [x[0] * cos - x[1] * sin, x[0] * sin + x[1] * cos]
}

/// The two values that turn together are neighbours.
pub(super) fn pairs(elements: usize) -> Case {
    rope(elements, [2, 1])
}

/// The two values that turn together are half a head apart.
pub(super) fn halves(elements: usize) -> Case {
    rope(elements, [1, HALF])
}

/// Within a head, pairs are `pitch` apart, and the two values of one are `gap` apart.
fn rope(elements: usize, [pitch, gap]: [usize; 2]) -> Case {
    let tokens = elements / WIDTH;
    let shape = [tokens, HEADS, HEAD];
    let angle = |index: usize| {
        let frequency = 1e4_f64.powf(-((index % HALF) as f64) / HALF as f64);
        (index / HALF + 1) as f64 * frequency
    };
    let values = Array::noise(DType::F32, &shape, 0);
    let [cosines, sines] = [f64::cos, f64::sin]
        .map(|function| Array::from_fn(DType::F32, &[tokens, 1, HALF], &|at| function(angle(at))));
    let [x, cos, sin] = [&values, &cosines, &sines].map(Array::typed::<f32>);
    let read = values.bytes() + 2 * cosines.bytes();
    let expected = Expected::new(move |index| {
        let side = index / gap % 2;
        let first = index - side * gap;
        let [a, b] = [first, first + gap].map(|at| values.get(at) as f32);
        let at = index / WIDTH * HALF + first % HEAD / pitch;
        let [cos, sin] = [&cosines, &sines].map(|table| table.get(at) as f32);
        [a * cos - b * sin, a * sin + b * cos][side]
    });
    let turned = [tokens, HEADS, HALF, 2];
    let strides = [WIDTH, HEAD, pitch, gap].map(usize::cast_signed);
    Case::new::<f32>(&shape, read, expected, move |options, out| {
        let x = View::strided(x.as_slice(), &turned, &strides, 0)?;
        let out = ViewMut::strided(out.as_mut_slice()?, &turned, &strides, 0)?;
        rotate_with(options, x, &cos, &sin, out)
    })
}
