"""Runs kernels: the oracle."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .elements import Undefined, require
from .ir import Buffer, Kernel, Op, Region, Value
from .memory import Memory

MAX_TRIPS = 40


class Exit(Exception):
    def __init__(self, kind: str, values: list[Any]) -> None:
        self.kind, self.values = kind, values


class Interpreter:
    def __init__(self, memory: Memory, weakens_promises: bool) -> None:
        self.values: dict[Value, Any] = {}
        self.memory = memory
        self.weakens_promises = weakens_promises

    def get(self, value: Value) -> Any:
        if isinstance(value.argument, Buffer):
            return self.memory.address(value.argument)
        return self.values[value] if value.argument is None else value.number.fit(value.argument)

    def run(self, op: Op) -> None:
        operands = [self.get(value) for value in op.operands]
        with np.errstate(all="ignore"):
            if op.promise and self.weakens_promises:
                op.promise.options = [option for option in op.promise.options if np.all(option[1](*operands))]
            elif op.promise and op.promise.options:
                require(op.promise.options[0][1](*operands), "broken promise")
            results = op.meaning(self.memory, *operands) if op.meaning else self.control(op, operands)
        self.values.update(zip(op.results, results))

    def region(self, region: Region, arguments: Sequence[Any], catches: Sequence[str]) -> Exit:
        self.values.update(zip(region.parameters, arguments))
        try:
            for op in region.ops:
                self.run(op)
        except Exit as leaving:
            if leaving.kind not in catches:
                raise
            return leaving
        return Exit(catches[0], [])

    def control(self, op: Op, operands: list[Any]) -> list[Any]:
        if not op.regions:
            raise Exit(op.text, operands)
        if op.text == "if":
            taken = op.regions[:1] if operands[0] else op.regions[1:]
            return self.region(taken[0], [], ["yield"]).values if taken else []
        if op.text == "loop":
            for _ in range(MAX_TRIPS):
                leaving = self.region(op.regions[0], operands, ["continue", "break"])
                operands = leaving.values
                if leaving.kind == "break":
                    return operands
            raise Undefined("too many trips")
        number, carried = op.operands[0].number, operands[3:]
        first, end, step = (int(number.unsigned(bound) if "unsigned" in op.text else bound) for bound in operands[:3])
        require(step > 0 and end - first <= MAX_TRIPS * step, "too many trips")
        for counter in range(first, end, step):
            carried = self.region(op.regions[0], [number.fit(counter), *carried], ["continue"]).values
        return carried


def final_memories(kernel: Kernel, weakens_promises: bool = False) -> list[Memory]:
    """One for each block."""
    memories = []
    for block in np.ndindex(kernel.grid):
        interpreter = Interpreter(Memory(grid=kernel.grid, block=block), weakens_promises)
        interpreter.region(Region([], kernel.ops), [], ["return"])
        memories.append(interpreter.memory)
    return memories
