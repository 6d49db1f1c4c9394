/* cost.c: rough cycles and L1 bytes, which are only used to compare plans. */
#include "backends/tensix/place/plan.h"
#include "backends/tensix/stage/lower.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/contraction.h"

#include <math.h>

/* Cycles for a tile in compute. */
enum { MATMUL = 64, PASS = 100, SIMPLE = 80, DIVISION = 600, FUNCTION = 2500, STATEMENT = 200 };
enum { UNPACKED_BYTES_PER_CYCLE = 64 };
/* Cycles in a mover. */
enum { LATENCY = 450, BYTES_PER_CYCLE = 26, PIECE = 30, ELEMENT = 40, SCATTERED_ELEMENT = 300 };
enum { F32_TILE = 4 * TILE_SIDE * TILE_SIDE };

int64_t block_bytes(const Node *tensor) {
    return tiles_of_shape(tensor) * tile_bytes(element_of(tensor));
}

typedef struct {
    Context *cx;
    Nodes indices;
    NodeMap measured;
    double cycles;
    int64_t tiles; /* of what it keeps between passes */
} Meter;

/* The two longest axes, or a matmul's three, are those of the tiles. */
static double tiles_with(const Meter *m, uint64_t bits, size_t tiled) {
    double tiles = 1;
    for (size_t taken = 0; bits; taken++) {
        size_t longest = 0;
        int64_t size = -1;
        for (size_t i = 0; i < m->indices.count; i++) {
            int64_t own = bits >> i & 1 ? extent_bound(m->cx, m->indices.items[i]) : -1;
            if (own > size) longest = i;
            if (own > size) size = own;
        }
        bits &= ~(UINT64_C(1) << longest);
        tiles *= (double)(taken < tiled ? tiles_along(size) : size);
    }
    return tiles;
}

static double tile_cycles(const Node *node) {
    Op op = node->op;
    if (op == OP_AT) return PASS / 2.0;
    if (op_info(op)->kind != KIND_ELEMENTWISE || op == OP_CAST || is_index(node)) return 0;
    if (op == OP_DIV || op == OP_MOD || op == OP_SQRT) return DIVISION;
    return op == OP_POW || (op >= OP_EXP && op <= OP_ERF) ? FUNCTION : SIMPLE;
}

static uint64_t measure(Meter *m, Node *node);

/* The bytes of a tile as the matrix unit gets it. */
static double operand_bytes(Node *operand) {
    operand = without_widening(operand);
    return operand->op == OP_AT ? (double)tile_bytes(element_of(operand)) : F32_TILE;
}

/* For two tiles. A subblock's products share the tiles that are unpacked for it. */
static double product_cycles(Context *cx, const Contraction *product) {
    int64_t rows = product->row ? tiles_along(extent_bound(cx, product->row)) : 1;
    int64_t columns = product->column ? tiles_along(extent_bound(cx, product->column)) : 1;
    double bytes = INFINITY;
    for (int64_t down = 1; down <= HALF_DST; down++)
        for (int64_t across = 1; down * across <= HALF_DST; across++)
            if (rows % down == 0 && columns % across == 0)
                bytes = fmin(bytes, operand_bytes(product->left) / (double)across +
                                        operand_bytes(product->right) / (double)down);
    return fmax(MATMUL, bytes / UNPACKED_BYTES_PER_CYCLE);
}

static uint64_t measure_reduction(Meter *m, Node *reduction) {
    enum { MOST_INDICES = 60 };
    Context *cx = m->cx;
    Nodes around = used_among(cx, reduction, m->indices);
    size_t outer = m->indices.count;
    for (size_t i = 0; i + 1 < reduction->count && m->indices.count < MOST_INDICES; i++)
        nodes_push(cx, &m->indices, reduction->args[i]->args[0]);
    Contraction product = {0};
    uint64_t bits = 0;
    if (match_contraction(cx, reduction, around, &product) && (product.row || product.column)) {
        Node *sides[] = {product.left, product.right};
        for (size_t i = 0; i < COUNT_OF(sides); i++) {
            double before = m->cycles;
            uint64_t own = measure(m, sides[i]);
            bits |= own;
            if (without_widening(sides[i])->op == OP_AT)
                m->cycles = before;
            else
                m->tiles += (int64_t)tiles_with(m, own, 2);
        }
        m->cycles += product_cycles(cx, &product) *
                     tiles_with(m, bits, product.row && product.column ? 3 : 2);
    } else {
        bits = measure(m, ir_last(reduction));
        m->cycles += PASS * tiles_with(m, bits, 2);
        if (without_widening(ir_last(reduction))->op != OP_AT)
            m->tiles += (int64_t)tiles_with(m, bits, 2);
    }
    m->indices.count = outer;
    return bits & ((UINT64_C(1) << outer) - 1);
}

