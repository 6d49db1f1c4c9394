"""Whole models, small and with random weights, through from_torch and torch.compile."""

import tlc
import torch
import torchvision
import transformers
from torch_support import TorchTest
from transformers.models.llama import modeling_llama

SMALL = dict(hidden_size=32, intermediate_size=48, num_attention_heads=4, num_hidden_layers=2)


def llama_config(attention="sdpa"):
    return transformers.LlamaConfig(
        **SMALL,
        num_key_value_heads=2,
        vocab_size=50,
        use_cache=False,
        attn_implementation=attention,
    )


def shaken(model):
    """Fresh norms and biases are ones and zeros, which would hide a mistake."""
    for name, tensor in model.state_dict().items():
        if tensor.is_floating_point():
            change = torch.rand_like(tensor) if "running_var" in name else torch.randn_like(tensor)
            tensor += change * (0.1 if tensor.dim() < 4 else 0.01)
    return model.eval()


class Models(TorchTest):
    def both_ways(self, model, *inputs, **named):
        wanted = shaken(model)(*inputs, **named)
        program = tlc.from_torch(model, inputs, named)
        self.assertIs(type(program(*inputs, **named)), type(wanted))
        self.same(program(*inputs, **named), wanted)
        self.same(torch.compile(model, backend="tlc", fullgraph=True)(*inputs, **named), wanted)
        return program

    def test_a_llama_layer_on_each_target(self):
        config, x = llama_config(), torch.randn(1, 9, 32)
        turns = modeling_llama.LlamaRotaryEmbedding(config)(x, torch.arange(9)[None])
        layer = modeling_llama.LlamaDecoderLayer(config, 0)
        program = self.both_ways(layer, x, position_embeddings=turns)
        self.assertIn("const q_proj = ", program.source)
        self.assertLessEqual(max(map(len, program.source.splitlines())), 100)
        wanted = layer(x, position_embeddings=turns)
        for target, tolerance in ("ref", 1e-4), ("c", 1e-4), ("tensix", 2e-2):
            with self.subTest(target):
                run = program.compile(target=target)
                self.same(run(x, position_embeddings=turns), wanted, tolerance)

    def test_llama_with_left_padding(self):
        mask = torch.ones(2, 7, dtype=torch.long)
        mask[0, :3] = 0
        for attention in "sdpa", "eager":
            model = transformers.LlamaForCausalLM(llama_config(attention))
            self.both_ways(model, torch.randint(50, (2, 7)), attention_mask=mask)

    def test_bert_for_any_length(self):
        model = transformers.BertModel(transformers.BertConfig(**SMALL, vocab_size=50))
        mask = (torch.arange(9) < torch.tensor([[9], [5]])).long()
        self.both_ways(model, torch.randint(50, (2, 9)), mask)
        free = {0: torch.export.Dim("batch"), 1: torch.export.Dim("length", max=512)}
        program = tlc.from_torch(model, (mask, mask.clone()), dynamic_shapes=(free, free))
        for shape in (3, 21), (1, 1):
            inputs = torch.randint(50, shape), torch.ones(shape, dtype=torch.long)
            self.same(program(*inputs), model(*inputs))

    def test_vit(self):
        config = transformers.ViTConfig(**SMALL, image_size=24, patch_size=8, num_labels=5)
        self.both_ways(transformers.ViTForImageClassification(config), torch.randn(2, 3, 24, 24))

    def test_resnet18(self):
        self.both_ways(torchvision.models.resnet18(num_classes=10), torch.randn(2, 3, 48, 48))
