"""Compiled kernels, called through the C interface with whatever a host program might pass."""

import _ctypes
import ctypes
import itertools
import locale
import mmap
import os
import shutil
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
from support import TLC

SOURCE = """
fn step(x: Tensor<f32, [M, N]>, total: ref Tensor<f32, [N]>)
    -> (Tensor<f32, [N, M]>, Tensor<f32, [M, N]>) {
  total += 1
  return (transpose(x) * 2, softmax(x))
}

fn ragged(x: Tensor<f32, [M, N]>, lengths: Tensor<i64, [M]>) -> Tensor<f32, [M]> {
  var y: Tensor<f32, [M]>
  parallel for m in 0..M {
    const e = exp(x[m, 0] * iota(lengths[m]) as f32)
    y[m] = sum(e / max(e))
  }
  return y
}

fn totals(x: Tensor<u8, [M, N]>) -> (i32, Tensor<i32, [M]>, Tensor<i32, [N]>) {
  return (sum(x as i32), sum(x as i32, axis=1), sum(x as i32, axis=0))
}

fn flags(p: Tensor<bool, [N]>) -> Tensor<i32, [N]> { return p as i32 + 2 * (p == true) + 4 * !p }

fn relabel(name: ref string, x: Tensor<f32, [N]>) -> string {
  for i in 0..N { name = name + str(x[i]) }
  return str(x) + name
}
"""
RELABELLED = [b"x1.52.0", b"[1.5 2. ]x1.52.0"]
COMMA_LOCALE = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
OK, ERROR_ARGUMENT, ERROR_CHECK, ERROR_MEMORY = range(4)
CODES = {"i": 0, "u": 1, "f": 2, "b": 6}
Sizes = ctypes.POINTER(ctypes.c_int64)
Allocate = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_size_t)
Release = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)
LIBC = ctypes.CDLL(None)


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", Sizes),
        ("strides", Sizes),
        ("byte_offset", ctypes.c_uint64),
    ]


class Allocator(ctypes.Structure):
    _fields_ = [("allocate", Allocate), ("release", Release), ("context", ctypes.c_void_p)]


