#include "api/dataflow/dataflow_api.h"

void kernel_main() {
    constexpr uint32_t x_in = tt::CBIndex::c_0;
    constexpr auto layout = TensorAccessorArgs<0>();
    const auto x = TensorAccessor(layout, get_arg_val<uint32_t>(0));
    const uint32_t first = get_arg_val<uint32_t>(1), count = get_arg_val<uint32_t>(2);
    for (uint32_t tile = first; tile < first + count; tile++) {
        cb_reserve_back(x_in, 1);
        noc_async_read_page(tile, x, get_write_ptr(x_in));
        noc_async_read_barrier();
        cb_push_back(x_in, 1);
    }
}
