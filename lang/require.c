/* require.c: proving or checking what a program relies on.
 *
 * A requirement under open indices must hold for all their values. It waits for their ranges, and
 * is then proved, or checked once at its worst case, or checked in loops, ahead of the statement.
 * In a side of an `if` it need hold only where that side is taken. */
#include "lang/flow.h"

#include <string.h>

/* GUARD is the condition to test before checking, and KNOWN all that holds there. */
enum { LEFT, RIGHT, FIRST_VALUE, GUARD = FIRST_VALUE + 2, KNOWN, TERM_COUNT };

struct Requirement {
    Op relation; /* OP_LE or OP_EQ between two indices; OP_CHECK for any condition, on the left */
    Node *terms[TERM_COUNT];
    const char *message;
    Loc loc;
    OpenIndex *open;
    bool may_wrap;    /* the left side, taken at its largest, could overflow and so look small */
    Node *is_reached; /* the condition that no product wraps on the way there, if one can */
};

static bool terms_mention(Checker *c, const Requirement *r, const Node *variable) {
    for (size_t i = 0; i < TERM_COUNT; i++)
        if (r->terms[i] && ir_mentions(c->cx, r->terms[i], variable)) return true;
    return false;
}

static void replace_in_terms(Checker *c, Requirement *r, Node *from, Node *to) {
    for (size_t i = 0; i < TERM_COUNT; i++) {
        if (!r->terms[i]) continue;
        r->terms[i] = ir_replace(c->cx, r->terms[i], from, to);
        if (is_index(r->terms[i])) r->terms[i] = index_simplify(c->cx, r->terms[i]);
    }
}

/* Whether it needs none of the indices that are still open. */
static bool can_settle(Checker *c, const Requirement *r) {
    for (const OpenIndex *index = r->open; index; index = index->outer) {
        if (index->is_closed) continue;
        if (terms_mention(c, r, index->placeholder)) return false;
        for (const OpenIndex *inner = r->open; inner->is_closed; inner = inner->outer)
            if (ir_mentions(c->cx, inner->first, index->placeholder) ||
                ir_mentions(c->cx, inner->end, index->placeholder))
                return false;
    }
    return true;
}

static bool is_proved(Checker *c, const Requirement *r) {
    Node *a = r->terms[LEFT];
    Node *b = r->terms[RIGHT];
    if (r->relation == OP_CHECK) return a->op == OP_CONSTANT && a->value.i;
    a = index_sealed(c->cx, a);
    b = index_sealed(c->cx, b);
    Node *known = r->terms[KNOWN];
    return proves_le(c, known, a, b) && (r->relation == OP_LE || proves_le(c, known, b, a));
}

/* An assertion is left to run time even when it is sure to fail. */
static bool is_refuted(Checker *c, const Requirement *r) {
    Node *a = r->terms[LEFT];
    Node *b = r->terms[RIGHT];
    if (r->relation == OP_CHECK || r->terms[KNOWN] || c->may_be_skipped) return false;
    return index_proves_lt(c->cx, b, a) || (r->relation == OP_EQ && index_proves_lt(c->cx, a, b));
}

static size_t value_count(const Requirement *r) {
    return (size_t)(r->terms[FIRST_VALUE] != NULL) + (r->terms[FIRST_VALUE + 1] != NULL);
}

/* The message with its values written out; at run time, as "N = {}" where sizes differ. */
static const char *spell_message(Checker *c, const Requirement *r, bool at_run_time) {
    if (at_run_time && r->relation != OP_EQ) return r->message;
    Text text = {.arena = &c->cx->arena};
    const char *rest = r->message;
    for (size_t i = 0; i < value_count(r); i++) {
        const char *hole = strstr(rest, "{}");
        const Node *value = r->terms[FIRST_VALUE + i];
        text_append(&text, rest, (size_t)(hole - rest));
        if (!at_run_time || value->op != OP_CONSTANT) text_add(&text, ir_describe(c->cx, value));
        if (at_run_time) text_add(&text, value->op == OP_CONSTANT ? "{}" : " = {}");
        rest = hole + 2;
    }
    text_add(&text, rest);
    return text_string(&text);
}

static Node *holding_condition(Checker *c, const Requirement *r) {
    Node *condition = r->terms[LEFT];
    if (r->relation != OP_CHECK) condition = IR(c->cx, r->relation, condition, r->terms[RIGHT]);
    if (r->may_wrap) {
        Node *is_natural = IR(c->cx, OP_LE, ir_index(c->cx, 0), r->terms[LEFT]);
        condition = IR(c->cx, OP_AND, is_natural, condition);
    }
    return condition;
}

static Node *only_if(Checker *c, Node *condition, Node *statement) {
    Node *nothing = ir_block(c->cx, (Nodes){0});
    return IR(c->cx, OP_IF, condition, IR(c->cx, OP_BLOCK, statement), nothing);
}

