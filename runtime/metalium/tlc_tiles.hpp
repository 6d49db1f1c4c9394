// tlc_tiles.hpp: work on single elements of tiles, for readers and writers. Written by tlc.
// Include it after dataflow_api.h. T holds an element's bits: uint16_t for Float16_b, and uint32_t
// for Float32.
#pragma once

#include <stdint.h>

namespace tlc {

constexpr uint32_t SIDE = 32, FACE_SIDE = 16, LARGEST_PAGE = 4096;

// A tile is four row-major faces.
constexpr uint32_t position(uint32_t row, uint32_t column) {
    return row / FACE_SIDE * 512 + column / FACE_SIDE * 256 + row % FACE_SIDE * FACE_SIDE +
           column % FACE_SIDE;
}

template <typename T> inline volatile tt_l1_ptr T *elements(uint32_t tile) {
    return reinterpret_cast<volatile tt_l1_ptr T *>(uintptr_t(tile));
}
template <typename T> inline T load(uint32_t tile, uint32_t row, uint32_t column) {
    return elements<T>(tile)[position(row, column)];
}
template <typename T> inline void store(uint32_t tile, uint32_t row, uint32_t column, T bits) {
    elements<T>(tile)[position(row, column)] = bits;
}

template <typename T> constexpr T from_f32_bits(uint32_t bits) {
    return bits >> (32 - 8 * sizeof(T));
}
template <typename T> constexpr T encode(bool value) {
    return value ? from_f32_bits<T>(0x3f800000) : 0;
}
template <typename T, typename Integer> inline T encode(Integer value) {
    const float number = value;
    uint32_t bits;
    __builtin_memcpy(&bits, &number, sizeof bits);
    return from_f32_bits<T>(bits);
}

template <typename T> inline void fill(uint32_t tile, T bits) {
    const uint32_t word = sizeof(T) == 2 ? bits * 0x10001U : bits;
    for (uint32_t i = 0; i < SIDE * SIDE * sizeof(T) / 4; ++i) elements<uint32_t>(tile)[i] = word;
}

// Keeps the top left corner. A sum must not meet padding, which may hold anything, even NaN.
template <typename T> inline void zero_padding(uint32_t tile, uint32_t rows, uint32_t columns) {
    for (uint32_t row = columns < SIDE ? 0 : rows; row < SIDE; ++row)
        for (uint32_t column = row < rows ? columns : 0; column < SIDE; ++column)
            store<T>(tile, row, column, 0);
}

// The matrix unit can do these three too, but keeps only 11 bits of an f32.
template <typename T> inline void transpose(uint32_t tile) {
    for (uint32_t row = 1; row < SIDE; ++row) {
        for (uint32_t column = 0; column < row; ++column) {
            const T below = load<T>(tile, row, column);
            store<T>(tile, row, column, load<T>(tile, column, row));
            store<T>(tile, column, row, below);
        }
    }
}
template <typename T> inline void spread_row(uint32_t tile, uint32_t source) {
    for (uint32_t column = 0; column < SIDE; ++column) {
        const T bits = load<T>(tile, source, column);
        for (uint32_t row = 0; row < SIDE; ++row) store<T>(tile, row, column, bits);
    }
}
template <typename T> inline void spread_column(uint32_t tile, uint32_t source) {
    for (uint32_t row = 0; row < SIDE; ++row) {
        const T bits = load<T>(tile, row, source);
        for (uint32_t column = 0; column < SIDE; ++column) store<T>(tile, row, column, bits);
    }
}

// The pages that gathers have read lately: enough for a tile whose every column is in another one.
class PageCache {
  public:
    explicit PageCache(uint32_t memory) : memory(memory) {}

    // Where the page is in L1.
    uint32_t find(uint64_t page, uint32_t bytes) {
        uint32_t tries = 0;
        for (; tries < filled && pages[latest] != page; ++tries) latest = (latest + 1) % filled;
        if (tries == filled) {
            latest = next;
            next = (next + 1) % PAGES;
            filled += filled < PAGES;
            pages[latest] = page;
            noc_async_read(page, memory + latest * LARGEST_PAGE, bytes);
            noc_async_read_barrier();
        }
        return memory + latest * LARGEST_PAGE;
    }

  private:
    static constexpr uint32_t PAGES = 32;
    uint32_t memory, filled = 0, latest = 0, next = 0;
    uint64_t pages[PAGES];
};

// An element of the matrix that starts at page `first`, and is `across` pages wide.
template <typename T, typename Tensor>
__attribute__((noinline)) T fetch(PageCache &cache, const Tensor &tensor, uint32_t first,
                                  uint32_t across, uint32_t row, uint32_t column) {
    const uint64_t page = tensor.get_noc_addr(first + row / SIDE * across + column / SIDE);
    return load<T>(cache.find(page, SIDE * SIDE * sizeof(T)), row % SIDE, column % SIDE);
}

// Starts writing a tile's top left corner to (top, left) of such a matrix, and no other byte, since
// other cores may be writing the rest of those pages. A transfer's two addresses must be equal
// modulo 16, so each element first moves to the place in `staging` that it will have in its page.
template <typename T, typename Tensor>
inline void write_region(const Tensor &tensor, uint32_t first, uint32_t across, uint32_t top,
                         uint32_t left, uint32_t rows, uint32_t columns, uint32_t tile,
                         uint32_t staging) {
    for (uint32_t row = top; row < top + rows; ++row) {
        for (uint32_t column = left; column < left + columns;) {
            const uint32_t page = first + row / SIDE * across + column / SIDE;
            const uint32_t offset = position(row % SIDE, column % SIDE) * sizeof(T);
            const uint32_t start = column;
            do {
                store<T>(staging, row % SIDE, column % SIDE,
                         load<T>(tile, row - top, column - left));
            } while (++column < left + columns && column % FACE_SIDE != 0);
            noc_async_write(staging + offset, tensor.get_noc_addr(page, offset),
                            (column - start) * sizeof(T));
        }
    }
}

} // namespace tlc
