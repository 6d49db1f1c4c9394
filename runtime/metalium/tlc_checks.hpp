// tlc_checks.hpp: tells the host of a run-time check that has failed. Written by tlc.
#pragma once

#include "tlc_blocks.hpp"

namespace tlc {

// A thread's own record in the status tensor, and 64 bytes of L1 in which to make it.
struct Report {
    static constexpr uint32_t BYTES = 64, IN_PAGE = 64;
    uint64_t record;
    uint32_t scratch;

    template <typename Accessor>
    Report(const Accessor &status, uint32_t thread, uint32_t scratch)
        : record(status.get_noc_addr(thread / IN_PAGE) + thread % IN_PAGE * BYTES),
          scratch(scratch) {}

    // Only the first failure counts, also where it was in an earlier launch.
    __attribute__((noinline)) void send(const int64_t *words, uint32_t count) const {
        if (has_failed) return;
        has_failed = true;
        noc_async_read(record, scratch, BYTES);
        noc_async_read_barrier();
        if (l1<uint32_t>(scratch) != 0) return;
        for (uint32_t i = 0; i < count; ++i) l1<int64_t>(scratch + 8 * i) = words[i];
        noc_async_write(scratch, record, BYTES);
        noc_async_write_barrier();
    }
};

// `message` counts from 0. The thread goes on, so that the others do not hang.
template <typename... Values>
inline void fail(const Report &report, int message, Values... values) {
    const int64_t words[] = {message + 1, int64_t(values)...};
    report.send(words, 1 + sizeof...(values));
}

inline bool all_is_well() { return !has_failed; }

} // namespace tlc
