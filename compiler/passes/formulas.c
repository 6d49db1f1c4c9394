#include "compiler/passes/formulas.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/kernel.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/checks.h"
#include "compiler/passes/loops.h"
#include "compiler/passes/predicate.h"
#include "compiler/passes/rules.h"

static bool updates_in_range(Context *cx, const Node *update) {
    for (size_t axis = 0; axis < rank_of(update); axis++) {
        Node *start = index_sealed(cx, update->args[1]->args[axis]);
        Node *room = index_sub(cx, size_of(update, axis), size_of(update->args[2], axis));
        if (!index_proves_le(cx, ir_index(cx, 0), start) || !index_proves_le(cx, start, room))
            return false;
    }
    return true;
}

/* The last value of one of a loop's carried variables as a formula, or null. A reduction rewrites
 * its box even when the range is empty, for which hoisted checks do not hold the box in range. */
static Node *formula_for(Context *cx, Node *loop, size_t carry, bool was_checked) {
    loop = loop_carrying_only(cx, loop, carry);
    if (!loop) return NULL;
    Node *reduced = loop_as_reduction(cx, loop);
    Node *formula = reduced ? reduced : loop_as_update(cx, loop);
    if (!formula || formula->op != OP_UPDATE) return formula;
    if (reduced && was_checked && !updates_in_range(cx, formula)) return NULL;
    return formula->args[2]->type == formula->type ? formula->args[2] : formula;
}

/* Appends a formula for each carried variable, if they all have one. */
static bool add_formulas(Context *cx, Node *loop, Nodes *statements) {
    size_t carries = ir_run_length(loop, 0, OP_CARRY);
    Nodes added = {0};
    loop = split_off_checks(cx, hoist_checks(cx, loop, &added), &added);
    bool was_checked = added.count > 0;
    loop = predicate_branches(cx, loop);
    for (size_t i = 0; i < carries; i++) {
        Node *formula = formula_for(cx, loop, i, was_checked);
        if (!formula) return false;
        nodes_push(cx, &added, IR(cx, OP_LET, loop->args[i]->args[0], formula));
    }
    nodes_append(cx, statements, added.items, added.count);
    EXPLAIN(cx, loop->loc, RULE_FUSE_LOOP,
            "fused this loop into one formula, to be tiled as a whole");
    return true;
}

/* Whether the iterations of the nest `starts` together write every element. */
static bool covers_tensor(Context *cx, const Node *update, Nodes starts) {
    NodeMap placed = {0};
    for (size_t axis = 0; axis < rank_of(update); axis++) {
        Node *origin = update->args[1]->args[axis];
        const Node *length = size_of(update->args[2], axis);
        const Node *size = size_of(update, axis);
        if (length == size) continue;
        if (!is_loop_variable(origin) || !ir_mentions_any(cx, origin, starts) ||
            !is_integer_constant(range_first(origin), 0) || range_end(origin) != size ||
            length != ir_span_length(cx, origin) || map_add(cx, &placed, origin, 1) > 1)
            return false;
    }
    return placed.count == starts.count;
}

/* Whether a carried tensor is only updated, once in each iteration of this loop and any inside it,
 * and in the end everywhere. `starts` are the indices of the loops outside it. */
static bool is_overwritten(Context *cx, const Node *loop, size_t carry, Nodes starts) {
    const Node *carried = loop->args[carry]->args[0];
    const Node *body = ir_last(loop);
    Node *next = ir_last(body)->args[carry];
    Node *writer = NULL;
    for (size_t i = 0; i < body->count; i++) {
        Node *statement = body->args[i];
        if (ir_mentions_any(cx, next, defined_by(cx, statement)))
            writer = statement;
        else if (statement->op == OP_STOP || ir_mentions(cx, statement, carried) ||
                 (i + 1 < body->count && ir_mentions(cx, statement, next)))
            return false;
    }
    for (size_t i = 0; i < ir_last(body)->count; i++)
        if (i != carry && ir_mentions(cx, ir_last(body)->args[i], next)) return false;
    if (!writer || next->op != OP_VAR) return false;
    Nodes all = ir_indices(cx, loop);
    nodes_append(cx, &all, starts.items, starts.count);
    const Node *parts = writer->op == OP_LET ? writer->args[1] : writer;
    size_t uses = 0;
    for (size_t i = 0; i < parts->count; i++) uses += ir_mentions(cx, parts->args[i], carried);
    if (uses != 1) return false;
    if (parts->op == OP_UPDATE) return parts->args[0] == carried && covers_tensor(cx, parts, all);
    if (parts->op != OP_FOR && parts->op != OP_PARALLEL) return false;
    for (size_t i = 0; parts->args[i]->op == OP_CARRY; i++)
        if (parts->args[i]->args[0] == next)
            return parts->args[i]->args[1] == carried && is_overwritten(cx, parts, i, all);
    return false;
}

static void add_loop(Context *cx, Node *loop, Nodes *statements) {
    size_t carries = ir_run_length(loop, 0, OP_CARRY);
    bool has_order = ir_contains(cx, loop, OP_STOP) || ir_contains(cx, loop, OP_CALL_HOST);
    if (!has_order && (!carries || loop->op == OP_PARALLEL))
        loop = hoist_checks(cx, loop, statements);
    if (!has_order && !carries) {
        nodes_push(cx, statements, skip_sound_checks(cx, loop));
        return;
    }
    /* `tile` may choose the steps of a loop that is one formula. */
    Nodes checks = {0};
    Node *unchecked = carries == 1 ? split_off_checks(cx, loop, &checks) : loop;
    if (checks.count && formula_for(cx, unchecked, 0, false)) {
        nodes_append(cx, statements, checks.items, checks.count);
        loop = unchecked;
    }
    Nodes operands = {0};
    nodes_append(cx, &operands, loop->args, loop->count);
    for (size_t i = 0; i < carries; i++) {
        Node *carried = loop->args[i]->args[0];
        if (!is_tensor(carried) || !is_overwritten(cx, loop, i, (Nodes){0})) continue;
        Node *empty = ir_let(cx, statements, carried->text, IR(cx, OP_EMPTY, carried->type));
        operands.items[i] = IR(cx, OP_CARRY, carried, empty);
    }
    nodes_push(cx, statements, ir_remake(cx, loop, operands.items, operands.count));
}

void add_as_formulas(Context *cx, Node *statement, Nodes *statements) {
    if (statement->op != OP_FOR && statement->op != OP_PARALLEL) {
        nodes_push(cx, statements, statement);
        return;
    }
    /* A parallel loop stays as its author cut it. */
    bool is_cut = statement->op == OP_PARALLEL && has_spans(cx, statement);
    if (is_cut || statement->args[0]->op != OP_CARRY || !add_formulas(cx, statement, statements))
        add_loop(cx, statement, statements);
}
