/* layouts.c: which axes of a tensor run along its tiles. An axis lies as it does in the
 * tensors that it is computed from, so that nothing has to be transposed. */
#include "backends/tensix/compute/compute.h"

Layout queue_layout(size_t rank) {
    return (Layout){{rank > 1 ? (int)rank - 2 : NO_AXIS, (int)rank - 1}};
}

static const Layout *layout_of(const Compute *c, const Node *tensor) {
    const Held *held = map_get(&c->held, tensor);
    return held ? &held->layout : map_get(&c->layouts, tensor);
}

typedef struct {
    Compute *c;
    Node *index;
    Direction found;
    size_t rank; /* of the tensor that says so: a matrix counts for more than a vector */
} Poll;

static bool poll_read(void *state, Node *node) {
    Poll *poll = state;
    const Layout *layout = node->op == OP_AT ? layout_of(poll->c, node->args[0]) : NULL;
    size_t rank = layout ? node->count - 1 : 0;
    for (size_t axis = 0; axis < rank && rank > poll->rank; axis++) {
        Node *subscript = node->args[axis + 1];
        if (!ir_mentions(poll->c->cx, subscript, poll->index) || is_data(poll->c, subscript))
            continue;
        poll->found = layout->axes[DOWN] == (int)axis     ? DOWN
                      : layout->axes[ACROSS] == (int)axis ? ACROSS
                                                          : OUTER;
        poll->rank = rank;
    }
    return true;
}

Direction direction_of(Compute *c, Node *index, Node *value) {
    Poll poll = {.c = c, .index = index, .found = ANYWHERE};
    ir_walk(c->cx, value, poll_read, &poll);
    return poll.found;
}

Layout choose_layout(Compute *c, Nodes indices, Node *value) {
    Direction wishes[TL_MAX_RANK];
    for (size_t axis = 0; axis < indices.count; axis++) {
        Node *index = indices.items[axis];
        wishes[axis] =
            is_integer_constant(range_end(index), 1) ? OUTER : direction_of(c, index, value);
    }
    /* The last two that have a wish; failing that, the last that have none. */
    int chosen[SIDES] = {NO_AXIS, NO_AXIS};
    size_t count = 0;
    for (int is_free = 0; is_free <= 1; is_free++)
        for (size_t axis = indices.count; axis-- && count < SIDES;)
            if (wishes[axis] != OUTER && (wishes[axis] == ANYWHERE) == is_free)
                chosen[count++] = (int)axis;
    if (count == 0) return (Layout){{NO_AXIS, NO_AXIS}};

    bool first_is_down = wishes[chosen[0]] == DOWN;
    if (count == SIDES && wishes[chosen[1]] == wishes[chosen[0]]) first_is_down = false;
    return (Layout){{chosen[!first_is_down], chosen[first_is_down]}};
}

Layout layout_with_lanes(Nodes indices, Node *const *lanes) {
    Layout layout = {{NO_AXIS, NO_AXIS}};
    for (size_t axis = 0; axis < indices.count; axis++)
        for (Direction side = 0; side < SIDES; side++)
            if (indices.items[axis] == lanes[side]) layout.axes[side] = (int)axis;
    return layout;
}

typedef struct {
    const Compute *c;
    bool found;
} DataSearch;

static bool find_data(void *state, Node *node) {
    DataSearch *search = state;
    search->found |= node->op == OP_AT || node->op == OP_REDUCE ||
                     (node->op == OP_VAR &&
                      (map_count(&search->c->data, node) || map_get(&search->c->held, node)));
    return !search->found && node->op != OP_INVOKE;
}

bool is_data(Compute *c, Node *value) {
    DataSearch search = {.c = c};
    ir_walk(c->cx, value, find_data, &search);
    return search.found;
}

static bool has_wishes(Compute *c, Node *map) {
    Nodes indices = ir_indices(c->cx, map);
    for (size_t axis = 0; axis < indices.count; axis++)
        if (direction_of(c, indices.items[axis], ir_last(map)) != ANYWHERE) return true;
    return false;
}

static void set_layout(Compute *c, const Node *variable, Layout layout) {
    Layout *kept = arena_alloc(&c->cx->arena, sizeof *kept);
    *kept = layout;
    map_put(c->cx, &c->layouts, variable, kept);
}

static void survey_value(Compute *c, Node *variable, Node *value) {
    if (!is_tensor(variable)) {
        if (is_data(c, value)) map_add(c->cx, &c->data, variable, 1);
    } else if (value->op == OP_WAIT) {
        set_layout(c, variable, queue_layout(rank_of(variable)));
    } else if (value->op == OP_UPDATE) {
        survey_value(c, variable, value->args[2]);
        survey_value(c, variable, value->args[0]);
    } else if (value->op == OP_VAR && layout_of(c, value)) {
        set_layout(c, variable, *layout_of(c, value));
    } else if (value->op == OP_MAP && has_wishes(c, value)) {
        set_layout(c, variable, choose_layout(c, ir_indices(c->cx, value), ir_last(value)));
    }
}

bool is_predicated(Compute *c, const Node *statement) {
    return statement->op == OP_IF && !can_fetch_scalars(c) && is_data(c, if_condition(statement));
}

static void survey_block(Compute *c, const Node *block) {
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        if (statement->op == OP_LET) survey_value(c, statement->args[0], statement->args[1]);
        size_t carries = ir_run_length(statement, 0, OP_CARRY);

        for (size_t k = 0; k < carries; k++) {
            Node *variable = statement->args[k]->args[0];
            if (!layout_of(c, variable)) survey_value(c, variable, statement->args[k]->args[1]);
            if (!is_tensor(variable) &&
                (is_predicated(c, statement) || element_is_float(element_of(variable))))
                map_add(c->cx, &c->data, variable, 1);
        }
        for (size_t part = carries; part < statement->count; part++) {
            Node *inner = statement->args[part];
            if (inner->op != OP_BLOCK) continue;
            survey_block(c, inner);
            for (size_t k = 0; k < carries; k++)
                survey_value(c, statement->args[k]->args[0], ir_last(inner)->args[k]);
        }
    }
}

void survey(Compute *c, const Node *block) {
    size_t known = 0;
    do {
        known = c->data.count + c->layouts.count;
        survey_block(c, block);
    } while (known < c->data.count + c->layouts.count);
}
