#include "api/dataflow/dataflow_api.h"

void kernel_main() {
    constexpr uint32_t out = tt::CBIndex::c_16;
    const auto result =
        TensorAccessor(TensorAccessorArgs<0>(), get_arg_val<uint32_t>(0), get_tile_size(out));
    const uint32_t first = get_arg_val<uint32_t>(1), count = get_arg_val<uint32_t>(2);
    for (uint32_t tile = first; tile < first + count; tile++) {
        cb_wait_front(out, 1);
        noc_async_write_page(tile, result, get_read_ptr(out));
        noc_async_writes_flushed();
        cb_pop_front(out, 1);
    }
    noc_async_write_barrier();
}
