#include "lang/survey.h"

typedef struct {
    Survey survey;
    const NodeMap *sums;
    NodeMap versions; /* the variables that hold the carried tensor as the body goes on */
    Loc statement;
    bool is_conditional;
} Surveyor;

static bool is_version(const Surveyor *s, const Node *node) {
    return map_count(&s->versions, node);
}

/* Null `origin` is the whole tensor, and null `region` one element. */
static void record(Surveyor *s, Node *const *origin, const Node *region, AccessKind kind) {
    Context *cx = s->survey.cx;
    Access access = {.kind = kind, .is_conditional = s->is_conditional, .loc = s->statement};
    for (size_t axis = 0; axis < s->survey.rank; axis++) {
        Node *first = origin ? origin[axis] : ir_index(cx, 0);
        access.first[axis] = first;
        access.last[axis] =
            region ? index_offset(cx, index_add(cx, first, size_of(region, axis)), -1) : first;
    }
    LIST_PUSH(&cx->arena, &s->survey.accesses, access);
}

static bool visit_value(void *state, Node *node);

static void survey_value(Surveyor *s, Node *value) { ir_walk(s->survey.cx, value, visit_value, s); }

static bool visit_value(void *state, Node *node) {
    Surveyor *s = state;
    if (is_version(s, node)) record(s, NULL, node, ACCESS_READ);
    bool is_read = node->op == OP_AT && is_version(s, node->args[0]);
    bool is_choice = !s->is_conditional && (node->op == OP_BRANCH || node->op == OP_SELECT);
    if (!is_read && !is_choice) return true;
    if (is_read) record(s, node->args + 1, NULL, ACCESS_READ);
    if (is_choice) survey_value(s, node->args[0]);
    bool was_conditional = s->is_conditional;
    s->is_conditional |= is_choice;
    for (size_t i = 1; i < node->count; i++) survey_value(s, node->args[i]);
    s->is_conditional = was_conditional;
    return false;
}

static void survey_statement(Surveyor *s, Node *statement);

/* The block of a loop or a side of an `if`, which ends by yielding what `owner` carries. */
static void survey_block(Surveyor *s, const Node *owner, const Node *block) {
    size_t carries = ir_run_length(owner, 0, OP_CARRY);
    for (size_t i = 0; i + (carries > 0) < block->count; i++) survey_statement(s, block->args[i]);
    s->statement = owner->loc;
    for (size_t i = 0; i < carries; i++) {
        Node *variable = owner->args[i]->args[0];
        Node *next = ir_last(block)->args[i];
        if (is_version(s, variable) && is_version(s, next)) continue;
        survey_value(s, next);
        s->statement = next->loc;
        if (is_version(s, variable)) record(s, NULL, variable, ACCESS_WRITE);
    }
}

/* Whether some iterations of the surveyed loop may skip what this statement holds. */
static bool may_skip(const Surveyor *s, Node *statement) {
    Context *cx = s->survey.cx;
    if (statement->op == OP_IF || ir_contains(cx, statement, OP_STOP)) return true;
    Nodes indices = ir_indices(cx, statement);
    for (size_t i = 0; i < indices.count; i++) {
        Node *trips = index_trip_count(cx, indices.items[i]);
        if (index_follows_data(cx, trips) || ir_contains(cx, trips, OP_SELECT)) return true;
    }
    return false;
}

static void survey_compound(Surveyor *s, Node *statement) {
    bool was_conditional = s->is_conditional;
    for (size_t i = 0; i < statement->count; i++) {
        Node *part = statement->args[i];
        if (part->op == OP_BLOCK) {
            s->is_conditional = was_conditional || may_skip(s, statement);
            survey_block(s, statement, part);
        } else if (part->op == OP_CARRY && is_version(s, part->args[1])) {
            map_add(s->survey.cx, &s->versions, part->args[0], 1);
        } else {
            survey_value(s, part);
        }
    }
    s->is_conditional = was_conditional;
}

static void survey_statement(Surveyor *s, Node *statement) {
    Op op = statement->op;
    s->statement = statement->loc;
    if (op == OP_FOR || op == OP_PARALLEL || op == OP_IF) {
        survey_compound(s, statement);
        return;
    }
    s->survey.has_effects |= op != OP_LET && op != OP_CHECK && op != OP_STOP && op != OP_HINT;
    Node *value = op == OP_LET ? statement->args[1] : statement;
    if (value->op != OP_UPDATE || !is_version(s, value->args[0])) {
        survey_value(s, value);
        return;
    }
    bool is_sum = map_count(s->sums, statement->args[0]);
    record(s, value->args[1]->args, value->args[2], is_sum ? ACCESS_SUM : ACCESS_WRITE);
    map_add(s->survey.cx, &s->versions, statement->args[0], 1);
    survey_value(s, value->args[1]);
    if (!is_sum) survey_value(s, value->args[2]);
}

static bool visit_definition(void *state, Node *node) {
    Survey *survey = state;
    if (ir_defined(node)) map_add(survey->cx, &survey->local, ir_defined(node), 1);
    if (node->op == OP_OVER) nodes_push(survey->cx, &survey->inner, node->args[0]);
    return true;
}

Survey survey_loop(Checker *c, Node *loop, size_t carry) {
    Context *cx = c->cx;
    const Node *carried = loop->args[carry]->args[0];
    Surveyor s = {.survey = {cx, carried->type, rank_of(carried), .indices = ir_indices(cx, loop)},
                  .sums = &c->ledger->sums};
    for (size_t i = 0; i < loop->count; i++)
        if (loop->args[i]->op != OP_OVER) ir_walk(cx, loop->args[i], visit_definition, &s.survey);
    map_add(cx, &s.versions, carried, 1);
    survey_block(&s, loop, ir_last(loop));
    return s.survey;
}
