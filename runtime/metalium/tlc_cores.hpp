// tlc_cores.hpp: blocks between any cores, in any order. Written by tlc.
// Include it after dataflow_api.h. Where each core always has the same partners, tlc writes a
// shorter handshake into the kernel itself.
//
// A mover that receives has an *inbox*, which is a run of semaphores. In the first, its landing, it
// says where the block should go. The others have a bit for each core, which it sets on the sender.
#pragma once

#include "tlc_scalars.hpp"

namespace tlc {

inline volatile tt_l1_ptr uint32_t *word(uint32_t address) {
    return reinterpret_cast<volatile tt_l1_ptr uint32_t *>(uintptr_t(address));
}

// The common runtime arguments are the virtual coordinates of each column, and then of each row.
template <uint32_t WIDTH> struct Grid {
    static uint32_t x(uint32_t column) { return get_common_arg_val<uint32_t>(column); }
    static uint32_t y(uint32_t row) { return get_common_arg_val<uint32_t>(WIDTH + row); }
    static uint32_t id(uint32_t column, uint32_t row) { return row * WIDTH + column; }

    static uint64_t address(uint32_t column, uint32_t row, uint32_t local) {
        return get_noc_addr(x(column), y(row), local);
    }
    // Of half-open ranges. On NoC 1 a rectangle starts at its far corner.
    static uint64_t rectangle(uint32_t x0, uint32_t x1, uint32_t y0, uint32_t y1, uint32_t local) {
        if (noc_index == 0)
            return get_noc_multicast_addr(x(x0), y(y0), x(x1 - 1), y(y1 - 1), local);
        return get_noc_multicast_addr(x(x1 - 1), y(y1 - 1), x(x0), y(y0), local);
    }
};

template <typename Grid>
inline uint64_t on_core(Grid, uint32_t column, uint32_t row, uint32_t local) {
    return Grid::address(column, row, local);
}
template <typename Grid>
inline uint64_t on_cores(Grid, uint32_t x0, uint32_t x1, uint32_t y0, uint32_t y1, uint32_t local) {
    return Grid::rectangle(x0, x1, y0, y1, local);
}

constexpr uint32_t BITS_IN_WORD = 30;

inline uint32_t ready_word(uint32_t inbox, uint32_t core) {
    return get_semaphore(inbox + 1 + core / BITS_IN_WORD);
}
constexpr uint32_t ready_bit(uint32_t core) { return 1U << core % BITS_IN_WORD; }

// Asks core (x, y) for a block, and gives the value that the landing has once it is here.
template <typename Grid>
inline uint32_t post(Grid, uint32_t inbox, uint32_t self, uint32_t x, uint32_t y, uint32_t block) {
    const uint32_t distance = block - uint32_t(get_semaphore(0));
    noc_semaphore_set(word(get_semaphore(inbox)), distance);
    noc_semaphore_inc(Grid::address(x, y, ready_word(inbox, self)), ready_bit(self));
    return distance + 1;
}

// Waits until that core asks for a block through one of two inboxes, which may be the same, and
// gives the inbox.
inline uint32_t await_post(uint32_t core, uint32_t inbox, uint32_t other) {
    const uint32_t first = ready_word(inbox, core), second = ready_word(other, core);
    const uint32_t bit = ready_bit(core);
    do invalidate_l1_cache();
    while (!((*word(first) | *word(second)) & bit));
    const bool is_first = *word(first) & bit;
    noc_semaphore_inc(get_noc_addr(is_first ? first : second), -bit);
    noc_async_atomic_barrier();
    return is_first ? inbox : other;
}

// Sends to each core of the ranges, by one multicast if they all want the block in one place.
// `scratch` has 32 bytes for each core.
template <typename Grid>
__attribute__((noinline)) void send(Grid, uint32_t inbox, uint32_t other, uint32_t self, int32_t x0,
                                    int32_t x1, int32_t y0, int32_t y1, uint32_t block,
                                    uint32_t bytes, uint32_t scratch, bool skips_self) {
    const auto for_each_core = [&](auto act) {
        for (int32_t y = y0, n = 0; y < y1; ++y)
            for (int32_t x = x0; x < x1; ++x)
                if (!skips_self || Grid::id(x, y) != self) act(x, y, scratch + 32 * n++);
    };
    uint32_t count = 0;
    bool holds_self = false, agree = true;
    for_each_core([&](uint32_t x, uint32_t y, uint32_t note) {
        const uint32_t landing = get_semaphore(await_post(Grid::id(x, y), inbox, other));
        noc_async_read(Grid::address(x, y, landing), note, sizeof(uint32_t));
        *word(note + 16) = landing;
        holds_self |= Grid::id(x, y) == self;
        ++count;
    });
    noc_async_read_barrier();
    for_each_core(
        [&](uint32_t, uint32_t, uint32_t note) { agree &= *word(note) == *word(scratch); });

    const uint32_t base = get_semaphore(0);
    if (count > 1 && agree) {
        const uint64_t all = Grid::rectangle(x0, x1, y0, y1, base + *word(scratch));
        if (holds_self)
            noc_async_write_multicast_loopback_src(block, all, bytes, count);
        else
            noc_async_write_multicast(block, all, bytes, count);
    } else {
        for_each_core([&](uint32_t x, uint32_t y, uint32_t note) {
            noc_async_write(block, Grid::address(x, y, base + *word(note)), bytes);
        });
    }
    noc_async_write_barrier();
    for_each_core([&](uint32_t x, uint32_t y, uint32_t note) {
        noc_semaphore_inc(Grid::address(x, y, *word(note + 16)), 1);
    });
}

} // namespace tlc
