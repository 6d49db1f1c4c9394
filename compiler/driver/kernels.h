/* kernels.h: what the driver does about a program's kernels before any back end sees them. */
#ifndef TLC_DRIVER_KERNELS_H
#define TLC_DRIVER_KERNELS_H

#include "compiler/driver/call.h"

/* Refuses what only Tensix and the interpreter have: kernels and block floats. */
bool kernels_absent(Driver *d, Node *module);

#endif
