/* loops.c: loops and branches of a compute thread, and the tensors that they carry.
 *
 * A carried tensor goes round through a buffer of two blocks. One that the loop only adds to, or
 * only updates by whole tiles, stays *open* instead: reserved, with the packer writing into it. */
#include "backends/tensix/compute/compute.h"
#include "compiler/passes/analysis.h"

typedef struct {
    Held *held;
    bool is_open;
    Node *has_started; /* where an open sum has a value to add to */
} Target;

static void lower_block(Compute *c, const Node *block, const Target *const *carried);

static void pass_on(Compute *c, const Held *held, Node *value) {
    Nodes indices = {0};
    Node *element = element_of_value(c, value, &indices);
    Plan *plan = plan_map(c, indices, held->layout, true, element);
    Held *block = reserve_held(c, held);
    store_plan(plan, block, NULL);
    push_held(c, block);
}

static void set_accumulation(Compute *c, const Held *held, Node *condition) {
    nodes_push(c->cx, c->out, IR(c->cx, OP_ACCUMULATE, condition, held->blocks[EXACTLY]));
}

static void write_open(Compute *c, const Target *target, const Node *old, Node *value) {
    Context *cx = c->cx;
    const Held *held = target->held;
    Nodes indices = {0};
    Node *element = element_of_value(c, ir_written(value), &indices);
    if (value->op == OP_UPDATE) {
        store_plan(plan_map(c, indices, held->layout, true, element), held, value->args[1]->args);
        return;
    }
    Plan *plan = plan_map(c, indices, held->layout, true, addend_of(cx, value, old));
    set_accumulation(c, held, target->has_started);
    store_plan(plan, held, NULL);
    set_accumulation(c, held, ir_number(cx, TYPE_BOOL, 0));
}

static bool updates_whole_tiles(Context *cx, const Node *value, const Node *tensor, Layout layout) {
    if (value->op != OP_UPDATE || value->args[0] != tensor ||
        ir_mentions(cx, value->args[2], tensor))
        return false;
    for (size_t axis = 0; axis < rank_of(tensor); axis++) {
        Node *origin = value->args[1]->args[axis];
        Node *size = size_of(value->args[2], axis);
        if (size->op != OP_CONSTANT || size->value.i < 1 || ir_contains(cx, origin, OP_AT))
            return false;
        if (layout.axes[DOWN] != (int)axis && layout.axes[ACROSS] != (int)axis) continue;
        bool ends_well =
            size->value.i % TILE_SIDE == 0 || index_add(cx, origin, size) == size_of(tensor, axis);
        if (!index_is_multiple(cx, origin, TILE_SIDE) || !ends_well) return false;
    }
    return true;
}

/* Whether each side or turn of the statement only writes its k-th carried variable. Lists the
 * variables that stand for it in turn, each followed by the one before it. */
static bool only_writes(Compute *c, const Node *statement, size_t k, Layout layout, Nodes *chain);

static Node *next_in_chain(Compute *c, Node *statement, Node *now, Layout layout, Nodes *chain) {
    Context *cx = c->cx;
    if (statement->op == OP_LET) {
        Node *value = statement->args[1];
        bool is_placed = value->op == OP_UPDATE && !is_data(c, value->args[1]);
        bool writes = is_placed ? updates_whole_tiles(cx, value, now, layout)
                                : addend_of(cx, value, now) != NULL;
        return writes ? statement->args[0] : NULL;
    }
    Node *next = NULL;
    for (size_t i = 0; i < statement->count; i++) {
        Node *part = statement->args[i];
        if (!ir_mentions(cx, part, now)) continue;
        if (next || part->op != OP_CARRY || part->args[1] != now ||
            !only_writes(c, statement, i, layout, chain))
            return NULL;
        next = part->args[0];
    }
    return next;
}

static bool only_writes(Compute *c, const Node *statement, size_t k, Layout layout, Nodes *chain) {
    Context *cx = c->cx;
    if (is_predicated(c, statement)) return false;
    for (size_t part = 0; part < statement->count; part++) {
        const Node *block = statement->args[part];
        if (block->op != OP_BLOCK) continue;
        Node *now = statement->args[k]->args[0];
        for (size_t i = 0; i + 1 < block->count; i++) {
            if (!ir_mentions(cx, block->args[i], now)) continue;
            Node *next = next_in_chain(c, block->args[i], now, layout, chain);
            if (!next || mentioned_from(cx, block, i + 1, now)) return false;
            nodes_append(cx, chain, IR_ARGS(next, now));
            now = next;
        }
        const Node *yield = ir_last(block);
        for (size_t i = 0; i < yield->count; i++)
            if (i == k ? yield->args[i] != now : ir_mentions(cx, yield->args[i], now)) return false;
    }
    return true;
}

