"""Makes the program of a seed, from a few random steps."""

import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import chain_steps as chains
import fusion_steps as fusion
import index_steps as indices
import loop_steps as loops
import nesting
import product_steps as products
import tensor_steps as tensors
from builder import LARGE, SMALL, Builder, Draft, RejectedError, Variable, grouped, mentions
from case import Case, Settings
from elements import is_float
from functions import RunError
from kernel_steps import KERNELS

Step = Callable[[Builder], None]

# Seeds come in runs with one set of options for the C compiler, so that a run is one batch.
BATCH = 16
# The same C has vectors for GNU compilers and plain loops for others. tcc compiles it some
# 25 times as fast as clang does without its optimiser, so it takes most runs.
PLAIN_C = "tcc,-DTL_SCALAR_FALLBACK"
VECTOR_C = "clang,-O0,-march=native,-Dalways_inline=unused"
OTHER_C = (
    "cc,-O0,-DTL_SCALAR_FALLBACK",
    "cc,-O2,-march=native",
    "clang,-O1",
    f"{VECTOR_C},-fsanitize=undefined,-fsanitize-undefined-trap-on-error",
)
VECTOR_C_PERIOD, OTHER_C_PERIOD = 5, 64
# A program that fails is interpreted after every pass, and so is one in this many of the rest.
STEPWISE_PERIOD = 8
USUAL_WORK, AMPLE_WORK = 80_000, 600_000
MOST_RESULTS = 4
# What stands before a name where a statement gives it a value.
WRITES = r"(^ *|[{;] |var |const (\((\w+, )?)?|helper\d+\()"

STEPS: dict[Step, float] = {
    tensors.elementwise: 8,
    tensors.transpose: 1,
    tensors.overwrite: 2,
    fusion.matmul: 3,
    loops.tiled_matmul: 1.5,
    **dict.fromkeys((tensors.indexed_map, tensors.integers, tensors.special_values), 3),
    **dict.fromkeys((tensors.reduce, tensors.indexed_reduce, tensors.rearrange), 4),
    **dict.fromkeys((tensors.convert, tensors.sliced, tensors.assign_slice), 3),
    **dict.fromkeys((tensors.across_axes, tensors.overlap, tensors.guarded, tensors.ordered), 2),
    **dict.fromkeys((tensors.logic, tensors.make, tensors.gather, tensors.scatter), 1.5),
    **dict.fromkeys((tensors.split_axis, fusion.integer_matmul, fusion.dequantise), 0.7),
    **dict.fromkeys((fusion.large_matmul, fusion.siblings, fusion.two_layers), 1.5),
    **dict.fromkeys((fusion.normalise, fusion.statistics), 2.5),
    **dict.fromkeys((indices.remap, indices.masked, indices.element_loop), 3),
    products.contraction: 4,
    **dict.fromkeys((products.convolution, products.experts), 1),
    **dict.fromkeys((products.narrow_matmul, products.quantised_product), 2),
    fusion.attention: 5,
    chains.near_attention: 4,
    chains.near_layers: 2,
    **dict.fromkeys((loops.call_per_element, loops.compact, loops.call_with_scalar_refs), 1),
    fusion.many_rows: 1.5,
    fusion.long_reduction: 1,
    tensors.fill_in_parts: 1,
    **dict.fromkeys((loops.branch, loops.repeat, loops.scalar_loop, loops.tiled_map), 2),
    **dict.fromkeys((loops.scan, loops.call, loops.call_with_ref, loops.split_k), 1.5),
    **dict.fromkeys((loops.rotate, loops.structure, loops.parallel_rows), 1),
    **dict.fromkeys((loops.tiled_attention, loops.call_c), 0.5),
}


@dataclass(frozen=True)
class Recipe:
    optional: Sequence[str]  # the passes that may be skipped
    cpus: Sequence[str]  # whose code this machine can run
    only: Sequence[str]  # the names of the steps to take; empty for all
    steps: int
    tensix: bool
    interpret_only: bool
    large: bool
    cc: str  # as in Settings; empty for a mixture


def c_compiler(batch: int) -> str:
    turn, place = divmod(batch, OTHER_C_PERIOD)
    if place == 1:
        return OTHER_C[turn % len(OTHER_C)]
    return PLAIN_C if batch % VECTOR_C_PERIOD else VECTOR_C


def choose_skipped(chance: random.Random, recipe: Recipe) -> str:
    skipped = [name for name in recipe.optional if chance.random() < 0.3]
    return ",".join(skipped) * (chance.random() < 0.2)


