"""The oracle's parser, for as much of .tl as the generator writes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache

TOKEN = re.compile(
    r'\n|"[^"]*"|0x\w+|\d+(?:\.\d+)?(?:e-?\d+)?|\w+|\*\*|\.\.|->|<<|>>|&&|\|\||[-+*/<>=!]=|\S'
)
# Loosest first.
LEVELS = ("||", "&&", "< <= > >= == !=", "|", "^", "&", "<< >>", "+ -", "* / % @", "as")
BINDING = {word: level for level, words in enumerate(LEVELS) for word in words.split()}
REDUCTIONS = ("sum", "prod", "max", "min", "argmax", "argmin")
REDUCTION_HEAD = re.compile(r"\( (\w+ , )*\w+ (in |\) (?!as |with |by )[\w(!~])")
KERNEL = re.compile(r"^# means: (.*)\nkernel .*\n(?:  .*\n)*}", re.M)
# What an extern may name, and a body that does the same.
C_FUNCTIONS = {"llabs": "return abs(x)", "fdimf": "return max(x - y, 0)"}


@dataclass(frozen=True)
class Tree:
    form: str
    text: str = ""
    parts: tuple["Tree", ...] = ()

    def walk(self) -> Iterator["Tree"]:
        yield self
        for part in self.parts:
            yield from part.walk()


NOTHING = Tree("nothing")


class Parser:
    def __init__(self, source: str) -> None:
        self.words: list[str] = [*TOKEN.findall(re.sub("#.*", "", source)), ""]
        self.at = 0

    @property
    def word(self) -> str:
        return self.words[self.at]

    def take(self) -> str:
        if not self.word:
            raise SyntaxError("the program ends early")
        self.at += 1
        return self.words[self.at - 1]

    def accept(self, *words: str) -> bool:
        found = self.word in words
        self.at += found
        return found

    def expect(self, word: str) -> None:
        if not self.accept(word):
            raise SyntaxError(f"{word!r} is missing before {' '.join(self.words[self.at :][:9])!r}")

    def after(self, word: str, item: Callable[[], Tree]) -> Tree:
        return item() if self.accept(word) else NOTHING

    def items(self, item: Callable[[], Tree], end: str) -> tuple[Tree, ...]:
        found = []
        while not self.accept(end):
            if not self.accept(",", ";", "\n"):
                found.append(item())
        return tuple(found)

    def type(self) -> Tree:
        if self.accept("("):
            return Tree("tuple", "", self.items(self.type, ")"))
        if not self.accept("Tensor", "Array"):
            return Tree("type", self.take())
        _, element, _, _ = (self.take() for _ in "<T,[")
        sizes = self.items(self.expression, "]")
        self.expect(">")
        return Tree("type", element, sizes)

    def index(self) -> Tree:
        """NAME, or NAME in FIRST..END, and then perhaps `by STEP`."""
        name = self.take()
        first, end = self.after("in", self.expression), self.after("..", self.expression)
        return Tree("index", name, (first, end, self.after("by", self.expression)))

    def subscript(self) -> Tree:
        if self.words[self.at + 1] == "in":
            return self.index()
        parts = [NOTHING if self.word == ":" else self.expression()]
        while self.accept(":"):
            parts.append(NOTHING if self.word in (":", ",", "]") else self.expression())
        return parts[0] if len(parts) == 1 else Tree("slice", "", (*parts, NOTHING)[:3])

    def argument(self) -> Tree:
        name = self.take() if self.words[self.at + 1] == "=" else ""
        self.accept("=")
        return Tree("argument", name, (self.expression(),))

    def choice(self) -> Tree:
        condition, taken = self.expression(), self.block()
        other = Tree("block")
        if self.accept("else"):
            other = Tree("block", "", (self.choice(),)) if self.accept("if") else self.block()
        return Tree("if", "", (condition, taken, other))

    def primary(self) -> Tree:
        word = self.take()
        if word == "(":
            parts = self.items(self.expression, ")")
            return parts[0] if len(parts) == 1 else Tree("tuple", "", parts)
        if word == "[":
            return Tree("list", "", self.items(self.expression, "]"))
        if word == "if":
            return self.choice()
        if word in REDUCTIONS and REDUCTION_HEAD.match(" ".join(self.words[self.at :][:9]) + " "):
            self.expect("(")
            indices = self.items(self.index, ")")
            return Tree("reduction", word, (*indices, self.expression(BINDING["*"])))
        if self.accept("("):
            return Tree("call", word, self.items(self.argument, ")"))
        return Tree("number" if word[0].isdigit() else "name", word)

    def operand(self) -> Tree:
        if self.word in ("-", "!", "~"):
            return Tree("unary", self.take(), (self.operand(),))
        tree = self.primary()
        while self.word in ("[", "."):
            if self.take() == "[":
                tree = Tree("subscript", "", (tree, *self.items(self.subscript, "]")))
            else:
                tree = Tree("field", self.take(), (tree,))
        return Tree("binary", "**", (tree, self.operand())) if self.accept("**") else tree

    def expression(self, loosest: int = 0) -> Tree:
        tree = self.operand()
        while BINDING.get(self.word, -1) >= loosest:
            operator = self.take()
            if operator == "as":
                tree = Tree("as", self.take(), (tree,))
            else:
                tree = Tree("binary", operator, (tree, self.expression(BINDING[operator] + 1)))
        return tree

    def block(self) -> Tree:
        if self.accept("with"):
            while self.word != "{":
                self.take()
        self.expect("{")
        return Tree("block", "", self.items(self.statement, "}"))

    def declaration(self) -> Tree:
        name = self.take()
        form = "ref" if self.words[self.at + 1] == "ref" else "declare"
        declared = NOTHING
        if self.accept(":"):
            self.accept("ref")
            declared = self.type()
        return Tree(form, name, (declared, self.after("=", self.expression)))

    def statement(self) -> Tree:
        if self.accept("const", "var"):
            if self.word != "(":
                return self.declaration()
            return Tree("unpack", "", (self.primary(), self.after("=", self.expression)))
        self.accept("parallel")
        if self.accept("for"):
            indices = [self.index()]
            while self.accept(","):
                indices.append(self.index())
            return Tree("for", "", (*indices, self.block()))
        if self.accept("while"):
            return Tree("while", "", (self.expression(), self.block()))
        if self.word in ("break", "continue"):
            return Tree("jump", self.take())
        if self.accept("return"):
            return Tree("jump", "return", (self.expression(),))
        tree = self.choice() if self.accept("if") else self.expression()
        if self.word in ("=", "+=", "-=", "*=", "/="):
            return Tree("assign", self.take()[:-1], (tree, self.expression()))
        return tree

    def definition(self) -> Tree:
        is_extern = self.accept("extern")
        keyword, name, _ = self.take(), self.take(), self.take()
        if keyword == "struct":
            return Tree("struct", name, self.items(self.declaration, "}"))
        parameters = self.items(self.declaration, ")")
        result = self.after("->", self.type)
        body = (
            parse_block(C_FUNCTIONS[self.take()])
            if is_extern and self.accept("=")
            else self.block()
        )
        return Tree("fn", name, (*parameters, result, body))


@lru_cache
def parse_definitions(source: str) -> dict[str, Tree]:
    parser = Parser(KERNEL.sub(r"\1", source) + "\n}")
    return {tree.text: tree for tree in parser.items(parser.definition, "}")}


def parse_block(source: str) -> Tree:
    return Parser(f"{{ {source} }}").block()
