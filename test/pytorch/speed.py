"""Races whole models, with random f32 weights and a batch of one, against eager PyTorch."""

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import tlc
import torch
import torchvision
import transformers
from transformers.models.llama import modeling_llama

ROUNDS = 2
SECONDS = 1.0
TOKENS = 128
Case = tuple[Any, tuple[Any, ...], dict[str, Any]]


def llama_layer() -> Case:
    config = transformers.LlamaConfig(
        hidden_size=2048,
        intermediate_size=8192,
        num_attention_heads=32,
        num_key_value_heads=8,
        attn_implementation="sdpa",
    )
    x = torch.randn(1, TOKENS, 2048)
    turns = modeling_llama.LlamaRotaryEmbedding(config)(x, torch.arange(TOKENS)[None])
    return modeling_llama.LlamaDecoderLayer(config, 0), (x,), {"position_embeddings": turns}


def bert() -> Case:
    model = transformers.BertModel(transformers.BertConfig())
    return model, (torch.randint(30000, (1, TOKENS)),), {}


def vit() -> Case:
    return transformers.ViTModel(transformers.ViTConfig()), (torch.randn(1, 3, 224, 224),), {}


def resnet18() -> Case:
    return torchvision.models.resnet18(), (torch.randn(1, 3, 224, 224),), {}


CASES = {case.__name__: case for case in (llama_layer, bert, vit, resnet18)}


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1e3


def best(work: Callable[[], object]) -> float:
    """Of calls in a row, since the other side's threads spin on through the first."""
    times = [milliseconds(work)]
    while len(times) < 3 or sum(times) < SECONDS * 1e3:
        times.append(milliseconds(work))
    return min(times)


def race(name: str) -> None:
    model, inputs, named = CASES[name]()
    program = tlc.from_torch(model.eval(), inputs, named)
    sides = [partial(side, *inputs, **named) for side in (model, program)]
    first = milliseconds(sides[1])
    torch.testing.assert_close(sides[1](), sides[0](), rtol=1e-3, atol=1e-3)
    rounds = [[best(side) for side in sides] for _ in range(ROUNDS)]
    eager, ours = map(min, zip(*rounds, strict=True))
    print(f"{name:12} {eager:8.1f} {ours:8.1f} {eager / ours:8.2f} {first:12.0f}", flush=True)


if __name__ == "__main__":
    print(f"{'model':12} eager ms   tlc ms    ratio  first call ms")
    with torch.no_grad():
        for name in sys.argv[1:] or CASES:
            race(name)
