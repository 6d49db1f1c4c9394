"""The command line itself."""

import re
import shlex

from support import ROOT, SCALE, SIZES, TlcTest

WRONG_COMMAND_LINES = {
    "": "no input file",
    "run": "no input file",
    "rnu linear.tl": "did you mean 'run'?",
    "fmt linear.sx": "'linear.sx' is not a .tl file, nor a folder",
    "lsp linear.tl": "'tlc lsp' takes no file",
    "check linear.tl --diagnostics xml": "--diagnostics takes 'plain', 'color' or 'json'",
    "linear.txt -o a.o": "not a .tl or .sx file",
    "program.json -o a.o": "only be given to 'tlc run'",
    "linear.tl": "nothing to write",
    "linear.tl -o": "-o needs a value",
    "linear.tl -o ''": "-o needs a value",
    "linear.tl -o a.o M=3": "write -D M=3",
    "linear.tl -o a.o --tagret c": "did you mean '--target'?",
    "linear.tl -o a.o -x": "unknown option '-x'",
    "linear.tl -o a.o --help=1": "takes no value",
    "linear.tl -o a.o -t gpu": "unknown target 'gpu'",
    "linear.tl -o a.o -t ref": "writes nothing",
    "linear.tl -o a.o -t c": "writes a .c file",
    "linear.tl -o a.o -t tensix": "writes a folder",
    "linear.tl -o a.c": "add -t c",
    "linear.tl -o a.sx": "add --emit sx",
    "linear.tl -o program.exe": "an executable has no suffix",
    "linear.tl -o a.o -D M": "NAME=VALUE",
    "linear.tl -o a.o -D =3": "NAME=VALUE",
    "linear.tl -o a.o --threads 0": "from 1 to 1024",
    "linear.tl -o a.o --threads 2x": "from 1 to 1024",
    "linear.tl -o a.o --prefix 1-": "cannot start a name",
    "linear.tl -o a.o --cpu z80": "z80",
    "linear.tl -o a.o --triple z80-none": "z80-none",
    "linear.tl -o a.o --triple x86_64-unknown-linux-macho": "cannot compile for the triple",
    "linear.tl -o a.o --triple aarch64-linux-coff": "cannot compile for the triple",
    "linear.tl -o a.o --chip blackhole": "it is for -t tensix",
    "linear.tl -o a.o --seed 1": "does not apply",
    "linear.tl -o a.o --after fuse": "needs --emit",
    "linear.tl -o a.o -MF a.d": "needs -MD",
    "linear.tl -o a.o --skip=check": "needs the pass 'check'; its optional passes are simplify, ",
    "linear.tl -o a.o --skip fuse --skip fues": "has no pass 'fues'; its optional passes are ",
    "run linear.tl -t ref --skip fuse": "it has no optional pass",
    "linear.tl -o a -t tensix --cpu haswell": "it is for -t cpu",
    "linear.tl -o a.o --cpu haswell,": "with commas between",
    "linear.tl --emit sx --cpu x86-64,haswell --triple x86_64-linux-gnu": "one CPU's code",
    "linear.tl -o a -t tensix --chip grayskull": "grayskull",
    "linear.tl -o a -t tensix --cores 9x9": "9x9",
    "linear.tl -o a -t tensix --metalium 0.1": "0.1",
    "linear.tl --emit tl --after parse": "from 'check' to 'tile', but not 'parse'",
    "linear.tl --emit tl --after vectorize": "from 'check' to 'tile', but not 'vectorize'",
    "linear.tl -o a.tl": "add --emit tl",
    "linear.tl --emit yaml": "takes 'sx'",
    "linear.tl --emit sx --after fues": "did you mean 'fuse'?",
    "linear.tl scale.tl --emit sx": "takes one file",
    "run linear.tl scale.tl": "takes one file",
    "run linear.tl -o a.o": "has --out",
    "run linear.tl --out a.txt": ".safetensors or .npy",
    "run linear.tl --seed -1": "whole number",
    "run linear.tl --tagret c": "did you mean '--target'?",
    "run linear.tl --bogus": "not an option",
    "run linear.tl M=3": "fix it with -D M=3",
    "run linear.tl x=1": "needs a .npy",
    "run linear.tl --in x.npy": "NAME=x.npy",
    "run scale.tl by_facter=1": "did you mean 'by_factor'?",
    "run scale.tl by_factor=1 by_factor=2": "given twice",
    "run scale.tl by_factor=1,5": "not a value",
    "run scale.tl --by_factor": "needs a value",
    "run program.json -t cpu": "Tensix simulator",
    "run program.json -D M=1": "compiled already",
    "check scale.tl by_factor=1": "only with -t tensix",
}


