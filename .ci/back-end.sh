# The suite that each back end runs, in release. The caller sets Cargo's runner and passes `--target` if it needs to.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
find_cases
make_scratch
build_quickly

# Tests of the op layer, of the math functions with their checksums, and of the CPU's detection.
unit_tests() {
    cargo test -q --locked --release -p qkernel-runtime --lib "$@" -- simd:: math:: isa
}

# Random kernels against their unoptimised references, and the language's rules against plain Rust.
differential() {
    cargo test -q --locked --release -p qkernel-random-specs -p qkernel-tests --no-default-features \
        --test verify --test compiler "$@"
}

# The planner and the executor on random layouts, and the built-in ops against plain Rust.
scheduler_and_ops() {
    cargo test -q --locked --release -p qkernel-tests -p qkernel-runtime --test runtime --test ops "$@"
}

# expect_cases SETS COMMAND...: the command must pass all of `cases` on exactly these instruction sets.
expect_cases() {
    local count
    count=$(cat "${cases[@]}" | grep -c .)
    "${@:2}" | tee "$scratch/report"
    grep -qx "instruction sets: $1" "$scratch/report" || fail "expected the instruction sets $1"
    grep -qx "$count passed, 0 failed" "$scratch/report" || fail "expected $count cases to pass"
}

# conformance SETS [CARGO_FLAG...], where SETS is a pattern.
conformance() {
    expect_cases "$1" cargo run -q --locked --release -p qkernel-tests --bin conformance "${@:2}" -- "${cases[@]}"
}

# suite SETS [CARGO_FLAG...]
suite() {
    timed "conformance cases" conformance "$@"
    timed "unit tests" unit_tests "${@:2}"
    timed "differential suite" differential "${@:2}"
}
