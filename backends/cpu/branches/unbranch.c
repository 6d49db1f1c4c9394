/* unbranch.c: make both sides of each `branch` safe to evaluate, and choose with a `select`.
 *   before: (branch (ge t k) (at x (sub t k)) 0.0)
 *   after:  (select (ge t k) (at x (max 0 (sub t k))) 0.0)
 * Clamping leaves the other subscripts in order for vectors. An empty tensor has only its first
 * element to read, so where one may be met, all subscripts of a side that is not taken become 0. */
#include "backends/cpu/passes.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

typedef struct {
    bool clamps;    /* else it zeroes */
    Nodes indices;  /* of the write in hand */
    Node *is_sound; /* what clamping takes for granted */
    NodeMap clamped;
} Guarding;

typedef struct {
    Guarding *guarding;
    Node *is_taken;
} Side;

static bool is_never_empty(Context *cx, const Guarding *g, Node *size) {
    for (size_t i = 0; i < g->indices.count; i++)
        if (index_proves_lt(cx, g->indices.items[i], size)) return true;
    return index_proves_lt(cx, ir_index(cx, 0), size);
}

static Node *clamp(Context *cx, Guarding *g, const Node *at, size_t axis) {
    Node *zero = ir_index(cx, 0);
    Node *size = size_of(at->args[0], axis);
    Node *subscript = index_sealed(cx, at->args[axis + 1]);
    if (index_proves_le(cx, zero, subscript) && index_proves_lt(cx, subscript, size))
        return at->args[axis + 1];
    if (at->count > 2 && !is_never_empty(cx, g, size))
        g->is_sound = IR(cx, OP_AND, g->is_sound, IR(cx, OP_LT, zero, size));
    return index_max(cx, index_min(cx, subscript, index_offset(cx, size, -1)), zero);
}

static Node *guard_read(Rewriter *r, Node *node) {
    Context *cx = r->cx;
    const Side *side = r->state;
    Guarding *g = side->guarding;
    if (node->op != OP_AT || map_get(&g->clamped, node) || reads_in_range(cx, node)) return node;
    Node *subscripts[TL_MAX_RANK];
    for (size_t axis = 0; axis + 1 < node->count; axis++)
        subscripts[axis] =
            g->clamps ? clamp(cx, g, node, axis)
                      : IR(cx, OP_SELECT, side->is_taken, node->args[axis + 1], ir_index(cx, 0));
    node = ir_at(cx, node->args[0], subscripts);
    if (g->clamps) map_put(cx, &g->clamped, node, node);
    return node;
}

/* A reduction gets no terms where it is not wanted, unless that would keep the results of a write
 * from sharing its loop. */
static Node *guard_range(Rewriter *r, Node *node) {
    if (node->op != OP_OVER) return NULL;
    Context *cx = r->cx;
    const Side *side = r->state;
    const Guarding *g = side->guarding;
    Node *index = node->args[0];
    if (g->clamps && ir_mentions_any(cx, side->is_taken, g->indices) &&
        !index_follows_data(cx, range_end(index)))
        return NULL;
    Node *end = rewrite(r, range_end(index));
    end = index_min(cx, end, IR(cx, OP_SELECT, side->is_taken, end, ir_index(cx, 0)));
    Node *guarded = ir_index_variable(cx, index->text, end);
    map_put(cx, &r->done, index, guarded);
    return IR(cx, OP_OVER, guarded);
}

static Node *as_select(Rewriter *r, Node *node) {
    if (node->op != OP_BRANCH) return node;
    Context *cx = r->cx;
    Node *operands[3] = {node->args[0]};
    for (size_t i = 1; i < 3; i++) {
        Side side = {r->state, i == 1 ? node->args[0] : IR(cx, OP_NOT, node->args[0])};
        Rewriter guard = {.cx = cx, .before = guard_range, .after = guard_read, .state = &side};
        operands[i] = rewrite(&guard, node->args[i]);
    }
    return ir_make(cx, (Head){.op = OP_SELECT}, operands, 3);
}

/* Sets *is_sound to the condition under which the result is right, or to null if it always is. */
static Node *guarded(Context *cx, Node *root, bool clamps, Nodes indices, Node **is_sound) {
    Guarding g = {.clamps = clamps, .indices = indices, .is_sound = ir_number(cx, TYPE_BOOL, 1)};
    root = rewrite(&(Rewriter){.cx = cx, .after = as_select, .state = &g}, root);
    *is_sound = is_integer_constant(g.is_sound, 1) ? NULL : g.is_sound;
    return root;
}

Node *unbranch_write(Context *cx, Node *write) {
    Nodes indices = ir_indices(cx, write->args[2]);
    Node *is_sound = NULL;
    Node *unused = NULL;
    Node *fast = IR(cx, OP_BLOCK, guarded(cx, write, true, indices, &is_sound));
    if (!is_sound) return fast;
    Node *careful = IR(cx, OP_BLOCK, guarded(cx, write, false, indices, &unused));
    return IR(cx, OP_BLOCK, IR(cx, OP_IF, is_sound, fast, careful));
}

static Node *unbranch_in_write(Rewriter *r, Node *node) {
    if (node->op != OP_WRITE) return node->type ? node : NULL;
    return ir_contains(r->cx, node, OP_BRANCH) ? unbranch_write(r->cx, node) : node;
}

static Node *unbranch_elsewhere(Rewriter *r, Node *node) {
    if (node->op != OP_BRANCH) return node;
    Node *is_sound = NULL;
    Node *fast = guarded(r->cx, node, true, (Nodes){0}, &is_sound);
    return is_sound ? guarded(r->cx, node, false, (Nodes){0}, &is_sound) : fast;
}

Node *unbranch(Context *cx, Node *function, const void *machine) {
    (void)machine;
    if (!ir_contains(cx, function, OP_BRANCH)) return function;
    function = rewrite(&(Rewriter){.cx = cx, .before = unbranch_in_write}, function);
    return rewrite(&(Rewriter){.cx = cx, .after = unbranch_elsewhere}, function);
}
