/* spell.h: names, text and scalar expressions in C++. */
#ifndef TLC_TENSIX_SPELL_H
#define TLC_TENSIX_SPELL_H

#include "backends/tensix/passes.h"
#include "compiler/base/names.h"

/* The names of one C++ scope and those around it. */
typedef struct {
    Context *cx;
    NodeMap names; /* of variables */
    NameMap taken; /* to a flag: whether it still is */
    LIST(bool *) declared;
    bool uses_scalars; /* tlc_scalars.hpp */
} Speller;

/* A name for the variable, made from its own. It ends in `suffix`, which keeps the user's names
 * from C++'s and Metalium's. */
const char *cpp_declare(Speller *speller, const Node *variable, const char *suffix);
void reserve_name(Speller *speller, const char *name);
/* Frees the names declared since speller->declared had this count. */
void close_scope(Speller *speller, size_t mark);

const char *cpp_expression(Speller *speller, Node *value);
/* The same, in brackets unless it can stand beside a comparison. */
const char *cpp_operand(Speller *speller, Node *value);
/* Of a `do` or an `invoke`. */
const char *cpp_call(Speller *speller, const Node *call);
/* Of a variable for the value. An i64 gets int32_t, unless it needs more. */
const char *scalar_type(Context *cx, Node *value);
/* The type of tlc_scalars.hpp, such as tlc::bf16. */
const char *cpp_element(Context *cx, Element element);

/* Letters, digits and single underscores, starting with a letter. */
const char *cpp_identifier(Context *cx, const char *text);
/* A string literal of C++, and one of JSON. */
const char *cpp_string(Context *cx, const char *text);
const char *json_string(Context *cx, const char *text);
/* FILE:LINE, without folders, and safe in a comment. Null for no place. */
const char *citation(Context *cx, Loc loc);

#endif
