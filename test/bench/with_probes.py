"""The roofline: loops that do only a row's arithmetic, or only move its bytes."""

import ctypes
from collections.abc import Iterator

from native import PROBES, Route, Timer
from workloads import Row, aligned

MOST_OPERATIONS = 500_000_000  # more would only take longer


def routes(row: Row, variant: str, threads: int) -> Iterator[Route]:
    probes = ctypes.CDLL(str(PROBES))

    def scaled(name: str, scale: float, *call: object) -> Route:
        timer = Timer([call])
        return Route(name, lambda repeats: timer(repeats) * scale, None)

    if variant == "arithmetic":
        yield scaled("fma", row.operations / MOST_OPERATIONS, probes.multiply_add, MOST_OPERATIONS)
        return
    total = row.bytes_read + row.bytes_written
    arrays = max(1, round(row.bytes_read / row.bytes_written))
    source, move = aligned((total // 4 + 1,), "f32"), probes.move_bytes
    if arrays > 8:
        for streams in 1, 4, 8:
            yield scaled(f"{streams} streams", 1, move, 0, source, total // streams, streams, 0)
        return
    size = total // (arrays + 1)
    target = aligned((size // 4 + 1,), "f32")
    for past_cache, name in enumerate(["stores", "streaming stores"]):
        yield scaled(name, 1, move, target, source, size, arrays, past_cache)
