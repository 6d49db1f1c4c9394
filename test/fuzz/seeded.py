"""Shows that the fuzzer can fail. First tlc gets programs with one small fault each, while the
oracle gets the right ones. Then each pass in turn makes a mistake, and has to get the blame."""

from batch import Tools, run_batch
from case import Case

TEMPLATE = """# sizes: M=9 N=67
# inputs: s=special n=special
fn fuzz(x: Tensor<f32, [M, N]>, s: Tensor<f32, [M, N]>, n: Tensor<i64, [M, N]>) -> {} {{
  return {}
}}
"""
MATRIX, VECTOR = "Tensor<f32, [M, N]>", "Tensor<f32, [M]>"
CAUSAL = "softmax(where(iota(N) {} iota(M)[:, new] + 40, x, -inf))"
# The result's type, the right formula and the wrong one.
FAULTS = {
    "a rounding that is lost": (MATRIX, "(x as f16) * 2", "x * 2"),
    "a function that is 16 ULP off": (MATRIX, "exp(x)", "exp(x) * 1.000002"),
    "an approximation": (MATRIX, "gelu(x)", "gelu_tanh(x)"),
    "a sum that misses its tail": (VECTOR, "sum(x, axis=1)", "sum(x[:, 0:N - 1], axis=1)"),
    "a product in half precision": (VECTOR, "x @ x[0]", "(x as f16) @ x[0]"),
    "a mask that is off by one": (MATRIX, CAUSAL.format("<="), CAUSAL.format("<")),
    "a small value that is flushed": (MATRIX, "exp(x * 9)", "exp(x * 9) + 1 - 1"),
    "a NaN that is dropped": (MATRIX, "max(s, 0)", "where(s > 0, s, 0)"),
    "a tie that is rounded away": (MATRIX, "round(s)", "trunc(s + sign(s) * 0.5)"),
    "an integer through a float": ("Tensor<i64, [M, N]>", "n / 3", "floor(n as f64 / 3) as i64"),
    "a read out of range": (VECTOR, "x[:, N - 1]", "x[:, (n[0, 0] & 1) + N]"),
}
# No operation here is idle, so any mistake shows.
FOR_PASSES = """# settings: interpret_only=yes faulty={}
fn fuzz(x: Tensor<f32, [4, 32]>, y: Tensor<f32, [4, 32]>) -> Tensor<f32, [4, 32]> {{
  return (x - y) * (x + 2) - y * y
}}
"""


def catches_faulty_passes(tools: Tools) -> bool:
    names = tools.listed("required") + tools.listed("optional")
    verdicts = run_batch(tools, [Case(FOR_PASSES.format(name)) for name in names])
    problems = [
        f"FAIL a mistake in {name} is not laid at its door: {fault}"
        for name, (fault, _) in zip(names, verdicts, strict=True)
        if not fault or fault.kind != "wrong" or fault.stage.split()[0] != name
    ]
    print("\n".join(problems) or f"the fuzzer blames each of {len(names)} passes for its mistake")
    return not problems


def catches_seeded_faults(tools: Tools) -> bool:
    cases = [Case(TEMPLATE.format(result, right)) for result, right, _ in FAULTS.values()]
    wrong = [TEMPLATE.format(result, formula) for result, _, formula in FAULTS.values()]
    verdicts = run_batch(tools, cases * 2, [case.text for case in cases] + wrong)
    problems = []
    for name, (alarm, _), (fault, _) in zip(FAULTS, verdicts, verdicts[len(cases) :], strict=False):
        if alarm:
            problems.append(f"FAIL without {name}, a false alarm: {alarm}")
        if not fault or fault.kind not in ("wrong", "failed"):
            problems.append(f"FAIL {name} is not caught: {fault}")
    print("\n".join(problems) or f"the fuzzer catches {len(FAULTS)} seeded faults")
    return not problems
