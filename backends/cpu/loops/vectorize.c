/* vectorize.c: turn each write into loops over vectors.
 *   before: (write y (origin 0) (map (over i 0 N) (neg (at x i))))
 *   after:  (for (over i 0 whole 8) (block (store y i (neg (load (vector 8 f32) x i)))))
 *           (if (lt whole N) (block the same, with a count of lanes))
 * stores.c shapes the loops, and widen.c the values in them. */
#include "backends/cpu/extremes.h"
#include "backends/cpu/loops/stores.h"
#include "backends/cpu/passes.h"
#include "backends/cpu/region.h"
#include "backends/cpu/together.h"
#include "backends/cpu/values/widen.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

typedef struct {
    Context *cx;
    const CpuMachine *machine;
    const Node *parallel; /* the loop around, or null */
    Rewriter scalars;     /* follows the variables that lowering a scalar expression remakes */
    Nodes *out;           /* for the loops of the scalar expressions in hand */
} Vectorizer;

static Node *lower_scalar(Vectorizer *v, Node *expression, Nodes *out) {
    return widen_scalar(v->cx, v->machine, expression, out);
}

/* Outside a write, each value is a scalar of its own, and is read anew by each statement. */
static Node *lower_value(Rewriter *r, Node *node) {
    Vectorizer *v = r->state;
    return node->type && !is_tensor(node) ? lower_scalar(v, node, v->out) : NULL;
}

static Node *lower_block(void *vectorizer, Node *block);

/* Lowers a statement or a definition that holds no block. Gives it, and makes the rest of the
 * function follow if its variable had to be remade. */
static Node *lower_plain(Vectorizer *v, Node *node, Nodes *out) {
    v->out = out;
    Rewriter r = {.cx = v->cx, .before = lower_value, .state = v};
    Node *renamed = rewrite(&v->scalars, node);
    Node *lowered = rewrite_operands(&r, renamed);
    if (ir_defined(node) && ir_defined(lowered) != ir_defined(node))
        map_put(v->cx, &v->scalars.done, ir_defined(node), ir_defined(lowered));
    return lowered;
}

/* Lowers the values of several `let`s at once, so that their reductions can share loops. */
static void lower_totals(Vectorizer *v, Node *const *lets, size_t count, Nodes *out) {
    Context *cx = v->cx;
    Nodes variables = {0};
    Nodes values = {0};
    for (size_t i = 0; i < count; i++) {
        const Node *let = rewrite(&v->scalars, lets[i]);
        nodes_push(cx, &variables, let->args[0]);
        nodes_push(cx, &values, let->args[1]);
    }
    share_loops(cx, values);
    widen(cx, v->machine, (Lanes){0}, values, out);
    for (size_t i = 0; i < count; i++) {
        Node *variable = ir_let(cx, out, variables.items[i]->text, values.items[i]);
        map_put(cx, &v->scalars.done, lets[i]->args[0], variable);
    }
}

/* Its reductions go before the branch, where the carried variables do not exist yet. */
static Node *lower_condition(Vectorizer *v, Node *condition, Nodes carries, Nodes *out) {
    condition = rewrite(&v->scalars, condition);
    for (size_t i = carries.count; i-- > 0;)
        condition =
            ir_replace(v->cx, condition, carries.items[i]->args[0], carries.items[i]->args[1]);
    return lower_scalar(v, condition, out);
}

/* Only one loop of a nest runs on several threads, and only over a box of indices. */
static Node *lower_compound(Vectorizer *v, Node *statement, Nodes *out) {
    Context *cx = v->cx;
    Op op = statement->op;
    Nodes indices = op == OP_PARALLEL ? ir_indices(cx, statement) : (Nodes){0};
    if (op == OP_PARALLEL && (v->parallel || ranges_follow(cx, indices, indices))) {
        Node *inner = ir_last(statement);
        if (statement->count > 2)
            inner = IR(cx, OP_BLOCK,
                       ir_remake(cx, statement, statement->args + 1, statement->count - 1));
        return lower_compound(v, IR(cx, v->parallel ? OP_FOR : op, statement->args[0], inner), out);
    }
    Nodes operands = {0};
    if (op == OP_PARALLEL) v->parallel = statement;
    for (size_t i = 0; i < statement->count; i++) {
        Node *part = statement->args[i];
        if (part->op == OP_BLOCK)
            part = lower_block(v, part);
        else if (part->type)
            part = lower_condition(v, part, operands, out);
        else
            part = lower_plain(v, part, out);
        nodes_push(cx, &operands, part);
    }
    if (op == OP_PARALLEL) v->parallel = NULL;
    statement = ir_remake(cx, statement, operands.items, operands.count);
    return op == OP_FOR ? with_safe_steps(cx, statement) : statement;
}

static void rename_each(Vectorizer *v, Node **nodes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (nodes[i]) nodes[i] = rewrite(&v->scalars, nodes[i]);
}

static void lower_write_at(Vectorizer *v, const Node *block, size_t position, Nodes *out) {
    const Node *write = rewrite(&v->scalars, block->args[position]);
    Traffic traffic = {0};
    if (v->parallel && ir_last(v->parallel) == block)
        traffic = plan_traffic(v->cx, v->machine, v->parallel, position);
    rename_each(v, traffic.own.items, traffic.own.count);
    rename_each(v, traffic.for_others.items, traffic.for_others.count);
    rename_each(v, &traffic.stored, 1);
    rename_each(v, &traffic.bypasses, 1);
    rename_each(v, &traffic.is_large, 1);
    lower_write(v->cx, v->machine, write, traffic, out);
}

static Node *lower_block(void *vectorizer, Node *block) {
    Vectorizer *v = vectorizer;
    Context *cx = v->cx;
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        cx->here = statement->loc;
        size_t totals = independent_totals(cx, block, i);
        if (totals > 1) {
            lower_totals(v, block->args + i, totals, &out);
            i += totals - 1;
        } else if (statement->op == OP_WRITE)
            lower_write_at(v, block, i, &out);
        else if (statement->count && ir_last(statement)->op == OP_BLOCK)
            nodes_push(cx, &out, lower_compound(v, statement, &out));
        else
            nodes_push(cx, &out, lower_plain(v, statement, &out));
    }
    return ir_block(cx, out);
}

Node *vectorize(Context *cx, Node *function, const void *machine) {
    return map_blocks(cx, function, lower_block,
                      &(Vectorizer){.cx = cx, .machine = machine, .scalars = {.cx = cx}});
}
