/* completion.c: the names that can stand at a place. The line there seldom parses, so what comes
 * before the cursor is read as text. The editor filters by what has been typed. */
#include "compiler/driver/lsp/lsp.h"

#include <string.h>

/* The protocol's numbers. */
typedef enum {
    ITEM_FUNCTION = 3,
    ITEM_FIELD = 5,
    ITEM_VARIABLE = 6,
    ITEM_CLASS = 7,
    ITEM_KEYWORD = 14,
    ITEM_CONSTANT = 21,
    ITEM_STRUCT = 22,
    ITEM_TYPE = 25,
} ItemKind;

typedef struct {
    Request *request;
    NameMap offered;
} Offers;

/* The first of a name hides the rest, and the editor keeps their order. */
static void offer(Offers *o, const char *name, ItemKind kind, Summary summary) {
    Request *r = o->request;
    if (names_get(&o->offered, name)) return;
    names_put(r->arena, &o->offered, name, o);
    if (kind >= ITEM_CONSTANT && !r->server->abilities.knows_later_items)
        kind = kind == ITEM_CONSTANT ? ITEM_VARIABLE : ITEM_CLASS;
    start_item(r->out);
    text_format(r->out, "{\"label\":\"%s\",\"kind\":%d,\"sortText\":\"%05zu\"", name, kind,
                o->offered.count);
    if (summary.head) text_format(r->out, ",\"detail\":%s", json_quote(r->arena, summary.head));
    if (summary.comment && *summary.comment)
        text_format(r->out, ",\"documentation\":%s", json_quote(r->arena, summary.comment));
    text_add(r->out, "}");
}

static void offer_words(Offers *o, const char *words, ItemKind kind) {
    for (size_t length; (length = strcspn(words, " ")); words += length + 1)
        offer(o, arena_copy(o->request->arena, words, length), kind, (Summary){0});
}

static void offer_symbol(Offers *o, const Symbol *symbol) {
    static const ItemKind kinds[] = {ITEM_FUNCTION, ITEM_STRUCT,   ITEM_TYPE,
                                     ITEM_CONSTANT, ITEM_VARIABLE, ITEM_VARIABLE,
                                     ITEM_CONSTANT, ITEM_VARIABLE, ITEM_FIELD};
    Request *r = o->request;
    Loc loc = symbol->syntax->loc;
    Summary summary = {0};
    if (symbol->owner == symbol->syntax) {
        summary = lang_summarise(r->server->scratch, loc.source, loc.line);
    } else {
        Strings types = types_of(r->analysis, loc, symbol);
        summary.head = types.count ? types.items[0] : NULL;
    }
    offer(o, symbol->syntax->text, kinds[symbol->kind], summary);
}

static bool precedes(Loc a, Loc b) {
    return a.line < b.line || (a.line == b.line && a.column < b.column);
}

static bool is_in_scope(const Symbol *symbol, Loc at) {
    return symbol->first.source == at.source && symbol->last.source == at.source &&
           precedes(symbol->first, at) && !precedes(symbol->last, at);
}

typedef LIST(const Symbol *) Symbols;

/* The innermost first. */
static Symbols visible_symbols(const Request *r) {
    const Resolution *names = &r->analysis->names;
    Symbols visible = {0};
    for (size_t i = names->symbols.count; i--;)
        if (is_in_scope(names->symbols.items[i], r->at))
            LIST_PUSH(r->arena, &visible, names->symbols.items[i]);
    for (size_t i = 0; i < names->symbols.count; i++)
        if (names->symbols.items[i]->owner == names->symbols.items[i]->syntax)
            LIST_PUSH(r->arena, &visible, names->symbols.items[i]);
    return visible;
}

static size_t word_start(const char *line, size_t end) {
    while (end && is_name_character(line[end - 1])) end--;
    return end;
}

static bool follows_dot(const char *line, size_t at) {
    return at > 1 && line[at - 1] == '.' && line[at - 2] != '.';
}

/* What a.b.c names, where it ends at `end`. */
static const Symbol *symbol_of_path(const Request *r, const char *line, size_t end, int depth) {
    enum { LONGEST_PATH = 32 };
    size_t start = word_start(line, end);
    const char *name = arena_copy(r->arena, line + start, end - start);
    if (follows_dot(line, start)) {
        const Symbol *owner =
            depth < LONGEST_PATH ? symbol_of_path(r, line, start - 1, depth + 1) : NULL;
        return owner ? find_field(r->analysis, struct_of(r->analysis, owner->syntax->loc, owner),
                                  name)
                     : NULL;
    }
    Symbols visible = visible_symbols(r);
    for (size_t i = 0; i < visible.count; i++)
        if (!strcmp(visible.items[i]->syntax->text, name)) return visible.items[i];
    return NULL;
}

static void offer_fields(Offers *o, const char *line, size_t dot) {
    const Analysis *a = o->request->analysis;
    const Symbol *owner = symbol_of_path(o->request, line, dot, 0);
    const char *word = line + word_start(line, dot);
    if (!owner && starts_with(word, "core.")) offer_words(o, "x y id ", ITEM_FIELD);
    if (!owner && starts_with(word, "cores.")) offer_words(o, "x y count ", ITEM_FIELD);
    if (!owner) return;
    if (owner->syntax->op == OP_IN_BY) offer_words(o, "start end len ", ITEM_FIELD);
    const Node *structure = struct_of(a, owner->syntax->loc, owner);
    for (size_t i = 0; i < a->names.symbols.count; i++) {
        const Symbol *each = a->names.symbols.items[i];
        if (each->kind == SYMBOL_FIELD && each->owner == structure) offer_symbol(o, each);
    }
}

static void offer_names(Offers *o) {
    Request *r = o->request;
    Symbols visible = visible_symbols(r);
    for (size_t i = 0; i < visible.count; i++) offer_symbol(o, visible.items[i]);
    const LibraryEntries *library = &r->server->library;
    for (size_t i = 0; i < library->count; i++)
        offer(o, library->items[i].name, ITEM_FUNCTION, library->items[i].summary);
    offer_words(o, "Tensor Array ", ITEM_TYPE);
    for (Element element = 0; element < TYPE_COUNT; element++)
        offer(o, element_name(element), ITEM_TYPE, (Summary){0});
    offer_words(o, "inf nan pi core cores ", ITEM_CONSTANT);
    offer_words(
        o,
        "as break buffer by compute const continue else extern false fn for if import in kernel "
        "new parallel reader ref return semaphore struct true type var while with writer ",
        ITEM_KEYWORD);
}

static bool is_in_code(const char *line, size_t at) {
    bool is_quoted = false;
    for (size_t i = 0; i < at; i++) {
        if (line[i] == '#' && !is_quoted) return false;
        is_quoted ^= line[i] == '"';
        i += is_quoted && line[i] == '\\';
    }
    return !is_quoted;
}

void answer_completion(Request *r) {
    size_t length;
    const char *line = page_line(&r->analysis->pages.items[0], r->at.line, &length);
    size_t start = word_start(line, byte_of_column(line, length, r->at.column));
    Offers offers = {.request = r};
    text_add(r->out, "[");
    if (is_in_code(line, start) && follows_dot(line, start))
        offer_fields(&offers, line, start - 1);
    else if (is_in_code(line, start))
        offer_names(&offers);
    text_add(r->out, "]");
}
