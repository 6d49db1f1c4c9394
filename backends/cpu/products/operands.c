#include "backends/cpu/products/operands.h"

#include "backends/cpu/accesses.h"
#include "backends/cpu/products/product.h"
#include "backends/cpu/products/words.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

Run depth_blocks(Context *cx, const Node *depth, Node *step, Nodes *body) {
    Node *zero = ir_index(cx, 0);
    Node *end = index_max(cx, range_end(depth), ir_index(cx, 1));
    Node *first = ir_loop_variable(cx, "block", zero, end, step);
    Node *rest = index_sub(cx, range_end(depth), first);
    return (Run){first, ir_name(cx, body, "depth", index_min(cx, step, rest))};
}

Node *operand_at(Context *cx, Operand operand, Node *position, Node *depth) {
    return ir_substitute(cx, operand.value, (Node *[]){operand.index, operand.depth},
                         (Node *[]){position, depth}, 2);
}

bool operand_is_plain(Context *cx, Operand operand) {
    return operand.value->op == OP_AT && accesses_of(cx, operand.value, NULL).count == 1 &&
           strided_access_count(cx, operand.value, operand.depth) == 0;
}

bool operand_is_turned(Context *cx, Operand operand) {
    return strided_access_count(cx, operand.value, operand.depth) <
           strided_access_count(cx, operand.value, operand.index);
}

Node *panel_count_of(Context *cx, Operand right, int64_t width) {
    return index_ceil_div(cx, index_length(cx, right.index), ir_index(cx, width));
}

/* One spare row keeps the panels from all falling in the same sets of the cache. */
Node *allocate_panels(Context *cx, Operand right, int64_t count, Node *depth, int64_t width,
                      Nodes *out) {
    Node *sizes[3] = {index_scale(cx, panel_count_of(cx, right, width), count)};
    sizes[1] = index_offset(cx, depth, 1);
    sizes[2] = ir_index(cx, width);
    return allocate_buffer(cx, "panels", element_of(right.value), sizes, 3, out);
}

typedef struct {
    Context *cx;
    Operand right;
    Run run;
    Node *panels, *first_panel, *width;
} Packing;

typedef enum { COPY_AS_IS, COPY_CLAMPED, COPY_ZEROS } CopyKind;

/* Some rows of the run, and the first columns of one panel. */
static Node *copy_to_panel(const Packing *p, Node *panel, Run rows, Node *columns, CopyKind kind) {
    Context *cx = p->cx;
    Node *indices[3] = {ir_index_variable(cx, "panel", ir_index(cx, 1))};
    indices[1] = ir_index_variable(cx, p->right.depth->text, rows.length);
    indices[2] = ir_index_variable(cx, p->right.index->text, columns);
    Node *column = index_add(cx, index_mul(cx, panel, p->width), indices[2]);
    if (kind == COPY_CLAMPED)
        column = index_min(cx, column, index_offset(cx, range_end(p->right.index), -1));
    Node *depth = index_add(cx, index_add(cx, p->run.first, rows.first), indices[1]);
    Node *element = kind == COPY_ZEROS ? ir_number(cx, element_of(p->panels), 0)
                                       : operand_at(cx, p->right, column, depth);
    Node *origin[3] = {index_add(cx, p->first_panel, panel), rows.first};
    origin[2] = ir_index(cx, 0);
    return region_write(cx, region_new(cx, p->panels, origin, indices, element));
}

