//! What the arithmetic and unary ops share: one dtype for all operands, plain or quantised.

use super::forms::Op;
use super::limit::Limit;
use super::rounding;
use crate::kernel::call::Selection;
use crate::kernel::signature::Definition;
use crate::operand::argument::Argument;
use crate::operand::checks::Known;
use crate::ops::shim::{self as schedule, Stages};
use crate::{Error, Options};

/// The code that one call of such an op can reach.
pub(super) struct Elementwise {
    op: &'static Op,
    /// The first of these that has the dtype runs.
    plain: [Selection; 2],
    quantized: Selection,
    limit: Option<Limit>,
}

impl Elementwise {
    pub(super) const fn new<Plain: Definition, Rest: Definition, Quantized: Definition>(
        op: &'static Op,
        known: &[Known],
    ) -> Self {
        op.require(known);
        let (mut dtype, mut index) = (None, 0);
        while dtype.is_none() && index < known.len() {
            (dtype, index) = (known[index].element, index + 1);
        }
        let is_plain = known[0].scale.is_none();
        Self {
            op,
            plain: [
                Selection::by_variables::<Plain>(&[dtype]).only_if(is_plain),
                Selection::by_variables::<Rest>(&[dtype]).only_if(is_plain),
            ],
            quantized: Selection::by_variables::<Quantized>(&[dtype]).only_if(!is_plain),
            limit: Limit::new(dtype, Plain::SIGNATURE.clamps.len() > 1),
        }
    }

    #[inline(always)]
    pub(super) fn run<const N: usize>(
        &self,
        options: &Options,
        arguments: [Argument; N],
    ) -> Result<(), Error> {
        let kernel = if arguments[0].scale.is_some() {
            &self.quantized
        } else {
            &self.plain[0]
        };
        kernel.run_short_or(options, arguments, |arguments| {
            self.run_in_full(options, arguments)
        })
    }

    fn run_in_full(&self, options: &Options, arguments: &[Argument]) -> Result<(), Error> {
        let op = self.op;
        op.check(arguments)?;
        let dtypes = [Argument::output(arguments).dtype];
        let is_quantized = arguments[0].scale.is_some();
        let kernel = match &self.plain {
            _ if is_quantized => &self.quantized,
            [first, _] if first.for_dtypes(&dtypes).is_some() => first,
            [_, rest] => rest,
        };
        Limit::around(&self.limit, options, arguments, |options| {
            // Quantised results saturate under every `clamp` that the op takes, so their kernels list no other.
            let options = &Options {
                clamp: options
                    .clamp
                    .filter(|_| !is_quantized || self.limit.is_none()),
                ..*options
            };
            if kernel.signature.names.len() == arguments.len() {
                return schedule::run(
                    &Stages::only(op.code(kernel, &dtypes, options)?),
                    op.names,
                    options,
                    arguments,
                );
            }
            let code = op.code(
                kernel,
                &dtypes,
                &Options {
                    round: None,
                    ..*options
                },
            )?;
            rounding::run(&Stages::only(code), op.names, options, arguments)
        })
    }
}
