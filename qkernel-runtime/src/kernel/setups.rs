//! The calls that verification makes, chosen to reach every strategy that a kernel has.
//!
//! Only blocks are a multiple of a step long. Every other call has a tail.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use super::describe::Combination;
use super::samples::Family;
use super::signature::{Kind, Signature};
use crate::abi::code::Code;
use crate::abi::routine::Body;
use crate::dtype::DType;
use crate::operand::granularity::Granularity;
use crate::options::Strategy;
use crate::plan::shortcut::Lookup;

/// The lengths of row for which a loop may have a copy of its own.
const BLOCKS: [usize; 3] = [16, 32, 64];
/// Several of these rows make a step.
const SHORT_ROWS: [usize; 2] = [67, 2];

/// The shape of one call, its layouts, and the ways to run it.
#[derive(Clone)]
pub(super) struct Setup {
    pub(super) shape: [usize; 2],
    /// The axis along which params change.
    pub(super) axis: Option<usize>,
    pub(super) params: Family,
    /// The inputs that are constant along each row.
    pub(super) constant: Range<usize>,
    /// Whether arrays have a plane for each channel.
    pub(super) is_planar: bool,
    /// The groups, unless the kernel fixes them.
    pub(super) group: Option<Granularity>,
    /// Each is forced in turn, after the planner's own choice.
    pub(super) strategies: Vec<Strategy>,
}

impl Setup {
    fn new(shape: [usize; 2], strategies: &[Strategy]) -> Self {
        Self {
            shape,
            axis: None,
            params: Family::Realistic,
            constant: 0..0,
            is_planar: false,
            group: None,
            strategies: strategies.into(),
        }
    }

    fn with_params(self, axis: Option<usize>, params: Family) -> Self {
        Self {
            axis,
            params,
            ..self
        }
    }
}

pub(super) fn setups(signature: &Signature, combination: &Combination) -> Vec<Setup> {
    let routines = combination.routines.iter();
    let codes: Vec<&Code> = routines.flat_map(|routine| routine.codes()).collect();
    let shortcuts = shortcuts(&codes);
    let long = [1, all_pairs(signature, combination.dtypes).max(4096) + 7];
    let mut setups = vec![
        Setup::new([1, 3], &[Strategy::SingleRows, Strategy::Slim]),
        Setup::new(long, &shortcuts),
        Setup::new(
            [1, 2375],
            &[
                Strategy::Streaming,
                Strategy::Backward,
                Strategy::Woven,
                Strategy::Slim,
                Strategy::Buffered,
                Strategy::Pieces,
            ],
        ),
    ];
    let has_params = |kind: Kind| !matches!(kind, Kind::Tensor | Kind::Reduced);
    if signature
        .operands
        .iter()
        .any(|formal| has_params(formal.kind))
    {
        setups.extend(for_params(&shortcuts));
    }
    if signature.operands.iter().any(|formal| formal.width > 0) {
        let mut planar = Setup::new([3, 263], &[Strategy::Buffered]);
        planar.is_planar = true;
        setups.push(planar);
    }
    setups.extend(for_broadcasts(signature, &codes));
    if matches!(combination.routines[0].body, Body::Grouped(_)) {
        setups.extend(for_groups());
    }
    setups
}

/// The elements that it takes to try every pair of codes of the first two narrow inputs.
fn all_pairs(signature: &Signature, dtypes: &[DType]) -> usize {
    let inputs = &signature.operands[..signature.first_result()];
    let is_tensor = |kind: Kind| matches!(kind, Kind::Tensor | Kind::Quantized(_));
    let tensors = inputs.iter().filter(|formal| is_tensor(formal.kind));
    let bits = tensors.map(|formal| formal.dtypes(dtypes).0.bits());
    let narrow = bits.filter(|&bits| bits <= 8);
    narrow.take(2).map(|bits| 1 << bits).product()
}

