//! Copies of any dtype. They move bits, so one loop serves every dtype of a width, and NaN payloads survive.

use arrayvec::ArrayVec;

use super::OP;
use crate::kernel::call::Selection;
use crate::operand::argument::Argument;
use crate::ops::parts::unsigned;
use crate::ops::shim::{self as schedule, Stages};
use crate::tensor::{Layout, Raw};
use crate::{DType, Error, MAX_RANK, Options, qkernel};

#[qkernel(crate = crate, input = [bool, u2, u4, u8, u16, u32, u64])]
fn identity(x: Input) -> Input {
    x
}

/// The dtype whose loop copies `dtype`. Any byte may stand for a true `bool`, but only 1 may be stored.
const fn carrier(dtype: DType) -> DType {
    if matches!(dtype, DType::Bool) {
        dtype
    } else {
        unsigned(dtype)
    }
}

/// The copies of one dtype, or of any.
pub(super) struct Copier {
    elements: Selection,
    /// For packed rows that are whole bytes.
    bytes: Selection,
}

impl Copier {
    #[inline] // Otherwise this crate would compile it, and with it every loop that it names.
    pub(super) const fn new(dtype: Option<DType>) -> Self {
        let (carrier, packed) = match dtype {
            Some(dtype) => (Some(carrier(dtype)), dtype.is_packed()),
            None => (None, true),
        };
        Self {
            elements: Selection::by_variables::<__qkernel_identity>(&[carrier]),
            bytes: Selection::by_variables::<__qkernel_identity>(&[Some(DType::U8)])
                .only_if(packed),
        }
    }

    /// Refuses the options that a copy would.
    pub(super) fn check(&self, options: &Options, dtype: DType) -> Result<(), Error> {
        OP.code(&self.elements, &[carrier(dtype)], options)?;
        options.widest_isa().map(drop)
    }

    /// Copies between operands of one dtype and shape.
    pub(super) fn run(&self, options: &Options, from: &Raw, to: &Raw) -> Result<(), Error> {
        let copy = |kernel: &Selection, dtype: DType, operands: [Raw; 2]| {
            let arguments = operands.map(|raw| Argument::plain(Raw { dtype, ..raw }));
            schedule::run(
                &Stages::only(OP.code(kernel, &[dtype], options)?),
                OP.names,
                options,
                &arguments,
            )
        };
        if from.dtype.is_packed()
            && let (Some(source), Some(target)) = (byte_layout(from), byte_layout(to))
        {
            let operands = [(from, &source), (to, &target)];
            let bytes = operands.map(|(raw, layout)| Raw {
                len: layout.len(),
                layout: Some(layout),
                ..*raw
            });
            return copy(&self.bytes, DType::U8, bytes);
        }
        copy(&self.elements, carrier(from.dtype), [*from, *to])
    }
}

/// The layout of a packed operand's bytes, if each of its rows is a run of whole ones.
fn byte_layout(packed: &Raw) -> Option<Layout> {
    let per_byte = 8 / packed.dtype.bits();
    let ((&row, outer), (&step, strides)) =
        (packed.shape().split_last()?, packed.strides().split_last()?);
    let on_bytes = outer
        .iter()
        .zip(strides)
        .all(|(&len, &stride)| len == 1 || stride % per_byte as isize == 0);
    if packed.phase != 0 || step != 1 || !row.is_multiple_of(per_byte) || !on_bytes {
        return None;
    }
    let shape: ArrayVec<usize, MAX_RANK> = outer.iter().copied().chain([row / per_byte]).collect();
    let strides: ArrayVec<isize, MAX_RANK> = strides
        .iter()
        .map(|stride| stride / per_byte as isize)
        .chain([1])
        .collect();
    Layout::strided(&shape, &strides, DType::U8).ok()
}
