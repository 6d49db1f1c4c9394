/* driver.h: one invocation of tlc. Throughout the driver, false or null means that the failure has
 * been reported.
 *
 * Each command is a file beside this one, or a folder of its name; `measure` has `bench`, and
 * `profile` for CPUs. They share cli/ for the command line, pipeline/ for going from files to
 * lowered IR, call/ for running that, and files/ for what is written. */
#ifndef TLC_DRIVER_H
#define TLC_DRIVER_H

#include "backends/cpu/machine.h"
#include "compiler/driver/cli/options.h"
#include "runtime/os/os.h"

/* What the command will leave behind. Nothing is visible before outputs_commit. */
typedef struct {
    Text printed;
    Strings folders;
    OutputFiles files;
    Strings stale; /* files to remove */
    tl_os_outputs *staged;
} Outputs;

typedef struct {
    const char *name;
    double seconds;
} Spell;
typedef LIST(Spell) Spells;

/* See activity.h. */
typedef struct {
    Spells spells;
    const char *current;
    double since;
    const char *advice; /* for a fault in tlc */
} Activities;

typedef struct {
    Context *cx;
    Arena *arena;
    Options options;
    LIST(CpuVariant) cpus;        /* see cpus.h */
    CpuMachine cpu_machine;       /* the one that the passes are lowering for */
    const void *machine;          /* the target's own */
    LIST(const Source *) sources; /* all that were read */
    Outputs outputs;
    Activities activities;
    struct Dump *dump; /* see dump.h */
    char *temporary_folder;
    bool misused;     /* the command line is at fault, not the program or its data */
    bool is_at_fault; /* tlc itself is, as another process found */
} Driver;

/* Each reports an error and is false. */
#define FAIL(d, loc, ...) (diag_error(&(d)->cx->diagnostics, loc, __VA_ARGS__), false)
#define FAIL_USAGE(d, ...) ((d)->misused = true, FAIL(d, (Loc){0}, __VA_ARGS__))

/* Takes a status of libtl's, and reports its message if it is a failure. */
bool runtime_ok(Driver *d, int status);
/* The same for a call of compiled code, whose message may start with a place in the sources. */
bool call_ok(Driver *d, int status);
/* Keeps a file's text, to quote it in errors. */
const Source *add_source(Driver *d, const char *path, const char *bytes, size_t size);
/* Prints the diagnostics so far, and forgets them. */
void flush_diagnostics(Driver *d);
/* The place that is a whole file. */
Loc file_loc(Driver *d, const char *path);

#endif
