"""Runs .tl source on bounds. It shares nothing with tlc, so it judges the front end as well."""

import itertools
from collections import ChainMap
from functools import cache
from pathlib import Path
from typing import Any

import bounds
import numpy as np
from bounds import Value, cast, exact, select
from elements import ELEMENTS
from expressions import CONSTANTS, Expressions
from functions import PRIMITIVES, RunError, UndecidedError, fold, typed, whole
from syntax import NOTHING, Tree, parse_definitions

CHOSEN_SPAN = 19  # for `by _`; no result may depend on it
MOST_SCATTERED = 1500  # their sums take a square of memory
MOST_STATEMENTS = 100_000


class JumpError(Exception):
    """A break, a continue or a return, on its way out."""

    def __init__(self, word: str, result: Any) -> None:
        self.word, self.result = word, result


@cache
def library() -> dict[str, Tree]:
    return parse_definitions(Path(__file__).with_name("reference.tl").read_text())


class Oracle(Expressions):
    def __init__(self, definitions: dict[str, Tree]) -> None:
        super().__init__()
        self.definitions = ChainMap(definitions, library())
        self.statements_left = MOST_STATEMENTS

    def convert(self, value: Any, declared: Tree) -> Any:
        """`value` as stored in that type. Null stands for zeros."""
        if declared.form == "tuple":
            return tuple(map(self.convert, value, declared.parts))
        if declared.text not in ELEMENTS:
            return value
        value = value or exact("whole", 0)
        shape = []
        for axis, size in enumerate(declared.parts):
            if size.form == "name" and size.text not in self.scope:
                self.scope[size.text] = exact("i64", value.shape[axis])
            length = self.evaluate(size)
            shape.append(len(length) if isinstance(length, range) else whole(length))
        if min(shape, default=0) < 0:
            raise RunError("size")
        value = cast(value, declared.text)
        return value if self.depth else value.spread(tuple(shape))

    def enter(self, function: Tree, arguments: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
        """The function's result, and the last values of its ref parameters."""
        *parameters, result_type, body = function.parts
        outer, self.scope = self.scope, ChainMap({}, CONSTANTS)
        try:
            for parameter in parameters:  # a size may be bound further right than it is used
                for axis, size in enumerate(parameter.parts[0].parts):
                    if size.form == "name":
                        self.scope[size.text] = exact("i64", arguments[parameter.text].shape[axis])
            for parameter in parameters:
                declared, default = parameter.parts
                given = arguments.get(parameter.text)
                given = self.evaluate(default) if given is None else given
                self.scope[parameter.text] = self.convert(given, declared)
            result = None
            try:
                self.run_block(body)
            except JumpError as jump:
                result = self.convert(jump.result, result_type)
            return result, {p.text: self.scope[p.text] for p in parameters if p.form == "ref"}
        finally:
            self.scope = outer

    def evaluate_call(self, tree: Tree) -> Any:
        if tree.text == "assert":
            if not whole(self.value(tree.parts[0].parts[0])):
                raise RunError(tree.parts[1].parts[0].text.strip('"'))
            return None
        values = [(part.text, self.evaluate(part.parts[0])) for part in tree.parts]
        if tree.text not in self.definitions:
            named = {name: value for name, value in values if name}
            return PRIMITIVES[tree.text](*(value for name, value in values if not name), **named)
        function = self.definitions[tree.text]
        names = [name or function.parts[i].text for i, (name, _) in enumerate(values)]
        arguments = {name: value for name, (_, value) in zip(names, values, strict=True)}
        if function.form == "struct":
            return {f.text: cast(arguments[f.text], f.parts[0].text) for f in function.parts}
        result, changed = self.enter(function, arguments)
        for name, value in changed.items():
            self.store(tree.parts[names.index(name)].parts[0], value)
        return result

    def run_block(self, block: Tree) -> None:
        with self.nested():
            for statement in block.parts:
                self.run(statement)

    def run(self, statement: Tree) -> None:
        self.statements_left -= 1
        if self.statements_left < 0:
            raise UndecidedError
        getattr(self, f"run_{statement.form}", self.evaluate)(statement)

    def run_declare(self, tree: Tree) -> None:
        declared, initial = tree.parts
        value = self.convert(None if initial is NOTHING else self.evaluate(initial), declared)
        self.scope[tree.text] = typed(value) if isinstance(value, Value) else value

    def run_unpack(self, tree: Tree) -> None:
        names = (name.text for name in tree.parts[0].parts)
        self.scope.update(zip(names, self.evaluate(tree.parts[1]), strict=True))

    def run_jump(self, tree: Tree) -> None:
        raise JumpError(tree.text, self.evaluate(tree.parts[0]) if tree.parts else None)

    def run_if(self, tree: Tree) -> None:
        self.run_block(tree.parts[1 if whole(self.value(tree.parts[0])) else 2])

    def iterate(self, body: Tree) -> bool:
        """Runs a loop's body once, and says whether the loop goes on."""
        try:
            self.run(body)
        except JumpError as jump:
            if jump.word == "return":
                raise
            return jump.word == "continue"
        return True

    def run_while(self, tree: Tree) -> None:
        while whole(self.value(tree.parts[0])) and self.iterate(tree.parts[1]):
            pass

    def turns(self, index: Tree) -> list[Value | range]:
        first, end = (whole(self.value(part)) for part in index.parts[:2])
        if index.parts[2] is NOTHING:
            return [exact("i64", i) for i in range(first, end)]
        step = CHOSEN_SPAN if index.parts[2].text == "_" else whole(self.value(index.parts[2]))
        return [range(i, min(i + step, end)) for i in range(first, end, step)]

    def run_for(self, tree: Tree) -> None:
        *indices, body = tree.parts
        with self.nested():
            for turn in itertools.product(*map(self.turns, indices)):
                self.scope.update(zip((index.text for index in indices), turn, strict=True))
                if not self.iterate(body):
                    break

    def store(self, place: Tree, value: Any) -> None:
        if place.form == "subscript":
            base = self.value(place.parts[0])
            self.store(place.parts[0], replaced(base, self.key(place, base), value))
            return
        old = self.evaluate(place)
        if isinstance(old, Value):
            value = cast(value, old.kind).spread(old.shape)
        if place.form == "field":
            self.store(place.parts[0], {**self.evaluate(place.parts[0]), place.text: value})
        else:
            next(names for names in self.scope.maps if place.text in names)[place.text] = value

    def run_assign(self, tree: Tree) -> None:
        place, right = tree.parts
        indices: dict[str, Tree] = {}
        for part in place.walk():
            if part.form in ("name", "index") and part.text not in (*self.scope, "new"):
                indices.setdefault(part.text, part)
        if indices:
            self.store(place.parts[0], self.scatter(tree, list(indices.values())))
        elif tree.text:
            old = self.value(place)
            change = as_change(tree.text, old, self.value(right))
            self.store(place, bounds.binary(tree.text, old, change))
        else:
            self.store(place, self.evaluate(right))

    def scatter(self, tree: Tree, indices: list[Tree]) -> Value:
        """The tensor after an index statement."""
        place, right = tree.parts
        base = self.value(place.parts[0])
        with self.nested():
            for index in indices:
                self.bind_index(index, tree)
            occurs = self.active

            def listed(part: Any) -> Any:
                return np.broadcast_to(part, occurs.shape).T[occurs.T]

            key = tuple(map(listed, self.key(place, base)))
            values = self.value(right).moved(listed)
        if not values.low.size:
            return base
        if tree.text:
            values = as_change(tree.text, base, values)
            targets = np.ravel_multi_index(key, base.shape)
            if len(np.unique(targets)) < len(targets):
                values = gathered_sums(targets, values, tree.text)
            values = bounds.binary(tree.text, base.moved(lambda part: part[key]), values)
        return replaced(base, key, values)


def as_change(operator: str, old: Value, change: Value) -> Value:
    """A sum into f32 may be reordered in f32, though its terms are wider."""
    is_wider = operator in ("+", "-") and (old.kind, change.kind) == ("f32", "f64")
    return cast(change, "f32") if is_wider else change


def gathered_sums(targets: Any, values: Value, operator: str) -> Value:
    """For each value, the total of all that share its target."""
    if operator not in ("+", "-") or len(targets) > MOST_SCATTERED:
        raise UndecidedError
    shares = exact("bool", targets[:, np.newaxis] == targets)
    return fold("sum", select(shares, values.moved(lambda x: x[:, np.newaxis]), exact("whole", 0)))


def replaced(base: Value, key: Any, value: Value) -> Value:
    result = base.moved(np.array)
    for whole_part, part in zip(result.parts(), cast(value, base.kind).parts(), strict=True):
        whole_part[key] = part
    return result
