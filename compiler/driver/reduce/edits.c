#include "compiler/driver/reduce/edits.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_STAND_INS = 3 };

static Node *with_operands(Context *cx, const Node *node, Nodes operands) {
    return ir_syntax(cx, (Head){node->op, node->value.i, node->text}, node->loc, operands.items,
                     operands.count);
}

/* The node with `count` of its operands, from `first` on, replaced by others. */
static Node *spliced(Context *cx, const Node *node, size_t first, size_t count, Node *const *others,
                     size_t other_count) {
    Nodes operands = {0};
    nodes_append(cx, &operands, node->args, first);
    nodes_append(cx, &operands, others, other_count);
    nodes_append(cx, &operands, node->args + first + count, node->count - first - count);
    return with_operands(cx, node, operands);
}

static Node *without(Context *cx, const Node *node, size_t first, size_t count) {
    return spliced(cx, node, first, count, NULL, 0);
}

static Node *with_operand(Context *cx, const Node *node, size_t position, Node *operand) {
    return spliced(cx, node, position, 1, &operand, 1);
}

static Node *made(Context *cx, Op op, const char *text, Node *const *operands, size_t count) {
    return ir_syntax(cx, (Head){.op = op, .text = text}, (Loc){0}, operands, count);
}

static Node *leaf(Context *cx, Op op, const char *text) { return made(cx, op, text, NULL, 0); }

Node *syntax_replace(Context *cx, Node *root, const Node *from, Node *to) {
    if (root == from) return to;
    for (size_t i = 0; root->depth > from->depth && i < root->count; i++) {
        Node *operand = syntax_replace(cx, root->args[i], from, to);
        if (operand != root->args[i]) return with_operand(cx, root, i, operand);
    }
    return root;
}

static bool is_function(const Node *node) { return node->op == OP_FN || node->op == OP_KERNEL; }

static void add_sites(Arena *arena, Sites *sites, Node *node, Node *function) {
    if (is_function(node)) function = node;
    LIST_PUSH(arena, sites, (Site){node, function});
    for (size_t i = 0; i < node->count; i++) add_sites(arena, sites, node->args[i], function);
}

Sites sites_of(Arena *arena, Node *file) {
    Sites sites = {0};
    add_sites(arena, &sites, file, NULL);
    return sites;
}

/* Null, silently, unless the text is one declaration. */
static Node *parse_declaration(Context *cx, const char *text) {
    Diagnostics before = cx->diagnostics;
    Node *file = lang_parse(cx, source_new(&cx->arena, "", text, strlen(text)));
    cx->diagnostics = before;
    return file && file->count == 1 ? file->args[0] : NULL;
}

/* Halves, then quarters, and so on; the later first, since the earlier are still in use. */
static void drop_runs(Context *cx, const Node *list, Nodes *edits) {
    for (size_t length = list->count; length; length /= 2)
        for (size_t end = list->count; end >= length; end -= length)
            nodes_push(cx, edits, without(cx, list, end - length, length));
}

static bool declares(const Node *statement) {
    return statement->op == OP_DECLARE_CONST || statement->op == OP_DECLARE_VAR;
}

/* The name that a statement gives a value, or null. */
static const char *name_set_by(const Node *statement) {
    if (declares(statement)) return statement->text;
    if (statement->op < OP_ASSIGN || statement->op > OP_ASSIGN_DIV) return NULL;
    const Node *target = statement->args[0];
    while (target->count) target = target->args[0];
    return target->op == OP_NAME ? target->text : NULL;
}

enum { PARAMETERS, RESULTS, HINTS, BODY }; /* of a function */

static void end_early(Context *cx, const Node *function, Nodes *edits) {
    Node *body = function->args[BODY];
    Node *open = with_operand(cx, function, RESULTS, leaf(cx, OP_RESULTS, NULL));
    for (size_t i = 0; i + 2 < body->count; i++) {
        const char *name = name_set_by(body->args[i]);
        if (!name) continue;
        Node *leave = made(cx, OP_LEAVE, NULL, IR_ARGS(leaf(cx, OP_NAME, name)));
        Node *shorter = spliced(cx, body, i + 1, body->count - i - 1, &leave, 1);
        nodes_push(cx, edits, with_operand(cx, open, BODY, shorter));
    }
}

