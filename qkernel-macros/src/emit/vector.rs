//! A schedule as Rust, with one statement for each call to the op layer.
//!
//! A value whose lanes are narrower than the step's unit fills only the low end of one register.
//! It is narrowed from a register given twice, and widened by taking the first results alone.

use std::collections::HashSet;
use std::ops::Range;

use super::lead;
use super::line::{Hole, Line, Storage, Variable};
use super::roll::{self, Budget};
use super::text::{Constants, commas, put};
use crate::interner::Interner;
use crate::ir::{Function, Lane};
use crate::machine::{
    Gather, Immediate, Instruction, Kind, Load, Method, PerLane, Place, Schedule, Sign, Statement,
    Task, Value,
};
use crate::phases::Access;

/// More entries of tables than this fit no CPU's registers, so each is read where it is used.
const HELD_ENTRIES: usize = 32;
/// The most channels that a link interleaves.
const INTERLEAVED: usize = 6;

/// The functions of a `Program`.
#[derive(Default)]
pub struct Functions {
    pub text: String,
    /// How many registers they hold.
    pub held: usize,
}

pub fn functions(schedule: &Schedule, budget: Budget, constants: &mut Constants) -> Functions {
    let is_entry = |instruction: &&Instruction| match instruction.kind {
        Kind::Param(place) => schedule.links[place.link].access == Access::Table,
        _ => false,
    };
    let entries = schedule.instructions.iter().filter(is_entry).count();
    let preparation = (!schedule.hoisted.is_empty()).then(|| schedule.preparation());
    let mut writer = Writer {
        schedule,
        constants,
        holds_entries: entries <= HELD_ENTRIES,
        first_slot: schedule.hoisted.len(),
        lines: Vec::new(),
        line: Line::default(),
        slots: Interner::default(),
        loaded: HashSet::new(),
        is_blockwise: schedule.is_blockwise(),
        is_preparing: false,
    };
    let mut text = String::new();
    let mut function = |name: &str, arguments: &str, body: String| {
        let generics = "<__S: __qk::Simd, __M: __qk::Mode>";
        let arguments = format!("{arguments} __qk::Step<'_, __S, __M>");
        put!(
            text,
            "#[inline(always)] fn {name}{generics}({arguments}) {{ {body} }}"
        );
    };
    let (mut step, lead_len) = writer.step();
    if let Some(preparation) = &preparation {
        writer.schedule = preparation;
        writer.is_blockwise = true;
        writer.is_preparing = true;
        let lines = writer.prepare(&schedule.hoisted);
        function(
            "prepare",
            "__s: __S, __at: &mut",
            roll::body(&lines, budget),
        );
        function("restore", "__at: &mut", restore(schedule));
    }
    let slots = writer.slots.into_items();
    if !slots.is_empty() {
        function("hold", "__at: &mut", hold(schedule, &slots));
    }
    let mut held = schedule.hoisted.len() + slots.len();
    let lead = lead_len.and_then(|len| lead::split(&mut step, len, held));
    function("step", "__s: __S, __at: &", roll::body(&step, budget));
    if let Some((lead, carried)) = lead {
        held += carried;
        function("lead", "__s: __S, __at: &mut", roll::body(&lead, budget));
        text += "const HAS_LEAD: bool = true;";
    }
    Functions { text, held }
}

fn restore(schedule: &Schedule) -> String {
    let mut text = String::new();
    for (position, &value) in schedule.hoisted.iter().enumerate() {
        let bytes = schedule.instructions[value].bytes;
        put!(text, "__at.restore::<{bytes}>({position});");
    }
    text
}

fn hold(schedule: &Schedule, slots: &[Place]) -> String {
    let mut text = String::new();
    for (held, &Place { link, channel }) in (schedule.hoisted.len()..).zip(slots) {
        let method = match schedule.links[link].access {
            Access::Table => "hold",
            _ => "hold_param",
        };
        let bytes = schedule.links[link].bytes;
        put!(text, "__at.{method}::<{bytes}>({held}, {link}, {channel});");
    }
    text
}

