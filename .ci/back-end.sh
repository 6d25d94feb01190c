# The suite that each back end runs, in release. The caller sets Cargo's runner and passes `--target` if it needs to.
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
find_cases
make_scratch
build_quickly

# Tests of the op layer, of the math functions with their checksums, and of the CPU's detection.
unit_tests() {
    cargo test -q --locked --release -p qkernel-runtime --lib "$@" -- simd:: math:: isa
}

# Always the same packages: others would give the dependencies other features, and all the ops would be built again.
integration_tests() {
    cargo test -q --locked --release -p qkernel-tests -p qkernel-all-ops -p qkernel-compiler-tests \
        -p qkernel-random-specs "$@"
}

# Random kernels against their unoptimised references, and the language's rules against plain Rust.
differential() {
    integration_tests --test verify --test compiler "$@"
}

# The planner and the executor on random layouts, and the built-in ops against plain Rust.
scheduler_and_ops() {
    integration_tests --test runtime --test ops "$@"
}

# conformance SETS [CARGO_FLAG...]: all of `cases` must pass, on instruction sets that match the pattern SETS.
conformance() {
    local count
    # The cases are built into the program, since some targets have no files.
    cat "${cases[@]}" >"$scratch/all.jsonl"
    count=$(grep -c . "$scratch/all.jsonl")
    QKERNEL_CASES=$scratch/all.jsonl integration_tests --test embedded "${@:2}" | tee "$scratch/report"
    grep -qx "instruction sets: $1" "$scratch/report" || fail "expected the instruction sets $1"
    grep -qx "$count passed, 0 failed" "$scratch/report" || fail "expected $count cases to pass"
}

# suite SETS [CARGO_FLAG...]
suite() {
    timed "conformance cases" conformance "$@"
    timed "unit tests" unit_tests "${@:2}"
    timed "differential suite" differential "${@:2}"
}
