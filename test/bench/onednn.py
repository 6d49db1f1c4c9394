"""oneDNN's primitives on NumPy views, recorded as a list of C calls that can be replayed."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
from native import PEERS, PROBES, Call, word
from workloads import EPSILON, Array, aligned

# From dnnl_types.h, whose values hold for all of version 3.
TYPES = {"float16": 1, "uint16": 2, "float32": 3}
RELU, SCALE_BY, SWISH, GELU, ADD, MULTIPLY = 0x20, 0x26, 0x2C, 0x31, 0x1FFF0, 0x1FFF1
SOURCE, SOURCE_1, RESULT, WEIGHTS, BIAS, SCALE, SHIFT = 0x1, 0x2, 0x11, 0x21, 0x29, 0x33, 0x34
POST_OP = 0x8000
USE_SCALE, USE_SHIFT, RMS = 0x2, 0x4, 0x20
CPU, IN_ORDER, ANY_FORMAT, DIRECT, INFERENCE, SOFTMAX, ARGUMENT = 1, 1, 1, 1, 0x60, 0x30000, 0xFF
UNIMPLEMENTED, IMPLEMENTATION = 3, 8

Handle = ctypes.c_void_p
Then = Sequence[tuple[int, Array | float]]  # fused operations, each with its other operand


class Argument(ctypes.Structure):
    _fields_ = [("role", ctypes.c_int), ("memory", Handle)]


def dims(*values: int) -> Any:
    return (ctypes.c_int64 * 12)(*values)


def with_axes(x: Array, count: int) -> Array:
    return x.reshape((1,) * (count - x.ndim) + x.shape)


class Program:
    """With `repack`, primitives choose their operands' layouts, and the copies are calls too."""

    def __init__(self, dtype: str, repack: bool) -> None:
        self.dtype, self.repack = dtype, repack
        self.library = ctypes.CDLL(str(PEERS / "lib/libdnnl.so.3"))
        self.library.dnnl_primitive_desc_query_md.restype = Handle
        self.library.dnnl_memory_desc_get_size.restype = ctypes.c_size_t
        self.probes = ctypes.CDLL(str(PROBES))  # loaded second, it shares oneDNN's OpenMP pool
        self.engine = self.create("engine_create", CPU, ctypes.c_size_t(0))
        self.stream = self.create("stream_create", self.engine, IN_ORDER)
        self.calls: list[Call] = []

    def call(self, name: str, *arguments: object) -> None:
        status = self.library["dnnl_" + name](*arguments)
        if status != 0:
            kind = NotImplementedError if status == UNIMPLEMENTED else RuntimeError
            raise kind(f"dnnl_{name} returned {status}")

    def create(self, name: str, *arguments: object) -> Handle:
        handle = Handle()
        self.call(name, ctypes.byref(handle), *arguments)
        return handle

    def new(self, *shape: int) -> Array:
        return aligned(shape, self.dtype)

    def layout(self, x: Array, free: bool = False) -> Handle:
        shape = x.ndim, dims(*x.shape), TYPES[x.dtype.name]
        if free and self.repack:
            return self.create("memory_desc_create_with_tag", *shape, ANY_FORMAT)
        strides = dims(*(stride // x.itemsize for stride in x.strides))
        return self.create("memory_desc_create_with_strides", *shape, strides)

    def implementation(self, description: Handle) -> bytes:
        name = ctypes.c_char_p()
        self.call("primitive_desc_query", description, IMPLEMENTATION, 0, ctypes.byref(name))
        return name.value or b""

    def record(self, description: Handle, operands: dict[int, tuple[Handle, Array]]) -> None:
        table = (Argument * len(operands))()
        for entry, (role, (layout, x)) in zip(table, operands.items(), strict=True):
            entry.role = role
            entry.memory = self.create("memory_create", layout, self.engine, Handle(word(x)))
        table.arrays = list(operands.values())  # type: ignore[attr-defined]  # kept alive
        primitive, execute = self.create("primitive_create", description), "dnnl_primitive_execute"
        self.calls.append(
            (self.library[execute], primitive.value, self.stream.value, len(table), table)
        )

    def reorder(self, source: tuple[Handle, Array], target: tuple[Handle, Array]) -> None:
        layouts = source[0], self.engine, target[0], self.engine
        description = self.create("reorder_primitive_desc_create", *layouts, None)
        self.record(description, {SOURCE: source, RESULT: target})

    def run(self, name: str, words: Any, operands: dict[int, Array], then: Then = ()) -> Array:
        attributes, fused = self.create("primitive_attr_create"), self.create("post_ops_create")
        others = {}
        for index, (operation, other) in enumerate(then, 1):
            if isinstance(other, np.ndarray):
                other = with_axes(other, operands[RESULT].ndim)
                others[POST_OP * index | SOURCE_1] = self.layout(other), other
                self.call("post_ops_append_binary", fused, operation, self.layout(other))
            else:
                factors = ctypes.c_float(other), ctypes.c_float(0)
                self.call("post_ops_append_eltwise", fused, operation, *factors)
        self.call("primitive_attr_set_post_ops", attributes, fused)
        description = self.create(f"{name}_primitive_desc_create", self.engine, *words, attributes)
        if name == "matmul" and self.implementation(description).startswith(b"ref"):
            raise NotImplementedError("only the scalar reference code takes these types")
        given = {role: (self.layout(x), x) for role, x in operands.items()}
        used = dict(given)
        for role in given.keys() & {SOURCE, WEIGHTS, RESULT}:
            chosen = Handle(self.library.dnnl_primitive_desc_query_md(description, ARGUMENT, role))
            if not self.library.dnnl_memory_desc_equal(chosen, given[role][0]):
                size = self.library.dnnl_memory_desc_get_size(chosen)
                used[role] = chosen, aligned((size // 4 + 1,), "f32")
                if role != RESULT:
                    self.reorder(given[role], used[role])
        self.record(description, used | others)
        if used[RESULT] is not given[RESULT]:
            self.reorder(used[RESULT], given[RESULT])
        return operands[RESULT]

    def convert(self, x: Array, old: str, new: str) -> Array:
        """On AVX2, oneDNN's own conversions are scalar."""
        if old == new:
            return x
        y = aligned(x.shape, new)
        self.calls.append((self.probes[f"{old}_to_{new}"], y, x, x.size))
        return y

    def copy(self, x: Array) -> Array:
        y = self.new(*x.shape)
        self.reorder((self.layout(x), x), (self.layout(y), y))
        return y

    def matmul(
        self, a: Array, b: Array, *then: Any, bias: Array | None = None, to: Array | None = None
    ) -> Array:
        y = self.new(*a.shape[:-1], b.shape[-1]) if to is None else to
        operands = {SOURCE: a, WEIGHTS: b, RESULT: y}
        layouts = [self.layout(a), self.layout(b, free=True), None, self.layout(y)]
        if bias is not None:
            operands[BIAS] = with_axes(bias, y.ndim)
            layouts[2] = self.layout(operands[BIAS])
        return self.run("matmul", layouts, operands, then)

    def binary(self, operation: int, a: Array, b: Array, *then: Any) -> Array:
        operands = {SOURCE: a, SOURCE_1: b, RESULT: self.new(*a.shape)}
        return self.run("binary", [operation, *map(self.layout, operands.values())], operands, then)

    def softmax(self, x: Array, axis: int, to: Array | None = None) -> Array:
        operands = {SOURCE: x, RESULT: self.new(*x.shape) if to is None else to}
        words = INFERENCE, SOFTMAX, *map(self.layout, operands.values()), axis
        return self.run("softmax_forward", words, operands)

    def norm(self, x: Array, gain: Array, bias: Array | None = None) -> Array:
        """Layer norm with a bias, and RMS norm without."""
        operands = {SOURCE: x, RESULT: self.new(*x.shape)}
        flags = USE_SCALE | (RMS if bias is None else USE_SHIFT)
        layouts = [*map(self.layout, operands.values()), None]
        for role, vector in (SCALE, gain), (SHIFT, bias):
            if vector is not None:
                operands[role] = self.convert(vector, self.dtype, "f32")
        words = INFERENCE, *layouts, ctypes.c_float(EPSILON), flags
        return self.run("layer_normalization_forward", words, operands)

    def convolution(self, image: Array, weights: Array) -> Array:
        y = self.new(len(image), len(weights), *image.shape[2:])
        source, filters, result = (self.layout(x, free=True) for x in (image, weights, y))
        geometry = dims(1, 1), dims(0, 0), dims(1, 1), dims(1, 1)  # strides, gaps and padding
        words = INFERENCE, DIRECT, source, filters, None, result, *geometry
        return self.run("convolution_forward", words, {SOURCE: image, WEIGHTS: weights, RESULT: y})
