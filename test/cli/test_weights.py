"""Safetensors handles: views, conversions, shards and their faults."""

import json

import numpy as np
from support import TLC, TlcTest
from tensors import Tensor, write_safetensors

LAYERS = """fn main(path: string) {
  const file = safetensors_open(path)
  safetensors_preload(file)
  var x = ones([256])
  var last = zeros_f16([256, 256])
  for l in 0..2 {
    const w: Tensor<f16, [256, 256]> = file[layer_key("layers.", l, ".w")]
    x = w @ x
    last = w
  }
  const half: Tensor<bf16, [N]> = file["fine"]
  const again: Tensor<bf16, [N]> = file["fine"]
  const wide: Tensor<f32, [D, D]> = file["layers.0.w"]
  var changed: Tensor<f32, [N]> = file["fine"]
  changed[0] = 7
  file["kept"] = changed
  safetensors_trim(file)
  const kept: Tensor<f32, [N]> = file["kept"]
  const fine: Tensor<f32, [N]> = file["fine"]
  print(safetensors_count(file), safetensors_name(file, 0), safetensors_type(file, "layers.1.w"),
        safetensors_rank(file, "kept"), safetensors_size(file, "fine", 0),
        safetensors_has(file, "absent"), is_tensor(kept), is_tensor(file))
  safetensors_close(file)
  print(x[0], last[0, 0], half - again, half[1], wide[D - 1, 0], kept, fine)
}
"""
PRINTED = (
    "3 fine f16 1 2 false true false\n98304.0 3.0 [0. 0.] 1.0 0.5 [7.    1.001] [2.    1.001]\n"
)
PRODUCT = """fn main(path: string, key: string = "layers.1.w", n: i64 = 256) -> f32 {
  const file = safetensors_open(path)
  const w: Tensor<f16, [n, I]> = file[key]
  return sum(w)
}
"""
UNALIGNED = """fn main() {
  const file = safetensors_open("odd.safetensors")
  const w: Tensor<f32, [N]> = file["w"]
  const n: Tensor<i64, [1]> = file["n"]
  print(sum(w), n)
}
"""


class Weights(TlcTest):
    def setUp(self) -> None:
        super().setUp()
        first = {"layers.0.w": Tensor.of(np.full((256, 256), 0.5), "f16")}
        rest = {
            "layers.1.w": Tensor.of(np.full((256, 256), 3.0), "f16"),
            "fine": Tensor.of(np.array([2, 1.001]), "f32"),
        }
        write_safetensors(self.folder / "one.safetensors", first | rest)
        (self.folder / "shards").mkdir()
        write_safetensors(self.folder / "shards/a.safetensors", first)
        write_safetensors(self.folder / "shards/b.safetensors", rest)
        write_safetensors(self.folder / "shards/unlisted.safetensors", rest)
        places = dict.fromkeys(first, "a.safetensors") | dict.fromkeys(rest, "b.safetensors")
        index = json.dumps({"weight_map": places, "metadata": {"total_size": 1}}, indent=2)
        self.write("shards/model.safetensors.index.json", "\ufeff" + index.replace("\n", "\r\n"))
        self.write("layers.tl", LAYERS)
        self.write("product.tl", PRODUCT)

    def test_subscripts(self) -> None:
        self.write("printed.tl", self.tlc("layers.tl", "--emit", "tl"))
        for source, target, path in (
            ("layers.tl", "ref", "one.safetensors"),
            ("layers.tl", "cpu", "shards"),
            ("layers.tl", "c", "shards/model.safetensors.index.json"),
            ("printed.tl", "ref", "one.safetensors"),
        ):
            with self.subTest(source=source, target=target):
                outcome = self.command(TLC, "run", source, "-t", target, "--path", path)
                self.assertEqual(outcome.stdout, PRINTED)
                self.assertEqual(outcome.stderr.count("warning: tensor 'fine' loses digits"), 1)

    def test_a_view_is_no_copy(self) -> None:
        shown = self.tlc("run", "product.tl", "path=shards", "--stats", "stats.json")
        self.assertIn("196608", shown)
        self.assertLess(json.loads(self.read("stats.json"))["scratch_bytes"], 4096)

    def test_a_view_may_be_unaligned(self) -> None:
        odd = {"byte": Tensor.of(np.ones(1), "u8")}
        wide = {"w": Tensor.of(np.arange(99), "f32"), "n": Tensor.of(np.array([2**40]), "i64")}
        self.write("odd.tl", UNALIGNED)
        self.tlc("odd.tl", "-o", "odd")
        for tensors in wide, odd | wide, wide | odd:  # whose headers differ in length too
            write_safetensors(self.folder / "odd.safetensors", tensors)
            self.assertEqual(self.command("./odd").stdout, f"4851.0 [{2**40}]\n")

    def test_faults_take_one_line(self) -> None:
        self.tlc("product.tl", "-o", "product")
        self.write("pointer.safetensors", "version https://git-lfs.github.com/spec/v1\n")
        whole = (self.folder / "one.safetensors").read_bytes()
        (self.folder / "cut.safetensors").write_bytes(whole[:-1])
        write_safetensors(self.folder / "ints.safetensors", {"w": Tensor.of(np.ones((1, 1)), "i8")})
        (self.folder / "shards/a.safetensors").unlink()
        for cause, *words in (
            ("no tensor is named 'absent'", "path=one.safetensors", "key=absent"),
            ("'layers.1.w' has the shape [256, 256], but", "path=one.safetensors", "n=3"),
            ("'fine' has the shape [2], but", "path=one.safetensors", "key=fine"),
            ("'w' holds i8, but should hold f16", "path=ints.safetensors", "key=w"),
            ("a Git LFS pointer", "path=pointer.safetensors"),
            ("cut.safetensors: the file is truncated", "path=cut.safetensors"),
            ("shards/a.safetensors: cannot open", "path=shards"),
            ("the folder has no .safetensors file", "path=tmp dir"),
        ):
            outcome = self.attempt("./product", *words)
            self.assertEqual(outcome.returncode, 1)
            self.assertIn(cause, outcome.stderr.splitlines()[-1])
        said = self.attempt(TLC, "run", "product.tl", "path=cut.safetensors").stderr
        self.assertRegex(
            said, r"\Aproduct.tl:2:16: error: cut.safetensors: the file is trunc.*\n\Z"
        )
