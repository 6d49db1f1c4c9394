/* stage.c: each kernel becomes a launch, whose threads work on tiles. lower.c shows one. */
#include "backends/tensix/stage/lower.h"

Node *tensix_stage(Context *cx, Node *function, const void *machine) {
    machine = machine_for(cx, function, machine);
    if (!is_for_machine(cx, function, machine)) return NULL;
    Nodes body = operands_of(cx, ir_last(function));
    for (size_t i = 0; i < body.count; i++) {
        if (body.items[i]->op != OP_KERNEL_CALL) continue;
        body.items[i] = lower_kernel(cx, machine, body.items[i]);
        if (!body.items[i]) return NULL;
    }
    return ir_with_body(cx, function, ir_block(cx, body));
}
