/* option_table.h: every option, for the parser and for --help. */
#ifndef TLC_OPTION_TABLE_H
#define TLC_OPTION_TABLE_H

#include "compiler/driver/cli/options.h"

typedef enum {
    OPTION_TEXT,  /* is stored as it is, at `field` */
    OPTION_LIST,  /* may be repeated; joins the Strings at `field` */
    OPTION_OTHER, /* is read with option_value */
    OPTION_TARGET,
    OPTION_DEFINE,
    OPTION_THREADS,
    OPTION_SEED,
    OPTION_SIZES,
    OPTION_SECONDS, /* these two are doubles, at `field` */
    OPTION_SHARE,
} OptionKind;

typedef struct Option {
    const char *brief, *full; /* either may be null; both end the table */
    const char *value;        /* what --help calls it; null for a flag */
    OptionKind kind;
    size_t field;
    unsigned commands, targets;
    const char *help;
} Option;

extern const Option option_table[];

#endif
