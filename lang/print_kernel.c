/* print_kernel.c: a `kernel` statement as a declaration and a call. What its threads use of the
 * function around it becomes its parameters. */
#include "compiler/ir/function.h"
#include "lang/kernel.h"
#include "lang/printer.h"

#include <string.h>

static void bind_core(Printer *p, const Node *kernel) {
    for (size_t axis = 0; axis < 2; axis++) {
        Slot *slot = arena_alloc(p->arena, sizeof *slot);
        *slot = (Slot){.name = axis ? "core.y" : "core.x", .is_parameter = true};
        occupy(p, slot, kernel_core(kernel, axis));
    }
    take_name(p, "core");
}

static Phrase *with_grid(Printer *p, Phrase *head, const Node *kernel) {
    Phrase *width = index_phrase(p, range_end(kernel_core(kernel, 0)));
    Phrase *height = index_phrase(p, range_end(kernel_core(kernel, 1)));
    Phrase *hints = FORM(p, "cores=[$, $]", width, height);
    const Node *body = ir_last(kernel);
    for (size_t i = 0; i < body->count; i++)
        if (body->args[i]->op == OP_HINT && !strcmp(body->args[i]->text, "fidelity"))
            hints = FORM(p, "$,\n$", hints, hint_phrase(p, body->args[i]));
    return FORM(p, "$\nwith $", head, hints);
}

static bool is_channel(const Node *statement) {
    return statement->op == OP_LET &&
           (statement->args[1]->op == OP_QUEUE || statement->args[1]->op == OP_SEMAPHORE);
}

/* Source has only constants before the threads, so any other code there goes into each thread. */
static Node *with_plain_prelude(Context *cx, Node *body) {
    Nodes kept = {0};
    Nodes moved = {0};
    for (size_t i = 0; i < body->count; i++) {
        Node *statement = body->args[i];
        Op op = statement->op;
        if (op == OP_THREAD) {
            Node *block = IR(cx, OP_BLOCK, ir_block(cx, moved), ir_last(statement));
            nodes_push(cx, &kept, ir_with_body(cx, statement, block));
        } else {
            bool stays = is_channel(statement) || op == OP_HINT ||
                         (!moved.count && (op == OP_LET || op == OP_CHECK));
            nodes_push(cx, stays ? &kept : &moved, statement);
        }
    }
    return ir_block(cx, kept);
}

static Lines kernel_lines(Printer *p, const Node *kernel, Node *checks) {
    Scope scope;
    Node *body = with_plain_prelude(p->cx, IR(p->cx, OP_BLOCK, checks, ir_last(kernel)));
    begin_lines(p, &scope, body);
    bind_core(p, kernel);
    survey_body(p, body);
    print_statements(p, (Nodes){0});
    return with_repeats_named(p, end_lines(p));
}

/* The kernel that is all a function does, on the function's own refs; else null. */
static Node *sole_kernel(Context *cx, const Node *function) {
    FunctionParts parts = function_parts(cx, function);
    size_t position = ir_run_length(parts.body, 0, OP_CHECK);
    if (parts.outputs.count || position == parts.body->count) return NULL;
    Node *kernel = parts.body->args[position];
    size_t carries = kernel->op == OP_KERNEL_CALL ? ir_run_length(kernel, 0, OP_CARRY) : 0;
    if (kernel->op != OP_KERNEL_CALL || strcmp(kernel->text, function->text) != 0 ||
        parts.body->count != position + 1 + (carries > 0))
        return NULL;
    size_t next = 0;
    for (size_t i = 0; i < parts.parameters.count; i++) {
        const Node *variable = parts.parameters.items[i]->args[0];
        if (!strcmp(variable->text, "core")) return NULL;
        if (parts.parameters.items[i]->op != OP_REF) continue;
        if (next == carries || kernel->args[next]->args[1] != variable ||
            ir_last(parts.body)->args[next] != kernel->args[next]->args[0] ||
            ir_mentions(cx, ir_last(kernel), variable))
            return NULL;
        next++;
    }
    return next == carries ? kernel : NULL;
}

