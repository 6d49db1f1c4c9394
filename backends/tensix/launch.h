/* launch.h: a function at the Tensix level, as the host sees it. */
#ifndef TLC_TENSIX_LAUNCH_H
#define TLC_TENSIX_LAUNCH_H

#include "backends/tensix/passes.h"

/* A parameter, a result or a scratch tensor. */
typedef struct {
    Node *variable;
    const char *name; /* unique */
    const char *role; /* null for scratch */
    bool is_scalar;   /* a scalar result is still a tensor in DRAM */
} HostValue;

typedef struct {
    Node *thread;
    const char *file;
    Nodes arguments; /* their lets */
} Kernel;

typedef struct {
    const char *name;
    Loc loc;
    int64_t cores; /* the first so many, row by row */
    Nodes buffers; /* their lets */
    LIST(Kernel) kernels;
    bool uses_full_dst;
} Launch;

typedef struct {
    const TensixMachine *machine;
    const Node *function;
    LIST(HostValue *) values;
    NodeMap value_of; /* by variable */
    LIST(Launch) launches;
} HostProgram;

/* False after an error. */
bool read_host_program(Context *cx, Node *function, const TensixMachine *machine,
                       HostProgram *program);

bool is_runtime_argument(const Node *statement);
Nodes runtime_arguments(Context *cx, const Node *thread);
/* The variable outside the thread that an argument's let stands for, or null for a share. */
static inline Node *argument_source(const Node *let) {
    return let_of(let, OP_ARGUMENT) ? let->args[1]->args[0] : NULL;
}

static inline int64_t circular_pages(const Node *circular) { return circular->args[1]->value.i; }
static inline bool unpacks_to_dest(const Node *circular) { return circular->args[2]->value.i; }

/* At most two rectangles, as x0, y0, x1, y1. Gives how many. */
size_t core_rectangles(const HostProgram *program, const Launch *launch, int rectangles[2][4]);

#endif