/// The exact loop, and whatever may stand in for it.
fn shortcuts(codes: &[&Code]) -> Vec<Strategy> {
    let lookup = |code: &Code| Lookup::new(&code.interface, |_| DType::U8);
    let has_table = codes.iter().any(|code| lookup(code).is_some());
    let may_be_line =
        |code: &&Code| lookup(code).is_some_and(|table| table.may_be_line(&code.interface));
    let estimates = |code: &&Code| code.loops(u32::MAX).estimate.is_some();
    let all = [
        (Strategy::SingleRows, true),
        (Strategy::Table, has_table),
        (Strategy::Line, codes.iter().any(may_be_line)),
        (Strategy::Estimate, codes.iter().any(estimates)),
        (
            Strategy::Shuffle,
            codes.iter().any(|code| !code.interface.moves.is_empty()),
        ),
    ];
    let applicable = all.into_iter().filter(|&(_, applies)| applies);
    applicable.map(|(strategy, _)| strategy).collect()
}

/// Each plain input is constant along a row in turn, and then those that a loop may take as params.
fn for_broadcasts(signature: &Signature, codes: &[&Code]) -> Vec<Setup> {
    let inputs = signature.first_result();
    let is_plain = |&input: &usize| matches!(signature.operands[input].kind, Kind::Tensor);
    let mut setups = Vec::new();
    for input in (0..inputs).filter(is_plain) {
        setups.push(Setup {
            constant: input..input + 1,
            ..Setup::new([2, 263], &[Strategy::SingleRows, Strategy::Slim])
        });
        setups.push(Setup {
            constant: input..input + 1,
            ..Setup::new(SHORT_ROWS, &[Strategy::Permuted])
        });
    }
    if codes.iter().any(|code| code.for_constant_rows.is_some()) {
        let shapes = BLOCKS.map(|len| [9, len]).into_iter().chain([[67, 71]]);
        for shape in shapes {
            setups.extend((1..inputs).map(|first| Setup {
                constant: first..inputs,
                ..Setup::new(shape, &[Strategy::ConstantRows, Strategy::Streaming])
            }));
        }
    }
    setups
}

fn for_params(shortcuts: &[Strategy]) -> Vec<Setup> {
    let for_columns = [shortcuts, &[Strategy::Slim]].concat();
    let mut setups = Vec::new();
    for params in [
        Family::Realistic,
        Family::Small,
        Family::Edges,
        Family::Mixed,
    ] {
        let whole = Setup::new([1, 389], shortcuts).with_params(None, params);
        setups.extend([whole.clone(), whole]);
        setups.push(Setup::new([7, 263], shortcuts).with_params(Some(0), params));
        setups.push(Setup::new([7, 263], &for_columns).with_params(Some(1), params));
    }
    let short_rows = Setup::new(
        [67, 3],
        &[Strategy::JoinedRows, Strategy::Buffered, Strategy::Permuted],
    );
    setups.push(short_rows.with_params(Some(1), Family::Realistic));
    let permuted = Setup::new(SHORT_ROWS, &[Strategy::Permuted]);
    setups.push(permuted.with_params(Some(0), Family::Mixed));
    let many_rows = Setup::new([67, 65], &[Strategy::PreparedRows, Strategy::Slim]);
    setups.push(many_rows.with_params(Some(0), Family::Mixed));
    for len in BLOCKS {
        let blocks = Setup::new([9, len], &[Strategy::SingleRows, Strategy::Streaming]);
        setups.push(blocks.with_params(Some(0), Family::Realistic));
    }
    setups
}

fn for_groups() -> Vec<Setup> {
    let strategies = [
        Strategy::Lines,
        Strategy::Lanes,
        Strategy::Stretches,
        Strategy::Pieces,
    ];
    let along = |axis| Granularity::PerLine { axis };
    let tiles = Granularity::PerTile {
        rows: 4,
        columns: 20,
    };
    let groups = [
        ([67, 32], along(1)),
        ([35, 5], along(1)),
        ([37, 71], along(0)),
        ([9, 50], tiles),
        ([3, 4201], Granularity::PerTensor),
    ];
    let setup = |(shape, group)| Setup {
        group: Some(group),
        ..Setup::new(shape, &strategies)
    };
    groups.into_iter().map(setup).collect()
}