/* The first turn of a loop can store where the others add, if the sum starts from zero. */
static Node *later_turns(Compute *c, const Node *loop, Node *start, Nodes chain) {
    Context *cx = c->cx;
    if (loop->op != OP_FOR || chain.count != 2 || !is_zero(start)) return NULL;
    Node *index = loop->args[loop->count - 2]->args[0];
    const Node *body = ir_last(loop);
    for (size_t i = 0; i < body->count; i++)
        if (let_of(body->args[i], OP_MAP) && body->args[i]->args[0] == chain.items[0] &&
            index_proves_lt(cx, range_first(index), range_end(index)))
            return IR(cx, OP_GT, index, range_first(index));
    return NULL;
}

static const Target *start_carrying(Compute *c, const Node *statement, size_t k) {
    Context *cx = c->cx;
    Node *variable = statement->args[k]->args[0];
    Node *value = statement->args[k]->args[1];
    Target *target = map_get(&c->targets, variable);
    if (target && target->is_open) return target; /* by a loop further out */

    Node *recipe = map_get(&c->recipes, value);
    if (recipe) value = recipe;
    Nodes indices = {0};
    Node *start = element_of_value(c, value, &indices);
    const Layout *known = map_get(&c->layouts, variable);
    Layout layout = known ? *known : choose_layout(c, indices, start);
    Element format = element_of(variable) == TYPE_BF16 || element_of(variable) == TYPE_BOOL
                         ? TYPE_BF16
                         : TYPE_F32;
    Nodes chain = {0};
    target = arena_alloc(&cx->arena, sizeof *target);
    target->is_open = only_writes(c, statement, k, layout, &chain);
    target->has_started = target->is_open ? later_turns(c, statement, start, chain) : NULL;
    bool is_stored = !target->has_started && !(target->is_open && value->op == OP_EMPTY);
    if (!target->has_started) target->has_started = ir_number(cx, TYPE_BOOL, 1);

    Plan *plan = is_stored ? plan_map(c, indices, layout, true, start) : NULL;
    Held held = describe_local(c, variable->text, indices, layout, format);
    held.sources = sources_of(c, c->thread);
    give_buffers(c, &held, target->is_open ? 1 : 2);
    target->held = reserve_held(c, &held);
    if (plan) store_plan(plan, target->held, NULL);
    if (!target->is_open) push_held(c, target->held);
    for (size_t i = 0; target->is_open && i < chain.count; i += 2) {
        map_put(cx, &c->targets, chain.items[i], target);
        map_put(cx, &c->predecessors, chain.items[i], chain.items[i + 1]);
    }
    return target;
}

/* A value that is only passed to the next turn is made in the carried variable's buffer. */
static void aim_yields(Compute *c, const Node *block, const Target *const *carried) {
    Context *cx = c->cx;
    const Node *yield = ir_last(block);
    for (size_t k = 0; k < yield->count; k++) {
        Node *value = yield->args[k];
        if (!carried[k] || carried[k]->is_open || value->op != OP_VAR) continue;
        size_t uses = 0;
        bool is_made_here = false;
        for (size_t i = 0; i < yield->count; i++) uses += ir_mentions(cx, yield->args[i], value);
        for (size_t i = 0; i + 1 < block->count; i++) {
            Node *statement = block->args[i];
            bool defines = statement->op == OP_LET && statement->args[0] == value;
            is_made_here |= defines;
            uses += !defines && ir_mentions(cx, statement, value);
        }
        if (is_made_here && uses == 1) map_put(cx, &c->targets, value, (void *)carried[k]);
    }
}

