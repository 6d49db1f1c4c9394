/* launch.h: a function at the Tensix level, as the host sees it. */
#ifndef TLC_TENSIX_LAUNCH_H
#define TLC_TENSIX_LAUNCH_H

#include "backends/tensix/passes.h"

/* A parameter, a result or a scratch tensor. */
typedef struct {
    Node *variable;
    const char *name;     /* unique */
    const char *role;     /* null for scratch */
    bool is_scalar;       /* a scalar result is still a tensor in DRAM */
    const Node *fallback; /* a parameter's default, or null */
} HostValue;

typedef enum { WORD_ADDRESS, WORD_SCALAR, WORD_LOW, WORD_HIGH, WORD_PER_CORE } WordKind;

/* A runtime argument: a tensor's address, a scalar or a half of it, or a number for each core. */
typedef struct {
    WordKind kind;
    const HostValue *value; /* null for WORD_PER_CORE */
    int64_t *per_core;
} Word;

typedef struct {
    Node *thread;
    const char *file;
    LIST(Word) words;
    /* Its common runtime arguments are the virtual x of each of the launch's columns, and then the
     * virtual y of each row. Else it has none. */
    bool needs_coordinates;
} Kernel;

typedef struct {
    const char *name;
    Loc loc;
    int64_t cores;             /* the first so many, row by row */
    int width;                 /* of those rows */
    Nodes buffers, semaphores; /* their lets; a semaphore starts at 0, and its id is its position */
    int fidelity;              /* from 1, for LoFi, to 4 */
    LIST(Kernel) kernels;
    bool uses_full_dst;
} Launch;

/* Of a run-time check, as tlc-program(5) has it. */
typedef struct {
    Loc loc;
    const char *text;
} Message;

typedef struct {
    const TensixMachine *machine;
    const Node *function;
    LIST(HostValue *) values;
    NodeMap value_of; /* by variable */
    LIST(Launch) launches;
    const HostValue *status; /* the scratch tensor in which checks fail, or null */
    LIST(Message) messages;  /* complete once the kernels have been emitted */
} HostProgram;

/* False after an error. */
bool read_host_program(Context *cx, Node *function, const TensixMachine *machine,
                       HostProgram *program);

size_t message_number(Context *cx, HostProgram *program, Loc loc, const char *text);
const char *fidelity_name(const Launch *launch);

bool is_runtime_argument(const Node *statement);
size_t argument_words(const Node *let);
/* False after reporting that the thread has more than the release allows. */
bool arguments_fit(Context *cx, const Node *launch, Node *thread, const Release *release);
bool tensors_fit(Context *cx, const Node *launch, Node *thread, const Chip *chip);
/* The variable outside the thread that an argument's let stands for, or null for a number that
 * differs between cores. The status tensor has only its `status`. */
static inline Node *argument_source(const Node *let) {
    return let_of(let, OP_ARGUMENT) ? let->args[1]->args[0] : let_of(let, OP_STATUS);
}

static inline int64_t circular_pages(const Node *circular) { return circular->args[1]->value.i; }
static inline bool unpacks_to_dest(const Node *circular) { return circular->args[2]->value.i; }

/* At most two rectangles, as x0, y0, x1, y1. Gives how many. */
size_t core_rectangles(const Launch *launch, int rectangles[2][4]);

#endif
