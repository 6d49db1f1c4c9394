"""Seeing what the compiler did: --emit tl, --explain and --skip."""

import json
import re

from support import BUILD, ROOT, SIZES, TLC, TlcTest

# Each of these prints as itself, after the pass that is given.
PRINTOUTS = {"attention.tl": "tile", "control.tl": "check", "indices.tl": "check"}
TWO_STAGES = """fn stages(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  const doubled = x * 2
  return doubled + 1
}
"""


class Source(TlcTest):
    def test_the_style(self):
        for name, after in PRINTOUTS.items():
            path = ROOT / "test/cli/printed" / name
            with self.subTest(name):
                self.assertEqual(self.tlc(path, "--emit", "tl", "--after", after), path.read_text())

    def test_tiles_are_the_target_s(self):
        for_cpu = self.tlc("linear.tl", "--emit", "tl")
        self.assertIn("parallel for m in 0..M by _, n in 0..N by _ {", for_cpu)
        self.assertIn("x[m] @ w[:, n] + b[n]", for_cpu)
        sizes = ("-DM=64", "-DK=32", "-DN=96")
        for_tensix = self.tlc("linear.tl", "--emit", "tl", "-t", "tensix", *sizes)
        self.assertIn("kernel ", for_tensix)
        tiled = self.tlc("linear.tl", "--emit", "tl", "-t", "tensix", "--after", "tile", *sizes)
        self.assertIn("parallel for m in 0..64 by 32, n in 0..96 by 32 {", tiled)
        self.assertNotIn("for", self.tlc("linear.tl", "--emit", "tl", "--after", "fuse"))

    def test_each_pass_prints_the_same_program(self):
        wanted = self.tlc("run", "linear.tl", "-t", "ref", *SIZES)
        passes = self.tlc("--list-passes").split()
        for name in passes[passes.index("check") : passes.index("tile") + 1]:
            self.tlc("linear.tl", "--emit", "tl", "--after", name, "-o", "again.tl")
            self.assertEqual(self.tlc("run", "again.tl", "-t", "ref", *SIZES), wanted, name)

    def test_from_ir(self):
        self.tlc("linear.tl", "--emit", "sx", "--after", "fuse", "-o", "early.sx")
        self.assertEqual(self.tlc("early.sx", "--emit=tl"), self.tlc("linear.tl", "--emit=tl"))
        self.tlc("linear.tl", "--emit", "sx", "-o", "late.sx")
        self.refuses(1, "already past the pass 'tile'", "late.sx", "--emit", "tl")
        self.refuses(1, "cannot show IR at the machine level", "late.sx", "--emit=tl", "-tref")

    def test_the_input_is_not_replaced(self):
        self.refuses(2, "linear.tl", "linear.tl", "--emit", "tl", "-o", "linear.tl")

    def test_a_file_s_name_stays_in_its_comment(self):
        self.write("a\nfn b.tl", self.read("linear.tl"))
        self.tlc("a\nfn b.tl", "--emit", "tl", "-o", "again.tl")
        self.tlc("check", "again.tl")

    def test_a_hidden_name(self):
        self.write("hides.tl", "fn exp(inf: f32) { return (sigmoid(inf), isinf(inf)) }\n")
        outcome = self.command(TLC, "hides.tl", "--emit", "tl", "-o", "again.tl")
        self.assertIn("hides.tl:1:4: warning: 'exp' is printed as 'own_exp'", outcome.stderr)
        for value in "inf=0.5", "inf=inf":
            self.assertEqual(self.tlc("run", "again.tl", value), self.tlc("run", "hides.tl", value))

    def test_long_and_deep_expressions(self):
        steps = "y = sin(y) * 0.5 + x\n" * 300
        self.write("deep.tl", f"fn deep(x: Tensor<f32, [N]>) {{\nvar y = x\n{steps}return y }}\n")
        self.tlc("deep.tl", "--emit", "tl", "-o", "again.tl")
        self.assertLessEqual(max(map(len, self.read("again.tl").splitlines())), 100)
        results = {self.tlc("run", name, "-tref", "-DN=3") for name in ("deep.tl", "again.tl")}
        self.assertEqual(len(results), 1)

    def test_checks_still_fail(self):
        self.write("part.tl", "fn part(x: Tensor<f32, [N]>, n: i32) { return x[:n][0] + x[n] }\n")
        self.tlc("part.tl", "--emit", "tl", "-o", "again.tl")
        for n in 4, 3, 0:
            self.refuses(1, "out of range", "run", "again.tl", "-DN=3", f"n={n}")
        self.write("dead.tl", "fn dead(x: Tensor<f32, [N]>, n: i32) { const u = x[n]; return -x }")
        self.tlc("dead.tl", "--emit", "tl", "-o", "again.tl")
        self.refuses(1, "out of range", "run", "again.tl", "-DN=3", "n=3")

    def test_an_unused_read_fails_beside_a_like_one(self):
        start = "fn f(n: i64) { var x = iota(n) + 1; var y = x"
        for reads in (
            "for i in 0..n { if x[i] > 0 { const unused = x[i + 1]; y[i] = x[i] } }",
            "var unused = x; unused[i] = x[x[i]]; y[i] = x[x[i] % n]",
            "const unused = x[3]; y[i] = x[x[i] % n] + x[n - 1 - i]",
        ):
            self.write("dead.tl", f"{start}; {reads}; return y }}")
            self.tlc("dead.tl", "--emit", "tl", "-o", "again.tl")
            self.refuses(1, "out of range", "run", "again.tl", "n=3")


