// elements.cpp: converts row-major tensors between element types.
#include "internal.hpp"

#include <cmath>
#include <cstdio>
#include <cstring>

namespace tlc {
namespace {

std::string subscripts(const std::vector<int64_t> &shape, int64_t index) {
    std::vector<int64_t> position(shape.size());
    for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
        position[axis] = index % shape[axis];
    return shape.empty() ? "" : spell_shape(position);
}

// False if the value is out of range.
bool convert_element(const Array &from, Array &to, int64_t index) {
    if (!is_integer(to.dtype)) {
        const double value = tl_element_get(from.dtype, from.bytes.data(), index);
        tl_element_set(to.dtype, to.bytes.data(), index, value);
        return !std::isfinite(value) ||
               std::isfinite(tl_element_get(to.dtype, to.bytes.data(), index));
    }
    const __int128 value = integer_at(from.dtype, from.bytes.data(), index);
    const size_t size = to.dtype.bits / 8;
    std::memcpy(&to.bytes[index * size], &value, size);
    return integer_at(to.dtype, to.bytes.data(), index) == value;
}

} // namespace

std::string spell_shape(const std::vector<int64_t> &shape) {
    return tl_shape_format(int32_t(shape.size()), shape.data()).text;
}

tl_tensor Array::view() const {
    static uint8_t nothing;
    return {bytes.empty() ? &nothing : const_cast<uint8_t *>(bytes.data()),
            {TL_CPU, 0},
            int32_t(shape.size()),
            dtype,
            const_cast<int64_t *>(shape.data()),
            nullptr,
            0};
}

__int128 integer_at(tl_dtype dtype, const void *data, int64_t index) {
    const size_t size = dtype.bits / 8;
    uint64_t bits = 0;
    std::memcpy(&bits, static_cast<const uint8_t *>(data) + index * size, size);
    if (dtype.code == TL_BOOL) return bits != 0;
    const bool negative = dtype.code == TL_INT && bits >> (dtype.bits - 1);
    return negative ? bits - (__int128(1) << dtype.bits) : __int128(bits);
}

Array converted(const tl_tensor &from, tl_dtype dtype, const std::string &name) {
    if (const char *flaw = tl_tensor_flaw(&from)) throw Error("error: '" + name + "' " + flaw);
    if (is_integer(dtype) && !is_integer(from.dtype))
        throw Error("error: '" + name + "' holds " + tl_dtype_name(from.dtype) +
                    ", and floats are not converted to " + tl_dtype_name(dtype));
    Array source{from.dtype, {from.shape, from.shape + from.ndim}, Bytes(tl_tensor_bytes(&from))};
    if (!source.bytes.empty()) tl_tensor_gather(&from, source.bytes.data());
    if (from.dtype == dtype) return source;

    const int64_t count = tl_element_count(&from);
    Array result{dtype, source.shape, Bytes(count * (dtype.bits / 8))};
    for (int64_t i = 0; i < count; ++i) {
        if (convert_element(source, result, i)) continue;
        char value[32];
        std::snprintf(value, sizeof value, "%.17g",
                      tl_element_get(source.dtype, source.bytes.data(), i));
        throw Error("error: " + name + subscripts(source.shape, i) + " is " + value +
                    ", which does not fit " + tl_dtype_name(dtype));
    }
    return result;
}

} // namespace tlc
