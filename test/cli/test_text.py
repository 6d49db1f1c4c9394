"""JSON settings, and tiny tokenizers whose ids can be worked out by eye."""

import json
import sys

from support import BUILD, ROOT, TLC, TlcTest

sys.path.append(str(ROOT / "test/text"))
from binding import Tokenizer, TokenizerError  # noqa: E402
from styles import (
    FAMILIES,
    added,
    byte_level,
    metaspace,
    normalizers,
    part,
    pre_tokenizers,
    replace,
    split,
)  # noqa: E402

PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
OTHERS = [byte for byte in range(256) if byte not in PRINTABLE]
SPELT = [chr(b) if b in PRINTABLE else chr(256 + OTHERS.index(b)) for b in range(256)]
NUMBERED = [f"<0x{byte:02X}>" for byte in range(256)]
GPT2 = {"pre_tokenizer": byte_level(), "decoder": byte_level()}
BYTE_MERGES = ["h e", "t he", "Ġ the", "a a", "aa aa", "1 2", "12 3", "123 4", "Ã ©", "Ġ Ġ"]
CONFIG = """{
  "size": 576, "theta": 1e5, "tied": true, "name": "caf\\u00e9", "none": null, "limit": Infinity,
  "rope": {"factor": 2.5}, "ends": [2, 7], "a.b": {"c": [{"d": 3}]}, "size": 577
}"""
SETTINGS = """fn main(path: string) {
  const f = json_open(path)
  print(json_int(f, "size"), json_int(f, "theta"), json_float(f, "rope.factor"),
        json_bool(f, "tied"), json_string(f, "name"), json_has(f, "none"), json_float(f, "limit"),
        json_int_or(f, "none", 9), json_len(f, "ends"), json_int(f, "a.b.c.0.d"),
        json_ints(f, "ends"), json_floats(f, "rope.factor"), json_ints(f, "absent"))
  json_close(f)
}
"""
SHOWN = "577 100000 2.5 true café false inf 9 2 3 [2 7] [2.5] []\n"


