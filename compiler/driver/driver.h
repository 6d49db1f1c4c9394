/* driver.h: one invocation of tlc. Throughout the driver, false or null means that the failure has
 * been reported. */
#ifndef TLC_DRIVER_H
#define TLC_DRIVER_H

#include "backends/cpu/machine.h"
#include "compiler/driver/options.h"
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
    Context *cx;
    Arena *arena;
    Options options;
    CpuMachine cpu_machine;
    const void *machine;          /* the target's own */
    LIST(const Source *) sources; /* all that were read */
    Outputs outputs;
    char *temporary_folder;
    bool misused; /* the command line is at fault, not the program or its data */
} Driver;

/* The commands, a file each. */
bool command_compile(Driver *d);
bool command_run(Driver *d);
bool command_check(Driver *d);
bool command_profile(Driver *d);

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
