/* print_names.c: the printed program's names. None hides another, so no use can be captured. */
#include "lang/printer.h"

#include <ctype.h>
#include <string.h>

bool is_reserved_name(const char *name) {
    static const char *const words[] = {
        "fn",    "kernel", "extern", "struct", "type",  "import",   "const",  "var",  "ref", "if",
        "else",  "for",    "in",     "while",  "break", "continue", "return", "with", "as",  "true",
        "false", "inf",    "nan",    "new",    "_",     "by",       "Tensor", "Array"};
    Element element;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (!strcmp(words[i], name)) return true;
    return element_from_name(name, &element);
}

static const char *as_identifier(Printer *p, const char *text) {
    char *name =
        arena_format(p->arena, "%s%s", !*text || isdigit((unsigned char)*text) ? "v" : "", text);
    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c)) *c = '_';
    return name;
}

const char *take_name(Printer *p, const char *wanted) {
    const char *name = as_identifier(p, wanted);
    const char *stem = name;
    int length = (int)strlen(stem);
    while (isdigit((unsigned char)stem[length - 1])) length--;
    for (size_t number = 2; names_get(&p->visible, name) || is_reserved_name(name); number++)
        name = arena_format(p->arena, "%.*s%zu", length, stem, number);
    names_put(p->arena, &p->visible, name, p);
    names_put(p->arena, &p->used, name, p);
    return name;
}

void release_name(Printer *p, const char *name) { names_put(p->arena, &p->visible, name, NULL); }

Slot *new_slot(Printer *p, const char *name) {
    Slot *slot = arena_alloc(p->arena, sizeof *slot);
    slot->name = take_name(p, name);
    LIST_PUSH(p->arena, &p->scope->names, slot->name);
    return slot;
}

void occupy(Printer *p, Slot *slot, Node *variable) {
    slot->holder = variable;
    map_put(p->cx, &p->slots, variable, slot);
    map_put(p->cx, &p->scope->owned, variable, variable);
}

Slot *slot_of(const Printer *p, const Node *variable) { return map_get(&p->slots, variable); }

Phrase *name_index(Printer *p, Node *index) {
    static const char *const letters[] = {"i", "j", "k", "l", "p", "r", "u"};
    Slot *slot = slot_of(p, index);
    if (slot) return name_phrase(p, slot->name, index);
    const char *name = index->text;
    for (size_t i = 0; i < COUNT_OF(letters) && names_get(&p->visible, name); i++)
        name = letters[i];
    slot = arena_alloc(p->arena, sizeof *slot);
    slot->name = take_name(p, name);
    map_put(p->cx, &p->slots, index, slot);
    nodes_push(p->cx, &p->indices, index);
    return name_phrase(p, slot->name, index);
}

void forget_indices(Printer *p) {
    for (size_t i = 0; i < p->indices.count; i++) {
        release_name(p, slot_of(p, p->indices.items[i])->name);
        map_put(p->cx, &p->slots, p->indices.items[i], NULL);
    }
    p->indices.count = 0;
    p->scalars = (NodeMap){0};
}

bool is_hidden(const Printer *p, const char *function) {
    for (size_t i = 0; i < p->module->count; i++)
        if (!strcmp(p->module->args[i]->text, function)) return true;
    return false;
}

void need_function(Printer *p, const char *function) {
    if (is_hidden(p, function)) p->declarations->hidden = function;
}

void cannot_print(Printer *p, const char *what) {
    if (p->cx->diagnostics.error_count) return;
    diag_error(&p->cx->diagnostics, p->cx->here, "--emit tl cannot print %s", what);
}

Phrase *quoted_phrase(Printer *p, const char *text) {
    static const char plain[] = "\n\t\r\"\\", escaped[] = "ntr\"\\";
    Text out = {.arena = p->arena};
    text_add(&out, "\"");
    for (; *text; text++) {
        const char *special = strchr(plain, *text);
        if (special) text_add(&out, "\\");
        text_append(&out, special ? &escaped[special - plain] : text, 1);
    }
    text_add(&out, "\"");
    return WORD(p, text_string(&out));
}

const char *declare_once(Printer *p, const char *form, const char *stem, Phrase *rest,
                         const char *symbol) {
    for (size_t number = 1;; number++) {
        const char *name = number == 1 ? stem : arena_format(p->arena, "%s_%zu", stem, number);
        Phrase *text = FORM(p, form, WORD(p, name), rest);
        if (symbol && strcmp(name, symbol) != 0) text = FORM(p, "$ =\n$", text, WORD(p, symbol));
        const Phrase *earlier = names_get(&p->declarations->by_name, name);
        if (earlier == text) return name;
        if (earlier || is_hidden(p, name)) continue;
        names_put(p->arena, &p->declarations->by_name, name, text);
        LIST_PUSH(p->arena, &p->declarations->texts, text);
        return name;
    }
}
