// tlc_copies.hpp: copies of any box between a tensor and a block. Written by tlc.
// They touch no byte outside the box, since other cores may be working on the rest of its pages.
// Like the calls that they make, they only start the transfers: the barrier is the caller's.
#pragma once

#include "tlc_blocks.hpp"

namespace tlc {

// Where a box starts on each side of a copy, and its size.
struct Box {
    uint32_t tensor_row, tensor_column, block_row, block_column;
    int32_t rows, columns;
};

// Cuts a box into pieces that are contiguous on both sides: tiles, rows of a face, or parts of one
// such row. `piece` gets each one's place in the box, and its number of elements.
template <typename Piece> inline void for_each_piece(const Box &box, Piece piece) {
    const auto room = [](uint32_t side, uint32_t at) { return int32_t(side - at % side); };
    for (int32_t top = 0, bottom; top < box.rows && !has_failed; top = bottom) {
        bottom = min(box.rows, top + room(SIDE, box.block_row + top));
        for (int32_t j = 0, width; j < box.columns; j += width) {
            const uint32_t columns[] = {box.tensor_column + j, box.block_column + j};
            const bool is_tile = bottom - top == SIDE && box.columns - j >= int32_t(SIDE) &&
                                 ((box.tensor_row + top) | columns[0] | columns[1]) % SIDE == 0;
            width = min(box.columns - j, min(room(FACE, columns[0]), room(FACE, columns[1])));
            if (is_tile) width = SIDE;
            for (int32_t i = top, height; i < bottom; i += height) {
                height = min(room(FACE, box.tensor_row + i), room(FACE, box.block_row + i));
                height = is_tile ? SIDE : width == FACE ? min(height, bottom - i) : 1;
                piece(i, j, width * height);
            }
        }
    }
}

// Stores a pattern that repeats every four bytes.
__attribute__((noinline)) inline void set_bytes(uint32_t at, uint32_t bytes, uint32_t word) {
    const uint32_t end = at + bytes;
    for (; at < end && at % 4 != 0; ++at) l1<uint8_t>(at) = word >> at % 4 * 8;
    for (; at + 4 <= end; at += 4) l1<uint32_t>(at) = word;
    for (; at < end; ++at) l1<uint8_t>(at) = word >> at % 4 * 8;
}

// The NoC clears all but a few bytes sooner than the processor can, so this needs a read barrier.
__attribute__((noinline)) inline void zero_bytes(uint32_t at, uint32_t bytes) {
    if (bytes < 128 || at % 16 != 0) return set_bytes(at, bytes, 0);
    for (uint32_t done = 0; done < bytes; done += MEM_ZEROS_SIZE)
        noc_async_read(get_noc_addr(MEM_ZEROS_BASE), at + done,
                       min<uint32_t>(bytes - done, MEM_ZEROS_SIZE));
}

inline void zero(const AnyBlock &block, uint32_t tiles) {
    zero_bytes(block.address, tiles * block.page_bytes());
}

// Clears each of some rows from its byte `first` on.
inline void zero_row_ends(uint32_t at, uint32_t rows, uint32_t row_bytes, uint32_t first) {
    const uint32_t end = at + rows * row_bytes;
    for (; first % 4 != 0; ++first)
        for (uint32_t row = at; row < end; row += row_bytes) l1<uint8_t>(row + first) = 0;
    for (; first < row_bytes; first += 4)
        for (uint32_t row = at; row < end; row += row_bytes) l1<uint32_t>(row + first) = 0;
}

// Clears a matrix of `height` rows, from `top` on, but for the given corner of it.
__attribute__((noinline)) inline void zero_outside(const AnyBlock &block, uint32_t top,
                                                   int32_t height, int32_t rows, int32_t columns) {
    for (int32_t i = 0; i < height; i += FACE) {
        const int32_t whole = i + int32_t(FACE) <= rows ? max<int32_t>(columns, 0) / FACE : 0;
        for (int32_t j = whole * FACE; j < int32_t(block.across * SIDE); j += FACE) {
            const int32_t width = min<int32_t>(columns - j, FACE);
            const int32_t kept = width > 0 ? max<int32_t>(0, min<int32_t>(rows - i, FACE)) : 0;
            const uint32_t face = block.at(top + i, j), row_bytes = block.bytes(FACE);
            const uint32_t kept_bytes = block.bytes(width + (block.width < 8));
            if (kept > 0) zero_row_ends(face, kept, row_bytes, kept_bytes);
            zero_bytes(face + kept * row_bytes, (FACE - kept) * row_bytes);
            if (block.header)
                set_bytes(block.tile(top + i, j) + position(i, j) / FACE + kept, FACE - kept, 0);
        }
    }
}

// The same after a read of whole pages, which has to land first.
inline void zero_overrun(const AnyBlock &block, uint32_t top, int32_t height, int32_t rows,
                         int32_t columns) {
    if (rows >= height && columns >= int32_t(block.across * SIDE)) return;
    noc_async_read_barrier();
    zero_outside(block, top, height, rows, columns);
}

__attribute__((noinline)) inline void fill_words(const AnyBlock &block, const Box &box,
                                                 uint32_t word) {
    for_each_piece(box, [&](uint32_t i, uint32_t j, uint32_t count) {
        set_bytes(block.at(box.block_row + i, box.block_column + j), block.bytes(count), word);
    });
}

// Gives every element of a box one value, of 32 bits or fewer.
template <typename T>
inline void fill(const Block<T> &block, uint32_t row, uint32_t column, int32_t rows,
                 int32_t columns, typename T::Value value) {
    constexpr uint32_t repeat = 0xffffffff / (0xffffffff >> (32 - width_of<T>));
    fill_words(block, {row, column, row, column, rows, columns}, Held<T>::encode(value) * repeat);
}

// For a box that has one place within the tiles of both sides, which then need no help to agree on
// their alignment. A block float's exponents go with its rows.
template <bool READS>
__attribute__((noinline)) void move_aligned(const AnyTensor &tensor, const AnyBlock &block,
                                            const Box &box) {
    for_each_piece(box, [&](uint32_t i, uint32_t j, uint32_t count) {
        const uint32_t row = box.block_row + i, column = box.block_column + j;
        const uint64_t far = tensor.tile(box.tensor_row + i, box.tensor_column + j);
        const uint32_t near = block.tile(row, column);
        const auto move = [&](uint32_t offset, uint32_t bytes) {
            if constexpr (READS)
                noc_async_read(far + offset, near + offset, bytes);
            else
                noc_async_write(near + offset, far + offset, bytes);
        };
        if (count == TILE) return move(0, block.page_bytes());
        if (block.header) move(position(row, column) / FACE, (count + FACE - 1) / FACE);
        move(block.offset(row, column), block.bytes(count + (block.width < 8)));
    });
}

inline void read_aligned(const AnyTensor &from, uint32_t top, uint32_t left, const AnyBlock &to,
                         uint32_t row, uint32_t column, int32_t rows, int32_t columns) {
    move_aligned<true>(from, to, {top, left, row, column, rows, columns});
}
inline void write_aligned(const AnyBlock &from, uint32_t row, uint32_t column, const AnyTensor &to,
                          uint32_t top, uint32_t left, int32_t rows, int32_t columns) {
    move_aligned<false>(to, from, {top, left, row, column, rows, columns});
}

// Two elements of a bfp4 share a byte. This clears the one after an odd number of columns, once the
// read has landed.
inline void trim(const Block<bfp4> &block, uint32_t top, int32_t rows, int32_t columns) {
    for (int32_t i = 0; columns > 0 && columns % 2 != 0 && i < rows; ++i) {
        const uint32_t at = block.at(top + i, columns);
        l1<uint8_t>(at) = l1<uint8_t>(at) & 0xf;
    }
}

// Copies elements within L1.
using Converter = void (*)(uint32_t from, uint32_t to, uint32_t count);

template <typename Word> void copy_words(uint32_t from, uint32_t to, uint32_t count) {
    if (sizeof(Word) < 4 && (from | to | count * sizeof(Word)) % 4 == 0)
        return copy_words<uint32_t>(from, to, count * sizeof(Word) / 4);
    for (uint32_t i = 0; i < count * sizeof(Word); i += sizeof(Word))
        l1<Word>(to + i) = l1<Word>(from + i);
}

template <typename To, typename From> void convert(uint32_t from, uint32_t to, uint32_t count) {
    using Source = typename Held<From>::Bits;
    using Target = typename Held<To>::Bits;
    for (; count > 0; --count, from += sizeof(Source), to += sizeof(Target))
        l1<Target>(to) = Held<To>::encode(cast<To>(Held<From>::decode(l1<Source>(from))));
}

// A transfer's two addresses must be equal modulo 16, or for a read of DRAM modulo 32 or 64. A
// piece whose addresses are not, or that changes its type, stops on the way in 2 * ROOM bytes.
template <uint32_t READ_ALIGNMENT> class Relay {
  public:
    explicit Relay(uint32_t memory) : memory(memory) {}

    __attribute__((noinline)) void read(const AnyTensor &from, const AnyBlock &to, const Box &box,
                                        Converter converter, bool converts) {
        for_each_piece(box, [&](uint32_t i, uint32_t j, uint32_t count) {
            uint64_t source = from.at(box.tensor_row + i, box.tensor_column + j);
            uint32_t target = to.at(box.block_row + i, box.block_column + j);
            if (!converts && uint32_t(source - target) % READ_ALIGNMENT == 0)
                return noc_async_read(source, target, to.bytes(count));
            for (uint32_t part; count > 0; count -= part) {
                part = min(count, LONGEST);
                if (waiting == STOPS || read_end + 64 + from.bytes(part) > ROOM) finish();
                const uint32_t stop = claim(memory, read_end, source, 64, from.bytes(part));
                noc_async_read(source, stop, from.bytes(part));
                stops[waiting++] = {stop, target, part, converter};
                source += from.bytes(part), target += to.bytes(part);
            }
        });
    }

    // Waits for the pieces that have stopped, and takes them to their block.
    __attribute__((noinline)) void finish() {
        if (waiting > 0) noc_async_read_barrier();
        for (const Stop *stop = stops; stop < stops + waiting; ++stop)
            stop->converter(stop->from, stop->to, stop->count);
        waiting = read_end = 0;
    }

    __attribute__((noinline)) void write(const AnyBlock &from, const AnyTensor &to, const Box &box,
                                         Converter converter, bool converts) {
        for_each_piece(box, [&](uint32_t i, uint32_t j, uint32_t count) {
            uint32_t source = from.at(box.block_row + i, box.block_column + j);
            uint64_t target = to.at(box.tensor_row + i, box.tensor_column + j);
            if (!converts && uint32_t(source - target) % 16 == 0)
                return noc_async_write(source, target, to.bytes(count));
            for (uint32_t part; count > 0; count -= part) {
                part = min(count, LONGEST);
                const uint32_t stop = departure(target, to.bytes(part));
                converter(source, stop, part);
                noc_async_write(stop, target, to.bytes(part));
                source += from.bytes(part), target += to.bytes(part);
            }
        });
    }

    // Room from which these bytes can be written to `target`.
    uint32_t departure(uint64_t target, uint32_t bytes) {
        if (write_end + 16 + bytes > ROOM) {
            noc_async_writes_flushed();
            write_end = 0;
        }
        return claim(memory + ROOM, write_end, target, 16, bytes);
    }

  private:
    static constexpr uint32_t ROOM = 4096, STOPS = 32, LONGEST = 256;
    struct Stop {
        uint32_t from, to, count;
        Converter converter;
    } stops[STOPS];
    uint32_t memory, waiting = 0, read_end = 0, write_end = 0;

    static uint32_t claim(uint32_t base, uint32_t &end, uint32_t far, uint32_t alignment,
                          uint32_t bytes) {
        const uint32_t start = end + (far - base - end) % alignment;
        end = start + bytes;
        return base + start;
    }
};

template <typename To, typename From> constexpr Converter converter_for() {
    if constexpr (is_same<To, From>)
        return copy_words<typename Held<To>::Bits>;
    else
        return convert<To, From>;
}

// The block is complete only after finish_reads.
template <typename Relay, typename From, typename To>
inline void read(Relay &relay, const Tensor<From> &from, uint32_t top, uint32_t left,
                 const Block<To> &to, uint32_t row, uint32_t column, int32_t rows,
                 int32_t columns) {
    relay.read(from, to, {top, left, row, column, rows, columns}, converter_for<To, From>(),
               !is_same<To, From>);
}
template <typename Relay> inline void finish_reads(Relay &relay) { relay.finish(); }

template <typename Relay, typename From, typename To>
inline void write(Relay &relay, const Block<From> &from, uint32_t row, uint32_t column,
                  const Tensor<To> &to, uint32_t top, uint32_t left, int32_t rows,
                  int32_t columns) {
    relay.write(from, to, {top, left, row, column, rows, columns}, converter_for<To, From>(),
                !is_same<To, From>);
}

template <typename Relay, typename T>
__attribute__((noinline)) void store(Relay &relay, const Tensor<T> &to, uint32_t row,
                                     uint32_t column, typename T::Value value) {
    using Bits = typename Held<T>::Bits;
    if (has_failed) return;
    const uint64_t target = to.at(row, column);
    const uint32_t stop = relay.departure(target, sizeof(Bits));
    l1<Bits>(stop) = Held<T>::encode(value);
    noc_async_write(stop, target, sizeof(Bits));
}

template <typename T> __attribute__((noinline)) void transpose_tile(uint32_t tile) {
    using Bits = typename Held<T>::Bits;
    for (uint32_t row = 1; row < SIDE && !has_failed; ++row) {
        for (uint32_t column = 0; column < row; ++column) {
            auto &below = l1<Bits>(tile + position(row, column) * sizeof(Bits));
            auto &above = l1<Bits>(tile + position(column, row) * sizeof(Bits));
            const Bits kept = below;
            below = above;
            above = kept;
        }
    }
}

// Makes up to 16 floats a run of a block float, over zeros, and gives its exponent. Infinity and
// NaN become the largest number.
template <uint32_t WIDTH>
__attribute__((noinline)) uint32_t quantise_run(uint32_t from, uint32_t count, uint32_t to) {
    const auto magnitude_of = [=](uint32_t i) {
        return i < count ? min<uint32_t>(l1<uint32_t>(from + 4 * i) & 0x7fffffff, 0x7f7fffff) : 0;
    };
    uint32_t exponent = 0;
    for (uint32_t i = 0; i < count; ++i) exponent = max(exponent, magnitude_of(i) >> 23);
    for (uint32_t i = 0, byte = 0; i < FACE; ++i) {
        const uint32_t word = magnitude_of(i), shift = exponent - (word >> 23) + 25 - WIDTH;
        uint32_t element = word >> 23 ? shift_rounding((word & 0x7fffff) | 1 << 23, shift) : 0;
        element = min<uint32_t>(element, (1 << (WIDTH - 1)) - 1);
        if (element != 0) element |= l1<uint32_t>(from + 4 * i) >> 31 << (WIDTH - 1);
        byte = (byte | element << 8) >> WIDTH;
        if ((i + 1) * WIDTH % 8 == 0) l1<uint8_t>(to + i * WIDTH / 8) = byte;
    }
    return exponent;
}

// These take the corner of a tile to a place whose column is a multiple of 16.
template <uint32_t WIDTH>
inline void quantise(const Block<f32> &from, const Block<BlockFloat<WIDTH>> &to, uint32_t top,
                     uint32_t left, int32_t rows, int32_t columns) {
    for (int32_t i = 0; i < rows && !has_failed; ++i)
        for (int32_t j = 0; j < columns; j += FACE)
            l1<uint8_t>(to.tile(top + i, left + j) + position(top + i, left + j) / FACE) =
                quantise_run<WIDTH>(from.at(i, j), min<int32_t>(columns - j, FACE),
                                    to.at(top + i, left + j));
}

template <typename Relay, uint32_t WIDTH>
inline void quantise(Relay &relay, const Block<f32> &from, const Tensor<BlockFloat<WIDTH>> &to,
                     uint32_t top, uint32_t left, int32_t rows, int32_t columns) {
    for (int32_t i = 0; i < rows && !has_failed; ++i) {
        for (int32_t j = 0; j < columns; j += FACE) {
            const uint64_t run = to.at(top + i, left + j);
            uint32_t stop = relay.departure(run, to.bytes(FACE));
            const uint32_t exponent =
                quantise_run<WIDTH>(from.at(i, j), min<int32_t>(columns - j, FACE), stop);
            noc_async_write(stop, run, to.bytes(FACE));
            const uint64_t place = to.tile(top + i, left + j) + position(top + i, left + j) / FACE;
            stop = relay.departure(place, 1);
            l1<uint8_t>(stop) = exponent;
            noc_async_write(stop, place, 1);
        }
    }
}

} // namespace tlc
