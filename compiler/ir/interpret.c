#include "compiler/ir/interpret.h"

#include "compiler/ir/evaluate.h"
#include "compiler/ir/foreign.h"
#include "compiler/ir/function.h"
#include "compiler/ir/grid.h"
#include "compiler/ir/races.h"
#include "runtime/host.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_LANES = 64 };

typedef struct {
    Machine machine;
    FunctionParts parts;
    tl_tensor *arguments;
    Array *scratch[2]; /* shared, and the one worker's */
    int parallel_depth;
    bool is_stopping; /* the innermost loop is in its last iteration */
} Interpreter;

static tl_tensor *allocate_result(Interpreter *in, size_t output, Element element,
                                  const Shape *shape) {
    tl_tensor *result = &in->arguments[in->parts.parameters.count + output];
    tl_free(result);
    if (!in->machine.failed &&
        tl_alloc(result, element_dtype(element), (int32_t)shape->rank, shape->sizes))
        machine_allocated(&in->machine, NULL);
    return result;
}

/* A copy, since here a loop carries an array on as it is, and would outlast the memory. */
static Array *evaluate_view(Machine *m, Node *view) {
    Shape shape = evaluate_shape(m, view);
    int64_t address = evaluate(m, view->args[1], 0).i;
    if (m->failed) return NULL;
    Array *array = machine_allocated(m, array_new(&m->heap, element_of(view), &shape));
    const void *data;
    memcpy((void *)&data, &address, sizeof data);
    if (array) memcpy(array->data, data, (size_t)shape_bytes(&shape, array->element));
    return array;
}

/* A value that may be a `result` or `scratch`, which are views of memory that others own. */
static Array *evaluate_storage(Interpreter *in, Node *value) {
    Machine *m = &in->machine;
    if (value->op == OP_VIEW) return evaluate_view(m, value);
    if (value->op != OP_RESULT && value->op != OP_SCRATCH) return evaluate_array(m, value);
    Element element = element_of(value);
    Shape shape = evaluate_shape(m, value);
    int64_t bytes = shape_bytes(&shape, element);
    char *data = NULL;
    if (value->op == OP_RESULT) {
        data = allocate_result(in, (size_t)value->value.i, element, &shape)->data;
    } else {
        Array *part = in->scratch[in->parallel_depth > 0];
        int64_t offset = evaluate_index(m, value->args[1]);
        if (!part || bytes < 0 || offset < 0 || offset % 8 || offset > part->count - bytes)
            machine_fail(m, "this scratch is misaligned, or outside what was reserved");
        else
            data = part->data + offset;
    }
    if (m->failed) return NULL;
    if (bytes > 0 && data) memset(data, 0xff, (size_t)bytes);
    return machine_allocated(m, array_view(&m->heap, element, &shape, data));
}

/* Sets variables at once: no value sees another's new one. `definitions` are lets or carries. */
static void assign(Interpreter *in, Node *const *definitions, Node *const *values, size_t count) {
    Machine *m = &in->machine;
    if (count == 0) return;
    Node *value = values[0];
    size_t lanes = (size_t)lanes_of(value);
    Scalar scalars[MAX_LANES];
    scalars[0] = (Scalar){0};
    Array *array = is_tensor(value) ? evaluate_storage(in, value) : NULL;
    for (size_t lane = 0; !is_tensor(value) && (lane == 0 || lane < lanes); lane++)
        scalars[lane] = evaluate(m, value, (int64_t)lane);
    assign(in, definitions + 1, values + 1, count - 1);

    Slot *slot = &m->slots[definitions[0]->args[0]->id];
    if (lanes && !slot->lanes) slot->lanes = arena_array(&m->cx->arena, lanes, sizeof(Scalar));
    if (lanes) memcpy(slot->lanes, scalars, lanes * sizeof(Scalar));
    slot->scalar = scalars[0];
    array_release(slot->array);
    slot->array = array;
    m->epoch++;
}

void machine_forget(Machine *m, const Node *definition) {
    Slot *slot = &m->slots[definition->args[0]->id];
    array_release(slot->array);
    slot->array = NULL;
}

void machine_forget_block(Machine *m, const Node *block) {
    for (size_t i = 0; i < block->count; i++) {
        const Node *statement = block->args[i];
        if (statement->op == OP_LET) machine_forget(m, statement);
        for (size_t k = 0; k < statement->count && statement->args[k]->op == OP_CARRY; k++)
            machine_forget(m, statement->args[k]);
    }
}

static void run_block(Interpreter *in, const Node *block, const Node *loop);

