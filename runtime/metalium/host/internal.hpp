// internal.hpp: what the parts of the launcher share.
#pragma once

#include "host.hpp"

#include <nlohmann/json_fwd.hpp>

extern "C" {
#include "libtl.h"
}

namespace tlc {
using Json = nlohmann::json;
using Bytes = std::vector<uint8_t>;

inline void require(int status) {
    if (status != TL_OK) throw Error(tl_last_error());
}

inline bool operator==(tl_dtype a, tl_dtype b) { return a.code == b.code && a.bits == b.bits; }
inline bool is_integer(tl_dtype dtype) {
    return dtype.code == TL_INT || dtype.code == TL_UINT || dtype.code == TL_BOOL;
}

// A row-major tensor on the host.
struct Array {
    tl_dtype dtype;
    std::vector<int64_t> shape;
    Bytes bytes;

    // Valid while this is.
    tl_tensor view() const;
};

// elements.cpp. `name` is the tensor's, for messages.
Array converted(const tl_tensor &from, tl_dtype dtype, const std::string &name);
// Holds every value of every integer type.
__int128 integer_at(tl_dtype dtype, const void *data, int64_t index);
std::string spell_shape(const std::vector<int64_t> &shape);

// tiles.cpp. Padding is zero.
Bytes to_tiles(const TensorType &type, const Array &array, const std::string &name);
Array from_tiles(const TensorType &type, const Bytes &tiles);

// safetensors.cpp
class Safetensors {
  public:
    explicit Safetensors(const std::string &path);
    std::vector<std::string> names() const;
    Array read(const std::string &name) const;
    static void write(const std::string &path, const std::map<std::string, Array> &arrays);

  private:
    std::string path;
    std::shared_ptr<Json> header;
    uint64_t data_start = 0, data_bytes = 0;
};

// The values of one call, by name.
struct Bindings {
    std::map<std::string, const Tensor *> tensors;
    std::map<std::string, uint64_t> scalars; // an integer, or the bits of an f32
};

// metalium.cpp, which alone includes the vendor's headers.
BufferHandle allocate_buffer(const Device &device, const TensorType &type);
bool buffer_suits(const BufferHandle &buffer, const TensorType &type);
void write_buffer(const Tensor &tensor, Bytes tiles);
Bytes read_buffer(const Tensor &tensor);
std::string chip_of(const Device &device);

class Launch {
  public:
    Launch(const Device &device, const Json &description, const std::string &folder,
           const Bindings &bindings);
    void enqueue(const Bindings &bindings);

  private:
    struct State;
    std::shared_ptr<State> state;
};

} // namespace tlc
