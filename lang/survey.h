/* survey.h: where the body of a loop reads and writes a tensor that the loop carries. */
#ifndef TLC_LANG_SURVEY_H
#define TLC_LANG_SURVEY_H

#include "lang/flow.h"

typedef enum { ACCESS_READ, ACCESS_WRITE, ACCESS_SUM } AccessKind;

typedef struct {
    Node *first[TL_MAX_RANK], *last[TL_MAX_RANK];
    AccessKind kind;
    bool is_conditional; /* an iteration may not make it */
    Loc loc;
} Access;

typedef LIST(Access) Accesses;

typedef struct {
    Context *cx;
    const Node *type;
    size_t rank;
    Nodes indices; /* the loop's own */
    Nodes inner;   /* those bound in the body, outermost first */
    NodeMap local; /* every variable that the loop defines, but for its own indices */
    Accesses accesses;
    bool has_effects; /* other than checks */
} Survey;

Survey survey_loop(Checker *c, Node *loop, size_t carry);

#endif
