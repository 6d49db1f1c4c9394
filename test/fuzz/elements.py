"""The element types: how they mix, round and lie in memory."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Format:
    """A float narrower than f32."""

    fraction_bits: int
    least_exponent: int  # of a normal number
    largest: float
    overflow: float = np.inf


NARROW_FLOATS = {
    "f8e4m3": Format(3, -6, 448.0, np.nan),
    "f8e5m2": Format(2, -14, 57344.0),
    "f16": Format(10, -14, 65504.0),
    "bf16": Format(7, -126, (2 - 2.0**-7) * 2.0**127),
}
FLOATS = (*NARROW_FLOATS, "f32", "f64")
INTEGERS = ("i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64")
ELEMENTS = ("bool", *INTEGERS, *FLOATS)
# A literal has no type until it meets one. These are its kinds, and what it is if it meets none.
LITERALS = {"whole": "i64", "real": "f32"}


def is_float(kind: str) -> bool:
    return kind in FLOATS or kind == "real"


@cache
def bits(kind: str) -> int:
    return 8 if kind == "bool" or kind.startswith("f8") else int(kind.lstrip("bfiu"))


@cache
def holder(kind: str) -> "np.dtype[Any]":
    """The NumPy type in which the oracle keeps such elements."""
    if is_float(kind):
        return np.dtype("f8")
    if kind in ("bool", "whole"):
        return np.dtype("?" if kind == "bool" else "i8")
    return np.dtype(f"{kind[0]}{bits(kind) // 8}")


def computed(kind: str) -> str:
    """The type of arithmetic on this one."""
    kind = LITERALS.get(kind, kind)
    return kind if bits(kind) >= 32 else "f32" if is_float(kind) else "i32"


@cache
def mixed(a: str, b: str) -> str:
    """The type of arithmetic on these two."""
    if a in LITERALS and b in LITERALS:
        return "f32" if "real" in (a, b) else "i64"
    if a in LITERALS:
        a, b = b, a
    if b in LITERALS:
        return "f32" if b == "real" and not is_float(a) else computed(a)
    return computed(max(a, b, key=lambda kind: (is_float(kind), bits(kind), kind[0] == "i")))


def rounded(values: Array, kind: str) -> Array:
    """Once, to nearest even."""
    if kind in ("f64", "real"):
        return values.astype("f8")
    if kind == "f32":
        return values.astype("f4").astype("f8")
    values = values.astype("f8")
    form = NARROW_FLOATS[kind]
    exponent = np.maximum(np.frexp(values)[1] - 1, form.least_exponent)
    spacing = np.ldexp(1.0, exponent - form.fraction_bits)
    near = np.rint(values / spacing) * spacing
    return np.where(abs(near) > form.largest, np.copysign(form.overflow, near), near)


def saturated(values: Array, kind: str) -> Array:
    limits = np.iinfo(holder(kind))
    above, below = values >= float(limits.max), values <= float(limits.min)
    whole = np.array(np.where(above | below | np.isnan(values), 0, values), holder(kind))
    whole[above], whole[below] = limits.max, limits.min
    return whole


@cache
def byte_values(kind: str) -> Array:
    """What each code of an 8-bit float stands for."""
    form = NARROW_FLOATS[kind]
    exponent, fraction = np.divmod(np.arange(128), 2**form.fraction_bits)
    digits = fraction / 2**form.fraction_bits + (exponent > 0)
    size = digits * 2.0 ** (np.maximum(exponent, 1) - 1 + form.least_exponent)
    size = np.where(size > form.largest, np.where(fraction == 0, form.overflow, np.nan), size)
    return np.concatenate([size, -size])


def encode(values: Array, kind: str) -> bytes:
    """Floats must be rounded to the type already."""
    if kind.startswith("f8"):
        codes = np.searchsorted(byte_values(kind)[:128], abs(values))
        return bytes(np.asarray(codes + 128 * np.signbit(values), "u1").tobytes())
    if kind == "bf16":
        return values.astype("f4").reshape(-1).view("u2")[1::2].tobytes()
    return values.astype(f"f{bits(kind) // 8}" if is_float(kind) else holder(kind)).tobytes()


def decode(data: bytes, kind: str, shape: tuple[int, ...]) -> Array:
    if kind.startswith("f8"):
        flat = byte_values(kind)[np.frombuffer(data, "u1")]
    elif kind == "bf16":
        flat = (np.frombuffer(data, "u2").astype("u4") << 16).view("f4")
    else:
        flat = np.frombuffer(data, f"f{bits(kind) // 8}" if is_float(kind) else holder(kind))
    return np.reshape(flat.astype(holder(kind)), shape)
