"""Files that earlier releases wrote still read, and later versions are refused by name.

The samples are never written again: a new version of a format gets new ones. test_tune.py has the
tuning file's, and test/tensix the samples of program.json that are simulated.
"""

import shutil

import numpy as np
from support import ROOT, TlcTest

SAMPLES = ROOT / "test/cli/formats"


class Formats(TlcTest):
    def test_ir_of_version_1(self):
        np.save(self.folder / "x.npy", np.arange(6, dtype=np.float32).reshape(3, 2))
        for after in "parse", "check", "tile", "bufferize":
            for target in "ref", "cpu":
                sample = SAMPLES / f"version_1_{after}.sx"
                text = self.tlc("run", sample, "-t", target, "x=x.npy", "count=0")
                self.assertRegex(text, r"(?s)count.* 6\n.*\[ 0\.  6\. 14\.\]", sample)

    def test_later_ir(self):
        text = (SAMPLES / "version_1_check.sx").read_text()
        self.write("k.sx", text.replace("(version 1)", "(version 2) (novel form)"))
        self.refuses(1, "this IR is of version 2, and this tlc reads version 1", "check", "k.sx")

    def test_a_later_program(self):
        shutil.copytree(ROOT / "test/tensix/scale", self.folder / "p")
        text = self.read("p/program.json").replace('"version": 1,', '"novel": 0, "version": 2,')
        self.write("p/program.json", text)
        self.refuses(1, "version: 2 needs a newer tlc", "run", "p/program.json")
