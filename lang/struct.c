/* struct.c: a struct is a list of values. Its sizes are bound anew for each instance. */
#include "lang/flow.h"

#include <string.h>

enum { MAX_FIELDS = 1000 };

Declaration *named_struct(Checker *c, Node *type) {
    type = expand_type(c, type);
    if (type->op != OP_NAME || find_binding(c, type->text)) return NULL;
    Declaration *declaration = find_declaration(c, type->text);
    return declaration && declaration->syntax->op == OP_STRUCT ? declaration : NULL;
}

static void limit_fields(Checker *c, size_t count) {
    if (count > MAX_FIELDS)
        reject(c, "a struct has at most %d fields, with those of the structs in it", MAX_FIELDS);
}

void check_struct(Checker *c, Declaration *structure) {
    const Node *syntax = structure->syntax;
    limit_fields(c, syntax->count);
    Frame frame;
    enter_frame(c, &frame, structure);
    for (size_t i = 0; i < syntax->count; i++) {
        const Node *field = syntax->args[i];
        const Node *first = syntax->args[field_position(c, syntax, field->text)];
        locate(c, field->loc);
        if (first != field) {
            note(c, first->loc, "the first one is here");
            reject(c, "the struct %s has two fields '%s'", syntax->text, field->text);
        }
        Declaration *inner = named_struct(c, field->args[0]);
        Node *type = expand_type(c, field->args[0]);
        if (inner == structure) reject(c, "the struct %s cannot hold itself", syntax->text);
        if (!inner) evaluate_element(c, type->op == OP_TENSOR_TYPE ? type->args[0] : type);
    }
    leave_frame(c);
}

size_t field_position(Checker *c, const Node *structure, const char *name) {
    for (size_t i = 0; i < structure->count; i++)
        if (!strcmp(structure->args[i]->text, name)) return i;
    Suggestion suggestion = {.word = name};
    for (size_t i = 0; i < structure->count; i++)
        suggestion_consider(&suggestion, structure->args[i]->text);
    reject_with_note(c, structure->loc, FORMAT(c, "'%s' is declared here", structure->text),
                     "the struct %s has no field '%s'%s", structure->text, name,
                     suggestion_advice(c, &suggestion));
}

/* The call's argument for each field. */
static Node **match_fields(Checker *c, const Node *structure, Node *call) {
    const char **names = (const char **)arena_array(&c->cx->arena, structure->count, sizeof *names);
    for (size_t i = 0; i < structure->count; i++) names[i] = structure->args[i]->text;
    for (size_t i = 0; i < call->count; i++) {
        Loc outer = enter_syntax(c, call->args[i]);
        if (call->args[i]->op == OP_NAMED) field_position(c, structure, call->args[i]->text);
        leave_syntax(c, outer);
    }
    Node **matched = match_arguments(c, call, names, structure->count);
    for (size_t i = 0; i < structure->count; i++)
        if (!matched[i])
            reject_with_note(c, structure->args[i]->loc, "the field is declared here",
                             "%s needs a value for its field '%s'", structure->text, names[i]);
    return matched;
}

static size_t count_fields(Value value) {
    size_t count = 0;
    for (size_t i = 0; value.kind == VALUE_STRUCT && i < value.items.count; i++)
        count += 1 + count_fields(value.items.items[i]);
    return count;
}

Value struct_value(Checker *c, Node *structure, Values fields) {
    Value value = {.kind = VALUE_STRUCT, .node = structure, .items = fields};
    limit_fields(c, count_fields(value));
    return value;
}

Value build_struct(Checker *c, Declaration *structure, Node *call) {
    Node *syntax = structure->syntax;
    limit_fields(c, syntax->count);
    Node **matched = match_fields(c, syntax, call);
    Value *fields = arena_array(&c->cx->arena, syntax->count, sizeof *fields);
    for (size_t k = 0; k < call->count; k++) {
        const Node *given = call->args[k];
        size_t i = given->op == OP_NAMED ? field_position(c, syntax, given->text) : k;
        fields[i] = value_of(c, matched[i]);
    }
    Frame frame;
    enter_frame(c, &frame, structure);
    for (size_t i = 0; i < syntax->count; i++) {
        bool is_size = false;
        for (size_t k = 0; k < syntax->count; k++)
            is_size |= syntax_mentions(syntax->args[k]->args[0], syntax->args[i]->text);
        locate(c, matched[i]->loc);
        if (is_size) declare_name(c, syntax->args[i]->text, ROLE_PARAMETER, fields[i]);
    }
    for (size_t i = 0; i < syntax->count; i++) {
        locate(c, matched[i]->loc);
        bind_sizes(c, syntax->args[i]->args[0], fields[i]);
    }
    for (size_t i = 0; i < syntax->count; i++) {
        const char *what = FORMAT(c, "the field '%s' of %s", syntax->args[i]->text, syntax->text);
        locate(c, matched[i]->loc);
        fields[i] = conform_value(c, fields[i], syntax->args[i]->args[0], FIT_PASS, what);
    }
    leave_frame(c);
    return struct_value(c, syntax, (Values){fields, syntax->count, syntax->count});
}

Value zero_of_type(Checker *c, Node *type) {
    Declaration *structure = named_struct(c, type);
    if (!structure) {
        type = evaluate_type(c, type);
        Node *zero = ir_number(c->cx, element_of(type), 0);
        return data_value(rank_of(type) ? IR(c->cx, OP_BROADCAST, type, zero) : zero);
    }
    /* With no value to take sizes from, they are those of the place where it is used. */
    Node *syntax = structure->syntax;
    Values fields = {0};
    Loc outer = enter_syntax(c, type);
    Binding *scope = c->scope;
    Frame frame;
    enter_frame(c, &frame, structure);
    c->scope = scope;
    for (size_t i = 0; i < syntax->count; i++)
        LIST_PUSH(&c->cx->arena, &fields, zero_of_type(c, syntax->args[i]->args[0]));
    leave_frame(c);
    leave_syntax(c, outer);
    return struct_value(c, syntax, fields);
}
