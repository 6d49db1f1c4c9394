#include "compiler/passes/chain.h"

#include "compiler/ir/algebra.h"
#include "compiler/passes/analysis.h"

enum { MOST_TOTALS = 12, MOST_STRIPS = 24, LARGEST_FORMULA = 400 };

typedef LIST(Strip) Strips;

const Strip *find_strip(const Chain *chain, const Node *tensor) {
    for (size_t i = 0; i < chain->strips.count; i++)
        if (chain->strips.items[i].tensor == tensor) return &chain->strips.items[i];
    return NULL;
}

bool mentions_strip(const Chain *chain, Node *node) {
    for (size_t i = 0; i < chain->strips.count; i++)
        if (ir_mentions(chain->cx, node, chain->strips.items[i].tensor)) return true;
    return false;
}

static bool is_late(const Chain *chain, Node *node) {
    return ir_mentions_any(chain->cx, node, chain->late);
}

static bool refuse(Chain *chain, const char *problem) {
    chain->problem = problem;
    return false;
}

/* The one subscript with which every strip is read along the long axis, or null. */
static Node *long_subscript(const Chain *chain, Node *node) {
    Nodes reads = accesses_of(chain->cx, node, NULL);
    Node *subscript = NULL;
    for (size_t i = 0; i < reads.count; i++) {
        Node *read = reads.items[i];
        const Strip *strip = find_strip(chain, read->args[0]);
        if (!strip) continue;
        if (subscript && read->args[strip->axis + 1] != subscript) return NULL;
        subscript = read->args[strip->axis + 1];
    }
    return subscript;
}

static Node *expand_formula(Rewriter *r, Node *node) {
    const Chain *chain = r->state;
    if (node->op == OP_VAR && is_tensor(node)) return node;
    Node *formula = map_get(&chain->formulas, node->op == OP_AT ? node->args[0] : node);
    if (!formula) return node;
    return node->op == OP_AT ? ir_map_element(r->cx, formula, node->args + 1) : formula;
}

static Node *expanded(Chain *chain, Node *node) {
    return rewrite(&(Rewriter){.cx = chain->cx, .after = expand_formula, .state = chain}, node);
}

static void note_late(Chain *chain, Node *statement, Node *value) {
    Context *cx = chain->cx;
    Nodes defined = defined_by(cx, statement);
    nodes_append(cx, &chain->late, defined.items, defined.count);
    if (!value || ir_contains(cx, value, OP_REDUCE) || (is_tensor(value) && value->op != OP_MAP))
        return;
    value = expanded(chain, value);
    if (value->weight < LARGEST_FORMULA) map_put(cx, &chain->formulas, statement->args[0], value);
}

static bool add_strip(Chain *chain, Node *let, size_t axis) {
    Context *cx = chain->cx;
    if (chain->strips.count >= MOST_STRIPS) return false;
    LIST_PUSH(&cx->arena, &chain->strips, (Strip){let->args[0], axis, let});
    map_put(cx, &chain->absorbed, let, let);
    if (!is_late(chain, let)) return true;
    note_late(chain, let, let->args[1]);
    return map_get(&chain->formulas, let->args[0]) ||
           refuse(chain, "a second reduction of each element needs the first one's result");
}

static const char *total_name(const Node *let, const Node *reduction, const Node *element) {
    if (element == reduction) return let->args[0]->text;
    return reduction->value.i == OP_MAX ? "top" : "acc";
}

static Total *add_total(Chain *chain, Node *let, Node *map, Node *reduction) {
    Context *cx = chain->cx;
    Node *index = reduction->args[0]->args[0];
    Node *length = range_end(index);
    if (reduction->count != 2 || long_subscript(chain, reduction) != index ||
        chain->totals.count >= MOST_TOTALS)
        return NULL;
    if (ir_mentions_any(cx, length, ir_indices(cx, map)) || is_late(chain, length)) {
        refuse(chain, "its length differs from row to row; a mask would let it stream");
        return NULL;
    }
    if (!chain->index) chain->index = ir_index_variable(cx, index->text, length);
    if (range_end(chain->index) != length) return NULL;
    Total *total = arena_alloc(&cx->arena, sizeof *total);
    *total = (Total){.let = let, .reduction = reduction, .indices = ir_indices(cx, map)};
    total->tensor = ir_data_variable(cx, total_name(let, reduction, ir_last(map)),
                                     type_with_element(cx, map->type, element_of(reduction)));
    Node *term = expanded(chain, ir_replace(cx, ir_last(reduction), index, chain->index));
    if (!rescale_total(chain, total, term)) {
        refuse(chain, "a term needs another reduction's result, other than as a factor or as "
                      "exp(x - max(x))");
        return NULL;
    }
    LIST_PUSH(&cx->arena, &chain->totals, total);
    nodes_push(cx, &chain->late, total->tensor);
    return total;
}

/* The map without its axes of size 1, but for one if it has no other, as a scalar has not. */
static Node *squeezed(Context *cx, Node *value, Node *only) {
    Nodes indices = is_tensor(value) ? ir_indices(cx, value) : (Nodes){0};
    Nodes kept = {0};
    for (size_t i = 0; i < indices.count; i++)
        if (!is_integer_constant(range_end(indices.items[i]), 1))
            nodes_push(cx, &kept, indices.items[i]);
    if (!kept.count) nodes_push(cx, &kept, only);
    return ir_map(cx, kept.items, kept.count, is_tensor(value) ? ir_last(value) : value);
}

