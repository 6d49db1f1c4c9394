"""Compares the models of examples/llm with transformers in f32: logits, and 64 greedy tokens.

Besides the folders given, it tries small models with random weights that transformers makes and
saves, for the settings that those lack.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/llm"
PROMPT = "Once upon a time, in a café by the sea, 12 old sailors"
STEPS = 64
TOLERANCE = 1e-3
SMALL = {
    "hidden_size": 128,
    "intermediate_size": 352,
    "num_hidden_layers": 3,
    "num_attention_heads": 8,
    "max_position_embeddings": 256,
    "initializer_range": 0.1,
}
LLAMA3 = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
YARN = {"rope_type": "yarn", "factor": 4.0}
TRAINED = {"original_max_position_embeddings": 64, "rope_theta": 5000.0}
VARIANTS: dict[str, tuple[str, torch.dtype, dict[str, Any]]] = {
    "Llama 2 style, f16, sharded": ("llama", torch.float16, {}),
    "Llama 3 style, bf16, scaled RoPE": (
        "llama",
        torch.bfloat16,
        {"num_key_value_heads": 2, "head_dim": 32, "rope_parameters": LLAMA3 | TRAINED},
    ),
    "Llama, f32, biases, linear RoPE": (
        "llama",
        torch.float32,
        {"attention_bias": True, "rope_parameters": {"rope_type": "linear", "factor": 2.0}},
    ),
    "Qwen2.5 style, bf16, tied": (
        "qwen2",
        torch.bfloat16,
        {"num_key_value_heads": 2, "tie_word_embeddings": True},
    ),
    "Qwen2.5 style, YaRN": (
        "qwen2",
        torch.bfloat16,
        {"num_key_value_heads": 4, "rope_parameters": YARN | TRAINED},
    ),
    "GPT-2 style, f16, untied": ("gpt2", torch.float16, {"tie_word_embeddings": False}),
}


def random_models(top: Path, tokenizer: Any) -> Iterator[tuple[str, Path]]:
    for number, (title, (family, dtype, settings)) in enumerate(VARIANTS.items()):
        torch.manual_seed(number)
        ends = {"vocab_size": len(tokenizer), "bos_token_id": 0, "eos_token_id": 0}
        sizes = {k: v for k, v in SMALL.items() if family != "gpt2" or k != "intermediate_size"}
        config = transformers.AutoConfig.for_model(family, **sizes, **ends, **settings)
        model = transformers.AutoModelForCausalLM.from_config(config)
        for parameter in model.parameters():
            if parameter.ndim == 1:  # biases and norms start as zeros and ones
                parameter.add_(0.2 * torch.randn_like(parameter))
        folder = top / str(number)
        model.to(dtype).save_pretrained(folder, max_shard_size="13MB")
        tokenizer.save_pretrained(folder)
        yield f"{title}, random weights", folder


def compare(tlc: Path, title: str, folder: Path, scratch: Path) -> bool:
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).eval()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(folder / "tokenizer.json"))
    prompt = tokenizer(PROMPT).input_ids
    tokens, cache = list(prompt), transformers.DynamicCache()
    while len(tokens) < len(prompt) + STEPS:
        fresh = torch.tensor([tokens[cache.get_seq_length() :]])
        tokens.append(int(model(fresh, cache=cache).logits[0, -1].argmax()))
    expected = model(torch.tensor([tokens])).logits[0].numpy()

    run: list[str | Path] = [
        tlc,
        "run",
        EXAMPLES / f"{model.config.model_type}.tl",
        "--model",
        folder,
    ]
    greedy = ["--prompt", PROMPT, f"steps={STEPS}", "temperature=0", "stops=false"]
    text = subprocess.run([*run, *greedy], capture_output=True, check=True).stdout
    np.save(scratch / "tokens.npy", np.array(tokens, np.int32))
    # The last batch is a single token, as in decoding.
    given = [f"tokens={scratch / 'tokens.npy'}", f"batch={len(tokens) - 1}"]
    subprocess.run([*run, "-e", "logits", *given, "--out", scratch / "logits.npy"], check=True)
    actual = np.load(scratch / "logits.npy")

    error = np.abs(actual - expected).max() / np.abs(expected).max()
    said = tokenizer.decode(tokens, skip_special_tokens=True) + "\n"
    same = text.decode(errors="replace") == said
    is_right = bool(error <= TOLERANCE and same)
    print(
        f"{'ok' if is_right else 'FAIL':4} {title}: logits differ by {error:.1e} of the largest;",
        f"{STEPS} greedy tokens {'agree' if same else 'differ'}",
        flush=True,
    )
    if not same:
        print(f"     transformers: {said!r}\n     tlc:          {text!r}")
    return is_right


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tlc", type=Path)
    parser.add_argument("models", type=Path, nargs="+", help="the first lends its tokenizer")
    options = parser.parse_args()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_grad_enabled(False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(options.models[0])
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        models = [(os.path.basename(folder), folder) for folder in options.models]
        models += random_models(scratch, tokenizer)
        verdicts = [compare(options.tlc, title, folder, scratch) for title, folder in models]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
