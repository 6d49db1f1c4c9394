/* tuning.h: the files of tlc-tuning(5), which hold answers to the passes' choices. */
#ifndef TLC_TUNING_H
#define TLC_TUNING_H

#include "compiler/driver/driver.h"
#include "compiler/ir/choices.h"
#include "compiler/ir/sx.h"

/* The answers for one entry point on one target. */
typedef struct {
    const char *entry, *target;
    uint32_t line;        /* of the entry point, when it was tuned */
    uint64_t fingerprint; /* of its source */
    Strings given;        /* NAME=VALUE, for its sizes and the options that shaped it */
    Answers answers;
    Loc loc;
    const char *text; /* as it stands in its file, comments included */
} Tuning;
typedef LIST(Tuning) Tunings;

/* tuning_file.c */
bool tunings_read(Driver *d, const char *path, Tunings *tunings);
/* Spells `tuning.text` from the other fields. */
void tuning_spell(Driver *d, Tuning *tuning, const char *comment);
Text tunings_text(Driver *d, Tunings tunings);

/* tuning.c */
/* What a tuning of this function would say of it and of the command line; without answers. */
Tuning tuning_describe(Driver *d, const Program *program, const Node *function);
/* How many of the names that both are given have the same value; -1 if one does not. */
int tunings_agreement(const Tuning *a, const Tuning *b);
/* Hands the answers of --tuning to the passes, with a warning for each that is stale. */
bool tuning_replay(Driver *d, const Program *programs);
/* Once a module is through the passes: warns of each of its answers that none took. */
void tuning_warn_of_unused(Driver *d, const Node *module);

#endif
