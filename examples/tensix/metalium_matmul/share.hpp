// share.hpp: one core of a row or a column reads a block from DRAM, and multicasts it to the rest.
#pragma once

#include "api/dataflow/dataflow_api.h"

template <uint32_t buffer, uint32_t rows, uint32_t columns, uint32_t receivers> class SharedBlocks {
  public:
    // Takes seven runtime arguments: whether this core sends, and the virtual coordinates of the
    // sender, the first receiver and the last. Takes two semaphores.
    SharedBlocks(uint32_t first_argument, uint32_t first_semaphore)
        : sends(get_arg_val<uint32_t>(first_argument)), sender(core_at(first_argument + 1)),
          first(core_at(first_argument + (noc_index == 0 ? 3 : 5))),
          last(core_at(first_argument + (noc_index == 0 ? 5 : 3))),
          ready(get_semaphore(first_semaphore)), arrived(get_semaphore(first_semaphore + 1)) {
        if (sends) noc_semaphore_set(word(arrived), VALID);
    }

    // Pushes the block whose first tile is page `corner` of a matrix that is `stride` tiles wide.
    template <typename Matrix> void push(const Matrix &matrix, uint32_t corner, uint32_t stride) {
        cb_reserve_back(buffer, rows * columns);
        if (sends) {
            read(matrix, corner, stride);
            if (receivers > 0) send();
        } else {
            receive();
        }
        cb_push_back(buffer, rows * columns);
    }

  private:
    struct Core {
        uint32_t x, y;
    };

    static Core core_at(uint32_t argument) {
        return {get_arg_val<uint32_t>(argument), get_arg_val<uint32_t>(argument + 1)};
    }

    static volatile tt_l1_ptr uint32_t *word(uint32_t address) {
        return reinterpret_cast<volatile tt_l1_ptr uint32_t *>(address);
    }

    uint64_t on_receivers(uint32_t address) const {
        return get_noc_multicast_addr(first.x, first.y, last.x, last.y, address);
    }

    template <typename Matrix> void read(const Matrix &matrix, uint32_t corner, uint32_t stride) {
        uint32_t to = get_write_ptr(buffer);
        for (uint32_t row = 0; row < rows; row++)
            for (uint32_t column = 0; column < columns; column++, to += get_tile_size(buffer))
                noc_async_read_page(corner + row * stride + column, matrix, to);
        noc_async_read_barrier();
    }

    // The flag takes the same route as the data, so it cannot arrive first.
    void send() {
        const uint32_t block = get_write_ptr(buffer);
        noc_semaphore_wait(word(ready), receivers);
        noc_semaphore_set(word(ready), 0);
        noc_async_write_multicast(block, on_receivers(block),
                                  rows * columns * get_tile_size(buffer), receivers);
        noc_semaphore_set_multicast(arrived, on_receivers(arrived), receivers);
        noc_async_writes_flushed();
    }

    void receive() {
        noc_semaphore_set(word(arrived), INVALID);
        noc_semaphore_inc(get_noc_addr(sender.x, sender.y, ready), 1);
        noc_semaphore_wait(word(arrived), VALID);
    }

    const bool sends;
    const Core sender, first, last;
    const uint32_t ready, arrived;
};
