"""Diagnostics as a whole: which errors appear and which do not, carets, and hints explained."""

import re

from support import ROOT, TLC, TlcTest


class Diagnostics(TlcTest):
    def complaints(self, source: str) -> str:
        self.write("wrong.tl", source)
        outcome = self.attempt(TLC, "check", "wrong.tl")
        self.assertEqual(outcome.returncode, 1, outcome.stderr)
        return outcome.stderr

    def test_each_fault_is_reported_once_and_nothing_else_is(self) -> None:
        for name in (
            "several",
            "library_misuse",
            "bad_hints",
            "misplaced_names",
            "foreign_syntax",
            "kernel_declarations",
            "kernel_reader",
            "kernel_threads",
        ):
            source = (ROOT / f"test/cases/errors/{name}.tl").read_text()
            faulty = [n for n, line in enumerate(source.split("\n"), 1) if "# error:" in line]
            cited = re.findall(r"^wrong.tl:(\d+):\d+: error", self.complaints(source), re.M)
            self.assertEqual(sorted(map(int, cited)), faulty, name)

    def test_errors_are_capped(self) -> None:
        statements = "fn f() {\n" + "  missing()\n" * 50 + "}\n"
        for source in (statements, "fn f( {}\n" * 50):
            said = self.complaints(source)
            self.assertEqual(said.count(": error: "), 20)
            self.assertEqual(said.count("there are more errors"), 1)

    def test_an_error_in_a_callee_shows_the_chain_of_calls(self) -> None:
        said = self.complaints(
            "fn inner(a) { return a[0] }\nfn outer(a) { return inner(a) }\nfn f() { outer(1) }\n"
        )
        self.assertEqual(
            re.findall(r"^wrong.tl:(\d):\d+: (error|note: .*)", said, re.M),
            [
                ("1", "error"),
                ("2", "note: in the call of 'inner' here"),
                ("3", "note: in the call of 'outer' here"),
            ],
        )

    def test_a_clash_in_a_callee_shows_its_parallel_loop(self) -> None:
        said = self.complaints(
            "fn put(x: ref Tensor<f32, [4]>) { x[0] = 1 }\n"
            "fn f(x: ref Tensor<f32, [4]>) { parallel for i in 0..4 { put(x) } }\n"
        )
        self.assertRegex(said, r"(?s)^wrong.tl:1:.*\nwrong.tl:2:\d+: note: the parallel for is")

    def test_an_error_at_run_time_quotes_its_line(self) -> None:
        line = "fn at(x, i) { return x[i] }"
        self.write("with: colon.tl", line + "\n")
        self.write("late.tl", 'import "with: colon.tl"\nfn f(i: i64) { print(at([1, 2], i)) }\n')
        for target in "ref", "cpu", "c":
            outcome = self.attempt(TLC, "run", "late.tl", "i=2", "-t", target)
            self.assertEqual(outcome.returncode, 1)
            self.assertEqual(
                outcome.stderr.splitlines(),
                [
                    "with: colon.tl:1:24: error: the index 2 is out of range for 'x', of size 2",
                    "    1 | " + line,
                    "      | " + " " * 23 + "^",
                ],
            )

    def test_the_whole_expression_is_underlined(self) -> None:
        said = self.complaints("fn f(x: Tensor<f32, [2, 3]>) {\n  return (x + 1) @ exp(x) + 1\n}\n")
        self.assertEqual(said.split("\n")[2], "      |          ~~~~~~~~^~~~~~~~")

    def test_carets_allow_for_tabs_and_wide_characters(self) -> None:
        said = self.complaints('fn f() {\n\tconst s = "é漢e\u0301"; missing(\t1)\n}\n')
        self.assertEqual(said.split("\n")[2], "      | \t" + " " * 18 + "^" + "~" * 15)

    def test_hints_are_explained_once(self) -> None:
        self.write(
            "hinted.tl",
            "fn twice(x) with tile=[4], memory={x: shared_mem} { return x + x }\n"
            "fn f(x: Tensor<f32, [N]>) with parallel=[h], stages=2, cores=[2, 2] {\n"
            "  var y = twice(twice(x))\n"
            "  for n in 0..N by _ with tile=[24], fidelity=lofi { y[n] += 1 }\n"
            "  return y\n}\n",
        )
        outcome = self.command(TLC, "hinted.tl", "--explain")
        said = outcome.stdout + outcome.stderr
        for name in ("tile", "memory", "parallel", "stages", "cores"):
            self.assertEqual(said.count(f"ignored the hint '{name}'"), 1, said)
        self.assertIn("used the hint 'tile': 'n' by 24", said)
        self.assertIn("kept the hint 'fidelity' for Tensix", said)
