//! Runs a kernel's vector code against its scalar reference.

use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use super::code::{Code, MAX_STEP};
use super::describe::{Combination, Kernel};
use super::samples::{Family, Samples};
use super::signature::{Formal, Role, Signature};
use crate::dtype::Value;
use crate::operand::argument::Argument;
use crate::schedule::{self, Stages};
use crate::{DType, Error, Granularity, Isa, Options, Tensor};

impl Kernel {
    /// Checks that every combination and policy stores the same bits on every [available](Isa::available) instruction
    /// set as the scalar reference, which is compiled from the body without any optimisation pass.
    ///
    /// The operands are fixed: all codes of 8-bit inputs (and all pairs for the first two), ties, integer limits,
    /// denormals, infinities, NaN and random values, with realistic and extreme params per tensor, per row and per
    /// column. Any NaN equals any NaN. It is a test, not a proof, and compiles all of the kernel's combinations.
    ///
    /// ```
    /// use qkernel_runtime::prelude::*;
    ///
    /// #[qkernel(round = [nearest_even, down])]
    /// fn relu6(x: Quantized<i8>) -> Quantized<u8> {
    ///     x.clamp(0.0, 6.0)
    /// }
    ///
    /// relu6_kernel().verify()?;
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::VerificationFailed`] gives the first element that differs. Also if `QKERNEL_ISA` is not valid, or an
    /// allocation fails.
    pub fn verify(&self) -> Result<(), Error> {
        let isas = Isa::available()?;
        for combination in self.combinations() {
            let mut samples = Samples::new();
            for plan in plans(self.signature, &combination, &isas) {
                let trial = Trial::new(self.signature, &combination, plan, &mut samples)?;
                for ((round, clamp, scaling), code) in
                    self.signature.policy_choices().zip(combination.code)
                {
                    if let Some(difference) = trial.first_difference(code, &isas)? {
                        let policies =
                            format!("round = {round}, clamp = {clamp}, scaling = {scaling}");
                        let report = format!("with {combination:?}, {policies}, {difference}");
                        return Err(Error::VerificationFailed {
                            kernel: self.name(),
                            report,
                        });
                    }
                }
            }
        }
        Ok(())
    }
}

/// The shape of one call, and its params.
#[derive(Clone, Copy)]
struct Plan {
    shape: [usize; 2],
    /// The axis along which params change.
    axis: Option<usize>,
    params: Family,
}

fn plans(signature: &Signature, combination: &Combination, isas: &[Isa]) -> Vec<Plan> {
    let tensors = signature
        .operands
        .split_last()
        .into_iter()
        .flat_map(|(_, inputs)| inputs);
    let tensors = tensors.filter(|formal| !matches!(formal.role, Role::Param));
    let narrow: Vec<DType> = tensors
        .map(|f| f.dtypes(combination.dtypes).0)
        .filter(|d| d.bits() <= 8)
        .collect();
    let all_pairs = narrow
        .iter()
        .take(2)
        .map(|dtype| 1 << dtype.bits())
        .product::<usize>();
    let for_table =
        |code: &Code, isa| schedule::table_threshold(&code.interface, isa, *narrow.first()?);
    let thresholds = combination
        .code
        .iter()
        .flat_map(|code| isas.iter().filter_map(|&isa| for_table(code, isa)));
    // No length is a multiple of a step, so that each row has a tail.
    let long = thresholds.fold(all_pairs.max(4096), usize::max) + 7;

    let plan = |shape, axis, params| Plan {
        shape,
        axis,
        params,
    };
    let mut plans = vec![
        plan([1, 3], None, Family::Realistic),
        plan([1, long], None, Family::Realistic),
    ];
    if signature
        .operands
        .iter()
        .any(|formal| !matches!(formal.role, Role::Tensor))
    {
        for params in [
            Family::Realistic,
            Family::Small,
            Family::Edges,
            Family::Mixed,
        ] {
            plans.extend([plan([1, 389], None, params); 2]);
            plans.extend([
                plan([7, 263], Some(0), params),
                plan([7, 263], Some(1), params),
            ]);
        }
        plans.extend([
            plan([1, long.min(8199)], None, Family::Mixed),
            plan([67, 3], Some(1), Family::Realistic),
        ]);
    }
    plans
}

struct Operand {
    name: &'static str,
    role: Role,
    data: Tensor,
    scale: Option<Tensor>,
    zero_point: Option<Tensor>,
}

impl Operand {
    /// With `data` left for the caller to fill, unless it is a param's.
    fn new(
        name: &'static str,
        formal: &Formal,
        dtypes: &[DType],
        plan: Plan,
        from: &mut Samples,
    ) -> Result<Self, Error> {
        let (dtype, scale) = formal.dtypes(dtypes);
        let len = plan.axis.map_or(1, |axis| plan.shape[axis]);
        let mut param = |dtype| Samples::tensor(dtype, &[len], |_| from.code(dtype, plan.params));
        let data = if matches!(formal.role, Role::Param) {
            param(dtype)
        } else {
            Tensor::zeros_dyn(dtype, &plan.shape)
        };
        let zero_point = (scale.is_some() && dtype.is_integer())
            .then(|| param(dtype))
            .transpose()?;
        Ok(Self {
            name,
            role: formal.role,
            data: data?,
            scale: scale.map(param).transpose()?,
            zero_point,
        })
    }

    fn argument(&self, granularity: Granularity) -> Argument<'_> {
        if matches!(self.role, Role::Param) {
            return Argument::param(self.data.raw(), granularity);
        }
        let (scale, zero_point) = (
            self.scale.as_ref().map(Tensor::raw),
            self.zero_point.as_ref().map(Tensor::raw),
        );
        Argument {
            scale,
            zero_point,
            granularity,
            ..Argument::plain(self.data.raw())
        }
    }
}

/// The operands of one call.
struct Trial {
    names: &'static [&'static str],
    plan: Plan,
    inputs: Vec<Operand>,
    output: Operand,
}

impl Trial {
    fn new(
        signature: &Signature,
        combination: &Combination,
        plan: Plan,
        from: &mut Samples,
    ) -> Result<Self, Error> {
        let formals = signature.names.iter().zip(signature.operands);
        let operands = formals
            .map(|(name, formal)| Operand::new(name, formal, combination.dtypes, plan, from));
        let mut inputs = operands.collect::<Result<Vec<_>, _>>()?;
        let output = inputs.pop().expect("a signature ends with its output");
        from.scale = match output
            .scale
            .as_ref()
            .map(|scale| scale.view().value(&[0]))
            .transpose()?
        {
            Some(Value::F32(scale)) if plan.axis.is_none() => scale.into(),
            _ => 1.0,
        };
        // Narrow inputs start by counting through their codes, like the digits of a number.
        let mut counted_bits = 0;
        for input in inputs
            .iter_mut()
            .filter(|input| !matches!(input.role, Role::Param))
        {
            let (dtype, shift) = (input.data.dtype(), counted_bits);
            let counts = dtype.bits() <= 8 && input.data.len() >> shift >> dtype.bits() > 0;
            counted_bits += if counts { dtype.bits() } else { 0 };
            let counted = if counts {
                input.data.len() >> counted_bits << counted_bits
            } else {
                0
            };
            // A family lasts a whole step, since code may take a shorter path where all of a vector's lanes allow it.
            let family = |index: usize| Family::OF_DATA[index / MAX_STEP % Family::OF_DATA.len()];
            let code = |index| {
                if index < counted {
                    (index >> shift) as u64
                } else {
                    from.code(dtype, family(index))
                }
            };
            input.data = Samples::tensor(dtype, &plan.shape, code)?;
        }
        Ok(Self {
            names: signature.names,
            plan,
            inputs,
            output,
        })
    }

    fn run(&self, code: &'static Code, isa: Isa) -> Result<Tensor, Error> {
        let granularity =
            self.plan
                .axis
                .map_or(Granularity::PerTensor, |axis| Granularity::PerAxis {
                    axis: axis as _,
                });
        let mut result = self.output.data.clone();
        let mut arguments: Vec<Argument> = self
            .inputs
            .iter()
            .map(|input| input.argument(granularity))
            .collect();
        arguments.push(Argument {
            data: Some(result.raw_mut()?),
            ..self.output.argument(granularity)
        });
        schedule::run(
            &Stages::only(code),
            self.names,
            &Options::new().isa(isa),
            &arguments,
        )?;
        Ok(result)
    }

    fn first_difference(&self, code: &'static Code, isas: &[Isa]) -> Result<Option<String>, Error> {
        let expected = self.run(code, Isa::Scalar)?;
        for &isa in isas
            .iter()
            .filter(|&&isa| isa != Isa::Scalar && code.loops(isa.vector_bits()).isa == isa)
        {
            let actual = self.run(code, isa)?;
            if actual.as_bytes() == expected.as_bytes() {
                continue;
            }
            let mut values = Vec::with_capacity(2 * expected.len());
            for tensor in [&expected, &actual] {
                tensor.raw().for_each_value(|value| values.push(value));
            }
            let (expected, actual) = values.split_at(expected.len());
            if let Some(index) = expected.iter().zip(actual).position(|(&a, &b)| !same(a, b)) {
                let (actual, expected, operands) =
                    (actual[index], expected[index], self.operands_at(index)?);
                return Ok(Some(format!(
                    "{isa} gives {actual:?} and the reference {expected:?}, for {operands}"
                )));
            }
        }
        Ok(None)
    }

    fn operands_at(&self, index: usize) -> Result<String, Error> {
        let Plan { shape, axis, .. } = self.plan;
        let position = [index / shape[1], index % shape[1]];
        let param = [axis.map_or(0, |axis| position[axis])];
        let mut text = String::new();
        for (number, operand) in self.inputs.iter().chain([&self.output]).enumerate() {
            let data = Some(&operand.data).filter(|_| number < self.inputs.len());
            let parts = [
                ("", data),
                (".scale", operand.scale.as_ref()),
                (".zero_point", operand.zero_point.as_ref()),
            ];
            for (part, tensor) in parts
                .into_iter()
                .filter_map(|(part, tensor)| Some((part, tensor?)))
            {
                let value = tensor.view().value(if tensor.rank() == 2 {
                    &position
                } else {
                    &param
                })?;
                text += &format!("{}{part} = {value:?}, ", operand.name);
            }
        }
        let layout = axis.map_or("tensor", |axis| ["row", "column"][axis]);
        Ok(format!(
            "{text}at {position:?} of {shape:?} with params per {layout}"
        ))
    }
}

fn same(a: Value, b: Value) -> bool {
    match (a, b) {
        (Value::F32(a), Value::F32(b)) => a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan()),
        (Value::F64(a), Value::F64(b)) => a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan()),
        _ => a == b,
    }
}
