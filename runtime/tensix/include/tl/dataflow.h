// dataflow.h: the data-movement calls that both releases have.
#pragma once

#ifndef TL_NOC_INDEX
#error "dataflow_api.h is for readers and writers, and this is a compute kernel"
#endif

#include "buffers.h"

// Copy from get_noc_addr(MEM_ZEROS_BASE). Unlike a buffer's address, it is no pointer here.
#define MEM_ZEROS_BASE TL_ZEROS_BASE
#define MEM_ZEROS_SIZE TL_ZEROS_SIZE

constexpr uint8_t noc_index = TL_NOC_INDEX;
#define TL_NOC uint8_t noc = noc_index, TL_AT

namespace tl {
constexpr uint8_t buffer_formats[] = {TL_BUFFER_FORMATS};
constexpr uint32_t tile_bytes(DataFormat format) {
    switch (format) {
    case DataFormat::Bfp4_b: return 576;
    case DataFormat::UInt8: return 1024;
    case DataFormat::Bfp8_b: return 1088;
    case DataFormat::Float16_b:
    case DataFormat::UInt16: return 2048;
    default: return 4096;
    }
}
} // namespace tl

constexpr DataFormat get_dataformat(int32_t cb) { return DataFormat(tl::buffer_formats[cb]); }
constexpr int32_t get_tile_size(int32_t cb) { return tl::tile_bytes(get_dataformat(cb)); }

// These may be cast to pointers.
inline uint32_t get_write_ptr(uint32_t cb, TL_AT) { return TL_CALL(write_address, cb); }
inline uint32_t get_read_ptr(uint32_t cb, TL_AT) { return TL_CALL(read_address, cb); }

inline uint64_t get_noc_addr(uint32_t address, TL_NOC) { return TL_CALL(local_address, address); }
inline uint64_t get_noc_addr(uint32_t x, uint32_t y, uint32_t address, TL_NOC) {
    return TL_CALL(core_address, x, y, address);
}

// A transfer's two addresses must be equal modulo 16; for a read of DRAM, modulo 32 on Wormhole and
// 64 on Blackhole.
inline void noc_async_read(uint64_t from, uint32_t to, uint32_t bytes, TL_NOC) {
    TL_CALL(read, from, to, bytes, noc);
}
inline void noc_async_write(uint32_t from, uint64_t to, uint32_t bytes, TL_NOC) {
    TL_CALL(write, from, to, bytes, noc);
}

// For no more than one packet, of NOC_MAX_BURST_SIZE bytes.
#define NOC_MAX_BURST_SIZE TL_PACKET_BYTES
inline void noc_async_read_one_packet(uint64_t from, uint32_t to, uint32_t bytes, TL_NOC) {
    if (bytes > NOC_MAX_BURST_SIZE) TL_CALL(fail, "the transfer is longer than one packet");
    TL_CALL(read, from, to, bytes, noc);
}
inline void noc_async_write_one_packet(uint32_t from, uint64_t to, uint32_t bytes, TL_NOC) {
    if (bytes > NOC_MAX_BURST_SIZE) TL_CALL(fail, "the transfer is longer than one packet");
    TL_CALL(write, from, to, bytes, noc);
}

inline void noc_async_read_barrier(TL_NOC) { TL_CALL(barrier, TL_READS_LANDED, noc); }
inline void noc_async_writes_flushed(TL_NOC) { TL_CALL(barrier, TL_WRITES_SENT, noc); }
inline void noc_async_write_barrier(TL_NOC) { TL_CALL(barrier, TL_WRITES_LANDED, noc); }
inline void noc_async_atomic_barrier(TL_NOC) { TL_CALL(barrier, TL_ATOMICS_LANDED, noc); }
inline void noc_async_full_barrier(TL_NOC) {
    TL_CALL(barrier, TL_READS_LANDED, noc);
    TL_CALL(barrier, TL_WRITES_LANDED, noc);
    TL_CALL(barrier, TL_ATOMICS_LANDED, noc);
}

// The corners are virtual coordinates. NoC 0 starts at the lowest, and NoC 1 at the highest.
inline uint64_t get_noc_multicast_addr(uint32_t x_start, uint32_t y_start, uint32_t x_end,
                                       uint32_t y_end, uint32_t address, TL_NOC) {
    return TL_CALL(multicast_address, x_start, y_start, x_end, y_end, address);
}

