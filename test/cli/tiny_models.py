"""Tiny Hugging Face folders with random weights, and their logits by NumPy."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tensors import Array, Tensor, write_safetensors

WIDTH, HEADS, HIDDEN, LAYERS, CONTEXT, VOCABULARY = 32, 4, 64, 2, 300, 95
DECODER = {
    "hidden_size": WIDTH,
    "num_attention_heads": HEADS,
    "num_key_value_heads": 2,
    "intermediate_size": HIDDEN,
    "num_hidden_layers": LAYERS,
    "max_position_embeddings": CONTEXT,
    "vocab_size": VOCABULARY,
    "rms_norm_eps": 1e-3,
    "rope_theta": 500.0,
}
GPT2 = {
    "n_embd": WIDTH,
    "n_head": HEADS,
    "n_layer": LAYERS,
    "n_inner": None,
    "n_positions": CONTEXT,
    "vocab_size": VOCABULARY,
}


def encode(text: str) -> list[int]:
    """A token for each printable ASCII character."""
    return [ord(character) - ord(" ") for character in text]


def decode(tokens: list[int]) -> str:
    return "".join(chr(token + ord(" ")) for token in tokens)


def tokenizer() -> dict[str, Any]:
    spelled = decode(list(range(VOCABULARY))).replace(" ", "\u0120")
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    vocabulary = {character: token for token, character in enumerate(spelled)}
    model = {"type": "BPE", "vocab": vocabulary, "merges": []}
    return {"pre_tokenizer": byte_level, "decoder": byte_level, "model": model}


def decoder_shapes(config: dict[str, Any]) -> dict[str, tuple[int, ...]]:
    head_size = config.get("head_dim", WIDTH // HEADS)
    queries, keys = HEADS * head_size, config["num_key_value_heads"] * head_size
    layer: dict[str, tuple[int, ...]] = {
        "input_layernorm.weight": (WIDTH,),
        "post_attention_layernorm.weight": (WIDTH,),
        "self_attn.o_proj.weight": (WIDTH, queries),
        "mlp.gate_proj.weight": (HIDDEN, WIDTH),
        "mlp.up_proj.weight": (HIDDEN, WIDTH),
        "mlp.down_proj.weight": (WIDTH, HIDDEN),
    }
    for name, rows in ("q", queries), ("k", keys), ("v", keys):
        layer[f"self_attn.{name}_proj.weight"] = (rows, WIDTH)
        if config["model_type"] == "qwen2":
            layer[f"self_attn.{name}_proj.bias"] = (rows,)
    shapes = {f"model.layers.{n}.{name}": layer[name] for n in range(LAYERS) for name in layer}
    shapes |= {"model.embed_tokens.weight": (VOCABULARY, WIDTH), "model.norm.weight": (WIDTH,)}
    if not config.get("tie_word_embeddings"):
        shapes["lm_head.weight"] = (VOCABULARY, WIDTH)
    return shapes


def gpt2_shapes() -> dict[str, tuple[int, ...]]:
    layer: dict[str, tuple[int, ...]] = {
        "ln_1": (WIDTH,),
        "ln_2": (WIDTH,),
        "attn.c_attn": (WIDTH, 3 * WIDTH),
        "attn.c_proj": (WIDTH, WIDTH),
        "mlp.c_fc": (WIDTH, 4 * WIDTH),
        "mlp.c_proj": (4 * WIDTH, WIDTH),
    }
    parts = {f"h.{n}.{name}": layer[name] for n in range(LAYERS) for name in layer}
    parts["ln_f"] = (WIDTH,)
    shapes = {f"{name}.weight": shape for name, shape in parts.items()}
    shapes |= {f"{name}.bias": shape[-1:] for name, shape in parts.items()}
    return shapes | {"wte.weight": (VOCABULARY, WIDTH), "wpe.weight": (CONTEXT, WIDTH)}


def softmax(x: Array) -> Array:
    weight = np.exp(x - x.max(-1, keepdims=True))
    return np.asarray(weight / weight.sum(-1, keepdims=True))


def attention(q: Array, k: Array, v: Array) -> Array:
    """Each is [tokens, heads, size]."""
    k, v = (np.repeat(x, HEADS // x.shape[1], axis=1) for x in (k, v))
    score = np.einsum("thd,shd->hts", q, k) / np.sqrt(q.shape[2])
    weight = softmax(np.where(np.tri(len(q)), score, -np.inf))
    return np.asarray(np.einsum("hts,shd->thd", weight, v).reshape(len(q), -1))


def rotation(config: dict[str, Any], size: int) -> tuple[Array, float]:
    """The frequency of each pair, and the length of the turned vector."""
    scaling = config.get("rope_scaling") or config.get("rope_parameters") or {}
    theta = scaling.get("rope_theta", config["rope_theta"])
    kind, factor = scaling.get("rope_type", scaling.get("type")), scaling.get("factor", 1)
    plain = theta ** -np.arange(0, 1, 2 / size)
    turns = plain * scaling.get("original_max_position_embeddings", 0) / (2 * np.pi)
    if kind == "llama3":
        ends = scaling["low_freq_factor"], scaling["high_freq_factor"]
        return plain * np.interp(turns, ends, [1 / factor, 1]), 1
    if kind == "yarn":
        fast, slow = size / 2 * np.log(turns[0] / np.array([32, 1])) / np.log(theta)
        ramp = np.interp(np.arange(size // 2), [max(fast // 1, 0), np.ceil(slow)], [1, 1 / factor])
        return plain * ramp, 1 + np.log(factor) / 10
    return plain / factor, 1


@dataclass
class Model:
    config: dict[str, Any]
    tensors: dict[str, Tensor]

    @classmethod
    def of(cls, family: str, dtype: str, **settings: Any) -> "Model":
        config = (GPT2 if family == "gpt2" else DECODER) | {"model_type": family} | settings
        shapes = gpt2_shapes() if family == "gpt2" else decoder_shapes(config)
        rng = np.random.default_rng(1)
        values = {name: rng.normal(len(s) == 1, 0.2, s) for name, s in shapes.items()}
        return cls(config, {name: Tensor.of(values[name], dtype) for name in values})

    def save(self, folder: Path, shards: int = 1) -> None:
        folder.mkdir()
        (folder / "config.json").write_text(json.dumps(self.config))
        (folder / "tokenizer.json").write_text(json.dumps(tokenizer()))
        places = {name: f"model-{i % shards}.safetensors" for i, name in enumerate(self.tensors)}
        for file in set(places.values()):
            part = {name: self.tensors[name] for name in places if places[name] == file}
            write_safetensors(folder / (file if shards > 1 else "model.safetensors"), part)
        if shards > 1:
            (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))

    def logits(self, tokens: list[int]) -> Array:
        w = {name: tensor.values() for name, tensor in self.tensors.items()}
        if self.config["model_type"] == "gpt2":
            return gpt2_logits(w, tokens)
        return decoder_logits(w, tokens, self.config)

    def greedy(self, prompt: str, steps: int) -> str:
        tokens = encode(prompt)
        for _ in range(steps):
            tokens.append(int(self.logits(tokens)[-1].argmax()))
        return decode(tokens[len(prompt) :])


def decoder_logits(w: dict[str, Array], tokens: list[int], config: dict[str, Any]) -> Array:
    size = config.get("head_dim", WIDTH // HEADS)
    frequency, gain = rotation(config, size)
    turn = gain * np.exp(1j * np.outer(np.arange(len(tokens)), frequency))[:, None]

    def norm(x: Array, name: str) -> Any:
        square = np.mean(x * x, -1, keepdims=True)
        return x / np.sqrt(square + config["rms_norm_eps"]) * w[f"{name}.weight"]

    def linear(x: Array, name: str) -> Any:
        return x @ w[f"{name}.weight"].T + w.get(f"{name}.bias", 0)

    def rotate(x: Array) -> Array:
        turned = (x[..., : size // 2] + 1j * x[..., size // 2 :]) * turn
        return np.concatenate([turned.real, turned.imag], -1)

    x = w["model.embed_tokens.weight"][tokens]
    for at in (f"model.layers.{n}" for n in range(LAYERS)):
        a = norm(x, f"{at}.input_layernorm")
        q, k, v = (linear(a, f"{at}.self_attn.{n}_proj").reshape(len(x), -1, size) for n in "qkv")
        x = x + linear(attention(rotate(q), rotate(k), v), f"{at}.self_attn.o_proj")
        m = norm(x, f"{at}.post_attention_layernorm")
        gate, up = linear(m, f"{at}.mlp.gate_proj"), linear(m, f"{at}.mlp.up_proj")
        x = x + linear(gate / (1 + np.exp(-gate)) * up, f"{at}.mlp.down_proj")
    output = "lm_head" if "lm_head.weight" in w else "model.embed_tokens"
    return np.asarray(linear(norm(x, "model.norm"), output))


def gpt2_logits(w: dict[str, Array], tokens: list[int]) -> Array:
    def norm(x: Array, name: str) -> Any:
        scaled = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return scaled * w[f"{name}.weight"] + w[f"{name}.bias"]

    def dense(x: Array, name: str) -> Any:
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    x = w["wte.weight"][tokens] + w["wpe.weight"][: len(tokens)]
    for at in (f"h.{n}" for n in range(LAYERS)):
        qkv = dense(norm(x, f"{at}.ln_1"), f"{at}.attn.c_attn").reshape(len(x), 3, HEADS, -1)
        x = x + dense(attention(qkv[:, 0], qkv[:, 1], qkv[:, 2]), f"{at}.attn.c_proj")
        h = dense(norm(x, f"{at}.ln_2"), f"{at}.mlp.c_fc")
        h = h / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (h + 0.044715 * h**3)))
        x = x + dense(h, f"{at}.mlp.c_proj")
    return np.asarray(norm(x, "ln_f") @ w["wte.weight"].T)
