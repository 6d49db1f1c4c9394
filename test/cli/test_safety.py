"""Outputs survive a full disk, an interrupt and a second build, and replace only tlc's own."""

import os
import signal
import subprocess

from support import SIZES, TLC, TlcTest

HELLO = 'fn hello() { print("hello") }\n'
PRODUCTS = {
    "k.o": (),
    "k.a": (),
    "k.so": (),
    "k.s": (),
    "k.ll": (),
    "k": ("-e", "hello"),
    "k.c": ("-tc",),
    "k.sx": ("--emit=sx",),
    "k.tl": ("--emit=tl",),
    "k.json": ("--emit=json",),
}


class Safety(TlcTest):
    def setUp(self):
        super().setUp()
        self.write("hello.tl", HELLO)

    def start(self, *words, **env):
        env = os.environ | {"TMPDIR": str(self.temporaries)} | env
        return subprocess.Popen([TLC, *words], cwd=self.folder, env=env, stderr=subprocess.DEVNULL)

    def test_only_its_own_files_are_replaced(self):
        for name, options in PRODUCTS.items():
            with self.subTest(name):
                self.write(name, "a week of work\n")
                self.refuses(
                    1, f"{name}: error: tlc did not write", "hello.tl", *options, "-o", name
                )
                self.write(name, "")
                self.tlc("hello.tl", *options, "-o", name)
                if name in ("k", "k.so"):
                    self.command("strip", name)
                self.tlc("hello.tl", *options, "-o", name)
        self.assertEqual(self.command("./k").stdout, "hello\n")

    def test_code_from_another_compiler_stays(self):
        self.write("own.c", "int main(void) { return 0; }\n")
        for name, options in ("own.o", ["-c"]), ("own", []):
            self.command("cc", *options, "own.c", "-o", name)
            self.refuses(1, "tlc did not write", "hello.tl", "-ehello", "-o", name)

    def test_a_full_disk(self):
        for words in (
            ["linear.tl", "-o", "k.o", "-MD"],
            ["linear.tl", "-t", "tensix", *SIZES, "-o", "deep/folder"],
            ["run", "scale.tl", "-DSIZE=9000", "by_factor=1", "--out", "y.npy"],
        ):
            for _ in "first build", "second":
                before = self.snapshot()
                outcome = self.attempt("prlimit", "--fsize=2000", TLC, *words)
                self.assertEqual(outcome.returncode, 1)
                self.assertIn("cannot write: File too large", outcome.stderr)
                self.assertEqual(self.snapshot(), before)
                self.tlc(*words)

    def test_interrupts_leave_nothing(self):
        self.write("stuck.sh", "echo >fifo; cat fifo\n")
        self.command("mkfifo", "fifo")
        self.tlc("hello.tl", "-ehello", "-o", "k")
        before = self.snapshot()
        for number in signal.SIGTERM, signal.SIGHUP, signal.SIGKILL:
            with (
                self.subTest(number),
                self.start("hello.tl", "-ehello", "-o", "k", CC="sh stuck.sh") as build,
            ):
                self.read("fifo")
                build.send_signal(number)
                self.assertEqual(build.wait(timeout=50), -number)
                self.write("fifo", "")
                after = self.snapshot()
                if number == signal.SIGKILL:
                    after = {k: v for k, v in after.items() if self.temporaries not in k.parents}
                self.assertEqual(after, before)

    def test_builds_at_once(self):
        for words in ["-o", "k.o", "-MD"], ["-t", "tensix", *SIZES, "-o", "deep/folder"]:
            builds = [self.start("linear.tl", *words) for _ in range(4)]
            self.assertEqual([build.wait() for build in builds], [0] * 4)
            together = self.snapshot()
            self.tlc("linear.tl", *words)
            self.assertEqual(self.snapshot(), together)
