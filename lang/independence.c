/* independence.c: whether the iterations of a parallel loop leave each other's elements alone.
 *
 * Two iterations first differ in some index. For each index there must be an axis on which every
 * access stays inside a window that moves by at least its own width with each step. The window may
 * depend on earlier indices, since those are equal, but on nothing later. */
#include "lang/kernel.h"
#include "lang/survey.h"

/* Comparing every pair of accesses would take too long in a generated program. */
enum { MAX_WRITES_TRIED = 16, MAX_ACCESSES_COMPARED = 64 };

typedef struct {
    Node *first, *width;
} Window;

/* Whether `node` uses nothing of the loop's but `index` and the indices that are held equal. */
static bool is_fixed(const Survey *s, Node *node, Nodes free_indices) {
    Nodes variables = ir_free_variables(s->cx, node);
    for (size_t i = 0; i < variables.count; i++)
        if (map_count(&s->local, variables.items[i])) return false;
    return !ir_mentions_any(s->cx, node, free_indices);
}

/* The window that `write` suggests on this axis, if it moves with the index. */
static bool find_window(const Survey *s, const Access *write, size_t axis, Node *index,
                        Nodes free_indices, Window *window) {
    Context *cx = s->cx;
    Node *zero = ir_index(cx, 0);
    window->first = index_lower_bound(cx, write->first[axis], free_indices);
    if (!window->first || !is_fixed(s, window->first, free_indices)) return false;
    Node *stride = index_stride(cx, window->first, index);
    if (!stride || stride == zero) return false;
    if (index_proves_le(cx, stride, zero)) stride = index_scale(cx, stride, -1);
    window->width = index_mul(cx, stride, range_step(index));
    return true;
}

static bool is_inside(Context *cx, const Access *access, size_t axis, Window window) {
    return index_proves_le(cx, window.first, access->first[axis]) &&
           index_proves_lt(cx, access->last[axis], index_add(cx, window.first, window.width));
}

/* The body's indices, and the loop's own but for `which` and, if asked, those before it. */
static Nodes other_indices(const Survey *s, size_t which, bool earlier_are_equal) {
    Nodes others = {0};
    nodes_append(s->cx, &others, s->inner.items, s->inner.count);
    for (size_t i = earlier_are_equal ? which : 0; i < s->indices.count; i++)
        if (i != which) nodes_push(s->cx, &others, s->indices.items[i]);
    return others;
}

static bool separates(const Survey *s, Accesses accesses, size_t which, bool earlier_are_equal) {
    Node *index = s->indices.items[which];
    Nodes others = other_indices(s, which, earlier_are_equal);
    size_t tried = 0;
    for (size_t i = 0; i < accesses.count && tried < MAX_WRITES_TRIED; i++) {
        tried += accesses.items[i].kind != ACCESS_READ;
        for (size_t axis = 0; accesses.items[i].kind != ACCESS_READ && axis < s->rank; axis++) {
            Window window;
            if (!find_window(s, &accesses.items[i], axis, index, others, &window)) continue;
            size_t inside = 0;
            while (inside < accesses.count &&
                   is_inside(s->cx, &accesses.items[inside], axis, window))
                inside++;
            if (inside == accesses.count) return true;
        }
    }
    return !tried || is_single_trip(s->cx, index);
}

static bool are_apart(const Survey *s, Accesses accesses) {
    for (size_t i = 0; i < s->indices.count; i++)
        if (!separates(s, accesses, i, true)) return false;
    return true;
}

/* Where an access starts on an axis, as the body's loops start. Null if that rests on the body's
 * own data. */
static Node *first_position(const Survey *s, const Access *access, size_t axis) {
    Node *position = access->first[axis];
    for (size_t i = s->inner.count; i--;)
        if (ir_mentions(s->cx, position, s->inner.items[i]))
            position =
                ir_replace(s->cx, position, s->inner.items[i], range_first(s->inner.items[i]));
    return is_fixed(s, position, (Nodes){0}) ? index_simplify(s->cx, position) : NULL;
}

static bool covers(const Survey *s, const Access *access, size_t axis, Node *position) {
    Context *cx = s->cx;
    Node *first = first_position(s, access, axis);
    if (!first) return false;
    if (first == position) return true;
    /* With one index of the body, a step at a time, an access leaves no gaps. */
    Nodes variables = ir_free_variables(cx, access->first[axis]);
    for (size_t i = 0; i < variables.count; i++) {
        if (!map_count(&s->local, variables.items[i])) continue;
        Node *stride = index_stride(cx, access->first[axis], variables.items[i]);
        if (!stride || !is_integer_constant(stride, 1)) return false;
    }
    Node *last = index_upper_bound(cx, access->last[axis], s->inner);
    if (!last || !is_fixed(s, last, (Nodes){0})) return false;
    if (is_integer_constant(first, 0) && last == index_offset(cx, size_of(s->type, axis), -1))
        return true;
    return index_proves_le(cx, first, position) && index_proves_le(cx, position, last);
}

