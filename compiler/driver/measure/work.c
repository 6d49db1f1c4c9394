/* work.c: walks a function, multiplying by the length of each loop. A loop whose index decides how
 * much happens inside, as with a last tile or a triangle, is walked turn by turn. */
#include "compiler/driver/measure/work.h"

#include "compiler/ir/function.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/passes.h"

#include <math.h>

/* A longer loop is judged by this many evenly spaced turns, and one inside that by fewer. */
enum { MOST_TURNS_WALKED = 1 << 14, ANY_STEP = 64 };

typedef struct {
    Scalar value;
    bool is_known, was_read;
    const Node *definition; /* of a let that is evaluated when it is needed */
    size_t parameter;       /* from 1, for a parameter's tensor and its later versions */
} Binding;

/* The totals, then for each parameter the elements read and written. */
enum { FLOPS, WIDE_FLOPS, STEPS, RESULT_BYTES, FIRST_PARAMETER };

typedef struct {
    Context *cx;
    NodeMap bindings;
    NodeMap counted;       /* the last visit to each expression */
    int64_t visit, visits; /* each turn of a body is one */
    Nodes indices;  /* the `over`s of the innermost map or reduction; what uses none is hoisted */
    int64_t turns;  /* the most that a loop may still walk */
    double *totals; /* the current turn's */
    size_t total_count, result_count;
    bool is_partial;
} Counter;

static Binding *binding_of(Counter *c, const Node *variable) {
    Binding *binding = map_get(&c->bindings, variable);
    if (!binding)
        map_put(c->cx, &c->bindings, variable,
                binding = arena_alloc(&c->cx->arena, sizeof *binding));
    return binding;
}

static bool evaluate(Counter *c, const Node *node, Scalar *value) {
    enum { HEAVIEST = 2000 };
    *value = node->op == OP_CHOICE ? (Scalar){.i = ANY_STEP} : node->value;
    if (node->op == OP_CONSTANT || node->op == OP_CHOICE) return true;
    if (node->op == OP_VAR) {
        Binding *binding = binding_of(c, node);
        binding->was_read = true;
        *value = binding->value;
        return binding->definition ? evaluate(c, binding->definition, value) : binding->is_known;
    }
    if (op_info(node->op)->kind != KIND_ELEMENTWISE || node->op == OP_BITCAST ||
        node->weight > HEAVIEST)
        return false;
    Scalar x[3] = {0};
    for (size_t i = node->op == OP_CAST; i < node->count; i++)
        if (!evaluate(c, node->args[i], &x[i])) return false;
    if (node->op == OP_CAST)
        *value = scalar_cast(element_of(node), element_of(node->args[1]), x[1]);
    else if (node->op == OP_SELECT || node->op == OP_BRANCH)
        *value = x[x[0].i ? 1 : 2];
    else
        *value = scalar_apply(node->op, element_of(node->args[0]), x);
    return true;
}

static double elements_in(Counter *c, const Node *value) {
    double count = 1;
    for (size_t axis = 0; axis < rank_of(value); axis++) {
        Scalar size;
        bool is_known = evaluate(c, size_of(value, axis), &size);
        c->is_partial |= !is_known;
        count *= is_known ? (double)size.i : 0;
    }
    return count;
}

static size_t parameter_of(Counter *c, const Node *value) {
    if (value->op == OP_UPDATE) value = value->args[0];
    return value->op == OP_VAR ? binding_of(c, value)->parameter : 0;
}

static void add_access(Counter *c, const Node *tensor, bool writes, double elements) {
    size_t parameter = parameter_of(c, tensor);
    if (parameter) c->totals[FIRST_PARAMETER + 2 * (parameter - 1) + writes] += elements;
}

static void add_operation(Counter *c, const Node *node, Op op) {
    c->totals[STEPS]++;
    if (!element_is_float(element_of(node)) || op == OP_CAST || op == OP_BITCAST ||
        op == OP_SELECT || op == OP_BRANCH || op == OP_NEG || op == OP_ABS)
        return;
    c->totals[FLOPS]++;
    c->totals[WIDE_FLOPS] += element_of(node) == TYPE_F64;
}

static void count(Counter *c, Node *node);

/* The ranges of a loop, a map or a reduction from this operand on, then its body. */
static void count_ranges(Counter *c, Node *binder, size_t operand) {
    if (binder->args[operand]->op != OP_OVER) {
        c->visit = ++c->visits;
        if (binder->op == OP_REDUCE) add_operation(c, binder, (Op)binder->value.i);
        c->totals[STEPS]++;
        count(c, ir_last(binder));
        return;
    }
    Node *index = binder->args[operand]->args[0];
    Scalar first, end, step;
    if (!evaluate(c, range_first(index), &first) || !evaluate(c, range_end(index), &end) ||
        !evaluate(c, range_step(index), &step) || step.i < 1) {
        c->is_partial = true;
        return;
    }
    double turns = fmax(0, ceil(((double)end.i - (double)first.i) / (double)step.i));
    int64_t allowed = c->turns, walked = (int64_t)fmin(turns, (double)allowed);
    Binding *binding = binding_of(c, index);
    double *outer = c->totals, inner[c->total_count];
    for (size_t i = 0; i < c->total_count; i++) inner[i] = 0;
    c->totals = inner;
    *binding = (Binding){.is_known = true};
    for (int64_t i = 0; i < walked; i++) {
        binding->value.i = first.i + step.i * (int64_t)(((double)i + 0.5) * turns / (double)walked);
        c->turns = binding->was_read ? (allowed + walked - 1) / walked : allowed;
        count_ranges(c, binder, operand + 1);
        if (!binding->was_read) walked = 1;
    }
    for (size_t i = 0; walked && i < c->total_count; i++)
        outer[i] += inner[i] * turns / (double)walked;
    c->totals = outer;
    c->turns = allowed;
}

