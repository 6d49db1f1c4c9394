"""Input past a limit of tl(7) or tl-ir(5) is refused before it takes much memory."""

from support import TLC, TlcTest

# The stack and the libraries take most of this, before any input is read.
CAPPED = ("prlimit", f"--as={1000 << 20}", TLC)
IR = (
    "(tlc-ir (version 1) (level normal) (after fuse) (target any))"
    '(module (function "f" (param %x f32) (block '
)


def entry(body: str, parameters: str = "x: f32") -> str:
    return f"fn f({parameters}) {{\n{body}\n}}\n"


def doubling(first: str, rest: str) -> str:
    return first + "".join(rest.format(this=n + 1, last=n) for n in range(60))


class Limits(TlcTest):
    def is_refused(self, name: str, message: str, text: str) -> None:
        self.write(name, text)
        # A sanitizer cannot start under the cap, and must not file that among its reports.
        can_be_capped = self.attempt(*CAPPED, "--version", ASAN_OPTIONS="").returncode == 0
        outcome = self.attempt(*(CAPPED if can_be_capped else (TLC,)), name, "--emit=sx")
        self.assertEqual(outcome.returncode, 1)
        self.assertRegex(outcome.stderr, rf"^{name}:\d+:\d+: error: .*{message}")

    def test_source(self):
        structs = doubling("struct S0 {}\n", "struct S{this} {{ a: S{last}, b: S{last} }}\n")
        lists = doubling("const a0 = [x, x]\n", "const a{this} = [a{last}, a{last}]\n")
        for message, text in (
            ("at most 1000000 names", entry("x;" * 500_000)),
            ("more than 1000 deep", entry("return " + "x+" * 490_000 + "x")),
            ("more than 200 deep", entry("return " + "(" * 900_000)),
            ("at most 8 axes", entry("return [x][" + "new," * 8 + "]")),
            (r"fewer than 2\*\*63 bytes", entry("var y: Tensor<f32, [1 << 31, 1 << 30]>")),
            ("at most 1000 fields", structs + entry("", "s: S60")),
            ("at most 1000 fields", "struct S {" + "a: f32," * 30_000 + "}"),
            ("at most 1024 numbers", entry(lists)),
        ):
            with self.subTest(message):
                self.is_refused("a.tl", message, text)

    def test_ir(self):
        self.is_refused("a.sx", "at most 4000000 words", IR + "(let %y 1)" * 1_400_000)
        self.is_refused("a.sx", "nested too deeply", IR + "(neg " * 100_000)
