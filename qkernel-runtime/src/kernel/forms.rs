//! A kernel's combinations in few words, such as `(Quantized<u8 | i8, f32>, the same) -> f16`.
//!
//! An error that stops a build needs them too, so they are written without allocating.

use alloc::string::String;
use alloc::vec::Vec;

use super::signature::{Kind, Signature, TypeRef};
use crate::dtype::DType;

/// More than the forms of any built-in op take. What does not fit is left out.
const CAPACITY: usize = 2048;

/// Text that can be put together while compiling.
pub(super) struct Text {
    bytes: [u8; CAPACITY],
    len: usize,
}

impl Text {
    pub(super) const EMPTY: Self = Self {
        bytes: [0; CAPACITY],
        len: 0,
    };

    pub(super) const fn push(&mut self, more: &str) {
        let (_, free) = self.bytes.split_at_mut(self.len);
        if let Some((room, _)) = free.split_at_mut_checked(more.len()) {
            room.copy_from_slice(more.as_bytes());
            self.len += more.len();
        }
    }

    pub(super) const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len).0) {
            Ok(text) => text,
            Err(_) => "",
        }
    }
}

/// The forms of several kernels, less those of a kernel that adds no combination to a later one.
pub(super) fn of_all(signatures: &[&Signature]) -> Vec<String> {
    let mut forms = Vec::new();
    for (index, signature) in signatures.iter().enumerate() {
        let later = &signatures[index + 1..];
        if later.iter().any(|later| includes(later, signature)) {
            continue;
        }
        for combinations in signature.combinations.chunks(form_size(signature)) {
            let mut text = Text::EMPTY;
            write_form(signature, combinations, &mut text);
            forms.push(text.as_str().into());
        }
    }
    forms
}

fn includes(all: &Signature, some: &Signature) -> bool {
    some.combinations.iter().all(|wanted| {
        all.combinations.iter().any(|own| {
            let mut pairs = all.operands.iter().zip(some.operands);
            pairs.all(|(ours, theirs)| ours.dtypes(own) == theirs.dtypes(wanted))
        })
    })
}

/// Adds each of the kernel's forms on a line of its own.
pub(super) const fn list(signature: &Signature, text: &mut Text) {
    let size = form_size(signature);
    let mut rest = signature.combinations;
    while let Some((combinations, later)) = rest.split_at_checked(size) {
        text.push("\n  ");
        write_form(signature, combinations, text);
        rest = later;
    }
}

/// How many combinations one form stands for: all of them if that says no more than is true, and
/// else one.
const fn form_size(signature: &Signature) -> usize {
    let all = signature.combinations;
    let mut implied = 1_usize;
    let mut index = 0;
    while index < signature.operands.len() {
        let formal = &signature.operands[index];
        if !repeats_first(signature, index) {
            implied = implied.saturating_mul(dtypes(formal.dtype, all).count_ones() as usize);
        }
        if let Kind::Quantized(scale) = formal.kind {
            implied = implied.saturating_mul(dtypes(scale, all).count_ones() as usize);
        }
        index += 1;
    }
    if implied == all.len() { implied } else { 1 }
}

/// Whether an operand has the type variable of the first.
const fn repeats_first(signature: &Signature, index: usize) -> bool {
    match (signature.operands[0].dtype, signature.operands[index].dtype) {
        (TypeRef::Variable(first), TypeRef::Variable(own)) => index > 0 && own == first,
        _ => false,
    }
}

/// A bit for each dtype that `ty` has in these combinations.
const fn dtypes(ty: TypeRef, mut combinations: &[&[DType]]) -> u64 {
    let mut set = 0;
    while let [combination, later @ ..] = combinations {
        set |= 1 << ty.resolve(combination) as u8;
        combinations = later;
    }
    set
}

const fn write_form(signature: &Signature, combinations: &[&[DType]], text: &mut Text) {
    let has_tuple = signature.results > 1;
    text.push("(");
    let mut index = 0;
    while index < signature.operands.len() {
        if index == signature.first_result() {
            text.push(if has_tuple { ") -> (" } else { ") -> " });
        } else if index > 0 {
            text.push(", ");
        }
        let formal = &signature.operands[index];
        if let Kind::Quantized(_) = formal.kind {
            text.push("Quantized<");
        }
        if combinations.len() > 1 && repeats_first(signature, index) {
            text.push("the same");
        } else {
            write_dtypes(dtypes(formal.dtype, combinations), text);
        }
        if let Kind::Quantized(scale) = formal.kind {
            text.push(", ");
            write_dtypes(dtypes(scale, combinations), text);
            text.push(">");
        }
        index += 1;
    }
    if has_tuple {
        text.push(")");
    }
}

const fn write_dtypes(set: u64, text: &mut Text) {
    let mut separator = "";
    let mut rest = DType::ALL;
    while let [dtype, later @ ..] = rest {
        if set >> *dtype as u8 & 1 == 1 {
            text.push(separator);
            text.push(dtype.name());
            separator = " | ";
        }
        rest = later;
    }
}
