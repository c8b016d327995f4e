"""Element types. The interpreter holds floats as float64, and integers as sign-extended int64."""

from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Undefined(Exception):
    """The kernel has no single right answer."""


def require(holds: Any, what: str) -> None:
    if not np.all(holds):
        raise Undefined(what)


@dataclass(frozen=True)
class Number:
    name: str
    bits: int
    dtype: Any
    # For a float, its significant bits.
    precision: int = 0

    def __str__(self) -> str:
        return self.name

    @property
    def is_float(self) -> bool:
        return self.precision > 0

    @property
    def bytes(self) -> int:
        return max(self.bits // 8, 1)

    def fit(self, values: Any) -> Array:
        """Wraps integers, and rounds floats to nearest."""
        if not self.is_float:
            spare = 64 - self.bits
            return np.asarray(np.asarray(values).astype(np.int64) << spare >> spare)
        limits, exact = ml_dtypes.finfo(self.dtype), np.asarray(values, np.float64)  # type: ignore[no-untyped-call]
        last_place = np.maximum(np.frexp(exact)[1], limits.minexp + 1) - self.precision
        rounded = np.ldexp(np.rint(np.ldexp(exact, -last_place)), last_place)
        require((abs(rounded) <= float(limits.max)) | (~np.isfinite(exact) & (self.bits > 8)), "overflow")
        return np.asarray(rounded)

    def unsigned(self, values: Array) -> Array:
        return np.asarray(values.astype(np.uint64) & np.uint64(2**self.bits - 1))

    def encode(self, values: Array) -> Array:
        """As `tile-run` takes them."""
        stored = np.asarray(values).astype(self.dtype)
        return stored if self in (I1, F16, F32, F64) else stored.view(f"u{self.bytes}")

    def decode(self, stored: Array) -> Array:
        values = stored.view(self.dtype)
        return values.astype(np.float64) if self.is_float else self.fit(values)

    def literal(self, value: Any) -> str:
        if self is I1:
            return "true" if value else "false"
        if not self.is_float:
            return str(int(value))
        if np.isfinite(value):
            return f"{float(value):.17e}" if value != int(value) else f"{float(value):.1f}"
        return f"0x{int(np.asarray(value).astype(self.dtype).view(f'u{self.bytes}')):X}"


I1 = Number("i1", 1, np.bool_)
I4 = Number("i4", 4, ml_dtypes.int4)
I8 = Number("i8", 8, np.int8)
I16 = Number("i16", 16, np.int16)
I32 = Number("i32", 32, np.int32)
I64 = Number("i64", 64, np.int64)
F16 = Number("f16", 16, np.float16, 11)
BF16 = Number("bf16", 16, ml_dtypes.bfloat16, 8)
F32 = Number("f32", 32, np.float32, 24)
TF32 = Number("tf32", 32, np.float32, 11)
F64 = Number("f64", 64, np.float64, 53)
E4M3 = Number("f8E4M3FN", 8, ml_dtypes.float8_e4m3fn, 4)
E5M2 = Number("f8E5M2", 8, ml_dtypes.float8_e5m2, 3)
E2M1 = Number("f4E2M1FN", 4, ml_dtypes.float4_e2m1fn, 2)
E8M0 = Number("f8E8M0FNU", 8, ml_dtypes.float8_e8m0fnu, 1)

INTEGERS = (I8, I16, I32, I64)
ARITHMETIC_FLOATS = (F16, BF16, F32, F64)
STORAGE_FLOATS = (TF32, E4M3, E5M2)