class Explain(TlcTest):
    def test_remarks_follow_the_source(self):
        self.write("stages.tl", TWO_STAGES)
        before = self.snapshot()
        remarks = self.tlc("stages.tl", "--explain").splitlines()
        self.assertEqual(self.snapshot(), before)
        self.assertRegex(remarks[0], r"^stages.tl:2:\d+: fused 'doubled' .* \[fuse-map\]$")
        lines = [int(re.split(":", remark)[1]) for remark in remarks]
        self.assertEqual(lines, sorted(lines))
        self.assertEqual(len(remarks), len(set(remarks)))
        self.assertEqual(self.tlc("check", "stages.tl", "--explain").splitlines(), remarks)

    def test_like_remarks_on_a_line_are_listed_together(self):
        self.write(
            "two.tl", "fn f(a: ref Tensor<f32, [N]>, b: ref Tensor<f32, [M]>) { a += 1; b *= 2 }"
        )
        said = re.findall(r"vectorised (.*) in \d+ lanes", self.tlc("two.tl", "--explain"))
        self.assertEqual(said, ["'a' along 'i' and 'b' along 'i'"])

    def test_remarks_stay_out_of_other_output(self):
        for words in ["run", "linear.tl", *SIZES], ["linear.tl", "--emit", "tl"]:
            outcome = self.command(TLC, *words, "--explain")
            self.assertEqual(outcome.stdout, self.tlc(*words))
            self.assertIn("[fuse-map]\n", outcome.stderr)


class Skip(TlcTest):
    def optional_passes(self) -> list[str]:
        message = self.attempt(TLC, "check", "linear.tl", "--skip", "parse").stderr
        return message.partition("optional passes are ")[2].strip().split(", ")

    def test_a_skipped_pass_does_nothing(self):
        self.write("stages.tl", TWO_STAGES)
        self.assertNotIn("doubled", self.tlc("stages.tl", "--emit", "tl"))
        self.assertIn("doubled", self.tlc("stages.tl", "--emit", "tl", "--skip", "fuse"))

    def test_results_stay_the_same(self):
        self.write("stages.tl", TWO_STAGES)
        wanted = self.tlc("run", "stages.tl", "-DN=19")
        skips = [f"--skip={name}" for name in self.optional_passes()]
        for words in [*([skip] for skip in skips), [*skips, "--dump-ir", "ir"]]:
            self.assertEqual(self.tlc("run", "stages.tl", "-DN=19", *words), wanted, words)
        for dump in (self.folder / "ir").glob("*.sx"):
            self.assertEqual(self.tlc("run", dump), wanted, dump.name)


class Interface(TlcTest):
    def test_a_binding_needs_only_the_json_and_packed_entries(self):
        self.write(
            "sum.tl",
            'import "scale.tl"\n\n# Adds "them".\n#\n# Twice.\n'
            "fn fma(a: i32, b: ref f32, c: f64 = 0.25) -> f64 { b += 1; return a + b + c }\n",
        )
        described = json.loads(self.tlc("sum.tl", "--emit", "json"))
        self.assertEqual(described["sources"], ["sum.tl", "scale.tl"])
        (entry,) = described["entries"]
        self.assertEqual(entry["comment"], 'Adds "them".\n\nTwice.')
        self.assertEqual(
            [tuple(parameter.values()) for parameter in entry["parameters"]],
            [
                ("a", "input", "i32", 0),
                ("b", "ref", "f32", 0),
                ("c", "input", "f64", 0, "0.25"),
                ("result", "result", "f64", 0),
            ],
        )
        self.write(
            "main.c",
            '#include "sum.h"\nint main(void) { int a = 2; float b = 3; double c = 4, y;\n'
            "return packed_fma((void *[]){&a, &b, &c, &y}) || y != 10 || b != 4; }\n",
        )
        for target, output in ("cpu", "sum.o"), ("c", "sum.c"):
            self.tlc("sum.tl", "--packed", "-t", target, "-o", output)
            runtime = f"-I{BUILD}/include", BUILD / "lib/libtl.a", "-lm"
            self.command("cc", "-Wall", "-Werror", "main.c", output, *runtime)
            self.command("./a.out")
