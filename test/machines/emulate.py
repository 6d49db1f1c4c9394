#!/usr/bin/python3
"""Runs cases on other CPUs, under qemu-user. Each is built once for a family's list of CPUs, and
must pick its own code on each model. Cases that take strings or scalars are passed over."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cases"))

import numpy as np
from cases import Case, CaseError
from run import Job, jobs_for, require_success
from tensors import Tensor, storage_of

BUILD = Path(os.environ.get("TLC_BUILD", "build"))
# tlc's name for a CPU, and qemu's for the least that can run its code.
FAMILIES = {
    "aarch64": {"generic": "cortex-a53", "neoverse-n1": "neoverse-n1", "neoverse-v1": "max"},
    "x86_64": {"x86-64": "qemu64", "haswell": "Haswell"},
}
CODES = {"i": 0, "u": 1, "f": 2, "bf": 4, "bool": 6, "f8e4m3": 10, "f8e5m2": 12}
HEADER_WORDS = 12

Parameters = list[dict[str, Any]]


def checked(*command: str | Path) -> str:
    outcome = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False)
    require_success(outcome)
    return outcome.stdout


def encoded(parameters: Parameters, tensors: dict[str, Tensor]) -> Iterator[bytes]:
    for parameter in parameters:
        dtype, header = parameter["type"], np.zeros(HEADER_WORDS, np.int64)
        code = CODES[dtype if dtype in CODES else dtype.rstrip("0123456789")]
        header[:4] = code, 8 * storage_of(dtype).itemsize, parameter["rank"], -1
        data = b""
        if parameter["role"] != "result":
            stored = tensors[parameter["name"]].stored
            data = stored.tobytes()
            header[3 : 4 + stored.ndim] = len(data), *stored.shape
        yield header.tobytes() + data


def decoded(parameters: Parameters, data: bytes) -> Iterator[tuple[str, Tensor]]:
    for parameter in parameters:
        _, _, rank, size, *shape = np.frombuffer(data, np.int64, HEADER_WORDS)
        data = data[8 * HEADER_WORDS :]
        flat = np.frombuffer(data[:size], storage_of(parameter["type"]))
        yield parameter["name"], Tensor(parameter["type"], flat.reshape(shape[:rank]))
        data = data[size:]


def build(job: Job, family: str, cpus: str, entry: str, folder: Path, *options: str) -> Path:
    """A program that calls the case. `options` are the C compiler's."""
    code, program = folder / ("case.c" if job.target == "c" else "case.o"), folder / "case"
    machine = ["--triple", f"{family}-linux-gnu", *(["--cpu", cpus] if cpus else [])]
    flags = ["-t", job.target, *machine, *job.compile_flags(), "--packed", "-e", entry]
    checked(job.tlc, job.case.path, *flags, "-o", code)
    compiler = [f"{family}-linux-gnu-gcc", "-O1", "-Wall", "-Wextra", "-Werror", *options]
    if job.target == "c":
        checked(*compiler, f"-I{BUILD}/include", "-c", code, "-o", code := folder / "case.o")
    rest = [BUILD / f"machines/{family}-{name}.o" for name in ("call", "runtime")]
    alias = f"-Wl,--defsym,entry=packed_{entry}"
    checked(compiler[0], "-static", code, *rest, alias, "-lm", "-o", program)
    return program


def emulate(
    family: str, model: str, program: Path, given: bytes
) -> subprocess.CompletedProcess[bytes]:
    command = [f"qemu-{family}", "-cpu", model, str(program)]
    return subprocess.run(command, input=given, capture_output=True, timeout=300, check=False)


def entry_of(job: Job) -> dict[str, Any]:
    described = checked(job.tlc, job.case.path, *job.source_flags(), "--emit", "json")
    entry: dict[str, Any] = json.loads(described)["entries"][-1]
    return entry


def check(job: Job, family: str, folder: Path) -> bool:
    """False for a case that cannot be called this way."""
    call, entry = job.case.call(job.target, job.sizes), entry_of(job)
    parameters = entry["parameters"]
    if any(
        p["type"] == "string" or (p["role"] != "result" and p["name"] not in call.tensors)
        for p in parameters
    ):
        return False
    program = build(job, family, ",".join(FAMILIES[family]), entry["name"], folder)
    given = b"".join(encoded(parameters, call.tensors))
    expected = job.case.expected(job.target, call)
    for model in FAMILIES[family].values():
        outcome = emulate(family, model, program, given)
        if outcome.returncode:
            raise CaseError(f"on {model}: status {outcome.returncode}: {outcome.stderr[-400:]!r}")
        job.compare(dict(decoded(parameters, outcome.stdout)), expected, f"on {model}: ")
    return True


def attempt(job: Job, family: str) -> bool | str:
    try:
        with tempfile.TemporaryDirectory() as folder, np.errstate(all="ignore"):
            return check(job, family, Path(folder))
    except CaseError as error:
        return f"FAIL {job} for {family}: {error}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="cases")
    parser.add_argument("-t", "--target", choices=["cpu", "c"], default="cpu")
    parser.add_argument("-f", "--family", action="append", choices=FAMILIES)
    parser.add_argument("--all-sizes", action="store_true", help="and not only the first set")
    options = parser.parse_args()
    work = [
        (job, family)
        for case in map(Case, options.paths)
        if case.lines("expect") and not case.errors
        for job in jobs_for(str(BUILD / "tlc"), case, reprints_all=False)
        if job.target == options.target and (job.first or options.all_sizes)
        for family in options.family or FAMILIES
    ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        reports = list(pool.map(lambda pair: attempt(*pair), work))
    failures = [report for report in reports if isinstance(report, str)]
    print(*failures, f"machines: {reports.count(True)} passed, {len(failures)} failed", sep="\n")
    return 1 if failures or True not in reports else 0


if __name__ == "__main__":
    sys.exit(main())
