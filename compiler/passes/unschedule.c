/* unschedule.c: drop what a person would not write, and the compiler would put back.
 *   before: (let rows (div M (workers)))
 *           (parallel (carry y e) (over m 0 M rows) (over n 0 1)
 *             (block (yield (update y (origin m n) ...))))
 *   after:  (let m_step (choice))
 *           (parallel (carry y e) (over m 0 M m_step)
 *             (block (let y.1 (update y (origin m 0) ...)) (yield y.1))) */
#include "compiler/passes/unschedule.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/exits.h"
#include "compiler/passes/loops.h"
#include "compiler/passes/passes.h"

typedef struct {
    Context *cx;
    Nodes scheduled; /* variables that depend on the number of workers */
    bool in_thread;  /* where a parallel loop is the core's share, and must stay as it is */
} Unscheduler;

static bool follows_workers(const Unscheduler *u, Node *value) {
    return ir_contains(u->cx, value, OP_WORKERS) || ir_mentions_any(u->cx, value, u->scheduled);
}

static bool runs_once(Context *cx, Node *index) {
    return index_proves_lt(cx, range_first(index), range_end(index)) &&
           index_proves_le(cx, range_end(index),
                           index_add(cx, range_first(index), range_step(index)));
}

static Node *without_single_trips(Context *cx, Node *loop) {
    Nodes operands = {0};
    Node *body = ir_last(loop);
    for (size_t i = 0; i + 1 < loop->count; i++) {
        Node *index = loop->args[i]->args[0];
        bool is_dropped = loop->args[i]->op == OP_OVER && runs_once(cx, index) &&
                          ir_indices(cx, loop).count > i - operands.count + 1;
        for (size_t j = i + 1; j + 1 < loop->count; j++)
            is_dropped &= !ir_mentions(cx, loop->args[j], index);
        if (is_dropped)
            body = ir_replace(cx, body, index, range_first(index));
        else
            nodes_push(cx, &operands, loop->args[i]);
    }
    nodes_push(cx, &operands, body);
    return ir_remake(cx, loop, operands.items, operands.count);
}

/* Leaves the step to the compiler, unless more than the span's length depends on it. */
static Node *with_open_step(Context *cx, Node *loop, Node *start, Nodes *before) {
    Node *length = ir_span_length(cx, start);
    if (length->op != OP_MIN) return loop;
    Node *choice = ir_make(cx, (Head){.op = OP_CHOICE}, NULL, 0);
    Node *step = ir_let_variable(cx, "step", choice);
    Node *open = ir_loop_variable(cx, start->text, range_first(start), range_end(start), step);
    Node *changed = ir_substitute(cx, loop, (Node *[]){start, length},
                                  (Node *[]){open, ir_span_length(cx, open)}, 2);
    if (range_step(start)->op != OP_CONSTANT && ir_mentions(cx, changed, range_step(start)))
        return loop;
    nodes_push(cx, before, IR(cx, OP_LET, step, choice));
    return changed;
}

static bool has_computed_step(Context *cx, const Node *loop) {
    Nodes starts = ir_indices(cx, loop);
    for (size_t i = 0; i < starts.count; i++)
        if (range_step(starts.items[i])->op != OP_CONSTANT) return true;
    return false;
}

/* Tiles say nothing about a fill, or about one element. */
static bool is_better_whole(Context *cx, const Node *loop, const Node *formula) {
    Nodes starts = ir_indices(cx, loop);
    size_t once = 0;
    while (once < starts.count && runs_once(cx, starts.items[once])) once++;
    return once == starts.count || ir_last(formula->args[2])->op == OP_CONSTANT;
}

static Node *unschedule_block(void *state, Node *block);

static void unschedule_loop(Unscheduler *u, Node *loop, Nodes *out) {
    Context *cx = u->cx;
    Node *formula = loop->op == OP_PARALLEL && !u->in_thread ? loop_as_update(cx, loop) : NULL;
    if (formula && is_better_whole(cx, loop, formula)) {
        nodes_push(cx, out, IR(cx, OP_LET, loop->args[0]->args[0], formula));
        return;
    }
    bool is_any_step = formula && has_computed_step(cx, loop);
    if (formula) loop = without_single_trips(cx, loop);
    for (size_t i = 0; i < ir_indices(cx, loop).count; i++) {
        Node *start = ir_indices(cx, loop).items[i];
        if (is_any_step || follows_workers(u, range_step(start)))
            loop = with_open_step(cx, loop, start, out);
    }
    nodes_push(cx, out, map_blocks(cx, loop, unschedule_block, u));
}

