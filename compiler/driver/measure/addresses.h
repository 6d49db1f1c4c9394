/* addresses.h: the lines of source that a library's instructions came from. */
#ifndef TLC_ADDRESSES_H
#define TLC_ADDRESSES_H

#include "compiler/driver/driver.h"

/* Fills `places`, which has room for one for each address; some have no source. */
bool addresses_locate(Driver *d, const char *library, const uintptr_t *addresses, size_t count,
                      Loc *places);

#endif
