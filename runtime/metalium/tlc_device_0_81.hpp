// tlc_device.hpp: a chip, its DRAM and its queue, with Metalium 0.81. Written by tlc.
#pragma once

#include <tt-metalium/distributed.hpp>
#include <tt-metalium/host_api.hpp>
#include <tt-metalium/tensor_accessor_args.hpp>

#include <memory>
#include <stdexcept>
#include <vector>

namespace tlc {
using namespace tt::tt_metal;
using DramBuffer = std::shared_ptr<distributed::MeshBuffer>;

class Device {
  public:
    Device(size_t width, size_t height) : device(distributed::MeshDevice::create_unit_mesh(0)) {
        const CoreCoord grid = device->compute_with_storage_grid_size();
        if (grid.x < width || grid.y < height)
            throw std::runtime_error("this chip has fewer cores: compile with --cores " +
                                     std::to_string(grid.x) + "x" + std::to_string(grid.y));
    }
    Device(const Device &) = delete;
    ~Device() { device->close(); }

    DramBuffer allocate(uint64_t bytes, uint32_t page_bytes) {
        return distributed::MeshBuffer::create(
            distributed::ReplicatedBufferConfig{.size = bytes},
            distributed::DeviceLocalBufferConfig{.page_size = page_bytes,
                                                 .buffer_type = BufferType::DRAM},
            device.get());
    }

    void write(DramBuffer buffer, std::vector<uint16_t> &data) {
        distributed::EnqueueWriteMeshBuffer(device->mesh_command_queue(), buffer, data, true);
    }

    void read(DramBuffer buffer, std::vector<uint16_t> &data) {
        distributed::EnqueueReadMeshBuffer(device->mesh_command_queue(), data, buffer, true);
    }

    void run(Program program) {
        distributed::MeshWorkload workload;
        workload.add_program(distributed::MeshCoordinateRange(device->shape()), std::move(program));
        distributed::EnqueueMeshWorkload(device->mesh_command_queue(), workload, true);
    }

  private:
    std::shared_ptr<distributed::MeshDevice> device;
};

} // namespace tlc
