#include "backends/cpu/region.h"

#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

#include <string.h>

Region region_new(Context *cx, Node *buffer, Node *const *origin, Node *const *indices,
                  Node *element) {
    Region region = {.buffer = buffer, .element = element};
    nodes_append(cx, &region.origin, ir_origin(cx, origin, rank_of(buffer))->args, rank_of(buffer));
    nodes_append(cx, &region.indices, indices, rank_of(buffer));
    return region;
}

Region region_of(Context *cx, const Node *write) {
    Node *map = write->args[2];
    return region_new(cx, write->args[0], write->args[1]->args, ir_indices(cx, map).items,
                      ir_last(map));
}

Region region_narrow(Context *cx, Region region, Node *index, Node *start, Node *length) {
    Node *within = ir_index_variable(cx, index->text, length);
    Node *position = is_integer_constant(length, 1) ? start : index_add(cx, start, within);
    Region part = region_new(cx, region.buffer, region.origin.items, region.indices.items,
                             ir_replace(cx, region.element, index, position));
    for (size_t axis = 0; axis < part.indices.count; axis++) {
        if (part.indices.items[axis] != index) continue;
        part.indices.items[axis] = within;
        part.origin.items[axis] = index_add(cx, part.origin.items[axis], start);
    }
    return part;
}

Region region_without_unit_indices(Context *cx, Region region) {
    for (size_t axis = 0; axis < region.indices.count; axis++)
        if (is_integer_constant(range_end(region.indices.items[axis]), 1))
            region.element =
                ir_replace(cx, region.element, region.indices.items[axis], ir_index(cx, 0));
    return region;
}

Node *region_destination(Context *cx, Region region, Node *index) {
    Node *position[TL_MAX_RANK];
    for (size_t axis = 0; axis < region.indices.count; axis++) {
        Node *first = region.origin.items[axis];
        position[axis] = region.indices.items[axis] == index ? index_add(cx, first, index) : first;
    }
    return ir_at(cx, region.buffer, position);
}

Node *region_write(Context *cx, Region region) {
    Node *origin = ir_origin(cx, region.origin.items, region.origin.count);
    return IR(cx, OP_WRITE, region.buffer, origin,
              ir_map(cx, region.indices.items, region.indices.count, region.element));
}

Node *write_vector(Context *cx, Node *buffer, Node *index, Node *element) {
    return region_write(cx, region_new(cx, buffer, NULL, &index, element));
}

Node *index_length(Context *cx, const Node *index) {
    return index_max(cx, range_end(index), ir_index(cx, 0));
}

Node *innermost_index(Context *cx, Nodes indices) {
    for (size_t i = indices.count; i-- > 0;)
        if (!is_single_trip(cx, indices.items[i])) return indices.items[i];
    return NULL;
}

bool ranges_follow(Context *cx, Nodes indices, Nodes others) {
    for (size_t i = 0; i < indices.count; i++)
        for (size_t part = 0; part < indices.items[i]->count; part++)
            if (ir_mentions_any(cx, indices.items[i]->args[part], others)) return true;
    return false;
}

Node *whole_steps(Context *cx, Node *length, int64_t step) {
    Node *steps = index_div(cx, index_max(cx, length, ir_index(cx, 0)), ir_index(cx, step));
    return index_scale(cx, steps, step);
}

static bool follows_tiles(Context *cx, Node *index) {
    Nodes variables = ir_free_variables(cx, index);
    for (size_t i = 0; i < variables.count; i++) {
        Node *variable = variables.items[i];
        if (is_loop_variable(variable) ? !is_integer_constant(range_step(variable), 1)
                                       : variable->count && follows_tiles(cx, variable->args[0]))
            return true;
    }
    return false;
}

/* The index of the loop whose spans have this length, or null. */
static Node *loop_spanning(Context *cx, Node *length) {
    if (length->op == OP_VAR && length->count == 1) length = length->args[0];
    Nodes variables = ir_free_variables(cx, length);
    for (size_t i = 0; i < variables.count; i++) {
        Node *start = variables.items[i];
        if (is_loop_variable(start) && ir_span_length(cx, start) == length) return start;
    }
    return NULL;
}

static Node *whole_of(Context *cx, Node *length) {
    const Node *start = loop_spanning(cx, length);
    if (start) return whole_of(cx, index_sub(cx, range_end(start), range_first(start)));
    return follows_tiles(cx, length) ? NULL : length;
}

Node *whole_length(Context *cx, const Node *index) { return whole_of(cx, range_end(index)); }

static Node *longest_of(Context *cx, Node *length) {
    const Node *start = loop_spanning(cx, length);
    if (!start) return length;
    Node *whole = longest_of(cx, index_sub(cx, range_end(start), range_first(start)));
    return index_min(cx, range_step(start), whole);
}

Node *longest_length(Context *cx, const Node *index) {
    return index_max(cx, longest_of(cx, range_end(index)), ir_index(cx, 0));
}

Node *steps_over(Context *cx, const char *name, const Node *index, int64_t step) {
    Node *zero = ir_index(cx, 0);
    return ir_loop_variable(cx, name, zero, range_end(index), ir_index(cx, step));
}

Node *allocate_buffer(Context *cx, const char *name, Element element, Node *const *sizes,
                      size_t rank, Nodes *out) {
    name = arena_format(&cx->arena, "%s_", name);
    return ir_let(cx, out, name, IR(cx, OP_ALLOCATE, type_tensor(cx, element, sizes, rank)));
}

bool is_own_buffer(const Node *buffer) {
    const char *last = strrchr(buffer->text, '_');
    return last && !last[1];
}

const char *buffer_title(Context *cx, const Node *buffer) {
    return is_own_buffer(buffer) ? "a temporary" : arena_format(&cx->arena, "'%s'", buffer->text);
}

Nodes nodes_sized(Context *cx, size_t count) {
    Node **items = (Node **)arena_array(&cx->arena, count, sizeof(Node *));
    return (Nodes){.items = items, .count = count, .capacity = count};
}

Node *loop_of(Context *cx, Node *index, Node *statement) {
    return ir_for(cx, index, (Nodes){.items = &statement, .count = 1});
}

Nodes either(Context *cx, Node *condition, Nodes taken, Nodes otherwise) {
    if (condition->op == OP_CONSTANT) return condition->value.i ? taken : otherwise;
    Node *first = ir_block(cx, taken);
    Nodes choice = {0};
    nodes_push(cx, &choice, IR(cx, OP_IF, condition, first, ir_block(cx, otherwise)));
    return choice;
}