// Only the loopback forms write to the sender, and count it in num_dests.
#define TL_MULTICASTS(suffix, loopback)                                                       \
    inline void noc_async_write_multicast##suffix(uint32_t from, uint64_t to, uint32_t bytes, \
                                                  uint32_t num_dests, bool linked = false,    \
                                                  TL_NOC) {                                   \
        TL_CALL(multicast, from, to, bytes, {num_dests, loopback, linked}, noc);              \
    }                                                                                         \
    inline void noc_semaphore_set_multicast##suffix(                                          \
        uint32_t from, uint64_t to, uint32_t num_dests, bool linked = false, TL_NOC) {        \
        TL_CALL(multicast, from, to, 4, {num_dests, loopback, linked}, noc);                  \
    }
TL_MULTICASTS(, false)
TL_MULTICASTS(_loopback_src, true)

constexpr uint32_t INVALID = 0, VALID = 1;

// This may be cast to a pointer.
inline uint32_t get_semaphore(uint32_t id, TL_AT) { return TL_CALL(semaphore_address, id); }
inline void noc_semaphore_set(volatile uint32_t *semaphore, uint32_t value, TL_AT) {
    TL_CALL(semaphore_set, uintptr_t(semaphore), value);
}
inline void noc_semaphore_wait(volatile uint32_t *semaphore, uint32_t value, TL_AT) {
    TL_CALL(semaphore_wait, uintptr_t(semaphore), value, true);
}
inline void noc_semaphore_wait_min(volatile uint32_t *semaphore, uint32_t value, TL_AT) {
    TL_CALL(semaphore_wait, uintptr_t(semaphore), value, false);
}
inline void noc_semaphore_inc(uint64_t to, uint32_t amount, TL_NOC) {
    TL_CALL(increment, to, amount, nullptr, noc);
}
inline void noc_semaphore_set_remote(uint32_t from, uint64_t to, TL_NOC) {
    TL_CALL(write, from, to, 4, noc);
}

// To poll a semaphore, call this before each look: do invalidate_l1_cache(); while (*word < n);
inline void invalidate_l1_cache(TL_AT) { TL_CALL(poll); }

template <bool DRAM> struct InterleavedAddrGen {
    static_assert(DRAM, "the simulator keeps every tensor in DRAM");
    uint32_t bank_base_address;
    const uint32_t page_size;

    uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, TL_NOC) const {
        return TL_CALL(page_address, bank_base_address, page_size, page) + offset;
    }
};

template <bool DRAM> struct InterleavedAddrGenFast {
    static_assert(DRAM, "the simulator keeps every tensor in DRAM");
    uint32_t bank_base_address;
    uint32_t page_size;
    DataFormat data_format; // gives the stride between pages

    uint64_t get_noc_addr(uint32_t page, uint32_t offset = 0, TL_NOC) const {
        return TL_CALL(page_address, bank_base_address, tl::tile_bytes(data_format), page) + offset;
    }
};

template <typename Pages, typename = decltype(&Pages::get_noc_addr)>
inline uint64_t get_noc_addr(uint32_t page, const Pages &pages, uint32_t offset = 0, TL_NOC) {
    return pages.get_noc_addr(page, offset, noc, at);
}

// Each defines a call that moves one whole page.
#define TL_PAGE_READER(name, Pages)                                                       \
    inline void name(uint32_t page, const Pages &pages, uint32_t to, uint32_t offset = 0, \
                     TL_NOC) {                                                            \
        const uint64_t from = pages.get_noc_addr(page, offset, noc, at);                  \
        TL_CALL(read, from, to, pages.page_size, noc);                                    \
    }
#define TL_PAGE_WRITER(name, Pages)                                              \
    inline void name(uint32_t page, const Pages &pages, uint32_t from, TL_NOC) { \
        const uint64_t to = pages.get_noc_addr(page, 0, noc, at);                \
        TL_CALL(write, from, to, pages.page_size, noc);                          \
    }

TL_PAGE_READER(noc_async_read_tile, InterleavedAddrGenFast<true>)
TL_PAGE_WRITER(noc_async_write_tile, InterleavedAddrGenFast<true>)
