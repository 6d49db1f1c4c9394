"""OpenBLAS's sgemm and sgemv. It is excused the bias and relu of a linear layer."""

import ctypes
from collections.abc import Iterator

import numpy as np
from native import Call, Route, Timer
from workloads import Array, Row, aligned

KINDS = ("linear", "matmul", "matmul_tn", "matmul_nt", "batched", "matvec")
ONE, ZERO = ctypes.c_float(1), ctypes.c_float(0)


def fortran(*arguments: object) -> Call:
    """Everything is passed by address."""
    return tuple(ctypes.c_int(x) if isinstance(x, int) else x for x in arguments)


def layout(matrix: Array) -> tuple[ctypes.c_char, int]:
    """Fortran sees a row-major matrix as its transpose."""
    if matrix.flags.c_contiguous:
        return ctypes.c_char(b"N"), matrix.shape[1]
    return ctypes.c_char(b"T"), matrix.shape[0]


def gemm(blas: ctypes.CDLL, a: Array, b: Array, c: Array) -> Call:
    (turn_a, lead_a), (turn_b, lead_b), (m, k), n = layout(a), layout(b), a.shape, b.shape[1]
    return fortran(blas.sgemm_, turn_b, turn_a, n, m, k, ONE, b, lead_b, a, lead_a, ZERO, c, n)


def gemv(blas: ctypes.CDLL, x: Array, b: Array, y: Array) -> Call:
    turn, lead = layout(b)
    return fortran(blas.sgemv_, turn, lead, b.size // lead, ONE, b, lead, x, 1, ZERO, y, 1)


def routes(row: Row, variant: str, threads: int) -> Iterator[Route]:
    if row.kind not in KINDS or row.dtype != "f32":
        return
    blas = ctypes.CDLL("libopenblas.so.0")
    blas.openblas_set_num_threads(threads)
    blas.openblas_get_config.restype = ctypes.c_char_p
    (a, b, *bias), c = row.inputs(), aligned(row.result_shape, "f32")
    if row.kind == "matvec":
        a, b = b[None], a.T
    a, b = a.T if row.kind == "matmul_tn" else a, b.T if row.kind == "matmul_nt" else b
    products = list(zip(a, b, c, strict=True)) if row.kind == "batched" else [(a, b, c)]
    for routine in (gemm, gemv) if a.shape[-2] == 1 else (gemm,):
        c[...] = 0
        yield Route(
            routine.__name__,
            Timer([routine(blas, *product) for product in products]),
            lambda: np.maximum(c + bias[0], 0) if bias else c,
            lambda: {"build": blas.openblas_get_config().decode()},
        )
