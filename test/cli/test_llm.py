"""examples/llm on tiny models, against NumPy. `make llm-check` tries real ones."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from support import ROOT, TLC, TlcTest
from tensors import Array, Tensor, rounded, write_safetensors
from tiny_models import CONTEXT, Model, decode, encode, softmax

EXAMPLES = ROOT / "examples/llm"
PROMPT = "Hi there"
TRAINED = {"factor": 4.0, "original_max_position_embeddings": 40}
LLAMA3 = {"rope_type": "llama3", "low_freq_factor": 1.0, "high_freq_factor": 4.0} | TRAINED
YARN = {"rope_type": "yarn", "rope_theta": 100.0} | TRAINED
MATRIX = """import "weights.tl"
fn main(x: Tensor<f32, [T, 64]>) -> Tensor<f32, [_, 45]> {
  const m = Matrix(open_weights("."), "w", 45, 64)
  prepare(m.file, m.name)
  return concat(linear(x, m), transpose(look_up(m, iota(45))[:, :T]))
}
"""


def quantised(w: Array, weights: str) -> Array:
    groups = w.reshape(-1, 32).astype("f4")
    peak = np.take_along_axis(groups, np.abs(groups).argmax(1)[:, None], 1)
    scale = rounded(abs(peak) / 127 if weights == "q8" else peak / -8, "f16").astype("f4")
    codes = np.rint(groups * (1 / np.where(scale, scale, 1)))
    return (scale * (codes if weights == "q8" else codes.clip(-8, 7))).reshape(w.shape)


class ModelTest(TlcTest):
    def save(self, model: Model, shards: int = 1) -> Path:
        shutil.rmtree(self.folder / "model", ignore_errors=True)
        model.save(self.folder / "model", shards)
        return self.folder / "model"


class Program(ModelTest):
    """One executable takes every folder of its family."""

    @classmethod
    def setUpClass(cls) -> None:
        top = tempfile.TemporaryDirectory()
        cls.addClassCleanup(top.cleanup)
        cls.llama = Path(top.name, "llama")
        subprocess.run([TLC, EXAMPLES / "llama.tl", "-o", cls.llama], check=True)

    def answer(self, *words: str, prompt: str = PROMPT) -> str:
        said = self.command(self.llama, "model=model", "--prompt", prompt, *words)
        self.assertRegex(said.stderr, rf"\Aprefill: {len(prompt) or 1} tokens at [\d.]+ a second\n")
        self.assertEqual(said.stdout[: len(prompt)] + said.stdout[-1], prompt + "\n")
        return said.stdout[len(prompt) : -1]

    def refused(self, cause: str, *words: str) -> None:
        outcome = self.attempt(self.llama, "model=model", *(words or ["prompt=a"]))
        self.assertEqual((outcome.returncode, outcome.stdout), (1, ""))
        self.assertEqual(outcome.stderr.count("\n"), 1, outcome.stderr)
        self.assertIn(cause, outcome.stderr)

    def test_greedy_text(self) -> None:
        for shards, model in (
            (1, Model.of("llama", "bf16", tie_word_embeddings=True)),
            (3, Model.of("llama", "f16", num_key_value_heads=4)),
            (1, Model.of("llama", "f32", head_dim=12, rope_scaling=LLAMA3)),
        ):
            self.save(model, shards)
            self.assertEqual(self.answer("steps=24", "temperature=0"), model.greedy(PROMPT, 24))

    def test_a_prompt_of_several_batches_runs_to_the_context(self) -> None:
        model = Model.of("llama", "bf16")
        self.save(model)
        prompt = decode(list(np.random.default_rng(0).integers(95, size=CONTEXT - 5)))
        self.assertEqual(self.answer("temperature=0", prompt=prompt), model.greedy(prompt, 5))

    def test_first_and_last_tokens(self) -> None:
        model = Model.of("llama", "bf16", bos_token_id=encode("A")[0])
        text = model.greedy("A", 12)
        model.config["eos_token_id"] = encode(text)[9]
        folder = self.save(model)
        self.assertEqual(self.answer("temperature=0", prompt=""), "A" + text.split(text[9])[0])
        ends = {"eos_token_id": [1000, encode(text)[4]]}
        (folder / "generation_config.json").write_text(json.dumps(ends))
        self.assertEqual(self.answer("temperature=0", prompt="A"), text.split(text[4])[0])
        self.assertEqual(self.answer("temperature=0", "stops=false", "steps=12", prompt="A"), text)

    def test_sampling(self) -> None:
        """Without layers' outputs or a spread in the embeddings, each step has the same logits."""
        model = Model.of("llama", "f32")
        for name, tensor in model.tensors.items():
            if "embed" in name or "o_proj" in name or "down_proj" in name:
                model.tensors[name] = Tensor.of(np.full_like(tensor.stored, "embed" in name), "f32")
        self.save(model)
        logits = model.logits([0])[0]
        order = np.argsort(-logits)
        for temperature, top_k, top_p in (0.3, 0, 1), (2, 3, 1), (0.7, 10, 0.6):
            chances = softmax(logits[order[: top_k or None]] / temperature)
            chances = chances[np.cumsum(chances) - chances < top_p]
            words = [f"temperature={temperature}", f"top_k={top_k}", f"top_p={top_p}", "steps=290"]
            texts = [self.answer(*words, f"seed={seed}") for seed in (1, 2, 3, 4, 1)]
            self.assertEqual((texts[0], len(set(texts))), (texts[4], 4))
            drawn = encode("".join(texts[:4]))
            shares = np.bincount(drawn, minlength=len(logits))[order] / len(drawn)
            np.testing.assert_allclose(shares[: len(chances)], chances / chances.sum(), atol=0.04)
            self.assertFalse(shares[len(chances) :].any())

    def test_faults_of_the_settings(self) -> None:
        for cause, settings in (
            ("is 'gpt2', but this program runs llama; use gpt2.tl", {"model_type": "gpt2"}),
            ("hidden_act is relu", {"hidden_act": "relu"}),
            ("mlp_bias is true", {"mlp_bias": True}),
            ("of the type longrope", {"rope_scaling": {"type": "longrope", "factor": 2}}),
            ("partial_rotary_factor", {"partial_rotary_factor": 0.5}),
            ("must divide", {"num_key_value_heads": 3}),
            ("hidden_size cannot be 0", {"hidden_size": 0}),
            ("rms_norm_eps cannot be inf", {"rms_norm_eps": np.inf}),
            ("quantised already", {"quantization_config": {"quant_method": "fp8"}}),
            ("vocab_size", {"vocab_size": None}),
            ("no tensor is named 'model.layers.2.", {"num_hidden_layers": 3}),
            ("gate_proj.weight' has the shape [64, 32]", {"intermediate_size": 48}),
            ("has 1 tokens, and the context of 1 ", {"max_position_embeddings": 1}),
        ):
            model = Model.of("llama", "bf16")
            model.config |= settings
            self.save(model)
            self.refused(cause)

    def test_faults_of_the_files_and_options(self) -> None:
        self.refused("model/config.json: cannot open")
        weights = self.save(Model.of("llama", "bf16")) / "model.safetensors"
        self.refused("top_p must be above 0", "top_p=0")
        self.refused("--chat needs the tokens", "chat=true")
        self.refused(f"the prompt has {CONTEXT + 1} tokens", "prompt=" + "a" * (CONTEXT + 1))
        weights.write_bytes(weights.read_bytes()[:-100])
        self.refused("model.safetensors: the file is truncated")
        weights.write_text("version https://git-lfs.github.com/spec/v1\n")
        self.refused("a Git LFS pointer")
        model = Model.of("llama", "f32")
        model.tensors["lm_head.weight"].stored[7, 3] = np.nan
        self.save(model)
        self.refused("the model gives NaN")
        self.save(model, shards=2)
        self.write("model/model.safetensors.index.json", '{"weight_map": {\n"a": "b",}}')
        self.refused("index.json: line 2 is not valid JSON: it has a trailing comma")

    def test_a_folder_that_was_edited_on_windows(self) -> None:
        model = Model.of("llama", "bf16")
        for path in self.save(model, shards=2).glob("*.json"):
            text = json.dumps(json.loads(path.read_text()), indent="\t", sort_keys=True)
            path.write_text(text, encoding="utf-8-sig", newline="\r\n")
        self.assertEqual(self.answer("steps=8", "temperature=0"), model.greedy(PROMPT, 8))


