/* compute.c: the statements of a compute thread. compute.h has the plan. */
#include "backends/tensix/compute/compute.h"
#include "backends/tensix/positions.h"
#include "compiler/passes/analysis.h"

static Node *element_of_plain(Compute *c, Node *value, Nodes *indices) {
    Context *cx = c->cx;
    if (map_get(&c->recipes, value)) value = map_get(&c->recipes, value);
    *indices = value->op == OP_MAP ? ir_indices(cx, value) : ir_indices_for(cx, value);
    if (value->op == OP_MAP) return ir_last(value);
    if (value->op == OP_EMPTY) return ir_number(cx, element_of(value), 0);
    return is_tensor(value) ? ir_at(cx, value, indices->items) : value;
}

static Node *hold_value(Compute *c, const char *name, Node *value);

Node *element_of_value(Compute *c, Node *value, Nodes *indices) {
    Context *cx = c->cx;
    if (value->op != OP_UPDATE) return element_of_plain(c, value, indices);
    Node *old = element_of_plain(c, value->args[0], indices);
    Node *part = value->args[2];
    if (part->op != OP_MAP || ir_contains(cx, part, OP_REDUCE)) part = hold_value(c, "part", part);
    Node *is_inside = ir_number(cx, TYPE_BOOL, 1);
    Node *inner[TL_MAX_RANK];
    for (size_t axis = 0; axis < indices->count; axis++) {
        inner[axis] = index_sub(cx, indices->items[axis], value->args[1]->args[axis]);
        Node *has_begun = is_less(cx, ir_index(cx, -1), inner[axis]);
        Node *is_within = IR(cx, OP_AND, has_begun, is_less(cx, inner[axis], size_of(part, axis)));
        is_inside = IR(cx, OP_AND, is_inside, is_within);
        if (is_integer_constant(size_of(part, axis), 1)) inner[axis] = ir_index(cx, 0);
    }
    Node *new = part->op == OP_MAP ? ir_map_element(cx, part, inner) : ir_at(cx, part, inner);
    return IR(cx, OP_SELECT, is_inside, new, old);
}

static Node *hold_value(Compute *c, const char *name, Node *value) {
    if (value->op == OP_VAR && map_get(&c->held, value)) return value;
    Nodes indices = {0};
    Node *element = element_of_value(c, value, &indices);
    Node *variable = ir_data_variable(c->cx, name, value->type);
    map_put(c->cx, &c->held, variable,
            hold_map(c, name, indices, choose_layout(c, indices, element), element));
    return variable;
}

/* The packer rounds. */
static Node *before_rounding(Context *cx, Node *element) {
    bool rounds = element->op == OP_CAST && element_of(element) == TYPE_BF16;
    return rounds ? ir_cast(cx, TYPE_F32, element->args[1]) : element;
}

static void bind(Compute *c, Node *variable, Node *value) {
    map_put(c->cx, &c->held, variable, map_get(&c->held, hold_value(c, variable->text, value)));
    c->ranges = (NodeMap){0};
}

/* An `if` on a block's values computes both sides. */
static void lower_predicated(Compute *c, Node *statement) {
    Context *cx = c->cx;
    if (has_effects(cx, statement) || ir_contains(cx, statement, OP_WAIT) ||
        ir_contains(cx, statement, OP_RESERVE_BLOCK))
        fetch_scalar(c, if_condition(statement));
    size_t carries = ir_run_length(statement, 0, OP_CARRY);
    for (size_t k = 0; k < carries; k++)
        bind(c, statement->args[k]->args[0], statement->args[k]->args[1]);
    Nodes sides[2] = {{0}};
    for (int taken = 0; taken <= 1 && carries; taken++) {
        const Node *block = if_side(statement, taken);
        for (size_t i = 0; i + 1 < block->count; i++) lower_statement(c, block->args[i]);
        for (size_t k = 0; k < carries; k++)
            nodes_push(cx, &sides[taken], hold_value(c, "side", ir_last(block)->args[k]));
    }
    Nodes chosen = {0};
    for (size_t k = 0; k < carries; k++) {
        Nodes indices = {0};
        Node *taken = element_of_plain(c, sides[1].items[k], &indices);
        Node *other =
            indices.count ? ir_at(cx, sides[0].items[k], indices.items) : sides[0].items[k];
        Node *value = IR(cx, OP_SELECT, if_condition(statement), taken, other);
        if (indices.count) value = ir_map(cx, indices.items, indices.count, value);
        nodes_push(cx, &chosen, hold_value(c, statement->args[k]->args[0]->text, value));
    }
    for (size_t k = 0; k < carries; k++) bind(c, statement->args[k]->args[0], chosen.items[k]);
}

static bool is_produced_here(Compute *c, const Node *queue) {
    Nodes reserves = ir_collect(c->cx, c->thread, OP_RESERVE_BLOCK);
    for (size_t i = 0; i < reserves.count; i++)
        if (reserves.items[i]->args[0] == queue) return true;
    return false;
}

/* Compute leaves anything in a tile's padding, and a mover may pass that on. */
static bool sends_computed_blocks(Compute *c) {
    Nodes sends = ir_collect(c->cx, c->kernel->kernel, OP_SEND);
    Nodes lets = ir_collect(c->cx, c->kernel->kernel, OP_LET);
    for (size_t i = 0; i < lets.count; i++)
        for (size_t k = 0; k < sends.count && let_of(lets.items[i], OP_WAIT); k++)
            if (sends.items[k]->args[0] == lets.items[i]->args[0] &&
                is_produced_here(c, lets.items[i]->args[1]->args[0]))
                return true;
    return false;
}

