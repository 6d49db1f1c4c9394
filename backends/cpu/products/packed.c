/* packed.c: a matrix product as packed operands and a register-sized kernel.
 *
 *   for each block of the depth:
 *     copy the right operand into panels, each one kernel wide      they stay in L2
 *     for each strip of kernel rows:
 *       copy the left operand's strip                               it stays in L1
 *       for each panel: sums[strip, panel] += strip @ panel         they stay in registers
 *       after the last block, finish the strip
 *
 * The copies evaluate whatever expression each operand is, and pad it to whole kernels, so the
 * kernel needs no masks. Where the depth is one block, every strip uses the same few rows
 * of sums. Where the machine has a dot product for narrow operands, the copies hold words of them,
 * and the depth counts those. */
#include "backends/cpu/products/packed.h"

#include "backends/cpu/accesses.h"
#include "compiler/ir/choices.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

/* A left operand that is in order along its rows is turned so many strips at a time, which makes
 * whole vectors and whole lines of the cache. */
enum { STRIPS_PER_BAND = 8 };
/* Rows that are done with a block about as soon as memory can bring it, and such a block. */
enum { QUICK_ROWS = 128, SHALLOW_BLOCK = 64 };

static Node *left_at(const Packed *p, Node *row, Node *k) {
    return operand_at(p->cx, left_of(p->product), row, index_add(p->cx, p->block.first, k));
}

/* What the kernel must know of a strip of words. */
static void survey_strip(Packed *p, Node *rows, Nodes *out) {
    Context *cx = p->cx;
    Node *place[2] = {ir_index_variable(cx, p->row->text, rows)};
    place[1] = ir_index_variable(cx, p->depth->text, p->block.length);
    Node *word = ir_at(cx, p->strip, place);
    if (has_bf16_words(p))
        p->left_exponent = ir_let(cx, out, "left_exponent",
                                  least_exponent(cx, (Nodes){.items = place, .count = 2}, word));
    if (!p->excess) return;
    Node *sum = ir_reduce(cx, OP_ADD, place + 1, 1, flipped_excess(cx, p->words, word));
    nodes_push(cx, out, region_write(cx, region_new(cx, p->excess, NULL, place, sum)));
}

static void survey_panels(Packed *p, Nodes *out) {
    Context *cx = p->cx;
    Node *place[3] = {ir_index_variable(cx, "panel", size_of(p->panels, 0))};
    place[1] = ir_index_variable(cx, p->depth->text, p->block.length);
    place[2] = ir_index_variable(cx, p->column->text, size_of(p->panels, 2));
    Node *word = ir_at(cx, p->panels, place);
    p->right_exponent = ir_let(cx, out, "right_exponent",
                               least_exponent(cx, (Nodes){.items = place, .count = 3}, word));
}

static void pack_strip(Packed *p, Node *first_row, Node *rows, Nodes *out) {
    Context *cx = p->cx;
    Node *i = ir_index_variable(cx, p->row->text, rows);
    Node *k = ir_index_variable(cx, p->depth->text, p->block.length);
    Node *row = p->is_turned ? index_add(cx, first_row, i) : row_in_strip(p, first_row, i);
    Region strip = region_new(cx, p->strip, NULL, (Node *[]){i, k}, left_at(p, row, k));
    Node *copy = region_write(cx, strip);
    nodes_push(cx, out, has_words(p) ? cut_before_last_word(cx, copy) : copy);
    if (has_words(p)) survey_strip(p, rows, out);
}

/* The region with reads of this row of the sums in place of the products. */
static Region with_sums(const Packed *p, Region region, Node *row) {
    Context *cx = p->cx;
    for (size_t i = 0; i < p->product->reductions.count; i++) {
        Node *before = index_scale(cx, p->panel_count, (int64_t)i * p->blocking.kernel.columns);
        Node *sum = ir_at(cx, p->sums, (Node *[]){row, index_add(cx, before, p->column)});
        region.element = ir_replace(cx, region.element, p->product->reductions.items[i], sum);
    }
    return region;
}

static Node *finish_strip(const Packed *p, Region region, Node *first_row) {
    Context *cx = p->cx;
    Node *rows = ir_span_length(cx, first_row);
    if (p->product->axes.rows.count == 1) {
        region = with_sums(p, region, sums_row(p, first_row, index_sub(cx, p->row, first_row)));
        return region_write(cx, region_narrow(cx, region, p->row, first_row, rows));
    }
    Node *i = ir_index_variable(cx, p->row->text, rows);
    region = with_sums(p, region, sums_row(p, first_row, i));
    region = region_of_row(p->product, region, index_add(cx, first_row, i));
    return loop_of(cx, i, region_write(cx, region));
}

