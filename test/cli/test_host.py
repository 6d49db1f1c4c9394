"""Externs, strings, printing and executables, on each target that runs on the host."""

import re

from support import BUILD, TLC, TlcTest

TARGETS = ("ref", "cpu", "c")

TEXT = """
const GREETING = "hel" + "lo"
fn main(name: string = "world", n: i32 = 3) -> (string, bool) {
  var trail: string
  for i in 0..n { trail = trail + layer_key("<", i, ">") }
  print(GREETING, name, n, 0.1, 2.0, 1e-5, n > 2, -1 as u64, (n as f32 / 7) as f16)
  print(reshape(iota(6), [2, 3]) * n, iota(n) * 0.5)
  print()
  parallel for i in 0..2, j in 0..2 { print(i, j, "100%s {}") }
  assert(n < 5, "n is {}, for {}", n, name)
  assert(name != "nobody", "no " + name)
  return (trail, trail == "<0><1><2>")
}
"""
PRINTED = """hello world 3 0.1 2.0 1e-05 true 18446744073709551615 0.4285
[[ 0  3  6]
 [ 9 12 15]] [0.  0.5 1. ]

0 0 100%s {}
0 1 100%s {}
1 0 100%s {}
1 1 100%s {}
result0: string = <0><1><2>
result1: bool = true
"""

OWN_C = """
#include <stdio.h>
#include <tl.h>
static int calls;
int32_t step(void) { return ++calls; } /* libc has one too */
int8_t narrow(int8_t a, uint16_t b, bool c, float half) { return a + b / 30000 + c + half; }
void split(double x, int64_t *whole, double *rest) { *whole = x, *rest = x - *whole; }
const char *label(int64_t n) {
    static char text[32];
    snprintf(text, sizeof text, "#%d", (int)n);
    return text;
}
void add_to(tl_tensor *y, const tl_tensor *x) {
    for (int64_t i = 0; i < x->shape[0]; i++) ((float *)y->data)[i] += ((float *)x->data)[i];
}
void reversed(const tl_tensor *x, tl_tensor *y) {
    for (int64_t i = 0, n = x->shape[0]; i < n; i++)
        ((float *)y->data)[i] = ((float *)x->data)[n - 1 - i];
}
void letters(const char *text, tl_tensor *codes) {
    int64_t count = 0;
    while (text[count]) count++;
    if (count > 5) return tl_raise("too many {} letters");
    if (tl_alloc(codes, (tl_dtype){TL_INT, count == 5 ? 64 : 32, 1}, 1, &count) != TL_OK) return;
    for (int64_t i = 0; i < count; i++) ((int32_t *)codes->data)[i] = text[i];
}
"""
OWN = """
extern fn step() -> i32
extern fn narrow(a: i8, b: u16, c: bool, half: f16) -> i8
extern fn split(x: f64) -> (i64, f64)
extern fn label(n: i64) -> string
extern fn add_to(y: ref Tensor<f32, [N]>, x: Tensor<f32, [N]>)
extern fn reversed(x: Tensor<f32, [N]>) -> Tensor<f32, [N]>
extern fn codes(text: string) -> Tensor<i32, [P]> = letters
fn main(word: string) {
  const unused = step()
  print(step() - step(), narrow(-100, 60000, true, 4), split(2.5), label(1), label(2))
  var grid = reshape(iota(6), [2, 3]) as f32
  const before = grid
  for turn in 0..2 { add_to(grid[1], reversed(grid[0])) }
  print(grid[1], before[1])
  for turn in 0..2 {
    const found: Tensor<i32, [COUNT]> = codes(word)
    print(COUNT, found + turn)
  }
}
"""
OWN_PRINTED = "-1 -93 (2, 0.5) #1 #2\n[7. 6. 5.] [3. 4. 5.]\n2 [97 98]\n2 [98 99]\n"

COUNTING_CALLER = """
#include "join.h"
#include <stdio.h>
#include <stdlib.h>
static int live, most;
static void *allocate(void *context, size_t size, size_t alignment) {
    (void)context;
    if (++live > most) most = live;
    return aligned_alloc(alignment, size);
}
static void release(void *context, void *memory) { (void)context, live--, free(memory); }
int main(void) {
    tl_set_allocator(&(tl_allocator){allocate, release, NULL});
    tl_string last = NULL;
    int status = last_key("k", 1000, &last);
    printf("%d %s %d\\n", status, last, most < 10);
    tl_string_free(last);
    status = last_key("k", 2000, &last);
    printf("%d %d\\n", status == TL_ERROR_CHECK, live);
}
"""
JOIN = """fn last_key(stem: string, n: i64) -> string {
  var key = stem
  for i in 0..n {
    key = stem + str(i)
    assert(i < 1500, key)
  }
  return key
}
"""