class Tokenizers(TlcTest):
    def describe(self, style, alphabet=SPELT, merges=BYTE_MERGES, more=()):
        self.tokens = ["<unk>", "<s>", "</s>", *alphabet, *(m.replace(" ", "") for m in merges)]
        model = {
            "type": "BPE",
            "vocab": {t: i for i, t in enumerate(self.tokens)},
            "merges": merges,
        }
        self.tokens += [token["content"] for token in more]
        special = [added(text, "special") for text in self.tokens[:3]]
        return style | {"model": model | style.get("model", {}), "added_tokens": [*special, *more]}

    def open(self, description):
        text = description if isinstance(description, str) else json.dumps(description)
        self.write("tokenizer.json", text)
        tokenizer = Tokenizer(BUILD / "test/text/libtokenize.so", self.folder)
        self.addCleanup(tokenizer.close)
        return tokenizer

    def splits(self, tokenizer, text, wanted):
        ids = tokenizer.encode(text)
        self.assertEqual(" ".join(self.tokens[i] for i in ids), wanted)
        return ids

    def test_byte_level_with_both_spellings_of_merges(self):
        description = self.describe(GPT2)
        for merges in (BYTE_MERGES, [merge.split(" ") for merge in BYTE_MERGES]):
            description["model"]["merges"] = merges
            tokenizer = self.open(description)
            text = "the   the aaaaaaa é1234<s>"
            ids = self.splits(tokenizer, text, "the ĠĠ Ġthe Ġ aaaa aa a Ġ Ã© 1234 <s>")
            self.assertEqual(tokenizer.decode(ids), text)
            self.assertEqual(tokenizer.decode(ids, special=False), text[:-3])
            self.assertEqual(tokenizer.encode(""), [])

    def test_the_files_own_pattern_and_normaliser(self):
        self.splits(self.open(self.describe(FAMILIES["Qwen 2"])), "e\u03011234", "Ã© 1 2 3 4")
        self.splits(self.open(self.describe(FAMILIES["Llama 3"])), "1234", "<s> 123 4")
        words = pre_tokenizers(split(r"\w+", "Removed", invert=True), byte_level())
        self.splits(self.open(self.describe({"pre_tokenizer": words})), "a.½", "a Â ½")

    def test_sentencepiece(self):
        alphabet, merges = [*NUMBERED, *"▁ab"], ["▁ a", "a b", "▁ ▁"]
        tokenizer = self.open(self.describe(FAMILIES["Llama 2"], alphabet, merges))
        ids = self.splits(tokenizer, "abab  é</s>a", "<s> ▁a b ab ▁▁ <0xC3> <0xA9> </s> ▁a")
        self.assertEqual(tokenizer.stream(ids[1:7], "|"), "a|b|ab|  ||é|")
        tokenizer = self.open(self.describe(FAMILIES["Mistral"], list("▁ab"), merges))
        self.splits(tokenizer, "axyz<s>a", "<s> ▁a <unk> <s> a </s>")

    def test_each_piece_of_the_first_character_is_first(self):
        style = {
            "normalizer": normalizers(part("NFKC"), replace("a+", "b", "Regex")),
            "pre_tokenizer": pre_tokenizers(split("."), metaspace("first", splits=False)),
        }
        tokenizer = self.open(self.describe(style, "▁bfi", []))
        self.splits(tokenizer, "ﬁfﬁ", "▁ f ▁ i f f i")
        self.splits(tokenizer, "af", "▁ b f")
        self.splits(tokenizer, "aaf", "b f")

    def test_a_character_split_across_tokens(self):
        tokenizer = self.open(self.describe(GPT2))
        ids = tokenizer.encode("a😀")
        self.assertEqual(tokenizer.stream(ids, "|"), "a||||😀|")
        self.assertEqual(tokenizer.stream(ids[:3], "|"), "a|||\ufffd")
        self.assertEqual(tokenizer.decode([*ids[:3], ids[0], 99999]), "a\ufffda")

    def test_added_tokens(self):
        more = [added("<x>", "lstrip", "rstrip"), added("<x>y"), added("to", "single_word")]
        more.append(added("Big", "normalized"))
        tokenizer = self.open(self.describe(GPT2 | {"normalizer": part("Lowercase")}, more=more))
        self.splits(tokenizer, "a <x> a<x>y<X>", "a <x> a <x>y < x >")
        self.splits(tokenizer, "to ato BIG", "to Ġ a t o Ġ Big")
        self.assertEqual(tokenizer.decode(tokenizer.encode("BIG")), "big")

    def test_an_unknown_token_without_an_id_fails_only_when_needed(self):
        tokenizer = self.open(self.describe({"model": {"unk_token": "[UNK]"}}, "ab", ["a b"]))
        self.splits(tokenizer, "aba", "ab a")
        with self.assertRaisesRegex(TokenizerError, "neither 'c' nor its 'unk_token'"):
            tokenizer.encode("abc")

    def test_any_way_of_saving_gives_the_same_ids(self):
        description = self.describe(GPT2)
        plain = json.dumps(description, ensure_ascii=False, indent="\t", sort_keys=True)
        for text in plain, "\ufeff" + plain.replace("\n", "\r\n") + "\r\n":
            self.splits(self.open(text), "the é<s>", "the Ġ Ã© <s>")

    def test_a_long_word(self):
        tokenizer = self.open(self.describe(GPT2))
        self.splits(tokenizer, "a" * 200_003, "aaaa " * 50_000 + "aa a")

    def test_refusals(self):
        good = self.describe(GPT2)
        for cause, change in (
            ("in 'model', the type \"Unigram\" is not supported", {"model": part("Unigram")}),
            ('the type "Precompiled" is not', {"normalizer": part("Precompiled")}),
            ("'novel' is not supported", {"decoder": byte_level() | {"novel": 1}}),
            ("'truncation' is not supported", {"truncation": {"max_length": 8}}),
            ("'dropout' is not", {"model": good["model"] | {"dropout": 0.1}}),
            ("needs 'ab', which is not in", {"model": good["model"] | {"merges": ["a b"]}}),
            ("a merge must be two tokens", {"model": good["model"] | {"merges": ["a"]}}),
            ("the syntax at '\\h' is not", {"pre_tokenizer": split(r"\h")}),
            ("the pattern '(' cannot be used", {"pre_tokenizer": split("(")}),
            ("it has no 'model'", {"model": None}),
        ):
            with self.assertRaises(TokenizerError) as caught:
                self.open(good | change)
            self.assertIn(cause, str(caught.exception))
        with self.assertRaisesRegex(TokenizerError, "the file is truncated"):
            self.open(json.dumps(good)[:900])
        with self.assertRaisesRegex(TokenizerError, "byte 0xe9 at offset 3"):
            self.open(good).encode("caf\udce9")


