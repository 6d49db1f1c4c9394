// tlc_device.hpp: a chip, its DRAM and its queue, with Metalium 0.59. Written by tlc.
#pragma once

#include <tt-metalium/device.hpp>
#include <tt-metalium/host_api.hpp>
#include <tt-metalium/tt_metal.hpp>

#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <vector>

namespace tlc {
using namespace tt::tt_metal;
using DramBuffer = std::shared_ptr<Buffer>;

class Device {
  public:
    Device(size_t width, size_t height) : device(CreateDevice(0), CloseDevice) {
        const CoreCoord grid = device->compute_with_storage_grid_size();
        if (grid.x < width || grid.y < height)
            throw std::runtime_error("this chip has fewer cores: compile with --cores " +
                                     std::to_string(grid.x) + "x" + std::to_string(grid.y));
    }

    DramBuffer allocate(uint64_t bytes, uint32_t page_bytes) {
        return CreateBuffer(
            InterleavedBufferConfig{device.get(), bytes, page_bytes, BufferType::DRAM});
    }

    void write(DramBuffer buffer, std::vector<uint16_t> &data) {
        if (slow_dispatch)
            detail::WriteToBuffer(buffer, data);
        else
            EnqueueWriteBuffer(device->command_queue(), buffer, data.data(), true);
    }

    void read(DramBuffer buffer, std::vector<uint16_t> &data) {
        if (slow_dispatch)
            detail::ReadFromBuffer(buffer, data);
        else
            EnqueueReadBuffer(device->command_queue(), buffer, data.data(), true);
    }

    void run(Program program) {
        if (slow_dispatch)
            detail::LaunchProgram(device.get(), program);
        else
            EnqueueProgram(device->command_queue(), program, true);
    }

  private:
    std::unique_ptr<IDevice, bool (*)(IDevice *)> device;
    const bool slow_dispatch = std::getenv("TT_METAL_SLOW_DISPATCH_MODE") != nullptr;
};

} // namespace tlc
