/*   before: (write y (origin m 0) (map i j (mul (at x (add m i) j) (at w j))))
 *   after:  load x_in = (map i j (at x (add m i) j));  load w_in = (map j (at w j))
 *           store y_out = (map i j (mul (at x_in i j) (at w_in j))), to y at (origin m 0)
 * A load stands outside every loop that does not change it, and serves all that read the same. */
#include "backends/tensix/schedule.h"

#include "compiler/passes/analysis.h"
#include "compiler/passes/contraction.h"

/* Past this many loads for one statement, those of one shape share a queue. */
enum { MOST_APART = 8 };
/* The turns that a loop is taken to make if nothing bounds it. */
enum { LIKELY_TRIPS = 16 };

typedef struct Scope {
    struct Scope *outer;
    Node *statement; /* the loop or the `if`; null for the iteration */
    Steps steps;
    double runs;
    unsigned follows;
} Scope;

typedef struct {
    Context *cx;
    Schedule *schedule;
    Region *region;
    Scope *scope;
    NodeMap follows;              /* of loop indices and carried integers */
    Nodes carried;                /* those integers */
    Nodes canonical[TL_MAX_RANK]; /* the indices that loads use, so that equal ones look equal */
    Nodes bound;                  /* by the statement's map and reductions */
    LIST(Transfer *) fresh;       /* its loads that are not placed yet */
} Scheduler;

static unsigned follows_of(const Scheduler *s, Node *node) {
    Nodes variables = ir_free_variables(s->cx, node);
    unsigned follows = 0;
    for (size_t i = 0; i < variables.count; i++)
        follows |= (unsigned)map_count(&s->follows, variables.items[i]);
    return follows;
}

static bool reads_local(const Scheduler *s, Node *node) {
    return reads_any(s->cx, node, &s->region->locals);
}

static bool is_for_mover(const Scheduler *s, Node *node) {
    return is_integer_work(s->cx, node) && !reads_local(s, node);
}

static bool is_affine(const Scheduler *s, Node *value) {
    if (!is_index(value)) return !ir_mentions_any(s->cx, value, s->bound);
    for (size_t i = 0; i < s->bound.count; i++) {
        const Node *stride = index_stride(s->cx, value, s->bound.items[i]);
        if (!stride || stride->op != OP_CONSTANT) return false;
    }
    return true;
}

/* Whether a mover makes a block of this for compute. */
static bool is_load(const Scheduler *s, Node *node) {
    Context *cx = s->cx;
    Op op = node->op;
    if (!node->type || is_tensor(node) || !is_computed_on(element_of(node))) return false;
    if (op == OP_AT || op == OP_BRANCH)
        return reads_data(cx, node) && is_copy(cx, node) && !reads_local(s, node);
    bool converts =
        op == OP_BITCAST || (op == OP_CAST && !is_computed_on(element_of(node->args[1])));
    bool compares = op >= OP_EQ && op <= OP_GE && element_is_integer(element_of(node->args[0]));
    if ((!converts && !compares) || !is_for_mover(s, node)) return false;
    if (reads_data(cx, node)) return true;
    return converts ? ir_mentions_any(cx, node, s->bound)
                    : !is_affine(s, node->args[0]) || !is_affine(s, node->args[1]);
}

/* The last axis of the access that the index moves, from 1; then the longer goes last. */
static int64_t order_of(Context *cx, const Node *at, const Node *index) {
    size_t axis = at ? at->count - 1 : 0;
    while (axis > 0 && !ir_mentions(cx, at->args[axis], index)) axis--;
    return at ? (int64_t)axis * UNBOUNDED + extent_bound(cx, index) : index->id;
}

