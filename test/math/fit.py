"""Prints the coefficients of the polynomials in lang/std, highest first, and each one's error."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Function = Callable[[Array], Array]

erf = np.vectorize(math.erf)
erfc = np.vectorize(math.erfc)


@dataclass(frozen=True)
class Fit:
    """exact(x) is about first(x) + factor(x) * polynomial(variable(x)), from low to high."""

    low: float
    high: float
    terms: int
    exact: Function
    first: Function
    factor: Function
    variable: Function = np.positive
    scale: Function | None = None  # what the error is relative to, if not the exact value
    dtype: str = "f4"


def odd(high: float, terms: int, exact: Function) -> Fit:
    return Fit(0, high, terms, exact, np.positive, lambda x: x**3, np.square)


HALF_LN2 = 0.3466
QUARTER_PI = 0.7854
FITS = {
    "exp": Fit(-HALF_LN2, HALF_LN2, 5, np.exp, lambda x: 1 + x, np.square),
    "expm1": Fit(-HALF_LN2, HALF_LN2, 5, np.expm1, np.positive, np.square),
    "log": Fit(math.sqrt(0.5) - 1, math.sqrt(2) - 1, 9, np.log1p, np.positive, np.square),
    "pow": Fit(
        0,
        0.1716,
        5,
        lambda s: np.arctanh(s) / np.log(2) * 2,
        np.zeros_like,
        np.abs,
        np.square,
        dtype="f8",
    ),
    "sin": odd(QUARTER_PI, 3, np.sin),
    "cos": Fit(0, QUARTER_PI, 4, np.cos, np.ones_like, np.square, np.square),
    "tan": odd(QUARTER_PI, 7, np.tan),
    "asin": odd(0.5, 5, np.arcsin),
    "atan": odd(1, 8, np.arctan),
    "tanh": odd(0.625, 5, np.tanh),
    "erf": Fit(0, 0.93, 6, erf, np.positive, np.positive, np.square),
    "erf's tail": Fit(
        0.93,
        4,
        7,
        lambda a: np.log(erfc(a)),
        np.zeros_like,
        np.positive,
        scale=lambda a: erf(a) / erfc(a),
    ),
    "erfc": Fit(
        0,
        10.1,
        10,
        lambda a: erfc(a) * np.exp(a * a) * (1 + 2 * a),
        np.ones_like,
        np.ones_like,
        lambda a: (a - 2) / (a + 2),
    ),
}


def minimax(basis: Array, goal: Array) -> Array:
    """Lawson's iteration: least squares, with ever more weight where the error is large."""
    weights = np.ones_like(goal)
    for _ in range(200):
        root = np.sqrt(weights)
        solution = np.linalg.lstsq(basis * root[:, None], goal * root, rcond=None)[0]
        weights *= np.abs(basis @ solution - goal) + 1e-30
        weights /= weights.sum()
    return np.asarray(solution)


def solve(fit: Fit) -> tuple[list[Any], float]:
    """Rounds one coefficient at a time, and lets the higher ones make up for it."""
    angles = (np.arange(600) + 0.5) * np.pi / 600
    x = fit.low + (fit.high - fit.low) * (1 + np.cos(angles)) / 2
    scale = (fit.scale or fit.exact)(x)
    basis = (fit.factor(x) / scale)[:, None] * fit.variable(x)[:, None] ** np.arange(fit.terms)
    rest = (fit.exact(x) - fit.first(x)) / scale
    coefficients = []
    for term in range(fit.terms):
        coefficients.append(minimax(basis[:, term:], rest)[0].astype(fit.dtype))
        rest = rest - coefficients[-1] * basis[:, term]
    return coefficients[::-1], float(np.abs(rest).max())


if __name__ == "__main__":
    for name, fit in FITS.items():
        coefficients, error = solve(fit)
        print(f"{name}, relative error {error:.1e}:", ", ".join(map(str, coefficients)))
