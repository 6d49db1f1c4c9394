/* timer.h: times the same call over and over. */
#ifndef TLC_TIMER_H
#define TLC_TIMER_H

#include "compiler/driver/call/execute.h"

#include <stdatomic.h>

/* Every call starts from the given arguments, and writes its results to the same memory. */
typedef struct {
    Driver *d;
    const Call *given;
    Call call;
    void **arguments;
    bool needs_reset; /* between calls, which are then timed one by one */
    bool has_results;
    int64_t batch;          /* calls in a sample */
    atomic_bool is_calling; /* for a profiler's signal handler */
} Timer;

/* Makes a few calls, which warm the caches and start the threads. Closing is due either way. */
bool timer_open(Timer *timer, Driver *d, const Call *given, PackedEntry *entry);
/* The seconds that one call takes, as a mean over a batch. */
bool timer_sample(Timer *timer, PackedEntry *entry, double *seconds);
void timer_close(Timer *timer);

typedef LIST(double) Samples;
/* Samples until the time is up, and at least three times. What the calls print is dropped. */
bool timer_sample_for(Timer *timer, PackedEntry *entry, double seconds, Samples *samples);
/* Sorts them. `share` is 0.5 for the median. */
double samples_quantile(Samples samples, double share);

#endif
