// metalium.cpp: turns a launch of a program.json into a Metalium program.
#include "internal.hpp"
#include "release.hpp"

#include <nlohmann/json.hpp>

#include <filesystem>
#include <mutex>
#include <optional>
#include <set>

namespace tlc {
namespace {
namespace metal = tt::tt_metal;
// Releases differ in which of the small types are in this namespace.
using namespace tt::tt_metal;

Json list_of(const Json &item, const char *key) { return item.value(key, Json::array()); }

struct Cores {
    CoreRangeSet set;
    std::vector<CoreCoord> in_order;
};

Cores read_cores(NativeDevice &device, const Json &rectangles) {
    const CoreCoord grid = device.compute_with_storage_grid_size();
    std::set<CoreRange> ranges;
    std::vector<CoreCoord> in_order;
    for (const Json &corners : rectangles) {
        const auto [x0, y0, x1, y1] = corners.get<std::array<size_t, 4>>();
        if (x1 >= grid.x || y1 >= grid.y)
            throw Error("error: this chip has fewer cores than the program uses: compile it with "
                        "--cores " +
                        std::to_string(grid.x) + "x" + std::to_string(grid.y));
        ranges.emplace(CoreCoord(x0, y0), CoreCoord(x1, y1));
        for (size_t y = y0; y <= y1; ++y)
            for (size_t x = x0; x <= x1; ++x) in_order.emplace_back(x, y);
    }
    return {CoreRangeSet(ranges), in_order};
}

CircularBufferConfig buffer_config(const Json &buffer) {
    using tt::DataFormat;
    static const std::map<std::string, DataFormat> formats = {
        {"Float32", DataFormat::Float32}, {"Float16_b", DataFormat::Float16_b},
        {"Bfp8_b", DataFormat::Bfp8_b},   {"Bfp4_b", DataFormat::Bfp4_b},
        {"Int32", DataFormat::Int32},     {"UInt32", DataFormat::UInt32},
        {"UInt16", DataFormat::UInt16},   {"Raw8", DataFormat::UInt8},
        {"Raw16", DataFormat::UInt16},    {"Raw32", DataFormat::UInt32},
        {"Raw64", DataFormat::UInt32}};
    const Format &format = Format::named(buffer.at("format"));
    const uint8_t index = buffer.at("index");
    CircularBufferConfig config(buffer.at("pages").get<uint32_t>() * format.tile_bytes,
                                {{index, formats.at(format.name)}});
    config.set_page_size(index, format.tile_bytes);
    return config;
}

ComputeConfig compute_config(const Json &kernel) {
    static const std::map<std::string, MathFidelity> fidelities = {{"LoFi", MathFidelity::LoFi},
                                                                   {"HiFi2", MathFidelity::HiFi2},
                                                                   {"HiFi3", MathFidelity::HiFi3},
                                                                   {"HiFi4", MathFidelity::HiFi4}};
    const Json settings = kernel.value("config", Json::object());
    ComputeConfig config;
    config.math_fidelity = fidelities.at(settings.value("fidelity", "HiFi4"));
    config.fp32_dest_acc_en = settings.value("fp32_dest_acc", false);
    config.dst_full_sync_en = settings.value("dst_full_sync", false);
    config.math_approx_mode = false;
    config.unpack_to_dest_mode.assign(NUM_CIRCULAR_BUFFERS, UnpackToDestMode::Default);
    for (size_t index : list_of(settings, "unpack_to_dest"))
        config.unpack_to_dest_mode.at(index) = UnpackToDestMode::UnpackToDestFp32;
    return config;
}

DataMovementConfig mover_config(const Json &kernel) {
    const bool is_writer = kernel.at("kind") == "writer";
    DataMovementConfig config;
    config.processor = is_writer ? DataMovementProcessor::RISCV_0 : DataMovementProcessor::RISCV_1;
    config.noc = kernel.value("noc", int(is_writer)) ? NOC::NOC_1 : NOC::NOC_0;
    return config;
}

template <typename Config>
Config with_constants(Config config, const Json &kernel, const Bindings &bindings) {
    for (const Json &argument : list_of(kernel, "compile_args")) {
        if (argument.is_object())
            release::append_accessor(bindings.tensors.at(argument.at("accessor"))->buffer(),
                                     config.compile_args);
        else
            config.compile_args.push_back(uint32_t(argument.get<int64_t>()));
    }
    const Json defines = kernel.value("defines", Json::object());
    for (const auto &[name, text] : defines.items())
        config.defines[name] = text.template get<std::string>();
    return config;
}

// The word of an argument that may change from call to call, if it is one.
std::optional<uint32_t> bound_word(const Json &argument, const Bindings &bindings) {
    if (!argument.is_object()) return {};
    const std::string &kind = argument.begin().key();
    if (kind == "noc_x" || kind == "noc_y") return {};
    if (kind == "address") return bindings.tensors.at(argument.front())->buffer()->address();
    return uint32_t(bindings.scalars.at(argument.front()) >> (kind == "scalar_high" ? 32 : 0));
}

// `core` is a position among the kernel's cores.
uint32_t fixed_word(NativeDevice &device, const Json &argument, size_t core) {
    if (argument.is_array()) return uint32_t(argument.at(core).get<int64_t>());
    if (!argument.is_object()) return uint32_t(argument.get<int64_t>());
    const size_t logical = fixed_word(device, argument.front(), core);
    return argument.contains("noc_x")
               ? device.worker_core_from_logical_core(CoreCoord(logical, 0)).x
               : device.worker_core_from_logical_core(CoreCoord(0, logical)).y;
}

std::vector<uint32_t> words_of(NativeDevice &device, const Json &arguments, size_t core,
                               const Bindings &bindings) {
    std::vector<uint32_t> words;
    for (const Json &argument : arguments) {
        const std::optional<uint32_t> bound = bound_word(argument, bindings);
        words.push_back(bound ? *bound : fixed_word(device, argument, core));
    }
    return words;
}

struct PlacedKernel {
    KernelHandle handle;
    std::vector<CoreCoord> cores;
    Json arguments, common_arguments;

