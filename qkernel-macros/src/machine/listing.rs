//! Builds a list of instructions, in which equal ones are shared.

use std::ops::Index;

use super::instruction::{Instruction, Kind, Value};
use super::method::{FloatMethod, Method};
use crate::hash::HashMap;

/// Instructions in order, each once. Arguments come before their users.
#[derive(Default)]
pub struct Listing {
    instructions: Vec<Instruction>,
    known: HashMap<Instruction, Value>,
}

impl Index<Value> for Listing {
    type Output = Instruction;

    fn index(&self, value: Value) -> &Instruction {
        &self.instructions[value]
    }
}

impl Listing {
    pub fn into_instructions(self) -> Vec<Instruction> {
        self.instructions
    }

    pub fn push(&mut self, kind: Kind, args: &[Value], bytes: u32) -> Value {
        let instruction = Instruction {
            kind,
            args: args.to_vec(),
            bytes,
        };
        let entry = self.known.entry(instruction);
        *entry.or_insert_with_key(|instruction| {
            self.instructions.push(instruction.clone());
            self.instructions.len() - 1
        })
    }

    pub fn bytes(&self, value: Value) -> u32 {
        self[value].bytes
    }

    pub fn call(&mut self, method: Method, args: &[Value]) -> Value {
        if matches!(method, Method::Shl(0) | Method::Shr(_, 0)) {
            return args[0];
        }
        let bytes = method.result_bytes(self.bytes(args[0]));
        self.push(Kind::Call(method), args, bytes)
    }

    /// A call with a constant on the right.
    pub fn with(&mut self, method: Method, left: Value, bits: u64) -> Value {
        let right = self.splat(bits, self.bytes(left));
        self.call(method, &[left, right])
    }

    pub fn float(&mut self, method: FloatMethod, args: &[Value]) -> Value {
        self.call(Method::Float(method), args)
    }

    pub fn not(&mut self, mask: Value) -> Value {
        self.with(Method::Xor, mask, u64::MAX)
    }

    /// The low `bytes` of `bits`, in every lane.
    pub fn splat(&mut self, bits: u64, bytes: u32) -> Value {
        let low_bytes = u64::MAX >> (64 - bytes * 8);
        self.push(Kind::Splat(bits & low_bytes), &[], bytes)
    }

    pub fn splat_float(&mut self, value: f64, bytes: u32) -> Value {
        let bits = match bytes {
            4 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        self.splat(bits, bytes)
    }
}
