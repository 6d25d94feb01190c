//! Runs vector instructions on one lane, as the runtime's op layer documents them.
//!
//! Where it leaves a result unspecified this gives junk, so that code which relies on it fails.

use super::interpreter::{Operands, encode, stand_in};
use crate::dtype::F16;
use crate::ir::{Constant, Op, Origin, Round, Type, evaluate};
use crate::vector::{Instruction, Kind, Schedule};

const JUNK: i128 = 0x5a3c_96e1_47d2_b869;

#[derive(Clone, Copy)]
struct Lane {
    raw: u64,
    width: u32,
}

impl Lane {
    fn integer(self, signed: bool) -> i128 {
        let spare = 64 - self.width;
        if signed {
            ((self.raw << spare).cast_signed() >> spare).into()
        } else {
            self.raw.into()
        }
    }

    fn float(self) -> f64 {
        if self.width == 32 {
            f32::from_bits(self.raw as u32).into()
        } else {
            f64::from_bits(self.raw)
        }
    }
}

fn float_type(width: u32) -> Type {
    if width == 32 { Type::F32 } else { Type::F64 }
}

fn float_bits(value: f64, width: u32) -> i128 {
    Constant::from_float(value).bits(float_type(width)).into()
}

/// The bits stored. `None` if the code calls a closure, which only `rustc` can run, or is in doubt.
pub fn run(schedule: &Schedule, operands: &Operands) -> Option<u64> {
    let mut lanes = vec![Lane { raw: 0, width: 0 }; schedule.instructions.len()];
    let in_loop = schedule
        .step
        .iter()
        .filter(|value| !schedule.hoisted.contains(value));
    for &value in schedule.prepare.iter().chain(in_loop) {
        let Instruction { kind, args, bytes } = &schedule.instructions[value];
        let (args, width): (Vec<Lane>, _) =
            (args.iter().map(|&arg| lanes[arg]).collect(), bytes * 8);
        let read = |origin| operands[&origin].bits(float_type(width));
        let result = match kind {
            Kind::Load { input, method } => load(
                method,
                read(Origin::Port {
                    port: *input,
                    channel: 0,
                }),
            ),
            Kind::Param(index) => read(Origin::Port {
                port: *index,
                channel: 0,
            })
            .into(),
            Kind::Outer { index, .. } => read(Origin::Outer(*index)).into(),
            Kind::Splat(bits) => (*bits).into(),
            Kind::Call(method) => call(method, &args, width),
            Kind::Shift(method, count) => call(
                method,
                &[
                    args[0],
                    Lane {
                        raw: (*count).into(),
                        width,
                    },
                ],
                width,
            ),
            Kind::Table { entries, .. } => entries
                .get(args[0].raw as usize)
                .map_or(JUNK, |&entry| entry.into()),
            Kind::Math(function) => float_bits(stand_in(function, args[0].float()), width),
            Kind::Doubt if args[0].raw & 0xffff < args[1].raw => return None,
            Kind::Doubt => args[0].raw.into(),
            Kind::PerLane { .. } => return None,
        };
        lanes[value] = Lane {
            raw: result as u64 & (u64::MAX >> (64 - width)),
            width,
        };
    }
    Some(lanes[schedule.result].raw)
}

fn load(method: &str, bits: u64) -> i128 {
    match method.split('_').nth(1) {
        None => bits.into(),
        Some("u8") => (bits as u8).into(),
        Some("i8") => (bits as i8).into(),
        Some("u16") => (bits as u16).into(),
        Some("i16") => (bits as i16).into(),
        _ => float_bits(F16.format().decode((bits as u16).into()), 32),
    }
}

fn saturate(value: i128, width: u32, signed: bool) -> i128 {
    let lo = if signed { -(1 << (width - 1)) } else { 0 };
    value.clamp(lo, lo + (1 << width) - 1)
}

