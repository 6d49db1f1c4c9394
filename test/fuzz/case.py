"""A program that stands alone: its first comments say how to call it and how to compile it.

# seed: 12                      from which the inputs are drawn
# sizes: M=3 N=5 | M=1 N=0      a call for each set
# inputs: x=special p=N         normal, special, mask, bfp8 or bfp4; a size gives integers below it
# settings: cpu=host skip=fuse  see Settings

For the oracle, a line `# means: fn ...` stands for the kernel after it.
"""

import re
import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from bounds import ON_TENSIX, Value, exact
from elements import holder, is_float, rounded
from functions import RunError, whole
from oracle import Oracle
from syntax import Tree, parse_block, parse_definitions

ENTRY = "fuzz"
MASK_RUN = 130  # a mask is all false over some squares of this side, which cover whole blocks
SPECIAL_FLOATS = (0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0, 0.5, -2.5, 1e-30, 3e9, -7e19)
# tlc takes such an input in that type. Below 4, these steps are exact whatever shares an exponent.
BLOCK_FLOATS = {"bfp8": 1 / 32, "bfp4": 1 / 2}

Sizes = dict[str, int]
# The ref parameters and then the results, or the words of the error that the call must give.
Expected = list[Value] | str


@dataclass(frozen=True)
class Settings:
    cpu: str = "host"  # for LLVM
    c: str = "host"  # the machine that the C is shaped for; see harness/job.h
    skip: str = ""  # passes, with commas between
    faulty: str = ""  # likewise, those whose output gets a mistake
    tuning: str = ""  # if not empty, the seed of random answers to the passes' choices
    guard: str = "end"  # the side of each tensor that touches a page which faults; or start
    cc: str = "cc,-O0"  # the C compiler and its options, likewise
    reprint: str = ""  # if not empty, what --emit tl prints is tried too
    ends_only: str = ""  # if not empty, the interpreter does not run between the passes
    interpret_only: str = ""  # if not empty, no native code is made
    tensix: str = ""  # if not empty, the program runs there alone, on this chip
    metalium: str = ""
    cores: str = ""
    threads: str = ""  # the seed of the order in which the simulator's threads run

    @property
    def release(self) -> str:
        return self.tensix and (self.metalium or "default")


def sample(seed: tuple[int, int], name: str, kind: str, shape: list[int], how: str | int) -> Value:
    rng = np.random.default_rng([*seed, zlib.crc32(name.encode())])
    normal = np.asarray(rng.normal(size=shape))
    if isinstance(how, int):
        return exact(kind, rng.integers(max(how, 1), size=shape))
    if how == "mask":
        runs = np.ix_(*(np.arange(size) // MASK_RUN for size in shape))
        kept = (normal[runs] > 0) & (normal > -1)
        return exact(kind, kept if kind == "bool" else np.where(kept, 0, -np.inf))
    if how in BLOCK_FLOATS:
        step = BLOCK_FLOATS[how]
        steps = np.clip(np.rint(normal / step) * step, step - 4, 4 - step) + 0.0
        # Each 16 columns get an exponent of their own, which a regrouping would lose.
        scales = 2.0 ** -rng.integers(6, size=shape)
        return exact(kind, steps * scales[..., np.arange(shape[-1]) // 16])
    if kind == "bool":
        return exact(kind, normal > -0.5)
    is_special = rng.random(shape) < 0.4 * (how == "special")
    if is_float(kind):
        values = np.where(is_special, rng.choice(SPECIAL_FLOATS, shape), normal)
        return exact(kind, rounded(values, kind))
    limits = np.iinfo(holder(kind))
    ends = np.array([limits.min, limits.max, limits.max - 1, limits.max // 2 + 1], holder(kind))
    anywhere = rng.integers(limits.min, limits.max, shape, holder(kind))
    wide = np.where(rng.random(shape) < 0.5, rng.choice(ends, shape), anywhere)
    small = np.asarray(abs(normal * 9) if limits.min == 0 else normal * 9).astype(holder(kind))
    return exact(kind, np.where(is_special, wide, small))


def argument(seed: tuple[int, int], sizes: Sizes, parameter: Tree, how: str) -> Value:
    oracle = Oracle({})
    oracle.scope.update({name: exact("i64", size) for name, size in sizes.items()})
    declared = parameter.parts[0]
    shape = [whole(oracle.value(size)) for size in declared.parts]
    if how in ("normal", "special", "mask", *BLOCK_FLOATS):
        return sample(seed, parameter.text, declared.text, shape, how)
    end = whole(oracle.value(parse_block(how).parts[0]))
    return sample(seed, parameter.text, declared.text, shape, end)


class Case:
    def __init__(self, text: str) -> None:
        self.text = text
        header = dict(re.findall(r"^# (seed|sizes|inputs|settings):(.*)$", text, re.M))
        self.seed = int(header.get("seed", 0))
        self.sizes = [
            {name: int(size) for name, size in pairs(group).items()}
            for group in header.get("sizes", "").split("|")
        ]
        self.inputs = pairs(header.get("inputs", ""))
        self.settings = Settings(**pairs(header.get("settings", "")))
        self.definitions = parse_definitions(text)
        self.parameters = self.definitions[ENTRY].parts[:-2]

    @cached_property
    def arguments(self) -> list[dict[str, Value]]:
        return [
            {
                p.text: argument((self.seed, call), sizes, p, self.inputs.get(p.text, "normal"))
                for p in self.parameters
            }
            for call, sizes in enumerate(self.sizes)
        ]

    @cached_property
    def expected(self) -> list[Expected]:
        return [self.expect(arguments) for arguments in self.arguments]

    def expect(self, arguments: dict[str, Value]) -> Expected:
        ON_TENSIX.set(self.settings.release)
        try:
            results, changed = Oracle(self.definitions).enter(self.definitions[ENTRY], arguments)
        except RunError as error:
            return str(error)
        return [*changed.values(), *(results if isinstance(results, tuple) else [results])]

    def output_names(self, count: int) -> list[str]:
        names = [p.text for p in self.parameters if p.form == "ref"]
        results = count - len(names)
        return names + (["result"] if results == 1 else [f"result{i}" for i in range(results)])


def pairs(text: str) -> dict[str, str]:
    return dict(word.split("=", 1) for word in text.split())
