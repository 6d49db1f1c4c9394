"""The oracle's expressions.

An index statement is evaluated for all its indices at once. Each index is an array along an axis of
its own, with later ones further left, and `active` marks the combinations that really occur.
"""

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bounds
import numpy as np
from bounds import Value, cast, exact, select
from elements import ELEMENTS, Array, computed
from functions import (
    OUT_OF_RANGE,
    RunError,
    UndecidedError,
    fold,
    identity,
    join,
    matmul,
    typed,
    whole,
)
from syntax import NOTHING, Tree

MOST_AT_ONCE = 16_000_000  # combinations of indices, which take some 100 bytes each
CONSTANTS: dict[str, Any] = {
    "true": exact("bool", True),
    "false": exact("bool", False),
    "inf": exact("real", np.inf),
    "nan": exact("real", np.nan),
    "pi": exact("real", np.pi),
    **{name: name for name in ELEMENTS},
}


class Expressions:
    def __init__(self) -> None:
        # A name is a Value, a span as a range, a struct as a dict, or a type's name.
        self.scope: ChainMap[str, Any] = ChainMap({}, CONSTANTS)
        self.active: Array = np.asarray(True)
        self.depth = 0  # the indices in scope
        self.work = 0  # about how many elements have been computed

    def evaluate_call(self, tree: Tree) -> Any:
        raise NotImplementedError

    @contextmanager
    def nested(self, active: Any = True) -> Iterator[None]:
        outer = self.scope, self.active, self.depth
        self.scope, self.active = self.scope.new_child(), np.asarray(self.active & active)
        try:
            yield
        finally:
            self.scope, self.active, self.depth = outer

    def value(self, tree: Tree) -> Value:
        result = self.evaluate(tree)
        if not isinstance(result, Value):
            raise TypeError(f"{tree} is no number")
        return result

    def evaluate(self, tree: Tree) -> Any:
        if tree.form == "name":
            return self.scope[tree.text]
        result = getattr(self, f"evaluate_{tree.form}")(tree)
        self.work += result.low.size if isinstance(result, Value) else 0
        return result

    def evaluate_number(self, tree: Tree) -> Value:
        if tree.text.isdigit() or tree.text.startswith("0x"):
            return exact("whole", int(tree.text, 0))
        return exact("real", float(tree.text))

    def evaluate_list(self, tree: Tree) -> Value:
        items = [self.evaluate(part) for part in tree.parts]
        sizes = [exact("i64", len(item)) if isinstance(item, range) else item for item in items]
        return typed(join(np.stack, sizes))

    def evaluate_tuple(self, tree: Tree) -> Any:
        return tuple(self.evaluate(part) for part in tree.parts)

    def evaluate_field(self, tree: Tree) -> Any:
        owner = self.evaluate(tree.parts[0])
        if isinstance(owner, range):
            ends = {"start": owner.start, "end": owner.stop, "len": len(owner)}
            return exact("i64", ends[tree.text])
        return owner[tree.text]

    def evaluate_as(self, tree: Tree) -> Value:
        return cast(self.value(tree.parts[0]), tree.text)

    def evaluate_unary(self, tree: Tree) -> Value:
        x = self.value(tree.parts[0])
        if tree.text == "-":
            return bounds.negate(x)
        x = x if x.kind == "bool" else cast(x, computed(x.kind))
        return exact(x.kind, ~x.low, x.unknown)

    def evaluate_binary(self, tree: Tree) -> Value:
        left = self.value(tree.parts[0])
        if tree.text in ("&&", "||") and (self.depth or not left.shape):
            if not left.shape and not self.depth and whole(left) == (tree.text == "||"):
                return left
            with self.nested(left.low == (tree.text == "&&")):
                return bounds.binary(tree.text, left, self.value(tree.parts[1]))
        right = self.value(tree.parts[1])
        if tree.text != "@":
            return bounds.binary(tree.text, left, right)
        product = matmul(left, right)
        self.work += product.low.size * left.shape[-1]
        return product

    def evaluate_if(self, tree: Tree) -> Value:
        condition = self.value(tree.parts[0])
        taken, other = (side.parts[0] for side in tree.parts[1:])
        if not self.depth:
            return self.value(taken if whole(condition) else other)
        with self.nested(condition.low | condition.unknown):
            first = self.value(taken)
        with self.nested(~condition.low | condition.unknown):
            return select(condition, first, self.value(other))

    def positions(self, index: Value, size: int) -> Array:
        """A subscript's values, with 0 for those that do not occur."""
        if (index.unknown & self.active).any():
            raise UndecidedError
        outside = (index.low < 0) | (index.low >= size)
        if (outside & self.active).any():
            raise RunError(OUT_OF_RANGE)
        return np.where(outside, 0, index.low).astype("i8")

    def axis_key(self, tree: Tree, size: int) -> Any:
        if tree.form == "slice":
            first, end, step = (
                default if part is NOTHING else whole(self.value(part))
                for part, default in zip(tree.parts, (0, size, 1), strict=True)
            )
        else:
            index = self.scope[tree.text] if tree.form == "index" else self.evaluate(tree)
            if not isinstance(index, range):
                return self.positions(index, size)[()]
            first, end, step = index.start, index.stop, 1
        if not 0 <= first <= end <= size:
            raise RunError(OUT_OF_RANGE)
        return slice(first, end, step)

    def key(self, tree: Tree, base: Value) -> Any:
        """A subscript as NumPy takes it."""
        sizes = iter(base.shape)
        return tuple(
            None if p.text == "new" else self.axis_key(p, next(sizes)) for p in tree.parts[1:]
        )

    def evaluate_subscript(self, tree: Tree) -> Value:
        base = self.value(tree.parts[0])
        key = self.key(tree, base)
        if self.depth and 0 in base.shape:
            base = exact(base.kind, np.zeros([max(size, 1) for size in base.shape]))
        return base.moved(lambda part: part[key])

    def implied_end(self, name: str, users: Tree) -> int:
        subscripts = [tree for tree in users.walk() if tree.form == "subscript"]
        alone = Tree("name", name)
        for tree in subscripts:
            if alone in tree.parts[1:]:
                return self.value(tree.parts[0]).shape[tree.parts.index(alone, 1) - 1]
        for tree in users.walk():
            if tree.text == "+" and tree.parts[1] == alone and tree.parts[0].text == "*":
                return whole(self.value(tree.parts[0].parts[1]))
        raise TypeError(f"{name} has no range")

    def bind_index(self, index: Tree, users: Tree) -> int:
        """Gives the index the next axis, and returns its length."""
        if index.parts and index.parts[0] is not NOTHING:
            first, end = (self.value(part).low for part in index.parts[:2])
        else:
            first, end = np.asarray(0), np.asarray(self.implied_end(index.text, users))
        values = np.arange(first.min(), end.max()) if first.size and end.size else np.arange(0)
        if self.active.size * len(values) > MOST_AT_ONCE:
            raise UndecidedError
        values = values.reshape((len(values),) + (1,) * self.depth)
        self.scope[index.text] = exact("i64", values)
        self.active = self.active & (first <= values) & (values < end)
        self.depth += 1
        return len(values)

    def evaluate_reduction(self, tree: Tree) -> Value:
        *indices, body = tree.parts
        with self.nested():
            for index in indices:
                self.bind_index(index, body)
            terms = typed(self.value(body))
            terms = select(exact("bool", self.active), terms, identity(tree.text, terms.kind))
            values = self.scope[indices[0].text].low
        self.work += terms.low.size
        rest = terms.shape[len(indices) :]
        count = int(np.prod(terms.shape[: len(indices)]))
        total = fold(tree.text, terms.moved(lambda part: part.reshape((count, *rest))))
        if tree.text.startswith("arg"):
            return exact("i64", total.low + values.min(), total.unknown)
        return total