def described(array, **changes):
    def sizes(values):
        return (ctypes.c_int64 * len(values))(*values)

    strides = [stride // array.itemsize for stride in array.strides]
    kind = CODES[array.dtype.kind], 8 * array.itemsize, 1
    tensor = Tensor(
        array.ctypes.data, (1, 0), array.ndim, *kind, sizes(array.shape), sizes(strides)
    )
    for name, value in changes.items():
        setattr(tensor, name, sizes(value) if isinstance(value, list) else value)
    return tensor


def call(function, *arguments):
    tensors = [described(a) if isinstance(a, np.ndarray) else a for a in arguments]
    return function(*(None if t is None else ctypes.byref(t) for t in tensors))


def fenced(shape, at_end):
    """Next to a page that may not be touched."""
    size, page = 4 * int(np.prod(shape)), mmap.PAGESIZE
    inner = -(-size // page) * page
    memory = np.frombuffer(mmap.mmap(-1, inner + 2 * page), np.uint8)
    for start in (0, page + inner):
        assert LIBC.mprotect(ctypes.c_void_p(memory.ctypes.data + start), page, 0) == 0
    return memory[page + (inner - size) * at_end :][:size].view(np.float32).reshape(shape)


def misaligned(shape):
    return np.zeros(4 * int(np.prod(shape)) + 1, np.uint8)[1:].view(np.float32).reshape(shape)


LAYOUTS = {
    "at the start of a page": lambda shape: fenced(shape, False),
    "at the end of a page": lambda shape: fenced(shape, True),
    "misaligned": misaligned,
    "column-major": lambda shape: np.zeros(shape, np.float32, order="F"),
    "reversed": lambda shape: np.zeros(shape, np.float32)[..., ::-1],
    "with gaps": lambda shape: np.zeros((*shape, 3), np.float32)[..., 1],
}


def arguments_of_step(rows, columns, make=lambda shape: np.zeros(shape, np.float32)):
    arrays = [make(s) for s in ((rows, columns), (columns,), (columns, rows), (rows, columns))]
    for seed, array in enumerate(arrays):
        array[...] = np.random.default_rng(seed).normal(size=array.shape)
    return arrays


class BoundaryTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        top = tempfile.TemporaryDirectory()
        cls.addClassCleanup(top.cleanup)
        source, cls.path = Path(top.name) / "kernels.tl", Path(top.name) / "kernels.so"
        source.write_text(SOURCE)
        subprocess.run([TLC, source, "-o", cls.path], check=True)
        cls.library = ctypes.CDLL(str(cls.path))
        cls.library.tl_last_error.restype = ctypes.c_char_p
        cls.library.tl_set_threads(3)

    def check_step(self, x, total, turned, shares, library=None):
        given, before = x.astype(np.float64), total.copy()
        self.assertEqual(call((library or self.library).step, x, total, turned, shares), OK)
        np.testing.assert_array_equal(total, before + 1)
        np.testing.assert_array_equal(turned, given.T * 2)
        np.testing.assert_allclose(shares, np.exp(given) / np.exp(given).sum(1)[:, None], 1e-5)

    def test_any_layout_gives_the_same_results(self):
        shapes = (0, 5), (5, 0), (1, 1), (3, 17), (19, 33), (300, 261)
        for (name, make), shape in itertools.product(LAYOUTS.items(), shapes):
            with self.subTest(name, shape=shape):
                self.check_step(*arguments_of_step(*shape, make))

    def test_an_input_may_repeat_a_row_or_be_an_output(self):
        x, total, turned, shares = arguments_of_step(40, 40)
        self.check_step(np.broadcast_to(x[0], x.shape), total, turned, shares)
        self.check_step(x, total, x, shares)
        self.check_step(x, total, turned, x)
        self.check_step(x, x[3], turned, shares)

    def test_any_byte_but_zero_is_true(self):
        p, y = np.array([0, 1, 2, 255] * 9, np.uint8).view(bool), np.zeros(36, np.int32)
        self.assertEqual(call(self.library.flags, p, y), OK)
        self.assertEqual(y.tolist(), [4, 3, 3, 3] * 9)

    def test_a_refused_call_changes_nothing(self):
        arrays = arguments_of_step(20, 20)
        before = [array.copy() for array in arrays]
        for position, array in enumerate(arrays):
            shorter = described(array, shape=[20, 19][-array.ndim :])
            flawed = [
                None,
                described(array, code=CODES["i"]),
                described(array, bits=16),
                described(array, lanes=4),
                described(array, device=(2, 0)),
                described(array, ndim=3 - array.ndim, shape=[20, 20], strides=None),
                described(array, ndim=99),
                described(array, shape=None),
                shorter,
                described(array, shape=[20, -20][-array.ndim :]),
                described(array, shape=[2**62] * array.ndim),
                described(array, strides=[2**62] * array.ndim),
                described(array, byte_offset=2**63),
            ]
            flawed += [described(array, data=None)] * (position < 2)
            flawed += [described(array, strides=[0] * array.ndim)] * (position > 0)
            flawed += [described(arrays[2])] * (position == 3)
            for number, tensor in enumerate(flawed):
                with self.subTest(position=position, flaw=number):
                    given = [*arrays[:position], tensor, *arrays[position + 1 :]]
                    disagrees = position < 2 and tensor is shorter
                    status = ERROR_CHECK if disagrees else ERROR_ARGUMENT
                    self.assertEqual(call(self.library.step, *given), status)
                    self.assertIn(b"kernels.tl:", self.library.tl_last_error())
                    np.testing.assert_equal(arrays, before)

    def failures_of(self, attempt):
        """Fails each allocation of a call in turn, and counts them. Nothing may be left over."""
        blocks = {}

        def allocate(context, size, alignment):
            if next(counter) == failing:
                return None
            block = np.empty(size + alignment, np.uint8)
            address = block.ctypes.data + -block.ctypes.data % alignment
            blocks[address] = block
            return address

        allocator = Allocator(Allocate(allocate), Release(lambda _, at: blocks.__delitem__(at)))
        self.library.tl_set_allocator(ctypes.byref(allocator))
        try:
            for failing in itertools.count():
                counter = itertools.count()
                status = attempt()
                self.assertEqual(blocks, {})
                if status == OK:
                    self.assertLessEqual(next(counter), failing)
                    return failing
                self.assertEqual(status, ERROR_MEMORY, self.library.tl_last_error())
        finally:
            self.library.tl_set_allocator(None)

    def test_a_call_without_memory_changes_nothing(self):
        x, total, turned, _ = arguments_of_step(40, 50)

        def attempt():
            before, shares = [total.copy(), turned.copy()], Tensor()
            status = call(self.library.step, np.asfortranarray(x), total, turned, shares)
            if status != OK:
                np.testing.assert_equal([total, turned], before)
                self.assertIsNone(shares.data)
            self.library.tl_free(ctypes.byref(shares))
            return status

        self.assertEqual(self.failures_of(attempt), 3)  # the copy of x, a result and the scratch

    def relabelled(self):
        """The status, then the two strings."""
        strings = ctypes.c_char_p(b"x"), ctypes.c_char_p()
        status = call(self.library.relabel, strings[0], np.array([1.5, 2], np.float32), strings[1])
        values = [string.value for string in strings]
        for string in strings * (status == OK):
            self.library.tl_string_free(string)
        return status, *values

    def test_strings_may_run_out_of_memory(self):
        def attempt():
            status, *values = self.relabelled()
            self.assertEqual(values, RELABELLED if status == OK else [b"x", None])
            return status

        self.assertGreater(self.failures_of(attempt), 2)

    def test_the_locale_of_the_host_changes_no_string(self):
        folder = self.path.parent
        (folder / "map").write_text("CHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n")
        (folder / "rules").write_text(COMMA_LOCALE)
        command = "localedef", "-c", "-f", "./map", "-i", "./rules", "./comma"
        subprocess.run(command, cwd=folder, capture_output=True, check=False)  # it warns
        self.addCleanup(locale.setlocale, locale.LC_NUMERIC, "C")
        with mock.patch.dict(os.environ, LOCPATH=str(folder)):
            locale.setlocale(locale.LC_NUMERIC, "comma")
        self.assertEqual(locale.str(1.5), "1,5")
        self.assertEqual(self.relabelled(), (OK, *RELABELLED))

    def test_a_parallel_loop_may_run_out_of_memory(self):
        x, lengths = np.zeros((6, 1), np.float32), np.arange(29995, 30001)
        y = np.zeros(6, np.float32)
        failures = self.failures_of(lambda: call(self.library.ragged, x, lengths, y))
        self.assertGreaterEqual(failures, len(x))
        np.testing.assert_array_equal(y, lengths)

    def test_more_than_two_billion_elements(self):
        rows, columns = 2**15 + 1, 2**16 + 3
        # Pages that were never written are all one page of zeros.
        memory = mmap.mmap(-1, rows * columns, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
        memory.madvise(mmap.MADV_HUGEPAGE)
        x = np.frombuffer(memory, np.uint8).reshape(rows, columns)
        x[0, 1], x[-1, -1] = 3, 200
        total = ctypes.c_int32()
        of_rows, of_columns = np.zeros(rows, np.int32), np.zeros(columns, np.int32)
        self.assertEqual(call(self.library.totals, x, total, of_rows, of_columns), OK)
        self.assertEqual((total.value, of_rows.sum(), of_columns.sum()), (203, 203, 203))
        self.assertEqual((of_rows[0], of_rows[-1], of_columns[1], of_columns[-1]), (3, 200) * 2)

    def test_calls_from_many_threads_and_from_children_forked_meanwhile(self):
        wanted = arguments_of_step(200, 300)
        self.check_step(*wanted)

        def is_right():
            arguments = [wanted[0], *map(np.zeros_like, wanted[1:])]
            status = call(self.library.step, *arguments)
            return status == OK and all(map(np.array_equal, arguments[2:], wanted[2:]))

        outcomes = []
        callers = [
            threading.Thread(target=lambda: outcomes.extend(is_right() for _ in range(50)))
            for _ in range(4)
        ]
        for caller in callers:
            caller.start()
        for _ in range(5):
            if (child := os.fork()) == 0:
                LIBC.alarm(60)
                os._exit(not is_right())
            outcomes.append(os.waitpid(child, 0)[1] == 0)
        for caller in callers:
            caller.join()
        self.assertEqual(outcomes, [True] * 205)

    def test_opening_and_closing_gathers_no_threads(self):
        path = str(shutil.copy(self.path, self.path.with_name("again.so")))
        before = len(os.listdir("/proc/self/task"))
        for _ in range(10):
            library = ctypes.CDLL(path)
            library.tl_set_threads(3)
            self.check_step(*arguments_of_step(200, 300), library)
            _ctypes.dlclose(library._handle)
        self.assertLessEqual(len(os.listdir("/proc/self/task")), before + 2)
