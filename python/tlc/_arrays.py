"""Arrays on their way in and out, where the extension has no quicker way of its own."""

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any

# The types that NumPy gets from ml_dtypes.
ML_DTYPES = {"bf16": "bfloat16", "f8e4m3": "float8_e4m3fn", "f8e5m2": "float8_e5m2"}


def export_array(array: Any) -> Any:
    """A DLPack capsule, or else a buffer of bits and their type in .tl."""
    dtype = getattr(array, "dtype", None)
    for name, spelling in ML_DTYPES.items():
        if getattr(dtype, "name", None) == spelling and hasattr(array, "__array_interface__"):
            return array.view(f"u{array.itemsize}"), name
    if not hasattr(array, "__dlpack__"):
        raise TypeError(f"it must be an array, not {type(array).__name__}")
    if getattr(array, "requires_grad", False):
        array = array.detach()
    try:
        return array.__dlpack__(max_version=(1, 1))
    except TypeError:
        return array.__dlpack__()


def import_array(result: Any, dtype: str, example: Any) -> Any:
    """A result as an array of the library that `example` is from, or else of NumPy."""
    kind: Any = type(example)
    return importer(kind, dtype)(result)


@functools.cache
def importer(kind: type, dtype: str) -> Callable[[Any], Any]:
    for base in kind.__mro__:
        package = base.__module__.partition(".")[0]
        if package == "numpy":
            break
        library = sys.modules.get("jax.numpy" if package == "jaxlib" else package)
        from_dlpack: Callable[[Any], Any] | None = getattr(library, "from_dlpack", None)
        if from_dlpack:
            return from_dlpack

    import numpy

    if dtype not in ML_DTYPES:
        return numpy.asarray
    try:
        element = getattr(importlib.import_module("ml_dtypes"), ML_DTYPES[dtype])
    except ImportError:
        message = f"a result has the type {dtype}, for which NumPy needs the package ml_dtypes"
        raise ImportError(message) from None
    return lambda result: numpy.asarray(result).view(element)
