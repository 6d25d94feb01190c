//! Runs machine code on one lane, as the runtime's op layer documents it.
//!
//! Where it leaves a result unspecified this gives junk, so that code which relies on it fails.

use super::interpreter::{Operands, encode, stand_in};
use crate::dtype::F16;
use crate::ir::{Constant, Int, Lane, Op, Origin, Round, Type, evaluate};
use crate::machine::{
    FloatMethod, Gather, Instruction, Kind, Load, Method, PerLane, Place, Rounded, Schedule, Sign,
};

const JUNK: i128 = 0x5a3c_96e1_47d2_b869;

/// The contents of one lane.
#[derive(Clone, Copy, Default)]
struct Bits {
    raw: u64,
    width: u32,
}

impl Bits {
    fn new(value: i128, width: u32) -> Self {
        let raw = value as u64 & (u64::MAX >> (64 - width));
        Self { raw, width }
    }

    fn integer(self, sign: Sign) -> i128 {
        let spare = 64 - self.width;
        match sign {
            Sign::Signed => ((self.raw << spare).cast_signed() >> spare).into(),
            Sign::Unsigned => self.raw.into(),
        }
    }

    fn low(self, width: u32) -> Self {
        Self::new(self.raw.into(), width)
    }

    fn float(self) -> f64 {
        match self.width {
            16 => F16.format().decode(self.raw as u32),
            32 => f32::from_bits(self.raw as u32).into(),
            _ => f64::from_bits(self.raw),
        }
    }
}

fn float_type(width: u32) -> Type {
    if width == 32 { Type::F32 } else { Type::F64 }
}

fn float_bits(value: f64, width: u32) -> i128 {
    Constant::from_float(value).bits(float_type(width)).into()
}

/// The bits stored. `None` if the code is in doubt.
pub fn run(schedule: &Schedule, operands: &Operands) -> Option<Vec<u64>> {
    let mut lanes = vec![Bits::default(); schedule.instructions.len()];
    for &value in schedule.prepare.iter().chain(&schedule.step) {
        let Instruction { kind, args, bytes } = &schedule.instructions[value];
        let args: Vec<Bits> = args.iter().map(|&arg| lanes[arg]).collect();
        let width = bytes * 8;
        let read = |origin| i128::from(operands[&origin].bits(float_type(width)));
        let read_at = |Place {
                           link: port,
                           channel,
                       }| read(Origin::Port { port, channel });
        let result = match kind {
            Kind::Load(place, how) => load(*how, read_at(*place)),
            Kind::Param(place) => read_at(*place),
            Kind::Outer { index, .. } => read(Origin::Outer(*index)),
            Kind::Splat(bits) => (*bits).into(),
            Kind::Call(method) => call(*method, &args, width),
            Kind::Table(entries) => {
                let entry = entries.get(args[0].raw as usize);
                entry.map_or(JUNK, |&entry| entry.into())
            }
            &Kind::Gather(port, gather) => {
                let channel = args[0].raw as usize;
                let entry_bits = schedule.links[port].bytes * 8;
                let entry = operands[&Origin::Port { port, channel }].bits(float_type(entry_bits));
                let shift = if gather == Gather::HighHalf { 32 } else { 0 };
                (Bits::new(entry.into(), entry_bits).raw >> shift).into()
            }
            Kind::Math(function) | Kind::PerLane(PerLane::Math(function)) => {
                let args: Vec<f64> = args.iter().map(|arg| arg.float()).collect();
                float_bits(stand_in(function, &args), width)
            }
            Kind::ByRounding(rounded) => {
                let round = Op::Round(Round::ALL[args[1].raw as usize]);
                let whole = float(&round, &args[..1]);
                match rounded {
                    Rounded::Float => whole,
                    _ => Bits::new(whole, 32).float() as i32 as i128,
                }
            }
            Kind::Doubt if args[0].raw & 0xffff < args[1].raw => return None,
            Kind::Doubt => args[0].raw.into(),
            Kind::PerLane(PerLane::FloatRemainder) => float(&Op::Rem, &args),
            Kind::PerLane(PerLane::Quotient(round, types)) => {
                let [a, b] = integers(&args, *types);
                a.divide(b, *round).low_bits().cast_signed()
            }
            Kind::PerLane(PerLane::Remainder(types)) => {
                let [a, b] = integers(&args, *types);
                a.remainder(b).low_bits().cast_signed()
            }
        };
        lanes[value] = Bits::new(result, width);
    }
    let results = schedule.stores.iter().flat_map(|store| &store.values);
    Some(results.map(|&value| lanes[value].raw).collect())
}

