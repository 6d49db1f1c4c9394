/* footprint.c: how much L1 a kernel takes, found by compiling it as far as its buffers. */
#include "backends/tensix/launch.h"
#include "backends/tensix/lower.h"

static Node *allocated_launch(Context *cx, const TensixMachine *machine, Node *kernel) {
    Node *launch = lower_kernel(cx, machine, kernel);
    if (!launch) return NULL;
    Node *chip = ir_make(cx, (Head){.op = OP_CHIP, .text = machine_options(cx, machine)}, NULL, 0);
    Node *function = IR_TEXT(cx, OP_FUNCTION, kernel->text, IR(cx, OP_BLOCK, chip, launch));
    function = tensix_select(cx, function, machine);
    if (function) function = tensix_allocate(cx, function, machine);
    return function ? ir_last(ir_last(function)) : NULL;
}

int64_t kernel_l1_bytes(Context *cx, const TensixMachine *machine, Node *kernel) {
    Diagnostics diagnostics = cx->diagnostics;
    Remarks remarks = cx->remarks;
    Loc here = cx->here;
    Node *launch = allocated_launch(cx, machine, kernel);
    cx->diagnostics = diagnostics;
    cx->remarks = remarks;
    cx->here = here;
    if (!launch) return INT64_MAX;

    Nodes buffers = ir_collect(cx, launch, OP_LET);
    int64_t bytes = 0;
    for (size_t i = 0; i < buffers.count; i++) {
        const Node *circular = let_of(buffers.items[i], OP_CIRCULAR);
        if (circular) bytes += circular_pages(circular) * tile_bytes(element_of(circular));
    }
    return bytes;
}
