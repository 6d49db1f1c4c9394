/* maps.c: the map of a `fill` or a `write`, in the largest pieces that it has. A choice by
 * position cuts the box in two; a part is then one value, a copy, rows of those, or elements. What
 * cannot go straight to its place is first made in a spare tile. */
#include "backends/tensix/mover/mover.h"
#include "backends/tensix/statements.h"

enum { ROWS, COLUMNS, MOST_CUTS = 12 };

/* Part of a map's last two axes. Element (0, 0) of the map belongs at `origin`. */
typedef struct {
    Spot origin;
    Node *index[2], *first[2], *end[2];
    Node *element;
    bool is_corner;
    int *cuts_left;
    bool *has_overrun; /* for a fill that can clear what lies past the map afterwards */
} Region;

static void store_region(Mover *m, Region region, Nodes *out);

static Node *extent(Context *cx, const Region *region, int axis) {
    return index_sub(cx, region->end[axis], region->first[axis]);
}
static bool is_single(Context *cx, const Region *region, int axis) {
    return is_integer_constant(extent(cx, region, axis), 1);
}
static bool varies(Context *cx, Node *value, const Region *region, int axis) {
    return ir_mentions(cx, value, region->index[axis]);
}

static Spot start_of(Context *cx, const Region *region) {
    Spot spot = region->origin;
    spot.row = index_add(cx, spot.row, region->first[ROWS]);
    spot.column = index_add(cx, spot.column, region->first[COLUMNS]);
    return spot;
}

static Region narrowed(Context *cx, Region region, int axis, Node *first, Node *end) {
    region.first[axis] = index_simplify(cx, first);
    region.end[axis] = index_simplify(cx, end);
    region.is_corner = false;
    if (is_single(cx, &region, axis))
        region.element = ir_replace(cx, region.element, region.index[axis], region.first[axis]);
    return region;
}

/* Choices. */

static bool is_choice(const Node *value) {
    return value->op == OP_SELECT || value->op == OP_BRANCH;
}

/* With a choice outermost, if it has one under its casts; a condition counts as one. */
static Node *choice_first(Context *cx, Node *value) {
    if (value->op >= OP_EQ && value->op <= OP_GE && is_index(value->args[0]))
        return IR(cx, OP_SELECT, value, ir_number(cx, TYPE_BOOL, 1), ir_number(cx, TYPE_BOOL, 0));
    if (value->op != OP_CAST) return value;
    Node *inner = choice_first(cx, value->args[1]);
    if (!is_choice(inner)) return value;
    Node *taken = ir_cast(cx, element_of(value), inner->args[1]);
    return IR(cx, OP_BRANCH, inner->args[0], taken, ir_cast(cx, element_of(value), inner->args[2]));
}

/* The same choice, by the first comparison of its condition. */
static Node *by_one_test(Context *cx, Node *choice) {
    Node *test = choice->args[0];
    Node *yes = choice->args[1];
    Node *no = choice->args[2];
    Node *simpler = NULL;
    if (test->op == OP_NOT) simpler = IR(cx, OP_BRANCH, test->args[0], no, yes);
    if (test->op == OP_AND || (test->op == OP_BRANCH && is_integer_constant(test->args[2], 0)))
        simpler = IR(cx, OP_BRANCH, test->args[0], IR(cx, OP_BRANCH, test->args[1], yes, no), no);
    if (test->op == OP_OR || (test->op == OP_BRANCH && is_integer_constant(test->args[1], 1)))
        simpler = IR(cx, OP_BRANCH, test->args[0], yes, IR(cx, OP_BRANCH, ir_last(test), yes, no));
    if (!simpler) return choice;
    return is_choice(simpler) ? by_one_test(cx, simpler) : simpler;
}

