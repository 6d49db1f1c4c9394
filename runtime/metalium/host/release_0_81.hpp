// release.hpp: the host calls that are particular to Metalium 0.81.
#pragma once

#include "host.hpp"

#include <tt-metalium/distributed.hpp>
#include <tt-metalium/host_api.hpp>
#include <tt-metalium/mesh_device.hpp>
#include <tt-metalium/tensor_accessor_args.hpp>

namespace tlc::release {
namespace metal = tt::tt_metal;
namespace mesh = metal::distributed;

inline DeviceHandle open(int id) {
    const DeviceHandle device = mesh::MeshDevice::create_unit_mesh(id);
    return {device.get(), [device](NativeDevice *) { device->close(); }};
}

inline BufferHandle allocate(NativeDevice &device, uint64_t bytes, uint32_t page_bytes) {
    return mesh::MeshBuffer::create(
        mesh::ReplicatedBufferConfig{.size = bytes},
        mesh::DeviceLocalBufferConfig{.page_size = page_bytes,
                                      .buffer_type = metal::BufferType::DRAM},
        &device);
}

inline const metal::Buffer &on_one_chip(const NativeBuffer &buffer) {
    return *buffer.get_reference_buffer();
}

inline void write(NativeDevice &device, BufferHandle buffer, std::vector<uint8_t> &bytes) {
    device.mesh_command_queue().enqueue_write_mesh_buffer(buffer, bytes.data(), true);
}

inline void read(NativeDevice &device, BufferHandle buffer, std::vector<uint8_t> &bytes) {
    device.mesh_command_queue().enqueue_read_mesh_buffer(bytes.data(), buffer, true);
}

inline void finish(NativeDevice &device) { mesh::Finish(device.mesh_command_queue()); }

inline void append_accessor(const BufferHandle &buffer, std::vector<uint32_t> &words) {
    metal::TensorAccessorArgs(*buffer).append_to(words);
}

class Workload {
  public:
    Workload(NativeDevice &device, metal::Program &&program) : device(device) {
        workload.add_program(mesh::MeshCoordinateRange(device.shape()), std::move(program));
    }

    metal::Program &program() { return workload.get_programs().begin()->second; }

    void enqueue() { mesh::EnqueueMeshWorkload(device.mesh_command_queue(), workload, false); }

  private:
    NativeDevice &device;
    mesh::MeshWorkload workload;
};

} // namespace tlc::release
