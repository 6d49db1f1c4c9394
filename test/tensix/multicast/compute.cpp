#include "api/compute/matmul.h"

void kernel_main() {
    constexpr uint32_t a_in = 0, b_in = 1, y_out = 16, steps = 5;
    compute_kernel_hw_startup<SrcOrder::Reverse>(a_in, b_in, y_out);
    matmul_init(a_in, b_in);
    tile_regs_acquire();
    for (uint32_t k = 0; k < steps; ++k) {
        cb_wait_front(a_in, 1);
        cb_wait_front(b_in, 1);
        matmul_tiles(a_in, b_in, 0, 0, 0);
        cb_pop_front(a_in, 1);
        cb_pop_front(b_in, 1);
    }
    tile_regs_commit();
    cb_reserve_back(y_out, 1);
    tile_regs_wait();
    pack_tile(0, y_out);
    tile_regs_release();
    cb_push_back(y_out, 1);
}
