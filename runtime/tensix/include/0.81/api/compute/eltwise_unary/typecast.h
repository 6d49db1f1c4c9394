#pragma once

#include <tl/compute.h>

template <uint32_t from, uint32_t to> inline void typecast_tile_init(TL_AT) {
    TL_CALL(sfpu_init, TL_FIRST_TYPECAST + 256 * from + to);
}

// The template arguments are DataFormat values.
template <uint32_t from, uint32_t to> inline void typecast_tile(uint32_t idst, TL_AT) {
    static_assert(tl::is_format(from) && tl::is_format(to) && from != to,
                  "the simulator casts between Float32, Float16_b and Int32");
    TL_SFPU(tl::typecast(from, to), TL_FIRST_TYPECAST + 256 * from + to, idst, {idst});
}
