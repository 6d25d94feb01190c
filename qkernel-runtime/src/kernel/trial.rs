//! One call of verification: its operands, and what each way to run it stores.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use super::samples::{Family, Samples};
use super::setups::Setup;
use super::signature::{Formal, Kind, Signature};
use crate::abi::frame::MAX_STEP;
use crate::abi::routine::Routine;
use crate::dtype::{DType, Value};
use crate::error::Error;
use crate::isa::Isa;
use crate::moves::Mover;
use crate::operand::argument::Argument;
use crate::operand::granularity::Granularity;
use crate::options::Options;
use crate::tensor::{Raw, Tensor};

/// One operand, with its tensors.
struct Operand {
    name: &'static str,
    formal: &'static Formal,
    data: Tensor,
    /// Whether `data` has its channels first.
    is_planar: bool,
    scale: Option<Tensor>,
    zero_point: Option<Tensor>,
}

impl Operand {
    fn is_tensor(&self) -> bool {
        matches!(self.formal.kind, Kind::Tensor | Kind::Quantized(_))
    }

    /// The order of the axes of `data` that puts the channels last.
    fn axes(&self) -> Vec<isize> {
        let mut axes: Vec<isize> = (0..self.data.rank() as isize).collect();
        axes.rotate_left(usize::from(self.is_planar));
        axes
    }

    fn argument<'a>(&'a self, data: Raw<'a>, granularity: Granularity) -> Argument<'a> {
        Argument {
            scale: self.scale.as_ref().map(Tensor::raw),
            zero_point: self.zero_point.as_ref().map(Tensor::raw),
            granularity,
            ..Argument::plain(data)
        }
    }
}

pub(super) struct Trial {
    signature: &'static Signature,
    setup: Setup,
    operands: Vec<Operand>,
}

impl Trial {
    pub(super) fn new(
        signature: &'static Signature,
        dtypes: &[DType],
        mut setup: Setup,
        from: &mut Samples,
    ) -> Result<Self, Error> {
        setup.group = signature.group.or(setup.group);
        let mut trial = Self {
            signature,
            setup,
            operands: Vec::new(),
        };
        for index in 0..signature.operands.len() {
            let operand = trial.operand(index, dtypes, from)?;
            trial.operands.push(operand);
        }
        let scale = trial.operands[signature.first_result()].scale.as_ref();
        from.scale = match scale.map(|scale| scale.view().value(&[0])).transpose()? {
            Some(Value::F32(scale)) if trial.setup.axis.is_none() => scale.into(),
            _ => 1.0,
        };
        trial.fill_inputs(from)?;
        Ok(trial)
    }

    /// An operand with its params. A tensor's elements are zero.
    fn operand(
        &self,
        index: usize,
        dtypes: &[DType],
        from: &mut Samples,
    ) -> Result<Operand, Error> {
        let setup = &self.setup;
        let formal = &self.signature.operands[index];
        let (dtype, scale) = formal.dtypes(dtypes);
        let width = formal.width as usize;
        let len = setup.axis.map_or(1, |axis| setup.shape[axis]);
        let mut param =
            |dtype, len| Samples::tensor(dtype, &[len], |_| from.code(dtype, setup.params));
        let is_constant = setup.constant.contains(&index);
        let mut shape = match formal.kind {
            Kind::Reduced => {
                let group = setup.group.unwrap_or(Granularity::PerLine { axis: -1 });
                group.param_shape(&setup.shape)?
            }
            Kind::Tensor if is_constant => vec![setup.shape[0], 1],
            _ => setup.shape.into(),
        };
        let is_planar = setup.is_planar && width > 0 && !matches!(formal.kind, Kind::Table);
        if width > 0 {
            shape.insert(if is_planar { 0 } else { shape.len() }, width);
        }
        let data = match formal.kind {
            Kind::Param => param(dtype, len)?,
            Kind::Table => param(dtype, width)?,
            _ => Tensor::zeros_dyn(dtype, &shape)?,
        };
        let has_zero_point = scale.is_some() && dtype.is_integer();
        Ok(Operand {
            name: self.signature.names[index],
            formal,
            data,
            is_planar,
            zero_point: has_zero_point.then(|| param(dtype, len)).transpose()?,
            scale: scale.map(|scale| param(scale, len)).transpose()?,
        })
    }

