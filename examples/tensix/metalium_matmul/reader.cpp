// reader.cpp: brings in the blocks of A, which the cores of a row share.
#include "blocks.hpp"
#include "share.hpp"

void kernel_main() {
    const auto a = TensorAccessor(TensorAccessorArgs<0>(), get_arg_val<uint32_t>(0));
    const uint32_t top = get_arg_val<uint32_t>(1);
    SharedBlocks<a_blocks, BLOCK_M, BLOCK_K, GRID_WIDTH - 1> shared(2, 0);

    for (uint32_t down = 0; down < blocks_down; down++)
        for (uint32_t across = 0; across < blocks_across; across++)
            for (uint32_t k = 0; k < k_steps; k++)
                shared.push(a, (top + down * BLOCK_M) * K_TILES + k * BLOCK_K, K_TILES);
    noc_async_full_barrier();
}
