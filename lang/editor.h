/* editor.h: what an editor asks of the front end, about source that may be half written. */
#ifndef TLC_LANG_EDITOR_H
#define TLC_LANG_EDITOR_H

#include "compiler/ir/ir.h"

/* repair.c */

/* A declaration that was parsed without some of its lines, or left out. */
typedef struct {
    const Source *source;
    uint32_t first_line, last_line;
    const char *name;
} Wound;

typedef struct {
    LIST(Wound) wounds;
    bool lacks_import;
} Damage;

/* Reports what lang_parse does, but gives a file all the same. */
Node *lang_parse_unfinished(Context *cx, const Source *source, Damage *damage);

/* resolve.c */

typedef enum {
    SYMBOL_FUNCTION,
    SYMBOL_STRUCT,
    SYMBOL_TYPE,
    SYMBOL_CONSTANT,
    SYMBOL_VARIABLE,
    SYMBOL_PARAMETER,
    SYMBOL_SIZE,
    SYMBOL_INDEX,
    SYMBOL_FIELD,
} SymbolKind;

/* Two with one place are the same. */
typedef struct Symbol {
    SymbolKind kind;
    const Node *syntax; /* has its name and its place */
    const Node *owner;  /* the top-level declaration that holds it, or is it */
    Loc first, last;    /* where a local one can be named */
    struct Symbol *outer;
} Symbol;

typedef struct {
    const Node *syntax;   /* has the name and the place */
    const Symbol *symbol; /* null for the library's, and for a field, which takes types to find */
} Mention;

typedef struct {
    LIST(const Symbol *) symbols;
    LIST(Mention) mentions; /* declarations too */
} Resolution;

/* What each name of a parsed program refers to. It needs no types, so it covers the functions that
 * nothing calls, and the sides of an `if` that are not taken. */
Resolution lang_resolve(Context *cx, const Node *file);

/* sightings.c */

enum { MAX_SIGHTED_TYPES = 4 };

/* A function without types is checked for each call, so one place can have several. */
typedef struct {
    Loc loc;
    Strings types;
} Sighting;

typedef struct Sightings {
    NameMap by_place;
} Sightings;

/* Of the name, the operator or the declaration at this place; null if the checker never came. */
const Sighting *sighting_at(Context *cx, const Sightings *sightings, Loc loc);

/* outline.c */

typedef struct {
    const char *head;    /* the declaration without its body */
    const char *comment; /* the lines just above it, without their # */
} Summary;

Summary lang_summarise(Context *cx, const Source *source, uint32_t line);

typedef struct {
    const char *name;
    Summary summary;
} LibraryEntry;
typedef LIST(LibraryEntry) LibraryEntries;

/* The public functions of the library, with its primitives. */
LibraryEntries lang_library_entries(Context *cx);

#endif
