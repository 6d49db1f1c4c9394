"""The parts of tokenizer.json, and the ways in which families of models combine them."""

from typing import Any

Json = dict[str, Any]

CONTRACTIONS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"


def words(digits: str) -> str:
    letters, signs = r"[^\r\n\p{L}\p{N}]?\p{L}+", r" ?[^\s\p{L}\p{N}]+[\r\n]*"
    return "|".join([CONTRACTIONS, letters, digits, signs, SPACES])


def part(kind: str, **members: object) -> Json:
    return {"type": kind, **members}


def byte_level(space: bool = False, regex: bool = True) -> Json:
    return part("ByteLevel", add_prefix_space=space, trim_offsets=True, use_regex=regex)


def split(regex: str, behavior: str = "Isolated", invert: bool = False) -> Json:
    return part("Split", pattern={"Regex": regex}, behavior=behavior, invert=invert)


def replace(old: str, new: str, kind: str = "String") -> Json:
    return part("Replace", pattern={kind: old}, content=new)


def metaspace(scheme: str, splits: bool) -> Json:
    return part("Metaspace", replacement="▁", prepend_scheme=scheme, split=splits)


def normalizers(*parts: Json) -> Json:
    return part("Sequence", normalizers=parts)


def pre_tokenizers(*parts: Json) -> Json:
    return part("Sequence", pretokenizers=parts)


def template(before: list[int], after: list[int]) -> Json:
    special = {"before": before, "after": after}
    text = {"Sequence": {"id": "A", "type_id": 0}}
    first, last = ({"SpecialToken": {"id": name, "type_id": 0}} for name in special)
    tokens = {
        name: {"id": name, "ids": ids, "tokens": [name] * len(ids)} for name, ids in special.items()
    }
    return part("TemplateProcessing", single=[first, text, last], pair=[], special_tokens=tokens)


def added(content: str, *flags: str) -> Json:
    names = ("single_word", "lstrip", "rstrip", "normalized", "special")
    return {"id": 0, "content": content} | {name: name in flags for name in names}


SENTENCEPIECE_DECODER = part(
    "Sequence",
    decoders=[
        replace("▁", " "),
        part("ByteFallback"),
        part("Fuse"),
        part("Strip", content=" ", start=1, stop=0),
    ],
)
FALLBACK = {"byte_fallback": True, "fuse_unk": True, "unk_token": "<unk>"}

FAMILIES: dict[str, Json] = {
    "Qwen 2": {
        "normalizer": part("NFC"),
        "pre_tokenizer": pre_tokenizers(split(words(r"\p{N}")), byte_level(regex=False)),
        "post_processor": byte_level(regex=False),
        "decoder": byte_level(),
    },
    "Llama 3": {
        "pre_tokenizer": pre_tokenizers(split(words(r"\p{N}{1,3}")), byte_level(regex=False)),
        "post_processor": part("Sequence", processors=[byte_level(), template([1], [])]),
        "decoder": byte_level(),
        "model": {"ignore_merges": True},
    },
    "Llama 2": {
        "normalizer": normalizers(part("Prepend", prepend="▁"), replace(" ", "▁")),
        "post_processor": template([1], []),
        "decoder": SENTENCEPIECE_DECODER,
        "model": FALLBACK,
    },
    "Mistral": {
        "pre_tokenizer": metaspace("first", splits=False),
        "post_processor": template([1], [2]),
        "decoder": SENTENCEPIECE_DECODER,
        "model": FALLBACK,
    },
}
