"""Prints a crate's public API from rustdoc's JSON: listing.py FILE.

Each item has a line, under every path that reaches it, with its members and trait implementations indented below.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from syntax import Json, bounds, listed, parameters, path, qualifiers, signature, tagged, type_, where

# The automatic traits that stable code can name.
AUTO_TRAITS = {"Send", "Sync", "Unpin", "UnwindSafe", "RefUnwindSafe"}
UNSTABLE_TRAITS = {"StructuralPartialEq", "TrivialClone"}


class Crate:
    def __init__(self, document: Json) -> None:
        self.index: dict[str, Json] = document["index"]
        self.root: Json = self.index[str(document["root"])]
        self.first_path: dict[int, str] = {}

    def items(self, ids: list[int | None]) -> list[Json]:
        """Private and hidden items are not in the index."""
        return [self.index[str(id_)] for id_ in ids if str(id_) in self.index]

    def exports(self, module: Json) -> Iterator[tuple[str, Json]]:
        for item in self.items(module["inner"]["module"]["items"]):
            use = item["inner"].get("use")
            targets = self.items([use["id"]]) if use else []
            if not targets:
                yield use["name"] if use else item["name"], item
            elif use["is_glob"]:
                yield from self.exports(targets[0])
            else:
                yield use["name"], targets[0]

    def module(self, prefix: str, module: Json) -> Iterator[str]:
        # Modules go last, so that an item is described under its shortest path.
        for name, item in sorted(self.exports(module), key=lambda pair: ("module" in pair[1]["inner"], pair[0])):
            full = prefix + name
            first = self.first_path.setdefault(item["id"], full)
            if first != full:
                yield f"use {first} as {full}"
            elif "module" in item["inner"]:
                yield f"mod {full}"
                yield from self.module(f"{full}::", item)
            else:
                yield from self.describe(full, item)

    def describe(self, name: str, item: Json) -> list[str]:
        kind, inner = tagged(item["inner"])
        if kind == "macro":
            return [f"macro {name}!"]
        head = "#[non_exhaustive] " * ("non_exhaustive" in item["attrs"]) + self.declaration(name, kind, inner)
        members = [] if kind == "function" else self.members(kind, inner)
        return [head, *(f"    {line}" for block in sorted(members) for line in block)]

    def members(self, kind: str, inner: Json) -> list[list[str]]:
        ids = inner.get("variants", inner.get("items", [])) if kind in ("enum", "trait", "impl") else []
        if kind in ("struct", "variant"):
            shape, fields = tagged(inner["kind"])
            ids = fields if shape == "tuple" else fields["fields"] if fields else []
        members = self.items(ids)
        if kind == "impl" and inner["trait"]:
            members = [member for member in members if "assoc_type" in member["inner"]]
        blocks = [self.describe(member["name"], member) for member in members]
        if kind in ("struct", "enum", "trait"):
            blocks += self.implementations(inner["implementations" if kind == "trait" else "impls"])
        return blocks

    def implementations(self, ids: list[int | None]) -> list[list[str]]:
        """Merges blocks that have one header, so that moving a method between them changes nothing."""
        merged: dict[str, list[str]] = {}
        for item in filter(is_promised, self.items(ids)):
            head, *lines = self.describe("", item)
            merged.setdefault(head, []).extend(lines)
        return [[head, *sorted(lines)] for head, lines in merged.items()]

    def declaration(self, name: str, kind: str, inner: Json) -> str:
        generics = inner.get("generics") if kind != "struct_field" else None
        params, clause = (parameters(generics), where(generics)) if generics else ("", "")
        match kind:
            case "function":
                body = "" if inner["has_body"] else ";"
                return f"{qualifiers(inner['header'])}fn {name}{params}{signature(inner['sig'])}{clause}{body}"
            case "struct":
                shape, fields = tagged(inner["kind"])
                private = None in fields if shape == "tuple" else shape == "plain" and fields["has_stripped_fields"]
                return f"struct {name}{params}{clause}{' { .. }' * private}"
            case "enum":
                return f"enum {name}{params}{clause}"
            case "variant":
                return name + (f" = {inner['discriminant']['value']}" if inner["discriminant"] else "")
            case "struct_field":
                return f"{name}: {type_(inner)}"
            case "trait":
                return f"{'unsafe ' * inner['is_unsafe']}trait {name}{params}{bounds(': ', inner['bounds'])}{clause}"
            case "impl":
                trait = f"{'!' * inner['is_negative']}{path(inner['trait'])} for " if inner["trait"] else ""
                return f"impl{params} {trait}{type_(inner['for'])}{clause}"
            case "type_alias" | "assoc_type":
                value = listed(" = ", [type_(inner["type"]) if inner["type"] else ""])
                return f"type {name}{params}{bounds(': ', inner.get('bounds', []))}{value}{clause}"
            case "constant" | "assoc_const":
                return f"const {name}: {type_(inner['type'])}"
            case "use":
                return f"use {inner['source']} as {name}"
        raise ValueError(f"unknown kind of item: {kind} {name}")


def is_promised(item: Json) -> bool:
    """Leaves out other crates' blanket implementations, the compiler's own traits and blocks of private methods."""
    inner = item["inner"]["impl"]
    if not inner["trait"]:
        return bool(inner["items"])
    trait = path(inner["trait"])
    return not inner["blanket_impl"] and (
        trait in AUTO_TRAITS if inner["is_synthetic"] else trait not in UNSTABLE_TRAITS
    )


def main() -> None:
    crate = Crate(json.loads(Path(sys.argv[1]).read_text()))
    print(f"// The public API of {crate.root['name']} with all features. Regenerate with `.ci/run api --update`.")
    print("\n".join(crate.module("", crate.root)))


if __name__ == "__main__":
    main()
