/* kernels.h: what the driver does about a program's kernels before any back end sees them. */
#ifndef TLC_DRIVER_KERNELS_H
#define TLC_DRIVER_KERNELS_H

#include "compiler/driver/call/call.h"

/* Refuses what only Tensix and the interpreter have: kernels and block floats. */
bool kernels_absent(Driver *d, Node *module);

/* Whether a function has either. */
bool needs_tensix(Driver *d, Node *function);
/* Runs the function's kernels without their arithmetic. `call` may be null, or lack values. Only
 * `tlc check` mentions a run that could not decide. */
bool kernels_rehearse(Driver *d, Level level, Node *function, const Call *call);

#endif
