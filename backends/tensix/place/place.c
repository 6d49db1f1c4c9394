/* place.c: every parallel loop becomes a kernel.
 *   before: (check "..." C) (parallel (carry y y0) (over m 0 256 32) (block (yield (update ...))))
 *   after:  (kernel "f" (carry y y0) (over x 0 8) (over y 0 1) (block (check "..." C) (let x_in
 *             (queue ...)) (thread "reader" ...) (thread "compute" ...) (thread "writer" ...)))
 * region.c, blocks.c, schedule.c and layout.c plan it, and threads.c writes it out. Checks go into
 * the next kernel, so that they cost no launch. */
#include "backends/tensix/launches/nests.h"
#include "backends/tensix/place/fit.h"
#include "backends/tensix/stage/lower.h"
#include "compiler/ir/choices.h"
#include "compiler/ir/sx.h"
#include "compiler/passes/analysis.h"
#include "compiler/passes/describe.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    Context *cx;
    const TensixMachine *machine;
    const char *name;
    int64_t fidelity;
    Nodes checks;   /* of scalar parameters */
    size_t checked; /* how many of them some kernel has */
    Nodes prelude;  /* a mover's checks of data, which no kernel has yet */
    Nodes queues;   /* that those need */
    Nodes out;
} Placer;

static void fail_check(Context *cx, Node *check) {
    Text message = {.arena = &cx->arena};
    const char *rest = check->text;
    for (size_t i = 1; i < check->count && strstr(rest, "{}"); i++) {
        text_append(&message, rest, (size_t)(strstr(rest, "{}") - rest));
        text_add(&message, ir_describe(cx, check->args[i]));
        rest = strstr(rest, "{}") + 2;
    }
    diag_error(&cx->diagnostics, check->loc, "%s%s", text_string(&message), rest);
}

/* The host looks at failed checks only at the end, so each later kernel repeats them. */
static Nodes top_of(Placer *p, int64_t fidelity) {
    Context *cx = p->cx;
    Nodes top = {0};
    if (fidelity != HIFI4)
        nodes_push(cx, &top, IR_TEXT(cx, OP_HINT, "fidelity", ir_index(cx, fidelity)));
    nodes_append(cx, &top, p->checks.items, p->checks.count);
    nodes_append(cx, &top, p->queues.items, p->queues.count);
    p->queues = (Nodes){0};
    p->checked = p->checks.count;
    return top;
}

static void explain_sharing(Context *cx, const Plan *plan, const Transfer *transfer) {
    const char *name = transfer->block->text;
    const char *cores = transfer->sharing == SHARED_BY_COLUMN ? "down each column of cores"
                        : plan->layout.bands == 1             ? "to all cores"
                        : plan->layout.is_upright             ? "to each band of cores"
                                                              : "along each row of cores";
    if (transfer->sharing)
        EXPLAIN(cx, transfer->loc, "multicast",
                "multicast '%s' %s, since they read the same blocks of it", name, cores);
    if (transfer->keeping != KEPT_FOR_ITERATION && plan->region->indices.count)
        EXPLAIN(cx, transfer->loc, "resident", "kept '%s' in L1 for all the tiles that use it",
                name);
}

static void explain(Context *cx, const Plan *plan) {
    Node *loop = plan->region->loop;
    const Layout *layout = &plan->layout;
    const char *name = loop->args[0]->op == OP_CARRY
                           ? describe_variable(cx, loop->args[0]->args[0], loop->loc)
                           : "this loop";
    if (plan->is_serial) {
        EXPLAIN(cx, loop->loc, "serial",
                "left %s to the movers, an element at a time, which is slow: tensix cannot %s",
                name, plan->obstacle.text);
        return;
    }
    EXPLAIN(cx, loop->loc, "place",
            "placed %s on %" PRId64 "x%" PRId64
            " cores, the quickest layout tried: about %.0f cycles, "
            "%.0f KiB of DRAM traffic and %" PRId64 " KiB of L1",
            name, cores_along(layout, 0), cores_along(layout, 1), plan->cycles,
            plan->dram_bytes / 1024, plan->l1_bytes / 1024);
    for (size_t i = 0; i < plan->schedule.transfers.count; i++)
        explain_sharing(cx, plan, plan->schedule.transfers.items[i]);
    if (is_balanced(cx, plan))
        EXPLAIN(cx, loop->loc, "balance",
                "paired long iterations with short ones, so that the cores end together");
}

