//! Reductions over random groups and layouts, against plain Rust.

use std::collections::BTreeMap;

use qkernel_runtime::DType::{F32, I64, U4, U8};
use qkernel_runtime::Granularity::{PerAxis, PerBlock, PerLine, PerTensor, PerTile};
use qkernel_runtime::prelude::*;
use qkernel_tests::data::Random;

use crate::allocations::allocations;
use crate::executors::Counting;
use crate::grid::{Target, broadcasting_to, indices, ways, with_last};
use crate::memory::Strided;
use crate::random_calls::{for_each_seed, shape};
use crate::sum::ordered_sum;

/// Three passes, with terms that one writes and the next reads.
#[qkernel]
fn centred(x: f32, weight: f32, bias: Param<f32>) -> (f32, Reduced<f32>) {
    let c = (x - x.reduce_mean()) / 3.0;
    let spread = (c * weight).reduce_sum();
    (c * (spread + bias) + group_index(), spread)
}

#[qkernel(clamp = wrap)]
fn peaks(x: [u8; 2]) -> (Reduced<u4>, Reduced<[i64; 3]>) {
    let [key, value] = x;
    let picked = value.reduce_max_by_key(key);
    (
        picked,
        [key.argmax(), (key * value).reduce_sum(), value.reduce_min()],
    )
}

#[qkernel]
fn shifted_total(x: f32, shift: Param<f32>) -> Reduced<f32> {
    x.reduce_sum() + shift
}

fn granularity(random: &mut Random, rank: usize) -> Granularity {
    let axis = random.below(rank) as isize - random.pick(&[0, rank as isize]);
    let sizes = [1, 2, 3, 4, 8, 16, 32, 32, 48, 100, 128, 4100];
    let size = random.pick(&sizes);
    match random.below(8) {
        0 => PerTensor,
        1 => PerAxis { axis },
        2 | 3 => PerBlock { axis, size },
        4 if rank > 1 => PerTile {
            rows: random.pick(&sizes),
            columns: size,
        },
        _ => PerLine { axis },
    }
}

/// The index of the param, and so of the group, that an element has.
fn group_of(granularity: Granularity, index: &[usize]) -> Vec<usize> {
    let rank = index.len();
    let from_first = |axis: isize| axis.rem_euclid(rank as isize) as usize;
    let mut group = index.to_vec();
    match granularity {
        PerAxis { axis } => group = vec![index[from_first(axis)]],
        PerBlock { axis, size } => group[from_first(axis)] /= size,
        PerLine { axis } => group[from_first(axis)] = 0,
        PerTile { rows, columns } => {
            group[rank - 2] /= rows;
            group[rank - 1] /= columns;
        }
        _ => group.clear(),
    }
    group
}

/// A call's shape and groups, and the indices of each group's elements in order.
struct Groups {
    shape: Vec<usize>,
    granularity: Granularity,
    reduced_shape: Vec<usize>,
    members: BTreeMap<Vec<usize>, Vec<Vec<usize>>>,
}

impl Groups {
    fn random(random: &mut Random) -> Self {
        let most = random.pick(&[3000, 3000, 3000, 40_000]);
        let mut shape = shape(random, most);
        shape.truncate(7);
        shape.retain(|&len| len > 0);
        if shape.is_empty() {
            shape.push(1);
        }
        let granularity = granularity(random, shape.len());
        let mut members = BTreeMap::<_, Vec<_>>::new();
        for index in indices(&shape) {
            members
                .entry(group_of(granularity, &index))
                .or_default()
                .push(index);
        }
        let last = members.keys().next_back().unwrap();
        Self {
            reduced_shape: last.iter().map(|index| index + 1).collect(),
            shape,
            granularity,
            members,
        }
    }
}

#[test]
fn float_sums_have_one_order() {
    for_each_seed(500, |random| {
        let groups = Groups::random(random);
        let x = Strided::random(random, F32, &groups.shape, true);
        let own = broadcasting_to(random, &groups.shape);
        let weight = Strided::random(random, F32, &own, true);
        let layout = granularity(random, groups.shape.len());
        let bias = Strided::random(
            random,
            F32,
            &layout.param_shape(&groups.shape).unwrap(),
            true,
        );
        let mut out = Target::new(random, F32, &groups.shape);
        let mut spreads = Target::new(random, F32, &groups.reduced_shape);
        let in_place = random.one_in(4);
        for (group, members) in &groups.members {
            let source = if in_place { &out.before } else { &x };
            let xs: Vec<f32> = members.iter().map(|index| source.real(index)).collect();
            let mean = ordered_sum(&xs) / xs.len() as f32;
            let centred: Vec<f32> = xs.iter().map(|x| (x - mean) / 3.0).collect();
            let weighted = centred
                .iter()
                .zip(members)
                .map(|(c, index)| c * weight.real(index));
            let spread = ordered_sum(&weighted.collect::<Vec<_>>());
            spreads.expect(group, spread.to_bits().into());
            for (position, (c, index)) in centred.iter().zip(members).enumerate() {
                let value = c * (spread + bias.real(&group_of(layout, index))) + position as f32;
                out.expect(index, value.to_bits().into());
            }
        }
        for options in ways(random) {
            let options = options.group(groups.granularity);
            let param = Param::new(bias.view(), layout);
            let outputs = (out.fresh(), spreads.fresh());
            let count = allocations(|| match in_place {
                true => centred_with(&options, InPlace, weight.view(), param, outputs),
                false => centred_with(&options, x.view(), weight.view(), param, outputs),
            });
            let is_right = count == 0 && out.is_right() && spreads.is_right();
            let operands = [&x, &weight, &bias, &out.before, &spreads.before];
            assert!(
                is_right,
                "{options:?}, {layout:?}, in place: {in_place}, {operands:#?}"
            );
        }
    });
}