static bool stops_early(const Node *loop) {
    const Node *body = ir_last(loop);
    for (size_t i = 0; i < body->count; i++)
        if (body->args[i]->op == OP_STOP) return true;
    return false;
}

static void count_return(Counter *c, Node *node) {
    for (size_t i = 0; i < node->count; i++) {
        Node *value = node->args[i];
        count(c, value);
        /* A ref that was only updated has had its writes counted. */
        if (!is_tensor(value) || (i >= c->result_count && parameter_of(c, value))) continue;
        double elements = elements_in(c, value);
        c->totals[RESULT_BYTES] += elements * element_bytes(element_of(value));
        add_access(c, value, false, elements);
    }
}

static void count_value(Counter *c, Node *node) {
    if (!node->count || node->op == OP_VAR || map_count(&c->counted, node) == c->visit) return;
    map_add(c->cx, &c->counted, node, c->visit - map_count(&c->counted, node));
    if (node->op == OP_MAP || node->op == OP_REDUCE) {
        Nodes outer = c->indices;
        int64_t visit = c->visit;
        c->indices = (Nodes){.items = node->args, .count = node->count - 1};
        count_ranges(c, node, 0);
        c->indices = outer;
        c->visit = visit;
        return;
    }
    bool varies = !c->indices.count;
    for (size_t i = 0; i < c->indices.count && !varies; i++)
        varies = ir_mentions(c->cx, node, c->indices.items[i]->args[0]);
    if (node->op == OP_AT) add_access(c, node->args[0], false, 1);
    if (node->op == OP_UPDATE) add_access(c, node->args[0], true, elements_in(c, node->args[2]));
    if (varies && op_info(node->op)->kind == KIND_ELEMENTWISE) add_operation(c, node, node->op);
    for (size_t i = 0; i < node->count; i++) count(c, node->args[i]);
}

static void count(Counter *c, Node *node) {
    Scalar condition;
    size_t carried = ir_run_length(node, 0, OP_CARRY);
    for (size_t i = 0; i < carried; i++) count(c, node->args[i]);
    switch (node->op) {
    case OP_LET:
    case OP_CARRY:
        count(c, node->args[1]);
        *binding_of(c, node->args[0]) =
            (Binding){.definition = node->op == OP_LET ? node->args[1] : NULL,
                      .parameter = parameter_of(c, node->args[1])};
        break;
    case OP_FOR:
    case OP_PARALLEL:
        if (stops_early(node))
            c->is_partial = true;
        else
            count_ranges(c, node, carried);
        break;
    case OP_IF:
        if (evaluate(c, if_condition(node), &condition))
            count(c, if_side(node, condition.i));
        else
            c->is_partial |= carried > 0;
        break;
    case OP_RETURN: count_return(c, node); break;
    case OP_BLOCK:
    case OP_YIELD:
        for (size_t i = 0; i < node->count; i++) count(c, node->args[i]);
        break;
    case OP_KERNEL_CALL: c->is_partial = true; break;
    default:
        if (node->type) count_value(c, node);
    }
}

static void bind_arguments(Counter *c, Node *function, FunctionParts parts, const Call *call) {
    for (size_t i = 0; i < parts.sizes.count; i++) {
        size_t parameter, axis;
        if (function_size_source(function, parts.sizes.items[i], &parameter, &axis))
            *binding_of(c, parts.sizes.items[i]) =
                (Binding){.value.i = call->tensors[parameter].shape[axis], .is_known = true};
    }
    for (size_t i = 0; i < parts.parameters.count; i++) {
        const Node *variable = parts.parameters.items[i]->args[0];
        *binding_of(c, variable) =
            is_tensor(variable)
                ? (Binding){.parameter = i + 1}
                : (Binding){.value = scalar_load(element_of(variable), call->tensors[i].data, 0),
                            .is_known = true};
    }
}

Work work_of(Driver *d, Node *function, const Call *call) {
    Context *cx = d->cx;
    bool wants_remarks = cx->remarks.wanted;
    cx->remarks.wanted = false;
    cx->here = function->loc;
    function = simplify(cx, normalize(cx, function, NULL), NULL);
    cx->remarks.wanted = wants_remarks;

    FunctionParts parts = function_parts(cx, function);
    Counter c = {.cx = cx,
                 .visit = 1,
                 .visits = 1,
                 .turns = MOST_TURNS_WALKED,
                 .result_count = parts.outputs.count,
                 .total_count = FIRST_PARAMETER + 2 * parts.parameters.count};
    c.totals = arena_array(d->arena, c.total_count, sizeof *c.totals);
    bind_arguments(&c, function, parts, call);
    count(&c, parts.body);
    Work work = {.flops = c.totals[FLOPS],
                 .wide_flops = c.totals[WIDE_FLOPS],
                 .bytes_written = c.totals[RESULT_BYTES],
                 .steps = c.totals[STEPS],
                 .is_partial = c.is_partial};
    for (size_t i = 0; i < parts.parameters.count; i++) {
        const double *accesses = &c.totals[FIRST_PARAMETER + 2 * i];
        double size = (double)tl_element_count(&call->tensors[i]);
        double bytes = call->tensors[i].dtype.bits / 8.0;
        work.bytes_read += fmin(size, accesses[0]) * bytes;
        if (parts.parameters.items[i]->op == OP_REF)
            work.bytes_written += fmin(size, accesses[1]) * bytes;
    }
    return work;
}
