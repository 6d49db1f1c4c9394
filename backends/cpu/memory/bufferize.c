/* bufferize.c: give tensor values memory, and update it in place wherever the old value is dead.
 *   before: (let a (empty T)) (parallel (carry y a) ... (block (yield (update y O M)))) (return y)
 *   after:  (let a (result 0 T)) (parallel ... (block (write a O M)))
 * A value that ends up as a result, in a `ref` or carried is built there, if the place is free. */
#include "backends/cpu/memory/inplace.h"
#include "backends/cpu/passes.h"
#include "compiler/ir/function.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

typedef struct {
    Context *cx;
    Rewriter renamer; /* from tensor variables to their buffers */
    NodeMap claim;    /* variables, to the buffer that they end in, or the number of the output */
    NodeMap owner;    /* variables whose buffer may be overwritten, to the block that may do it */
    NodeMap holder;   /* buffers, to the last variable that was put in them */
    NodeMap results;  /* numbers of outputs, to their buffers */
    NodeMap replaced; /* buffers, to how often all of one was overwritten */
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
    if (!origin) map_add(cx, &at->b->replaced, buffer, 1);
    nodes_push(
        cx, &at->out,
        IR(cx, OP_WRITE, buffer, origin ? origin : ir_origin(cx, NULL, rank_of(buffer)), map));
}

static Node *add_temporary(Cursor *at, const char *name, Node *type) {
    return ir_let(at->b->cx, &at->out, name, IR(at->b->cx, OP_ALLOCATE, type));
}

static Node *add_result(Cursor *at, const char *name, Node *type, const Node *number) {
    Context *cx = at->b->cx;
    Head head = {.op = OP_RESULT, .integer = number->value.i};
    Node *buffer = ir_let(cx, &at->out, name, ir_make(cx, head, &type, 1));
    map_put(cx, &at->b->results, number, buffer);
    return buffer;
}

static Node *staged(Cursor *at, Node *map) {
    Node *buffer = add_temporary(at, "staged", map->type);
    add_write(at, buffer, NULL, map);
    return buffer;
}

static void bind(Cursor *at, Node *variable, Node *buffer, Node *owner) {
    map_put(at->b->cx, &at->b->renamer.done, variable, buffer);
    map_put(at->b->cx, &at->b->owner, variable, owner);
    map_put(at->b->cx, &at->b->holder, buffer, variable);
}

static bool is_dead_from(const Cursor *at, size_t position, const Node *variable) {
    return map_get(&at->b->owner, variable) == at->block &&
           !mentioned_from(at->b->cx, at->block, position, variable);
}

static bool dies_here(const Cursor *at, const Node *variable) {
    return is_dead_from(at, at->position + 1, variable);
}

/* Whether a variable that this statement defines may take the buffer of `old`. */
static bool may_succeed(Cursor *at, const Node *variable, Node *old) {
    Context *cx = at->b->cx;
    if (is_dead_from(at, at->position, old)) return true;
    Node *statement = at->block->args[at->position];
    Node *value = statement->op == OP_LET ? statement->args[1] : statement;
    if (value->op == OP_MAP)
        return dies_here(at, old) &&
               may_overwrite(cx, old, ir_origin(cx, NULL, rank_of(old)), value);
    for (size_t i = at->position + 1; value->op == OP_EMPTY && i < at->block->count; i++)
        if (ir_mentions(cx, at->block->args[i], variable))
            return is_dead_from(at, i + 1, old) &&
                   !mentioned_from(cx, at->block, i + 1, variable) &&
                   may_fill_over(cx, at->block->args[i], variable, old);
    return false;
}

static Node *new_buffer(Cursor *at, const Node *variable) {
    Bufferizer *b = at->b;
    Node *type = renamed(b, variable->type);
    Node *claim = map_get(&b->claim, variable);
    if (claim && claim->op == OP_CONSTANT && !map_get(&b->results, claim))
        return add_result(at, variable->text, type, claim);
    if (claim && claim->type == type && may_succeed(at, variable, map_get(&b->holder, claim))) {
        map_add(b->cx, &b->replaced, claim, 1);
        return claim;
    }
    return add_temporary(at, variable->text, type);
}