/* The block's axes: in the order that they have in DRAM, where a column stays a column. */
static Nodes axes_of(const Scheduler *s, Node *element) {
    Context *cx = s->cx;
    Nodes reads = ir_collect(cx, element, OP_AT);
    const Node *at = reads.count ? reads.items[0] : NULL;
    Nodes axes = used_among(cx, element, s->bound);
    for (size_t i = 1; i < axes.count; i++) {
        for (size_t k = i;
             k && order_of(cx, at, axes.items[k]) < order_of(cx, at, axes.items[k - 1]); k--) {
            Node *index = axes.items[k];
            axes.items[k] = axes.items[k - 1];
            axes.items[k - 1] = index;
        }
    }
    bool is_column =
        axes.count == 1 && at && at->count > 2 && !ir_mentions(cx, ir_last(at), axes.items[0]);
    if (is_column || !axes.count)
        nodes_push(cx, &axes, ir_index_variable(cx, "one", ir_index(cx, 1)));
    return axes;
}

static Node *canonical_index(Scheduler *s, size_t axis, const Node *like) {
    Nodes *known = &s->canonical[axis];
    Node *end = index_max(s->cx, range_end(like), ir_index(s->cx, 0));
    for (size_t i = 0; i < known->count; i++)
        if (range_end(known->items[i]) == end) return known->items[i];
    nodes_push(s->cx, known, ir_index_variable(s->cx, like->text, end));
    return known->items[known->count - 1];
}

static Node *block_variable(Scheduler *s, const char *name, Element element, Nodes axes) {
    Context *cx = s->cx;
    Nodes sizes = {0};
    for (size_t i = 0; i < axes.count; i++) {
        int64_t size = extent_bound(cx, axes.items[i]);
        if (size == UNBOUNDED)
            obstruct(cx, &s->schedule->obstacle,
                     "size a block of '%s' at run time: L1 is laid out when compiling", name);
        nodes_push(cx, &sizes, ir_index(cx, size ? size : 1));
    }
    return ir_variable(cx, name, type_tensor(cx, element, sizes.items, sizes.count));
}

static Node *read_block(Context *cx, Node *block, Nodes axes) {
    Nodes subscripts = {0};
    for (size_t i = 0; i < axes.count; i++)
        nodes_push(cx, &subscripts, is_unit(axes.items[i]) ? ir_index(cx, 0) : axes.items[i]);
    return ir_at(cx, block, subscripts.items);
}

static Transfer *new_transfer(Scheduler *s, Node *block) {
    Transfer *transfer = arena_alloc(&s->cx->arena, sizeof *transfer);
    *transfer = (Transfer){.block = block, .loc = s->cx->here};
    return transfer;
}

static bool is_load_of(const Transfer *transfer, const Node *map) {
    const Node *own =
        transfer && !transfer->write && transfer->maps.count == 1 ? transfer->maps.items[0] : NULL;
    return own && own->type == map->type && ir_last(own) == ir_last(map);
}

static Transfer *earlier_load(const Scheduler *s, const Node *map) {
    for (size_t i = 0; i < s->fresh.count; i++)
        if (is_load_of(s->fresh.items[i], map)) return s->fresh.items[i];
    /* What the launch writes stays the same only up to the next write. */
    for (size_t i = s->scope->steps.count; i--;) {
        const Step *step = &s->scope->steps.items[i];
        if (step->transfer ? step->transfer->write != NULL
                           : ir_contains(s->cx, step->statement, OP_WRITE))
            break;
        if (is_load_of(step->transfer, map)) return step->transfer;
    }
    for (const Scope *scope = s->scope; scope; scope = scope->outer) {
        for (size_t i = scope->steps.count; i--;) {
            const Step *step = &scope->steps.items[i];
            if (step->transfer && is_load_of(step->transfer, map) && step->transfer->is_constant)
                return step->transfer;
        }
    }
    return NULL;
}

/* A reshape divides its subscript. A block that lies within one quotient is still a box. */
static Node *within_quotient(Rewriter *r, Node *node) {
    Context *cx = r->cx;
    const Scheduler *s = r->state;
    if ((node->op != OP_DIV && node->op != OP_MOD) || !is_index(node) ||
        node->args[1]->op != OP_CONSTANT || node->args[1]->value.i <= 0)
        return node;
    Nodes used = used_among(cx, node, s->bound);
    if (used.count != 1) return node;
    int64_t divisor = node->args[1]->value.i;
    int64_t span = tiles_along(extent_bound(cx, used.items[0])) * TILE_SIDE;
    Node *start = index_sub(cx, node->args[0], used.items[0]);
    if (!span || divisor % span || ir_mentions(cx, start, used.items[0]) ||
        !index_is_multiple(cx, start, span))
        return node;
    if (node->op == OP_DIV) return index_div(cx, start, node->args[1]);
    Node *blocks = index_div(cx, start, ir_index(cx, span));
    Node *offset = index_scale(cx, index_mod(cx, blocks, ir_index(cx, divisor / span)), span);
    return index_add(cx, offset, used.items[0]);
}