EFFECTS = """
extern fn cbrt(x: f64) -> f64
extern fn frexp(x: f64, exponent: ref i32) -> f64
extern fn length(text: string) -> u64 = strlen
extern fn getenv(name: string) -> string
const WHO = "nobody"
struct Point { x: i32, tag: string }
fn loud(word: string, answer: bool) -> bool {
  print(word)
  return answer
}
fn main(n: i64) {
  var roots: Tensor<f64, [n]>
  roots[i] = round(cbrt(((i + 1) ** 3) as f64))
  print(roots, sum(i in 0..n) length(str(i * 7)), getenv("NO SUCH NAME") == "")
  if loud("a", n < 0) && loud("b", true) || loud("c", true) { print(WHO) }
  var exponent: i32
  var word = ""
  while true {
    word += if length(word) % 2 == 0 { "x" } else { str(frexp(8, exponent)) }
    if length(word) > 4 { break }
  }
  var state: u64 = 5
  const first = random(state)
  print(Point(x=exponent, tag=word), first == random_uniform(5, 0),
        random(state) == random_uniform(5, 1))
}
"""
EFFECTS_PRINTED = "[1. 2. 3.] 4 true\na\nc\nme\nPoint(x=4, tag=x0.5x) true true\n"

WALK = """struct Walk { value: i32, name: string }
fn advance_walk(walk: ref Walk, walk_value: f8e4m3) {
  walk.value += 1
  walk.name += str(walk_value)
}
"""
WALK_CALLER = """
#include "walk.h"
#include <stdio.h>
int main(void) {
    int32_t value = 7;
    tl_string name = "b";
    if (advance_walk(&value, &name, 1.49f)) return 1;
    printf("%d %s\\n", value, name);
    tl_string_free(name);
}
"""

MISUSES = """extern fn untyped(x) -> f32 = cbrtf
const START = clock()  # cannot call an extern

fn listed(s: string) { print([s, "b"]) }  # not a string
fn as_bits(s: string) { print(bitcast(s, i64)) }  # cannot bitcast string
fn converted(s: string) { print(s as i32) }  # cannot be converted to i32
fn added(s: string) { print(s + 2) }  # convert it with str
fn ordered(s: string) { print(s < "b") }  # only +, == and !=
fn filled(s: string) { print(full([2], s)) }  # cannot hold strings
fn holes(n: i64) { assert(n > 9, "{} {}", n) }  # one {} for each value
fn unknown_type() { print(untyped(1)) }  # must be declared as a scalar
fn loaded(st: i64) { const w = st["w"] }  # needs a declared type
fn timed() { print(START) }
"""