bool print_as_kernel(Printer *p, const Node *function, Line *line) {
    Node *kernel = sole_kernel(p->cx, function);
    if (!kernel) return false;
    Scope scope;
    begin_lines(p, &scope, NULL);
    Phrase *head = declare_signature(p, function, "kernel");
    for (size_t i = 0; kernel->args[i]->op == OP_CARRY; i++)
        occupy(p, slot_of(p, kernel->args[i]->args[1]), kernel->args[i]->args[0]);
    const Node *body = ir_last(function);
    Nodes checks = {(Node **)body->args, ir_run_length(body, 0, OP_CHECK), 0};
    *line = (Line){.text = with_grid(p, head, kernel), .has_body = true};
    line->body = kernel_lines(p, kernel, ir_block(p->cx, checks));
    return true;
}

static void add_new(Context *cx, Nodes *list, Nodes more) {
    for (size_t i = 0; i < more.count; i++) {
        size_t k = 0;
        while (k < list->count && list->items[k] != more.items[i]) k++;
        if (k == list->count) nodes_push(cx, list, more.items[i]);
    }
}

static bool is_an_axis(const Node *size, Nodes tensors) {
    for (size_t i = 0; i < tensors.count; i++)
        for (size_t axis = 0; axis < rank_of(tensors.items[i]); axis++)
            if (size_of(tensors.items[i], axis) == size) return true;
    return false;
}

/* Its inputs, its scalars and then its carries. A scalar that is a tensor's axis is not passed. */
static Nodes find_parameters(Context *cx, Node *kernel, Nodes *sizes) {
    Nodes inputs = kernel_inputs(cx, kernel);
    Nodes carried = {0};
    for (size_t i = 0; kernel->args[i]->op == OP_CARRY; i++)
        nodes_push(cx, &carried, kernel->args[i]->args[0]);
    Nodes used = {0};
    for (size_t i = 0; i < inputs.count; i++)
        add_new(cx, &used, ir_free_variables(cx, inputs.items[i]->type));
    add_new(cx, &used, ir_free_variables(cx, kernel));
    Nodes scalars = {0};
    for (size_t i = 0; i < used.count; i++) {
        Node *variable = used.items[i];
        bool is_size = is_an_axis(variable, inputs) || is_an_axis(variable, carried);
        if (!is_tensor(variable)) nodes_push(cx, is_size ? sizes : &scalars, variable);
    }
    nodes_append(cx, &inputs, scalars.items, scalars.count);
    nodes_append(cx, &inputs, carried.items, carried.count);
    return inputs;
}

static Line declare_kernel(Printer *p, Node *kernel, Nodes parameters, Nodes sizes) {
    Scope scope;
    begin_lines(p, &scope, NULL);
    take_name(p, "core");
    size_t first_ref = parameters.count - ir_run_length(kernel, 0, OP_CARRY);
    for (size_t i = 0; i < parameters.count + sizes.count; i++) {
        Node *variable =
            i < parameters.count ? parameters.items[i] : sizes.items[i - parameters.count];
        Slot *slot = new_slot(p, variable->text);
        slot->is_parameter = true;
        occupy(p, slot, variable);
    }
    Phrases phrases = {0};
    for (size_t i = 0; i < parameters.count; i++) {
        const Node *variable = parameters.items[i];
        LIST_PUSH(p->arena, &phrases,
                  FORM(p, i < first_ref ? "$: $" : "$: ref $", WORD(p, slot_of(p, variable)->name),
                       type_phrase(p, variable->type)));
    }
    Phrase *head = FORM(p, "($)", phrase_join(p->book, ",\n", phrases));
    Line line = {.text = with_grid(p, head, kernel), .has_body = true};
    line.body = kernel_lines(p, kernel, ir_block(p->cx, (Nodes){0}));
    return line;
}

