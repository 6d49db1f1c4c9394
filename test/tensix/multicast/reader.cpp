// Core 0 reads each tile of A for the whole row. Every core reads its own column of B.
#include "api/dataflow/dataflow_api.h"

void kernel_main() {
    constexpr uint32_t a_in = 0, b_in = 1, steps = 5, columns = 3, receivers = columns - 1;
    const auto a = TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(0));
    const auto b = TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(1));
    const uint32_t sender_x = get_common_arg_val<uint32_t>(2), y = get_common_arg_val<uint32_t>(5);
    const uint64_t others = get_noc_multicast_addr(get_common_arg_val<uint32_t>(3), y,
                                                   get_common_arg_val<uint32_t>(4), y, 0);
    const uint32_t column = get_absolute_logical_x();
    auto *ready = reinterpret_cast<volatile tt_l1_ptr uint32_t *>(get_semaphore(0));
    auto *arrived = reinterpret_cast<volatile tt_l1_ptr uint32_t *>(get_semaphore(1));

    for (uint32_t k = 0; k < steps; ++k) {
        cb_reserve_back(a_in, 1);
        const uint32_t tile = get_write_ptr(a_in);
        if (column == 0) {
            noc_async_read_page(k, a, tile);
            noc_async_read_barrier();
            noc_semaphore_wait(ready, receivers);
            noc_semaphore_set(ready, 0);
            noc_async_write_multicast(tile, others | tile, get_tile_size(a_in), receivers, true);
            noc_semaphore_set_multicast(get_semaphore(2), others | get_semaphore(1), receivers);
            noc_async_writes_flushed();
        } else {
            noc_semaphore_set(arrived, INVALID);
            noc_semaphore_inc(get_noc_addr(sender_x, y, get_semaphore(0)), 1);
            noc_semaphore_wait(arrived, VALID);
        }
        cb_push_back(a_in, 1);

        cb_reserve_back(b_in, 1);
        noc_async_read_page(k * columns + column, b, get_write_ptr(b_in));
        noc_async_read_barrier();
        cb_push_back(b_in, 1);
    }
    noc_async_atomic_barrier();
}
