/* indices.c: the indices of reductions and index statements, and how they get their ranges. */
#include "lang/builtin.h"
#include "lang/flow.h"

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
    if (!index) index = c->looped;
    while (index && index->placeholder != placeholder) index = index->outer;
    return index;
}

/* Whether a size can bound `index`: it must not depend on it, or on any index inside it. */
static bool is_outside(Checker *c, Node *size, const OpenIndex *index) {
    Nodes variables = ir_free_variables(c->cx, size);
    for (size_t i = 0; i < variables.count; i++) {
        const Node *variable = variables.items[i];
        bool is_placeholder = is_index(variable) && !variable->count;
        if ((is_placeholder || index->loop) && variable->id >= index->placeholder->id) return false;
    }
    return true;
}

void infer_range(Checker *c, OpenIndex *index) {
    if (index->end) return;
    Loc place = c->place;
    locate(c, index->loc);
    const char *name = index->placeholder->text;
    Extents uses = index->axes.count ? index->axes : index->strides;
    bool is_known = uses.count;
    for (size_t i = 0; i < uses.count; i++) is_known &= is_outside(c, uses.items[i].size, index);
    if (!is_known)
        reject(c, "cannot tell the range of the index '%s'; write it as '%s in 0..N'", name, name);
    Extent first = uses.items[0];
    for (size_t i = 1; i < uses.count; i++) {
        Extent other = uses.items[i];
        if (other.size == first.size) continue;
        locate(c, other.loc);
        note(c, first.loc, "'%s' runs to %s here", name, ir_describe(c->cx, first.size));
        require_same_size(c, first.size, other.size,
                          FORMAT(c, "the index '%s' has two ranges, from %s and from %s", name,
                                 first.name, other.name));
        drop_notes(c);
    }
    index->first = ir_index(c->cx, 0);
    index->end = first.size;
    locate(c, place);
}

Node *in_variables(Checker *c, const Closed *closed, Node *node) {
    return ir_substitute(c->cx, node, closed->placeholders.items, closed->values.items,
                         closed->values.count);
}

Closed close_indices(Checker *c, size_t count, bool is_map) {
    Context *cx = c->cx;
    OpenIndex *indices[MAX_LOOP_DEPTH];
    for (size_t i = count; i--;) {
        indices[i] = c->open;
        c->open = c->open->outer;
        c->region--;
        infer_range(c, indices[i]);
        indices[i]->is_closed = true;
    }
    Closed closed = {0};
    for (size_t i = 0; i < count; i++) {
        Node *first = in_variables(c, &closed, indices[i]->first);
        Node *extent = index_sub(cx, in_variables(c, &closed, indices[i]->end), first);
        if (is_map && !indices[i]->axes.count) extent = index_max(cx, extent, ir_index(cx, 0));
        Node *variable = ir_index_variable(cx, indices[i]->placeholder->text, extent);
        nodes_push(cx, &closed.placeholders, indices[i]->placeholder);
        nodes_push(cx, &closed.variables, variable);
        nodes_push(cx, &closed.values, index_add(cx, first, variable));
    }
    if (!c->open) settle_requirements(c);
    return closed;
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

static bool finds_position(const Node *reduction) { return !strncmp(reduction->text, "arg", 3); }

static Op operator_of(const Node *reduction) {
    Op op;
    reduction_operator(reduction->text + (finds_position(reduction) ? 3 : 0), &op);
    return op;
}

/* A tensor term is reduced element by element. */
static Node *to_term(Checker *c, Node *syntax, Value body, const OpenIndex *index) {
    Node *term = to_element(c, body, common_element(c, body, body));
    for (size_t i = 0; i < syntax->args[0]->count; i++, index = index->outer) {
        bool is_fixed = index->loop ? is_outside(c, term->type, index)
                                    : !ir_mentions(c->cx, term->type, index->placeholder);
        if (!is_fixed)
            reject(c, "the terms differ in size from one '%s' to the next",
                   index->placeholder->text);
    }
    return term;
}

static Value reduce_as_formula(Checker *c, Node *syntax) {
    Context *cx = c->cx;
    const Node *indices = syntax->args[0];
    for (size_t i = 0; i < indices->count; i++) open_index(c, indices->args[i]);
    const OpenIndex *innermost = c->open;
    Value body = value_of(c, syntax->args[1]);
    Node *tensor = to_term(c, syntax, body, c->open);
    Nodes axes = fresh_indices(c, shape_of(tensor));
    Node *term = element_at(c, tensor, axes.items, "term");
    Closed closed = close_indices(c, indices->count, false);
    term = relax_branches(c, in_variables(c, &closed, term));
    Op op = operator_of(syntax);
    Node *total =
        finds_position(syntax)
            ? index_add(cx, innermost->first, position_of_extreme(c, op, closed.variables, term))
            : ir_reduce(cx, op, closed.variables.items, closed.variables.count, term);
    if (!finds_position(syntax)) total = limit_extreme(c, op, total, body);
    return data_value(axes.count ? ir_map(cx, axes.items, axes.count, total) : total);
}

/* The first of equals wins, and the first NaN. */
static void keep_extreme(Checker *c, Op op, Binding *best, Binding *position, Value term) {
    Value known = best->value;
    Value beats = apply_binary(c, op == OP_MAX ? OP_GT : OP_LT, term, known);
    beats = apply_binary(c, OP_OR, beats, apply_binary(c, OP_NE, term, term));
    beats = apply_binary(c, OP_AND, beats, apply_binary(c, OP_EQ, known, known));
    Node *wins = to_variable(c, beats.node, "wins");
    set_binding(c, best, apply_select(c, wins, term, known));
    set_binding(c, position,
                apply_select(c, wins, data_value(c->looped->placeholder), position->value));
}

static Value reduce_in_loops(Checker *c, Node *syntax) {
    Context *cx = c->cx;
    const Node *indices = syntax->args[0];
    Op op = operator_of(syntax);
    for (size_t i = 0; i < indices->count; i++) open_as_loop(c, indices->args[i], syntax);
    const OpenIndex *innermost = c->looped;
    Value body = value_of(c, syntax->args[1]);
    Node *term = to_variable(c, to_term(c, syntax, body, c->looped), "term");
    Shape shape = shape_of(term);
    Node *identity = ir_constant(cx, element_of(term), scalar_identity(op, element_of(term)));
    identity = broadcast_shape(c, identity, shape, syntax->text);
    Accumulator kept = new_accumulator(c, syntax->text, identity, indices->count);
    Binding *total = kept.binding;
    if (!finds_position(syntax)) {
        set_binding(c, total, data_value(IR(cx, op, total->value.node, term)));
        close_loops(c, indices->count, &kept, 1);
        return data_value(limit_extreme(c, op, total->value.node, body));
    }
    Node *first = innermost->first ? innermost->first : ir_index(cx, 0);
    Accumulator position =
        new_accumulator(c, "position", broadcast_shape(c, first, shape, syntax->text), 1);
    keep_extreme(c, op, total, position.binding, data_value(term));
    close_loops(c, 1, (Accumulator[]){kept, position}, 2);
    const char *message = FORMAT(c, "'%s' has nothing to choose from: it is empty", syntax->text);
    require_le(c, index_offset(cx, first, 1), innermost->end, (Complaint){.message = message});
    return position.binding->value;
}

Value evaluate_reduction(Checker *c, Node *syntax) {
    if (finds_position(syntax) && syntax->args[0]->count != 1)
        reject(c, "'%s' takes one index", syntax->text);
    return with_indices(c, syntax, reduce_as_formula, reduce_in_loops);
}