class Options(TlcTest):
    def test_wrong_command_lines(self):
        for line, message in WRONG_COMMAND_LINES.items():
            with self.subTest(line):
                self.refuses(2, message, *shlex.split(line))

    def test_version(self):
        self.assertEqual(self.tlc("--version"), "tlc 0.1.0\n")

    def test_the_manual_has_every_option_of_help(self):
        helps = {"": self.tlc("--help")}
        for command in re.findall(r"^  ([a-z]+) ", helps[""], re.M):
            helps[command] = self.tlc(command, "--help")
            self.assertTrue(helps[command].startswith(f"usage: tlc {command} "))
        for option, command, other in ("--out", "run", ""), ("--prefix", "", "run"):
            self.assertIn(f" {option} ", helps[command])
            self.assertNotIn(f" {option} ", helps[other])
        options = re.findall(r"(?:^  |(?<=^  -.), )(--?[\w-]+)", "".join(helps.values()), re.M)
        self.assertIn("--metalium", options)
        manual = (ROOT / "man/tlc.1.md").read_text()
        self.assertEqual([name for name in options if not re.search(f"`{name}[` ]", manual)], [])

    def test_pasted_commands(self):
        for status, message, *words in (
            (2, "word 4 of the command has a carriage return", "scale.tl", "-o", "app\r"),
            (2, "has an en dash; type -", "scale.tl", "\u2013o", "k.o"),
            (2, "has curly quotes", "\u201cscale.tl\u201d", "-o", "k.o"),
            (1, "has a no-break space", "run", "linear.tl", "x=x.npy\u00a0w=w.npy"),
        ):
            self.refuses(status, message, *words)
        self.write("k.tl", 'import "lib\\\\parts.tl"\n')
        self.refuses(1, "write / between folders", "check", "k.tl")

    def test_spellings(self):
        self.write("-odd.tl", SCALE)
        spellings = [
            "scale.tl -t ref -D SIZE=2 -e scale by_factor=2 -I nowhere",
            "-tref -DSIZE=9 -DSIZE=2 -escale scale.tl --by_factor 2",
            "scale.tl --target=ref -DSIZE=2 --entry scale --by-factor=2",
            "--target ref -DSIZE=2 by_factor=2 -- -odd.tl",
        ]
        self.assertEqual(len({self.tlc("run", *line.split()) for line in spellings}), 1)

    def test_list_passes(self):
        passes = {
            t: self.tlc("--list-passes", "-t", t).split() for t in ("ref", "cpu", "c", "tensix")
        }
        self.assertEqual(passes["ref"], ["parse", "check"])
        self.assertEqual(passes["cpu"], passes["c"])
        self.assertNotEqual(passes["cpu"], passes["tensix"])
        for names in passes["cpu"], passes["tensix"]:
            self.assertIn("fuse", names)
            self.assertEqual(len(names), len(set(names)))

    def test_names_that_the_program_lacks(self):
        self.write("typed.tl", "type ELEMENT = f32\nconst GAIN: i32 = 2\n" + SCALE)
        for wrong, right in {"SZIE": "SIZE", "ELEMNT": "ELEMENT", "GAIM": "GAIN"}.items():
            self.refuses(1, f"did you mean '{right}'?", "check", "typed.tl", f"-D{wrong}=2")
        self.refuses(1, "no entry point 'scael'", "check", "scale.tl", "-e", "scael")

    def test_a_failed_write_to_standard_output(self):
        with open("/dev/full", "w") as full:
            for words in ["--version"], ["run", "linear.tl", *SIZES, "--stats", "stats.json"]:
                self.refuses(1, "cannot write to standard output", *words, stdout=full)
