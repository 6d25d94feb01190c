//! The layouts of tensors: broadcasts, regions, strides and transposes.

use qkernel_benches::array::noise;
use qkernel_benches::cli::Outcome;
use qkernel_benches::contest::{Contest, Kernel};
use qkernel_runtime::prelude::*;

use crate::loops::{self, CHANNELS, MARGIN, MIDDLE, Sum, forms};
use crate::sample::{ELEMENTS, LENGTHS, Sample};

const STRIDES: [usize; 6] = [2, 3, 4, 5, 8, 16];
/// With these, a transposed matrix has few rows, or is large both ways.
const LONG_LENGTHS: [usize; 3] = [4096, 21_845, 32_768];

/// A contiguous view of the start of `data`.
fn shaped<'a, T: Sample>(data: &'a [T], shape: &[usize]) -> Result<View<'a, T>, Error> {
    View::new(&data[..shape.iter().product()], shape)
}

fn line<T: Sample>(data: &[T]) -> Result<View<'_, T>, Error> {
    shaped(data, &[ELEMENTS])
}

fn line_mut<T: Sample>(data: &mut [T]) -> Result<ViewMut<'_, T>, Error> {
    ViewMut::new(data, &[ELEMENTS])
}

struct Sweep<'a, 'b, T> {
    contest: &'a mut Contest<'b>,
    a: &'a [T],
    b: &'a [T],
}

pub fn sweep<T: Sample>(contest: &mut Contest) -> Outcome {
    let [a, b] = [0, 1].map(|seed| noise::<T>(16 * ELEMENTS, seed));
    let mut sweep = Sweep {
        contest,
        a: a.as_slice(),
        b: b.as_slice(),
    };
    sweep.lines()?;
    for len in LENGTHS {
        sweep.broadcasts(len)?;
        sweep.regions(len)?;
    }
    for len in LENGTHS[1..].iter().chain(&LONG_LENGTHS) {
        sweep.transposes(*len)?;
    }
    STRIDES
        .into_iter()
        .try_for_each(|stride| sweep.channels(stride))
}

impl<T: Sample> Sweep<'_, '_, T> {
    /// Scores `kernel` against each form of its loop.
    fn run(
        &mut self,
        name: &str,
        len: usize,
        sizes: [usize; 2],
        forms: Vec<(&str, Sum<T>)>,
        kernel: Kernel<T>,
    ) -> Outcome {
        for (form, plain_loop) in forms {
            let name = format!("{name}{form}");
            let plain_loop = |out: &mut [T]| plain_loop(len, self.a, self.b, out);
            self.contest.run(&name, sizes, kernel, &plain_loop)?;
        }
        Ok(())
    }

    fn lines(&mut self) -> Outcome {
        let a = &self.a[..ELEMENTS];
        let b = &self.b[..ELEMENTS];
        let mut run = |name: &str, kernel: Kernel<T>, plain_loop: &dyn Fn(&mut [T])| {
            self.contest.run(name, [ELEMENTS; 2], kernel, plain_loop)
        };
        run(
            "flat",
            &|out| T::add(line(a)?, line(b)?, line_mut(out)?),
            &|out| loops::flat(a, b, out),
        )?;
        run(
            "scalar",
            &|out| T::add(line(a)?, shaped(b, &[])?, line_mut(out)?),
            &|out| loops::scalar(a, b[0], out),
        )?;
        run(
            "flat in place",
            &|out| T::add_in_place(line(b)?, line_mut(out)?),
            &|out| loops::flat_in_place(b, out),
        )?;
        let reversed = |out: &mut [T]| T::add(line(a)?.flip(0)?, line(b)?, line_mut(out)?);
        run("reversed", &reversed, &|out| loops::reversed(a, b, out))
    }

