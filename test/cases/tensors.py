"""Tensors as tlc stores them, and how closely they must match NumPy's answer."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

# Allowed error, relative to an element's size plus the whole tensor's.
PRECISION = {"f64": 1e-12, "f32": 3e-5, "f16": 2.0**-10, "bf16": 2.0**-7}
PRECISION |= {"f8e4m3": 2.0**-3, "f8e5m2": 2.0**-2}
TENSIX_PRECISION = 2.0**-5


def values_of_e4m3() -> Array:
    exponent, fraction = np.divmod(np.arange(127), 8)
    magnitudes = np.ldexp(fraction + 8.0 * (exponent > 0), np.maximum(exponent, 1) - 10)
    return np.concatenate([magnitudes, [np.nan], -magnitudes, [np.nan]])


# The value of each byte.
FLOAT8: dict[str, Array] = {
    "f8e4m3": values_of_e4m3(),
    "f8e5m2": (np.arange(256, dtype=np.uint16) << 8).view("f2").astype("f8"),
}


def storage_of(dtype: str) -> "np.dtype[Any]":
    if dtype in FLOAT8:
        return np.dtype("u1")
    if dtype in ("bool", "bf16"):
        return np.dtype("?" if dtype == "bool" else "<u2")
    return np.dtype(f"<{dtype[0]}{int(dtype[1:]) // 8}")


def values_of_bf16(bits: Array) -> Array:
    return np.array(bits.astype(np.uint32) * 0x10000, np.uint32).view("f4").astype("f8")


def nearest_bits(values: ArrayLike, dtype: str) -> Array:
    """Rounds to nearest even. The first magnitude that is not finite takes whatever overflows."""
    ladder = FLOAT8[dtype][:128] if dtype in FLOAT8 else values_of_bf16(np.arange(0x7F81))
    ladder = ladder[np.isfinite(ladder)]
    ladder = np.append(ladder, 2 * ladder[-1] - ladder[-2])
    ties = (ladder[:-1] + ladder[1:]) / 2
    wide = np.asarray(values, np.float64)
    below = np.searchsorted(ties, np.abs(wide), "left")
    above = np.searchsorted(ties, np.abs(wide), "right")
    sign = 0x80 if dtype in FLOAT8 else 0x8000
    magnitude = np.where(np.isnan(wide), sign - 1, np.where(below % 2, above, below))
    return np.asarray(magnitude + sign * np.signbit(wide))


@dataclass(frozen=True)
class Tensor:
    dtype: str
    stored: Array

    @classmethod
    def of(cls, values: ArrayLike, dtype: str) -> "Tensor":
        numpy_lacks = dtype == "bf16" or dtype in FLOAT8
        exact = nearest_bits(values, dtype) if numpy_lacks else np.asarray(values)
        return cls(dtype, exact.astype(storage_of(dtype)))

    def values(self) -> Array:
        """A copy, with floats widened to f64."""
        if self.dtype == "bf16":
            return values_of_bf16(self.stored)
        if self.dtype in FLOAT8:
            return np.array(FLOAT8[self.dtype][self.stored])
        return self.stored.astype("f8" if self.dtype in PRECISION else self.stored.dtype)


def rounded(values: ArrayLike, dtype: str) -> Array:
    return Tensor.of(values, dtype).values()


def write_safetensors(path: Path, tensors: dict[str, Tensor]) -> None:
    entries = {}
    offset = 0
    for name, tensor in tensors.items():
        entries[name] = {
            "dtype": tensor.dtype.upper().replace("F8", "F8_"),
            "shape": tensor.stored.shape,
            "data_offsets": (offset, offset := offset + tensor.stored.nbytes),
        }
    header = json.dumps(entries).encode()
    parts = [tensor.stored.tobytes() for tensor in tensors.values()]
    path.write_bytes(b"".join([len(header).to_bytes(8, "little"), header, *parts]))


def read_safetensors(path: Path) -> dict[str, Tensor]:
    with path.open("rb") as file:
        entries = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = file.read()
    entries.pop("__metadata__", None)
    tensors = {}
    for name, entry in entries.items():
        dtype = entry["dtype"].lower().replace("_", "")
        flat = np.frombuffer(data[slice(*entry["data_offsets"])], storage_of(dtype))
        tensors[name] = Tensor(dtype, flat.reshape(entry["shape"]))
    return tensors


def difference(name: str, tensor: Tensor, expected: Array, precision: float) -> str | None:
    """Describes the first element that is off. Integers must be exact, whatever the precision."""
    actual = tensor.values()
    if actual.shape != expected.shape:
        return f"{name} has the shape {actual.shape}, but {expected.shape} is expected"
    if tensor.dtype in PRECISION:
        expected = rounded(expected, tensor.dtype)
        ordinary = expected[np.isfinite(expected)]
        scale = np.linalg.norm(ordinary) / np.sqrt(max(ordinary.size, 1))
        right = np.isclose(actual, expected, precision, precision * scale, equal_nan=True)
    else:
        right = actual == expected
    wrong = np.flatnonzero(np.logical_not(right))
    if not wrong.size:
        return None
    index = [int(i) for i in np.unravel_index(wrong[0], actual.shape)]
    return (
        f"{name}{index} is {actual.flat[wrong[0]]}, but {expected.flat[wrong[0]]} is expected; "
        f"{wrong.size} of {actual.size} elements are off"
    )
