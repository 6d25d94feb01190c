//! The kernel's own function: its arguments, and the checks on what it returns.

use quote::ToTokens;
use syn::{Block, Expr, FnArg, ReturnType, Stmt};

use super::access;
use super::inference::Site;
use super::state::Lowering;
use super::value::{Scalar, Value};
use crate::dtype::DType;
use crate::ir::{Level, Range, Type};
use crate::spec::{Operand, PortRole, Role, bare_type, ungrouped};

impl<'a> Lowering<'a> {
    /// Lowers the whole body. Gives a value for each channel of each result.
    pub fn kernel(&mut self) -> Option<Vec<Scalar>> {
        let function = self.spec.function;
        self.enter_module();
        self.frame.is_kernel = true;
        for (index, argument) in function.sig.inputs.iter().enumerate() {
            if let FnArg::Typed(typed) = argument {
                let value = self.load_argument(index);
                self.bind(&typed.pat, value);
            }
        }
        self.bind_output_scale();
        let block = &*function.block;
        let value = self.block(block);
        let value = match (value, tail(block)) {
            (Some(Value::Never), _) => Some(Value::Never),
            (Some(Value::Unit), _) => self.no_value(block),
            (Some(value), Some(tail)) => self.returned(value, tail),
            (value, _) => value,
        };
        let value = self.with_returns(value, block)?;
        let results = self.channels(&value, block)?;
        self.check_reduced(&results)?;
        Some(results.concat())
    }

    fn load_argument(&mut self, operand: usize) -> Option<Value> {
        let index = self.ports.iter().position(|port| port.operand == operand)?;
        let port = self.ports[index];
        let mut load =
            |channel| Value::Scalar(access::load(&mut self.graph, &self.ports, index, channel));
        Some(match (port.role, port.width) {
            (PortRole::Table, _) => Value::Table(index),
            (_, Some(width)) => Value::Array((0..width).map(load).collect()),
            (_, None) => load(0),
        })
    }

    fn bind_output_scale(&mut self) {
        let Some(name) = &self.spec.keys.output_scale else {
            return;
        };
        let result = self.ports.iter().position(|port| port.is_written());
        let params =
            result.and_then(|port| access::quantization(&mut self.graph, &self.ports, port));
        if result.is_some() && params.is_none() {
            let message = "the first result has no scale; declare it as `Quantized<..>`, or remove \
                           `output_scale`";
            self.errors.blame(name, message);
        }
        self.bind(name, params.map(|(scale, _)| Value::Scalar(scale.into())));
    }

    fn no_value(&mut self, block: &Block) -> Option<Value> {
        self.spec.results().first()?;
        let message = "the body must end with the value to store; is there a `;` too many?";
        match block.stmts.last() {
            Some(last) => self.fail(last, message),
            None => self.fail(block, message),
        }
    }

    /// Checks a value that the current function returns, if that is the kernel.
    pub fn returned(&mut self, value: Value, source: &'a Expr) -> Option<Value> {
        if !self.frame.is_kernel {
            return Some(value);
        }
        let results = self.channels(&value, source)?;
        for (index, channels) in results.iter().enumerate() {
            let operand = &self.spec.results()[index];
            let dtype = self.combination.dtype(operand.dtype?);
            let sources = self.sources_of(index, source);
            let is_quantized = matches!(operand.role, Role::Quantized { .. });
            for &channel in channels {
                if dtype.is_float() || is_quantized {
                    self.check_not_quotient(channel, source)?;
                }
                match channel.undecided {
                    Some(scaled) if is_quantized => self.evidence.meets(scaled.literal, Type::Int),
                    _ => self.note_taken_as(channel, dtype),
                }
            }
            if !is_quantized {
                self.check_final_casts(&sources, dtype, index == 0);
            }
        }
        Some(value)
    }

    /// The channels of each result, if `value` has the shape that the signature gives.
    fn channels(&mut self, value: &Value, source: &impl ToTokens) -> Option<Vec<Vec<Scalar>>> {
        let operands = self.spec.results();
        if operands.is_empty() {
            return None;
        }
        let parts = if self.spec.returns_tuple() {
            let count = operands.len();
            let mismatch = format!("expected a tuple of {count} results, as the signature says");
            self.parts(value, count, source, &mismatch)?.to_vec()
        } else {
            vec![value.clone()]
        };
        let channels = |(operand, part)| self.channels_of(operand, part, source);
        let results: Vec<_> = operands.iter().zip(&parts).map(channels).collect();
        results.into_iter().collect()
    }

