/* print_phrase.h: source text under construction, as a graph that is yet to be cut into lines. */
#ifndef TLC_PRINT_PHRASE_H
#define TLC_PRINT_PHRASE_H

#include "compiler/base/names.h"
#include "compiler/ir/ir.h"

/* Loosest first. */
typedef enum {
    BINDS_ANY,
    BINDS_OR,
    BINDS_AND,
    BINDS_COMPARISON,
    BINDS_BIT_OR,
    BINDS_BIT_XOR,
    BINDS_BIT_AND,
    BINDS_SHIFT,
    BINDS_SUM,
    BINDS_REDUCTION,
    BINDS_PRODUCT,
    BINDS_CAST,
    BINDS_UNARY,
    BINDS_ATOM,
} Precedence;

typedef enum {
    PHRASE_PLAIN,
    PHRASE_LITERAL,  /* takes the type that its context asks for */
    PHRASE_COMPUTED, /* a value that may be given a name */
    PHRASE_GUARDED,  /* nothing may move out of it: it is conditional, or sees an index */
    PHRASE_SIDE,     /* the same, and stands in braces of its own */
    PHRASE_CHAINED,  /* the same, after an `else`: it needs braces once it is no longer an `if` */
} PhraseKind;

typedef struct Phrase Phrase;
typedef LIST(Phrase *) Phrases;

/* Equal phrases are one pointer. */
struct Phrase {
    /* With parts, each $ stands for the next, and a line may end at each \n, else a space. */
    const char *form;
    Phrases parts;
    Precedence precedence;
    Precedence first_needs, rest_need; /* a looser part gets brackets */
    PhraseKind kind;
    const Node *variable; /* of a name: the value that it has here */
    const char *hint;     /* what to call it */
    Element element;      /* as the checker will see it */
    unsigned rank;
    unsigned axes; /* a bit for each axis that it is not broadcast along, from the last */

    size_t id, width, depth;
    size_t new_axes;         /* how often it says `new` */
    size_t uses, counted_in; /* for print_share.c */
    Phrase *name;
};

typedef struct {
    Arena *arena;
    NameMap made;
    size_t count;
} Phrasebook;

Phrase *phrase_make(Phrasebook *book, Phrase phrase);
Phrase *phrase_word(Phrasebook *book, const char *text);
/* A form whose parts need no brackets. */
Phrase *phrase_form(Phrasebook *book, const char *form, Phrase *const *parts, size_t count);
/* The parts, with `separator` between them. */
Phrase *phrase_join(Phrasebook *book, const char *separator, Phrases parts);

#define PHRASE_ARGS(...) \
    (Phrase *[]){__VA_ARGS__}, sizeof((Phrase *[]){__VA_ARGS__}) / sizeof(Phrase *)
#define PARTS(...) ((Phrases){PHRASE_ARGS(__VA_ARGS__), 0})

/* What the checker computes these operands in. */
Element promoted_element(Context *cx, const Phrase *a, const Phrase *b);

/* Continues the last line of `out`, which was indented by `indent`. */
void phrase_write(const Phrase *phrase, size_t indent, Text *out);

#endif
