/* branch.c: a choice made at run time. Both sides are checked, and then what they give and assign
 * is joined: by selects inside a formula or where the sides are cheap, and otherwise by an `if`. */
#include "lang/flow.h"

enum { MOST_SPECULATED_WEIGHT = 64, HEAVIEST_INLINE_CONDITION = 24 };

/* One scalar or tensor that differs between the sides. A side that lacks it has null. */
typedef struct {
    Value *joined;
    Node *values[2];
    Node *before; /* what it was, if it belongs to a variable */
    const char *name;
    bool is_assigned;
} Pair;

typedef struct {
    Checker *c;
    Fork *fork;
    LIST(Pair) pairs;
    const char *what; /* "the sides of this 'if'" */
} Join;

void begin_fork(Checker *c, Fork *fork, Node *condition) {
    Context *cx = c->cx;
    /* It may be used again after the tensors that it reads have changed. */
    if (!c->open &&
        (condition->weight > HEAVIEST_INLINE_CONDITION || ir_contains(cx, condition, OP_AT) ||
         ir_contains(cx, condition, OP_MATMUL) || ir_contains(cx, condition, OP_REDUCE)))
        condition = to_variable(c, condition, "condition");
    *fork = (Fork){.condition = condition, .start = mark_journal(c)};
}

static void enter_side(Checker *c, Side *side) {
    side->outer = c->side;
    side->outer_statements = c->statements;
    side->was_skippable = c->may_be_skipped;
    c->side = side;
    c->may_be_skipped = true;
    if (!c->open) c->statements = &side->statements;
}

static void leave_side(Checker *c) {
    c->statements = c->side->outer_statements;
    c->may_be_skipped = c->side->was_skippable;
    c->side = c->side->outer;
}

void begin_side(Checker *c, Fork *fork, bool taken) {
    Node *condition = taken ? fork->condition : negation(c, fork->condition);
    const Side *outer = c->side;
    Side *side = &fork->sides[taken];
    *side = (Side){.known = outer ? IR(c->cx, OP_AND, outer->known, condition) : condition,
                   .guard = c->open ? condition : NULL,
                   .open = c->open,
                   .start = mark_journal(c)};
    if (outer && outer->guard)
        side->guard = choose(c, outer->guard, condition, truth(c, false), true);
    enter_side(c, side);
}

void end_side(Checker *c, Value value) {
    c->side->value = value;
    c->side->changes = take_changes(c, c->side->start);
    leave_side(c);
}

Node *blank_of(Checker *c, Node *type) {
    return is_tensor(type) ? IR(c->cx, OP_EMPTY, type) : ir_number(c->cx, element_of(type), 0);
}

/* Either size may be null. One side's alone may be negative when the other is taken. */
static Node *joined_size(Join *j, Node *otherwise, Node *taken) {
    Checker *c = j->c;
    Context *cx = c->cx;
    Node *zero = ir_index(cx, 0);
    if (c->open) return taken ? taken : otherwise;
    if (taken) taken = size_ahead_of_fork(c, j->fork, true, taken);
    if (otherwise) otherwise = size_ahead_of_fork(c, j->fork, false, otherwise);
    if (taken == otherwise) return taken;
    Node *size = index_max(cx, taken ? taken : otherwise, zero);
    if (!taken || !otherwise || size == index_max(cx, otherwise, zero)) return size;
    size = to_variable(c, choose(c, j->fork->condition, taken, otherwise, false), "length");
    return index_max(cx, size, zero);
}

/* The size of an axis, counted from the last, or null where the value is broadcast along it. */
static Node *own_size(const Node *value, const Node *other, size_t back) {
    if (!value || back > rank_of(value)) return NULL;
    Node *size = size_of(value, rank_of(value) - back);
    bool other_has_more = other && back <= rank_of(other) &&
                          !is_integer_constant(size_of(other, rank_of(other) - back), 1);
    return other_has_more && is_integer_constant(size, 1) ? NULL : size;
}

/* Within its side, a value has the size that the condition chooses. */
static Node *with_chosen_sizes(Checker *c, Node *value, Shape shape, const Node *other) {
    Shape own = shape_of(value);
    for (size_t back = 1; back <= own.rank; back++) {
        if (own_size(value, other, back))
            own.sizes[own.rank - back] = shape.sizes[shape.rank - back];
    }
    Node *chosen = with_sizes(c, value, own);
    c->side->is_relied_on |= chosen != value;
    return chosen;
}