/* Where along this axis the test changes, or null. `holds_before` says which way. */
static Node *threshold(Context *cx, Node *test, const Region *region, int axis,
                       bool *holds_before) {
    if (test->op < OP_LT || test->op > OP_GE || !is_index(test->args[0])) return NULL;
    bool is_greater = test->op == OP_GT || test->op == OP_GE;
    /* The test is `excess < 0`. */
    Node *excess = index_sub(cx, index_sealed(cx, test->args[is_greater]),
                             index_sealed(cx, test->args[!is_greater]));
    if (test->op == OP_LE || test->op == OP_GE) excess = index_offset(cx, excess, -1);
    Node *stride = index_stride(cx, excess, region->index[axis]);
    if (!stride || stride->op != OP_CONSTANT || stride->value.i == 0 ||
        varies(cx, excess, region, !axis))
        return NULL;
    Node *rest = index_sub(cx, excess, index_mul(cx, stride, region->index[axis]));
    *holds_before = stride->value.i > 0;
    if (*holds_before) return index_ceil_div(cx, index_scale(cx, rest, -1), stride);
    return index_offset(cx, index_div(cx, rest, index_scale(cx, stride, -1)), 1);
}

static bool store_choice(Mover *m, Region region, Nodes *out) {
    Context *cx = m->cx;
    Node *choice = choice_first(cx, region.element);
    if (is_choice(choice)) choice = by_one_test(cx, choice);
    if (!is_choice(choice) || *region.cuts_left == 0) return false;
    Node *test = choice->args[0];
    if (!varies(cx, test, &region, ROWS) && !varies(cx, test, &region, COLUMNS)) {
        --*region.cuts_left;
        Nodes sides[2] = {0};
        for (size_t side = 0; side < 2; side++) {
            region.element = choice->args[1 + side];
            store_region(m, region, &sides[side]);
        }
        add_if(cx, out, test, sides[0], sides[1]);
        return true;
    }
    int axis = varies(cx, test, &region, COLUMNS) ? COLUMNS : ROWS;
    bool holds_before = false;
    Node *cut = threshold(cx, test, &region, axis, &holds_before);
    if (!cut) return false;
    --*region.cuts_left;
    cut = index_max(cx, region.first[axis], index_min(cx, cut, region.end[axis]));
    cut = ir_name(cx, out, axis == ROWS ? "cut_row" : "cut_column", cut);
    region.element = choice->args[holds_before ? 1 : 2];
    store_region(m, narrowed(cx, region, axis, region.first[axis], cut), out);
    region.element = choice->args[holds_before ? 2 : 1];
    store_region(m, narrowed(cx, region, axis, cut, region.end[axis]), out);
    return true;
}

/* Copies. */

/* The `at` that the value is, or is one conversion of. Else null. */
static Node *source_of(Node *value) {
    if (value->op == OP_CAST) value = value->args[1];
    if (value->op == OP_CAST && element_of(value) == TYPE_F32 &&
        element_is_narrow_float(element_of(value->args[1])))
        value = value->args[1];
    return value->op == OP_AT ? value : NULL;
}

/* Whether this axis runs along the subscript that is `back` from the last, and no other. */
static bool runs_along(Context *cx, const Region *region, int axis, Node *at, size_t back) {
    if (is_single(cx, region, axis)) return true;
    if (back + 1 >= at->count) return false;
    for (size_t i = 1; i < at->count; i++) {
        Node *stride = index_stride(cx, at->args[i], region->index[axis]);
        if (!stride || !is_integer_constant(stride, i + back + 1 == at->count)) return false;
    }
    return true;
}

static Node *with_reads_named(Context *cx, Node *index, Nodes *out) {
    if (ir_contains(cx, index, OP_BRANCH)) return ir_name(cx, out, "source", index);
    Nodes reads = ir_collect(cx, index, OP_AT);
    for (size_t i = 0; i < reads.count; i++) {
        const char *name = arena_format(&cx->arena, "%s_element", reads.items[i]->args[0]->text);
        index = ir_replace(cx, index, reads.items[i], ir_let(cx, out, name, reads.items[i]));
    }
    return index_simplify(cx, index);
}

