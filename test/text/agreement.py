"""Compares libtl's tokenizers with Hugging Face's, on ids, decoded text and streamed text.

usage: agreement.py LIBRARY [MODEL or FILE]...

After the models come tokenizers that are trained here: one in the style of each family, and random
combinations of every part that libtl reads. A model that cannot be downloaded is listed, and left.
"""

import importlib
import json
import random
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import styles
from binding import Tokenizer
from styles import Json, added, byte_level, metaspace, part, replace, split

tokenizers: Any = importlib.import_module("tokenizers")
hub: Any = importlib.import_module("huggingface_hub")

ROOT = Path(__file__).resolve().parents[2]
STRINGS, COMBINATIONS, STRINGS_FOR_COMBINATION = 5000, 300, 100
LONG = 200_000
MARK = "\ufffd"
SNIPPETS = [
    *"I'm DON'T we'Re it'ſ they’ve naïve Straße İstanbul ΟΔΥΣΣΕΥΣ ǅ ﬁ ① ½ x² Ａｂｃ ㍿ Å".split(),
    *"你好，世界。 日本語のテキスト、カタカナー 한국어 مرحبا ٣٤٥ שלום हिन्दी ภาษาไทย привет".split(),
    *"😀 👩‍👩‍👧 🇫🇷 👍🏽 ❤️ 3.14159 1,000,000 20260101 $5 a_b <s> </s> <unk> ▁ ▁▁ <0x41> Ġ".split(),
    *("e\u0301", "a\u0323\u0307\u0301", "\u1100\u1161\u11a8", "\u200b", "\ufeff", "\xad", MARK),
    *("\t", "\n", "\r\n", "\n\n", " \n ", "\x0b", "\x1c", "\x7f", "\x85", "\xa0", "\u180e"),
    *("\u2003", "\u2028", "\u3000", "\U000e0041", "\U0010ffff"),
]
# Blocks that have not changed between the versions of Unicode that the libraries know.
BLOCKS = [(1, 0x7F), (0x80, 0x52F), (0x1E00, 0x205F), (0x3041, 0x30FF), (0x4E00, 0x9FA5)]
BLOCKS += [(0xAC00, 0xD7A3), (0x1F300, 0x1F64F), (0x20000, 0x2A6D6)]
PATTERNS = [
    r"\d+|\s",
    r"[aeiou]",
    r"\w+",
    r"\W",
    r"[\w.]+",
    r"e*",
    r"^\s+|\s+$",
    r"[^(\s|[.,!?。])]+",
]
PATTERNS += [r"\p{Han}+|\p{Katakana}", r"[\u4e00-\u9fa5]{,2}", r"(?<=t).", r"\p{Lu}\p{Ll}*|\p{S}"]
BEHAVIORS = ["Isolated", "Removed", "MergedWithPrevious", "MergedWithNext", "Contiguous"]


def corpus() -> str:
    files = [*sorted(ROOT.glob("man/tl.*.md")), *sorted(ROOT.glob("runtime/*.c")), Path(__file__)]
    return "".join(file.read_text() for file in files)


def strings(rng: random.Random, source: str, special: list[str], count: int) -> Iterator[str]:
    def piece() -> str:
        start, block = rng.randrange(len(source)), rng.choice(BLOCKS)
        return rng.choice(
            [
                source[start : start + rng.randrange(80)],
                rng.choice(SNIPPETS),
                rng.choice(SNIPPETS) * rng.randrange(5),
                " " * rng.choice([1, 1, 2, 3, 40]),
                "".join(chr(rng.randint(*block)) for _ in range(rng.randrange(6))),
                rng.choice(special or ["<|"])[: rng.choice([99, 99, 3])],
            ]
        )

    return ("".join(piece() for _ in range(rng.randrange(10))) for _ in range(count))


def compare(library: Path, path: Path, source: str, count: int) -> Tokenizer:
    ours, theirs = Tokenizer(library, path), tokenizers.Tokenizer.from_file(str(path))
    description = json.loads(path.read_text())
    special = [token["content"] for token in description["added_tokens"]]
    # Their library fails to hide a special token that the normaliser has respelt.
    respells = bool(description.get("normalizer")) and any(
        token["special"] and token["normalized"] for token in description["added_tokens"]
    )
    rng = random.Random(0)

    def agree(what: str, given: object, got: object, wanted: object) -> None:
        if got != wanted:
            del description["model"]["vocab"], description["model"]["merges"]
            sys.exit(f"{path}: {what} {given!r} gives\n{got!r}, not\n{wanted!r}\n{description}")

    for text in strings(rng, source, special, count):
        shows = rng.random() < 0.5
        ids = theirs.encode(text, add_special_tokens=shows).ids
        agree("encoding", text, ours.encode(text, shows), ids)
        shows |= respells
        agree("decoding", ids, ours.decode(ids, shows), theirs.decode(ids, not shows))
        agree("streaming", ids, ours.stream(ids, ""), theirs.decode(ids, False))
        # Any ids, so broken characters too. Round a bad numbered byte, libtl keeps more text.
        ids = [rng.randrange(theirs.get_vocab_size() + 3) for _ in range(8)]
        wanted = theirs.decode(ids, False).replace("\0", MARK)
        if MARK not in wanted or "ByteFallback" not in str(description["decoder"]):
            agree("decoding", ids, ours.decode(ids), wanted)
    return ours


