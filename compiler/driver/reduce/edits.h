/* edits.h: ways to make a syntax tree simpler. They need not keep its meaning, nor leave it valid.
 */
#ifndef TLC_EDITS_H
#define TLC_EDITS_H

#include "lang/lang.h"

/* The boldest first. */
typedef enum {
    EDIT_DECLARATIONS,
    EDIT_ENDINGS,    /* a function returns one of its values early */
    EDIT_PARAMETERS, /* a value becomes a parameter */
    EDIT_STATEMENTS,
    EDIT_PARTS, /* hints, types, parameters and items go */
    EDIT_EXPRESSIONS,
    EDIT_KINDS
} EditKind;

typedef struct {
    Context *cx;
    NameMap types; /* from "FUNCTION VALUE" to a type, as source, for EDIT_PARAMETERS */
} Reviser;

/* Every node, parents first; each with the function that holds it, or null. */
typedef struct {
    Node *node, *function;
} Site;
typedef LIST(Site) Sites;

Sites sites_of(Arena *arena, Node *file);
/* What might stand in place of the site's node. */
Nodes edits_at(const Reviser *reviser, EditKind kind, Site site);
Node *syntax_replace(Context *cx, Node *root, const Node *from, Node *to);

/* One file, with the declarations of all that it imports. */
Node *syntax_flatten(Context *cx, Node *file);
/* The file with a constant or a type in place of each -D. Null if one has no such spelling. */
Node *syntax_with_defines(Context *cx, Node *file, const Define *defines, size_t count);

#endif
