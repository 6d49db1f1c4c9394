"""Reads what the harness recorded, and finds the first stage that went wrong."""

import io
from dataclasses import dataclass, field

import numpy as np
from bounds import Value
from case import Case, Expected
from elements import Array, bits, decode, is_float

THREADED = " on threads"


@dataclass(frozen=True)
class Stored:
    kind: str
    shape: tuple[int, ...]
    data: bytes

    def values(self) -> Array:
        return decode(self.data, self.kind, self.shape)


@dataclass
class Outcome:
    tensors: list[Stored] = field(default_factory=list)
    error: str | None = None


@dataclass
class Record:
    stages: dict[str, list[Outcome]] = field(default_factory=dict)
    stops: dict[str, str] = field(default_factory=dict)  # by stage: why the compiler got no further
    reached: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Fault:
    stage: str
    kind: str  # the shrinker keeps the stage and the kind
    detail: str


def read_record(data: bytes, log: str) -> Record:
    record, stage, file = Record(), "start", io.BytesIO(data)
    while line := file.readline():
        word, _, rest = line[:-1].decode(errors="replace").replace("\r", "\n").partition(" ")
        if word == "stage":
            stage = rest
            record.stages[stage] = []
        elif word == "call":
            record.stages[stage].append(Outcome())
        elif word == "tensor":
            kind, *sizes = rest.split()
            shape = tuple(map(int, sizes))
            stored = Stored(kind, shape, file.read(int(np.prod(shape)) * bits(kind) // 8))
            record.stages[stage][-1].tensors.append(stored)
        elif word == "failed":
            record.stages[stage][-1].error = rest
        elif word in ("died", "refused"):
            record.stages.setdefault(stage, [])
            record.stops[stage] = f"{word}: {rest} {log * (word == 'died')}".strip()
        else:
            record.reached.add(f"{word} {rest}")
    return record


def difference(name: str, stored: Stored, expected: Value) -> str | None:
    if (stored.kind, stored.shape) != (expected.kind, expected.shape):
        return f"{name} is {stored.kind}{stored.shape}, not {expected.kind}{expected.shape}"
    actual = stored.values()
    wrong = np.argwhere(~expected.allows(actual))
    if not len(wrong):
        return None
    first = tuple(wrong[0])
    low, high = expected.low[first], expected.high[first]
    allowed = f"from {low} to {high}" if low < high else low
    return (
        f"{name}{list(map(int, first))} is {actual[first]}, but should be {allowed}; "
        f"{len(wrong)} of {actual.size} elements are off"
    )


def misfit(case: Case, outcome: Outcome, expected: Expected) -> tuple[str, str] | None:
    if isinstance(expected, str):
        if outcome.error is None or expected not in outcome.error:
            return "missed error", f"{expected!r} is the error due, not {outcome.error!r}"
        return None
    if outcome.error is not None:
        return "failed", outcome.error
    names = case.output_names(len(expected))
    if len(outcome.tensors) != len(names):
        return "wrong", f"there are {len(outcome.tensors)} outputs, not {len(names)}"
    problems = map(difference, names, outcome.tensors, expected)
    return next((("wrong", problem) for problem in problems if problem), None)


def same_bits(a: Stored, b: Stored) -> bool:
    """But for what a NaN holds."""
    if a == b or a.shape != b.shape or not is_float(a.kind):
        return a == b
    return bool(
        np.where(np.isnan(a.values()), np.nan, a.values()).tobytes()
        == np.where(np.isnan(b.values()), np.nan, b.values()).tobytes()
    )


def judge(case: Case, record: Record, targets: list[str]) -> Fault | None:
    accepted: list[Outcome | None] = [None] * len(case.sizes)
    for stage, outcomes in record.stages.items():
        if stage in record.stops:
            return Fault(stage, record.stops[stage].partition(":")[0], record.stops[stage])
        for call, outcome in enumerate(outcomes):
            if outcome != accepted[call] and (found := misfit(case, outcome, case.expected[call])):
                return Fault(stage, found[0], f"with {case.sizes[call]}: {found[1]}")
            accepted[call] = outcome
            if stage.endswith(THREADED):
                alone = record.stages[stage.removesuffix(THREADED)][call]
                if not all(map(same_bits, alone.tensors, outcome.tensors)):
                    return Fault(stage, "wrong", f"with {case.sizes[call]}: one thread differs")
    for stage in ("check", *(target + THREADED for target in targets)):
        if len(record.stages.get(stage, ())) != len(case.sizes):
            return Fault(stage, "absent", "the stage did not run")
    return None
