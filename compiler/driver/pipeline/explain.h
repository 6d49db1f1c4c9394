/* explain.h: shows the remarks that --explain asked for. */
#ifndef TLC_EXPLAIN_H
#define TLC_EXPLAIN_H

#include "compiler/driver/driver.h"

/* In the order of the source and without repeats. They go to standard output, unless that is for
 * the results of a run or for --emit. */
void explain_remarks(Driver *d);

#endif
