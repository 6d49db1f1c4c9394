/* stage_sums.c: a sum of products, as a loop of tile matmuls.
 *
 * The matrix unit reads each operand from a panel: a block of tiles along the sum. The reader fills
 * it or, if the operand needs arithmetic, compute does. A panel holds the whole length where it is
 * kept for several results (see reuse.h), and otherwise one part at a time. */
#include "backends/tensix/range.h"
#include "backends/tensix/reuse.h"
#include "backends/tensix/stage.h"

enum { PART_TILES = 8 };

typedef struct {
    Node *element;
    bool is_computed;
    bool is_transposed; /* by the matmul itself */
    int kept_depth;     /* of its buffer; 0 if it comes in parts */
    Node *across;       /* a kept panel has a run of tiles for each value of this counter */
    Node *buffer, *panel;
} Operand;

struct Product {
    Node *sum;
    Frame frame;
    Node *depth; /* the sum's index */
    Node *tiles; /* along it */
    Operand operands[2];
};

static Node *depth_counter(Context *cx, const Product *product, const char *unit, Node *count) {
    return counter_to(cx, arena_format(&cx->arena, "%s_%s", product->depth->text, unit), count);
}

static int64_t most_values(Context *cx, Node *counter) {
    return (int64_t)range_of(cx, counter).high + 1;
}

/* What an operand is in tile number `tile` of the sum. */
static Load operand_at(Context *cx, const Product *product, Side side, Node *tile) {
    Node *extent = range_end(product->depth);
    Node *position = NULL;
    Node *lane = lane_of(cx, product->depth->text, extent, tile, &position);
    if (!lane) position = lane = ir_index_variable(cx, product->depth->text, extent);
    Frame frame = product->frame;
    return (Load){
        .leaf = ir_replace(cx, product->operands[side].element, product->depth, position),
        .frame = side == RIGHT ? (Frame){lane, frame.column} : (Frame){frame.row, lane},
        .zero_past = is_integer_constant(range_end(lane), TILE_SIDE) ? NULL : lane,
    };
}

/* Null if the sum, which has one index, is no matmul. */
static Product *new_product(Context *cx, Node *sum, Frame frame) {
    Node *factors[2];
    if (!factor_sum(cx, sum, frame, &factors[LEFT], &factors[RIGHT])) return NULL;
    Product *product = arena_alloc(&cx->arena, sizeof *product);
    *product = (Product){.sum = sum, .frame = frame, .depth = ir_defined(sum->args[0])};
    product->tiles = tile_count(cx, range_end(product->depth));
    for (Side side = LEFT; side <= RIGHT; side++) {
        Operand *operand = &product->operands[side];
        *operand = (Operand){.element = without_widening(factors[side]), .across = ir_index(cx, 0)};
        Load load =
            operand_at(cx, product, side, depth_counter(cx, product, "tile", product->tiles));
        if (load.leaf->op == OP_CONSTANT) continue;
        bool is_transposed = is_transposed_load(cx, &load);
        operand->is_computed = load.leaf->op != OP_AT || (is_transposed && side == LEFT) ||
                               (load.zero_past && !uses_index(cx, load.leaf, load.zero_past));
        operand->is_transposed = is_transposed && !operand->is_computed;
    }
    return product;
}

static Node *add_panel_buffer(Stager *stager, const Operand *operand, Side side, int64_t tiles) {
    Context *cx = stager->cx;
    const char *name = side == LEFT ? "left" : "right";
    int depth = operand->is_computed ? 1 : operand->kept_depth ? operand->kept_depth : 2;
    Element element = element_of(operand->element);
    if (is_crowded(stager, 1) && !operand->kept_depth) {
        const char *kind = operand->is_computed ? "computed" : "in";
        name = arena_format(&cx->arena, "%s%d_%s", name, stager->nesting, kind);
        return shared_buffer(stager, name, block_type(cx, element, PART_TILES), depth);
    }
    name = operand->is_computed ? arena_format(&cx->arena, "%s_computed", name)
                                : buffer_name(cx, operand->element);
    return add_buffer(stager, name, block_type(cx, element, tiles), depth);
}

/* Where tile number `tile` of a run lies in the operand's panel. */
static Node *place_in_panel(Context *cx, const Product *product, Side side, Node *tile) {
    return index_add(cx, index_mul(cx, product->operands[side].across, product->tiles), tile);
}

