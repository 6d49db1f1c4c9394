#!/usr/bin/python3
"""Runs .tl cases through tlc, and compares the results with NumPy's.

The last function of a case is its entry point. Its comments say what to test:

  # sizes: M=64 K=96 | M=1 K=33   a run for each set; on cpu, a second with the sizes fixed by -D
  # input: x = ...                Python, with np, rng and the sizes; by default a normal sample
  # expect: result = ...          Python, on the inputs widened to f64; assigns each output
  # targets: ref cpu c tensix     all four by default
  # tolerance: 4                  a factor on the allowed error
  # flags: -D T=f32               more options; `# flags tensix:` is for that target alone
  # stats tensix: launches == 1   Python, on the --stats figures of the first set of sizes
  # dumps                         each --dump-ir file must run again: on its own target to the same
                                  bits, and on ref to the expected result
  # after fuse: has TEXT          or `lacks TEXT`, or `2 times TEXT`: in the IR after that pass, on
                                  cpu (on tensix, if the case runs there and not on cpu)
  # explains: RULE !RULE          --explain has a remark of each rule, and none of one after a `!`;
                                  on the same target as `after`
  ... # error: WORD               on a faulty line: exit status 1, citing the line and the word

The first run on cpu is repeated with the source that `--emit tl` prints for the case. On c, only
the first run of a case in the folder cpu is compiled with optimisation.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cases import TARGETS, Call, Case, CaseError, Sizes
from tensors import (
    PRECISION,
    TENSIX_PRECISION,
    Array,
    Tensor,
    difference,
    read_safetensors,
    write_safetensors,
)

QUICK_CC = Path(__file__).resolve().with_name("quick-cc")
TIME_LIMIT_SECONDS = 300
TENSIX_LEVEL = re.compile(r"\(level (dataflow|tensix)\)")

Outcome = subprocess.CompletedProcess[str]


def size_defines(sizes: Sizes) -> list[str]:
    return [f"-D{name}={size}" for name, size in sizes.items()]


def require_success(outcome: Outcome) -> None:
    if outcome.returncode != 0:
        command = shlex.join(outcome.args)
        raise CaseError(f"exit status {outcome.returncode} from {command}\n{outcome.stderr[:2000]}")


@dataclass(frozen=True)
class Job:
    """A case on one target, with one set of sizes."""

    tlc: str
    case: Case
    target: str
    sizes: Sizes
    fixed: bool  # by -D, as well as by the arguments
    first: bool  # also checks what is checked once for each target
    reprints: bool  # and runs what --emit tl gives

    def __str__(self) -> str:
        sizes = [word if self.fixed else word[2:] for word in size_defines(self.sizes)]
        return " ".join([str(self.case.path), "-t", self.target, *sizes])

    def invoke(self, *words: str | Path) -> Outcome:
        return subprocess.run(
            [self.tlc, *map(str, words)],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=os.environ | self.c_compiler(),
            timeout=TIME_LIMIT_SECONDS,
            check=False,
        )

    def c_compiler(self) -> dict[str, str]:
        if self.target != "c" or (self.first and self.case.path.parent.name == "cpu"):
            return {}
        return {"QUICK_CC": os.environ.get("CC", "cc"), "CC": str(QUICK_CC)}

    def source_flags(self) -> list[str]:
        """The options that only a program before `check` takes."""
        entry = ["-e", self.case.entry] if self.case.entry else []
        return entry + self.case.flags(self.target)[0] + size_defines(self.sizes) * self.fixed

    def compile_flags(self) -> list[str]:
        """For a command that has no arguments to take sizes from."""
        sizes = size_defines(self.sizes) if self.target == "tensix" else []
        return self.source_flags() + self.case.flags(self.target)[1] + sizes

    def run(self, folder: Path, call: Call, file: Path, target: str, flags: list[str]) -> Outcome:
        (folder / "out.safetensors").unlink(missing_ok=True)
        options = ["-t", target, "--threads", "2", *flags]
        options += self.case.flags(target)[1] if target == self.target else []
        options += ["--in", f"{folder}/in.safetensors", "--out", f"{folder}/out.safetensors"]
        return self.invoke("run", file, *call.scalars, *options)

    def results(self, folder: Path, outcome: Outcome) -> dict[str, Tensor]:
        require_success(outcome)
        return read_safetensors(folder / "out.safetensors")

    def compare(self, results: dict[str, Tensor], expected: dict[str, Array], how: str) -> None:
        for name, values in expected.items():
            if name not in results:
                raise CaseError(f"{how}there is no output {name!r} among {list(results)}")
            tensor = results[name]
            usual = TENSIX_PRECISION if self.target == "tensix" else PRECISION.get(tensor.dtype, 0)
            if problem := difference(name, tensor, values, usual * self.case.tolerance):
                raise CaseError(how + problem)

    def check_errors(self, folder: Path, outcome: Outcome) -> None:
        # The excerpts of source are left out: they hold the very words that are wanted.
        messages = re.sub(r"^ *\d* \|.*$", "", outcome.stderr, flags=re.M)
        causes = messages.replace(str(self.case.path), "")
        for line, word in self.case.errors:
            cited = f"{self.case.path}:{line}:" in messages
            named = re.search(rf"(?<!\w){re.escape(word)}(?!\w)", causes, re.I)
            if outcome.returncode != 1 or not cited or not named:
                raise CaseError(
                    f"line {line} should fail with {word!r}, but the exit status is "
                    f"{outcome.returncode}\n{outcome.stderr[:2000]}"
                )
        if left := [path.name for path in folder.iterdir() if path.name != "in.safetensors"]:
            raise CaseError(f"the failure left {left} behind")

    def check_stats(self, folder: Path, call: Call) -> None:
        figures = json.loads((folder / "stats.json").read_text())
        figures["input_bytes"] = sum(tensor.stored.nbytes for tensor in call.tensors.values())
        for claim in self.case.lines(f"stats {self.target}"):
            if not eval(claim, self.sizes | figures):
                raise CaseError(f"`{claim}` is false of {figures}")

    def check_dumps(
        self, folder: Path, call: Call, original: dict[str, Tensor], expected: dict[str, Array]
    ) -> None:
        dumps = sorted((folder / "ir").glob("*.sx"))
        passes = self.invoke("--list-passes", "-t", self.target).stdout.split()
        if [dump.name for dump in dumps] != [f"{i:02}-{name}.sx" for i, name in enumerate(passes)]:
            raise CaseError(f"the dumps are not those of the passes {passes}")
        for dump in dumps:
            flags = self.source_flags() if dump == dumps[0] else []
            again = self.results(folder, self.run(folder, call, dump, self.target, flags))
            for name, tensor in original.items():
                if problem := difference(name, again[name], tensor.values(), 0):
                    raise CaseError(f"from {dump.name}: {problem}")
            if self.target != "ref" and not TENSIX_LEVEL.search(dump.read_text()):
                judged = self.results(folder, self.run(folder, call, dump, "ref", flags))
                self.compare(judged, expected, f"from {dump.name}, on ref: ")

    def check_reprint(self, folder: Path, call: Call, expected: dict[str, Array]) -> None:
        source = folder / "reprinted.tl"
        flags = self.compile_flags()
        command = [str(self.case.path), "-t", self.target, "--emit", "tl", "-o", str(source)]
        require_success(self.invoke(*command, *flags))
        entry = ["-e", self.case.entry] if self.case.entry else []
        try:
            outcome = self.run(folder, call, source, self.target, entry)
            self.compare(self.results(folder, outcome), expected, "")
        except CaseError as error:
            raise CaseError(f"reprinted by --emit tl: {error}\n{source.read_text()}") from None

    def check_ir(self) -> None:
        flags = self.compile_flags()
        for claim in self.case.ir_claims():
            outcome = self.invoke(
                self.case.path, "-t", self.target, "--emit", "sx", "--after", claim.after, *flags
            )
            require_success(outcome)
            count = " ".join(outcome.stdout.split()).count(claim.text)
            if not claim.least <= count <= claim.most:
                raise CaseError(f"after {claim.after}, the IR has `{claim.text}` {count} times")

    def check_remarks(self) -> None:
        flags = self.compile_flags()
        outcome = self.invoke(self.case.path, "-t", self.target, "--explain", *flags)
        require_success(outcome)
        rules = re.findall(r" \[([\w-]+)\]$", outcome.stdout, re.M)
        for rule in self.case.words("explains"):
            if (rule.removeprefix("!") in rules) == rule.startswith("!"):
                raise CaseError(f"`explains: {rule}` is false of\n{outcome.stdout}")

    def check(self, folder: Path) -> None:
        case = self.case
        case.validate()
        if self.first and self.target == ir_target(case):
            self.check_ir()
            if case.lines("explains"):
                self.check_remarks()
        if not case.errors and not case.lines("expect"):
            return
        call = case.call(self.target, self.sizes)
        write_safetensors(folder / "in.safetensors", call.tensors)
        # c has the passes of cpu.
        dumps = self.first and case.dumps and self.target != "c"
        flags = self.source_flags() + ["--stats", str(folder / "stats.json")]
        flags += ["--dump-ir", str(folder / "ir")] if dumps else []
        outcome = self.run(folder, call, case.path, self.target, flags)
        if case.errors:
            self.check_errors(folder, outcome)
            return
        results = self.results(folder, outcome)
        expected = case.expected(self.target, call)
        self.compare(results, expected, "")
        if self.sizes is case.size_sets[0]:
            self.check_stats(folder, call)
        if self.reprints:
            self.check_reprint(folder, call, expected)
        if dumps:
            self.check_dumps(folder, call, results, expected)


def ir_target(case: Case) -> str:
    return "tensix" if "tensix" in case.targets and "cpu" not in case.targets else "cpu"


def jobs_for(tlc: str, case: Case, reprints_all: bool) -> Iterator[Job]:
    if (case.ir_claims() or case.lines("explains")) and ir_target(case) not in case.targets:
        raise CaseError("an `after` or `explains` line needs cpu or tensix among the targets")
    runs = bool(case.errors or case.lines("expect"))
    for target in case.targets if runs else [ir_target(case)]:
        for index, sizes in enumerate(case.size_sets if runs else case.size_sets[:1]):
            printed = ir_target(case) if ir_target(case) in case.targets else "ref"
            reprints = reprints_all or (index == 0 and target == printed)
            yield Job(tlc, case, target, sizes, fixed=False, first=index == 0, reprints=reprints)
            if target == "cpu" and sizes and case.lines("expect"):
                yield Job(tlc, case, target, sizes, fixed=True, first=False, reprints=reprints_all)


def attempt(job: Job) -> str | None:
    """Gives the report of a failure."""
    try:
        with tempfile.TemporaryDirectory() as folder, np.errstate(all="ignore"):
            job.check(Path(folder))
    except CaseError as error:
        return f"FAIL {job}: {error}"
    except Exception as error:  # the case's own Python can raise anything
        return f"FAIL {job}: {type(error).__name__}: {error}"
    return None


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    here = Path(os.path.relpath(Path(__file__).parent))
    parser.add_argument("paths", nargs="*", type=Path, default=[here], help="cases, or folders")
    parser.add_argument("-t", "--target", action="append", choices=TARGETS, help="only this one")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--reprint-all", action="store_true", help="--emit tl in every run")
    parser.add_argument("--tlc", default=os.environ.get("TLC_BUILD", "build") + "/tlc")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    jobs: list[Job] = []
    for root in options.paths:
        for path in sorted(root.rglob("*.tl")) if root.is_dir() else [root]:
            try:
                jobs += jobs_for(options.tlc, Case(path), options.reprint_all)
            except (CaseError, OSError, ValueError) as error:
                sys.exit(f"{path}: error: {error}")
    jobs = [job for job in jobs if not options.target or job.target in options.target]
    failures = 0
    pool = ThreadPoolExecutor(options.jobs)
    try:
        for report in filter(None, pool.map(attempt, jobs)):
            print(report.rstrip(), flush=True)
            failures += 1
    finally:
        pool.shutdown(cancel_futures=True)
    print(f"cases: {len(jobs) - failures} runs passed, {failures} failed")
    return 1 if failures or not jobs else 0


if __name__ == "__main__":
    sys.exit(main())
