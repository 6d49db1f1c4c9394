"""tlc test and tlc reduce. The faults come from C compilers that spoil what they are given."""

import re
import shlex
import signal
import subprocess
import sys

import numpy as np
from support import SIZES, TLC, TlcTest, identity

# Rewrites the C by a regular expression, then compiles it without optimising.
SPOILER = """import os, re, sys
for path in (word for word in sys.argv if word.endswith("kernels.c")):
    text = open(path).read()
    open(path, "w").write(re.sub(os.environ["FROM"], os.environ["TO"], text))
os.execvp("cc", ["cc", *sys.argv[1:], "-O0"])
"""
# Raising the signal of a time limit stands for waiting that long.
ALARM = "extern fn raise(signal: i32) -> i32\n"
CHAIN = """import "parts.tl"
fn unrelated(x: Tensor<i32, [N]>) -> i32 { return sum(x) }
fn chain(x: Tensor<f32, [M, N]>, g: Tensor<f32, [N]>) -> Tensor<f32, [M, N]> {
  const shifted = shift(x)
  var y: Tensor<f32, [M, N]>
  parallel for m in 0..M by 8 {
    const scaled = shifted[m] * g
    const bent = tanh(scaled)
    y[m] = bent + 1
  }
  return y * 2
}
"""


class Faults(TlcTest):
    def setUp(self):
        super().setUp()
        self.write("chain.tl", CHAIN)
        self.write("parts.tl", "fn shift(v) { return v + 3 }\n")
        self.write("cc.py", SPOILER)

    def spoiled(self, pattern, replacement):
        return {"CC": f"{sys.executable} -S cc.py", "FROM": pattern, "TO": replacement}

    def failure(self, *words, **env):
        outcome = self.attempt(TLC, "test", *words, **env)
        self.assertEqual(outcome.returncode, 1, outcome.stdout + outcome.stderr)
        self.assertEqual(list(self.temporaries.iterdir()), [])
        return outcome.stdout

    def follow(self, text, label, **env):
        """Runs the command that the text gives after this label."""
        words = shlex.split(re.search(rf"{label}[\s#]+tlc (.*)", text)[1])
        return self.attempt(TLC, *words, **env)


