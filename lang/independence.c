/* independence.c: proves that the iterations of a parallel loop leave each other's elements alone.
 *
 * Two iterations first differ in some index. For each index there must be an axis on which every
 * access stays inside a window that moves by at least its own width with each step. The window may
 * depend on earlier indices, since those are equal, but on nothing later. */
#include "lang/checker.h"

/* Comparing every pair of accesses would take too long in a generated program. */
enum { MAX_WRITES_TRIED = 16 };

typedef struct {
    Node *first[TL_MAX_RANK], *last[TL_MAX_RANK];
    bool is_write;
    Loc loc;
} Access;

typedef struct {
    Checker *c;
    const Binding *binding;
    NodeMap versions; /* the variables that hold the carried tensor as the body goes on */
    Nodes inner;      /* indices bound in the body */
    LIST(Access) accesses;
    LIST(Access) writes; /* the first few */
    Loc statement;
} Survey;

static bool is_version(const Survey *s, const Node *node) { return map_count(&s->versions, node); }

/* Null `origin` is the whole tensor, and null `region` one element. */
static void record(Survey *s, const Node *tensor, Node *const *origin, const Node *region,
                   bool is_write) {
    Context *cx = s->c->cx;
    Access access = {.is_write = is_write, .loc = s->statement};
    for (size_t axis = 0; axis < rank_of(tensor); axis++) {
        Node *first = origin ? origin[axis] : ir_index(cx, 0);
        access.first[axis] = first;
        access.last[axis] =
            region ? index_offset(cx, index_add(cx, first, size_of(region, axis)), -1) : first;
    }
    LIST_PUSH(&cx->arena, &s->accesses, access);
    if (is_write && s->writes.count < MAX_WRITES_TRIED) LIST_PUSH(&cx->arena, &s->writes, access);
}

static bool visit_value(void *state, Node *node);

static void survey_value(Survey *s, Node *value) { ir_walk(s->c->cx, value, visit_value, s); }

static bool visit_value(void *state, Node *node) {
    Survey *s = state;
    if (node->op == OP_OVER) nodes_push(s->c->cx, &s->inner, node->args[0]);
    if (is_version(s, node)) record(s, node, NULL, node, false);
    if (node->op != OP_AT || !is_version(s, node->args[0])) return true;
    record(s, node->args[0], node->args + 1, NULL, false);
    for (size_t i = 1; i < node->count; i++) survey_value(s, node->args[i]);
    return false;
}

static void survey_statement(Survey *s, Node *statement);

static void survey_loop(Survey *s, Node *loop) {
    size_t carries = ir_run_length(loop, 0, OP_CARRY);
    Node *body = ir_last(loop);
    for (size_t i = 0; i + 1 < loop->count; i++) {
        if (i < carries && is_version(s, loop->args[i]->args[1]))
            map_add(s->c->cx, &s->versions, loop->args[i]->args[0], 1);
        else
            survey_value(s, loop->args[i]);
    }
    for (size_t i = 0; i + (carries > 0) < body->count; i++) survey_statement(s, body->args[i]);
    s->statement = loop->loc;
    for (size_t i = 0; i < carries; i++) {
        Node *variable = loop->args[i]->args[0];
        Node *next = ir_last(body)->args[i];
        if (!is_version(s, variable))
            survey_value(s, next);
        else if (!is_version(s, next))
            record(s, variable, NULL, variable, true);
    }
}

static void survey_statement(Survey *s, Node *statement) {
    s->statement = statement->loc;
    if (statement->op == OP_FOR || statement->op == OP_PARALLEL) {
        survey_loop(s, statement);
        return;
    }
    Node *value = statement->op == OP_LET ? statement->args[1] : statement;
    if (value->op == OP_UPDATE && is_version(s, value->args[0])) {
        record(s, value, value->args[1]->args, value->args[2], true);
        map_add(s->c->cx, &s->versions, statement->args[0], 1);
        survey_value(s, value->args[1]);
        value = value->args[2];
    }
    survey_value(s, value);
}

/* Whether `node` is the same wherever `index` and the indices before it are. */
static bool is_fixed_by(Checker *c, Node *node, const Node *index) {
    Nodes variables = ir_free_variables(c->cx, node);
    for (size_t i = 0; i < variables.count; i++)
        if (variables.items[i]->id > index->id) return false;
    return true;
}

typedef struct {
    Node *first, *width;
} Window;

/* The window that `write` suggests on this axis, if it moves with the index. */
static bool find_window(Survey *s, const Access *write, size_t axis, Node *index, Window *window) {
    Context *cx = s->c->cx;
    Node *zero = ir_index(cx, 0);
    window->first = index_lower_bound(cx, write->first[axis], s->inner);
    if (!window->first || !is_fixed_by(s->c, window->first, index)) return false;
    Node *stride = index_stride(cx, window->first, index);
    if (!stride || stride == zero) return false;
    if (index_proves_le(cx, stride, zero)) stride = index_scale(cx, stride, -1);
    window->width = index_mul(cx, stride, range_step(index));
    return true;
}

