/* remarks.h: what the compiler decided and why, for --explain. */
#ifndef TLC_REMARKS_H
#define TLC_REMARKS_H

#include "compiler/base/diagnostics.h"

typedef struct {
    Loc loc;
    const char *rule;
    const char *message; /* starts with a verb: "fused ...", "kept ...", "copied ..." */
} Remark;

typedef struct {
    bool wanted; /* else none is recorded */
    LIST(Remark) list;
} Remarks;

void remark_add(Arena *arena, Remarks *remarks, Loc loc, const char *rule, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

#endif
