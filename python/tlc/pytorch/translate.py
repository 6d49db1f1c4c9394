"""A graph of ATen operators as one function of .tl."""

import inspect
import itertools
import operator
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
import torch

from .._errors import CompileError
from . import elementwise, indexing, neural, reductions, shapes, windows  # noqa: F401
from .syntax import Expr, Size, Untranslatable, is_narrow_float, spell, tensor_type
from .writer import LONGEST_LINE, LOWERINGS, Writer, lowers

MOST_AXES = 8
LONGEST_INLINED = 72
SYMBOLIC = torch.SymInt, torch.SymBool, torch.SymFloat
# A value that one of these gives keeps a line of its own, under the name of its module.
LANDMARKS = re.compile(r"linear|mm|matmul|norm|softmax|attention")
VIEWS = re.compile(r"(unsafe_)?view|permute|t|transpose|(un)?squeeze|expand|slice|select|clone")
NAME_NOISE = r"^_|native_|scaled_dot_product_|_for_cpu|_legit.*|_with_indices|_\d+$"
RESIZES = [f"upsample_{kind}" for kind in ("nearest1d", "nearest2d", "bilinear2d", "bicubic2d")]
FRAME = re.compile(r'File "(.+)", line (\d+)')


class UnsupportedError(CompileError, NotImplementedError):
    """The graph has operators that cannot be translated. `operators` names them."""

    __module__ = "tlc.pytorch"
    operators: tuple[str, ...] = ()


@dataclass(frozen=True)
class Translation:
    source: str
    entry: str
    parameters: dict[int, str]  # for the positions of the graph's inputs that it takes
    results: list[Any]  # for each output, what PyTorch traced or a constant
    is_computed: list[bool]  # for each output, whether the function returns it


@lowers("_assert_tensor_metadata _assert_async.msg sym_constrain_range_for_size")
def nothing(w: Writer, *arguments: Any, **named: Any) -> None:
    """Types are checked when compiling, and subscripts as they are used."""


@lowers("_assert_scalar")
def assertion(w: Writer, condition: Any, message: str) -> None:
    if spell(condition).text != "true":
        w.say(f'assert({spell(condition)}, "the graph was traced for {spell(condition)}")')


def name_of(target: Any) -> str:
    library, _, name = str(target).partition(".")
    return name if library == "aten" or name == "convert_element_type.default" else ""


def decompositions() -> dict[Any, Any]:
    """PyTorch's own, down to its core operators or to those that are translated whole."""
    table = torch.export.default_decompositions().materialize()
    table |= torch._decomp.get_decompositions([getattr(torch.ops.aten, name) for name in RESIZES])
    return {op: rule for op, rule in table.items() if name_of(op) not in LOWERINGS}


