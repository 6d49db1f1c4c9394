"""The checks that judge tlc must be able to fail: the case runner's, and the demo's."""

import sys

import numpy as np
from support import BUILD, ROOT, TLC, TlcTest
from tensors import Tensor, write_safetensors

DOUBLE = """# sizes: N=3
# targets: cpu
fn double(x: Tensor<f32, [N]>) -> Tensor<f32, [N]> {
  return x + x
}
"""
RIGHT = "# expect: result = 2 * x\n"
MISSPELT = DOUBLE.replace("x + x", "x + oops")


class CaseRunner(TlcTest):
    def verdict(self, text):
        self.write("case.tl", text)
        return self.attempt(sys.executable, ROOT / "test/cases/run.py", "--tlc", TLC, "case.tl")

    def test_true_claims_pass(self):
        claims = "# dumps\n# stats cpu: scratch_bytes == 0\n# after check: 1 times (function\n"
        self.assertEqual(
            self.verdict(RIGHT + claims + DOUBLE).stdout, "cases: 2 runs passed, 0 failed\n"
        )
        self.assertEqual(self.verdict(MISSPELT.replace("oops", "oops # error: oops")).returncode, 0)

    def test_false_claims_fail(self):
        for text, message in {
            DOUBLE: "has no `expect`",
            "# expect: result = 2.001 * x\n" + DOUBLE: "3 of 3 elements are off",
            "# expect: result = 2 * x[:1]\n" + DOUBLE: "has the shape",
            "# expect: y = 2 * x\n" + DOUBLE: "assign no result",
            "# stats cpu: scratch_bytes < 0\n" + RIGHT + DOUBLE: "is false",
            "# stats c: scratch_bytes < 0\n" + RIGHT + DOUBLE: "does not run on",
            "# after check: lacks (function\n" + DOUBLE: "1 times",
            "# after check: has (matmul\n" + DOUBLE: "0 times",
            "# error: oops\n" + MISSPELT: "line 1 should fail",
            MISSPELT.replace("oops", "oops # error: zebra"): "line 4 should fail",
        }.items():
            with self.subTest(message):
                outcome = self.verdict(text)
                self.assertEqual(outcome.returncode, 1)
                self.assertIn(message, outcome.stdout)


class Demo(TlcTest):
    def test_agree(self):
        def status(values):
            for name, stored in ("a", values), ("b", [0, 1, 2]):
                write_safetensors(self.folder / name, {"result": Tensor.of(stored, "f32")})
            return self.attempt(BUILD / "demo/agree", "a", "b", "1e-2").returncode

        candidates = [0, 1, 2.01], [0, 1, 2.1], [np.nan, 1, 2], [0, 1]
        self.assertEqual([status(values) for values in candidates], [0, 1, 1, 1])
