/* sizes.c: DRAM and L1 are laid out when compiling, so a size that a call chooses needs a limit.
 *   before: (let score (map (over t 0 n) (at keys t)))                    keys has 512 elements
 *   after:  (check "..." (le n 512)) (let score (map (over t 0 (min n 512)) (at keys t)))
 * An index that runs along a tensor has no more values than the tensor has. */
#include "backends/tensix/reads.h"
#include "compiler/passes/analysis.h"

typedef struct {
    Context *cx;
    NodeMap limits; /* from a size to a constant */
    NodeMap checked;
    Nodes sizes; /* that the statement has limited */
    bool has_grown;
    bool has_checks; /* the statement's blocks check their own sizes */
} Limiter;

static Node *without_floor(Node *size) {
    for (size_t i = 0; size->op == OP_MAX && i < 2; i++)
        if (is_integer_constant(size->args[i], 0)) return size->args[!i];
    return size;
}

static int64_t limit_of(const Limiter *l, Node *size) {
    const Node *limit = map_get(&l->limits, without_floor(size));
    return limit ? limit->value.i : bound_of(l->cx, size);
}

typedef struct {
    const Limiter *limiter;
    Node *index;
    int64_t most;
} Reads;

static bool note_read(void *state, Node *node) {
    Reads *reads = state;
    for (size_t i = 1; node->op == OP_AT && i < node->count; i++) {
        const Node *stride = index_stride(reads->limiter->cx, node->args[i], reads->index);
        if (!stride || stride->op != OP_CONSTANT || !stride->value.i) continue;
        int64_t size = limit_of(reads->limiter, size_of(node->args[0], i - 1));
        if (size < reads->most) reads->most = size;
    }
    return node->op != OP_BRANCH;
}

static void note_limit(Limiter *l, Node *size, int64_t most) {
    if (most == UNBOUNDED || bound_of(l->cx, size) < UNBOUNDED) return;
    const Node *known = map_get(&l->limits, without_floor(size));
    l->has_grown |= !known;
    if (!known || known->value.i < most)
        map_put(l->cx, &l->limits, without_floor(size), ir_index(l->cx, most));
}

static bool find_limits(void *limiter, Node *node) {
    Limiter *l = limiter;
    for (size_t axis = 0; node->op == OP_UPDATE && axis < rank_of(node); axis++)
        note_limit(l, size_of(node->args[2], axis), limit_of(l, size_of(node, axis)));
    for (size_t i = 0; (node->op == OP_MAP || node->op == OP_REDUCE) && i + 1 < node->count; i++) {
        Reads reads = {l, node->args[i]->args[0], UNBOUNDED};
        if (extent_bound(l->cx, reads.index) < UNBOUNDED) continue;
        ir_walk(l->cx, ir_last(node), note_read, &reads);
        note_limit(l, range_end(reads.index), reads.most);
    }
    return node->op != OP_KERNEL_CALL && node->op != OP_BRANCH;
}

static Node *limited(Rewriter *r, Node *size) {
    Limiter *l = r->state;
    Node *limit = map_get(&l->limits, without_floor(size));
    Node *own = rewrite(r, size);
    if (limit) nodes_push(r->cx, &l->sizes, without_floor(size));
    return limit ? index_min(r->cx, own, limit) : own;
}

/* Checks the sizes that can be named before the statement. The user's own checks cover the rest. */
static void add_checks(Rewriter *r, Node *statement, Nodes *out) {
    Limiter *l = r->state;
    Context *cx = r->cx;
    Nodes free = ir_free_variables(cx, statement);
    for (size_t i = 0; i < l->sizes.count; i++) {
        Node *size = l->sizes.items[i];
        Nodes used = ir_free_variables(cx, size);
        if (used_among(cx, size, free).count < used.count || map_add(cx, &l->checked, size, 1) > 1)
            continue;
        Node *values[] = {rewrite(r, size), map_get(&l->limits, size)};
        nodes_push(cx, out,
                   ir_check(cx, IR(cx, OP_LE, values[0], values[1]),
                            "the size {} is above {}, the most that tensix has room for here",
                            values, COUNT_OF(values)));
    }
    l->sizes.count = 0;
}

/* A size that only one side of an `if` uses is checked on that side. */
static Node *limit_block(Rewriter *r, Node *block) {
    Limiter *l = r->state;
    Context *cx = r->cx;
    Limiter outer = *l;
    l->checked = (NodeMap){0};
    l->sizes = (Nodes){0};
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++) {
        cx->here = block->args[i]->loc;
        l->has_checks = block->args[i]->op == OP_IF;
        Node *statement = rewrite(r, block->args[i]);
        add_checks(r, block->args[i], &out);
        nodes_push(cx, &out, statement);
    }
    *l = outer;
    return ir_block(cx, out);
}

static Node *limit_sizes(Rewriter *r, Node *node) {
    Context *cx = r->cx;
    if (node->op == OP_BLOCK && ((const Limiter *)r->state)->has_checks)
        return limit_block(r, node);
    if (node->op == OP_EMPTY) {
        Nodes sizes = {0};
        for (size_t axis = 0; axis < rank_of(node); axis++)
            nodes_push(cx, &sizes, limited(r, size_of(node, axis)));
        return IR(cx, OP_EMPTY, type_tensor(cx, element_of(node), sizes.items, sizes.count));
    }
    for (size_t i = 0; (node->op == OP_MAP || node->op == OP_REDUCE) && i + 1 < node->count; i++) {
        Node *index = node->args[i]->args[0];
        const Limiter *l = r->state;
        if (map_get(&l->limits, without_floor(range_end(index))) && !map_get(&r->done, index))
            map_put(cx, &r->done, index,
                    ir_index_variable(cx, index->text, limited(r, range_end(index))));
    }
    return NULL;
}

Node *with_limited_sizes(Context *cx, Node *function) {
    Limiter l = {.cx = cx, .has_grown = true};
    while (l.has_grown) {
        l.has_grown = false;
        ir_walk(cx, function, find_limits, &l);
    }
    if (!l.limits.count) return function;
    Rewriter r = {.cx = cx, .before = limit_sizes, .state = &l};
    return ir_with_body(cx, function, limit_block(&r, ir_last(function)));
}
