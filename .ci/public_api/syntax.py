"""Writes the types, bounds and signatures of rustdoc's JSON as Rust.

A path is written as its last segment, so that moving a private module changes nothing.
"""

from collections.abc import Iterable
from typing import Any

Json = Any


def tagged(node: Json) -> tuple[str, Json]:
    """Splits a serialised enum into its variant's name and contents."""
    if isinstance(node, str):
        return node, None
    ((tag, contents),) = node.items()
    return tag, contents


def listed(opening: str, parts: Iterable[str], closing: str = "", separator: str = ", ") -> str:
    """Joins the parts, and gives nothing if there are none."""
    text = separator.join(parts)
    return opening + text + closing if text else ""


def path(node: Json) -> str:
    name: str = node["path"].rpartition("::")[2]
    return name + arguments(node["args"])


def arguments(node: Json) -> str:
    match tagged(node) if node else None:
        case None:
            return ""
        case "parenthesized", call:
            return f"({', '.join(map(type_, call['inputs']))}){returns(call['output'])}"
        case "angle_bracketed", angled:
            return listed("<", [*map(term, angled["args"]), *map(constraint, angled["constraints"])], ">")
    raise ValueError(f"unknown arguments: {node}")


def term(node: Json) -> str:
    match tagged(node):
        case "type", inner:
            return type_(inner)
        case "const" | "constant", inner:
            return str(inner["expr"])
        case "lifetime" | "param", name:
            return str(name)
    raise ValueError(f"unknown term: {node}")


def constraint(node: Json) -> str:
    kind, value = tagged(node["binding"])
    return str(node["name"]) + (f" = {term(value)}" if kind == "equality" else bounds(": ", value))


def returns(node: Json) -> str:
    return f" -> {type_(node)}" if node else ""


def type_(node: Json) -> str:
    match tagged(node):
        case "resolved_path", inner:
            return path(inner)
        case "generic" | "primitive", name:
            return str(name)
        case "tuple", fields:
            return f"({', '.join(map(type_, fields))}{',' * (len(fields) == 1)})"
        case "slice", element:
            return f"[{type_(element)}]"
        case "array", array:
            return f"[{type_(array['type'])}; {array['len']}]"
        case "borrowed_ref", ref:
            return f"&{listed('', [ref['lifetime'] or ''], ' ')}{'mut ' * ref['is_mutable']}{type_(ref['type'])}"
        case "raw_pointer", pointer:
            return f"*{'mut' if pointer['is_mutable'] else 'const'} {type_(pointer['type'])}"
        case "impl_trait", inner:
            return bounds("impl ", inner)
        case "dyn_trait", inner:
            parts = [*(path(bound["trait"]) for bound in inner["traits"]), inner["lifetime"]]
            return listed("(dyn ", filter(None, parts), ")", " + ")
        case "function_pointer", pointer:
            return f"{qualifiers(pointer['header'])}fn{signature(pointer['sig'])}"
        case "qualified_path", inner:
            owner, trait = type_(inner["self_type"]), path(inner["trait"]) if inner["trait"] else ""
            return f"{f'<{owner} as {trait}>' if trait else owner}::{inner['name']}{arguments(inner['args'])}"
    raise ValueError(f"unknown type: {node}")


def bound(node: Json) -> str:
    match tagged(node):
        case "trait_bound", inner:
            return ("?" if inner["modifier"] == "maybe" else "") + path(inner["trait"])
        case "outlives", lifetime:
            return str(lifetime)
        case "use", captured:
            return f"use<{', '.join(map(term, captured))}>"
    raise ValueError(f"unknown bound: {node}")


def bounds(opening: str, nodes: Json) -> str:
    return listed(opening, map(bound, nodes), separator=" + ")


def parameter(node: Json) -> str:
    name: str = node["name"]
    match tagged(node["kind"]):
        case "lifetime", inner:
            return name + listed(": ", inner["outlives"], separator=" + ")
        case "type", inner:
            return name + bounds(": ", inner["bounds"]) + (f" = {type_(inner['default'])}" if inner["default"] else "")
        case "const", inner:
            return f"const {name}: {type_(inner['type'])}" + listed(" = ", [inner["default"] or ""])
    raise ValueError(f"unknown parameter: {node}")


def parameters(generics: Json) -> str:
    written = (node for node in generics["params"] if not node["kind"].get("type", {}).get("is_synthetic"))
    return listed("<", map(parameter, written), ">")


def predicate(node: Json) -> str:
    match tagged(node):
        case "bound_predicate", inner:
            return type_(inner["type"]) + bounds(": ", inner["bounds"])
        case "lifetime_predicate", inner:
            return f"{inner['lifetime']}: {' + '.join(inner['outlives'])}"
        case "eq_predicate", inner:
            return f"{type_(inner['lhs'])} = {term(inner['rhs'])}"
    raise ValueError(f"unknown predicate: {node}")


def where(generics: Json) -> str:
    return listed(" where ", sorted(map(predicate, generics["where_predicates"])))


def qualifiers(header: Json) -> str:
    return "".join(f"{word} " for word in ("const", "async", "unsafe") if header[f"is_{word}"])


def signature(node: Json) -> str:
    """Leaves out the names of arguments, which no caller depends on."""
    inputs = ("self: " * (name == "self") + type_(ty) for name, ty in node["inputs"])
    return f"({', '.join(inputs)}){returns(node['output'])}"