/* Only a variable can be assigned to in part, so a tensor that ends a block needs one. */
static Node *with_named_tensors(Context *cx, Node *last, Nodes *out) {
    Nodes values = {0};
    for (size_t i = 0; i < last->count; i++) {
        Node *value = last->args[i];
        const char *name = value->op == OP_UPDATE ? value->args[0]->text : "next";
        nodes_push(cx, &values, is_tensor(value) ? ir_name(cx, out, name, value) : value);
    }
    return ir_remake(cx, last, values.items, values.count);
}

static bool is_in_a_type(Context *cx, Node *statement, const Node *variable) {
    Nodes types = ir_collect(cx, statement, OP_TENSOR);
    for (size_t i = 0; i < types.count; i++)
        if (ir_mentions(cx, types.items[i], variable)) return true;
    return false;
}

/* Within a side, a carried variable still has its first value, which then needs no copy. */
static Node *with_carried_in_sides(Context *cx, Node *choice) {
    Nodes operands = {0};
    nodes_append(cx, &operands, choice->args, choice->count);
    for (size_t i = 0; choice->args[i]->op == OP_CARRY; i++) {
        const Node *carry = choice->args[i];
        if (!is_data_variable(carry->args[1]) || is_in_a_type(cx, choice, carry->args[1])) continue;
        for (size_t side = choice->count - 2; side < choice->count; side++)
            operands.items[side] =
                ir_replace(cx, operands.items[side], carry->args[1], carry->args[0]);
    }
    return ir_remake(cx, choice, operands.items, operands.count);
}

static Node *unschedule_block(void *state, Node *block) {
    Unscheduler *u = state;
    Context *cx = u->cx;
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        cx->here = statement->loc;
        if (statement->op == OP_LET && is_index(statement->args[0]) &&
            follows_workers(u, statement->args[1]))
            nodes_push(cx, &u->scheduled, statement->args[0]);
        if (statement->op == OP_FOR || statement->op == OP_PARALLEL)
            unschedule_loop(u, statement, &out);
        else if (statement->op == OP_IF)
            nodes_push(cx, &out,
                       map_blocks(cx, with_carried_in_sides(cx, statement), unschedule_block, u));
        else if (statement->op == OP_THREAD)
            nodes_push(
                cx, &out,
                map_blocks(cx, statement, unschedule_block, &(Unscheduler){cx, .in_thread = true}));
        else if (statement->op == OP_YIELD || statement->op == OP_RETURN)
            nodes_push(cx, &out, with_named_tensors(cx, statement, &out));
        else
            nodes_push(cx, &out, map_blocks(cx, statement, unschedule_block, u));
    }
    return ir_block(cx, out);
}

typedef struct {
    uint32_t first_made; /* the id of the first node that normalize made */
    NodeMap maps;
} Operands;

static Node *inline_operand(Rewriter *r, Node *node) {
    Operands *operands = r->state;
    if (node->op == OP_LET && node->args[0]->id >= operands->first_made &&
        node->args[1]->op == OP_MAP && !ir_contains(r->cx, node->args[1], OP_REDUCE))
        map_put(r->cx, &operands->maps, node->args[0], node->args[1]);
    Node *map = node->op == OP_AT ? map_get(&operands->maps, node->args[0]) : NULL;
    return map ? ir_map_element(r->cx, map, node->args + 1) : node;
}

/* Each slice and broadcast would otherwise get a line of its own. */
static Node *normalize_in_line(Context *cx, Node *function) {
    Operands operands = {.first_made = cx->node_count + 1};
    function = normalize(cx, function, NULL);
    return rewrite(&(Rewriter){.cx = cx, .after = inline_operand, .state = &operands}, function);
}

/* A scalar `ref` is a tensor with no axes, which source cannot name. */
static Node *unbox(Rewriter *r, Node *node) {
    if (node->op == OP_UPDATE && !rank_of(node)) return rewrite(r, node->args[2]);
    if (node->op == OP_EMPTY && !rank_of(node)) return ir_number(r->cx, element_of(node), 0);
    bool is_box = node->op == OP_TENSOR || node->op == OP_MAP || node->op == OP_AT;
    return is_box && node->count == 1 ? rewrite(r, node->args[0]) : NULL;
}

Node *unschedule(Context *cx, Node *function, Level level) {
    if (level == LEVEL_CHECKED) function = normalize_in_line(cx, function);
    function = rewrite(&(Rewriter){.cx = cx, .before = unbox}, function);
    function = map_blocks(cx, function, unschedule_block, &(Unscheduler){.cx = cx});
    return with_early_exits(cx, simplify(cx, function, NULL));
}
