"""What the command-line tests share: tlc, and a fresh folder with an awkward name."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TLC_BUILD", ROOT / "build")).resolve()
TLC = BUILD / "tlc"

LINEAR = (ROOT / "examples/linear/linear.tl").read_text()
SCALE = """fn scale(x: Tensor<f32, [SIZE]>, by_factor: f32) -> Tensor<f32, [SIZE]> {
  return x * by_factor
}
"""
SIZES = ("-DM=3", "-DK=5", "-DN=2")

Outcome = subprocess.CompletedProcess[str]


def identity(dtype: str, shape: str = "N") -> str:
    tensor = f"Tensor<{dtype}, [{shape}]>" if shape else dtype
    return f"fn same(x: {tensor}) -> {tensor} {{ return x }}\n"


class TlcTest(unittest.TestCase):
    """Commands run in `folder`, which starts with linear.tl and scale.tl."""

    def setUp(self) -> None:
        top = tempfile.TemporaryDirectory()
        self.addCleanup(top.cleanup)
        self.folder = Path(top.name) / 'l\'été "à" deux'
        self.temporaries = self.folder / "tmp dir"
        self.temporaries.mkdir(parents=True)
        self.write("linear.tl", LINEAR)
        self.write("scale.tl", SCALE)

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text)

    def read(self, name: str) -> str:
        return (self.folder / name).read_text()

    def snapshot(self) -> dict[Path, bytes | None]:
        paths = self.folder.rglob("*")
        return {path: path.read_bytes() if path.is_file() else None for path in paths}

    def attempt(self, *command: str | Path, stdout: Any = subprocess.PIPE, **env: str) -> Outcome:
        return subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | {"TMPDIR": str(self.temporaries)} | env,
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            timeout=120,
            check=False,
        )

    def command(self, *command: str | Path, **env: str) -> Outcome:
        outcome = self.attempt(*command, **env)
        self.assertEqual(outcome.returncode, 0, outcome.stderr)
        self.assertEqual(list(self.temporaries.iterdir()), [])
        return outcome

    def tlc(self, *words: str | Path, **env: str) -> str:
        return self.command(TLC, *words, **env).stdout

    def refuses(self, status: int, message: str, *words: str | Path, **how: Any) -> None:
        """tlc fails with this status and message, and changes no file."""
        before = self.snapshot()
        outcome = self.attempt(TLC, *words, **how)
        self.assertEqual(outcome.returncode, status, (words, outcome.stderr))
        self.assertIn("error: ", outcome.stderr)
        self.assertIn(message, outcome.stderr)
        self.assertFalse(outcome.stdout)
        self.assertEqual(self.snapshot(), before)
