//! The conformance runner for targets without files. `QKERNEL_CASES` names one case file at build time:
//!
//! ```sh
//! QKERNEL_CASES=/absolute/path.jsonl cargo test -p qkernel-tests --test embedded --target wasm32-unknown-unknown
//! ```

use std::process::ExitCode;

use qkernel_runtime::Isa;
use qkernel_tests::cases::Report;

fn main() -> ExitCode {
    let mut report = Report::default();
    report.run(env!("QKERNEL_CASES"), include_str!(env!("QKERNEL_CASES")));
    let isas: Vec<_> = Isa::available()
        .unwrap_or_default()
        .into_iter()
        .map(Isa::name)
        .collect();
    print(&format!("instruction sets: {}\n{report}", isas.join(", ")));
    if report.failures.is_empty() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
fn print(text: &str) {
    println!("{text}");
}

/// This target has no standard output, so the host provides `host.print(pointer, length)`.
#[cfg(all(target_family = "wasm", target_os = "unknown"))]
fn print(text: &str) {
    #[link(wasm_import_module = "host")]
    unsafe extern "C" {
        fn print(utf8: *const u8, len: usize);
    }
    // SAFETY: the host only reads these bytes.
    unsafe { print(text.as_ptr(), text.len()) }
}
