// tensor.cpp: a tensor on the chip, and its way there and back.
#include "internal.hpp"

#include <algorithm>

namespace tlc {

Tensor::Tensor(Device device, std::string name, TensorType type)
    : owner(device), name(name), described(type), handle(allocate_buffer(device, type)) {}

Tensor::Tensor(Device device, std::string name, TensorType type, BufferHandle buffer)
    : owner(device), name(name), described(type), handle(buffer) {
    if (!buffer || !buffer_suits(buffer, type))
        throw Error("error: '" + name + "' needs an interleaved DRAM buffer of " +
                    std::to_string(type.bytes()) + " bytes, in pages of " +
                    std::to_string(type.format->tile_bytes));
}

void Tensor::upload(const tl_tensor &from) {
    const Array array = converted(from, described.dtype, name);
    if (array.shape != described.shape)
        throw Error("error: '" + name + "' has the shape " + spell_shape(described.shape) +
                    ", not " + spell_shape(array.shape));
    write_buffer(*this, to_tiles(described, array, name));
}

void Tensor::upload_elements(tl_dtype dtype, const void *data, size_t count) {
    if (int64_t(count) != described.count())
        throw Error("error: '" + name + "' has " + std::to_string(described.count()) +
                    " elements, not " + std::to_string(count));
    const Array described_only{dtype, described.shape, {}};
    tl_tensor from = described_only.view();
    if (count) from.data = const_cast<void *>(data);
    upload(from);
}

std::vector<uint8_t> Tensor::download_bytes() const {
    return from_tiles(described, read_buffer(*this)).bytes;
}

void Tensor::download_elements(tl_dtype dtype, void *data) const {
    const Array array = converted(from_tiles(described, read_buffer(*this)).view(), dtype, name);
    std::ranges::copy(array.bytes, static_cast<uint8_t *>(data));
}

} // namespace tlc
