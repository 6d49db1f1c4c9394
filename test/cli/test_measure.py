"""tlc bench, tlc profile on the CPU, and --time-passes. No test asserts a time."""

import json

import numpy as np
from support import SIZES, TLC, TlcTest

# Each with the float operations and the bytes of one call at M=10, N=6.
COUNTED = {
    "fn f(x: Tensor<f32, [M, N]>, w: Tensor<f32, [N, N]>) { return relu(x @ w) }": (
        2 * 10 * 6 * 6 + 60,
        4 * (60 + 36 + 60),
    ),
    "fn f(table: Tensor<bf16, [1000, N]>, ids: Tensor<i32, [M]>) {\n"
    "  var y: Tensor<bf16, [M, N]>\n  y[i, j] = table[ids[i], j]\n  return y }": (
        0,
        2 * 60 + 4 * 10 + 2 * 60,
    ),
    "fn f(cache: ref Tensor<f64, [M, N]>, row: Tensor<f64, [N]>) { cache[3] = row * 2 }": (
        6,
        8 * (6 + 6),
    ),
    "fn f(x: ref Tensor<f32, [M, N]>) {\n"
    "  for m in 0..M by 4 { for i in 0..m.end { x[m] += 1 } } }": (
        6 * (4 * 4 + 4 * 8 + 2 * 10),
        4 * 2 * 60,
    ),
}
ONCE = """fn once(calls: ref Tensor<i32, [1]>, x: f32) -> string {
  assert(calls[0] == 7, "called on its own result")
  calls[0] += 1
  var y = x
  while y < 100 { y *= 2 }
  print("noise")
  return str(y)
}
"""


class Bench(TlcTest):
    def bench(self, *words):
        text = self.tlc("bench", *words, "--budget=0.01", "--threads=1", "--stats=s.json")
        return text, json.loads(self.read("s.json"))

    def test_the_figures_agree_with_one_another(self):
        text, s = self.bench("linear.tl", "--sizes", "M=64,K=32,N=16")
        self.assertRegex(
            text, rf"^linear on cpu, 1 thread: {s['calls']} calls\n  median +[\d.]+ .?s"
        )
        times = [s[f"{k}_seconds"] for k in ("least", "lower_quartile", "median", "upper_quartile")]
        self.assertEqual(times, sorted(times))
        self.assertGreater(times[0], 0)
        roofs = s["flops"] / s["peak_flops_per_second"], s["bytes"] / s["peak_bytes_per_second"]
        self.assertAlmostEqual(s["roofline_share"], max(roofs) / s["median_seconds"])
        self.assertRegex(text, r"arithmetic +[\d.]+ GFLOP/s, of [\d.]+ .*; 67.6 kFLOP a call")
        self.assertRegex(text, r"memory +[\d.]+ GB/s, of [\d.]+ .*; 14.4 kB a call")
        self.assertIn(f"roofline    {100 * s['roofline_share']:.0f}%, bound by ", text)

    def test_work_is_counted_from_the_source(self):
        for source, counts in COUNTED.items():
            with self.subTest(source):
                self.write("f.tl", source)
                _, s = self.bench("f.tl", "--sizes=M=10,N=6")
                self.assertEqual((s["flops"], s["bytes"]), counts)
                self.assertFalse(s["counts_are_partial"])

    def test_each_call_starts_afresh_and_prints_nothing(self):
        self.write("once.tl", ONCE)
        np.save(self.folder / "calls.npy", np.int32([7]))
        text, s = self.bench("once.tl", "calls=calls.npy", "x=1", "-t", "c")
        self.assertNotIn("noise", text)
        self.assertIn("is not counted", text)
        self.assertTrue(s["counts_are_partial"])
        np.save(self.folder / "calls.npy", np.int32([8]))
        self.refuses(1, "once.tl:2:3: error: ", "bench", "once.tl", "calls=calls.npy", "x=1")

    def test_refusals(self):
        self.refuses(2, "it is for -t cpu and c", "bench", "linear.tl", "-t", "tensix")
        for budget in "0", "-1", "nan", "1,5", "1e9":
            self.refuses(2, "needs a number of seconds", "bench", "linear.tl", "--budget", budget)
        self.refuses(2, "as in M=4,N=8", "bench", "linear.tl", "--sizes", "M=4,N")
        self.refuses(1, "did you mean 'SIZE'?", "bench", "scale.tl", "--sizes", "SIZ=4")
        np.save(self.folder / "x.npy", np.float32([1, 2]))
        self.refuses(1, "the arguments make it 2", "run", "scale.tl", "x=x.npy", "--sizes=SIZE=3")

    def test_another_command_s_option_is_free_for_a_parameter(self):
        self.write("f.tl", "fn f(budget: i32) { return budget + 1 }")
        self.assertIn("42", self.tlc("run", "f.tl", "-t", "ref", "--budget", "41"))


