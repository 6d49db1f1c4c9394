/* stream.c: inside a tile, pass along a long reduced axis a block at a time, so that no tensor with
 * that axis is stored. With a maximum in the chain, this is what makes flash attention:
 *   before: score = q @ k    top = max(score)    y = (exp(score - top) / total) @ v
 *   after:  for each block of keys:
 *             score = q @ k[block]          next = max(top, max(score))
 *             weight = exp(score - next)    decay = exp(top - next)
 *             total = total * decay + sum(weight)    acc = acc * decay + weight @ v[block]
 *           y = acc / total
 * chain.c finds the statements, rescale.c their terms, and masks.c the blocks to leave out. */
#include "compiler/ir/algebra.h"
#include "compiler/ir/choices.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/describe.h"
#include "compiler/passes/masks.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/rules.h"

/* A user's own blocks are kept up to this many of ours. */
enum { LONGEST_OWN_BLOCK = 8 };

/* The statements for one block. */
typedef struct {
    Context *cx;
    const Chain *chain;
    Node *start;
    NodeMap tiles; /* from strips and decays, to this block's */
    Nodes body;
} Step;

static Node *read_tile(Rewriter *r, Node *at) {
    Step *step = r->state;
    Node *tile = at->op == OP_AT ? map_get(&step->tiles, at->args[0]) : NULL;
    if (!tile) return at;
    Node *subscripts[TL_MAX_RANK];
    for (size_t axis = 0; axis + 1 < at->count; axis++) subscripts[axis] = at->args[axis + 1];
    const Strip *strip = find_strip(step->chain, at->args[0]);
    if (strip) subscripts[strip->axis] = index_sub(r->cx, subscripts[strip->axis], step->start);
    return ir_at(r->cx, tile, subscripts);
}

static Node *block_index(const Step *step) {
    Context *cx = step->cx;
    Node *index = step->chain->index;
    Node *left = index_sub(cx, range_end(index), step->start);
    return ir_index_variable(cx, index->text,
                             step->chain->has_whole_blocks
                                 ? index_min(cx, range_step(step->start), left)
                                 : ir_span_length(cx, step->start));
}

/* An expression at the place `within` this block, where `index` ran along the whole axis. */
static Node *in_block(Step *step, Node *expression, Node *index, Node *within) {
    Context *cx = step->cx;
    if (index) expression = ir_replace(cx, expression, index, index_add(cx, step->start, within));
    return rewrite(&(Rewriter){.cx = cx, .after = read_tile, .state = step}, expression);
}

/* Each map gets indices of its own, so that one can be inlined into another. */
static Node *map_over(Context *cx, Nodes indices, Node *element) {
    Nodes fresh = {0};
    for (size_t i = 0; i < indices.count; i++)
        nodes_push(cx, &fresh,
                   ir_index_variable(cx, indices.items[i]->text, range_end(indices.items[i])));
    return ir_map(cx, fresh.items, fresh.count,
                  ir_substitute(cx, element, indices.items, fresh.items, fresh.count));
}

static Node *add_tile(Step *step, Node *tensor, Nodes indices, Node *element) {
    Node *tile = ir_let(step->cx, &step->body, tensor->text, map_over(step->cx, indices, element));
    map_put(step->cx, &step->tiles, tensor, tile);
    return tile;
}

static void add_strips(Step *step) {
    Context *cx = step->cx;
    for (size_t i = 0; i < step->chain->strips.count; i++) {
        const Strip *strip = &step->chain->strips.items[i];
        if (!strip->let || ir_mentions_any(cx, strip->tensor, step->chain->late)) continue;
        cx->here = strip->let->loc;
        Node *map = strip->let->args[1];
        Nodes indices = ir_indices(cx, map);
        Node *within = block_index(step);
        Node *element = in_block(step, ir_last(map), indices.items[strip->axis], within);
        indices.items[strip->axis] = within;
        add_tile(step, strip->tensor, indices, element);
    }
}

/* While a row has met only -inf, its weights are 0 and not exp(-inf - -inf). */
static void add_weight(Step *step, const Weight *weight, Node *previous, Node *next) {
    Context *cx = step->cx;
    const Total *maximum = weight->maximum;
    Element element = element_of(next);
    Node *lowest = ir_constant(cx, element, scalar_identity(OP_MAX, element));
    Node *zero = ir_number(cx, element, 0);
    Node *top = ir_at(cx, next, maximum->indices.items);
    Node *is_unset = IR(cx, OP_EQ, top, lowest);
    Node *base = IR(cx, OP_SELECT, is_unset, zero, top);

    Node *within = block_index(step);
    Node *gap = IR(cx, OP_SUB, in_block(step, maximum->term, step->chain->index, within), base);
    Nodes indices = {0};
    nodes_append(cx, &indices, maximum->indices.items, maximum->indices.count);
    nodes_push(cx, &indices, within);
    add_tile(step, weight->tensor, indices, ir_replace(cx, weight->formula, maximum->gap, gap));

    Node *old = ir_at(cx, previous, maximum->indices.items);
    Node *decay = ir_replace(cx, weight->formula, maximum->gap, IR(cx, OP_SUB, old, base));
    /* The weights so far are then all 0, or all infinite if the slope is negative, and stay so. */
    if (weight->formula->args[0] != maximum->gap) {
        Node *was_unset = IR(cx, OP_EQ, old, lowest);
        decay = IR(cx, OP_SELECT, was_unset, ir_number(cx, element, 1), decay);
    }
    add_tile(step, weight->decay, maximum->indices, decay);
}