static void make_parameters(const Reviser *reviser, const Node *function, Nodes *edits) {
    Context *cx = reviser->cx;
    const Node *body = function->args[BODY];
    for (size_t i = body->count; i-- > 0;) {
        const char *name = body->args[i]->text;
        if (body->args[i]->op != OP_DECLARE_CONST) continue;
        const char *type =
            names_get(&reviser->types, arena_format(&cx->arena, "%s %s", function->text, name));
        Node *alias =
            type ? parse_declaration(cx, arena_format(&cx->arena, "type T = %s", type)) : NULL;
        if (!alias) continue;
        Node *parameter = made(cx, OP_BY_VALUE, name, alias->args, 1);
        Node *parameters = spliced(cx, function->args[PARAMETERS], 0, 0, &parameter, 1);
        Node *wider = with_operand(cx, function, PARAMETERS, parameters);
        nodes_push(cx, edits, with_operand(cx, wider, BODY, without(cx, body, i, 1)));
    }
}

/* A loop's body as its first iteration. A span cannot be named, so it stays undefined. */
static Node *first_iteration(Context *cx, const Node *loop) {
    Nodes indices = {0};
    for (size_t i = 0; loop->args[i]->op == OP_IN || loop->args[i]->op == OP_IN_BY; i++)
        if (loop->args[i]->op == OP_IN)
            nodes_push(cx, &indices,
                       made(cx, OP_DECLARE_CONST, loop->args[i]->text,
                            IR_ARGS(leaf(cx, OP_OMITTED, NULL), loop->args[i]->args[0])));
    return spliced(cx, ir_last(loop), 0, 0, indices.items, indices.count);
}

/* The body ends by returning the value that a statement stores. */
static void return_stored(Context *cx, const Node *body, size_t position, Nodes *edits) {
    const Node *statement = body->args[position];
    if (!name_set_by(statement) || statement->count < 2) return;
    Node *leave = made(cx, OP_LEAVE, NULL, &statement->args[1], 1);
    nodes_push(cx, edits, spliced(cx, body, position, body->count - position, &leave, 1));
}

static void unwrap(Context *cx, const Node *body, size_t position, Nodes *edits) {
    const Node *statement = body->args[position];
    if (statement->op == OP_EVALUATE) statement = statement->args[0];
    bool is_loop = statement->op == OP_LOOP || statement->op == OP_PARALLEL_LOOP;
    for (size_t i = 0; i < statement->count; i++) {
        if (statement->args[i]->op != OP_BODY) continue;
        const Node *inner = is_loop ? first_iteration(cx, statement) : statement->args[i];
        nodes_push(cx, edits, spliced(cx, body, position, 1, inner->args, inner->count));
    }
    if (statement->op == OP_PARALLEL_LOOP)
        nodes_push(cx, edits,
                   with_operand(cx, body, position,
                                made(cx, OP_LOOP, NULL, statement->args, statement->count)));
}

/* Puts a constant's value where its name is, if that is in one place. */
static void inline_constant(Context *cx, const Node *list, size_t position, Nodes *edits) {
    const Node *constant = list->args[position], *use = NULL;
    if (constant->op != OP_DECLARE_CONST && constant->op != OP_ALIAS) return;
    Node *rest = without(cx, list, position, 1);
    Sites sites = sites_of(&cx->arena, rest);
    for (size_t i = 0; i < sites.count; i++) {
        const Node *node = sites.items[i].node;
        if (node->op != OP_NAME || strcmp(node->text, constant->text) != 0) continue;
        if (use) return;
        use = node;
    }
    if (use) nodes_push(cx, edits, syntax_replace(cx, rest, use, ir_last(constant)));
}

static void drop_parts(Context *cx, const Node *node, Nodes *edits) {
    bool is_loop = node->op == OP_LOOP || node->op == OP_PARALLEL_LOOP;
    bool is_list = node->op == OP_PARAMETERS || node->op == OP_HINTS || node->op == OP_STRUCT ||
                   node->op == OP_CALL || node->op == OP_LIST;
    if (is_list) drop_runs(cx, node, edits);
    if (node->op == OP_RESULTS && node->count) nodes_push(cx, edits, leaf(cx, OP_RESULTS, NULL));
    for (size_t i = 0; is_loop && node->count > 3 && i + 2 < node->count; i++)
        nodes_push(cx, edits, without(cx, node, i, 1));
    for (size_t i = 0; node->op == OP_TUPLE && node->count > 2 && i < node->count; i++)
        nodes_push(cx, edits, without(cx, node, i, 1));
    bool has_optional_end = (node->op == OP_CONDITIONAL && node->count == 3) ||
                            (node->op == OP_BY_VALUE && node->count == 2) ||
                            (node->op == OP_SUBSCRIPT && node->count > 2);
    if (has_optional_end) nodes_push(cx, edits, without(cx, node, node->count - 1, 1));
    for (size_t i = 0; i < node->count && node->count > 1; i++)
        if ((node->op == OP_SLICE || (declares(node) && !i)) && node->args[i]->op != OP_OMITTED)
            nodes_push(cx, edits, with_operand(cx, node, i, leaf(cx, OP_OMITTED, NULL)));
}

