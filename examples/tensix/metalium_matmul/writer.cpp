// writer.cpp: brings in the blocks of B, which the cores of a column share, and stores C.
#include "blocks.hpp"
#include "share.hpp"

template <typename Matrix> static void store_subblock(const Matrix &c, uint32_t corner) {
    cb_wait_front(results, subblock_tiles);
    uint32_t from = get_read_ptr(results);
    for (uint32_t row = 0; row < SUBBLOCK_M; row++)
        for (uint32_t column = 0; column < SUBBLOCK_N; column++, from += get_tile_size(results))
            noc_async_write_page(corner + row * N_TILES + column, c, from);
    noc_async_write_barrier();
    cb_pop_front(results, subblock_tiles);
}

void kernel_main() {
    constexpr auto b_layout = TensorAccessorArgs<0>();
    constexpr auto c_layout = TensorAccessorArgs<b_layout.next_compile_time_args_offset()>();
    const auto b = TensorAccessor(b_layout, get_arg_val<uint32_t>(0));
    const auto c = TensorAccessor(c_layout, get_arg_val<uint32_t>(1));
    const uint32_t top = get_arg_val<uint32_t>(2), left = get_arg_val<uint32_t>(3);
    SharedBlocks<b_blocks, BLOCK_K, BLOCK_N, GRID_HEIGHT - 1> shared(4, 2);

    for (uint32_t row = top; row < top + CORE_M; row += BLOCK_M) {
        for (uint32_t column = left; column < left + CORE_N; column += BLOCK_N) {
            for (uint32_t k = 0; k < k_steps; k++)
                shared.push(b, k * BLOCK_K * N_TILES + column, N_TILES);
            for (uint32_t m = 0; m < BLOCK_M; m += SUBBLOCK_M)
                for (uint32_t n = 0; n < BLOCK_N; n += SUBBLOCK_N)
                    store_subblock(c, (row + m) * N_TILES + column + n);
        }
    }
    noc_async_full_barrier();
}