static Node *add_total(Step *step, const Total *total, Node *previous) {
    Context *cx = step->cx;
    cx->here = total->let->loc;
    Op combine = (Op)total->reduction->value.i;
    Node *so_far = ir_at(cx, previous, total->indices.items);
    for (size_t i = 0; i < total->decays.count; i++)
        so_far = IR(cx, OP_MUL, so_far, in_block(step, total->decays.items[i], NULL, NULL));
    Node *within = block_index(step);
    Node *part =
        ir_reduce(cx, combine, &within, 1, in_block(step, total->term, step->chain->index, within));
    Node *next = ir_let(cx, &step->body, total->gap ? "next" : previous->text,
                        map_over(cx, total->indices, IR(cx, combine, so_far, part)));
    for (size_t i = 0; i < step->chain->weights.count; i++)
        if (step->chain->weights.items[i].maximum == total)
            add_weight(step, &step->chain->weights.items[i], previous, next);
    return next;
}

static Node *step_body(const Chain *chain, Node *start, Nodes previous) {
    Context *cx = chain->cx;
    Step step = {.cx = cx, .chain = chain, .start = start};
    add_strips(&step);
    Nodes next = {0};
    for (size_t i = 0; i < previous.count; i++)
        nodes_push(cx, &next, add_total(&step, chain->totals.items[i], previous.items[i]));
    nodes_push(cx, &step.body, ir_list(cx, OP_YIELD, next));
    return ir_block(cx, step.body);
}

/* The step, taken only if some term of the block counts. */
static Node *guarded_body(const Chain *chain, Node *start, Nodes previous, Node *counts) {
    Context *cx = chain->cx;
    Step step = {.cx = cx, .chain = chain, .start = start};
    Nodes indices = ir_indices(cx, counts);
    Node *within = indices.items[indices.count - 1] = block_index(&step);
    Node *flag = ir_cast(cx, TYPE_I32, in_block(&step, ir_last(counts), chain->index, within));
    Node *flags = map_over(cx, indices, flag);
    Node *any = ir_reduce(cx, OP_MAX, ir_indices(cx, flags).items, indices.count, ir_last(flags));
    Node *condition =
        ir_let(cx, &step.body, "is_live", IR(cx, OP_GT, any, ir_number(cx, TYPE_I32, 0)));
    Nodes operands = {0};
    Nodes carried = {0};
    for (size_t i = 0; i < previous.count; i++) {
        nodes_push(cx, &carried,
                   ir_data_variable(cx, previous.items[i]->text, previous.items[i]->type));
        nodes_push(cx, &operands, IR(cx, OP_CARRY, carried.items[i], previous.items[i]));
    }
    nodes_push(cx, &operands, condition);
    nodes_push(cx, &operands, step_body(chain, start, carried));
    Node *yield = ir_list(cx, OP_YIELD, carried);
    nodes_push(cx, &operands, IR(cx, OP_BLOCK, yield));
    nodes_push(cx, &step.body, ir_list(cx, OP_IF, operands));
    nodes_push(cx, &step.body, yield);
    return ir_block(cx, step.body);
}

static void explain(const Chain *chain, const LiveTerms *live, int64_t block) {
    Context *cx = chain->cx;
    Nodes stored = {0};
    for (size_t i = 0; i < chain->strips.count; i++)
        if (chain->strips.items[i].let) nodes_push(cx, &stored, chain->strips.items[i].let);
    EXPLAIN(cx, cx->here, chain->weights.count ? RULE_STREAM_MAXIMUM : RULE_STREAM_SUM,
            "streamed %s in blocks of %d%s, so that no whole row is stored",
            describe_lets(cx, stored), (int)block,
            chain->weights.count ? " with a running maximum" : "");
    if (!is_integer_constant(live->first, 0) || live->end != range_end(chain->index))
        EXPLAIN(cx, cx->here, RULE_SKIP_RANGE,
                "skipped the blocks that the mask hides from a tile");
    if (live->counts)
        EXPLAIN(cx, cx->here, RULE_SKIP_BLOCKS,
                "skipped each block in which the mask, tested at run time, hides everything");
}

