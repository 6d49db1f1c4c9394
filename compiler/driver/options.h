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
    COMMAND_PROFILE = 8
} Command;
typedef enum { TARGET_CPU = 1, TARGET_C = 2, TARGET_TENSIX = 4, TARGET_REF = 8 } Target;

/* NAME=VALUE or --NAME VALUE, for a parameter of the entry point. */
typedef struct {
    const char *name;
    const char *value; /* null where --NAME ends the command line */
    bool dashed;
} Argument;

/* An option that was not given is null or 0. A flag that was given holds its own spelling. */
typedef struct {
    Command command;
    Target target;
    bool names_target; /* with -t */
    Strings files, import_folders, links, skipped;
    Strings imported; /* the files that the sources turned out to import */
    LIST(Define) defines;
    LIST(Argument) arguments;
    int threads;
    uint64_t seed;
    const char *output, *entry, *prefix;
    const char *dependencies, *dependency_file, *phony_dependencies;
    const char *emit, *after, *dump_folder, *list_passes, *explain;
    const char *cpu, *triple;
    const char *chip, *cores, *metalium;
    const char *in, *out, *stats;
    const char *trace, *html;
    const char *help, *version;
} Options;

/* Reports the first thing that is wrong. */
bool options_parse(Context *cx, int count, char *const *words, Options *options);
void options_help(Text *out);
/* Offers each long option, without its dashes. */
void options_suggest(Suggestion *suggestion);

static inline bool makes_a_call(const Options *options) {
    return options->command == COMMAND_RUN || options->command == COMMAND_PROFILE;
}
bool emits_source(const Options *options);
const char *target_name(Target target);
/* Without regard to case. */
bool has_suffix(const char *path, const char *suffix);
/* "; did you mean 'PREFIXbest'?", or nothing. */
const char *did_you_mean(Context *cx, const Suggestion *suggestion, const char *prefix);

#endif
