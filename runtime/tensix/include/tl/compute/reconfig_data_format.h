#pragma once

#include <tl/compute.h>

// The forms with an old buffer do nothing if it has the format of the new one.
inline void reconfig_data_format_srca(uint32_t cb, TL_AT) { TL_CALL(configure, TL_SRC_A, cb); }
inline void reconfig_data_format_srca(uint32_t old_cb, uint32_t new_cb, TL_AT) {
    TL_CALL(reconfigure, TL_SRC_A, old_cb, new_cb);
}
inline void reconfig_data_format_srcb(uint32_t cb, TL_AT) { TL_CALL(configure, TL_SRC_B, cb); }
inline void reconfig_data_format_srcb(uint32_t old_cb, uint32_t new_cb, TL_AT) {
    TL_CALL(reconfigure, TL_SRC_B, old_cb, new_cb);
}
