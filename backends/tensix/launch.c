#include "backends/tensix/launch.h"

#include "compiler/base/names.h"

bool is_runtime_argument(const Node *statement) {
    return let_of(statement, OP_ARGUMENT) || let_of(statement, OP_SHARE_START) ||
           let_of(statement, OP_SHARE_END);
}

Nodes runtime_arguments(Context *cx, const Node *thread) {
    const Node *block = thread->args[0];
    Nodes arguments = {0};
    for (size_t i = 0; i < block->count; i++)
        if (is_runtime_argument(block->args[i])) nodes_push(cx, &arguments, block->args[i]);
    return arguments;
}

size_t core_rectangles(const HostProgram *program, const Launch *launch, int rectangles[2][4]) {
    int width = program->machine->width;
    int rows = (int)(launch->cores / width);
    int rest = (int)(launch->cores % width);
    const int parts[2][4] = {{0, 0, width - 1, rows - 1}, {0, rows, rest - 1, rows}};
    size_t count = 0;
    for (size_t part = rows ? 0 : 1; part < (rest ? 2 : 1); part++, count++)
        for (size_t i = 0; i < 4; i++) rectangles[count][i] = parts[part][i];
    return count;
}

static void add_value(Context *cx, HostProgram *program, NameMap *names, HostValue value) {
    const char *stem = value.name;
    for (int i = 2; names_get(names, value.name); i++)
        value.name = arena_format(&cx->arena, "%s_%d", stem, i);
    HostValue *kept = arena_alloc(&cx->arena, sizeof *kept);
    *kept = value;
    names_put(&cx->arena, names, value.name, kept);
    map_put(cx, &program->value_of, value.variable, kept);
    LIST_PUSH(&cx->arena, &program->values, kept);
}

static void read_values(Context *cx, HostProgram *program) {
    FunctionParts parts = function_parts(cx, program->function);
    tl_signature signature = function_signature(cx, program->function);
    NameMap names = {0};
    for (size_t i = 0; i < parts.parameters.count; i++) {
        Node *parameter = parts.parameters.items[i];
        Node *variable = ir_defined(parameter);
        const char *role = parameter->op == OP_REF ? "ref" : "input";
        add_value(cx, program, &names,
                  (HostValue){variable, variable->text, role, !is_tensor(variable)});
    }
    for (size_t i = 0; i < parts.body->count; i++) {
        Node *variable = ir_defined(parts.body->args[i]);
        const Node *result = let_of(parts.body->args[i], OP_RESULT);
        if (let_of(parts.body->args[i], OP_ALLOCATE))
            add_value(cx, program, &names,
                      (HostValue){.variable = variable, .name = variable->text});
        size_t position = program->values.count;
        if (!result || position >= (size_t)signature.count) continue;
        const tl_parameter *output = &signature.parameters[position];
        add_value(cx, program, &names,
                  (HostValue){variable, output->name, "result", !output->rank});
    }
}

static Kernel read_kernel(Context *cx, const HostProgram *program, Node *thread,
                          const char *suffix) {
    Kernel kernel = {.thread = thread, .arguments = runtime_arguments(cx, thread)};
    kernel.file = arena_format(&cx->arena, "%s%s.cpp", thread->text, suffix);
    for (size_t i = 0; i < kernel.arguments.count; i++) {
        const Node *source = argument_source(kernel.arguments.items[i]);
        if (source && !map_get(&program->value_of, source))
            not_supported(cx, thread->loc, "an argument that the host does not have");
    }
    return kernel;
}

static Launch read_launch(Context *cx, const HostProgram *program, Node *node, bool is_numbered) {
    size_t number = program->launches.count + 1;
    const char *suffix = is_numbered ? arena_format(&cx->arena, "_%zu", number) : "";
    Launch launch = {.loc = node->loc, .cores = node->value.i};
    launch.name = arena_format(&cx->arena, "%s%s", program->function->text, suffix);
    const Node *block = node->args[0];
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        if (let_of(statement, OP_CIRCULAR))
            nodes_push(cx, &launch.buffers, statement);
        else if (statement->op == OP_THREAD)
            LIST_PUSH(&cx->arena, &launch.kernels, read_kernel(cx, program, statement, suffix));
        else
            not_supported(cx, statement->loc, "a statement outside the threads");
    }
    Nodes sections = ir_collect(cx, node, OP_DST);
    launch.uses_full_dst = sections.count > 0 && sections.items[0]->value.i > HALF_DST;
    return launch;
}

bool read_host_program(Context *cx, Node *function, const TensixMachine *machine,
                       HostProgram *program) {
    if (!is_for_machine(cx, function, machine)) return false;
    *program = (HostProgram){.machine = machine, .function = function};
    read_values(cx, program);
    Nodes launches = ir_collect(cx, function, OP_LAUNCH);
    for (size_t i = 0; i < launches.count; i++)
        LIST_PUSH(&cx->arena, &program->launches,
                  read_launch(cx, program, launches.items[i], launches.count > 1));
    return !has_failed(cx);
}
