"""Makes a failing program smaller, for as long as it fails in the same way."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from builder import Draft, mentions
from case import Case
from functions import RunError, UndecidedError
from judge import Fault

MOST_TRIALS = 80


def without_statement(draft: Draft, position: int) -> Draft:
    """What the statement declared becomes a parameter."""
    smaller = draft.copy()
    statement = smaller.statements.pop(position)
    if statement.startswith(("const ", "var ")):
        head = statement.partition("=")[0].partition(":")[0]
        smaller.parameters += [v for v in draft.variables if mentions(head, v.name)]
    return smaller


def candidates(draft: Draft) -> Iterator[Draft]:
    for name in ("skip", "tuning", "reprint", "cores", "metalium", "threads"):
        if getattr(draft.settings, name):
            yield replace(draft, settings=replace(draft.settings, **{name: ""}))
    for sizes in draft.sizes if len(draft.sizes) > 1 else ():
        yield replace(draft, sizes=[sizes])
    for result in draft.results if len(draft.results) > 1 else ():
        yield replace(draft, results=[result])
    for position in reversed(range(len(draft.statements))):
        shorter = without_statement(draft, position)
        yield shorter
        if position == len(shorter.statements):
            last = draft.statements[-1]
            used = [v for v in draft.variables if mentions(last, v.name)]
            yield replace(shorter, results=[v for v in used if v not in shorter.parameters] or used)


def shrink(draft: Draft, fault: Fault, run: Callable[[Case], Fault | None]) -> tuple[Draft, Fault]:
    tried: set[str] = set()
    is_smaller = True
    while is_smaller and len(tried) < MOST_TRIALS:
        is_smaller = False
        for candidate in candidates(draft):
            if not candidate.results or (text := candidate.text()) in tried:
                continue
            tried.add(text)
            try:
                case = Case(text)
                found = run(case) if case.expected else None
            except (KeyError, ValueError, TypeError, RunError, UndecidedError):
                continue  # it needs what was dropped
            if found and is_alike(found, fault):
                draft, fault, is_smaller = candidate, found, True
                break
    return draft, fault


def is_alike(a: Fault, b: Fault) -> bool:
    def cause(fault: Fault) -> list[str]:
        return fault.detail.partition("error: ")[2].split()[:2]

    return (a.stage, a.kind, cause(a)) == (b.stage, b.kind, cause(b))
