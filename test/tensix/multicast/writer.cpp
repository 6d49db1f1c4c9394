#include "api/dataflow/dataflow_api.h"
#include "api/debug/dprint.h"

void kernel_main() {
    constexpr uint32_t y_out = 16;
    const auto y = TensorAccessor(TensorAccessorArgs<0>(), get_arg_val<uint32_t>(0));
    cb_wait_front(y_out, 1);
    noc_async_write_page(get_absolute_logical_x(), y, get_read_ptr(y_out));
    noc_async_write_barrier();
    cb_pop_front(y_out, 1);
    DPRINT("stored column {}\n", get_absolute_logical_x());
}
