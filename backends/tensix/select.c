/* select.c: choose Metalium's calls for each thread. The table is in calls.c.
 *   before: (let p (wait x_in)) (let r (reserve y_out)) (set r (max (cast f32 p) (full 0.0)))
 *   after:  (do "cb_wait_front" x_in 1) (do "cb_reserve_back" y_out 1)
 *           (pack (math "relu_tile" (math "copy_tile" x_in 0)) y_out)
 * A thread also gets its runtime arguments, and its share of each parallel loop. */
#include "backends/tensix/select.h"

#include "backends/tensix/calls.h"
#include "backends/tensix/pattern.h"

#include <ctype.h>

static Node *select_tile(Selector *selector, Node *tile);

Node *add_own_buffer(Selector *selector, const char *name, Element element, int64_t tiles) {
    Context *cx = selector->cx;
    Node *buffer = IR_INTEGER(cx, OP_BUFFER, tiles, block_type(cx, element, 1));
    return ir_let(cx, selector->buffers, name, buffer);
}

Node *buffer_of(Selector *selector, Node *tile) {
    const Node *holder = map_get(&selector->blocks, block_of(tile));
    return holder ? holder->args[0] : not_supported(selector->cx, (Loc){0}, "a block of no buffer");
}

static Node *zeros_buffer(Selector *selector) {
    Context *cx = selector->cx;
    if (selector->zeros) return selector->zeros;
    Node *zeros = selector->zeros = add_own_buffer(selector, "zeros", TYPE_BF16, 1);
    Node *one = ir_index(cx, 1);
    Node *tile = select_tile(selector, IR(cx, OP_FULL, ir_number(cx, TYPE_F32, 0)));
    ADD_CALL(cx, &selector->opening, "cb_reserve_back", zeros, one);
    nodes_push(cx, &selector->opening, IR(cx, OP_PACK, tile, zeros));
    ADD_CALL(cx, &selector->opening, "cb_push_back", zeros, one);
    ADD_CALL(cx, &selector->opening, "cb_wait_front", zeros, one);
    ADD_CALL(cx, &selector->closing, "cb_pop_front", zeros, one);
    return zeros;
}

static Node *select_argument(Selector *selector, char letter, const Bindings *bindings) {
    Context *cx = selector->cx;
    if (isdigit(letter)) return ir_index(cx, letter - '0');
    if (letter == 'z') return zeros_buffer(selector);
    if (letter == 'i' || letter == 'j')
        return position_of(cx, bound_to(bindings, letter == 'i' ? 'p' : 'q'));
    Node *bound = bound_to(bindings, letter);
    if (letter == 's') return ir_cast(cx, TYPE_F32, bound->args[0]);
    return is_tile_letter(letter) ? select_tile(selector, bound) : buffer_of(selector, bound);
}

static Node *select_call(Selector *selector, const Choice *call, const Bindings *bindings) {
    Context *cx = selector->cx;
    Nodes arguments = {0};
    for (size_t i = 0; i < argument_count(call, false); i++) {
        Node *argument = select_argument(selector, argument_letter(call, i, false), bindings);
        if (!argument) return NULL;
        nodes_push(cx, &arguments, argument);
    }
    return ir_make(cx, (Head){.op = OP_MATH, .text = call->name}, arguments.items, arguments.count);
}

/* Null after an error. */
static Node *select_tile(Selector *selector, Node *tile) {
    Context *cx = selector->cx;
    tile = without_widening(tile);
    Node *selected = map_get(&selector->selected, tile);
    if (selected) return selected;
    if (tile->op == OP_VAR && !map_get(&selector->blocks, tile)) return tile;

    const Choice *choice = call_choices;
    Bindings bindings = {0};
    for (; choice->pattern; choice++, bindings = (Bindings){0})
        if ((choice->releases & selector->release->id) &&
            pattern_match(choice->pattern, tile, &selector->blocks, &bindings))
            break;
    if (!choice->pattern) return not_supported(cx, tile->loc, "'%s'", op_info(tile->op)->spelling);

    Loc outer = cx->here;
    if (op_info(tile->op)->kind == KIND_ELEMENTWISE) cx->here = tile->loc;
    selected = choice->formula ? select_tile(selector, pattern_make(cx, choice->formula, &bindings))
                               : select_call(selector, choice, &bindings);
    cx->here = outer;
    map_put(cx, &selector->selected, tile, selected);
    return selected;
}

