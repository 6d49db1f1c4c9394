/* barriers.c: transfers start at their statement, and are waited for as late as is legal.
 *   before: (fill p ...) (fill q ...) (push q) (push p)
 *   after:  (fill p ...) (fill q ...) (do "noc_async_read_barrier") (push q) (push p)
 * A block that is not filled before it is used gets a fill of zeros. */
#include "backends/tensix/mover/mover.h"
#include "backends/tensix/statements.h"

/* Tensors and blocks, a bit for each. Where there are too many, some share one. */
typedef uint64_t Set;

/* What transfers under way may be doing. */
typedef struct {
    Set filling, patching; /* blocks being read into: by a `fill`, and by a `write` */
    Set fetching;          /* what is being read from */
    Set sending;           /* blocks being written from */
    Set landing;           /* tensors being written to */
} Pending;

typedef struct {
    Context *cx;
    const Mover *mover;
    NodeMap bits;
    Set written;     /* by any thread */
    Set watched;     /* tensors whose order of writing the other mover, or a read, could see */
    Set overlapping; /* blocks with writes that may meet */
    Pending pending;
} Tracker;

static Set bit_of(Tracker *t, const Node *memory) {
    if (!map_count(&t->bits, memory))
        map_add(t->cx, &t->bits, memory, (int64_t)(t->bits.count % 64) + 1);
    return (Set)1 << (map_count(&t->bits, memory) - 1);
}

typedef struct {
    Tracker *tracker;
    Set set;
} Gathering;

static bool note_read(void *state, Node *node) {
    Gathering *gathering = state;
    if (node->op == OP_AT) gathering->set |= bit_of(gathering->tracker, node->args[0]);
    return node->op != OP_BLOCK;
}

/* What the statement reads, but for the statements inside it. */
static Set reads_of(Tracker *t, Node *statement) {
    Gathering gathering = {t, 0};
    ir_walk(t->cx, statement, note_read, &gathering);
    return gathering.set;
}

static void await_reads(Tracker *t, Set needed, Nodes *out) {
    if (!needed) return;
    add_call(t->cx, out, "noc_async_read_barrier", NULL, 0);
    t->pending.filling = t->pending.patching = t->pending.fetching = 0;
}

static void await_writes(Tracker *t, Set landed, Set sent, Nodes *out) {
    if (!landed && !sent) return;
    add_call(t->cx, out, landed ? "noc_async_write_barrier" : "noc_async_writes_flushed", NULL, 0);
    t->pending.sending = 0;
    if (landed) t->pending.landing = 0;
}

/* Overlap. */

typedef struct {
    Node *write;
    Nodes loops;
} Patch;
typedef LIST(Patch) Patches;

static void find_patches(Context *cx, Node *node, const Node *block, Nodes loops, Patches *found) {
    if (node->op == OP_WRITE && node->args[0] == block)
        LIST_PUSH(&cx->arena, found, (Patch){node, loops});
    if (node->op != OP_BLOCK && !is_compound(node)) return;
    Nodes inner = ir_indices(cx, node);
    nodes_append(cx, &inner, loops.items, loops.count);
    for (size_t i = 0; i < node->count; i++) find_patches(cx, node->args[i], block, inner, found);
}

/* Whether each turn moves the box past itself, along an axis that no other loop moves. */
static bool steps_clear(Context *cx, Patch patch, Node *index) {
    const Node *origin = patch.write->args[1];
    for (size_t axis = 0; axis < origin->count; axis++) {
        Node *stride = index_stride(cx, origin->args[axis], index);
        if (!stride || stride->op != OP_CONSTANT) continue;
        Nodes moved_by = ir_free_variables(cx, origin->args[axis]);
        if (moved_by.count == 1 && !ir_contains(cx, origin->args[axis], OP_AT) &&
            range_step(index)->op == OP_CONSTANT &&
            index_proves_le(cx, size_of(ir_last(patch.write), axis),
                            index_mul(cx, stride, range_step(index))))
            return true;
    }
    return false;
}