/* A buffer for `variable` that starts with the contents of `from`. */
static Node *inherit(Cursor *at, const Node *variable, Node *from, bool in_place) {
    Context *cx = at->b->cx;
    Node *source = renamed(at->b, from);
    if (in_place) return source;
    const Node *owner = map_get(&at->b->owner, from);
    const char *reason = owner ? "its old value is still needed" : "it belongs to the caller";
    EXPLAIN(cx, cx->here, "copy", "copied '%s' before changing it: %s", from->text, reason);
    Node *buffer = new_buffer(at, variable);
    add_write(at, buffer, NULL, copy_of(cx, source));
    return buffer;
}

static Node *lower_update(Cursor *at, const Node *variable, Node *update) {
    Context *cx = at->b->cx;
    Node *buffer = inherit(at, variable, update->args[0], dies_here(at, update->args[0]));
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
    if (!may_overwrite(cx, buffer, origin, map)) {
        EXPLAIN(cx, cx->here, "copy",
                "copied the new part of '%s' into place: it reads what it may replace",
                variable->text);
        map = copy_of(cx, staged(at, map));
    }
    add_write(at, buffer, origin, map);
    return buffer;
}

static void lower_let(Cursor *at, Node *let) {
    Node *variable = let->args[0];
    Node *value = let->args[1];
    Node *buffer = NULL;
    if (value->op == OP_VIEW) {
        bind(at, variable, ir_let(at->b->cx, &at->out, variable->text, renamed(at->b, value)),
             NULL);
        return;
    }
    if (value->op == OP_UPDATE) {
        buffer = lower_update(at, variable, value);
    } else if (value->op == OP_VAR) {
        buffer = inherit(at, variable, value, dies_here(at, value));
    } else {
        buffer = new_buffer(at, variable);
        if (value->op == OP_MAP) add_write(at, buffer, NULL, renamed(at->b, value));
    }
    bind(at, variable, buffer, at->block);
}

/* Copies each of `values` to the buffer of its variable, all at once. */
static void move_all(Cursor *at, Nodes values, Nodes variables) {
    Bufferizer *b = at->b;
    Context *cx = b->cx;
    Nodes sources = {0};
    for (size_t i = 0; i < values.count; i++) {
        Node *source = renamed(b, values.items[i]);
        for (size_t j = 0; j < i; j++)
            if (source == renamed(b, variables.items[j]) && source != sources.items[j])
                source = staged(at, copy_of(cx, source));
        nodes_push(cx, &sources, source);
    }
    for (size_t i = 0; i < sources.count; i++) {
        Node *destination = renamed(b, variables.items[i]);
        if (sources.items[i] == destination) continue;
        EXPLAIN(cx, values.items[i]->loc, "copy",
                "copied the new value of '%s' into place: it was made while the old one was needed",
                variables.items[i]->text);
        add_write(at, destination, NULL, copy_of(cx, sources.items[i]));
    }
}

static void lower_yield(Cursor *at, Node *yield, const Node *parent) {
    Context *cx = at->b->cx;
    Nodes scalars = {0};
    Nodes values = {0};
    Nodes variables = {0};
    for (size_t i = 0; i < yield->count; i++) {
        if (is_tensor(yield->args[i])) {
            nodes_push(cx, &values, yield->args[i]);
            nodes_push(cx, &variables, parent->args[i]->args[0]);
        } else {
            nodes_push(cx, &scalars, renamed(at->b, yield->args[i]));
        }
    }
    move_all(at, values, variables);
    if (scalars.count) nodes_push(cx, &at->out, ir_list(cx, OP_YIELD, scalars));
}

