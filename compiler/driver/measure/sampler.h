/* sampler.h: notes, many times a second, where each thread is during a timer's calls. */
#ifndef TLC_SAMPLER_H
#define TLC_SAMPLER_H

#include "compiler/driver/measure/timer.h"

typedef enum {
    SIGHTING_CODE,    /* in the compiled code, or in a C function that it called */
    SIGHTING_WAITING, /* for other threads, or for work */
    SIGHTING_RUNTIME, /* in libtl, before or after the compiled code */
} SightingKind;

typedef struct {
    SightingKind kind;
    uintptr_t address; /* of an instruction, as its library's file has it */
} Sighting;

typedef struct {
    LIST(Sighting) all;
    int threads; /* that the calls have started, with the caller's own */
    Samples seconds;
} Sightings;

/* Repeats the call for so long. `entry` is in a shared library, which holds the compiled code. */
bool sampler_run(Timer *timer, PackedEntry *entry, double seconds, Sightings *sightings);

#endif
