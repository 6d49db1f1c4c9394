/* loads.c: the parts of an expression that a mover brings in, as blocks for compute.
 *   before: (map i j (mul (at x (add m i) j) (at w j)))
 *   after:  (map i j (mul (at x_in i j) (at w_in j))), with x_in = (map i j (at x (add m i) j)) */
#include "backends/tensix/place/loads.h"

#include "compiler/passes/analysis.h"
#include "compiler/passes/contraction.h"

/* Past this many loads for one statement, those of one shape share a queue. */
enum { MOST_APART = 8 };

bool reads_local(const Scheduler *s, Node *node) {
    return reads_any(s->cx, node, &s->region->locals);
}

bool is_for_mover(const Scheduler *s, Node *node) {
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

Node *block_variable(Scheduler *s, const char *name, Element element, Nodes axes) {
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

Node *read_block(Context *cx, Node *block, Nodes axes) {
    Nodes subscripts = {0};
    for (size_t i = 0; i < axes.count; i++)
        nodes_push(cx, &subscripts, is_unit(axes.items[i]) ? ir_index(cx, 0) : axes.items[i]);
    return ir_at(cx, block, subscripts.items);
}

Transfer *new_transfer(Scheduler *s, Node *block) {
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

/* Whether each 16 columns of its block would come from 16 that already share an exponent. */
static bool keeps_runs(const Scheduler *s, Node *element) {
    Context *cx = s->cx;
    if (element->op != OP_AT) return false;
    element = rewrite(&(Rewriter){.cx = cx, .after = within_quotient, .state = (void *)s}, element);
    Nodes axes = axes_of(s, element);
    Node *across = axes.items[axes.count - 1];
    for (size_t i = 1; i + 1 < element->count; i++)
        if (ir_mentions(cx, element->args[i], across)) return false;
    Node *start = index_sub(cx, ir_last(element), across);
    return !ir_mentions(cx, ir_last(element), across) ||
           (!ir_mentions(cx, start, across) && index_is_multiple(cx, start, FACE_SIDE));
}

/* Any other block float would be rounded again, so it comes as a bf16, which holds it exactly. */
static Node *load_block_float(Rewriter *r, Node *value) {
    Scheduler *s = r->state;
    Context *cx = s->cx;
    if (is_load(s, value))
        return ir_cast(cx, TYPE_F32,
                       load(s, keeps_runs(s, value) ? value : ir_cast(cx, TYPE_BF16, value)));
    if (value->op != OP_SELECT) return ir_cast(cx, TYPE_F32, rewrite(r, value));
    Node *condition = rewrite(r, value->args[0]);
    Node *taken = load_block_float(r, value->args[1]);
    return IR(cx, OP_SELECT, condition, taken, load_block_float(r, value->args[2]));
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
    if (node->op == OP_CAST && element_is_block_float(element_of(node->args[1])) &&
        is_computed_on(element_of(node)))
        return ir_cast(cx, element_of(node), load_block_float(r, node->args[1]));
    if (node->type && node->op != OP_CONSTANT && element_is_float(element_of(node)) &&
        !is_computed_on(element_of(node)))
        obstruct(cx, &s->schedule->obstacle, "compute tiles of %s: DST has no such format",
                 element_name(element_of(node)));
    bool shifts_far = node->op == OP_SHL && node->args[1]->op == OP_CONSTANT &&
                      node->args[1]->value.i > EXACT_BITS && reads_data(cx, node);
    if (shifts_far || (node->op == OP_BITCAST && reads_data(cx, node)))
        obstruct(cx, &s->schedule->obstacle, "work on the bits of %s: compute has tiles of f32",
                 element_name(element_of(node)));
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

Node *extract_loads(Scheduler *s, Node *value) {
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
    return s->fresh.count > MOST_APART ? stack_loads(s, value) : value;
}
