/* roofline.h: the most that this machine can do, measured with the target's own code and threads.
 */
#ifndef TLC_ROOFLINE_H
#define TLC_ROOFLINE_H

#include "compiler/driver/measure/work.h"

/* Both are for one second. */
typedef struct {
    double flops; /* multiply-adds of f32 in registers, as two each */
    double bytes; /* moved by a loop that does nothing else */
} Roofline;

/* The loop reads and writes as much as the work does, so that the same caches serve it. Each roof
 * is the best of the samples that fit in `seconds`. */
bool roofline_measure(Driver *d, const Work *work, double seconds, Roofline *roofline);

#endif
