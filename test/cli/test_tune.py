"""tlc tune, and --tuning."""

import os
import re
import signal
import subprocess
import sys

from support import ROOT, TLC, TlcTest

SAMPLES = ROOT / "test/cli/tuning"
SOURCE = (SAMPLES / "version_1.tl").read_text()
SAMPLE = (SAMPLES / "version_1.tuning").read_text()
SMALL = ("--sizes=M=32,N=32", "--threads=1")

# The usual step leaves most cores idle.
FEW_TILES = """fn f(x: Tensor<bf16, [128, 64]>) -> Tensor<bf16, [128, 64]> {
  var y: Tensor<bf16, [128, 64]>
  parallel for m in 0..128 by _ {
    var part = x[m] as f32
    for turn in 0..3 { part = exp(-part) }
    y[m] = part
  }
  return y
}
"""

# Stands in for cc. It spoils each source after the first two, which are the untuned one's.
FAULTY_COMPILER = """import os, pathlib, sys
count = pathlib.Path("count")
count.write_text(count.read_text() + ".")
source = pathlib.Path(next(word for word in sys.argv if word.endswith(".c")))
turn = len(count.read_text())
if turn == 3:
    source.write_text(source.read_text().replace("0.0f", "1.0f"))
if turn == 4:
    source.write_text(source.read_text().replace("return tl_call", "__builtin_abort(); tl_call"))
if turn > 4:
    sys.exit("the compiler is tired")
os.execvp("cc", ["cc", *sys.argv[1:], "-O0"])
"""


class TuningTest(TlcTest):
    def setUp(self):
        super().setUp()
        self.write("k.tl", SOURCE)


class Replay(TuningTest):
    def replay(self, *words, tuning=SAMPLE):
        """The choices that are taken, and the warnings."""
        (self.folder / "k.tuning").write_bytes(tuning.encode())
        outcome = self.command(TLC, "k.tl", "--tuning=k.tuning", "--explain", *words)
        return sorted(re.findall(r"took (\S+ = \d+)", outcome.stdout)), outcome.stderr

    def test_the_stored_sample(self):
        taken = ["depth = 64", "m_step = 16", "tile-rows = 48"]
        self.assertEqual(self.replay(), (taken, ""))
        self.assertIn("0..M by 16", self.tlc("k.tl", "--tuning=k.tuning", "--emit=tl"))
        saved = "\ufeff" + SAMPLE.replace(" ", " \t").replace("\n", " \r\n")
        self.assertEqual(self.replay(tuning=saved), (taken, ""))
        typed = SAMPLE.replace("=", " = ").replace(" ", "\u00a0")
        self.assertEqual(self.replay("-erunning", "-DM=4096", tuning=typed), (["m_step = 128"], ""))
        call = ("run", "k.tl", "--sizes=M=37,N=5")
        self.assertEqual(self.tlc(*call, "--tuning=k.tuning"), self.tlc(*call))

    def test_sizes_pick_the_section(self):
        self.assertEqual(self.replay("-e", "running", "-DM=4096"), (["m_step = 128"], ""))
        taken, said = self.replay("-e", "running", "-DM=7")
        self.assertEqual(taken, [])
        self.assertIn("warning: 'running' was tuned for M=256, not M=7", said)
        tensix = ("-t", "tensix", "-e", "product", "-DM=256", "-DK=256", "-DN=256")
        self.assertEqual(self.replay(*tensix), (["cores-across = 2", "cores-down = 3"], ""))
        self.assertIn(
            "--chip=wormhole, not --chip=black", self.replay(*tensix, "--chip=blackhole")[1]
        )
        self.assertIn("nothing here is for 'product' and 'running' on -t c", self.replay("-tc")[1])

    def test_only_a_change_of_meaning_makes_it_stale(self):
        moved = "# A comment.\n\nfn other(x: f32) { return x }\n" + SOURCE.replace(
            "@ b", "@ b  # !"
        )
        self.write("k.tl", moved)
        self.assertEqual(self.replay(), (["depth = 64", "m_step = 16", "tile-rows = 48"], ""))
        self.write("k.tl", SOURCE.replace("+=", "-="))
        taken, said = self.replay()
        self.assertEqual(taken, ["depth = 64", "tile-rows = 48"])
        self.assertRegex(
            said, r"^k.tuning:\d+:1: warning: this tuning is stale: 'running' has chan"
        )

    def test_a_line_that_no_longer_fits(self):
        edited = SAMPLE.replace("depth 64", "depth 65").replace("tile-rows 48", "tile-roses 48")
        taken, said = self.replay(tuning=edited)
        self.assertEqual(taken, ["m_step = 16"])
        self.assertIn("this build does not offer 65 for 'depth' at 2:12", said)
        self.assertIn("this build has no choice 'tile-roses' at 2:12", said)

    def test_it_is_a_dependency_and_an_input(self):
        self.write("my k.tuning", SAMPLE)
        build = ("k.tl", "-e", "running", "--tuning", "my k.tuning")
        self.tlc(*build, "-o", "k.o", "-MD", "-MP")
        self.assertEqual(self.read("k.d"), "k.o: k.tl my\\ k.tuning\nmy\\ k.tuning:\n")
        self.refuses(2, "is also an input", *build, "--emit=tl", "-o", "my k.tuning")

    def test_bad_files(self):
        for old, new, message in (
            ("tuning 1", "tuning 2", "1:12: error: this tuning file has version 2, which is newer"),
            ("tlc-tuning 1", "fn f() {}", "1:1: error: this is not a tuning file"),
            (SAMPLE, "\n", "is empty"),
            ("tuning 1", "tuning\0 1", "text in UTF-8"),
            ("entry product\n", "", "4:1: error: expected 'entry NAME' before 'target'"),
            ("target cpu", "target gpu", "expected cpu, c or tensix"),
            ("target cpu\n", "", "has no line 'target'"),
            ("depth 64", "depth -64", "expected a whole number, not '-64'"),
            ("64 at 2:12", "64 at 2", "expected a place"),
            ("depth 64", "tile-rows 64", "has already chosen 'tile-rows'"),
            ("choose", "chose", "or choose, not 'chose'"),
        ):
            with self.subTest(message):
                self.write("k.tuning", SAMPLE.replace(old, new, 1))
                self.refuses(1, message, "k.tl", "-o", "k.o", "--tuning=k.tuning")
        self.refuses(1, "none.tuning", "k.tl", "-o", "k.o", "--tuning=none.tuning")


