/* windows.c: an operand that is read in overlapping windows, as a convolution reads its image.
 *   before: (reduce add (over c) (over r) (mul (branch INSIDE (at image c (add x (sub r 1))) 0) W))
 *   after:  (write staged (origin 0 0) (map (over c) (over u) (branch INSIDE (at image c ...) 0)))
 *           (reduce add (over c) (over r) (mul (at staged c (add x r)) W))
 * Padding, casts and other prologues are then paid for once, and not once for each tap. */
#include "backends/cpu/accesses.h"
#include "backends/cpu/products/product.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

/* What one subscript moves with: an axis of the result, an index of depth, or one of each. */
typedef struct {
    Node *axis, *depth;
} Movers;

static bool find_mover(Context *cx, Node *subscript, Nodes indices, Node **mover) {
    for (size_t i = 0; i < indices.count; i++) {
        if (!ir_mentions(cx, subscript, indices.items[i])) continue;
        if (*mover) return false;
        *mover = indices.items[i];
    }
    return true;
}

static bool find_movers(Context *cx, Node *subscript, Nodes axes, Nodes depths, Movers *movers) {
    *movers = (Movers){0};
    return find_mover(cx, subscript, axes, &movers->axis) &&
           find_mover(cx, subscript, depths, &movers->depth);
}

/* A positive constant, or 0. */
static int64_t step_of(Context *cx, Node *subscript, Node *index) {
    const Node *stride = index_stride(cx, subscript, index);
    return stride && stride->op == OP_CONSTANT && stride->value.i > 0 ? stride->value.i : 0;
}

static bool is_window(Context *cx, Node *subscript, Movers movers) {
    return movers.axis && movers.depth && step_of(cx, subscript, movers.axis) &&
           step_of(cx, subscript, movers.depth);
}

static Node *windowed_access(Context *cx, Node *operand, Nodes axes, Nodes depths) {
    Nodes reads = accesses_of(cx, operand, NULL);
    for (size_t i = 0; i < reads.count; i++)
        for (size_t axis = 1; axis < reads.items[i]->count; axis++) {
            Node *subscript = reads.items[i]->args[axis];
            Movers movers;
            if (find_movers(cx, subscript, axes, depths, &movers) &&
                is_window(cx, subscript, movers))
                return reads.items[i];
        }
    return NULL;
}

bool reads_windows(Context *cx, Node *operand, Nodes axes, Nodes depths) {
    return windowed_access(cx, operand, axes, depths) != NULL;
}

/* The copy has an axis for each subscript that moves. */
typedef struct {
    Nodes indices, subscripts; /* its own, and those at which the product reads it */
    Node *element;
    Nodes taps; /* the indices of depth that are windows' */
} Stage;

static void add_plain_axis(Context *cx, Stage *s, Node *index) {
    Node *own = ir_index_variable(cx, index->text, index_length(cx, index));
    s->element = ir_replace(cx, s->element, index, own);
    nodes_push(cx, &s->indices, own);
    nodes_push(cx, &s->subscripts, index);
}

/* For a * x + b * r, where one of a and b is 1. The copy also holds any gaps between taps. */
static bool add_window_axis(Context *cx, Stage *s, Node *subscript, Movers m) {
    int64_t stride = step_of(cx, subscript, m.axis);
    int64_t dilation = step_of(cx, subscript, m.depth);
    if (!stride || !dilation || (stride > 1 && dilation > 1)) return false;
    Node *position =
        index_add(cx, index_scale(cx, m.axis, stride), index_scale(cx, m.depth, dilation));
    Node *lasts[2] = {index_offset(cx, range_end(m.axis), -1)};
    lasts[1] = index_offset(cx, range_end(m.depth), -1);
    Node *last = ir_substitute(cx, position, (Node *[]){m.axis, m.depth}, lasts, 2);
    Node *own = ir_index_variable(cx, m.axis->text, index_offset(cx, last, 1));
    Node *values[2] = {own, own};
    values[stride == 1] = ir_index(cx, 0);
    s->element = ir_substitute(cx, s->element, (Node *[]){m.axis, m.depth}, values, 2);
    nodes_push(cx, &s->indices, own);
    nodes_push(cx, &s->subscripts, position);
    nodes_push(cx, &s->taps, m.depth);
    return true;
}