static void place_loop(Placer *p, Node *loop) {
    Context *cx = p->cx;
    Nodes hints = ir_collect(cx, loop, OP_HINT);
    int64_t fidelity = hints.count ? 1 : p->fidelity;
    for (size_t i = 0; i < hints.count; i++)
        if (is_fidelity_hint(hints.items[i]) && hints.items[i]->args[0]->value.i > fidelity)
            fidelity = hints.items[i]->args[0]->value.i;
    Nodes top = top_of(p, fidelity);
    TensixMachine part = *p->machine;
    part.width = (int)ask_choice(cx, loop->loc, "cores-across", part.width, between(1, part.width));
    part.height =
        (int)ask_choice(cx, loop->loc, "cores-down", part.height, between(1, part.height));
    Fit fit = fit_launch(cx, &part, loop, p->name, top, p->prelude);
    p->prelude = (Nodes){0};
    if (fit.fits) explain(cx, &fit.plan);
    /* `stage` will say what is wrong with a kernel that does not fit. */
    if (fit.kernel)
        nodes_push(cx, &p->out, fit.kernel);
    else
        cannot(cx, fit.plan.obstacle.loc, "%s", fit.plan.obstacle.text);
}

/* A launch for the checks that no other can take. */
static void flush_checks(Placer *p, bool only_of_data) {
    Context *cx = p->cx;
    if (!p->prelude.count && (only_of_data || p->checked == p->checks.count)) return;
    Nodes body = p->prelude;
    Nodes statements = top_of(p, HIFI4);
    p->prelude = (Nodes){0};
    bool is_shared = ir_contains(cx, ir_block(cx, body), OP_PARALLEL);
    Node *x = ir_index_variable(cx, "core_x", ir_index(cx, is_shared ? p->machine->width : 1));
    Node *y = ir_index_variable(cx, "core_y", ir_index(cx, is_shared ? p->machine->height : 1));
    Node *overs[] = {IR(cx, OP_OVER, x), IR(cx, OP_OVER, y)};
    nodes_push(cx, &statements,
               IR_TEXT(cx, OP_THREAD, thread_name(THREAD_WRITER), ir_block(cx, body)));
    nodes_push(cx, &p->out,
               IR_TEXT(cx, OP_KERNEL_CALL, p->name, overs[0], overs[1], ir_block(cx, statements)));
}

static void place_kernel(Placer *p, Node *kernel) {
    Context *cx = p->cx;
    flush_checks(p, true);
    const Node *body = ir_last(kernel);
    int64_t fidelity = p->fidelity;
    for (size_t i = 0; i < body->count; i++)
        if (body->args[i]->op == OP_HINT) fidelity = HIFI4;
    Node *compute = kernel_thread(kernel, THREAD_COMPUTE);
    Nodes inputs = kernel_inputs(cx, kernel);
    for (size_t i = 0; compute && i < inputs.count; i++)
        if (ir_mentions(cx, compute, inputs.items[i]))
            cannot(cx, kernel->loc,
                   "pass a kernel a scalar that comes from '%s': its arguments come from the host; "
                   "pass the tensor",
                   inputs.items[i]->text);
    Nodes statements = top_of(p, fidelity);
    nodes_append(cx, &statements, body->args, body->count);
    nodes_push(cx, &p->out, with_statements(cx, kernel, statements));
}

static bool does_nothing(Context *cx, Node *loop) {
    return !iterations_of(cx, ir_indices(cx, loop), ~0U);
}

static void place_checks(Placer *p, Node *statement) {
    Context *cx = p->cx;
    if (statement->op == OP_CHECK && statement->args[0]->op == OP_CONSTANT) {
        if (!statement->args[0]->value.i) fail_check(cx, statement);
    } else if (statement->op == OP_CHECK && !reads_data(cx, statement)) {
        nodes_push(cx, &p->checks, statement);
    } else {
        if (statement->op == OP_CHECK) {
            Node *once = IR(cx, OP_OVER, ir_index_variable(cx, "once", ir_index(cx, 1)));
            statement = IR(cx, OP_PARALLEL, once, IR(cx, OP_BLOCK, statement));
        }
        Region region = serial_region_of(cx, statement, 0);
        if (region.obstacle.text)
            cannot(cx, region.obstacle.loc, "%s", region.obstacle.text);
        else
            nodes_push(cx, &p->prelude, serial_work(cx, &region, &p->queues));
    }
}

