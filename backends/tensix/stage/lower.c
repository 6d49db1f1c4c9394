/* lower.c: a kernel becomes a launch, and its queues become buffers of tiles.
 *   before: (kernel "f" (over x 0 8) (over y 0 8) (block (let b (queue (tensor bf16 64 40) 2)) ...
 *   after:  (launch 64 (block (let b (buffer 2 (tensor bf16 32 128))) ... */
#include "backends/tensix/stage/lower.h"

#include "backends/tensix/stage/channels.h"

#include <inttypes.h>

enum { MOST_TILES = 2047 }; /* above what any L1 holds of bf16, and within a block's type */

int64_t tiles_of_shape(const Node *tensor) {
    int64_t tiles = 1;
    for (size_t axis = 0, rank = rank_of(tensor); axis < rank; axis++) {
        int64_t size = size_of(tensor, axis)->value.i;
        if (size > INT32_MAX || tiles > INT32_MAX) return INT32_MAX;
        tiles *= axis + 2 >= rank ? tiles_along(size) : size;
    }
    return tiles;
}

bool is_within_l1(KernelLowering *lowering, const char *name, Element element, int64_t tiles,
                  int64_t depth) {
    Context *cx = lowering->cx;
    if (tiles <= MOST_TILES && depth <= MOST_TILES) return true;
    if (!has_failed(cx))
        diag_error(&cx->diagnostics, cx->here,
                   "'%s' needs %.0f bytes of L1, but a %s core has %" PRId64, name,
                   (double)tiles * (double)depth * (double)tile_bytes(element),
                   lowering->machine->chip->name, lowering->machine->chip->l1_bytes);
    return false;
}

void declare_queue(KernelLowering *lowering, Node *queue, int64_t depth) {
    Context *cx = lowering->cx;
    int64_t tiles = tiles_of_shape(queue);
    if (!is_within_l1(lowering, queue->text, element_of(queue), tiles, depth)) return;
    Node *buffer = IR_INTEGER(cx, OP_BUFFER, depth, block_type(cx, element_of(queue), tiles));
    map_put(cx, &lowering->queues, queue, ir_let(cx, &lowering->buffers, queue->text, buffer));
}

/* The writer has nothing else to do at the start, so it makes the constants. */
static Node *writer_with_constants(KernelLowering *lowering) {
    Context *cx = lowering->cx;
    Node *writer = kernel_thread(lowering->kernel, THREAD_WRITER);
    Node *compute = kernel_thread(lowering->kernel, THREAD_COMPUTE);
    Nodes statements = compute ? checks_of_compute(cx, compute) : (Nodes){0};
    nodes_append(cx, &statements, lowering->constants.items, lowering->constants.count);
    bool needs_mover = !kernel_thread(lowering->kernel, THREAD_READER) &&
                       ir_contains(cx, lowering->kernel, OP_CHECK);
    if (statements.count == 0 && !needs_mover) return writer;
    if (writer) nodes_append(cx, &statements, writer->args[0]->args, writer->args[0]->count);
    cx->here = writer ? writer->loc : lowering->kernel->loc;
    return IR_TEXT(cx, OP_THREAD, thread_name(THREAD_WRITER), ir_block(cx, statements));
}

static bool fits_machine(Context *cx, const Node *kernel, const TensixMachine *machine) {
    if (grid_size(kernel, 0) <= machine->width && grid_size(kernel, 1) <= machine->height)
        return true;
    diag_error(&cx->diagnostics, kernel->loc,
               "'%s' runs on %" PRId64 "x%" PRId64 " cores, but this %s has %dx%d", kernel->text,
               grid_size(kernel, 0), grid_size(kernel, 1), machine->chip->name, machine->width,
               machine->height);
    return false;
}

typedef struct {
    Context *cx;
    Nodes outside;
} Arguments;

static bool refuse_f64_argument(void *state, Node *node) {
    const Arguments *arguments = state;
    if (node->op == OP_CAST && element_of(node) == TYPE_F32 && node->args[1]->op == OP_VAR)
        return false;
    for (size_t i = 0; node->op == OP_VAR && i < arguments->outside.count; i++)
        if (node == arguments->outside.items[i] && !is_tensor(node) && element_of(node) == TYPE_F64)
            cannot(arguments->cx, node->loc,
                   "pass '%s' as an f64, since a float argument has 32 bits: write '%s as f32'",
                   node->text, node->text);
    return true;
}

Node *lower_kernel(Context *cx, const TensixMachine *machine, Node *kernel) {
    KernelLowering lowering = {.cx = cx, .machine = machine, .kernel = kernel};
    ir_walk(cx, kernel, refuse_f64_argument, &(Arguments){cx, ir_free_variables(cx, kernel)});
    if (has_failed(cx) || !fits_machine(cx, kernel, machine)) return NULL;
    lowering.channels = plan_channels(cx, kernel);
    const Node *block = ir_last(kernel);
    for (size_t i = 0; i < block->count && !has_failed(cx); i++) {
        const Node *queue = let_of(block->args[i], OP_QUEUE);
        cx->here = block->args[i]->loc;
        if (queue) declare_queue(&lowering, block->args[i]->args[0], queue->args[1]->value.i);
    }
    Node *compute = kernel_thread(kernel, THREAD_COMPUTE);
    if (compute && !has_failed(cx)) compute = lower_compute(&lowering, compute);

    Node *kinds[] = {kernel_thread(kernel, THREAD_READER), compute,
                     writer_with_constants(&lowering)};
    Nodes threads = {0};
    for (ThreadKind kind = 0; kind < THREAD_KINDS && !has_failed(cx); kind++)
        if (kinds[kind])
            nodes_push(cx, &threads,
                       kind == THREAD_COMPUTE ? compute : lower_mover(&lowering, kinds[kind]));
    if (!has_failed(cx)) hand_over_in_parts(&lowering, threads);
    cx->here = kernel->loc;
    Node *launch = has_failed(cx) ? NULL : frame_launch(&lowering, threads);
    return has_failed(cx) ? NULL : launch;
}
