/* kernel.c: a kernel's call: its grid, its declarations and its threads. */
#include "lang/kernel.h"

#include <string.h>

/* A ref parameter, or a field of one, and the tensor that the kernel changes in its place. */
typedef struct {
    Binding *outer;
    Node *memory;
} Output;

typedef struct {
    LIST(Output) list;
    Nodes carries;
} KernelOutputs;

static Value fields_of(Checker *c, const char *name, const char *third, Node *const *values) {
    const char *const names[] = {"x", "y", third};
    Node *fields[COUNT_OF(names)];
    Value value = {.kind = VALUE_STRUCT};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        fields[i] = ir_syntax(c->cx, (Head){.op = OP_NAMED, .text = names[i]}, c->place, NULL, 0);
        LIST_PUSH(&c->cx->arena, &value.items, data_value(values[i]));
    }
    value.node = ir_syntax(c->cx, (Head){.op = OP_STRUCT, .text = name},
                           c->kernel->kernel->core[0]->loc, fields, COUNT_OF(fields));
    return value;
}

bool find_kernel_value(Checker *c, const char *name, Value *value) {
    Context *cx = c->cx;
    if (!c->kernel || !is_kernel_word(name, false)) return false;
    Node *x = c->kernel->kernel->core[0];
    Node *y = c->kernel->kernel->core[1];
    Node *width = range_end(x);
    if (!strcmp(name, "core"))
        *value =
            fields_of(c, name, "id", (Node *[]){x, y, index_add(cx, index_mul(cx, y, width), x)});
    else
        *value = fields_of(c, name, "count",
                           (Node *[]){width, range_end(y), index_mul(cx, width, range_end(y))});
    return true;
}

/* What the host sets up is the same on every core, and known from the sizes. */
static void require_fixed(Checker *c, Node *value, const char *what) {
    Nodes variables = ir_free_variables(c->cx, value);
    for (size_t i = 0; i < variables.count; i++) {
        const Node *variable = variables.items[i];
        Node *const *core = c->kernel ? c->kernel->kernel->core : NULL;
        if (is_size_variable(variable)) continue;
        reject(c, "%s must follow from constants and sizes, but this depends on '%s'", what,
               core && (variable == core[0] || variable == core[1]) ? "core" : variable->text);
    }
}

static Node *grid_side(Checker *c, Node *syntax, size_t axis) {
    const int64_t *grid = c->options->grid;
    Loc outer = enter_syntax(c, syntax);
    Node *side = index_value_of(c, syntax, "a number of cores");
    require_fixed(c, side, "the number of cores");
    const char *message = FORMAT(c, "the grid's %s must be 1 to %lld on %lldx%lld cores, not {}",
                                 axis ? "height" : "width", (long long)grid[axis],
                                 (long long)grid[0], (long long)grid[1]);
    Complaint complaint = {message, .values = {side}};
    require_le(c, ir_index(c->cx, 1), side, complaint);
    require_le(c, side, ir_index(c->cx, grid[axis]), complaint);
    leave_syntax(c, outer);
    return side;
}

/* Gives the hints that are left. */
static Node *choose_grid(Checker *c, Kernel *kernel, Node *hints) {
    Node *written = NULL;
    Nodes others = {0};
    for (size_t i = 0; i < hints->count; i++) {
        Node *hint = hints->args[i];
        if (strcmp(hint->text, "cores") != 0) {
            nodes_push(c->cx, &others, hint);
            continue;
        }
        locate(c, hint->loc);
        if (written) reject(c, "the hint 'cores' is given twice");
        written = hint->args[0];
        if (written->op != OP_LIST || written->count != 2)
            reject(c, "'cores' takes a width and a height, such as [8, 8]");
    }
    for (size_t axis = 0; axis < 2; axis++) {
        Node *side = written ? grid_side(c, written->args[axis], axis)
                             : ir_index(c->cx, c->options->grid[axis]);
        kernel->core[axis] = ir_index_variable(c->cx, axis ? "core_y" : "core_x", side);
    }
    return ir_syntax(c->cx, (Head){.op = OP_HINTS}, hints->loc, others.items, others.count);
}

