"""Calls a translated graph on the graph's own inputs, and gives the graph's own outputs."""

from collections.abc import Sequence
from typing import Any, Unpack

import torch

from .._load import Settings, compile
from .translate import Translation


class Runner:
    def __init__(self, translation: Translation, **settings: Unpack[Settings]) -> None:
        self.translation = translation
        self.function = compile(translation.source, **settings)[translation.entry]

    def __call__(self, inputs: Sequence[Any]) -> list[Any]:
        translation = self.translation
        given = self.function(*[inputs[i] for i in translation.parameters])
        computed = iter(given if isinstance(given, tuple) else [given])
        return [
            as_traced(next(computed), traced) if is_computed else traced
            for traced, is_computed in zip(
                translation.results, translation.is_computed, strict=True
            )
        ]


def as_traced(value: Any, traced: Any) -> Any:
    """A tensor without axes is a scalar in .tl."""
    if not isinstance(traced, torch.Tensor) or isinstance(value, torch.Tensor):
        return value
    return torch.as_tensor(value, dtype=traced.dtype)
