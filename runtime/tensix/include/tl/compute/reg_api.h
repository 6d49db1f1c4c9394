#pragma once

#include <tl/compute.h>

inline void tile_regs_acquire(TL_AT) { TL_CALL(dst, TL_ACQUIRE); }
inline void tile_regs_commit(TL_AT) { TL_CALL(dst, TL_COMMIT); }
inline void tile_regs_wait(TL_AT) { TL_CALL(dst, TL_WAIT); }
inline void tile_regs_release(TL_AT) { TL_CALL(dst, TL_RELEASE); }
