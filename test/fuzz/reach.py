"""What the programs could reach, and what they did."""

import re
from pathlib import Path

from batch import Tools
from case import Case
from functions import PRIMITIVES
from oracle import library

ROOT = Path(__file__).parents[2]
GROUPS = {"op": "IR operators", "function": "library functions", "rule": "fusion rules"}
# These act on the world, or serve the back ends alone.
OTHER_LIBRARIES = ("host.tl", "text.tl", "weights.tl", "vector_math.tl")


def functions_of(case: Case) -> set[str]:
    trees = (tree for definition in case.definitions.values() for tree in definition.walk())
    return {f"function {tree.text}" for tree in trees if tree.form == "call"}


def goals(tools: Tools) -> dict[str, set[str]]:
    sources = [path for path in ROOT.glob("lang/std/*.tl") if path.name not in OTHER_LIBRARIES]
    written = re.findall(r"^fn ([a-z]\w*)", "".join(path.read_text() for path in sources), re.M)
    rules = ROOT / "compiler/passes/rules.def"
    return {
        "op": set(tools.listed("op")),
        "function": {*PRIMITIVES, *library(), *written},
        "rule": set(
            re.findall(r'^\w+\([^"]*"([^"]+)"', rules.read_text() if rules.exists() else "", re.M)
        ),
    }


def report(tools: Tools, reached: set[str]) -> bool:
    """Says whether everything was reached."""
    is_complete = True
    for group, wanted in goals(tools).items():
        missed = sorted(name for name in wanted if f"{group} {name}" not in reached)
        others = f"; not {' '.join(missed)}" if missed else ""
        print(f"reached {len(wanted) - len(missed)} of {len(wanted)} {GROUPS[group]}{others}")
        is_complete &= not missed
    rules = sorted(name.removeprefix("rule ") for name in reached if name.startswith("rule "))
    print(f"--explain gave the rules {' '.join(rules)}")
    return is_complete
