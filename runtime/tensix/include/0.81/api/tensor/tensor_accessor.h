#pragma once

#include <tl/dataflow.h>

template <size_t FIRST> struct TensorAccessorArgs {
    static_assert(get_compile_time_arg_val(FIRST) == 2,
                  "no accessor of program.json starts at this compile-time argument");
    static constexpr uint32_t AlignedPageSize = get_compile_time_arg_val(FIRST + 1);

    static constexpr uint32_t num_compile_time_args() { return 2; }
    static constexpr uint32_t next_compile_time_args_offset() {
        return FIRST + num_compile_time_args();
    }
};

template <typename Layout> struct TensorAccessor : InterleavedAddrGen<true> {
    TensorAccessor(const Layout &, size_t base, uint32_t page_bytes = Layout::AlignedPageSize)
        : InterleavedAddrGen<true>{uint32_t(base), page_bytes} {}
};
