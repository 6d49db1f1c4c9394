/*   before: (write y (origin m 0) (map i j (mul (at x (add m i) j) (at w j))))
 *   after:  load x_in = (map i j (at x (add m i) j));  load w_in = (map j (at w j))
 *           store y_out = (map i j (mul (at x_in i j) (at w_in j))), to y at (origin m 0)
 * A load stands outside every loop that does not change it, and serves all that read the same. */
#include "backends/tensix/place/loads.h"
#include "compiler/passes/analysis.h"

/* The turns that a loop is taken to make if nothing bounds it. */
enum { LIKELY_TRIPS = 16 };

static unsigned follows_of(const Scheduler *s, Node *node) {
    Nodes variables = ir_free_variables(s->cx, node);
    unsigned follows = 0;
    for (size_t i = 0; i < variables.count; i++)
        follows |= (unsigned)map_count(&s->follows, variables.items[i]);
    return follows;
}

static bool can_leave(const Scheduler *s, const Scope *scope, const Transfer *load) {
    Context *cx = s->cx;
    Node *statement = scope->statement ? scope->statement : s->region->loop;
    Nodes indices = statement->op == OP_IF ? (Nodes){0} : ir_indices(cx, statement);
    bool always_runs = statement->op != OP_IF && !ir_contains(cx, statement, OP_CHECK);
    for (size_t i = 0; i < indices.count; i++)
        always_runs &=
            index_proves_lt(cx, range_first(indices.items[i]), range_end(indices.items[i]));
    for (size_t i = 0; i < load->maps.count; i++) {
        Node *map = load->maps.items[i];
        if (!load->is_constant || ir_mentions_any(cx, map, s->carried) ||
            (scope->statement && ir_mentions_any(cx, map, indices)) ||
            (!always_runs && !reads_in_range(cx, map)))
            return false;
    }
    return statement->op != OP_IF;
}

static void add_transfer(Scheduler *s, Scope *scope, Transfer *transfer) {
    Context *cx = s->cx;
    transfer->runs = scope->runs;
    transfer->burst = scope->outer && scope->outer->outer ? scope->runs / scope->outer->runs : 1;
    transfer->follows = scope->follows;
    for (size_t i = 0; i < transfer->maps.count; i++)
        transfer->follows |= follows_of(s, transfer->maps.items[i]);
    LIST_PUSH(&cx->arena, &s->schedule->transfers, transfer);
    LIST_PUSH(&cx->arena, &scope->steps, (Step){.transfer = transfer, .runs = scope->runs});
}

/* A vector comes before the loop that precedes its use, whose last turn can then use it. */
static void place_load(Scheduler *s, Transfer *load) {
    Scope *scope = s->scope;
    while (scope->outer && can_leave(s, scope, load)) scope = scope->outer;
    add_transfer(s, scope, load);
    bool is_free = load->is_constant && !ir_mentions_any(s->cx, load->maps.items[0], s->carried);
    load->is_hoistable = !scope->outer && can_leave(s, scope, load);
    Step *last = &scope->steps.items[scope->steps.count - 1];
    const Node *before = scope->steps.count > 1 ? last[-1].statement : NULL;
    if (scope != s->scope || !is_free || rank_of(load->block) > 1 || !before ||
        before->op != OP_FOR || ir_contains(s->cx, last[-1].statement, OP_CHECK))
        return;
    Step loop = last[-1];
    last[-1] = *last;
    *last = loop;
}

static Node *with_loads(Scheduler *s, Node *value) {
    value = extract_loads(s, value);
    for (size_t i = 0; i < s->fresh.count; i++) place_load(s, s->fresh.items[i]);
    return value;
}

/* Whether the reader had better hand the block straight to the writer. */
static bool bypasses_compute(const Scheduler *s, Node *element, Nodes axes) {
    Context *cx = s->cx;
    if (!is_for_mover(s, element)) return false;
    if (!is_computed_on(element_of(element)) || element_of(element) == TYPE_BOOL) return true;
    if (!is_copy(cx, element)) return false;
    Nodes reads = ir_collect(cx, element, OP_AT);
    for (size_t i = 0; i < reads.count; i++) {
        Node *at = reads.items[i];
        bool runs_along = at->count > 1 && ir_mentions(cx, ir_last(at), axes.items[axes.count - 1]);
        if (element_of(at) != element_of(element) ||
            (!runs_along && !is_unit(axes.items[axes.count - 1])))
            return false;
    }
    return !element_is_block_float(element_of(element)) || element->op == OP_AT;
}

