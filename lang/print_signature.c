/* print_signature.c: a function's head. Parameters such as "cache.key" become a struct again. */
#include "compiler/ir/function.h"
#include "lang/printer.h"

#include <ctype.h>
#include <string.h>

static const char *name_of(const Node *parameter) { return parameter->args[0]->text; }

/* The caller knows these by name, so they keep it. */
static void declare_given(Printer *p, Node *variable, const char *name, bool is_ref) {
    Slot *slot = arena_alloc(p->arena, sizeof *slot);
    *slot = (Slot){.name = name, .is_parameter = !is_ref};
    name = arena_copy(p->arena, name, strcspn(name, "."));
    names_put(p->arena, &p->visible, name, p);
    names_put(p->arena, &p->used, name, p);
    occupy(p, slot, variable);
}

static void declare_size(Printer *p, Node *size) {
    bool is_free = !strchr(size->text, '.') && !names_get(&p->visible, size->text);
    declare_given(p, size, is_free ? size->text : take_name(p, size->text), false);
}

static Phrase *parameter_phrase(Printer *p, const Node *parameter, const char *name, Phrase *type) {
    Phrase *text = FORM(p, parameter->op == OP_REF ? "$: ref $" : "$: $", WORD(p, name), type);
    if (parameter->count < 2) return text;
    return FORM(p, "$ = $", text, stored_phrase(p, NULL, parameter->args[1]));
}

/* The parameters from `first` on whose names are the same up to the first dot after `skipped`. */
static Nodes group_at(Nodes parameters, size_t first, size_t skipped) {
    const char *name = name_of(parameters.items[first]);
    size_t length = skipped + strcspn(name + skipped, ".");
    size_t end = first + 1;
    while (name[length] && end < parameters.count &&
           !strncmp(name_of(parameters.items[end]), name, length + 1))
        end++;
    return (Nodes){parameters.items + first, end - first, 0};
}

static Phrase *group_type(Printer *p, Nodes group, size_t skipped, const char **name);

/* A struct binds its sizes for itself, so its fields are printed in a scope of their own. */
static Phrase *struct_type(Printer *p, Nodes fields, size_t skipped, const char *parameter) {
    Printer inner = {p->cx, p->arena, p->module, p->book, .declarations = p->declarations};
    Scope scope;
    begin_lines(&inner, &scope, NULL);
    for (size_t i = 0; i < fields.count; i++)
        declare_given(&inner, fields.items[i]->args[0], name_of(fields.items[i]) + skipped, false);
    for (size_t i = 0; i < fields.count; i++) {
        Nodes sizes = ir_free_variables(p->cx, fields.items[i]->args[0]->type);
        for (size_t j = 0; j < sizes.count; j++)
            if (!slot_of(&inner, sizes.items[j])) declare_size(&inner, sizes.items[j]);
    }
    Phrases lines = {0};
    for (size_t i = 0; i < fields.count;) {
        Nodes group = group_at(fields, i, skipped);
        const char *name;
        Phrase *type = group_type(&inner, group, skipped, &name);
        LIST_PUSH(p->arena, &lines, FORM(p, "$: $", WORD(p, name), type));
        i += group.count;
    }
    Phrase *body = FORM(p, " {\n$ }", phrase_join(p->book, ",\n", lines));
    char *stem = arena_format(p->arena, "%c%s", toupper((unsigned char)*parameter), parameter + 1);
    if (names_get(&p->visible, stem) || !stem[1] || is_reserved_name(stem))
        stem = arena_format(p->arena, "%sFields", stem);
    return WORD(p, declare_once(p, "struct $$", stem, body, NULL));
}

static Phrase *group_type(Printer *p, Nodes group, size_t skipped, const char **name) {
    const char *rest = name_of(group.items[0]) + skipped;
    size_t length = strcspn(rest, ".");
    *name = arena_copy(p->arena, rest, length);
    if (!rest[length]) return type_phrase(p, group.items[0]->args[0]->type);
    return struct_type(p, group, skipped + length + 1, *name);
}

