/* rare_calls.c: call libm for a vector's lanes only when one of them needs it.
 *   before: (store y i (select rare (sin x) usual))
 *   after:  (if (carry value usual) ANY_RARE
 *             (block (yield (select rare (sin x) value))) (block (yield value)))
 *           (store y i value)
 * Each lane still gets what the select gave it, whatever its neighbours are. */
#include "backends/cpu/finish/expand.h"
#include "backends/cpu/vectors.h"
#include "compiler/ir/rewrite.h"

bool is_libm_call(const Node *node) {
    return node->op == OP_POW || node->op == OP_FMOD || (node->op >= OP_EXP && node->op <= OP_ERF);
}

static bool is_rare_call(const Node *node) {
    return node->op == OP_SELECT && lanes_of(node) && is_libm_call(node->args[1]) &&
           element_of(node) == TYPE_F32;
}

/* In the shape that compilers turn into one test of the mask. */
static Node *any_lane(Context *cx, Node *mask) {
    int64_t width = lanes_of(mask);
    for (int64_t distance = width / 2; distance; distance /= 2) {
        int64_t picks[MOST_LANES];
        for (int64_t lane = 0; lane < width; lane++) picks[lane] = lane ^ distance;
        mask = IR(cx, OP_OR, mask, shuffled(cx, mask, mask, picks, width));
    }
    return lane_of(cx, mask, 0);
}

static Node *hoist_call(Rewriter *r, Node *node) {
    if (!is_rare_call(node)) return node;
    Context *cx = r->cx;
    Nodes *before = r->state;
    const Node *call = node->args[1];
    Node *arguments[2];
    for (size_t i = 0; i < call->count; i++)
        arguments[i] = call->args[i]->op == OP_SPLAT && call->args[i]->args[0]->op == OP_CONSTANT
                           ? call->args[i]
                           : ir_name(cx, before, "argument", call->args[i]);
    node = ir_substitute(cx, node, call->args, arguments, call->count);

    Node *rare = ir_let(cx, before, "rare", node->args[0]);
    Node *value = ir_data_variable(cx, op_info(call->op)->spelling, node->type);
    Node *carry = IR(cx, OP_CARRY, value, node->args[2]);
    Node *is_needed = any_lane(cx, rare);
    Node *patched =
        IR(cx, OP_BLOCK, IR(cx, OP_YIELD, IR(cx, OP_SELECT, rare, node->args[1], value)));
    Node *kept = IR(cx, OP_BLOCK, IR(cx, OP_YIELD, value));
    nodes_push(cx, before, IR(cx, OP_IF, carry, is_needed, patched, kept));
    return value;
}

static bool find_rare_call(void *found, Node *node) {
    *(bool *)found |= is_rare_call(node);
    return !*(bool *)found;
}

static bool has_rare_call(Context *cx, Node *root) {
    bool found = false;
    ir_walk(cx, root, find_rare_call, &found);
    return found;
}

/* Anywhere else, such as in a loop's range, the select stays, and is right but slower. */
static Node *guard_statement(Rewriter *r, Node *node) {
    Context *cx = r->cx;
    bool is_plain = node->op == OP_STORE || node->op == OP_YIELD ||
                    (node->op == OP_LET && !is_index(node->args[0]));
    if (!is_plain || !has_rare_call(cx, node)) return node;
    Nodes statements = {0};
    Node *rest = rewrite(&(Rewriter){.cx = cx, .after = hoist_call, .state = &statements}, node);
    nodes_push(cx, &statements, rest);
    return ir_block(cx, statements);
}

Node *guard_rare_calls(Context *cx, Node *function) {
    if (!has_rare_call(cx, function)) return function;
    return rewrite(&(Rewriter){.cx = cx, .after = guard_statement}, function);
}
