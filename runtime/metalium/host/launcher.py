"""Runs the launches of a program.json on ttnn tensors, through generic_op. See tl-tensix(7)."""

import hashlib
import json
import math
import numbers
import re
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ttnn  # type: ignore[import-not-found, unused-ignore]

Json = dict[str, Any]

RELEASE = "0.81"
TILE_SIDE = 32
RECORD = struct.Struct("<I4x7Q")  # of a failed check
CHIPS = {"wormhole": "WORMHOLE_B0", "blackhole": "BLACKHOLE"}

# Each format's type in ttnn, and its bytes in a tile.
FORMATS = {
    "Float32": ("FLOAT32", 4096),
    "Float16_b": ("BFLOAT16", 2048),
    "Bfp8_b": ("BFLOAT8_B", 1088),
    "Bfp4_b": ("BFLOAT4_B", 576),
    "Int32": ("INT32", 4096),
    "UInt32": ("UINT32", 4096),
    "UInt16": ("UINT16", 2048),
    "Raw8": ("UINT8", 1024),
    "Raw16": ("UINT16", 2048),
    "Raw32": ("UINT32", 4096),
    "Raw64": ("UINT32", 8192),
}
# Raw bits keep their own type where ttnn has it, and are otherwise unsigned.
RAW_TYPES = {"f32": "FLOAT32", "bf16": "BFLOAT16", "i32": "INT32"}

# The bits of precision, the lowest exponent and the greatest value of each narrow float.
FLOATS = {
    "f32": (24, -125, (2 - 2.0**-23) * 2.0**127),
    "bf16": (8, -125, (2 - 2.0**-7) * 2.0**127),
    "f16": (11, -13, 65504.0),
    "f8e4m3": (4, -5, 448.0),
    "f8e5m2": (3, -13, 57344.0),
}


class CheckError(RuntimeError):
    """A run-time check failed in a kernel."""


def rounded(value: float, dtype: str) -> float:
    """To the nearest value of the type, or of f32, with ties to even."""
    precision, lowest, greatest = FLOATS.get(dtype, FLOATS["f32"])
    if not math.isfinite(value):
        return value
    unit = max(math.frexp(value)[1], lowest) - precision
    size = round(math.ldexp(abs(value), -unit)) * 2.0**unit
    return math.copysign(size if size <= greatest else math.inf, value)


