/* analysis.c: runs the front end on a buffer, and looks up what it found. */
#include "backends/tensix/machine.h"
#include "compiler/driver/lsp/lsp.h"
#include "compiler/driver/pipeline/imports.h"

#include <string.h>

static const char *unsaved_text(const void *server, const char *path) {
    const Document *document = document_at(server, path);
    return document ? document->text : NULL;
}

static void add_page(const Server *server, Analysis *a, const Source *source, const char *uri) {
    Arena *arena = &a->cx->arena;
    Page page = page_new(arena, source);
    const Document *open = uri ? find_document(server, uri) : document_at(server, source->path);
    if (open) uri = open->uri;
    page.has_mark = open && starts_with(open->text, "\xef\xbb\xbf");
    page.real_path = real_path_of(arena, source->path);
    page.uri = uri ? arena_copy(arena, uri, strlen(uri)) : uri_of_path(arena, page.real_path);
    LIST_PUSH(arena, &a->pages, page);
}

/* The owner of a field is mentioned just before it. */
static void resolve_fields(Analysis *a) {
    for (size_t i = 1; i < a->names.mentions.count; i++) {
        Mention *field = &a->names.mentions.items[i];
        if (field->syntax->op != OP_FIELD) continue;
        const Node *owner = field->syntax->args[0];
        const Symbol *named = field[-1].syntax == owner ? field[-1].symbol : NULL;
        const Node *structure = struct_of(a, owner->loc, named);
        if (structure || (named && !types_of(a, owner->loc, named).count))
            field->symbol = find_field(a, structure, field->syntax->text);
    }
}

Analysis *analyse(const Server *server, const char *path, const char *uri, const char *text) {
    Context *cx = context_new();
    Analysis *a = arena_alloc(&cx->arena, sizeof *a);
    Driver d = {
        .cx = cx, .arena = &cx->arena, .options.import_folders = server->options->import_folders};
    a->cx = cx;
    a->file = parse_for_editor(&d, add_source(&d, path, text, strlen(text)),
                               &(Editor){unsaved_text, server, &a->damage});
    a->syntax_diagnostics = cx->diagnostics.list.count;
    for (size_t i = 0; i < d.sources.count; i++)
        add_page(server, a, d.sources.items[i], i ? NULL : uri);

    /* A kernel may be meant for either chip, so it gets the larger. */
    const TensixMachine *machine = tensix_machine(cx, "blackhole", NULL, NULL);
    CheckOptions options = {server->options->defines.items, server->options->defines.count,
                            .grid = {machine->width, machine->height}, .sightings = &a->sightings};
    lang_check(cx, a->file, &options);
    a->names = lang_resolve(cx, a->file);
    resolve_fields(a);
    return a;
}

const Analysis *analysis_of(const Server *server, Document *document) {
    if (!document->analysis)
        document->analysis = analyse(server, document->path, document->uri, document->text);
    return document->analysis;
}

void analysis_free(Analysis *analysis) {
    if (analysis) context_free(analysis->cx);
}

const Mention *mention_at(const Analysis *a, Loc at) {
    for (size_t i = 0; i < a->names.mentions.count; i++) {
        Loc loc = name_loc(a->names.mentions.items[i].syntax);
        if (loc.source == at.source && loc.line == at.line && loc.column <= at.column &&
            at.column <= loc.column + loc.length)
            return &a->names.mentions.items[i];
    }
    return NULL;
}

Strings types_of(const Analysis *a, Loc loc, const Symbol *symbol) {
    const Sighting *found = sighting_at(a->cx, &a->sightings, loc);
    if (!found && symbol) found = sighting_at(a->cx, &a->sightings, symbol->syntax->loc);
    for (size_t i = 0; !found && symbol && i < a->names.mentions.count; i++) {
        const Mention *use = &a->names.mentions.items[i];
        if (use->symbol && use->symbol->syntax == symbol->syntax)
            found = sighting_at(a->cx, &a->sightings, use->syntax->loc);
    }
    return found ? found->types : (Strings){0};
}

const Node *struct_of(const Analysis *a, Loc loc, const Symbol *symbol) {
    const Node *written = symbol && symbol->syntax->count ? symbol->syntax->args[0] : NULL;
    const char *name = written && written->op == OP_NAME ? written->text : NULL;
    Strings types = types_of(a, loc, symbol);
    if (types.count) name = types.items[0];
    for (size_t i = 0; name && i < a->names.symbols.count; i++) {
        const Symbol *each = a->names.symbols.items[i];
        if (each->kind == SYMBOL_STRUCT && !strcmp(each->syntax->text, name)) return each->syntax;
    }
    return NULL;
}

/* Without a struct, the field must be the only one of its name. */
const Symbol *find_field(const Analysis *a, const Node *structure, const char *name) {
    const Symbol *found = NULL;
    for (size_t i = 0; i < a->names.symbols.count; i++) {
        const Symbol *each = a->names.symbols.items[i];
        if (each->kind != SYMBOL_FIELD || (structure && each->owner != structure) ||
            strcmp(each->syntax->text, name) != 0)
            continue;
        if (found) return NULL;
        found = each;
    }
    return found;
}
