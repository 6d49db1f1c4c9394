/* kernel.h: the parts of kernel IR, which tl-tensix(7) specifies. */
#ifndef TLC_KERNEL_H
#define TLC_KERNEL_H

#include "compiler/ir/ir.h"

typedef enum { THREAD_READER, THREAD_COMPUTE, THREAD_WRITER, THREAD_KINDS } ThreadKind;

const char *thread_name(ThreadKind kind);
/* Of a thread, or of its syntax. */
ThreadKind thread_kind(const Node *thread);

/* The variable for a core's x (axis 0) or y, whose range_end is the grid's width or height. */
static inline Node *kernel_core(const Node *kernel, size_t axis) {
    return kernel->args[kernel->count - 3 + axis]->args[0];
}
Node *kernel_thread(const Node *kernel, ThreadKind kind); /* null if it has none */
/* The tensors that its threads only read: those that it uses and neither defines nor carries. */
Nodes kernel_inputs(Context *cx, Node *kernel);
/* The one mover that receives into this queue, which alone then meets its sends; else null. */
Node *kernel_receiver(Context *cx, Node *kernel, const Node *queue);

/* Whether a statement is a `let` of a `wait` or a `reserve`. */
bool takes_block(const Node *statement);
bool is_fidelity_hint(const Node *statement);
/* Whether a statement runs a kernel, or does what only a thread can. */
bool has_kernel_effects(const Node *statement);

/* What is wrong with the kernels of a function at the checked or the normal level, or null. */
const char *verify_kernels(Context *cx, const Node *function);

/* Gives each awaited block that is still read after its pop a copy, made before the pop. */
Node *keep_past_pops(Context *cx, Node *root);

#endif