static bool store_copy(Mover *m, Region region, Nodes *out) {
    Context *cx = m->cx;
    Node *at = source_of(region.element);
    if (!at) return false;
    bool is_box = runs_along(cx, &region, ROWS, at, 1) && runs_along(cx, &region, COLUMNS, at, 0);
    if (!is_box &&
        !(runs_along(cx, &region, ROWS, at, 0) && runs_along(cx, &region, COLUMNS, at, 1)))
        return false;
    at = ir_substitute(cx, at, region.index, region.first, 2);
    Copy copy = {spot_at(cx, at->args[0], at->args + 1), start_of(cx, &region),
                 extent(cx, &region, ROWS), extent(cx, &region, COLUMNS), region.is_corner};
    if (!can_copy(m, copy)) return false;
    if (!is_box) return is_block(m, copy.to.memory) && add_transposing_copy(m, copy, out);
    if (!ir_contains(cx, copy.from.row, OP_AT) && !ir_contains(cx, copy.from.column, OP_AT)) {
        if (region.has_overrun && add_wider_read(m, copy, out))
            *region.has_overrun = true;
        else
            add_copy(m, copy, out);
        return true;
    }
    /* Subscripts are read once, and only if there is something to copy. */
    Nodes statements = {0};
    copy.from.row = with_reads_named(cx, copy.from.row, &statements);
    copy.from.column = with_reads_named(cx, copy.from.column, &statements);
    add_copy(m, copy, &statements);
    Node *has_rows = is_less(cx, ir_index(cx, 0), copy.rows);
    add_if(cx, out, IR(cx, OP_AND, has_rows, is_less(cx, ir_index(cx, 0), copy.columns)),
           statements, (Nodes){0});
    return true;
}

/* Values. */

/* A store rounds by itself. */
static Node *to_store(Node *value) {
    bool rounds = value->op == OP_CAST && element_of(value) == TYPE_BF16;
    return rounds && element_of(value->args[1]) == TYPE_F32 ? value->args[1] : value;
}

static void store_one_value(Mover *m, Region region, Nodes *out) {
    Context *cx = m->cx;
    Spot to = start_of(cx, &region);
    Node *view = view_of(m, to.memory);
    Node *value = to_store(region.element);
    Node *rows = extent(cx, &region, ROWS);
    Node *columns = extent(cx, &region, COLUMNS);
    if (!is_block(m, to.memory)) {
        ADD_CALL(cx, out, "tlc::store", relay_of(m), view, to.row, to.column, value);
    } else if (is_integer_constant(rows, 1) && is_integer_constant(columns, 1)) {
        ADD_CALL(cx, out, "tlc::store", view, to.row, to.column, value);
    } else {
        Nodes fill = {0};
        ADD_CALL(cx, &fill, "tlc::fill", view, to.row, to.column, rows, columns, value);
        Node *has_rows = is_less(cx, ir_index(cx, 0), rows);
        Node *is_wanted = IR(cx, OP_AND, has_rows, is_less(cx, ir_index(cx, 0), columns));
        add_if(cx, out, ir_contains(cx, value, OP_AT) ? is_wanted : ir_number(cx, TYPE_BOOL, 1),
               fill, (Nodes){0});
    }
}

static void store_each(Mover *m, Region region, int axis, Nodes *out) {
    Context *cx = m->cx;
    Node *index = counter(cx, region.index[axis]->text, region.first[axis], region.end[axis]);
    Nodes body = {0};
    store_region(m, narrowed(cx, region, axis, index, index_offset(cx, index, 1)), &body);
    add_for(cx, out, index, body);
}

/* Whether some of a row can be done at once. */
static bool has_runs(Context *cx, const Region *region, Node *value) {
    value = choice_first(cx, value);
    if (is_choice(value))
        return has_runs(cx, region, value->args[1]) || has_runs(cx, region, value->args[2]);
    Node *at = source_of(value);
    return !varies(cx, value, region, COLUMNS) || (at && runs_along(cx, region, COLUMNS, at, 0));
}

/* Cuts the region along an axis into parts of a tile's side. Gives the index of the parts. */
static Node *by_tiles(Context *cx, Region *region, int axis) {
    Node *side = ir_index(cx, TILE_SIDE);
    Node *length = extent(cx, region, axis);
    if (index_proves_le(cx, length, side)) return ir_index(cx, 0);
    Node *part = counter(cx, axis == ROWS ? "tile_row" : "tile_column", ir_index(cx, 0),
                         index_ceil_div(cx, length, side));
    Node *skipped = index_scale(cx, part, TILE_SIDE);
    Node *first = index_add(cx, region->first[axis], skipped);
    length = index_is_multiple(cx, length, TILE_SIDE)
                 ? side
                 : index_min(cx, side, index_sub(cx, length, skipped));
    *region = narrowed(cx, *region, axis, first, index_add(cx, first, length));
    return part;
}

/* Spare tiles. */

