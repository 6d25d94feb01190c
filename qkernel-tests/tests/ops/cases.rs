//! The case files, and the runner's own ability to fail.

use qkernel_tests::cases::Report;

fn report(text: &str) -> Report {
    let mut report = Report::default();
    report.run("text", text);
    report
}

fn assert_fails(text: &str, reason: &str) {
    let printed = report(text).to_string();
    assert!(
        printed.contains(reason) && printed.ends_with("0 passed, 1 failed"),
        "{text}\n{printed}"
    );
}

#[test]
fn every_case_passes() {
    macro_rules! files {
        ($($name:literal),*) => { [$(include_str!(concat!("../../cases/", $name, ".jsonl"))),*] };
    }
    for text in files!(
        "arithmetic",
        "cast",
        "concat",
        "field",
        "linear",
        "narrow",
        "requantize",
        "sharp",
        "unary"
    ) {
        let report = report(text);
        assert!(
            report.failures.is_empty() && report.passed == text.lines().count(),
            "{report}"
        );
    }
}

const NEGATE: &str = concat!(
    r#"{"name":"planted","op":"neg","attrs":{},"inputs":[{"dtype":"f16","shape":[3],"hex":"003c0000ff7b"}],"#,
    r#""output":{"dtype":"f16","shape":[3],"hex":"00bc0080fffb"}}"#,
);

#[test]
fn a_wrong_expectation_fails() {
    assert_eq!(report(NEGATE).to_string(), "1 passed, 0 failed");
    assert_fails(
        &NEGATE.replace("00bc", "01bc"),
        "planted: on scalar, element 0 is 0xbc00, but should be 0xbc01",
    );
    assert_fails(
        &NEGATE.replace(r#""attrs":{}"#, r#""error":true"#),
        "an error was expected",
    );
    assert_fails(&NEGATE.replacen("f16", "bf16", 1), "is not declared for");
}

#[test]
fn steps_allow_only_near_finite_results() {
    let loose = NEGATE.replace(r#""attrs":{}"#, r#""steps":2"#);
    assert_eq!(
        report(&loose.replace("00bc", "02bc")).to_string(),
        "1 passed, 0 failed"
    );
    assert_fails(&loose.replace("00bc", "03bc"), "element 0");
    assert_fails(&loose.replace("0080", "0000"), "element 1");
    assert_fails(&loose.replace("fffb", "00fc"), "element 2");
}

#[test]
fn wrong_computed_params_fail() {
    let case = concat!(
        r#"{"name":"zeros","op":"dynamic_quantize_linear","inputs":[{"dtype":"f32","shape":[1],"hex":"00000000"}],"#,
        r#""output":{"dtype":"u8","shape":[1],"hex":"00","quant":{"scale":{"dtype":"f32","shape":[],"hex":"0000803f"}}}}"#,
    );
    assert_eq!(report(case).to_string(), "1 passed, 0 failed");
    assert_fails(
        &case.replace("803f", "003f"),
        "the params are 0x3f800000 and 0",
    );
}

#[test]
fn what_cannot_be_run_fails() {
    assert_fails("\n", "holds no cases");
    assert_fails(&NEGATE[..40], "text:1: not JSON");
    assert_fails(&NEGATE.replace("neg", "negate"), "no op `negate`");
    assert_fails(
        &NEGATE
            .replace("neg", "negate")
            .replace(r#""attrs":{}"#, r#""error":true"#),
        "no op `negate`",
    );
    assert_fails(&NEGATE.replace("{}", r#"{"mode":1}"#), "unknown key `mode`");
    assert_fails(
        &NEGATE.replace("{}", r#"{"round":"odd"}"#),
        r#"`round` cannot be "odd""#,
    );
    assert_fails(
        &NEGATE.replace("fffb", ""),
        "`hex` has 4 bytes for shape [3] of f16",
    );
    assert_fails(&NEGATE.replace("fffb", "fffg"), "`hex` cannot be");
}

#[test]
#[cfg(all(unix, target_arch = "x86_64"))] // Other targets may run under an emulator that cannot start programs.
fn the_program_fails_on_a_missing_file() {
    let present = concat!(env!("CARGO_MANIFEST_DIR"), "/cases/sharp.jsonl");
    let run = |paths: &[&str]| {
        std::process::Command::new(env!("CARGO_BIN_EXE_conformance"))
            .args(paths)
            .output()
            .unwrap()
    };
    assert!(run(&[present]).status.success());
    assert_eq!(run(&[]).status.code(), Some(2));
    let output = run(&[present, "absent.jsonl"]);
    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(
        printed.contains("absent.jsonl: cannot be read") && printed.ends_with(", 1 failed\n"),
        "{printed}"
    );
}