static void add_loop(Chain *chain, const FusionCosts *costs, Nodes *out) {
    enum { SHORTEST_BLOCK = 32, LONGEST_BLOCK = 1024 };
    Context *cx = chain->cx;
    Loc place = cx->here;
    int64_t block = ask_choice(cx, place, "stream-block", costs->block,
                               ladder_over(SHORTEST_BLOCK, LONGEST_BLOCK, range_end(chain->index)));
    LiveTerms live = find_live_terms(chain);
    chain->has_whole_blocks = costs->granule;
    if (costs->granule) {
        Node *tiles = index_div(cx, live.first, ir_index(cx, costs->granule));
        live = (LiveTerms){index_scale(cx, tiles, costs->granule), live.end, NULL};
    }
    explain(chain, &live, block);
    Nodes operands = {0};
    Nodes carried = {0};
    for (size_t i = 0; i < chain->totals.count; i++) {
        const Total *total = chain->totals.items[i];
        Node *identity = identity_of(cx, total->reduction);
        Node *first = ir_let(cx, out, total->tensor->text, map_over(cx, total->indices, identity));
        nodes_push(cx, &carried, total->tensor);
        nodes_push(cx, &operands, IR(cx, OP_CARRY, total->tensor, first));
    }
    Node *start = ir_loop_variable(cx, "t", live.first, live.end, ir_index(cx, block));
    nodes_push(cx, &operands, IR(cx, OP_OVER, start));
    nodes_push(cx, &operands,
               live.counts ? guarded_body(chain, start, carried, live.counts)
                           : step_body(chain, start, carried));
    cx->here = place;
    nodes_push(cx, out, ir_list(cx, OP_FOR, operands));
}

static Node *read_totals(Rewriter *r, Node *node) {
    const Chain *chain = r->state;
    Node *value = node->op == OP_LET ? map_get(&chain->finished, node) : NULL;
    return value ? rewrite_let(r, node, rewrite(r, value)) : NULL;
}

/* What needs a total moves behind the loop, and reads it there. */
static Node *with_loop(Chain *chain, const Node *block, const FusionCosts *costs) {
    Context *cx = chain->cx;
    Nodes before = {0};
    Nodes after = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        bool is_late = i > chain->last || ir_mentions_any(cx, statement, chain->late);
        if (!map_get(&chain->absorbed, statement))
            nodes_push(cx, is_late ? &after : &before, statement);
    }
    cx->here = block->args[chain->last]->loc;
    add_loop(chain, costs, &before);
    nodes_push(
        cx, &before,
        rewrite(&(Rewriter){.cx = cx, .before = read_totals, .state = chain}, ir_block(cx, after)));
    return ir_block(cx, before);
}

static bool is_long(Context *cx, Node *length, int64_t block) {
    if (length->op != OP_CONSTANT) block *= LONGEST_OWN_BLOCK;
    return !index_proves_le(cx, length, ir_index(cx, block));
}

/* The totals are stored whole in the strips' place, so they had better not be the wider. */
static bool saves_room(const Chain *chain) {
    for (size_t i = 0; !chain->weights.count && i < chain->totals.count; i++) {
        const Node *tensor = chain->totals.items[i]->tensor;
        if (index_proves_lt(chain->cx, range_end(chain->index),
                            size_of(tensor, rank_of(tensor) - 1)))
            return false;
    }
    return true;
}

typedef struct {
    Context *cx;
    const FusionCosts *costs;
    bool in_parallel, has_streamed;
} Streamer;

/* The block with its first chain streamed, or null. */
static Node *stream_first(const Streamer *s, const Node *block) {
    Context *cx = s->cx;
    const Node *declined = NULL;
    const char *problem = NULL;
    for (size_t i = 0; i < block->count; i++) {
        Node *let = block->args[i];
        if (let->op != OP_LET || let->args[1]->op != OP_MAP || !ir_contains(cx, let, OP_REDUCE))
            continue;
        for (size_t axis = rank_of(let->args[0]); axis-- > 0;) {
            Chain chain = {0};
            cx->here = let->loc;
            if (is_long(cx, size_of(let->args[0], axis), s->costs->block) &&
                find_chain(cx, block, i, axis, &chain) && saves_room(&chain))
                return with_loop(&chain, block, s->costs);
            if (problem || !chain.problem) continue;
            declined = let;
            problem = chain.problem;
        }
    }
    if (problem)
        EXPLAIN(cx, declined->loc, "keep", "kept whole rows of %s: %s", describe_let(cx, declined),
                problem);
    return NULL;
}

static Node *stream_block(void *streamer, Node *block) {
    Streamer *s = streamer;
    bool was_in_parallel = s->in_parallel;
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++) {
        s->in_parallel = was_in_parallel || block->args[i]->op == OP_PARALLEL;
        nodes_push(s->cx, &out, map_blocks(s->cx, block->args[i], stream_block, s));
    }
    s->in_parallel = was_in_parallel;
    block = ir_remake(s->cx, block, out.items, out.count);
    for (Node *next; was_in_parallel && (next = stream_first(s, block)); block = next)
        s->has_streamed = true;
    return block;
}

Node *stream_loop(Context *cx, Node *loop, const FusionCosts *costs) {
    return map_blocks(cx, loop, stream_block, &(Streamer){cx, costs, true, false});
}

Node *stream(Context *cx, Node *function, const FusionCosts *costs) {
    Streamer s = {.cx = cx, .costs = costs};
    function = map_blocks(cx, function, stream_block, &s);
    return s.has_streamed ? simplify(cx, function, NULL) : function;
}