static Region into_spare(Context *cx, Region region, Node *spare) {
    region.origin = (Spot){spare, index_scale(cx, region.first[ROWS], -1),
                           index_scale(cx, region.first[COLUMNS], -1)};
    region.element = ir_cast(cx, element_of(spare), region.element);
    region.is_corner = false;
    return region;
}

/* The region is within a tile's size. */
static void store_through_spare(Mover *m, Region region, Nodes *out) {
    Context *cx = m->cx;
    Spot to = start_of(cx, &region);
    Element element = element_of(to.memory);
    Node *zero = ir_index(cx, 0);
    Node *rows = extent(cx, &region, ROWS);
    Node *columns = extent(cx, &region, COLUMNS);
    Node *spare = spare_block(m, element_is_block_float(element) ? TYPE_F32 : element);
    store_region(m, into_spare(cx, region, spare), out);
    finish_stops(m, out);
    if (ir_contains(cx, region.element, OP_AT))
        add_call(cx, out, "noc_async_read_barrier", NULL, 0);
    if (!element_is_block_float(element))
        add_copy(m, (Copy){{spare, zero, zero}, to, rows, columns, false}, out);
    else if (is_block(m, to.memory))
        ADD_CALL(cx, out, "tlc::quantise", view_of(m, spare), view_of(m, to.memory), to.row,
                 to.column, rows, columns);
    else
        ADD_CALL(cx, out, "tlc::quantise", relay_of(m), view_of(m, spare), view_of(m, to.memory),
                 to.row, to.column, rows, columns);
    if (!is_block(m, to.memory)) add_call(cx, out, "noc_async_writes_flushed", NULL, 0);
}

static void store_tile_by_tile(Mover *m, Region region, Nodes *out) {
    Context *cx = m->cx;
    Node *memory = region.origin.memory;
    if (element_is_block_float(element_of(memory)) && !region.is_corner &&
        !is_whole_runs(cx, start_of(cx, &region), extent(cx, &region, COLUMNS))) {
        if (!has_failed(cx))
            diag_error(&cx->diagnostics, cx->here,
                       "each 16 columns of '%s' share an exponent, so tensix can only write all of "
                       "them at once: start and end at multiples of 16, or use bf16",
                       memory->text);
        return;
    }
    Node *down = by_tiles(cx, &region, ROWS);
    Node *across = by_tiles(cx, &region, COLUMNS);
    Nodes inner = {0};
    store_through_spare(m, region, &inner);
    Nodes outer = {0};
    add_for(cx, &outer, across, inner);
    add_for(cx, out, down, outer);
}

static void store_region(Mover *m, Region region, Nodes *out) {
    Context *cx = m->cx;
    for (int axis = ROWS; axis <= COLUMNS; axis++)
        if (index_proves_le(cx, region.end[axis], region.first[axis])) return;
    Node *memory = region.origin.memory;
    bool is_quantised = element_is_block_float(element_of(memory));
    bool is_element = is_single(cx, &region, ROWS) && is_single(cx, &region, COLUMNS);
    bool is_uniform =
        !varies(cx, region.element, &region, ROWS) && !varies(cx, region.element, &region, COLUMNS);
    bool fills = is_uniform && is_block(m, memory) && element_bytes(element_of(memory)) <= 4;
    if (!is_quantised && (is_element || fills)) {
        store_one_value(m, region, out);
    } else if (store_copy(m, region, out)) {
        return;
    } else if (is_quantised || !is_block(m, memory)) {
        store_tile_by_tile(m, region, out);
    } else if (!store_choice(m, region, out)) {
        /* Elements that are read one by one are taken a tile at a time, which the cache holds. */
        bool is_cached = !is_single(cx, &region, ROWS) && !has_runs(cx, &region, region.element) &&
                         ir_contains(cx, region.element, OP_AT);
        Node *across = is_cached ? by_tiles(cx, &region, COLUMNS) : ir_index(cx, 0);
        Nodes body = {0};
        store_each(m, region, is_single(cx, &region, ROWS) ? COLUMNS : ROWS, &body);
        add_for(cx, out, across, body);
    }
}

/* Whole maps. */

static bool is_zero_bits(const Node *value) {
    return value->op == OP_CONSTANT && value->value.i == 0;
}

static bool has_every_matrix(const Node *map, const Node *block) {
    for (size_t axis = 0; axis + 2 < rank_of(block); axis++)
        if (size_of(map, axis) != size_of(block, axis)) return false;
    return true;
}