def choose_settings(seed: int, chance: random.Random, recipe: Recipe) -> Settings:
    # Each draw is the same on any machine, so that a seed's program is too.
    other = recipe.cpus[int(chance.random() * len(recipe.cpus))] if recipe.cpus else "host"
    is_stepwise = recipe.interpret_only or (seed % STEPWISE_PERIOD == 0 and not recipe.large)
    return Settings(
        cpu=chance.choice(("host", "host", "cramped", other, other)),
        c=chance.choice(("host", "baseline", "cramped")),
        skip=choose_skipped(chance, recipe),
        tuning=str(seed + 1) * (chance.random() < 0.25),
        guard=chance.choice(("end", "end", "start")),
        cc=recipe.cc or c_compiler(seed // BATCH),
        ends_only="yes" * (not is_stepwise),
        interpret_only="yes" * recipe.interpret_only,
        reprint="yes" * (chance.random() < 0.06),
    )


def choose_tensix(seed: int, chance: random.Random, recipe: Recipe) -> Settings:
    """On few cores, small tensors take several turns and are multicast."""
    return Settings(
        tensix=chance.choice(("wormhole", "blackhole")),
        metalium=chance.choice(("0.81", "0.81", "0.59")),
        cores=chance.choice(("", "", "1x1", "2x2", "3x2", "1x3")),
        skip=choose_skipped(chance, recipe),
        threads=str(seed) * (chance.random() < 0.5),
        reprint="yes" * (chance.random() < 0.25),
    )


def choose_step(b: Builder, only: Sequence[str]) -> Step:
    if b.chance(0.2):
        nest = b.pick((nesting.in_control_flow, nesting.over_batch, nesting.over_tiles))
        return partial(nest, step=choose_step(b, only))
    steps = {step: weight for step, weight in STEPS.items() if step.__name__ in only} or STEPS
    return b.random.choices(list(steps), list(steps.values()))[0]


def choose_kernels(b: Builder, recipe: Recipe) -> list[Step]:
    """The kernels that the program may start with. They need the whole grid."""
    named: list[Step] = [step for step in KERNELS if step.__name__ in recipe.only]
    if not recipe.tensix or not (named if recipe.only else b.chance(0.2)):
        return []
    b.draft.settings = replace(b.draft.settings, cores="")
    return named or list(KERNELS)


def choose_results(b: Builder) -> list[Variable]:
    """Mostly what no statement has used, so that little is dead and much can be fused."""
    computed = [v for v in b.draft.variables if v not in b.draft.parameters] or b.draft.variables

    def is_used(v: Variable) -> bool:
        naming = [text for text in b.draft.statements if mentions(text, v.name)]
        return bool(naming) and not re.search(rf"{WRITES}{v.name}\b", naming[-1], re.M)

    results = [v for v in computed if not is_used(v) or b.chance(0.08)][-MOST_RESULTS:]
    narrowed = [replace(v, kind=b.float_kind()) if is_float(v.kind) else v for v in results]
    return (narrowed if b.chance(0.15) else results) or computed[-1:]


def return_early(b: Builder) -> None:
    x = b.latest()
    test = loops.decision(b, x)
    b.emit(f"const {b.name('t')} = if {test} {{ 1 }} else {{ 0 }}")  # the oracle can decide it
    values = grouped([f"-{v}" if is_float(v.kind) else v.name for v in b.draft.results])
    later = [v for v in b.known((x.kind,)) if v.is_mutable and v.shape]
    b.draft.statements[-1] = f"if {test} {{ return {values} }}"
    if later:
        b.emit(loops.change(b, b.pick(later)))


def risk_failure(b: Builder) -> None:
    """A last statement that may have to stop the call."""
    x = b.latest()
    name, index = b.name("t"), b.parameter((), "i32")
    checked = f'assert({loops.decision(b, x)}, "refuted")'
    statement = b.pick((checked, f"const {name} = {x}[{index}]"))
    try:
        b.emit(statement)
    except RunError:
        b.draft.statements.append(statement)
    if statement is not checked:
        b.draft.results.append(Variable(name, x.kind, x.shape[1:]))
    if not Case(b.draft.text()).expected:  # the oracle must decide the other calls too
        raise RejectedError


def generate(seed: int, recipe: Recipe) -> Draft:
    chance = random.Random(seed)
    settings = (choose_tensix if recipe.tensix else choose_settings)(seed, chance, recipe)
    b = Builder(seed, chance, settings, LARGE if recipe.large else SMALL)
    b.work_left = b.scale.work * (AMPLE_WORK if recipe.tensix or b.chance(0.25) else USUAL_WORK)
    kernels = choose_kernels(b, recipe)
    wanted: float = recipe.steps or b.pick((1, 1, 1, 2, 2, 3))
    while not b.draft.statements or (wanted > 0 and b.work_left > USUAL_WORK // 10):
        step = b.pick(kernels) if kernels else choose_step(b, recipe.only)
        kernels = kernels * b.chance(0.3)
        # A step that is tried again is not crowded out by those that seldom fail.
        wanted -= 1 if any(b.attempt(step) for _ in range(3)) else 0.5
    b.draft.results = choose_results(b)
    b.work_left += USUAL_WORK // 10
    if b.chance(0.1):
        b.attempt(b.pick((return_early, risk_failure)))
    if b.chance(0.05):
        b.draft.hints = f"with tile={b.pick(('[8, 64]', '[3, 5]', '[16]'))} "
    elif recipe.tensix and b.chance(0.15):
        b.draft.hints = f"with stages={b.pick((1, 3, 4))} "
    return b.draft
