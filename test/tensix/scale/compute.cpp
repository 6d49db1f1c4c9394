// result = x * s, with Metalium 0.81.
#include "api/compute/common.h"
#include "api/compute/eltwise_unary/binop_with_scalar.h"
#include "api/compute/tile_move_copy.h"

void kernel_main() {
    constexpr uint32_t x_in = 0, out = 16;
    compute_kernel_hw_startup(x_in, out);
    copy_init(x_in);
    binop_with_scalar_tile_init();
    for (uint32_t left = get_arg_val<uint32_t>(0); left > 0; left--) {
        cb_wait_front(x_in, 1);
        tile_regs_acquire();
        copy_tile(x_in, 0, 0);
        mul_unary_tile(0, get_arg_val<uint32_t>(1));
        tile_regs_commit();
        cb_pop_front(x_in, 1);

        cb_reserve_back(out, 1);
        tile_regs_wait();
        pack_tile(0, out);
        tile_regs_release();
        cb_push_back(out, 1);
    }
}