/* The sides of an if-expression broadcast; a function's results do not. */
static void give_one_shape(Join *j, Node **values, bool broadcasts) {
    Checker *c = j->c;
    Node *given[] = {values[0], values[1]};
    const Node *others[] = {broadcasts ? given[1] : NULL, broadcasts ? given[0] : NULL};
    if (!broadcasts && given[0] && given[1] && rank_of(given[0]) != rank_of(given[1]))
        reject(c, "%s give %s and %s", j->what, ir_describe(c->cx, given[1]->type),
               ir_describe(c->cx, given[0]->type));
    size_t rank = 0;
    for (size_t i = 0; i < 2; i++)
        if (given[i] && rank_of(given[i]) > rank) rank = rank_of(given[i]);
    Shape shape = {0};
    for (size_t back = rank; back; back--) {
        Node *otherwise = own_size(given[0], others[0], back);
        shape_add(c, &shape, joined_size(j, otherwise, own_size(given[1], others[1], back)));
    }
    for (size_t i = 0; i < 2; i++) {
        if (!given[i] || given[i]->type == shape_type(c, element_of(given[i]), shape)) continue;
        const char *what = FORMAT(c, "%s give tensors of different shapes", j->what);
        enter_side(c, &j->fork->sides[i]);
        if (!c->open) values[i] = with_chosen_sizes(c, given[i], shape, others[i]);
        values[i] = broadcast_shape(c, values[i], shape, what);
        leave_side(c);
    }
}

static bool is_number(Value value) {
    return value.kind == VALUE_LITERAL || value.kind == VALUE_LIST ||
           (value.kind == VALUE_DATA && element_of(value.node) != TYPE_STRING);
}

static void pair_data(Join *j, Pair pair, const Value *sides) {
    Checker *c = j->c;
    bool is_mixed =
        is_number(sides[0]) && is_number(sides[1]) &&
        !(is_bool(c, sides[0]) && is_bool(c, sides[1])) &&
        (sides[0].kind != VALUE_DATA || sides[1].kind != VALUE_DATA || sides[0].choice ||
         sides[1].choice || element_of(sides[0].node) != element_of(sides[1].node));
    for (size_t i = 0; i < 2; i++) {
        if (sides[i].kind == VALUE_NOTHING) continue;
        pair.values[i] = is_mixed ? to_element(c, sides[i], common_element(c, sides[0], sides[1]))
                                  : to_data(c, sides[i]);
    }
    give_one_shape(j, pair.values, !pair.is_assigned);
    LIST_PUSH(&c->cx->arena, &j->pairs, pair);
}

static bool is_grouped(Value value) {
    return value.kind == VALUE_TUPLE || value.kind == VALUE_STRUCT;
}

static bool are_alike(Value a, Value b) {
    if (a.kind == VALUE_NOTHING || b.kind == VALUE_NOTHING) return true;
    if (!is_grouped(a) && !is_grouped(b)) return is_number(a) == is_number(b);
    return a.kind == b.kind && a.node == b.node && a.items.count == b.items.count;
}

/* Sets *pair.joined at once, or lists the pairs that are left to join. */
static void pair_values(Join *j, Pair pair, const Value *sides) {
    Checker *c = j->c;
    bool is_lone = sides[0].kind == VALUE_NOTHING || sides[1].kind == VALUE_NOTHING;
    Value sample = sides[sides[0].kind == VALUE_NOTHING];
    *pair.joined = sample;
    pair.joined->choice = NULL;
    if (!are_alike(sides[0], sides[1]))
        reject(c, "%s give %s and %s", j->what, describe_value(c, sides[1]),
               describe_value(c, sides[0]));
    if (is_grouped(sample)) {
        size_t count = sample.items.count;
        Value *items = arena_array(&c->cx->arena, count, sizeof *items);
        pair.joined->items = (Values){items, count, count};
        for (size_t k = 0; k < count; k++) {
            Value inner[2] = {0};
            for (size_t i = 0; i < 2; i++)
                if (is_grouped(sides[i])) inner[i] = sides[i].items.items[k];
            pair_values(j, (Pair){&items[k], .name = pair.name, .is_assigned = pair.is_assigned},
                        inner);
        }
        return;
    }
    if (sample.kind == VALUE_NOTHING || (is_lone && sample.kind == VALUE_LITERAL)) return;
    if (sample.kind == VALUE_TYPE && !is_lone && sides[0].node != sides[1].node)
        reject(c, "a type cannot be chosen at run time");
    if (is_lone || !sample.node || sides[0].node != sides[1].node) pair_data(j, pair, sides);
}