static void run_loop(Interpreter *in, const Node *loop, size_t level) {
    Machine *m = &in->machine;
    if (loop->args[level]->op == OP_BLOCK) {
        if (loop->op == OP_PARALLEL) races_next_iteration(m, loop);
        run_block(in, loop->args[level], loop);
        return;
    }
    const Node *index = loop->args[level]->args[0];
    int64_t end = evaluate_index(m, range_end(index));
    int64_t step = evaluate_index(m, range_step(index));
    if (step < 1) machine_fail(m, "a loop cannot step by %" PRId64, step);
    bool outer_is_stopping = in->is_stopping;
    in->is_stopping = false;
    for (int64_t i = evaluate_index(m, range_first(index)); i < end && !m->failed;) {
        m->slots[index->id].scalar.i = i;
        m->epoch++;
        run_loop(in, loop, level + 1);
        if (in->is_stopping || __builtin_add_overflow(i, step, &i)) break;
    }
    in->is_stopping = outer_is_stopping;
}

void machine_check(Machine *m, const Node *check) {
    if (evaluate(m, check->args[0], 0).i) return;
    Text message = {.arena = &m->cx->arena};
    const char *rest = check->text;
    for (size_t i = 1; i < check->count; i++) {
        const char *hole = strstr(rest, "{}");
        text_format(&message, "%.*s%" PRId64, (int)(hole - rest), rest,
                    evaluate_index(m, check->args[i]));
        rest = hole + 2;
    }
    machine_fail(m, "%s%s", text_string(&message), rest);
}

static void run_store(Machine *m, const Node *store) {
    Array *array = m->slots[store->args[0]->id].array;
    int64_t lanes = lanes_of(store->args[2]) ? lanes_of(store->args[2]) : 1;
    Scalar values[MAX_LANES];
    int64_t positions[MAX_LANES];
    for (int64_t lane = 0; lane < lanes; lane++) {
        values[lane] = evaluate(m, store->args[2], lane);
        positions[lane] = evaluate_access(m, store, lane);
    }
    for (int64_t lane = 0; lane < lanes; lane++)
        if (positions[lane] >= 0)
            scalar_store(array->element, array->data, positions[lane], values[lane]);
    m->epoch++;
}

static void copy_out(Array *array, tl_tensor *tensor) {
    if (array->count)
        memmove(tensor->data, array->data, (size_t)(array->count * element_bytes(array->element)));
}

/* A copy of a value of any rank that no later store can change; null after a failure. */
static Array *snapshot(Machine *m, Node *value) {
    Shape shape = evaluate_shape(m, value);
    Array *copy =
        m->failed ? NULL : machine_allocated(m, array_new(&m->heap, element_of(value), &shape));
    if (!copy) return NULL;
    if (!is_tensor(value)) {
        scalar_store(copy->element, copy->data, 0, evaluate(m, value, 0));
        return copy;
    }
    Array *source = evaluate_array(m, value);
    if (source && array_data(source))
        copy_out(source, &(tl_tensor){.data = copy->data});
    else if (copy->count)
        machine_allocated(m, NULL);
    array_release(source);
    array_quantise(copy);
    return copy;
}

/* Every value is computed before a ref parameter, which others may read, is overwritten. */
static void run_return(Interpreter *in, const Node *node) {
    Machine *m = &in->machine;
    Array **arrays = (Array **)arena_array(&m->cx->arena, node->count, sizeof(Array *));
    for (size_t i = 0; i < node->count; i++) arrays[i] = snapshot(m, node->args[i]);
    size_t parameter = 0;
    for (size_t i = 0; i < node->count && arrays[i] && !m->failed; i++) {
        bool is_result = i < in->parts.outputs.count;
        while (!is_result && in->parts.parameters.items[parameter]->op != OP_REF) parameter++;
        tl_tensor *tensor = is_result
                                ? allocate_result(in, i, arrays[i]->element, &arrays[i]->shape)
                                : &in->arguments[parameter++];
        if (!m->failed) copy_out(arrays[i], tensor);
    }
    for (size_t i = 0; i < node->count; i++) array_release(arrays[i]);
}

static void run_reserve(Interpreter *in, const Node *node) {
    Machine *m = &in->machine;
    for (size_t part = 0; part < 2; part++) {
        Shape shape = {1, {evaluate_index(m, node->args[part])}};
        if (in->scratch[part])
            machine_fail(m, "scratch is reserved once for a call");
        else
            in->scratch[part] = machine_allocated(m, array_new(&m->heap, TYPE_U8, &shape));
    }
}

