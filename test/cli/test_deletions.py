"""Deleting any barrier, wait, pop or init from a multicast matmul is reported, or is harmless."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from support import ROOT, TLC, Outcome, TlcTest

CALL = re.compile(
    r"^(?!\s*//).*?\b(?P<name>(?:cb|noc|tile_regs)_\w*(?:barrier|flushed|wait|pop|reserve)\w*"
    r"|\w+_(?:un)?init\w*|compute_kernel_hw_startup|invalidate_l1_cache)[<(]",
    re.MULTILINE,
)
SEEDS = ("1", "2", "3")


@dataclass(frozen=True)
class Deletion:
    file: Path
    offset: int
    name: str

    def __str__(self) -> str:
        before = self.file.read_text()[: self.offset]
        count = len(re.findall(rf"\b{self.name}[<(]", before))
        return f"{self.file.name}: {self.name} {count + 1}"


class Deletions(TlcTest):
    def simulate(self, folder: Path, seed: str) -> Outcome:
        words = ("a=a.npy", "b=b.npy", "--seed", seed, "--out", folder / "y.npy")
        return self.attempt(TLC, "run", folder / "program.json", *words)

    def prepare(self, m: int, k: int, n: int) -> None:
        """Small integers make the product exact, in whatever order it is summed."""
        random = np.random.default_rng(0)
        a, b = (random.integers(-1, 2, shape).astype(np.float32) for shape in ((m, k), (k, n)))
        np.save(self.folder / "a.npy", a)
        np.save(self.folder / "b.npy", b)
        self.product = a @ b

    def assert_right(self, folder: Path, outcome: Outcome, why: object) -> None:
        self.assertEqual(outcome.returncode, 0, (str(why), outcome.stderr))
        self.assertTrue(np.array_equal(np.load(folder / "y.npy"), self.product), str(why))

    def is_reported(self, deletion: Deletion) -> bool:
        """Otherwise it must change no bit of the result, under any of the seeds."""
        folder = self.folder / f"{deletion.file.name}.{deletion.offset}"
        shutil.copytree(deletion.file.parent, folder)
        text = deletion.file.read_text()
        before, after = text[: deletion.offset], text[deletion.offset :]
        (folder / deletion.file.name).write_text(f"{before}if (true) ; else {after}")
        outcome = self.simulate(folder, "0")
        if outcome.returncode == 1:
            self.assertRegex(outcome.stderr, r"(?s)pp:\d+: error: .*\(\d+, \d+\)", str(deletion))
            return True
        self.assert_right(folder, outcome, deletion)
        for seed in SEEDS:
            self.assert_right(folder, self.simulate(folder, seed), deletion)
        return False

    def try_each(self, folder: Path, harmless: dict[str, str]) -> None:
        self.assert_right(folder, self.simulate(folder, "0"), "intact")
        files = [file for file in sorted(folder.glob("*.cpp")) if file.name != "host.cpp"]
        deletions = [
            Deletion(file, match.start("name"), match["name"])
            for file in files
            for match in CALL.finditer(file.read_text())
        ]
        self.assertGreater(len(deletions), 15)
        with ThreadPoolExecutor(2) as pool:
            verdicts = list(pool.map(self.is_reported, deletions))
        unreported = [str(each) for each, said in zip(deletions, verdicts, strict=True) if not said]
        self.assertCountEqual(unreported, harmless)

    def hand_written(self) -> Path:
        self.prepare(32, 160, 96)
        return Path(shutil.copytree(ROOT / "test/tensix/multicast", self.folder / "kernels"))

    def test_hand_written(self):
        harmless = {"writer.cpp: cb_pop_front 1": "nothing needs the page again"}
        self.try_each(self.hand_written(), harmless)

    def test_seeds_shuffle_the_threads_repeatably(self):
        folder = self.hand_written()
        orders = [self.simulate(folder, seed).stdout for seed in ("0", *SEEDS, SEEDS[0])]
        self.assertGreater(len(set(orders)), 1)
        self.assertEqual(orders[1], orders[-1])
        self.assertEqual(len({tuple(sorted(order.splitlines())) for order in orders}), 1)
