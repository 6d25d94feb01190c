//! `concat`.

use std::mem::MaybeUninit;

use qkernel_runtime::ops::Rescale;
use qkernel_runtime::prelude::*;

use crate::support::{Random, Trio, assert_refused, each_isa, indices};

/// A strided tensor in random bytes, with gaps around it.
struct Placed {
    bytes: Vec<u8>,
    shape: Vec<usize>,
    strides: Vec<isize>,
    offset: usize,
}

impl Placed {
    fn new(random: &mut Random, dtype: DType, shape: Vec<usize>) -> Self {
        let (mut strides, mut reach, mut offset) =
            (vec![0; shape.len()], 1, random.pick(&[0, 0, 1, 3, 4]));
        for axis in (0..shape.len()).rev() {
            let step: isize = random.pick(&[1, 1, 1, 1, -1, 2]);
            strides[axis] = step * reach as isize;
            offset += if step < 0 {
                reach * shape[axis].saturating_sub(1)
            } else {
                0
            };
            reach *= step.unsigned_abs() * shape[axis].max(1) + random.pick(&[0, 0, 1]);
        }
        Self {
            bytes: random.bytes(dtype.byte_len(reach + 8).unwrap()),
            shape,
            strides,
            offset,
        }
    }

    fn first_bit(&self, dtype: DType, index: &[usize]) -> usize {
        let steps = index
            .iter()
            .zip(&self.strides)
            .map(|(&index, stride)| index as isize * stride);
        (self.offset as isize + steps.sum::<isize>()) as usize * dtype.bits()
    }
}

#[test]
fn every_dtype_is_copied_bit_for_bit() {
    let mut random = Random(6);
    for &dtype in DType::ALL.iter().cycle().take(60 * DType::ALL.len()) {
        let mut shape: Vec<usize> = (0..1 + random.below(3))
            .map(|_| random.pick(&[1, 2, 3, 4, 8]))
            .collect();
        let axis = random.below(shape.len());
        let mut parts = Vec::new();
        for _ in 0..random.below(5) {
            shape[axis] = random.pick(&[0, 1, 3, 4, 8, 70]);
            parts.push(Placed::new(&mut random, dtype, shape.clone()));
        }
        shape[axis] = parts.iter().map(|part| part.shape[axis]).sum();
        let mut output = Placed::new(&mut random, dtype, shape);

        let (mut wanted, mut start) = (output.bytes.clone(), 0);
        for part in &parts {
            for mut index in indices(&part.shape) {
                let from = part.first_bit(dtype, &index);
                index[axis] += start;
                for (bit, to) in (0..dtype.bits()).zip(output.first_bit(dtype, &index)..) {
                    let value = match dtype {
                        DType::Bool => u8::from(bit == 0 && part.bytes[from / 8] != 0),
                        _ => part.bytes[(from + bit) / 8] >> ((from + bit) % 8) & 1,
                    };
                    wanted[to / 8] = wanted[to / 8] & !(1 << (to % 8)) | value << (to % 8);
                }
            }
            start += part.shape[axis];
        }

        let views = parts
            .iter()
            .map(|p| View::from_bytes_strided_dyn(dtype, &p.bytes, &p.shape, &p.strides, p.offset));
        let Placed {
            bytes,
            shape,
            strides,
            offset,
        } = &mut output;
        let target =
            ViewMut::from_bytes_strided_dyn(dtype, bytes, shape, strides, *offset).unwrap();
        let signed_axis = axis as isize - random.pick(&[0, shape.len() as isize]);
        ops::concat(
            &views.collect::<Result<Vec<_>, _>>().unwrap(),
            signed_axis,
            target,
        )
        .unwrap();
        assert_eq!(*bytes, wanted, "{dtype} {shape:?} {strides:?} along {axis}");
    }
}

#[test]
fn large_inputs_use_threads_and_fill_uninitialised_memory() {
    let (bytes, trio) = (Random(7).bytes(11_000_000), Trio::default());
    let mut output = vec![MaybeUninit::<u8>::uninit(); bytes.len()];
    ops::concat_with(
        &trio.options(),
        &[&bytes[..77], &bytes[77..]],
        0,
        &mut output[..],
    )
    .unwrap();
    // SAFETY: the call wrote all of it.
    let written = output.iter().map(|byte| unsafe { byte.assume_init() });
    assert!(written.eq(bytes));
    assert!(trio.was_used());
}

fn rescaled(
    rescale: Rescale,
    code: i8,
    (scale, zero): (f32, i8),
    (to_scale, to_zero): (f32, i8),
) -> i8 {
    let whole = if rescale == Rescale::LiteRt {
        let k = scale * (1.0 / to_scale);
        (f32::from(code) * k + -f32::from(zero) * k).round()
    } else {
        ((f32::from(code) - f32::from(zero)) * scale / to_scale).round_ties_even()
    };
    (whole + f32::from(to_zero)) as i8
}

