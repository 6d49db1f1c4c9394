"""A decoder in TensaLang's style, under TensaLang's command line, against NumPy."""

import json

import numpy as np
from support import ROOT, TLC, TlcTest
from tensors import Tensor, write_safetensors

D, KV, HIDDEN, WIDTH, STEPS = 256, 128, 320, 64, 16
TOKENS = ["<s>", "▁", "a", "b", "▁a", "<0xC3>", "<0xA9>", *"cdefghijklmnopqrstuvwxyz"]
PROMPT, PROMPT_IDS = "ab é", [0, 4, 3, 1, 5, 6]
SOURCE = ROOT / "test/cli/tensalang.tl"
FILES = ("--model", "model.safetensors", "--tokenizer", "tokenizer.json", "--prompt", PROMPT)


def make_weights():
    rng = np.random.default_rng(1)
    shapes = {"wq": (D, D), "wk": (KV, D), "wv": (KV, D), "wo": (D, D), "w1": (HIDDEN, D)}
    shapes |= {"w2": (D, HIDDEN), "w3": (HIDDEN, D), "rms_att_weight": (D,), "rms_ffn_weight": (D,)}
    shapes = {f"layers.{n}.{name}": shape for n in (0, 1) for name, shape in shapes.items()}
    shapes |= dict.fromkeys(["token_embedding_table", "wcls"], (len(TOKENS), D))
    weights = {}
    for name, shape in (shapes | {"rms_final_weight": (D,)}).items():
        weights[name] = rng.normal(size=shape) / (1 if "table" in name else 16) + (len(shape) == 1)
    weights["wcls"][:7] = 0  # so that only letters follow the prompt
    return {name: array.astype(np.float16).astype(float) for name, array in weights.items()}


def norm(x, gain):
    return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * gain


def heads(x, rotates):
    x = x.reshape(len(x), -1, WIDTH).swapaxes(0, 1).copy()
    turns = np.exp(1j * np.outer(range(x.shape[1]), 10000 ** -(np.arange(0, WIDTH, 2) / WIDTH)))
    x = (x.view(complex) * turns).view(float) if rotates else x
    return np.repeat(x, D // WIDTH // len(x), axis=0)


def last_logits(weights, ids):
    x = weights["token_embedding_table"][ids]
    for n in (0, 1):
        w = {name.removeprefix(f"layers.{n}."): array.T for name, array in weights.items()}
        unit = norm(x, w["rms_att_weight"])
        q, k, v = (heads(unit @ w[name], name != "wv") for name in ("wq", "wk", "wv"))
        share = np.tril(np.exp(q @ k.swapaxes(1, 2) / np.sqrt(WIDTH)))
        x = x + np.hstack(share / share.sum(-1, keepdims=True) @ v) @ w["wo"]
        unit = norm(x, w["rms_ffn_weight"])
        gate = unit @ w["w1"]
        x = x + (gate / (1 + np.exp(-gate)) * (unit @ w["w3"])) @ w["w2"]
    return weights["wcls"] @ norm(x[-1], weights["rms_final_weight"])


class TensaLang(TlcTest):
    def setUp(self):
        super().setUp()
        weights, ids = make_weights(), list(PROMPT_IDS)
        stored = {name: Tensor.of(array, "f16") for name, array in weights.items()}
        write_safetensors(self.folder / "model.safetensors", stored)
        while len(ids) < STEPS:
            ids.append(int(last_logits(weights, ids).argmax()))
        self.wanted = " " + PROMPT + "".join(TOKENS[i] for i in ids[len(PROMPT_IDS) :])
        self.assertGreater(len(set(ids[len(PROMPT_IDS) :])), 2)
        mark = {"type": "Metaspace", "replacement": "▁"}
        start = [{"SpecialToken": {"id": "<s>"}}, {"Sequence": {"id": "A"}}]
        space = {"type": "Replace", "pattern": {"String": "▁"}, "content": " "}
        strip = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
        steps = [space, {"type": "ByteFallback"}, {"type": "Fuse"}, strip]
        vocabulary = {token: i for i, token in enumerate(TOKENS)}
        tokenizer = {
            "added_tokens": [{"id": 0, "content": "<s>", "special": True}],
            "pre_tokenizer": mark,
            "post_processor": {
                "type": "TemplateProcessing",
                "single": start,
                "special_tokens": {"<s>": {"ids": [0]}},
            },
            "decoder": {"type": "Sequence", "decoders": steps},
            "model": {"vocab": vocabulary, "merges": ["▁ a"], "byte_fallback": True},
        }
        self.write("tokenizer.json", json.dumps(tokenizer))

    def test_parsed_ir_runs_and_copies_no_weight(self):
        self.tlc(SOURCE, "--emit", "sx", "--after", "parse", "-o", "llama.tl.sx")
        options = ("--target", "cpu", "--cpu-threads", "2", "--stats", "stats.json")
        self.assertEqual(self.tlc("run", "llama.tl.sx", *FILES, *options), self.wanted)
        caches, smallest_matrix = 2 * 2 * 32 * KV * 2, KV * D * 2
        scratch = json.loads(self.read("stats.json"))["scratch_bytes"]
        self.assertLess(scratch, caches + smallest_matrix // 2)

    def test_an_executable(self):
        self.tlc(SOURCE, "-o", "llama")
        self.assertEqual(self.command("./llama", *FILES).stdout, self.wanted)
        self.assertIn("  tokenizer: string\n", self.command("./llama", "--help").stdout)
        for words, cause in (
            ((), "there is no tokenizer; name its file with --tokenizer"),
            (("--tokenizer", "absent"), "./llama: error: absent: cannot open"),
            (FILES[2:4] * 2, "'tokenizer' is given twice"),
        ):
            self.assertIn(cause, self.attempt("./llama", *FILES[:2], *FILES[4:], *words).stderr)

    def test_the_tokenizer_is_for_programs_that_use_one(self):
        self.write(
            "own.tl",
            "extern fn decode(token: i32) -> string = tensalang_decode\n"
            "fn main(tokenizer: string) { print(tokenizer + decode(4)) }\n",
        )
        for target in ("ref", "c"):
            self.assertEqual(
                self.tlc("run", "own.tl", "-t", target, *FILES[2:4]), FILES[3] + " a\n"
            )
        self.refuses(1, "absent: cannot open", "run", "own.tl", "--tokenizer", "absent")
        self.refuses(2, "'--tokenizer' is not an option", "run", "scale.tl", *FILES[2:4])
        self.assertIn("the targets are", self.attempt(TLC, "run", "own.tl", "-tcuda").stderr)
