/* loop.c: for and parallel for, as SSA loops that carry the outer variables they assign. */
#include "lang/checker.h"

typedef struct {
    Binding *binding;
    Node *initial;
    Node *variable; /* what stands for it in the body */
    bool was_accumulated;
} Carried;

typedef LIST(Carried) CarriedList;

static size_t range_count(const Node *loop) { return loop->count - 2; }

static Node *evaluate_step(Checker *c, Node *range) {
    Context *cx = c->cx;
    Node *one = ir_index(cx, 1);
    if (range->op != OP_IN_BY) return one;
    const char *name = FORMAT(c, "%s_step", range->text);
    if (syntax_is_name(range->args[2], "_"))
        return to_variable(c, ir_make(cx, (Head){.op = OP_CHOICE}, NULL, 0), name);
    Node *step = index_value_of(c, range->args[2], "a step");
    require_le(c, one, step,
               (Complaint){"a span's length must be at least 1, not {}", .values = {step}});
    step = index_max(cx, one, step);
    return step->op == OP_CONSTANT ? step : ir_let(cx, c->statements, name, step);
}

/* A bound that reads data is read once, on entry. */
static Node *evaluate_bound(Checker *c, Node *range, size_t which) {
    Node *bound = index_value_of(c, range->args[which], "a loop's bound");
    return to_named(c, index_sealed(c->cx, bound),
                    FORMAT(c, "%s_%s", range->text, which ? "end" : "first"));
}

static Node *open_range(Checker *c, Node *range) {
    Loc outer = enter_syntax(c, range);
    if (++c->loop_depth > MAX_LOOP_DEPTH) reject(c, "more than %d loops nest here", MAX_LOOP_DEPTH);
    Node *first = evaluate_bound(c, range, 0);
    Node *end = evaluate_bound(c, range, 1);
    Node *index = ir_loop_variable(c->cx, range->text, first, end, evaluate_step(c, range));
    declare_name(c, range->text, ROLE_INDEX,
                 (Value){.kind = range->op == OP_IN_BY ? VALUE_SPAN : VALUE_DATA, .node = index});
    leave_syntax(c, outer);
    return index;
}

/* Parallel ranges share one loop for as long as none depends on another. */
static size_t group_end(const Node *loop, size_t first) {
    size_t end = first + 1;
    for (; loop->op == OP_PARALLEL_LOOP && end < range_count(loop); end++)
        for (size_t earlier = first; earlier < end; earlier++)
            if (syntax_mentions(loop->args[end], loop->args[earlier]->text)) return end;
    return end;
}

static void consider_carrying(Checker *c, CarriedList *list, Node *target, bool if_tensor) {
    if (target->op == OP_NAMED) target = target->args[0];
    target = subscripted(target);
    Binding *binding = target->op == OP_NAME ? find_binding(c, target->text) : NULL;
    if (!binding || (binding->role != ROLE_VAR && binding->role != ROLE_REF)) return;
    if (if_tensor && !is_tensor(binding->value.node)) return;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].binding == binding) return;
    LIST_PUSH(&c->cx->arena, list, (Carried){.binding = binding});
}

static bool takes_refs(Checker *c, const Node *call) {
    const Declaration *callee = find_declaration(c, call->text);
    if (!callee || !declares_function(callee)) return false;
    const Node *parameters = callee->syntax->args[FUNCTION_PARAMETERS];
    for (size_t i = 0; i < parameters->count; i++)
        if (parameters->args[i]->op == OP_BY_REF) return true;
    return false;
}

/* Every outer variable that this syntax may assign. */
static void find_candidates(Checker *c, Node *syntax, CarriedList *list) {
    if (syntax->op >= OP_ASSIGN && syntax->op <= OP_ASSIGN_DIV)
        consider_carrying(c, list, syntax->args[0], false);
    bool may_pass_refs = syntax->op == OP_CALL && takes_refs(c, syntax);
    for (size_t i = 0; i < syntax->count; i++) {
        if (may_pass_refs) consider_carrying(c, list, syntax->args[i], true);
        find_candidates(c, syntax->args[i], list);
    }
}

static CarriedList begin_carrying(Checker *c, Node *loop, size_t next_range) {
    CarriedList list = {0};
    for (size_t i = next_range; i < loop->count; i++) find_candidates(c, loop->args[i], &list);
    for (size_t i = 0; i < list.count; i++) {
        Carried *carried = &list.items[i];
        Binding *binding = carried->binding;
        carried->initial = binding->value.node;
        carried->variable = ir_data_variable(c->cx, binding->name, carried->initial->type);
        carried->was_accumulated = binding->is_accumulated;
        binding->is_accumulated = false;
        binding->value = data_value(carried->variable);
    }
    return list;
}

static void finish_loop(Checker *c, Op op, Nodes indices, CarriedList list, Nodes body) {
    Context *cx = c->cx;
    Nodes operands = {0};
    Nodes yields = {0};
    Nodes unchanged = {0};
    Nodes initials = {0};
    for (size_t i = 0; i < list.count; i++) {
        Carried *carried = &list.items[i];
        Node *last = carried->binding->value.node;
        if (last == carried->variable) {
            nodes_push(cx, &unchanged, carried->variable);
            nodes_push(cx, &initials, carried->initial);
            carried->binding->value.node = carried->initial;
        } else {
            if (op == OP_PARALLEL)
                check_independence(c, indices, body, carried->variable, carried->binding);
            nodes_push(cx, &operands, IR(cx, OP_CARRY, carried->variable, carried->initial));
            nodes_push(cx, &yields, last);
            carried->binding->value.node = carried->variable;
        }
        carried->binding->is_accumulated |= carried->was_accumulated;
    }
    if (yields.count) nodes_push(cx, &body, ir_list(cx, OP_YIELD, yields));
    for (size_t i = 0; i < indices.count; i++)
        nodes_push(cx, &operands, IR(cx, OP_OVER, indices.items[i]));
    Node *block = ir_block(cx, body);
    if (unchanged.count)
        block = ir_substitute(cx, block, unchanged.items, initials.items, unchanged.count);
    nodes_push(cx, &operands, block);
    nodes_push(cx, c->statements, ir_list(cx, op, operands));
}

static void check_ranges(Checker *c, Node *loop, size_t first) {
    size_t end = group_end(loop, first);
    bool may_be_skipped = c->may_be_skipped;
    Nodes indices = {0};
    for (size_t i = first; i < end; i++) nodes_push(c->cx, &indices, open_range(c, loop->args[i]));
    for (size_t i = 0; i < indices.count; i++)
        c->may_be_skipped |=
            !index_proves_lt(c->cx, range_first(indices.items[i]), range_end(indices.items[i]));
    CarriedList carried = begin_carrying(c, loop, end);
    Nodes *outer = c->statements;
    Nodes body = {0};
    c->statements = &body;
    if (end < range_count(loop)) {
        check_ranges(c, loop, end);
    } else {
        check_hints(c, loop->args[end]);
        check_body(c, ir_last(loop), false);
    }
    c->statements = outer;
    c->may_be_skipped = may_be_skipped;
    c->loop_depth -= (unsigned)indices.count;
    finish_loop(c, loop->op == OP_LOOP ? OP_FOR : OP_PARALLEL, indices, carried, body);
}

void check_loop(Checker *c, Node *syntax) {
    if (c->open) unsupported(c, "a loop in a function that is called for each implicit index");
    Binding *scope = c->scope;
    Binding *block = c->block;
    c->block = scope;
    c->frame->nesting++;
    check_ranges(c, syntax, 0);
    c->frame->nesting--;
    c->scope = scope;
    c->block = block;
}