/* Where rows are contiguous, each is read across all the whole panels. */
static void pack_across(const Packing *p, Nodes *out) {
    enum { ROWS_AHEAD = 4 };
    Context *cx = p->cx;
    Node *columns = index_length(cx, p->right.index);
    Node *whole = ir_name(cx, out, "whole_panels", index_div(cx, columns, p->width));
    Node *panel = ir_index_variable(cx, "panel", whole);
    Node *k = ir_index_variable(cx, "k", p->run.length);
    Nodes each_panel = {0};
    Node *ahead = index_offset(cx, index_add(cx, p->run.first, k), ROWS_AHEAD);
    prefetch_run(cx, ir_replace(cx, p->right.value, p->right.depth, ahead), p->right.index,
                 index_mul(cx, panel, p->width), p->width->value.i, &each_panel);
    nodes_push(cx, &each_panel,
               copy_to_panel(p, panel, (Run){k, ir_index(cx, 1)}, p->width, COPY_AS_IS));
    if (!is_integer_constant(whole, 0))
        nodes_push(cx, out, loop_of(cx, k, ir_for(cx, panel, each_panel)));

    Run all = {ir_index(cx, 0), p->run.length};
    Node *rest = index_mod(cx, columns, p->width);
    Node *zeros = copy_to_panel(p, whole, all, p->width, COPY_ZEROS);
    Node *edge = IR(cx, OP_BLOCK, zeros, copy_to_panel(p, whole, all, rest, COPY_AS_IS));
    nodes_push(cx, out, ir_if_less(cx, all.first, rest, edge));
}

void pack_panels(Context *cx, Operand right, Run run, Node *panels, Node *first_panel, Nodes *out) {
    Packing p = {cx, right, run, panels, first_panel, size_of(panels, 2)};
    if (!operand_is_turned(cx, right)) {
        pack_across(&p, out);
        return;
    }
    /* Columns are read one by one and turned, so those past the edge can repeat the last. */
    Node *panel = ir_index_variable(cx, "panel", panel_count_of(cx, right, p.width->value.i));
    Run all = {ir_index(cx, 0), run.length};
    nodes_push(cx, out, loop_of(cx, panel, copy_to_panel(&p, panel, all, p.width, COPY_CLAMPED)));
}

static Node *read_panels(Context *cx, Node *panels, Operand right) {
    Node *width = size_of(panels, 2);
    Node *panel = index_div(cx, right.index, width);
    return ir_at(cx, panels, (Node *[]){panel, right.depth, index_mod(cx, right.index, width)});
}

static int64_t panel_width(const CpuMachine *machine, Operand right) {
    return blocking_of(machine, element_of(right.value), NULL, range_end(right.index))
        .kernel.columns;
}

Node *packed_panels(Context *cx, const CpuMachine *machine, Operand right) {
    if (right.value->op != OP_AT) return NULL;
    int64_t width = panel_width(machine, right);
    Node *buffer = right.value->args[0];
    bool fits = rank_of(buffer) == 3 && is_integer_constant(size_of(buffer, 2), width) &&
                size_of(buffer, 0) == panel_count_of(cx, right, width);
    return fits && read_panels(cx, buffer, right) == right.value ? buffer : NULL;
}

typedef struct {
    Context *cx;
    const CpuMachine *machine;
    NodeMap is_steady; /* the variables that the loop neither defines nor writes to */
    NodeMap copies;    /* operands, to reads of their copies */
    Nodes *out;
} Hoister;

/* It is copied even if the loop never gets to it, so it must be safe, and not much too large. */
static bool can_hoist(Hoister *h, Operand operand, int64_t longest) {
    Context *cx = h->cx;
    Node *whole = ir_map(cx, (Node *[]){operand.index, operand.depth}, 2, operand.value);
    Nodes variables = ir_free_variables(cx, whole);
    for (size_t i = 0; i < variables.count; i++)
        if (!map_get(&h->is_steady, variables.items[i])) return false;
    return index_proves_le(cx, range_end(operand.index), ir_index(cx, longest)) &&
           !index_follows_data(cx, range_end(operand.depth)) && reads_in_range(cx, whole);
}

