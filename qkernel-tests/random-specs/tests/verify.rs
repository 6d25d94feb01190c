//! Random kernels store the same bits on every instruction set as their unoptimised references.

use qkernel_runtime::Kernel;
use qkernel_runtime::prelude::*;

fn check(kernel: Kernel, source: &str) {
    if let Err(error) = kernel.verify() {
        panic!("{error}\n\n{source}\n\n{}", kernel.explain());
    }
}

include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