/* Makes `inner` memory that starts as `outer` is. A scalar is kept in a tensor of one element. */
static void open_output(Checker *c, Kernel *kernel, KernelOutputs *outputs, Binding *outer,
                        Binding *inner) {
    Context *cx = c->cx;
    for (size_t i = 0; i < inner->fields.count; i++)
        open_output(c, kernel, outputs, outer->fields.items[i], inner->fields.items[i]);
    if (inner->value.kind != VALUE_DATA) return;
    Node *first = inner->value.node;
    if (element_of(first) == TYPE_STRING) reject(c, "a kernel cannot take a string by ref");
    if (!is_tensor(first)) {
        Node *only = ir_index_variable(cx, "only", ir_index(cx, 1));
        first = ir_map(cx, &only, 1, first);
        inner->alias.binding = new_binding(c, inner->name, ROLE_REF, data_value(first));
        LIST_PUSH(&cx->arena, &inner->alias.view,
                  (Pick){.kind = PICK_ONE, .start = ir_index(cx, 0)});
        inner = inner->alias.binding;
    }
    first = to_variable(c, first, inner->name);
    Node *memory = ir_data_variable(cx, inner->name, first->type);
    inner->value.node = memory;
    map_put(cx, &kernel->memory, memory, inner);
    nodes_push(cx, &outputs->carries, IR(cx, OP_CARRY, memory, first));
    LIST_PUSH(&cx->arena, &outputs->list, (Output){outer, memory});
}

static KernelOutputs open_outputs(Checker *c, Kernel *kernel, const Node *parameters) {
    KernelOutputs outputs = {0};
    for (size_t i = 0; i < parameters->count; i++) {
        const Node *parameter = parameters->args[i];
        if (parameter->op != OP_BY_REF) continue;
        Binding *outer = find_binding(c, parameter->text);
        locate(c, parameter->loc);
        c->block = c->scope;
        Binding *inner = declare_name(c, parameter->text, ROLE_REF, read_binding(c, outer));
        if (c->frame->caller) locate(c, c->frame->call);
        open_output(c, kernel, &outputs, outer, inner);
    }
    return outputs;
}

static void close_outputs(Checker *c, const KernelOutputs *outputs) {
    for (size_t i = 0; i < outputs->list.count; i++) {
        Output output = outputs->list.items[i];
        Node *last = is_tensor(output.outer->value.node)
                         ? output.memory
                         : ir_at(c->cx, output.memory, (Node *[]){ir_index(c->cx, 0)});
        write_place(c, whole_place(c, output.outer), data_value(last));
    }
}

static Node *evaluate_depth(Checker *c, const Node *hints) {
    Node *depth = ir_index(c->cx, DEFAULT_DEPTH);
    for (size_t i = 0; i < hints->count; i++) {
        const Node *hint = hints->args[i];
        Loc outer = enter_syntax(c, hint);
        if (strcmp(hint->text, "depth") != 0)
            reject(c, "a buffer has a 'depth', but no '%s'", hint->text);
        if (i) reject(c, "'depth' is given twice");
        depth = index_value_of(c, hint->args[0], "a buffer's depth");
        require_fixed(c, depth, "a buffer's depth");
        require_le(c, ir_index(c->cx, 1), depth,
                   (Complaint){"a buffer's depth must be at least 1, not {}", .values = {depth}});
        leave_syntax(c, outer);
    }
    return depth;
}

