"""Each translated operator gives PyTorch's values, types and shapes."""

import inspect
import math

import torch
import torch.nn.functional as F
from tlc.pytorch import translate
from torch_support import TorchTest

randn = torch.randn
UNARY = """abs sign floor ceil round trunc exp exp2 expm1 erf erfc sin cos tan atan tanh asinh relu
sigmoid neg reciprocal isnan isinf sqrt rsqrt log log2 log10 log1p asin acos acosh atanh""".split()
ACTIVATIONS = "silu gelu leaky_relu elu selu celu softplus relu6 hardswish hardsigmoid mish".split()


class Operators(TorchTest):
    def test_functions_of_one_element(self):
        x = torch.cat([randn(9) * 2, torch.tensor([0, 2.5, math.inf, -math.inf])])
        self.agrees(lambda x: {name: getattr(torch, name)(x) for name in UNARY}, x)
        self.agrees(lambda x: {name: getattr(F, name)(x) for name in ACTIVATIONS}, x[:11])

    def test_arithmetic_and_promotion(self):
        def each(a, b):
            return [
                *(a + b, a * b, torch.sub(a, b, alpha=2), 3 - a, a / b, a // b, a % b, a.fmod(b)),
                *(
                    torch.div(a, b, rounding_mode="trunc"),
                    a**2,
                    2 / a,
                    a * 0.5,
                    (-a).neg(),
                    (a * b) / b,
                ),
                *(a < b, a >= 0.5, a == b, torch.maximum(a, b), torch.minimum(a, b), a.clamp(1, 2)),
                *(a.clamp(min=b), torch.where(a > 1, a, b), torch.where(a > 1, 1.0, 2), a.bool()),
            ]

        whole = torch.tensor([[-7], [0], [100], [3]])
        other = torch.tensor([2, -3, 90])
        for first, second in [
            (whole * 1.25, other.int()),
            (whole, other),
            (whole.to(torch.int8), other.to(torch.int8)),
            (whole.to(torch.uint8), other.abs().short()),
            (whole.float(), torch.tensor(1.5, dtype=torch.float64)),
            (whole.double(), other.float()),
        ]:
            with self.subTest(first=first.dtype, second=second.dtype):
                self.agrees(each, first, second)

    def test_quotients_at_the_edges(self):
        def of_floats(x):
            return [x // 0.1, x // -math.inf, x // 0.0, x // x.flip(0), x.fmod(-0.7), x.sign()]

        def of_integers(n):
            divisors = 3, -2, n.flip(0) | 2
            return [(n.fmod(d), n.div(d, rounding_mode="trunc"), n.sign()) for d in divisors]

        self.agrees(of_floats, torch.tensor([-2.5, -1, 0, 0.3, 1, 7, math.inf, math.nan]))
        for dtype in torch.uint8, torch.int8, torch.int32, torch.int64:
            limits = torch.iinfo(dtype)
            self.agrees(of_integers, torch.tensor([limits.min, 0, 7, limits.max], dtype=dtype))

    def test_numbers_take_the_type_of_the_tensor(self):
        def each(u, n, x):
            return [
                *(u // 300, u % -3, u == -1, u < 300, u.clamp(max=-1), n + 2**40, n < 2**40),
                *(torch.arange(0.5, 5, dtype=torch.int64), torch.arange(0, 5, 1.5, dtype=n.dtype)),
                torch.full((), 0.1) * x,
            ]

        u = torch.tensor([0, 1, 44, 255], dtype=torch.uint8)
        self.agrees(each, u, u.int() - 9, u.double(), tolerance=1e-12)

    def test_arguments_that_are_defaults_or_empty(self):
        def each(x):
            return [F.hardtanh(x, 0, 1), F.hardtanh(x, -1, 1), x.any(()), x.all(()), x.sum(())]

        self.agrees(each, torch.tensor([[-3, 0], [0.5, 2]]))

    def test_truths_and_bits(self):
        def each(p, q, n, x):
            return [
                *(p & q, p | q, p ^ q, ~p, p + q, p * q, p.sum(), p.any(0), q.all(), ~n, n & 6),
                *(n ^ 3 | 8, torch.logical_and(n, x), torch.logical_not(x), p.float(), x.int()),
                *(x.masked_fill(q, -math.inf), x.masked_fill(q, torch.finfo(x.dtype).min)),
                *(x.abs() ** x, 2**x, x.abs() ** 0.5, x.atan2(x + 1), x * (torch.tensor(7) // 2)),
            ]

        p, q = randn(2, 1) > 0, randn(5) > 0
        self.agrees(each, p, q, torch.arange(5, dtype=torch.uint8), randn(5) * 3)

    def test_narrow_floats(self):
        def each(x, w):
            return F.linear(F.silu(x), w), x.float() + 1, (x * 2).half(), x == 0.1, x.sum(1)

        x = randn(3, 8).bfloat16()
        x[0, 0] = 0.1
        self.agrees(each, x, randn(4, 8).bfloat16(), tolerance=2e-2)

    def test_shapes(self):
        def each(x):
            changed = x.clone()
            changed[1, 1:, ::2] = 7
            changed[:, 0] = x[:, 2] * 2
            return [
                *(x.view(6, 4), x.flatten(), x.permute(2, 0, 1), x.mT, x[0].t(), x[None, :, None]),
                *(
                    x[:1].squeeze(),
                    x[-1, -2, -3],
                    x[:, -9:9],
                    x[..., 1::2],
                    x[:, 2:1],
                    x[..., -3:-1],
                ),
                *(x[:, :1].expand(5, 2, 3, 4), x[0, 0, 0].expand(2), x.repeat(2, 1, 2, 1), changed),
                *(torch.cat([x, x[:, :0], x.long()], 1), torch.stack([x, -x], -1), x.flip(0, -1)),
                *(*x.split([1, 3], -1), *x.chunk(2, 1), *x.unbind(), x.roll(1, 2), x.tril()),
                *(F.pad(x, (1, 2, -1, 1), value=3), F.pad(x, (2, 1), "reflect"), x.new_zeros(2)),
                *(torch.arange(2, 9, 3), torch.arange(0, 1, 0.25), torch.ones_like(x).int()),
                *(torch.full((2,), True), x.repeat_interleave(2, 1), x[0, 0, :1].view(())),
            ]

        self.agrees(each, randn(2, 3, 4))

    def test_subscripts_from_tensors(self):
        def each(x, at, pair):
            placed = x.clone()
            placed[:, pair] = x[:, :2] * 3
            placed[x > 1] = 0
            grid = at[:, None, None].expand(4, 2, 3)[:2]
            return [
                *(x[at - 2], x[:, pair, pair], x[pair[:, None], :, at], x.index_select(1, at)),
                *(
                    F.embedding(grid, x[0]),
                    x.gather(2, grid),
                    x.scatter(1, grid[:, :1], 5.0),
                    placed,
                ),
                *(x.scatter_add(2, grid, x), x.index_put((at,), x[0], accumulate=True)),
            ]

        self.agrees(each, randn(3, 4, 5), torch.tensor([2, 0, 2, 1]), torch.tensor([1, -1]))

    def test_reductions(self):
        def each(x):
            return [
                *(x.sum(), x.sum((0, 2), keepdim=True), x.mean(-1), x.amax(1), x.min(), x.prod(0)),
                *(*x.max(1), *x.min(-1, keepdim=True), x.argmax(), x.argmin(0), x.cumsum(1)),
                *(x.var(1), x.std(), *torch.var_mean(x, 2, correction=0), x.sum().sum()),
                *(*x.topk(2), *x.topk(2, 1, largest=False), *x.sort(0), *x.sort(descending=True)),
                *(x.norm(order, 0) for order in (0, 1, 3, math.inf)),
                *(x.softmax(0), x.log_softmax(-1), x.logsumexp(1), x.norm(dim=1), F.normalize(x)),
            ]

        self.agrees(each, randn(2, 3, 4))

    def test_products_and_norms(self):
        def each(x, w, b):
            return [
                *(x @ w, w @ b, b @ b, F.linear(x, w, b), torch.addmm(b, w, w, beta=2, alpha=3)),
                *(
                    torch.einsum("bij,bkj->bik", x, x),
                    F.layer_norm(x, [4], b, b),
                    F.rms_norm(x, [4], b),
                ),
                *(
                    F.layer_norm(x, [4, 4]),
                    F.rms_norm(x, [4, 4], w, 1e-3),
                    F.group_norm(x, 2, b, b),
                ),
                *(F.batch_norm(x, b, b.abs(), b, b), F.batch_norm(w, b, b.abs())),
            ]

        self.agrees(each, randn(2, 4, 4), randn(4, 4), randn(4))

    def test_attention(self):
        def each(q, k, v, mask):
            attend = F.scaled_dot_product_attention
            additive = torch.zeros(mask.shape).masked_fill(~mask, -math.inf)
            return [
                attend(q[:, :2], k, v, is_causal=True, scale=0.3),
                attend(q, k, v, mask, enable_gqa=True),
                attend(q[:, :2], k, v, additive),
            ]

        mask = randn(2, 1, 5, 7) > -0.5
        mask[0, 0, 2] = False
        inputs = randn(2, 4, 5, 8), randn(2, 2, 7, 8), randn(2, 2, 7, 8), mask
        self.agrees(each, *inputs)
        self.same(torch.compile(each, backend="tlc")(*inputs), each(*inputs))

    def test_convolutions(self):
        def each(x, w, b):
            return [
                F.conv2d(x, w, b, stride=(2, 1), padding=(1, 2), dilation=(1, 2)),
                F.conv2d(x, w[:, :2], groups=2, padding="same"),
                F.conv2d(x, w[:4, :1], b[:4], groups=4),
                F.conv1d(x[:, :, 0], w[:, :, 0], b, stride=2),
                F.conv3d(x[:, None], w[:, None, :2], padding=1),
            ]

        self.agrees(each, randn(2, 4, 7, 9), randn(6, 4, 3, 3), randn(6))

    def test_pools(self):
        def each(x):
            return [
                *(F.max_pool2d(x, 3, 2, 1), F.max_pool2d(x[0], 2, ceil_mode=True)),
                *(F.max_pool1d(x[0], 2, dilation=2), F.avg_pool2d(x, (2, 3)), F.max_pool3d(x, 2)),
                F.avg_pool2d(x, 3, 2, 1, ceil_mode=True),
                F.avg_pool2d(x, 3, 2, 1, count_include_pad=False),
                F.adaptive_avg_pool1d(x[0].mT, 1),
                *(F.adaptive_avg_pool2d(x, size) for size in (1, (7, 2), (3, 5))),
                *(F.interpolate(x, scale_factor=2, mode=mode) for mode in ("nearest", "bilinear")),
            ]

        self.agrees(each, randn(2, 3, 7, 8))

    def test_each_translation_takes_all_arguments_of_its_operator(self):
        for name, lowering in translate.LOWERINGS.items():
            packet, overload = name.split(".")
            library = torch.ops.prims if packet == "convert_element_type" else torch.ops.aten
            formals = getattr(getattr(library, packet), overload)._schema.arguments
            positional = [formal for formal in formals if not formal.kwarg_only]
            named = {formal.name: None for formal in formals if formal.kwarg_only}
            with self.subTest(name):
                inspect.signature(lowering).bind(None, *positional, **named)