/* `excuse`, if not null, is a condition under which the requirement is void. */
static Node *make_check(Checker *c, const Requirement *r, Node *excuse) {
    Context *cx = c->cx;
    Node *condition = holding_condition(c, r);
    /* An excused check must not make reads whose own checks were excused. */
    bool may_read = r->terms[GUARD] || ir_contains(cx, condition, OP_AT);
    if (excuse && !may_read) condition = IR(cx, OP_OR, excuse, condition);
    Node *check =
        ir_check(cx, condition, spell_message(c, r, true), r->terms + FIRST_VALUE, value_count(r));
    if (r->terms[GUARD]) check = only_if(c, r->terms[GUARD], check);
    return excuse && may_read ? only_if(c, negation(c, excuse), check) : check;
}

/* What is proved for all but vast values is checked only for those. */
static void add_check(Checker *c, const Requirement *r, Node *statement) {
    Node *doubt = NULL;
    if (r->relation == OP_LE)
        doubt = proves_le_unless(c, r->terms[KNOWN], index_sealed(c->cx, r->terms[LEFT]),
                                 index_sealed(c->cx, r->terms[RIGHT]));
    nodes_push(c->cx, c->statements, doubt ? only_if(c, doubt, statement) : statement);
}

static void check_once(Checker *c, const Requirement *r, Node *excuse) {
    if (is_proved(c, r)) return;
    if (!excuse && is_refuted(c, r)) reject(c, "%s", spell_message(c, r, false));
    add_check(c, r, make_check(c, r, excuse));
}

/* Rewrites the requirement over loop variables, which are returned outermost first. */
static Nodes give_ranges(Checker *c, Requirement *r, const OpenIndex *index, Nodes *placeholders) {
    if (!index || !index->is_closed) return (Nodes){0};
    Nodes loops = give_ranges(c, r, index->outer, placeholders);
    Node *first = ir_substitute(c->cx, index->first, placeholders->items, loops.items, loops.count);
    Node *end = ir_substitute(c->cx, index->end, placeholders->items, loops.items, loops.count);
    Node *loop = ir_loop_variable(c->cx, index->placeholder->text, first, end, ir_index(c->cx, 1));
    replace_in_terms(c, r, index->placeholder, loop);
    nodes_push(c->cx, placeholders, index->placeholder);
    nodes_push(c->cx, &loops, loop);
    return loops;
}

static bool bounds_inner_loop(Checker *c, Nodes loops, size_t outer) {
    for (size_t i = outer + 1; i < loops.count; i++) {
        if (ir_mentions(c->cx, range_first(loops.items[i]), loops.items[outer]) ||
            ir_mentions(c->cx, range_end(loops.items[i]), loops.items[outer]))
            return true;
    }
    return false;
}

/* Such a stride could wrap round between the two ends of a range. */
static bool is_huge(const Node *stride) {
    return stride->op == OP_CONSTANT &&
           (stride->value.i > INT32_MAX || stride->value.i < INT32_MIN);
}

/* Puts each index at the end of its range where the requirement is tightest, if that is known. */
static bool take_worst_case(Checker *c, Requirement *r, Nodes loops) {
    Context *cx = c->cx;
    Node *zero = ir_index(cx, 0);
    const Node *subscript = r->terms[FIRST_VALUE];
    for (size_t i = loops.count; i--;) {
        Node *loop = loops.items[i];
        if (bounds_inner_loop(c, loops, i)) return false;
        if (!terms_mention(c, r, loop)) continue;
        if (r->relation != OP_LE || (r->terms[GUARD] && ir_mentions(cx, r->terms[GUARD], loop)))
            return false;
        Node *stride = index_stride(cx, index_sub(cx, r->terms[RIGHT], r->terms[LEFT]), loop);
        if (!stride || is_huge(stride)) return false;
        if (index_proves_le(cx, zero, stride))
            replace_in_terms(c, r, loop, range_first(loop));
        else if (index_proves_le(cx, stride, zero))
            replace_in_terms(c, r, loop, index_offset(cx, range_end(loop), -1));
        else
            return false;
    }
    if (r->terms[FIRST_VALUE] != subscript)
        r->is_reached = stays_within_i64(c, r->terms[FIRST_VALUE]);
    r->may_wrap =
        r->relation == OP_LE && !index_proves_le(cx, zero, index_sealed(cx, r->terms[LEFT]));
    return true;
}

/* Null if no range can be empty. */
static Node *any_empty(Checker *c, Nodes loops) {
    Node *any = NULL;
    for (size_t i = 0; i < loops.count; i++) {
        Node *loop = loops.items[i];
        if (index_proves_lt(c->cx, range_first(loop), range_end(loop))) continue;
        Node *is_empty = IR(c->cx, OP_LE, range_end(loop), range_first(loop));
        any = any ? IR(c->cx, OP_OR, any, is_empty) : is_empty;
    }
    return any;
}

/* A guard is tested for each element only if the requirement would fail without it. */
static Node *unless_always_met(Checker *c, Requirement r, Nodes loops, Node *statement) {
    r.terms[GUARD] = r.terms[KNOWN] = NULL;
    if (!take_worst_case(c, &r, loops)) return statement;
    Node *is_met = holding_condition(c, &r);
    if (r.is_reached) is_met = IR(c->cx, OP_AND, r.is_reached, is_met);
    return ir_contains(c->cx, is_met, OP_AT) ? statement
                                             : only_if(c, negation(c, is_met), statement);
}

