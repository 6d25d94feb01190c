//! Choosing and capping the instruction set.

use qkernel_runtime::prelude::*;

use crate::examples::subtract_with;
use crate::kernels::hoisting_kernel;

const ALL: [Isa; 6] = [
    Isa::Scalar,
    Isa::Sse4,
    Isa::Avx2,
    Isa::Avx512,
    Isa::Neon,
    Isa::Simd128,
];

#[test]
fn an_instruction_set_that_the_cpu_lacks_is_an_error() {
    assert!(ALL.iter().any(|isa| !isa.is_supported()));
    for isa in ALL {
        let mut out = [7_u8; 100];
        let result = subtract_with(
            &Options::new().isa(isa),
            &[5_u8; 100],
            &[3_u8; 100],
            &mut out,
        );
        if isa.is_supported() {
            assert_eq!((result, out), (Ok(()), [2; 100]));
        } else {
            assert!(
                matches!(result, Err(Error::UnsupportedIsa { isa: named, .. }) if named == isa)
            );
            assert_eq!(out, [7; 100]);
        }
    }
}

#[test]
fn a_kernel_runs_on_the_instruction_set_asked_for() {
    let combination = hoisting_kernel().combinations().next().unwrap();
    for isa in Isa::available().unwrap() {
        assert_eq!(combination.isa(&Options::new().isa(isa)), Ok(isa));
    }
}

/// The variable is read once a process, so the test starts itself again for each value. Other targets may run under
/// an emulator that cannot start programs.
#[test]
#[cfg(target_arch = "x86_64")]
fn the_environment_caps_the_instruction_set() {
    let widest_within = |bits| {
        ALL.into_iter()
            .rfind(|isa| isa.is_supported() && isa.vector_bits() <= bits)
            .unwrap()
    };
    if std::env::var_os("QKERNEL_TEST_CHILD").is_some() {
        let (options, mut out) = (Options::new().isa(widest_within(512)), [7_u8]);
        let result = subtract_with(&options, &[5_u8], &[3_u8], &mut out);
        let isa = result.and_then(|()| {
            hoisting_kernel()
                .combinations()
                .next()
                .unwrap()
                .isa(&options)
        });
        return println!(
            "<{out:?} {}>",
            isa.map_or_else(|error| error.to_string(), |isa| isa.to_string())
        );
    }
    let printed_under = |cap: &str| {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        child
            .args(["the_environment_caps", "--nocapture"])
            .envs([("QKERNEL_TEST_CHILD", "1"), ("QKERNEL_ISA", cap)]);
        String::from_utf8(child.output().unwrap().stdout).unwrap()
    };
    for (cap, bits) in [
        ("scalar", 0),
        ("sse4", 128),
        ("neon", 128),
        ("avx2", 256),
        ("avx512", 512),
        ("", 512),
    ] {
        let printed = printed_under(cap);
        assert!(
            printed.contains(&format!("<[2] {}>", widest_within(bits))),
            "{cap}: {printed}"
        );
    }
    let printed = printed_under("avx3");
    assert!(
        printed.contains("<[7] unknown instruction set `avx3`") && printed.contains("scalar, sse4"),
        "{printed}"
    );
}
