//! Runs the ops that still pick their kernels by hand.

use arrayvec::ArrayVec;

use crate::abi::code::Code;
use crate::abi::routine::{Body, Port, Role, Routine};
use crate::kernel::signature::Definition;
use crate::operand::argument::{Argument, Kind};
use crate::operand::granularity::Grouping;
use crate::plan::bind::Operands;
use crate::tensor::Raw;
use crate::{DType, Error, Granularity, MAX_RANK, Options, qkernel};

/// A kernel, and the conversions that it runs between.
#[derive(Clone, Copy)]
pub(crate) struct Stages {
    pub(crate) before: Option<&'static Routine>,
    pub(crate) main: &'static Routine,
    pub(crate) after: Option<&'static Routine>,
}

impl Stages {
    pub(crate) const fn only(main: &'static Routine) -> Self {
        Self {
            before: None,
            main,
            after: None,
        }
    }
}

fn code_of(routine: &'static Routine) -> &'static Code {
    match routine.body {
        Body::Elementwise(code) => code,
        Body::Grouped(_) => unreachable!("a conversion is elementwise"),
    }
}

pub(crate) fn run(
    stages: &Stages,
    names: &[&'static str],
    options: &Options,
    arguments: &[Argument],
) -> Result<(), Error> {
    let mut tensors = ArrayVec::<u8, 8>::new();
    let mut params = ArrayVec::<(Role, u8), 16>::new();
    for (operand, argument) in (0..).zip(arguments) {
        if argument.kind == Kind::Param {
            params.push((Role::Param, operand));
            continue;
        }
        tensors.push(operand);
        if argument.scale.is_some() {
            params.push((Role::Scale, operand));
            if argument.data_in(arguments).dtype.is_integer() {
                params.push((Role::ZeroPoint, operand));
            }
        }
    }
    let mut ports = ArrayVec::<Port, 16>::new();
    for mut port in stages.main.ports.iter().copied() {
        match port.role {
            Role::Input => {
                port.operand = tensors.remove(0);
                port.convert = stages.before.filter(|_| port.operand == 0).map(code_of);
            }
            Role::Output => {
                port.operand = tensors.remove(0);
                port.convert = stages.after.map(code_of);
            }
            _ => (port.role, port.operand) = params.remove(0),
        }
        ports.push(port);
    }
    let operands = Operands {
        ports: &ports,
        names,
        arguments,
        first_result: arguments.len() - 1,
        group: None,
    };
    // SAFETY: each op picks the code for its arguments' dtypes.
    unsafe { crate::exec::call::run(&stages.main.body, &operands, options) }
}

#[qkernel(crate = crate, input = [f16, bf16, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz, f4e2m1, f8e8m0])]
fn widen_float(x: Input) -> f32 {
    x
}

#[qkernel(crate = crate, input = [bool, u8, i8, u16, i16])]
fn widen_integer(x: Input) -> i32 {
    x
}

pub(crate) const fn widened(dtype: DType) -> DType {
    match dtype.bits() {
        32.. => dtype,
        _ if dtype.is_float() => DType::F32,
        _ => DType::I32,
    }
}

#[inline]
pub(crate) fn widening(dtype: DType) -> Option<&'static Routine> {
    fn find<K: Definition>(dtype: DType) -> Option<&'static Routine> {
        let index = K::SIGNATURE
            .combinations
            .iter()
            .position(|combination| combination[0] == dtype);
        index.map(|index| K::ROUTINES[index][0])
    }
    match dtype {
        _ if dtype.bits() >= 32 => None,
        DType::U4 | DType::U2 => find::<__qkernel_widen_integer>(DType::U8),
        DType::I4 | DType::I2 => find::<__qkernel_widen_integer>(DType::I8),
        _ if dtype.is_float() => find::<__qkernel_widen_float>(dtype),
        _ => find::<__qkernel_widen_integer>(dtype),
    }
}

pub(crate) fn along_axis(
    granularity: Granularity,
    operand: &'static str,
    rank: usize,
) -> Result<Option<(usize, Option<usize>)>, Error> {
    Ok(match granularity.resolve(operand, rank)? {
        Grouping::Tensor => None,
        Grouping::Axis(axis) => Some((axis, None)),
        Grouping::Line(axis) => Some((axis, Some(usize::MAX / 2))),
        Grouping::Blocks([(axis, size), (other, _)]) if axis == other => Some((axis, Some(size))),
        Grouping::Blocks(_) => {
            return Err(Error::InvalidValue {
                operand,
                value: "in tiles".into(),
                expected: "along one axis".into(),
            });
        }
    })
}

pub(crate) fn param_strides(
    operand: &'static str,
    part: &'static str,
    values: &Raw,
    granularity: Granularity,
    shape: &[usize],
) -> Result<[isize; MAX_RANK], Error> {
    let mut strides = [0; MAX_RANK];
    if values.len == 1 {
        return Ok(strides);
    }
    let grouping = granularity.check(operand, part, values.shape(), shape)?;
    let first = if let Grouping::Axis(axis) = grouping {
        axis
    } else {
        0
    };
    for (own, (&len, &stride)) in values.shape().iter().zip(values.strides()).enumerate() {
        strides[first + own] = if len == 1 { 0 } else { stride };
    }
    Ok(strides)
}
