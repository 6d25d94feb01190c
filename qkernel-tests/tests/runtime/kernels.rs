//! Kernels that between them take every path of the scheduler, each with the same arithmetic in plain Rust.

use qkernel_runtime::DType::{F16, F32, I2, I4, I8, I16, I64, U2, U4, U8, U16, U64};
use qkernel_runtime::prelude::*;
use qkernel_tests::data::Random;

use crate::model::Value;
use crate::scenario::{Operand, Role};

pub struct Subject {
    pub name: &'static str,
    /// Picks one of the declared combinations.
    pub formals: fn(&mut Random) -> Vec<(Role, DType)>,
    pub works_in_place: bool,
    pub call: fn(&Options, &[Operand], ViewMut) -> Result<(), Error>,
    pub model: fn(&[Value]) -> Value,
}

pub static ALL: [&Subject; 6] = [&WRAPPING, &BLEND, &HOISTING, &COSTLY, &WIDE_PARAM, &LARGEST];

/// Binds `$x` to the operand's view, or to `InPlace`.
macro_rules! either {
    ($x:ident = $operand:expr, $call:expr) => {
        if $operand.data.is_some() {
            let $x = $operand.view();
            $call
        } else {
            let $x = InPlace;
            $call
        }
    };
}

/// In place, an element that is computed twice comes out wrong.
#[qkernel(input = [u8, u16, u64, u4, i2], clamp = wrap)]
pub fn wrapping(a: Input, b: Input) -> Input {
    3 * a + b + 1
}

pub static WRAPPING: Subject = Subject {
    name: "wrapping",
    formals: |random| vec![(Role::Tensor, random.pick(&[U8, U16, U64, U4, I2])); 3],
    works_in_place: true,
    call: |options, all, out| either!(a = all[0], wrapping_with(options, a, all[1].view(), out)),
    model: |values| Value::whole(3 * values[0].integer.unwrap() + values[1].integer.unwrap() + 1),
};

pub static WRAPPING_PACKED: Subject = Subject {
    formals: |_| vec![(Role::Tensor, I2); 3],
    ..WRAPPING
};

/// Three sets of params, whose blocks need not nest.
#[qkernel(input = [i8, u4], output = [i8, u4, u2])]
pub fn blend(a: Quantized<Input, f16>, b: Quantized<i16>) -> Quantized<Output> {
    0.25 * a + 0.000_05 * b
}

pub static BLEND: Subject = Subject {
    name: "blend",
    formals: |random| {
        let (input, output) = (random.pick(&[I8, U4]), random.pick(&[I8, U4, U2]));
        vec![
            (Role::Quantized(F16), input),
            (Role::Quantized(F32), I16),
            (Role::Quantized(F32), output),
        ]
    },
    works_in_place: true,
    call: |options, all, out| {
        let (b, out) = (all[1].quantized(all[1].view()), all[2].quantized(out));
        either!(a = all[0], blend_with(options, all[0].quantized(a), b, out))
    },
    model: |values| Value::real(0.25 * values[0].real + 0.000_05 * values[1].real),
};

/// Most of its work is on params alone.
#[qkernel]
pub fn hoisting(x: f32, gain: Param<f16>, bias: Param<i4>, level: Param<f32>) -> f32 {
    x * (gain.abs() / (bias + 9)).sqrt() + bias * level
}

pub static HOISTING: Subject = Subject {
    name: "hoisting",
    formals: |_| {
        vec![
            (Role::Tensor, F32),
            (Role::Param, F16),
            (Role::Param, I4),
            (Role::Param, F32),
            (Role::Tensor, F32),
        ]
    },
    works_in_place: true,
    call: |options, all, out| {
        either!(
            x = all[0],
            hoisting_with(
                options,
                x,
                all[1].param(),
                all[2].param(),
                all[3].param(),
                out
            )
        )
    },
    model: |values| {
        let [x, gain, bias, level] = [0, 1, 2, 3].map(|index| values[index].real);
        Value::real(x * (gain.abs() / (bias + 9.0)).sqrt() + bias * level)
    },
};

