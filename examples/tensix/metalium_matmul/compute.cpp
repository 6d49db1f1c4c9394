// compute.cpp: multiplies a subblock at a time in DST. The packer adds up the steps of K in L1, but
// for the last, which starts from their sum so that its result can go straight out.
#include "api/compute/compute_kernel_hw_startup.h"
#include "api/compute/matmul.h"
#include "api/compute/pack.h"
#include "api/compute/reconfig_data_format.h"
#include "api/compute/tile_move_copy.h"
#include "blocks.hpp"

static void start_multiplying() {
    matmul_block_init(a_blocks, b_blocks, false, SUBBLOCK_N, SUBBLOCK_M, BLOCK_K);
}

static void reload_partial_sum() {
    reconfig_data_format_srca(b_blocks, partials);
    copy_init(partials);
    cb_wait_front(partials, subblock_tiles);
    for (uint32_t i = 0; i < subblock_tiles; i++) copy_tile(partials, i, i);
    cb_pop_front(partials, subblock_tiles);
    reconfig_data_format_srca(partials, b_blocks);
    start_multiplying();
}

static void multiply_subblock(uint32_t m, uint32_t n, bool reloads, uint32_t output) {
    tile_regs_acquire();
    if (reloads) reload_partial_sum();
    for (uint32_t k = 0; k < BLOCK_K; k++)
        matmul_block(a_blocks, b_blocks, m * BLOCK_K + k, k * BLOCK_N + n, 0, false, SUBBLOCK_N,
                     SUBBLOCK_M, BLOCK_K);
    tile_regs_commit();

    cb_reserve_back(output, subblock_tiles);
    tile_regs_wait();
    pack_block(0, output, subblock_tiles);
    tile_regs_release();
    cb_push_back(output, subblock_tiles);
}

static void take_step(uint32_t step) {
    const bool last = step == k_steps - 1;
    if (step == 0) pack_reconfig_data_format(results, partials);
    if (last) pack_reconfig_data_format(partials, results);
    if (step <= 1 || last) pack_reconfig_l1_acc(step > 0 && !last);

    cb_wait_front(a_blocks, BLOCK_M * BLOCK_K);
    cb_wait_front(b_blocks, BLOCK_K * BLOCK_N);
    for (uint32_t m = 0; m < BLOCK_M; m += SUBBLOCK_M)
        for (uint32_t n = 0; n < BLOCK_N; n += SUBBLOCK_N)
            multiply_subblock(m, n, last && step > 0, last ? results : partials);
    cb_pop_front(a_blocks, BLOCK_M * BLOCK_K);
    cb_pop_front(b_blocks, BLOCK_K * BLOCK_N);

    // The buffer holds just one block, so the next step packs onto the same pages.
    if (step + 2 < k_steps) {
        cb_wait_front(partials, BLOCK_M * BLOCK_N);
        cb_pop_front(partials, BLOCK_M * BLOCK_N);
    }
}

void kernel_main() {
    compute_kernel_hw_startup<SrcOrder::Reverse>(a_blocks, b_blocks, results);
    start_multiplying();
    for (uint32_t block = 0; block < blocks_down * blocks_across; block++)
        for (uint32_t step = 0; step < k_steps; step++) take_step(step);
}
