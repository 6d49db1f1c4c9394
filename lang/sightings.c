/* sightings.c: the types that the checker finds, by place. */
#include "lang/checker.h"

#include <string.h>

static const char *key_of(Context *cx, Loc loc) {
    return arena_format(&cx->arena, "%p:%u:%u", (const void *)loc.source, loc.line, loc.column);
}

const Sighting *sighting_at(Context *cx, const Sightings *sightings, Loc loc) {
    return names_get(&sightings->by_place, key_of(cx, loc));
}

/* How the code in scope would say it with this name, or null. */
static const char *size_from(Checker *c, const char *name, Value value, Node *size, bool by_axis) {
    if (value.kind == VALUE_SPAN && ir_span_length(c->cx, value.node) == size) return name;
    if (value.kind == VALUE_DATA && value.node == size) return name;
    for (size_t axis = 0; by_axis && value.kind == VALUE_DATA && axis < rank_of(value.node); axis++)
        if (size_of(value.node, axis) == size) return FORMAT(c, "dim(%s, %zu)", name, axis);
    for (size_t i = 0; value.kind == VALUE_STRUCT && i < value.items.count; i++) {
        const char *field = value.node->args[i]->text;
        if (size_from(c, field, value.items.items[i], size, by_axis))
            return size_from(c, FORMAT(c, "%s.%s", name, field), value.items.items[i], size,
                             by_axis);
    }
    return NULL;
}

static const char *oldest_name(Checker *c, Node *size, bool by_axis) {
    enum { NAMES_TRIED = 200 };
    const char *oldest = NULL;
    size_t tried = 0;
    for (const Binding *each = c->scope; each && tried++ < NAMES_TRIED; each = each->outer) {
        const char *name = size_from(c, each->name, each->value, size, by_axis);
        if (name && find_binding(c, each->name) == each && each->role != ROLE_VAR) oldest = name;
    }
    return oldest;
}

static bool uses_names_in_scope(Checker *c, Node *size) {
    Nodes variables = ir_free_variables(c->cx, size);
    for (size_t i = 0; i < variables.count; i++)
        if (!find_binding(c, variables.items[i]->text)) return false;
    return true;
}

/* Inlining makes a size one long formula of the entry point's, which tells a reader nothing. */
static const char *size_text(Checker *c, Node *size) {
    enum { LONGEST_FORMULA = 24 };
    const char *name = size->op == OP_CONSTANT ? NULL : oldest_name(c, size, false);
    if (name) return name;
    const char *formula = size->weight <= LONGEST_FORMULA ? ir_describe(c->cx, size) : NULL;
    if (formula && strlen(formula) <= LONGEST_FORMULA &&
        (!strchr(formula, '(') || uses_names_in_scope(c, size)))
        return formula;
    name = oldest_name(c, size, true);
    return name ? name : "_";
}

static const char *data_type_text(Checker *c, const Node *data) {
    if (!is_tensor(data)) return ir_describe(c->cx, data->type);
    Text sizes = {.arena = &c->cx->arena};
    for (size_t axis = 0; axis < rank_of(data); axis++)
        text_format(&sizes, "%s%s", axis ? ", " : "", size_text(c, size_of(data, axis)));
    return FORMAT(c, "Tensor<%s, [%s]>", element_name(element_of(data)), text_string(&sizes));
}

/* As a program would write it, where it can. */
static const char *type_text(Checker *c, Value value) {
    switch (value.kind) {
    case VALUE_DATA:
    case VALUE_BUFFER: return value.node->type ? data_type_text(c, value.node) : NULL;
    case VALUE_STRUCT: return value.node->text;
    case VALUE_STRING: return "string";
    case VALUE_SPAN: return "span";
    case VALUE_TUPLE: {
        Text text = {.arena = &c->cx->arena};
        for (size_t i = 0; i < value.items.count; i++) {
            const char *item = type_text(c, value.items.items[i]);
            text_format(&text, "%s%s", i ? ", " : "", item ? item : "_");
        }
        return FORMAT(c, "(%s)", text_string(&text));
    }
    default: return NULL;
    }
}

void sight_value(Checker *c, Loc loc, Value value) {
    Sightings *sightings = c->options->sightings;
    if (!sightings || c->frame->declaration->module->is_library) return;
    const char *type = type_text(c, value);
    if (!type) return;
    const char *key = key_of(c->cx, loc);
    Sighting *sighting = names_get(&sightings->by_place, key);
    if (!sighting) {
        sighting = arena_alloc(&c->cx->arena, sizeof *sighting);
        sighting->loc = loc;
        names_put(&c->cx->arena, &sightings->by_place, key, sighting);
    }
    for (size_t i = 0; i < sighting->types.count; i++)
        if (!strcmp(sighting->types.items[i], type)) return;
    if (sighting->types.count < MAX_SIGHTED_TYPES) LIST_PUSH(&c->cx->arena, &sighting->types, type);
}