static void take_block(Compute *c, Node *variable, const Node *holder) {
    Context *cx = c->cx;
    Node *queue = holder->args[0];
    Element element = element_of(queue);
    if ((element_is_integer(element) && element != TYPE_I32) || element == TYPE_F64 ||
        element == TYPE_F8E4M3 || element == TYPE_F8E5M2) {
        cannot(cx, cx->here, "compute on tiles of %s, such as those of '%s'", element_name(element),
               queue->text);
        return;
    }
    Held held = describe_queue(c, queue);
    held.is_zero_padded = !is_produced_here(c, queue) && !sends_computed_blocks(c);
    map_put(cx, &c->held, variable,
            holder->op == OP_WAIT ? await_input(c, &held) : reserve_held(c, &held));
}

static bool is_made_integers(Compute *c, const Held *block) {
    Nodes lets = ir_collect(c->cx, c->kernel->kernel, OP_LET);
    Nodes casts = ir_collect(c->cx, c->kernel->kernel, OP_CAST);
    for (size_t i = 0; i < lets.count; i++) {
        const Node *wait = let_of(lets.items[i], OP_WAIT);
        if (!wait || map_get(&c->kernel->queues, wait->args[0]) != block->buffers[EXACTLY])
            continue;
        for (size_t k = 0; k < casts.count; k++) {
            const Node *read = casts.items[k]->args[1];
            if (element_is_integer(element_of(casts.items[k])) && read->op == OP_AT &&
                read->args[0] == lets.items[i]->args[0])
                return true;
        }
    }
    return false;
}

static void lower_fill(Compute *c, const Held *block, Node *map) {
    Context *cx = c->cx;
    Nodes indices = {0};
    Node *element = before_rounding(cx, element_of_plain(c, map, &indices));
    /* Integers that only travel to their mover as floats must not be rounded. */
    if (element->op == OP_CAST && element_is_integer(element_of(element->args[1])) &&
        is_made_integers(c, block))
        element = element->args[1];
    /* Padding would share the elements' exponents. */
    if (element_is_block_float(block->element) && indices.count)
        element = padded_term(cx, ir_cast(cx, TYPE_F32, element), &indices.items[indices.count - 1],
                              ir_number(cx, TYPE_F32, 0));
    Plan *plan = plan_map(c, indices, block->layout, false, element);
    if (block->element == TYPE_I32) plan->tile = ir_cast(cx, TYPE_I32, plan->tile);
    store_plan(plan, block, NULL);
}

static void lower_let(Compute *c, Node *let) {
    Context *cx = c->cx;
    Node *variable = let->args[0];
    Node *value = let->args[1];
    if (lower_into_carried(c, let)) return;
    if (takes_block(let))
        take_block(c, variable, value);
    else if (!is_in_tiles(c, variable))
        nodes_push(cx, c->out, let);
    else if (value->op == OP_EMPTY || (value->op == OP_MAP && ir_last(value)->op == OP_CONSTANT))
        map_put(cx, &c->recipes, variable, value);
    else if (value->op == OP_VAR && map_get(&c->recipes, value))
        map_put(cx, &c->recipes, variable, map_get(&c->recipes, value));
    else
        bind(c, variable, value);
}

void lower_statement(Compute *c, Node *statement) {
    Context *cx = c->cx;
    if (has_failed(cx)) return;
    cx->here = statement->loc;
    const Held *block = statement->count ? map_get(&c->held, statement->args[0]) : NULL;
    if (statement->op == OP_LET)
        lower_let(c, statement);
    else if (statement->op == OP_FILL && block)
        lower_fill(c, block, statement->args[1]);
    else if ((statement->op == OP_PUSH || statement->op == OP_POP) && block)
        nodes_push(cx, c->out, IR(cx, statement->op, block->own_block));
    else if (is_predicated(c, statement))
        lower_predicated(c, statement);
    else if (statement->op == OP_FOR || statement->op == OP_PARALLEL || statement->op == OP_IF)
        lower_control(c, with_scalars(c, statement));
    else if (statement->op != OP_HINT)
        nodes_push(cx, c->out, with_scalars(c, statement));
}

static Nodes lower_once(Compute *c) {
    Nodes body = {0};
    c->out = &body;
    survey(c, c->thread->args[0]);
    const Node *block = c->thread->args[0];
    for (size_t i = 0; i < block->count; i++) lower_statement(c, block->args[i]);
    c->out = NULL;
    nodes_append(c->cx, &c->opening, body.items, body.count);
    return c->opening;
}

Node *lower_compute(KernelLowering *lowering, Node *thread) {
    Context *cx = lowering->cx;

    KernelLowering scratch = *lowering;
    scratch.buffers = scratch.constants = (Nodes){0};
    Compute rehearsal = {.kernel = &scratch, .cx = cx, .is_rehearsal = true};
    thread = rehearsal.thread =
        fetch_integers(&rehearsal, tidy_thread(cx, unpack_positions(cx, thread)));
    Nodes rehearsed = lower_once(&rehearsal);
    if (has_failed(cx)) return NULL;
    find_overtaken_inputs(&rehearsal, rehearsed);
    lowering->queues = scratch.queues;

    Compute c = {.kernel = lowering,
                 .cx = cx,
                 .thread = thread,
                 .demands = {rehearsal.demands.items, rehearsal.demands.count, 0},
                 .queue_demands = rehearsal.queue_demands};
    Nodes statements = lower_once(&c);
    return has_failed(cx)
               ? NULL
               : with_statements(cx, thread, operands_of(cx, settle_buffers(&c, statements)));
}
