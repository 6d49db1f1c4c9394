"""Puts whatever another step writes inside a loop or a branch."""

from collections.abc import Callable

from builder import Builder, RejectedError, Variable, mentions
from elements import is_float
from loop_steps import decision


def write_body(
    b: Builder, x: Variable, step: Callable[[Builder], None]
) -> tuple[list[str], Variable, bool]:
    """Statements that may read x, their last value, and whether they leave the rest unchanged.
    Of all this, the program keeps only the parameters."""
    statements, variables = list(b.draft.statements), [v for v in b.draft.variables if v != x]
    scopes = [dict(scope) for scope in b.scopes]
    step(b)
    body, last = b.draft.statements[len(statements) :], b.draft.variables[-1]
    local = [v for v in b.draft.variables if v not in variables + b.draft.parameters]
    if last not in local or not is_float(last.kind):
        raise RejectedError
    outer = [v for v in variables + b.draft.parameters if v.is_mutable]
    is_pure = not any(mentions("\n".join(body), v.name) for v in outer)
    for old, scope in zip(scopes, b.scopes, strict=True):
        scope.update(old)
    b.draft.statements = statements
    b.draft.variables = [v for v in b.draft.variables if v not in local]
    b.reset_parameters([p for p in b.draft.parameters if p.name not in scopes[0]])
    return body, last, is_pure


def emit_block(b: Builder, head: str, lines: list[str]) -> None:
    b.emit(f"{head} {{\n  " + "\n".join(lines).replace("\n", "\n  ") + "\n}")


def in_control_flow(b: Builder, step: Callable[[Builder], None]) -> None:
    """The body's input is carried round, if its result has the same shape."""
    source = b.latest()
    state = b.variable(source.shape, source.name, "f32")
    x = b.define(state.shape, f"{state} * 1")
    first = b.draft.statements.pop()
    body, last, _ = write_body(b, x, step)
    y = state if last.shape == state.shape else b.variable(last.shape, "", "f32")
    lines = [first, *body, b.pick((f"{y} = {last}", f"{y} += {last} * 0.5"))]
    lines += [f"{state} *= 0.75"] * b.chance(0.5)
    if b.chance(0.4):
        emit_block(b, f"if {decision(b, state)}", lines)
    else:
        lines += [f"if {decision(b, state)} {{ break }}"] * b.chance(0.3)
        emit_block(b, f"for {b.name('turn')} in 0..{b.axis('few')}", lines)


def over_batch(b: Builder, step: Callable[[Builder], None]) -> None:
    count, turn = b.axis("few"), b.name("turn")
    source = b.parameter((count, *b.shape(b.pick((1, 2, 2)))))
    x = b.define(source.shape[1:], f"sum({source}, axis=0)")
    first = b.draft.statements.pop().replace(f"sum({source}, axis=0)", f"{source}[{turn}] * 1")
    body, last, is_pure = write_body(b, x, step)
    y = b.variable((count, *last.shape))
    head = f"{'parallel ' * (is_pure and b.chance(0.8))}for {turn} in 0..{count}"
    emit_block(b, head, [first, *body, f"{y}[{turn}] = {last}"])


def over_tiles(b: Builder, step: Callable[[Builder], None]) -> None:
    """The body is written for a tensor of some length, and the loop makes that its span's."""
    length, span = b.new_axis("short"), b.name("span")
    source = b.parameter((b.new_axis(), *b.shape(b.pick((1, 1, 2)))))
    x = b.variable((length, *source.shape[1:]), f"sum({source}, axis=0)")
    b.draft.statements.pop()
    body, last, is_pure = write_body(b, x, step)
    others = [v for v in b.draft.variables if mentions("\n".join(body), v.name)]
    sizes = [*last.shape[1:], *source.shape, *(size for v in others for size in v.shape)]
    if length.isdigit() or last.shape[:1] != (length,) or mentions(" ".join(sizes), length):
        raise RejectedError
    y = b.variable((source.shape[0], *last.shape[1:]))
    first = [f"const {length} = {span}.len", f"var {x}: {x.type} = {source}[{span}]"]
    head = f"for {span} in 0..{source.shape[0]} by {b.pick((3, 8, 16, 32))}"
    emit_block(b, "parallel " * is_pure + head, [*first, *body, f"{y}[{span}] = {last}"])