    /// Narrow inputs start by counting through their codes, like the digits of a number.
    fn fill_inputs(&mut self, from: &mut Samples) -> Result<(), Error> {
        let inputs = &mut self.operands[..self.signature.first_result()];
        let mut counted_bits = 0;
        for input in inputs.iter_mut().filter(|input| input.is_tensor()) {
            let dtype = input.data.dtype();
            let len = input.data.len();
            let shift = counted_bits;
            let counts =
                dtype.bits() <= 8 && input.formal.width == 0 && len >> shift >> dtype.bits() > 0;
            let mut counted = 0;
            if counts {
                counted_bits += dtype.bits();
                counted = len >> counted_bits << counted_bits;
            }
            // A family lasts a whole step, since code may take a shorter path where all of a
            // vector's lanes allow it. One NaN would hide the order of a whole group's sum.
            let families: &[Family] = match self.setup.group {
                Some(_) if len > 4096 => &[Family::Small],
                _ => &Family::OF_DATA,
            };
            let code = |index: usize| {
                if index < counted {
                    return (index >> shift) as u64;
                }
                from.code(dtype, families[index / MAX_STEP % families.len()])
            };
            input.data = Samples::tensor(dtype, input.data.shape(), code)?;
        }
        Ok(())
    }

    /// The results of one way to run the call.
    fn run(&self, routine: &Routine, options: &Options) -> Result<Vec<Tensor>, Error> {
        let (inputs, outputs) = self.operands.split_at(self.signature.first_result());
        let granularity = match self.setup.axis {
            Some(axis) => Granularity::PerAxis {
                axis: axis as isize,
            },
            None => Granularity::PerTensor,
        };
        let mut results: Vec<Tensor> = outputs.iter().map(|output| output.data.clone()).collect();
        let mut read = Vec::new();
        for input in inputs {
            read.push(input.data.view().permute(&input.axes())?);
        }
        let mut written = Vec::new();
        for (output, result) in outputs.iter().zip(&mut results) {
            written.push(result.view_mut()?.permute(&output.axes())?);
        }
        let mut arguments = Vec::new();
        for (input, view) in inputs.iter().zip(&read) {
            arguments.push(input.argument(view.raw(), granularity));
        }
        for (output, view) in outputs.iter().zip(&mut written) {
            arguments.push(output.argument(view.raw_mut()?, granularity));
        }
        let options = Options {
            group: self.setup.group,
            ..*options
        };
        // SAFETY: the operands have the dtypes of the routine's combination, and the results are
        // this function's own tensors.
        unsafe {
            let run = Signature::run::<true, true, true, true>;
            run(
                self.signature,
                routine,
                &options,
                &arguments,
                true,
                Mover::FOR_ANY_DTYPE,
            )
        }?;
        Ok(results)
    }

    /// The reference's results, unless the kernel takes no such layout of params.
    fn expected(
        &self,
        routine: &Routine,
        policies: &Options,
    ) -> Result<Option<Vec<Tensor>>, Error> {
        match self.run(routine, &policies.isa(Isa::Scalar)) {
            Err(Error::ParamVariesInGroup { .. }) => Ok(None),
            other => other.map(Some),
        }
    }

    /// Visits the bits of each value that the reference stores.
    pub(super) fn for_each_expected(
        &self,
        routine: &Routine,
        policies: &Options,
        visit: &mut dyn FnMut(u64),
    ) -> Result<(), Error> {
        for result in self.expected(routine, policies)?.iter().flatten() {
            result.raw().for_each_value(|value| visit(bits(value)));
        }
        Ok(())
    }

