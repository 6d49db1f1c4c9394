#!/usr/bin/python3
"""Writes random programs, each with its NumPy twin, as cases for test/cases/run.py.

A program is a few statements over a pool of tensors. Every other one keeps to what Tensix
supports; the rest also slice, reduce, loop and overwrite, which tries fusion and memory reuse.
"""

import argparse
import random
from collections.abc import Callable
from pathlib import Path

Shape = tuple[str, ...]

AXES = ("M", "N", "K")
AWKWARD_SIZES = (1, 1, 2, 3, 5, 7, 8, 9, 16, 17, 31, 32, 33, 49, 64, 65, 97)
LARGE_SIZES = (257, 300, 601)
# In .tl and in NumPy. None amplifies an error much, so one tolerance serves any chain.
UNARY = (
    ("relu({0})", "relu({0})"),
    ("-{0}", "-{0}"),
    ("abs({0})", "abs({0})"),
    ("tanh({0})", "np.tanh({0})"),
    ("sigmoid({0})", "sigmoid({0})"),
    ("silu({0})", "silu({0})"),
    ("gelu({0})", "gelu({0})"),
    ("exp(-abs({0}))", "np.exp(-abs({0}))"),
    ("sqrt({0} * {0} + 1)", "np.sqrt({0} * {0} + 1)"),
    ("log(abs({0}) + 2)", "np.log(abs({0}) + 2)"),
    ("clamp({0}, -1, 0.5)", "np.clip({0}, -1, 0.5)"),
    ("{0} * scale + 0.25", "{0} * scale + 0.25"),
)
BINARY = (
    ("{0} + {1}", "{0} + {1}"),
    ("{0} * 2 - {1}", "{0} * 2 - {1}"),
    ("{0} * {1}", "{0} * {1}"),
    ("{0} / (1 + abs({1}))", "{0} / (1 + abs({1}))"),
    ("max({0}, {1})", "np.maximum({0}, {1})"),
    ("where({0} > {1}, {1}, {0})", "np.minimum({0}, {1})"),
)


def tensor_type(element: str, shape: Shape) -> str:
    return f"Tensor<{element}, [{', '.join(shape)}]>"


