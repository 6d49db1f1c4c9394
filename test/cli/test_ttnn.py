"""The Python module of a Tensix folder, against a stand-in for ttnn."""

import dataclasses
import importlib
import json
import struct
import sys
from types import SimpleNamespace
from unittest import mock

import ttnn_stand_in as ttnn
from support import TlcTest

STEP = """
fn pass(x: Tensor<bf16, [40, 64]>, lambda: f32 = 0.5, device: i64, total: ref Tensor<f32, [64]>)
    -> (Tensor<bf16, [40, 64]>, Tensor<f32, [64]>) {
  total = total * lambda
  return (x * (lambda as bf16), total + 1)
}
"""

# Every form that a launch can take.
LAUNCH = {
    "name": "all",
    "cores": [[0, 0, 1, 0], [3, 2, 3, 2]],
    "buffers": [{"index": 3, "name": "b", "format": "Bfp8_b", "pages": 2}],
    "semaphores": [{"name": "s"}, {"name": "t", "initial": 7}],
    "kernels": [
        {
            "kind": "reader",
            "file": "a.cpp",
            "noc": 1,
            "defines": {"N": "3"},
            "compile_args": [-1, {"accessor": "x"}],
            "runtime_args": [{"address": "x"}, [4, 5, 6], {"noc_x": [0, 1, 2]}, {"noc_y": 3}],
            "common_runtime_args": [{"scalar_low": "device"}, {"scalar_high": "device"}],
        },
        {
            "kind": "compute",
            "file": "b.cpp",
            "cores": [[3, 2, 3, 2]],
            "runtime_args": [{"scalar": "lambda"}],
            "config": {"fidelity": "LoFi", "fp32_dest_acc": True, "unpack_to_dest": [3]},
        },
    ],
}


