//! One variant's code: the reference, and the vector instructions with one statement per register.

use std::fmt::Write;

use super::reference;
use crate::compile::{Interface, Variant};
use crate::ir::{Lane, Origin};
use crate::machine::{Instruction, Kind, PerLane, Schedule, Value};
use crate::spec::Spec;

/// How many registers go through a math function side by side.
const MATH_REGISTERS: u32 = 4;

pub fn variant(spec: &Spec, index: usize, variant: &Variant) -> String {
    let exact = variant
        .vector
        .as_ref()
        .ok()
        .filter(|_| !spec.keys.widths.is_empty());
    let (mut text, arguments) =
        program(spec, &format!("__Exact{index}"), &variant.interface, exact);
    let mut code = format!("__qk::Code::new::<{arguments}>()");
    if let Some(estimate) = variant.estimate.as_ref().filter(|_| exact.is_some()) {
        let (more, arguments) = program(
            spec,
            &format!("__Estimate{index}"),
            &variant.interface,
            Some(estimate),
        );
        text += &more;
        code += &format!(".with_estimate::<{arguments}>()");
    }
    let reference = reference::body(&variant.reference, &variant.interface);
    format!(
        "{text}
        impl __qk::Reference for __Exact{index} {{
            #[inline(always)]
            fn element(__at: &__qk::Position<'_>) {{ {reference} }}
        }}
        const __CODE{index}: &__qk::Code = &{code};"
    )
}

/// The type `name` with its vector code, and the generic arguments that make loops of it.
fn program(
    spec: &Spec,
    name: &str,
    interface: &Interface,
    schedule: Option<&Schedule>,
) -> (String, String) {
    let hoisted = schedule.iter().flat_map(|schedule| {
        schedule
            .hoisted
            .iter()
            .map(|&v| schedule.instructions[v].bytes)
    });
    let slots: Vec<u32> = interface
        .param_bytes
        .iter()
        .copied()
        .chain(hoisted)
        .collect();
    let (inputs, params, output) = (
        &interface.input_bytes,
        interface.param_bytes.len(),
        interface.output.bytes,
    );
    let widths = [128, 256, 512].map(|bits| schedule.is_some() && spec.keys.widths.contains(&bits));
    let (unit, cost) = schedule.map_or((1, 1000), |schedule| (schedule.unit, schedule.cost));
    let functions = schedule.map_or_else(String::new, |schedule| {
        Writer {
            schedule,
            params,
            positions: &interface.positions,
        }
        .functions()
    });
    let text = format!(
        "enum {name} {{}}
        impl __qk::Program for {name} {{
            const INTERFACE: __qk::Interface = __qk::Interface {{
                inputs: &{inputs:?}, slots: &{slots:?}, params: {params}, output: {output},
                unit: {unit}, cost: {cost}, widths: {widths:?},
            }};
            {functions}
        }}"
    );
    (text, format!("{name}, {}, {}", inputs.len(), slots.len()))
}

struct Writer<'a> {
    schedule: &'a Schedule,
    /// Hoisted values take the slots after the params'.
    params: usize,
    positions: &'a [usize],
}