static void add_store(Scheduler *s, Node *write) {
    Context *cx = s->cx;
    Node *map = write->args[2];
    Node *element = ir_last(map);
    Element stored = element_of(map);
    Nodes axes = moving_indices(cx, map);
    if (!axes.count || (axes.count == 1 && axes.items[0] != map->args[map->count - 2]->args[0]))
        nodes_push(cx, &axes, ir_index_variable(cx, "one", ir_index(cx, 1)));
    if (reads_local(s, write->args[1]) || reads_local(s, IR(cx, OP_EMPTY, map->type)))
        obstruct(cx, &s->schedule->obstacle,
                 "write '%s' where a tile says: only the movers index, and they see only DRAM",
                 write->args[0]->text);
    bool is_direct = bypasses_compute(s, element, axes);
    if (!is_direct && !is_computed_on(stored)) {
        if (element->op == OP_CAST && element_is_float(element_of(element->args[1])))
            element = element->args[1];
        element = ir_cast(cx, TYPE_F32, element);
    }
    Node *block = block_variable(s, write->args[0]->text, element_of(element), axes);
    Transfer *transfer = new_transfer(s, block);
    Node *value = ir_map(cx, axes.items, axes.count, element);
    if (is_direct)
        nodes_push(cx, &transfer->maps, value);
    else
        transfer->value = with_loads(s, value);
    Node *drained = ir_with_body(cx, map, ir_cast(cx, stored, read_block(cx, block, axes)));
    transfer->write = IR(cx, OP_WRITE, write->args[0], write->args[1], drained);
    add_transfer(s, s->scope, transfer);
}

static double likely_trips(Context *cx, Node *index) {
    Node *trips = index_trip_count(cx, index);
    int64_t most = bound_of(cx, trips);
    if (most == UNBOUNDED) return LIKELY_TRIPS;
    return trips->op == OP_CONSTANT ? (double)most : (double)(most + 1) / 2;
}

static void add_steps(Scheduler *s, Node *const *statements, size_t count);

static void add_compound(Scheduler *s, Node *statement) {
    Context *cx = s->cx;
    size_t carries = ir_run_length(statement, 0, OP_CARRY);
    for (size_t i = 0; i < carries; i++) {
        Node *variable = statement->args[i]->args[0];
        if (is_tensor(variable)) continue;
        nodes_push(cx, &s->carried, variable);
        map_add(cx, &s->follows, variable, UINT32_MAX);
    }
    Node *control = statement->args[carries];
    unsigned follows = follows_of(s, control);
    double runs = s->scope->runs;
    if (statement->op == OP_FOR) {
        if (reads_data(cx, control))
            obstruct(cx, &s->schedule->obstacle,
                     "take a length from a tensor unless some tensor's size bounds it");
        if (!map_count(&s->follows, control->args[0]))
            map_add(cx, &s->follows, control->args[0], follows);
        s->schedule->uneven |= follows_of(s, index_trip_count(cx, control->args[0]));
        runs *= likely_trips(cx, control->args[0]);
    }
    Step step = {.statement = statement, .runs = s->scope->runs};
    for (size_t i = carries + 1; i < statement->count; i++) {
        Scope scope = {s->scope, statement, {0}, runs, s->scope->follows | follows};
        s->scope = &scope;
        add_steps(s, statement->args[i]->args, statement->args[i]->count);
        s->scope = scope.outer;
        step.blocks[i - carries - 1] = scope.steps;
    }
    LIST_PUSH(&cx->arena, &s->scope->steps, step);
}

static void add_steps(Scheduler *s, Node *const *statements, size_t count) {
    Context *cx = s->cx;
    for (size_t i = 0; i < count && !s->schedule->obstacle.text; i++) {
        Node *statement = statements[i];
        if (statement->loc.source) cx->here = statement->loc;
        if (statement->op == OP_WRITE) {
            add_store(s, statement);
        } else if (statement->op == OP_FOR || statement->op == OP_IF) {
            add_compound(s, statement);
        } else if (statement->op != OP_YIELD) {
            if (statement->op == OP_LET)
                statement = ir_with_body(cx, statement, with_loads(s, statement->args[1]));
            else if (reads_local(s, statement) || ir_contains(cx, statement, OP_REDUCE))
                obstruct(
                    cx, &s->schedule->obstacle,
                    "check what a tile computes: only the movers report, and they see only DRAM");
            LIST_PUSH(&cx->arena, &s->scope->steps,
                      (Step){.statement = statement, .runs = s->scope->runs});
        }
    }
}

Schedule schedule_of(Context *cx, Region *region, Nodes statements) {
    Schedule schedule = {.region = region};
    Scope scope = {.runs = 1};
    Scheduler s = {.cx = cx, .schedule = &schedule, .region = region, .scope = &scope};
    for (size_t i = 0; i < region->indices.count; i++)
        map_add(cx, &s.follows, region->indices.items[i], 1U << (i < 31 ? i : 31));
    add_steps(&s, statements.items, statements.count);
    schedule.steps = scope.steps;
    return schedule;
}
