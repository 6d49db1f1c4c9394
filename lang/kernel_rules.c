/* kernel_rules.c: what each part of a kernel may do. The rules are applied to the IR that each of
 * the user's statements gives, so they hold through helpers and the library too. */
#include "lang/kernel.h"

static const char *thread_of(const Checker *c) { return thread_name(c->kernel->thread); }

static bool is_kernel_tensor(const Checker *c, const Node *variable) {
    return is_tensor(variable) && variable->id < c->kernel->kernel->first_node;
}

static _Noreturn void reject_arithmetic(Checker *c) {
    reject(c, "only compute does tensor arithmetic; '%s' copies, and works on single elements",
           thread_of(c));
}

static void require_allowed_variable(Checker *c, const Node *variable) {
    const KernelScope *scope = c->kernel;
    if (element_of(variable) == TYPE_STRING)
        reject(c, "a kernel has only strings that are known when it is compiled");
    if (in_mover(c) && map_get(&scope->kernel->compute_only, variable))
        reject(c, "only compute can use '%s', which takes tensor arithmetic", variable->text);
    if (in_mover(c) || !is_kernel_tensor(c, variable)) return;
    reject(c, "only the reader and the writer touch the kernel's tensors; %s",
           scope->thread == THREAD_COMPUTE ? FORMAT(c, "pass '%s' through a buffer", variable->text)
                                           : FORMAT(c, "read '%s' in one of them", variable->text));
}

void require_allowed_value(Checker *c, Node *value) {
    Nodes variables = ir_free_variables(c->cx, value);
    for (size_t i = 0; i < variables.count; i++) require_allowed_variable(c, variables.items[i]);
    if (in_mover(c) &&
        (ir_contains(c->cx, value, OP_REDUCE) || ir_contains(c->cx, value, OP_MATMUL)))
        reject_arithmetic(c);
}

static bool reads_along(Context *cx, Node *value, Nodes indices) {
    Nodes reads = ir_collect(cx, value, OP_AT);
    for (size_t i = 0; i < reads.count; i++)
        if (ir_mentions_any(cx, reads.items[i], indices)) return true;
    return false;
}

/* Each element is one that is read, perhaps converted, or is worked out from its position. */
static bool only_moves(Context *cx, Node *element, Nodes indices) {
    if (element->op == OP_AT || !reads_along(cx, element, indices)) return true;
    if (element->op == OP_CAST || element->op == OP_BITCAST)
        return only_moves(cx, element->args[1], indices);
    return (element->op == OP_SELECT || element->op == OP_BRANCH) &&
           !reads_along(cx, element->args[0], indices) &&
           only_moves(cx, element->args[1], indices) && only_moves(cx, element->args[2], indices);
}

static _Noreturn void reject_overlap(Checker *c, const char *destination) {
    reject(c, "a copy cannot read '%s', which it writes; go through another block", destination);
}

void require_unread(Checker *c, const Node *syntax, const char *destination) {
    if (syntax_mentions(syntax, destination)) reject_overlap(c, destination);
}

void require_still_held(Checker *c, Node *value) {
    Nodes variables = ir_free_variables(c->cx, value);
    for (size_t i = 0; i < variables.count; i++) {
        const Node *variable = variables.items[i];
        if (map_get(&c->kernel->kernel->blocks, variable) && !find_held(c, variable))
            reject_with_note(
                c, variable->loc, "it is taken here",
                "the block '%s' is gone once its 'with' has ended, and '%s' keeps no copy",
                variable->text, thread_of(c));
    }
}

void require_copy(Checker *c, Node *map, const Node *destination) {
    Context *cx = c->cx;
    require_allowed_value(c, map);
    require_still_held(c, map);
    if (is_integer_constant(index_element_count(cx, map), 1)) return;
    if (!only_moves(cx, ir_last(map), ir_indices(cx, map))) reject_arithmetic(c);
    if (ir_mentions(cx, map, destination)) reject_overlap(c, destination->text);
}

void require_holdable(Checker *c, Value value) {
    for (size_t i = 0; has_items(value) && i < value.items.count; i++)
        require_holdable(c, value.items.items[i]);
    if (!in_mover(c) || value.kind != VALUE_DATA || !is_tensor(value.node)) return;
    reject(c, "'%s' has no tensors of its own, only blocks; reserve one to hold this",
           thread_of(c));
}

static void require_allowed(Checker *c, Node *statement) {
    if (statement->op == OP_CALL_HOST && starts_with(statement->text, "tl_string"))
        reject(c, "a kernel makes no strings; give 'print' each value as an argument");
    if (statement->op == OP_CALL_HOST)
        reject(c, "a kernel cannot call the C function '%s', which runs on the host",
               statement->text);
    if (statement->op == OP_LET && statement->args[1]->op == OP_CHOICE)
        reject(c, "in a kernel a span must match its block, so write its length in place of '_'");
    if (statement->op == OP_LET || statement->op == OP_CARRY) {
        require_allowed_value(c, statement->args[1]);
        if (!takes_block(statement)) require_holdable(c, data_value(statement->args[0]));
        return;
    }
    for (size_t i = 0; i < statement->count; i++) {
        Node *part = statement->args[i];
        if (part->type || part->op == OP_OVER || part->op == OP_ORIGIN)
            require_allowed_value(c, part);
        else
            require_allowed(c, part);
    }
}

void keep_allowed(Checker *c, size_t first) {
    size_t end = c->statements->count;
    c->statements->count = first;
    for (size_t i = first; i < end; i++) require_allowed(c, c->statements->items[i]);
    c->statements->count = end;
}