static void zero_outside(Mover *m, const Region *region, const char *call, Nodes *out) {
    Context *cx = m->cx;
    Node *block = region->origin.memory;
    size_t rank = rank_of(block);
    int64_t height = TILE_SIDE * (rank > 1 ? tiles_along(size_of(block, rank - 2)->value.i) : 1);
    int64_t width = TILE_SIDE * tiles_along(size_of(block, rank - 1)->value.i);
    Node *columns = region->end[COLUMNS];
    /* No sum runs along an axis of one element, so nothing counts on the zeros past it. */
    if (size_from_end(block, 2) == 1) height = 1;
    if (is_column(block) && is_integer_constant(columns, 1)) columns = ir_index(cx, width);
    Node *rows = region->end[ROWS];
    if (*region->has_overrun && !needs_zeros(m, block, 2)) rows = ir_index(cx, height);
    if (*region->has_overrun && !needs_zeros(m, block, 1)) columns = ir_index(cx, width);
    if (!is_integer_constant(rows, height) || !is_integer_constant(columns, width))
        ADD_CALL(cx, out, call, view_of(m, block), region->origin.row, ir_index(cx, height), rows,
                 columns);
}

/* The matrix of the map at these leading indices. */
static void store_matrix(Mover *m, Node *statement, Nodes leading, bool zeroes, Nodes *out) {
    Context *cx = m->cx;
    Node *map = ir_last(statement);
    Nodes own = ir_indices(cx, map);
    Node *subscripts[TL_MAX_RANK];
    for (size_t axis = 0; axis < own.count; axis++) {
        subscripts[axis] = axis < leading.count ? leading.items[axis] : ir_index(cx, 0);
        if (statement->op == OP_WRITE)
            subscripts[axis] = index_add(cx, subscripts[axis], statement->args[1]->args[axis]);
    }
    int cuts_left = MOST_CUTS;
    Region region = {spot_at(cx, statement->args[0], subscripts), .cuts_left = &cuts_left};
    region.element = ir_substitute(cx, ir_last(map), own.items, leading.items, leading.count);
    for (int axis = ROWS; axis <= COLUMNS; axis++) {
        size_t back = (size_t)(COLUMNS - axis) + 1;
        region.index[axis] = back <= own.count ? own.items[own.count - back]
                                               : ir_index_variable(cx, "i", ir_index(cx, 1));
        region = narrowed(cx, region, axis, ir_index(cx, 0), range_end(region.index[axis]));
    }
    region.is_corner = statement->op == OP_FILL;
    bool has_overrun = false;
    region.has_overrun = zeroes ? &has_overrun : NULL;
    Nodes stores = {0};
    store_region(m, region, &stores);
    if (zeroes && !has_overrun) zero_outside(m, &region, "tlc::zero_outside", out);
    nodes_append(cx, out, stores.items, stores.count);
    if (has_overrun) zero_outside(m, &region, "tlc::zero_overrun", out);
}

void lower_store(Mover *m, Node *statement, Nodes *out) {
    Context *cx = m->cx;
    Node *memory = statement->args[0];
    Node *map = ir_last(statement);
    bool zeroes = statement->op == OP_FILL;
    if (zeroes && (is_zero_bits(ir_last(map)) || !has_every_matrix(map, memory))) {
        ADD_CALL(cx, out, "tlc::zero", view_of(m, memory), ir_index(cx, tiles_of_shape(memory)));
        if (is_zero_bits(ir_last(map))) return;
        add_call(cx, out, "noc_async_read_barrier", NULL, 0);
        zeroes = false;
    }
    Nodes own = ir_indices(cx, map);
    Nodes leading = {0};
    for (size_t axis = 0; axis + 2 < own.count; axis++)
        nodes_push(cx, &leading,
                   counter(cx, own.items[axis]->text, ir_index(cx, 0), size_of(map, axis)));
    Nodes body = {0};
    store_matrix(m, statement, leading, zeroes, &body);
    for (size_t axis = leading.count; axis-- > 0;) {
        Nodes loop = {0};
        add_for(cx, &loop, leading.items[axis], body);
        body = loop;
    }
    nodes_append(cx, out, body.items, body.count);
    finish_stops(m, out);
}