/* A size that only the body knows is left open. */
static Phrase *result_type(Printer *p, const Node *result) {
    Nodes sizes = {0};
    for (size_t axis = 0; axis < rank_of(result); axis++) {
        Node *size = size_of(result, axis);
        Nodes variables = ir_free_variables(p->cx, size);
        bool is_known = !ir_contains(p->cx, size, OP_AT);
        for (size_t i = 0; i < variables.count; i++) {
            const Slot *slot = slot_of(p, variables.items[i]);
            is_known &= slot && slot->is_parameter;
        }
        if (!is_known) {
            size = ir_size_variable(p->cx, "_");
            map_put(p->cx, &p->spelled, size, name_phrase(p, "_", size));
        }
        nodes_push(p->cx, &sizes, size);
    }
    if (!sizes.count) return type_phrase(p, result->type);
    return type_phrase(p, type_tensor(p->cx, element_of(result), sizes.items, sizes.count));
}

Phrase *hint_phrase(Printer *p, const Node *hint) {
    if (!strcmp(hint->text, "fidelity") && hint->count == 1) {
        int64_t passes = hint->args[0]->value.i;
        return WORD(p, passes == 1 ? "fidelity=lofi"
                                   : arena_format(p->arena, "fidelity=hifi%d", (int)passes));
    }
    Phrases values = {0};
    for (size_t i = 0; i < hint->count; i++)
        LIST_PUSH(p->arena, &values, stored_phrase(p, NULL, hint->args[i]));
    return FORM(p, "$=[$]", WORD(p, hint->text), phrase_join(p->book, ", ", values));
}

static Phrase *with_hints(Printer *p, Phrase *head, const Node *body) {
    Phrases hints = {0};
    for (size_t i = 0; i < ir_run_length(body, 0, OP_HINT); i++)
        LIST_PUSH(p->arena, &hints, hint_phrase(p, body->args[i]));
    return hints.count ? FORM(p, "$\nwith $", head, phrase_join(p->book, ",\n", hints)) : head;
}

/* A struct's size has no name outside it. It is read off its field. */
static void declare_sizes(Printer *p, const Node *function, FunctionParts parts) {
    for (size_t i = 0; i < parts.sizes.count; i++) {
        Node *size = parts.sizes.items[i];
        size_t parameter, axis;
        function_size_source(function, size, &parameter, &axis);
        if (!strchr(name_of(parts.parameters.items[parameter]), '.')) declare_size(p, size);
    }
    for (size_t i = 0; i < parts.sizes.count; i++) {
        Node *size = parts.sizes.items[i];
        if (slot_of(p, size)) continue;
        size_t parameter, axis;
        function_size_source(function, size, &parameter, &axis);
        need_function(p, "dim");
        const char *field = name_of(parts.parameters.items[parameter]);
        const char *text = arena_format(p->arena, "dim(%s, %zu)", field, axis);
        map_put(p->cx, &p->spelled, size, name_phrase(p, text, size));
    }
}

Phrase *declare_signature(Printer *p, const Node *function, const char *keyword) {
    FunctionParts parts = function_parts(p->cx, function);
    for (size_t i = 0; i < parts.parameters.count; i++) {
        const Node *parameter = parts.parameters.items[i];
        declare_given(p, parameter->args[0], name_of(parameter), parameter->op == OP_REF);
    }
    declare_sizes(p, function, parts);
    Phrases parameters = {0};
    for (size_t i = 0; i < parts.parameters.count;) {
        Nodes group = group_at(parts.parameters, i, 0);
        const char *name;
        Phrase *type = group_type(p, group, 0, &name);
        LIST_PUSH(p->arena, &parameters, parameter_phrase(p, group.items[0], name, type));
        i += group.count;
    }
    Phrases results = {0};
    for (size_t i = 0; i < parts.outputs.count; i++)
        LIST_PUSH(p->arena, &results, result_type(p, ir_last(parts.body)->args[i]));
    Phrase *head = FORM(p, "$ $($)", WORD(p, keyword), WORD(p, function->text),
                        phrase_join(p->book, ",\n", parameters));
    if (results.count)
        head = FORM(p, results.count > 1 ? "$\n-> ($)" : "$\n-> $", head,
                    phrase_join(p->book, ",\n", results));
    return with_hints(p, head, parts.body);
}
