//! Extreme shapes, strides, axes and block sizes give the right result or an error.

use qkernel_runtime::prelude::*;
use qkernel_tests::data::Random;

use crate::examples::dequantize;

const HUGE: usize = isize::MAX as usize;
const LENS: &[usize] = &[
    0,
    1,
    1,
    1,
    2,
    2,
    2,
    3,
    3,
    3,
    HUGE / 4,
    HUGE / 2 + 1,
    HUGE,
    usize::MAX,
];
const STRIDES: &[isize] = &[
    0,
    0,
    1,
    1,
    2,
    3,
    3,
    9,
    -1,
    -3,
    isize::MAX / 8,
    isize::MAX,
    isize::MIN,
    isize::MIN + 1,
];
const AXES: &[isize] = &[0, 0, 1, 1, 2, -1, -1, -2, -4, 8, isize::MAX, isize::MIN];
const BLOCKS: &[usize] = &[0, 1, 2, 2, 3, HUGE, HUGE + 1, usize::MAX - 1, usize::MAX];
const BUFFER: usize = 64;

#[derive(Debug)]
struct Place {
    shape: Vec<usize>,
    strides: Vec<isize>,
    offset: usize,
}

impl Place {
    fn new(random: &mut Random, shape: &[usize]) -> Self {
        let strides = shape.iter().map(|_| random.pick(STRIDES)).collect();
        Self {
            shape: shape.to_vec(),
            strides,
            offset: random.pick(&[0, 20, 20, 20, 20, 20, BUFFER, usize::MAX]),
        }
    }

    /// Of the element that `index` reaches when broadcast.
    fn position(&self, index: &[usize]) -> usize {
        let axes = self
            .shape
            .iter()
            .zip(&self.strides)
            .rev()
            .zip(index.iter().rev());
        let steps = axes
            .map(|((&len, &stride), &index)| if len == 1 { 0 } else { index as isize * stride });
        self.offset.strict_add_signed(steps.sum())
    }
}

#[test]
fn random_extremes_are_right_or_refused() {
    let codes: [u8; BUFFER] = std::array::from_fn(|index| 3 * index as u8);
    let scales: [f32; BUFFER] = std::array::from_fn(|index| 1.0 + index as f32);
    let (random, mut with_results, mut refused) = (&mut Random(8), 0, 0);
    for _ in 0..300_000 {
        let shape: Vec<usize> = (0..random.pick(&[0, 1, 2, 2, 3, 3, 8, 9]))
            .map(|_| random.pick(LENS))
            .collect();
        let own: Vec<usize> = shape
            .iter()
            .map(|&len| {
                if random.one_in(6) {
                    random.pick(LENS)
                } else {
                    len
                }
            })
            .collect();
        let (axis, size, is_blocked) = (random.pick(AXES), random.pick(BLOCKS), random.one_in(2));
        let along = axis.rem_euclid(own.len().max(1) as isize) as usize;
        let to_params = |of: &[usize], divide: fn(usize, usize) -> usize| -> Vec<usize> {
            let kept = of
                .iter()
                .enumerate()
                .filter(|&(dim, _)| is_blocked || dim == along);
            kept.map(|(dim, &n)| {
                if is_blocked && dim == along {
                    divide(n, size.max(1))
                } else {
                    n
                }
            })
            .collect()
        };
        let [x, scale, y] = [&own, &to_params(&own, usize::div_ceil), &shape]
            .map(|shape| Place::new(random, shape));
        let granularity = if is_blocked {
            Granularity::PerBlock { axis, size }
        } else {
            Granularity::PerAxis { axis }
        };

        let (mut out, mut expected) = ([-1.0_f32; BUFFER], [-1.0_f32; BUFFER]);
        let mut call = || {
            let codes = View::strided(&codes, &x.shape, &x.strides, x.offset)?;
            let scales = View::strided(&scales, &scale.shape, &scale.strides, scale.offset)?;
            let out = ViewMut::strided(&mut out, &y.shape, &y.strides, y.offset)?;
            Ok::<_, Error>(dequantize(
                Quantized::from_parts(codes, scales, None::<u8>, granularity),
                out,
            ))
        };
        match call() {
            Ok(Ok(())) if !shape.contains(&0) => {
                with_results += 1;
                for flat in 0..shape.iter().product() {
                    let inner = |dim: usize| shape[dim + 1..].iter().product::<usize>();
                    let index: Vec<usize> = (0..shape.len())
                        .map(|dim| flat / inner(dim) % shape[dim])
                        .collect();
                    let factor =
                        scales[scale.position(&to_params(&index, |index, size| index / size))];
                    expected[y.position(&index)] = f32::from(codes[x.position(&index)]) * factor;
                }
            }
            Ok(Err(_)) => refused += 1,
            _ => {}
        }
        assert_eq!(out, expected, "{x:?} {scale:?} {granularity:?} {y:?}");
    }
    assert!(
        with_results > 5000 && refused > 2000,
        "{with_results} results, {refused} refusals"
    );
}

