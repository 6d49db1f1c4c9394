"""The two ways in: a file, and text."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypedDict, TypeVar, Unpack

from ._build import TARGETS, Request
from ._library import Library

AnyPath = str | os.PathLike[str]
Item = TypeVar("Item")
FILE_OPTIONS = "--tuning", "--link"


class Settings(TypedDict, total=False):
    """The keywords of `load` and `compile`; see tlc-python(7)."""

    target: Literal["cpu", "c", "tensix", "ref"]
    defines: Mapping[str, int | float | bool | str]
    import_folders: Iterable[AnyPath]
    link: Iterable[AnyPath]
    options: Iterable[str]


def listed(name: str, items: Iterable[Item]) -> Iterable[Item]:
    if isinstance(items, str | os.PathLike):
        raise TypeError(f"{name}= takes a list, not {items!r}")
    return items


def with_absolute_paths(options: Iterable[str]) -> tuple[str, ...]:
    """Text is compiled in a folder of its own."""
    words: list[str] = []
    for word in map(str, options):
        name, _, value = word.partition("=")
        if words and words[-1] in FILE_OPTIONS:
            words.append(os.path.abspath(word))
        elif value and name in FILE_OPTIONS:
            words += name, os.path.abspath(value)
        else:
            words.append(word)
    return tuple(words)


def request_for(file: str, settings: Settings) -> Request:
    known = Settings.__annotations__
    for name in settings.keys() - known:
        raise TypeError(f"there is no keyword '{name}'; there are {', '.join(known)}")
    target = settings.get("target", "cpu")
    if target not in TARGETS:
        raise ValueError(f"there is no target {target!r}; there are {', '.join(TARGETS)}")
    words = [
        f"-D{name}={str(value).lower() if isinstance(value, bool) else value}"
        for name, value in settings.get("defines", {}).items()
    ]
    folders = listed("import_folders", settings.get("import_folders", ()))
    words += [f"-I{os.path.abspath(folder)}" for folder in folders]
    options = with_absolute_paths(listed("options", settings.get("options", ())))
    links = tuple(Path(path).absolute() for path in listed("link", settings.get("link", ())))
    return Request(file, Path.cwd(), target, tuple(words), options, links)


def load(path: AnyPath, **settings: Unpack[Settings]) -> Library:
    """Compiles a .tl or .sx file, or takes it from the cache, and gives its entry points."""
    file = os.fspath(path)
    return Library(request_for(f"./{file}" if file.startswith("-") else file, settings))


class SourceFolder:
    """A temporary folder that lasts as long as this object."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="tlc-"))
        weakref.finalize(self, self.remove, self.path, os.getpid())

    @staticmethod
    def remove(path: Path, owner: int) -> None:
        if os.getpid() == owner:  # and not a child of fork
            shutil.rmtree(path, ignore_errors=True)


def compile(source: str, **settings: Unpack[Settings]) -> Library:
    """Does as `load`, for a file that holds `source` and imports from the current folder."""
    request = request_for("<source>.tl", settings)
    folder = SourceFolder()
    (folder.path / request.file).write_text(source, encoding="utf-8")
    words = f"-I{request.folder}", *request.source_options
    return Library(replace(request, folder=folder.path, source_options=words, keeper=folder))