class TimePasses(TlcTest):
    def test_each_pass_has_a_row_and_they_add_up(self):
        table = self.command(TLC, "linear.tl", *SIZES, "-o", "k.o", "--time-passes").stderr
        times = {row.split()[0]: float(row.split()[1]) for row in table.splitlines()[1:]}
        total = times.pop("total")
        self.assertAlmostEqual(sum(times.values()), total, delta=0.01 * len(times))
        self.assertGreater(times["emit"], 0)
        del times["verify"]
        self.assertEqual(list(times), [*self.tlc("--list-passes").split(), "emit"])


# The work is so lopsided that no noise can reorder the lines.
LOPSIDED = """import "slow é.tl"
extern fn cbrt(x: f64) -> f64
fn f(x: Tensor<f32, [64]>, turns: i64, roots: i64) {
  var y = x + 1
  for i in 0..turns { y = slow(y) }
  var z = y[0] as f64
  for i in 0..roots { z = cbrt(z) + 2 }
  return (y, z)
}
"""


class Profile(TlcTest):
    def dearest(self, *words):
        self.write("k.tl", LOPSIDED)
        self.write(
            "slow é.tl",
            "fn slow(v) {\n  var w = v\n  for k in 0..50 { w = tanh(w) }\n  return w\n}\n",
        )
        text = self.tlc("profile", "k.tl", *words, "--budget=0.2", "--stats=s.json")
        s = json.loads(self.read("s.json"))
        others = sum(s[f"{kind}_samples"] for kind in ("waiting", "runtime", "unplaced"))
        self.assertEqual(sum(line["samples"] for line in s["lines"]) + others, s["samples"])
        first = s["lines"][0]
        self.assertRegex(text.splitlines()[1], rf"% .*s  {first['file']}:{first['line']} +for ")
        return first["file"], first["line"]

    def test_time_by_line(self):
        for target in "cpu", "c":
            with self.subTest(target):
                self.assertEqual(
                    self.dearest("-t", target, "turns=99", "roots=1"), ("slow é.tl", 3)
                )
                self.assertEqual(self.dearest("-t", target, "turns=0", "roots=9999"), ("k.tl", 7))

    def test_line_tables_for_other_tools(self):
        self.tlc("linear.tl", "-g", "-o", "k.so")
        self.assertRegex(self.command("objdump", "-WL", "k.so").stdout, r"linear.tl +4 +0x")
        self.tlc("linear.tl", "-g", "-tc", "-o", "k.c")
        self.assertIn('#line 4 "linear.tl"', self.read("k.c"))

    def test_refusals(self):
        self.refuses(2, "--html does not apply to -t cpu", "profile", "linear.tl", "--html=p.html")
        call = ("profile", "linear.tl", "--sizes=M=99,K=99,N=99", "--budget=0.05")
        self.refuses(1, "absent: error: cannot run", *call, ADDR2LINE="absent")

    def test_a_product_keeps_its_line_when_fused(self):
        self.write(
            "k.tl",
            "fn f(x: Tensor<f32, [M, 999]>, w: Tensor<f32, [999, 64]>) {\n"
            "  const y = x @ w\n  return relu(y)\n}\n",
        )
        for rows in 2, 96:
            ir = self.tlc("k.tl", f"-DM={rows}", "--emit=sx")
            self.assertRegex(ir, r"\(for @2:\d+\s+\(carry")