Node *copy_left(Context *cx, Operand left, Nodes *out) {
    Node *i = ir_index_variable(cx, left.index->text, index_length(cx, left.index));
    Node *k = ir_index_variable(cx, left.depth->text, index_length(cx, left.depth));
    /* One spare line keeps the rows from all falling in the same sets of the cache. */
    Node *pitch = index_offset(cx, range_end(k), line_length(element_of(left.value)));
    Node *rows =
        allocate_buffer(cx, "strips", element_of(left.value), IR_ARGS(range_end(i), pitch), out);
    Node *element = operand_at(cx, left, i, k);
    nodes_push(cx, out, region_write(cx, region_new(cx, rows, NULL, (Node *[]){i, k}, element)));
    return ir_at(cx, rows, (Node *[]){left.index, left.depth});
}

static Node *copy_right(Context *cx, Operand right, int64_t width, Nodes *out) {
    Run all = {ir_index(cx, 0), index_length(cx, right.depth)};
    Node *panels = allocate_panels(cx, right, 1, all.length, width, out);
    pack_panels(cx, right, all, panels, all.first, out);
    return read_panels(cx, panels, right);
}

static Node *hoisted(Hoister *h, Operand operand, bool is_left) {
    Context *cx = h->cx;
    Node *copy = map_get(&h->copies, operand.value);
    if (copy && ir_mentions(cx, operand.value, operand.depth)) return copy;
    Blocking blocking = blocking_for(h->machine, element_of(operand.value));
    if (is_left ? operand_is_plain(cx, operand) : packed_panels(cx, h->machine, operand) != NULL)
        return operand.value;
    if (!can_hoist(h, operand, is_left ? SMALL_TILE : blocking.tile_columns)) return operand.value;
    EXPLAIN(cx, cx->here, "pack", "packed the %s operand of a product once, before its loop",
            is_left ? "left" : "right");
    copy = is_left ? copy_left(cx, operand, h->out)
                   : copy_right(cx, operand, panel_width(h->machine, operand), h->out);
    map_put(cx, &h->copies, operand.value, copy);
    return copy;
}

/* A wide copy would keep narrow operands from the dot product instructions. */
static bool takes_words(const Hoister *h, const Node *sum, Contraction c) {
    Product product = {
        .cx = h->cx, .machine = h->machine, .element = element_of(sum), .left = c.left};
    nodes_push(h->cx, &product.rights, c.right);
    return word_form(&product).terms > 1;
}

static Node *hoist_from_write(Rewriter *r, Node *write) {
    if (write->op != OP_WRITE) return write->type ? write : NULL;
    Context *cx = r->cx;
    Nodes reductions = ir_collect(cx, write, OP_REDUCE);
    for (size_t i = 0; i < reductions.count; i++) {
        Node *sum = reductions.items[i];
        Contraction c;
        if (!match_matrix_product(cx, sum, ir_indices(cx, write->args[2]), &c) || c.depth.count > 1)
            continue;
        if (takes_words(r->state, sum, c)) continue;
        Node *left = hoisted(r->state, (Operand){c.left, c.row, c.depth.items[0]}, true);
        Node *right = hoisted(r->state, (Operand){c.right, c.column, c.depth.items[0]}, false);
        if (left != c.left || right != c.right)
            write = ir_replace(cx, write, sum, ir_with_body(cx, sum, IR(cx, OP_MUL, left, right)));
    }
    return write;
}

Node *hoist_operands(Context *cx, const CpuMachine *machine, Node *loop, Nodes *out) {
    if (!ir_contains(cx, loop, OP_REDUCE) || ir_contains(cx, loop, OP_CALL_HOST) ||
        is_single_trip(cx, ir_indices(cx, loop).items[0]))
        return loop;
    Hoister h = {.cx = cx, .machine = machine, .out = out};
    Nodes outside = ir_free_variables(cx, loop);
    for (size_t i = 0; i < outside.count; i++) map_put(cx, &h.is_steady, outside.items[i], loop);
    Nodes writes = ir_collect(cx, loop, OP_WRITE);
    for (size_t i = 0; i < writes.count; i++)
        map_put(cx, &h.is_steady, writes.items[i]->args[0], NULL);
    return rewrite(&(Rewriter){.cx = cx, .before = hoist_from_write, .state = &h}, loop);
}
