// blocks.hpp: how the product is cut up, in tiles. describe.py gives the sizes as macros.
#pragma once

#include <stdint.h>

constexpr uint32_t a_blocks = 0, b_blocks = 1, results = 16, partials = 24; // circular buffers

// A core makes CORE_M by CORE_N tiles of C, a block at a time, and a block a subblock at a time.
constexpr uint32_t blocks_down = CORE_M / BLOCK_M, blocks_across = CORE_N / BLOCK_N;
constexpr uint32_t k_steps = K_TILES / BLOCK_K;
constexpr uint32_t subblock_tiles = SUBBLOCK_M * SUBBLOCK_N;
