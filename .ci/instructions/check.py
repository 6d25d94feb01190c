"""Checks that each vector loop of kernels.rs holds the instructions that it should, and calls nothing."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Per kernel, instructions that each of its loops must have. `a|b` accepts either. A suffix such as `:ymm` must be
# among the operands, which tells a full vector from a narrower one or from one lane.
EXPECTED = {
    "Sse4": {
        "dequantize_u8": "pmovzxbd cvtdq2ps mulps",
        "quantize_u8": "divps|mulps cvtps2dq packssdw packuswb",
        "subtract_u8": "psubusb",
        "cast_f16": "addps packusdw",
        "codebook_nf4": "pshufb mulps",
    },
    "Avx2": {
        "dequantize_u8": "vpmovzxbd:ymm vcvtdq2ps:ymm vmulps:ymm",
        "quantize_u8": "vdivps|vmulps:ymm vcvtps2dq:ymm vpackssdw:ymm vpackuswb:ymm",
        "subtract_u8": "vpsubusb:ymm",
        "cast_f16": "vcvtps2ph:ymm",
        "codebook_nf4": "vpermd|vpermps|vpshufb:ymm vmulps:ymm",
    },
    "Avx512": {
        "dequantize_u8": "vpmovzxbd:zmm vcvtdq2ps:zmm vmulps:zmm",
        "quantize_u8": "vdivps|vmulps:zmm vcvtps2dq:zmm vpackssdw:zmm vpackuswb:zmm",
        "subtract_u8": "vpsubusb:zmm",
        "cast_f16": "vcvtps2ph:zmm",
        "codebook_nf4": "vpermd|vpermps:zmm vmulps:zmm",
    },
    "Neon": {
        "dequantize_u8": "scvtf:.4s fmul:.4s",
        "quantize_u8": "fdiv|fmul:.4s fcvtns:.4s sqxtn2:.8h sqxtun2:.16b",
        "subtract_u8": "uqsub:.16b",
        "cast_f16": "fcvtn:.4s fcvtn2:.4s",
        "codebook_nf4": "tbl:.16b fmul:.4s",
    },
}
BACK_ENDS = {"x86_64": ["Sse4", "Avx2", "Avx512"], "aarch64": ["Neon"]}

FUNCTION = re.compile(r"^(_R\S+):\n(.*?)^\.Lfunc_end", re.DOTALL | re.MULTILINE)
CALL = re.compile(r"^\t(?:callq?|blr?)\t(.*)", re.MULTILINE)
# A failed check leaves the loop for good, and costs it nothing.
PANIC = re.compile(r"panic|_fail")
# A loop's first constant of type `u8` is its kind of work, and 0 is `work::EXACT`.
WORK = re.compile(r"Kh(\d)_")
NEON_REGISTER = re.compile(r"\bv\d+\.")


def is_loop(symbol: str, body: str, back_end: str) -> bool:
    """On x86 a loop is inside `vectorize_over`, which enables its features. On NEON it may be inlined into `vector`."""
    if back_end != "Neon":
        return spells(symbol, "Copies", "vectorize_over")
    return spells(symbol, "Copies") or (spells(symbol, "vector") and bool(NEON_REGISTER.search(body)))


def spells(symbol: str, *names: str) -> bool:
    """A symbol spells each name after its length."""
    return all(f"{len(name)}{name}" in symbol for name in names)


def loops(assembly: str, kernel: str, back_end: str) -> list[str]:
    """The bodies of a kernel's exact vector loops."""
    bodies = []
    for symbol, body in FUNCTION.findall(assembly):
        is_exact = WORK.findall(symbol)[:1] == ["0"]
        if is_exact and spells(symbol, "loops", kernel, back_end) and is_loop(symbol, body, back_end):
            bodies.append(body)
    return bodies


def faults(bodies: list[str], expected: str) -> Iterator[str]:
    if not bodies:
        yield "has no vector loop"
    for body in bodies:
        for instruction in expected.split():
            mnemonics, _, operand = instruction.partition(":")
            if not re.search(rf"^\t(?:{mnemonics})\t.*{re.escape(operand)}", body, re.MULTILINE):
                yield f"lacks {instruction}"
        yield from (f"calls {callee}" for callee in CALL.findall(body) if not PANIC.search(callee))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("architecture", choices=BACK_ENDS)
    parser.add_argument("assembly", type=Path)
    parser.add_argument("--expect-failure", action="store_true", help="succeed only if every check fails")
    arguments = parser.parse_args()
    assembly = arguments.assembly.read_text()

    surprises = 0
    for back_end in BACK_ENDS[arguments.architecture]:
        for kernel, expected in EXPECTED[back_end].items():
            found = sorted(set(faults(loops(assembly, kernel, back_end), expected)))
            is_surprise = bool(found) != arguments.expect_failure
            surprises += is_surprise
            verdict = "FAILED" if is_surprise else "caught" if found else "ok"
            print(f"{verdict:7}{kernel} on {back_end} {', '.join(found) or f'has {expected}'}")
    return 1 if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
