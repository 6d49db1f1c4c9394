/* lower_checks.c: compute cannot reach DRAM, so it cannot report a failed check. The writer makes
 * its checks instead, by first running the scalar code that leads to them. */
#include "backends/tensix/stage/lower.h"
#include "backends/tensix/statements.h"

typedef struct {
    Context *cx;
    NodeMap hidden; /* scalars that only compute can work out */
} Projection;

static bool is_hidden(const Projection *p, Node *node) {
    Nodes used = ir_free_variables(p->cx, node);
    for (size_t i = 0; i < used.count; i++)
        if (is_tensor(used.items[i]) || map_count(&p->hidden, used.items[i])) return true;
    return ir_contains(p->cx, node, OP_MAP) || ir_contains(p->cx, node, OP_REDUCE);
}

static void refuse_checks(Context *cx, Node *statement) {
    Nodes checks = ir_collect(cx, statement, OP_CHECK);
    if (checks.count > 0 && !has_failed(cx))
        diag_error(&cx->diagnostics, checks.items[0]->loc,
                   "on tensix a run-time check cannot depend on what compute works out: make it in "
                   "the reader or the writer, or keep the value in range with min and max");
}

static void project(void *state, Node *statement, Nodes *out);

/* The loop or the `if` without what it carries. */
static void project_compound(Projection *p, Node *statement, Nodes *out) {
    Context *cx = p->cx;
    Nodes operands = {0};
    bool is_known = true;
    for (size_t i = 0; i < statement->count; i++) {
        Node *part = statement->args[i];
        if (part->op == OP_CARRY) {
            map_add(cx, &p->hidden, part->args[0], 1);
            continue;
        }
        nodes_push(cx, &operands,
                   part->op == OP_BLOCK ? map_statements(cx, part, project, p) : part);
        is_known &= !is_hidden(p, operands.items[operands.count - 1]);
    }
    cx->here = statement->loc;
    if (is_known)
        nodes_push(cx, out, ir_list(cx, statement->op, operands));
    else
        refuse_checks(cx, statement);
}

static void project(void *state, Node *statement, Nodes *out) {
    Projection *p = state;
    if (statement->op == OP_YIELD) return;
    if (statement->op == OP_STOP || !is_hidden(p, statement))
        nodes_push(p->cx, out, statement);
    else if (is_compound(statement))
        project_compound(p, statement, out);
    else if (statement->op == OP_LET)
        map_add(p->cx, &p->hidden, statement->args[0], 1);
    else
        refuse_checks(p->cx, statement);
}

Nodes checks_of_compute(Context *cx, Node *thread) {
    if (!ir_contains(cx, thread, OP_CHECK)) return (Nodes){0};
    Projection p = {.cx = cx};
    Node *scalar_code = map_statements(cx, thread->args[0], project, &p);
    return without_unused(cx, operands_of(cx, scalar_code), NULL);
}
