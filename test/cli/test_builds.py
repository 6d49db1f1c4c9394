"""A user's project, built by make and by CMake against an installation."""

import os
import re
import shutil
import time

from support import BUILD, ROOT, TlcTest

KERNEL = """import "{0}_factor.tl"
fn {0}(x: f32) -> f32 {{ return x * FACTOR }}
"""
MAIN = """#include "first.h"
#include "second.h"
#include <stdio.h>
int main(void) {
    float a, b;
    if (first(1, &a) || two_second(1, &b)) return 1;
    printf("%g %g\\n", a, b);
    return 0;
}
"""
COMMENTED = """# Small kernels. */ #error ??/
# A line that ends in a backslash \\

# Scales by `class`.
#
#   été /* *\\
fn scale(x: Tensor<f32, [N]>,  # the input
         # how much
         class: f32,
         name: string = "a # b") -> Tensor<f32, [N]> {  # about the body
  return x * class
}

# About nothing in particular.

fn other(this: f32) -> f32 { return this }
"""


def recipe_from_manual(language):
    page = (ROOT / "man/tlc-build.7.md").read_text()
    return re.search(rf"```{language}\n(.*?)```", page, re.S)[1]


class Builds(TlcTest):
    def setUp(self):
        super().setUp()
        self.prefix = self.folder.parent / "l'outil é"
        self.folder = self.folder.parent / "a projét [1]=x"
        for part in "bin", "include", "lib":
            shutil.copytree(BUILD / part, self.prefix / part)
        (self.prefix / "share").symlink_to(BUILD / "share")
        (self.folder / "common").mkdir(parents=True)
        for name in "first", "second":
            self.write(f"{name}.tl", KERNEL.format(name))
        self.write("first_factor.tl", "const FACTOR = 2\n")
        self.write("common/second_factor.tl", "const FACTOR = 3\n")
        self.write("main.c", MAIN)

    def attempt(self, *command, **how):
        return super().attempt(*command, **{"MAKEFLAGS": "", "CFLAGS": "", "LDFLAGS": ""} | how)

    def make(self, *words):
        return self.command("make", "-j4", "-I", self.prefix / "include", *words).stdout

    def edit(self, name, text):
        time.sleep(0.02)  # a file's time advances by the kernel's ticks
        self.write(name, text)

    def follows_imports(self, build, program):
        """`build` gives its log, which names each source that it compiles."""

        def compiled():
            return sorted(re.findall(r"\b(first|second)\.tl\b", build()))

        self.assertEqual(compiled(), ["first", "second"])
        self.assertEqual(self.command(program).stdout, "2 3\n")
        built = (self.folder / program).stat().st_mtime_ns
        self.assertEqual(compiled(), [])
        self.assertEqual((self.folder / program).stat().st_mtime_ns, built)
        self.edit("common/second_factor.tl", "const FACTOR = 5\n")
        self.assertEqual(compiled(), ["second"])
        self.assertEqual(self.command(program).stdout, "2 5\n")
        (self.folder / "first_factor.tl").unlink()
        self.edit("first.tl", "fn first(x: f32) -> f32 { return x * 7 }\n")
        self.assertEqual(set(compiled()), {"first"})
        self.assertEqual(self.command(program).stdout, "7 5\n")
        self.assertEqual(compiled(), [])

    def test_make(self):
        self.write("Makefile", recipe_from_manual("make"))
        self.follows_imports(self.make, "./app")
        os.utime(self.prefix / "bin/tlc")
        self.assertIn("first.tl", self.make())

    def test_make_through_c(self):
        self.write("Makefile", recipe_from_manual("make"))
        self.write("first.c", "int mine;\n")
        self.edit("first.tl", self.read("first.tl"))
        outcome = self.attempt("make", "-I", self.prefix / "include", "TL_TARGET=c", "first.h")
        self.assertIn("tlc did not write this file", outcome.stderr)
        self.assertEqual(self.read("first.c"), "int mine;\n")
        (self.folder / "first.c").unlink()
        self.follows_imports(lambda: self.make("TL_TARGET=c"), "./app")

    def test_make_into_a_folder(self):
        shutil.copy(ROOT / "examples/linear/linear.tl", self.folder / "common")
        flags = "TLFLAGS_linear = --prefix my_\nTLFLAGS_linear-tensix = -DM=2 -DK=2 -DN=2\n"
        self.write("Makefile", f"TL_DIR = out\n{flags}include tl.mk\n")
        goals = "out/libfirst.so", "out/first.o", "out/common/linear-tensix/program.json"
        self.make(*goals)
        self.make("-q", *goals, "out/libfirst.h")
        self.edit("first_factor.tl", "const FACTOR = 4\n")
        self.assertEqual(re.findall(r"-o '(\S+)'", self.make("-j1", *goals)), list(goals[:2]))

    def test_make_with_awkward_names(self):
        self.write("Makefile", "include tl.mk\n")
        stems = "5%", "b[1]", "it's&$x", "c d"
        for stem in stems:
            self.write(f"{stem}.tl", KERNEL.format("first"))
        goals = [f"{stem}.o" for stem in stems]
        self.make(*goals)
        self.make("-q", *goals)
        self.edit("first_factor.tl", "const FACTOR = 4\n")
        self.assertEqual(self.make("-n", *goals).count(" -MD "), len(goals))

    def configure(self, text, *words):
        self.write("CMakeLists.txt", text)
        return self.attempt("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={self.prefix}", *words)

    def cmake_follows_imports(self, text, *words):
        outcome = self.configure(text, *words)
        self.assertEqual(outcome.returncode, 0, outcome.stderr)
        build = "cmake", "--build", "out", "-j4"
        self.follows_imports(lambda: self.command(*build).stdout, "out/app")

    def test_cmake(self):
        self.cmake_follows_imports(recipe_from_manual("cmake"))

    def test_cmake_with_ninja_cpp_shared_libraries_and_tensix(self):
        shutil.copy(ROOT / "examples/linear/linear.tl", self.folder)
        self.prefix = self.prefix.rename(self.prefix.with_name("no quote"))  # for Ninja's sake
        self.folder = self.folder.rename(self.folder.with_name("[1] 5%"))
        text = recipe_from_manual("cmake").replace("second.tl", "second.tl TARGET c")
        text += (
            "enable_language(CXX)\nset_source_files_properties(main.c PROPERTIES LANGUAGE CXX)\n"
        )
        text += "tl_add_tensix_program(card linear.tl DEFINES M=2 K=2 N=2)\n"
        self.cmake_follows_imports(text, "-GNinja", "-DBUILD_SHARED_LIBS=ON")
        self.assertIn("launches", self.read("out/card-tensix/program.json"))

    def test_cmake_refusals(self):
        start = "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\n"
        for text, message in {
            "find_package(tl 9 REQUIRED)": "compatible",
            "find_package(tl)\ntl_add_library(k first.tl DEFINE M=1)": "'DEFINE' is not a keyword",
            "find_package(tl)\ntl_add_library(k first.tl TARGET gpu)": "cpu or c",
            "find_package(tl)\ntl_add_library(k first.tl)": "add C to",
        }.items():
            self.assertIn(message, " ".join(self.configure(start + text).stderr.split()))

    def test_headers_carry_comments_into_c_and_cpp(self):
        self.write("k.tl", "\ufeff" + COMMENTED.replace("\n", "\r\n"))
        self.tlc("k.tl", "-o", "k.o")
        header = self.read("k.h")
        kept = (
            "Small kernels.",
            " * Scales by `class`.\n *\n *   été",
            "x: the input",
            "class: how much",
        )
        for text in kept:
            self.assertIn(text, header)
        for text in "about the body", "nothing in particular", "name: b":
            self.assertNotIn(text, header)
        self.write("use.c", '#include "k.h"\n#include "k.h"\nint (*f)(float, float *) = other;\n')
        strict = "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only", f"-I{BUILD}/include"
        self.command("cc", "-std=c99", *strict, "use.c")
        self.command("c++", "-std=c++11", "-xc++", *strict, "use.c")