/* Whether `other` covers the first element that `write` has when `index` is `neighbour`. */
static bool meets_at(const Survey *s, const Access *write, const Access *other, Node *index,
                     Node *neighbour) {
    for (size_t axis = 0; axis < s->rank; axis++) {
        Node *position = first_position(s, write, axis);
        if (!position) return false;
        position = index_simplify(s->cx, ir_replace(s->cx, position, index, neighbour));
        if (!covers(s, other, axis, position)) return false;
    }
    return true;
}

static bool meet(const Survey *s, const Access *write, const Access *other, Node *index) {
    Context *cx = s->cx;
    if (write->kind == ACCESS_READ || write->is_conditional || other->is_conditional) return false;
    if (write->kind == ACCESS_SUM && other->kind == ACCESS_SUM) return false;
    return meets_at(s, write, other, index, index_add(cx, index, range_step(index))) ||
           meets_at(s, write, other, index, index_sub(cx, index, range_step(index)));
}

static _Noreturn void reject_breach(Checker *c, const Access *write, const Access *other,
                                    const Node *index, const Binding *binding) {
    const char *name = binding->name;
    const char *advice = "; only += and -= may share them";
    Loc loop = c->place;
    locate(c, other->loc);
    if (write != other) note(c, write->loc, "the other write is here");
    if (loop.source != other->loc.source || loop.line != other->loc.line)
        note(c, loop, "the parallel for is here");
    if (write == other && binding->is_cell)
        reject(c, "every iteration of the parallel for writes '%s'; only += and -= may share it",
               name);
    if (write == other)
        reject(c, "every '%s' of the parallel for writes the same elements of '%s'%s", index->text,
               name, advice);
    reject(c, "this %s %s'%s' that another '%s' of the parallel for writes",
           other->kind == ACCESS_READ ? "reads" : "writes",
           binding->is_cell ? "the " : "elements of ", name, index->text);
}

static void reject_provable_breach(Checker *c, const Survey *s, const Binding *binding) {
    for (size_t which = 0; which < s->indices.count; which++) {
        Node *index = s->indices.items[which];
        if (separates(s, s->accesses, which, true)) continue;
        for (size_t i = 0, tried = 0; i < s->accesses.count && tried < MAX_WRITES_TRIED; i++) {
            const Access *write = &s->accesses.items[i];
            tried += write->kind != ACCESS_READ;
            if (meet(s, write, write, index)) reject_breach(c, write, write, index, binding);
            for (size_t k = 0; k < s->accesses.count && k < MAX_ACCESSES_COMPARED; k++)
                if (meet(s, write, &s->accesses.items[k], index))
                    reject_breach(c, write, &s->accesses.items[k], index, binding);
        }
    }
}

/* A bound on all the accesses along an axis that can be worked out before the loop, or null. */
static Node *bound_on_axis(const Survey *s, size_t axis, bool is_upper) {
    Context *cx = s->cx;
    Nodes all = other_indices(s, s->indices.count, false);
    Node *bound = NULL;
    for (size_t i = 0; i < s->accesses.count; i++) {
        const Access *access = &s->accesses.items[i];
        Node *own = is_upper ? index_upper_bound(cx, access->last[axis], all)
                             : index_lower_bound(cx, access->first[axis], all);
        if (!own || !is_fixed(s, own, all) || ir_contains(cx, own, OP_AT) ||
            index_may_wrap(cx, own))
            return NULL;
        bound = !bound ? own : is_upper ? index_max(cx, bound, own) : index_min(cx, bound, own);
    }
    return bound;
}

Use judge_use(Checker *c, Node *loop, size_t carry, const Binding *binding) {
    Survey s = survey_loop(c, loop, carry);
    if (are_apart(&s, s.accesses)) return (Use){.kind = USE_APART};
    Accesses sums = {0};
    for (size_t i = 0; i < s.accesses.count; i++)
        if (s.accesses.items[i].kind == ACCESS_SUM)
            LIST_PUSH(&c->cx->arena, &sums, s.accesses.items[i]);
    if (sums.count < s.accesses.count) {
        reject_provable_breach(c, &s, binding);
        return (Use){.kind = are_apart(&s, sums) ? USE_UNDECIDED : USE_SUMS_AND_MORE};
    }
    Use use = {.kind = USE_SUMS};
    for (size_t i = 0; i < s.indices.count; i++)
        use.separating |= (uint64_t)separates(&s, sums, i, false) << i;
    for (size_t axis = 0; axis < s.rank; axis++) {
        use.first[axis] = bound_on_axis(&s, axis, false);
        use.last[axis] = bound_on_axis(&s, axis, true);
    }
    return use;
}

Node *parallel_if_apart(Checker *c, Node *loop) {
    if (c->kernel) return loop; /* where it would mean a share */
    if (ir_run_length(loop, 0, OP_CARRY) != 1 || !is_tensor(loop->args[0]->args[0])) return loop;
    Survey s = survey_loop(c, loop, 0);
    if (s.has_effects || !are_apart(&s, s.accesses)) return loop;
    return ir_make(c->cx, (Head){.op = OP_PARALLEL}, loop->args, loop->count);
}