static void pair_variable(Join *j, Change *change) {
    const Frame *frame = j->c->frame;
    const Binding *binding = change->binding;
    Value sides[2];
    for (size_t i = 0; i < 2; i++) {
        const Change *own = find_change(j->fork->sides[i].changes, binding);
        sides[i] = own ? own->value : binding->value;
    }
    /* With nothing to skip, all that matters is whether every path has left. */
    if (binding == frame->has_left && !frame->is_followed && sides[0].node != sides[1].node) {
        change->value = data_value(truth(j->c, false));
        return;
    }
    Node *before = binding->value.kind == VALUE_DATA ? binding->value.node : NULL;
    j->what = FORMAT(j->c, "the returns of '%s'", frame->declaration->name);
    pair_values(j, (Pair){&change->value, .before = before, binding->name, true}, sides);
}

static bool is_cheap(Context *cx, Node *node, uint32_t *weight) {
    if (node->weight > MOST_SPECULATED_WEIGHT) return false;
    *weight += node->weight;
    return *weight <= MOST_SPECULATED_WEIGHT && !ir_contains(cx, node, OP_REDUCE) &&
           !ir_contains(cx, node, OP_MATMUL) && !ir_contains(cx, node, OP_UPDATE);
}

/* Whether running a side that is not taken is harmless, and costs less than a jump would. */
static bool can_speculate(const Join *j, bool taken) {
    Context *cx = j->c->cx;
    const Side *side = &j->fork->sides[taken];
    uint32_t weight = 0;
    for (size_t i = 0; i < side->statements.count; i++) {
        Node *statement = side->statements.items[i];
        if (statement->op != OP_LET || side->is_relied_on || !is_cheap(cx, statement, &weight))
            return false;
    }
    for (size_t i = 0; i < j->pairs.count; i++) {
        const Pair *pair = &j->pairs.items[i];
        Node *value = pair->values[taken];
        if (!value) continue;
        if (!is_cheap(cx, value, &weight) || element_of(value) == TYPE_STRING ||
            (is_tensor(value) && (pair->is_assigned || side->is_relied_on)))
            return false;
    }
    return true;
}

static Node *select_pair(const Join *j, Pair pair) {
    Checker *c = j->c;
    Context *cx = c->cx;
    Side *sides = j->fork->sides;
    Node *condition = j->fork->condition;
    Node *sample = pair.values[!pair.values[0]];
    bool is_lazy = sides[0].is_relied_on || sides[1].is_relied_on;
    if (element_of(sample) == TYPE_STRING) need_statements(c);
    if (!is_lazy && (!pair.values[0] || !pair.values[1])) return sample;
    if (!is_lazy && is_tensor(sample)) {
        Node *conditions = broadcast_shape(c, condition, shape_of(sample), j->what);
        return IR(cx, OP_SELECT, conditions, pair.values[1], pair.values[0]);
    }
    Nodes indices = fresh_indices(c, shape_of(sample));
    for (size_t i = 0; i < 2; i++) {
        enter_side(c, &sides[i]);
        pair.values[i] = pair.values[i] ? element_at(c, pair.values[i], indices.items, "side")
                                        : ir_number(cx, element_of(sample), 0);
        leave_side(c);
    }
    Node *element = choose(c, condition, pair.values[1], pair.values[0], is_lazy);
    return indices.count ? ir_map(cx, indices.items, indices.count, element) : element;
}

static void join_by_selects(Join *j) {
    Checker *c = j->c;
    for (size_t i = 2; i--;) {
        Nodes statements = j->fork->sides[i].statements;
        nodes_append(c->cx, c->statements, statements.items, statements.count);
    }
    for (size_t i = 0; i < j->pairs.count; i++) {
        Pair pair = j->pairs.items[i];
        Node *value = select_pair(j, pair);
        limit_depth(c, value);
        *pair.joined = data_value(pair.is_assigned ? to_named(c, value, pair.name) : value);
    }
}

