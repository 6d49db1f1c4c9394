"""Index arithmetic that wraps round an i64 never lets a subscript out of its tensor."""

import numpy as np
from support import TlcTest

MOST, LEAST, QUARTER = 2**63 - 1, -(2**63), 2**62
X = "x: Tensor<f32, [N]>"
OUTSIDE, OVERFLOWS = "is out of range for 'x'", "overflows an i64"

# Each has a call that wraps, its error, and then an ordinary call and its result, on [1, 2, 3, 4].
PROGRAMS = {
    f"fn f({X}, n: i64) {{ return if n >= 0 && n + 1 <= N {{ x[n] }} else {{ 0.0 }} }}": (
        (f"n={MOST}", OUTSIDE),
        ("n=3", 4),
        (f"n={MOST - 1}", 0),
    ),
    f"fn f({X}, m: i64) {{\n  var n = 0\n  while n == 0 {{ n = m }}\n"
    "  return if n >= 0 && n + 1 < N { x[n + 1] } else { 0.0 } }": (
        (f"m={MOST}", OUTSIDE),
        ("m=1", 3),
    ),
    f"fn f({X}, n: i64) {{ return sum(i in 0..N) if i >= n {{ x[i - n] }} else {{ 0.0 }} }}": (
        (f"n={LEAST}", OUTSIDE),
        ("n=2", 3),
        (f"n={MOST}", 0),
    ),
    f"fn f({X}, p: i64, n: i64) {{\n"
    "  return if p >= 0 && n >= 0 && p + n <= N { sum(x[p:p + n]) } else { 0.0 } }": (
        (f"p={MOST} n=2", OUTSIDE),
        ("p=1 n=2", 5),
    ),
    f"fn f({X}, n: i64) {{\n  var y: Tensor<f32, [N]>\n"
    "  for i in 0..N { if i >= n && i - n < N { y[i] = x[i - n] } }\n  return sum(y) }": (
        (f"n={LEAST}", OUTSIDE),
        ("n=1", 6),
    ),
    "fn count(x) { var c = 0; for i in 0..len(x) { if x[i] > 0 { c += 1 } }; return c }\n"
    f"fn f({X}, n: i64) {{\n"
    "  return if n >= 0 && n + 1 <= N && count(x) - 1 > 0 { x[n] } else { 0.0 } }": (
        (f"n={MOST}", OUTSIDE),
        ("n=1", 2),
    ),
    f"fn f({X}, s: i64) {{ return sum(i in 0..N + 1) x[i * max(s, 0)] }}": (
        (f"s={QUARTER}", OVERFLOWS),
        ("s=0", 5),
    ),
    f"fn f({X}, n: i64, s: i64) {{ return sum(i in 0..n) x[i * max(s, 0)] }}": (
        (f"n=5 s={QUARTER}", OVERFLOWS),
        (f"n=1 s={MOST}", 1),
    ),
    f"fn f({X}, r: i64, c: i64) {{ return reshape(x, [r, c])[r - 1, c - 1] }}": (
        (f"r={QUARTER + 1} c=4", OVERFLOWS),
        ("r=2 c=2", 4),
    ),
    "fn f(r: i64, c: i64, x: Tensor<f32, [r * c]>) { return sum(x) }": (
        (f"r={QUARTER + 1} c=4", OVERFLOWS),
        ("r=1 c=4", 10),
    ),
    "fn f(x: Tensor<f32, [r * c]>, r: i64, c: i64) { return sum(x) }": (
        (f"r={QUARTER + 1} c=4", OVERFLOWS),
        ("r=4 c=1", 10),
    ),
    f"fn f({X}, n: i64) {{\n  var y: Tensor<f32, [4 * n]>\n  y[:N] = x\n  return sum(y) }}": (
        (f"n={QUARTER + 1}", OVERFLOWS),
        ("n=2", 10),
    ),
}


class Overflow(TlcTest):
    def test_each_program(self):
        np.save(self.folder / "x.npy", np.float32([1, 2, 3, 4]))
        for source, ((wraps, error), *sound) in PROGRAMS.items():
            self.write("k.tl", source)
            for target in "ref", "cpu":
                with self.subTest(source, target=target):
                    call = ("run", "k.tl", "-t", target, "x=x.npy")
                    self.refuses(1, error, *call, *wraps.split())
                    for arguments, result in sound:
                        self.assertIn(f"= {result}.0\n", self.tlc(*call, *arguments.split()))
