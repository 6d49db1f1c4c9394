/* select_compute.c: choose Metalium's calls for a compute thread. The table is in calls.c.
 *   before: (let p (wait x_in)) (let r (reserve y_out)) (set r (max (cast f32 p) (full 0.0)))
 *   after:  (do "cb_wait_front" x_in 1) (do "cb_reserve_back" y_out 1)
 *           (pack (math "relu_tile" (math "copy_tile" x_in 0)) y_out) */
#include "backends/tensix/calls/select_compute.h"

#include "backends/tensix/calls/calls.h"
#include "backends/tensix/calls/pattern.h"
#include "backends/tensix/calls/registers.h"

#include <ctype.h>

typedef struct {
    Context *cx;
    const Release *release;
    Nodes *buffers;         /* the launch's lets */
    Nodes opening, closing; /* statements around the thread's own */
    const NodeMap *blocks;  /* to the `reserve` or `wait` that holds each */
    NodeMap selected;       /* tiles, to their `math` */
    Node *zeros;            /* made at its first use */
} TileSelector;

static Node *select_tile(TileSelector *selector, Node *tile);

/* The tile's buffer. Null after an error. */
static Node *holder_of(TileSelector *selector, Node *tile) {
    const Node *holder = map_get(selector->blocks, block_of(tile));
    return holder ? holder->args[0]
                  : cannot(selector->cx, (Loc){0}, "compile a block of no buffer");
}

static Node *zeros_buffer(TileSelector *selector) {
    Context *cx = selector->cx;
    if (selector->zeros) return selector->zeros;
    Node *buffer = IR_INTEGER(cx, OP_BUFFER, 1, block_type(cx, TYPE_BF16, 1));
    Node *zeros = selector->zeros = ir_let(cx, selector->buffers, "zeros", buffer);
    Node *one = ir_index(cx, 1);
    Node *tile = select_tile(selector, IR(cx, OP_FULL, ir_number(cx, TYPE_F32, 0)));
    ADD_CALL(cx, &selector->opening, "cb_reserve_back", zeros, one);
    nodes_push(cx, &selector->opening, IR(cx, OP_PACK, tile, zeros));
    ADD_CALL(cx, &selector->opening, "cb_push_back", zeros, one);
    ADD_CALL(cx, &selector->opening, "cb_wait_front", zeros, one);
    ADD_CALL(cx, &selector->closing, "cb_pop_front", zeros, one);
    return zeros;
}

static Node *select_argument(TileSelector *selector, char letter, const Bindings *bindings) {
    Context *cx = selector->cx;
    if (isdigit(letter)) return ir_index(cx, letter - '0');
    if (letter == 'z') return zeros_buffer(selector);
    if (letter == 'i' || letter == 'j')
        return position_of(cx, bound_to(bindings, letter == 'i' ? 'p' : 'q'));
    Node *bound = bound_to(bindings, letter);
    if (letter == 's') return ir_cast(cx, TYPE_F32, bound->args[0]);
    return is_tile_letter(letter) ? select_tile(selector, bound) : holder_of(selector, bound);
}

static Node *select_call(TileSelector *selector, const Choice *call, const Bindings *bindings) {
    Context *cx = selector->cx;
    Nodes arguments = {0};
    for (size_t i = 0; i < argument_count(call, false); i++) {
        Node *argument = select_argument(selector, argument_letter(call, i, false), bindings);
        if (!argument) return NULL;
        nodes_push(cx, &arguments, argument);
    }
    return ir_make(cx, (Head){.op = OP_MATH, .text = call->name}, arguments.items, arguments.count);
}

/* Null after an error. */
static Node *select_tile(TileSelector *selector, Node *tile) {
    Context *cx = selector->cx;
    tile = without_widening(tile);
    Node *selected = map_get(&selector->selected, tile);
    if (selected) return selected;
    if (block_of(tile)->op == OP_VAR && !map_get(selector->blocks, block_of(tile))) return tile;

    const Choice *choice = call_choices;
    Bindings bindings = {0};
    for (; choice->pattern; choice++, bindings = (Bindings){0})
        if ((choice->releases & selector->release->id) &&
            pattern_match(choice->pattern, tile, selector->blocks, &bindings))
            break;
    if (!choice->pattern) return cannot(cx, tile->loc, "compile '%s'", op_info(tile->op)->spelling);

    Loc outer = cx->here;
    if (op_info(tile->op)->kind == KIND_ELEMENTWISE) cx->here = tile->loc;
    selected = choice->formula ? select_tile(selector, pattern_make(cx, choice->formula, &bindings))
                               : select_call(selector, choice, &bindings);
    cx->here = outer;
    map_put(cx, &selector->selected, tile, selected);
    return selected;
}

static Node *select_operands(TileSelector *selector, Node *node) {
    Nodes operands = operands_of(selector->cx, node);
    for (size_t i = ir_defined(node) ? 1 : 0; i < node->count; i++) {
        if (!is_tensor(node->args[i])) continue;
        operands.items[i] = select_tile(selector, node->args[i]);
        if (!operands.items[i]) return node;
    }
    return ir_remake(selector->cx, node, operands.items, operands.count);
}

