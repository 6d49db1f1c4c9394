/* offsets.c: names the parts of a long offset that a loop does not change.
 *   before: (for (over k) (load x (add (mul (add k r) (mul H W)) (add (mul y W) 1))))
 *   after:  (let base (add (mul r (mul H W)) (mul y W))) (let stride (mul H W))
 *           (for (over k) (load x (add (add base (mul stride k)) 1)))
 * A polynomial's terms are in no useful order, and a C compiler or LLVM gives up on sorting many.
 */
#include "backends/cpu/passes.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/polynomial.h"
#include "compiler/ir/rewrite.h"

enum { LONGEST_PLAIN_OFFSET = 24 };

typedef struct {
    Context *cx;
    Node *index;
    Nodes defined; /* in the loop, but for its index */
    NodeMap names;
    Nodes before;
} Loop;

static Node *named(Loop *loop, const char *name, Node *value) {
    if (!map_get(&loop->names, value))
        map_put(loop->cx, &loop->names, value, ir_name(loop->cx, &loop->before, name, value));
    return map_get(&loop->names, value);
}

static int64_t constant_term(Context *cx, Node *index) {
    const Polynomial *p = polynomial_of(cx, index);
    return p->count && !p->terms[p->count - 1].degree ? p->terms[p->count - 1].coefficient : 0;
}

/* Offsets that are a constant apart share a base, and so a register. */
static Node *shortened(Loop *loop, Node *offset) {
    Context *cx = loop->cx;
    if (offset->weight <= LONGEST_PLAIN_OFFSET || ir_contains(cx, offset, OP_LOAD) ||
        ir_mentions_any(cx, offset, loop->defined))
        return offset;
    Node *stride = index_stride(cx, offset, loop->index);
    if (!stride) return offset;
    Node *moved = index_mul(cx, stride, loop->index);
    int64_t shift = constant_term(cx, offset);
    Node *base = named(loop, "base", index_offset(cx, index_sub(cx, offset, moved), -shift));
    moved = index_mul(cx, named(loop, "stride", stride), loop->index);
    return index_offset(cx, index_add(cx, base, moved), shift);
}

static Node *shorten_in(Rewriter *r, Node *node) {
    if (node->op == OP_LET && is_index(node->args[0]) && node->args[1]->op == OP_ADD)
        return rewrite_let(r, node, shortened(r->state, rewrite(r, node->args[1])));
    if (node->op != OP_LOAD) return NULL;
    node = rewrite_operands(r, node);
    Nodes operands = {0};
    nodes_append(r->cx, &operands, node->args, node->count);
    operands.items[2] = shortened(r->state, operands.items[2]);
    return ir_remake(r->cx, node, operands.items, operands.count);
}

static bool note_definition(void *state, Node *node) {
    Loop *loop = state;
    Node *variable = ir_defined(node);
    if (variable && variable != loop->index) nodes_push(loop->cx, &loop->defined, variable);
    return !node->type;
}

/* Only the loops of reductions go round often enough, with few enough instructions, to care. */
static Node *shorten_loop(Rewriter *r, Node *node) {
    if (node->op != OP_FOR || node->args[0]->op != OP_CARRY || !lanes_of(node->args[0]->args[0]))
        return node;
    Context *cx = r->cx;
    Loop loop = {.cx = cx, .index = ir_indices(cx, node).items[0]};
    ir_walk(cx, node, note_definition, &loop);
    Node *body =
        rewrite(&(Rewriter){.cx = cx, .before = shorten_in, .state = &loop}, ir_last(node));
    nodes_push(cx, &loop.before, ir_with_body(cx, node, body));
    return loop.before.count > 1 ? ir_block(cx, loop.before) : node;
}

Node *name_offsets(Context *cx, Node *function, const void *machine) {
    (void)machine;
    return rewrite(&(Rewriter){.cx = cx, .after = shorten_loop}, function);
}