static Node *evaluate_queue(Checker *c, const Node *syntax) {
    Loc outer = enter_syntax(c, syntax->args[1]);
    Node *type = evaluate_type(c, syntax->args[1]);
    if (!rank_of(type))
        reject(c, "a buffer holds blocks, such as Tensor<%s, [32, 32]>, not scalars",
               element_name(element_of(type)));
    require_fixed(c, type, "a block's shape");
    for (size_t axis = 0; axis < rank_of(type); axis++)
        require_le(c, ir_index(c->cx, 1), size_of(type, axis),
                   (Complaint){.message = "a block cannot be empty"});
    leave_syntax(c, outer);
    return IR(c->cx, OP_QUEUE, type, evaluate_depth(c, syntax->args[2]));
}

static void declare_channels(Checker *c, Node *syntax) {
    bool is_buffer = syntax->op == OP_DECLARE_BUFFER;
    Node *value =
        is_buffer ? evaluate_queue(c, syntax) : ir_make(c->cx, (Head){.op = OP_SEMAPHORE}, NULL, 0);
    for (size_t i = 0; i < syntax->args[0]->count; i++) {
        const Node *name = syntax->args[0]->args[i];
        locate(c, name->loc);
        Node *variable = ir_let(c->cx, c->statements, name->text, value);
        declare_name(c, name->text, ROLE_CONST,
                     (Value){.kind = is_buffer ? VALUE_BUFFER : VALUE_SEMAPHORE, .node = variable});
    }
}

/* Only compute holds tensors, so what makes a constant one, or needs one, is run there. */
static void declare_constant(Checker *c, Node *syntax) {
    Context *cx = c->cx;
    Kernel *kernel = c->kernel->kernel;
    Nodes *outer = c->statements;
    Nodes made = {0};
    c->statements = &made;
    check_statement(c, syntax);
    c->statements = outer;
    for (size_t i = 0; i < made.count; i++) {
        Node *statement = made.items[i];
        Nodes variables = ir_collect(cx, statement, OP_VAR);
        bool needs_compute = false;
        for (size_t k = 0; k < variables.count; k++)
            needs_compute |=
                is_tensor(variables.items[k]) || map_get(&kernel->compute_only, variables.items[k]);
        nodes_push(cx, needs_compute ? &kernel->for_compute : outer, statement);
        for (size_t k = 0; needs_compute && k < statement->count; k++) {
            Node *defined = ir_defined(statement->op == OP_LET ? statement : statement->args[k]);
            if (defined) map_put(cx, &kernel->compute_only, defined, defined);
        }
    }
}

static void check_thread(Checker *c, Node *syntax) {
    KernelScope *outer = c->kernel;
    KernelScope scope = {outer->kernel, .thread = thread_kind(syntax)};
    Loc *first = &scope.kernel->threads[scope.thread];
    if (first->source)
        reject_with_note(c, *first, "the first is here", "a kernel has one '%s'", syntax->text);
    *first = c->place;
    Frame *frame = c->frame;
    Frame before = *frame;
    Nodes *statements = c->statements;
    Nodes body = {0};
    if (scope.thread == THREAD_COMPUTE)
        nodes_append(c->cx, &body, scope.kernel->for_compute.items,
                     scope.kernel->for_compute.count);
    c->kernel = &scope;
    c->statements = &body;
    frame->has_left = new_flag(c, "has_left");
    frame->has_returned = new_flag(c, "has_returned");
    check_body(c, syntax->args[0], false);
    if (frame->returns_value) {
        locate(c, frame->returned_at);
        reject(c, "a thread returns nothing; a kernel's outputs are its ref parameters");
    }
    *frame = before;
    c->statements = statements;
    c->kernel = outer;
    Node *block = keep_past_pops(c->cx, ir_block(c->cx, body));
    nodes_push(c->cx, statements,
               ir_make(c->cx, (Head){.op = OP_THREAD, .text = syntax->text}, &block, 1));
}

