#include "backends/tensix/lower.h"

Node *lower_mover(KernelLowering *lowering, Node *thread) {
    return not_supported(lowering->cx, thread->loc, "a kernel's %s", thread->text);
}

Node *frame_launch(KernelLowering *lowering, Nodes threads) {
    (void)threads;
    return not_supported(lowering->cx, lowering->kernel->loc, "a kernel");
}
