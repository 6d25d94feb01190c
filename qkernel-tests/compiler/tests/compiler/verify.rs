//! `verify` finds faults that are planted in hand-written programs.

use qkernel_runtime::__private::{
    Access, Body, Code, Definition, Formal, Interface, Kind, Link, Mode, Port, Position, Program,
    Reference, Role, Routine, Signature, Simd, Step, TypeRef, describe,
};
use qkernel_runtime::prelude::*;

const NO_FAULT: u8 = 0;
const DROPS_NAN: u8 = 1;
const LOSES_THE_SIGN_OF_ZERO: u8 = 2;
const FLUSHES_DENORMAL_PARAMS: u8 = 3;
const FLIPS_THE_SIGN_OF_NAN: u8 = 4;

/// `x * gain`. Under its second `round` policy the vector code has the fault.
struct Scale<const FAULT: u8>;

const fn link(access: Access) -> Link {
    Link {
        access,
        bytes: 4,
        channels: 1,
    }
}

const fn port(role: Role, operand: u8) -> Port {
    Port {
        role,
        operand,
        bytes: 4,
        width: 0,
        is_staged: false,
    }
}

const fn formal(kind: Kind) -> Formal {
    Formal {
        kind,
        dtype: TypeRef::Variable(0),
        width: 0,
    }
}

impl<const FAULT: u8> Scale<FAULT> {
    const ROUTINE: &'static Routine = &Routine {
        ports: &[
            port(Role::Input, 0),
            port(Role::Param, 1),
            port(Role::Output, 2),
        ],
        number: 0,
        body: Body::Elementwise(&Code::new::<Self, 3, 1>()),
    };
}

// SAFETY: it reads the first two links and then writes the third, each as an `f32`.
unsafe impl<const FAULT: u8> Reference for Scale<FAULT> {
    fn element(at: &Position<'_>) {
        at.write(2, 0, at.read::<f32>(0, 0) * at.read::<f32>(1, 0));
    }
}

// SAFETY: it reads the first two links and then writes the third, each in one register.
unsafe impl<const FAULT: u8> Program for Scale<FAULT> {
    const INTERFACE: Interface = Interface {
        links: &[link(Access::Load), link(Access::Param), link(Access::Store)],
        hoisted: &[],
        short_row: 0,
        unit: 4,
        cost: 8,
        hoisted_cost: 0,
        scalar_cost: 4,
        treats_channels_alike: false,
        moves: &[],
        heaviest: 2,
        first_store: 2,
        streamed_bytes: 8,
        has_shortcut: false,
        widths: [true, false, false],
    };

    #[inline(always)]
    fn hold<S: Simd, M: Mode>(at: &mut Step<'_, S, M>) {
        at.hold_param::<4>(0, 1, 0);
    }

    #[inline(always)]
    fn step<S: Simd, M: Mode>(simd: S, at: &Step<'_, S, M>) {
        let [x] = at.load::<4, 1, 1>(0, 0);
        let [gain] = at.param::<1, 1>(0, 1, 0);
        let zero = simd.splat_32(0);
        let product = simd.mul_f32(x, gain);
        let ordered = simd.eq_f32(product, product);
        let result = match FAULT {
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
        };
        at.store(2, 4, [result]);
    }
}

impl<const FAULT: u8> Definition for Scale<FAULT> {
    const SIGNATURE: &'static Signature = &Signature {
        name: "scale",
        names: &["x", "gain", "output"],
        operands: &[
            formal(Kind::Tensor),
            formal(Kind::Param),
            formal(Kind::Tensor),
        ],
        results: 1,
        reduces: false,
        group: None,
        variables: &["Input"],
        combinations: &[&[DType::F32]],
        rounds: &[Round::NearestEven, Round::Up],
        clamps: &[Clamp::Saturate],
        scalings: &[Scaling::Divide],
        takes_any_range: false,
    };
    const ROUTINES: &'static [&'static [&'static Routine]] =
        &[&[Scale::<NO_FAULT>::ROUTINE, Self::ROUTINE]];
    const NOTES: &'static [&'static str] = &[""];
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
            "gives 0.0 and the reference NaN in `output`, for x = ",
        ),
        (
            describe::<Scale<LOSES_THE_SIGN_OF_ZERO>>(),
            "gives 0.0 and the reference -0.0 in `output`, for x = ",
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
