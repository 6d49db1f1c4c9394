/* split_threads.c: cut each launch's one program into the three that a core runs side by side.
 *   before: (parallel (over m ..) (block READ COMPUTE WRITE))
 *   after:  (thread "reader" (block (parallel (over m ..) (block READ)))) and so on
 * A block belongs to the reader if it is filled from DRAM, to the writer if it goes there, and else
 * to compute. Each thread keeps the statements on its own blocks, and the loops around them. */
#include "backends/tensix/passes.h"

typedef enum { COMPUTE, READER, WRITER } Owner;

typedef struct {
    Context *cx;
    NodeMap owners; /* of blocks */
} Splitter;

static bool note_owner(void *state, Node *node) {
    Splitter *splitter = state;
    Owner owner = node->op == OP_COPY_OUT ? WRITER : READER;
    if (node->op == OP_COPY_IN || node->op == OP_GATHER || node->op == OP_COPY_OUT) {
        Node *block = block_of(node->args[0]);
        if (!map_count(&splitter->owners, block))
            map_add(splitter->cx, &splitter->owners, block, owner);
    }
    return true;
}

static Owner owner_of(const Splitter *splitter, const Node *statement) {
    if (statement->op == OP_YIELD || statement->count == 0) return COMPUTE;
    return (Owner)map_count(&splitter->owners, block_of(statement->args[0]));
}

static Nodes project(const Splitter *splitter, const Node *block, Owner owner) {
    Context *cx = splitter->cx;
    Nodes kept = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        if (let_of(statement, OP_BUFFER)) continue;
        if (statement->op != OP_FOR && statement->op != OP_PARALLEL) {
            if (owner_of(splitter, statement) == owner) nodes_push(cx, &kept, statement);
            continue;
        }
        Nodes body = project(splitter, ir_last(statement), owner);
        if (body.count == 0) continue;
        size_t first = owner == COMPUTE ? 0 : ir_run_length(statement, 0, OP_CARRY);
        Nodes operands = {0};
        nodes_append(cx, &operands, statement->args + first, statement->count - first - 1);
        cx->here = statement->loc;
        nodes_push(cx, &operands, ir_block(cx, body));
        nodes_push(cx, &kept, ir_list(cx, statement->op, operands));
    }
    return kept;
}

static Nodes split_launch(Context *cx, Node *launch, const TensixMachine *machine) {
    static const struct {
        Owner owner;
        const char *name;
    } threads[] = {{READER, "reader"}, {COMPUTE, "compute"}, {WRITER, "writer"}};
    (void)machine;
    Node *block = launch->args[0];
    if (ir_contains(cx, block, OP_THREAD)) return operands_of(cx, block);
    Splitter splitter = {.cx = cx};
    ir_walk(cx, block, note_owner, &splitter);
    Nodes statements = {0};
    for (size_t i = 0; i < block->count; i++)
        if (let_of(block->args[i], OP_BUFFER)) nodes_push(cx, &statements, block->args[i]);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        Nodes body = project(&splitter, block, threads[i].owner);
        cx->here = launch->loc;
        nodes_push(cx, &statements, IR_TEXT(cx, OP_THREAD, threads[i].name, ir_block(cx, body)));
    }
    return statements;
}

Node *tensix_split_threads(Context *cx, Node *function, const void *machine) {
    return rewrite_launches(cx, function, machine, split_launch);
}
