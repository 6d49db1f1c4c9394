"""tlc run: arguments in, results out."""

import json

import numpy as np
from support import LINEAR, SCALE, SIZES, TLC, TlcTest, identity
from tensors import Tensor, read_safetensors, write_safetensors

TARGETS = ("ref", "cpu", "c", "tensix")


class Run(TlcTest):
    def save(self, name, values, dtype="f4"):
        np.save(self.folder / name, np.array(values, dtype))

    def result(self, *words):
        self.tlc("run", *words, "--out", "out.npy")
        return np.load(self.folder / "out.npy")


class Arguments(Run):
    def test_npy_in_and_out_on_every_target(self):
        self.save("x é.npy", [1, 2, 3])
        for target in TARGETS:
            with self.subTest(target):
                result = self.result("scale.tl", "-t", target, "x=x é.npy", "by_factor=-0.5")
                self.assertEqual((result.dtype, result.tolist()), ("f4", [-0.5, -1, -1.5]))

    def test_safetensors(self):
        stored = {"x": [1, 2], "by_factor": 3, "unrelated": [[0]]}
        write_safetensors(
            self.folder / "in.safetensors",
            {name: Tensor.of(v, "bf16") for name, v in stored.items()},
        )
        write_safetensors(self.folder / "one.safetensors", {"any": Tensor.of([5], "f32")})
        for words, expected in [
            (["--in", "in.safetensors"], [3, 6]),
            (["--in", "in.safetensors", "by_factor=2"], [2, 4]),
            (["--in", "in.safetensors", "x=one.safetensors"], [15]),
            (["x=in.safetensors", "by_factor=4"], [4, 8]),
        ]:
            self.assertEqual(self.result("scale.tl", *words).tolist(), expected)

    def test_random_tensors(self):
        note = self.command(TLC, "run", "linear.tl", *SIZES, "--seed", "7").stderr
        self.assertEqual(note, "tlc: note: filled x, w, b with random numbers (--seed 7)\n")
        self.write("k.tl", identity("f32", "1000"))
        numbers = self.result("k.tl")
        self.assertTrue(-1 <= numbers.min() < -0.9 and 0.9 < numbers.max() <= 1)
        np.testing.assert_array_equal(self.result("k.tl", "-t", "ref", "--seed", "0"), numbers)
        self.assertFalse((self.result("k.tl", "--seed", "1") == numbers).any())
        self.write("k.tl", identity("u8", "1000"))
        self.assertEqual(set(self.result("k.tl")), set(range(10)))

    def test_random_tensors_take_sizes_from_other_arguments(self):
        self.save("w.npy", np.ones((5, 4)))
        self.assertEqual(self.result("linear.tl", "w=w.npy", "-DM=2").shape, (2, 4))
        self.refuses(1, "-D M=", "run", "linear.tl", "w=w.npy")
        self.write(
            "k.tl", "fn f(n: i64, x: Tensor<f32, [2 * n]>) -> Tensor<f32, [2 * n]> { return x }"
        )
        self.assertEqual(self.result("k.tl", "n=3").shape, (6,))
        self.refuses(1, "which is -2", "run", "k.tl", "n=-1")
        self.refuses(1, "no memory for 'x'", "run", "k.tl", f"n={2**61}")

    def test_scalars(self):
        accepted = {
            "bool": {"true": True, "False": False, "1": True},
            "i8": {"-128": -128, "010": 10},
            "i64": {"-9223372036854775808": -(2**63), "1_000": 1000, "0xff": 255},
            "u64": {"18446744073709551615": 2**64 - 1},
            "f32": {"1e-6": np.float32(1e-6), "-inf": -np.inf, "3": 3},
        }
        refused = {
            "bool": ["2", "yes"],
            "i8": ["128", "1.5", "", "0x"],
            "i64": ["9223372036854775808"],
            "u64": ["-1", "18446744073709551616"],
            "f32": ["1e39", "1e999", "1f", ""],
        }
        for dtype, values in accepted.items():
            self.write("k.tl", identity(dtype, ""))
            for text, value in values.items():
                self.assertEqual(self.result("k.tl", f"x={text}").item(), value)
            for text in refused[dtype]:
                self.refuses(2, "not a value of that type", "run", "k.tl", f"x={text}")
        self.refuses(1, "give it as x=VALUE", "run", "k.tl")

    def test_defaults(self):
        self.write("k.tl", SCALE.replace("by_factor: f32", "by_factor: f32 = -1 / 4"))
        self.save("x.npy", [8])
        self.tlc("k.tl", "--emit", "sx", "-o", "k.sx")
        for words in ["k.sx"], *(["k.tl", "-t", target] for target in TARGETS):
            self.assertEqual(self.result(*words, "x=x.npy").tolist(), [-2])
        self.assertEqual(self.result("k.tl", "x=x.npy", "by_factor=2").tolist(), [16])

    def test_conversions(self):
        for stored, wanted, value, expected in [
            ("f8", "f32", 0.1, np.float32(0.1)),
            ("f4", "bf16", 1 + 3 * 2**-8, 1 + 2**-6),
            ("f8", "f16", -np.inf, -np.inf),
            ("i8", "f32", 3, 3),
            ("i8", "u8", 255, 255),
            ("u8", "i64", 2**63 - 1, 2**63 - 1),
            ("?", "i32", True, 1),
        ]:
            self.write("k.tl", identity(wanted))
            self.save("x.npy", [value], stored)
            self.assertEqual(self.result("k.tl", "x=x.npy").tolist(), [expected])

    def test_values_that_do_not_fit(self):
        for stored, wanted, value, message in [
            ("f4", "i32", 1, "floats are not converted"),
            ("f4", "f16", 70000, "x[1] is 70000"),
            ("i8", "f16", 70000, "x[1] is 70000"),
            ("i8", "u8", 256, "x[1] is 256"),
            ("i1", "u64", -1, "x[1] is -1"),
            ("u8", "i64", 2**63, "does not fit"),
            ("i4", "bool", 2, "x[1] is 2"),
        ]:
            self.write("k.tl", identity(wanted))
            self.save("x.npy", [0, value], stored)
            self.refuses(1, message, "run", "k.tl", "x=x.npy")

    def test_wrong_shapes_name_the_source_line(self):
        self.save("x.npy", np.ones((2, 3)))
        self.save("w.npy", np.ones((4, 5)))
        for target in TARGETS:
            with self.subTest(target):
                words = ["run", "linear.tl", "-t", target, "x=x.npy", "--out", "y.npy"]
                self.refuses(1, "axis 0 of 'w' has size 4, but K is 3", *words, "w=w.npy")
                self.refuses(1, "linear.tl:2:", *words, "w=w.npy")
                self.refuses(1, "'b' has rank 1", *words, "b=w.npy")

    def test_bad_files(self):
        self.save("x.npy", np.ones(100))
        self.tlc("run", "scale.tl", "x=x.npy", "by_factor=1", "--out", "x.safetensors")
        for name in "x.npy", "x.safetensors":
            path = self.folder / name
            path.write_bytes(path.read_bytes()[:-10])
            self.refuses(1, f"{name}: error: ", "run", "scale.tl", f"x={name}", "by_factor=1")
        self.refuses(1, "x.safetensors: error: ", "run", "scale.tl", "--in", "x.safetensors")
        self.refuses(1, "absent.npy: error: ", "run", "scale.tl", "x=absent.npy")

    def test_the_default_entry(self):
        self.write("last.tl", SCALE + LINEAR)
        self.write("main.tl", LINEAR.replace("fn linear", "fn main") + SCALE)
        for name in "last.tl", "main.tl":
            self.assertEqual(self.result(name, *SIZES).shape, (3, 2))


