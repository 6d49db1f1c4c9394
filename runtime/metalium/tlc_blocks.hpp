// tlc_blocks.hpp: tensors and blocks as matrices of tiles, and their elements. Written by tlc.
// Include it after dataflow_api.h. A stack of matrices counts as one tall matrix, padding and all.
#pragma once

#include "tlc_scalars.hpp"

namespace tlc {

constexpr uint32_t SIDE = 32, FACE = 16, TILE = SIDE * SIDE;

// Set once a run-time check has failed. From then on nothing moves, and every element reads as 0.
static bool has_failed;

// An element's number in its tile, which is four row-major faces.
constexpr uint32_t position(uint32_t row, uint32_t column) {
    return row / FACE % 2 * 512 + column / FACE % 2 * 256 + row % FACE * FACE + column % FACE;
}

template <typename T> inline volatile tt_l1_ptr T &l1(uint32_t address) {
    return *reinterpret_cast<volatile tt_l1_ptr T *>(uintptr_t(address));
}

// How a tile holds each type: as its own bits, but bool as a bf16 and f16 as an f32.
template <typename T> struct Held : T {};
template <> struct Held<f16> : f32 {};
template <> struct Held<boolean> {
    using Bits = uint16_t;
    static bool decode(Bits pattern) { return pattern & 0x7fff; }
    static Bits encode(bool value) { return value ? 0x3f80 : 0; }
};

// A tile of these is 64 exponents, one for each row of a face, and then a sign and a magnitude for
// each element.
template <uint32_t WIDTH> struct BlockFloat {
    using Value = float;
    static constexpr uint32_t EXPONENTS = TILE / FACE;

    static float decode(uint32_t exponent, uint32_t byte, uint32_t position) {
        const uint32_t element = byte >> position * WIDTH % 8;
        uint32_t magnitude = element & ((1 << (WIDTH - 1)) - 1);
        if (magnitude == 0) return 0;
        for (magnitude <<= 25 - WIDTH; magnitude < 1 << 23; magnitude <<= 1)
            if (exponent-- <= 1) return 0;
        return f32::decode(element >> (WIDTH - 1) << 31 | exponent << 23 | (magnitude & 0x7fffff));
    }
};
using bfp8 = BlockFloat<8>;
using bfp4 = BlockFloat<4>;

template <typename T> constexpr uint32_t width_of = 8 * sizeof(typename Held<T>::Bits);
template <uint32_t WIDTH> constexpr uint32_t width_of<BlockFloat<WIDTH>> = WIDTH;
template <typename T> constexpr uint32_t header_of = 0;
template <uint32_t WIDTH> constexpr uint32_t header_of<BlockFloat<WIDTH>> = TILE / FACE;

struct Layout {
    uint32_t across;        // tiles in a row of them
    uint16_t width, header; // bits in an element; bytes in a tile before the first

    uint32_t page(uint32_t row, uint32_t column) const {
        return row / SIDE * across + column / SIDE;
    }
    uint32_t bytes(uint32_t elements) const { return elements * width / 8; }
    uint32_t page_bytes() const { return header + bytes(TILE); }
    uint32_t offset(uint32_t row, uint32_t column) const {
        return header + bytes(position(row, column));
    }
};

// Tiles in this core's L1.
struct AnyBlock : Layout {
    uint32_t address;

    uint32_t tile(uint32_t row, uint32_t column) const {
        return address + page(row, column) * page_bytes();
    }
    uint32_t at(uint32_t row, uint32_t column) const {
        return tile(row, column) + offset(row, column);
    }
};
template <typename T> struct Block : AnyBlock {};

template <typename T> inline Block<T> block(uint32_t address, uint32_t across) {
    return {{{across, width_of<T>, header_of<T>}, address}};
}

// Tiles that the NoC reaches. The accessor's type is erased, so that all tensors share their code.
struct AnyTensor : Layout {
    const void *accessor;
    uint64_t (*find)(const void *accessor, uint32_t page);

