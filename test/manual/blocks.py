#!/usr/bin/python3
"""Runs the code blocks of Markdown pages.

A block is source if it is marked `tl` or has a line that starts with `fn`. It is compiled as
example.tl, or under the name that its first line gives as `# NAME.tl`, for later blocks to import.

  - If it has a `main`, that runs, and must print exactly what its `# => ` comments say.
  - If the next block is marked `stderr`, tlc must say exactly that. Otherwise it must say nothing.

A block is IR if it is marked `sx` or starts with `(tlc-ir`. It must read back as it stands, and
give the same results on each target.

A block marked `python` or `sh` is a script, which must succeed and, if it has `# => ` comments,
print exactly what they say. It runs among the files of the blocks before it, those of
examples/linear, and x.npy, w.npy and b.npy for that. Its /tmp is private, and tuning is cut short.

A path that a page names inside one of the repository's folders must exist.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from tensors import read_safetensors

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
EXCERPT = re.compile(r"^ *\d* \|.*\n", re.M)
PATH = re.compile(r"`((?:backends|compiler|lang|packaging|python|runtime|test)/[\w./-]*)`")
ROOT = Path(__file__).resolve().parents[2]
TIME_LIMIT_SECONDS = 300
SIZE = 5  # for each size that a block of IR or a kernel leaves open


class BlockError(Exception):
    """The page does not say what tlc does."""


@dataclass
class Block:
    line: int
    kind: str
    text: str
    stderr: str = ""

    def printed(self) -> str:
        return "".join(re.findall(r"# => (.*\n)", self.text))


def kind_of(text: str) -> str:
    if text.startswith("(tlc-ir"):
        return "sx"
    return "tl" if re.search(r"^fn ", text, re.M) and not text.startswith("$ ") else "text"


def blocks_of(page: str) -> list[Block]:
    blocks: list[Block] = []
    for fence in FENCE.finditer(page):
        kind, text = fence[1] or kind_of(fence[2]), fence[2]
        if kind == "stderr":
            blocks[-1].stderr = text
        elif kind in ("tl", "sx", "python", "sh"):
            blocks.append(Block(page.count("\n", 0, fence.start()) + 1, kind, text))
    return blocks


def require_same(what: str, actual: str, expected: str) -> None:
    if actual != expected:
        raise BlockError(f"{what} is\n{actual}\nbut the page has\n{expected}")


@dataclass(frozen=True)
class Runner:
    tlc: Path
    targets: list[str]
    folder: Path

    def execute(
        self, command: list[str], environment: dict[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            cwd=self.folder,
            env=environment,
            capture_output=True,
            encoding="utf-8",
            timeout=TIME_LIMIT_SECONDS,
            check=False,
        )

    def invoke(self, *words: str, status: int = 0) -> subprocess.CompletedProcess[str]:
        outcome = self.execute([str(self.tlc), *words])
        if outcome.returncode != status:
            command = " ".join(words)
            raise BlockError(f"`tlc {command}` exits with {outcome.returncode}\n{outcome.stderr}")
        return outcome

    def check_source(self, block: Block) -> None:
        named = re.match(r"# (\w+\.tl)\n", block.text)
        file = named[1] if named else "example.tl"
        (self.folder / file).write_text(block.text, encoding="utf-8")
        command = "run" if re.search(r"^fn main\(", block.text, re.M) else "check"
        status = 1 if "error: " in block.stderr else 0
        targets, sizes = self.targets, []
        if re.search(r"^kernel ", block.text, re.M):  # which only given sizes show free of deadlock
            names = sorted(set(re.findall(r"\b[A-Z]\b", block.text)))
            targets, sizes = ["ref"], [f"-D{name}={SIZE}" for name in names]
        for target in targets:
            outcome = self.invoke(command, file, "-t", target, *sizes, status=status)
            require_same(f"on {target}, the output", outcome.stdout, block.printed())
            # Native code has no source to quote, so a page leaves that out of run-time errors.
            is_quoted = EXCERPT.search(block.stderr)
            messages = outcome.stderr if is_quoted else EXCERPT.sub("", outcome.stderr)
            require_same(f"on {target}, standard error", messages, block.stderr)

    def check_script(self, block: Block) -> None:
        prefix = self.tlc.resolve().parents[1]
        environment = os.environ | {
            "PATH": f"{prefix}/bin:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
            "PYTHONPATH": f"{prefix}/lib/python3/dist-packages",
            "TMPDIR": f"{self.folder}/tmp",
            "TLC_CACHE_DIR": f"{self.folder}/cache",
        }
        shell = [sys.executable, "-B", "-c"] if block.kind == "python" else ["sh", "-ec"]
        script = re.sub(r"^(tlc tune[^#\n]*)", r"\1 --budget 1 ", block.text, flags=re.M)
        outcome = self.execute([*shell, script.replace("/tmp", '"$TMPDIR"')], environment)
        if outcome.returncode:
            raise BlockError(f"the script exits with {outcome.returncode}\n{outcome.stderr}")
        if block.printed():
            require_same("the output", outcome.stdout, block.printed())

    def check_ir(self, block: Block) -> None:
        (self.folder / "example.sx").write_text(block.text, encoding="utf-8")
        after = re.search(r"\(after ([\w-]+)\)", block.text)
        if not after:
            raise BlockError("the block has no header that names its pass")
        emit = ("--emit", "sx", "--after", after[1], "-t", self.targets[-1])
        require_same(
            "read back, the IR",
            bare_ir(self.invoke("example.sx", *emit).stdout),
            bare_ir(block.text),
        )
        sizes = [f"-D{name}={SIZE}" for name in re.findall(r"\(size %(\w+)\)", block.text)]
        results = []
        for target in self.targets:
            self.invoke("run", "example.sx", "-t", target, "--out", "out.safetensors", *sizes)
            results.append(read_safetensors(self.folder / "out.safetensors"))
        for target, result in zip(self.targets[1:], results[1:], strict=True):
            for name, tensor in results[0].items():
                if not np.allclose(result[name].values(), tensor.values(), atol=1e-5):
                    raise BlockError(f"{name} differs between {self.targets[0]} and {target}")


def bare_ir(text: str) -> str:
    """Without its comments, places and layout."""
    return " ".join(re.sub(r';.*| @("[^"]*":)?\d+:\d+', "", text).split())


def furnish(folder: Path) -> None:
    (folder / "tmp").mkdir()
    (folder / "examples").symlink_to(ROOT / "examples")
    for name in "linear.tl", "main.c":
        shutil.copy(ROOT / "examples/linear" / name, folder)
    for name, shape in {"x": (2, 4), "w": (4, 3), "b": (3,)}.items():
        np.save(folder / name, np.ones(shape, np.float32))


def failures(runner: Runner, page: Path, blocks: list[Block]) -> Iterator[str]:
    paths = PATH.findall(page.read_text(encoding="utf-8"))
    yield from (f"FAIL {page}: there is no {path}" for path in paths if not (ROOT / path).exists())
    furnish(runner.folder)
    if not blocks and not paths:
        yield f"FAIL {page}: it has no code to run"
    checks = {"tl": runner.check_source, "sx": runner.check_ir}
    for block in blocks:
        try:
            checks.get(block.kind, runner.check_script)(block)
        except BlockError as error:
            yield f"FAIL {page}:{block.line}: {error}"


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pages", nargs="+", type=Path)
    parser.add_argument("-t", "--target", action="append", help="ref and cpu by default")
    parser.add_argument("--tlc", type=Path, default=os.environ.get("TLC_BUILD", "build") + "/tlc")
    options = parser.parse_args()
    count = failed = 0
    for page in options.pages:
        blocks = blocks_of(page.read_text(encoding="utf-8"))
        count += len(blocks)
        with tempfile.TemporaryDirectory() as folder:
            runner = Runner(options.tlc.absolute(), options.target or ["ref", "cpu"], Path(folder))
            for report in failures(runner, page, blocks):
                print(report.rstrip(), flush=True)
                failed += 1
    print(f"manual: {count} blocks, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