struct Writer<'a> {
    schedule: &'a Schedule,
    constants: &'a mut Constants,
    holds_entries: bool,
    /// Slots are held after the hoisted values.
    first_slot: usize,
    lines: Vec<Line>,
    /// The one that is being written.
    line: Line,
    slots: Interner<Place>,
    /// The parts of links whose channels have been loaded together.
    loaded: HashSet<(usize, u32)>,
    is_blockwise: bool,
    is_preparing: bool,
}

impl Writer<'_> {
    fn prepare(&mut self, hoisted: &[Value]) -> Vec<Line> {
        let schedule = self.schedule;
        for statement in schedule.statements_as_listed() {
            if let Task::Define(value) = statement.task {
                self.compute(value, &statement);
            }
        }
        for (position, &value) in hoisted.iter().enumerate() {
            let bytes = schedule.instructions[value].bytes;
            let shape = self.shape(bytes);
            let registers = self.read_parts(value, 0..schedule.parts(value));
            self.end(format!(
                "__at.keep::<{shape}>({position}, {bytes}, [{registers}]);"
            ));
        }
        std::mem::take(&mut self.lines)
    }

    /// The lines, and how many of them could be a lead.
    fn step(&mut self) -> (Vec<Line>, Option<usize>) {
        let statements = self.schedule.step_statements();
        let end_of_lead = lead::end(self.schedule, &statements);
        let mut lead_len = None;
        for (index, statement) in statements.into_iter().enumerate() {
            if end_of_lead == Some(index) {
                lead_len = Some(self.lines.len());
            }
            match statement.task {
                Task::Store(store) => self.store(store, statement.parts),
                Task::Define(value) => match self.schedule.hoisted.binary_search(&value) {
                    Ok(position) => self.read_hoisted(value, position),
                    Err(_) => self.compute(value, &statement),
                },
            }
        }
        (std::mem::take(&mut self.lines), lead_len)
    }

    fn end(&mut self, template: String) {
        self.line.template = template;
        self.line.weight = self.line.weight.max(1);
        self.lines.push(std::mem::take(&mut self.line));
    }

    fn variable(&self, value: Value, part: u32) -> Variable {
        match self.schedule.instructions[value].kind {
            Kind::Load(place, _) if self.schedule.links[place.link].interleaves() => {
                self.channel(place, part)
            }
            _ if self.schedule.is_splat(value) => register(value, 0),
            _ => register(value, part),
        }
    }

    /// The channels of a link that interleaves are numbered after the values.
    fn channel(&self, place: Place, part: u32) -> Variable {
        let first = self.schedule.instructions.len();
        register(first + place.link * INTERLEAVED + place.channel, part)
    }

    fn read(&mut self, value: Value, part: u32) -> String {
        self.line.hole(Hole::Reads(self.variable(value, part)))
    }

    fn define(&mut self, value: Value, part: u32) -> String {
        self.line.hole(Hole::Defines(self.variable(value, part)))
    }

    fn read_parts(&mut self, value: Value, parts: Range<u32>) -> String {
        commas(parts.map(|part| self.read(value, part)))
    }

    fn define_parts(&mut self, value: Value, parts: Range<u32>) -> String {
        commas(parts.map(|part| self.define(value, part)))
    }

    /// How many times a step's worth of lanes of `bytes` fits one register, or else 1.
    fn share(&self, bytes: u32) -> u32 {
        self.schedule.unit.div_ceil(bytes)
    }

    /// The `PARTS` and `SHARE` of an accessor, for lanes of `bytes`.
    fn shape(&self, bytes: u32) -> String {
        format!(
            "{}, {}",
            bytes.div_ceil(self.schedule.unit),
            self.share(bytes)
        )
    }

    /// The generic arguments of an accessor for all channels of a link.
    fn channels_shape(&self, link: usize) -> String {
        let link = self.schedule.links[link];
        format!(
            "{}, {}, {}",
            link.channels,
            link.bytes,
            self.share(link.bytes)
        )
    }

    /// Defines all parts of a value from an accessor.
    fn access(&mut self, value: Value, call: String) {
        let results = self.define_parts(value, 0..self.schedule.parts(value));
        self.end(format!("let [{results}] = __at.{call};"));
    }

    fn read_hoisted(&mut self, value: Value, position: usize) {
        let bytes = self.schedule.instructions[value].bytes;
        let shape = self.shape(bytes);
        self.access(value, format!("hoisted::<{shape}>({position}, {bytes})"));
    }

    fn store(&mut self, index: usize, parts: Range<u32>) {
        let store = &self.schedule.stores[index];
        let link = self.schedule.links[store.link];
        let is_whole = link.channels == 1 && self.share(link.bytes) == 1;
        let stored = &self.schedule.instructions[store.values[0]];
        let is_in_step = self
            .schedule
            .hoisted
            .binary_search(&store.values[0])
            .is_err();
        if is_whole && is_in_step && matches!(stored.kind, Kind::Call(Method::F32ToF16)) {
            // Converting to memory is one instruction. The narrowed value is then left unused.
            let floats = stored.args[0];
            let registers = self.read_parts(floats, 0..self.schedule.parts(floats));
            return self.end(format!("__at.store_f16({}, [{registers}]);", store.link));
        }
        let call = if link.interleaves() {
            let shape = self.channels_shape(store.link);
            format!(
                "store_channels::<{shape}, _>({}, {}",
                store.link, parts.start
            )
        } else if is_whole {
            format!("store({}, {}", store.link, link.bytes)
        } else {
            let shape = self.shape(link.bytes);
            format!(
                "store_plane::<{}, {shape}>({}, {}",
                link.bytes, store.link, store.channel
            )
        };
        let values = store.values.iter();
        let mut registers =
            commas(values.map(|&value| format!("[{}]", self.read_parts(value, parts.clone()))));
        if link.interleaves() {
            registers = format!("[{registers}]");
        }
        self.end(format!("__at.{call}, {registers});"));
    }

    fn load_channels(&mut self, link: usize, part: u32) {
        if !self.loaded.insert((link, part)) {
            return;
        }
        let results = commas((0..self.schedule.links[link].channels).map(|channel| {
            let variable = self.channel(Place { link, channel }, part);
            self.line.hole(Hole::Defines(variable))
        }));
        let call = format!("load_channels::<{}>", self.channels_shape(link));
        self.end(format!("let [{results}] = __at.{call}({link}, {part});"));
    }

    fn compute(&mut self, value: Value, statement: &Statement) {
        let schedule = self.schedule;
        let instruction = &schedule.instructions[value];
        let Instruction { kind, args, bytes } = instruction;
        let bits = bytes * 8;
        let part = statement.parts.start;
        self.line.weight = instruction.cost().min(40);
        let expression = match kind {
            Kind::Load(place, _) if schedule.links[place.link].interleaves() => {
                return self.load_channels(place.link, part);
            }
            Kind::Call(method) => return self.call(*method, value, statement),
            Kind::Math(function) => return self.math(function, value, statement.parts.clone()),
            Kind::Doubt => return self.doubt(value, statement.parts.clone()),
            Kind::ByRounding(rounded) => {
                return self.by_rounding(&rounded.name(*bytes), value, statement.parts.clone());
            }
            Kind::Load(place, load) => return self.load(value, *place, *load),
            Kind::Param(place) if schedule.is_splat(value) => self.entry(*place),
            Kind::Param(place) => return self.param(value, *place),
            Kind::Splat(constant) => {
                let literal = self.line.hole(Hole::Literal(*constant));
                format!("__s.splat_{bits}({literal} as u{bits})")
            }
            Kind::Outer { index, is_float } if *is_float => {
                format!("__s.splat_{bits}(__OUTER{index}.to_bits())")
            }
            Kind::Outer { index, .. } => format!("__s.splat_{bits}(__OUTER{index} as u{bits})"),
            Kind::Table(entries) => {
                let ty = format!("&[u{bits}; {}]", entries.len());
                let table = self.constants.name(&ty, &format!("&{entries:?}"));
                let method = instruction.table_method(entries.len());
                format!("__s.{method}({table}, {})", self.read(args[0], part))
            }
            Kind::Gather(link, gather) => {
                let as_array = match gather {
                    Gather::Shuffle16 | Gather::Shuffle256 => ".first_chunk().unwrap()",
                    _ => "",
                };
                let size = schedule.links[*link].bytes as usize * schedule.links[*link].channels;
                let table = format!("__at.table({link}, {size}){as_array}");
                format!(
                    "__s.{}({table}, {})",
                    gather.name(),
                    self.read(args[0], part)
                )
            }
            Kind::PerLane(operation) => {
                let operands = commas(args.iter().map(|&arg| self.read(arg, part)));
                format!("__s.map_{bits}({operands}, {})", closure(*operation, bits))
            }
        };
        let result = self.define(value, part);
        self.end(format!("let {result} = {expression};"));
    }

    fn load(&mut self, value: Value, place: Place, load: Load) {
        let Place { link, channel } = place;
        let bytes = self.schedule.instructions[value].bytes;
        let stored_bytes = self.schedule.links[link].bytes;
        let stored_shape = self.shape(stored_bytes);
        let as_stored = format!("load::<{stored_bytes}, {stored_shape}>({link}, {channel})");
        match load {
            Load::Plain => self.access(value, as_stored),
            Load::Widening(lane) if self.share(bytes) > 1 => {
                let widen = Method::Widen(Sign::of(lane)).name(lane.bytes);
                let result = self.define(value, 0);
                self.end(format!(
                    "let ({result}, _) = __s.{widen}(__at.{as_stored}[0]);"
                ));
            }
            _ => self.access(value, format!("{}({link}, {channel})", load.name(bytes))),
        }
    }

    fn param(&mut self, value: Value, place: Place) {
        let Place { link, channel } = place;
        let shape = self.shape(self.schedule.links[link].bytes);
        let held = self.first_slot + self.slots.number(place);
        self.access(
            value,
            format!("param::<{shape}>({held}, {link}, {channel})"),
        );
    }

    fn entry(&mut self, place: Place) -> String {
        if self.holds_entries {
            return format!("__at.held({})", self.first_slot + self.slots.number(place));
        }
        let bytes = self.schedule.links[place.link].bytes;
        let index = self.line.hole(Hole::Literal(place.channel as u64));
        format!("__at.entry::<{bytes}>({}, {index})", place.link)
    }

    fn call(&mut self, method: Method, value: Value, statement: &Statement) {
        let schedule = self.schedule;
        let Instruction { args, bytes, .. } = &schedule.instructions[value];
        let arg_bytes = schedule.instructions[args[0]].bytes;
        let mut operands = Vec::new();
        for &arg in args {
            let parts = schedule.parts_for(statement, arg).cycle();
            let taken = parts.take(arg_bytes.div_ceil(*bytes) as usize);
            operands.extend(taken.map(|part| self.read(arg, part)));
        }
        operands.extend(method.constant().map(|constant| match constant {
            Immediate::Count(count) => count.to_string(),
            Immediate::Round(round) => format!("__qk::Round::{round:?}"),
        }));
        let mut results = self.define_parts(value, statement.parts.clone());
        if *bytes > arg_bytes {
            results = format!("({results}, ..)");
        }
        let is_blockwise = self.is_blockwise && method.has_blockwise_form(arg_bytes);
        let receiver = if is_blockwise { "__at" } else { "__s" };
        let name = method.for_part(statement.parts.start).name(arg_bytes);
        let mut call = format!("{receiver}.{name}({})", commas(operands));
        if let Some(shift) = self.widening_as_shift(value) {
            let copies = commas((0..bytes / arg_bytes).map(|_| "__w".to_owned()));
            call = format!("if __M::VARYING {{ {call} }} else {{ let __w = {shift}; ({copies}) }}");
        }
        self.end(format!("let {results} = {call};"));
    }

    /// Ahead of a uniform loop all lanes are equal, so a wide one is copies of a narrow one, and a
    /// shift extends it. That takes no shuffle.
    fn widening_as_shift(&mut self, value: Value) -> Option<String> {
        let instructions = &self.schedule.instructions;
        let extension = |value: Value| match instructions[value].kind {
            Kind::Call(Method::Widen(sign)) => Some(sign),
            Kind::Call(Method::SpreadBytes) => Some(Sign::Unsigned),
            _ => None,
        };
        let sign = extension(value).filter(|_| self.is_preparing)?;
        let mut narrow = value;
        while extension(narrow) == Some(sign) {
            narrow = instructions[narrow].args[0];
        }
        let bytes = instructions[value].bytes;
        let count = (bytes - instructions[narrow].bytes) * 8;
        let name = Method::Shr(sign, count).name(bytes);
        Some(format!("__s.{name}({}, {count})", self.read(narrow, 0)))
    }

    fn doubt(&mut self, value: Value, parts: Range<u32>) {
        let args = &self.schedule.instructions[value].args;
        let fixed = self.read_parts(args[0], parts.clone());
        let windows = self.read_parts(args[1], parts.clone());
        let results = self.define_parts(value, parts);
        self.end(format!(
            "let [{results}] = __at.doubt([{fixed}], [{windows}]);"
        ));
    }

    fn by_rounding(&mut self, function: &str, value: Value, parts: Range<u32>) {
        let args = &self.schedule.instructions[value].args;
        let floats = self.read_parts(args[0], parts.clone());
        let rounding = self.read(args[1], 0);
        let results = self.define_parts(value, parts);
        let call = format!("{function}(__s, [{floats}], {rounding})");
        self.end(format!("let [{results}] = __qk::rounding::{call};"));
    }

    /// Calls a math function on several registers at once, as pairs of pairs.
    fn math(&mut self, function: &Function, value: Value, parts: Range<u32>) {
        let mut lanes = "__s".to_owned();
        for _ in 0..parts.len().ilog2() {
            lanes = format!("__qk::Pair({lanes})");
        }
        let mut operands = vec![lanes];
        for &arg in &self.schedule.instructions[value].args {
            let registers: Vec<String> = parts.clone().map(|part| self.read(arg, part)).collect();
            operands.push(pairs(&registers));
        }
        self.line.weight = function.cost * parts.len() as u32;
        let results: Vec<String> = parts.map(|part| self.define(value, part)).collect();
        let call = format!("{}_f32({})", function.name, commas(operands));
        self.end(format!("let {} = __qk::math::{call};", pairs(&results)));
    }
}

