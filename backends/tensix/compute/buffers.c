/* buffers.c: the lives of the compiler's own buffers.
 *   before: (let p (wait a)) USE-P (let r (reserve b)) ...
 *   after:  (let p (wait a)) USE-P (pop p) (let r (reserve a)) ... */
#include "backends/tensix/compute/compute.h"
#include "compiler/passes/analysis.h"

#include <stdlib.h>

static Node *add_pops(void *state, Node *block) {
    Compute *c = state;
    Context *cx = c->cx;
    NodeMap popped = {0};
    for (size_t i = 0; i < block->count; i++)
        if (block->args[i]->op == OP_POP) map_add(cx, &popped, block->args[i]->args[0], 1);

    Nodes *pops = arena_array(&cx->arena, block->count + 1, sizeof *pops);
    Nodes statements = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        cx->here = statement->loc;
        if (let_of(statement, OP_WAIT) && !map_count(&popped, statement->args[0])) {
            size_t last = block->count - 1;
            while (!ir_mentions(cx, block->args[last], statement->args[0])) last--;
            nodes_push(cx, &pops[last], IR(cx, OP_POP, statement->args[0]));
        }
        nodes_push(cx, &statements, map_blocks(cx, statement, add_pops, c));
        nodes_append(cx, &statements, pops[i].items, pops[i].count);
    }
    return ir_block(cx, statements);
}

typedef struct Life {
    Node *let;
    int64_t first, last; /* in the order of the text */
    struct Life *next;   /* in the same buffer */
    bool is_owner;
} Life;

typedef struct {
    Compute *c;
    NodeMap lives; /* by buffer */
    int64_t time;
} Timeline;

/* A block is popped in the statements that await it, so a life takes in whole loops or none. */
static bool note_time(void *state, Node *node) {
    Timeline *timeline = state;
    if (node->op != OP_LET && node->op != OP_POP) return !node->type;
    const Node *holder = map_get(&timeline->c->blocks, node->args[0]);
    Life *life = holder ? map_get(&timeline->lives, holder->args[0]) : NULL;
    if (life) life->last = ++timeline->time;
    if (life && !life->first) life->first = life->last;
    return false;
}

static int larger_first(const void *first, const void *second) {
    const Node *a = ((const Life *)first)->let->args[0];
    const Node *b = ((const Life *)second)->let->args[0];
    if (tiles_in_block(a) != tiles_in_block(b))
        return tiles_in_block(a) > tiles_in_block(b) ? -1 : 1;
    return a->id < b->id ? -1 : 1;
}

static bool can_share(const Compute *c, const Life *owner, const Life *guest) {
    const Node *a = owner->let;
    const Node *b = guest->let;
    if (element_of(a->args[0]) != element_of(b->args[0]) ||
        a->args[1]->value.i != b->args[1]->value.i ||
        map_count(&c->readings, a->args[0]) != map_count(&c->readings, b->args[0]))
        return false;
    for (const Life *other = owner; other; other = other->next)
        if (other->first <= guest->last && guest->first <= other->last) return false;
    return true;
}

/* A call that reads a block's word names its buffer. */
static Node *name_buffer(Rewriter *r, Node *node) {
    const Compute *c = r->state;
    if (node->op != OP_INVOKE || node->count == 0) return node;
    const Held *input = map_get(&c->held, node->args[0]);
    const Node *holder = map_get(&c->blocks, input ? input->own_block : node->args[0]);
    Nodes operands = operands_of(r->cx, node);
    if (holder) operands.items[0] = holder->args[0];
    return ir_remake(r->cx, node, operands.items, operands.count);
}

Node *settle_buffers(Compute *c, Nodes statements) {
    Context *cx = c->cx;
    Node *block = add_pops(c, join_panels(c, ir_block(cx, statements)));
    block = rewrite(&(Rewriter){.cx = cx, .after = name_buffer, .state = c}, block);
    size_t count = c->locals.count;
    Life *lives = arena_array(&cx->arena, count + 1, sizeof *lives);
    for (size_t i = 0; i < count; i++) lives[i].let = c->locals.items[i];
    qsort(lives, count, sizeof *lives, larger_first);
    Timeline timeline = {.c = c};
    for (size_t i = 0; i < count; i++)
        map_put(cx, &timeline.lives, lives[i].let->args[0], &lives[i]);
    ir_walk(cx, block, note_time, &timeline);

    Nodes guests = {0};
    Nodes owners = {0};
    for (size_t i = 0; i < count; i++) {
        if (!lives[i].first) continue;
        Life *owner = NULL;
        for (size_t k = i; k-- && !owner;)
            if (lives[k].is_owner && can_share(c, &lives[k], &lives[i])) owner = &lives[k];
        lives[i].is_owner = !owner;
        if (!owner) continue;
        lives[i].next = owner->next;
        owner->next = &lives[i];
    }
    for (size_t i = 0; i < count; i++) {
        if (!lives[i].is_owner) continue;
        const Node *let = lives[i].let;
        const char *name =
            arena_format(&cx->arena, lives[i].next ? "%s_shared" : "%s", let->args[0]->text);
        Node *buffer = ir_let(cx, &c->kernel->buffers, name, let->args[1]);
        for (const Life *life = &lives[i]; life; life = life->next) {
            nodes_push(cx, &guests, life->let->args[0]);
            nodes_push(cx, &owners, buffer);
        }
    }
    return ir_substitute(cx, block, guests.items, owners.items, guests.count);
}
