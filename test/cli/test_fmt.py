"""tlc fmt, and the styles of diagnostics."""

import json
import os
import pty
import random
import re
import subprocess

from support import ROOT, TLC, TlcTest

TIDY = """# A comment.
import "other.tl"
struct Pair {
  a: f32,
  b: Tensor<i32, [2]>  # side
}

extern fn root(x: f64) -> f64 = cbrt
fn empty() {}
fn long(x: Tensor<f32, [M, N]>, scale: f32 = -1,
        shift = 0) -> (f32, f32)
    with tile=[8, 64], memory={x: shared_mem} {
  var y: Tensor<f32, [M, N]> = x[::-1, 1:N - 1][:, new] ** -2  # one
  y[i, j] -= sum(k in 0..N) (-x[i, k]) * ~j as f32             # two
                                                               # goes on
  const (a, b) = f(
    "# é\\t", axis=-1,
    # inside
  ); print([1., .5], !a.b)

  parallel for m in 0..M by 64, n in 1. ..2 with stages=2 { continue }
  if a {
    return (a - -b, a @
            b)
  } else if b { return (1, 2) }
  else {
    # last
  }
  const c = a +
      if b { 1 }
      else { 2 }
}
kernel k() {
  buffer p, q: Tensor<f32, [32, 32]> with depth=1
  reader { with r = reserve(p), s = wait(q) { r = s } }
}
"""
PIECE = re.compile(r'"(?:\\.|[^"\\])*"|#.*|[ \t]+|[][(){},;]')


def scrambled(text, rng):
    """With other blanks, but for the lines of comments, whose column can matter."""

    def blank(least):
        return "".join(rng.choices(" \t", k=rng.randint(least, 3)))

    def change(match):
        if match[0].isspace():
            return blank(1)
        return match[0] if match[0][0] in '"#' else blank(0) + match[0] + blank(0)

    lines = text.split("\n")
    kept = [line.lstrip().startswith("#") for line in [*lines, ""]]
    return "\n".join(
        line if kept[i] or kept[i + 1] else blank(0) + PIECE.sub(change, line) + blank(0)
        for i, line in enumerate(lines)
    )


class Format(TlcTest):
    def test_the_layout(self):
        self.write("a.tl", TIDY)
        self.tlc("fmt", "--check", "a.tl")
        gaps = "\n\n" + TIDY.replace("\n\n", "\n\n\n").replace("a {\n", "a {\n\n") + "\n\n"
        tight = (
            TIDY.replace(" ** -2 ", "**-2    ").replace("> = x", ">=x  ").replace(" -= ", "-=  ")
        )
        for text in (gaps, tight, TIDY.rstrip(), scrambled(TIDY, random.Random(0))):
            self.write("a.tl", text)
            self.refuses(1, "this is not formatted", "fmt", "--check", "a.tl")
            self.tlc("fmt", "a.tl")
            self.assertEqual(self.read("a.tl"), TIDY)

    def test_every_source_here(self):
        """Only blanks change, the layout does not depend on them, and a second run is idle."""
        paths = [p for top in ("examples", "lang", "test") for p in (ROOT / top).rglob("*.tl")]
        rng, originals = random.Random(0), {}
        for folder in ("plain", "messy"):
            (self.folder / folder).mkdir()
        for i, path in enumerate(sorted(paths)):
            text = path.read_text(errors="replace")
            if "# error:" not in text:
                originals[f"{i}.tl"] = text
                self.write(f"plain/{i}.tl", text)
                self.write(f"messy/{i}.tl", scrambled(text, rng))
        self.assertGreater(len(originals), 200)
        self.tlc("fmt", "plain", "messy")
        self.tlc("fmt", "--check", "plain")
        for name, text in originals.items():
            result = self.read(f"plain/{name}")
            self.assertEqual("".join(result.split()), "".join(text.split()))
            self.assertEqual(self.read(f"messy/{name}"), result)

    def test_files(self):
        path = self.folder / "a.tl"
        path.write_bytes(b"\xef\xbb\xbfconst  A=1 # caf\xe9 \r\nconst B=2\r\n")
        path.chmod(0o640)
        self.write("broken.tl", "fn  f( {\n")
        self.write(".hidden.tl", "const  A=1")
        outcome = self.attempt(TLC, "fmt", ".")
        self.assertEqual(outcome.returncode, 1)
        self.assertIn("broken.tl:1:8: error: this '{' is never closed", outcome.stderr)
        self.assertEqual(
            path.read_bytes(), b"\xef\xbb\xbfconst A = 1  # caf\xe9\r\nconst B = 2\r\n"
        )
        self.assertEqual(path.stat().st_mode & 0o777, 0o640)
        self.assertEqual(self.read("broken.tl") + self.read(".hidden.tl"), "fn  f( {\nconst  A=1")
        self.refuses(1, "absent.tl: error: cannot open", "fmt", "absent.tl")
        for given, wanted in ((b"const  A=1", b"const A = 1\n"), (b"", b"")):
            self.assertEqual(subprocess.check_output([TLC, "fmt"], input=given), wanted)


class Diagnostics(TlcTest):
    def setUp(self):
        super().setUp()
        self.write('a"é.tl', 'fn f(x) { return "é" + x }\nfn main() { print(f(1)) }\n')

    def reports(self, *words):
        said = self.attempt(TLC, *words, "--diagnostics", "json").stderr
        return [json.loads(line) for line in said.splitlines()]

    def test_json(self):
        (report,) = self.reports("check", 'a"é.tl')
        self.assertIn(report.pop("message"), self.attempt(TLC, "check", 'a"é.tl').stderr)
        note = {"message": "in the call of 'f' here", "file": 'a"é.tl', "line": 2, "column": 19}
        wanted = {"version": 1, "severity": "error", "file": 'a"é.tl', "line": 1, "column": 22}
        wanted |= {"columns": [18, 25], "notes": [note | {"columns": [19, 23]}]}
        self.assertEqual(report, wanted)
        (report,) = self.reports("check", "absent.tl")
        self.assertEqual((report["file"], report["message"][:11]), ("absent.tl", "cannot open"))
        self.assertNotIn("file", self.reports("check")[0])

    def on_terminal(self, **env):
        leader, follower = pty.openpty()
        with open(leader, "rb", buffering=0) as screen:
            env = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | env
            subprocess.run([TLC, "check", 'a"é.tl'], cwd=self.folder, env=env, stderr=follower)
            os.close(follower)
            return screen.read(4096).decode()

    def test_colour(self):
        self.assertIn("\033[1;31merror\033[0m", self.on_terminal())
        self.assertNotIn("\033", self.on_terminal(NO_COLOR="1") + self.on_terminal(TERM="dumb"))
        forced = self.attempt(TLC, "check", 'a"é.tl', "--diagnostics=color").stderr
        self.assertIn("\033", forced)
        plain = self.attempt(TLC, "check", 'a"é.tl').stderr
        self.assertEqual(re.sub("\033.*?m", "", forced), plain)
