/* mover.c: a reader or a writer of kernel IR becomes calls.
 *   before: (let p (reserve x_in)) (fill p (map i j (at x (add m i) j))) (push p)
 *   after:  (do "cb_reserve_back" x_in 1)
 *           (do "noc_async_read_page" (div m 32) x (invoke "get_write_ptr" x_in))
 *           (do "noc_async_read_barrier") (do "cb_push_back" x_in 1) */
#include "backends/tensix/mover/mover.h"
#include "backends/tensix/statements.h"

enum { RECORD_BYTES = 64, RECORDS_IN_PAGE = 64, MOVERS = 2 }; /* as tlc-program(5) has them */

static Node *report_of(Mover *m) {
    Context *cx = m->cx;
    if (m->report) return m->report;
    const Chip *chip = m->machine->chip;
    int64_t pages = (MOVERS * chip->width * chip->height + RECORDS_IN_PAGE - 1) / RECORDS_IN_PAGE;
    Node *rows = ir_index(cx, pages * TILE_SIDE);
    Node *type = type_tensor(cx, TYPE_U32, IR_ARGS(rows, ir_index(cx, TILE_SIDE)));
    Node *status = ir_let(cx, &m->opening, "status", IR(cx, OP_STATUS, type));
    Node *record = index_scale(cx, core_id(cx, m->lowering->kernel), MOVERS);
    record = index_offset(cx, record, m->kind == THREAD_WRITER);
    Node *report = INVOKE(cx, "tlc::Report", status, record, scratch_room(m, RECORD_BYTES));
    return m->report = ir_let(cx, &m->opening, "report", report);
}

static Node *negated(Context *cx, Node *test) {
    if ((test->op != OP_LT && test->op != OP_LE) || element_is_float(element_of(test->args[0])))
        return IR(cx, OP_NOT, test);
    if (test->args[0]->op == OP_CONSTANT)
        return IR(cx, test->op == OP_LT ? OP_LE : OP_LT, test->args[1], test->args[0]);
    return IR(cx, test->op == OP_LT ? OP_GE : OP_GT, test->args[0], test->args[1]);
}

static void lower_check(Mover *m, const Node *check, Nodes *out) {
    Context *cx = m->cx;
    Nodes operands = operands_of(cx, check);
    operands.items[0] = report_of(m);
    Head head = {.op = OP_FAIL, .text = check->text};
    Nodes failure = {0};
    nodes_push(cx, &failure, ir_make(cx, head, operands.items, operands.count));
    add_if(cx, out, negated(cx, check->args[0]), failure, (Nodes){0});
}

static void lower_statement(void *state, Node *statement, Nodes *out) {
    Mover *m = state;
    Op op = statement->op;
    if (takes_block(statement))
        take_block(m, statement, out);
    else if (op == OP_PUSH || op == OP_POP)
        release_block(m, statement, out);
    else if (op == OP_FILL || op == OP_WRITE)
        lower_store(m, statement, out);
    else if (op == OP_SEND || op == OP_RECEIVE || op == OP_SIGNAL || op == OP_TAKE)
        lower_exchange(m, statement, out);
    else if (op == OP_CHECK)
        lower_check(m, statement, out);
    else if (is_compound(statement))
        nodes_push(m->cx, out, map_inner_statements(m->cx, statement, lower_statement, m));
    else if (op != OP_HINT)
        nodes_push(m->cx, out, statement);
}

static Node *lower_load(Rewriter *r, Node *node) {
    return node->op == OP_AT ? load_element(r->state, node) : node;
}

static void find_written(Mover *m) {
    Context *cx = m->cx;
    Nodes outside = ir_free_variables(cx, m->lowering->kernel);
    Nodes writes = ir_collect(cx, m->lowering->kernel, OP_WRITE);
    for (size_t i = 0; i < writes.count; i++)
        for (size_t k = 0; k < outside.count; k++)
            if (writes.items[i]->args[0] == outside.items[k])
                map_add(cx, &m->written, outside.items[k], 1);
}

Node *lower_mover(KernelLowering *lowering, Node *thread) {
    Context *cx = lowering->cx;
    Mover m = {.cx = cx, .lowering = lowering, .machine = lowering->machine};
    m.kind = thread_kind(thread);
    find_written(&m);
    Nodes statements = kernel_prelude(cx, lowering->kernel);
    nodes_push(cx, &statements, thread->args[0]);
    Node *body = ir_block(cx, statements);
    m.may_fail = ir_contains(cx, body, OP_CHECK);

    statements = operands_of(cx, map_statements(cx, place_barriers(&m, body), lower_statement, &m));
    /* The next kernel would count a late acknowledgement among its own. */
    if (m.has_sent) add_call(cx, &statements, "noc_async_write_barrier", NULL, 0);
    if (m.has_atomics) add_call(cx, &statements, "noc_async_atomic_barrier", NULL, 0);
    body = name_shared_values(cx, ir_block(cx, statements));
    body = rewrite(&(Rewriter){.cx = cx, .after = lower_load, .state = &m}, body);
    nodes_push(cx, &m.opening, body);
    cx->here = thread->loc;
    body = ir_block(cx, m.opening);
    declare_scratch(&m, &body);
    return with_statements(cx, thread, without_unused(cx, operands_of(cx, body), NULL));
}