/* Reserves a panel, and fills it with `count` tiles from number `first` on. */
static Node *fill_panel(Stager *stager, const Product *product, Side side, Node *first,
                        Node *count) {
    Context *cx = stager->cx;
    const Operand *operand = &product->operands[side];
    Node *panel = ir_let(cx, stager->out, "panel", IR(cx, OP_RESERVE_BLOCK, operand->buffer));
    Loop across;
    Loop along;
    open_loop(stager, &across, operand->across, NULL);
    open_loop(stager, &along, depth_counter(cx, product, "tile", count), NULL);
    Load load = operand_at(cx, product, side, index_add(cx, first, along.index));
    Node *tile = tile_of(cx, panel, place_in_panel(cx, product, side, along.index));
    if (operand->is_computed) {
        Nodes inputs = {0};
        stager->nesting++;
        Node *value = compute_tile(stager, load.leaf, load.frame, load.zero_past, true, &inputs);
        stager->nesting--;
        if (value) nodes_push(cx, stager->out, IR(cx, OP_SET, tile, value));
        pop_blocks(stager, inputs);
    } else {
        read_tile(stager, &load, tile, operand->is_transposed);
    }
    close_loop(stager, &along, NULL);
    close_loop(stager, &across, NULL);
    return panel;
}

/* Makes and awaits the panels of the chosen sides. The reader's come last, under one barrier. */
static Nodes make_panels(Stager *stager, Product *product, const bool chosen[2], Node *first,
                         Node *count) {
    Context *cx = stager->cx;
    cx->here = product->sum->loc;
    for (int is_computed = 1; is_computed >= 0; is_computed--) {
        Nodes filled = {0};
        for (Side side = LEFT; side <= RIGHT; side++)
            if (chosen[side] && product->operands[side].is_computed == is_computed)
                nodes_push(cx, &filled, fill_panel(stager, product, side, first, count));
        for (size_t i = 0; i < filled.count; i++)
            nodes_push(cx, stager->out, IR(cx, OP_PUSH, filled.items[i]));
    }
    Nodes panels = {0};
    for (Side side = LEFT; side <= RIGHT; side++) {
        Operand *operand = &product->operands[side];
        if (!chosen[side]) continue;
        operand->panel = ir_let(cx, stager->out, "panel", IR(cx, OP_WAIT, operand->buffer));
        nodes_push(cx, &panels, operand->panel);
    }
    return panels;
}

void plan_products(Stager *stager, Node *element, Frame frame, Node *row, Node *column) {
    Context *cx = stager->cx;
    Nodes sums = ir_collect(cx, element, OP_REDUCE);
    stager->sum_count = sums.count;
    for (size_t i = 0; i < sums.count; i++) {
        Node *sum = sums.items[i];
        if (sum->value.i != OP_ADD || element_of(sum) != TYPE_F32) continue;
        Reuse reuse = plan_reuse(cx, stager->machine, sum, sums.count, frame, most_values(cx, row),
                                 most_values(cx, column));
        Product *product = reuse.left || reuse.right ? new_product(cx, sum, frame) : NULL;
        if (!product) continue;
        Operand *operands = product->operands;
        if (reuse.left && !ir_mentions(cx, operands[LEFT].element, column))
            operands[LEFT].kept_depth = reuse.left;
        if (reuse.right && !ir_mentions(cx, operands[RIGHT].element, row)) {
            operands[RIGHT].kept_depth = reuse.right;
            operands[RIGHT].across = column;
        }
        LIST_PUSH(&cx->arena, &stager->products, product);
    }
}

Nodes keep_operands(Stager *stager, Side side) {
    Context *cx = stager->cx;
    Loc outer = cx->here;
    Nodes panels = {0};
    for (size_t i = 0; i < stager->products.count; i++) {
        Product *product = stager->products.items[i];
        Operand *operand = &product->operands[side];
        if (!operand->kept_depth) continue;
        int64_t tiles = most_values(cx, operand->across) * fixed_depth(product->sum);
        operand->buffer = add_panel_buffer(stager, operand, side, tiles);
        const bool chosen[] = {side == LEFT, side == RIGHT};
        Nodes made = make_panels(stager, product, chosen, ir_index(cx, 0), product->tiles);
        nodes_append(cx, &panels, made.items, made.count);
    }
    cx->here = outer;
    return panels;
}

