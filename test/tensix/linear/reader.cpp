// For each output tile: a row of x's tiles, a column of w's, and a tile of b.
#include "dataflow_api.h"

constexpr uint32_t x_in = 0, w_in = 1, b_in = 2;
constexpr uint32_t k_size = get_compile_time_arg_val(0), n_tiles = get_compile_time_arg_val(1);
constexpr uint32_t k_tiles = (k_size + 31) / 32;

// Reads one tile. A bf16 tile is zeroed outside its first `rows` and `columns`.
static void fetch(uint32_t cb, uint32_t base, uint32_t tile, uint32_t rows, uint32_t columns) {
    const InterleavedAddrGenFast<true> tensor = {.bank_base_address = base,
                                                 .page_size = uint32_t(get_tile_size(cb)),
                                                 .data_format = get_dataformat(cb)};
    cb_reserve_back(cb, 1);
    noc_async_read_tile(tile, tensor, get_write_ptr(cb));
    noc_async_read_barrier();
    auto *elements = reinterpret_cast<volatile tt_l1_ptr uint16_t *>(get_write_ptr(cb));
    for (uint32_t r = 0; r < 32; r++)
        for (uint32_t c = r < rows ? columns : 0; c < 32; c++)
            elements[512 * (r / 16) + 256 * (c / 16) + 16 * (r % 16) + c % 16] = 0;
    cb_push_back(cb, 1);
}

void kernel_main() {
    const uint32_t first = get_arg_val<uint32_t>(0), count = get_arg_val<uint32_t>(1);
    const uint32_t x = get_arg_val<uint32_t>(2), w = get_arg_val<uint32_t>(3);
    for (uint32_t tile = first; tile < first + count; tile++) {
        const uint32_t m = tile / n_tiles, n = tile % n_tiles;
        for (uint32_t k = 0; k < k_tiles; k++) {
            fetch(x_in, x, m * k_tiles + k, 32, k_size - 32 * k);
            fetch(w_in, w, k * n_tiles + n, k_size - 32 * k, 32);
        }
        fetch(b_in, get_arg_val<uint32_t>(4), n, 32, 32);
    }
}