static Nodes refs_of(Context *cx, const Node *function) {
    Nodes refs = {0};
    for (size_t i = 0; i < function->count; i++)
        if (function->args[i]->op == OP_REF) nodes_push(cx, &refs, function->args[i]->args[0]);
    return refs;
}

static void lower_return(Cursor *at, Node *returned, const Node *function) {
    Context *cx = at->b->cx;
    Nodes refs = refs_of(cx, function);
    size_t outputs = returned->count - refs.count;
    for (size_t i = 0; i < outputs; i++) {
        Node *number = ir_index(cx, (int64_t)i);
        Node *value = renamed(at->b, returned->args[i]);
        Node *result = map_get(&at->b->results, number);
        if (result == value) continue;
        if (is_tensor(value))
            EXPLAIN(cx, cx->here, "copy", "copied '%s' to the result: it has another place too",
                    returned->args[i]->text);
        Node *map = is_tensor(value) ? copy_of(cx, value) : ir_map(cx, NULL, 0, value);
        add_write(at, result ? result : add_result(at, "result", map->type, number), NULL, map);
    }
    move_all(at, (Nodes){.items = returned->args + outputs, .count = refs.count}, refs);
}

static size_t use_count(Context *cx, const Node *statement, const Node *variable) {
    size_t count = 0;
    for (size_t i = 0; i < statement->count; i++)
        count += ir_mentions(cx, statement->args[i], variable);
    return count;
}

static Node *lower_block(Bufferizer *b, Node *block, const Node *parent);

static void lower_carry(Cursor *at, const Node *statement, const Node *carry) {
    Context *cx = at->b->cx;
    Node *variable = carry->args[0];
    Node *start = carry->args[1];
    bool in_place = dies_here(at, start) && use_count(cx, statement, start) == 1;
    bool is_unread = start->op == OP_EMPTY ||
                     (statement->op == OP_IF && use_count(cx, statement, variable) == 1);
    bind(at, variable,
         is_unread && !in_place ? new_buffer(at, variable) : inherit(at, variable, start, in_place),
         at->block);
}

/* The operands up to the first block, but for the carried tensors, which are added to `tensors`. */
static Nodes lower_head(Cursor *at, const Node *statement, Nodes *tensors) {
    Context *cx = at->b->cx;
    Nodes operands = {0};
    for (size_t i = 0; i < statement->count && statement->args[i]->op != OP_BLOCK; i++) {
        Node *part = statement->args[i];
        if (part->op == OP_CARRY && is_tensor(part->args[0])) {
            lower_carry(at, statement, part);
            nodes_push(cx, tensors, part->args[0]);
        } else {
            nodes_push(cx, &operands, renamed(at->b, part));
        }
    }
    return operands;
}

static void lower_call(Cursor *at, Node *call) {
    Nodes operands = lower_head(at, call, &(Nodes){0});
    nodes_push(at->b->cx, &at->out, ir_remake(at->b->cx, call, operands.items, operands.count));
}

static int64_t replacements(Bufferizer *b, Nodes variables) {
    int64_t count = 0;
    for (size_t i = 0; i < variables.count; i++)
        count += map_count(&b->replaced, renamed(b, variables.items[i]));
    return count;
}

static Node *in_sequence(Context *cx, Nodes operands) {
    Node *body = operands.items[--operands.count];
    while (operands.count > 1 && operands.items[operands.count - 2]->op == OP_OVER)
        body = IR(cx, OP_BLOCK, IR(cx, OP_FOR, operands.items[--operands.count], body));
    nodes_push(cx, &operands, body);
    return ir_list(cx, OP_FOR, operands);
}

