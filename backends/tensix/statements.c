#include "backends/tensix/statements.h"

Node *map_statements(Context *cx, const Node *block, StatementMapper *mapper, void *state) {
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++) {
        if (block->args[i]->loc.source) cx->here = block->args[i]->loc;
        mapper(state, block->args[i], &out);
    }
    return ir_block(cx, out);
}

Node *map_inner_statements(Context *cx, Node *compound, StatementMapper *mapper, void *state) {
    Nodes operands = operands_of(cx, compound);
    for (size_t i = 0; i < operands.count; i++)
        if (operands.items[i]->op == OP_BLOCK)
            operands.items[i] = map_statements(cx, operands.items[i], mapper, state);
    cx->here = compound->loc;
    return ir_remake(cx, compound, operands.items, operands.count);
}

void add_if(Context *cx, Nodes *out, Node *condition, Nodes taken, Nodes otherwise) {
    if (condition->op == OP_CONSTANT) {
        Nodes side = condition->value.i ? taken : otherwise;
        nodes_append(cx, out, side.items, side.count);
    } else if (taken.count + otherwise.count > 0) {
        Node *first = ir_block(cx, taken);
        nodes_push(cx, out, IR(cx, OP_IF, condition, first, ir_block(cx, otherwise)));
    }
}

/* Stands for a variable of an enclosing loop, which add_for must not take for its own. */
static Node *itself(Context *cx, Node *index) {
    return is_loop_variable(index) ? IR(cx, OP_SUB, index, ir_index(cx, 0)) : index;
}

Node *counter(Context *cx, const char *name, Node *first, Node *end) {
    if (is_integer_constant(index_sub(cx, end, first), 1)) return itself(cx, first);
    return ir_loop_variable(cx, name, first, end, ir_index(cx, 1));
}

void add_for(Context *cx, Nodes *out, Node *index, Nodes body) {
    if (!is_loop_variable(index))
        nodes_append(cx, out, body.items, body.count);
    else if (body.count > 0 && !index_proves_le(cx, range_end(index), range_first(index)))
        nodes_push(cx, out, ir_for(cx, index, body));
}

typedef struct {
    Context *cx;
    NodeMap used;
} Uses;

static bool note_use(void *state, Node *node) {
    Uses *uses = state;
    if (node->op == OP_VAR) map_add(uses->cx, &uses->used, node, 1);
    return true;
}

static bool is_needed(const Uses *uses, const Node *statement, bool is_nested) {
    if (statement->op == OP_LET) return map_count(&uses->used, statement->args[0]) > 0;
    if (statement->op == OP_YIELD || statement->op == OP_STOP) return !is_nested;
    if (!is_compound(statement)) return true;
    for (size_t i = 0; i < statement->count; i++) {
        const Node *part = statement->args[i];
        if (part->op == OP_CARRY && map_count(&uses->used, part->args[0])) return true;
        for (size_t k = 0; part->op == OP_BLOCK && k < part->count; k++)
            if (is_needed(uses, part->args[k], true)) return true;
    }
    return false;
}

static Nodes prune(Uses *uses, Nodes statements) {
    Context *cx = uses->cx;
    Nodes reversed = {0};
    for (size_t i = statements.count; i-- > 0;) {
        Node *statement = statements.items[i];
        if (!is_needed(uses, statement, false)) continue;
        Nodes operands = operands_of(cx, statement);
        for (size_t k = 0; k < operands.count; k++)
            if (operands.items[k]->op == OP_BLOCK)
                operands.items[k] = ir_block(cx, prune(uses, operands_of(cx, operands.items[k])));
        cx->here = statement->loc;
        statement = ir_remake(cx, statement, operands.items, operands.count);
        ir_walk(cx, statement, note_use, uses);
        nodes_push(cx, &reversed, statement);
    }
    Nodes kept = {0};
    for (size_t i = reversed.count; i-- > 0;) nodes_push(cx, &kept, reversed.items[i]);
    return kept;
}

Nodes without_unused(Context *cx, Nodes statements, Node *after) {
    Uses uses = {.cx = cx};
    if (after) ir_walk(cx, after, note_use, &uses);
    return prune(&uses, statements);
}

typedef struct {
    Context *cx;
    NodeMap uses, certain; /* how often each is an operand; those that no `branch` guards */
    Nodes *out;
} Sharing;

static bool count_uses(void *state, Node *node) {
    Sharing *sharing = state;
    for (size_t i = 0; node->op != OP_VAR && i < node->count; i++)
        map_add(sharing->cx, &sharing->uses, node->args[i], 1);
    return true;
}

static bool note_certain(void *state, Node *node) {
    Sharing *sharing = state;
    map_add(sharing->cx, &sharing->certain, node, 1);
    if (node->op == OP_BRANCH) ir_walk(sharing->cx, node->args[0], note_certain, state);
    return node->op != OP_BRANCH;
}

static Node *name_if_shared(Rewriter *r, Node *node) {
    enum { LONGEST_REPEATED = 12 };
    const Sharing *sharing = r->state;
    if (node->weight <= LONGEST_REPEATED) return node;
    bool is_scalar_code = op_info(node->op)->kind == KIND_ELEMENTWISE || node->op == OP_AT;
    if (!is_scalar_code || map_count(&sharing->uses, node) < 2 ||
        ir_contains(r->cx, node, OP_INVOKE) ||
        (!map_count(&sharing->certain, node) && ir_contains(r->cx, node, OP_AT)))
        return NULL;
    return ir_let(r->cx, sharing->out, "term", rewrite_operands(r, node));
}

static void share_in_statement(void *state, Node *statement, Nodes *out) {
    Context *cx = state;
    if (is_compound(statement))
        statement = map_inner_statements(cx, statement, share_in_statement, cx);
    /* An index's `let` is short, and its variable holds its value. */
    bool is_fixed = statement->op == OP_LET && statement->args[0]->count > 0;
    Sharing sharing = {.cx = cx, .out = out};
    Rewriter r = {.cx = cx, .before = name_if_shared, .state = &sharing};
    Nodes operands = operands_of(cx, statement);
    for (size_t i = 0; i < operands.count && !is_fixed; i++) {
        if (!operands.items[i]->type) continue;
        ir_walk(cx, operands.items[i], count_uses, &sharing);
        ir_walk(cx, operands.items[i], note_certain, &sharing);
        operands.items[i] = rewrite(&r, operands.items[i]);
    }
    nodes_push(cx, out, ir_remake(cx, statement, operands.items, operands.count));
}

Node *name_shared_values(Context *cx, const Node *block) {
    return map_statements(cx, block, share_in_statement, cx);
}
