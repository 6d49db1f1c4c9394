#include "backends/tensix/place/fit.h"

#include "backends/tensix/emit/launch.h"
#include "backends/tensix/stage/lower.h"
#include "compiler/ir/choices.h"

#include <math.h>
#include <string.h>

static Node *compiled_launch(Context *cx, const TensixMachine *machine, Node *kernel) {
    Node *launch = lower_kernel(cx, machine, kernel);
    if (!launch) return NULL;
    Node *chip = ir_make(cx, (Head){.op = OP_CHIP, .text = machine_options(cx, machine)}, NULL, 0);
    Node *function = IR_TEXT(cx, OP_FUNCTION, kernel->text, IR(cx, OP_BLOCK, chip, launch));
    function = tensix_select(cx, function, machine);
    if (function) function = tensix_allocate(cx, function, machine);
    if (function) function = tensix_configure(cx, function, machine);
    return function ? ir_last(ir_last(function)) : NULL;
}

static bool count_call(void *calls, Node *node) {
    *(size_t *)calls += node->op == OP_DO || node->op == OP_INVOKE;
    return true;
}

/* Gives the first error, which is not reported, if the kernel does not fit. */
static Diagnostic try_kernel(Context *cx, const TensixMachine *machine, Fit *fit) {
    Diagnostics diagnostics = cx->diagnostics;
    Remarks remarks = cx->remarks;
    Loc here = cx->here;
    Diagnostic fault = {.message = ""};
    Node *launch = compiled_launch(cx, machine, fit->kernel);
    if (!launch) fault = cx->diagnostics.list.items[diagnostics.list.count];
    cx->diagnostics = diagnostics;
    cx->remarks = remarks;
    cx->here = here;

    fit->fits = launch;
    for (size_t i = 0; launch && i < ir_last(launch)->count; i++) {
        Node *statement = ir_last(launch)->args[i];
        if (is_thread(statement, "compute")) ir_walk(cx, statement, count_call, &fit->calls);
    }
    return fault;
}

/* Sets the depth of each queue that the plan would double-buffer. */
static void tune_stages(Context *cx, Plan *plan) {
    enum { MOST_STAGES = 4 };
    for (size_t i = 0; i < plan->schedule.transfers.count; i++) {
        Transfer *transfer = plan->schedule.transfers.items[i];
        if (transfer->depth == 2)
            transfer->depth = ask_choice(cx, plan->region->loop->loc, "stages", transfer->depth,
                                         between(1, MOST_STAGES));
    }
}

Fit fit_launch(Context *cx, const TensixMachine *machine, Node *loop, const char *name, Nodes top,
               Nodes prelude) {
    enum { ATTEMPTS = 5 };
    Plan plan = plan_launch(cx, machine, loop, l1_room(machine), true);
    Fit first = {.plan = plan};
    for (int attempt = 0; attempt < ATTEMPTS && isfinite(plan.cycles); attempt++) {
        tune_stages(cx, &plan);
        Node *kernel = kernel_of(cx, &plan, name, top, prelude);
        Fit fit = {.plan = plan, .kernel = kernel, .fits = true};
        if (plan.is_serial) return fit;
        Diagnostic fault = try_kernel(cx, machine, &fit);
        if (fit.fits) return fit;
        if (!attempt) first = fit;
        if (strncmp(fault.message, CANNOT, strlen(CANNOT)) == 0)
            plan = plan_serially(cx, machine, loop,
                                 (Obstacle){fault.message + strlen(CANNOT), fault.loc});
        else
            plan = plan_launch(cx, machine, loop, plan.l1_bytes * 2 / 3, true);
    }
    return first;
}

/* Whether it needs no loop around it, and its tensors have their sizes in DRAM already. */
static bool stands_alone(Context *cx, Node *loop) {
    Nodes variables = ir_free_variables(cx, loop);
    for (size_t i = 0; i < variables.count; i++) {
        const Node *variable = variables.items[i];
        if (is_loop_variable(variable)) return false;
        for (size_t axis = 0; axis < rank_of(variable); axis++)
            if (size_of(variable, axis)->op != OP_CONSTANT) return false;
    }
    return true;
}

bool needs_trial(Context *cx, Node *work) {
    enum { LIGHTEST_TRIED = 64 }; /* nodes */
    return work->weight >= LIGHTEST_TRIED || ir_collect(cx, work, OP_REDUCE).count > 1;
}

double tried_cycles(Context *cx, const TensixMachine *machine, Node *loop, double estimate) {
    if (isinf(estimate) || !needs_trial(cx, loop) || !stands_alone(cx, loop)) return estimate;
    Loc here = cx->here;
    Fit fit = fit_launch(cx, machine, loop, "trial", (Nodes){0}, (Nodes){0});
    cx->here = here;
    return fit.fits && fit.calls <= MOST_CALLS ? fit.plan.cycles : INFINITY;
}