def integer_range(dtype: str, most_bits: int) -> range:
    count = 2 if dtype == "bool" else 1 << min(int(dtype[1:]), most_bits)
    return range(-count // 2, count // 2) if dtype.startswith("i") else range(count)


def without_leading_ones(shape: Sequence[int]) -> list[int]:
    sizes = list(shape)
    while sizes and sizes[0] == 1:
        del sizes[0]
    return sizes


def page_count(shape: list[int]) -> int:
    *stack, rows, columns = [1, *shape]
    return math.prod(stack) * math.ceil(rows / TILE_SIDE) * math.ceil(columns / TILE_SIDE)


def core_set(rectangles: list[list[int]]) -> Any:
    return ttnn.CoreRangeSet(
        [ttnn.CoreRange(ttnn.CoreCoord(*box[:2]), ttnn.CoreCoord(*box[2:])) for box in rectangles]
    )


def cores_in_order(rectangles: list[list[int]]) -> list[Any]:
    return [
        ttnn.CoreCoord(x, y)
        for x0, y0, x1, y1 in rectangles
        for y in range(y0, y1 + 1)
        for x in range(x0, x1 + 1)
    ]


def buffer_descriptor(buffer: Json, cores: Any) -> Any:
    type_name, page_bytes = FORMATS[buffer["format"]]
    pages = ttnn.CBFormatDescriptor(
        buffer_index=buffer["index"],
        data_format=getattr(ttnn.DataType, type_name),
        page_size=page_bytes,
    )
    return ttnn.CBDescriptor(
        total_size=buffer["pages"] * page_bytes, core_ranges=cores, format_descriptors=[pages]
    )


def kernel_config(kernel: Json) -> Any:
    if kernel["kind"] != "compute":
        is_writer = kernel["kind"] == "writer"
        processors = ttnn.DataMovementProcessor
        return ttnn.DataMovementConfigDescriptor(
            processor=processors.RISCV_0 if is_writer else processors.RISCV_1,
            noc=ttnn.NOC.NOC_1 if kernel.get("noc", is_writer) else ttnn.NOC.NOC_0,
        )
    settings = kernel.get("config", {})
    config = ttnn.ComputeConfigDescriptor(
        math_fidelity=getattr(ttnn.MathFidelity, settings.get("fidelity", "HiFi4")),
        math_approx_mode=False,
        fp32_dest_acc_en=settings.get("fp32_dest_acc", False),
        dst_full_sync_en=settings.get("dst_full_sync", False),
    )
    if exact := settings.get("unpack_to_dest"):
        modes = ttnn.UnpackToDestMode
        config.unpack_to_dest_mode = [
            modes.UnpackToDestFp32 if index in exact else modes.Default for index in range(64)
        ]
    return config


def scratch_tensor(tensor: Json, device: Any, zeroed: bool) -> Any:
    """Each row is a page, which serves for any format."""
    shape = [max(page_count(tensor["shape"]), 1), FORMATS[tensor["format"]][1] // 4]
    dtype, layout, memory = ttnn.DataType.UINT32, ttnn.ROW_MAJOR_LAYOUT, ttnn.DRAM_MEMORY_CONFIG
    if not zeroed:
        return ttnn.allocate_tensor_on_device(ttnn.Shape(shape), dtype, layout, device, memory)
    zeros = [0] * math.prod(shape)
    return ttnn.from_buffer(zeros, shape, dtype, device, layout=layout, memory_config=memory)


def fill_in(text: str, values: list[int]) -> str:
    def field(match: re.Match[str]) -> str:
        if match[0] in ("{{", "}}"):
            return match[0][0]
        bits = values.pop(0).to_bytes(8, "little")
        if match[0] == "{f}":
            return f"{struct.unpack_from('<f', bits)[0]:g}"
        return str(int.from_bytes(bits, "little", signed=match[0] == "{}"))

    return re.sub(r"\{\{|\}\}|\{[uf]?\}", field, text)


class Call:
    """The values of one call, and the descriptors that hold them."""

    def __init__(self, folder: Path, digest: str, device: Any, values: dict[str, Any]) -> None:
        self.folder = folder
        self.digest = digest
        self.device = device
        self.values = values  # a scalar is an integer, or the bits of an f32

    def word(self, argument: Any, core: int = 0) -> int:
        if isinstance(argument, list):
            return self.word(argument[core])
        if not isinstance(argument, dict):
            return int(argument) % 2**32
        ((kind, subject),) = argument.items()
        if kind in ("noc_x", "noc_y"):
            logical = self.word(subject, core)
            position = (logical, 0) if kind == "noc_x" else (0, logical)
            virtual = self.device.worker_core_from_logical_core(ttnn.CoreCoord(*position))
            return int(virtual.x if kind == "noc_x" else virtual.y)
        value = self.values[subject]
        if kind == "address":
            return int(value.buffer_address())
        return self.word(value >> 32 if kind == "scalar_high" else value)

    def compile_words(self, argument: Any) -> list[int]:
        if not isinstance(argument, dict):
            return [self.word(argument)]
        accessor = ttnn.TensorAccessorArgs(self.values[argument["accessor"]])
        return list(accessor.get_compile_time_args())

    def kernel(self, kernel: Json, rectangles: list[list[int]]) -> Any:
        arguments = kernel.get("runtime_args", [])
        return ttnn.KernelDescriptor(
            kernel_source=str(self.folder / kernel["file"]),
            core_ranges=core_set(rectangles),
            compile_time_args=[
                word for item in kernel.get("compile_args", []) for word in self.compile_words(item)
            ],
            defines=[*kernel.get("defines", {}).items(), ("TLC_DIGEST", self.digest)],
            runtime_args=[
                (core, [self.word(argument, position) for argument in arguments])
                for position, core in enumerate(cores_in_order(rectangles) if arguments else [])
            ],
            common_runtime_args=[self.word(item) for item in kernel.get("common_runtime_args", [])],
            config=kernel_config(kernel),
        )

    def launch(self, launch: Json) -> Any:
        cores = core_set(launch["cores"])
        return ttnn.ProgramDescriptor(
            kernels=[
                self.kernel(kernel, kernel.get("cores", launch["cores"]))
                for kernel in launch["kernels"]
            ],
            semaphores=[
                ttnn.SemaphoreDescriptor(
                    id=number, core_ranges=cores, initial_value=self.word(item.get("initial", 0))
                )
                for number, item in enumerate(launch.get("semaphores", []))
            ],
            cbs=[buffer_descriptor(buffer, cores) for buffer in launch.get("buffers", [])],
        )


class Program:
    """The program in a folder. ttnn builds its kernels at the first call, and keeps them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        text = (self.folder / "program.json").read_text(encoding="utf-8-sig")
        self.description: Json = json.loads(text)
        self.where = f"{self.description.get('location', folder)}: error:"
        if (version := self.description["version"]) != 1:
            raise ValueError(f"{self.where} version {version} needs a newer launcher")
        if self.description["metalium"] != RELEASE:
            raise ValueError(f"{self.where} ttnn needs kernels compiled with --metalium {RELEASE}")
        # ttnn knows a kernel by its path, so it would go on running one that has been replaced.
        sources = b"".join(path.read_bytes() for path in sorted(self.folder.glob("*.[ch]pp")))
        self.digest = "0x" + hashlib.sha256(text.encode() + sources).hexdigest()[:8]
        self.parameters: list[Json] = self.description["parameters"]
        self.one_word_scalars = {
            argument["scalar"]
            for launch in self.description["launches"]
            for kernel in launch["kernels"]
            for argument in kernel.get("runtime_args", []) + kernel.get("common_runtime_args", [])
            if isinstance(argument, dict) and "scalar" in argument
        }

    def tensor_type(self, parameter: Json) -> Any:
        if parameter["format"] == "Raw64":
            raise TypeError(
                f"{self.where} '{parameter['name']}' holds {parameter['dtype']}, "
                "and ttnn has no tensors of 64 bits"
            )
        raw = RAW_TYPES.get(parameter["dtype"]) if parameter["format"].startswith("Raw") else None
        return getattr(ttnn.DataType, raw or FORMATS[parameter["format"]][0])

    def flaw(self, parameter: Json, tensor: Any) -> str | None:
        shape, dtype = parameter["shape"], self.tensor_type(parameter)
        if tensor.storage_type() != ttnn.StorageType.DEVICE:
            return "is on the host: move it with ttnn.to_device"
        if not tensor.is_allocated():
            return "has been deallocated"
        if without_leading_ones(tensor.shape) != without_leading_ones(shape):
            return f"has the shape {list(tensor.shape)}, but the program was compiled for {shape}"
        if tensor.dtype != dtype:
            return f"has the type {tensor.dtype.name}, but must have {dtype.name}"
        if tensor.layout != ttnn.TILE_LAYOUT:
            return "is not in TILE_LAYOUT: convert it with ttnn.to_layout"
        if list(tensor.tile.tile_shape) != [TILE_SIDE] * 2 or tensor.tile.transpose_of_faces:
            return "must have plain tiles of 32x32"
        if tensor.is_sharded() or tensor.memory_config().buffer_type != ttnn.BufferType.DRAM:
            return (
                f"is {'sharded' if tensor.is_sharded() else 'in L1'}: move it with "
                "ttnn.to_memory_config(tensor, ttnn.DRAM_MEMORY_CONFIG)"
            )
        if tensor.buffer_num_pages() != page_count(shape):
            return "is padded beyond whole tiles"
        return None

    def bind(self, parameter: Json, value: Any) -> Any:
        subject, dtype = f"{self.where} '{parameter['name']}'", parameter["dtype"]
        is_float = dtype.startswith(("f", "bf"))
        kind = numbers.Real if is_float else numbers.Integral
        if not isinstance(value, ttnn.Tensor if "format" in parameter else kind):
            wanted = "ttnn.Tensor" if "format" in parameter else f"scalar of {dtype}"
            raise TypeError(f"{subject} must be a {wanted}, not {type(value).__name__}")
        if "format" in parameter:
            if flaw := self.flaw(parameter, value):
                raise ValueError(f"{subject} {flaw}")
            return value
        if is_float:
            return int.from_bytes(struct.pack("<f", rounded(float(value), dtype)), "little")
        allowed = integer_range(dtype, 32 if parameter["name"] in self.one_word_scalars else 64)
        if int(value) not in allowed:
            raise ValueError(f"{subject} is {value}, outside {allowed[0]} to {allowed[-1]}")
        return int(value)

    def choose_device(self, tensors: dict[str, Any], device: Any) -> Any:
        for name, tensor in tensors.items():
            device = tensor.device() if device is None else device
            if tensor.device().id() != device.id():
                raise ValueError(f"{self.where} '{name}' is on another device")
        if device is None:
            raise TypeError(f"{self.where} no argument is a tensor, so give `device`")
        chip = self.description["chip"]
        if device.arch().name != CHIPS[chip]:
            raise ValueError(
                f"{self.where} the program was compiled with --chip {chip}, "
                f"but this chip is {device.arch().name}"
            )
        grid = device.compute_with_storage_grid_size()
        boxes = [box for launch in self.description["launches"] for box in launch["cores"]]
        if any(x1 >= grid.x or y1 >= grid.y for _, _, x1, y1 in boxes):
            raise ValueError(
                f"{self.where} this chip has fewer cores than the program uses: "
                f"compile it with --cores {grid.x}x{grid.y}"
            )
        return device

    def require_apart(self, tensors: dict[str, Any]) -> None:
        written = [item["name"] for item in self.parameters if item["role"] == "ref"]
        for name in written:
            for other, tensor in tensors.items():
                if other != name and tensor.buffer_unique_id() == tensors[name].buffer_unique_id():
                    raise ValueError(
                        f"{self.where} '{name}' and '{other}' are the same tensor, "
                        "and it is written"
                    )

    def report_checks(self, status: Any) -> None:
        words = [word for page in status.to_list() for word in page]
        for number, *values in RECORD.iter_unpack(struct.pack(f"<{len(words)}I", *words)):
            if number:
                message = self.description["checks"]["messages"][number - 1]
                text = fill_in(message["text"], values)
                raise CheckError(f"{message['location']}: error: {text}")

    def run(self, arguments: Sequence[Any], device: Any = None) -> list[Any]:
        """Gives the results, as new tensors in DRAM. A `ref` changes in place."""
        given = [item for item in self.parameters if item["role"] != "result"]
        values = {
            item["name"]: self.bind(item, value)
            for item, value in zip(given, arguments, strict=True)
        }
        tensors = {item["name"]: values[item["name"]] for item in given if "format" in item}
        device = self.choose_device(tensors, device)
        self.require_apart(tensors)

        status = self.description.get("checks", {}).get("tensor")
        for item in self.description.get("scratch", []):
            tensors[item["name"]] = scratch_tensor(item, device, item["name"] == status)
        results = self.parameters[len(given) :]
        for item in results:
            tensors[item["name"]] = ttnn.allocate_tensor_on_device(
                ttnn.Shape(item.get("shape", [1])),
                self.tensor_type(item),
                ttnn.TILE_LAYOUT,
                device,
                ttnn.DRAM_MEMORY_CONFIG,
            )

        call = Call(self.folder, self.digest, device, values | tensors)
        operands = list(tensors.values())
        for launch in self.description["launches"]:
            # generic_op wants an input and an output, though it reads neither.
            ttnn.generic_op(operands * 2 if len(operands) == 1 else operands, call.launch(launch))
        if status:
            self.report_checks(tensors[status])
        return [tensors[item["name"]] for item in results]