/* A bit for each index that it uses. Those of a node vary with the reductions round it. */
static uint64_t index_bits(const Meter *m, Node *node) {
    uint64_t bits = 0;
    for (size_t i = 0; i < m->indices.count; i++) {
        Node *index = m->indices.items[i];
        if (node->op == OP_VAR ? node == index : ir_mentions(m->cx, node, index))
            bits |= UINT64_C(1) << i;
    }
    return bits;
}

static uint64_t measure(Meter *m, Node *node) {
    if (node->op == OP_VAR || map_add(m->cx, &m->measured, node, 1) > 1) return index_bits(m, node);
    uint64_t bits = 0;
    if (node->op == OP_REDUCE) bits = measure_reduction(m, node);
    for (size_t i = 0; node->op != OP_REDUCE && i < node->count; i++)
        bits |= measure(m, node->args[i]);
    if (node->type) m->cycles += tile_cycles(node) * tiles_with(m, bits, 2);
    return bits;
}

static Node *computed_map(const Step *step) {
    if (step->transfer) return step->transfer->value;
    return step->statement->op == OP_LET ? ir_written(step->statement->args[1]) : NULL;
}

/* The tensor to which the map adds a sum, which the packer does in L1; else null. */
static const Node *accumulated(const Node *map) {
    const Node *element = ir_last(map);
    bool adds = element->op == OP_ADD && element->args[0]->op == OP_AT &&
                element->args[1]->op == OP_REDUCE && element->args[1]->value.i == OP_ADD;
    return adds ? element->args[0]->args[0] : NULL;
}

static Meter metered(Context *cx, Node *map) {
    Meter m = {.cx = cx, .indices = ir_indices(cx, map)};
    measure(&m, accumulated(map) ? ir_last(map)->args[1] : ir_last(map));
    int64_t tiles = tiles_over(cx, m.indices);
    m.cycles += STATEMENT + (double)tiles * (accumulated(map) ? PASS / 4.0 : PASS);
    size_t reductions = ir_collect(cx, map, OP_REDUCE).count;
    if (reductions > 1) m.tiles += tiles * (int64_t)(reductions - 1);
    return m;
}

double compute_cycles(Context *cx, Steps steps) {
    double cycles = 0;
    for (size_t i = 0; i < steps.count; i++) {
        const Step *step = &steps.items[i];
        Node *map = computed_map(step);
        if (map) cycles += step->runs * metered(cx, map).cycles;
        cycles += compute_cycles(cx, step->blocks[0]) + compute_cycles(cx, step->blocks[1]);
    }
    return cycles;
}

static int64_t local_tiles(Context *cx, Steps steps, const Node *loop, int64_t *most_passing) {
    int64_t tiles = 0;
    for (size_t i = 0; i < steps.count; i++) {
        const Step *step = &steps.items[i];
        Node *map = computed_map(step);
        int64_t passing = map ? metered(cx, map).tiles : 0;
        if (passing > *most_passing) *most_passing = passing;
        if (map && !step->transfer && !(loop && call_carries(loop, accumulated(map))))
            tiles += tiles_over(cx, ir_indices_for(cx, step->statement->args[0]));
        for (size_t k = 0; k < COUNT_OF(step->blocks); k++)
            tiles += local_tiles(cx, step->blocks[k], step->statement, most_passing);
    }
    return tiles;
}

