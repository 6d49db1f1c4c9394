"""torch.compile(backend="tlc")"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch._subclasses.fake_tensor import unset_fake_temporarily

from .._errors import CompileError
from .._load import Settings
from .runner import Runner
from .translate import decompositions, translate


def refuse_training(graph: Any, example_inputs: Sequence[Any]) -> None:
    raise CompileError("tlc: error: it compiles inference only; call under torch.no_grad()")


def lift_constants(module: Any) -> list[Any]:
    """Turns the tensors that a graph holds into inputs, before the others."""
    graph = module.graph
    held = [
        n for n in graph.find_nodes(op="get_attr") if isinstance(n.meta.get("val"), torch.Tensor)
    ]
    for node in reversed(held):
        with graph.inserting_before():
            lifted = graph.placeholder(f"{node.name}_lifted")
        lifted.meta["val"] = node.meta["val"]
        node.replace_all_uses_with(lifted)
    constants = [getattr(module, node.target) for node in held]
    for node in held:
        graph.erase_node(node)
    return constants


def axis_order(traced: Any) -> list[int] | None:
    """From the outermost in memory; None for row-major. Later code may take views that need it."""
    if not isinstance(traced, torch.Tensor):
        return None
    strides = [n.node.hint if isinstance(n, torch.SymInt) else n for n in traced.stride()]
    order = sorted(range(traced.dim()), key=lambda axis: -strides[axis])
    moved = [axis for axis in order if not isinstance(n := traced.shape[axis], int) or n > 1]
    return None if moved == sorted(moved) or 0 in strides else order


def in_order(value: Any, order: list[int] | None) -> Any:
    if order is None:
        return value
    return torch.empty_permuted(value.shape, order, dtype=value.dtype).copy_(value)


def compile_inference(
    settings: Settings, module: Any, example_inputs: Sequence[Any]
) -> Callable[..., Any]:
    constants = lift_constants(module)
    module.graph.eliminate_dead_code()
    names = [node.name for node in module.graph.find_nodes(op="placeholder")]
    with unset_fake_temporarily():
        translation = translate(module.graph, "Graph", names, {}, {})
    runner, orders = Runner(translation, **settings), [*map(axis_order, translation.results)]
    boxed: Callable[..., Any] = make_boxed_func(
        lambda *inputs: [*map(in_order, runner([*constants, *inputs]), orders)]
    )
    return boxed


def backend(module: Any, example_inputs: Sequence[Any], options: Settings | None = None) -> Any:
    """`options` are the keywords of tlc.load."""
    return aot_autograd(
        fw_compiler=refuse_training,
        inference_compiler=functools.partial(compile_inference, options or {}),
        decompositions=decompositions(),
        keep_inference_input_mutations=False,
    )(module, example_inputs)
