/* bufferize.c: give tensor values memory, and update it in place wherever the old value is dead.
 *   before: (let a (empty T)) (parallel (carry y a) ... (block (yield (update y O M)))) (return y)
 *   after:  (let a (result 0 T)) (parallel ... (block (write a O M)))
 * A value that ends up as a result is built in the result's storage from the start. */
#include "backends/cpu/passes.h"
#include "compiler/ir/function.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

typedef struct {
    Context *cx;
    Rewriter renamer; /* from tensor variables to their buffers */
    NodeMap result;   /* variables, to the number of the output that they become, plus one */
    NodeMap owner;    /* variables whose buffer may be overwritten, to the block that may do it */
    NodeMap result_buffers;
} Bufferizer;

typedef struct {
    Bufferizer *b;
    Node *block;
    size_t position; /* of the statement in hand */
    Nodes out;
} Cursor;

static Node *renamed(Bufferizer *b, Node *node) { return rewrite(&b->renamer, node); }

static void add_write(Cursor *at, Node *buffer, Node *origin, Node *map) {
    Context *cx = at->b->cx;
    nodes_push(
        cx, &at->out,
        IR(cx, OP_WRITE, buffer, origin ? origin : ir_origin(cx, NULL, rank_of(buffer)), map));
}

static Node *add_storage(Cursor *at, const char *name, Node *type, int64_t result) {
    Context *cx = at->b->cx;
    Head head = result ? (Head){.op = OP_RESULT, .integer = result - 1} : (Head){.op = OP_ALLOCATE};
    Node *buffer = ir_let(cx, &at->out, name, ir_make(cx, head, &type, 1));
    if (result) map_add(cx, &at->b->result_buffers, buffer, result);
    return buffer;
}

static Node *new_buffer(Cursor *at, const Node *variable) {
    return add_storage(at, variable->text, renamed(at->b, variable->type),
                       map_count(&at->b->result, variable));
}

static Node *staged(Cursor *at, Node *map) {
    Node *buffer = add_storage(at, "staged", map->type, 0);
    add_write(at, buffer, NULL, map);
    return buffer;
}

static void bind(Cursor *at, Node *variable, Node *buffer, Node *owner) {
    map_put(at->b->cx, &at->b->renamer.done, variable, buffer);
    map_put(at->b->cx, &at->b->owner, variable, owner);
}

static bool dies_here(const Cursor *at, const Node *variable) {
    return map_get(&at->b->owner, variable) == at->block &&
           !mentioned_from(at->b->cx, at->block, at->position + 1, variable);
}

/* A buffer for `variable` that starts with the contents of `from`. */
static Node *inherit(Cursor *at, const Node *variable, Node *from, bool in_place) {
    Node *source = renamed(at->b, from);
    if (in_place) return source;
    Node *buffer = new_buffer(at, variable);
    add_write(at, buffer, NULL, copy_of(at->b->cx, source));
    return buffer;
}

static Node *lower_update(Cursor *at, const Node *variable, Node *update, bool in_place) {
    Context *cx = at->b->cx;
    Node *buffer = inherit(at, variable, update->args[0], in_place);
    Node *map = renamed(at->b, update->args[2]);
    Node *origin = renamed(at->b, update->args[1]);
    /* An origin that is read from the tensor itself must not move while it is written. */
    Node *corner[TL_MAX_RANK];
    for (size_t axis = 0; axis < origin->count; axis++) {
        corner[axis] = origin->args[axis];
        if (ir_mentions(cx, corner[axis], buffer))
            corner[axis] = ir_let(cx, &at->out, "first", corner[axis]);
    }
    origin = ir_origin(cx, corner, origin->count);
    if (!reads_only_in_place(cx, buffer, origin, map)) map = copy_of(cx, staged(at, map));
    add_write(at, buffer, origin, map);
    return buffer;
}