static void shrink_number(Context *cx, const char *text, Nodes *edits) {
    char *end;
    long long value = strtoll(text, &end, 10);
    if (*end && strcmp(text, "1.0") != 0) nodes_push(cx, edits, leaf(cx, OP_NUMBER, "1.0"));
    if (*end || value < 2) return;
    nodes_push(cx, edits, leaf(cx, OP_NUMBER, "1"));
    for (long long step = value / 2; step; step /= 2)
        nodes_push(cx, edits, leaf(cx, OP_NUMBER, arena_format(&cx->arena, "%lld", value - step)));
}

static bool is_expression(const Node *node) {
    OpKind kind = op_info(node->op)->kind;
    return kind != KIND_PART && kind != KIND_STATEMENT;
}

static void shrink_expression(Context *cx, Site site, Nodes *edits) {
    const Node *node = site.node;
    Element element;
    if (node->op == OP_NUMBER) shrink_number(cx, node->text, edits);
    if (node->op == OP_NAME && element_from_name(node->text, &element)) {
        if (element != TYPE_F32) nodes_push(cx, edits, leaf(cx, OP_NAME, "f32"));
        return;
    }
    if (node->op == OP_NUMBER || node->op == OP_TENSOR_TYPE || !is_expression(node)) return;
    for (size_t i = 0; i < node->count; i++) {
        Node *part = node->args[i];
        if (part->op == OP_BODY && part->count == 1 && part->args[0]->op == OP_EVALUATE)
            part = part->args[0]->args[0];
        if (is_expression(part)) nodes_push(cx, edits, part);
    }
    /* A parameter gives way only to an earlier one, so that they do not take turns. */
    const Node *parameters = site.function ? site.function->args[PARAMETERS] : NULL;
    for (size_t i = 0; parameters && i < parameters->count && i < MOST_STAND_INS; i++) {
        if (node->op == OP_NAME && !strcmp(node->text, parameters->args[i]->text)) break;
        nodes_push(cx, edits, leaf(cx, OP_NAME, parameters->args[i]->text));
    }
    nodes_push(cx, edits, leaf(cx, OP_NUMBER, "1"));
}

Nodes edits_at(const Reviser *reviser, EditKind kind, Site site) {
    Context *cx = reviser->cx;
    const Node *node = site.node;
    Nodes edits = {0};
    if (node->op == (kind == EDIT_DECLARATIONS ? OP_FILE : OP_BODY) &&
        (kind == EDIT_DECLARATIONS || kind == EDIT_STATEMENTS))
        drop_runs(cx, node, &edits);
    if (kind == EDIT_ENDINGS && node->op == OP_FN) end_early(cx, node, &edits);
    if (kind == EDIT_PARAMETERS && node->op == OP_FN) make_parameters(reviser, node, &edits);
    for (size_t i = 0; kind == EDIT_STATEMENTS && node->op == OP_BODY && i < node->count; i++) {
        unwrap(cx, node, i, &edits);
        return_stored(cx, node, i, &edits);
    }
    if (kind == EDIT_PARTS) drop_parts(cx, node, &edits);
    if (kind == EDIT_EXPRESSIONS) shrink_expression(cx, site, &edits);
    bool is_scope = node->op == OP_BODY || node->op == OP_FILE;
    for (size_t i = 0; kind == EDIT_EXPRESSIONS && is_scope && i < node->count; i++)
        inline_constant(cx, node, i, &edits);
    return edits;
}

static void add_declarations(Context *cx, const Node *file, Nodes *declarations) {
    for (size_t i = 0; i < file->count; i++) {
        Node *declaration = file->args[i];
        if (declaration->op != OP_IMPORT) nodes_push(cx, declarations, declaration);
        if (declaration->op == OP_IMPORT && declaration->count == 2)
            add_declarations(cx, declaration->args[1], declarations);
    }
}

Node *syntax_flatten(Context *cx, Node *file) {
    Nodes declarations = {0};
    add_declarations(cx, file, &declarations);
    return with_operands(cx, file, declarations);
}

Node *syntax_with_defines(Context *cx, Node *file, const Define *defines, size_t count) {
    for (const Define *define = defines; define < defines + count; define++) {
        Node *constant = parse_declaration(
            cx, arena_format(&cx->arena, "const %s = %s", define->name, define->value));
        if (!constant) return NULL;
        size_t i = 0;
        while (i < file->count && strcmp(file->args[i]->text, define->name) != 0) i++;
        if (i == file->count)
            file = spliced(cx, file, 0, 0, &constant, 1);
        else if (file->args[i]->op == OP_ALIAS || file->args[i]->op == OP_DECLARE_CONST)
            file = syntax_replace(cx, file, ir_last(file->args[i]), ir_last(constant));
    }
    return file;
}
