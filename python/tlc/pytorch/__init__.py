"""PyTorch's graphs as .tl. Importing this makes the backend "tlc" known to torch.compile."""

import torch

from .backend import backend
from .program import Program, from_torch
from .translate import UnsupportedError

__all__ = ["Program", "UnsupportedError", "backend", "from_torch"]

# Where pip installed the package, PyTorch finds the backend by itself.
if "tlc" not in torch.compiler.list_backends(exclude_tags=()):
    torch._dynamo.register_backend(backend, name="tlc")
