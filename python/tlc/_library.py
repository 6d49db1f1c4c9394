"""Entry points as Python functions."""

import ctypes
import difflib
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from . import _build, _native, _tools
from ._errors import ArgumentError, Error


def suggestion(word: str, known: Iterable[str]) -> str:
    return "".join(
        f"; did you mean '{best}'?" for best in difflib.get_close_matches(word, [*known], 1)
    )


def default_of(parameter: dict[str, Any]) -> bool | int | float | str:
    text: str = parameter["default"]
    kind = parameter["type"]
    if kind in ("string", "bool"):
        return text if kind == "string" else text == "true"
    return int(text) if kind[0] in "iu" else float(text)


def signature_of(entry: dict[str, Any]) -> str:
    defaults = {
        p["name"]: json.dumps(p["default"], ensure_ascii=False)
        if p["type"] == "string"
        else p["default"]
        for p in entry["parameters"]
        if "default" in p
    }
    return re.sub(
        r"([\w.]+): \w+",
        lambda scalar: scalar[0] + (f" = {defaults[scalar[1]]}" if scalar[1] in defaults else ""),
        entry["signature"],
    )


class Function:
    """One entry point. Arguments go by position or by name, and `out` gives arrays for results."""

    __module__ = "tlc"

    def __init__(self, entry: dict[str, Any], address: int) -> None:
        rows = tuple((p["name"], p["role"], p["type"], p["rank"]) for p in entry["parameters"])
        self.__name__: str = entry["name"]
        self.__doc__ = f"{signature_of(entry)}\n\n{entry['comment']}".rstrip()
        self._entry = entry
        self._inputs = [p for p in entry["parameters"] if p["role"] != "result"]
        self._results = len(rows) - len(self._inputs)
        # A struct is one argument here, and a parameter for each field below.
        self._names = [*dict.fromkeys(p["name"].partition(".")[0] for p in self._inputs)]
        has_structs = any("." in p["name"] for p in self._inputs)
        self._plain_count = -1 if has_structs else len(self._inputs)
        self._defaults = {p["name"]: default_of(p) for p in self._inputs if "default" in p}
        self._call = _native.Kernel(entry["name"], entry["location"], rows, address).call

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        if named or len(arguments) != self._plain_count:
            return self._call(*self._bind(arguments, named), None)
        return self._call(arguments, None, None)

    def __repr__(self) -> str:
        return f"<tlc {signature_of(self._entry)}>"

    def _refusal(self, cause: str) -> ArgumentError:
        return ArgumentError(f"{self._entry['location']}: error: '{self.__name__}' {cause}")

    def _bind(
        self, arguments: tuple[Any, ...], named: dict[str, Any]
    ) -> tuple[tuple[Any, ...], tuple[Any, ...] | None]:
        out = None if "out" in self._names else named.pop("out", None)
        if out is not None:
            out = tuple(out) if isinstance(out, tuple | list) else (out,)
            if len(out) != self._results:
                raise self._refusal(f"has {self._results} results, but 'out' has {len(out)}")
        if not named and len(arguments) == self._plain_count:
            return arguments, out
        if len(arguments) > len(self._names):
            raise self._refusal(f"takes {len(self._names)} arguments, but has {len(arguments)}")
        given = dict(zip(self._names, arguments, strict=False))
        for name in named:
            if name in given:
                raise self._refusal(f"has two values for '{name}'")
            if name not in self._names:
                raise self._refusal(f"has no parameter '{name}'{suggestion(name, self._names)}")
        given |= named
        return tuple([self._find(given, p["name"]) for p in self._inputs]), out

    def _find(self, given: dict[str, Any], path: str) -> Any:
        if path in given:
            return given[path]
        value: Any = given
        try:
            for field in path.split("."):
                value = value[field] if isinstance(value, Mapping) else getattr(value, field)
        except (KeyError, AttributeError):
            if path not in self._defaults:
                raise self._refusal(f"needs a value for '{path}'") from None
            return self._defaults[path]
        return value


class SimulatedFunction(Function):
    """An entry point for the Tensix simulator or the interpreter. Each call is a `tlc run`."""

    def __init__(self, entry: dict[str, Any], request: _build.Request) -> None:
        super().__init__(entry, 0)
        self._request = request

    def __call__(self, /, *arguments: Any, **named: Any) -> Any:
        request = self._request
        if any(p["type"] == "string" and p["role"] != "input" for p in self._entry["parameters"]):
            raise self._refusal(f"gives a string, which target='{request.target}' cannot return")
        inputs, outputs = self._bind(arguments, named)
        pairs = zip(self._inputs, inputs, strict=True)
        words = [f"{p['name']}={value}" for p, value in pairs if p["type"] == "string"]
        words += [f"--link={path}" for path in request.links]
        with tempfile.TemporaryDirectory(prefix="tlc-") as work:
            given, taken = Path(work, "in.safetensors"), Path(work, "out.safetensors")
            command = request.command("run", "-e", self.__name__, "--in", given, "--out", taken)

            def run() -> None:
                outcome = _tools.run([*command, *words], request.folder, Error)
                sys.stdout.write(outcome.stdout)
                _tools.warn(outcome.stderr)

            return self._call(inputs, outputs, (os.fsencode(given), os.fsencode(taken), run))


class Library:
    """The entry points of one source file, as attributes and as items."""

    __module__ = "tlc"

    def __init__(self, request: _build.Request) -> None:
        described = _build.describe(request)
        _tools.warn(described.messages)
        self.__file = request.file
        self.__functions: dict[str, Function] = {}
        if request.target in _build.NATIVE_TARGETS:
            described, code = _build.load_native(request, described)
            for entry in described.interface["entries"]:
                address = ctypes.cast(code[f"packed_{entry['name']}"], ctypes.c_void_p).value
                self.__functions[entry["name"]] = Function(entry, address or 0)
        else:
            for entry in described.interface["entries"]:
                self.__functions[entry["name"]] = SimulatedFunction(entry, request)
        self.__doc__ = described.interface["comment"]
        vars(self).update(self.__functions)

    def __getattr__(self, name: str) -> Function:
        if name.startswith("_"):
            raise AttributeError(name)
        hint = suggestion(name, self.__functions)
        raise AttributeError(f"{self.__file} has no entry point '{name}'{hint}")

    def __getitem__(self, name: str) -> Function:
        return self.__functions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.__functions)

    def __repr__(self) -> str:
        return f"<tlc.Library {self.__file}: {', '.join(self)}>"
