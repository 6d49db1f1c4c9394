/* handover.c: a block of products goes to its mover a few rows at a time, so that the first rows
 * are on their way to DRAM while the others are still being summed.
 *   before: (let r (reserve y)) ... (for row 0 4 (set (tile r (add (mul 8 row) n)) ..)) (push r)
 *           (do "cb_wait_front" y 32) (for row 0 8 WRITES)
 *   after:  ... (for row 0 4 (let r (reserve y)) (set (tile r n) ..) (push r))
 *           (for row 0 8 (do "cb_wait_front" y (mul 4 (add row 1))) WRITES)
 * No thread waits earlier or gives later than it did, so none can deadlock for it. */
#include "backends/tensix/stage/lower.h"
#include "backends/tensix/statements.h"

typedef struct {
    Context *cx;
    const Release *release;
    Node *buffer;
    Node *parts; /* the buffer with a block for each part, once compute has been cut */
    bool is_awaited_in_parts;
} Handover;

/* The turns of a plain loop that starts at 0, if they divide the block; else 0. */
static int64_t parts_in(const Node *loop, const Node *block) {
    if (loop->op != OP_FOR || loop->args[0]->op != OP_OVER) return 0;
    const Node *index = loop->args[0]->args[0];
    const Node *end = range_end(index);
    bool is_plain = is_integer_constant(range_first(index), 0) &&
                    is_integer_constant(range_step(index), 1) && end->op == OP_CONSTANT;
    return is_plain && end->value.i > 1 && tiles_in_block(block) % end->value.i == 0 ? end->value.i
                                                                                     : 0;
}

/* The offset within this turn's part, or null if it may lie in another. */
static Node *within_part(Context *cx, const Node *loop, Node *offset, int64_t part) {
    Node *rest = index_sub(cx, offset, index_scale(cx, loop->args[0]->args[0], part));
    return index_is_within(cx, rest, ir_index(cx, part)) ? rest : NULL;
}

/* Null unless each turn sets only the tiles of its own part. */
static Node *filling_in_parts(Handover *h, Node *loop, Node *block) {
    Context *cx = h->cx;
    int64_t count = parts_in(loop, block);
    if (!count || !ir_contains(cx, loop, OP_MULTIPLY)) return NULL;
    int64_t tiles = tiles_in_block(block) / count;
    Node *parts = ir_variable(cx, h->buffer->text, block_type(cx, element_of(block), tiles));
    Nodes statements = {0};
    cx->here = loop->loc;
    Node *part = ir_let(cx, &statements, block->text, IR(cx, OP_RESERVE_BLOCK, parts));
    Node *body = ir_last(loop);
    Nodes sets = ir_collect(cx, body, OP_SET);
    for (size_t i = 0; i < sets.count; i++) {
        Node *tile = sets.items[i]->args[0];
        if (tile->op != OP_TILE_OF || tile->args[0] != block) continue;
        Node *position = within_part(cx, loop, tile->args[1], tiles);
        if (position) body = ir_replace(cx, body, tile, IR(cx, OP_TILE_OF, part, position));
    }
    if (ir_mentions(cx, body, block)) return NULL;
    h->parts = parts;
    nodes_append(cx, &statements, body->args, body->count);
    nodes_push(cx, &statements, IR(cx, OP_PUSH, part));
    return with_statements(cx, loop, statements);
}

static Node *push_in_parts(Rewriter *r, Node *block) {
    enum { RESERVE, LOOP, PUSH, USES };
    Context *cx = r->cx;
    Handover *h = r->state;
    Nodes uses = {0};
    for (size_t i = 0; block->op == OP_BLOCK && i < block->count; i++) {
        Node *statement = block->args[i];
        const Node *reserve = let_of(statement, OP_RESERVE_BLOCK);
        if (uses.count ? ir_mentions(cx, statement, uses.items[RESERVE]->args[0])
                       : reserve && reserve->args[0] == h->buffer)
            nodes_push(cx, &uses, statement);
    }
    Node *loop = uses.count == USES && !h->parts
                     ? filling_in_parts(h, uses.items[LOOP], uses.items[RESERVE]->args[0])
                     : NULL;
    if (!loop) return block;
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++)
        if (block->args[i] != uses.items[RESERVE] && block->args[i] != uses.items[PUSH])
            nodes_push(cx, &out, block->args[i] == uses.items[LOOP] ? loop : block->args[i]);
    return ir_block(cx, out);
}

/* Null unless the loop only writes pages, each turn those of its own part. */
static Node *writing_in_parts(const Handover *h, Node *loop) {
    Context *cx = h->cx;
    int64_t count = parts_in(loop, h->buffer);
    if (!count) return NULL;
    int64_t tiles = tiles_in_block(h->buffer) / count;
    const Node *write = loop;
    while (write->op == OP_FOR && ir_last(write)->count == 1) write = ir_last(write)->args[0];
    if (!calls_function(write, h->release->write_page)) return NULL;
    const Node *address = ir_last(write);
    if (address->op != OP_ADD || !ir_mentions(cx, address->args[0], h->buffer) ||
        !within_part(cx, loop, address->args[1], tiles * tile_bytes(element_of(h->buffer))))
        return NULL;
    Nodes body = {0};
    cx->here = loop->loc;
    Node *so_far = index_scale(cx, index_offset(cx, loop->args[0]->args[0], 1), tiles);
    ADD_CALL(cx, &body, "cb_wait_front", h->buffer, so_far);
    nodes_push(cx, &body, ir_last(loop)->args[0]);
    return with_statements(cx, loop, body);
}

static Node *wait_in_parts(Rewriter *r, Node *block) {
    Handover *h = r->state;
    if (block->op != OP_BLOCK) return block;
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        bool waits = calls_function(statement, "cb_wait_front") && statement->args[0] == h->buffer;
        Node *loop = waits && i + 1 < block->count ? writing_in_parts(h, block->args[i + 1]) : NULL;
        nodes_push(r->cx, &out, loop ? loop : statement);
        h->is_awaited_in_parts |= loop != NULL;
        i += loop != NULL;
    }
    return ir_remake(r->cx, block, out.items, out.count);
}

static void hand_over(KernelLowering *lowering, Node **declaration, Nodes threads) {
    Context *cx = lowering->cx;
    Handover h = {cx, lowering->machine->release, (*declaration)->args[0], NULL, false};
    Nodes cut = {0};
    for (size_t i = 0; i < threads.count; i++) {
        bool computes = is_thread(threads.items[i], "compute");
        Rewriter r = {.cx = cx,
                      .after = computes ? push_in_parts : wait_in_parts,
                      .state = &h,
                      .only_below = h.buffer->variables};
        nodes_push(cx, &cut, rewrite(&r, threads.items[i]));
        if (computes && ir_mentions(cx, cut.items[i], h.buffer)) return;
    }
    if (!h.parts || !h.is_awaited_in_parts) return;
    for (size_t i = 0; i < threads.count; i++)
        threads.items[i] = ir_replace(cx, cut.items[i], h.buffer, h.parts);
    int64_t depth =
        (*declaration)->args[1]->value.i * tiles_in_block(h.buffer) / tiles_in_block(h.parts);
    cx->here = (*declaration)->loc;
    *declaration = IR(cx, OP_LET, h.parts, IR_INTEGER(cx, OP_BUFFER, depth, h.parts->type));
}

void hand_over_in_parts(KernelLowering *lowering, Nodes threads) {
    for (size_t i = 0; i < lowering->buffers.count; i++)
        hand_over(lowering, &lowering->buffers.items[i], threads);
}