impl Writer<'_> {
    fn functions(&self) -> String {
        let schedule = self.schedule;
        let (mut prepare, mut step) = (String::new(), String::new());
        for &value in &schedule.prepare {
            self.instruction(&mut prepare, value);
        }
        for (position, &value) in schedule.hoisted.iter().enumerate() {
            for part in 0..self.parts(value) {
                let _ = write!(
                    prepare,
                    "__at.keep({}, {part}, {});",
                    self.params + position,
                    self.register(value, part)
                );
            }
        }
        for &value in &schedule.step {
            match schedule
                .hoisted
                .iter()
                .position(|&hoisted| hoisted == value)
            {
                Some(position) => self.read_slot(&mut step, value, self.params + position),
                None => self.instruction(&mut step, value),
            }
        }
        let function = |name: &str, access: &str, body: &str| {
            format!(
                "#[inline(always)] fn {name}<__S: __qk::Simd>(__s: __S, __at: {access} __qk::Step<'_, __S>) {{ {body} }}"
            )
        };
        let step = function(
            "step",
            "&",
            &format!("{step} __at.store({});", self.registers(schedule.result)),
        );
        if prepare.is_empty() {
            step
        } else {
            function("prepare", "&mut", &prepare) + &step
        }
    }

    fn position(&self, origin: Origin) -> usize {
        match origin {
            Origin::Port { port, .. } => self.positions[port],
            _ => unreachable!("a loop reads only ports"),
        }
    }

    fn parts(&self, value: Value) -> u32 {
        self.schedule.instructions[value].bytes / self.schedule.unit
    }

    /// One register serves all parts of a constant.
    fn register(&self, value: Value, part: u32) -> String {
        let constant = self.schedule.instructions[value].is_constant();
        format!("__v{value}_{}", if constant { 0 } else { part })
    }

    /// All of a value's registers, as an array.
    fn registers(&self, value: Value) -> String {
        format!(
            "[{}]",
            (0..self.parts(value))
                .map(|part| self.register(value, part))
                .collect::<Vec<_>>()
                .join(", ")
        )
    }

    fn read_slot(&self, text: &mut String, value: Value, slot: usize) {
        text.extend(
            (0..self.parts(value))
                .map(|part| format!("let __v{value}_{part} = __at.slot({slot}, {part});")),
        );
    }

    /// Calls a math function on several registers at once, as pairs of pairs.
    fn math(&self, text: &mut String, name: &str, value: Value, argument: Value) {
        let together = self.parts(value).min(MATH_REGISTERS);
        for first in (0..self.parts(value)).step_by(together as usize) {
            let mut lanes = "__s".to_owned();
            let mut sides = [value, argument].map(|value| {
                (first..first + together)
                    .map(|part| self.register(value, part))
                    .collect::<Vec<_>>()
            });
            while sides[0].len() > 1 {
                lanes = format!("__qk::Pair({lanes})");
                sides = sides.map(|side| {
                    side.chunks(2)
                        .map(|pair| format!("({})", pair.join(", ")))
                        .collect()
                });
            }
            let _ = write!(
                text,
                "let {} = __qk::math::{name}_f32({lanes}, {});",
                sides[0][0], sides[1][0]
            );
        }
    }

    fn instruction(&self, text: &mut String, value: Value) {
        let Instruction { kind, args, bytes } = &self.schedule.instructions[value];
        let bits = bytes * 8;
        // What goes before and after the registers in each call.
        let (head, tail) = match kind {
            Kind::Param(origin) => return self.read_slot(text, value, self.position(*origin)),
            Kind::Splat(constant) => {
                return text.push_str(&format!(
                    "let __v{value}_0 = __s.splat_{bits}({constant:#x});"
                ));
            }
            Kind::Outer { index, is_float } => {
                let conversion = if *is_float {
                    ".to_bits()".to_owned()
                } else {
                    format!(" as u{bits}")
                };
                return text.push_str(&format!(
                    "let __v{value}_0 = __s.splat_{bits}(__OUTER{index}{conversion});"
                ));
            }
            Kind::Load(origin, load) => {
                let method = load.name(*bytes);
                let input = self.position(*origin);
                let loads = (0..self.parts(value))
                    .map(|part| format!("let __v{value}_{part} = __at.{method}({input}, {part});"));
                return text.extend(loads);
            }
            Kind::Doubt => {
                let [fixed, results] = [args[0], value].map(|value| self.registers(value));
                return text.push_str(&format!(
                    "let {results} = __at.doubt({fixed}, {});",
                    self.register(args[1], 0)
                ));
            }
            Kind::Call(method) => {
                let name = method.name(self.schedule.instructions[args[0]].bytes);
                let count = method.count().map(|count| format!(", {count}"));
                (format!("__s.{name}("), count.unwrap_or_default())
            }
            Kind::Table(entries) => {
                let method = self.schedule.instructions[value].table_method(entries.len());
                let _ = write!(
                    text,
                    "const __TABLE{value}: &[u{bits}; {}] = &{entries:?};",
                    entries.len()
                );
                (format!("__s.{method}(__TABLE{value}, "), String::new())
            }
            Kind::Math(function) => return self.math(text, function.name, value, args[0]),
            Kind::PerLane(operation) => {
                let closure = closure(*operation, bits);
                (format!("__s.map_{bits}("), format!(", {closure}"))
            }
        };
        let (from, to) = (self.parts(args[0]), self.parts(value));
        for call in 0..from.min(to) {
            // A narrowing takes two registers, and a widening gives two.
            let sources = if from > to {
                2 * call..2 * call + 2
            } else {
                call..call + 1
            };
            let operands: Vec<String> = args
                .iter()
                .flat_map(|&arg| sources.clone().map(move |part| self.register(arg, part)))
                .collect();
            let result = if to > from {
                format!("(__v{value}_{}, __v{value}_{})", 2 * call, 2 * call + 1)
            } else {
                format!("__v{value}_{call}")
            };
            let _ = write!(text, "let {result} = {head}{}{tail});", operands.join(", "));
        }
    }
}

/// A closure from the bits of two lanes to the bits of one.
fn closure(operation: PerLane, bits: u32) -> String {
    let float = |name: &str| format!("f{bits}::from_bits({name})");
    let integers = |[a, b]: [Lane; 2]| format!("(__a as {a}).into(), (__b as {b}).into()");
    let body = match operation {
        PerLane::Math(function) => {
            format!(
                "__qk::math::{}_f64({}).to_bits()",
                function.name,
                float("__a")
            )
        }
        PerLane::FloatRemainder => {
            let operands = ["__a", "__b"].map(float).join(", ");
            format!("__qk::scalar::remainder_f{bits}({operands}).to_bits()")
        }
        PerLane::Quotient(round, lanes) => {
            let operands = integers(lanes);
            format!("__qk::scalar::quotient({operands}, __qk::Round::{round:?}) as u64")
        }
        PerLane::Remainder(lanes) => format!("__qk::scalar::remainder({}) as u64", integers(lanes)),
    };
    format!("|__a, __b| {body}")
}
