/* stage.h: what the files of the `stage` pass share. */
#ifndef TLC_TENSIX_STAGE_H
#define TLC_TENSIX_STAGE_H

#include "backends/tensix/frame.h"
#include "backends/tensix/passes.h"

typedef struct {
    const char *purpose;
    Node *buffer;
} SharedBuffer;

typedef struct Product Product;

typedef struct {
    Context *cx;
    const TensixMachine *machine;
    Nodes buffers;             /* their lets */
    LIST(SharedBuffer) shared; /* used in turn, once indices are scarce */
    LIST(Product *) products;  /* the sums of the tile that is written */
    size_t sum_count;          /* there, kept or not; each may have to wait in a buffer */
    Nodes *out;                /* where statements go */
    int nesting;               /* of sums within the operands of sums */
} Stager;

Node *add_buffer(Stager *stager, const char *name, Node *type, int64_t depth);
/* Whether `count` more buffers would leave too few indices for the rest of the launch. */
bool is_crowded(const Stager *stager, size_t count);
Node *shared_buffer(Stager *stager, const char *purpose, Node *type, int64_t depth);

/* A tile that the reader brings. */
typedef struct {
    Node *leaf; /* an element of a tensor, or arithmetic on indices */
    Frame frame;
    Node *zero_past; /* an index of the frame; past its range the tile must be zero. Or null. */
    bool for_matmul; /* it loses the same digits there as in any other use of the matrix unit */
    Node *value;     /* set by load_tiles */
} Load;

/* Whether the reader can compute this by itself. */
bool is_index_arithmetic(Context *cx, Node *value);
/* Whether the tile in DRAM is the transpose of the one that the load wants. */
bool is_transposed_load(Context *cx, const Load *load);
const char *buffer_name(Context *cx, const Node *leaf);
/* Has the reader fill a reserved tile; `as_stored` leaves a transpose or a broadcast to compute. */
void read_tile(Stager *stager, const Load *load, Node *tile, bool as_stored);
/* Has the tiles read and awaited. Gives the blocks, for pop_blocks once the values are used. */
Nodes load_tiles(Stager *stager, Load *loads, size_t count);
void pop_blocks(Stager *stager, Nodes blocks);

/* An element expression over the frame, as a tile that is valid until `blocks` are popped; null
 * after an error. If `zero_past` is not null, the tile is zero past that index's range. */
Node *compute_tile(Stager *stager, Node *element, Frame frame, Node *zero_past, bool for_matmul,
                   Nodes *blocks);

typedef enum { LEFT, RIGHT } Side;

/* Decides which operands of the element's sums to keep, while these two counters go through the
 * tiles of a block. */
void plan_products(Stager *stager, Node *element, Frame frame, Node *row, Node *column);
/* Brings those of one side into L1, and gives their blocks. */
Nodes keep_operands(Stager *stager, Side side);
/* Gives `start` plus the sum, as a tile. */
Node *accumulate_sum(Stager *stager, Node *sum, Frame frame, Node *start);

/* A counted loop under construction. One of a single iteration leaves only its statements. */
typedef struct {
    Node *index; /* or the constant 0 */
    Node *carry;
    Nodes body, *outer;
} Loop;

/* A variable that counts from 0, or the constant 0 if it would stop there. */
Node *counter_to(Context *cx, const char *name, Node *count);
/* `carried` may be null; else it is the value so far, and follows the loop in and out. */
void open_loop(Stager *stager, Loop *loop, Node *counter, Node **carried);
void close_loop(Stager *stager, Loop *loop, Node **carried);

/* For tile number `tile` of an axis of `extent`: the index within it, or null if the extent is 1,
 * and in *position the index on the whole axis. */
Node *lane_of(Context *cx, const char *name, Node *extent, Node *tile, Node **position);
Node *tile_count(Context *cx, Node *extent);
/* How many of an index's 32 places mean something. */
Node *lane_count(Context *cx, const Node *lane);

#endif