static Node *strip_loop(Packed *p, const Region *finished) {
    Context *cx = p->cx;
    Node *step = constant(p, p->blocking.kernel.rows);
    Node *first_row = ir_loop_variable(cx, "row", p->band.first,
                                       index_add(cx, p->band.first, p->band.length), step);
    Nodes body = {0};
    if (p->strip && !p->is_turned) pack_strip(p, first_row, step, &body);
    int64_t siblings = (int64_t)p->product->rights.count;
    Node *panel = ir_index_variable(cx, "panel", index_scale(cx, p->panel_count, siblings));
    Nodes each_panel = {0};
    prefetch_for_kernel(p, first_row, panel, finished, &each_panel);
    nodes_push(cx, &each_panel, multiply_panel(p, first_row, panel, &body));
    nodes_push(cx, &body, ir_for(cx, panel, each_panel));
    if (finished)
        nodes_push(cx, &body,
                   in_last_block(p, IR(cx, OP_BLOCK, finish_strip(p, *finished, first_row))));
    return ir_for(cx, first_row, body);
}

static Node *band_loop(Packed *p, const Region *finished) {
    Context *cx = p->cx;
    p->band = (Run){constant(p, 0), range_end(p->row)};
    if (!p->is_turned) return strip_loop(p, finished);
    p->band.first = steps_over(cx, "band", p->row, STRIPS_PER_BAND * p->blocking.kernel.rows);
    p->band.length = ir_span_length(cx, p->band.first);
    Nodes body = {0};
    pack_strip(p, p->band.first, p->band.length, &body);
    nodes_push(cx, &body, strip_loop(p, finished));
    return ir_for(cx, p->band.first, body);
}

/* A copy of the left operand pays where many panels reuse it, and its rows are far apart. */
static bool needs_strip(const Packed *p) {
    enum { FEW_PANELS = 8 };
    if (p->has_windows) return false;
    if (p->product->axes.is_swapped && p->product->left->op == OP_AT) return false;
    if (!operand_is_plain(p->cx, left_of(p->product))) return true;
    return !p->is_one_block && p->blocking.tile_columns > FEW_PANELS * p->blocking.kernel.columns &&
           !index_proves_le(p->cx, range_end(p->column), constant(p, SMALL_TILE));
}

/* A right operand of short whole rows is as dense as a copy would be. */
static bool needs_panels(const Packed *p) {
    enum { LONGEST_ROW_BYTES = 512 };
    Context *cx = p->cx;
    Node *right = p->product->rights.items[0];
    if (p->product->rights.count > 1 || p->product->depths.count > 1 ||
        !operand_is_plain(cx, (Operand){right, p->depth, p->column}) ||
        !index_is_multiple(cx, range_end(p->column), p->blocking.kernel.columns))
        return true;
    const Node *pitch = index_stride(cx, offset_of(cx, right), p->depth);
    return !pitch || pitch->op != OP_CONSTANT || pitch->value.i < 0 ||
           pitch->value.i > LONGEST_ROW_BYTES / element_bytes(element_of(right));
}

/* Rows that are a constant apart need no registers for their addresses. */
static void allocate_strip(Packed *p, Node *depth, Nodes *out) {
    Context *cx = p->cx;
    Node *left = p->product->left;
    p->is_turned =
        strided_access_count(cx, left, p->row) < strided_access_count(cx, left, p->depth);
    Node *rows = constant(p, p->blocking.kernel.rows * (p->is_turned ? STRIPS_PER_BAND : 1));
    Node *pitch = depth->op == OP_CONSTANT ? depth : p->block_depth;
    p->strip = allocate_buffer(cx, "strip", element_of(left), IR_ARGS(rows, pitch), out);
    if (p->words.flips) p->excess = allocate_buffer(cx, "excess", TYPE_I32, &rows, 1, out);
}

