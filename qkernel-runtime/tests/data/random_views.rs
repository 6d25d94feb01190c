//! Random shapes, strides and operations, extreme values included, give what the model gives or an error.

use std::collections::{BTreeMap, BTreeSet};

use qkernel_runtime::{Element, Error, View, ViewMut, u2, u4};

use crate::model::{Model, Random, unravel};

const BUFFER_LEN: usize = 256;

/// Above this many elements a view is only sampled.
const SMALL: usize = 300;

/// An element type, with the way to and from its code.
struct Codec<T> {
    code: fn(T) -> u8,
    element: fn(u8) -> T,
}

const U2: Codec<u2> = Codec {
    code: u2::to_bits,
    element: u2::from_bits,
};
const U4: Codec<u4> = Codec {
    code: u4::to_bits,
    element: u4::from_bits,
};
const U8: Codec<u8> = Codec {
    code: |x| x,
    element: |x| x,
};
const U32: Codec<u32> = Codec {
    code: |x| x as u8,
    element: |x| u32::from_ne_bytes([x; 4]),
};

/// The bytes of a contiguous tensor of these elements.
fn pack<T: Element>(codec: &Codec<T>, elements: &[T]) -> Vec<u8> {
    let (bits, codes) = (
        T::DTYPE.bits(),
        elements
            .iter()
            .map(|&x| (codec.code)(x))
            .collect::<Vec<_>>(),
    );
    if bits >= 8 {
        return codes
            .iter()
            .flat_map(|&code| vec![code; bits / 8])
            .collect();
    }
    codes
        .chunks(8 / bits)
        .map(|codes| codes.iter().rev().fold(0, |byte, code| byte << bits | code))
        .collect()
}

/// Counts outcomes, to show that the generator reaches each of them.
#[derive(Debug, Default)]
struct Tally(BTreeMap<&'static str, usize>);

impl Tally {
    fn add(&mut self, outcome: &'static str) {
        *self.0.entry(outcome).or_default() += 1;
    }

    fn assert_reached(&self, outcomes: usize) {
        assert!(
            self.0.len() == outcomes && self.0.values().all(|&count| count >= 10),
            "{self:?}"
        );
    }
}

fn random_layout(random: &mut Random) -> (Vec<usize>, Vec<isize>, usize) {
    let rank = if random.below(8) == 0 {
        random.below(10)
    } else {
        random.below(4)
    };
    let shape = random.list(rank, |random| {
        if random.below(4) == 0 {
            random.size(3)
        } else {
            1 + random.below(5)
        }
    });
    let stride_count = if random.below(40) == 0 {
        random.below(10)
    } else {
        rank
    };
    let mut strides = random.list(stride_count, |random| random.signed(13));
    if random.below(3) == 0 {
        for axis in (1..rank.min(stride_count)).rev() {
            strides[axis - 1] = strides[axis].wrapping_mul(shape[axis] as isize);
        }
    }
    (shape, strides, random.size(BUFFER_LEN))
}

/// Mostly a shape of `len` elements.
fn random_factors(random: &mut Random, mut len: usize) -> Vec<usize> {
    let rank = random.below(5);
    let mut shape = random.list(rank, |random| {
        let factor = Some(1 + random.below(4))
            .filter(|&factor| len.is_multiple_of(factor))
            .unwrap_or(1);
        len /= factor;
        factor
    });
    shape.insert(
        random.below(rank + 1),
        if random.below(8) == 0 {
            random.size(9)
        } else {
            len
        },
    );
    shape
}

/// Applies one random operation to both the view and its model.
fn random_operation<'a, T: Element>(
    random: &mut Random,
    view: View<'a, T>,
    model: &Model,
) -> (&'static str, Result<View<'a, T>, Error>, Option<Model>) {
    let rank = model.shape.len();
    let (axis, other_axis, step) = (
        random.signed(rank + 1),
        random.signed(rank + 1),
        random.signed(4),
    );
    let (start, end) = (random.size(3), random.size(6));
    match random.below(8) {
        0 => (
            "slice",
            view.slice(axis, start..end),
            model.slice(axis, start, end),
        ),
        1 => ("step", view.step(axis, step), model.step(axis, step)),
        2 => (
            "index",
            view.index_axis(axis, end),
            model.index_axis(axis, end),
        ),
        3 => (
            "transpose",
            view.transpose(axis, other_axis),
            model.transpose(axis, other_axis),
        ),
        4 => {
            let len = rank + usize::from(random.below(20) == 0);
            let axes = random.list(len, |random| random.signed(rank + 1));
            ("permute", view.permute(&axes), model.permute(&axes))
        }
        5 => {
            let len = random.below(4);
            let ranges = random.list(len, |random| random.size(2)..random.size(5));
            let sliced = |model: Model, axis: usize| {
                model.slice(axis as isize, ranges[axis].start, ranges[axis].end)
            };
            (
                "region",
                view.region(&ranges),
                (0..len).try_fold(model.clone(), sliced),
            )
        }
        6 => {
            let added = random.below(3);
            let mut shape = random.list(added, |random| random.size(4));
            shape.extend(model.shape.iter().map(|&len| {
                if len == 1 || start == 0 {
                    random.size(4)
                } else {
                    len
                }
            }));
            ("broadcast", view.broadcast(&shape), model.broadcast(&shape))
        }
        _ => {
            let shape = random_factors(random, model.len());
            match (view.reshape(&shape), model.reshape(&shape)) {
                (error @ Err(Error::ReshapeNeedsCopy { .. }), Some(model)) => {
                    assert!(
                        model.len() > SMALL || !model.has_strides(),
                        "{view:?} can be reshaped to {shape:?}"
                    );
                    ("reshape", error, None)
                }
                (view, model) => ("reshape", view, model),
            }
        }
    }
}