fn integers(args: &[Bits], types: [Lane; 2]) -> [Int; 2] {
    [0, 1].map(|index| args[index].integer(Sign::of(types[index])).into())
}

fn load(how: Load, stored: i128) -> i128 {
    match how {
        Load::Plain => stored,
        Load::Widening(lane) => Bits::new(stored, lane.bits()).integer(Sign::of(lane)),
        Load::F16 => float_bits(Bits::new(stored, 16).float(), 32),
    }
}

fn saturate(value: i128, width: u32, sign: Sign) -> i128 {
    let lo = match sign {
        Sign::Signed => -(1 << (width - 1)),
        Sign::Unsigned => 0,
    };
    value.clamp(lo, lo + (1 << width) - 1)
}

/// The result of a method, for lanes of `width` bits.
fn call(method: Method, args: &[Bits], width: u32) -> i128 {
    use Sign::{Signed, Unsigned};

    let same_width = args.iter().all(|arg| arg.width == args[0].width);
    assert!(same_width, "{method:?} mixes widths");
    let a = |sign| args[0].integer(sign);
    let b = |sign| args[1].integer(sign);
    let is_count = |count: i128| (0..width.into()).contains(&count);
    let is_short = |value: i128| i16::try_from(value).is_ok();
    match method {
        Method::And => a(Unsigned) & b(Unsigned),
        Method::AndNot => a(Unsigned) & !b(Unsigned),
        Method::Or => a(Unsigned) | b(Unsigned),
        Method::Xor => a(Unsigned) ^ b(Unsigned),
        Method::Select if a(Signed) == -1 => b(Signed),
        Method::Select if a(Signed) == 0 => args[2].integer(Signed),
        Method::Select => JUNK,

        Method::Add => a(Signed) + b(Signed),
        Method::Sub => a(Signed) - b(Signed),
        Method::Mul => a(Signed) * b(Signed),
        Method::Eq => -i128::from(a(Signed) == b(Signed)),
        Method::Lt(sign) => -i128::from(a(sign) < b(sign)),
        Method::Min(sign) => a(sign).min(b(sign)),
        Method::Max(sign) => a(sign).max(b(sign)),
        Method::Abs => a(Signed).abs(),
        Method::AddSaturating(sign) => saturate(a(sign) + b(sign), width, sign),
        Method::SubSaturating(sign) => saturate(a(sign) - b(sign), width, sign),
        Method::Average => (a(Unsigned) + b(Unsigned) + 1) >> 1,
        Method::MulHigh(sign) => (a(sign) * b(sign)) >> width,
        Method::MulRound if a(Signed) == -32768 && b(Signed) == -32768 => JUNK,
        Method::MulRound => (a(Signed) * b(Signed) + 0x4000) >> 15,
        Method::MulShort if is_short(a(Signed)) && is_short(b(Unsigned)) => a(Signed) * b(Signed),
        Method::MulShort => JUNK,
        Method::MulWide(sign) => args[0].low(32).integer(sign) * args[1].low(32).integer(sign),
        Method::DotPairs => {
            let half =
                |arg: Bits, shift: u32| Bits::new((arg.raw >> shift).into(), 16).integer(Signed);
            half(args[0], 0) * half(args[1], 0) + half(args[0], 16) * half(args[1], 16)
        }
        Method::Shl(count) if count < width => a(Unsigned) << count,
        Method::Shr(sign, count) if count < width => a(sign) >> count,
        Method::ShlByLane if is_count(b(Unsigned)) => a(Unsigned) << b(Unsigned),
        Method::ShrByLane(sign) if is_count(b(Unsigned)) => a(sign) >> b(Unsigned),
        Method::Shl(_) | Method::Shr(..) | Method::ShlByLane | Method::ShrByLane(_) => JUNK,

        Method::Widen(sign) => a(sign),
        Method::Narrow | Method::SpreadBytes => a(Unsigned),
        Method::Pack(sign) | Method::FinishLoose(sign) => saturate(a(Signed), width, sign),
        Method::PackLoose => saturate(a(Signed), width, Signed),
        Method::HighLoose => a(Signed) >> 16,
        Method::PairBytes => a(Unsigned) | b(Unsigned) << 16,
        Method::Zip => a(Unsigned) | b(Unsigned) << args[0].width,

        Method::Float(method) => float(&float_op(method), args),
        Method::DivWhole => float(&Op::Div, args),
        _ => convert(method, args[0], width),
    }
}