class Testing(Faults):
    def test_every_entry_point_and_a_target_that_cannot(self):
        self.write("k.tl", 'fn twice(x: f32) { print("is", x * 2) }\n' + self.read("scale.tl"))
        self.assertEqual(
            self.tlc("test", "k.tl", "-tcpu"),
            "ok    twice on cpu: 4 cases\nok    scale on cpu: 30 cases\n"
            "2 passed, 0 failed, 0 skipped\n",
        )
        text = self.tlc("test", "k.tl", "-e", "twice")
        self.assertRegex(text, r"ok    twice on c: 4 cases\nskip  twice on tensix: .*\n2 passed")

    def test_a_named_target_that_cannot_goes_on(self):
        self.write("k.tl", 'fn say(x: f32) { print("is", x) }\n' + self.read("scale.tl"))
        outcome = self.attempt(TLC, "test", "k.tl", "-ttensix", "-DSIZE=3")
        self.assertEqual(outcome.returncode, 1)
        self.assertIn("k.tl:1:", outcome.stderr)
        self.assertEqual(
            outcome.stdout,
            "FAIL  say on tensix: the target cannot compile it\n"
            "ok    scale on tensix: 1 case\n1 passed, 1 failed, 0 skipped\n",
        )

    def test_tensix(self):
        text = self.tlc("test", "scale.tl", "-t", "tensix", "--sizes", "SIZE=33")
        self.assertIn("ok    scale on tensix: 1 case\n", text)

    def test_subscripts_and_assertions_leave_cases_to_run(self):
        self.write(
            "k.tl",
            "fn pick(t: Tensor<f32, [V]>, ids: Tensor<i32, [N]>, first: i64) {\n"
            '  assert(V % 8 == 0, "{} is odd", V)\n  var y: Tensor<f32, [N]>\n'
            "  y[i] = t[ids[i]] + t[first]\n  return y\n}\n",
        )
        self.assertRegex(
            self.tlc("test", "k.tl", "-tcpu"), r": 2\d cases; the program rejects \d more"
        )
        text = self.failure("k.tl", "-tcpu", "--sizes", "V=7")
        self.assertRegex(text, "no case could be called.*\n.*k.tl:2:3: error: assertion failed")

    def test_a_long_axis_that_is_squared(self):
        self.write("k.tl", "fn f(x: Tensor<f32, [N, N, N]>) { return transpose(x) }\n")
        self.assertIn("30 cases", self.tlc("test", "k.tl", "-tcpu"))

    def test_an_ill_conditioned_result_is_no_fault(self):
        self.write("k.tl", "fn f(x: Tensor<f32, [N]>) { return sin(999 * sum(x)) }\n")
        self.tlc("test", "k.tl", "-tcpu")
        self.assertIn("a mismatch", self.failure("k.tl", "-tcpu", "--tolerance=3e-5"))

    def test_the_pass_and_the_line_inside_a_loop(self):
        text = self.failure("chain.tl", "-tcpu", "-e", "chain", "--tolerance=0")
        self.assertIn("values first part in the pass 'legalize'", text)
        self.assertIn("chain.tl:8:18: note: this is the first value to differ", text)
        self.assertEqual(self.follow(text, "to see it again:").stdout, text)

    def test_special_values_find_what_usual_ones_miss(self):
        self.write("k.tl", "fn f(x: f32, y: Tensor<f32, [8]>) {\n  return isnan(y * x)\n}\n")
        text = self.failure("k.tl", "-tc", CC="cc -ffinite-math-only")
        self.assertIn("a mismatch, with infinities and NaNs", text)
        self.assertIn("in the C that tlc wrote, or its compiler", text)
        self.assertIn("k.tl:2:10: note", text)

    def test_what_is_printed_counts(self):
        self.write("k.tl", 'fn main() { print("one")\n print("left") }\n')
        text = self.failure("k.tl", "-tc", **self.spoiled("left", "right"))
        self.assertIn('the printed text is "right", but the interpreter gives "left"', text)

    def test_a_race(self):
        self.write(
            "k.tl",
            "fn f(y: ref Tensor<f32, [N]>, at: Tensor<i32, [N]>) {\n"
            "  parallel for i in 0..N { y[at[i]] = i }\n}\n",
        )
        self.assertRegex(self.failure("k.tl", "-tcpu"), "but the interpreter says\n.*k.tl:2:")

    def test_a_crash_and_a_hang(self):
        call = ("scale.tl", "-tc", "--sizes", "SIZE=3")
        crash = self.spoiled(r"return (tl_call\w*\()", r"__builtin_abort(); return \1")
        self.assertIn("a crash in the call at SIZE=3", self.failure(*call, **crash))
        hang = self.spoiled(
            r"return (tl_call\w*\()", rf"int raise(int); raise({signal.SIGALRM:d}); return \1"
        )
        self.assertIn("the call took more than 60 s", self.failure(*call, **hang))
        self.write("k.tl", f"{ALARM}fn f() {{ return raise({signal.SIGALRM:d}) }}\n")
        self.assertIn("the interpreter ran out of time", self.failure("k.tl", "-tcpu"))

    def test_the_clock_ends_a_wait(self):
        self.write("k.tl", "extern fn pause() -> i32\nfn f() { return pause() }\n")
        text = self.failure("k.tl", "-tcpu", "--timeout=0.05")
        self.assertRegex(text, "ran out of time|took more than 0.05 s")  # in whichever step

    def test_a_made_up_value_that_never_ends(self):
        self.write(
            "k.tl", f"{ALARM}fn f(n: i32) {{ if n == 0 {{ raise({signal.SIGVTALRM:d}) }} }}\n"
        )
        text = self.tlc("test", "k.tl", "-tcpu")
        self.assertIn("3 cases; 1 too slow for the interpreter", text)

    def test_expected_results(self):
        x = np.arange(5, dtype=np.float32)
        np.save(self.folder / "x.npy", x)
        np.save(self.folder / "y.npy", 3.0 * x.astype(np.float64))
        call = ("scale.tl", "-tcpu", "x=x.npy", "--expect", "y.npy")
        self.assertIn("ok    scale on cpu: 2 cases", self.tlc("test", *call, "--by-factor", "3"))
        text = self.failure(*call, "by_factor=2")
        self.assertIn("result[1] is 2, but the file has 3 (4 of 5 differ)", text)
        self.assertIn("it agrees with the interpreter", text)
        self.tlc("run", "linear.tl", *SIZES, "--out", "y.safetensors")
        self.tlc("test", "linear.tl", *SIZES, "-tref", "--expect", "y.safetensors")
        self.refuses(1, "absent.npy: error: ", "test", "linear.tl", *SIZES, "--expect=absent.npy")

    def test_the_largest_numbers_can_differ(self):
        self.write("k.tl", identity("f64"))
        np.save(self.folder / "x.npy", np.zeros(4))
        np.save(self.folder / "y.npy", np.full(4, 1e308))
        self.assertIn("4 of 4 differ", self.failure("k.tl", "-tref", "x=x.npy", "--expect=y.npy"))

    def test_refusals(self):
        self.refuses(2, "it needs --expect", "test", "linear.tl", "-tref")
        self.refuses(2, "--skip needs -t", "test", "linear.tl", "--skip=fuse")
        self.refuses(2, "has no parameter 'z'", "test", "linear.tl", "z=1")
        self.refuses(1, "is called 'Q'", "test", "linear.tl", "--sizes=Q=1")
        self.refuses(1, "is called 'Q'", "test", "linear.tl", "-DQ=1")


