"""Tensors as arguments, Program, torch.compile, and what is refused."""

import subprocess
import sys

import ml_dtypes
import numpy as np
import safetensors.torch
import tlc
import tlc.pytorch
import torch
from support import identity
from torch import nn
from torch_support import Lambda, TorchTest


class Counter(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(3))
        self.layers = nn.ModuleDict({"fn": nn.Linear(3, 3), "softmax": nn.Linear(3, 3)})

    def forward(self, x, gain=2):
        before = self.total.clone()
        self.total += x
        x.mul_(gain)
        y = self.layers["softmax"](self.layers["fn"](x)).softmax(-1)
        return {"before": before, "rest": [y, y.sum(), None, 4]}


class Interface(TorchTest):
    def test_tensors_pass_without_a_copy(self):
        x, w, b = torch.randn(5, 4), nn.Parameter(torch.randn(3, 4)), torch.randn(3)
        linear = tlc.load("linear.tl").linear
        self.same(linear(x, w.T, b.numpy()), torch.relu(x @ w.T + b))
        y = torch.zeros(3, 5)
        linear(x, w.T, b, out=y.T)
        self.same(y.T, torch.relu(x @ w.T + b))
        self.same(linear(x[:0], w.T, b), torch.zeros(0, 3))
        negated = torch.complex(x, x).conj().imag
        for bad, message in (x.to("meta"), "meta"), (x.to_sparse(), "strided"), (negated, "neg"):
            self.assertRaisesRegex(tlc.ArgumentError, message, linear, bad, w.T, b)

    def test_narrow_floats(self):
        for name, spelling in ("bf16", "bfloat16"), ("f8e4m3", "float8_e4m3fn"):
            same = tlc.compile(identity(name)).same
            x = torch.tensor([1.5, -2]).to(getattr(torch, spelling))
            self.assertEqual((same(x).dtype, same(x).tolist()), (x.dtype, [1.5, -2]))
            x = np.array([1.5, -2], getattr(ml_dtypes, spelling))
            np.testing.assert_array_equal(same(x), x, strict=True)

    def test_state_names_and_constants(self):
        ours, theirs = Counter(), Counter()
        theirs.load_state_dict(ours.state_dict())
        program = tlc.from_torch(ours, (torch.ones(3), 3))
        for x in torch.randn(2, 3):
            copy = x.clone()
            self.same(program(x, 3), theirs(copy, 3))
            self.same((x, ours.total), (copy, theirs.total))
        self.assertRaisesRegex(tlc.ArgumentError, "gain=3, not 2", program, x, 2)
        self.assertRaisesRegex(tlc.ArgumentError, "traced with the arguments", program, x)
        self.assertRaisesRegex(tlc.KernelError, "has size 2", program, x[:2], 3)

    def test_a_saved_program_runs_without_python(self):
        model, x = nn.Sequential(nn.Linear(4, 8), nn.GELU(), nn.Linear(8, 2)), torch.randn(3, 4)
        program = tlc.from_torch(torch.export.export(model, (x,)))
        program.save("model.tl")
        np.save("x.npy", x.numpy())
        files = "--in", "model.safetensors", "--out", "y.safetensors"
        self.tlc("run", "model.tl", f"{program.inputs[0]}=x.npy", *files)
        self.same(safetensors.torch.load_file("y.safetensors")["result"], model(x))

    def test_free_sizes(self):
        def function(x):
            n = x.shape[0]
            spreads = torch.cat([x, x]).var(), x.var(0, correction=7)
            return x[1:].flatten() / n, x[-1], torch.arange(n // 2), n + 1, spreads

        free = ({0: torch.export.Dim("n", min=4, max=99)},)
        program = tlc.from_torch(Lambda(function), torch.randn(6, 2), dynamic_shapes=(free,))
        compiled = torch.compile(function, backend="tlc", dynamic=True)
        for x in torch.randn(5, 2), torch.randn(12, 2):
            self.same(program(x), function(x))
            self.same(compiled(x), function(x))
        self.assertEqual(len(self.entries()), 2)
        self.assertRaisesRegex(tlc.KernelError, "S0 >= 4", program, x[:3])

    def test_each_unknown_operator_is_named(self):
        def function(x):
            return torch.lgamma(x).exp() + torch.linalg.inv(x), torch.fft.rfft(x)

        with self.assertRaises(tlc.pytorch.UnsupportedError) as caught:
            tlc.from_torch(Lambda(function), torch.randn(3, 3))
        for name in "aten.lgamma.default", "aten.linalg_inv_ex.default", "aten._fft_r2c.default":
            self.assertIn(name, caught.exception.operators)
        for module, message in [
            (nn.ConvTranspose1d(3, 3, 1), "aten.convolution.default: transposed=True"),
            (Lambda(lambda x: x.as_strided((2, 3, 3), (1, 1, 1))), "strides that move"),
            (nn.BatchNorm1d(3), r"call eval\(\)"),
            (Lambda(lambda x: x[x > 0]), "depends on data|mask"),
        ]:
            with self.assertRaisesRegex(tlc.pytorch.UnsupportedError, message):
                tlc.from_torch(module, torch.randn(2, 3, 3))

    def test_torch_compile(self):
        def function(x, scale, count):
            x.add_(1)
            y = (x * scale + torch.tensor([1.0, 2.0]) + count).t()
            print(end="")  # which breaks the graph
            return y.t().view(-1)

        compiled = torch.compile(function, backend="tlc")
        for scale, count in (0.5, 2), (1.5, 3), (2.5, 4):
            x = torch.randn(3, 2)
            copy = x.clone()
            self.same((compiled(x, scale, count), x), (function(copy, scale, count), copy))
        layer = nn.Linear(2, 2)
        self.same(torch.compile(layer, backend="tlc", options={"target": "c"})(x), layer(x))
        with torch.enable_grad(), self.assertRaisesRegex(Exception, r"under torch.no_grad\(\)"):
            torch.compile(layer, backend="tlc")(x)

    def test_the_package_loads_torch_only_when_asked(self):
        script = "import sys, tlc; assert 'torch' not in sys.modules; tlc.from_torch"
        subprocess.run([sys.executable, "-B", "-c", script], check=True)
