"""Runs a layer of a Llama or Qwen2 folder on the Tensix simulator and on the CPU, and compares.

The layer takes the embeddings of some tokens, and then one more against the cache that they left.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from tensors import TENSIX_PRECISION, Tensor, read_safetensors, write_safetensors

SOURCE = Path(__file__).resolve().parents[2] / "examples/llm/one_layer.tl"
PARTS = {
    "attention_norm": "input_layernorm",
    "q": "self_attn.q_proj",
    "k": "self_attn.k_proj",
    "v": "self_attn.v_proj",
    "out": "self_attn.o_proj",
    "mlp_norm": "post_attention_layernorm",
    "gate": "mlp.gate_proj",
    "up": "mlp.up_proj",
    "down": "mlp.down_proj",
}
Tensors = dict[str, Tensor]


def layer_weights(stored: Tensors, layer: int) -> Tensors:
    weights = {}
    for field, part in PARTS.items():
        name = f"model.layers.{layer}.{part}"
        weight = weights[f"w.{field}"] = stored[f"{name}.weight"]
        if part.startswith("self_attn"):
            zeros = Tensor.of(np.zeros(len(weight.stored)), weight.dtype)
            weights[f"w.{field}_bias"] = stored.get(f"{name}.bias", zeros)
    return weights


def run(tlc: Path, target: str, inputs: Tensors, words: list[str]) -> Tensors:
    with tempfile.TemporaryDirectory() as folder:
        given, results = Path(folder, "in.safetensors"), Path(folder, "out.safetensors")
        write_safetensors(given, inputs)
        command: list[str | Path] = [tlc, "run", SOURCE, "-t", target, *words]
        subprocess.run([*command, "--in", given, "--out", results], check=True)
        return read_safetensors(results)


def errors(tlc: Path, model: Path, layer: int, tokens: int) -> dict[str, float]:
    """The largest difference in each result, as a share of its largest element."""
    config = json.loads((model / "config.json").read_text())
    stored: Tensors = {}
    for path in sorted(model.glob("*.safetensors")):
        stored |= read_safetensors(path)
    table = stored["model.embed_tokens.weight"]
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    theta = (config.get("rope_parameters") or config).get("rope_theta", 10000)
    empty = Tensor.of(np.zeros((1, config["num_key_value_heads"], 2 * tokens, head_size)), "f32")
    cache = {"cache.keys": empty, "cache.values": empty}
    found = {}
    for step, start, count in ("prefill", 0, tokens), ("decode", tokens, 1):
        rows = np.random.default_rng(start).integers(len(table.stored), size=count)
        angle = np.outer(start + np.arange(count), theta ** -np.arange(0, 1, 2 / head_size))
        inputs = layer_weights(stored, layer) | cache
        inputs["x"] = Tensor.of(Tensor(table.dtype, table.stored[rows]).values(), "f32")
        inputs["turns.cos"] = Tensor.of(np.cos(angle), "f32")
        inputs["turns.sin"] = Tensor.of(np.sin(angle), "f32")
        words = [f"-DHEADS={heads}", f"-DW={table.dtype}", f"start={start}"]
        words.append(f"eps={config['rms_norm_eps']}")
        expected, actual = run(tlc, "cpu", inputs, words), run(tlc, "tensix", inputs, words)
        for name, tensor in expected.items():
            error = np.abs(actual[name].values() - tensor.values()).max()
            found[f"{step}, {name}"] = float(error / np.abs(tensor.values()).max())
        cache = {name: actual[name] for name in cache}
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tlc", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--layer", type=int, default=0)
    parser.add_argument("--tokens", type=int, default=32)
    options = parser.parse_args()
    found = errors(options.tlc, options.model, options.layer, options.tokens)
    for name, error in found.items():
        verdict = "ok" if error <= TENSIX_PRECISION else "FAIL"
        print(f"{verdict:4} {name}: differs by {error:.1e} of its largest element")
    return int(not all(error <= TENSIX_PRECISION for error in found.values()))


if __name__ == "__main__":
    sys.exit(main())
