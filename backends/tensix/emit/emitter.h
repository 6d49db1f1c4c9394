/* emitter.h: what the files that write a kernel's text share. */
#ifndef TLC_TENSIX_EMITTER_H
#define TLC_TENSIX_EMITTER_H

#include "backends/tensix/emit/emit.h"
#include "backends/tensix/spell.h"

typedef struct {
    Context *cx;
    HostProgram *program;
    const Release *release;
    Speller speller;
    Text body;
    int depth;
    bool shares_code;          /* between the calls of one function */
    bool wants_gap;            /* an empty line before the next one */
    const char *aside;         /* a comment to end the next line */
    Loc cited;                 /* by the last comment on a line of its own */
    size_t word_count;         /* of the runtime arguments so far */
    const char *last_accessor; /* its compile-time arguments end where the next one's start */
} Emitter;

void cpp_line(Emitter *e, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* `owner` is the loop or the `if` whose block it is, or null for a thread's. */
void emit_block(Emitter *e, const Node *block, const Node *owner);
void emit_argument(Emitter *e, const Node *let);

#endif
