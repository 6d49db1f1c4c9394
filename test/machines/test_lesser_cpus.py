"""Code for a CPU that is not there gives an error, and a list falls back to what is."""

import os
import tempfile
import unittest
from pathlib import Path

import emulate
import numpy as np
from cases import Case, CaseError
from run import jobs_for

CASE = Path(__file__).resolve().parents[1] / "cases/cpu/half_conversions.tl"
LACKS_CPU = 3  # as call.c has it


class LesserCpus(unittest.TestCase):
    def run_on(self, target, family, cpus, model, *options):
        jobs = jobs_for(str(emulate.BUILD / "tlc"), Case(CASE), reprints_all=False)
        job = next(job for job in jobs if job.target == target)
        with np.errstate(all="ignore"):
            entry, call = emulate.entry_of(job), job.case.call(target, job.sizes)
        given = b"".join(emulate.encoded(entry["parameters"], call.tensors))
        with tempfile.TemporaryDirectory() as folder:
            program = emulate.build(job, family, cpus, entry["name"], Path(folder), *options)
            return emulate.emulate(family, model, program, given)

    def refused(self, words, *how):
        outcome = self.run_on(*how)
        self.assertEqual(outcome.returncode, LACKS_CPU, outcome.stderr)
        self.assertRegex(outcome.stderr.decode(), f"half_conversions.tl:.*{words}")

    def test_objects_are_refused(self):
        self.refused("for haswell.* lacks avx, ", "cpu", "x86_64", "znver4,haswell", "Nehalem")
        self.refused("lacks dotprod;", "cpu", "aarch64", "apple-m1", "cortex-a72")

    def test_c_is_refused(self):
        self.refused("for x86-64-v4.* lacks avx512f", "c", "x86_64", "x86-64-v4", "Haswell")
        self.refused("compiler's target.* avx2", "c", "x86_64", "", "qemu64", "-march=haswell")

    def test_only_this_family_is_linked(self):
        other = next(family for family in emulate.FAMILIES if family != os.uname().machine)
        with (
            tempfile.TemporaryDirectory() as folder,
            self.assertRaisesRegex(CaseError, "cannot link"),
        ):
            library = Path(folder, "a.so")
            emulate.checked(
                emulate.BUILD / "tlc", CASE, f"--triple={other}-linux-gnu", "-o", library
            )

    def test_a_list_passes_over_what_cannot_run(self):
        for target in "cpu", "c":
            outcome = self.run_on(target, "x86_64", "x86-64,znver4", "Haswell")
            self.assertEqual(outcome.returncode, 0, outcome.stderr)