class Search(TuningTest):
    def start(self, *words):
        return subprocess.Popen(
            [TLC, "tune", *words],
            cwd=self.folder,
            env=os.environ | {"TMPDIR": str(self.temporaries)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def test_a_section_is_replaced_and_the_others_stay(self):
        self.write("k.tuning", SAMPLE.replace("M=256\ngiven N=256", "M=32\ngiven N=32"))
        before = self.read("k.tuning").split("\n\n")
        outcome = self.command(TLC, "tune", "k.tl", *SMALL, "--budget=0.001")
        self.assertIn("before --budget ran out", outcome.stdout)
        after = self.read("k.tuning").split("\n\n")
        (changed,) = (new for old, new in zip(before, after, strict=True) if old != new)
        self.assertRegex(
            changed, r"^entry running\ntarget cpu\nsource 5 \w+\ngiven M=32\ngiven N=32"
        )
        self.assertNotIn("choose", changed)

    def test_ctrl_c_keeps_the_best_so_far_and_a_build_gets_its_cycles(self):
        self.write("k.tl", FEW_TILES)
        call = ("k.tl", "-t", "tensix")
        with self.start(*call, "--budget=600") as search:
            best = next(line for line in search.stderr if "the best so far" in line)
            search.send_signal(signal.SIGINT)
            summary, later = search.communicate(timeout=60)
        self.assertEqual(search.returncode, 0)
        self.assertIn("before the interrupt", summary)
        self.assertEqual(list(self.temporaries.iterdir()), [])
        cycles = re.findall(r"([\d,]+ cycles).*the best so far", best + later)[-1]
        self.assertIn(f"an estimated {cycles}", summary)
        self.assertIn(f"an estimated {cycles}", self.tlc("profile", *call, "--tuning=k.tuning"))

    def test_wrong_and_crashing_candidates_are_left_out(self):
        self.write("count", "")
        self.write("cc.py", FAULTY_COMPILER)
        outcome = self.command(TLC, "tune", "k.tl", "-tc", *SMALL, CC=f"{sys.executable} cc.py")
        self.assertRegex(outcome.stderr, r"m_step \d+ at 7:16: left out, since result\[0, 0\] is")
        self.assertRegex(outcome.stderr, r"m_step \d+ at 7:16: left out, for a fault .* crashed")
        self.assertIn("no step from the best is left; 2 gave other results", outcome.stdout)
        self.assertNotIn("choose", self.read("k.tuning"))

    def test_refusals_come_before_the_search(self):
        self.refuses(1, "will not replace it", "tune", "k.tl", *SMALL, "-o", "scale.tl")
        self.refuses(2, "is also an input", "tune", "k.tl", *SMALL, "-o", "k.tl")
        self.refuses(1, "cannot write", "tune", "k.tl", *SMALL, "-o", "nowhere/k.tuning")
        self.write("f.tl", "fn f(x: Tensor<f32, [4]>, i: i32) { return x[i] }")
        self.refuses(1, "f.tl:1:46: error: the index 4 is out of range", "tune", "f.tl", "i=4")
