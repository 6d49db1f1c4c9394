"""What the tests of tlc.pytorch share."""

from typing import Any

import tlc
import torch
from package_support import PackageTest


class Lambda(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__()
        self.function = function

    def forward(self, *inputs: Any) -> Any:
        return self.function(*inputs)


class TorchTest(PackageTest):
    def setUp(self) -> None:
        super().setUp()
        torch.manual_seed(0)
        torch._dynamo.reset()
        self.enterContext(torch.no_grad())

    def same(self, actual: Any, wanted: Any, tolerance: float = 1e-4) -> None:
        """Types, shapes and the nesting of results must match too."""
        torch.testing.assert_close(actual, wanted, rtol=tolerance, atol=tolerance, equal_nan=True)

    def agrees(self, module: Any, *inputs: Any, tolerance: float = 1e-4) -> Any:
        module = module.eval() if isinstance(module, torch.nn.Module) else Lambda(module)
        program = tlc.from_torch(module, inputs)
        try:
            self.same(program(*inputs), module(*inputs), tolerance)
        except (AssertionError, tlc.Error) as error:
            error.add_note(program.source)
            raise
        return program