static void check_in_loops(Checker *c, const Requirement *r, Nodes loops) {
    Context *cx = c->cx;
    Node *statement = make_check(c, r, NULL);
    for (size_t i = loops.count; i--;) {
        Node *loop = loops.items[i];
        /* Of an index that the check ignores, all that matters is whether its range is empty. */
        if (!terms_mention(c, r, loop) && !bounds_inner_loop(c, loops, i)) {
            if (index_proves_lt(cx, range_first(loop), range_end(loop))) continue;
            Node *trips = index_trip_count(cx, loop);
            loop = ir_index_variable(cx, loop->text, index_min(cx, trips, ir_index(cx, 1)));
        }
        statement = ir_for(cx, loop, (Nodes){.items = &statement, .count = 1});
    }
    add_check(c, r, r->terms[GUARD] ? unless_always_met(c, *r, loops, statement) : statement);
}

static bool never_runs(Checker *c, Nodes loops) {
    for (size_t i = 0; i < loops.count; i++)
        if (index_proves_le(c->cx, range_end(loops.items[i]), range_first(loops.items[i])))
            return true;
    return false;
}

/* The worst case speaks for the others only if nothing wraps on the way to it. */
static void check_worst_case(Checker *c, const Requirement *r, Node *excuse) {
    Requirement reach = {OP_CHECK,
                         {[LEFT] = r->is_reached, [GUARD] = r->terms[GUARD]},
                         .message = "a subscript overflows an i64"};
    if (r->is_reached) check_once(c, &reach, excuse);
    check_once(c, r, excuse);
}

static void settle(Checker *c, Requirement *r) {
    Loc place = c->place;
    Loc here = c->cx->here;
    c->place = c->cx->here = r->loc;
    Nodes loops = give_ranges(c, r, r->open, &(Nodes){0});
    Requirement worst = *r;
    if (!never_runs(c, loops) && !is_proved(c, r)) {
        if (take_worst_case(c, &worst, loops))
            check_worst_case(c, &worst, any_empty(c, loops));
        else
            check_in_loops(c, r, loops);
    }
    c->place = place;
    c->cx->here = here;
}

void settle_requirements(Checker *c) {
    size_t waiting = 0;
    for (size_t i = 0; i < c->pending.count; i++) {
        Requirement *r = &c->pending.items[i];
        if (can_settle(c, r))
            settle(c, r);
        else
            c->pending.items[waiting++] = *r;
    }
    c->pending.count = waiting;
}

/* What is hoisted out of open indices may read an element whose check is still waiting. */
void settle_before(Checker *c, Node *hoisted) {
    if (c->pending.count && ir_contains(c->cx, hoisted, OP_AT)) settle_requirements(c);
}

/* Tells the sides around a requirement that what they hold may not be computed without them. */
static void rely_on_sides(Checker *c, const Requirement *r) {
    for (Side *side = c->side; side; side = side->outer) {
        bool follows_index = false;
        for (const OpenIndex *index = side->open; index; index = index->outer)
            follows_index |= terms_mention(c, r, index->placeholder);
        side->is_relied_on = true;
        side->pins_values |= !follows_index;
    }
}

static void require(Checker *c, Op relation, Node *a, Node *b, Complaint complaint) {
    Requirement r = {.relation = relation,
                     .terms = {a, b, complaint.values[0], complaint.values[1]},
                     .message = complaint.message,
                     .loc = c->place,
                     .open = c->open};
    if (is_proved(c, &r)) return;
    if (c->side) {
        if (relation != OP_CHECK) rely_on_sides(c, &r);
        r.terms[GUARD] = c->side->guard;
        r.terms[KNOWN] = c->side->known;
        if (is_proved(c, &r)) return;
    }
    if (c->open && (complaint.is_per_element || !can_settle(c, &r))) {
        LIST_PUSH(&c->cx->arena, &c->pending, r);
        return;
    }
    for (size_t i = 0; i < KNOWN; i++)
        if (r.terms[i]) settle_before(c, r.terms[i]);
    check_once(c, &r, NULL);
}

void require_le(Checker *c, Node *a, Node *b, Complaint complaint) {
    require(c, OP_LE, a, b, complaint);
}

void require_same_size(Checker *c, Node *a, Node *b, const char *what) {
    if (a == b) return;
    const char *message = FORMAT(c, "%s: the sizes {} and {} differ", what);
    if (a->op == OP_CONSTANT && b->op == OP_CONSTANT)
        reject(c, "%s: the sizes %s and %s differ", what, ir_describe(c->cx, a),
               ir_describe(c->cx, b));
    require(c, OP_EQ, a, b, (Complaint){message, .values = {a, b}});
}

void require_true(Checker *c, Node *condition, const char *message) {
    require(c, OP_CHECK, condition, NULL, (Complaint){.message = message, .is_per_element = true});
}
