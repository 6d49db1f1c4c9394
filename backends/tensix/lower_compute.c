#include "backends/tensix/lower.h"

Node *lower_compute(KernelLowering *lowering, Node *thread) {
    return not_supported(lowering->cx, thread->loc, "a kernel's compute thread");
}