/* A loop or a branch. Iterations that replace a whole carried tensor cannot run at once. */
static void lower_compound(Cursor *at, Node *statement) {
    Bufferizer *b = at->b;
    Context *cx = b->cx;
    Nodes tensors = {0};
    Nodes operands = lower_head(at, statement, &tensors);
    int64_t replaced = replacements(b, tensors);
    for (size_t next = operands.count + tensors.count; next <= statement->count; next++) {
        Node *owner = next < statement->count ? statement->args[next] : at->block;
        for (size_t i = 0; i < tensors.count; i++)
            bind(at, tensors.items[i], renamed(b, tensors.items[i]), owner);
        if (owner != at->block) nodes_push(cx, &operands, lower_block(b, owner, statement));
    }
    cx->here = statement->loc;
    bool must_wait =
        statement->op == OP_PARALLEL && (replacements(b, tensors) > replaced ||
                                         ir_run_length(statement, 0, OP_CARRY) > tensors.count);
    if (must_wait)
        EXPLAIN(cx, cx->here, "copy", "kept this loop on one thread: it copies what it assigns to");
    nodes_push(cx, &at->out,
               must_wait ? in_sequence(cx, operands) : ir_list(cx, statement->op, operands));
}

/* Hands a variable's claim back to the one whose buffer it will take over. */
static void pass_claim_back(Bufferizer *b, const Node *block, size_t position,
                            const Node *definition) {
    Node *value = definition->args[1];
    Node *from = value->op == OP_UPDATE ? value->args[0] : value;
    Node *claim = map_get(&b->claim, definition->args[0]);
    if (!claim || from->op != OP_VAR || mentioned_from(b->cx, block, position + 1, from)) return;
    if (definition->op == OP_CARRY && use_count(b->cx, block->args[position], from) > 1) return;
    map_put(b->cx, &b->claim, from, claim);
}

/* Notes where each tensor that leaves the block is wanted. */
static void claim_places(Bufferizer *b, const Node *block, const Node *parent) {
    Context *cx = b->cx;
    const Node *last = block->count ? ir_last(block) : block;
    if (last->op != OP_YIELD && last->op != OP_RETURN) return;
    Nodes refs = refs_of(cx, parent);
    for (size_t i = last->count; i-- > 0;) {
        Node *place = refs.count ? refs.items[--refs.count] : ir_index(cx, (int64_t)i);
        if (!is_tensor(last->args[i])) continue;
        if (last->op == OP_YIELD) place = renamed(b, parent->args[i]->args[0]);
        map_put(cx, &b->claim, last->args[i], place);
    }
    for (size_t position = block->count; position-- > 0;) {
        const Node *statement = block->args[position];
        if (statement->op == OP_LET) pass_claim_back(b, block, position, statement);
        for (size_t i = 0; i < ir_run_length(statement, 0, OP_CARRY); i++)
            pass_claim_back(b, block, position, statement->args[i]);
    }
}

static Node *lower_block(Bufferizer *b, Node *block, const Node *parent) {
    Cursor at = {.b = b, .block = block};
    claim_places(b, block, parent);
    for (; at.position < block->count; at.position++) {
        Node *statement = block->args[at.position];
        b->cx->here = statement->loc;
        if (statement->op == OP_LET && is_tensor(statement->args[0]))
            lower_let(&at, statement);
        else if (statement->op == OP_FOR || statement->op == OP_PARALLEL || statement->op == OP_IF)
            lower_compound(&at, statement);
        else if (statement->op == OP_CALL_HOST)
            lower_call(&at, statement);
        else if (statement->op == OP_YIELD)
            lower_yield(&at, statement, parent);
        else if (statement->op == OP_RETURN)
            lower_return(&at, statement, parent);
        else if (statement->op != OP_HINT)
            nodes_push(b->cx, &at.out, renamed(b, statement));
    }
    return ir_block(b->cx, at.out);
}

Node *bufferize(Context *cx, Node *function, const void *machine) {
    (void)machine;
    function = shorten_lifetimes(cx, function);
    Bufferizer b = {.cx = cx, .renamer = {.cx = cx}};
    Cursor entry = {.b = &b};
    Nodes refs = refs_of(cx, function);
    for (size_t i = 0; i < refs.count; i++)
        bind(&entry, refs.items[i], refs.items[i], ir_last(function));
    return ir_with_body(cx, function, lower_block(&b, ir_last(function), function));
}
