/* region_loops.c: which indices the cores share out, and which updates change a tensor in DRAM. */
#include "backends/tensix/place/region_values.h"
#include "compiler/passes/analysis.h"

void mark_value(RegionMaker *m, const Node *value) {
    map_add(m->cx, &m->yielded, value, 1);
    if (value->op == OP_UPDATE) mark_value(m, value->args[0]);
}

void mark_yielded(RegionMaker *m, const Node *loop) {
    size_t carries = ir_run_length(loop, 0, OP_CARRY);
    for (size_t b = carries; b < loop->count; b++) {
        const Node *block = loop->args[b];
        if (block->op != OP_BLOCK) continue;
        for (size_t i = 0; i < carries; i++) {
            if (!map_count(&m->yielded, loop->args[i]->args[0])) continue;
            mark_value(m, loop->args[i]->args[1]);
            mark_value(m, ir_last(block)->args[i]);
        }
        mark_statements(m, block);
    }
}

void mark_statements(RegionMaker *m, const Node *block) {
    for (size_t i = block->count; i--;) {
        const Node *statement = block->args[i];
        if (statement->op != OP_LET)
            mark_yielded(m, statement);
        else if (map_count(&m->yielded, statement->args[0]))
            mark_value(m, statement->args[1]);
    }
}

Node *with_inner_loops(Context *cx, Node *loop, size_t kept) {
    size_t carries = ir_run_length(loop, 0, OP_CARRY);
    if (carries + kept + 1 >= loop->count) return loop;
    Rewriter renamer = {.cx = cx};
    Nodes inner = {0};
    Nodes last = {0};
    for (size_t i = 0; i < carries; i++) {
        Node *variable = loop->args[i]->args[0];
        nodes_push(cx, &last, ir_data_variable(cx, variable->text, variable->type));
        nodes_push(cx, &inner, IR(cx, OP_CARRY, last.items[i], variable));
        map_put(cx, &renamer.done, variable, last.items[i]);
    }
    nodes_append(cx, &inner, loop->args + carries + kept, loop->count - carries - kept - 1);
    nodes_push(cx, &inner, rewrite(&renamer, ir_last(loop)));
    Nodes body = {0};
    nodes_push(cx, &body, ir_list(cx, OP_PARALLEL, inner));
    if (carries) nodes_push(cx, &body, ir_list(cx, OP_YIELD, last));
    Nodes outer = {0};
    nodes_append(cx, &outer, loop->args, carries + kept);
    if (!kept)
        nodes_push(cx, &outer, IR(cx, OP_OVER, ir_index_variable(cx, "once", ir_index(cx, 1))));
    nodes_push(cx, &outer, ir_block(cx, body));
    return ir_list(cx, OP_PARALLEL, outer);
}

/* A loop that holds nothing but another, with the indices of both. */
static Node *flattened(Context *cx, Node *loop) {
    size_t carries = ir_run_length(loop, 0, OP_CARRY);
    const Node *body = ir_last(loop);
    Node *inner = body->count == 2 && carries ? body->args[0] : NULL;
    if (!inner || inner->op != OP_PARALLEL || ir_run_length(inner, 0, OP_CARRY) != carries)
        return loop;
    Rewriter renamer = {.cx = cx};
    for (size_t i = 0; i < carries; i++) {
        Node *variable = loop->args[i]->args[0];
        if (inner->args[i]->args[1] != variable || ir_mentions(cx, ir_last(inner), variable) ||
            ir_last(body)->args[i] != inner->args[i]->args[0])
            return loop;
        map_put(cx, &renamer.done, inner->args[i]->args[0], variable);
    }
    Nodes operands = {0};
    nodes_append(cx, &operands, loop->args, loop->count - 1);
    nodes_append(cx, &operands, inner->args + carries, inner->count - carries - 1);
    nodes_push(cx, &operands, rewrite(&renamer, ir_last(inner)));
    return flattened(cx, ir_list(cx, OP_PARALLEL, operands));
}

Node *with_shareable_indices(Context *cx, Node *loop) {
    loop = flattened(cx, loop);
    Nodes indices = ir_indices(cx, loop);
    for (size_t i = 0; i < indices.count; i++)
        for (size_t k = 0; k < indices.items[i]->count; k++)
            if (reads_data(cx, indices.items[i]->args[k]) ||
                ir_mentions_any(cx, indices.items[i]->args[k], indices))
                return with_inner_loops(cx, loop, i);
    return loop;
}

/* Whether each access lies, along this axis, in a strip that belongs to one value of the index. */
static bool keeps_to_strip(Context *cx, Nodes accesses, size_t axis, Node *index, Node *offset) {
    Node *stride = index_stride(cx, accesses.items[0]->args[axis + 1], index);
    if (!stride || stride->op != OP_CONSTANT || stride->value.i <= 0) return false;
    Node *start = index_mul(cx, stride, index);
    if (offset) start = index_add(cx, start, ir_replace(cx, offset, index, ir_index(cx, 0)));
    for (size_t i = 0; i < accesses.count; i++)
        if (!index_is_within(cx, index_sub(cx, accesses.items[i]->args[axis + 1], start),
                             index_mul(cx, stride, range_step(index))))
            return false;
    return true;
}

static bool is_divided(Context *cx, Node *body, const Node *write, Node *index) {
    Node *memory = write->args[0];
    Nodes writes = ir_collect(cx, body, OP_WRITE);
    Nodes accesses = accesses_of(cx, body, memory);
    for (size_t i = 0; i < writes.count; i++) {
        Node *const *parts = writes.items[i]->args;
        if (parts[0] != memory) continue;
        nodes_push(cx, &accesses,
                   ir_at(cx, memory, written_position(cx, parts[1], parts[2]).items));
    }
    Nodes outside = ir_free_variables(cx, body);
    for (size_t axis = 0; axis < rank_of(memory); axis++) {
        Node *corner = write->args[1]->args[axis];
        bool is_fixed = !reads_data(cx, corner) && used_among(cx, corner, outside).count ==
                                                       ir_free_variables(cx, corner).count;
        if (keeps_to_strip(cx, accesses, axis, index, is_fixed ? corner : NULL)) return true;
    }
    return false;
}

bool iterations_keep_apart(Context *cx, const Region *region) {
    Node *body = ir_block(cx, region->statements);
    Nodes writes = ir_collect(cx, body, OP_WRITE);
    for (size_t i = 0; i < writes.count; i++)
        for (size_t k = 0; k < region->indices.count; k++)
            if (!is_divided(cx, body, writes.items[i], region->indices.items[k])) return false;
    return true;
}
