/* sizes.c: DRAM and L1 are laid out when compiling, so a size that a call chooses needs a limit.
 *   before: (let score (map (over t 0 n) (at keys t)))                    keys has 512 elements
 *   after:  (check "..." (le n 512)) (let score (map (over t 0 (min n 512)) (at keys t)))
 * An index that runs along a tensor has no more values than the tensor has. A tensor of the same
 * size that nothing bounds *borrows* that limit, which only a check makes safe. */
#include "backends/tensix/reads.h"
#include "compiler/passes/analysis.h"

typedef struct {
    Context *cx;
    NodeMap limits; /* from a size to a constant */
    bool has_grown;
    NodeMap checking; /* the blocks that check their own sizes */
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

/* What the reads of a map or a reduction allow one of its indices. */
static int64_t limit_by_reads(const Limiter *l, Node *binder, Node *index) {
    Reads reads = {l, index, UNBOUNDED};
    ir_walk(l->cx, ir_last(binder), note_read, &reads);
    return reads.most;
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
        Node *index = node->args[i]->args[0];
        if (extent_bound(l->cx, index) == UNBOUNDED)
            note_limit(l, range_end(index), limit_by_reads(l, node, index));
    }
    return node->op != OP_KERNEL_CALL && node->op != OP_BRANCH;
}

static size_t sizes_in(const Node *node) {
    if (node->op == OP_MAP || node->op == OP_REDUCE) return node->count - 1;
    return node->op == OP_EMPTY ? rank_of(node) : 0;
}

static Node *size_in(const Node *node, size_t axis) {
    return node->op == OP_EMPTY ? size_of(node, axis) : range_end(node->args[axis]->args[0]);
}

static bool borrows(const Limiter *l, Node *node, size_t axis, const Node *limit) {
    return node->op == OP_EMPTY ||
           limit_by_reads(l, node, node->args[axis]->args[0]) > limit->value.i;
}

/* Null if it has none. A reduction takes no room, so it need not borrow. */
static Node *limit_on(const Limiter *l, Node *node, size_t axis) {
    Node *limit = map_get(&l->limits, without_floor(size_in(node, axis)));
    return limit && node->op == OP_REDUCE && borrows(l, node, axis, limit) ? NULL : limit;
}

typedef struct {
    Limiter *limiter;
    Nodes sizes;
    bool only_borrowed;
} Gathering;

static bool gather_sizes(void *state, Node *node) {
    Gathering *g = state;
    for (size_t axis = 0; axis < sizes_in(node); axis++) {
        const Node *limit = limit_on(g->limiter, node, axis);
        if (limit && (!g->only_borrowed || borrows(g->limiter, node, axis, limit)))
            nodes_push(g->limiter->cx, &g->sizes, without_floor(size_in(node, axis)));
    }
    return !map_count(&g->limiter->checking, node);
}

static Nodes limited_sizes(Limiter *l, Node *statement, bool only_borrowed) {
    Gathering gathering = {l, .only_borrowed = only_borrowed};
    ir_walk(l->cx, statement, gather_sizes, &gathering);
    return gathering.sizes;
}

static bool is_known_before(Context *cx, Node *size, Node *statement) {
    return used_among(cx, size, ir_free_variables(cx, statement)).count ==
           ir_free_variables(cx, size).count;
}

/* An `if` checks a size on the side that uses it, and a loop one that it borrows and changes. */
static bool checks_inside(Limiter *l, Node *statement) {
    Nodes borrowed = limited_sizes(l, statement, true);
    for (size_t i = 0; i < borrowed.count; i++)
        if (!is_known_before(l->cx, borrowed.items[i], statement)) return true;
    return statement->op == OP_IF;
}

/* The user's own checks cover a size that is neither borrowed nor known before its statement. */
static Node *limit_block(Rewriter *r, Node *block) {
    Limiter *l = r->state;
    Context *cx = r->cx;
    NodeMap checked = {0};
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        bool is_inside = checks_inside(l, statement);
        for (size_t k = 0; is_inside && k < statement->count; k++)
            if (statement->args[k]->op == OP_BLOCK)
                map_add(cx, &l->checking, statement->args[k], 1);
        cx->here = statement->loc;
        Nodes sizes = limited_sizes(l, statement, false);
        for (size_t k = 0; k < sizes.count; k++) {
            Node *size = sizes.items[k];
            if (!is_known_before(cx, size, statement) || map_add(cx, &checked, size, 1) > 1)
                continue;
            Node *values[] = {rewrite(r, size), map_get(&l->limits, size)};
            nodes_push(cx, &out,
                       ir_check(cx, IR(cx, OP_LE, values[0], values[1]),
                                "the size {} is above {}, the most that tensix has room for here",
                                values, COUNT_OF(values)));
        }
        nodes_push(cx, &out, rewrite(r, statement));
    }
    return ir_block(cx, out);
}

static Node *limit_sizes(Rewriter *r, Node *node) {
    Context *cx = r->cx;
    const Limiter *l = r->state;
    if (map_count(&l->checking, node)) return limit_block(r, node);
    Nodes sizes = {0};
    for (size_t axis = 0; axis < sizes_in(node); axis++) {
        Node *limit = limit_on(l, node, axis);
        Node *index = node->op == OP_EMPTY ? NULL : node->args[axis]->args[0];
        if (index && (!limit || map_get(&r->done, index))) continue;
        Node *size = rewrite(r, size_in(node, axis));
        nodes_push(cx, &sizes, limit ? index_min(cx, size, limit) : size);
        if (index)
            map_put(cx, &r->done, index,
                    ir_index_variable(cx, index->text, sizes.items[sizes.count - 1]));
    }
    if (node->op != OP_EMPTY) return NULL;
    return IR(cx, OP_EMPTY, type_tensor(cx, element_of(node), sizes.items, sizes.count));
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
