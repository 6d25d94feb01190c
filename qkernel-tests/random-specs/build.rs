//! Writes the kernels that `tests/verify.rs` includes, with a test for each.

#[path = "src/lib.rs"]
pub mod generator;

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=QKERNEL_SEEDS");
    let mut source = generator::OUTER_CONSTANTS.to_owned();
    source.extend(generator::seeds(0..32).map(verified));
    source.extend(generator::seeds(0..12).map(compared));
    let directory = env::var_os("OUT_DIR").expect("cargo sets it");
    fs::write(Path::new(&directory).join("kernels.rs"), source)
}

fn verified(seed: u64) -> String {
    let spec = generator::RandomSpec::new(seed);
    let text = format!("#[qkernel({})]\n{}", spec.attribute, spec.function);
    format!(
        "{text}
        #[test]
        fn seed_{seed}() {{ check(kernel{seed}_kernel(), {seed}, {text:?}); }}\n"
    )
}

/// Only the lowering is in question, so the scalar code is enough.
fn compared(seed: u64) -> String {
    let kernel = match seed % 2 {
        0 => format!(
            "#[qkernel(simd = scalar)] {}",
            generator::twin(seed, "kernel")
        ),
        _ => through_module(seed),
    };
    let plain = generator::twin(seed, "plain");
    format!(
        "#[test]
        fn twin_{seed}() {{
            {kernel}
            #[allow(warnings, clippy::all)]
            {plain}
            compare(run_twin!(kernel), plain, {plain:?});
        }}\n"
    )
}

/// A kernel that leaves the work to a helper of its module.
fn through_module(seed: u64) -> String {
    let helper = generator::twin(seed, "helper");
    format!(
        "#[qkernel]
        mod specs {{
            {helper}
            #[qkernel(simd = scalar)]
            pub fn kernel(n: i64, s: f32, d: f64, t: [i64; 3]) -> (i64, f32, f64, [i64; 3]) {{
                helper(n, s, d, t)
            }}
        }}
        use specs::kernel;"
    )
}
