/* navigation.c: definitions, references, and the outline of a file. */
#include "compiler/driver/files/paths.h"
#include "compiler/driver/lsp/lsp.h"
#include "compiler/driver/pipeline/imports.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_WORKSPACE_ENTRIES = 100000 };

static const Symbol *symbol_at(const Request *r) {
    const Mention *mention = mention_at(r->analysis, r->at);
    return mention ? mention->symbol : NULL;
}

void answer_definition(Request *r) {
    const Symbol *symbol = symbol_at(r);
    if (symbol) text_add(r->out, location_json(r->arena, r->analysis, name_loc(symbol->syntax)));
    const Node *file = r->analysis->file;
    for (size_t i = 0; !r->out->length && i < file->count; i++) {
        const Node *import = file->args[i];
        if (import->op != OP_IMPORT || import->loc.line != r->at.line) continue;
        size_t number = strtoul(import->args[0]->text, NULL, 10);
        if (number < r->analysis->pages.count)
            text_add(r->out,
                     location_json(r->arena, r->analysis,
                                   (Loc){.source = r->analysis->pages.items[number].source}));
    }
}

typedef struct {
    Request *request;
    const char *name, *real_path; /* of the file that declares it */
    Loc loc;
    bool wants_declaration;
    NameMap listed; /* the real paths of the files that have been searched */
} Search;

static void search_analysis(Search *s, const Analysis *a) {
    Request *r = s->request;
    NameMap locations = {0};
    for (size_t i = 0; i < a->names.mentions.count; i++) {
        const Mention *mention = &a->names.mentions.items[i];
        if (!mention->symbol) continue;
        Loc declared = mention->symbol->syntax->loc;
        if (declared.line != s->loc.line || declared.column != s->loc.column ||
            strcmp(find_page(a, declared.source)->real_path, s->real_path) != 0 ||
            names_get(&s->listed, find_page(a, mention->syntax->loc.source)->real_path) ||
            (!s->wants_declaration && loc_equal(declared, mention->syntax->loc)))
            continue;
        const char *location = location_json(r->arena, a, name_loc(mention->syntax));
        if (names_get(&locations, location)) continue;
        names_put(r->arena, &locations, location, s);
        start_item(r->out);
        text_add(r->out, location);
    }
    for (size_t i = 0; i < a->pages.count; i++) {
        const char *path = a->pages.items[i].real_path;
        names_put(r->arena, &s->listed, arena_copy(r->arena, path, strlen(path)), s);
    }
}

/* The files that are not open, and might import the one that declares the name. */
static void search_workspace(Search *s) {
    Request *r = s->request;
    Driver d = {.cx = r->server->scratch, .arena = r->arena};
    const char *beside = path_folder(&d, s->real_path);
    Strings paths = {0}, roots = r->server->roots;
    if (!roots.count && *beside) LIST_PUSH(r->arena, &roots, beside);
    for (size_t i = 0; i < roots.count; i++)
        find_sources(&d, roots.items[i], MAX_WORKSPACE_ENTRIES, &paths);
    for (size_t i = 0; i < paths.count; i++) {
        char *text;
        size_t size;
        if (names_get(&s->listed, real_path_of(r->arena, paths.items[i])) ||
            tl_os_read(paths.items[i], MAX_SOURCE_BYTES, &text, &size) != TL_OK)
            continue;
        if (strstr(text, "import") && strstr(text, s->name)) {
            Analysis *analysis = analyse(r->server, paths.items[i], NULL, text);
            search_analysis(s, analysis);
            analysis_free(analysis);
        }
        free(text);
    }
}

void answer_references(Request *r) {
    const Symbol *symbol = symbol_at(r);
    if (!symbol) return;
    Loc loc = symbol->syntax->loc;
    Search search = {r, symbol->syntax->text, find_page(r->analysis, loc.source)->real_path, loc,
                     .wants_declaration =
                         cJSON_IsTrue(member(member(r->params, "context"), "includeDeclaration"))};
    text_add(r->out, "[");
    search_analysis(&search, r->analysis);
    if (symbol->owner == symbol->syntax || symbol->kind == SYMBOL_FIELD ||
        symbol->kind == SYMBOL_PARAMETER) {
        for (Document *other = r->server->documents; other; other = other->next)
            search_analysis(&search, analysis_of(r->server, other));
        search_workspace(&search);
    }
    text_add(r->out, "]");
}

void answer_symbols(Request *r) {
    enum { CLASS = 5, FUNCTION = 12, CONSTANT = 14, STRUCT = 23, TYPE = 26 };
    bool knows_later = r->server->abilities.knows_later_symbols;
    const int kinds[] = {[SYMBOL_FUNCTION] = FUNCTION,
                         [SYMBOL_STRUCT] = knows_later ? STRUCT : CLASS,
                         [SYMBOL_TYPE] = knows_later ? TYPE : CLASS,
                         [SYMBOL_CONSTANT] = CONSTANT};
    text_add(r->out, "[");
    for (size_t i = 0; i < r->analysis->names.symbols.count; i++) {
        const Symbol *symbol = r->analysis->names.symbols.items[i];
        if (symbol->owner != symbol->syntax || symbol->syntax->loc.source != r->at.source) continue;
        start_item(r->out);
        text_format(r->out, "{\"name\":\"%s\",\"kind\":%d,\"location\":%s}", symbol->syntax->text,
                    kinds[symbol->kind],
                    location_json(r->arena, r->analysis, name_loc(symbol->syntax)));
    }
    text_add(r->out, "]");
}