#[test]
fn integer_sums_extremes_and_their_positions() {
    for_each_seed(500, |random| {
        let groups = Groups::random(random);
        let x = Strided::random(random, U8, &with_last(&groups.shape, 2), true);
        let mut picked = Target::new(random, U4, &groups.reduced_shape);
        let mut facts = Target::new(random, I64, &with_last(&groups.reduced_shape, 3));
        for (group, members) in &groups.members {
            let [keys, values] = [0, 1].map(|channel| {
                let code = |index: &Vec<usize>| x.code(&with_last(index, channel));
                members.iter().map(code).collect::<Vec<u64>>()
            });
            let greatest = keys.iter().max().unwrap();
            let position = keys.iter().position(|key| key == greatest).unwrap();
            let dot = keys
                .iter()
                .zip(&values)
                .map(|(key, value)| key * value)
                .sum();
            picked.expect(group, values[position]);
            let least = *values.iter().min().unwrap();
            for (channel, fact) in [position as u64, dot, least].into_iter().enumerate() {
                facts.expect(&with_last(group, channel), fact);
            }
        }
        for options in ways(random) {
            let options = options.group(groups.granularity);
            let outputs = (picked.fresh(), facts.fresh());
            let count = allocations(|| peaks_with(&options, x.view(), outputs));
            let is_right = count == 0 && picked.is_right() && facts.is_right();
            let operands = [&x, &picked.before, &facts.before];
            assert!(is_right, "{options:?}, {operands:#?}");
        }
    });
}

#[test]
fn a_long_sum_is_the_same_on_any_threads() {
    let random = &mut Random(3);
    let executor = Counting::new(4, 1);
    let len = 3 * (1 << 21) + 4099;
    let x: Vec<f32> = (0..len)
        .map(|_| (random.bits() >> 40) as f32 - 8e6)
        .collect();
    let threaded = Options::new().threads(Threads::Executor(&executor));
    for options in [Options::new(), threaded] {
        let mut total = 0.0_f32;
        shifted_total_with(&options, &x, 0.0_f32, &mut total).unwrap();
        assert_eq!(total, ordered_sum(&x));

        let columns = options.group(PerLine { axis: 0 });
        let mut totals = [0.0_f32; 3];
        let rows = View::new(&x[..len - 1], &[len / 3, 3]).unwrap();
        shifted_total_with(&columns, rows, 0.0_f32, &mut totals).unwrap();
        let column = |first: usize| {
            x[first..len - 1]
                .iter()
                .step_by(3)
                .copied()
                .collect::<Vec<_>>()
        };
        assert_eq!(totals, [0, 1, 2].map(|first| ordered_sum(&column(first))));
    }
}

#[test]
fn an_empty_group_has_a_sum_but_no_position() {
    let mut totals = [9.0_f32; 2];
    shifted_total(
        View::<f32>::new(&[], &[2, 0]).unwrap(),
        1.5_f32,
        &mut totals,
    )
    .unwrap();
    assert_eq!(totals, [1.5; 2]);

    let mut picked = Tensor::<u4>::zeros(&[1]).unwrap();
    let mut facts = [9_i64; 3];
    let error = peaks(&[0_u8; 0], (&mut picked, &mut facts)).unwrap_err();
    assert!(matches!(error, Error::EmptyGroup { .. }), "{error}");
    assert_eq!(facts, [9; 3]);
}

#[test]
fn groups_that_do_not_suit_the_kernel_are_refused() {
    let x = View::new(&[1.0_f32; 6], &[2, 3]).unwrap();
    let mut totals = [9.0_f32; 2];
    let by_column = Param::per_axis(&[1.0_f32, 2.0, 3.0], 1);
    let error = shifted_total(x, by_column, &mut totals).unwrap_err();
    assert!(matches!(
        error,
        Error::ParamVariesInGroup {
            operand: "shift",
            ..
        }
    ));
    let error = shifted_total(x, 0.0_f32, &mut totals[..1]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "`output` has shape [1], but needs [2, 1]"
    );
    let error = shifted_total(InPlace, 0.0_f32, &mut totals).unwrap_err();
    assert!(matches!(error, Error::InPlaceMismatch { operand: "x", .. }));
    #[cfg(target_pointer_width = "64")]
    {
        let endless = View::strided(&[1.0_f32], &[2, (1 << 40) + 1], &[0, 0], 0).unwrap();
        let error = shifted_total(endless, 0.0_f32, &mut totals).unwrap_err();
        assert!(matches!(error, Error::GroupTooLong { .. }));
    }
    assert_eq!(totals, [9.0; 2]);

    shifted_total(x, Param::per_axis(&[1.0_f32, 2.0], 0), &mut totals).unwrap();
    assert_eq!(totals, [4.0, 5.0]);
}

/// Its ranges rest on the limit for kernels with positions, though no result needs one.
#[cfg(target_pointer_width = "64")]
#[qkernel]
fn length(x: u8) -> Reduced<i32> {
    let _unused = x + group_index();
    group_len()
}

#[test]
#[cfg(target_pointer_width = "64")]
fn a_position_that_no_result_needs_still_limits_a_group() {
    let endless = View::strided(&[1_u8], &[(1 << 32) + 5], &[0], 0).unwrap();
    let mut lengths = [0];
    let error = length(endless, &mut lengths).unwrap_err();
    assert!(matches!(error, Error::GroupTooLong { .. }));
    length(&[1_u8; 7], &mut lengths).unwrap();
    assert_eq!(lengths, [7]);
}