    pub(super) fn first_difference(
        &self,
        routine: &Routine,
        policies: &Options,
        isas: &[Isa],
    ) -> Result<Option<String>, Error> {
        let Some(expected) = self.expected(routine, policies)? else {
            return Ok(None);
        };
        let forced = self.setup.strategies.iter().copied().map(Some);
        for &isa in isas.iter().filter(|&&isa| isa != Isa::Scalar) {
            for forced in [None].into_iter().chain(forced.clone()) {
                let options = Options {
                    forced,
                    ..policies.isa(isa)
                };
                let actual = self.run(routine, &options)?;
                if let Some(difference) = self.compare(&expected, &actual)? {
                    let way =
                        forced.map_or(String::new(), |strategy| format!(" (as {strategy:?})"));
                    return Ok(Some(format!("{isa}{way} {difference}")));
                }
            }
        }
        Ok(None)
    }

    fn compare(&self, expected: &[Tensor], actual: &[Tensor]) -> Result<Option<String>, Error> {
        let outputs = &self.operands[self.signature.first_result()..];
        for (output, (expected, actual)) in outputs.iter().zip(expected.iter().zip(actual)) {
            if actual.as_bytes() == expected.as_bytes() {
                continue;
            }
            let expected = values(expected, output)?;
            let actual = values(actual, output)?;
            let Some(index) = expected
                .iter()
                .zip(&actual)
                .position(|(&a, &b)| bits(a) != bits(b))
            else {
                continue;
            };
            let element = index / output.formal.width.max(1) as usize;
            let place = if output.is_tensor() {
                self.operands_at(element)?
            } else {
                format!("group {element} of {:?}", self.setup.shape)
            };
            let (actual, expected) = (actual[index], expected[index]);
            let name = output.name;
            return Ok(Some(format!(
                "gives {actual:?} and the reference {expected:?} in `{name}`, for {place}"
            )));
        }
        Ok(None)
    }

    fn operands_at(&self, index: usize) -> Result<String, Error> {
        let Setup { shape, axis, .. } = self.setup;
        let position = [index / shape[1], index % shape[1]];
        let param = axis.map_or(0, |axis| position[axis]);
        let mut text = String::new();
        for (number, operand) in self.operands.iter().enumerate() {
            let name = operand.name;
            let width = operand.formal.width as usize;
            if number < self.signature.first_result() {
                let values = values(&operand.data, operand)?;
                let is_constant = values.len() < shape[0] * shape[1] * width.max(1);
                let element = if is_constant { position[0] } else { index };
                text += &match operand.formal.kind {
                    Kind::Table => String::new(),
                    Kind::Param => format!("{name} = {:?}, ", values[param]),
                    _ if width == 0 => format!("{name} = {:?}, ", values[element]),
                    _ => format!("{name} = {:?}, ", &values[element * width..][..width]),
                };
            }
            for (part, tensor) in [
                ("scale", &operand.scale),
                ("zero_point", &operand.zero_point),
            ] {
                if let Some(tensor) = tensor {
                    text += &format!("{name}.{part} = {:?}, ", tensor.view().value(&[param])?);
                }
            }
        }
        let layout = axis.map_or("tensor", |axis| ["row", "column"][axis]);
        Ok(format!(
            "{text}at {position:?} of {shape:?} with params per {layout}"
        ))
    }
}

/// The values of a tensor that is laid out as `operand` is, each element's channels together.
fn values(tensor: &Tensor, operand: &Operand) -> Result<Vec<Value>, Error> {
    let mut values = Vec::with_capacity(tensor.len());
    let view = tensor.view().permute(&operand.axes())?;
    view.raw().for_each_value(|value| values.push(value));
    Ok(values)
}

/// The same for every NaN, and otherwise different for each value of a dtype.
fn bits(value: Value) -> u64 {
    match value {
        Value::Bool(value) => value.into(),
        Value::Integer(value) => value as u64,
        Value::F32(value) if !value.is_nan() => value.to_bits().into(),
        Value::F64(value) if !value.is_nan() => value.to_bits(),
        Value::F32(_) | Value::F64(_) => u64::MAX,
    }
}