static void allocate_buffers(Packed *p, bool finishes, Nodes *out) {
    Context *cx = p->cx;
    const Product *product = p->product;
    int64_t width = p->blocking.kernel.columns;
    int64_t siblings = (int64_t)product->rights.count;
    Operand right = right_of(product, 0);
    Node *depth = index_min(cx, range_end(p->depth), p->block_depth);
    Node *excess =
        index_max(cx, index_sub(cx, range_end(p->depth), p->block_depth), constant(p, 0));
    p->keeps_rows = constant(p, 1);
    if (finishes) p->keeps_rows = ir_name(cx, out, "is_deep", index_min(cx, excess, p->keeps_rows));
    p->panel_count = ir_name(cx, out, "panel_count", panel_count_of(cx, right, width));
    Node *rows = most_rows(product, p->blocking.kernel);
    rows = index_max(cx, index_mul(cx, rows, p->keeps_rows), constant(p, p->blocking.kernel.rows));
    Node *columns = index_scale(cx, p->panel_count, siblings * width);
    p->sums = allocate_buffer(cx, "sums", product->element, IR_ARGS(rows, columns), out);
    p->panels = siblings == 1 ? packed_panels(cx, product->machine, right) : NULL;
    p->is_prepacked = p->panels != NULL;
    if (!p->panels && needs_panels(p))
        p->panels = allocate_panels(cx, right, siblings, depth, width, out);
    if (needs_strip(p)) allocate_strip(p, depth, out);
}

static void explain_product(const Packed *p, const Node *buffer) {
    Context *cx = p->cx;
    const char *how = p->strip ? "" : ", which reads the left operand where it is";
    if (has_words(p))
        how = arena_format(&cx->arena, ", by dot products of %d terms", (int)p->words.terms);
    if (p->has_windows) how = ", which reads the windows of the left operand in place";
    EXPLAIN(cx, cx->here, "pack", "packed a product in '%s' for a kernel of %d x %d sums%s",
            buffer->text, (int)p->blocking.kernel.rows, (int)p->blocking.kernel.columns, how);
    if (p->product->rights.count > 1)
        EXPLAIN(cx, cx->here, "fuse-siblings",
                "fused %zu products in '%s' into one pass over the operand that they share",
                p->product->rights.count, buffer->text);
}

static bool waits_for_memory(const Packed *p) {
    Context *cx = p->cx;
    Node *rows = whole_rows(cx, p->product->axes);
    Node *columns = whole_length(cx, p->column);
    Node *cached = constant(p, p->product->machine->l2_bytes / element_bytes(p->product->element));
    return rows && columns && p->product->depths.count == 1 && !has_words(p) &&
           index_proves_le(cx, rows, constant(p, QUICK_ROWS)) &&
           index_proves_lt(cx, cached, index_mul(cx, columns, range_end(p->depth))) &&
           !strided_access_count(cx, p->product->rights.items[0], p->column);
}

/* Blocks hold whole windows, and are even where the depth is known. */
static void choose_block_depth(Packed *p, Nodes *out) {
    Context *cx = p->cx;
    /* The panels of siblings share L2. */
    int64_t most = p->blocking.depth / (p->product->rights.count > 1 ? 2 : 1);
    if (p->waits_for_memory) most = SHALLOW_BLOCK;
    const Node *total = range_end(p->depth);
    if (total->op == OP_CONSTANT && total->value.i > most) {
        int64_t blocks = (total->value.i - 1) / (most + most / 8) + 1;
        most = ((total->value.i - 1) / (16 * blocks) + 1) * 16;
    }
    most = ask_choice(cx, cx->here, "depth", most, ladder(32, 2048));
    Node *depth = index_mul(cx, index_ceil_div(cx, constant(p, most), p->taps), p->taps);
    p->block_depth = ir_name(cx, out, "block_depth", index_max(cx, depth, constant(p, 1)));
    p->is_one_block = index_proves_le(cx, range_end(p->depth), p->block_depth);
}

static Packed plan_packed(Product *product, Nodes *out) {
    Context *cx = product->cx;
    Packed p = {.cx = cx, .product = product, .column = product->axes.column};
    p.taps = constant(&p, 1);
    p.has_windows = stage_windows(product, out);
    p.left_ahead = product->left;
    for (size_t i = 0; i + 1 < product->axes.rows.count; i++)
        p.left_ahead = ir_replace(cx, p.left_ahead, product->axes.rows.items[i], constant(&p, 0));
    p.left_by_axes = product->left;
    join_depths(product);
    if (!p.has_windows) p.left_by_axes = product->left;
    join_row_axes(product);
    p.words = p.has_windows ? (WordForm){.terms = 1} : word_form(product);
    if (has_words(&p)) join_into_words(product, p.words);
    for (size_t i = 1; p.has_windows && i < product->depths.count; i++)
        p.taps = index_mul(cx, p.taps, index_length(cx, product->depths.items[i]));
    p.taps = ir_name(cx, out, "taps", index_max(cx, p.taps, constant(&p, 1)));
    p.row = product->row;
    p.depth = product->depth;
    p.blocking =
        blocking_of(product->machine, product->element, range_end(p.row), range_end(p.column));
    p.waits_for_memory = waits_for_memory(&p);
    choose_block_depth(&p, out);
    return p;
}

