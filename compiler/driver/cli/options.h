/* options.h: the command line, as data. */
#ifndef TLC_OPTIONS_H
#define TLC_OPTIONS_H

#include "lang/lang.h"

#define TLC_VERSION "0.1.0"

/* Both are bits, so that an option can name the set that it applies to. */
typedef enum {
    COMMAND_COMPILE = 1,
    COMMAND_RUN = 2,
    COMMAND_CHECK = 4,
    COMMAND_PROFILE = 8,
    COMMAND_BENCH = 16,
    COMMAND_TUNE = 32,
    COMMAND_TEST = 64,
    COMMAND_REDUCE = 128,
    COMMAND_FMT = 256,
    COMMAND_LSP = 512,
} Command;
typedef enum { TARGET_CPU = 1, TARGET_C = 2, TARGET_TENSIX = 4, TARGET_REF = 8 } Target;
enum {
    TARGETS_ALL = TARGET_CPU | TARGET_C | TARGET_TENSIX | TARGET_REF,
    /* These call one entry point, with arguments from the command line. */
    COMMANDS_THAT_CALL =
        COMMAND_RUN | COMMAND_PROFILE | COMMAND_BENCH | COMMAND_TUNE | COMMAND_REDUCE,
};

/* NAME=VALUE or --NAME VALUE, for a parameter of the entry point. */
typedef struct {
    const char *name;
    const char *value; /* null where --NAME ends the command line */
    bool dashed;
} Argument;

/* From --sizes. */
typedef struct {
    const char *name;
    int64_t value;
} GivenSize;
typedef LIST(GivenSize) GivenSizes;

typedef struct {
    const struct Option *option;
    const char *value;
} GivenOption;

/* An option that was not given is null or 0. A flag that was given holds its own spelling. */
typedef struct {
    Command command;
    Target target;
    bool names_target; /* with -t */
    Strings files, import_folders, links, skipped, tunings;
    Strings imported; /* the files that the sources turned out to import */
    LIST(Define) defines;
    LIST(Argument) arguments;
    GivenSizes sizes;
    double budget, timeout, tolerance;
    int threads;
    uint64_t seed;
    const char *output, *entry, *prefix, *packed;
    const char *dependencies, *dependency_file, *phony_dependencies, *plain_dependencies;
    const char *emit, *after, *dump_folder, *list_passes, *explain;
    const char *cpu, *triple;
    const char *chip, *cores, *metalium;
    const char *in, *out, *stats;
    const char *trace, *html;
    const char *help, *version;
    LIST(GivenOption) given;
} Options;

/* Reports the first thing that is wrong. */
bool options_parse(Context *cx, int count, char *const *words, Options *options);
/* After a failure: points out what a web page or a script from Windows may have put in the words.
 */
void options_note_pasted(Context *cx, int count, char *const *words, bool is_misused);
/* The last value of the option with this spelling, the long one if it has two; null if it was not
 * given. An option that only one command reads needs no field. */
const char *option_value(const Options *options, const char *name);
/* The option with this long name, which is without its dashes; or null. */
const struct Option *option_named(const char *name);
/* Offers each long option, without its dashes. */
void options_suggest(Suggestion *suggestion);

static inline bool makes_a_call(const Options *options) {
    return (options->command & COMMANDS_THAT_CALL) != 0;
}
bool emits_json(const Options *options);
bool emits_source(const Options *options);
const char *target_name(Target target);
/* "; did you mean 'PREFIXbest'?", or nothing. */
const char *did_you_mean(Context *cx, const Suggestion *suggestion, const char *prefix);

#endif
