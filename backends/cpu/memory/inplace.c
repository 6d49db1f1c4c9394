/* inplace.c: what lets a tensor be overwritten rather than copied.
 *   before: (let b (update a (origin r 0) ROW)) ... (at a r j)
 *   after:  (let a_part (map row r of a)) (let b (update a (origin r 0) ROW)) ... (at a_part 0 j)
 */
#include "backends/cpu/memory/inplace.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

static bool is_inside(Context *cx, const Node *at, const Node *origin, const Node *box) {
    for (size_t axis = 0; axis < origin->count; axis++) {
        Node *offset = index_sub(cx, at->args[axis + 1], origin->args[axis]);
        if (!index_proves_le(cx, ir_index(cx, 0), offset) ||
            !index_proves_lt(cx, offset, size_of(box, axis)))
            return false;
    }
    return true;
}

static bool is_outside(Context *cx, const Node *at, const Node *origin, const Node *box) {
    for (size_t axis = 0; axis < origin->count; axis++) {
        Node *offset = index_sub(cx, at->args[axis + 1], origin->args[axis]);
        if (index_proves_lt(cx, offset, ir_index(cx, 0)) ||
            index_proves_le(cx, size_of(box, axis), offset))
            return true;
    }
    return false;
}

bool may_overwrite(Context *cx, Node *buffer, const Node *origin, Node *map) {
    Nodes reads = accesses_of(cx, map, buffer);
    for (size_t i = 0; i < reads.count; i++) {
        Node *read = reads.items[i];
        if (!is_outside(cx, read, origin, map) &&
            !reads_only_in_place(cx, buffer, origin, ir_with_body(cx, map, read)))
            return false;
    }
    return true;
}

/* A search for any use of a tensor but a read inside the box of an update, or perhaps outside. */
typedef struct {
    Context *cx;
    const Node *tensor, *update;
    bool allows_outside, found;
} StraySearch;

static bool find_stray(void *state, Node *node) {
    StraySearch *s = state;
    for (size_t i = node->op == OP_AT; i < node->count; i++) s->found |= node->args[i] == s->tensor;
    if (node->op == OP_AT && node->args[0] == s->tensor) {
        const Node *origin = s->update->args[1];
        const Node *box = s->update->args[2];
        s->found |= !is_inside(s->cx, node, origin, box) &&
                    !(s->allows_outside && is_outside(s->cx, node, origin, box));
    }
    return !s->found && (node->variables & s->tensor->variables);
}

static bool has_stray_use(Node *root, StraySearch search) {
    ir_walk(search.cx, root, find_stray, &search);
    return search.found;
}

bool may_fill_over(Context *cx, Node *loop, const Node *start, Node *old) {
    Node *body = ir_last(loop);
    if (loop->op != OP_PARALLEL || !ir_mentions(cx, body, old)) return false;
    for (size_t i = 0; loop->args[i]->op == OP_CARRY; i++) {
        for (size_t j = 0; loop->args[i]->args[1] == start && j < body->count; j++) {
            const Node *let = body->args[j];
            if (ir_defined(let) != ir_last(body)->args[i]) continue;
            const Node *update = let->args[1];
            return update->op == OP_UPDATE && update->args[0] == loop->args[i]->args[0] &&
                   !ir_contains(cx, update->args[1], OP_AT) &&
                   !mentioned_from(cx, body, j + 1, old) &&
                   !has_stray_use(loop, (StraySearch){.cx = cx, .tensor = old, .update = update});
        }
    }
    return false;
}

/* Inside a branch, a carried tensor and the one that it starts as are the same. */
static Node *read_through_carries(Context *cx, Node *branch) {
    Nodes operands = {0};
    nodes_append(cx, &operands, branch->args, branch->count);
    size_t carried = ir_run_length(branch, 0, OP_CARRY);
    for (size_t i = 0; i < carried; i++) {
        const Node *carry = branch->args[i];
        for (size_t j = carried; is_tensor(carry->args[0]) && j < operands.count; j++)
            if (carry->args[0]->type == carry->args[1]->type)
                operands.items[j] =
                    ir_replace(cx, operands.items[j], carry->args[1], carry->args[0]);
    }
    return ir_remake(cx, branch, operands.items, operands.count);
}