#[qkernel]
fn from_fp8(x: Quantized<f8e4m3fn>) -> f32 {
    x
}

/// A check that visited each repetition of a param would never finish.
#[test]
fn params_that_repeat_without_end_are_checked_once() -> Result<(), Error> {
    let (len, zero) = (HUGE / 8, [f8e4m3fn::default()]);
    let (zeros, scales) = (
        View::from(&zero[..]).broadcast(&[len])?,
        View::from(&[1.0_f32][..]).broadcast(&[len])?,
    );
    from_fp8(
        Quantized::new(zeros, scales, zeros).per_axis(0),
        ViewMut::<f32>::new(&mut [], &[0, len])?,
    )?;

    let multipliers = View::from(&[1_i32][..]).broadcast(&[len])?;
    let result = ops::requantize_fixed(
        &[1_i32; 2],
        multipliers,
        0_i32,
        0_u8,
        ops::FixedRounding::Single,
        &mut [0_u8; 2],
    );
    assert!(matches!(
        result,
        Err(Error::ShapeMismatch {
            operand: "multiplier",
            ..
        })
    ));
    Ok(())
}

#[test]
#[cfg(not(target_family = "wasm"))]
fn the_most_block_sizes_fit_a_small_stack() {
    use crate::memory::{Layout, Placement, Strided};
    use crate::scenario::{Freedom, Scenario};

    let (random, len) = (&mut Random(9), (1 << 18) - 1);
    let mut scenario = Scenario::new(random, &crate::kernels::LARGEST, &[len], Freedom::NONE);
    for (index, operand) in scenario.operands.iter_mut().enumerate() {
        let (size, scale) = (2 << index, || {
            random.pick(&[0.5_f32, 1.0, 3.0]).to_bits().into()
        });
        operand.scale = Some(Strided::new(
            DType::F32,
            Layout::contiguous(&[len.div_ceil(size)]),
            Placement::BeforeGuard,
            scale,
        ));
        (operand.zero_point, operand.granularity) = (None, Granularity::PerBlock { axis: 0, size });
    }
    crate::stack::on_a_small_stack(move || scenario.check(&[Threads::Caller]));
}

#[test]
#[ignore = "needs 2 GiB of memory"]
#[cfg(target_pointer_width = "64")]
fn more_elements_than_i32_can_count() -> Result<(), Error> {
    #[qkernel]
    fn quantize(x: f32) -> Quantized<u8> {
        x
    }

    // The rows of `x` overlap, so element `[row, column]` is `row + column` and only the output is large.
    let (rows, columns) = (32_771, 65_537);
    let reals: Vec<f32> = (0..rows + columns)
        .map(|index| (index % 251) as f32)
        .collect();
    let x = View::strided(&reals, &[rows, columns], &[1, 1], 0)?;
    let mut codes = vec![255_u8; rows * columns];
    assert!(codes.len() > 1 << 31);
    quantize(
        x,
        Quantized::new(ViewMut::new(&mut codes, &[rows, columns])?, 1.0_f32, 2_u8),
    )?;
    let pattern: Vec<u8> = (0..rows + columns)
        .map(|index| (index % 251 + 2) as u8)
        .collect();
    assert!(
        codes
            .chunks(columns)
            .enumerate()
            .all(|(row, codes)| codes == &pattern[row..][..columns])
    );

    // The same as one row, in place and on threads.
    let options = Options::new().threads(Threads::Rayon);
    crate::examples::subtract_with(&options, InPlace, 2_u8, &mut codes)?;
    let pattern: Vec<u8> = pattern.iter().map(|code| code - 2).collect();
    assert!(
        codes
            .chunks(columns)
            .enumerate()
            .all(|(row, codes)| codes == &pattern[row..][..columns])
    );
    Ok(())
}
