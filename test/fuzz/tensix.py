"""Runs a program on the Tensix simulator, whose own precision needs a plain tolerance."""

import sys
import tempfile
from pathlib import Path

from batch import Tools
from case import ENTRY, Case
from judge import Fault

sys.path.append(str(Path(__file__).parents[1] / "cases"))
import tensors

PRECISION = 2 * tensors.TENSIX_PRECISION


def run_on_tensix(tools: Tools, case: Case) -> Fault | None:
    (arguments,), (expected,) = case.arguments, case.expected
    assert not isinstance(expected, str)
    given = {name: tensors.Tensor.of(x.low, x.kind) for name, x in arguments.items() if x.shape}
    scalars = [f"{name}={x.low}" for name, x in arguments.items() if not x.shape]
    with tempfile.TemporaryDirectory(prefix="tlc-fuzz-") as folder:
        source, inputs, outputs = (
            Path(folder, n) for n in ("p.tl", "i.safetensors", "o.safetensors")
        )
        source.write_text(case.text)
        tensors.write_safetensors(inputs, given)
        done = tools.tlc(
            "run", source, "-t", "tensix", "-e", ENTRY, "--in", inputs, "--out", outputs, *scalars
        )
        if done.returncode:
            return Fault("tensix", "failed", done.stderr[:2000])
        results = tensors.read_safetensors(outputs)
    for name, value in zip(case.output_names(len(expected)), expected, strict=True):
        if problem := tensors.difference(name, results[name], value.low, PRECISION):
            return Fault("tensix", "wrong", problem)
    return None