static bool add_totals(Chain *chain, Node *let) {
    Context *cx = chain->cx;
    Node *value = let->args[1];
    Node *map = ir_written(value);
    Node *only = ir_index_variable(cx, "one", ir_index(cx, 1));
    if (is_tensor(map) && map->op != OP_MAP) return false;
    Nodes indices = is_tensor(map) ? ir_indices(cx, map) : (Nodes){0};
    for (size_t i = 0; i < indices.count; i++) {
        if (!is_integer_constant(range_end(indices.items[i]), 1)) continue;
        map =
            ir_with_body(cx, map, ir_replace(cx, ir_last(map), indices.items[i], ir_index(cx, 0)));
    }
    value = value->op == OP_UPDATE ? ir_with_body(cx, value, map) : map;
    map = squeezed(cx, map, only);
    if (rank_of(map) == TL_MAX_RANK || reduces_under_branch(cx, ir_last(map))) return false;
    Nodes reductions = ir_collect(cx, ir_last(map), OP_REDUCE);
    Nodes written = {0};
    Nodes finished = {0};
    for (size_t i = 0; i < reductions.count; i++) {
        if (!mentions_strip(chain, reductions.items[i])) continue;
        const Total *total = add_total(chain, let, map, reductions.items[i]);
        if (!total) return false;
        nodes_push(cx, &written, total->reduction);
        nodes_push(cx, &finished, ir_replace(cx, total->value, only, ir_index(cx, 0)));
    }
    value = ir_substitute(cx, value, written.items, finished.items, written.count);
    map_put(cx, &chain->finished, let, value);
    note_late(chain, let, value);
    return !mentions_strip(chain, value);
}

static bool add_statement(Chain *chain, Node *statement, size_t position, const Strip *seed) {
    Context *cx = chain->cx;
    bool is_let = statement->op == OP_LET;
    if (!mentions_strip(chain, statement)) {
        if (seed) return add_strip(chain, statement, seed->axis);
        if (is_late(chain, statement))
            note_late(chain, statement, is_let ? statement->args[1] : NULL);
        return true;
    }
    if (!is_let) return false;
    Nodes indices =
        statement->args[1]->op == OP_MAP ? ir_indices(cx, statement->args[1]) : (Nodes){0};
    const Node *subscript = long_subscript(chain, statement);
    for (size_t axis = 0; axis < indices.count; axis++)
        if (indices.items[axis] == subscript) return add_strip(chain, statement, axis);
    chain->last = position;
    return add_totals(chain, statement);
}

static bool can_reorder(const Chain *chain, const Node *block) {
    for (size_t i = 0; i < chain->last; i++)
        if (block->args[i]->op != OP_LET && is_late(chain, block->args[i])) return false;
    for (size_t i = 0; i < chain->strips.count; i++) {
        const Strip *strip = &chain->strips.items[i];
        if (!index_proves_le(chain->cx, range_end(chain->index),
                             size_of(strip->tensor, strip->axis)))
            return false;
    }
    return true;
}

static bool follow(Context *cx, const Node *block, Strips seeds, Chain *chain) {
    *chain = (Chain){.cx = cx};
    for (size_t position = 0; position < block->count; position++) {
        const Strip *seed = NULL;
        for (size_t i = 0; i < seeds.count; i++)
            if (seeds.items[i].let == block->args[position]) seed = &seeds.items[i];
        if (!add_statement(chain, block->args[position], position, seed)) return false;
    }
    return chain->totals.count && can_reorder(chain, block);
}

/* The axis along which the chain reads a map that is not yet part of it, if it does. */
static bool feeds_chain(const Chain *chain, Node *let, size_t *axis) {
    Context *cx = chain->cx;
    if (let->op != OP_LET || let->args[1]->op != OP_MAP || find_strip(chain, let->args[0]))
        return false;
    for (size_t i = 0; i < chain->strips.count + chain->totals.count; i++) {
        const Strip *strip = i < chain->strips.count ? &chain->strips.items[i] : NULL;
        if (strip && !strip->let) continue;
        Node *reader =
            strip ? strip->let->args[1] : chain->totals.items[i - chain->strips.count]->term;
        const Node *index = strip ? reader->args[strip->axis]->args[0] : chain->index;
        Nodes reads = accesses_of(cx, reader, let->args[0]);
        for (*axis = 0; reads.count && *axis < rank_of(let->args[0]); ++*axis)
            if (reads.items[0]->args[*axis + 1] == index) return true;
    }
    return false;
}

bool find_chain(Context *cx, const Node *block, size_t position, size_t axis, Chain *chain) {
    Strips seeds = {0};
    Node *let = block->args[position];
    LIST_PUSH(&cx->arena, &seeds, (Strip){let->args[0], axis, let});
    if (!follow(cx, block, seeds, chain)) return false;
    for (size_t i = chain->last; i-- > 0;) {
        Chain longer;
        let = block->args[i];
        if (!feeds_chain(chain, let, &axis)) continue;
        LIST_PUSH(&cx->arena, &seeds, (Strip){let->args[0], axis, let});
        if (follow(cx, block, seeds, &longer))
            *chain = longer;
        else
            seeds.count--;
    }
    return true;
}