class Reducing(Faults):
    def attempt(self, *command, **how):
        """With a limit of its own, a reduction gives up no attempt on a busy machine."""
        patience = ["--timeout=100"] if command[:2] == (TLC, "reduce") else []
        return super().attempt(*command, *patience, **how)

    def test_a_mismatch(self):
        self.tlc("reduce", "chain.tl", "-tcpu", "-e", "chain", "--tolerance=0", "-DM=40")
        report = self.read("chain.reduced.tl")
        program = re.sub("#.*", "", report).strip()
        self.assertRegex(
            program,
            r"^fn chain\(\w+: Tensor<f32, \[[\w, ]+\]>\) \{\n  return tanh\([\w\[\]]+\)\n\}$",
        )
        self.assertIn("values first part in the pass 'legalize'", report)
        self.assertRegex(report, r"# Versions:\n#   tlc 0\.1\.0, LLVM \d")
        self.assertNotIn("tmp dir", report)
        self.assertIn("a mismatch", self.follow(report, "Command:").stdout)

    def test_an_internal_error_leads_to_a_report(self):
        self.write("c.c", "#include <stdlib.h>\nfloat brittle(float x) { abort(); return x; }\n")
        self.command("cc", "-shared", "-fPIC", "c.c", "-o", "c.so")
        self.write(
            "k.tl",
            "extern fn brittle(x: f32) -> f32\n"
            "fn f(x: Tensor<f32, [N]>) {\n  const y = exp(x)\n  return brittle(sum(y)) + 1\n}\n",
        )
        crash = self.attempt(TLC, "run", "k.tl", "-DN=100", "--link", "c.so")
        self.assertIn("this is a fault in tlc", crash.stderr)
        self.assertEqual(self.follow(crash.stderr, "to send, run").returncode, 0)
        report = self.read("k.reduced.tl")
        self.assertIn("fn f() {\n  return brittle(1)\n}\n", report)
        self.assertIn("a crash in", self.follow(report, "Command:").stdout)

    def test_a_message(self):
        self.write("k.tl", CHAIN.replace("bent + 1", "bent + sofmax(g)"))
        text = self.tlc("reduce", "k.tl", "--message", "function 'sofmax'", "-o", "small.tl")
        self.assertRegex(
            text, r"^fn chain\(\) \{\n  return sofmax\(\)\n\}\n\nWrote small.tl: 3 lines "
        )

    def test_a_refusal_by_tensix(self):
        self.write("k.tl", "fn f(x: Tensor<f32, [4]>, s: f64) {\n  return exp(x) * s + 1\n}\n")
        text = self.tlc("reduce", "k.tl", "-ttensix", "--message", "cannot pass 's'")
        self.assertIn("s: f64", text)
        self.assertNotIn("exp", text)

    def test_text_that_does_not_parse(self):
        self.write("k.tl", CHAIN.replace("y * 2", "y ? 2"))
        self.assertRegex(self.tlc("reduce", "k.tl", "--message", "'?'"), r"^  return y \? 2\n\n")

    def test_a_command_without_a_shell(self):
        self.tlc("reduce", "chain.tl", "--command", "grep -q 'shifted\\[m] \\* g' {}")
        self.assertIn("\nfn chain() {\n  return shifted[m] * g\n}\n", self.read("chain.reduced.tl"))
        self.assertIn(
            "grep -q 'shifted\\[m] \\* g' chain.reduced.tl", self.read("chain.reduced.tl")
        )
        self.refuses(2, "no shell runs the command", "reduce", "chain.tl", "--command", "a | b")
        self.refuses(1, "must exit with 0", "reduce", "chain.tl", "--command", "false")
        self.refuses(1, "absent: error: cannot run", "reduce", "chain.tl", "--command", "absent")

    def test_an_interrupt_keeps_the_smallest_so_far(self):
        self.write("slow.sh", 'grep -q unrelated "$1" || { echo >fifo; sleep 60; }\n')
        self.command("mkfifo", "fifo")
        words = [TLC, "reduce", "chain.tl", "--command", "sh slow.sh", "--timeout=100"]
        with subprocess.Popen(words, cwd=self.folder, stdout=subprocess.PIPE, text=True) as reducer:
            self.read("fifo")
            reducer.send_signal(signal.SIGINT)
            self.assertIn("and an interrupt", reducer.communicate(timeout=50)[0])
        self.assertEqual(reducer.returncode, 0)
        self.assertIn("fn unrelated", self.read("chain.reduced.tl"))

    def test_refusals(self):
        self.refuses(1, "found no crash, mismatch or hang", "reduce", "scale.tl", "-tcpu")
        self.refuses(1, "found no crash", "reduce", "scale.tl", "--triple=aarch64-linux-gnu")
        self.refuses(1, "tlc did not write", "reduce", "scale.tl", "-o", "linear.tl")
        self.refuses(2, "also an input", "reduce", "scale.tl", "-o", "scale.tl")
