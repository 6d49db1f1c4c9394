/* reshape.c: the same elements under another shape, as a map.
 *
 * Runs of axes that hold equally many elements on both sides are translated apart, so an axis that
 * is kept keeps its index, a split one reads h * D + d, and only a merged one needs a division. */
#include "lang/builtin.h"
#include "lang/flow.h"

/* The axes from `first` up to `end` of a shape. */
typedef struct {
    const Shape *shape;
    size_t first, end;
} Run;

typedef struct {
    Checker *c;
    Nodes indices;               /* of the result */
    Node *position[TL_MAX_RANK]; /* the subscripts of the source */
    bool cannot_fit;             /* unless it is empty */
} Translation;

static Node *run_count(Context *cx, Run run) {
    Node *count = ir_index(cx, 1);
    for (size_t axis = run.first; axis < run.end; axis++)
        count = index_mul(cx, count, run.shape->sizes[axis]);
    return count;
}

static Run whole_run(const Shape *shape) { return (Run){shape, 0, shape->rank}; }

static void translate_run(Translation *t, Run from, Run to) {
    Context *cx = t->c->cx;
    Node *flat = ir_index(cx, 0);
    for (size_t axis = to.first; axis < to.end; axis++)
        flat = index_add(cx, index_mul(cx, flat, to.shape->sizes[axis]), t->indices.items[axis]);
    size_t leading = from.first;
    while (leading < from.end && is_integer_constant(from.shape->sizes[leading], 1))
        t->position[leading++] = ir_index(cx, 0);
    for (size_t axis = from.end; axis-- > leading;) {
        Node *size = from.shape->sizes[axis];
        t->position[axis] = axis == leading ? flat : index_mod(cx, flat, size);
        flat = index_div(cx, flat, size);
    }
}

/* Cuts both runs where the counts before the cuts, or those after them, are seen to be equal. */
static void translate(Translation *t, Run from, Run to) {
    Context *cx = t->c->cx;
    for (size_t i = from.first + 1; i < from.end; i++) {
        for (size_t k = to.first + 1; k < to.end; k++) {
            Run heads[] = {{from.shape, from.first, i}, {to.shape, to.first, k}};
            Run tails[] = {{from.shape, i, from.end}, {to.shape, k, to.end}};
            Node *head_count = run_count(cx, heads[0]);
            Node *tail_count = run_count(cx, tails[0]);
            if (head_count != run_count(cx, heads[1]) && tail_count != run_count(cx, tails[1]))
                continue;
            translate(t, heads[0], heads[1]);
            translate(t, tails[0], tails[1]);
            return;
        }
    }
    Node *have = run_count(cx, from);
    Node *want = run_count(cx, to);
    t->cannot_fit |= have != want && have->op == OP_CONSTANT && want->op == OP_CONSTANT;
    translate_run(t, from, to);
}

/* What is left of the source's count once the known sizes are taken out. Sizes on both sides
 * cancel first, so that [S, D] as [S, 4, -1] gives D / 4. */
static Node *missing_size(Checker *c, Shape source, Shape known) {
    Context *cx = c->cx;
    for (size_t i = known.rank; i--;) {
        for (size_t k = source.rank; k--;) {
            if (source.sizes[k] != known.sizes[i]) continue;
            source.sizes[k] = known.sizes[i] = ir_index(cx, 1);
            break;
        }
    }
    Node *count = run_count(cx, whole_run(&source));
    return index_div(cx, count, run_count(cx, whole_run(&known)));
}

static bool is_left_open(Value size) {
    if (size.kind == VALUE_DATA)
        return element_is_signed(element_of(size.node)) && is_integer_constant(size.node, -1);
    return size.kind == VALUE_ANY ||
           (size.kind == VALUE_LITERAL && !size.literal.is_float && size.literal.integer == -1);
}

static Shape target_shape(Checker *c, Shape source, Values sizes) {
    Shape shape = {0};
    size_t open = sizes.count;
    for (size_t axis = 0; axis < sizes.count; axis++) {
        bool is_open = is_left_open(sizes.items[axis]);
        if (is_open && open < axis) reject(c, "'reshape' can work out only one size");
        if (is_open) open = axis;
        shape_add(c, &shape, is_open ? ir_index(c->cx, 1) : to_size(c, sizes.items[axis]));
    }
    if (open < sizes.count) shape.sizes[open] = missing_size(c, source, shape);
    return shape;
}

static const char *describe_sizes(Checker *c, Shape shape, Values written) {
    Text text = {.arena = &c->cx->arena};
    for (size_t axis = 0; axis < shape.rank; axis++)
        text_format(&text, "%s%s", axis ? ", " : "",
                    is_left_open(written.items[axis]) ? "-1"
                                                      : ir_describe(c->cx, shape.sizes[axis]));
    return text_string(&text);
}

Value call_reshape(Checker *c, const Call *call) {
    Context *cx = c->cx;
    Node *tensor = to_data(c, call->arguments[0]);
    Shape source = shape_of(tensor);
    Values sizes = to_sizes(c, call->arguments[1]);
    Shape shape = target_shape(c, source, sizes);
    if (shape_type(c, element_of(tensor), shape) == tensor->type) return data_value(tensor);
    const char *what = FORMAT(c, "cannot reshape %s to [%s]", ir_describe(cx, tensor->type),
                              describe_sizes(c, shape, sizes));
    Translation t = {.c = c, .indices = fresh_indices(c, shape)};
    translate(&t, whole_run(&source), whole_run(&shape));
    Node *have = run_count(cx, whole_run(&source));
    Node *want = run_count(cx, whole_run(&shape));
    if (have != want && t.cannot_fit)
        reject(c, "%s: it has %s elements, not %s", what, ir_describe(cx, have),
               ir_describe(cx, want));
    require_countable(c, want);
    require_same_size(c, have, want, what);
    Node *element = element_at(c, tensor, t.position, "to_reshape");
    return data_value(ir_map(cx, t.indices.items, t.indices.count, element));
}

/* The sizes as a list, with another for the last axis if one is given. */
Value call_shape(Checker *c, const Call *call) {
    Node *tensor = tensor_argument(c, call, 0);
    Value sizes = {.kind = VALUE_LIST};
    for (size_t axis = 0; axis < rank_of(tensor); axis++)
        LIST_PUSH(&c->cx->arena, &sizes.items, data_value(size_of(tensor, axis)));
    if (call->arguments[1].kind != VALUE_ANY)
        sizes.items.items[sizes.items.count - 1] = call->arguments[1];
    return sizes;
}
