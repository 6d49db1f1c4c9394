/* option_table.h: every option, for the parser and for --help. */
#ifndef TLC_OPTION_TABLE_H
#define TLC_OPTION_TABLE_H

#include "compiler/driver/options.h"

typedef enum {
    OPTION_TEXT, /* is stored as it is, at `field` */
    OPTION_LIST, /* may be repeated; joins the Strings at `field` */
    OPTION_TARGET,
    OPTION_DEFINE,
    OPTION_THREADS,
    OPTION_SEED,
} OptionKind;

typedef struct {
    const char *brief, *full; /* either may be null; both end the table */
    const char *value;        /* what --help calls it; null for a flag */
    OptionKind kind;
    size_t field;
    unsigned commands, targets;
    const char *help;
} Option;

extern const Option option_table[];

#endif
