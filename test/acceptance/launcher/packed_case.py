"""Runs one build of one case from its archive, and judges the result by the acceptance runner's rule."""

from __future__ import annotations

import json
import math
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from driver import Gpu

UNSIGNED = {1: "B", 2: "H", 4: "I", 8: "Q"}


class PackedCase:
    def __init__(self, path: Path) -> None:
        self.name, self.path = path.stem, path
        self.description: dict[str, Any] = json.loads(self.read("case.json"))

    def read(self, member: str) -> bytes:
        with ZipFile(self.path) as archive:
            return archive.read(member)

    def run(self, gpu: Gpu, build: dict[str, Any]) -> str | None:
        """Returns what is wrong with the result, or None."""
        parameters, uploads = [], []
        for parameter in self.description["parameters"]:
            if isinstance(parameter, str):
                parameters.append(bytes.fromhex(parameter))
            else:
                before = self.read(f"{parameter['position']}.before")
                address = gpu.upload(before)
                parameters.append(struct.pack("<Q", address))
                uploads.append((parameter, address, len(before)))
        with gpu.load(
            self.read(build["cubin"]), self.name, self.description["grid"], build["block"], parameters
        ) as launch:
            launch()
        results = [(buffer, gpu.download_and_free(address, size)) for buffer, address, size in uploads]
        return next(filter(None, (self.find_mismatch(buffer, result) for buffer, result in results)), None)

    def find_mismatch(self, buffer: dict[str, Any], result: bytes) -> str | None:
        position = buffer["position"]
        expected = self.read(f"{position}.after")
        if result == expected:
            return None
        approximate = self.read(f"{position}.approximate")
        got, want = self.numbers(buffer, result), self.numbers(buffer, expected)
        bits = zip(unpack(result, UNSIGNED[buffer["size"]]), unpack(expected, UNSIGNED[buffer["size"]]))
        differing = (index for index, (got_bits, want_bits) in enumerate(bits) if got_bits != want_bits)
        wrong = [index for index in differing if not (approximate[index] and self.is_close(got[index], want[index]))]
        if not wrong:
            return None
        return f"argument {position}: {len(wrong)} wrong, first at {wrong[0]}: {got[wrong[0]]}, not {want[wrong[0]]}"

    def numbers(self, buffer: dict[str, Any], data: bytes) -> Sequence[float]:
        size = buffer["size"]
        if size > 2:
            return unpack(data, {4: "f", 8: "d"}[size] if buffer["is_float"] else UNSIGNED[size])
        values = unpack(self.read(f"{buffer['position']}.values"), "f")
        return [values[bits] for bits in unpack(data, UNSIGNED[size])]

    def is_close(self, got: float, want: float) -> bool:
        if not math.isfinite(want):
            return got == want or (math.isnan(got) and math.isnan(want))
        return bool(abs(got - want) <= self.description["atol"] + self.description["rtol"] * abs(want))


def unpack(data: bytes, code: str) -> tuple[Any, ...]:
    return struct.unpack(f"<{len(data) // struct.calcsize(code)}{code}", data)
