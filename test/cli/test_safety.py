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
        # tlc leaves a signal ignored, as under nohup.
        command = ["env", "--default-signal", TLC, *words]
        return subprocess.Popen(command, cwd=self.folder, env=env, stderr=subprocess.DEVNULL)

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

    def test_reports_replace_only_their_own_kind(self):
        run = "run", "scale.tl", "-tref", "-DSIZE=2", "by_factor=2"
        build = "hello.tl", "--emit=sx", "-o", "k.sx", "-MD"
        for words, name, precious in (
            ((*run, "--stats"), "s.json", '{"hidden_size": 64}'),
            ((*run, "--out"), "y.npy", "1, 2, 3, 4, 5"),
            ((*run, "--out"), "y.safetensors", "version https://git-lfs"),
            ((*build, "-MF"), "Makefile", "k.o: hello.tl\n\ttlc $< -o $@\n"),
            ((*build, "-MF"), "notes", "todo: everything\n"),
            ((*build, "-MF"), "k.d", "import std.stdio : writeln;\n"),
        ):
            with self.subTest(name):
                self.write(name, precious)
                self.refuses(1, f"{name}: error: tlc did not write", *words, name)
                self.write(name, "")
                self.tlc(*words, name)
                self.tlc(*words, name)
        self.write("k.d", "k.o: k.c \\\n k.h\n")
        self.tlc(*build)
        for option in "--html", "--trace", "--stats":
            words = "profile", "scale.tl", "-ttensix", option, "hello.tl"
            self.refuses(1, "hello.tl: error: tlc did not write", *words)
        self.write("log", "earlier\n")
        with open(self.folder / "log", "a") as log:
            self.attempt(TLC, *run, "--stats=/dev/stdout", stdout=log)
        self.assertRegex(self.read("log"), r"(?s)^earlier\n.*scratch_bytes")

    def test_folders_keep_the_files_of_the_user(self):
        tensix = "linear.tl", "-ttensix", *SIZES, "-o"
        for words, name in (tensix, "program.json"), (("hello.tl", "--dump-ir"), "01-check.sx"):
            self.write(name, '{"launches": []}')
            self.refuses(1, f"{name}: error: tlc did not write", *words, ".")

    def test_a_crash_and_a_closed_pipe_leave_nothing(self):
        self.write("c.c", "void crash(void) { __builtin_abort(); }\n")
        self.write("k.tl", "extern fn crash()\nfn main() { crash() }\n")
        self.assertIn("crashed", self.attempt(TLC, "run", "k.tl", "-tref", "--link=c.c").stderr)
        self.assertEqual(list(self.temporaries.iterdir()), [])
        reader, writer = os.pipe()
        os.close(reader)
        outcome = self.attempt(TLC, "run", "hello.tl", "-tref", "--link=c.c", stdout=writer)
        os.close(writer)
        self.assertEqual(outcome.returncode, -signal.SIGPIPE)
        self.assertEqual(list(self.temporaries.iterdir()), [])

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
                self.assertNotIn(".tl-", outcome.stderr)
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
