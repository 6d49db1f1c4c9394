/* lsp.h: the language server. It reads JSON with cJSON, and writes it as text. */
#ifndef TLC_LSP_H
#define TLC_LSP_H

#include "compiler/driver/driver.h"
#include "compiler/driver/files/paths.h"
#include "lang/editor.h"

#include <cjson/cJSON.h>
#include <stdio.h>

/* A source as the editor counts it: lines from 0, and columns from 0 in units of UTF-16. */
typedef struct {
    const Source *source;
    const char *real_path, *uri;
    LIST(size_t) line_starts;
    bool has_mark; /* of byte order, which the source lacks and the editor counts */
} Page;

/* One file with its imports, as far as the front end understands it. It owns its context. */
typedef struct {
    Context *cx;
    LIST(Page) pages; /* the file itself is the first */
    Node *file;
    Damage damage;
    size_t syntax_diagnostics; /* how many of the first come from parsing */
    Resolution names;
    Sightings sightings;
} Analysis;

typedef struct Document {
    struct Document *next;
    char *uri, *path, *real_path, *text;
    int version;
    Analysis *analysis; /* null once it is out of date */
    bool is_published;
} Document;

/* From the editor's capabilities. The protocol's first version had fewer kinds. */
typedef struct {
    bool wants_plain_text, knows_later_items, knows_later_symbols;
} Abilities;

typedef struct {
    const Options *options;
    Document *documents;
    Strings roots; /* of the workspace */
    Abilities abilities;
    LibraryEntries library;
    Context *scratch; /* for one message */
} Server;

/* A request about a document, and about a place in it if it names one. */
typedef struct {
    Server *server;
    Arena *arena;
    const cJSON *params;
    const Document *document;
    const Analysis *analysis;
    Loc at;
    Text *out; /* for the result, which is null if it stays empty */
} Request;

static inline const cJSON *member(const cJSON *object, const char *name) {
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

/* The comma before an item, unless it is the first of its list. */
static inline void start_item(Text *out) {
    if (out->data[out->length - 1] != '[') text_add(out, ",");
}

/* server.c: until the editor leaves. False if it does so without asking for a shutdown. */
bool lsp_serve(Driver *d, FILE *in, FILE *out);

/* transport.c */
typedef enum { READ_MESSAGE, READ_END, READ_BROKEN } Reading;
/* The message is null if it is not JSON in UTF-8. */
Reading read_message(FILE *in, cJSON **message);
bool write_message(FILE *out, const char *members);

/* documents.c */
Document *find_document(const Server *server, const char *uri);
const Document *document_at(const Server *server, const char *path);
/* Opens it if need be. */
void set_document(Server *server, const char *uri, const char *text, int version);
/* One of the changes of a didChange: the whole text, or that of a range. */
void change_document(Server *server, const Document *document, const cJSON *change, int version);
/* A source that the editor has not opened, for one message; or null. The caller frees its analysis.
 */
Document *read_document(const Server *server, const char *uri);
void close_document(Server *server, Document *document);
/* Outdates the analyses that have read this file, or all if it is null. */
void file_changed(Server *server, const char *real_path);
/* Null unless it names a file. */
const char *path_of_uri(Arena *arena, const char *uri);
const char *uri_of_path(Arena *arena, const char *path);

/* positions.c */
Page page_new(Arena *arena, const Source *source);
const Page *find_page(const Analysis *analysis, const Source *source);
/* The bytes of a line, from 1, without its end. */
const char *page_line(const Page *page, uint32_t line, size_t *length);
/* Where in its line a character starts. */
size_t byte_of_column(const char *line, size_t length, uint32_t column);
/* Where a position is in a buffer, whatever its line ends. */
size_t offset_of_position(const char *text, const cJSON *position);
Loc read_position(const Page *page, const cJSON *position);
const char *position_json(Arena *arena, const Page *page, uint32_t line, uint32_t column);
const char *range_json(Arena *arena, const Analysis *analysis, Loc loc);
const char *location_json(Arena *arena, const Analysis *analysis, Loc loc);
/* Just the name, where a node's place covers its operands too. */
Loc name_loc(const Node *syntax);

/* analysis.c */
Analysis *analyse(const Server *server, const char *path, const char *uri, const char *text);
const Analysis *analysis_of(const Server *server, Document *document);
void analysis_free(Analysis *analysis);
/* The name that a place is in, or just after. */
const Mention *mention_at(const Analysis *analysis, Loc at);
/* What the checker found for a name here, else where it is declared, else wherever it is used. */
Strings types_of(const Analysis *analysis, Loc loc, const Symbol *symbol);
/* The struct that a name holds, or null. */
const Node *struct_of(const Analysis *analysis, Loc loc, const Symbol *symbol);
const Symbol *find_field(const Analysis *analysis, const Node *structure, const char *name);

/* problems.c */
void write_diagnostics(const Analysis *analysis, Text *out);

/* hover.c, navigation.c, completion.c */
void answer_hover(Request *r);
void answer_inlay_hints(Request *r);
void answer_definition(Request *r);
void answer_references(Request *r);
void answer_symbols(Request *r);
void answer_completion(Request *r);

#endif