/* Adds the declaration under a name that hides nothing, unless the same one is there already. */
static const char *add_declaration(Printer *p, Line line, const char *wanted) {
    Declarations *declarations = p->declarations;
    const char *stem = take_name(&(Printer){p->cx, .arena = p->arena}, wanted);
    if (is_hidden(p, stem) || is_builtin(stem) || is_kernel_word(stem, true))
        stem = arena_format(p->arena, "%s_kernel", stem);
    Phrase *rest = line.text;
    for (size_t number = 1;; number++) {
        const char *name = number == 1 ? stem : arena_format(p->arena, "%s_%zu", stem, number);
        Text text = {.arena = p->arena};
        line.text = FORM(p, "kernel $$", WORD(p, name), rest);
        write_line(p, &line, 0, &text);
        Phrase *whole = WORD(p, text_string(&text));
        const Phrase *earlier = names_get(&declarations->by_name, name);
        if (earlier == whole) return name;
        if (earlier || is_hidden(p, name)) continue;
        names_put(p->arena, &declarations->by_name, name, whole);
        LIST_PUSH(p->arena, &declarations->kernels, whole);
        return name;
    }
}

void print_kernel_call(Printer *p, Node *kernel) {
    for (size_t i = 0; kernel->args[i]->op == OP_CARRY; i++)
        start_carrying(p, kernel, i)->is_assigned = true;
    p->scope->replaces_carried |= kernel->args[0]->op == OP_CARRY;
    Nodes sizes = {0};
    Nodes parameters = find_parameters(p->cx, kernel, &sizes);
    Printer inner = {p->cx, p->arena, p->module, p->book, .declarations = p->declarations};
    const char *name =
        add_declaration(p, declare_kernel(&inner, kernel, parameters, sizes), kernel->text);
    Phrases arguments = {0};
    for (size_t i = 0; i < parameters.count; i++)
        LIST_PUSH(p->arena, &arguments, value_phrase(p, NULL, parameters.items[i]));
    Line *line =
        add_line(p, FORM(p, "$($)", WORD(p, name), phrase_join(p->book, ",\n", arguments)));
    if (!p->scope->outer) line->cited = kernel->loc;
}

static Phrase *declared_name(Printer *p, Node *variable) {
    Slot *slot = new_slot(p, variable->text);
    slot->is_parameter = true;
    occupy(p, slot, variable);
    return WORD(p, slot->name);
}

/* Declarations that follow one another and are alike share a line. */
void print_channels(Printer *p) {
    Scope *scope = p->scope;
    Node *const *statements = scope->block->args;
    Node *value = statements[scope->position]->args[1];
    Phrases names = {0};
    LIST_PUSH(p->arena, &names, declared_name(p, statements[scope->position]->args[0]));
    while (scope->position + 1 < scope->block->count &&
           is_channel(statements[scope->position + 1]) &&
           statements[scope->position + 1]->args[1] == value)
        LIST_PUSH(p->arena, &names, declared_name(p, statements[++scope->position]->args[0]));
    Phrase *listed = phrase_join(p->book, ",\n", names);
    if (value->op == OP_SEMAPHORE) {
        add_line(p, FORM(p, "semaphore $", listed));
        return;
    }
    Phrase *text = FORM(p, "buffer $: $", listed, type_phrase(p, value->type));
    if (!is_integer_constant(value->args[1], DEFAULT_DEPTH))
        text = FORM(p, "$ with depth=$", text, index_phrase(p, value->args[1]));
    add_line(p, text);
}

void print_thread(Printer *p, const Node *thread) {
    Line *line = add_line(p, WORD(p, thread->text));
    Scope scope;
    begin_lines(p, &scope, with_nested_blocks(p, ir_last(thread)));
    p->thread = thread;
    print_statements(p, (Nodes){0});
    p->thread = NULL;
    line->has_body = true;
    line->body = end_lines(p);
}
