/* indices.c: the indices of reductions and index statements, and how they get their ranges. */
#include "lang/checker.h"

#include <string.h>

OpenIndex *open_index(Checker *c, Node *syntax) {
    size_t depth = 0;
    for (const OpenIndex *outer = c->open; outer; outer = outer->outer) depth++;
    if (depth == MAX_LOOP_DEPTH) reject(c, "more than %d indices nest here", MAX_LOOP_DEPTH);
    OpenIndex *index = arena_alloc(&c->cx->arena, sizeof *index);
    Loc outer = enter_syntax(c, syntax);
    if (syntax->op == OP_IN) {
        index->first = read_once(c, index_value_of(c, syntax->args[0], "a range's start"));
        index->end = read_once(c, index_value_of(c, syntax->args[1], "a range's end"));
    }
    index->placeholder = ir_variable(c->cx, syntax->text, type_scalar(c->cx, TYPE_I64));
    index->loc = c->place;
    index->outer = c->open;
    c->open = index;
    c->region++;
    declare_name(c, syntax->text, ROLE_INDEX, data_value(index->placeholder))->syntax = syntax;
    leave_syntax(c, outer);
    return index;
}

OpenIndex *find_open_index(const Checker *c, const Node *placeholder) {
    OpenIndex *index = c->open;
    while (index && index->placeholder != placeholder) index = index->outer;
    return index;
}

/* Whether a size can bound `index`: it must not depend on it, or on any index inside it. */
static bool is_outside(Checker *c, Node *size, const OpenIndex *index) {
    Nodes variables = ir_free_variables(c->cx, size);
    for (size_t i = 0; i < variables.count; i++) {
        const Node *variable = variables.items[i];
        bool is_placeholder = is_index(variable) && !variable->count;
        if (is_placeholder && variable->id >= index->placeholder->id) return false;
    }
    return true;
}

static void infer_range(Checker *c, OpenIndex *index) {
    const char *name = index->placeholder->text;
    Nodes sizes = index->axes.count ? index->axes : index->strides;
    bool is_known = sizes.count;
    for (size_t i = 0; i < sizes.count; i++) is_known &= is_outside(c, sizes.items[i], index);
    if (!is_known)
        reject(c, "cannot tell the range of the index '%s'; write it as '%s in 0..N'", name, name);
    const char *what = FORMAT(c, "the index '%s' has two ranges", name);
    for (size_t i = 1; i < sizes.count; i++)
        require_same_size(c, sizes.items[0], sizes.items[i], what);
    index->first = ir_index(c->cx, 0);
    index->end = sizes.items[0];
}

Nodes close_indices(Checker *c, size_t count, bool is_map, Node **term) {
    Context *cx = c->cx;
    OpenIndex *closed[MAX_LOOP_DEPTH];
    Loc place = c->place;
    for (size_t i = count; i--;) {
        closed[i] = c->open;
        c->open = c->open->outer;
        c->region--;
        locate(c, closed[i]->loc);
        if (!closed[i]->end) infer_range(c, closed[i]);
        closed[i]->is_closed = true;
    }
    locate(c, place);
    Nodes variables = {0};
    Node *from[MAX_LOOP_DEPTH];
    Node *to[MAX_LOOP_DEPTH];
    for (size_t i = 0; i < count; i++) {
        Node *first = ir_substitute(cx, closed[i]->first, from, to, i);
        Node *extent = index_sub(cx, ir_substitute(cx, closed[i]->end, from, to, i), first);
        if (is_map && !closed[i]->axes.count) extent = index_max(cx, extent, ir_index(cx, 0));
        from[i] = closed[i]->placeholder;
        nodes_push(cx, &variables, ir_index_variable(cx, from[i]->text, extent));
        to[i] = index_add(cx, first, variables.items[i]);
    }
    if (count) *term = ir_substitute(cx, *term, from, to, count);
    if (!c->open) settle_requirements(c);
    return variables;
}

bool reduction_operator(const char *name, Op *op) {
    static const struct {
        const char *name;
        Op op;
    } reductions[] = {{"sum", OP_ADD}, {"prod", OP_MUL}, {"max", OP_MAX}, {"min", OP_MIN}};
    for (size_t i = 0; i < COUNT_OF(reductions); i++) {
        *op = reductions[i].op;
        if (!strcmp(reductions[i].name, name)) return true;
    }
    return false;
}

Value evaluate_reduction(Checker *c, Node *syntax) {
    Op op;
    if (!reduction_operator(syntax->text, &op)) unsupported(c, syntax->text);
    Binding *scope = c->scope;
    Binding *block = c->block;
    c->block = scope;
    const Node *indices = syntax->args[0];
    for (size_t i = 0; i < indices->count; i++) open_index(c, indices->args[i]);
    Value body = value_of(c, syntax->args[1]);
    Node *tensor = to_element(c, body, common_element(c, body, body));
    /* A tensor term is reduced element by element. */
    Shape shape = shape_of(tensor);
    for (size_t axis = 0; axis < shape.rank; axis++) {
        const OpenIndex *index = c->open;
        for (size_t i = 0; i < indices->count; i++, index = index->outer) {
            if (ir_mentions(c->cx, shape.sizes[axis], index->placeholder))
                reject(c, "the terms differ in size from one '%s' to the next",
                       index->placeholder->text);
        }
    }
    Nodes axes = fresh_indices(c, shape);
    Node *term = element_at(c, tensor, axes.items, "term");
    Nodes variables = close_indices(c, indices->count, false, &term);
    c->scope = scope;
    c->block = block;
    Node *total = ir_reduce(c->cx, op, variables.items, variables.count, term);
    return data_value(axes.count ? ir_map(c->cx, axes.items, axes.count, total) : total);
}
