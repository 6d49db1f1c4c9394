"""Writes the first inputs for each reader, and those that once found a fault, to DIR/READER/.

usage: seeds.py TLC DIR
"""

import io
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import styles

ROOT = Path(__file__).resolve().parents[2]
LONGEST = 4000
BUFFER = "struct S { a: f32 }\nfn f(s: S, x: Tensor<f32, [N]>) {\n  const y = x * s.a # 😀\n}\n"


def files(*patterns: str) -> Iterator[bytes]:
    for pattern in patterns:
        texts = (path.read_bytes() for path in sorted(ROOT.glob(pattern)))
        yield from (text for text in texts if len(text) <= LONGEST)


def sx(tlc: str) -> Iterator[bytes]:
    yield from files("test/**/*.sx")
    sizes = ["-DM=32", "-DK=32", "-DN=32"]
    for words in (
        ["examples/linear/linear.tl", "--after=check"],
        ["examples/linear/linear.tl", "-ttensix", *sizes],
        ["examples/tensix/matmul_one_core.tl", "--after=parse"],
        ["examples/tensix/matmul_one_core.tl", "-ttensix", "--after=check", *sizes],
        ["examples/scan/selective_scan.tl", "--after=parse"],
        ["examples/scan/selective_scan.tl", "--after=check"],
    ):
        yield subprocess.check_output([tlc, *words, "--emit=sx"], cwd=ROOT)


def lsp() -> Iterator[bytes]:
    document = {"uri": "a.tl", "version": 1}
    place = {"line": 2, "character": 18}
    asked = {"textDocument": document, "position": place, "range": {"start": place, "end": place}}
    features = "hover definition references completion inlayHint formatting documentSymbol"
    for feature in features.split():
        calls = [
            ("initialize", {"rootUri": None}),
            ("textDocument/didOpen", {"textDocument": document | {"text": BUFFER}}),
            (f"textDocument/{feature}", asked),
            ("textDocument/didChange", asked | {"contentChanges": [{"text": 'import "a.tl"'}]}),
            ("textDocument/didClose", asked),
            ("shutdown", None),
        ]
        messages = [
            {"method": m, "params": p} | ({} if "did" in m else {"id": 1}) for m, p in calls
        ]
        yield "".join(json.dumps(message) + "\n" for message in messages).encode()


def tokenizer() -> Iterator[bytes]:
    tokens = ["<unk>", "<s>", "</s>", "a", "b", "ab", "aa", "▁", "Ġ", "Ã", "<0xC3>", "<0xA9>"]
    model = {"vocab": {t: i for i, t in enumerate(tokens)}, "merges": ["a b", ["a", "a"]]}
    added = [styles.added("<s>", "special"), styles.added("The", "normalized", "lstrip")]
    others = {
        "normalizer": styles.normalizers(*map(styles.part, ["NFKD", "Lowercase", "Strip"])),
        "pre_tokenizer": styles.pre_tokenizers(*map(styles.part, ["Digits", "Punctuation"])),
        "decoder": styles.metaspace("always", splits=True),
    }
    for style in (*styles.FAMILIES.values(), others):
        whole = style | {"added_tokens": added, "model": model | style.get("model", {})}
        yield json.dumps(whole, ensure_ascii=False).encode()


def safetensors() -> Iterator[bytes]:
    for dtype, size in (("F32", 4), ("BF16", 2), ("BOOL", 1), ("I64", 8)):
        a = {"dtype": dtype, "shape": [2, 3], "data_offsets": [0, 6 * size]}
        b = {"dtype": "U8", "shape": [], "data_offsets": [6 * size, 6 * size + 1]}
        header = json.dumps({"__metadata__": {"k": "v"}, "a": a, "b": b}).encode()
        yield len(header).to_bytes(8, "little") + header + bytes(6 * size + 1)


def npy() -> Iterator[bytes]:
    for array in (np.eye(2, 3).T, np.arange(3, dtype=">i2"), np.array(True), np.ones((0, 2), "f2")):
        file = io.BytesIO()
        np.save(file, array)
        yield file.getvalue()


def main() -> None:
    sources = files("examples/*/*.tl", "test/cases/**/*.tl")
    quick = [text for text in sources if b"# error: inlined" not in text]  # that takes a second
    seeds = {
        "tl": quick,
        "buffer": [BUFFER.encode(), *quick[::8]],
        "sx": sx(str(Path(sys.argv[1]).resolve())),
        "lsp": lsp(),
        "tokenizer": tokenizer(),
        "safetensors": safetensors(),
        "npy": npy(),
        "program": files("test/tensix/*/program.json"),
        "tuning": files("test/**/*.tuning"),
    }
    for reader, inputs in seeds.items():
        folder = Path(sys.argv[2]) / reader
        folder.mkdir(parents=True, exist_ok=True)
        for i, data in enumerate([*inputs, *files(f"test/parsers/found/{reader}-*")]):
            (folder / f"seed{i}").write_bytes(data)


if __name__ == "__main__":
    main()
