"""Compiling from Python: options, diagnostics and the cache."""

import os
import subprocess
import sys
import warnings
from unittest import mock

import tlc
from package_support import PackageTest
from support import ROOT
from tlc import _cache

ANSWER = 'import "value.tl"\nfn answer() -> i64 { return VALUE }\n'


class Loading(PackageTest):
    def setUp(self):
        super().setUp()
        (self.folder / "in clude").mkdir()
        self.write("answer.tl", ANSWER)
        self.write("in clude/value.tl", "const VALUE = 1\n")

    def answer(self, **settings):
        return tlc.load("answer.tl", import_folders=["in clude"], **settings).answer()

    def linker(self, script):
        self.write("linker", f'#!/bin/sh\n{script}\nexec cc "$@"\n')
        os.chmod("linker", 0o755)
        self.enterContext(mock.patch.dict(os.environ, CC=str(self.folder / "linker")))

    def test_the_cache_follows_contents(self):
        self.linker('echo >>"${0%/*}/links"')
        self.assertEqual([self.answer(), self.answer()], [1, 1])
        self.write("answer.tl", ANSWER)
        self.assertEqual((self.answer(), self.read("links")), (1, "\n"))

        dated = os.stat("in clude/value.tl")
        self.write("in clude/value.tl", "const VALUE = 2\n")
        os.utime("in clude/value.tl", ns=(dated.st_atime_ns, dated.st_mtime_ns))
        self.assertEqual(self.answer(), 2)
        self.write("value.tl", "const VALUE = 3\n")
        self.assertEqual(self.answer(), 3)
        self.assertEqual(self.answer(defines={"VALUE": 4}), 4)
        self.assertEqual(tlc.compile(ANSWER).answer(), 3)
        self.assertEqual(tlc.compile(ANSWER).answer(), 3)
        self.assertEqual((len(self.entries()), len(self.read("links"))), (5, 5))

    def test_an_edit_during_the_compile_is_not_kept_under_the_old_text(self):
        self.linker('echo "const VALUE = 7" >"${0%/*}/in clude/value.tl"')
        self.assertEqual(self.answer(), 7)
        self.assertEqual(len(self.entries()), 1)

    def test_processes_race_and_a_damaged_entry_is_made_again(self):
        script = "import tlc; print(tlc.load('answer.tl', import_folders=['in clude']).answer())"
        command = sys.executable, "-B", "-c", script
        racers = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
        self.assertEqual([racer.communicate()[0] for racer in racers], [b"1\n"] * 3)
        (entry,) = self.cache.glob("*/*")
        whole = entry.read_bytes()
        entry.write_bytes(whole[:4096])
        self.assertEqual((self.answer(), entry.stat().st_size), (1, len(whole)))

    def test_a_kill_leaves_no_entry_and_its_remains_go_in_time(self):
        script = (
            "import os, tlc; os.replace = lambda *_: os.kill(os.getpid(), 9); tlc.load('scale.tl')"
        )
        self.assertEqual(self.attempt(sys.executable, "-B", "-c", script).returncode, -9)
        (part,) = self.cache.glob("*/*")
        self.assertEqual((part.suffix, self.answer(), part.exists()), (".part", 1, True))
        os.utime(part, (0, 0))
        self.assertEqual((self.answer(defines={"VALUE": 2}), part.exists()), (2, False))

    def test_a_full_or_deleted_cache_fails_no_load(self):
        def on_a_full_disk(descriptor, mode):
            os.close(descriptor)
            return open("/dev/full", mode)

        with (
            mock.patch.object(_cache, "open", on_a_full_disk, create=True),
            self.assertWarnsRegex(tlc.CompileWarning, "No space left"),
        ):
            self.assertEqual((self.answer(), self.entries()), (1, []))
        self.linker('rm -r "$TLC_CACHE_DIR"')
        self.assertEqual((self.answer(), len(self.entries())), (1, 1))

    def test_a_file_among_the_options_is_found_and_counted(self):
        samples = ROOT / "test/cli/tuning"
        source, tuning = ((samples / f"version_1.{kind}").read_text() for kind in ("tl", "tuning"))
        for ending, options in ("", ["--tuning=a=b"]), ("\n", ["--tuning", "a=b"]):
            self.write("a=b", tuning + ending)
            with warnings.catch_warnings(action="ignore"):  # it was tuned for another CPU
                tlc.compile(source, options=options)
        self.assertEqual(len(self.entries()), 2)

    def test_the_cache_is_bounded_and_optional(self):
        self.answer()
        (old,) = self.cache.glob("*/*")
        os.utime(old, (0, 0))
        with mock.patch.object(_cache, "MOST_BYTES", old.stat().st_size * 3 // 2):
            self.answer(defines={"VALUE": 2})
        self.assertEqual((old.exists(), len(self.entries())), (False, 1))
        os.environ["TLC_CACHE_DIR"] = "answer.tl/cache"
        with self.assertWarnsRegex(tlc.CompileWarning, "cannot keep"):
            self.assertEqual(self.answer(), 1)

    def test_diagnostics(self):
        self.write("bad.tl", "fn f(x: Tensor<f32, [N]>) {\n  return sofmax(x)\n}\n")
        with self.assertRaises(tlc.CompileError) as caught:
            tlc.load(self.folder / "bad.tl")
        error = caught.exception
        self.assertIn("did you mean 'softmax'?\n    2 |   return sofmax(x)", str(error))
        self.assertEqual((error.file, error.line, error.column), (f"{self.folder}/bad.tl", 2, 10))
        self.assertRaisesRegex(tlc.CompileError, "missing.tl", tlc.load, "missing.tl")
        self.assertRaisesRegex(tlc.CompileError, "--fast", self.answer, options=["--fast"])
        self.assertRaisesRegex(tlc.CompileError, "none.c", self.answer, link=["none.c"])
        self.assertRaisesRegex(TypeError, "takes a list", self.answer, options="--fast")
        self.assertRaisesRegex(TypeError, "'define'", self.answer, define={})
        self.assertRaisesRegex(ValueError, "'gpu'", self.answer, target="gpu")
        with mock.patch.dict(os.environ, CC="no-such-cc"):
            self.assertRaisesRegex(tlc.CompileError, "cannot run 'no-such-cc'", self.answer)
        self.assertEqual(self.entries(), [])

    def test_a_warning_comes_once_with_each_load(self):
        for _ in range(2):
            with warnings.catch_warnings(record=True) as seen:
                warnings.simplefilter("always")
                tlc.compile("fn f(n: i64) -> i64 { return 1 / n }")
            self.assertEqual(
                [(w.category, w.filename) for w in seen], [(tlc.CompileWarning, __file__)]
            )
