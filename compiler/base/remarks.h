/* remarks.h: what the compiler decided and why, for --explain. */
#ifndef TLC_REMARKS_H
#define TLC_REMARKS_H

#include "compiler/base/diagnostics.h"

typedef struct {
    Loc loc;
    const char *rule;
    const char *message; /* starts with a verb: "fused ...", "kept ...", "copied ..." */
    /* If not null, these follow the message. The remarks of one source line that differ only in
     * their item are shown as one, with a list in its place. */
    const char *item, *ending;
} Remark;

typedef struct {
    bool wanted; /* else none is recorded */
    LIST(Remark) list;
} Remarks;

void remark_add(Arena *arena, Remarks *remarks, Loc loc, const char *rule, const char *format, ...)
    __attribute__((format(printf, 5, 6)));
void remark_add_item(Arena *arena, Remarks *remarks, Remark remark);

#endif
