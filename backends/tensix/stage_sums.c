/* stage_sums.c: a sum of products, as a loop of tile matmuls.
 *
 * The matrix unit reads buffers, so an operand that needs arithmetic is first computed into one: a
 * panel. That takes DST, which the sum itself occupies, so the panel is made whole beforehand, or
 * for a long sum a part at a time. */
#include "backends/tensix/range.h"
#include "backends/tensix/stage.h"

enum { PANEL_TILES = 16 };

typedef struct {
    Node *element;
    bool is_right;
    Node *panel; /* null if the reader's tile will do */
} Operand;

typedef struct {
    Stager *stager;
    Frame frame;
    Node *depth; /* the index that runs along the tiles */
    Operand operands[2];
} Product;

/* What the operand is in tile number `tile` of the depth. */
static Load operand_at(const Product *product, const Operand *operand, Node *tile) {
    Context *cx = product->stager->cx;
    Node *extent = range_end(product->depth);
    Node *position = NULL;
    Node *lane = lane_of(cx, product->depth->text, extent, tile, &position);
    if (!lane) position = lane = ir_index_variable(cx, product->depth->text, extent);
    Frame frame = product->frame;
    return (Load){
        .leaf = ir_replace(cx, operand->element, product->depth, position),
        .frame = operand->is_right ? (Frame){lane, frame.column} : (Frame){frame.row, lane},
        .zero_past = is_integer_constant(range_end(lane), TILE_SIDE) ? NULL : lane,
        .for_matmul = true,
        .is_operand = true,
        .may_transpose = operand->is_right,
    };
}

static bool needs_panel(const Product *product, const Operand *operand, Node *tiles) {
    Context *cx = product->stager->cx;
    Load load = operand_at(product, operand, ir_index_variable(cx, "k", tiles));
    if (load.leaf->op == OP_CONSTANT) return false;
    if (load.leaf->op != OP_AT) return true;
    if (load.zero_past && !uses_index(cx, load.leaf, load.zero_past)) return true;
    return !load.may_transpose && is_transposed_load(cx, &load);
}

static Node *add_panel(Stager *stager, const Operand *operand, int64_t depth) {
    Context *cx = stager->cx;
    const char *side = operand->is_right ? "right" : "left";
    Node *type = block_type(cx, element_of(operand->element), 1);
    if (!is_crowded(stager, 1))
        return add_buffer(stager, arena_format(&cx->arena, "%s_panel", side), type, depth);
    const char *purpose = arena_format(&cx->arena, "%s_panels%d", side, stager->nesting);
    return shared_buffer(stager, purpose, type, PANEL_TILES);
}

static const char *loop_name(const Product *product, const char *unit) {
    return arena_format(&product->stager->cx->arena, "%s_%s", product->depth->text, unit);
}

static void fill_panel(const Product *product, const Operand *operand, Node *first, Node *count) {
    Stager *stager = product->stager;
    Loop loop;
    open_loop(stager, &loop, loop_name(product, "tile"), count, NULL);
    Load load = operand_at(product, operand, index_add(stager->cx, first, loop.index));
    stager->nesting++;
    produce_tile(stager, operand->panel, load.leaf, load.frame, load.zero_past, true);
    stager->nesting--;
    close_loop(stager, &loop, NULL);
}

static Node *multiply(const Product *product, Node *first, Node *count, Node *sum) {
    Stager *stager = product->stager;
    Context *cx = stager->cx;
    Loop loop;
    open_loop(stager, &loop, loop_name(product, "tile"), count, &sum);
    Load loads[2];
    size_t load_count = 0;
    for (const Operand *operand = product->operands; operand < product->operands + 2; operand++)
        if (!operand->panel)
            loads[load_count++] = operand_at(product, operand, index_add(cx, first, loop.index));
    Nodes blocks = load_tiles(stager, loads, load_count);

    Node *tiles[2];
    const Load *next = loads;
    for (size_t i = 0; i < COUNT_OF(tiles); i++) {
        Node *panel = product->operands[i].panel;
        tiles[i] = panel ? ir_let(cx, stager->out, "block", IR(cx, OP_WAIT, panel)) : next++->value;
        if (panel) nodes_push(cx, &blocks, tiles[i]);
        tiles[i] = ir_cast(cx, TYPE_F32, tiles[i]);
    }
    sum = IR(cx, OP_ADD, sum, IR(cx, OP_MATMUL, tiles[0], tiles[1]));
    sum = ir_let(cx, stager->out, "sum", sum);
    pop_blocks(stager, blocks);
    close_loop(stager, &loop, &sum);
    return sum;
}

static Node *add_product(Product *product, Node *sum) {
    Stager *stager = product->stager;
    Context *cx = stager->cx;
    Node *tiles = tile_count(cx, range_end(product->depth));
    double most = range_of(cx, tiles).high;
    bool has_panel = false;
    for (Operand *operand = product->operands; operand < product->operands + 2; operand++) {
        if (!needs_panel(product, operand, tiles)) continue;
        operand->panel = add_panel(stager, operand, most < PANEL_TILES ? (int)most : PANEL_TILES);
        has_panel = true;
    }

    bool in_parts = has_panel && most > PANEL_TILES;
    Node *part = ir_index(cx, PANEL_TILES);
    Node *parts = in_parts ? index_ceil_div(cx, tiles, part) : ir_index(cx, 1);
    Loop loop;
    open_loop(stager, &loop, loop_name(product, "part"), parts, &sum);
    Node *first = index_mul(cx, loop.index, part);
    Node *count = in_parts ? index_min(cx, index_sub(cx, tiles, first), part) : tiles;
    for (Operand *operand = product->operands; operand < product->operands + 2; operand++)
        if (operand->panel) fill_panel(product, operand, first, count);
    sum = multiply(product, first, count, sum);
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
        open_loop(stager, &loop, arena_format(&cx->arena, "%s_step", index->text), extent, &start);
        Node *rest = ir_reduce(cx, OP_ADD, indices.items + 1, indices.count - 1, ir_last(sum));
        start = add_terms(stager, ir_replace(cx, rest, index, loop.index), frame, start);
        close_loop(stager, &loop, &start);
        return start;
    }

    Product product = {.stager = stager, .frame = frame, .depth = index};
    Node *left = NULL;
    Node *right = NULL;
    if (!factor_sum(cx, sum, frame, &left, &right)) {
        not_supported(cx, sum->loc, "a sum that is no matmul, within another sum,");
        return start;
    }
    product.operands[0] = (Operand){.element = without_widening(left)};
    product.operands[1] = (Operand){.element = without_widening(right), .is_right = true};
    return add_product(&product, start);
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