def module_path(node: Any) -> list[str]:
    paths = [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
    return re.findall(r"\w+", paths[-1].removeprefix("L['self']")) if paths else []


def is_leaf_module(node: Any) -> bool:
    kinds = [kind for _, kind in node.meta.get("nn_module_stack", {}).values()]
    return bool(kinds) and bool(re.search(r"torch\.nn\.modules|\.activations\.", str(kinds[-1])))


def leaves_its_module(node: Any) -> bool:
    path = module_path(node)
    return all(module_path(user)[: len(path)] != path for user in node.users)


def keeps_layout(node: Any) -> bool:
    """Pooling restates the strides of axes of size 1, which changes no element."""

    def layout(tensor: Any) -> str:
        steps = zip(tensor.shape, tensor.stride(), strict=True)
        return str(([step for step in steps if str(step[0]) != "1"], tensor.storage_offset()))

    return layout(node.meta["val"]) == layout(node.args[0].meta["val"])


def with_defaults(node: Any) -> tuple[Any, ...]:
    """PyTorch drops the last arguments of a call where they equal the operator's defaults."""
    left_out = itertools.takewhile(
        lambda formal: not formal.kwarg_only and formal.name not in node.kwargs,
        node.target._schema.arguments[len(node.args) :],
    )
    return (*node.args, *(formal.default_value for formal in left_out))


def place_of(node: Any) -> str:
    frames = FRAME.findall(node.meta.get("stack_trace") or "")
    own = [frame for frame in frames if not frame[0].startswith(torch.__path__[0])] or frames
    return f"{own[-1][0]}:{own[-1][1]}:1" if own else "tlc"


class Translator:
    def __init__(self) -> None:
        self.writer = Writer()
        self.values: dict[Any, Any] = {}
        self.sizes: dict[Any, Any] = {}  # from PyTorch's symbols to ours
        self.problems: dict[str, str] = {}

    def size(self, value: Any) -> Size:
        if not isinstance(value, SYMBOLIC):
            return value
        size = value.node.expr.xreplace(self.sizes)
        return int(size) if size.is_Integer else size

    def typed(self, value: Expr, traced: Any) -> Expr:
        if traced.dim() > MOST_AXES:
            raise Untranslatable(f"more than {MOST_AXES} axes")
        tensor_type(traced.dtype, ())
        is_exact = value.dtype == traced.dtype and not value.is_wide
        is_wide = is_narrow_float(traced.dtype) and not is_exact
        shape = tuple(map(self.size, traced.shape))
        return Expr(value.text, value.precedence, traced.dtype, shape, is_wide, value.reshapes)

    def report(self, node: Any, what: str, cause: str = "") -> None:
        message = f"cannot translate {what}" + (f": {cause}" if cause else "")
        self.problems.setdefault(what, f"{place_of(node)}: error: {message}")

    def declare_parameters(
        self, nodes: Sequence[Any], names: Sequence[str], written: Collection[int]
    ) -> dict[int, tuple[str, str]]:
        """A size is a parameter only if no tensor's axis gives it."""
        traced = [node.meta.get("val") for node in nodes]
        tensors = [value for value in traced if isinstance(value, torch.Tensor)]
        axes = [n.node.expr for tensor in tensors for n in tensor.shape if isinstance(n, SYMBOLIC)]
        loose = [value.node.expr for value in traced if isinstance(value, torch.SymInt)]
        for symbol in dict.fromkeys(size for size in axes + loose if size.is_Symbol):
            name = f"S{len(self.sizes)}"
            self.sizes[symbol] = sympy.Symbol(name, **symbol.assumptions0)

        declared, bound = {}, set(axes)
        for i, (node, value) in enumerate(zip(nodes, traced, strict=True)):
            if isinstance(value, torch.SymInt):
                if value.node.expr.is_Symbol and value.node.expr not in bound:
                    bound.add(value.node.expr)
                    declared[i] = str(self.size(value)), "i64"
            elif not isinstance(value, torch.Tensor):
                self.values[node] = value
            elif node.users or i in written or any(isinstance(n, SYMBOLIC) for n in value.shape):
                try:
                    declared[i] = self.declare_tensor(node, names[i], i in written)
                except Untranslatable as cause:
                    self.report(node, f"the input '{names[i]}'", str(cause))
        return declared

    def declare_tensor(self, node: Any, hint: str, is_written: bool) -> tuple[str, str]:
        traced, name = node.meta["val"], self.writer.fresh(hint)
        value = self.values[node] = self.typed(Expr(name, dtype=traced.dtype), traced)
        if traced.device.type != "cpu":
            raise Untranslatable(f"it is on the device '{traced.device}'")
        if is_written and not value.rank:
            raise Untranslatable(
                "it has no axes, and is changed in place; call eval() on the module"
            )
        return name, "ref " * is_written + tensor_type(value.dtype, value.shape)

    def argument(self, node: Any) -> Any:
        traced = node.meta.get("val")
        if node in self.values:
            return self.values[node]
        if isinstance(traced, (*SYMBOLIC, int, float)):
            return self.size(traced)
        return self.typed(Expr("unknown"), traced)  # after a problem, so as to find the others

    def aim(self, node: Any) -> None:
        """Tells the writer about the node's result, and where in the model it stands."""
        w, traced, path = self.writer, node.meta.get("val"), module_path(node)
        first = traced[0] if isinstance(traced, tuple | list) and traced else traced
        if isinstance(first, torch.Tensor):
            w.dtype, w.shape = first.dtype, tuple(map(self.size, first.shape))
        w.hint = re.sub(NAME_NOISE, "", node.name)
        if path and (is_leaf_module(node) or leaves_its_module(node)):
            w.hint = "_".join(path[-2:]) if path[-1].isdigit() else path[-1]
        elif VIEWS.fullmatch(w.hint) and isinstance(seen := self.values.get(node.args[0]), Expr):
            names = [word for word in re.findall(r"\w+", seen.text) if word in w.variables]
            w.hint = re.sub(r"(_view)?(_\d+)?$", "_view", names[0], count=1) if names else w.hint
        path = path[:-1] if is_leaf_module(node) else path
        w.heading = ".".join(path)

    def lower(self, node: Any) -> Any:
        arguments, named = torch.fx.node.map_arg((with_defaults(node), node.kwargs), self.argument)
        if name_of(node.target) == "as_strided.default" and not keeps_layout(node):
            raise Untranslatable("strides that move elements")
        lowering = LOWERINGS[name_of(node.target)]
        try:
            inspect.signature(lowering).bind(self.writer, *arguments, **named)
        except TypeError as mismatch:
            raise Untranslatable(str(mismatch)) from None
        return lowering(self.writer, *arguments, **named)

    def visit(self, node: Any) -> None:
        traced, origin = node.meta.get("val"), node
        if node.target is operator.getitem:
            origin, position = node.args
            if origin not in self.values:
                return
        elif name_of(node.target) not in LOWERINGS:
            if not isinstance(traced, (*SYMBOLIC, int, float)):
                has_effects = node.target is torch.ops.higher_order.with_effects
                self.report(node, str(node.args[1] if has_effects else node.target))
            return
        try:
            self.aim(origin)
            value = self.lower(node) if origin is node else self.values[origin][position]
            if isinstance(traced, torch.Tensor):
                if value is None:
                    raise Untranslatable(f"its result {position} is used")
                value = self.place(node, origin, self.typed(value, traced))
            elif isinstance(traced, SYMBOLIC):
                value = self.size(traced)
                spell(value)
            self.values[node] = value
        except Untranslatable as cause:
            self.report(origin, str(origin.target), str(cause))

    def place(self, node: Any, origin: Any, value: Expr) -> Expr:
        """Decides between a line of its own, and a place in the line of its one reader."""
        stays = len(node.users) == 1 and len(value.text) <= LONGEST_INLINED
        ends_a_block = leaves_its_module(origin) and not is_leaf_module(origin)
        if stays and not ends_a_block and not LANDMARKS.search(name_of(origin.target)):
            reader = next(iter(node.users))
            operands: list[Any] = []
            torch.fx.node.map_arg((reader.args, reader.kwargs), operands.append)
            if operands.count(node) == 1:
                return value
        return self.writer.name(value)


def signature(entry: str, parameters: Sequence[str], results: Sequence[str]) -> list[str]:
    returned = f"({', '.join(results)})" if len(results) > 1 else "".join(results)
    arrow = f" -> {returned}" if results else ""
    line = f"fn {entry}({', '.join(parameters)}){arrow} {{"
    if len(line) <= LONGEST_LINE:
        return [line]
    return [f"fn {entry}(", *(f"  {parameter}," for parameter in parameters), f"){arrow} {{"]


def translate(
    graph: Any,
    title: str,
    names: Sequence[str],
    writes: Mapping[int, int],
    limits: Mapping[Any, Any],
) -> Translation:
    """`writes` leads from outputs to the inputs that they replace. `limits` bounds the sizes."""
    translator = Translator()
    w, inputs = translator.writer, graph.find_nodes(op="placeholder")
    entry = w.fresh(re.sub(r"(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z]+$)", "_", title))
    declared = translator.declare_parameters(inputs, names, writes.values())
    for symbol, size in translator.sizes.items():
        if symbol in limits and limits[symbol].lower > 2:
            assertion(w, size >= limits[symbol].lower, "")
        if symbol in limits and limits[symbol].upper.is_Integer:
            assertion(w, size <= limits[symbol].upper, "")
    for node in graph.nodes:
        if node.op == "call_function":
            translator.visit(node)
        elif node.op == "get_attr" and isinstance(node.meta.get("val"), torch.Tensor):
            translator.report(node, f"the constant '{node.target}'")
    if translator.problems:
        error = UnsupportedError("\n".join(translator.problems.values()))
        error.operators = tuple(translator.problems)
        raise error

    outputs = graph.output_node().args[0]
    values = [*torch.fx.node.map_arg(outputs, translator.argument)]
    w.heading = w.written_heading
    for i, value in enumerate(values):
        is_read_late = any(
            declared[at][0] in re.findall(r"\w+", str(value)) for at in writes.values()
        )
        if is_read_late and isinstance(value, Expr):
            values[i] = w.constant(value, "new_value" if i in writes else "result")
    for output, position in writes.items():
        w.say(f"{declared[position][0]} = {values[output]}")
    is_computed = [
        isinstance(value, Expr | sympy.Basic) and i not in writes for i, value in enumerate(values)
    ]
    returned = [value for value, computed in zip(values, is_computed, strict=True) if computed]
    if returned:
        listed = ", ".join(spell(value).text for value in returned)
        w.say(f"return ({listed})" if returned[1:] else f"return {listed}")
    types = [
        tensor_type(v.dtype, v.shape) if isinstance(v, Expr) else size_type(v) for v in returned
    ]

    parameters = [f"{name}: {kind}" for name, kind in declared.values()]
    lines = [f"# {title}, from PyTorch.", *signature(entry, parameters, types), *w.lines, "}", ""]
    traced = [
        node.meta["val"] if c else v
        for node, v, c in zip(outputs, values, is_computed, strict=True)
    ]
    taken = {position: name for position, (name, _) in declared.items()}
    return Translation("\n".join(lines), entry, taken, traced, is_computed)


def size_type(size: Any) -> str:
    return "i64" if size.is_integer else "f64" if isinstance(size, sympy.Expr) else "bool"
