/* blame.h: where a target's values part from the interpreter's. */
#ifndef TLC_BLAME_H
#define TLC_BLAME_H

#include "compiler/driver/test/examine.h"

/* For a mismatch: lines that name the first pass and the first place in the source, as far as those
 * can be found. Null only if the search could not be started. */
const char *blame(Driver *d, const Examination *examination, const Finding *finding);

#endif
