/* stage_tiles.c: an expression for one element, as the same expression on whole tiles. */
#include "backends/tensix/range.h"
#include "backends/tensix/stage.h"

#define LARGEST_EXACT_INTEGER 0x1p24

typedef struct {
    Stager *stager;
    Frame frame;
    NodeMap uses;  /* within the expression */
    NodeMap tiles; /* what each part has become */
    NodeMap found;
    LIST(Load) loads;
} Lowering;

static size_t first_operand(const Node *value) {
    return value->op == OP_CAST || value->op == OP_BITCAST ? 1 : 0;
}

static bool is_uniform(const Node *value) {
    if (value->op == OP_CAST && element_of(value) == TYPE_F32) value = value->args[1];
    return value->op == OP_CONSTANT || (value->op == OP_VAR && element_is_float(element_of(value)));
}

static bool is_leaf(Context *cx, Node *value) {
    if (value->op == OP_CAST && element_of(value) == TYPE_F32 &&
        element_is_integer(element_of(value->args[1])))
        return is_index_arithmetic(cx, value->args[1]);
    return value->op == OP_AT || is_index_arithmetic(cx, value);
}

static void count_uses(Lowering *lowering, Node *value) {
    if (map_add(lowering->stager->cx, &lowering->uses, value, 1) > 1) return;
    if (op_info(value->op)->kind != KIND_ELEMENTWISE) return;
    for (size_t i = first_operand(value); i < value->count; i++)
        count_uses(lowering, value->args[i]);
}

/* Sums that are only added to one another share an accumulator. */
static bool is_chain_of_sums(const Lowering *lowering, const Node *value) {
    if (value->op != OP_ADD) return value->op == OP_REDUCE;
    for (size_t i = 0; i < value->count; i++)
        if (map_count(&lowering->uses, value->args[i]) > 1 ||
            !is_chain_of_sums(lowering, value->args[i]))
            return false;
    return true;
}

static Node *add_chain(Lowering *lowering, Node *chain, Node *start) {
    if (chain->op == OP_REDUCE)
        return accumulate_sum(lowering->stager, chain, lowering->frame, start);
    return add_chain(lowering, chain->args[1], add_chain(lowering, chain->args[0], start));
}

/* Accumulates the sums, and lists what the reader must bring for the rest. */
static void prepare(Lowering *lowering, Node *value) {
    Context *cx = lowering->stager->cx;
    if (map_add(cx, &lowering->found, value, 1) > 1 || is_uniform(value)) return;
    if (is_chain_of_sums(lowering, value)) {
        Node *zero = IR(cx, OP_FULL, ir_number(cx, TYPE_F32, 0));
        map_put(cx, &lowering->tiles, value, add_chain(lowering, value, zero));
    } else if (is_leaf(cx, value)) {
        LIST_PUSH(&cx->arena, &lowering->loads, (Load){.leaf = value, .frame = lowering->frame});
    } else {
        for (size_t i = first_operand(value); i < value->count; i++)
            prepare(lowering, value->args[i]);
    }
}

/* Integers that come from comparisons are held as floats, which is exact while they are small. */
static bool is_exact_as_float(Context *cx, Node *value) {
    if (!range_is_within(cx, value, -LARGEST_EXACT_INTEGER, LARGEST_EXACT_INTEGER)) return false;
    switch (value->op) {
    case OP_CAST: {
        if (element_is_float(element_of(value->args[1]))) return false;
        Range range = range_of(cx, value);
        return range_is_within(cx, value->args[1], range.low, range.high);
    }
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_MIN:
    case OP_MAX:
    case OP_NEG:
    case OP_ABS:
    case OP_SELECT: return true;
    default: return is_index_arithmetic(cx, value);
    }
}

static bool is_supported(Context *cx, Node *value) {
    Element element = element_of(value);
    if (element == TYPE_F64) return not_supported(cx, value->loc, "arithmetic in f64");
    if (value->op == OP_BITCAST) return not_supported(cx, value->loc, "bitcast");
    if (element_is_integer(element) && !is_exact_as_float(cx, value))
        return not_supported(cx, value->loc, "arithmetic in %s", element_name(element));
    return true;
}

