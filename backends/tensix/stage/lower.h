/* lower.h: what the files that lower a `kernel` to a `launch` share. */
#ifndef TLC_TENSIX_LOWER_H
#define TLC_TENSIX_LOWER_H

#include "backends/tensix/passes.h"
#include "compiler/ir/kernel.h"

typedef struct Channels Channels;

typedef struct {
    Context *cx;
    const TensixMachine *machine;
    Node *kernel;
    Channels *channels;
    Nodes buffers;   /* their lets */
    NodeMap queues;  /* to the variable of each one's buffer */
    Nodes constants; /* kernel IR that fills compute's constant tiles, for a mover to run first */
    bool needs_full_fidelity; /* the matrix unit moves data, or has integers */
} KernelLowering;

/* The launch, or null after an error. The kernel carries nothing: its tensors are memory. */
Node *lower_kernel(Context *cx, const TensixMachine *machine, Node *kernel);

/* A block is its tiles in row-major order, leading axes first. A vector is row 0. */
int64_t tiles_of_shape(const Node *tensor);
/* False after reporting that this buffer alone is far too large. */
bool is_within_l1(KernelLowering *lowering, const char *name, Element element, int64_t tiles,
                  int64_t depth);
/* Gives a queue's variable its buffer. */
void declare_queue(KernelLowering *lowering, Node *queue, int64_t depth);

/* The compute thread as operations on tiles. It adds buffers, queues and constants. */
Node *lower_compute(KernelLowering *lowering, Node *thread);
/* The reader or the writer, likewise. */
Node *lower_mover(KernelLowering *lowering, Node *thread);
/* handover.c: changes the lowered threads, and the buffers, where that overlaps sums and writes. */
void hand_over_in_parts(KernelLowering *lowering, Nodes threads);
/* The launch of these lowered threads, with all that stands before them in the kernel. */
Node *frame_launch(KernelLowering *lowering, Nodes threads);

static inline int64_t grid_size(const Node *kernel, size_t axis) {
    return range_end(kernel_core(kernel, axis))->value.i;
}
Node *core_id(Context *cx, const Node *kernel);
/* The scalar code and checks before the threads, which each of them runs for itself. */
Nodes kernel_prelude(Context *cx, const Node *kernel);
/* Scalar code, for a mover to run, that makes the compute thread's checks. */
Nodes checks_of_compute(Context *cx, Node *thread);

#endif