/* Rebuilds a let, a carry or a yield on tiles. */
static Node *select_operands(Selector *selector, Node *node) {
    Nodes operands = operands_of(selector->cx, node);
    for (size_t i = ir_defined(node) ? 1 : 0; i < node->count; i++) {
        if (node->args[i]->type != block_type(selector->cx, TYPE_F32, 1))
            return not_supported(selector->cx, node->loc,
                                 "a thread's variable that is no f32 tile");
        operands.items[i] = select_tile(selector, node->args[i]);
        if (!operands.items[i]) return NULL;
    }
    return ir_remake(selector->cx, node, operands.items, operands.count);
}

static void select_queue_call(Selector *selector, const char *name, Node *block, Nodes *out) {
    Context *cx = selector->cx;
    Node *buffer = buffer_of(selector, block);
    if (buffer) ADD_CALL(cx, out, name, buffer, ir_index(cx, tiles_in_block(block)));
}

static Nodes select_block(Selector *selector, const Node *block, bool is_compute);

/* This core's iterations are a run of the whole nest's, counted with the last index fastest. */
static void select_parallel(Selector *selector, Node *loop, Nodes body, Nodes *out) {
    Context *cx = selector->cx;
    Nodes indices = ir_indices(cx, loop);
    int64_t total = 1;
    for (size_t i = 0; i < indices.count; i++) {
        Node *index = indices.items[i];
        if (!is_integer_constant(range_first(index), 0) || range_end(index)->op != OP_CONSTANT ||
            !is_integer_constant(range_step(index), 1) || range_end(index)->value.i < 1 ||
            range_end(index)->value.i > INT32_MAX / total || loop->args[0]->op == OP_CARRY) {
            not_supported(cx, loop->loc,
                          "a thread's parallel loop that does not count from 0 by 1");
            return;
        }
        total *= range_end(index)->value.i;
    }
    Node *start = ir_make(cx, (Head){.op = OP_SHARE_START, .integer = total}, NULL, 0);
    start = ir_let(cx, &selector->opening, "first_work", start);
    Node *end = ir_make(cx, (Head){.op = OP_SHARE_END, .integer = total}, NULL, 0);
    end = ir_let(cx, &selector->opening, "end_work", end);
    Node *work = ir_loop_variable(cx, "work", start, end, ir_index(cx, 1));

    Node *block = ir_block(cx, body);
    Nodes statements = {0};
    for (size_t i = 0; i < indices.count; i++) {
        Node *index = indices.items[i];
        total /= range_end(index)->value.i;
        if (!ir_mentions(cx, block, index)) continue;
        Node *value = total > 1 ? IR(cx, OP_DIV, work, ir_index(cx, total)) : work;
        if (i > 0) value = IR(cx, OP_MOD, value, range_end(index));
        block = ir_replace(cx, block, index, ir_let(cx, &statements, index->text, value));
    }
    nodes_push(cx, &statements, block);
    nodes_push(cx, out, ir_for(cx, work, statements));
}

/* A mover's loop within one block starts all its copies. What must wait for them becomes a second
 * loop, after their one barrier. */
static void select_copy_loop(Selector *selector, Node *loop, Nodes *out) {
    Context *cx = selector->cx;
    Nodes waiting = selector->after_barrier;
    selector->after_barrier = (Nodes){0};
    Nodes body = select_block(selector, ir_last(loop), false);
    if (has_failed(cx)) return;
    if (body.count > 0) nodes_push(cx, out, with_statements(cx, loop, body));
    if (selector->after_barrier.count > 0)
        nodes_push(cx, &waiting, with_statements(cx, loop, selector->after_barrier));
    selector->after_barrier = waiting;
}

static void select_loop(Selector *selector, Node *loop, bool is_compute, Nodes *out) {
    Context *cx = selector->cx;
    if (!is_compute && loop->op == OP_FOR && !ir_contains(cx, loop, OP_LET)) {
        select_copy_loop(selector, loop, out);
        return;
    }
    Nodes operands = operands_of(cx, loop);
    for (size_t i = 0; i < ir_run_length(loop, 0, OP_CARRY); i++)
        operands.items[i] = select_operands(selector, loop->args[i]);
    finish_transfers(selector, out);
    Nodes body = select_block(selector, ir_last(loop), is_compute);
    finish_transfers(selector, &body);
    if (has_failed(cx)) return;
    cx->here = loop->loc;
    if (loop->op == OP_PARALLEL) {
        select_parallel(selector, loop, body, out);
        return;
    }
    operands.items[operands.count - 1] = ir_block(cx, body);
    nodes_push(cx, out, ir_list(cx, OP_FOR, operands));
}

