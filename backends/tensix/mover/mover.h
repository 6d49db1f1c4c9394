/* mover.h: what the files that lower a reader or a writer share. The calls named tlc:: are in
 * runtime/metalium. */
#ifndef TLC_TENSIX_MOVER_H
#define TLC_TENSIX_MOVER_H

#include "backends/tensix/stage/lower.h"

typedef struct {
    Context *cx;
    KernelLowering *lowering;
    const TensixMachine *machine;
    ThreadKind kind;
    bool may_fail;   /* it has checks */
    Nodes opening;   /* lets, made at their first use */
    NodeMap written; /* the tensors that some thread writes */
    NodeMap taken;   /* blocks, to their `reserve` or `wait`, or a spare one's address */
    NodeMap views;   /* tensors and blocks, to their tlc::Tensor or tlc::Block */
    NodeMap spares;  /* types, to a block of one tile in the scratch memory */
    Node *scratch;   /* its address */
    int64_t scratch_bytes;
    Node *relay, *cache, *fetched, *report, *grid, *notes;
    bool has_stops; /* the relay may hold pieces of a block */
    bool has_sent, has_atomics;
} Mover;

/* An element of a tensor or a block, taken as one tall matrix of whole tiles. */
typedef struct {
    Node *memory, *row, *column;
} Spot;

/* memory.c */
Spot spot_at(Context *cx, Node *memory, Node *const *subscripts);
Node *page_of(Context *cx, Spot spot);
bool is_block(const Mover *m, const Node *memory);
/* The name of a function of tlc:: for this type of element. */
const char *typed_name(Context *cx, const char *function, Element element);
Node *view_of(Mover *m, Node *memory);
Node *block_address(Mover *m, const Node *block);
Node *scratch_room(Mover *m, int64_t bytes);
Node *spare_block(Mover *m, Element element);
Node *relay_of(Mover *m);
void take_block(Mover *m, Node *let, Nodes *out);
void release_block(Mover *m, const Node *release, Nodes *out);
Node *load_element(Mover *m, Node *at);
void declare_scratch(Mover *m, Node **body);

/* copies.c: a box of `rows` by `columns`, of which either may be 0 or less. */
typedef struct {
    Spot from, to;
    Node *rows, *columns;
    bool is_corner; /* all else in the block is zero */
} Copy;
bool can_copy(Mover *m, Copy copy);
void add_copy(Mover *m, Copy copy, Nodes *out);
/* Reads the whole pages that a block's corner lies in. False if that is slower, or not safe. */
bool add_wider_read(Mover *m, Copy copy, Nodes *out);
/* `from` is where the first element comes from. False if that is no matter of whole tiles. */
bool add_transposing_copy(Mover *m, Copy copy, Nodes *out);
/* Of the last axis if `back` is 1, and so on; 1 if there is no such axis. */
int64_t size_from_end(const Node *memory, size_t back);
/* Whether its matrices have one column, which shares no exponent with its padding. */
bool is_column(const Node *memory);
/* Whether these columns are all the real ones of each block float's run that they touch. */
bool is_whole_runs(Context *cx, Spot to, Node *columns);
void finish_stops(Mover *m, Nodes *out);

/* maps.c: a `fill` or a `write`. */
void lower_store(Mover *m, Node *statement, Nodes *out);

/* padding.c: whether what lies past a fill of this reserved block must be cleared, along its
 * last axis if `back` is 1, and so on. */
bool needs_zeros(Mover *m, const Node *block, size_t back);

/* barriers.c: the same kernel IR, with zeros for new blocks and with barriers. */
Node *place_barriers(Mover *m, Node *block);

/* cores.c: a `send`, a `receive`, a `signal` or a `take`. */
void lower_exchange(Mover *m, Node *statement, Nodes *out);

#define INVOKE(cx, name, ...) IR_TEXT(cx, OP_INVOKE, name, __VA_ARGS__)

#endif