static void run_statement(Interpreter *in, Node *node, const Node *loop) {
    Machine *m = &in->machine;
    int64_t origin[TL_MAX_RANK] = {0};
    size_t carried = ir_run_length(node, 0, OP_CARRY);
    for (size_t i = 0; i < carried; i++) assign(in, &node->args[i], &node->args[i]->args[1], 1);
    switch (node->op) {
    case OP_LET: assign(in, &node, &node->args[1], 1); break;
    case OP_CHECK: machine_check(m, node); break;
    case OP_FOR:
    case OP_PARALLEL:
    case OP_TASKS:
        in->parallel_depth += node->op != OP_FOR;
        if (node->op == OP_PARALLEL) races_begin(m, node);
        run_loop(in, node, node->op == OP_TASKS ? 1 : carried);
        if (node->op == OP_PARALLEL) races_end(m, node);
        in->parallel_depth -= node->op != OP_FOR;
        break;
    case OP_IF: run_block(in, if_side(node, evaluate(m, if_condition(node), 0).i), node); break;
    case OP_STOP: in->is_stopping |= evaluate(m, node->args[0], 0).i; break;
    case OP_KERNEL_CALL: run_kernel(m, NULL, node); break;
    case OP_CALL_HOST: foreign_call(m, node); break;
    case OP_YIELD:
        if (loop) assign(in, loop->args, node->args, node->count);
        break;
    case OP_RETURN: run_return(in, node); break;
    case OP_WRITE:
        if (evaluate_origin(m, node, origin))
            evaluate_map_into(m, node->args[2], m->slots[node->args[0]->id].array, origin);
        break;
    case OP_BYPASS:
    case OP_STORE: run_store(m, node); break;
    case OP_RESERVE: run_reserve(in, node); break;
    case OP_HINT:
    case OP_PREFETCH: break;
    default: machine_fail(m, "the interpreter cannot run '%s'", op_info(node->op)->spelling);
    }
}

static void run_block(Interpreter *in, const Node *block, const Node *loop) {
    Machine *m = &in->machine;
    for (size_t i = 0; i < block->count && !m->failed; i++) {
        if (block->args[i]->loc.source) m->statement = block->args[i];
        run_statement(in, block->args[i], loop);
    }
    machine_forget_block(m, block);
}

void machine_bind(Machine *m, const Node *variable, const tl_tensor *argument) {
    Slot *slot = &m->slots[variable->id];
    Shape shape = {.rank = rank_of(variable)};
    for (size_t axis = 0; axis < shape.rank; axis++) shape.sizes[axis] = argument->shape[axis];
    /* An empty tensor may have no data, but an array always has some. */
    void *data = argument->data ? argument->data : slot;
    if (is_tensor(variable))
        slot->array =
            machine_allocated(m, array_view(&m->heap, element_of(variable), &shape, data));
    else
        slot->scalar = scalar_load(element_of(variable), data, 0);
    if (!slot->array || !element_is_block_float(element_of(variable))) return;
    Array *given = slot->array;
    slot->array = machine_allocated(m, array_copy(given));
    array_release(given);
    array_quantise(slot->array);
}

/* The call's own strings end with it. */
static void export_strings(Interpreter *in) {
    size_t parameters = in->parts.parameters.count;
    for (size_t i = 0; i < parameters + in->parts.outputs.count; i++) {
        bool is_given = i >= parameters || in->parts.parameters.items[i]->op == OP_REF;
        if (!is_given || in->arguments[i].dtype.code != TL_STRING) continue;
        tl_string *string = (tl_string *)in->arguments[i].data;
        *string = tl_string_export(*string);
        if (!*string) machine_fail(&in->machine, "out of memory");
    }
}

bool interpret(Context *cx, Node *function, tl_tensor *arguments, int64_t *peak_bytes) {
    Interpreter in = {.parts = function_parts(cx, function), .arguments = arguments};
    Node *prologue = function_prologue(cx, function);
    Machine *m = &in.machine;
    *m =
        (Machine){.cx = cx,
                  .slots = arena_array(&cx->arena, cx->node_count, sizeof(Slot)),
                  .epoch = 1,
                  .statement = function,
                  .is_in_memory = !in.parts.body->count || ir_last(in.parts.body)->op != OP_RETURN};
    tl_tensor *results = arguments + in.parts.parameters.count;
    for (size_t i = 0; i < in.parts.outputs.count; i++) results[i] = (tl_tensor){0};
    for (size_t i = 0; i < in.parts.parameters.count; i++)
        machine_bind(m, in.parts.parameters.items[i]->args[0], &arguments[i]);

    int64_t mark = tl_host_mark();
    run_block(&in, prologue, NULL);
    run_block(&in, in.parts.body, NULL);

    for (size_t i = 0; i < in.parts.outputs.count; i++)
        if (!results[i].dtype.lanes)
            machine_fail(m, "the function ends without one of its results");
    if (!m->failed) export_strings(&in);
    tl_host_sweep(mark);
    races_close(m);
    for (size_t i = 0; i < in.parts.parameters.count; i++)
        machine_forget(m, in.parts.parameters.items[i]);
    for (size_t part = 0; part < 2; part++) array_release(in.scratch[part]);
    for (size_t i = 0; m->failed && i < in.parts.outputs.count; i++) tl_free(&results[i]);
    *peak_bytes = m->heap.peak_bytes;
    return !m->failed;
}
