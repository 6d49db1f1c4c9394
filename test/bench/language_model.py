"""examples/llm/llama.tl against llama.cpp, on the same weights, precision and threads."""

import ctypes
import json
import math
import os
import re
import statistics
import subprocess
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from native import BUILD, CACHE, HERE, PEERS, PROBES, TLC, Timer, cached
from race import Failure
from report import Cells, Goal, figure

EXAMPLES = HERE.parents[1] / "examples/llm"
TEXT = HERE.parents[1] / "man/tl.7.md"  # which no model has learnt by heart
PREFILL, DECODE, LONG_DECODE, SCORED = 512, 128, 1000, 2048
FEATURES = ("AVX512_BF16", "AVX512_VNNI", "AVX512", "AVX_VNNI", "AVX2", "DOTPROD", "NEON")


@dataclass
class Precision:
    bits: float
    peer_types: tuple[str, ...]
    decode_goal: float | None


PRECISIONS = {
    "stored": Precision(16, ("bf16", "f16"), 1.1),
    "q8": Precision(8.5, ("q8",), 1.0),
    "q4": Precision(4.5, ("q4",), None),
}


def output_of(*command: object) -> subprocess.CompletedProcess[str]:
    words = [str(word) for word in command]
    outcome = subprocess.run(words, capture_output=True, text=True, errors="replace")
    if outcome.returncode:
        raise Failure(f"{Path(words[0]).name} failed: {outcome.stderr.strip()}")
    return outcome


def fetch_model() -> Path:
    folder = CACHE / "SmolLM2"
    if subprocess.run(["make", "-s", "-C", EXAMPLES, "fetch", f"FOLDER={folder}"]).returncode:
        raise Failure("cannot fetch the language model; give its folder with --model")
    return folder


def parameter_count(model: Path) -> int:
    with (model / "model.safetensors").open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
    return sum(math.prod(tensor["shape"]) for tensor in header.values() if "shape" in tensor)


def cache_bytes(model: Path, tokens: int) -> int:
    config = json.loads((model / "config.json").read_text())
    width = config["hidden_size"] // config["num_attention_heads"] * config["num_key_value_heads"]
    return int(2 * config["num_hidden_layers"] * tokens * width * 4)


def peer_features() -> str:
    """The vector instructions that llama.cpp was built for, which may be far below the CPU's."""
    script = "import ctypes, sys; f = ctypes.CDLL(sys.argv[1]).llama_print_system_info"
    script += "; f.restype = ctypes.c_char_p; print(f().decode())"
    said = output_of(PEERS / "bin/python", "-c", script, PEERS / "lib/libllama.so")
    found = re.findall(r"(\w+) = 1", said.stdout)
    return ", ".join(name for name in FEATURES if name in found) or "neither AVX2 nor NEON"