int64_t compute_bytes(Context *cx, Steps steps) {
    int64_t passing = 0;
    int64_t tiles = local_tiles(cx, steps, NULL, &passing);
    return (tiles + (passing < UNBOUNDED ? passing : UNBOUNDED)) * F32_TILE;
}

/* Of an access of DRAM over these indices, beyond the time for its bytes. */
static double access_cycles(Context *cx, const Node *at, Nodes indices) {
    double elements = 1;
    for (size_t i = 0; i < indices.count; i++)
        elements *= (double)extent_bound(cx, indices.items[i]);
    if (at->count < 2 || !indices.count) return 0;
    Node *last = indices.items[indices.count - 1];
    Node *column = ir_last(at);
    const Node *stride = index_stride(cx, column, last);
    bool runs_along = stride && is_integer_constant(stride, 1);
    if (!runs_along && (indices.count > 1 || ir_mentions(cx, column, last)))
        return elements * ELEMENT;
    Node *down = !runs_along ? last : indices.count > 1 ? indices.items[indices.count - 2] : NULL;
    Node *row = at->count > 2 ? at->args[at->count - 2] : ir_index(cx, 0);
    bool is_aligned =
        index_is_multiple(cx, down ? index_sub(cx, row, down) : row, TILE_SIDE) &&
        index_is_multiple(cx, runs_along ? index_sub(cx, column, last) : column, TILE_SIDE);
    double length = runs_along ? (double)extent_bound(cx, last) : 1;
    return is_aligned || !elements ? 0
                                   : PIECE * elements / length * (1 + length / (TILE_SIDE / 2.0));
}

static double fill_cycles(Context *cx, Node *map) {
    Nodes indices = moving_indices(cx, map);
    Nodes reads = ir_collect(cx, ir_last(map), OP_AT);
    double elements = (double)bound_of(cx, index_element_count(cx, map));
    if (!is_copy(cx, ir_last(map))) return elements * SCATTERED_ELEMENT;
    double cycles = reads.count || ir_last(map)->op == OP_CONSTANT ? 0 : elements * ELEMENT / 4;
    for (size_t i = 0; i < reads.count; i++) cycles += access_cycles(cx, reads.items[i], indices);
    return cycles;
}

double mover_cycles(Context *cx, const Transfer *transfer) {
    double cycles = LATENCY + (double)block_bytes(transfer->block) / BYTES_PER_CYCLE;
    for (size_t i = 0; i < transfer->maps.count; i++)
        cycles += fill_cycles(cx, transfer->maps.items[i]);
    const Node *write = transfer->write;
    if (!write) return cycles;
    Nodes position = written_position(cx, write->args[1], write->args[2]);
    Node *at = ir_at(cx, write->args[0], position.items);
    Nodes indices = ir_indices(cx, write->args[2]);
    for (size_t i = 0; i < indices.count; i++)
        if (is_unit(indices.items[i])) at = ir_replace(cx, at, indices.items[i], ir_index(cx, 0));
    return cycles + access_cycles(cx, at, moving_indices(cx, write->args[2]));
}

double serial_cycles(Context *cx, Node *node) {
    enum { LIKELY_TRIPS = 16 };
    if (node->op == OP_AT) return SCATTERED_ELEMENT;
    if (node->type && node->op != OP_MAP && node->op != OP_REDUCE) {
        Nodes reductions = ir_collect(cx, node, OP_REDUCE);
        double cycles = ELEMENT + SCATTERED_ELEMENT * (double)ir_collect(cx, node, OP_AT).count;
        for (size_t i = 0; i < reductions.count; i++)
            cycles += serial_cycles(cx, reductions.items[i]);
        return cycles;
    }
    double turns = 1;
    double each = 0;
    for (size_t i = 0; i < node->count; i++) {
        if (node->args[i]->op != OP_OVER) {
            each += serial_cycles(cx, node->args[i]);
            continue;
        }
        int64_t trips = bound_of(cx, index_trip_count(cx, node->args[i]->args[0]));
        turns *= trips == UNBOUNDED ? LIKELY_TRIPS : (double)trips;
    }
    return turns * each;
}
