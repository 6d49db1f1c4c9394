#include "backends/tensix/emit/launch.h"

#include "compiler/base/names.h"

#include <string.h>

bool is_runtime_argument(const Node *statement) {
    return let_of(statement, OP_ARGUMENT) || let_of(statement, OP_SHARE_START) ||
           let_of(statement, OP_SHARE_END) || let_of(statement, OP_CORE_X) ||
           let_of(statement, OP_CORE_Y) || let_of(statement, OP_PER_CORE) ||
           let_of(statement, OP_STATUS);
}

size_t argument_words(const Node *let) {
    Element element = element_of(let->args[0]);
    bool is_scalar = let_of(let, OP_ARGUMENT) && !is_tensor(let->args[0]);
    return is_scalar && (element == TYPE_I64 || element == TYPE_U64) ? 2 : 1;
}

static Nodes runtime_arguments(Context *cx, const Node *thread) {
    const Node *block = thread->args[0];
    Nodes arguments = {0};
    for (size_t i = 0; i < block->count; i++)
        if (is_runtime_argument(block->args[i])) nodes_push(cx, &arguments, block->args[i]);
    return arguments;
}

static const Node *grid_of(const Node *launch) {
    const Node *block = launch->args[0];
    return block->count > 0 && block->args[0]->op == OP_GRID ? block->args[0] : NULL;
}

bool arguments_fit(Context *cx, const Node *launch, Node *thread, const Release *release) {
    Nodes arguments = runtime_arguments(cx, thread);
    Text list = {.arena = &cx->arena};
    size_t words = 0;
    for (size_t i = 0; i < arguments.count; i++) {
        words += argument_words(arguments.items[i]);
        text_format(&list, "%s%s%s", i ? ", " : "", arguments.items[i]->args[0]->text,
                    argument_words(arguments.items[i]) > 1 ? " (2)" : "");
    }
    const Node *grid = grid_of(launch);
    if (grid && ir_contains(cx, thread, OP_COORDINATES)) {
        size_t coordinates = (size_t)(grid->args[0]->value.i + grid->args[1]->value.i);
        words += coordinates;
        text_format(&list, ", and the coordinates of the cores (%zu)", coordinates);
    }
    if (words <= (size_t)release->runtime_arguments) return true;
    diag_error(&cx->diagnostics, launch->loc,
               "the %s kernel needs %zu runtime arguments, but Metalium %s allows %d", thread->text,
               words, release->name, release->runtime_arguments);
    diag_note(&cx->diagnostics, launch->loc, "they are %s", text_string(&list));
    return false;
}

bool tensors_fit(Context *cx, const Node *launch, Node *thread, const Chip *chip) {
    Nodes arguments = runtime_arguments(cx, thread);
    int tensors = 0;
    for (size_t i = 0; i < arguments.count; i++) tensors += is_tensor(arguments.items[i]->args[0]);
    if (tensors <= chip->tensors) return true;
    diag_error(&cx->diagnostics, launch->loc,
               "the %s kernel uses %d tensors, but on %s its stack has room for %d", thread->text,
               tensors, chip->name, chip->tensors);
    return false;
}

size_t message_number(Context *cx, HostProgram *program, Loc loc, const char *text) {
    for (size_t i = 0; i < program->messages.count; i++) {
        Message known = program->messages.items[i];
        if (known.loc.source == loc.source && known.loc.line == loc.line &&
            known.loc.column == loc.column && !strcmp(known.text, text))
            return i;
    }
    LIST_PUSH(&cx->arena, &program->messages, (Message){loc, text});
    return program->messages.count - 1;
}

const char *fidelity_name(const Launch *launch) {
    static const char *const names[HIFI4] = {"LoFi", "HiFi2", "HiFi3", "HiFi4"};
    return names[launch->fidelity - 1];
}

