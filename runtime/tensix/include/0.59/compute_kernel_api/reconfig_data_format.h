#pragma once

#include <tl/compute/reconfig_data_format.h>

inline void reconfig_data_format(uint32_t a, uint32_t b, TL_AT) {
    TL_CALL(configure, TL_SRC_A, a);
    TL_CALL(configure, TL_SRC_B, b);
}
inline void reconfig_data_format(uint32_t old_a, uint32_t a, uint32_t old_b, uint32_t b, TL_AT) {
    TL_CALL(reconfigure, TL_SRC_A, old_a, a);
    TL_CALL(reconfigure, TL_SRC_B, old_b, b);
}