class Families(ModelTest):
    def logits(self, model: Model, target: str, *words: str) -> Array:
        np.save(self.folder / "tokens.npy", np.array(encode(PROMPT), np.int32))
        source = EXAMPLES / f"{model.config['model_type']}.tl"
        given = ["--model", self.save(model), "tokens=tokens.npy", "batch=7", "--out", "y.npy"]
        self.tlc("run", source, "-e", "logits", "-t", target, *given, *words)
        return np.load(self.folder / "y.npy")

    def test_logits(self) -> None:
        for model in (
            Model.of("llama", "f16", rope_scaling={"type": "linear", "factor": 3}),
            Model.of("llama", "f32", rope_scaling=LLAMA3),
            Model.of("qwen2", "bf16", rope_parameters=YARN),
            Model.of("gpt2", "f32"),
        ):
            expected = model.logits(encode(PROMPT))
            np.testing.assert_allclose(self.logits(model, "ref"), expected, atol=1e-4)

    def test_narrow_activations_and_cache(self) -> None:
        model = Model.of("llama", "bf16")
        actual = self.logits(model, "ref", "-DACTIVATIONS=bf16", "-DCACHE=f16")
        error = np.abs(actual - model.logits(encode(PROMPT))).max() / np.abs(actual).max()
        self.assertTrue(1e-3 < error < 3e-2, error)

    def test_text(self) -> None:
        for family, target in ("qwen2", "ref"), ("gpt2", "cpu"):
            model = Model.of(family, "f16")
            words = ["--model", self.save(model), "prompt=Hi", "steps=6", "temperature=0"]
            said = self.tlc("run", EXAMPLES / f"{family}.tl", "-t", target, *words)
            self.assertEqual(said, "Hi" + model.greedy("Hi", 6) + "\n")

    def test_quantised(self) -> None:
        for family, weights in ("llama", "q4"), ("gpt2", "q8"):
            model = Model.of(family, "f32")
            actual = self.logits(model, "ref", f"-DWEIGHTS={weights}")
            for name, tensor in model.tensors.items():
                if tensor.stored.ndim == 2:
                    turn = np.transpose if name.startswith("h.") else np.asarray
                    w = turn(quantised(turn(tensor.values()), weights))
                    model.tensors[name] = Tensor.of(w, "f32")
            expected = model.logits(encode(PROMPT))
            # The activations are rounded too.
            np.testing.assert_allclose(actual, expected, atol=0.03 * abs(expected).max())

    def test_quantised_matrix(self) -> None:
        """With activations that 8 bits hold exactly, a group of zeros, and a ragged last panel."""
        rng = np.random.default_rng(0)
        w, x = rng.normal(size=(45, 64)).astype("f4"), rng.integers(-127, 128, (7, 64)) / 4
        w[3, :32], x[:, ::32], x[2, 32:] = 0, 127 / 4, 0
        write_safetensors(self.folder / "model.safetensors", {"w": Tensor.of(w, "f32")})
        np.save(self.folder / "x.npy", x.astype("f4"))
        self.write("matrix.tl", MATRIX)
        for weights in "q8", "q4":
            words = [f"-DWEIGHTS={weights}", "-I", EXAMPLES, "x=x.npy", "--out", "y.npy"]
            self.tlc("run", "matrix.tl", *words)
            kept = quantised(w, weights)
            expected = np.concatenate([x @ kept.T, kept[:, :7].T])
            np.testing.assert_allclose(np.load(self.folder / "y.npy"), expected, atol=2e-4)

    def test_the_layer_compiles_for_tensix(self) -> None:
        sizes = "T=32 E=576 Q=576 K=192 F=1536 L=1 G=3 S=64 D=64 P=32".split()
        self.tlc(EXAMPLES / "one_layer.tl", "-t", "tensix", *(f"-D{s}" for s in sizes), "-o", "out")
        self.assertTrue(json.loads(self.read("out/program.json"))["launches"])
