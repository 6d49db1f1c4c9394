#pragma once

#include <tl/buffers.h>
#include <tl/compute.h>

// A 32-bit word of an awaited page, which all three threads get.
inline uint32_t read_tile_value(uint32_t cb, uint32_t page, uint32_t word, TL_AT) {
    return TL_CALL(read_word, cb, page, word);
}
