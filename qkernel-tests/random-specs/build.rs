//! Writes the kernels that `tests/verify.rs` includes, with a test for each.

#[path = "src/lib.rs"]
pub mod generator;

use std::path::Path;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=QKERNEL_SEEDS");
    let mut source = generator::OUTER_CONSTANTS.to_owned();
    for seed in generator::seeds(0..40) {
        let generator::RandomSpec {
            attribute,
            function,
        } = generator::RandomSpec::new(seed);
        let text = format!("#[qkernel({attribute})]\n{function}");
        source += &format!(
            "\n{text}\n#[test]\nfn seed_{seed}() {{ check(kernel{seed}_kernel(), {text:?}); }}\n"
        );
    }
    fs::write(
        Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("kernels.rs"),
        source,
    )
}