static Node *lower_body(Compute *c, const Node *statement, const Node *block,
                        const Target *const *carried) {
    Nodes *outer = c->out;
    Nodes body = {0};
    c->out = &body;
    size_t carries = ir_run_length(statement, 0, OP_CARRY);
    for (size_t k = 0; k < carries; k++)
        if (carried[k] && !carried[k]->is_open)
            map_put(c->cx, &c->held, statement->args[k]->args[0], await_held(c, carried[k]->held));
    if (carries) aim_yields(c, block, carried);
    lower_block(c, block, carried);
    c->out = outer;
    c->cx->here = statement->loc;
    return ir_block(c->cx, body);
}

Node *with_scalars(Compute *c, Node *statement) {
    Context *cx = c->cx;
    Nodes operands = operands_of(cx, statement);
    Nodes renewed[2] = {{0}};
    for (size_t i = 0; i < operands.count; i++) {
        Node *part = operands.items[i];
        if (part->type) operands.items[i] = fetch_scalar(c, part);
        if (part->op != OP_OVER || !is_data(c, part)) continue;
        Node *range[3];
        for (size_t k = 0; k < COUNT_OF(range); k++)
            range[k] = fetch_scalar(c, part->args[0]->args[k]);
        nodes_push(cx, &renewed[0], part->args[0]);
        nodes_push(cx, &renewed[1],
                   ir_variable_like(cx, part->args[0], part->args[0]->type, range));
    }
    statement = ir_remake(cx, statement, operands.items, operands.count);
    statement = ir_substitute(cx, statement, renewed[0].items, renewed[1].items, renewed[0].count);
    if (renewed[0].count) survey(c, IR(cx, OP_BLOCK, statement));
    return statement;
}

void lower_control(Compute *c, const Node *statement) {
    Context *cx = c->cx;
    size_t carries = ir_run_length(statement, 0, OP_CARRY);
    const Target **carried =
        (const Target **)arena_array(&cx->arena, carries + 1, sizeof(Target *));
    for (size_t k = 0; k < carries; k++)
        if (is_in_tiles(c, statement->args[k]->args[0]))
            carried[k] = start_carrying(c, statement, k);
    Nodes operands = {0};
    for (size_t i = 0; i < statement->count && !has_failed(cx); i++) {
        Node *part = statement->args[i];

        if (i < carries && carried[i]) continue;
        nodes_push(cx, &operands,
                   part->op == OP_BLOCK ? lower_body(c, statement, part, carried) : part);
    }
    if (has_failed(cx)) return;
    add_control(cx, c->out, ir_list(cx, statement->op, operands));
    for (size_t k = 0; k < carries; k++) {
        Node *variable = statement->args[k]->args[0];
        if (!carried[k] || map_get(&c->targets, variable)) continue;
        if (carried[k]->is_open) push_held(c, carried[k]->held);
        map_put(cx, &c->held, variable, await_held(c, carried[k]->held));
    }
}

void lower_own_loop(Compute *c, Node *loop, Layout layout) {
    Context *cx = c->cx;
    Node *variable = loop->args[0]->args[0];
    Layout *kept = arena_alloc(&cx->arena, sizeof *kept);
    *kept = layout;
    map_put(cx, &c->layouts, variable, kept);
    map_add(cx, &c->data, variable, 1);
    map_add(cx, &c->data, ir_last(ir_last(loop))->args[0], 1);
    lower_control(c, with_scalars(c, loop));
}

static void lower_block(Compute *c, const Node *block, const Target *const *carried) {
    Context *cx = c->cx;
    for (size_t i = 0; i < block->count && !has_failed(cx); i++) {
        Node *statement = block->args[i];
        if (statement->op != OP_YIELD) {
            lower_statement(c, statement);
            continue;
        }
        Nodes scalars = {0};
        for (size_t k = 0; k < statement->count; k++) {
            Node *value = statement->args[k];
            if (!carried[k])
                nodes_push(cx, &scalars, value);
            else if (!carried[k]->is_open && map_get(&c->targets, value) != carried[k])
                pass_on(c, carried[k]->held, value);
        }
        if (scalars.count) nodes_push(cx, c->out, ir_list(cx, OP_YIELD, scalars));
    }
}

bool lower_into_carried(Compute *c, const Node *let) {
    const Target *target = map_get(&c->targets, let->args[0]);
    if (target && target->is_open)
        write_open(c, target, map_get(&c->predecessors, let->args[0]), let->args[1]);
    else if (target)
        pass_on(c, target->held, let->args[1]);
    return target != NULL;
}
