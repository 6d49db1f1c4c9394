"""Compiles .tl tile kernels, and calls them on NumPy, PyTorch and other DLPack arrays.

    y = tlc.load("linear.tl").linear(x, w, b)

See tlc-python(7).
"""

from typing import TYPE_CHECKING

from ._errors import ArgumentError, CompileError, CompileWarning, Error, KernelError
from ._library import Function, Library
from ._load import Settings, compile, load
from ._native import set_threads, threads

__all__ = [
    "ArgumentError",
    "CompileError",
    "CompileWarning",
    "Error",
    "Function",
    "KernelError",
    "Library",
    "Settings",
    "compile",
    "load",
    "set_threads",
    "threads",
]

if TYPE_CHECKING:
    from .pytorch import from_torch as from_torch
else:

    def __getattr__(name):
        """PyTorch is optional, and slow to import."""
        if name != "from_torch":
            raise AttributeError(f"module 'tlc' has no attribute '{name}'")
        from .pytorch import from_torch

        return from_torch