/* Gives the region with reads in place of the products. If `finishes`, writes it too. */
static Region pack_siblings(Product *product, Region region, bool finishes, Nodes *out) {
    Context *cx = product->cx;
    Packed p = plan_packed(product, out);
    allocate_buffers(&p, finishes, out);
    explain_product(&p, region.buffer);
    Nodes body = {0};
    p.block = p.is_one_block ? (Run){constant(&p, 0), range_end(p.depth)}
                             : depth_blocks(cx, p.depth, p.block_depth, &body);
    Nodes copies = {0};
    for (size_t i = 0; p.panels && !p.is_prepacked && i < product->rights.count; i++)
        pack_panels(cx, right_of(product, i), p.block, p.panels,
                    index_scale(cx, p.panel_count, (int64_t)i), &copies);
    Node *panels = ir_block(cx, copies);
    nodes_push(cx, &body, has_words(&p) ? cut_before_last_word(cx, panels) : panels);
    if (has_bf16_words(&p)) survey_panels(&p, &body);
    nodes_push(cx, &body, band_loop(&p, finishes ? &region : NULL));
    nodes_push(cx, out, p.is_one_block ? ir_block(cx, body) : ir_for(cx, p.block.first, body));
    return with_sums(&p, region, joined_row(product));
}

/* A user's tile may be of any size. If it is too large, puts a part that is not in a loop. */
static bool cut_to_fit(const Product *p, Region region, Nodes *out) {
    Context *cx = p->cx;
    Blocking blocking = blocking_for(p->machine, p->element);
    ProductAxes axes = {.column = p->axes.column, .is_swapped = p->axes.is_swapped};
    nodes_append(cx, &axes.rows, p->axes.rows.items, p->axes.rows.count);
    Node **indices[2] = {&axes.rows.items[axes.rows.count - 1], &axes.column};
    int64_t limits[2] = {blocking.tile_rows, blocking.tile_columns};
    for (size_t side = 2; side-- > 0;) {
        Node *index = *indices[side];
        if (index_proves_le(cx, range_end(index), ir_index(cx, limits[side]))) continue;
        Node *start = steps_over(cx, side ? "columns" : "rows", index, limits[side]);
        Nodes body = {0};
        Node *length = ir_let(cx, &body, side ? "width" : "height", ir_span_length(cx, start));
        Region part = region_narrow(cx, region, index, start, length);
        for (size_t axis = 0; axis < part.indices.count; axis++)
            if (region.indices.items[axis] == index) *indices[side] = part.indices.items[axis];
        write_packed(cx, p->machine, part, axes, &body);
        nodes_push(cx, out, ir_for(cx, start, body));
        return true;
    }
    return false;
}

/* With only the column and the last row left, swapped sums are turned in registers. */
static Node *write_by_outer_rows(Context *cx, Region region, Nodes rows) {
    if (rows.count == 1) return region_write(cx, region);
    Node *outer = ir_index_variable(cx, rows.items[0]->text, range_end(rows.items[0]));
    region = region_narrow(cx, region, rows.items[0], outer, ir_index(cx, 1));
    Nodes rest = {.items = rows.items + 1, .count = rows.count - 1};
    return loop_of(cx, outer, write_by_outer_rows(cx, region, rest));
}

void write_packed(Context *cx, const CpuMachine *machine, Region region, ProductAxes axes,
                  Nodes *out) {
    Product p;
    if (find_product(cx, machine, region, axes, &p) && cut_to_fit(&p, region, out)) return;
    while (find_product(cx, machine, region, axes, &p)) {
        bool finishes = !p.others && !axes.is_swapped;
        region = pack_siblings(&p, region, finishes, out);
        if (finishes) return;
    }
    nodes_push(cx, out, write_by_outer_rows(cx, region, axes.rows));
}