    void set_arguments(NativeDevice &device, metal::Program &program, const Bindings &bindings) {
        for (size_t i = 0; i < cores.size() && !arguments.empty(); ++i)
            SetRuntimeArgs(program, handle, cores[i], words_of(device, arguments, i, bindings));
        if (!common_arguments.empty())
            SetCommonRuntimeArgs(program, handle, words_of(device, common_arguments, 0, bindings));
    }

    void update_arguments(metal::Program &program, const Bindings &bindings) const {
        for (size_t i = 0; i < arguments.size(); ++i)
            if (const auto word = bound_word(arguments[i], bindings))
                for (const CoreCoord &core : cores)
                    GetRuntimeArgs(program, handle, core)[i] = *word;
        for (size_t i = 0; i < common_arguments.size(); ++i)
            if (const auto word = bound_word(common_arguments[i], bindings))
                GetCommonRuntimeArgs(program, handle)[i] = *word;
    }
};

} // namespace

// Metalium opens a chip only once.
Device::Device(int id) {
    static std::mutex mutex;
    static std::map<int, DeviceHandle::weak_type> open_chips;
    const std::lock_guard lock(mutex);
    handle = open_chips[id].lock();
    if (!handle) open_chips[id] = handle = release::open(id);
}

void Device::finish() const { release::finish(native()); }

std::string chip_of(const Device &device) {
    const tt::ARCH arch = device.native().arch();
    return arch == tt::ARCH::WORMHOLE_B0 ? "wormhole"
           : arch == tt::ARCH::BLACKHOLE ? "blackhole"
                                         : "of another kind";
}

BufferHandle allocate_buffer(const Device &device, const TensorType &type) {
    return release::allocate(device.native(), type.bytes(), type.format->tile_bytes);
}

bool buffer_suits(const BufferHandle &buffer, const TensorType &type) {
    const metal::Buffer &local = release::on_one_chip(*buffer);
    return local.buffer_type() == BufferType::DRAM &&
           local.buffer_layout() == TensorMemoryLayout::INTERLEAVED &&
           local.size() == type.bytes() && local.page_size() == type.format->tile_bytes;
}

void write_buffer(const Tensor &tensor, Bytes tiles) {
    release::write(tensor.device().native(), tensor.buffer(), tiles);
}

Bytes read_buffer(const Tensor &tensor) {
    Bytes tiles(tensor.type().bytes());
    release::read(tensor.device().native(), tensor.buffer(), tiles);
    return tiles;
}

struct Launch::State {
    std::vector<PlacedKernel> kernels;
    std::optional<release::Workload> workload;
};

Launch::Launch(const Device &device, const Json &description, const std::string &folder,
               const Bindings &bindings)
    : state(std::make_shared<State>()) {
    metal::Program program = CreateProgram();
    const Cores all = read_cores(device.native(), description.at("cores"));
    for (const Json &buffer : list_of(description, "buffers"))
        CreateCircularBuffer(program, all.set, buffer_config(buffer));
    // Each is on every core, so their ids are their positions.
    for (const Json &semaphore : list_of(description, "semaphores"))
        CreateSemaphore(program, all.set, uint32_t(semaphore.value("initial", int64_t(0))));

    for (const Json &kernel : description.at("kernels")) {
        const Cores cores =
            kernel.contains("cores") ? read_cores(device.native(), kernel["cores"]) : all;
        const std::string path =
            std::filesystem::path(folder) / kernel.at("file").get<std::string>();
        const auto create = [&](auto config) {
            return CreateKernel(program, path, cores.set, with_constants(config, kernel, bindings));
        };
        const KernelHandle handle = kernel.at("kind") == "compute" ? create(compute_config(kernel))
                                                                   : create(mover_config(kernel));
        state->kernels.push_back({handle, cores.in_order, list_of(kernel, "runtime_args"),
                                  list_of(kernel, "common_runtime_args")});
        state->kernels.back().set_arguments(device.native(), program, bindings);
    }
    state->workload.emplace(device.native(), std::move(program));
}

void Launch::enqueue(const Bindings &bindings) {
    for (const PlacedKernel &kernel : state->kernels)
        kernel.update_arguments(state->workload->program(), bindings);
    state->workload->enqueue();
}

} // namespace tlc
