// tiles.cpp: between row-major elements and the pages of a buffer. See tlc-program(5), "Layout".
#include "internal.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace tlc {
namespace {

constexpr int64_t tile_side = 32, face_side = 16, tile_elements = tile_side * tile_side;
constexpr int64_t exponent_bytes = tile_elements / face_side;
constexpr int exponent_bias = 127;
constexpr tl_dtype f32{TL_FLOAT, 32, 1};

constexpr Format formats[] = {
    {"Float32", Format::values, f32, 4096},
    {"Float16_b", Format::values, {TL_BFLOAT, 16, 1}, 2048},
    {"Bfp8_b", Format::blocks, {TL_INT, 8, 1}, 1088},
    {"Bfp4_b", Format::blocks, {TL_INT, 4, 1}, 576},
    {"Int32", Format::values, {TL_INT, 32, 1}, 4096},
    {"UInt32", Format::values, {TL_UINT, 32, 1}, 4096},
    {"UInt16", Format::values, {TL_UINT, 16, 1}, 2048},
    {"Raw8", Format::bits, {TL_UINT, 8, 1}, 1024},
    {"Raw16", Format::bits, {TL_UINT, 16, 1}, 2048},
    {"Raw32", Format::bits, {TL_UINT, 32, 1}, 4096},
    {"Raw64", Format::bits, {TL_UINT, 64, 1}, 8192},
};

int64_t tiles_along(int64_t size) { return (size + tile_side - 1) / tile_side; }

// A tensor as a stack of matrices. A vector is a matrix of one row.
struct Stack {
    int64_t matrices = 1, rows = 1, columns = 1;

    explicit Stack(const std::vector<int64_t> &shape) {
        for (int64_t size : shape) {
            matrices *= rows;
            rows = columns;
            columns = size;
        }
    }
};

// The real elements of one row of a face, which are neighbours on the host too.
struct Run {
    int64_t host, length;
    uint64_t page; // in bytes
    int64_t place; // among the page's elements
};

template <typename Visit> void each_run(const TensorType &type, Visit visit) {
    const Stack stack(type.shape);
    for (int64_t line = 0; line < stack.matrices * stack.rows; ++line) {
        const int64_t row = line % stack.rows;
        const int64_t band = line / stack.rows * tiles_along(stack.rows) + row / tile_side;
        for (int64_t column = 0; column < stack.columns; column += face_side) {
            const uint64_t page = band * tiles_along(stack.columns) + column / tile_side;
            const int64_t face = row % tile_side / face_side * 2 + column % tile_side / face_side;
            visit(Run{line * stack.columns + column, std::min(face_side, stack.columns - column),
                      page * type.format->tile_bytes,
                      (face * face_side + row % face_side) * face_side});
        }
    }
}

// A zero gets no sign, because the chip reads a sign alone as minus infinity.
void pack_block(const Array &from, const Run &run, int bits, uint8_t *page) {
    float values[face_side];
    int exponent = 0;
    for (int64_t i = 0; i < run.length; ++i) {
        values[i] = float(tl_element_get(from.dtype, from.bytes.data(), run.host + i));
        exponent = std::max(exponent, int(std::bit_cast<uint32_t>(values[i]) >> 23 & 255));
    }
    page[run.place / face_side] = uint8_t(exponent);
    const unsigned sign = 1U << (bits - 1);
    for (int64_t i = 0; i < run.length; ++i) {
        const double size = !std::isfinite(values[i])  ? 0x1p128
                            : std::isnormal(values[i]) ? std::abs(values[i])
                                                       : 0;
        const double units = std::nearbyint(std::ldexp(size, exponent_bias - exponent + bits - 2));
        const unsigned magnitude = std::min(unsigned(units), sign - 1);
        const unsigned field = magnitude | (magnitude && std::signbit(values[i]) ? sign : 0);
        const int64_t bit = (run.place + i) * bits;
        page[exponent_bytes + bit / 8] |= uint8_t(field << bit % 8);
    }
}

double block_element(const uint8_t *page, int64_t place, int bits) {
    const unsigned sign = 1U << (bits - 1);
    const unsigned field = page[exponent_bytes + place * bits / 8] >> place * bits % 8;
    const double size =
        std::ldexp(field & (sign - 1), page[place / face_side] - exponent_bias - (bits - 2));
    return field & sign ? -size : size;
}

bool keeps_bits(const TensorType &type) {
    return type.format->holds == Format::bits ||
           (type.format->holds == Format::values && type.format->element == type.dtype);
}

} // namespace

const Format &Format::named(const std::string &name) {
    for (const Format &format : formats)
        if (name == format.name) return format;
    throw Error("error: there is no format '" + name + "'");
}

int64_t TensorType::count() const {
    const Stack stack(shape);
    return stack.matrices * stack.rows * stack.columns;
}

uint64_t TensorType::bytes() const {
    const Stack stack(shape);
    const int64_t pages = stack.matrices * tiles_along(stack.rows) * tiles_along(stack.columns);
    return std::max<uint64_t>(pages, 1) * format->tile_bytes;
}

std::string TensorType::spelling() const {
    return std::string("Tensor<") + tl_dtype_name(dtype) + ", " + spell_shape(shape) + "> as " +
           format->name;
}

Bytes to_tiles(const TensorType &type, const Array &array, const std::string &name) {
    const Format &format = *type.format;
    Bytes tiles(type.bytes());
    if (format.holds == Format::blocks) {
        each_run(type, [&](const Run &run) {
            pack_block(array, run, format.element.bits, &tiles[run.page]);
        });
        return tiles;
    }
    const Array held = keeps_bits(type) ? Array{} : converted(array.view(), format.element, name);
    const Bytes &bytes = keeps_bits(type) ? array.bytes : held.bytes;
    const size_t size = format.element.bits / 8;
    each_run(type, [&](const Run &run) {
        std::memcpy(&tiles[run.page + run.place * size], &bytes[run.host * size],
                    run.length * size);
    });
    return tiles;
}

Array from_tiles(const TensorType &type, const Bytes &tiles) {
    const Format &format = *type.format;
    const size_t size = type.dtype.bits / 8;
    Array array{type.dtype, type.shape, Bytes(type.count() * size)};
    each_run(type, [&](const Run &run) {
        const uint8_t *page = &tiles[run.page];
        if (keeps_bits(type)) {
            std::memcpy(&array.bytes[run.host * size], page + run.place * size, run.length * size);
            return;
        }
        for (int64_t i = 0; i < run.length; ++i)
            tl_element_set(type.dtype, array.bytes.data(), run.host + i,
                           format.holds == Format::blocks
                               ? block_element(page, run.place + i, format.element.bits)
                               : tl_element_get(format.element, page, run.place + i));
    });
    return array;
}

} // namespace tlc