static Node *make_call(TileSelector *selector, const char *name, Node *const *args, size_t count) {
    Head head = {.op = OP_DO, .text = name};
    return has_failed(selector->cx) ? NULL : ir_make(selector->cx, head, args, count);
}

static Node *select_queue_call(TileSelector *selector, const char *name, Node *block) {
    Node *pages = ir_index(selector->cx, tiles_in_block(block));
    return make_call(selector, name, IR_ARGS(holder_of(selector, block), pages));
}

static Node *select_pack(TileSelector *selector, const Node *set) {
    Context *cx = selector->cx;
    Node *target = set->args[0];
    Node *operands[] = {NULL, holder_of(selector, target), position_of(cx, target)};
    operands[0] = select_tile(selector, set->args[1]);
    size_t count = target->op == OP_TILE_OF ? 3 : 2;
    return has_failed(cx) ? NULL : ir_make(cx, (Head){.op = OP_PACK}, operands, count);
}

/* A panel starts at slot 0. */
static Node *select_panel_call(TileSelector *selector, const Node *step) {
    Context *cx = selector->cx;
    Nodes arguments = {0};
    for (size_t i = 1; i <= 2; i++) nodes_push(cx, &arguments, holder_of(selector, step->args[i]));
    for (size_t i = 1; i <= 2; i++) nodes_push(cx, &arguments, position_of(cx, step->args[i]));
    nodes_push(cx, &arguments, ir_index(cx, 0));
    if (step->op == OP_POOL) {
        nodes_push(cx, &arguments, holder_of(selector, step->args[3]));
        return make_call(selector, pool_call_name(step->value.i != 0), arguments.items,
                         arguments.count);
    }
    Node *columns = ir_index(cx, tiles_in_block(step->args[0]) / step->args[3]->value.i);
    nodes_append(cx, &arguments, IR_ARGS(step->args[5], columns, step->args[3], step->args[4]));
    return make_call(selector, "matmul_block", arguments.items, arguments.count);
}

static Node *select_statement(Rewriter *r, Node *node) {
    TileSelector *selector = r->state;
    Context *cx = r->cx;
    if (has_failed(cx)) return node;
    if (let_of(node, OP_WAIT)) return select_queue_call(selector, "cb_wait_front", node->args[0]);
    if (let_of(node, OP_RESERVE_BLOCK))
        return select_queue_call(selector, "cb_reserve_back", node->args[0]);
    if (let_of(node, OP_PANEL))
        return ir_remake(cx, node,
                         IR_ARGS(node->args[0], select_operands(selector, node->args[1])));
    switch (node->op) {
    case OP_PUSH: return select_queue_call(selector, "cb_push_back", node->args[0]);
    case OP_POP: return select_queue_call(selector, "cb_pop_front", node->args[0]);
    case OP_SET: return select_pack(selector, node);
    case OP_MULTIPLY:
    case OP_POOL: return select_panel_call(selector, node);
    case OP_ACCUMULATE:
        return make_call(selector, ACCUMULATION_CALL,
                         IR_ARGS(node->args[0], holder_of(selector, node->args[1])));
    case OP_LET:
    case OP_CARRY:
        if (is_tensor(node->args[0])) cannot(cx, node->loc, "keep a tile outside a buffer");
        return node;
    default: return node->type ? node : NULL;
    }
}

static Node *select_block(TileSelector *selector, Node *block) {
    return rewrite(&(Rewriter){.cx = selector->cx, .before = select_statement, .state = selector},
                   block);
}

Node *select_compute(Context *cx, const Release *release, Nodes *buffers, Node *block) {
    NodeMap blocks = {0};
    Nodes lets = ir_collect(cx, block, OP_LET);
    for (size_t i = 0; i < lets.count; i++)
        if (let_of(lets.items[i], OP_WAIT) || let_of(lets.items[i], OP_RESERVE_BLOCK))
            map_put(cx, &blocks, lets.items[i]->args[0], lets.items[i]->args[1]);
    TileSelector selector = {.cx = cx, .release = release, .buffers = buffers, .blocks = &blocks};
    Node *body = select_block(&selector, block);
    nodes_push(cx, &selector.opening, body);
    nodes_append(cx, &selector.opening, selector.closing.items, selector.closing.count);
    return ir_block(cx, selector.opening);
}

bool fits_in_dst(Context *cx, const Release *release, const NodeMap *blocks, Nodes statements) {
    Loc here = cx->here;
    Nodes buffers = {0};
    TileSelector selector = {.cx = cx, .release = release, .buffers = &buffers, .blocks = blocks};
    const Node *block = select_block(&selector, ir_block(cx, statements));
    bool fits = !has_failed(cx) && !allocate_registers(cx, block, release, HALF_DST).overflows;
    cx->here = here;
    return fits;
}