static void check_part(Checker *c, Node *syntax) {
    Op op = syntax->op;
    bool is_channel = op == OP_DECLARE_BUFFER || op == OP_DECLARE_SEMAPHORE;
    if (op == OP_THREAD_BODY) {
        check_thread(c, syntax);
        return;
    }
    if (!is_channel && op != OP_DECLARE_CONST && op != OP_UNPACK_CONST &&
        !(op == OP_EVALUATE && syntax->args[0]->op == OP_CALL &&
          !strcmp(syntax->args[0]->text, "assert")))
        reject(c,
               "outside its threads a kernel only declares constants, buffers and semaphores; "
               "%s",
               op == OP_DECLARE_VAR || op == OP_UNPACK_VAR
                   ? "threads share no variables, so declare this one in a thread"
                   : "put this in reader, compute or writer");
    for (ThreadKind kind = 0; kind < THREAD_KINDS; kind++)
        if (c->kernel->kernel->threads[kind].source)
            reject(c, "declarations come before the kernel's threads");
    (is_channel ? declare_channels : declare_constant)(c, syntax);
}

static Node *check_parts(Checker *c, Kernel *kernel, Node *hints, const Node *body) {
    KernelScope scope = {kernel, .thread = THREAD_KINDS};
    Nodes *outer = c->statements;
    Nodes statements = {0};
    c->kernel = &scope;
    c->statements = &statements;
    c->block = c->scope;
    check_hints(c, hints);
    for (size_t i = 0; i < body->count; i++) {
        Loc place = enter_syntax(c, body->args[i]);
        attempt_statement(c, body->args[i], check_part);
        leave_syntax(c, place);
    }
    c->statements = outer;
    c->kernel = NULL;
    return ir_block(c->cx, statements);
}

void check_kernel(Checker *c) {
    Context *cx = c->cx;
    Node *syntax = c->frame->declaration->syntax;
    if (c->kernel) {
        locate(c, c->frame->call);
        reject(c, "a kernel cannot call the kernel '%s'; call both from a function", syntax->text);
    }
    if (syntax->args[FUNCTION_RESULTS]->count) {
        locate(c, syntax->args[FUNCTION_RESULTS]->args[0]->loc);
        reject(c, "a kernel has no results; its outputs are ref parameters");
    }
    need_statements(c);
    Kernel kernel = {0};
    Node *hints = choose_grid(c, &kernel, syntax->args[FUNCTION_HINTS]);
    KernelOutputs outputs = open_outputs(c, &kernel, syntax->args[FUNCTION_PARAMETERS]);
    kernel.first_node = cx->node_count;
    Node *body = check_parts(c, &kernel, hints, syntax->args[FUNCTION_BODY]);
    locate(c, syntax->loc);
    Nodes operands = outputs.carries;
    for (size_t axis = 0; axis < 2; axis++)
        nodes_push(cx, &operands, IR(cx, OP_OVER, kernel.core[axis]));
    nodes_push(cx, &operands, body);
    Head head = {.op = OP_KERNEL_CALL, .text = syntax->text};
    nodes_push(cx, c->statements, ir_make(cx, head, operands.items, operands.count));
    if (c->frame->caller) locate(c, c->frame->call);
    close_outputs(c, &outputs);
}

/* The cores share out the outermost of the user's parallel loops. Any other runs in full. */
void check_share(Checker *c, const Ranges *ranges) {
    KernelScope *outer = c->kernel;
    KernelScope scope = *outer;
    Tiers tiers = {0};
    if (scope.is_in_share || scope.thread == THREAD_KINDS ||
        c->frame->declaration->module->is_library) {
        for (size_t i = 0; i < ranges->indices.count; i++)
            LIST_PUSH(&c->cx->arena, &tiers, (Tier){OP_FOR, {ranges->indices.items + i, 1, 1}});
    } else {
        LIST_PUSH(&c->cx->arena, &tiers, (Tier){OP_PARALLEL, ranges->indices});
    }
    scope.is_in_share = true;
    c->kernel = &scope;
    nodes_push(c->cx, c->statements, build_nest(c, ranges, tiers.items, tiers.count));
    c->kernel = outer;
}