static Node *held_as_float(Context *cx, Node *value) {
    return element_is_integer(element_of(value)) ? ir_cast(cx, TYPE_F32, value) : value;
}

static Node *cast_tile(Context *cx, Element to, Node *tile) {
    if (to != TYPE_BOOL) return ir_cast(cx, element_is_integer(to) ? TYPE_F32 : to, tile);
    tile = ir_cast(cx, TYPE_F32, tile);
    return IR(cx, OP_NE, tile, IR(cx, OP_FULL, ir_number(cx, TYPE_F32, 0)));
}

/* Null after an error. */
static Node *lower(Lowering *lowering, Node *value) {
    Context *cx = lowering->stager->cx;
    Node *tile = map_get(&lowering->tiles, value);
    if (!is_supported(cx, value)) return NULL;
    if (tile) return tile;
    if (is_uniform(value)) return IR(cx, OP_FULL, held_as_float(cx, value));
    if (op_info(value->op)->kind != KIND_ELEMENTWISE)
        return not_supported(cx, value->loc, "'%s'", op_info(value->op)->spelling);

    Nodes operands = operands_of(cx, value);
    for (size_t i = first_operand(value); i < value->count; i++) {
        operands.items[i] = lower(lowering, value->args[i]);
        if (has_failed(cx)) return NULL;
    }
    cx->here = value->loc;
    tile = value->op == OP_CAST ? cast_tile(cx, element_of(value), operands.items[1])
                                : ir_list(cx, value->op, operands);
    map_put(cx, &lowering->tiles, value, tile);
    return tile;
}

/* Whether the element is zero wherever the reader zeroes what varies along `lane`. */
static bool keeps_zeros(Lowering *lowering, Node *element, const Node *lane) {
    Context *cx = lowering->stager->cx;
    Nodes leaves = {0};
    Nodes zeros = {0};
    for (size_t i = 0; i < lowering->loads.count; i++) {
        Node *leaf = lowering->loads.items[i].leaf;
        if (!uses_index(cx, leaf, lane)) continue;
        nodes_push(cx, &leaves, leaf);
        nodes_push(cx, &zeros, ir_number(cx, element_of(leaf), 0));
    }
    Node *padding = ir_substitute(cx, element, leaves.items, zeros.items, leaves.count);
    return padding->op == OP_CONSTANT && ir_cast(cx, TYPE_F32, padding)->value.f == 0;
}

Node *compute_tile(Stager *stager, Node *element, Frame frame, Node *zero_past, bool for_matmul,
                   Nodes *blocks) {
    Context *cx = stager->cx;
    Loc loc = cx->here;
    Lowering lowering = {.stager = stager, .frame = frame};
    count_uses(&lowering, element);
    prepare(&lowering, element);
    if (has_failed(cx)) return NULL;

    bool is_masked = zero_past && !keeps_zeros(&lowering, element, zero_past);
    size_t count = lowering.loads.count;
    Nodes leaves = {0};
    for (size_t i = 0; i < count; i++) {
        Load *load = &lowering.loads.items[i];
        nodes_push(cx, &leaves, load->leaf);
        load->for_matmul = for_matmul && load->leaf == without_widening(element);
        load->zero_past = is_masked ? NULL : zero_past;
        load->leaf = held_as_float(cx, load->leaf);
    }
    if (is_masked) {
        Load mask = {.leaf = ir_number(cx, TYPE_BOOL, 1), .frame = frame, .zero_past = zero_past};
        LIST_PUSH(&cx->arena, &lowering.loads, mask);
    }
    cx->here = loc;
    *blocks = load_tiles(stager, lowering.loads.items, lowering.loads.count);
    for (size_t i = 0; i < count; i++)
        map_put(cx, &lowering.tiles, leaves.items[i], lowering.loads.items[i].value);

    Node *tile = lower(&lowering, element);
    cx->here = loc;
    if (!tile || !is_masked) return tile;
    /* Not a product: padding may be NaN. */
    Node *zeros = IR(cx, OP_FULL, ir_number(cx, element_of(tile), 0));
    return IR(cx, OP_SELECT, lowering.loads.items[count].value, tile, zeros);
}
