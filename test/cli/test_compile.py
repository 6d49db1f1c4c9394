"""Each kind of output, linked and called; and what a failure leaves."""

import ctypes
import os
import shlex
import shutil

from support import BUILD, LINEAR, ROOT, SCALE, SIZES, TLC, TlcTest

MAIN = ROOT / "examples/linear/main.c"
PRINTED_BY_MAIN = "   7.5   1.0\n  16.5   0.0\n"

TWO_LIBRARIES = """
#include "linear.h"
#include "scale.h"
#include <stdio.h>
int main(void) {
    tl_tensor none = {0};
    if (linear(&none, &none, &none, &none)) puts(tl_last_error());
    if (scale(&none, 1, &none)) puts(tl_last_error());
}
"""


class Compile(TlcTest):
    def libtl(self):
        path = str(BUILD / "lib/pkgconfig")
        flags = self.command("pkg-config", "--cflags", "--libs", "tl", PKG_CONFIG_PATH=path)
        return shlex.split(flags.stdout)

    def link_and_run(self, *words):
        self.command("cc", "-Wall", "-Wextra", "-Werror", "-I.", "-o", "main", *words)
        return self.command("./main").stdout


class Outputs(Compile):
    def test_object_and_archive(self):
        for name in "linear.o", "linear.a":
            with self.subTest(name):
                self.tlc("linear.tl", "-o", name)
                self.assertEqual(self.link_and_run(MAIN, name, *self.libtl()), PRINTED_BY_MAIN)

    def test_shared_library_needs_no_libtl(self):
        self.tlc("linear.tl", "-o", "linear.so")
        printed = self.link_and_run(MAIN, "./linear.so", "-I", BUILD / "include")
        self.assertEqual(printed, PRINTED_BY_MAIN)

    def test_shared_libraries_share_one_runtime(self):
        self.tlc("linear.tl", "-o", "linear.so")
        self.tlc("scale.tl", "-o", "scale.so")
        self.write("two.c", TWO_LIBRARIES)
        libraries = ["./linear.so", "./scale.so"]
        for order in libraries + self.libtl(), self.libtl() + libraries:
            self.assertRegex(self.link_and_run("two.c", *order), "^linear.tl:2:.*\nscale.tl:1:")

    def test_shared_library_from_ctypes(self):
        self.tlc("scale.tl", "-o", "scale.so")
        library = ctypes.CDLL(str(self.folder / "scale.so"))
        library.tl_last_error.restype = ctypes.c_char_p
        library.tl_set_threads(3)
        self.assertEqual(library.tl_threads(), 3)
        library.tl_free(None)
        self.assertNotEqual(library.scale(None, ctypes.c_float(1), None), 0)
        self.assertIn(b"null pointer", library.tl_last_error())

    def test_assembly_and_llvm_ir(self):
        self.tlc("linear.tl", "-o", "linear.s")
        self.tlc("linear.tl", "-o", "linear.ll")
        self.assertFalse((self.folder / "linear.h").exists())
        self.assertRegex(self.read("linear.ll"), r"define .*@linear\(")
        self.tlc("linear.tl", "-o", "linear.o")
        self.assertEqual(self.link_and_run(MAIN, "linear.s", *self.libtl()), PRINTED_BY_MAIN)

    def test_c(self):
        self.tlc("linear.tl", "-t", "c", "-o", "linear.c")
        printed = self.link_and_run("-std=c11", MAIN, "linear.c", *self.libtl())
        self.assertEqual(printed, PRINTED_BY_MAIN)

    def test_awkward_names_stay_text(self):
        name = 'my "é\'s" %s {} \\.tl'
        self.write(name, LINEAR)
        for target, output in ("cpu", "a 'b' é.a"), ("c", "a 'b' é.c"):
            self.tlc(self.folder / name, "-t", target, "-o", output)
            shutil.copy(self.folder / "a 'b' é.h", self.folder / "linear.h")
            self.assertEqual(self.link_and_run(MAIN, output, *self.libtl()), PRINTED_BY_MAIN)

    def test_several_files_and_entry(self):
        self.tlc("linear.tl", "scale.tl", "-DSIZE=4", "-o", "both.o")
        self.assertRegex(self.command("nm", "both.o").stdout, "(?s)T linear\n.*T scale\n")
        self.write("two.tl", LINEAR + SCALE)
        self.tlc("two.tl", "-e", "scale", "-o", "one.o")
        self.assertNotIn("linear", self.command("nm", "one.o").stdout)
        self.refuses(1, "two files have an entry point", "two.tl", "scale.tl", "-o", "clash.o")

    def test_prefix(self):
        self.write("fma.tl", SCALE.replace("scale", "fma"))
        self.refuses(1, "--prefix", "fma.tl", "-o", "fma.o")
        self.tlc("fma.tl", "--prefix", "my_", "-o", "fma.o")
        self.assertIn("T my_fma\n", self.command("nm", "fma.o").stdout)
        self.assertIn("my_fma(", self.read("fma.h"))

    def test_other_machines(self):
        self.tlc("linear.tl", "--triple", "aarch64-linux-gnu", "-o", "arm.s")
        self.assertIn("fmla", self.read("arm.s"))
        self.tlc("linear.tl", "--triple", "x86_64-linux-gnu", "--cpu", "haswell", "-o", "avx2.s")
        self.assertIn("%ymm", self.read("avx2.s"))
        self.assertNotIn("%zmm", self.read("avx2.s"))

    def test_narrow_arguments_are_stacked_as_the_platform_does(self):
        wide = "".join(f"a{i}: i64, " for i in range(8))
        self.write(
            "k.tl",
            f"extern fn many({wide}p: i8, q: i8)\n"
            "fn f(p: i8, q: i8) { many(0, 0, 0, 0, 0, 0, 0, 0, p, q) }\n",
        )
        for triple, offset in ("arm64-apple-macos", 1), ("aarch64-linux-gnu", 8):
            self.tlc("k.tl", "--triple", triple, "-o", "k.s")
            self.assertRegex(self.read("k.s"), rf"strb\s+w\d+, \[sp, #{offset}\]")

    def test_threads_are_compiled_in(self):
        self.tlc("scale.tl", "-t", "c", "--threads", "777", "-o", "scale.c")
        self.assertIn("777", self.read("scale.c"))

    def test_the_same_input_gives_the_same_bytes(self):
        def build():
            for name in "k.o", "k.a", "k.so":
                self.tlc("linear.tl", "-o", name)
            self.tlc("linear.tl", "-t", "c", "-o", "k.c", "--dump-ir", "ir")
            (self.folder / "ir/passes.html").unlink()  # which has times
            return self.snapshot()

        self.assertEqual(build(), build())

    def test_dependencies_drive_make(self):
        name = "a #1 $x: é.tl"
        self.write(name, SCALE)
        self.tlc("linear.tl", name, "-o", "k.o", "-MD", "-MP", "-MF", "rules")
        self.tlc("linear.tl", "-o", "k.o", "-MD")
        self.assertEqual(self.read("k.d"), "k.o: linear.tl\n")
        self.write("Makefile", "k.o:\n\ttouch k.o\ninclude rules\n")
        self.assertEqual(self.attempt("make", "-q", MAKEFLAGS="").returncode, 0)
        os.utime(self.folder / name, (2**32, 2**32))
        self.assertEqual(self.attempt("make", "-q", MAKEFLAGS="").returncode, 1)
        (self.folder / name).unlink()
        self.command("make", MAKEFLAGS="")

    def test_wildcards_and_percent_signs_stay_text_for_make(self):
        self.write("Makefile", "%.sx:\n\t@echo stale\n%.tl: ;\ninclude rules\n")
        for stem, other in ("a[1]", "a1"), ("a*", "ab"), ("a?", "ac"), ("a%", "ad"), ("a\\[", "a["):
            with self.subTest(stem):
                self.write(f"{stem}.tl", SCALE)
                self.write(f"{other}.tl", "")
                self.tlc(f"{stem}.tl", "--emit=sx", "-o", f"{stem}.sx", "-MD", "-MF", "rules")
                for changed, said in (other, ""), (stem, "stale\n"):
                    os.utime(self.folder / f"{changed}.tl", (2**32, 2**32))
                    made = self.command("make", "-s", f"{stem}.sx", MAKEFLAGS="")
                    self.assertEqual(made.stdout, said)
        self.refuses(2, "make cannot name", "scale.tl", "-o", "%*.o", "-MD")

    def test_linked_code_is_a_dependency(self):
        self.write("c.c", "int unused;\n")
        self.tlc("scale.tl", "--link=c.c", "-o", "k.so", "-MD")
        self.assertEqual(self.read("k.d"), "k.so: scale.tl c.c\n")

    def test_linked_code_wins_over_libm(self):
        self.write("c.c", "double gamma(double x) { return x + 100; }\n")
        self.write("g.tl", "extern fn gamma(x: f64) -> f64\nfn g() -> f64 { return gamma(3) }\n")
        self.tlc("g.tl", "--link=c.c", "-o", "g.so")
        result = ctypes.c_double()
        self.assertEqual(ctypes.CDLL(str(self.folder / "g.so")).g(ctypes.byref(result)), 0)
        self.assertEqual(result.value, 103)

    def test_check_writes_nothing(self):
        before = self.snapshot()
        outcome = self.command(TLC, "check", "linear.tl", "scale.tl")
        self.assertEqual((outcome.stdout, outcome.stderr, self.snapshot()), ("", "", before))