static void select_pack(Selector *selector, Node *target, Node *value, Nodes *out) {
    Context *cx = selector->cx;
    Node *operands[] = {NULL, buffer_of(selector, target), position_of(cx, target)};
    operands[0] = select_tile(selector, value);
    size_t count = target->op == OP_TILE_OF ? 3 : 2;
    if (!has_failed(cx)) nodes_push(cx, out, ir_make(cx, (Head){.op = OP_PACK}, operands, count));
}

static void select_statement(Selector *selector, Node *statement, bool is_compute, Nodes *out) {
    Context *cx = selector->cx;
    Op op = statement->op;
    if (let_of(statement, OP_RESERVE_BLOCK) || let_of(statement, OP_WAIT)) {
        map_put(cx, &selector->blocks, statement->args[0], statement->args[1]);
        const char *name = let_of(statement, OP_WAIT) ? "cb_wait_front" : "cb_reserve_back";
        select_queue_call(selector, name, statement->args[0], out);
    } else if (op == OP_PUSH || op == OP_POP) {
        finish_transfers(selector, out);
        const char *name = op == OP_PUSH ? "cb_push_back" : "cb_pop_front";
        select_queue_call(selector, name, statement->args[0], out);
    } else if (op == OP_FOR || op == OP_PARALLEL) {
        select_loop(selector, statement, is_compute, out);
    } else if (!is_compute) {
        select_move(selector, statement, out);
    } else if (op == OP_LET || op == OP_YIELD) {
        nodes_push(cx, out, select_operands(selector, statement));
    } else if (op == OP_SET) {
        select_pack(selector, statement->args[0], statement->args[1], out);
    } else {
        not_supported(cx, statement->loc, "this '%s' in compute", op_info(op)->spelling);
    }
}

static Nodes select_block(Selector *selector, const Node *block, bool is_compute) {
    Nodes out = {0};
    for (size_t i = 0; i < block->count && !has_failed(selector->cx); i++) {
        selector->cx->here = block->args[i]->loc;
        select_statement(selector, block->args[i], is_compute, &out);
    }
    return out;
}

static bool is_buffer(Nodes buffers, const Node *variable) {
    for (size_t i = 0; i < buffers.count; i++)
        if (ir_defined(buffers.items[i]) == variable) return true;
    return false;
}

static Node *select_thread(Context *cx, Node *thread, const Release *release, Nodes *buffers) {
    Selector selector = {.cx = cx, .release = release, .buffers = buffers};
    Nodes body = select_block(&selector, thread->args[0], is_thread(thread, "compute"));
    finish_transfers(&selector, &body);
    if (has_failed(cx)) return NULL;
    cx->here = thread->loc;
    nodes_append(cx, &selector.opening, body.items, body.count);
    nodes_append(cx, &selector.opening, selector.closing.items, selector.closing.count);
    Node *block = ir_block(cx, selector.opening);

    Nodes statements = {0};
    Nodes outside = ir_free_variables(cx, block);
    Nodes inside = {0};
    for (size_t i = 0; i < outside.count; i++) {
        Node *variable = outside.items[i];
        if (map_get(&selector.blocks, variable))
            return not_supported(cx, thread->loc, "this use of '%s'", variable->text);
        if (!is_buffer(*buffers, variable))
            variable = ir_let(cx, &statements, variable->text, IR(cx, OP_ARGUMENT, variable));
        nodes_push(cx, &inside, variable);
    }
    nodes_push(cx, &statements,
               ir_substitute(cx, block, outside.items, inside.items, inside.count));
    return with_statements(cx, thread, statements);
}

static Nodes select_launch(Context *cx, Node *launch, const TensixMachine *machine) {
    const Node *block = launch->args[0];
    Nodes statements = {0};
    Nodes threads = {0};
    for (size_t i = 0; i < block->count && !has_failed(cx); i++) {
        Node *statement = block->args[i];
        if (let_of(statement, OP_BUFFER))
            nodes_push(cx, &statements, statement);
        else if (statement->op == OP_THREAD)
            nodes_push(cx, &threads, select_thread(cx, statement, machine->release, &statements));
        else
            not_supported(cx, statement->loc, "a statement outside the threads");
    }
    nodes_append(cx, &statements, threads.items, threads.count);
    return statements;
}

Node *tensix_select(Context *cx, Node *function, const void *machine) {
    return rewrite_launches(cx, function, machine, select_launch);
}
