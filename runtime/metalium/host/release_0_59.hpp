// release.hpp: the host calls that are particular to Metalium 0.59.
#pragma once

#include "host.hpp"

#include <tt-metalium/device.hpp>
#include <tt-metalium/host_api.hpp>
#include <tt-metalium/tt_metal.hpp>

#include <cstdlib>

namespace tlc::release {
namespace metal = tt::tt_metal;

// In this mode a chip has no command queue.
inline bool slow_dispatch() { return std::getenv("TT_METAL_SLOW_DISPATCH_MODE") != nullptr; }

inline DeviceHandle open(int id) { return {metal::CreateDevice(id), metal::CloseDevice}; }

inline BufferHandle allocate(NativeDevice &device, uint64_t bytes, uint32_t page_bytes) {
    return metal::CreateBuffer(
        metal::InterleavedBufferConfig{&device, bytes, page_bytes, metal::BufferType::DRAM});
}

inline const metal::Buffer &on_one_chip(const NativeBuffer &buffer) { return buffer; }

inline void write(NativeDevice &device, BufferHandle buffer, std::vector<uint8_t> &bytes) {
    if (slow_dispatch())
        metal::detail::WriteToBuffer(buffer, bytes);
    else
        metal::EnqueueWriteBuffer(device.command_queue(), buffer, bytes.data(), true);
}

inline void read(NativeDevice &device, BufferHandle buffer, std::vector<uint8_t> &bytes) {
    if (slow_dispatch())
        metal::detail::ReadFromBuffer(buffer, bytes);
    else
        metal::EnqueueReadBuffer(device.command_queue(), buffer, bytes.data(), true);
}

inline void finish(NativeDevice &device) {
    if (!slow_dispatch()) metal::Finish(device.command_queue());
}

inline void append_accessor(const BufferHandle &, std::vector<uint32_t> &) {
    throw Error("error: Metalium 0.59 has no TensorAccessor");
}

class Workload {
  public:
    Workload(NativeDevice &device, metal::Program &&program)
        : device(device), held(std::move(program)) {}

    metal::Program &program() { return held; }

    void enqueue() {
        if (slow_dispatch())
            metal::detail::LaunchProgram(&device, held);
        else
            metal::EnqueueProgram(device.command_queue(), held, false);
    }

  private:
    NativeDevice &device;
    metal::Program held;
};

} // namespace tlc::release
