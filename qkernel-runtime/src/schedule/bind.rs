//! Checks a call's shapes and params, and lines every operand up with the output's dimensions.

use arrayvec::ArrayVec;

use super::space::{Block, MAX_DIMS, Space, Stream};
use super::{Job, MAX_PARAMS, parallel, widen};
use crate::dtype::Value;
use crate::operand::argument::{Argument, Kind};
use crate::tensor::Raw;
use crate::{DType, Error, Granularity, MAX_RANK};

#[inline(never)]
pub(super) fn run(job: &Job, names: &[&'static str], arguments: &[Argument]) -> Result<(), Error> {
    let output = Argument::output(arguments);
    let mut space = Space {
        lens: output.shape().iter().copied().collect(),
        streams: ArrayVec::new(),
    };
    for (&name, argument) in names.iter().zip(arguments).take(arguments.len() - 1) {
        if argument.data.is_none() && output.uninit {
            return Err(Error::InPlaceUninitialized { operand: name });
        }
        if argument.kind == Kind::Tensor {
            space.streams.push(broadcast(
                name,
                argument.data_in(arguments),
                output.shape(),
            )?);
        }
    }
    // Single values are widened once, here. The streams point into this array.
    let mut singles = [0; MAX_PARAMS];
    let mut binder = Binder {
        space: &mut space,
        singles: singles.iter_mut(),
    };
    for (&name, argument) in names.iter().zip(arguments) {
        let data = argument.data_in(arguments);
        match (argument.kind, &argument.scale) {
            (Kind::Param, _) => {
                binder.param(name, "value", data, argument.granularity, output.shape())?
            }
            (Kind::BroadcastParam, _) => {
                binder
                    .space
                    .streams
                    .push(broadcast(name, data, output.shape())?)
            }
            (Kind::Tensor, Some(scale)) => binder.quantization(name, argument, data, scale)?,
            (Kind::Tensor, None) => {}
        }
    }
    space
        .streams
        .push(broadcast("output", output, output.shape())?);
    if output.len != 0 {
        // SAFETY: each stream stays within its operand over the output's shape, in the order and dtypes of the code.
        space.for_each_unblocked(&mut |part| unsafe { parallel::run(job, part) });
    }
    Ok(())
}

/// NumPy's rules: shapes line up at their ends, and a length of 1 repeats.
fn broadcast(operand: &'static str, data: &Raw, target: &[usize]) -> Result<Stream, Error> {
    let mismatch = || Error::ShapeMismatch {
        operand,
        shape: data.shape().into(),
        output: target.into(),
    };
    let first = target
        .len()
        .checked_sub(data.shape().len())
        .ok_or_else(mismatch)?;
    let mut stream = Stream::constant(data.ptr, data.phase, data.dtype);
    for (axis, (&len, &stride)) in data.shape().iter().zip(data.strides()).enumerate() {
        match len {
            1 => {}
            _ if len == target[first + axis] => stream.strides[first + axis] = stride,
            _ => return Err(mismatch()),
        }
    }
    Ok(stream)
}

struct Binder<'a> {
    space: &'a mut Space,
    singles: core::slice::IterMut<'a, u64>,
}

impl Binder<'_> {
    fn quantization(
        &mut self,
        operand: &'static str,
        argument: &Argument,
        codes: &Raw,
        scale: &Raw,
    ) -> Result<(), Error> {
        self.param(operand, "scale", scale, argument.granularity, codes.shape())?;
        let Some(zero) = &argument.zero_point else {
            if codes.dtype.is_integer() {
                self.single(0, codes.dtype);
            }
            return Ok(());
        };
        check_zero_point(operand, zero, codes.dtype, scale)?;
        if codes.dtype.is_integer() {
            self.param(
                operand,
                "zero point",
                zero,
                argument.granularity,
                codes.shape(),
            )?;
        }
        Ok(())
    }

    fn single(&mut self, value: u64, dtype: DType) {
        let kept = self
            .singles
            .next()
            .expect("the macro limits a kernel's operands");
        *kept = value;
        self.space.streams.push(Stream::constant(
            core::ptr::from_mut(kept).cast(),
            0,
            widen::widened(dtype),
        ));
    }

    /// Adds a param that is laid out against `shape`, which broadcasts to the output's.
    fn param(
        &mut self,
        operand: &'static str,
        part: &'static str,
        values: &Raw,
        granularity: Granularity,
        shape: &[usize],
    ) -> Result<(), Error> {
        if let Some(value) = widen::single(values) {
            self.single(value, values.dtype);
            return Ok(());
        }
        let (strides, blocked) = param_strides(operand, part, values, granularity, shape)?;
        let first = self.space.lens.len() - shape.len();
        let mut stream = Stream::constant(values.ptr, values.phase, values.dtype);
        stream.strides[first..first + shape.len()].copy_from_slice(&strides[..shape.len()]);
        stream.block = blocked.map(|(axis, size)| Block {
            dim: first + axis,
            size,
        });
        self.space.streams.push(stream);
        Ok(())
    }
}

/// A param's stride along each axis of a tensor, and the axis and size of its blocks: there the stride is per block.
type ParamStrides = ([isize; MAX_RANK], Option<(usize, usize)>);

/// Checks that `values` are laid out against `shape` as `granularity` says.
pub(crate) fn param_strides(
    operand: &'static str,
    part: &'static str,
    values: &Raw,
    granularity: Granularity,
    shape: &[usize],
) -> Result<ParamStrides, Error> {
    const _: () = assert!(MAX_RANK <= MAX_DIMS);
    let mut strides = [0; MAX_RANK];
    if values.len == 1 {
        return Ok((strides, None));
    }
    let Some((axis, block)) = granularity.resolve(operand, shape.len())? else {
        return Err(Error::MissingAxis {
            operand,
            part,
            shape: values.shape().into(),
        });
    };
    let expected = granularity.shape_for(operand, shape)?;
    if values.shape() != &expected[..] {
        return Err(Error::ParamShape {
            operand,
            part,
            shape: values.shape().into(),
            expected: expected[..].into(),
        });
    }
    let first = if block.is_some() { 0 } else { axis };
    for (own, (&len, &stride)) in values.shape().iter().zip(values.strides()).enumerate() {
        strides[first + own] = if len == 1 { 0 } else { stride };
    }
    Ok((strides, block.map(|size| (axis, size))))
}

pub(crate) fn check_zero_point(
    operand: &'static str,
    zero: &Raw,
    codes: DType,
    scale: &Raw,
) -> Result<(), Error> {
    if zero.dtype != codes {
        return Err(Error::ZeroPointDType {
            operand,
            dtype: zero.dtype,
            expected: codes,
        });
    }
    if zero.len != 1 && zero.shape() != scale.shape() {
        let (shape, expected) = (zero.shape().into(), scale.shape().into());
        return Err(Error::ParamShape {
            operand,
            part: "zero point",
            shape,
            expected,
        });
    }
    let mut nonzero = None;
    if codes.is_float() {
        zero.for_each_stored_value(|value| match value {
            Value::F32(value) if value != 0.0 => nonzero = nonzero.or(Some(value.into())),
            Value::F64(value) if value != 0.0 => nonzero = nonzero.or(Some(value)),
            _ => {}
        });
    }
    nonzero.map_or(Ok(()), |value| {
        Err(Error::FloatZeroPoint {
            operand,
            dtype: codes,
            value,
        })
    })
}