static Node *load(Scheduler *s, Node *element) {
    Context *cx = s->cx;
    element = rewrite(&(Rewriter){.cx = cx, .after = within_quotient, .state = s}, element);
    Nodes axes = axes_of(s, element);
    if (axes.count > TL_MAX_RANK) {
        obstruct(cx, &s->schedule->obstacle, "read along more than %d axes at once", TL_MAX_RANK);
        return element;
    }
    Nodes indices = {0};
    for (size_t i = 0; i < axes.count; i++)
        nodes_push(cx, &indices, canonical_index(s, i, axes.items[i]));
    Node *map = ir_map(cx, indices.items, indices.count,
                       ir_substitute(cx, element, axes.items, indices.items, axes.count));
    Transfer *transfer = earlier_load(s, map);
    if (!transfer) {
        Nodes reads = ir_collect(cx, element, OP_AT);
        const char *name = reads.count ? reads.items[0]->args[0]->text : "index";
        transfer = new_transfer(s, block_variable(s, name, element_of(element), axes));
        nodes_push(cx, &transfer->maps, map);
        transfer->is_constant = !reads_any(cx, map, &s->region->written);
        LIST_PUSH(&cx->arena, &s->fresh, transfer);
    }
    return read_block(cx, transfer->block, axes);
}

/* A short block lies over zeros. */
static bool is_zero_past(const Scheduler *s, Node *value, const Node *index) {
    value = without_widening(value);
    return is_load(s, value) && ir_mentions(s->cx, value, index);
}

static Node *masked(Context *cx, Node *value, Node *index, Node *otherwise) {
    return IR(cx, OP_SELECT, IR(cx, OP_LT, index, range_end(index)), value, otherwise);
}

/* Padding may be NaN, so each side of a matmul has to be zero there. */
static Node *without_padding(const Scheduler *s, Node *reduction, Node *index) {
    Context *cx = s->cx;
    Node *term = ir_last(reduction);
    Node *identity = identity_of(cx, reduction);
    if (reduction->value.i != OP_ADD) return masked(cx, term, index, identity);
    if (is_zero_past(s, term, index)) return term;
    Nodes around = used_among(cx, reduction, s->bound);
    Nodes free = ir_free_variables(cx, reduction);
    Nodes outer = {0};
    for (size_t i = 0; i < around.count; i++)
        for (size_t k = 0; k < free.count; k++)
            if (free.items[k] == around.items[i]) nodes_push(cx, &outer, free.items[k]);
    Contraction product = {0};
    if (!match_contraction(cx, reduction, outer, &product))
        return masked(cx, term, index, identity);
    Node *sides[] = {product.left, product.right};
    bool is_zero[] = {is_zero_past(s, sides[0], index), is_zero_past(s, sides[1], index)};
    if (is_zero[0] && is_zero[1]) return term;
    if (!product.row && !product.column) return masked(cx, term, index, identity);
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        if (!is_zero[i]) sides[i] = masked(cx, sides[i], index, identity);
    return IR(cx, OP_MUL, sides[0], sides[1]);
}