static bool lies_before(Context *cx, Patch a, Patch b) {
    const Node *origin = a.write->args[1];
    for (size_t axis = 0; axis < origin->count; axis++) {
        Node *end = index_add(cx, origin->args[axis], size_of(ir_last(a.write), axis));
        Node *start = b.write->args[1]->args[axis];
        if (ir_contains(cx, end, OP_AT) || ir_contains(cx, start, OP_AT)) continue;
        if (a.loops.count + b.loops.count > 0) {
            end = index_upper_bound(cx, end, ir_free_variables(cx, end));
            start = index_lower_bound(cx, start, ir_free_variables(cx, start));
            if (!end || !start || end->op != OP_CONSTANT || start->op != OP_CONSTANT) continue;
        }
        if (index_proves_le(cx, end, start)) return true;
    }
    return false;
}

static bool patches_may_meet(Context *cx, Node *scope, const Node *block) {
    Patches patches = {0};
    find_patches(cx, scope, block, (Nodes){0}, &patches);
    for (size_t i = 0; i < patches.count; i++) {
        Patch patch = patches.items[i];
        for (size_t k = 0; k < patch.loops.count; k++)
            if (!steps_clear(cx, patch, patch.loops.items[k])) return true;
        for (size_t k = 0; k < i; k++)
            if (!lies_before(cx, patch, patches.items[k]) &&
                !lies_before(cx, patches.items[k], patch))
                return true;
    }
    return false;
}

/* Zeros. */

/* Whether all of the block is given a value, by the statements from `first` on, before any use. */
static bool is_filled_first(Context *cx, const Node *scope, size_t first, const Node *block) {
    for (size_t i = first; i < scope->count; i++) {
        Node *statement = scope->args[i];
        if (!ir_mentions(cx, statement, block)) continue;
        if (statement->op == OP_IF)
            return !ir_mentions(cx, if_condition(statement), block) &&
                   is_filled_first(cx, if_side(statement, true), 0, block) &&
                   is_filled_first(cx, if_side(statement, false), 0, block);
        for (size_t k = 1; k < statement->count; k++)
            if (ir_mentions(cx, statement->args[k], block)) return false;
        return statement->op == OP_FILL || statement->op == OP_RECEIVE;
    }
    return false;
}

static Node *prepare_blocks(Rewriter *r, Node *scope) {
    Context *cx = r->cx;
    Tracker *t = r->state;
    if (scope->op != OP_BLOCK) return scope;
    Nodes statements = {0};
    for (size_t i = 0; i < scope->count; i++) {
        nodes_push(cx, &statements, scope->args[i]);
        if (!let_of(scope->args[i], OP_RESERVE_BLOCK)) continue;
        Node *block = scope->args[i]->args[0];
        if (patches_may_meet(cx, scope, block)) t->overlapping |= bit_of(t, block);
        if (is_filled_first(cx, scope, i + 1, block)) continue;
        cx->here = scope->args[i]->loc;
        Nodes indices = ir_indices_for(cx, block);
        Node *zeros = ir_map(cx, indices.items, indices.count, ir_number(cx, element_of(block), 0));
        nodes_push(cx, &statements, IR(cx, OP_FILL, block, zeros));
    }
    return ir_block(cx, statements);
}

/* Barriers. */

static Pending joined(Pending a, Pending b) {
    return (Pending){a.filling | b.filling, a.patching | b.patching, a.fetching | b.fetching,
                     a.sending | b.sending, a.landing | b.landing};
}

static bool is_within(Pending a, Pending b) {
    return !((a.filling & ~b.filling) | (a.patching & ~b.patching) | (a.fetching & ~b.fetching) |
             (a.sending & ~b.sending) | (a.landing & ~b.landing));
}

static void track(void *state, Node *statement, Nodes *out);

static Node *track_branch(Tracker *t, Node *branch) {
    Nodes operands = operands_of(t->cx, branch);
    Pending before = t->pending;
    Pending after = {0};
    for (size_t i = operands.count - 2; i < operands.count; i++) {
        t->pending = before;
        operands.items[i] = map_statements(t->cx, operands.items[i], track, t);
        after = joined(after, t->pending);
    }
    t->pending = after;
    t->cx->here = branch->loc;
    return ir_remake(t->cx, branch, operands.items, operands.count);
}

