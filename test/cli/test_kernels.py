"""Kernels from the command line: tlc check, print, the grid's options, and IR edited by hand."""

import numpy as np
from support import ROOT, TLC, TlcTest

EXAMPLES = ROOT / "examples/tensix"
PEAK = (EXAMPLES / "ping_pong.tl", "-DT=3", "-DM=64", "-DN=64")

COUNTED = """kernel relay(counts: Tensor<i32, [1]>, taken: i64) with cores=[1, 1] {
  buffer lane: Tensor<f32, [32, 32]>
  reader { for turn in 0..counts[0] { with p = reserve(lane) {} } }
  writer { for turn in 0..taken { with p = wait(lane) {} } }
}
"""
GREET = """kernel greet(scale: f32) {
  writer { if core.id == cores.count - 1 { print("{last}", core.x, core.y, scale * 2, true) } }
}
"""


class Kernels(TlcTest):
    def test_check_finds_a_deadlock_and_so_does_compiling(self) -> None:
        self.assertEqual(self.command(TLC, "check", *PEAK).stderr, "")
        cause = "room in 'running', which is full at depth=1"
        self.refuses(1, cause, "check", *PEAK, "-DDEPTH=1")
        self.refuses(1, cause, *PEAK, "-DDEPTH=1", "-t", "tensix", "-o", "out")
        self.refuses(1, cause, "run", *PEAK, "-DDEPTH=1", "-t", "tensix")

    def test_a_deadlock_names_every_stuck_thread_and_the_cycle(self) -> None:
        said = self.attempt(TLC, "check", *PEAK, "-DDEPTH=1").stderr
        self.assertIn("note: the writer on core [0, 0] waits for a block of 'outgoing'", said)
        self.assertIn("it also waits here on cores [1, 0], [0, 1], [1, 1]", said)
        said = self.attempt(TLC, "check", ROOT / "test/cases/errors/kernel_send_cycle.tl").stderr
        readers = (f"the reader on core [{x}, 0]" for x in (0, 1, 2, 0))
        self.assertIn("the cycle of waits: " + " -> ".join(readers), said)

    def test_check_says_what_it_would_need_to_decide(self) -> None:
        self.assertIn("add -D M=", self.command(TLC, "check", PEAK[0]).stderr)
        self.write("counted.tl", COUNTED)
        np.save(self.folder / "two.npy", np.array([2], "i4"))
        check = ("check", "counted.tl", "counts=two.npy")
        self.assertIn("value of 'counts'", self.command(TLC, *check[:2], "taken=2").stderr)
        self.assertIn("value of 'taken'", self.command(TLC, *check).stderr)
        self.assertEqual(self.command(TLC, *check, "taken=2").stderr, "")
        self.assertIn("1 block left in 'lane'", self.command(TLC, *check, "taken=1").stderr)
        self.refuses(1, "has ended", *check, "taken=3")

    def test_a_caller_gives_a_kernel_its_sizes(self) -> None:
        called = ROOT / "test/cases/dataflow/called.tl"
        self.assertEqual(self.command(TLC, "check", called).stderr, "")

    def test_check_finds_a_race_without_any_data(self) -> None:
        self.refuses(1, "race", "check", ROOT / "test/cases/errors/kernel_write_race.tl")

    def test_the_grid_is_the_whole_chip_unless_it_is_named(self) -> None:
        self.write("greet.tl", GREET)
        run = ("run", "greet.tl", "scale=0.75", "-t", "ref")
        self.assertEqual(self.tlc(*run), "{last} 7 7 1.5 true\n")
        self.assertEqual(self.tlc(*run, "--chip", "blackhole"), "{last} 10 9 1.5 true\n")
        self.assertEqual(self.tlc(*run, "--cores", "3x2"), "{last} 2 1 1.5 true\n")
        self.assertEqual(self.tlc("check", "greet.tl"), "")
        self.refuses(1, "width must be 1 to 1", "check", *PEAK, "--cores", "1x4")

    def test_edited_ir_is_held_to_the_rules(self) -> None:
        self.write("counted.tl", COUNTED)
        text = self.tlc("counted.tl", "-t", "ref", "--emit", "sx")
        for old, new, message in (
            ("(pop ", "(push ", "a pop follows its wait"),
            ('"writer"', '"reader"', "one of each kind"),
            ("(wait %lane)", "(wait %counts)", "its kernel's queues"),
        ):
            self.assertIn(old, text)
            self.write("edited.sx", text.replace(old, new))
            self.refuses(1, message, "check", "edited.sx", "-t", "ref")
