/* progress.h: what a long command is at, on standard error. */
#ifndef TLC_PROGRESS_H
#define TLC_PROGRESS_H

#include <stdbool.h>

typedef struct {
    double start, budget;
    int columns; /* of the terminal; 0 for anything else */
    bool has_open_line;
} Progress;

/* A budget of 0 is none. */
Progress progress_start(double budget);
/* One line, after the time so far. On a terminal the next replaces it, unless it `lasts`. */
void progress_show(Progress *progress, bool lasts, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Clears a line that does not last. */
void progress_end(Progress *progress);

#endif
