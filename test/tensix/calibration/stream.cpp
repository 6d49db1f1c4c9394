// stream.cpp: reads or writes a run of pages as fast as it can, BATCH at a time.
#include "api/dataflow/dataflow_api.h"

void kernel_main() {
    const auto tensor = TensorAccessor(TensorAccessorArgs<0>(), get_arg_val<uint32_t>(0));
    const uint32_t first = get_arg_val<uint32_t>(1), place = get_write_ptr(0);
    for (uint32_t i = 0; i < PAGES; i++) {
        const uint32_t page = first + i * STRIDE, slot = place + i % BATCH * get_tile_size(0);
        if (WRITES)
            noc_async_write_page(page, tensor, slot);
        else
            noc_async_read_page(page, tensor, slot);
        if (i % BATCH == BATCH - 1) noc_async_full_barrier();
    }
    noc_async_full_barrier();
}