static void lower_let(Cursor *at, Node *let) {
    Node *variable = let->args[0];
    Node *value = let->args[1];
    Node *buffer = NULL;
    if (value->op == OP_UPDATE) {
        buffer = lower_update(at, variable, value, dies_here(at, value->args[0]));
    } else if (value->op == OP_VAR) {
        buffer = inherit(at, variable, value, dies_here(at, value));
    } else {
        buffer = new_buffer(at, variable);
        if (value->op == OP_MAP) add_write(at, buffer, NULL, renamed(at->b, value));
    }
    bind(at, variable, buffer, at->block);
}

/* Copies each source to its destination at once. Gives whether all were there already. */
static bool move_all(Cursor *at, Nodes sources, Nodes destinations) {
    Context *cx = at->b->cx;
    bool all_in_place = true;
    for (size_t i = 0; i < sources.count; i++)
        for (size_t j = 0; j < destinations.count; j++)
            if (i != j && sources.items[i] == destinations.items[j] &&
                sources.items[j] != destinations.items[j])
                sources.items[i] = staged(at, copy_of(cx, sources.items[i]));
    for (size_t i = 0; i < sources.count; i++) {
        if (sources.items[i] == destinations.items[i]) continue;
        add_write(at, destinations.items[i], NULL, copy_of(cx, sources.items[i]));
        all_in_place = false;
    }
    return all_in_place;
}

/* Gives whether every carried tensor stayed in place. */
static bool lower_yield(Cursor *at, Node *yield, const Node *loop) {
    Context *cx = at->b->cx;
    Nodes scalars = {0};
    Nodes sources = {0};
    Nodes destinations = {0};
    for (size_t i = 0; i < yield->count; i++) {
        Node *value = yield->args[i];
        Node *carried = loop->args[i]->args[0];
        if (!is_tensor(value)) {
            value = renamed(at->b, value);
            nodes_push(cx, &scalars,
                       value->op == OP_VAR ? value : ir_let(cx, &at->out, carried->text, value));
            continue;
        }
        nodes_push(cx, &destinations, renamed(at->b, carried));
        bool in_place =
            yield->count == 1 && value->op == OP_UPDATE && dies_here(at, value->args[0]);
        nodes_push(cx, &sources,
                   value->op == OP_UPDATE ? lower_update(at, value->args[0], value, in_place)
                                          : renamed(at->b, value));
    }
    bool all_in_place = move_all(at, sources, destinations);
    if (scalars.count) nodes_push(cx, &at->out, ir_list(cx, OP_YIELD, scalars));
    return all_in_place && !scalars.count;
}

static void lower_return(Cursor *at, const Node *returned, const Node *function) {
    Context *cx = at->b->cx;
    FunctionParts parts = function_parts(cx, function);
    size_t next = 0;
    for (; next < parts.outputs.count; next++) {
        Node *value = renamed(at->b, returned->args[next]);
        if (map_count(&at->b->result_buffers, value) == (int64_t)next + 1) continue;
        Node *map = is_tensor(value) ? copy_of(cx, value) : ir_map(cx, NULL, 0, value);
        add_write(at, add_storage(at, "result", map->type, (int64_t)next + 1), NULL, map);
    }
    Nodes sources = {0};
    Nodes destinations = {0};
    for (size_t i = 0; i < parts.parameters.count; i++) {
        if (parts.parameters.items[i]->op != OP_REF) continue;
        nodes_push(cx, &destinations, parts.parameters.items[i]->args[0]);
        nodes_push(cx, &sources, renamed(at->b, returned->args[next++]));
    }
    move_all(at, sources, destinations);
}

static size_t use_count(Context *cx, const Node *loop, const Node *variable) {
    size_t count = 0;
    for (size_t i = 0; i < loop->count; i++) count += ir_mentions(cx, loop->args[i], variable);
    return count;
}

static Node *lower_block(Bufferizer *b, Node *block, const Node *parent, bool *independent);

