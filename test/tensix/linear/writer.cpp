#include "dataflow_api.h"

void kernel_main() {
    constexpr uint32_t out = 16;
    const uint32_t first = get_arg_val<uint32_t>(0), count = get_arg_val<uint32_t>(1);
    const InterleavedAddrGenFast<true> y = {.bank_base_address = get_arg_val<uint32_t>(2),
                                            .page_size = uint32_t(get_tile_size(out)),
                                            .data_format = get_dataformat(out)};
    for (uint32_t tile = first; tile < first + count; tile++) {
        cb_wait_front(out, 1);
        noc_async_write_tile(tile, y, get_read_ptr(out));
        noc_async_write_barrier();
        cb_pop_front(out, 1);
    }
}
