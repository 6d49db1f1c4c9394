"""Takes a batch of programs through the harness, with one run of the C compiler for them all."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from case import ENTRY, Case
from elements import encode
from functions import OUT_OF_RANGE
from judge import Fault, Record, judge, read_record

TOOL_SECONDS = 600


@dataclass(frozen=True)
class Tools:
    build: Path

    def run(self, *command: str | Path) -> "subprocess.CompletedProcess[str]":
        try:
            return subprocess.run(
                command, capture_output=True, text=True, errors="replace", timeout=TOOL_SECONDS
            )
        except subprocess.TimeoutExpired:
            complaint = f"still running after {TOOL_SECONDS} s"
            return subprocess.CompletedProcess(command, -signal.SIGKILL, "", complaint)

    def harness(self, *words: str | Path) -> "subprocess.CompletedProcess[str]":
        return self.run(self.build / "test/fuzz/harness", *words)

    def tlc(self, *words: str | Path) -> "subprocess.CompletedProcess[str]":
        return self.run(self.build / "tlc", *words)

    @cached_property
    def description(self) -> list[str]:
        return self.harness("describe").stdout.splitlines()

    def listed(self, kind: str) -> list[str]:
        return [line.split()[1] for line in self.description if line.split()[0] == kind]


@dataclass(frozen=True)
class Job:
    case: Case
    stem: Path

    def file(self, suffix: str) -> Path:
        return self.stem.with_suffix(suffix)

    def write(self, source: str) -> None:
        s = self.case.settings
        switches = not s.ends_only, not s.interpret_only, s.guard == "start"
        numbers = len(self.case.sizes), *switches, s.tuning or 0
        head = f"{' '.join(str(int(n)) for n in numbers)} {s.cpu} {s.c} ,{s.skip}, ,{s.faulty},\n"
        parts = [head.encode()]
        for arguments in self.case.arguments:
            for value in arguments.values():
                parts.append(f"{' '.join(map(str, (len(value.shape), *value.shape)))}\n".encode())
                parts.append(encode(value.low, value.kind))
        self.file(".in").write_bytes(b"".join(parts))
        self.file(".tl").write_text(source)
        self.file(".log").touch()

    def stop(self, stage: str, reason: str) -> None:
        with self.file(".out").open("a") as file:
            file.write(f"stage {stage}\nrefused {reason[:2000].replace(chr(10), chr(13))}\n")

    def record(self) -> Record:
        return read_record(self.file(".out").read_bytes(), self.file(".log").read_text()[:2000])


def c_command(setting: str) -> list[str]:
    """$CC stands in for cc, and for a compiler that is not installed."""
    name, *options = setting.split(",")
    found = name != "cc" and (shutil.which(name) or shutil.which(f"{name}-19"))
    return [*([found] if found else shlex.split(os.environ.get("CC") or "cc")), *options]


def run_c(tools: Tools, jobs: list[Job]) -> None:
    """A batch that does not compile is halved, until the program at fault is alone."""
    if not jobs:
        return
    stems, source, library = [job.stem for job in jobs], jobs[0].file(".c"), jobs[0].file(".so")
    done = tools.harness("emit", *stems)
    if not done.returncode:
        source.write_text(done.stdout)
        done = tools.run(
            *c_command(jobs[0].case.settings.cc),
            *("-fPIC", "-shared", "-pipe", "-I", tools.build / "include"),
            *("-o", library, source, "-lm"),
        )
    if not done.returncode:
        done = tools.harness("call", library, *stems)
    if done.returncode and len(jobs) == 1:
        jobs[0].stop("the C compiler", done.stderr)
    elif done.returncode:
        run_c(tools, jobs[: len(jobs) // 2])
        run_c(tools, jobs[len(jobs) // 2 :])


def reprint(tools: Tools, job: Job) -> Job:
    """The program as --emit tl prints it, which must meet the same bounds."""
    again = Job(job.case, job.stem.with_name(f"{job.stem.name}_reprinted"))
    done = tools.tlc(job.file(".tl"), "-e", ENTRY, "--emit", "tl")
    again.write(done.stdout)
    if done.returncode:
        again.stop("printing", done.stderr)
    return again


def run_batch(
    tools: Tools, cases: list[Case], sources: list[str] | None = None
) -> list[tuple[Fault | None, set[str]]]:
    """For each case, its first fault and what it reached. `sources` replace what tlc is given."""
    with tempfile.TemporaryDirectory(prefix="tlc-fuzz-") as folder:
        jobs = [Job(case, Path(folder, f"p{i}")) for i, case in enumerate(cases)]
        for job, source in zip(jobs, sources or [case.text for case in cases], strict=True):
            job.write(source)
        reprinted = {job: reprint(tools, job) for job in jobs if job.case.settings.reprint}
        everything = [*jobs, *reprinted.values()]
        tools.harness("trace", *(job.stem for job in everything)).check_returncode()
        lowered = [job for job in everything if job.file(".sx").exists()]
        for cc in {job.case.settings.cc for job in lowered}:
            run_c(tools, [job for job in lowered if job.case.settings.cc == cc])

        verdicts = []
        for job in jobs:
            record = job.record()
            targets = [] if job.case.settings.interpret_only else tools.listed("target")
            fault = judge(job.case, record, targets)
            # As tlc(1) says, a reprint may leave out the check of a read whose value is not used.
            if job in reprinted and not fault and OUT_OF_RANGE not in job.case.expected:
                fault = judge(job.case, reprinted[job].record(), targets)
                fault = fault and replace(fault, stage=f"--emit tl, then {fault.stage}")
            verdicts.append((fault, record.reached))
        return verdicts