    fn channels_of(
        &mut self,
        operand: &Operand,
        value: &Value,
        source: &impl ToTokens,
    ) -> Option<Vec<Scalar>> {
        operand.dtype?;
        let name = &operand.name;
        let Some(width) = operand.width else {
            if self.length(value).is_some() {
                let message = format!(
                    "`{name}` is one number, but this gives an array or tuple; declare the result \
                     as `[T; N]` or `(A, B)`, or pick one part"
                );
                return self.fail(source, message);
            }
            return Some(vec![self.expect_scalar(value, source)?]);
        };
        let mismatch = format!("expected an array of {width} for `{name}`, as the signature says");
        let entries = self.parts(value, width, source, &mismatch)?;
        let scalar = |entry| self.expect_scalar(entry, source);
        entries.iter().map(scalar).collect()
    }

    /// The expressions in `returned` that directly give a channel of the result at `index`.
    fn sources_of(&self, index: usize, returned: &'a Expr) -> Vec<&'a Expr> {
        let mut sources = ends(returned);
        if self.spec.returns_tuple() {
            let part = |source: &'a Expr| match source {
                Expr::Tuple(tuple) => tuple.elems.get(index),
                _ => None,
            };
            sources = sources
                .into_iter()
                .filter_map(part)
                .flat_map(ends)
                .collect();
        }
        if self.spec.results()[index].width.is_some() {
            sources = sources
                .into_iter()
                .flat_map(entries)
                .flat_map(ends)
                .collect();
        }
        sources
    }

    /// Refuses a final `as` to an integer output type, unless no policy could act on its operand.
    fn check_final_casts(&mut self, sources: &[&'a Expr], output: DType, is_first: bool) {
        let Some(limits) = output.range() else { return };
        let clamps = self.spec.keys.policies.ranges.iter().filter(|_| is_first);
        let bounds: Vec<Range> = clamps.map(|(range, _)| *range).chain([limits]).collect();
        for &source in sources {
            if let Expr::Cast(cast) = source
                && self.try_dtype(&cast.ty) == Some(output)
                && let Some(range) = self.casts.get(&Site::of(cast))
                && !bounds.iter().all(|&bound| range.within(bound))
            {
                let message = "this final `as` to the output type would bypass `round` and \
                               `clamp`; remove it (`round = toward_zero` and `clamp = wrap` give \
                               what `as` does)";
                self.errors.blame(source, message);
            }
        }
    }

    fn check_reduced(&mut self, results: &[Vec<Scalar>]) -> Option<()> {
        let ReturnType::Type(_, whole) = &self.spec.function.sig.output else {
            return None;
        };
        let mut outcome = Some(());
        for (index, (operand, channels)) in self.spec.results().iter().zip(results).enumerate() {
            let varies = |channel: &Scalar| self.graph.level(channel.id) == Level::Element;
            if operand.role == Role::Reduced && channels.iter().any(varies) {
                let ty = match bare_type(whole) {
                    syn::Type::Tuple(tuple) => &tuple.elems[index],
                    single => single,
                };
                let message = "a `Reduced` result has one value for each group, but this one \
                               depends on an element or on `group_index()`; reduce it, as in \
                               `v.reduce_max()`, or remove `Reduced`";
                outcome = self.fail(ty, message);
            }
        }
        outcome
    }
}

/// The expression that gives a block its value.
fn tail(block: &Block) -> Option<&Expr> {
    match block.stmts.last()? {
        Stmt::Expr(expr, None) => Some(expr),
        _ => None,
    }
}

/// The expressions whose value may be that of `expr`: the ends of its blocks and arms.
fn ends(expr: &Expr) -> Vec<&Expr> {
    let mut found = Vec::new();
    let mut pending = vec![expr];
    while let Some(expr) = pending.pop() {
        match ungrouped(expr) {
            Expr::Block(block) => pending.extend(tail(&block.block)),
            Expr::If(branch) => {
                pending.extend(branch.else_branch.iter().map(|(_, otherwise)| &**otherwise));
                pending.extend(tail(&branch.then_branch));
            }
            Expr::Match(choice) => pending.extend(choice.arms.iter().rev().map(|arm| &*arm.body)),
            other => found.push(other),
        }
    }
    found
}

/// The expressions that give the entries of the array `expr`, where it spells them out.
fn entries(expr: &Expr) -> Vec<&Expr> {
    let function = match expr {
        Expr::Array(array) => return array.elems.iter().collect(),
        Expr::Repeat(repeat) => return vec![&repeat.expr],
        Expr::MethodCall(call) if call.method == "map" => call.args.first(),
        Expr::Call(call) => call.args.first(),
        _ => None,
    };
    match function.map(ungrouped) {
        Some(Expr::Closure(closure)) => vec![&closure.body],
        _ => Vec::new(),
    }
}
