"""Calling entry points: arrays, scalars, results and refusals."""

import array
import ctypes
import resource
import sys
import threading
import types

import numpy as np
import tlc
from package_support import PackageTest

TYPES = {"bool": "?", "i8": "i1", "u16": "u2", "i64": "i8", "u64": "u8", "f16": "f2", "f64": "f8"}
SOURCE = """# Odds and ends.

struct Pair { values: Tensor<f32, [N]>, offset: i32 }

# Scales in place.
fn scale(x: ref Tensor<f32, [M, N]>, by: f32 = 2) { x *= by }
fn exp(x: Tensor<f32, [N]>, at: i64) -> (Tensor<f32, [N]>, f32) { return (x + 1, x[at]) }
fn shift(pair: Pair) -> Tensor<f32, [_]> { return pair.values + pair.offset }
fn lambda(name: string, count: ref u8, loud: bool = true, end: string = "é!") -> string {
  count += 1
  return if loud { name + end } else { name }
}
fn limits(a: i8, b: u64, c: i64, d: bf16) -> (i8, u64, i64, bf16) { return (a, b, c, d) }
fn positions(n: i64) -> Tensor<i64, [n]> { return iota(n) }
"""


class OnlyDlpack:
    def __init__(self, inner):
        self.inner = inner

    def __dlpack__(self, stream=None):
        return self.inner.__dlpack__()

    def __dlpack_device__(self):
        return self.inner.__dlpack_device__()


def operands(m=5, k=7, n=3):
    numbers = np.random.default_rng(0)
    return [numbers.integers(-3, 4, shape).astype("f4") for shape in ((m, k), (k, n), n)]