/* Nothing has checked a gather's subscripts in the gaps between taps. */
static bool gathers(Context *cx, Node *operand) {
    Nodes reads = accesses_of(cx, operand, NULL);
    for (size_t i = 0; i < reads.count; i++)
        if (ir_contains(cx, offset_of(cx, reads.items[i]), OP_AT)) return true;
    return false;
}

static Node *simplify_index(Rewriter *r, Node *node) {
    return node->type && is_index(node) ? index_simplify(r->cx, node) : node;
}

/* A condition keeps the spelling that it was given, which a substitution changes. */
static Node *canonical(Context *cx, Node *operand) {
    return rewrite(&(Rewriter){.cx = cx, .after = simplify_index}, operand);
}

static bool plan_stage(const Product *p, const Node *access, Stage *s) {
    Context *cx = p->cx;
    if (p->left != access && gathers(cx, p->left)) return false;
    for (size_t axis = 1; axis < access->count; axis++) {
        Node *subscript = access->args[axis];
        Movers m;
        if (!find_movers(cx, subscript, p->axes.rows, p->depths, &m)) return false;
        if (m.axis && m.depth && !add_window_axis(cx, s, subscript, m)) return false;
        if (!m.axis != !m.depth) add_plain_axis(cx, s, m.axis ? m.axis : m.depth);
    }
    Node *read_back =
        ir_substitute(cx, s->element, s->indices.items, s->subscripts.items, s->indices.count);
    return canonical(cx, read_back) == canonical(cx, p->left) &&
           !ir_mentions_any(cx, s->element, p->axes.rows) &&
           !ir_mentions_any(cx, s->element, p->depths);
}

/* Where channels come last, a spare line keeps the pixels out of each other's sets of the cache. */
static Node *copy_to_stage(const Product *p, const Stage *s, const Node *channel, Nodes *out) {
    Context *cx = p->cx;
    size_t rank = s->indices.count;
    Node *sizes[TL_MAX_RANK] = {0};
    for (size_t axis = 0; axis < rank; axis++)
        sizes[axis] = index_length(cx, s->indices.items[axis]);
    if (s->subscripts.items[rank - 1] == channel)
        sizes[rank - 1] = index_offset(cx, sizes[rank - 1], line_length(p->element));
    Node *staged = allocate_buffer(cx, "staged", p->element, sizes, rank, out);
    Node *copy = region_write(cx, region_new(cx, staged, NULL, s->indices.items, s->element));
    /* Without taps, nothing says that the subscripts are in range. */
    for (size_t i = 0; i < s->taps.count; i++)
        copy = ir_if_less(cx, ir_index(cx, 0), range_end(s->taps.items[i]), IR(cx, OP_BLOCK, copy));
    nodes_push(cx, out, copy);
    return ir_at(cx, staged, s->subscripts.items);
}

bool stage_windows(Product *p, Nodes *out) {
    Context *cx = p->cx;
    Node *access = windowed_access(cx, p->left, p->axes.rows, p->depths);
    Stage s = {.element = p->left};
    if (!access || !plan_stage(p, access, &s) || s.taps.count + 1 != p->depths.count) return false;
    Nodes depths = {0};
    for (size_t i = 0; i < p->depths.count; i++)
        if (!ir_mentions_any(cx, p->depths.items[i], s.taps))
            nodes_push(cx, &depths, p->depths.items[i]);
    if (p->left != access) p->left = copy_to_stage(p, &s, depths.items[0], out);
    nodes_append(cx, &depths, s.taps.items, s.taps.count);
    p->depths = depths;
    return true;
}