fn convert(method: Method, from: Bits, width: u32) -> i128 {
    let to_integer = |value: f64, sign| {
        let whole = value as i128;
        let fits = !value.is_nan() && saturate(whole, width, sign) == whole;
        if fits { whole } else { JUNK }
    };
    let to_float = |sign| match width {
        32 => (from.integer(sign) as f32).to_bits().into(),
        _ => (from.integer(sign) as f64).to_bits().into(),
    };
    let half = || encode(F16.format(), from.float(), false);
    let nearest = || from.float().round_ties_even();
    match method {
        Method::ToFloat(sign) | Method::Int64ToF32(sign) => to_float(sign),
        Method::I32ToF64 => to_float(Sign::Signed),
        Method::F64ToI32 => to_integer(from.float(), Sign::Signed),
        Method::F64ToInt64(sign) => to_integer(from.float(), sign),
        Method::F32ToI32(round) => to_integer(round.apply(from.float()), Sign::Signed),
        Method::F32ToI32Capped(_) if from.float().is_nan() => i32::MIN.into(),
        Method::F32ToI32Bounded(round) | Method::F32ToI32Capped(round) => {
            let is_beyond = from.float().abs() > f64::from(1 << 30);
            let far_out = from.float().signum() * 1.5e9;
            round.apply(if is_beyond { far_out } else { from.float() }) as i128
        }
        Method::F32ToFixed if nearest().abs() < 2.0_f64.powi(31) => nearest() as i128,
        Method::F32ToFixed => i32::MIN.into(),
        Method::F16ToF32 | Method::F32ToF64 | Method::F64ToF32 => float_bits(from.float(), width),
        Method::F32ToF16 => half().into(),
        Method::RoundToF16 => float_bits(F16.format().decode(half()), width),
        _ => panic!("describe {method:?} in this file"),
    }
}

fn float_op(method: FloatMethod) -> Op {
    match method {
        FloatMethod::Add => Op::Add,
        FloatMethod::Sub => Op::Sub,
        FloatMethod::Mul => Op::Mul,
        FloatMethod::Div => Op::Div,
        FloatMethod::Sqrt => Op::Sqrt,
        FloatMethod::MulAdd => Op::MulAdd,
        FloatMethod::Eq => Op::Eq,
        FloatMethod::Lt => Op::Lt,
        FloatMethod::Le => Op::Le,
        FloatMethod::Min => Op::Min,
        FloatMethod::Max => Op::Max,
        FloatMethod::Lesser => Op::Lesser,
        FloatMethod::Greater => Op::Greater,
        FloatMethod::Round(round) => Op::Round(round),
    }
}

fn float(op: &Op, args: &[Bits]) -> i128 {
    let ty = float_type(args[0].width);
    let constant = |arg: &Bits| Constant::from_float(arg.float());
    let args: Vec<Constant> = args.iter().map(constant).collect();
    let result = evaluate(op, ty, &args).expect("a float operation");
    result.bits(ty).into()
}
