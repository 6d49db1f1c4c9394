"""Tensix folders: written, written again, and simulated."""

import functools
import json

import numpy as np
from support import SIZES, TLC, TlcTest

TWO_LAUNCHES = """
fn twice(x: Tensor<f32, [64, 64]>, w: Tensor<f32, [64, 64]>) -> Tensor<f32, [64, 64]> {
  return relu(x @ w) @ relu(w @ x)
}
"""


class Tensix(TlcTest):
    def emit(self, *words, folder="out"):
        self.tlc(*words, "-t", "tensix", "-o", folder)
        return json.loads(self.read(f"{folder}/program.json"))

    def kernels(self, program):
        return {kernel["file"] for launch in program["launches"] for kernel in launch["kernels"]}

    def test_emitted_files_run(self):
        self.emit("linear.tl", *SIZES, "-MD", folder="a/b é")
        self.assertEqual(self.read("a/b é/program.d"), "a/b\\ é/program.json: linear.tl\n")
        self.tlc("run", "a/b é/program.json", "--out", "tensix.npy", "--stats", "s.json")
        self.tlc("run", "linear.tl", *SIZES, "-t", "ref", "--out", "ref.npy")
        tensix, ref = (np.load(self.folder / name) for name in ("tensix.npy", "ref.npy"))
        self.assertGreater(ref.max(), 0.1)
        np.testing.assert_allclose(tensix, ref, atol=0.01)
        figures = json.loads(self.read("s.json"))
        self.assertEqual(
            [figures.pop(k) for k in ("launches", "cores", "scratch_bytes")], [1, 1, 0]
        )
        self.assertEqual(list(figures), ["dram_read_bytes", "dram_write_bytes", "cycles"])
        self.assertGreater(min(figures.values()), 0)
        np.save(self.folder / "b.npy", np.ones(9))
        self.refuses(1, "linear.tl:2:", "run", "a/b é/program.json", "b=b.npy")

    def compute_for(self, formula, *words):
        self.write(
            "k.tl",
            "fn f(a: Tensor<bf16, [64, 32]>, b: Tensor<bf16, [32, 128]>) {\n"
            f"  return {formula}\n}}\n",
        )
        self.emit("k.tl", "--cores=1x1", *words)
        return self.read("out/compute.cpp")

    def test_a_vector_init_follows_each_matmul(self):
        """The simulator does not throttle, so it cannot tell."""
        code = self.compute_for("max(a @ b, 0.5)", "--chip=blackhole")
        self.assertLess(code.index("matmul_block("), code.index("unary_max_tile_init("))

    def test_erf_asks_for_its_precise_table(self):
        code = self.compute_for("erf(a @ b)")
        self.assertLess(code.index("#define INP_FLOAT32"), code.index('#include "'))

    def test_a_reader_has_room_for_only_so_many_tensors(self):
        names = [f"x{i}" for i in range(45)]
        head = f"fn f({', '.join(f'{x}: Tensor<f32, [3]>' for x in names)})"
        joined = functools.reduce("concat({}, {}, 0)".format, names)
        for formula in f"sum({' + '.join(names)})", joined:
            self.write("k.tl", f"{head} {{ return {formula} }}\n")
            self.assertGreater(len(self.emit("k.tl")["launches"]), 1)
            self.assertIn("1 passed", self.tlc("test", "k.tl", "-ttensix"))
        uncut = ("k.tl", "-ttensix", "--skip=split", "-o", "uncut")
        self.refuses(1, "uses 45 tensors, but on wormhole its stack has room for 40", *uncut)

    def test_a_sender_ends_with_its_writes_acknowledged(self):
        self.emit("linear.tl", "-DM=256", "-DK=256", "-DN=256", "--chip=blackhole")
        code = self.read("out/reader.cpp")
        self.assertGreater(code.rindex("noc_async_write_barrier"), code.rindex("_multicast("))
        self.assertRegex(self.read("out/writer.cpp"), r"cb_wait_front.*\s+invalidate_l1_cache")

    def test_long_kernels(self):
        def warnings(steps):
            head = "fn deep(x: Tensor<f32, [8]>) -> Tensor<f32, [8]> {\n  var y = x\n"
            self.write("deep.tl", head + "  y = sin(cos(y))\n" * steps + "  return y\n}\n")
            return self.command(TLC, "deep.tl", "-t", "tensix", "-o", "out").stderr

        self.assertEqual(warnings(10), "")
        self.assertNotIn("TLC_SHARED", self.read("out/compute.cpp"))
        self.assertEqual(warnings(30), "")
        self.assertEqual(self.read("out/compute.cpp").count("TLC_SHARED(sin_tile)(0);"), 30)
        self.assertEqual(warnings(400), "")
        self.assertEqual(len(json.loads(self.read("out/program.json"))["launches"]), 2)
        head = "fn deep(x: Tensor<f32, [32, 32]>, out: ref Tensor<f32, [32, 32]>) {\n"
        head += "  parallel for m in 0..32 by 32 {\n    var y = x[m]\n"
        self.write("deep.tl", head + "    y = sin(cos(y))\n" * 400 + "    out[m] = y\n  }\n}\n")
        self.assertRegex(
            self.command(TLC, "deep.tl", "-t", "tensix", "-o", "out").stderr,
            r"deep.tl:\d+:\d+: warning: the compute kernel has \d+ calls, .* about 1450",
        )

    def test_the_machine(self):
        program = self.emit(
            *"linear.tl -DM=512 -DK=32 -DN=512 --chip blackhole --cores 3x2 --metalium 0.59".split()
        )
        self.assertEqual((program["chip"], program["metalium"]), ("blackhole", "0.59"))
        rectangles = program["launches"][0]["cores"]
        self.assertEqual([max(corners[i] for corners in rectangles) for i in (2, 3)], [2, 1])

    def test_every_dump_gives_the_same_files(self):
        def files(folder):
            paths = (self.folder / folder).rglob("*.*")
            return {path.name: path.read_text() for path in paths}

        self.write("twice.tl", TWO_LAUNCHES.replace("64", "300"))
        self.emit("twice.tl", "--dump-ir", "ir")
        dumps = sorted((self.folder / "ir").glob("*.sx"))
        self.assertGreater(len(dumps), 7)
        for dump in dumps:
            self.emit(dump, folder="again")
            self.assertEqual(files("again"), files("out"), dump.name)
        other = ("-t", "tensix", "--metalium", "0.59", "-o", "again")
        self.refuses(1, "--metalium 0.81", dumps[-1], *other)

    def test_a_dump_remembers_its_machine(self):
        machine = ("--metalium", "0.59", "--cores", "2x1")
        first = self.emit("linear.tl", *SIZES, *machine, "--dump-ir", "ir")
        for dump in sorted((self.folder / "ir").glob("*.sx")):
            self.assertEqual(self.emit(dump, folder="again"), first, dump.name)

    def test_a_file_name_stays_text(self):
        name = 'é "a"\n#error ??.tl\\.tl'
        self.write(name, self.read("linear.tl"))
        self.assertTrue(self.emit(name, *SIZES)["location"].startswith(name))
        self.tlc("run", "out/program.json")

    def test_writing_again_removes_only_stale_kernels(self):
        self.write("twice.tl", TWO_LAUNCHES)
        earlier = self.kernels(self.emit("twice.tl"))
        stale = earlier - self.kernels(self.emit("linear.tl", *SIZES, folder="fresh"))
        by_hand = min(stale)
        self.write(f"out/{by_hand}", "void kernel_main() {}\n")
        self.write("out/notes.cpp", "// mine\n")
        self.emit("linear.tl", *SIZES)
        self.assertGreater(len(stale), 1)
        self.assertEqual(
            {name for name in stale if (self.folder / "out" / name).exists()}, {by_hand}
        )
        self.assertEqual(self.read("out/notes.cpp"), "// mine\n")

    def test_files_of_the_user_survive(self):
        self.write("CMakeLists.txt", "project(mine)\n")
        self.refuses(1, "tlc did not write", "linear.tl", *SIZES, "-t", "tensix", "-o", ".")
        self.refuses(1, "scale.tl", "linear.tl", *SIZES, "-t", "tensix", "-o", "scale.tl")

    def test_sizes_must_be_fixed(self):
        self.refuses(1, "-D", "linear.tl", "-t", "tensix", "-o", "out")
        self.refuses(1, "-D", "check", "linear.tl", "-t", "tensix")

    def test_check_simulates(self):
        words = ["check", "scale.tl", "-t", "tensix", "-DSIZE=40", "by_factor=2"]
        outcome = self.command(TLC, *words)
        self.assertEqual(outcome.stdout + outcome.stderr, "")
        self.refuses(1, "absent-c++", *words, CXX="absent-c++")

    def test_check_needs_no_inputs(self):
        outcome = self.command(TLC, "check", "scale.tl", "-t", "tensix", "-DSIZE=40", "--seed", "5")
        self.assertEqual(outcome.stdout + outcome.stderr, "tlc: note: assumed by_factor=0\n")
        self.emit("scale.tl", "-DSIZE=40")
        self.tlc("check", "out/program.json")
        self.write("out/reader.cpp", self.read("out/reader.cpp").replace("cb_push_back", "// "))
        self.refuses(1, "deadlock", "check", "out/program.json")

    def test_defaults(self):
        self.write(
            "f.tl", "fn f(a: i64 = -9007199254740993, b: bool = true) -> i64 { return a * b }\n"
        )
        self.emit("f.tl")
        self.assertIn("-9007199254740993", self.tlc("run", "out/program.json"))
        self.assertIn("= 5", self.tlc("run", "out/program.json", "a=5"))

    def test_damaged_programs(self):
        self.refuses(1, "program.json: error: cannot open", "run", "out/program.json")
        kernel = min(self.kernels(self.emit("linear.tl", *SIZES)))
        (self.folder / "out" / kernel).unlink()
        self.refuses(1, kernel, "run", "out/program.json")
        self.write("out/program.json", self.read("out/program.json")[:200])
        self.refuses(1, "out/program.json:", "run", "out/program.json")