/* The update, with whatever it reads of `changed` computed ahead. */
static Node *computed_ahead(Context *cx, Node *update, Nodes changed, Nodes *out) {
    Node *origin = update->args[1];
    Node *corner[TL_MAX_RANK];
    for (size_t axis = 0; axis < origin->count; axis++) {
        corner[axis] = origin->args[axis];
        if (ir_mentions_any(cx, corner[axis], changed))
            corner[axis] = ir_let(cx, out, "first", corner[axis]);
    }
    Node *map = update->args[2];
    if (ir_mentions_any(cx, map, changed)) map = copy_of(cx, ir_let(cx, out, "staged", map));
    origin = ir_origin(cx, corner, origin->count);
    return ir_remake(cx, update, IR_ARGS(update->args[0], origin, map));
}

/* A yield's values are computed at once, so all that reads an old value goes before any update. */
static void spell_out_yield(Context *cx, Node *yield, Nodes *out) {
    Nodes values = {0};
    Nodes changed = {0};
    cx->here = yield->loc;
    for (size_t i = 0; i < yield->count; i++) {
        Node *value = yield->args[i];
        if (value->op == OP_UPDATE) {
            value = computed_ahead(cx, value, changed, out);
            nodes_push(cx, &changed, value->args[0]);
        } else if (ir_contains(cx, value, OP_AT)) {
            value = ir_let(cx, out, "next", value);
        }
        nodes_push(cx, &values, value);
    }
    for (size_t i = 0; i < values.count; i++)
        if (values.items[i]->op == OP_UPDATE)
            values.items[i] = ir_let(cx, out, values.items[i]->args[0]->text, values.items[i]);
    nodes_push(cx, out, ir_remake(cx, yield, values.items, values.count));
}

typedef struct {
    const Node *update;
    Node *updated, *saved;
} Redirection;

static Node *redirect_read(Rewriter *r, Node *node) {
    const Redirection *d = r->state;
    if (node->op != OP_AT || node->args[0] != d->update->args[0]) return node;
    const Node *origin = d->update->args[1];
    if (!is_inside(r->cx, node, origin, d->saved)) return ir_at(r->cx, d->updated, node->args + 1);
    Node *position[TL_MAX_RANK];
    for (size_t axis = 0; axis < origin->count; axis++)
        position[axis] = index_sub(r->cx, node->args[axis + 1], origin->args[axis]);
    return ir_at(r->cx, d->saved, position);
}

/* Where what follows an update reads the old value in known places, only the box need be kept. */
static Node *save_replaced_box(Context *cx, Node *let, Node *rest, Nodes *out) {
    Node *update = let->args[1];
    Node *old = update->args[0];
    StraySearch search = {.cx = cx, .tensor = old, .update = update, .allows_outside = true};
    if (!ir_mentions(cx, rest, old) || ir_contains(cx, update->args[1], OP_AT) ||
        has_stray_use(rest, search))
        return rest;
    cx->here = let->loc;
    Nodes position = written_position(cx, update->args[1], update->args[2]);
    Node *box = ir_with_body(cx, update->args[2], ir_at(cx, old, position.items));
    Nodes saving = {0};
    Redirection d = {update, let->args[0], ir_let(cx, &saving, old->text, box)};
    rest = rewrite(&(Rewriter){.cx = cx, .after = redirect_read, .state = &d}, rest);
    if (!ir_mentions(cx, rest, d.saved)) return rest;
    EXPLAIN(cx, let->loc, "copy", "copied the part of '%s' that is replaced: it is read afterwards",
            old->text);
    nodes_push(cx, out, saving.items[0]);
    return rest;
}

static Node *shorten_block(void *context, Node *block) {
    Context *cx = context;
    Nodes plain = {0};
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        if (statement->op == OP_IF) statement = read_through_carries(cx, statement);
        if (statement->op == OP_YIELD)
            spell_out_yield(cx, statement, &plain);
        else
            nodes_push(cx, &plain, statement);
    }
    Nodes out = {0};
    for (size_t i = 0; i < plain.count; i++) {
        Node *statement = plain.items[i];
        if (statement->op == OP_LET && statement->args[1]->op == OP_UPDATE) {
            Nodes rest = {.items = plain.items + i + 1, .count = plain.count - i - 1};
            const Node *changed = save_replaced_box(cx, statement, ir_block(cx, rest), &out);
            for (size_t j = 0; j < rest.count; j++) rest.items[j] = changed->args[j];
        }
        nodes_push(cx, &out, map_blocks(cx, statement, shorten_block, cx));
    }
    return ir_block(cx, out);
}

Node *shorten_lifetimes(Context *cx, Node *function) {
    return map_blocks(cx, function, shorten_block, cx);
}
