"""Source as other editors save it, as it is pasted, and as Python's users first write it."""

from support import TLC, TlcTest

MAIN = "fn main() {{\n  var x = ones([3])\n  {}\n}}\n"
STATEMENTS = {
    "print(“a”)": "'“' (U+201C); a string goes in straight double quotes",
    'print("a”)': "a curly quote does not end it",
    "print(x − 1)": "(U+2212); write -",
    "print(x × 2)": "write *",
    "print(x ≤ 2)": "write <=",
    "print（x）": "(U+FF08); write (",
    "const α = 1": "outside strings and comments, source is ASCII",
    "print(x)\u202e": "(U+202E)",
    "print(x)\u2028print(x)": "end the line with LF or CRLF",
    '"""Words."""': "a comment starts with '#'",
    'print(f"{x}")': "join strings with + and str(x)",
    "print(x + \\\n 1)": "a line goes on by itself",
    "x **= 2": "write a = a ** b",
    "print(x // 2)": "'/' on integers already rounds down",
    "print(x ^ 2)": "a power reads x ** 2",
    "print(x.T)": "use transpose(x)",
    "print(x[-1])": "write x[len(x) - 1]",
    "print(x[:-1])": "write x[:len(x) - 1]",
}
FILES = {
    b"def f(x):\n  return x\n": "a function reads: fn name(x)",
    b"N = 3\n": "a constant reads: const NAME = value",
    b"```tl\nfn main() {}\n```\n": "remove this fence of Markdown",
    'const A = "é"'.encode("latin-1"): "save the file as UTF-8",
    "fn main() {}".encode("utf-32"): "this file is UTF-32; save it as UTF-8",
}
FILES |= {"fn f() {}".encode(f"utf-16{order}"): "save it as UTF-8" for order in ("", "le", "be")}


class Pasted(TlcTest):
    def test_each_message_gives_the_fix(self):
        sources = {MAIN.format(line).encode(): fix for line, fix in STATEMENTS.items()}
        for source, fix in (sources | FILES).items():
            (self.folder / "a.tl").write_bytes(source)
            self.assertIn(fix, self.attempt(TLC, "check", "a.tl").stderr.split("\n")[0])

    def test_any_space_is_a_space_but_in_a_string(self):
        spaces = "\xa0\u2009\u200b\u202f\u2060\u3000\ufeff"
        line = 'print(1 +{}2, "“' + spaces + '”")'
        self.write("a.tl", MAIN.format(line.format(spaces)))
        self.assertEqual(self.tlc("run", "-tref", "a.tl"), f"3 “{spaces}”\n")
        self.tlc("fmt", "a.tl")
        self.assertEqual(self.read("a.tl"), MAIN.format(line.format(" ")))