class Results(Run):
    def test_printing(self):
        for dtype, values, expected in [
            ("f32", [[1, -2.5], [0.1, 30]], "[[ 1.  -2.5]\n [ 0.1 30. ]]"),
            ("f32", [1e-7, 2.5, np.nan, -np.inf], "[1.0e-07 2.5e+00     nan    -inf]"),
            ("i64", [[[1]], [[-(2**62)]]], f"[[[{1:20}]]\n\n [[{-(2**62)}]]]"),
            ("f64", [0.25 + 1e-12, 1], "[0.25 1.  ]"),
            ("bool", [True, False], "[ true false]"),
            ("i32", np.arange(2000), "[   0    1    2 ... 1997 1998 1999]"),
            ("u8", np.ones((501, 2)), "[[1 1]\n [1 1]\n [1 1]\n ...\n [1 1]\n [1 1]\n [1 1]]"),
            ("u8", np.ones(60), "[" + "1 " * 48 + "1\n " + "1 " * 10 + "1]"),
            ("f32", np.ones((0, 3)), "[]"),
        ]:
            shape = ", ".join(map(str, np.shape(values)))
            self.write("k.tl", identity(dtype, shape))
            np.save(self.folder / "x.npy", Tensor.of(values, dtype).stored)
            printed = self.tlc("run", "k.tl", "-t", "ref", "x=x.npy")
            self.assertEqual(printed, f"result: Tensor<{dtype}, [{shape}]> =\n{expected}\n")
        self.write("k.tl", identity("f64", ""))
        self.assertEqual(self.tlc("run", "k.tl", f"x={1 / 3}"), f"result: f64 = {1 / 3}\n")

    def test_several_results_and_ref(self):
        self.write(
            "k.tl",
            "fn f(y: ref Tensor<f32, [N]>, s: f32) -> (Tensor<f32, [N]>, f32) {\n"
            "  y = y + s\n  return (y * 2, s + 1)\n}\n",
        )
        self.save("y.npy", [1, 2])
        for target in "ref", "cpu", "c":
            self.tlc("run", "k.tl", "-t", target, "y=y.npy", "s=1", "--out", "out.safetensors")
            results = read_safetensors(self.folder / "out.safetensors")
            values = {name: tensor.values().tolist() for name, tensor in results.items()}
            self.assertEqual(values, {"y": [2, 3], "result0": [4, 6], "result1": 2})
        self.refuses(2, "holds one tensor", "run", "k.tl", "y=y.npy", "s=1", "--out", "out.npy")

    def test_stats(self):
        self.tlc(
            "run", "linear.tl", "-DM=70", "-DK=64", "-DN=200", "--stats", "s.json", "--threads=1"
        )
        figures = json.loads(self.read("s.json"))
        self.assertEqual(list(figures), ["scratch_bytes"])
        self.assertGreater(figures["scratch_bytes"], 0)

    def test_outputs_appear_together_and_spare_inputs(self):
        self.save("x.npy", [1])
        words = ["run", "scale.tl", "x=x.npy", "by_factor=2"]
        self.refuses(2, "also an input", *words, "--out", "x.npy")
        self.refuses(2, "also an input", *words, "--stats", "scale.tl")
        self.refuses(1, "absent/s.json", *words, "--out", "y.npy", "--stats", "absent/s.json")
        self.refuses(1, "absent/s.json", *words, "--stats", "absent/s.json")
