// buffers.h: circular buffers, for every kind of kernel and both releases.
#pragma once

inline void cb_reserve_back(uint32_t cb, uint32_t pages, TL_AT) { TL_CALL(reserve, cb, pages); }
inline void cb_push_back(uint32_t cb, uint32_t pages, TL_AT) { TL_CALL(push, cb, pages); }
inline void cb_wait_front(uint32_t cb, uint32_t pages, TL_AT) { TL_CALL(wait, cb, pages); }
inline void cb_pop_front(uint32_t cb, uint32_t pages, TL_AT) { TL_CALL(pop, cb, pages); }