    fn broadcasts(&mut self, len: usize) -> Outcome {
        let rows = ELEMENTS / len / CHANNELS * CHANNELS;
        let sizes = [rows * len; 2];
        let Self { a, b, .. } = *self;
        let mut run = |kind: &str, shapes: [&[usize]; 3], forms| {
            let [a_shape, b_shape, shape] = shapes;
            let name = format!("{kind} {a_shape:?} + {b_shape:?}");
            self.run(&name, len, sizes, forms, &|out| {
                T::add(
                    shaped(a, a_shape)?,
                    shaped(b, b_shape)?,
                    ViewMut::new(out, shape)?,
                )
            })
        };
        let matrix = &[rows, len];
        run("row", [matrix, &[len], matrix], forms!(row::<T>, len))?;
        run(
            "column",
            [matrix, &[rows, 1], matrix],
            forms!(column::<T>, len),
        )?;
        run(
            "outer",
            [&[rows, 1], &[len], matrix],
            forms!(outer::<T>, len),
        )?;
        let pairs = &[rows / MIDDLE, MIDDLE, len];
        run(
            "middle",
            [pairs, &[rows / MIDDLE, 1, len], pairs],
            forms!(middle::<T>, len),
        )?;
        let batch = &[rows / CHANNELS, CHANNELS, len];
        run(
            "bias",
            [batch, &[CHANNELS, 1], batch],
            forms!(bias::<T>, len),
        )?;

        let name = format!("row in place {matrix:?}");
        self.run(&name, len, sizes, forms!(row_in_place::<T>, len), &|out| {
            T::add_in_place(shaped(b, &[len])?, ViewMut::new(out, matrix)?)
        })
    }

    fn regions(&mut self, len: usize) -> Outcome {
        let rows = ELEMENTS / len;
        let matrix = &[rows, len];
        let parent = &[rows, len + MARGIN];
        let dense = [rows * len; 2];
        let padded = [rows * len, rows * parent[1]];
        let Self { a, b, .. } = *self;
        let region = |data| shaped(data, parent)?.slice(1, ..len);
        let name = |kind| format!("{kind} {matrix:?} of {parent:?}");

        self.run(
            &name("region in"),
            len,
            dense,
            forms!(region_in::<T>, len),
            &|out| T::add(region(a)?, shaped(b, matrix)?, ViewMut::new(out, matrix)?),
        )?;
        self.run(
            &name("region all"),
            len,
            padded,
            forms!(region_all::<T>, len),
            &|out| {
                T::add(
                    region(a)?,
                    region(b)?,
                    ViewMut::new(out, parent)?.slice(1, ..len)?,
                )
            },
        )?;
        let forms = forms!(region_in_place::<T>, len);
        self.run(&name("region in place"), len, padded, forms, &|out| {
            T::add_in_place(
                shaped(b, matrix)?,
                ViewMut::new(out, parent)?.slice(1, ..len)?,
            )
        })?;
        let name = format!("mirrored {matrix:?}");
        self.run(&name, len, dense, forms!(mirrored::<T>, len), &|out| {
            T::add(
                shaped(a, matrix)?.flip(1)?,
                shaped(b, matrix)?,
                ViewMut::new(out, matrix)?,
            )
        })
    }

    fn transposes(&mut self, len: usize) -> Outcome {
        let rows = ELEMENTS / len;
        let matrix = &[rows, len];
        let planes = &[len, rows];
        let sizes = [rows * len; 2];
        let Self { a, b, .. } = *self;

        let name = format!("transposed in {matrix:?}");
        self.run(&name, len, sizes, forms!(from_planes::<T>, len), &|out| {
            let a = shaped(a, planes)?.transpose(0, 1)?;
            T::add(a, shaped(b, matrix)?, ViewMut::new(out, matrix)?)
        })?;
        let name = format!("transposed out {matrix:?}");
        self.run(&name, len, sizes, forms!(to_planes::<T>, len), &|out| {
            let out = ViewMut::new(out, planes)?.transpose(0, 1)?;
            T::add(shaped(a, matrix)?, shaped(b, matrix)?, out)
        })
    }

    fn channels(&mut self, stride: usize) -> Outcome {
        let pixels = &[ELEMENTS, stride];
        let Self { a, b, .. } = *self;

        let name = format!("channel in, one of {stride}");
        self.run(
            &name,
            stride,
            [ELEMENTS; 2],
            forms!(channel_in::<T>, stride),
            &|out| {
                T::add(
                    shaped(a, pixels)?.index_axis(1, 0)?,
                    line(b)?,
                    line_mut(out)?,
                )
            },
        )?;
        let name = format!("channel out, one of {stride}");
        let sizes = [ELEMENTS, ELEMENTS * stride];
        self.run(
            &name,
            stride,
            sizes,
            forms!(channel_out::<T>, stride),
            &|out| {
                T::add(
                    line(a)?,
                    line(b)?,
                    ViewMut::new(out, pixels)?.index_axis(1, 0)?,
                )
            },
        )
    }
}
