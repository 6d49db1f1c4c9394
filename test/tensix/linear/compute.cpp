// y = relu(x @ w + b), with Metalium 0.59.
#include "compute_kernel_api/bcast.h"
#include "compute_kernel_api/eltwise_unary/relu.h"
#include "compute_kernel_api/matmul.h"

namespace NAMESPACE {
constexpr uint32_t x_in = 0, w_in = 1, b_in = 2, out = 16, product = 24;
constexpr uint32_t k_tiles = get_compile_time_arg_val(0);

static void pack_into(uint32_t cb) {
    tile_regs_commit();
    cb_reserve_back(cb, 1);
    tile_regs_wait();
    pack_tile(0, cb);
    tile_regs_release();
    cb_push_back(cb, 1);
}

void MAIN {
    mm_init(x_in, w_in, product);
    relu_tile_init();
    for (uint32_t left = get_arg_val<uint32_t>(0); left > 0; left--) {
        reconfig_data_format(w_in, x_in);
        mm_init_short(x_in, w_in);
        tile_regs_acquire();
        for (uint32_t k = 0; k < k_tiles; k++) {
            cb_wait_front(x_in, 1);
            cb_wait_front(w_in, 1);
            matmul_tiles(x_in, w_in, 0, 0, 0, false);
            cb_pop_front(x_in, 1);
            cb_pop_front(w_in, 1);
        }
        pack_into(product);

        reconfig_data_format(product, b_in);
        add_bcast_rows_init_short(product, b_in);
        cb_wait_front(product, 1);
        cb_wait_front(b_in, 1);
        tile_regs_acquire();
        add_tiles_bcast_rows(product, b_in, 0, 0, 0);
        relu_tile(0);
        cb_pop_front(product, 1);
        cb_pop_front(b_in, 1);
        pack_into(out);
    }
}
} // namespace NAMESPACE