class Ir(TlcTest):
    def test_emit_dump_and_resume_agree(self):
        passes = self.tlc("--list-passes").split()
        self.tlc("linear.tl", "--dump-ir", "deep/ir")
        for index, name in enumerate(passes):
            dump = f"deep/ir/{index:02}-{name}.sx"
            self.assertEqual(
                self.tlc("linear.tl", "--emit", "sx", "--after", name), self.read(dump)
            )
            self.assertIn(f"(after {name})", self.tlc(dump, "--emit", "sx", "--after", name))
        self.tlc("linear.tl", "--emit", "sx", "-o", "last.sx")
        self.assertEqual(self.read("last.sx"), self.read(dump))
        self.refuses(1, "already past", "last.sx", "--emit", "sx", "--after", "fuse")

    def test_every_dump_gives_the_same_result(self):
        expected = self.tlc("run", "linear.tl", *SIZES)
        self.tlc("linear.tl", "--dump-ir", "ir")
        for dump in sorted((self.folder / "ir").glob("*.sx")):
            with self.subTest(dump.name):
                self.assertEqual(self.tlc("run", dump, *SIZES), expected)

    def test_dumps_remember_their_options(self):
        self.write(
            "k.tl",
            "const STEP: i32 = 1\n"
            "fn first(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> { return x + STEP }\n"
            "fn last(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> { return x }\n",
        )
        options = ("-DSTEP=5", "-DN=3", "-e", "first")
        expected = self.tlc("run", "k.tl", *options)
        self.tlc("k.tl", *options, "--dump-ir", "ir")
        dumps = sorted((self.folder / "ir").glob("*.sx"))
        for dump in dumps:
            with self.subTest(dump.name):
                self.assertEqual(self.tlc("run", dump), expected)
                self.assertEqual(self.tlc("run", dump, *options), expected)
        self.assertNotEqual(self.tlc("run", dumps[0], "-DSTEP=6"), expected)
        self.refuses(1, "compiled with -D STEP=5", "run", dumps[1], "-DSTEP=6")

    def test_defines_on_typed_ir(self):
        self.tlc("scale.tl", "--emit", "sx", "--after", "fuse", "-o", "k.sx")
        self.assertIn("[7]", self.tlc("run", "k.sx", "-DSIZE=7", "by_factor=1"))
        self.refuses(1, "whole number", "check", "k.sx", "-DSIZE=-1")
        self.refuses(1, "did you mean 'SIZE'?", "check", "k.sx", "-DSIZ=1")
        self.refuses(1, "did you mean 'scale'?", "check", "k.sx", "-e", "scal")

    def test_ir_for_another_back_end(self):
        self.tlc("linear.tl", *SIZES, "--emit", "sx", "-o", "cpu.sx")
        self.tlc("linear.tl", *SIZES, "--emit", "sx", "-o", "tensix.sx", "-t", "tensix")
        self.refuses(1, "lowered for -t cpu", "cpu.sx", "-t", "tensix", "-o", "out")
        self.refuses(1, "lowered for -t tensix", "tensix.sx", "-o", "out.o")
        self.refuses(1, "interpreter cannot run", "run", "tensix.sx", "-t", "ref")

    def test_damaged_ir(self):
        text = self.tlc("linear.tl", "--emit", "sx", "--after", "fuse")
        self.write("cut.sx", text[: len(text) // 2])
        self.refuses(1, "cut.sx:", "cut.sx", "-o", "out.o")
        self.write("odd.sx", text.replace("fuse", "weld"))
        self.refuses(1, "no pass 'weld'", "odd.sx", "-o", "out.o")


class Failures(TlcTest):
    def test_a_diagnostic_and_no_output(self):
        self.tlc("linear.tl", "-o", "k.o")
        self.write("bad é.tl", SCALE.replace("x * by_factor", "x * missing"))
        excerpt = "    2 |   return x * missing\n      |              ^~~~~~~\n"
        self.refuses(1, "bad é.tl:2:14: error: ", "bad é.tl", "-o", "k.o", "--dump-ir", "ir", "-MD")
        self.refuses(1, excerpt, "check", "linear.tl", "bad é.tl")

    def test_unreadable_inputs(self):
        (self.folder / "folder.tl").mkdir()
        (self.folder / "binary.tl").write_bytes(bytes(range(256)))
        self.write("empty.tl", "")
        with open(self.folder / "huge.tl", "w") as huge:
            huge.truncate((64 << 20) + 1)
        self.refuses(1, "larger than the limit", "huge.tl", "-o", "k.o")
        (self.folder / "huge.tl").unlink()
        self.refuses(1, "absent.tl: error: cannot open", "absent.tl", "-o", "k.o")
        self.refuses(1, "folder.tl: error: cannot read", "folder.tl", "-o", "k.o")
        self.refuses(1, "binary.tl:1:", "binary.tl", "-o", "k.o")
        self.refuses(1, "no entry point", "empty.tl", "-o", "k.o")

    def test_files_as_windows_saves_them(self):
        expected = self.tlc("run", "linear.tl", *SIZES)
        self.write("w.tl", "\ufeff" + LINEAR.replace("\n", "\r\n").replace("  ", "\t"))
        self.assertEqual(self.tlc("run", "w.tl", *SIZES), expected)

    def test_unwritable_outputs(self):
        self.refuses(1, "absent/k.o: error: cannot write", "linear.tl", "-o", "absent/k.o")
        (self.folder / "k.h").mkdir()
        self.refuses(1, "k.h: error: cannot write", "linear.tl", "-o", "k.o", "--dump-ir", "ir")

    def test_an_input_is_never_an_output(self):
        (self.folder / "link.o").symlink_to("linear.tl")
        self.refuses(2, "also an input", "linear.tl", "-o", "link.o")
        self.refuses(2, "also an input", "linear.tl", "--emit", "sx", "-o", "./linear.tl")

    def test_a_header_of_the_user_survives(self):
        self.write("k.h", "/* Wrappers for the kernels that tlc compiles. */\n")
        self.refuses(1, "k.h: error: tlc did not write", "linear.tl", "-o", "k.o")

    def test_tools_that_fail(self):
        self.refuses(1, "absent-cc: error: cannot run", "linear.tl", "-o", "k.so", CC="absent-cc")
        self.refuses(1, "false: error: failed", "linear.tl", "-o", "k.a", AR="false")
        self.refuses(1, "--bogus", "run", "linear.tl", *SIZES, "-t", "c", CC="cc --bogus")

    def test_a_tlc_without_its_support_files(self):
        (self.folder / "bin").mkdir()
        shutil.copy(TLC, self.folder / "bin")
        outcome = self.attempt("bin/tlc", "scale.tl", "-o", "k.so")
        self.assertEqual(outcome.returncode, 1)
        self.assertIn("lib/libtl.a: error: ", outcome.stderr)