class Settings(TlcTest):
    def setUp(self):
        super().setUp()
        self.write("settings.tl", SETTINGS)

    def test_values(self):
        for target, text in (("ref", CONFIG), ("cpu", "\ufeff" + CONFIG.replace("\n", "\r\n"))):
            self.write("config.json", text)
            self.assertEqual(
                self.tlc("run", "settings.tl", "-t", target, "path=config.json"), SHOWN
            )

    def test_faults_take_one_line(self):
        for cause, text in (
            ("'size' must be a whole number below 2^53, not 5.5", CONFIG.replace("577", "5.5")),
            ("'tied' must be true or false, not \"yes\"", CONFIG.replace("true", '"yes"')),
            ("'rope.factor' is missing", CONFIG.replace("factor", "ratio")),
            ("line 3 is not valid JSON", CONFIG.replace("[2, 7]", "[2 7]")),
            ("line 3 is not valid JSON: it has a trailing comma", CONFIG.replace("577", "577,")),
            ("it has a trailing comma", CONFIG.replace("[2, 7]", "[2, 7, ]")),
            ("the file is truncated", CONFIG[:70]),
            ("the file is empty", "\n"),
            ("a Git LFS pointer", "version https://git-lfs.github.com/spec/v1\n"),
            ("line 3 is not valid JSON", CONFIG.replace("[2, 7]", "[2 7]").replace("\n", "\r")),
            ("line 2 is a comment", "\n// sizes\n" + CONFIG),
            ("line 2 is not UTF-8", CONFIG.replace("\\u00e9", "é").encode("cp1252")),
            ("the file is truncated", '{"name": "café'.encode()[:-1]),
            ("the file is in UTF-16", CONFIG.encode("utf-16")),
            ("free of NULs, not a string with \\u0000", CONFIG.replace("00e9", "0000")),
        ):
            data = text if isinstance(text, bytes) else text.encode()
            (self.folder / "config.json").write_bytes(data)
            outcome = self.attempt(TLC, "run", "settings.tl", "path=config.json")
            self.assertEqual((outcome.returncode, outcome.stderr.count("\n")), (1, 1), outcome)
            self.assertIn(cause, outcome.stderr)

    def test_a_closed_handle(self):
        self.write("config.json", CONFIG)
        self.write("late.tl", SETTINGS.replace("json_close(f)", "json_close(f); json_close(f)"))
        said = self.attempt(TLC, "run", "late.tl", "-tref", "path=config.json").stderr
        self.assertIn("is not an open JSON file", said)

    def test_only_what_is_used_is_linked(self):
        self.write("plain.tl", "fn main() { print(1) }\n")
        self.write("words.tl", 'fn main() { print(tokenizer_size(tokenizer_open("."))) }\n')
        for name, count in (("plain", 0), ("settings", 1), ("words", 3)):
            self.tlc(f"{name}.tl", "-o", name)
            needed = self.command("readelf", "-d", name).stdout
            found = [part for part in ("libcjson", "libpcre2", "libutf8proc") if part in needed]
            self.assertEqual(len(found), count, found)