#[test]
fn both_rescales_match_scalar_code_on_every_code() {
    let signed: Vec<i8> = (-128..=127).collect();
    let unsigned: Vec<u8> = (0..=255).collect();
    let lifted = |code: i8| (i16::from(code) + 128) as u8;
    let (params, to) = (
        [(0.25_f32, 3_i8), (0.0317, -128), (90.0, 127), (0.5, -6)],
        (0.5_f32, -7_i8),
    );
    for (options, rescale) in
        each_isa().flat_map(|o| [(o, Rescale::Requantize), (o, Rescale::LiteRt)])
    {
        let wanted = params.iter().flat_map(|&from| {
            signed
                .iter()
                .map(move |&code| rescaled(rescale, code, from, to))
        });
        let (inputs, mut output) = (
            params.map(|(scale, zero)| Quantized::new(&signed, scale, zero)),
            [0_i8; 1024],
        );
        ops::concat_with_rescale(
            &options,
            &inputs,
            0,
            rescale,
            Quantized::new(&mut output, to.0, to.1),
        )
        .unwrap();
        assert_eq!(output[..], wanted.clone().collect::<Vec<_>>());

        // No product here is near a tie that it is not exactly on, so shifting the codes shifts the results.
        let (inputs, mut output) = (
            params.map(|(scale, zero)| Quantized::new(&unsigned, scale, lifted(zero))),
            [0; 1024],
        );
        ops::concat_with_rescale(
            &options,
            &inputs,
            0,
            rescale,
            Quantized::new(&mut output, to.0, lifted(to.1)),
        )
        .unwrap();
        assert_eq!(output[..], wanted.map(lifted).collect::<Vec<_>>());
    }
}

#[test]
fn equal_params_copy_where_rescaling_would_lose_the_codes() {
    let (codes, mut output) = (View::new(&[1_i8, 2, 3, 4], &[2, 2]).unwrap(), [0_i8; 8]);
    let scales: [&[f32]; 2] = [&[0.0], &[0.0, f32::INFINITY]];
    for scale in scales {
        let target =
            Quantized::new(ViewMut::new(&mut output, &[2, 4]).unwrap(), scale, 0_i8).per_axis(0);
        ops::concat(
            &[Quantized::symmetric(codes, scale).per_axis(-2); 2],
            1,
            target,
        )
        .unwrap();
        assert_eq!(std::mem::take(&mut output), [1, 2, 1, 2, 3, 4, 3, 4]);
    }
}

#[test]
fn the_params_of_the_output_are_cut_with_it() {
    let input =
        Quantized::symmetric(View::new(&[24_i8; 4], &[2, 2]).unwrap(), &[1.0_f32, 2.0]).per_axis(0);
    let scales = [1.0_f32, 2.0, 3.0, 4.0];
    let cases = [
        (
            Granularity::PerAxis { axis: 1 },
            &[4][..],
            [24, 12, 8, 6, 48, 24, 16, 12],
        ),
        (
            Granularity::PerBlock { axis: 0, size: 2 },
            &[1, 4],
            [24, 12, 8, 6, 48, 24, 16, 12],
        ),
        (
            Granularity::PerBlock { axis: 1, size: 2 },
            &[2, 2],
            [24, 24, 12, 12, 16, 16, 12, 12],
        ),
    ];
    for ((granularity, shape, wanted), rescale) in cases
        .into_iter()
        .flat_map(|c| [(c, Rescale::LiteRt), (c, Rescale::Requantize)])
    {
        let mut output = Tensor::<i8>::zeros(&[2, 4]).unwrap();
        let target = Quantized::from_parts(
            &mut output,
            View::new(&scales, shape).unwrap(),
            None::<i8>,
            granularity,
        );
        ops::concat_with_rescale(&Options::new(), &[input; 2], 1, rescale, target).unwrap();
        assert_eq!(output.as_slice(), wanted, "{granularity:?}");
    }
}

#[test]
fn a_fault_in_the_last_input_writes_nothing() {
    let mut output = Tensor::from_slice(&[7_i8; 6], &[2, 3]).unwrap();
    let view = |shape: &[usize]| View::new(&[1_i8; 9][..shape.iter().product()], shape).unwrap();
    let (first, last) = (view(&[2, 2]), view(&[2, 1]));
    assert_refused(
        ops::concat(&[first, last], 2, &mut output),
        "axis 2 of `output`",
    );
    assert_refused(
        ops::concat(&[first, view(&[1, 1])], 1, &mut output),
        "input 1 has shape [1, 1]",
    );
    assert_refused(
        ops::concat(&[first, view(&[2])], 1, &mut output),
        "input 1 has shape [2]",
    );
    assert_refused(
        ops::concat(&[first, first], 1, &mut output),
        "add up to 4, but the output's is 3",
    );
    assert_refused(ops::concat(&[InPlace], 1, &mut output), "`InPlace`");
    let unsigned = View::new(&[1_u8; 2], &[2, 1]).unwrap().into_dyn();
    assert_refused(
        ops::concat(&[first.into_dyn(), unsigned], 1, &mut output),
        "inputs: u8, output: i8",
    );
    let wrapping = Options::new().clamp(Clamp::Wrap);
    assert_refused(
        ops::concat_with_rescale(&wrapping, &[first, last], 1, Rescale::LiteRt, &mut output),
        "clamp = wrap",
    );

    let inputs =
        [first, last].map(|codes| Quantized::symmetric(codes, &[1.0_f32, 2.0]).per_axis(1));
    assert_refused(
        ops::concat(&inputs, 1, Quantized::symmetric(&mut output, 1.0_f32)),
        "scale of `inputs`",
    );
    let inputs = [last, first].map(|codes| Quantized::symmetric(codes, 1.0_f32));
    let blocked = Quantized::symmetric(&mut output, View::new(&[1.0_f32; 4], &[2, 2]).unwrap())
        .per_block(1, 2);
    assert_refused(ops::concat(&inputs, 1, blocked), "where input 1 starts");
    assert_eq!(output.as_slice(), [7; 6]);
}
