"""from_torch: a module as source, with its weights."""

import os
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

import torch
from torch.export.graph_signature import InputKind
from torch.utils import _pytree as pytree

from .._errors import ArgumentError
from .._load import AnyPath, Settings
from .runner import Runner
from .translate import decompositions, translate


class Program:
    """`source` is a .tl file with one entry point, `entry`. It takes `weights`, then `inputs`.

    Calling a Program is as calling the module. The weights are the module's own tensors.
    """

    def __init__(self, exported: Any, title: str) -> None:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*LeafSpec", FutureWarning)  # PyTorch's, of itself
            exported = exported.run_decompositions(decompositions())
        exported.graph.eliminate_dead_code()
        inputs, outputs = (
            exported.graph_signature.input_specs,
            exported.graph_signature.output_specs,
        )
        names = [spec.target or spec.arg.name for spec in inputs]
        writes = {i: names.index(spec.target) for i, spec in enumerate(outputs) if spec.target}
        translation = translate(exported.graph, title, names, writes, exported.range_constraints)

        stored = {**exported.state_dict, **exported.constants}
        self._inputs: list[Any] = [stored.get(spec.target) for spec in inputs]
        self._given = [i for i, spec in enumerate(inputs) if spec.kind == InputKind.USER_INPUT]
        self._fixed = {i: inputs[i].arg for i in self._given if hasattr(inputs[i].arg, "value")}
        self._returned = [i for i in range(len(outputs)) if i not in writes]
        self._call_spec, self._translation = exported.call_spec, translation
        self._default: Callable[..., Any] | None = None

        self.source, self.entry = translation.source, translation.entry
        taken = translation.parameters.items()
        self.weights = {name: self._inputs[i].detach() for i, name in taken if i not in self._given}
        self.inputs = [name for i, name in taken if i in self._given]

    def __str__(self) -> str:
        return self.source

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        self._default = self._default or self.compile()
        return self._default(*arguments, **named)

    def compile(self, **settings: Unpack[Settings]) -> Callable[..., Any]:
        """Takes the keywords of tlc.load, and gives a function that is called as the module is."""
        runner = Runner(self._translation, **settings)

        def call(*arguments: Any, **named: Any) -> Any:
            outputs = runner(self._graph_inputs(arguments, named))
            return self._call_spec.out_spec.unflatten([outputs[i] for i in self._returned])

        return call

    def _graph_inputs(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> list[Any]:
        wanted = self._call_spec.in_spec
        order = wanted.child(1).context
        named = {name: named[name] for name in order if name in named} | named
        leaves, structure = pytree.tree_flatten((arguments, named))
        if structure != wanted:
            raise ArgumentError(
                f"tlc: error: '{self.entry}' was traced with the arguments "
                f"{pytree.treespec_pprint(wanted)}, not {pytree.treespec_pprint(structure)}"
            )
        inputs = [*self._inputs]
        for i, leaf in zip(self._given, leaves, strict=True):
            fixed = self._fixed.get(i)
            if fixed and (isinstance(leaf, torch.Tensor) or leaf != fixed.value):
                cause = (
                    f"was traced with {fixed.name or 'an argument'}={fixed.value!r}, not {leaf!r}"
                )
                raise ArgumentError(f"tlc: error: '{self.entry}' {cause}")
            inputs[i] = leaf
        return inputs

    def save(self, path: AnyPath) -> None:
        """Writes the source there, and the weights beside it as a .safetensors."""
        from safetensors.torch import save_file

        source = Path(path)
        if source.suffix != ".tl":
            raise ValueError(f"the name of a source file ends in .tl, unlike '{source}'")
        # safetensors refuses tensors that share memory, as tied weights do.
        weights = {
            n: w.clone(memory_format=torch.contiguous_format) for n, w in self.weights.items()
        }
        with tempfile.TemporaryDirectory(dir=source.parent) as folder:
            save_file(weights, Path(folder, "weights"))
            Path(folder, "source").write_text(self.source, encoding="utf-8")
            os.replace(Path(folder, "weights"), source.with_suffix(".safetensors"))
            os.replace(Path(folder, "source"), source)


def from_torch(
    module: Any,
    example_inputs: Sequence[Any] | Any = (),
    example_kwargs: Mapping[str, Any] | None = None,
    *,
    dynamic_shapes: Any = None,
) -> Program:
    """Translates an ExportedProgram, or a torch.nn.Module once torch.export has traced it."""
    if isinstance(module, torch.export.ExportedProgram):
        return Program(module, "Model")
    if isinstance(example_inputs, torch.Tensor):
        example_inputs = (example_inputs,)
    with torch.no_grad():
        exported = torch.export.export(
            module, tuple(example_inputs), dict(example_kwargs or {}), dynamic_shapes=dynamic_shapes
        )
    return Program(exported, type(module).__name__)
