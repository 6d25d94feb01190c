"""The cases that the peers run, by family. A case turns an element count into a problem."""

from . import blocks, elementwise, pixels, rows

FAMILIES = {"elementwise": elementwise.CASES, "pixels": pixels.CASES, "rows": rows.CASES, "blocks": blocks.CASES}
CASES = {name: case for family in FAMILIES.values() for name, case in family.items()}
