"""Edited copies of kernels."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from .ir import Op, Region, Value, walk


def rewritten(ops: list[Op], edit: Callable[[Op], list[Op] | None], values: Mapping[Value, Value]) -> list[Op]:
    """Replaces each op for which `edit` gives a list, and each operand in `values`."""
    result = []
    for old in ops:
        edited = edit(old)
        for op in [old] if edited is None else edited:
            regions = [Region(region.parameters, rewritten(region.ops, edit, values)) for region in op.regions]
            operands = [values.get(values.get(value, value), values.get(value, value)) for value in op.operands]
            result.append(replace(op, operands=operands, regions=regions))
    return result


def is_needed(op: Op, used: set[Value]) -> bool:
    if op.regions:
        kept = ("return", "break", "continue") if op.text == "if" else ("return",)
        if any(inner.writes or inner.text in kept or (inner.meaning and not inner.results) for inner in walk([op])):
            return True
    return op.writes or not (op.results or op.regions) or not used.isdisjoint(op.results)


def without_dead_ops(ops: list[Op], used: set[Value] | None = None) -> list[Op]:
    used, kept = set() if used is None else used, []
    for op in reversed(ops):
        if is_needed(op, used):
            regions = [Region(region.parameters, without_dead_ops(region.ops, used)) for region in op.regions]
            kept.append(replace(op, regions=regions))
            used.update(op.operands)
    return kept[::-1]
