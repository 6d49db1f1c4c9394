/* escape.c: a tensor that leaves a branch or a loop with a size that is worked out inside.
 *
 * Its storage must exist before the statement starts. So a copy of the statement runs first, for
 * the size alone; later passes drop whatever the size does not need. */
#include "lang/flow.h"

bool is_older(Checker *c, Node *node, Mark mark) {
    Nodes variables = ir_free_variables(c->cx, node);
    for (size_t i = 0; i < variables.count; i++)
        if (variables.items[i]->id >= mark.node) return false;
    return true;
}

Node *measure_ahead(Checker *c, Node *statement, Nodes *statements) {
    Context *cx = c->cx;
    if (ir_contains(cx, statement, OP_CALL_HOST))
        reject(c, "a tensor that leaves this statement has a size that is worked out inside it, "
                  "which a print or an extern there rules out; work out the size beforehand");
    Node *copy = ir_fresh_copy(cx, statement);
    nodes_push(cx, statements, copy);
    EXPLAIN(cx, c->place, "measure",
            "runs part of this twice, first to find the size of its tensor");
    Node *size = copy->args[ir_run_length(copy, 0, OP_CARRY) - 1]->args[0];
    return index_max(cx, size, ir_index(cx, 0));
}

Node *size_ahead_of_fork(Checker *c, const Fork *fork, bool taken, Node *size) {
    Context *cx = c->cx;
    if (c->open || is_older(c, size, fork->start)) return size;
    Nodes all = fork->sides[taken].statements;
    while (all.count && !ir_mentions_any(cx, size, defined_by(cx, all.items[all.count - 1])))
        all.count--;
    Nodes needed = {0};
    nodes_append(cx, &needed, all.items, all.count);
    nodes_push(cx, &needed, IR(cx, OP_YIELD, size));
    Node *length = ir_data_variable(cx, "length", size->type);
    Node *carry = IR(cx, OP_CARRY, length, ir_index(cx, 0));
    Node *blocks[2];
    blocks[taken] = ir_block(cx, needed);
    blocks[!taken] = IR(cx, OP_BLOCK, IR(cx, OP_YIELD, length));
    return measure_ahead(c, IR(cx, OP_IF, carry, fork->condition, blocks[1], blocks[0]),
                         c->statements);
}