def read_seconds(size: int) -> float:
    """The least time in which the probes read so many bytes."""
    move, source = ctypes.CDLL(str(PROBES)).move_bytes, np.ones(size + 64, np.uint8)
    start = source[-source.ctypes.data % 64 :]
    timers = [Timer([(move, 0, start, size // streams, streams, 0)]) for streams in (1, 4, 8)]
    return min(timer(2) / 2 for timer in timers)


class Entry:
    """The model at one precision, for both contestants."""

    def __init__(self, model: Path, weights: str, threads: int) -> None:
        self.model, self.weights, self.threads = model, weights, threads
        self.bytes = int(parameter_count(model) * PRECISIONS[weights].bits / 8)
        self.program = BUILD / f"bench/llama-{weights}"
        start = time.perf_counter()
        options = f"-DWEIGHTS={weights}", "--threads", threads
        output_of(TLC, EXAMPLES / "llama.tl", *options, "-o", self.program)
        self.compile_seconds = time.perf_counter() - start
        self.peer_files = {name: self.gguf(name) for name in PRECISIONS[weights].peer_types}

    def gguf(self, name: str) -> Path:
        script, stored = HERE / "to_gguf.py", self.model / "model.safetensors"
        key = script.read_bytes(), stored.resolve(), stored.stat().st_mtime_ns
        convert = PEERS / "bin/python", script, self.model, name
        return cached(CACHE / "gguf", f"{name}.gguf", key, lambda path: output_of(*convert, path))

    def command(self, words: int, steps: int) -> list[str]:
        given = [f"model={self.model}", f"prompt={' the' * words}", f"steps={steps}"]
        return [str(self.program), *given, "temperature=0", "stops=false"]

    def own_speed(self, stage: str) -> float:
        words, steps, count = (
            (PREFILL, 1, PREFILL) if stage == "prefill" else (1, DECODE + 1, DECODE)
        )
        said = output_of(*self.command(words, steps)).stderr
        if not (found := re.search(rf"{stage}: {count} tokens at ([\d.]+)", said)):
            raise Failure(f"the {stage} should have {count} tokens: {said.strip()}")
        return float(found[1])

    def peer_speed(self, stage: str, name: str, flash: int) -> float:
        prompt, steps = (PREFILL, 0) if stage == "prefill" else (0, DECODE)
        options = f"-p {prompt} -n {steps} -t {self.threads} -fa {flash} -ngl 0 -r 1 -o json"
        said = output_of(PEERS / "bin/llama-bench", "-m", self.peer_files[name], *options.split())
        return float(json.loads(said.stdout)[0]["avg_ts"])

    def race(self, stage: str, rounds: int) -> tuple[float, float, float]:
        """Tokens a second: of tlc, of llama.cpp by its best route, and of reading the weights."""
        routes = [(name, flash) for name in self.peer_files for flash in (0, 1)]
        best = max(routes, key=lambda route: self.peer_speed(stage, *route))
        turns = [
            (self.own_speed(stage), self.peer_speed(stage, *best), 1 / read_seconds(self.bytes))
            for _ in range(rounds)
        ]
        own, peer, reading = map(statistics.median, zip(*turns, strict=True))
        return own, peer, reading

    def memory(self) -> tuple[float, float]:
        """The peak over weights plus cache, and the last size over the one after a few tokens."""
        resident, peak = [], 0
        command = self.command(1, LONG_DECODE)
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
            while run.stdout and os.read(run.stdout.fileno(), 4096):
                status = Path(f"/proc/{run.pid}/status").read_text()
                if sizes := dict(re.findall(r"(VmRSS|VmHWM):\s*(\d+)", status)):
                    resident.append(int(sizes["VmRSS"]))
                    peak = int(sizes["VmHWM"]) * 1024
        if run.returncode:
            raise Failure(f"{self.program.name} ended with status {run.returncode}")
        early, *later = resident[len(resident) // 100 + 2 :]
        return peak / (self.bytes + cache_bytes(self.model, LONG_DECODE + 1)), max(later) / early

    def perplexity(self) -> float:
        run = TLC, "run", HERE / "kernels/perplexity.tl", f"-DWEIGHTS={self.weights}"
        given = f"model={self.model}", f"text={TEXT.read_text()}", f"count={SCORED}"
        return float(output_of(*run, "-e", "perplexity", *given).stdout.split()[-1])


def race_models(model: Path, threads: int, rounds: int) -> tuple[str, list[Cells], list[Goal]]:
    """A table's title and lines, and the goals."""
    if not (PEERS / "bin/llama-bench").exists():
        raise Failure(f"{PEERS} has no llama.cpp: run `make bench-tools`")
    os.environ |= dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], str(threads))
    lines, goals, perplexities = [], [], []
    values: dict[str, dict[str, float]] = defaultdict(dict)
    for weights, precision in PRECISIONS.items():
        entry, name = Entry(model, weights, threads), f"{precision.bits:g} bits"
        for stage in "prefill", "decode":
            own, peer, reading = entry.race(stage, rounds)
            values[stage][name] = own / peer
            cells = {"weights": name, "stage": stage, "tlc": figure(own), "llama.cpp": figure(peer)}
            lines.append(cells | {"ratio": f"{own / peer:.2f}"})
        perplexities.append(entry.perplexity())
        cost = f" ({perplexities[-1] / perplexities[0] - 1:+.1%})" * (len(perplexities) > 1)
        lines[-1] |= {"bandwidth": f"{own / reading:.0%}"}
        lines[-1] |= {"perplexity": f"{perplexities[-1]:.2f}{cost}"}
        values["compile"][name] = entry.compile_seconds
        values["peak"][name], values["growth"][name] = entry.memory()
        if precision.decode_goal:
            goals.append(Goal("decode over llama.cpp's", {name: own / peer}, precision.decode_goal))
    goals += [
        Goal("prefill over llama.cpp's", values["prefill"], 1),
        Goal("compiling the language model, s", values["compile"], 2, True),
        Goal("its resident memory, over weights plus cache", values["peak"], 1.15, True),
        Goal(f"its growth over {LONG_DECODE:,} tokens", values["growth"], 1.02, True),
    ]
    return f"Tokens a second, against a llama.cpp built for {peer_features()}", lines, goals