static void place_statement(Placer *p, Node *statement) {
    Context *cx = p->cx;
    Op op = statement->op;
    if (op == OP_HINT) {
        if (is_fidelity_hint(statement)) p->fidelity = statement->args[0]->value.i;
    } else if (op == OP_CHECK || (op == OP_PARALLEL && statement->args[0]->op != OP_CARRY)) {
        place_checks(p, statement);
    } else if (op == OP_PARALLEL) {
        place_loop(p, statement);
    } else if (op == OP_KERNEL_CALL) {
        place_kernel(p, statement);
    } else {
        if (op == OP_RETURN) flush_checks(p, false);
        if (op != OP_RETURN && !let_of(statement, OP_EMPTY))
            cannot(cx, statement->loc, "run this outside a parallel loop");
        nodes_push(cx, &p->out, statement);
    }
}

/* A tensor in DRAM gets room for its largest size, and a loop without iterations is left out. */
static Node *settled(Rewriter *r, Node *statement) {
    Context *cx = r->cx;
    const Node *empty = let_of(statement, OP_EMPTY);
    if (empty) {
        Nodes sizes = {0};
        for (size_t axis = 0; axis < rank_of(empty); axis++) {
            Node *size = size_of(empty, axis);
            if (size->op != OP_CONSTANT && bound_of(cx, size) == UNBOUNDED)
                cannot(cx, statement->loc,
                       "size '%s' at run time unless some tensor bounds it: DRAM is laid out when "
                       "compiling",
                       statement->args[0]->text);
            nodes_push(cx, &sizes,
                       size->op == OP_CONSTANT ? size : ir_index(cx, bound_of(cx, size)));
        }
        Node *type = type_tensor(cx, element_of(empty), sizes.items, sizes.count);
        return rewrite_let(r, statement, IR(cx, OP_EMPTY, type));
    }
    if (statement->op != OP_PARALLEL || !does_nothing(cx, statement)) return rewrite(r, statement);
    for (size_t i = 0; statement->args[i]->op == OP_CARRY; i++)
        map_put(cx, &r->done, statement->args[i]->args[0], rewrite(r, statement->args[i]->args[1]));
    return NULL;
}

Node *tensix_place(Context *cx, Node *function, const void *machine) {
    machine = machine_for(cx, function, machine);
    Placer p = {.cx = cx, .machine = machine, .name = function->text, .fidelity = HIFI4};
    Rewriter r = {.cx = cx};
    const Node *body = ir_last(function);
    for (size_t i = 0; i < body->count && !has_failed(cx); i++) {
        cx->here = body->args[i]->loc;
        Node *statement = settled(&r, body->args[i]);
        if (statement && !has_failed(cx)) place_statement(&p, statement);
    }
    flush_checks(&p, false);
    return has_failed(cx) ? NULL : ir_with_body(cx, function, ir_block(cx, p.out));
}

Node *copying_kernel(Context *cx, const TensixMachine *machine, Node *to, Node *from,
                     Nodes checks) {
    if (!tiles_over(cx, ir_indices_for(cx, from))) return NULL;
    Node *target = ir_data_variable(cx, to->text, to->type);
    Node *let = IR(cx, OP_LET, target, copy_of(cx, from));
    Tiles tiles = rank_of(from) ? best_tiles(cx, machine, (Nodes){&let, 1, 0}) : (Tiles){0};
    Nodes nest = {0};
    add_tiled_loop(cx, (Nodes){&let, 1, 0}, &tiles, &nest);
    EXPLAIN(cx, cx->here, "copy", "copied '%s' in DRAM, in a launch of its own", from->text);
    Plan plan = plan_launch(cx, machine, nest.items[nest.count - 1], l1_room(machine), true);
    Node *kernel = kernel_of(cx, &plan, "copy", checks, (Nodes){0});
    kernel = ir_make(cx, (Head){.op = OP_KERNEL_CALL, .text = kernel->text}, kernel->args + 1,
                     kernel->count - 1);
    return ir_replace(cx, kernel, target, to);
}
