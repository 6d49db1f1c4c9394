"""As much of ttnn as the launcher uses. It records each generic_op, and runs nothing."""

import enum
import itertools
import math
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, NamedTuple

DataType = enum.Enum("DataType", "FLOAT32 BFLOAT16 BFLOAT8_B BFLOAT4_B INT32 UINT32 UINT16 UINT8")
Arch = enum.Enum("Arch", "WORMHOLE_B0 BLACKHOLE")
BufferType = enum.Enum("BufferType", "DRAM L1")
StorageType = enum.Enum("StorageType", "HOST DEVICE")
DataMovementProcessor = enum.Enum("DataMovementProcessor", "RISCV_0 RISCV_1")
NOC = enum.Enum("NOC", "NOC_0 NOC_1")
MathFidelity = enum.Enum("MathFidelity", "LoFi HiFi2 HiFi3 HiFi4")
UnpackToDestMode = enum.Enum("UnpackToDestMode", "Default UnpackToDestFp32")
TILE_LAYOUT, ROW_MAJOR_LAYOUT = "tiles", "rows"
DRAM_MEMORY_CONFIG = SimpleNamespace(buffer_type=BufferType.DRAM)
L1_MEMORY_CONFIG = SimpleNamespace(buffer_type=BufferType.L1)

Shape = CoreRangeSet = list
CBDescriptor = CBFormatDescriptor = SemaphoreDescriptor = SimpleNamespace
KernelDescriptor = ProgramDescriptor = SimpleNamespace
ComputeConfigDescriptor = DataMovementConfigDescriptor = SimpleNamespace

addresses = itertools.count(0x1000, 0x1000)


class CoreCoord(NamedTuple):
    x: int
    y: int


class CoreRange(NamedTuple):
    start: CoreCoord
    end: CoreCoord


@dataclass(eq=False)
class MeshDevice:
    chip: Arch = Arch.WORMHOLE_B0
    grid: CoreCoord = CoreCoord(8, 8)
    launches: list[Any] = field(default_factory=list)
    failure: list[int] = field(default_factory=list)  # the record that a kernel writes

    def id(self) -> int:
        return id(self)

    def arch(self) -> Arch:
        return self.chip

    def compute_with_storage_grid_size(self) -> CoreCoord:
        return self.grid

    def worker_core_from_logical_core(self, core: CoreCoord) -> CoreCoord:
        return CoreCoord(core.x + 18, core.y + 28)


@dataclass(eq=False)
class Tensor:
    shape: list[int]
    dtype: DataType
    layout: str
    home: MeshDevice | None
    memory: SimpleNamespace
    sharded: bool = False
    allocated: bool = True
    tile: Any = field(
        default_factory=lambda: SimpleNamespace(tile_shape=[32, 32], transpose_of_faces=False)
    )
    words: list[int] = field(default_factory=list)
    address: int = field(default_factory=addresses.__next__)

    def storage_type(self) -> StorageType:
        return StorageType.DEVICE if self.home else StorageType.HOST

    def device(self) -> MeshDevice | None:
        return self.home

    def is_allocated(self) -> bool:
        return self.allocated

    def is_sharded(self) -> bool:
        return self.sharded

    def memory_config(self) -> SimpleNamespace:
        return self.memory

    def buffer_address(self) -> int:
        return self.address

    buffer_unique_id = buffer_address

    def buffer_num_pages(self) -> int:
        *stack, rows, columns = [1, *self.shape]
        return math.prod(stack) * math.ceil(rows / 32) * math.ceil(columns / 32)

    def to_list(self) -> list[list[int]]:
        return [self.words]


allocate_tensor_on_device = Tensor


def from_buffer(
    words: list[int], shape: list[int], dtype: DataType, device: MeshDevice, **options: Any
) -> Tensor:
    return Tensor(shape, dtype, options["layout"], device, options["memory_config"], words=words)


@dataclass
class TensorAccessorArgs:
    tensor: Tensor

    def get_compile_time_args(self) -> list[int]:
        return [2, self.tensor.address]


def generic_op(tensors: list[Tensor], program: Any) -> None:
    device = tensors[0].home
    assert device and len(tensors) > 1
    device.launches.append(program)
    for tensor in tensors:
        if tensor.words:
            tensor.words[16 : 16 + len(device.failure)] = device.failure
