/* problems.c: the diagnostics of one document. */
#include "compiler/driver/lsp/lsp.h"

#include <string.h>

static bool has_word(const char *text, const char *word) {
    for (const char *at = *word ? strstr(text, word) : NULL; at; at = strstr(at + 1, word))
        if ((at == text || !is_name_character(at[-1])) && !is_name_character(at[strlen(word)]))
            return true;
    return false;
}

/* Whether the checker may be objecting only to what was left out in order to parse. */
static bool follows_from_damage(const Analysis *a, const Diagnostic *group, size_t size) {
    for (size_t i = 0; i < size && a->damage.wounds.count; i++) {
        Loc loc = group[i].loc;
        const char *line = loc_line(&a->cx->arena, loc);
        for (size_t k = 0; k < a->damage.wounds.count; k++) {
            Wound wound = a->damage.wounds.items[k];
            if ((loc.source == wound.source && loc.line >= wound.first_line &&
                 loc.line <= wound.last_line) ||
                (line && has_word(line, wound.name)))
                return true;
        }
    }
    return a->damage.lacks_import;
}

static bool holds_source(const Node *import, const Source *source) {
    if (import->op != OP_IMPORT || import->count < 2) return false;
    const Node *file = import->args[1];
    for (size_t i = 0; i < file->count; i++)
        if (holds_source(file->args[i], source)) return true;
    return file->loc.source == source;
}

/* An error in another file shows at the call that led to it, or else at the import. */
static Loc place_in_document(const Analysis *a, const Diagnostic *group, size_t size) {
    const Source *own = a->pages.items[0].source;
    for (size_t i = 0; i < size; i++)
        if (group[i].loc.source == own) return group[i].loc;
    for (size_t i = 0; i < a->file->count; i++)
        if (holds_source(a->file->args[i], group->loc.source)) return a->file->args[i]->loc;
    return (Loc){.source = own};
}

static void write_group(const Analysis *a, const Diagnostic *group, size_t size, Text *out) {
    static const int severities[] = {
        [SEVERITY_ERROR] = 1, [SEVERITY_WARNING] = 2, [SEVERITY_NOTE] = 3};
    Arena *arena = out->arena;
    Loc place = place_in_document(a, group, size);
    bool is_elsewhere = group->loc.source && place.source != group->loc.source;
    const char *message =
        is_elsewhere ? arena_format(arena, "%s: %s", loc_string(arena, group->loc), group->message)
                     : group->message;
    start_item(out);
    text_format(
        out,
        "{\"range\":%s,\"severity\":%d,\"source\":\"tlc\",\"message\":%s,\"relatedInformation\":[",
        range_json(arena, a, place), severities[group->severity], json_quote(arena, message));
    for (size_t i = !is_elsewhere; i < size; i++) {
        start_item(out);
        text_format(
            out, "{\"location\":%s,\"message\":%s}",
            location_json(arena, a, find_page(a, group[i].loc.source) ? group[i].loc : place),
            json_quote(arena, group[i].message));
    }
    text_add(out, "]}");
}

void write_diagnostics(const Analysis *a, Text *out) {
    const Diagnostics *all = &a->cx->diagnostics;
    text_add(out, "[");
    for (size_t i = 0, size; i < all->list.count; i += size) {
        size = diag_group_size(all, i);
        if (i < a->syntax_diagnostics || !follows_from_damage(a, &all->list.items[i], size))
            write_group(a, &all->list.items[i], size, out);
    }
    text_add(out, "]");
}