fn call(method: &str, args: &[Lane], width: u32) -> i128 {
    assert!(
        args.iter().all(|arg| arg.width == args[0].width),
        "`{method}` mixes widths"
    );
    let (a, half) = (args[0], F16.format());
    let to_integer = |value: f64, signed| {
        if !value.is_nan() && saturate(value as i128, width, signed) == value as i128 {
            value as i128
        } else {
            JUNK
        }
    };
    let from_integer = |signed| match width {
        32 => (a.integer(signed) as f32).to_bits().into(),
        _ => (a.integer(signed) as f64).to_bits().into(),
    };
    match method {
        "and" => (a.raw & args[1].raw).into(),
        "and_not" => (a.raw & !args[1].raw).into(),
        "or" => (a.raw | args[1].raw).into(),
        "xor" => (a.raw ^ args[1].raw).into(),
        "high_loose_32" => (a.raw >> 16).into(),
        "zip_8" => (a.raw | args[1].raw << 8).into(),
        "mul_wide_i32" => i128::from(a.raw as i32) * i128::from(args[1].raw as i32),
        "mul_wide_u32" => i128::from(a.raw as u32) * i128::from(args[1].raw as u32),
        "widen_f32" | "narrow_f64" => float_bits(a.float(), width),
        "widen_f16" => float_bits(half.decode(a.raw as u32), width),
        "narrow_f32" => encode(half, a.float(), false).into(),
        "round_to_f16" => float_bits(half.decode(encode(half, a.float(), false)), width),
        "i32_to_f32" | "i64_to_f64" | "widen_i32_f64" | "narrow_i64_f32" => from_integer(true),
        "u32_to_f32" | "u64_to_f64" | "narrow_u64_f32" => from_integer(false),
        "f32_to_i32_trunc" | "narrow_f64_i32" | "f64_to_i64" => to_integer(a.float(), true),
        "f64_to_u64" => to_integer(a.float(), false),
        "f32_to_i32_nearest" => to_integer(a.float().round_ties_even(), true),
        "f32_to_fixed" if a.float().abs() < 2.0_f64.powi(31) => a.float().round_ties_even() as i128,
        "f32_to_fixed" => i32::MIN.into(),
        "f32_to_i32_bounded" if a.float().abs() > f64::from(1 << 30) => {
            (a.float().signum() * 1.5e9) as i128
        }
        "f32_to_i32_bounded" => a.float().round_ties_even() as i128,
        _ if method.starts_with("pack_") => {
            saturate(a.integer(true), width, !method.contains("_u"))
        }
        _ => {
            let (name, lane) = method
                .rsplit_once('_')
                .unwrap_or_else(|| panic!("describe `{method}` in this file"));
            assert!(
                lane.ends_with(&a.width.to_string()),
                "`{method}` gets lanes of {} bits",
                a.width
            );
            if lane.starts_with('f') {
                float(name, args)
            } else {
                integer(name, args, lane.starts_with('i'))
            }
        }
    }
}

fn integer(name: &str, args: &[Lane], signed: bool) -> i128 {
    let (width, a, b) = (
        args[0].width,
        args[0].integer(signed),
        args[args.len().min(2) - 1].integer(signed),
    );
    let is_count = (0..width.into()).contains(&b);
    match name {
        "widen" | "narrow" => a,
        "select" if a == 0 => args[2].integer(signed),
        "select" if args[0].integer(true) == -1 => b,
        "add" => a + b,
        "sub" => a - b,
        "mul" => a.wrapping_mul(b),
        "eq" => -i128::from(a == b),
        "lt" => -i128::from(a < b),
        "min" => a.min(b),
        "max" => a.max(b),
        "abs" => a.abs(),
        "add_sat" => saturate(a + b, width, signed),
        "sub_sat" => saturate(a - b, width, signed),
        "avg" => (a + b + 1) >> 1,
        "shl" | "shlv" if is_count => a << b,
        "shr" | "shrv" if is_count => a >> b,
        "mul_high" => (a * b) >> width,
        "mul_round" if (a, b) != (-32768, -32768) => (a * b + 0x4000) >> 15,
        "mul_short" if i16::try_from(args[0].integer(true)).is_ok() && b <= 32767 => a * b,
        "select" | "shl" | "shlv" | "shr" | "shrv" | "mul_round" | "mul_short" => JUNK,
        _ => panic!("describe the integer instruction `{name}` in this file"),
    }
}

fn float(name: &str, args: &[Lane]) -> i128 {
    let op = match name {
        "add" => Op::Add,
        "sub" => Op::Sub,
        "mul" => Op::Mul,
        "div" => Op::Div,
        "sqrt" => Op::Sqrt,
        "mul_add" => Op::MulAdd,
        "eq" => Op::Eq,
        "lt" => Op::Lt,
        "le" => Op::Le,
        "min" => Op::Min,
        "max" => Op::Max,
        "lesser" => Op::Lesser,
        "greater" => Op::Greater,
        "floor" => Op::Round(Round::Down),
        "ceil" => Op::Round(Round::Up),
        "trunc" => Op::Round(Round::TowardZero),
        "round_even" => Op::Round(Round::NearestEven),
        "round_away" => Op::Round(Round::NearestAway),
        _ => panic!("describe the float instruction `{name}` in this file"),
    };
    let (ty, args): (_, Vec<_>) = (
        float_type(args[0].width),
        args.iter()
            .map(|arg| Constant::from_float(arg.float()))
            .collect(),
    );
    evaluate(&op, ty, &args)
        .expect("a float operation")
        .bits(ty)
        .into()
}