static Node *track_loop(Tracker *t, Node *loop, Nodes *out) {
    /* What every turn would have to wait for is waited for once. */
    Nodes used = ir_free_variables(t->cx, loop);
    for (size_t i = 0; i < used.count; i++)
        if (is_tensor(used.items[i]))
            await_reads(t, t->pending.filling & bit_of(t, used.items[i]), out);
    for (;;) {
        Pending start = t->pending;
        Node *tracked = map_inner_statements(t->cx, loop, track, t);
        bool is_steady = is_within(t->pending, start);
        t->pending = joined(t->pending, start);
        if (is_steady) return tracked;
    }
}

/* Such a value passes through a register, but a block float is copied with its exponent. */
static bool is_one_element(const Node *map) {
    if (element_is_block_float(element_of(map))) return false;
    for (size_t axis = 0; axis < rank_of(map); axis++)
        if (!is_integer_constant(size_of(map, axis), 1)) return false;
    return true;
}

static void track_store(Tracker *t, Node *statement, Set reads, Nodes *out) {
    Pending *pending = &t->pending;
    Set target = bit_of(t, statement->args[0]);
    bool is_fill = statement->op == OP_FILL;
    Set patching = is_fill ? pending->patching : pending->patching & t->overlapping;
    await_reads(t, (pending->filling | patching | pending->fetching) & target, out);
    await_writes(t, 0, pending->sending & target, out);
    if (is_one_element(ir_last(statement))) reads = 0;
    if (map_count(&t->mover->written, statement->args[0])) {
        pending->landing |= target;
        pending->sending |= reads;
    } else if (is_fill || reads) {
        *(is_fill ? &pending->filling : &pending->patching) |= target;
        pending->fetching |= reads;
    }
}

/* Each of these lets another thread go on, which may then count on all that came before. */
static void track_release(Tracker *t, Node *statement, Nodes *out) {
    const Pending *pending = &t->pending;
    Op op = statement->op;
    Set block = op == OP_SIGNAL ? 0 : bit_of(t, statement->args[0]);
    Set changing = op == OP_SEND ? 0 : block;
    await_reads(t,
                ((pending->filling | pending->patching) & block) |
                    (pending->fetching & (changing | t->written)),
                out);
    await_writes(t, pending->landing & (op == OP_POP ? t->watched : t->written),
                 pending->sending & changing, out);
}

static void track(void *state, Node *statement, Nodes *out) {
    Tracker *t = state;
    Op op = statement->op;
    Set reads = reads_of(t, statement);
    await_reads(t, (t->pending.filling | t->pending.patching) & reads, out);
    await_writes(t, t->pending.landing & reads, 0, out);
    if (op == OP_IF)
        statement = track_branch(t, statement);
    else if (is_compound(statement))
        statement = track_loop(t, statement, out);
    else if (op == OP_FILL || op == OP_WRITE)
        track_store(t, statement, reads, out);
    else if (op == OP_PUSH || op == OP_POP || op == OP_SEND || op == OP_RECEIVE || op == OP_SIGNAL)
        track_release(t, statement, out);
    nodes_push(t->cx, out, statement);
}

static bool note_access(void *state, Node *node) {
    Tracker *t = state;
    if ((node->op == OP_AT || node->op == OP_WRITE) && map_count(&t->mover->written, node->args[0]))
        *(node->op == OP_AT ? &t->watched : &t->written) |= bit_of(t, node->args[0]);
    return true;
}

Node *place_barriers(Mover *m, Node *block) {
    Context *cx = m->cx;
    Tracker t = {.cx = cx, .mover = m};
    Node *other = kernel_thread(m->lowering->kernel, THREAD_WRITER - m->kind);
    if (other) ir_walk(cx, other, note_access, &t);
    t.watched |= t.written;
    ir_walk(cx, block, note_access, &t);

    block = rewrite(&(Rewriter){.cx = cx, .after = prepare_blocks, .state = &t}, block);
    Nodes statements = operands_of(cx, map_statements(cx, block, track, &t));
    await_reads(&t, t.pending.filling | t.pending.patching, &statements);
    await_writes(&t, t.pending.landing, 0, &statements);
    return ir_block(cx, statements);
}
