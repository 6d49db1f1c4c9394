/* scalars.c: an element of a block as a scalar that can steer the thread. The unpacker
 * reads it from L1 and mails it to the other two processors, for which 0.81 has a call. */
#include "backends/tensix/compute/compute.h"

enum { FACE_WORDS = FACE_SIDE * FACE_SIDE };

bool can_fetch_scalars(const Compute *c) { return c->kernel->machine->release->id != RELEASE_0_59; }

static Node *read_word(Context *cx, Node *buffer, Node *tile, Node *word) {
    return IR_TEXT(cx, OP_INVOKE, "read_tile_value", buffer, tile, word);
}

static Node *word_in_tile(Context *cx, Node *row, Node *column) {
    Node *side = ir_index(cx, FACE_SIDE);
    Node *lanes[SIDES] = {row, column};
    Node *word = ir_index(cx, 0);
    for (Direction i = 0; i < SIDES; i++) {
        Node *lane = index_mod(cx, lanes[i], ir_index(cx, TILE_SIDE));
        Node *face =
            index_scale(cx, index_div(cx, lane, side), i == DOWN ? 2 * FACE_WORDS : FACE_WORDS);
        Node *within = index_scale(cx, index_mod(cx, lane, side), i == DOWN ? FACE_SIDE : 1);
        word = index_add(cx, word, index_add(cx, face, within));
    }
    return word;
}

typedef struct {
    Compute *c;
    NodeMap queues;  /* of the awaited blocks of integers */
    NodeMap indices; /* of maps and reductions */
} Fetcher;

static bool note_names(void *state, Node *node) {
    Fetcher *fetcher = state;
    Context *cx = fetcher->c->cx;
    if (let_of(node, OP_WAIT) && element_of(node->args[0]) == TYPE_I32)
        map_put(cx, &fetcher->queues, node->args[0], node->args[1]->args[0]);
    for (size_t i = 0; (node->op == OP_MAP || node->op == OP_REDUCE) && i + 1 < node->count; i++)
        map_add(cx, &fetcher->indices, node->args[i]->args[0], 1);
    return true;
}

static Node *fetch_element(Rewriter *r, Node *node) {
    Fetcher *fetcher = r->state;
    Context *cx = r->cx;
    Node *queue = node->op == OP_AT ? map_get(&fetcher->queues, node->args[0]) : NULL;
    if (!queue) return node;
    Nodes used = ir_free_variables(cx, node);
    for (size_t i = 0; i < used.count; i++)
        if (map_count(&fetcher->indices, used.items[i])) return node;

    Held held = describe_queue(fetcher->c, queue);
    Node *const *subscripts = node->args + 1;
    Node *steps[TL_MAX_RANK];
    for (size_t axis = 0; axis < held.rank; axis++)
        steps[axis] =
            index_div(cx, subscripts[axis], ir_index(cx, axis + SIDES < held.rank ? 1 : TILE_SIDE));
    Node *row = held.rank > 1 ? subscripts[held.rank - 2] : ir_index(cx, 0);
    Node *word = word_in_tile(cx, row, subscripts[held.rank - 1]);
    return ir_cast(cx, TYPE_I32,
                   read_word(cx, node->args[0], tile_position(cx, &held, steps), word));
}

Node *fetch_integers(Compute *c, Node *thread) {
    Fetcher fetcher = {.c = c};
    if (!can_fetch_scalars(c)) return thread;
    ir_walk(c->cx, thread, note_names, &fetcher);
    return rewrite(&(Rewriter){.cx = c->cx, .after = fetch_element, .state = &fetcher}, thread);
}

Node *fetch_scalar(Compute *c, Node *value) {
    Context *cx = c->cx;
    if (!is_data(c, value)) return value;
    if (!can_fetch_scalars(c)) {
        cannot(cx, cx->here,
               "steer compute's loops or buffers by a block's values with Metalium 0.59");
        return value;
    }
    /* A scalar has all the bits that a tile lacks. */
    if (element_is_integer(element_of(value)) && op_info(value->op)->kind == KIND_ELEMENTWISE &&
        value->op != OP_CAST && magnitude_of(c, value) > 1 << EXACT_BITS) {
        Nodes operands = operands_of(cx, value);
        for (size_t i = 0; i < operands.count; i++)
            if (operands.items[i]->type) operands.items[i] = fetch_scalar(c, operands.items[i]);
        return ir_remake(cx, value, operands.items, operands.count);
    }
    const Held *held = hold_map(c, "scalar", (Nodes){0}, (Layout){{NO_AXIS, NO_AXIS}}, value);
    Node *first = ir_index(cx, 0);
    read_held(c, held, EXACTLY, first);
    Node *word = ir_cast(cx, TYPE_U32, read_word(cx, held->blocks[EXACTLY], first, first));
    word = ir_let(cx, c->out, "word", word);
    /* A word has two bf16, which are the same here. */
    if (held->element == TYPE_BF16) word = IR(cx, OP_SHL, word, ir_number(cx, TYPE_U32, 16));
    if (element_of(value) == TYPE_BOOL) return IR(cx, OP_NE, word, ir_number(cx, TYPE_U32, 0));
    Node *number = IR(cx, OP_BITCAST, type_scalar(cx, TYPE_F32), word);
    return ir_let(cx, c->out, "scalar", ir_cast(cx, element_of(value), number));
}