/* Iterations that copy a whole carried tensor cannot run at once. */
static void lower_loop(Cursor *at, Node *loop) {
    Bufferizer *b = at->b;
    Context *cx = b->cx;
    Node *body = ir_last(loop);
    Nodes operands = {0};
    for (size_t i = 0; i + 1 < loop->count; i++) {
        Node *part = loop->args[i];
        if (!is_tensor(part->args[0])) {
            nodes_push(cx, &operands, renamed(b, part));
            continue;
        }
        bool in_place = dies_here(at, part->args[1]) && use_count(cx, loop, part->args[1]) == 1;
        bind(at, part->args[0], inherit(at, part->args[0], part->args[1], in_place), body);
    }
    bool independent = loop->op == OP_PARALLEL;
    Node *lowered = lower_block(b, body, loop, &independent);
    cx->here = loop->loc;
    for (size_t i = 0; loop->args[i]->op == OP_CARRY; i++)
        map_put(cx, &b->owner, loop->args[i]->args[0], at->block);
    while (!independent && operands.count > 1 && operands.items[operands.count - 2]->op == OP_OVER)
        lowered = IR(cx, OP_BLOCK, IR(cx, OP_FOR, operands.items[--operands.count], lowered));
    nodes_push(cx, &operands, lowered);
    nodes_push(cx, &at->out, ir_list(cx, independent ? OP_PARALLEL : OP_FOR, operands));
}

/* A branch neither yields nor returns, so it needs nothing of its parent. */
static Node *lower_branch(void *bufferizer, Node *block) {
    bool independent = false;
    return lower_block(bufferizer, block, block, &independent);
}

static Node *lower_block(Bufferizer *b, Node *block, const Node *parent, bool *independent) {
    Cursor at = {.b = b, .block = block};
    for (; at.position < block->count; at.position++) {
        Node *statement = block->args[at.position];
        b->cx->here = statement->loc;
        if (statement->op == OP_LET && is_tensor(statement->args[0]))
            lower_let(&at, statement);
        else if (statement->op == OP_FOR || statement->op == OP_PARALLEL)
            lower_loop(&at, statement);
        else if (statement->op == OP_YIELD)
            *independent &= lower_yield(&at, statement, parent);
        else if (statement->op == OP_RETURN)
            lower_return(&at, statement, parent);
        else
            nodes_push(b->cx, &at.out, renamed(b, map_blocks(b->cx, statement, lower_branch, b)));
    }
    return ir_block(b->cx, at.out);
}

/* Hands a variable's claim on a result back to the one whose buffer it will take over. */
static void pass_claim_back(Bufferizer *b, const Node *body, size_t position,
                            const Node *definition) {
    Node *value = definition->args[1];
    Node *from = value->op == OP_UPDATE ? value->args[0] : value;
    int64_t claim = map_count(&b->result, definition->args[0]);
    if (!claim || from->op != OP_VAR || mentioned_from(b->cx, body, position + 1, from)) return;
    if (definition->op == OP_CARRY && use_count(b->cx, body->args[position], from) > 1) return;
    map_add(b->cx, &b->result, from, claim);
}

static void claim_results(Bufferizer *b, const FunctionParts *parts) {
    const Node *body = parts->body;
    for (size_t i = 0; i < parts->outputs.count; i++) {
        Node *value = ir_last(body)->args[i];
        if (is_tensor(value) && !map_count(&b->result, value))
            map_add(b->cx, &b->result, value, (int64_t)i + 1);
    }
    for (size_t position = body->count; position-- > 0;) {
        const Node *statement = body->args[position];
        if (statement->op == OP_LET) pass_claim_back(b, body, position, statement);
        for (size_t i = 0; i < statement->count && statement->args[i]->op == OP_CARRY; i++)
            pass_claim_back(b, body, position, statement->args[i]);
    }
}

Node *bufferize(Context *cx, Node *function, const void *machine) {
    (void)machine;
    Bufferizer b = {.cx = cx, .renamer = {.cx = cx}};
    FunctionParts parts = function_parts(cx, function);
    claim_results(&b, &parts);
    for (size_t i = 0; i < parts.parameters.count; i++)
        if (parts.parameters.items[i]->op == OP_REF)
            map_put(cx, &b.owner, parts.parameters.items[i]->args[0], parts.body);
    bool independent = false;
    return ir_with_body(cx, function, lower_block(&b, parts.body, function, &independent));
}
