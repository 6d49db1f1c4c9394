"""Runs a program on the Tensix simulator, for the chip and the release of its settings."""

import re
import sys
import tempfile
from pathlib import Path

from batch import Tools
from case import BLOCK_FLOATS, ENTRY, Case
from elements import encode
from judge import Fault, Outcome, Stored, misfit
from syntax import KERNEL

sys.path.append(str(Path(__file__).parents[1] / "cases"))
import tensors

LIMIT = "limit"  # the kind of a fault that is none
# Each error that the manual warns of, with what a program must hold to deserve it.
STATED_LIMITS = {
    r"tensix cannot call '\w+': its cores": "extern fn",
    r"tensix cannot pass '\w+' as an f64": ": f64",
    r"tensix cannot (size a result at run time|let data decide)": "",
    r"this needs \d+ bytes of L1": " by ",
    "tensix cannot fit this loop's tiles in L1": "parallel for",
    "was never written": "bitcast(",  # which can make the bits that mark unwritten memory
}


def is_past_a_limit(case: Case, error: str) -> bool:
    return any(
        cause in case.text and re.search(rf"error: .*{message}", error)
        for message, cause in STATED_LIMITS.items()
    )


def machine_options(case: Case) -> list[str]:
    settings = case.settings
    given = {"chip": settings.tensix, "metalium": settings.metalium, "cores": settings.cores}
    chosen = [word for name, value in given.items() if value for word in (f"--{name}", value)]
    skipped = [f"--skip={name}" for name in settings.skip.split(",") if name]
    return ["-t", "tensix", "-e", ENTRY, *chosen, *skipped]


def with_block_floats(case: Case) -> str:
    text = case.text
    for name, sample in case.inputs.items():
        if sample in BLOCK_FLOATS:
            text = re.sub(rf"\b{name}: Tensor<f32", f"{name}: Tensor<{sample}", text)
    return text


def simulate(tools: Tools, case: Case, source: Path, options: list[str]) -> Outcome:
    (arguments,), (expected,) = case.arguments, case.expected
    inputs, outputs = source.with_name("i.safetensors"), source.with_name("o.safetensors")
    given = {name: tensors.Tensor.of(x.low, x.kind) for name, x in arguments.items() if x.shape}
    tensors.write_safetensors(inputs, given)
    scalars = [f"{name}={x.low}".lower() for name, x in arguments.items() if not x.shape]
    files: list[str | Path] = [
        "--in",
        inputs,
        "--out",
        outputs,
        f"--seed={case.settings.threads or 0}",
    ]
    done = tools.tlc("run", source, *options, *files, *scalars)
    if done.returncode:
        return Outcome(error=done.stderr[:2000] or f"exit status {done.returncode}")
    results = tensors.read_safetensors(outputs)
    names = [] if isinstance(expected, str) else case.output_names(len(expected))
    found = [results[name] for name in names]
    return Outcome([Stored(x.dtype, x.stored.shape, encode(x.values(), x.dtype)) for x in found])


def run_on_tensix(tools: Tools, case: Case) -> Fault | None:
    with tempfile.TemporaryDirectory(prefix="tlc-fuzz-") as folder:
        source, printed = Path(folder, "p.tl"), Path(folder, "printed.tl")
        source.write_text(with_block_floats(case))
        options = machine_options(case)
        if KERNEL.search(case.text):  # which the harness cannot run
            outcome = simulate(tools, case, source, ["-t", "ref", "-e", ENTRY])
            if found := misfit(case, outcome, case.expected[0]):
                return Fault("ref", *found)
        outcome = simulate(tools, case, source, options)
        if is_past_a_limit(case, outcome.error or ""):
            return Fault("tensix", LIMIT, outcome.error or "")
        if found := misfit(case, outcome, case.expected[0]):
            return Fault("tensix", *found)
        if not case.settings.reprint or outcome.error:
            return None
        sizes = [f"-D{name}={size}" for name, size in case.sizes[0].items()]
        done = tools.tlc(source, *options, *sizes, "--emit", "tl", "-o", printed)
        if done.returncode:
            return Fault("reprint", "failed", done.stderr)
        found = misfit(case, simulate(tools, case, printed, options), case.expected[0])
        return Fault("reprint", *found) if found else None
