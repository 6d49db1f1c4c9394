/* hover.c: types and shapes, under the pointer and as hints in the text. */
#include "compiler/driver/lsp/lsp.h"

#include <string.h>

/* A function without types has them only where it is called, which may be in another open file. */
static Strings types_anywhere(const Request *r, Loc loc, const Symbol *symbol) {
    Strings types = types_of(r->analysis, loc, symbol);
    for (Document *other = r->server->documents; other && !types.count; other = other->next) {
        const Analysis *importer = analysis_of(r->server, other);
        for (size_t i = 1; i < importer->pages.count && !types.count; i++) {
            if (strcmp(importer->pages.items[i].real_path, r->document->real_path) != 0) continue;
            loc.source = importer->pages.items[i].source;
            const Mention *mention = symbol ? mention_at(importer, loc) : NULL;
            types = types_of(importer, loc, mention ? mention->symbol : NULL);
        }
    }
    return types;
}

static void add_code(const Request *r, Text *text, const char *start, Strings types) {
    bool is_plain = r->server->abilities.wants_plain_text;
    text_add(text, is_plain ? "" : "```tl\n");
    for (size_t i = 0; i < types.count; i++) text_format(text, "%s%s\n", start, types.items[i]);
    text_add(text, is_plain ? "" : "```\n");
}

static void add_summary(const Request *r, Text *text, Summary summary) {
    add_code(r, text, "", (Strings){&summary.head, 1, 1});
    if (*summary.comment) text_format(text, "%s\n", summary.comment);
}

static void add_local(const Request *r, const Node *syntax, const Symbol *symbol, Text *text) {
    static const char *const words[] = {
        [SYMBOL_CONSTANT] = "const", [SYMBOL_VARIABLE] = "var",  [SYMBOL_PARAMETER] = "(parameter)",
        [SYMBOL_SIZE] = "(size)",    [SYMBOL_INDEX] = "(index)", [SYMBOL_FIELD] = "(field)"};
    Strings types = types_anywhere(r, syntax->loc, symbol);
    const char *name = arena_format(r->arena, "%s %s", words[symbol->kind], syntax->text);
    if (types.count)
        add_code(r, text, arena_format(r->arena, "%s: ", name), types);
    else
        add_code(r, text, "", (Strings){&name, 1, 1});
}

static void describe_name(const Request *r, const Mention *mention, Text *text) {
    const Node *syntax = mention->syntax;
    const Symbol *symbol = mention->symbol;
    if (symbol && symbol->owner != symbol->syntax) {
        add_local(r, syntax, symbol, text);
        return;
    }
    if (symbol)
        add_summary(r, text,
                    lang_summarise(r->server->scratch, symbol->syntax->loc.source,
                                   symbol->syntax->loc.line));
    const LibraryEntries *library = &r->server->library;
    for (size_t i = 0; !symbol && syntax->op == OP_CALL && i < library->count; i++)
        if (!strcmp(library->items[i].name, syntax->text))
            add_summary(r, text, library->items[i].summary);
    Strings types = types_anywhere(r, syntax->loc, NULL);
    if (types.count && text->length)
        text_add(text, syntax->op == OP_CALL ? "\nHere it gives:\n" : "\n");
    if (types.count) add_code(r, text, "", types);
}

void answer_hover(Request *r) {
    Text text = {.arena = r->arena};
    const Mention *mention = mention_at(r->analysis, r->at);
    Loc loc = mention ? name_loc(mention->syntax) : r->at;
    if (mention && r->at.column < loc.column + loc.length) {
        describe_name(r, mention, &text);
    } else {
        /* An operator, whose expression is then marked. */
        const Sighting *sighting = sighting_at(r->server->scratch, &r->analysis->sightings, r->at);
        Strings types = types_anywhere(r, r->at, NULL);
        loc = sighting ? sighting->loc : r->at;
        if (types.count) add_code(r, &text, "", types);
    }
    if (text.length)
        text_format(r->out, "{\"contents\":{\"kind\":\"%s\",\"value\":%s},\"range\":%s}",
                    r->server->abilities.wants_plain_text ? "plaintext" : "markdown",
                    json_quote(r->arena, text_string(&text)),
                    range_json(r->arena, r->analysis, loc));
}

static bool lacks_written_type(const Symbol *symbol) {
    const Node *syntax = symbol->syntax;
    if (symbol->kind == SYMBOL_SIZE || symbol->kind == SYMBOL_INDEX) return false;
    if (syntax->op == OP_NAME) return true;
    return symbol->kind != SYMBOL_FIELD && syntax->count &&
           (syntax->op == OP_NAMED || syntax->args[0]->op == OP_OMITTED);
}

void answer_inlay_hints(Request *r) {
    const Page *page = &r->analysis->pages.items[0];
    const cJSON *range = member(r->params, "range");
    Loc first = read_position(page, member(range, "start")),
        last = read_position(page, member(range, "end"));
    text_add(r->out, "[");
    for (size_t i = 0; i < r->analysis->names.symbols.count; i++) {
        const Symbol *symbol = r->analysis->names.symbols.items[i];
        Loc loc = name_loc(symbol->syntax);
        if (loc.source != page->source || loc.line < first.line || loc.line > last.line ||
            !lacks_written_type(symbol))
            continue;
        Strings types = types_anywhere(r, loc, NULL);
        if (!types.count || !starts_with(types.items[0], "Tensor<")) continue;
        const char *label =
            arena_format(r->arena, ": %s%s", types.items[0], types.count > 1 ? " | ..." : "");
        start_item(r->out);
        text_format(r->out, "{\"position\":%s,\"label\":%s,\"kind\":1}",
                    position_json(r->arena, page, loc.line, loc.column + loc.length),
                    json_quote(r->arena, label));
    }
    text_add(r->out, "]");
}