class Calls(PackageTest):
    def test_each_target_gives_numpy_s_answer(self):
        x, w, b = operands()
        for target in "cpu", "c", "ref":  # test_wheel runs tensix
            with self.subTest(target):
                y = tlc.load("linear.tl", target=target).linear(x, b=b, w=w)
                self.assertIsInstance(y, np.ndarray)
                np.testing.assert_array_equal(y, np.maximum(x @ w + b, 0), strict=True)
                y += 1

    def test_any_layout_and_any_library(self):
        linear = tlc.load("linear.tl").linear
        x, w, b = operands()
        wanted = np.maximum(x @ w + b, 0)
        frozen = w.copy()
        frozen.flags.writeable = False
        unaligned = np.frombuffer(b"-" + x.tobytes(), "f4", offset=1).reshape(x.shape)
        for given in [
            (np.asfortranarray(x), frozen, array.array("f", b)),
            (unaligned, w[::-1].copy()[::-1], np.repeat(b, 2)[::2]),
            (OnlyDlpack(x), OnlyDlpack(w.T.copy().T), b),
        ]:
            np.testing.assert_array_equal(linear(*given), wanted)
        self.assertEqual(linear(x[:0], w, b).shape, (0, 3))
        self.assertEqual(linear(x[:0], w, b, out=np.empty((0, 3), "f4")).shape, (0, 3))

        library = sys.modules["arrays"] = types.ModuleType("arrays")
        self.addCleanup(sys.modules.pop, "arrays")
        theirs = type("Array", (OnlyDlpack,), {"__module__": "arrays.core"})
        library.from_dlpack = lambda given: theirs(np.from_dlpack(given))
        y = linear(theirs(x), w, b)
        self.assertIsInstance(y, theirs)
        np.testing.assert_array_equal(y.inner, wanted)

    def test_a_result_follows_the_array_api(self):
        library = sys.modules["keeper"] = types.ModuleType("keeper")
        self.addCleanup(sys.modules.pop, "keeper")
        library.from_dlpack = lambda given: given
        x = type("Array", (OnlyDlpack,), {"__module__": "keeper"})(np.ones(2, "f4"))
        result = tlc.load("scale.tl").scale(x, 3)

        def exported(**keywords):
            capsule = result.__dlpack__(**keywords)
            return np.from_dlpack(type("Lender", (), {"__dlpack__": lambda *_, **__: capsule})())

        for copy in None, False, True:
            y = exported(copy=copy, stream=None, dl_device=(1, 0), max_version=(0, 8))
            self.assertEqual((y.tolist(), np.shares_memory(y, result)), ([3, 3], not copy))
        self.assertIn('"dltensor_versioned"', repr(result.__dlpack__(max_version=(2, 0))))
        self.assertRaises(BufferError, exported, dl_device=(2, 0))
        self.assertRaises(BufferError, exported, stream=1)
        self.assertRaises(TypeError, exported, device="cpu")

    def test_a_refused_result_leaves_a_ref_alone(self):
        source = "fn step(x: ref Tensor<f32, [N]>) -> Tensor<f32, [N]> { x += 1; return x }"
        x = np.zeros(2, "f4")
        for target in "cpu", "ref":
            step = tlc.compile(source, target=target).step
            self.assertRaises(tlc.ArgumentError, step, x, out=np.zeros(3, "f4"))
            self.assertEqual(x.tolist(), [0, 0])

    def test_element_types(self):
        line = "fn same_{0}(x: Tensor<{0}, [N]>) -> Tensor<{0}, [N]> {{ return x }}\n"
        library = tlc.compile("".join(map(line.format, TYPES)))
        for name, dtype in TYPES.items():
            x = np.array([0, 1, 100], dtype)
            np.testing.assert_array_equal(library[f"same_{name}"](x), x, strict=True)

    def test_refs_structs_scalars_and_strings(self):
        for target in "cpu", "ref":
            library = tlc.compile(SOURCE, target=target)
            x = np.ones((2, 4), "f4")
            self.assertIsNone(library.scale(x))
            library.scale(x[:, ::2], by=np.float32(0.25))
            self.assertEqual(x.tolist(), [[0.5, 2, 0.5, 2]] * 2)
            y, picked = library.exp(x[0], np.int64(1))
            self.assertEqual((y.tolist(), picked), ([1.5, 3, 1.5, 3], 2))
            self.assertIs(library.exp(y, 0, out=(y, None))[0], y)
            self.assertEqual(y.tolist(), [2.5, 4, 2.5, 4])
            for pair in {"values": y, "offset": 1}, types.SimpleNamespace(values=y, offset=1):
                self.assertEqual(library.shift(pair).tolist(), [3.5, 5, 3.5, 5])
            extremes = -128, 2**64 - 1, -(2**63)
            self.assertEqual(library.limits(*extremes, 257), (*extremes, 256))
            self.assertEqual(library.positions(3).tolist(), [0, 1, 2])
        library = tlc.compile(SOURCE)
        self.assertEqual(library["lambda"]("ça", 4), ("çaé!", 5))
        self.assertEqual(library["lambda"]("ça", 255, loud=False), ("ça", 0))
        self.assertIn("-> (Tensor<f32, [N]>, f32)", repr(library.exp))
        self.assertIn('loud: bool = true, end: string = "é!")', repr(library["lambda"]))
        self.assertEqual(library.__doc__, "Odds and ends.")
        self.assertTrue(library.scale.__doc__.endswith("by: f32 = 2.0)\n\nScales in place."))

    def test_refusals(self):
        library = tlc.compile(SOURCE)
        linear = tlc.load("linear.tl").linear
        x, w, b = operands()
        for message, call in {
            "'x' of 'linear' has type f64": lambda: linear(x.astype("f8"), w, b),
            "has rank 1": lambda: linear(x[0], w, b),
            "must be an array, not list": lambda: linear(x, w, [1, 2, 3]),
            "big-endian": lambda: linear(x.astype(">f4"), w, b),
            "format 'Zf'": lambda: linear(x.astype("c8"), w, b),
            "more than 8 axes": lambda: linear(np.ones([1] * 9, "f4"), w, b),
            "whole elements": lambda: linear(x, w, np.zeros(3, "f4,u1")["f0"]),
            r"must have shape \[5, 3\]": lambda: linear(x, w, b, out=x.copy()),
            "has 1 results, but 'out' has 2": lambda: linear(x, w, b, out=(x, x)),
            "needs a value for 'b'": lambda: linear(x, w),
            "takes 3 arguments, but has 4": lambda: linear(x, w, b, b),
            "two values for 'x'": lambda: linear(x, w, b, x=x),
            "did you mean 'by'": lambda: library.scale(x, bye=1),
            "read-only": lambda: library.scale(np.broadcast_to(x, x.shape)),
            "'pair.offset'": lambda: library.shift({"values": b}),
            "'a' of 'limits' does not fit in i8": lambda: library.limits(128, 0, 0, 0),
            "'b' of 'limits' does not fit": lambda: library.limits(0, -1, 0, 0),
            "'c' of 'limits' does not fit": lambda: library.limits(0, 0, 2**63, 0),
            "'at' of 'exp' cannot be used": lambda: library.exp(b, 1.5),
            "must be None": lambda: library.exp(b, 1, out=(None, b)),
            "holds a NUL": lambda: library["lambda"]("a\0", 1),
            "True or False": lambda: library["lambda"]("a", 1, 2),
        }.items():
            with self.subTest(message), self.assertRaisesRegex(tlc.ArgumentError, message):
                call()
        with self.assertRaisesRegex(tlc.KernelError, "index 3 is out of range") as caught:
            library.exp(b, 3)
        self.assertEqual((caught.exception.file, caught.exception.line), ("<source>.tl", 7))
        with self.assertRaisesRegex(tlc.KernelError, "'w' has size 6, but K is 7"):
            linear(x, w[1:], b)
        with self.assertRaisesRegex(AttributeError, "did you mean 'scale'"):
            library.scael(x)
        with self.assertRaises(MemoryError):
            library.positions(2**45)

    def test_nothing_leaks(self):
        library = tlc.compile(SOURCE)
        x = np.ones(1 << 18, "f4")
        wrapped, count = OnlyDlpack(x), sys.getrefcount(x)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        for _ in range(100):
            library.exp(x, 0)
            library.exp(wrapped, 0)
            self.assertRaises(tlc.KernelError, library.exp, x, -1)
        self.assertEqual(sys.getrefcount(x), count)
        self.assertLess(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before, 50_000)

    def test_a_call_copies_nothing_and_lets_python_run(self):
        self.write(
            "wait.c",
            "#include <tl.h>\n#include <unistd.h>\n"
            "int64_t meet(tl_tensor *flag) {\n"
            "  volatile int *at = flag->data;\n  *at = 1;\n"
            "  for (int i = 0; i < 60000 && *at == 1; i++) usleep(1000);\n"
            "  return *at == 2 ? (int64_t)at : 0;\n}\n",
        )
        source = """extern fn meet(flag: ref Tensor<i32, [1]>) -> i64
                    fn address(flag: ref Tensor<i32, [1]>) -> i64 { return meet(flag) }"""
        with self.assertRaisesRegex(tlc.CompileError, "undefined symbol: meet; give"):
            tlc.compile(source)
        address = tlc.compile(source, link=["wait.c"]).address
        flag = (ctypes.c_int * 1)()

        def answer():
            while not flag[0]:
                threading.Event().wait(0.001)
            flag[0] = 2

        threading.Thread(target=answer, daemon=True).start()
        self.assertEqual(address(flag), ctypes.addressof(flag))

    def test_libraries_share_one_pool(self):
        self.addCleanup(tlc.set_threads, 0)
        tlc.set_threads(3)
        source = "extern fn tl_threads() -> i32\nfn count() -> i32 { return tl_threads() }"
        self.assertEqual((tlc.compile(source).count(), tlc.threads()), (3, 3))
        self.assertRaises(ValueError, tlc.set_threads, -1)
