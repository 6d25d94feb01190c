//! The layouts of params: axes, blocks and tiles.

use qkernel_benches::array::{noise, uniform};
use qkernel_benches::cli::Outcome;
use qkernel_benches::contest::Contest;
use qkernel_runtime::prelude::*;

use crate::loops::{self, Scaling, forms};
use crate::sample::{ELEMENTS, LENGTHS, Sample};

const BLOCK_SIZES: [usize; 11] = [1, 2, 3, 4, 7, 8, 16, 24, 32, 64, 128];

struct Sweep<'a, 'b, T> {
    contest: &'a mut Contest<'b>,
    inputs: [&'a [T]; 2],
    scales: [&'a [f32]; 2],
}

pub fn sweep<T: Sample>(contest: &mut Contest) -> Outcome {
    let inputs = [0, 1].map(|seed| noise::<T>(ELEMENTS, seed));
    let scales = [2, 3].map(|seed| uniform::<f32>(ELEMENTS, 0.02..0.04, seed));
    let mut sweep = Sweep {
        contest,
        inputs: inputs.each_ref().map(Tensor::as_slice),
        scales: scales.each_ref().map(Tensor::as_slice),
    };
    for len in LENGTHS {
        sweep.axes(len)?;
    }
    for size in BLOCK_SIZES {
        // The first length is whole blocks where it can be, and the others mostly are not.
        for len in [256, 100, 10] {
            sweep.blocks(size, len)?;
        }
    }
    sweep.two_blocks::<2, 3>()?;
    sweep.two_blocks::<16, 24>()?;
    sweep.two_blocks::<32, 128>()
}

impl<T: Sample> Sweep<'_, '_, T> {
    /// Scores `scale` on rows of `len` against each form of its loop, which takes `size` too.
    fn run(
        &mut self,
        kind: &str,
        [size, len]: [usize; 2],
        granularity: Granularity,
        param_shape: &[usize],
        forms: Vec<(&str, Scaling<T>)>,
    ) -> Outcome {
        let shape = &[ELEMENTS / len, len];
        let elements = shape[0] * len;
        let x = &self.inputs[0][..elements];
        let scales = &self.scales[0][..param_shape.iter().product()];
        let kernel = |out: &mut [f32]| {
            let factor = Param::new(View::new(scales, param_shape)?, granularity);
            T::scale(View::new(x, shape)?, factor, ViewMut::new(out, shape)?)
        };
        for (form, plain_loop) in forms {
            let name = format!("scale {shape:?} {kind}{form}");
            let plain_loop = |out: &mut [f32]| plain_loop([size, len], x, scales, out);
            self.contest
                .run(&name, [elements; 2], &kernel, &plain_loop)?;
        }
        Ok(())
    }

    fn axes(&mut self, len: usize) -> Outcome {
        let [by_row, by_column] = [0, 1].map(|axis| Granularity::PerAxis { axis });
        self.run(
            "per row",
            [len; 2],
            by_row,
            &[ELEMENTS / len],
            forms!(per_row::<T>, len),
        )?;
        self.run(
            "per column",
            [len; 2],
            by_column,
            &[len],
            forms!(per_column::<T>, len),
        )
    }

    fn blocks(&mut self, size: usize, len: usize) -> Outcome {
        let rows = ELEMENTS / len;
        let [down, across] = [0, 1].map(|axis| Granularity::PerBlock { axis, size });
        let [blocks_down, blocks_across] = [rows, len].map(|len| len.div_ceil(size));
        let sizes = [size, len];

        let kind = format!("blocks down of {size}");
        let forms = vec![("", loops::blocks_down::<T> as _)];
        self.run(&kind, sizes, down, &[blocks_down, len], forms)?;
        if size > len {
            return Ok(());
        }
        let kind = format!("blocks across of {size}");
        let forms = forms!(blocks_across::<T>, size);
        self.run(&kind, sizes, across, &[rows, blocks_across], forms)?;

        let tiles = Granularity::PerTile {
            rows: size,
            columns: size,
        };
        let kind = format!("tiles of {size}");
        let forms = vec![("", loops::tiles::<T> as _)];
        self.run(&kind, sizes, tiles, &[blocks_down, blocks_across], forms)
    }

    fn two_blocks<const A: usize, const B: usize>(&mut self) -> Outcome {
        let shape @ [rows, len] = [256_usize; 2];
        let Self { inputs, scales, .. } = *self;
        let factor = |index: usize, size: usize| {
            let blocks = len.div_ceil(size);
            let values = View::new(&scales[index][..rows * blocks], &[rows, blocks])?;
            Ok::<_, Error>(Param::per_block(values, 1, size))
        };
        let kernel = |out: &mut [f32]| {
            let a = View::new(inputs[0], &shape)?;
            let b = View::new(inputs[1], &shape)?;
            T::mix(
                a,
                factor(0, A)?,
                b,
                factor(1, B)?,
                ViewMut::new(out, &shape)?,
            )
        };
        let name = format!("mix {shape:?} blocks of {A} and {B}");
        self.contest.run(&name, [ELEMENTS; 2], &kernel, &|out| {
            loops::two_blocks::<T, A, B>(len, inputs, scales, out);
        })
    }
}
