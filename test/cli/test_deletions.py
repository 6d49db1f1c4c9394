"""Deleting any barrier, wait, pop or init from a multicast matmul is reported, or is harmless."""

import json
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
MATMUL = """
fn matmul(a: Tensor<bf16, [M, K]>, b: Tensor<bf16, [K, N]>) -> Tensor<bf16, [M, N]> { return a @ b }
"""
SEEDS = ("1", "2", "3")


@dataclass(frozen=True)
class Deletion:
    file: Path
    offset: int
    name: str

    def __str__(self) -> str:
        line = self.file.read_text().count("\n", 0, self.offset) + 1
        return f"{self.file.name}:{line}: {self.name}"

    def excuse(self) -> str | None:
        """Why the kernel can do without this call, judged from its text alone."""
        text = self.file.read_text()
        call, _, after = text[self.offset :].partition(";")
        before = text[: self.offset]
        buffer = re.split("[(,]", call + "(")[1]
        earlier_inits = re.findall(r"\w+_init\w*\([^;]*", before)
        if self.name == "cb_pop_front" and f"cb_wait_front({buffer}," not in after:
            return "nothing needs these pages again"
        if self.name == "noc_async_writes_flushed" and "noc_async_write_barrier" in after:
            return "a barrier follows before the source changes"
        if self.name == "noc_async_write_barrier" and "noc_async_writes_flushed" in before:
            return "a kernel may return once its writes are sent"
        if earlier_inits[-1:] == [call]:
            return "the latest init is the same"
        return None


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

    def try_each(self, folder: Path) -> None:
        self.assert_right(folder, self.simulate(folder, "0"), "intact")
        launches = json.loads((folder / "program.json").read_text())["launches"]
        files = {folder / kernel["file"] for launch in launches for kernel in launch["kernels"]}
        deletions = [
            Deletion(file, match.start("name"), match["name"])
            for file in sorted(files)
            for match in CALL.finditer(file.read_text())
        ]
        self.assertGreater(len(deletions), 15)
        with ThreadPoolExecutor(2) as pool:
            verdicts = list(pool.map(self.is_reported, deletions))
        unreported = [each for each, said in zip(deletions, verdicts, strict=True) if not said]
        self.assertEqual([str(each) for each in unreported if not each.excuse()], [])
        for each in unreported:
            print(f"{each} is harmless: {each.excuse()}")
        print(f"{len(deletions) - len(unreported)} other deletions are reported")

    def test_emitted_from_a_formula(self):
        self.prepare(384, 1024, 384)
        self.write("matmul.tl", MATMUL)
        sizes = ("-DM=384", "-DK=1024", "-DN=384")
        self.tlc("matmul.tl", *sizes, "-t", "tensix", "--cores", "3x3", "-o", "kernels")
        for mover in ("reader", "writer"):
            self.assertIn("noc_async_write_multicast", self.read(f"kernels/{mover}.cpp"))
        self.try_each(self.folder / "kernels")

    def test_seeds_shuffle_the_threads_repeatably(self):
        self.prepare(32, 160, 96)
        folder = Path(shutil.copytree(ROOT / "test/tensix/multicast", self.folder / "kernels"))
        self.assert_right(folder, self.simulate(folder, SEEDS[0]), "by hand")
        orders = [self.simulate(folder, seed).stdout for seed in ("0", *SEEDS, SEEDS[0])]
        self.assertGreater(len(set(orders)), 1)
        self.assertEqual(orders[1], orders[-1])
        self.assertEqual(len({tuple(sorted(order.splitlines())) for order in orders}), 1)
