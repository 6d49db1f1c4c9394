"""tokenize.tl, compiled to a shared library, as a Python class."""

import ctypes
from collections.abc import Sequence
from pathlib import Path


class TokenizerError(Exception):
    pass


class Vector(ctypes.Structure):
    """A tl_tensor of i32."""

    _fields_ = (
        ("data", ctypes.POINTER(ctypes.c_int32)),
        ("device", ctypes.c_int32 * 2),
        ("ndim", ctypes.c_int32),
        ("dtype", ctypes.c_uint8 * 4),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.c_void_p),
        ("byte_offset", ctypes.c_uint64),
    )


def vector(ids: Sequence[int]) -> Vector:
    data = (ctypes.c_int32 * max(len(ids), 1))(*ids)
    return Vector(data, (1, 0), 1, (0, 32, 1, 0), (ctypes.c_int64 * 1)(len(ids)))


class Tokenizer:
    def __init__(self, library: Path, path: Path) -> None:
        self.library = ctypes.CDLL(str(library.resolve()))
        self.library.tl_last_error.restype = ctypes.c_char_p
        self.handle = ctypes.c_int64()
        self.call("open", bytes(path), ctypes.byref(self.handle))

    def call(self, name: str, *arguments: object) -> None:
        if self.library["text_" + name](*arguments):
            raise TokenizerError(self.library.tl_last_error().decode())

    def close(self) -> None:
        self.call("close", self.handle)

    def encode(self, text: str, special: bool = True) -> list[int]:
        result = Vector()
        data = text.encode(errors="surrogateescape")
        self.call("encode", self.handle, data, ctypes.c_bool(special), ctypes.byref(result))
        ids = list(result.data[: result.shape[0]])
        self.library.tl_free(ctypes.byref(result))
        return ids

    def text_of(self, name: str, ids: Sequence[int], option: object) -> str:
        result = ctypes.c_char_p()
        self.call(name, self.handle, ctypes.byref(vector(ids)), option, ctypes.byref(result))
        text = (result.value or b"").decode()
        self.library.tl_string_free(result)
        return text

    def decode(self, ids: Sequence[int], special: bool = True) -> str:
        return self.text_of("decode", ids, ctypes.c_bool(special))

    def stream(self, ids: Sequence[int], mark: str) -> str:
        return self.text_of("stream", ids, mark.encode())