def report(name: str, library: Path, path: Path, source: str) -> None:
    ours, theirs = (
        compare(library, path, source, STRINGS),
        tokenizers.Tokenizer.from_file(str(path)),
    )
    times = []
    for text in ("a" * (LONG // 10), "a" * LONG, " " * LONG):
        start = time.process_time()
        ids = ours.encode(text)
        times.append(f"{(time.process_time() - start) * 1000:.0f}")
        if ids != theirs.encode(text).ids:
            sys.exit(f"{name}: {len(text)} times {text[0]!r} gives other ids")
    print(f"ok   {name}: {STRINGS} strings; {' / '.join(times)} ms", flush=True)
    ours.close()


def trained(source: str, spells_bytes: bool) -> Json:
    """A model, as tokenizer.json has it."""
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    kinds = tokenizers.pre_tokenizers
    tokenizer.pre_tokenizer = kinds.ByteLevel(False, use_regex=False) if spells_bytes else None
    tokenizer.normalizer = None if spells_bytes else tokenizers.normalizers.Replace(" ", "▁")
    numbered = [] if spells_bytes else [f"<0x{byte:02X}>" for byte in range(256)]
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=4000,
        special_tokens=["<unk>", "<s>", "</s>", *numbered],
        initial_alphabet=kinds.ByteLevel.alphabet() if spells_bytes else [],
        show_progress=False,
    )
    tokenizer.train_from_iterator(source.splitlines(keepends=True), trainer)
    return dict(json.loads(tokenizer.to_str())["model"])


def random_style(rng: random.Random) -> Json:
    def flip() -> bool:
        return rng.random() < 0.5

    normalizers = [part(kind) for kind in "NFC NFD NFKC NFKD Lowercase StripAccents".split()]
    normalizers += [part("Strip", strip_left=flip(), strip_right=flip()), replace(" ", "▁")]
    normalizers += [part("Prepend", prepend="▁"), replace(" {2,}", " ", "Regex")]
    pre_tokenizers = [split(p, rng.choice(BEHAVIORS), flip()) for p in rng.sample(PATTERNS, 3)]
    pre_tokenizers += [part("Digits", individual_digits=flip()), part("Whitespace")]
    pre_tokenizers += [part("Punctuation", behavior=rng.choice(BEHAVIORS)), part("WhitespaceSplit")]
    mark = metaspace(rng.choice(["always", "first", "never"]), flip())
    last = rng.choice([mark, byte_level(flip(), flip())])
    flags = ["single_word", "lstrip", "rstrip", "normalized", "special"]
    contents = ["the", "then", "<x>", "<x>y", "Straße", "世界", "<s>"]
    return {
        "normalizer": styles.normalizers(*rng.sample(normalizers, rng.randrange(3))),
        "pre_tokenizer": styles.pre_tokenizers(*rng.sample(pre_tokenizers, rng.randrange(3)), last),
        "post_processor": rng.choice([None, styles.template([1, 2], [2])]),
        "decoder": rng.choice([last, last, None, styles.SENTENCEPIECE_DECODER]),
        "added_tokens": [added(text, *(f for f in flags if flip())) for text in contents],
        "model": {name: flip() for name in ("byte_fallback", "fuse_unk", "ignore_merges")}
        | {"unk_token": rng.choice([None, "<unk>"])},
    }


def main() -> None:
    library, source = Path(sys.argv[1]), corpus()
    print(f"Times are for {LONG // 10} equal letters / {LONG} of them / {LONG} spaces.")
    for name in sys.argv[2:]:
        try:
            path = name if Path(name).is_file() else hub.hf_hub_download(name, "tokenizer.json")
        except OSError as error:
            print(f"NOT CHECKED {name}: it did not download ({type(error).__name__})")
            continue
        report(name, library, Path(path), source)

    models = {spells_bytes: trained(source, spells_bytes) for spells_bytes in (False, True)}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "tokenizer.json"

        def write(style: Json) -> Path:
            model = models["ByteLevel" in str(style.get("pre_tokenizer"))] | style.get("model", {})
            special = [added(text, "special") for text in ("<unk>", "<s>", "</s>")]
            plain = {"version": "1.0", "added_tokens": special, "decoder": None}
            file.write_text(json.dumps(plain | style | {"model": model}))
            return file

        for name, style in styles.FAMILIES.items():
            report(f"trained in the style of {name}", library, write(style), source)
        for seed in range(COMBINATIONS):
            style = random_style(random.Random(seed))
            compare(library, write(style), source, STRINGS_FOR_COMBINATION).close()
        print(f"ok   {COMBINATIONS} combinations of parts: {STRINGS_FOR_COMBINATION} strings each")


if __name__ == "__main__":
    main()