class Ttnn(TlcTest):
    def setUp(self):
        super().setUp()
        self.write("step.tl", STEP)
        self.tlc("step.tl", "-t", "tensix", "-o", "step")
        self.device = ttnn.MeshDevice()
        self.x = self.tensor([40, 64], ttnn.DataType.BFLOAT16)
        self.total = self.tensor([1, 1, 64], ttnn.DataType.FLOAT32)

    def tensor(self, shape, dtype):
        return ttnn.Tensor(shape, dtype, ttnn.TILE_LAYOUT, self.device, ttnn.DRAM_MEMORY_CONFIG)

    def entry(self, **changes):
        program = json.loads(self.read("step/program.json")) | changes
        self.write("step/program.json", json.dumps(program))
        with (
            mock.patch.dict(sys.modules, ttnn=ttnn),
            mock.patch.object(sys, "path", [str(self.folder), *sys.path]),
        ):
            return importlib.import_module("step.host").pass_

    def test_emitted_launches_get_every_tensor(self):
        first, second = self.entry()(self.x, device_=3, total=self.total)
        self.assertEqual((first.shape, first.dtype), ([40, 64], ttnn.DataType.BFLOAT16))
        self.assertEqual((second.shape, second.dtype), ([64], ttnn.DataType.FLOAT32))
        kernels = [kernel for launch in self.device.launches for kernel in launch.kernels]
        words = {word for k in kernels for _, words in k.runtime_args for word in words}
        words |= {word for kernel in kernels for word in kernel.common_runtime_args}
        half = struct.unpack("<I", struct.pack("<f", 0.5))[0]
        addresses = {tensor.address for tensor in (self.x, self.total, first, second)}
        self.assertLessEqual(addresses | {half}, words)
        for kernel in kernels:
            self.assertIn("kernel_main", self.read(kernel.kernel_source))

    def test_descriptors(self):
        self.entry(launches=[LAUNCH])(self.x, 1e39, device_=-(2**33) + 5, total=self.total)
        (launch,) = self.device.launches
        reader, compute = launch.kernels
        self.assertEqual(reader.core_ranges, [((0, 0), (1, 0)), ((3, 2), (3, 2))])
        self.assertEqual(reader.compile_time_args, [2**32 - 1, 2, self.x.address])
        self.assertEqual(reader.defines[:-1], [("N", "3")])
        cores = [(0, 0), (1, 0), (3, 2)]
        expected = [(core, [self.x.address, 4 + i, 18 + i, 31]) for i, core in enumerate(cores)]
        self.assertEqual(reader.runtime_args, expected)
        self.assertEqual(reader.common_runtime_args, [5, 2**32 - 2])
        self.assertEqual(reader.config.processor, ttnn.DataMovementProcessor.RISCV_1)
        self.assertEqual(reader.config.noc, ttnn.NOC.NOC_1)

        self.assertEqual(compute.runtime_args, [((3, 2), [0x7F800000])])
        self.assertEqual(compute.config.math_fidelity, ttnn.MathFidelity.LoFi)
        self.assertEqual(compute.config.fp32_dest_acc_en, True)
        self.assertEqual(compute.config.dst_full_sync_en, False)
        exact = ttnn.UnpackToDestMode.UnpackToDestFp32
        self.assertEqual(compute.config.unpack_to_dest_mode.index(exact), 3)
        self.assertEqual([(s.id, s.initial_value) for s in launch.semaphores], [(0, 0), (1, 7)])
        (buffer,) = launch.cbs
        self.assertEqual(buffer.total_size, 2176)
        self.assertEqual(buffer.format_descriptors[0].data_format, ttnn.DataType.BFLOAT8_B)

    def test_a_changed_kernel_is_new_to_the_cache(self):
        def defines():
            self.entry()(self.x, device_=0, total=self.total)
            return self.device.launches[-1].kernels[0].defines

        first = defines()
        self.assertEqual(defines(), first)
        kernel = self.device.launches[-1].kernels[0].kernel_source
        self.write(kernel, self.read(kernel) + "// edited\n")
        self.assertNotEqual(defines(), first)

    def test_a_newer_version(self):
        with self.assertRaisesRegex(ValueError, "version 2 needs a newer launcher"):
            self.entry(version=2)

    def test_failed_check(self):
        message = {"location": "a.tl:4:2", "text": "{{{}}} is not {u} or {f}"}
        entry = self.entry(
            launches=[LAUNCH],
            scratch=[{"name": "status", "shape": [32, 32], "format": "UInt32"}],
            checks={"tensor": "status", "messages": [message]},
        )
        entry(self.x, device_=0, total=self.total)
        self.device.failure = [1, 0, 2**32 - 3, 2**32 - 1, 0, 2**31, 0x3FC00000]
        with self.assertRaises(RuntimeError) as raised:
            entry(self.x, device_=0, total=self.total)
        self.assertEqual(str(raised.exception), f"a.tl:4:2: error: {{-3}} is not {2**63} or 1.5")

    def test_refusals(self):
        entry = self.entry(launches=[LAUNCH])
        tiny = SimpleNamespace(tile_shape=[16, 32], transpose_of_faces=False)
        for change, cause in [
            ({"home": None}, "'x' is on the host"),
            ({"home": ttnn.MeshDevice()}, "'total' is on another device"),
            ({"allocated": False}, "'x' has been deallocated"),
            ({"shape": [64, 40]}, r"'x' has the shape \[64, 40\]"),
            ({"dtype": ttnn.DataType.FLOAT32}, "'x' has the type FLOAT32, but must have BFLOAT16"),
            ({"layout": ttnn.ROW_MAJOR_LAYOUT}, "'x' is not in TILE_LAYOUT"),
            ({"tile": tiny}, "'x' must have plain tiles"),
            ({"sharded": True}, "'x' is sharded"),
            ({"memory": ttnn.L1_MEMORY_CONFIG}, "'x' is in L1"),
            ({"address": self.total.address}, "'total' and 'x' are the same tensor"),
        ]:
            with self.subTest(cause), self.assertRaisesRegex(ValueError, f"step.tl:2:.*{cause}"):
                entry(dataclasses.replace(self.x, **change), device_=0, total=self.total)
        with self.assertRaisesRegex(TypeError, "'x' must be a ttnn.Tensor, not list"):
            entry([1], device_=0, total=self.total)
        with self.assertRaisesRegex(TypeError, "'device' must be a scalar of i64, not float"):
            entry(self.x, device_=1.5, total=self.total)
        with self.assertRaisesRegex(ValueError, "'device' is 9223372036854775808, outside"):
            entry(self.x, device_=2**63, total=self.total)
        self.device.grid = ttnn.CoreCoord(8, 2)
        with self.assertRaisesRegex(ValueError, "--cores 8x2"):
            entry(self.x, device_=0, total=self.total)
        self.device.chip = ttnn.Arch.BLACKHOLE
        with self.assertRaisesRegex(ValueError, "--chip wormhole, but this chip is BLACKHOLE"):
            entry(self.x, device_=0, total=self.total)
        self.assertEqual(self.device.launches, [])