/// Costly enough to become a table.
#[qkernel(input = [u8, i4, i2], output = [u8, f16, f32])]
pub fn costly(x: Quantized<Input>) -> Output {
    let mut y = x;
    for _ in 0..4 {
        y = (y * y + 1.0).sqrt() / 3.0 + 0.3 * x;
    }
    y + 20.0
}

pub static COSTLY: Subject = Subject {
    name: "costly",
    formals: |random| {
        vec![
            (Role::Quantized(F32), random.pick(&[U8, U8, I4, I2])),
            (Role::Tensor, random.pick(&[U8, F16, F32])),
        ]
    },
    works_in_place: true,
    call: |options, all, out| either!(x = all[0], costly_with(options, all[0].quantized(x), out)),
    model: |values| {
        let x = values[0].real;
        Value::real((0..4).fold(x, |y, _| (y * y + 1.0).sqrt() / 3.0 + 0.3 * x) + 20.0)
    },
};

pub static COSTLY_TO_F32: Subject = Subject {
    formals: |_| vec![(Role::Quantized(F32), U8), (Role::Tensor, F32)],
    ..COSTLY
};

#[test]
fn the_costly_kernel_has_tables() {
    let explanation = costly_kernel().explain();
    assert!(
        explanation
            .lines()
            .filter(|line| line.contains("elements a step"))
            .all(|line| line.contains("a table"))
    );
    assert!(
        explanation.contains("a table") || Isa::best() == Ok(Isa::Scalar),
        "{explanation}"
    );
}

#[qkernel(clamp = wrap)]
pub fn wide_param(x: u8, wide: Param<i64>, narrow: Param<u2>) -> i64 {
    x + (wide >> narrow)
}

pub static WIDE_PARAM: Subject = Subject {
    name: "wide_param",
    formals: |_| {
        vec![
            (Role::Tensor, U8),
            (Role::Param, I64),
            (Role::Param, U2),
            (Role::Tensor, I64),
        ]
    },
    works_in_place: false,
    call: |options, all, out| {
        wide_param_with(options, all[0].view(), all[1].param(), all[2].param(), out)
    },
    model: |values| {
        let [x, wide, narrow] = [0, 1, 2].map(|index| values[index].integer.unwrap());
        Value::whole(x + (wide >> narrow))
    },
};

/// As many operands as a kernel may have.
#[qkernel]
#[allow(clippy::too_many_arguments)]
pub fn largest(
    a: Quantized<i8>,
    b: Quantized<i8>,
    c: Quantized<i8>,
    d: Quantized<i8>,
    e: Quantized<i8>,
    f: Quantized<i8>,
    g: Quantized<i8>,
    h: Quantized<i8>,
    i: Quantized<i8>,
    j: Quantized<i8>,
    k: Quantized<i8>,
    l: Quantized<i8>,
    m: Quantized<i8>,
    n: Quantized<i8>,
    o: Quantized<i8>,
    p: Quantized<i8>,
) -> Quantized<i16> {
    a + b + c + d + e + f + g + h + i + j + k + l + m + n + o + p
}

pub static LARGEST: Subject = Subject {
    name: "largest",
    formals: |_| {
        [I8; 16]
            .into_iter()
            .chain([I16])
            .map(|dtype| (Role::Quantized(F32), dtype))
            .collect()
    },
    works_in_place: false,
    call: |options, all, out| {
        // An array of these would double what the test itself takes of a small stack.
        let at = |index: usize| all[index].quantized(all[index].view());
        largest_with(
            options,
            at(0),
            at(1),
            at(2),
            at(3),
            at(4),
            at(5),
            at(6),
            at(7),
            at(8),
            at(9),
            at(10),
            at(11),
            at(12),
            at(13),
            at(14),
            at(15),
            all[16].quantized(out),
        )
    },
    model: |values| Value::real(values.iter().map(|value| value.real).sum()),
};
