# What the steps share. Each one sources this first, and then runs from the root of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

root=$PWD
target=${CARGO_TARGET_DIR:-$root/target}
cache=${QKERNEL_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/qkernel-ci}
shared=${QKERNEL_SHARED:-$root/../shared}
host=$(rustc --print host-tuple)
mkdir -p "$cache" "$target"

# Incremental builds cost more the first time, and a cap would hide back ends.
export CARGO_INCREMENTAL=0
unset QKERNEL_ISA

fail() {
    echo "error: $*" >&2
    exit 1
}

# timed LABEL COMMAND...
timed() {
    local TIMEFORMAT="-- $1: %0R s, CPU %0U s user + %0S s system"
    shift
    time "$@"
}

# Steps run side by side, and installers must not.
alone() {
    flock "$cache/install.lock" "$@"
}

apt_install() {
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    alone apt-get update -qq
    DEBIAN_FRONTEND=noninteractive alone apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# need COMMAND PACKAGE
need() {
    command -v "$1" >/dev/null || apt_install "$2"
}

has_std() {
    compgen -G "$(rustc --print target-libdir --target "$1")/libstd-*.rlib" >/dev/null
}

# Switches to the oldest Rust that the crates promise to build with, with the standard library of the given target.
use_oldest_rust() {
    local version prefix
    version=$(sed -n 's/^rust-version = "\(.*\)"/\1.0/p' Cargo.toml)
    prefix=${QKERNEL_OLDEST_RUST:-$cache/rust-$version}
    if [[ ! -d $prefix/lib/rustlib/$1 ]] && command -v micromamba >/dev/null; then
        local action=create
        [[ -d $prefix/conda-meta ]] && action=install
        alone micromamba "$action" -y -q -p "$prefix" -c conda-forge "rust=$version" "rust-std-$1=$version"
    fi
    if [[ -d $prefix/lib/rustlib/$1 ]]; then
        export PATH=$prefix/bin:$PATH
    else
        alone rustup toolchain install "$version" --profile minimal --target "$1" --no-self-update
        export RUSTUP_TOOLCHAIN=$version
    fi
}

# Stays with the default Rust if it has or can get the target's standard library.
use_rust_for() {
    has_std "$1" || alone rustup target add "$1" || use_oldest_rust "$1"
}

# link_for ARCH: sets `triple` and `sysroot`, and has Cargo link Linux programs for aarch64 or x86_64 on any host.
link_for() {
    triple=$1-unknown-linux-gnu sysroot=/
    [[ $triple == "$host" ]] && return
    local debian=${1/aarch64/arm64}
    apt_install "gcc-${1/_/-}-linux-gnu" "libc6-dev-${debian/x86_64/amd64}-cross"
    sysroot=/usr/$1-linux-gnu
    export "CARGO_TARGET_${1^^}_UNKNOWN_LINUX_GNU_LINKER=$1-linux-gnu-gcc"
}

# Leaves out the second round of optimising, which is a third of a release build. The steps that share a build folder
# must agree on this. Those that build as a user does, or look at the instructions, keep it.
build_quickly() {
    export CARGO_PROFILE_RELEASE_LTO=off
}

# Sets `cases` to the conformance files.
find_cases() {
    cases=("$shared"/cases/*.jsonl)
    [[ -f ${cases[0]} ]] || fail "no conformance cases in $shared/cases; set QKERNEL_SHARED to the folder that holds cases/"
}

# Sets `scratch` to a folder outside the checkout that lasts until the step ends.
make_scratch() {
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
}
