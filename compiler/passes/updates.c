#include "compiler/passes/updates.h"

#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/describe.h"
#include "compiler/passes/rules.h"

enum { DEEPEST_MERGE = 240, MOST_SCALARS_BETWEEN = 8 };

static bool is_update(const Node *statement) {
    return statement->op == OP_LET && statement->args[1]->op == OP_UPDATE;
}

static bool is_plain_scalar(Context *cx, Node *statement) {
    return statement->op == OP_LET && !is_tensor(statement->args[0]) &&
           !ir_contains(cx, statement, OP_REDUCE);
}

static bool changes_same_box(const Node *first, const Node *second) {
    const Node *early = first->args[1];
    const Node *late = second->args[1];
    return late->args[0] == first->args[0] && late->args[1] == early->args[1] &&
           late->args[2]->type == early->args[2]->type;
}

/* `map` with its read of what `first` wrote computed in place; null if that would repeat work. */
static Node *read_through(Context *cx, const Node *first, Node *map) {
    Node *between = first->args[0];
    const Node *early = first->args[1];
    Nodes reads = accesses_of(cx, map, between);
    if (!reads.count) return map;
    Nodes reductions = ir_collect(cx, map, OP_REDUCE);
    for (size_t i = 0; i < reductions.count; i++)
        if (ir_mentions(cx, reductions.items[i], between)) return NULL;
    if (reads.count > 1 || early->depth + map->depth > DEEPEST_MERGE ||
        !reads_only_in_place(cx, between, early->args[1], map))
        return NULL;
    Node *element = ir_map_element(cx, early->args[2], ir_indices(cx, map).items);
    return ir_replace(cx, map, reads.items[0], element);
}

/* Merges the update at `position` into an earlier one at the end of `out`, with the scalars that
 * stand between the two. Gives whether it could. */
static bool merge_back(Context *cx, const Node *block, size_t position, Nodes *out) {
    Node *second = block->args[position];
    size_t end = out->count;
    while (end && out->count - end < MOST_SCALARS_BETWEEN &&
           is_plain_scalar(cx, out->items[end - 1]))
        end--;
    if (!end || !is_update(out->items[end - 1]) || !changes_same_box(out->items[end - 1], second))
        return false;
    const Node *first = out->items[end - 1];
    Node *map = second->args[1]->args[2];
    for (size_t i = out->count; i-- > end - 1;) {
        const Node *let = out->items[i];
        if (mentioned_from(cx, block, position + 1, let->args[0])) return false;
        if (let != first) map = ir_replace(cx, map, let->args[0], let->args[1]);
    }
    map = read_through(cx, first, map);
    if (!map) return false;
    Node *update = IR(cx, OP_UPDATE, first->args[1]->args[0], first->args[1]->args[1], map);
    out->items[end - 1] = ir_remake(cx, second, IR_ARGS(second->args[0], update));
    out->count = end;
    EXPLAIN(cx, second->loc, RULE_FUSE_UPDATES, "fused two updates of the same part of %s",
            describe_let(cx, second));
    return true;
}

Node *merge_updates(Context *cx, Node *block) {
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++)
        if (!is_update(block->args[i]) || !merge_back(cx, block, i, &out))
            nodes_push(cx, &out, block->args[i]);
    return ir_remake(cx, block, out.items, out.count);
}

/* What a tensor has become by the end of the block, through updates and loops. */
static Node *last_version(const Node *block, size_t position, Node *tensor) {
    while (++position < block->count) {
        const Node *statement = block->args[position];
        if (statement->op == OP_LET && statement->args[1]->op == OP_UPDATE &&
            statement->args[1]->args[0] == tensor)
            tensor = statement->args[0];
        for (size_t i = 0; i < statement->count && statement->args[i]->op == OP_CARRY; i++)
            if (statement->args[i]->args[1] == tensor) tensor = statement->args[i]->args[0];
    }
    return tensor;
}

typedef struct {
    Context *cx;
    Nodes replaced; /* what each operand of a block's yield or return takes the place of */
} Ending;

static Node *over_replaced(const Ending *ending, const Node *block, size_t position) {
    Context *cx = ending->cx;
    Node *let = block->args[position];
    if (let->op != OP_LET || let->args[1]->op != OP_MAP || !rank_of(let->args[0])) return let;
    const Node *variable = last_version(block, position, let->args[0]);
    for (size_t i = 0; i < ending->replaced.count; i++) {
        Node *old = ending->replaced.items[i];
        if (!old || ir_last(block)->args[i] != variable ||
            mentioned_from(cx, block, position + 1, old))
            continue;
        cx->here = let->loc;
        Node *update = IR(cx, OP_UPDATE, old, ir_origin(cx, NULL, rank_of(old)), let->args[1]);
        return ir_remake(cx, let, IR_ARGS(let->args[0], update));
    }
    return let;
}

static Node *block_over_replaced(void *state, Node *block) {
    const Ending *ending = state;
    if (!block->count || (ir_last(block)->op != OP_YIELD && ir_last(block)->op != OP_RETURN))
        return block;
    Nodes out = {0};
    for (size_t i = 0; i < block->count; i++)
        nodes_push(ending->cx, &out, over_replaced(ending, block, i));
    return ir_remake(ending->cx, block, out.items, out.count);
}

Node *write_over_replaced(Context *cx, Node *statement) {
    Ending ending = {.cx = cx};
    for (size_t i = 0; i < statement->count; i++)
        if (statement->args[i]->op == OP_OUTPUT) nodes_push(cx, &ending.replaced, NULL);
    for (size_t i = 0; i < statement->count; i++)
        if (statement->args[i]->op == OP_CARRY || statement->args[i]->op == OP_REF)
            nodes_push(cx, &ending.replaced, statement->args[i]->args[0]);
    return map_blocks(cx, statement, block_over_replaced, &ending);
}