fn check_elements<T: Element>(
    random: &mut Random,
    codec: &Codec<T>,
    buffer: &[T],
    view: View<'_, T>,
    model: &Model,
) {
    assert_eq!((view.shape(), view.len()), (&model.shape[..], model.len()));
    if model.len() > SMALL {
        for number in [0, model.len() - 1, random.below(model.len())] {
            let index = unravel(&model.shape, number);
            assert_eq!(
                view.get(&index),
                Ok(buffer[(model.position)(&index) as usize]),
                "{view:?}"
            );
        }
        return;
    }
    let positions = model.positions();
    let expected: Vec<T> = positions
        .iter()
        .map(|&position| buffer[position as usize])
        .collect();
    assert_eq!(view.to_vec().unwrap(), expected, "{view:?}");
    assert_eq!(
        view.to_tensor().unwrap().as_bytes(),
        pack(codec, &expected),
        "{view:?}"
    );
    assert_eq!(
        view.is_contiguous(),
        positions.windows(2).all(|pair| pair[1] == pair[0] + 1),
        "{view:?}"
    );
}

fn reading<T: Element>(codec: &Codec<T>, seed: u64) {
    let (random, mut tally) = (&mut Random::new(seed), Tally::default());
    let buffer = random.list(
        BUFFER_LEN,
        |random| (codec.element)(random.below(256) as u8),
    );
    // One byte in, so that wide elements are misaligned.
    let bytes = [vec![0], pack(codec, &buffer)].concat();
    for _ in 0..8000 {
        let (shape, strides, offset) = random_layout(random);
        let view = View::<T>::from_bytes_strided(&bytes[1..], &shape, &strides, offset);
        let model = Model::strided(&shape, &strides, offset, BUFFER_LEN);
        assert_eq!(
            view.is_ok(),
            model.is_some(),
            "{shape:?} {strides:?} {offset}: {view:?}"
        );
        let (Ok(mut view), Some(mut model)) = (view, model) else {
            continue;
        };
        check_elements(random, codec, &buffer, view, &model);
        for _ in 0..6 {
            let (name, next_view, next_model) = random_operation(random, view, &model);
            assert_eq!(
                next_view.is_ok(),
                next_model.is_some(),
                "{name} of {view:?} gave {next_view:?}"
            );
            if let (Ok(next_view), Some(next_model)) = (next_view, next_model) {
                (view, model) = (next_view, next_model);
                check_elements(random, codec, &buffer, view, &model);
                tally.add(if model.len() > isize::MAX as usize / 16 {
                    "huge"
                } else {
                    name
                });
            }
        }
    }
    tally.assert_reached(9);
}

#[test]
fn reading_agrees_with_the_model() {
    reading(&U2, 1);
    reading(&U4, 2);
    reading(&U8, 3);
    reading(&U32, 4);
}

fn writing<T: Element>(codec: &Codec<T>, seed: u64) {
    let (random, mut tally) = (&mut Random::new(seed), Tally::default());
    let mut buffer = vec![(codec.element)(0); BUFFER_LEN];
    let mut bytes = pack(codec, &buffer);
    for _ in 0..8000 {
        let (shape, strides, offset) = random_layout(random);
        let view = ViewMut::<T>::from_bytes_strided(&mut bytes, &shape, &strides, offset);
        let Some(model) = Model::strided(&shape, &strides, offset, BUFFER_LEN) else {
            assert!(view.is_err(), "{view:?}");
            continue;
        };
        if model.len() > BUFFER_LEN || BTreeSet::from_iter(model.positions()).len() < model.len() {
            assert!(matches!(view, Err(Error::Overlap { .. })), "{view:?}");
            tally.add("overlap");
            continue;
        }
        let (view, axis) = (view.unwrap(), random.below(shape.len()));
        let Some(&len) = shape.get(axis) else {
            continue;
        };
        let (axis, cut) = (axis as isize, random.below(len + 1));
        let halves = [
            model.slice(axis, 0, cut).unwrap(),
            model.slice(axis, cut, len).unwrap(),
        ];
        let [first_bytes, second_bytes] = halves.each_ref().map(|half| {
            BTreeSet::from_iter(
                half.positions()
                    .into_iter()
                    .map(|position| position as usize * T::DTYPE.bits() / 8),
            )
        });
        let split = view.split_at(axis, cut);
        if !first_bytes.is_disjoint(&second_bytes) {
            assert!(
                matches!(split, Err(Error::SplitSharesByte { .. })),
                "{shape:?} {strides:?} {offset} {axis} {cut}"
            );
            tally.add("shared byte");
            continue;
        }
        for (mut view, model) in <[_; 2]>::from(split.unwrap()).into_iter().zip(halves) {
            for (number, position) in model.positions().into_iter().enumerate() {
                buffer[position as usize] = (codec.element)(random.below(256) as u8);
                view.set(&unravel(&model.shape, number), buffer[position as usize])
                    .unwrap();
            }
        }
        assert_eq!(
            bytes,
            pack(codec, &buffer),
            "{shape:?} {strides:?} {offset}"
        );
        tally.add("written");
    }
    tally.assert_reached(2 + usize::from(T::DTYPE.is_packed()));
}

#[test]
fn writing_and_splitting_agree_with_the_model() {
    writing(&U2, 5);
    writing(&U4, 6);
    writing(&U32, 7);
}
