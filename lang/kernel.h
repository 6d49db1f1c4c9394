/* kernel.h: the parts of the checker for the dataflow level.
 *
 * `compute` is checked as any function is. In the reader and the writer, the *movers*, tensors are
 * memory instead: a binding keeps one variable, and an assignment to it is a statement. */
#ifndef TLC_LANG_KERNEL_H
#define TLC_LANG_KERNEL_H

#include "compiler/ir/kernel.h"
#include "lang/flow.h"

enum { DEFAULT_DEPTH = 2 };

/* A thread's first use of one end of a buffer. */
typedef struct {
    Loc loc;
    ThreadKind thread;
} QueueEnd;

typedef struct {
    Node *core[2];
    NodeMap memory;       /* from a variable that is written in place to its binding */
    NodeMap blocks;       /* every variable that a `with` has held */
    NodeMap ends;         /* from a buffer to two QueueEnds: the consumer's, then the producer's */
    Nodes for_compute;    /* the statements that make the kernel's constant tensors */
    NodeMap compute_only; /* what those define */
    uint32_t first_node;  /* older variables, and those in `memory`, are its tensors in DRAM */
    Loc threads[THREAD_KINDS];
} Kernel;

/* A block that an open `with` holds. */
typedef struct Held Held;
struct Held {
    Node *variable, *taken; /* the `wait` or the `reserve` */
    Binding *binding;
    Loc loc;
    const Held *outer;
};

/* Where in a kernel the checker is. A nested construct works on a copy. */
struct KernelScope {
    Kernel *kernel;
    ThreadKind thread; /* THREAD_KINDS before the threads */
    const Held *held;
    bool is_in_share;
};
typedef struct KernelScope KernelScope;

static inline bool in_mover(const Checker *c) {
    return c->kernel && (c->kernel->thread == THREAD_READER || c->kernel->thread == THREAD_WRITER);
}

/* kernel.c */
/* Checks the present frame's kernel, once its parameters are bound. */
void check_kernel(Checker *c);
/* `core` and `cores`. */
bool find_kernel_value(Checker *c, const char *name, Value *value);
void check_share(Checker *c, const Ranges *ranges);

/* kernel_blocks.c */
void check_with(Checker *c, Node *syntax);
const Held *find_held(const Checker *c, const Node *variable);
/* Rejects `what` anywhere but in a mover. */
void require_mover(Checker *c, const char *what);

/* kernel_calls.c: send, receive, signal, wait, reserve and print. */
bool evaluate_kernel_builtin(Checker *c, Node *call);
/* Whether a kernel gives this name a meaning, as a function or a value. */
bool is_kernel_word(const char *name, bool is_called);

/* kernel_memory.c */
bool is_memory(const Checker *c, const Binding *binding);
/* `origin` is empty for the whole of it. */
void write_memory(Checker *c, Binding *binding, Nodes origin, Node *value);
/* An assignment of a tensor to memory. */
void copy_to_place(Checker *c, Place place, Value value);
/* Names a mover's read of one element at once, so that it stays before any later write. */
Value pin_read(Checker *c, Value value);
/* Rejects the write if a name in scope still stands for what the tensor held. */
void require_no_views(Checker *c, const Binding *written);

/* kernel_rules.c: what each part of a kernel may do. */
void require_allowed_value(Checker *c, Node *value);
/* Of the present statements from `first` on, which it takes back if one is at fault. */
void keep_allowed(Checker *c, size_t first);
void require_holdable(Checker *c, Value value); /* in a var */
void require_still_held(Checker *c, Node *value);
void require_unread(Checker *c, const Node *syntax, const char *destination);
void require_copy(Checker *c, Node *map, const Node *destination);

#endif
