/* passes.h: the Tensix passes, in order, and what they share. */
#ifndef TLC_TENSIX_PASSES_H
#define TLC_TENSIX_PASSES_H

#include "backends/tensix/machine.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/function.h"
#include "compiler/ir/rewrite.h"

Node *tensix_sequence(Context *cx, Node *function, const void *machine);
Node *tensix_orient(Context *cx, Node *function, const void *machine);
Node *tensix_group(Context *cx, Node *function, const void *machine);
Node *tensix_stream(Context *cx, Node *function, const void *machine);
Node *tensix_split(Context *cx, Node *function, const void *machine);
Node *tensix_merge(Context *cx, Node *function, const void *machine);
Node *tensix_tile(Context *cx, Node *function, const void *machine);
Node *tensix_place(Context *cx, Node *function, const void *machine);
Node *tensix_store(Context *cx, Node *function, const void *machine);
Node *tensix_stage(Context *cx, Node *function, const void *machine);
Node *tensix_select(Context *cx, Node *function, const void *machine);
Node *tensix_allocate(Context *cx, Node *function, const void *machine);
Node *tensix_configure(Context *cx, Node *function, const void *machine);

/* A kernel's hint that only reductions count on the zeros past a short block. */
#define SPARE_PADDING "spare_padding"

#define CANNOT "tensix cannot "
/* Reports "tensix cannot WHAT", unless there is an error already. Gives null. */
void *cannot(Context *cx, Loc loc, const char *what, ...) __attribute__((format(printf, 3, 4)));
static inline bool has_failed(const Context *cx) { return cx->diagnostics.error_count > 0; }

/* False after reporting that the function was placed on another machine. */
bool is_for_machine(Context *cx, const Node *function, const TensixMachine *machine);

/* The machine as this function uses it, for every pass that lowers a kernel or tries to. */
const TensixMachine *machine_for(Context *cx, const Node *function, const TensixMachine *machine);

/* Gives the new statements of a launch. */
typedef Nodes LaunchPass(Context *cx, Node *launch, const TensixMachine *machine);
/* Null after an error. */
Node *rewrite_launches(Context *cx, Node *function, const TensixMachine *machine, LaunchPass *pass);

/* A kernel that copies one tensor in DRAM to another, unless a check fails; null if they have no
 * elements. */
Node *copying_kernel(Context *cx, const TensixMachine *machine, Node *to, Node *from, Nodes checks);

/* A node with one attribute. */
#define IR_TEXT(cx, operator, string, ...) \
    ir_make(cx, (Head){.op = (operator), .text = (string)}, IR_ARGS(__VA_ARGS__))
#define IR_INTEGER(cx, operator, number, ...) \
    ir_make(cx, (Head){.op = (operator), .integer = (number)}, IR_ARGS(__VA_ARGS__))

/* Appends a call to a list of statements. */
#define ADD_CALL(cx, statements, name, ...) add_call(cx, statements, name, IR_ARGS(__VA_ARGS__))
void add_call(Context *cx, Nodes *statements, const char *name, Node *const *args, size_t count);

Nodes operands_of(Context *cx, const Node *node);
/* The value of a `let` of this operator, else null. */
Node *let_of(const Node *statement, Op op);
/* Whether the statement calls a function whose name starts so. */
bool calls_function(const Node *statement, const char *prefix);
bool is_thread(const Node *statement, const char *kind);
/* A loop, a thread or a launch with other statements. */
Node *with_statements(Context *cx, Node *owner, Nodes statements);

Node *block_type(Context *cx, Element element, int64_t tiles);
int64_t tiles_in_block(const Node *block);
/* The block that a tile is, or is part of. */
static inline Node *block_of(Node *tile) { return tile->op == OP_TILE_OF ? tile->args[0] : tile; }
static inline Node *position_of(Context *cx, const Node *tile) {
    return tile->op == OP_TILE_OF ? tile->args[1] : ir_index(cx, 0);
}
static inline Node *tile_of(Context *cx, Node *block, Node *position) {
    return tiles_in_block(block) == 1 ? block : IR(cx, OP_TILE_OF, block, position);
}
/* Looks through casts that change no value in DST, where everything is an f32. */
Node *without_widening(Node *value);

static inline int64_t tiles_along(int64_t size) { return (size + TILE_SIDE - 1) / TILE_SIDE; }

#endif