fn register(value: usize, part: u32) -> Variable {
    let ty = Storage::Register;
    Variable { value, part, ty }
}

fn pairs(registers: &[String]) -> String {
    match registers.split_at(registers.len() / 2) {
        ([], [only]) => only.clone(),
        (first, second) => format!("({}, {})", pairs(first), pairs(second)),
    }
}

/// A closure from the bits of two lanes to the bits of one.
fn closure(operation: PerLane, bits: u32) -> String {
    let floats = |count: usize| {
        let names = ["__a", "__b"].into_iter().take(count);
        commas(names.map(|name| format!("f{bits}::from_bits({name})")))
    };
    let integers = |[a, b]: [Lane; 2]| format!("(__a as {a}).into(), (__b as {b}).into()");
    let body = match operation {
        PerLane::Math(Function { name, arity, .. }) => {
            format!("math::{name}_f64({}).to_bits()", floats(*arity))
        }
        PerLane::FloatRemainder => format!("scalar::remainder_f{bits}({}).to_bits()", floats(2)),
        PerLane::Quotient(round, lanes) => {
            let operands = integers(lanes);
            format!("scalar::quotient({operands}, __qk::Round::{round:?}) as u64")
        }
        PerLane::Remainder(lanes) => format!("scalar::remainder({}) as u64", integers(lanes)),
    };
    format!("|__a, __b| __qk::{body}")
}