/* A flag that each side leaves alone or sets to a constant follows from the condition. */
static bool needs_no_carry(Pair pair) {
    for (size_t i = 0; i < 2; i++) {
        const Node *value = pair.values[i];
        if (!value || is_tensor(value) || element_of(value) != TYPE_BOOL ||
            (value->op != OP_CONSTANT && value != pair.before))
            return false;
    }
    return true;
}

static void join_by_if(Join *j) {
    Checker *c = j->c;
    Context *cx = c->cx;
    Nodes operands = {0};
    Nodes yields[2] = {0};
    Nodes tensors = {0};
    Nodes stand_ins = {0};
    for (size_t k = 0; k < j->pairs.count; k++) {
        Pair pair = j->pairs.items[k];
        if (needs_no_carry(pair)) {
            *pair.joined =
                data_value(choose(c, j->fork->condition, pair.values[1], pair.values[0], false));
            continue;
        }
        Node *type = pair.values[!pair.values[0]]->type;
        Node *variable = ir_data_variable(cx, pair.name, type);
        Node *initial = pair.before && pair.before->type == type ? pair.before : blank_of(c, type);
        nodes_push(cx, &operands, IR(cx, OP_CARRY, variable, initial));
        for (size_t i = 0; i < 2; i++) {
            bool is_kept = !pair.values[i] || pair.values[i] == initial;
            nodes_push(cx, &yields[i], is_kept ? variable : pair.values[i]);
        }
        /* The sides must use the carried tensor for it to be updated in place. */
        if (is_tensor(initial) && initial->op == OP_VAR) {
            nodes_push(cx, &tensors, initial);
            nodes_push(cx, &stand_ins, variable);
        }
        *pair.joined = data_value(variable);
    }
    Node *blocks[2];
    for (size_t i = 0; i < 2; i++) {
        Nodes statements = j->fork->sides[i].statements;
        if (yields[i].count) nodes_push(cx, &statements, ir_list(cx, OP_YIELD, yields[i]));
        blocks[i] = ir_substitute(cx, ir_block(cx, statements), tensors.items, stand_ins.items,
                                  tensors.count);
    }
    Node *condition = j->fork->condition;
    bool is_negated = condition->op == OP_NOT;
    nodes_append(cx, &operands,
                 IR_ARGS(is_negated ? condition->args[0] : condition, blocks[!is_negated],
                         blocks[is_negated]));
    Node *statement = ir_list(cx, OP_IF, operands);
    limit_depth(c, statement);
    nodes_push(cx, c->statements, statement);
}

static const Choice *choice_of_literals(Checker *c, const Fork *fork) {
    const Side *sides = fork->sides;
    for (size_t i = 0; i < 2; i++)
        if (sides[i].value.kind != VALUE_LITERAL && !sides[i].value.choice) return NULL;
    Choice *choice = arena_alloc(&c->cx->arena, sizeof *choice);
    *choice = (Choice){fork->condition,
                       {sides[0].value, sides[1].value},
                       sides[0].is_relied_on || sides[1].is_relied_on};
    return choice;
}

Value join_sides(Checker *c, Fork *fork) {
    Join j = {c, fork, .what = "the sides of this 'if'"};
    Value value;
    pair_values(&j, (Pair){&value, .name = "chosen"},
                (Value[]){fork->sides[0].value, fork->sides[1].value});
    Changes changes = {0};
    for (size_t i = 2; i--;) {
        for (size_t k = 0; k < fork->sides[i].changes.count; k++) {
            Change change = fork->sides[i].changes.items[k];
            if (!find_change(changes, change.binding)) LIST_PUSH(&c->cx->arena, &changes, change);
        }
    }
    for (size_t i = 0; i < changes.count; i++) pair_variable(&j, &changes.items[i]);
    if (c->open || (can_speculate(&j, true) && can_speculate(&j, false))) {
        join_by_selects(&j);
        value.choice = choice_of_literals(c, fork);
    } else {
        join_by_if(&j);
    }
    for (size_t i = 0; i < changes.count; i++)
        set_binding(c, changes.items[i].binding, changes.items[i].value);
    return value;
}
