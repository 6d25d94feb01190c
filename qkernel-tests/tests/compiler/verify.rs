//! `verify` finds faults that are planted in hand-written programs.

use qkernel_runtime::__private::{
    Code, Definition, Formal, Interface, Position, Program, Reference, Role, Signature, Simd, Step,
    TypeRef, describe,
};
use qkernel_runtime::prelude::*;

const NO_FAULT: u8 = 0;
const DROPS_NAN: u8 = 1;
const LOSES_THE_SIGN_OF_ZERO: u8 = 2;
const FLUSHES_DENORMAL_PARAMS: u8 = 3;
const FLIPS_THE_SIGN_OF_NAN: u8 = 4;

/// `x * gain`. Under its second `round` policy the vector code has the fault.
struct Scale<const FAULT: u8>;

impl<const FAULT: u8> Reference for Scale<FAULT> {
    fn element(at: &Position<'_>) {
        at.store(at.input::<f32>(0) * at.param::<f32>(0));
    }
}

impl<const FAULT: u8> Program for Scale<FAULT> {
    const INTERFACE: Interface = Interface {
        inputs: &[4],
        slots: &[4],
        params: 1,
        output: 4,
        unit: 4,
        cost: 8,
        widths: [true, false, false],
    };

    #[inline(always)]
    fn step<S: Simd>(simd: S, at: &Step<'_, S>) {
        let (x, gain, zero) = (at.load(0, 0), at.slot(0, 0), simd.splat_32(0));
        let product = simd.mul_f32(x, gain);
        let ordered = simd.eq_f32(product, product);
        at.store([match FAULT {
            DROPS_NAN => simd.and(product, ordered),
            LOSES_THE_SIGN_OF_ZERO => simd.add_f32(product, zero),
            FLUSHES_DENORMAL_PARAMS => {
                let exponent = simd.and(gain, simd.splat_32(0x7f80_0000));
                simd.mul_f32(
                    x,
                    simd.and_not(
                        gain,
                        simd.and(simd.eq_32(exponent, zero), simd.splat_32(0x007f_ffff)),
                    ),
                )
            }
            FLIPS_THE_SIGN_OF_NAN => {
                simd.xor(product, simd.and_not(simd.splat_32(1 << 31), ordered))
            }
            _ => product,
        }]);
    }
}

impl<const FAULT: u8> Definition for Scale<FAULT> {
    const SIGNATURE: &'static Signature = &Signature {
        name: "scale",
        names: &["x", "gain", "output"],
        operands: &[
            Formal {
                role: Role::Tensor,
                dtype: TypeRef::Variable(0),
            },
            Formal {
                role: Role::Param,
                dtype: TypeRef::Variable(0),
            },
            Formal {
                role: Role::Tensor,
                dtype: TypeRef::Variable(0),
            },
        ],
        variables: &["Input"],
        combinations: &[&[DType::F32]],
        rounds: &[Round::NearestEven, Round::Up],
        clamps: &[Clamp::Saturate],
        scalings: &[Scaling::Divide],
    };
    const CODE: &'static [&'static [&'static Code]] = &[&[
        &Code::new::<Scale<NO_FAULT>, 1, 1>(),
        &Code::new::<Self, 1, 1>(),
    ]];
    const NOTES: &'static [&'static [&'static str]] = &[&["", ""]];
}

#[test]
fn correct_code_passes_whatever_its_nans_are() {
    describe::<Scale<NO_FAULT>>().verify().unwrap();
    describe::<Scale<FLIPS_THE_SIGN_OF_NAN>>().verify().unwrap();
}

#[test]
fn planted_faults_are_reported_with_their_operands() {
    let faults = [
        (
            describe::<Scale<DROPS_NAN>>(),
            "gives 0.0 and the reference NaN, for x = ",
        ),
        (
            describe::<Scale<LOSES_THE_SIGN_OF_ZERO>>(),
            "gives 0.0 and the reference -0.0, for x = ",
        ),
        (describe::<Scale<FLUSHES_DENORMAL_PARAMS>>(), ", gain = "),
    ];
    for (kernel, expected) in faults {
        if Isa::best().unwrap() == Isa::Scalar {
            // The faulty code never runs on this CPU.
            kernel.verify().unwrap();
            continue;
        }
        let report = kernel.verify().unwrap_err().to_string();
        assert!(
            report.starts_with(
                "`scale` differs from its scalar reference: with (Input = f32), round = up"
            ),
            "{report}"
        );
        assert!(report.contains(expected), "{report}");
    }
}