class Program:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.portable = seed % 2 == 0
        self.parameters: list[str] = []
        self.shapes: dict[str, Shape] = {}
        self.variables: list[str] = []  # those that may be assigned
        self.source: list[str] = []
        self.twin: list[str] = []

    def fresh(self, prefix: str, shape: Shape) -> str:
        name = f"{prefix}{len(self.shapes)}"
        self.shapes[name] = shape
        return name

    def operand(self, shape: Shape) -> str:
        known = [name for name, other in self.shapes.items() if other == shape]
        if known and self.random.random() < 0.8:
            return self.random.choice(known[-3:])
        name = self.fresh("x", shape)
        element = self.random.choice(("f32", "f32", "bf16", "f16"))
        is_ref = element == "f32" and self.random.random() < 0.3
        self.parameters.append(f"{name}: {'ref ' * is_ref}{tensor_type(element, shape)}")
        if is_ref:
            self.variables.append(name)
        return name

    def latest(self) -> tuple[str, Shape]:
        name = self.random.choice(list(self.shapes)[-2:])
        return name, self.shapes[name]

    def axis(self) -> str:
        return self.random.choice(AXES)

    def define(self, shape: Shape, source: str, twin: str) -> str:
        name = self.fresh("t", shape)
        self.source.append(f"var {name}: {tensor_type('f32', shape)} = {source}")
        self.twin.append(f"{name} = np.zeros(({', '.join(shape)},)) + ({twin})")
        self.variables.append(name)
        return name

    def change(self, name: str, source: str, place: str, twin: str) -> None:
        self.source.append(source)
        self.twin.append(f"new = {name}.copy(); new[{place}] = {twin}; {name} = new")

    def unary(self) -> None:
        a, shape = self.latest()
        source, twin = self.random.choice(UNARY)
        self.define(shape, source.format(a), twin.format(a))

    def binary(self) -> None:
        a, shape = self.latest()
        source, twin = self.random.choice(BINARY)
        if len(shape) > 1 and self.random.random() < 0.2:
            b = self.operand(shape[-2:-1])
            self.define(shape, source.format(a, f"{b}[:, new]"), twin.format(a, f"{b}[:, None]"))
            return
        pair = [a, self.operand(shape[self.random.randrange(len(shape)) :])]
        self.random.shuffle(pair)
        self.define(shape, source.format(*pair), twin.format(*pair))

    def transpose(self) -> None:
        a, shape = self.latest()
        if len(shape) > 1:
            self.define((*shape[:-2], shape[-1], shape[-2]), f"transpose({a})", f"transpose({a})")

    def matmul(self) -> None:
        a, shape = self.latest()
        n = self.axis()
        forms: list[tuple[Shape, str, Shape]] = [((shape[-1], n), "{}", (n,))]
        forms.append(((n, shape[-1]), "transpose({})", (n,)))
        if len(shape) > 1:
            forms += [(shape[-1:], "{}", ()), ((*shape[:-2], shape[-1], n), "{}", (n,))]
        other, spelling, columns = self.random.choice(forms)
        product = f"({a} @ {spelling.format(self.operand(other))}) * 0.125"
        self.define(shape[:-1] + columns, product, product)

    def indexed(self) -> None:
        m, k, n = self.axis(), self.axis(), self.axis()
        left, right, out = (self.random.choice((pair, pair[::-1])) for pair in ("ik", "kj", "ij"))
        size = {"i": m, "k": k, "j": n}
        a, b = (self.operand((size[side[0]], size[side[1]])) for side in (left, right))
        y = self.define((size[out[0]], size[out[1]]), "0", "0")
        self.change(
            y,
            f"{y}[{', '.join(out)}] = sum(k) 0.125 * {a}[{', '.join(left)}] * "
            f"tanh({b}[{', '.join(right)}])",
            ":",
            f"0.125 * np.einsum('{left},{right}->{out}', {a}, np.tanh({b}))",
        )

    def tiled(self) -> None:
        m, k, n = self.axis(), self.axis(), self.axis()
        a, b, c = self.operand((m, k)), self.operand((k, n)), self.operand((n,))
        y = self.define((m, n), "1", "1")
        down, across, deep = (self.random.choice(("_", "5", "16", "32", "64")) for _ in range(3))
        step = f"acc += {a}[m, k] @ {b}[k, n]"
        if not self.portable and self.random.random() < 0.3:
            # A term that uses the span's start keeps the steps from being merged.
            step = f"acc += {a}[m, k] @ {b}[k, n] + (k.start - k.start * 1.0)"
        self.change(
            y,
            f"parallel for m in 0..{m} by {down}, n in 0..{n} by {across} {{\n"
            f"    var acc: Tensor<f32, [m, n]>\n    for k in 0..{k} by {deep} {{ {step} }}\n"
            f"    {y}[m, n] = relu(acc * 0.125 + {c}[n])\n  }}",
            ":",
            f"relu({a} @ {b} * 0.125 + {c})",
        )

    def overwrite(self) -> None:
        if self.variables:
            y = self.random.choice(self.variables)
            other = self.operand(self.shapes[y])
            self.change(y, f"{y} = {y} * 0.5 + {other}", ":", f"{y} * 0.5 + {other}")

    def reduce(self) -> None:
        a, shape = self.latest()
        axis = self.random.randrange(len(shape))
        kind = self.random.choice(("mean", "max", "min"))
        call = f"{kind}({a}, axis={axis}, keepdims="
        self.define(shape, f"{a} * 2 - {call}true)", f"{a} * 2 - np.{call}True)")

    def shift(self) -> None:
        if self.variables:
            y = self.random.choice(self.variables)
            places = [f"1:{self.shapes[y][0]}", f"0:{self.shapes[y][0]} - 1"]
            self.random.shuffle(places)
            value = f"{y}[{places[1]}] * 0.5"
            self.change(y, f"{y}[{places[0]}] = {value}", places[0], value)

    def scan(self) -> None:
        if self.variables:
            y = self.random.choice(self.variables)
            other, end = self.operand(self.shapes[y]), self.shapes[y][0]
            step = f"{y}[t] = {y}[t - 1] * 0.5 + {other}[t]"
            self.source.append(f"for t in 1..{end} {{ {step} }}")
            self.twin += [f"{y} = {y}.copy()", f"for t in range(1, {end}): {step}"]

    def iterate(self) -> None:
        _, shape = self.latest()
        a, b = (self.define(shape, name, name) for name in (self.operand(shape) for _ in range(2)))
        self.source.append(f"for t in 0..3 {{ const old = {a}; {a} = {b}; {b} = old * 0.5 + {a} }}")
        self.twin.append(f"for t in range(3): {a}, {b} = {b}, {a} * 0.5 + {b}")

    def sizes(self) -> str:
        used = {axis for shape in self.shapes.values() for axis in shape}
        sizes = {axis: self.random.choice(AWKWARD_SIZES) for axis in sorted(used)}
        if self.random.random() < 0.3 and "B" not in used:
            sizes[self.random.choice(sorted(sizes))] = self.random.choice(LARGE_SIZES)
        if "B" in used:
            sizes["B"] = self.random.randint(1, 3)
        return " ".join(f"{axis}={size}" for axis, size in sizes.items())

    def text(self) -> str:
        steps: list[Callable[[], None]] = [self.unary, self.binary, self.matmul] * 2
        steps += [self.transpose, self.indexed, self.tiled, self.overwrite]
        if not self.portable:
            steps += [self.reduce, self.shift, self.scan, self.iterate, self.overwrite]
        self.operand(self.random.choice((AXES[:1], AXES[:2], AXES[:2], ("B", *AXES[:2]))))
        self.unary()
        for _ in range(self.random.randint(1, 6)):
            self.random.choice(steps)()
        computed = [name for name in self.shapes if name.startswith("t")]
        results = computed[-1:] + self.random.sample(computed, self.random.randint(0, 1))
        names = ["result"] if len(results) == 1 else ["result0", "result1"]
        types = ", ".join(tensor_type("f32", self.shapes[name]) for name in results)
        self.twin += [f"{name} = {value}" for name, value in zip(names, results, strict=True)]
        lines = [f"# sizes: {self.sizes()} | {self.sizes()}", "# input: scale = 0.75"]
        lines += [f"# expect: {line}" for line in self.twin]
        lines += ["# tolerance: 2"] + ["# targets: ref cpu c"] * (not self.portable)
        signature = f"({', '.join(self.parameters)}, scale: f32)"
        lines.append(f"fn random{signature} -> {f'({types})' if len(results) > 1 else types} {{")
        lines += [f"  {line}" for line in self.source]
        returned = ", ".join(results)
        lines += [f"  return {f'({returned})' if len(results) > 1 else returned}", "}", ""]
        return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for seed in range(options.first, options.first + options.count):
        (options.folder / f"seed_{seed}.tl").write_text(Program(seed).text())


if __name__ == "__main__":
    main()