class HostTest(TlcTest):
    def fails(self, message: str, *command: str, status: int = 1) -> None:
        outcome = self.attempt(*command)
        self.assertEqual(outcome.returncode, status, outcome.stderr)
        self.assertIn(message, outcome.stderr)

    def test_strings_and_print(self) -> None:
        self.write("text.tl", TEXT)
        for target in TARGETS:
            with self.subTest(target):
                run = (str(TLC), "run", "-t", target, "text.tl")
                self.assertEqual(self.command(*run).stdout, PRINTED)
                message = "text.tl:10:3: error: assertion failed: n is 7, for a.json"
                self.fails(message, *run, "n=7", "name=a.json")

    def test_misuses_are_located(self) -> None:
        self.write("bad.tl", MISUSES)
        report = self.attempt(TLC, "check", "bad.tl").stderr
        for number, line in enumerate(MISUSES.splitlines(), 1):
            if "  # " in line:
                cause = re.escape(line.partition("  # ")[2])
                self.assertRegex(report, rf"bad.tl:{number}:\d+: error: .*{cause}")

    def test_executable(self) -> None:
        self.write("text.tl", TEXT)
        self.tlc("text.tl", "-o", "program")
        self.assertEqual(self.command("./program").stdout, PRINTED)
        self.assertIn("hello é 1 ", self.command("./program", "--name", "é", "n=1").stdout)
        self.assertIn("n: i32 = 3", self.command("./program", "--help").stdout)
        self.fails("text.tl:11:3: error: assertion failed: no nobody", "./program", "name=nobody")
        self.fails("'1.5' is not a value of that type", "./program", "n=1.5", status=2)
        self.fails("there is no parameter 'm'", "./program", "m=1", status=2)
        self.fails("--n needs a value", "./program", "--n", status=2)
        self.refuses(1, "entry point called 'main'", "scale.tl", "-o", "other")
        self.refuses(1, "'x' is a tensor", "scale.tl", "-e", "scale", "-o", "other")

    def test_own_c_code(self) -> None:
        self.write("own.c", OWN_C)
        self.write("own.tl", OWN)
        self.command("cc", "-fPIC", "-c", "own.c", "-I", BUILD / "include")
        self.command("cc", "-shared", "-o", "own.so", "own.o")
        for target, code in zip(TARGETS, ("own.so", "own.o", "own.c"), strict=True):
            with self.subTest(target):
                run = (str(TLC), "run", "-t", target, "own.tl", "--link", code)
                self.assertEqual(self.command(*run, "word=ab").stdout, OWN_PRINTED)
                self.fails("own.tl:17:41: error: too many {} letters", *run, "word=abcdef")
                self.fails("is a Tensor<i64, [5]>, but must hold i32", *run, "word=abcde")
        self.command("ar", "rcs", "own.a", "own.o")
        self.assertEqual(self.tlc("run", "own.tl", "--link", "own.a", "word=ab"), OWN_PRINTED)
        for code in "own.c", "own.a":
            self.tlc("own.tl", "--link", code, "-o", "program")
            self.assertEqual(self.command("./program", "word=ab").stdout, OWN_PRINTED)
        message = "own.tl:11:26: error: there is no C function 'narrow'"
        self.refuses(1, message, "run", "own.tl", "word=a")
        self.refuses(1, message, "own.tl", "-o", "other")
        self.refuses(1, "absent.c: error: cannot read", "run", "own.tl", "word=", "--link=absent.c")
        self.refuses(2, "--link applies to", "own.tl", "--link", "own.c", "-o", "other.o")

    def test_strings_are_released(self) -> None:
        self.write("join.tl", JOIN)
        self.write("caller.c", COUNTING_CALLER)
        library = ("-I", BUILD / "include", BUILD / "lib/libtl.a", "-lm", "-lpthread")
        for target, output in ("cpu", "join.o"), ("c", "join.c"):
            self.tlc("join.tl", "-t", target, "-o", output)
            self.command("cc", "-Wall", "-Wextra", "-Werror", "caller.c", output, *library)
            self.assertEqual(self.command("./a.out").stdout, "0 k999 1\n1 0\n")

    def test_effects_keep_their_order(self) -> None:
        self.write("effects.tl", EFFECTS)
        for target in TARGETS:
            with self.subTest(target):
                run = ("run", "-t", target, "effects.tl", "-D", "WHO=me", "n=3")
                self.assertEqual(self.tlc(*run), EFFECTS_PRINTED)

    def test_structs_and_scalar_refs_from_outside(self) -> None:
        self.write("walk.tl", WALK)
        self.write("caller.c", WALK_CALLER)
        words = ("walk.value=3", "--walk.name", "a", "walk_value=0.5")
        for target in TARGETS:
            printed = self.tlc("run", "-t", target, "walk.tl", *words)
            self.assertEqual(printed, "walk.value: i32 = 4\nwalk.name: string = a0.5\n")
        library = ("-I", BUILD / "include", BUILD / "lib/libtl.a", "-lm", "-lpthread")
        for target, output in ("cpu", "walk.o"), ("c", "walk.c"):
            self.tlc("walk.tl", "-t", target, "-o", output)
            self.command("cc", "-Wall", "-Wextra", "-Werror", "caller.c", output, *library)
            self.assertEqual(self.command("./a.out").stdout, "8 b1.5\n")

    def test_every_scalar_type_is_an_argument(self) -> None:
        self.write(
            "all.tl",
            "fn main(a: f8e4m3, b: f8e5m2, c: f16, d: bf16, e: u64, f: i8, g: bool) {\n"
            "  print(a, b, c, d, e, f, g)\n"
            "}\n",
        )
        words = ("a=1.3", "b=-3", "c=0.1", "d=1_000", "e=0xffffffffffffffff", "f=-128", "g=true")
        for target in TARGETS:
            printed = self.tlc("run", "-t", target, "all.tl", *words)
            self.assertEqual(printed, "1.2 -3.0 0.1 1000.0 18446744073709551615 -128 true\n")
        self.refuses(2, "'500' is not a value of that type", "run", "all.tl", "a=500")
