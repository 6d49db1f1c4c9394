from collections.abc import Callable
from typing import Any

class Kernel:
    def __new__(
        cls,
        name: str,
        location: str,
        parameters: tuple[tuple[str, str, str, int], ...],
        address: int,
        /,
    ) -> Kernel: ...
    def call(
        self,
        inputs: tuple[Any, ...],
        outputs: tuple[Any, ...] | None,
        route: tuple[bytes, bytes, Callable[[], None]] | None,
        /,
    ) -> Any: ...

def set_threads(count: int, /) -> None: ...
def threads() -> int: ...
