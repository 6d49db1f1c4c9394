/* activity.h: what tlc is doing, for --time-passes and for the message if it crashes. */
#ifndef TLC_ACTIVITY_H
#define TLC_ACTIVITY_H

#include "compiler/driver/driver.h"

#define ACTIVITY_EMIT "emit"
/* In each message about a crash or an internal error. */
#define OWN_FAULT "this is a fault in tlc"

/* Ends the one before. Spells of one name add up. */
void activity_begin(Driver *d, const char *name);
/* The user's program is about to run, which is no part of compiling. */
void activity_begin_call(Driver *d);
void activity_end(Driver *d);
double activity_seconds(const Driver *d, const char *name);
/* For --time-passes. */
void activity_print_times(Driver *d);

/* Makes a crash, like any internal error, say where it happened and how to report it. */
void activity_watch_for_crashes(Driver *d);

#endif
