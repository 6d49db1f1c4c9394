/* scratch.h: temporary memory that each thread keeps from one call to the next. */
#ifndef TL_SCRATCH_H
#define TL_SCRATCH_H

#include <stdint.h>

/* Null, with no message, when there is no room. A thread may hold several blocks. */
void *tl_scratch_take(int64_t size);
void tl_scratch_give_back(void *memory);

#endif
