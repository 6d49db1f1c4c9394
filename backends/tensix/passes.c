#include "backends/tensix/passes.h"

#include <string.h>

const Pass tensix_passes[] = {
    {"sequence", tensix_sequence, LEVEL_NORMAL, false},
    {"orient", tensix_orient, LEVEL_NORMAL, true},
    {"group", tensix_group, LEVEL_NORMAL, true},
    {"stream", tensix_stream, LEVEL_NORMAL, true},
    {"split", tensix_split, LEVEL_NORMAL, true},
    {"merge", tensix_merge, LEVEL_NORMAL, true},
    {"tile", tensix_tile, LEVEL_NORMAL, false},
    {"place", tensix_place, LEVEL_NORMAL, false},
    {"store", tensix_store, LEVEL_DATAFLOW, false},
    {"stage", tensix_stage, LEVEL_DATAFLOW, false},
    {"select", tensix_select, LEVEL_TENSIX, false},
    {"allocate", tensix_allocate, LEVEL_TENSIX, false},
    {"configure", tensix_configure, LEVEL_TENSIX, false},
    {0},
};

void *cannot(Context *cx, Loc loc, const char *what, ...) {
    if (has_failed(cx)) return NULL;
    Text text = {.arena = &cx->arena};
    va_list arguments;
    va_start(arguments, what);
    text_vformat(&text, what, arguments);
    va_end(arguments);
    diag_error(&cx->diagnostics, loc.source ? loc : cx->here, CANNOT "%s", text_string(&text));
    return NULL;
}

bool is_for_machine(Context *cx, const Node *function, const TensixMachine *machine) {
    const Node *body = ir_last(function);
    if (body->count == 0 || body->args[0]->op != OP_CHIP) {
        diag_error(&cx->diagnostics, function->loc, "this IR does not say which chip it is for");
        return false;
    }
    if (!strcmp(body->args[0]->text, machine_options(cx, machine))) return true;
    diag_error(&cx->diagnostics, function->loc, "this IR was compiled with %s; give those again",
               body->args[0]->text);
    return false;
}

/* A program that is given only narrow floats has f32 tensors too, but no use for their low bits. */
const TensixMachine *machine_for(Context *cx, const Node *function, const TensixMachine *machine) {
    Nodes parameters = function_parts(cx, function).parameters;
    bool has_f32 = false;
    bool has_narrow = false;
    for (size_t i = 0; i < parameters.count; i++) {
        const Node *variable = parameters.items[i]->args[0];
        Element element = element_of(variable);
        if (!rank_of(variable) || !element_is_float(element)) continue;
        if (element == TYPE_F32 || element == TYPE_F64)
            has_f32 = true;
        else
            has_narrow = true;
    }
    TensixMachine *used = arena_alloc(&cx->arena, sizeof *used);
    *used = *machine;
    used->has_wide_sums = has_f32 || !has_narrow;
    return used;
}

/* Edited IR may use a block in a way that no thread can. */
static bool keeps_definitions(Context *cx, Node *before, Node *after) {
    NodeMap outside = {0};
    Nodes variables = ir_free_variables(cx, before);
    for (size_t i = 0; i < variables.count; i++) map_add(cx, &outside, variables.items[i], 1);
    variables = ir_free_variables(cx, after);
    for (size_t i = 0; i < variables.count; i++)
        if (!map_count(&outside, variables.items[i]))
            cannot(cx, before->loc, "compile this use of '%s'", variables.items[i]->text);
    return !has_failed(cx);
}

Node *rewrite_launches(Context *cx, Node *function, const TensixMachine *machine,
                       LaunchPass *pass) {
    if (!is_for_machine(cx, function, machine)) return NULL;
    Nodes body = operands_of(cx, ir_last(function));
    for (size_t i = 0; i < body.count; i++) {
        Node *launch = body.items[i];
        if (launch->op != OP_LAUNCH) continue;
        cx->here = launch->loc;
        Nodes statements = pass(cx, launch, machine);
        if (has_failed(cx)) return NULL;
        body.items[i] = with_statements(cx, launch, statements);
        if (!keeps_definitions(cx, launch, body.items[i])) return NULL;
    }
    return ir_with_body(cx, function, ir_block(cx, body));
}

void add_call(Context *cx, Nodes *statements, const char *name, Node *const *args, size_t count) {
    nodes_push(cx, statements, ir_make(cx, (Head){.op = OP_DO, .text = name}, args, count));
}

Nodes operands_of(Context *cx, const Node *node) {
    Nodes operands = {0};
    nodes_append(cx, &operands, node->args, node->count);
    return operands;
}

Node *let_of(const Node *statement, Op op) {
    return statement->op == OP_LET && statement->args[1]->op == op ? statement->args[1] : NULL;
}

bool calls_function(const Node *statement, const char *prefix) {
    return statement->op == OP_DO && starts_with(statement->text, prefix);
}

bool is_thread(const Node *statement, const char *kind) {
    return statement->op == OP_THREAD && !strcmp(statement->text, kind);
}

Node *with_statements(Context *cx, Node *owner, Nodes statements) {
    Nodes operands = operands_of(cx, owner);
    cx->here = owner->loc;
    operands.items[operands.count - 1] = ir_block(cx, statements);
    return ir_remake(cx, owner, operands.items, operands.count);
}

Node *block_type(Context *cx, Element element, int64_t tiles) {
    Node *height = ir_index(cx, TILE_SIDE);
    return type_tensor(cx, element, IR_ARGS(height, ir_index(cx, tiles * TILE_SIDE)));
}

int64_t tiles_in_block(const Node *block) { return size_of(block, 1)->value.i / TILE_SIDE; }

Node *without_widening(Node *value) {
    while (value->op == OP_CAST && element_of(value) == TYPE_F32) {
        Element from = element_of(value->args[1]);
        if (element_is_integer(from) || from == TYPE_F64) break;
        value = value->args[1];
    }
    return value;
}