size_t core_rectangles(const Launch *launch, int rectangles[2][4]) {
    int width = launch->width;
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
                  (HostValue){variable, variable->text, role, !is_tensor(variable),
                              ir_last(parameter)->op == OP_CONSTANT ? ir_last(parameter) : NULL});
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
                  (HostValue){variable, output->name, "result", !output->rank, NULL});
    }
    Nodes statuses = ir_collect(cx, parts.body, OP_STATUS);
    if (statuses.count == 0) return;
    Node *status = ir_variable(cx, "status", statuses.items[0]->type);
    add_value(cx, program, &names, (HostValue){.variable = status, .name = status->text});
    program->status = map_get(&program->value_of, status);
    map_put(cx, &program->value_of, statuses.items[0], map_get(&program->value_of, status));
}

/* Of a share, the first `total % cores` cores take one iteration more. */
static int64_t number_on_core(const Launch *launch, const Node *let, int64_t core) {
    const Node *value = ir_last(let);
    if (value->op == OP_CORE_X) return core % launch->width;
    if (value->op == OP_CORE_Y) return core / launch->width;
    if (value->op == OP_PER_CORE) return value->args[(size_t)core % value->count]->value.i;
    int64_t spare = value->value.i % launch->cores;
    core += value->op == OP_SHARE_END;
    return core * (value->value.i / launch->cores) + (core < spare ? core : spare);
}

static void add_words(Context *cx, const HostProgram *program, const Launch *launch, Kernel *kernel,
                      const Node *let) {
    const Node *source = argument_source(let);
    Word word = {.kind = WORD_PER_CORE,
                 .value = source ? map_get(&program->value_of, source) : NULL};
    if (source && !word.value) {
        cannot(cx, let->loc, "pass '%s' to a kernel, since the host does not have it",
               let->args[0]->text);
    } else if (source) {
        word.kind = is_tensor(source) ? WORD_ADDRESS : WORD_SCALAR;
    } else {
        word.per_core = arena_array(&cx->arena, (size_t)launch->cores, sizeof *word.per_core);
        for (int64_t core = 0; core < launch->cores; core++)
            word.per_core[core] = number_on_core(launch, let, core);
    }
    if (argument_words(let) > 1) {
        LIST_PUSH(&cx->arena, &kernel->words, (Word){.kind = WORD_LOW, .value = word.value});
        word.kind = WORD_HIGH;
    }
    LIST_PUSH(&cx->arena, &kernel->words, word);
}

static Kernel read_kernel(Context *cx, const HostProgram *program, const Launch *launch,
                          Node *thread, const char *suffix) {
    Kernel kernel = {.thread = thread};
    Nodes arguments = runtime_arguments(cx, thread);
    kernel.file = arena_format(&cx->arena, "%s%s.cpp", thread->text, suffix);
    kernel.needs_coordinates = ir_contains(cx, thread, OP_COORDINATES);
    for (size_t i = 0; i < arguments.count; i++)
        add_words(cx, program, launch, &kernel, arguments.items[i]);
    return kernel;
}

static Launch read_launch(Context *cx, const HostProgram *program, Node *node, bool is_numbered) {
    size_t number = program->launches.count + 1;
    const char *suffix = is_numbered ? arena_format(&cx->arena, "_%zu", number) : "";
    const Node *grid = grid_of(node);
    Launch launch = {.loc = node->loc, .cores = node->value.i, .fidelity = HIFI4};
    launch.width = grid ? (int)grid->args[0]->value.i : program->machine->width;
    launch.name = arena_format(&cx->arena, "%s%s", program->function->text, suffix);
    if (launch.width < 1) launch.width = 1;
    const Node *block = node->args[0];
    for (size_t i = 0; i < block->count; i++) {
        Node *statement = block->args[i];
        if (let_of(statement, OP_CIRCULAR))
            nodes_push(cx, &launch.buffers, statement);
        else if (let_of(statement, OP_SEMAPHORE))
            nodes_push(cx, &launch.semaphores, statement);
        else if (statement->op == OP_THREAD)
            LIST_PUSH(&cx->arena, &launch.kernels,
                      read_kernel(cx, program, &launch, statement, suffix));
        else if (statement->op == OP_HINT && statement->count == 1)
            launch.fidelity = (int)((uint64_t)(statement->args[0]->value.i - 1) % HIFI4) + 1;
        else if (statement != grid)
            cannot(cx, statement->loc, "run a statement outside a launch's threads");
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
