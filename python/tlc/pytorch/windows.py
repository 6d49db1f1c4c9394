"""Convolutions and pools, as index statements over a padded image."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import torch

from .reductions import reduced
from .shapes import padded
from .syntax import (
    Expr,
    Operand,
    Size,
    Untranslatable,
    call,
    fold,
    ranged,
    reduction,
    rounded,
    scaled,
)
from .writer import Writer, axes_of, indices, lowers


@dataclass
class Window:
    """How a window moves along one axis."""

    place: Expr
    tap: Expr
    size: Size
    stride: int
    padding: int
    dilation: int

    def position(self) -> Expr:
        start = scaled(self.place, self.stride)
        return start + scaled(self.tap, self.dilation)

    def overhang(self, length: Size, places: Size) -> Size:
        """Past the end of the axis. With ceil_mode that can exceed the padding."""
        reach = (places - 1) * self.stride + (self.size - 1) * self.dilation + 1
        excess = reach - self.padding - length
        return max(excess, self.padding) if isinstance(excess, int) else self.padding + self.stride


def windows_of(count: int, *settings: int | Sequence[Size]) -> list[Window]:
    """The settings are size, stride, padding and dilation, for each axis or for all."""
    lists = [[each] if isinstance(each, int) else [*each] for each in settings]
    columns = [each * count if len(each) == 1 else each for each in lists]
    places, taps = indices("dhw"[-count:]), indices("trs"[-count:])
    return [Window(*row) for row in zip(places, taps, *columns, strict=True)]


@lowers("convolution")
def convolution(
    w: Writer,
    x: Expr,
    weight: Expr,
    bias: Expr | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> Expr:
    if transposed:
        raise Untranslatable("transposed=True")
    windows = windows_of(x.rank - 2, weight.shape[2:], stride, padding, dilation)
    widths = [(window.padding, window.padding) for window in windows]
    image = w.operand(padded(replace(rounded(x), shape=x.shape), widths))
    filters, taps = w.operand(rounded(weight)), [window.tap for window in windows]
    n, f, c = indices("nfc")
    channel, each = c, weight.shape[0] // groups
    if groups > 1:
        channel = scaled(f if each == 1 else f / each, weight.shape[1]) + c
    pixel = image[[n, channel, *(window.position() for window in windows)]]
    total = reduction("sum", [c, *taps], filters[[f, c, *taps]] * pixel)
    total = total + w.operand(bias)[[f]] if bias else total
    return w.define([n, f, *(window.place for window in windows)], total)


def pooled(w: Writer, head: str, x: Expr, windows: list[Window], filling: Operand) -> Expr:
    count = len(windows)
    sizes = zip(windows, x.shape[-count:], w.shape[-count:], strict=True)
    widths = [(window.padding, window.overhang(length, places)) for window, length, places in sizes]
    image = w.operand(padded(x, widths, filling))
    pixel = image[[*outer_axes(x, count), *(window.position() for window in windows)]]
    return reduction(head, [ranged(window.tap, window.size) for window in windows], pixel)


def outer_axes(x: Expr, count: int) -> list[Expr]:
    return indices("nc"[count + 2 - x.rank :])


def max_pool(count: int) -> Callable[..., tuple[Expr, None]]:
    def lower(
        w: Writer,
        x: Expr,
        size: Sequence[int],
        stride: Sequence[int] = (),
        padding: Sequence[int] = (0,),
        dilation: Sequence[int] = (1,),
        ceil_mode: bool = False,
    ) -> tuple[Expr, None]:
        windows = windows_of(count, size, stride or size, padding, dilation)
        lowest = -math.inf if w.dtype.is_floating_point else torch.iinfo(w.dtype).min
        element = pooled(w, "max", x, windows, lowest)
        return w.define([*outer_axes(x, count), *(each.place for each in windows)], element), None

    return lower


def average_pool(count: int) -> Callable[..., Expr]:
    def lower(
        w: Writer,
        x: Expr,
        size: Sequence[int],
        stride: Sequence[int] = (),
        padding: Sequence[int] = (0,),
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Expr:
        if not w.dtype.is_floating_point:
            raise Untranslatable("a tensor of integers")
        windows = windows_of(count, size, stride or size, padding, 1)
        divisor: Operand = divisor_override or math.prod(window.size for window in windows)
        skips_padding = any(padding) and not count_include_pad
        if (ceil_mode or skips_padding) and not divisor_override:
            lengths = zip(windows, x.shape[-count:], strict=True)
            divisor = fold("*", [covered(*each, count_include_pad) for each in lengths])
        element = pooled(w, "sum", x, windows, 0) / divisor
        return w.define([*outer_axes(x, count), *(each.place for each in windows)], element)

    return lower


def covered(window: Window, length: Size, with_padding: bool) -> Expr:
    """How many of a window's taps count. Positions are those of the padded axis."""
    start = scaled(window.place, window.stride)
    end = call("min", start + window.size, length + window.padding * (1 + with_padding))
    return end - (start if with_padding else call("max", start, window.padding))


def adaptive_pool(count: int) -> Callable[..., Expr]:
    def lower(w: Writer, x: Expr, output_size: Sequence[Size]) -> Expr:
        pairs = [*zip(x.shape[-count:], w.shape[-count:], strict=True)]
        if all(places == 1 for _, places in pairs):
            return reduced("mean", x, x, range(-count, 0), True)
        if all(length % places == 0 for length, places in pairs):
            return average_pool(count)(w, x, [length // places for length, places in pairs])
        x, axes, taps = w.operand(x), axes_of(x.rank), indices("trs"[-count:])
        rows = [*zip(axes[-count:], pairs, strict=True)]
        starts = [i * length / places for i, (length, places) in rows]
        ends = [((i + 1) * length + (places - 1)) / places for i, (length, places) in rows]
        ranges = [ranged(*row) for row in zip(taps, ends, starts, strict=True)]
        area = fold("*", [end - start for start, end in zip(starts, ends, strict=True)])
        return w.define(axes, reduction("sum", ranges, x[axes[:-count] + taps]) / area)

    return lower


for count in 2, 3:
    lowers(f"max_pool{count}d_with_indices")(max_pool(count))
    lowers(f"avg_pool{count}d")(average_pool(count))
    lowers(f"_adaptive_avg_pool{count}d")(adaptive_pool(count))