    uint64_t tile(uint32_t row, uint32_t column) const { return find(accessor, page(row, column)); }
    uint64_t at(uint32_t row, uint32_t column) const {
        return tile(row, column) + offset(row, column);
    }
};
template <typename T> struct Tensor : AnyTensor {};

template <typename T, typename Accessor>
inline Tensor<T> tensor(const Accessor &accessor, uint32_t across) {
    const auto find = [](const void *erased, uint32_t page) -> uint64_t {
        return static_cast<const Accessor *>(erased)->get_noc_addr(page);
    };
    return {{{across, width_of<T>, header_of<T>}, &accessor, find}};
}

// A block, as the source of a read.
template <typename T> inline Tensor<T> as_source(const Block<T> &block) {
    const auto find = [](const void *erased, uint32_t page) -> uint64_t {
        const auto *block = static_cast<const Block<T> *>(erased);
        return get_noc_addr(block->address + page * block->page_bytes());
    };
    return {{block, &block, find}};
}

// `locate` gives the place in L1 of some bytes of the element's tile, by offset and count.
template <typename T, typename Locate>
inline typename T::Value decode_element(uint32_t position, Locate locate) {
    if (has_failed) return 0;
    if constexpr (header_of<T> > 0) {
        const uint32_t exponent = l1<uint8_t>(locate(position / FACE, 1));
        const uint32_t byte = l1<uint8_t>(locate(header_of<T> + position * width_of<T> / 8, 1));
        return T::decode(exponent, byte, position);
    } else {
        using Bits = typename Held<T>::Bits;
        return Held<T>::decode(l1<Bits>(locate(position * sizeof(Bits), sizeof(Bits))));
    }
}

template <typename T> inline auto load(const Block<T> &from, uint32_t row, uint32_t column) {
    const uint32_t tile = from.tile(row, column);
    return decode_element<T>(position(row, column),
                             [=](uint32_t offset, uint32_t) { return tile + offset; });
}

template <typename T>
inline void store(const Block<T> &to, uint32_t row, uint32_t column, typename T::Value value) {
    if (!has_failed) l1<typename Held<T>::Bits>(to.at(row, column)) = Held<T>::encode(value);
}

// Reads just that element, since other threads may be writing its neighbours. It takes 128 bytes.
template <typename T>
__attribute__((noinline)) auto fetch(uint32_t scratch, const Tensor<T> &from, uint32_t row,
                                     uint32_t column) {
    return decode_element<T>(position(row, column), [&](uint32_t offset, uint32_t bytes) {
        const uint64_t source = from.tile(row, column) + offset;
        const uint32_t copy = scratch + uint32_t(source - scratch) % 64;
        noc_async_read(source, copy, bytes);
        noc_async_read_barrier();
        return copy;
    });
}

// What has lately been read of tensors that nothing writes. It takes LINES * LINE bytes.
class Cache {
  public:
    explicit Cache(uint32_t memory) : memory(memory) {}

    __attribute__((noinline)) uint32_t find(const AnyTensor &tensor, uint32_t page,
                                            uint32_t offset) {
        const Tag tag = {&tensor, page * (8 * TILE / LINE) + offset / LINE};
        if (!(tags[latest] == tag)) {
            for (latest = 0; latest < LINES && !(tags[latest] == tag);) ++latest;
            if (latest == LINES) {
                latest = next++ % LINES;
                tags[latest] = tag;
                const uint32_t start = offset / LINE * LINE;
                noc_async_read(tensor.find(tensor.accessor, page) + start, memory + latest * LINE,
                               min(LINE, tensor.page_bytes() - start));
                noc_async_read_barrier();
            }
        }
        return memory + latest * LINE + offset % LINE;
    }

  private:
    static constexpr uint32_t LINES = 32, LINE = 512;
    struct Tag {
        const AnyTensor *tensor;
        uint32_t line;
        bool operator==(Tag other) const { return line == other.line && tensor == other.tensor; }
    } tags[LINES] = {};
    uint32_t memory, latest = 0, next = 0;
};

template <typename T>
inline auto load(Cache &cache, const Tensor<T> &from, uint32_t row, uint32_t column) {
    return decode_element<T>(position(row, column), [&](uint32_t offset, uint32_t) {
        return cache.find(from, from.page(row, column), offset);
    });
}

} // namespace tlc