static bool is_inside(Survey *s, const Access *access, size_t axis, Window window) {
    Context *cx = s->c->cx;
    return index_proves_le(cx, window.first, access->first[axis]) &&
           index_proves_lt(cx, access->last[axis], index_add(cx, window.first, window.width));
}

static bool separates(Survey *s, Node *index, size_t rank) {
    for (size_t i = 0; i < s->writes.count * rank; i++) {
        const Access *write = &s->writes.items[i / rank];
        Window window;
        if (!find_window(s, write, i % rank, index, &window)) continue;
        size_t inside = 0;
        while (inside < s->accesses.count &&
               is_inside(s, &s->accesses.items[inside], i % rank, window))
            inside++;
        if (inside == s->accesses.count) return true;
    }
    return false;
}

static bool ignores_index(Survey *s, const Access *access, size_t rank, Node *index) {
    for (size_t axis = 0; axis < rank; axis++) {
        Nodes variables = ir_free_variables(s->c->cx, access->first[axis]);
        for (size_t i = 0; i < variables.count; i++) {
            Node *variable = variables.items[i];
            bool is_other_index =
                is_loop_variable(variable) && !ir_mentions(s->c->cx, range_first(variable), index);
            if (variable == index || (variable->id > index->id && !is_other_index)) return false;
        }
    }
    return true;
}

static bool spans_axis(Survey *s, const Access *access, size_t axis) {
    Context *cx = s->c->cx;
    Node *last = index_offset(cx, size_of(s->binding->value.node, axis), -1);
    return index_lower_bound(cx, access->first[axis], s->inner) == ir_index(cx, 0) &&
           index_upper_bound(cx, access->last[axis], s->inner) == last;
}

/* Whether `other` covers the first element that `write` has in a neighbouring iteration. */
static bool meets_neighbour(Survey *s, const Access *write, const Access *other, size_t rank,
                            Node *index) {
    Context *cx = s->c->cx;
    for (int64_t direction = -1; direction <= 1; direction += 2) {
        Node *neighbour = index_add(cx, index, index_scale(cx, range_step(index), direction));
        size_t covered = 0;
        for (size_t axis = 0; axis < rank; axis++) {
            Node *element = ir_replace(cx, write->first[axis], index, neighbour);
            covered +=
                spans_axis(s, other, axis) || (index_proves_le(cx, other->first[axis], element) &&
                                               index_proves_le(cx, element, other->last[axis]));
        }
        if (covered == rank) return true;
    }
    return false;
}

static _Noreturn void explain(Survey *s, Node *index, size_t rank) {
    Checker *c = s->c;
    const char *name = s->binding->name;
    for (size_t i = 0; i < s->writes.count; i++) {
        const Access *write = &s->writes.items[i];
        locate(c, write->loc);
        if (ignores_index(s, write, rank, index)) {
            if (s->binding->is_accumulated)
                unsupported(c, FORMAT(c,
                                      "a sum into '%s' across the iterations of a parallel "
                                      "for; run '%s' in a plain for",
                                      name, index->text));
            reject(c, "every '%s' of the parallel for writes the same elements of '%s'",
                   index->text, name);
        }
        for (size_t k = 0; k < s->accesses.count; k++) {
            const Access *other = &s->accesses.items[k];
            if (!meets_neighbour(s, write, other, rank, index)) continue;
            if (s->binding->is_accumulated) continue;
            locate(c, other->loc);
            reject(c, "this %s elements of '%s' that another '%s' of the parallel for writes",
                   other->is_write ? "writes" : "reads", name, index->text);
        }
    }
    unsupported(c, FORMAT(c,
                          "a parallel for whose iterations cannot be proved to use separate "
                          "parts of '%s'; run '%s' in a plain for",
                          name, index->text));
}

void check_independence(Checker *c, Nodes indices, Nodes body, Node *carried,
                        const Binding *binding) {
    Survey s = {.c = c, .binding = binding};
    Loc loop = c->place;
    size_t rank = rank_of(carried);
    map_add(c->cx, &s.versions, carried, 1);
    for (size_t i = 0; rank && i < body.count; i++) survey_statement(&s, body.items[i]);
    if (!is_version(&s, binding->value.node)) {
        s.statement = binding->assigned_at;
        record(&s, carried, NULL, carried, true);
    }
    if (!rank) {
        locate(c, binding->assigned_at);
        if (binding->is_accumulated)
            unsupported(c, FORMAT(c, "a sum into '%s' across the iterations of a parallel for",
                                  binding->name));
        reject(c, "every iteration of the parallel for writes '%s'", binding->name);
    }
    for (size_t i = indices.count; i--;) {
        if (!separates(&s, indices.items[i], rank)) explain(&s, indices.items[i], rank);
        nodes_push(c->cx, &s.inner, indices.items[i]);
    }
    locate(c, loop);
}