static Node *multiply(Stager *stager, const Product *product, Node *first, Node *count, Node *sum) {
    Context *cx = stager->cx;
    Loop loop;
    open_loop(stager, &loop, depth_counter(cx, product, "tile", count), &sum);
    Node *tiles[2];
    for (Side side = LEFT; side <= RIGHT; side++) {
        const Operand *operand = &product->operands[side];
        Node *number = operand->kept_depth ? index_add(cx, first, loop.index) : loop.index;
        Node *tile = tile_of(cx, operand->panel, place_in_panel(cx, product, side, number));
        if (operand->is_transposed) tile = IR(cx, OP_TRANSPOSE, tile);
        tiles[side] = ir_cast(cx, TYPE_F32, tile);
    }
    sum = IR(cx, OP_ADD, sum, IR(cx, OP_MATMUL, tiles[LEFT], tiles[RIGHT]));
    sum = ir_let(cx, stager->out, "sum", sum);
    close_loop(stager, &loop, &sum);
    return sum;
}

static Node *add_product(Stager *stager, Product *product, Node *sum) {
    Context *cx = stager->cx;
    Node *tiles = product->tiles;
    int64_t most = (int64_t)range_of(cx, tiles).high;
    bool comes_in_parts[2];
    for (Side side = LEFT; side <= RIGHT; side++) {
        Operand *operand = &product->operands[side];
        comes_in_parts[side] = !operand->kept_depth;
        if (operand->kept_depth) continue;
        operand->buffer =
            add_panel_buffer(stager, operand, side, most < PART_TILES ? most : PART_TILES);
    }

    bool has_parts = (comes_in_parts[LEFT] || comes_in_parts[RIGHT]) && most > PART_TILES;
    Node *part = ir_index(cx, PART_TILES);
    Node *parts = has_parts ? index_ceil_div(cx, tiles, part) : ir_index(cx, 1);
    Loop loop;
    open_loop(stager, &loop, depth_counter(cx, product, "part", parts), &sum);
    Node *first = index_mul(cx, loop.index, part);
    Node *count = has_parts ? index_min(cx, index_sub(cx, tiles, first), part) : tiles;
    Nodes panels = make_panels(stager, product, comes_in_parts, first, count);
    sum = multiply(stager, product, first, count, sum);
    pop_blocks(stager, panels);
    close_loop(stager, &loop, &sum);
    return sum;
}

/* All indices but the last are plain loops. */
static Node *add_terms(Stager *stager, Node *sum, Frame frame, Node *start) {
    Context *cx = stager->cx;
    Nodes indices = ir_indices(cx, sum);
    Node *index = indices.items[0];
    Node *extent = range_end(index);
    if (uses_frame(cx, extent, frame) || !is_index_arithmetic(cx, extent) ||
        range_of(cx, extent).high > INT32_MAX - TILE_SIDE) {
        not_supported(cx, sum->loc, "a sum whose range is not fixed");
        return start;
    }
    if (range_of(cx, extent).high <= 0) return start;
    if (indices.count > 1) {
        Loop loop;
        const char *name = arena_format(&cx->arena, "%s_step", index->text);
        open_loop(stager, &loop, counter_to(cx, name, extent), &start);
        Node *rest = ir_reduce(cx, OP_ADD, indices.items + 1, indices.count - 1, ir_last(sum));
        start = add_terms(stager, ir_replace(cx, rest, index, loop.index), frame, start);
        close_loop(stager, &loop, &start);
        return start;
    }

    Product *product = NULL;
    for (size_t i = 0; stager->nesting == 0 && i < stager->products.count; i++)
        if (stager->products.items[i]->sum == sum) product = stager->products.items[i];
    if (!product) product = new_product(cx, sum, frame);
    if (product) return add_product(stager, product, start);
    not_supported(cx, sum->loc, "a sum that is no matmul, within another sum,");
    return start;
}

Node *accumulate_sum(Stager *stager, Node *sum, Frame frame, Node *start) {
    Context *cx = stager->cx;
    if (sum->value.i != OP_ADD)
        not_supported(cx, sum->loc, "a reduction by %s", op_info((Op)sum->value.i)->spelling);
    if (element_of(sum) != TYPE_F32)
        not_supported(cx, sum->loc, "a sum in %s", element_name(element_of(sum)));
    cx->here = sum->loc;
    return has_failed(cx) ? start : add_terms(stager, sum, frame, start);
}