static Node *extract_load(Rewriter *r, Node *node) {
    Scheduler *s = r->state;
    Context *cx = s->cx;
    if (node->op == OP_OVER) {
        if (extent_bound(cx, node->args[0]) == UNBOUNDED)
            obstruct(cx, &s->schedule->obstacle,
                     "size a tile at run time: L1 is laid out when compiling");
        return node;
    }
    if (is_load(s, node)) return load(s, node);
    if (node->type && element_of(node) == TYPE_F64 && node->op != OP_CONSTANT)
        obstruct(cx, &s->schedule->obstacle, "compute tiles of f64: DST holds 32 bits");
    if (node->op == OP_REDUCE) {
        for (size_t i = 0; i + 1 < node->count; i++)
            if (range_end(node->args[i]->args[0])->op != OP_CONSTANT)
                node = ir_with_body(cx, node, without_padding(s, node, node->args[i]->args[0]));
        return rewrite_operands(r, node);
    }
    if (node->op != OP_AT) return NULL;
    bool is_picked = false;
    for (size_t i = 1; i < node->count; i++) is_picked |= reads_data(cx, node->args[i]);
    if (is_picked && reads_local(s, node))
        obstruct(cx, &s->schedule->obstacle,
                 "index '%s' by data within a tile: only the movers index, and only DRAM",
                 node->args[0]->text);
    else if (!map_count(&s->region->locals, node->args[0]))
        obstruct(cx, &s->schedule->obstacle, "compute on tiles of %s, such as '%s'",
                 element_name(element_of(node)), node->args[0]->text);
    return node;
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
            (!always_runs && !is_safe_anywhere(cx, map)))
            return false;
    }
    return statement->op != OP_IF;
}

static void add_transfer(Scheduler *s, Scope *scope, Transfer *transfer) {
    Context *cx = s->cx;
    transfer->runs = scope->runs;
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

static Node *read_stack(Rewriter *r, Node *at) {
    const Node *layer = at->op == OP_AT ? map_get(r->state, at->args[0]) : NULL;
    if (!layer) return at;
    Nodes operands = operands_of(r->cx, layer);
    for (size_t i = 1; i < at->count; i++)
        operands.items[layer->count - at->count + i] = at->args[i];
    return ir_list(r->cx, OP_AT, operands);
}

/* Makes the fresh loads of each type the layers of one block. */
static Node *stack_loads(Scheduler *s, Node *value) {
    Context *cx = s->cx;
    NodeMap layers = {0};
    size_t kept = 0;
    for (size_t i = 0; i < s->fresh.count; i++) {
        Transfer *first = s->fresh.items[i];
        if (map_get(&layers, first->block)) continue;
        s->fresh.items[kept++] = first;
        Nodes blocks = {0};
        nodes_push(cx, &blocks, first->block);
        for (size_t k = i + 1; k < s->fresh.count && rank_of(first->block) <= 2; k++) {
            const Transfer *other = s->fresh.items[k];
            if (other->block->type != first->block->type) continue;
            nodes_push(cx, &blocks, other->block);
            nodes_push(cx, &first->maps, other->maps.items[0]);
            first->is_constant &= other->is_constant;
        }
        if (blocks.count == 1) continue;
        size_t rank = rank_of(first->block);
        Node *zero = ir_index(cx, 0);
        Node *sizes[] = {ir_index(cx, (int64_t)blocks.count),
                         rank == 2 ? size_of(first->block, 0) : ir_index(cx, 1),
                         size_of(first->block, rank - 1)};
        first->block = ir_variable(cx, first->block->text,
                                   type_tensor(cx, element_of(first->block), sizes, 3));
        for (size_t k = 0; k < blocks.count; k++)
            map_put(cx, &layers, blocks.items[k],
                    IR(cx, OP_AT, first->block, ir_index(cx, (int64_t)k), zero, zero));
    }
    s->fresh.count = kept;
    return rewrite(&(Rewriter){.cx = cx, .after = read_stack, .state = &layers}, value);
}

/* The value, reading blocks in the place of DRAM. */
static Node *with_loads(Scheduler *s, Node *value) {
    Context *cx = s->cx;
    s->bound = ir_collect(cx, value, OP_OVER);
    size_t distinct = 0;
    NodeMap seen = {0};
    for (size_t i = 0; i < s->bound.count; i++)
        if (map_add(cx, &seen, s->bound.items[i]->args[0], 1) == 1)
            s->bound.items[distinct++] = s->bound.items[i]->args[0];
    s->bound.count = distinct;
    s->fresh.count = 0;
    value = rewrite(&(Rewriter){.cx = cx, .before = extract_load, .state = s}, value);
    if (s->fresh.count > MOST_APART) value = stack_loads(s, value);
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
