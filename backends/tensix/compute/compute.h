/* compute.h: what the files that lower a compute thread to operations on tiles share.
 *
 * A tensor that is not fused into its reader is *held* in a buffer, with one of its axes down the
 * rows of its tiles and another across their columns. Where it has no axis for a side, it is
 * *spread*: each row, or column, is the same. So a vector of row sums meets its matrix as it is.
 * A map is a nest of loops over its tiles. Whatever its element needs that is no function of tiles
 * at one position is *hoisted*: it becomes a held tensor of its own, ahead of the nest. */
#ifndef TLC_TENSIX_COMPUTE_H
#define TLC_TENSIX_COMPUTE_H

#include "backends/tensix/range.h"
#include "backends/tensix/reads.h"
#include "backends/tensix/stage/lower.h"

/* How an axis lies. The first two are a tile's sides. */
typedef enum { DOWN, ACROSS, SIDES, OUTER = SIDES, ANYWHERE } Direction;
enum { NO_AXIS = -1 };

typedef struct {
    int axes[SIDES];
} Layout;

/* A buffer of f32 either unpacks straight to DST or feeds the matrix unit, which cuts to 11 bits.
 * A tensor that is read in both ways is packed twice. */
typedef enum { EXACTLY, BY_MATRIX_UNIT, READINGS } Reading;

typedef struct {
    bool is_read[READINGS];
    bool could_be_overtaken; /* an input's wait, by a push; see order.c */
} Demand;

/* The kinds of float block that a value is computed from. */
enum { FROM_F32 = 1, FROM_NARROW = 2 };

#define LARGEST_BF16 0x1.fep127
enum { LARGEST_BF16_INTEGER = 256 };

typedef struct {
    const char *name;
    size_t rank;
    int64_t sizes[TL_MAX_RANK];
    Layout layout;
    Element element; /* of the buffer */
    bool is_spread;  /* else only the first row or column counts */
    bool is_zero_padded;
    bool is_coarse;  /* the matrix unit reads it without loss */
    bool is_rounded; /* from i32 to f32 */
    Range integers;
    unsigned sources;
    Demand *demand;
    Node *own_block;                            /* of a queue, whose `blocks` may be copies */
    Node *buffers[READINGS], *blocks[READINGS]; /* the two may be the same */
} Held;

typedef struct {
    KernelLowering *kernel;
    Context *cx;
    Node *thread;
    Nodes *out;           /* where statements go */
    Nodes opening;        /* statements that make or await constant tiles */
    NodeMap held;         /* by variable */
    NodeMap blocks;       /* of tiles, to the `reserve` or `wait` that holds each */
    NodeMap data;         /* scalar variables whose values are in tiles */
    NodeMap layouts;      /* of variables, ahead of their making */
    NodeMap targets;      /* variables that are made straight in a carried variable's buffer */
    NodeMap predecessors; /* of those that stay there: the variable that each takes over from */
    NodeMap recipes;      /* variables that are one constant, or empty, to their values */
    NodeMap ranges;       /* of integers, until a variable is bound again */
    NodeMap constants;
    NodeMap piece_indices;
    Nodes lanes; /* the indices of constant tiles */
    Node *lane_numbers[SIDES];
    Nodes locals;     /* lets of the compiler's own buffers, before any are shared */
    NodeMap readings; /* of those */
    /* The thread is lowered twice. The first time finds out how each tensor is read. */
    bool is_rehearsal;
    LIST(Demand *) demands;
    size_t demands_met;
    NodeMap queue_demands;
} Compute;

/* compute.c */

void lower_statement(Compute *c, Node *statement);
/* Any value as a map's element. `*indices` is empty for a scalar. */
Node *element_of_value(Compute *c, Node *value, Nodes *indices);
static inline bool is_in_tiles(const Compute *c, const Node *variable) {
    return is_tensor(variable) || map_count(&c->data, variable);
}

/* loops.c */

/* The statement with scalars for the values that steer it. */
Node *with_scalars(Compute *c, Node *statement);
/* A loop or an `if` that only scalars steer. */
void lower_control(Compute *c, const Node *statement);
/* False unless the value is made in a carried variable's buffer. */
bool lower_into_carried(Compute *c, const Node *let);
/* Lowers a loop whose first carried variable is laid out so. */
void lower_own_loop(Compute *c, Node *loop, Layout layout);

/* tidy.c: inlines scalars and maps that are read once, and peels a sum's last step. */
Node *tidy_thread(Context *cx, Node *thread);
/* What a map adds to `sum`, element by element, or null if it does something else. */
Node *addend_of(Context *cx, Node *map, const Node *sum);

/* sums.c */

/* Appends a loop or an `if` that has been lowered. */
void add_control(Context *cx, Nodes *out, Node *statement);
/* Leaves in DST a panel that would be drained to a local only for the next to load it. */
Node *join_panels(Compute *c, Node *block);

/* scalars.c */

bool can_fetch_scalars(const Compute *c);
/* Makes a scalar of each single element that is read from a block of i32. */
Node *fetch_integers(Compute *c, Node *thread);
/* An integer or a bool as a scalar, even if it depends on tiles. */
Node *fetch_scalar(Compute *c, Node *value);

/* layouts.c */

Layout queue_layout(size_t rank);
/* Where the tensors that `value` reads have this index. */
Direction direction_of(Compute *c, Node *index, Node *value);
Layout choose_layout(Compute *c, Nodes indices, Node *value);
Layout layout_with_lanes(Nodes indices, Node *const *lanes);
/* Adds to `layouts` and `data`. */
void survey(Compute *c, const Node *block);
/* Whether an `if` computes both sides, since its condition is in a tile. */
bool is_predicated(Compute *c, const Node *statement);
/* Whether a scalar depends on tiles. */
bool is_data(Compute *c, Node *value);

/* held.c */

/* The most that a size can be. Reports an error if it has no useful bound. */
int64_t extent_of(Context *cx, Node *size);
int64_t steps_along(const Held *held, size_t axis); /* tiles, or elements of an outer axis */
int64_t tiles_held(const Held *held);
/* One step for each axis. */
Node *tile_position(Context *cx, const Held *held, Node *const *steps);
/* The narrowest format that holds this value. */
Element format_for(Compute *c, Node *value);
/* Has no buffers yet. */
Held describe_local(Compute *c, const char *name, Nodes indices, Layout layout, Element format);
void give_buffers(Compute *c, Held *held, int64_t depth);
Held describe_queue(Compute *c, Node *queue);
/* Each gives a copy that has blocks. */
Held *reserve_held(Compute *c, const Held *held);
Held *await_held(Compute *c, const Held *held);
void push_held(Compute *c, const Held *held);
/* Awaits a block that a mover fills. */
Held *await_input(Compute *c, const Held *held);
Node *read_held(Compute *c, const Held *held, Reading reading, Node *position);
/* A new variable for it, at these indices. */
Node *name_held(Compute *c, Held *held, Element element, Nodes indices);
/* A tile that is made once. Its element may use only constants and lane numbers. */
Node *constant_tile(Compute *c, const char *name, Node *element, Reading reading);
Node *lane_number(Compute *c, Direction side); /* an f32 from 0 to 31 */

/* order.c: marks the demands of a rehearsal that gave these statements. */
void find_overtaken_inputs(Compute *c, Nodes statements);

/* buffers.c: pops each of the compiler's blocks after its last use, and lets tensors whose
 * lives do not overlap share a buffer. */
Node *settle_buffers(Compute *c, Nodes statements);

/* The tiles of a map. */
typedef struct {
    Nodes indices;
    Nodes counters;     /* for each index: of tiles or of elements, or 0 if there is only one */
    Node *lanes[SIDES]; /* the index that runs along each side, or null */
    bool needs_spread;  /* along a side with no index */
} Space;

/* DST += left @ right, for each value of the counters. */
typedef struct {
    Nodes counters;
    Node *left, *right;
    bool is_transposed; /* each tile of the right */
} Product;

/* A condition on tiles that scalars can decide. */
typedef struct {
    Node *tile;
    Node *when; /* it is `value` all over the tile */
    bool value;
    bool is_uniform; /* and otherwise it is the opposite all over */
} Guard;

/* How to compute each tile of a map. */
typedef struct {
    Compute *c;
    Space space;
    Node *tile;
    NodeMap tiles, operands[SIDES]; /* what has been made of each expression */
    NodeMap pieces;                 /* of the tensors that have been cut, by variable */
    Node *sum, *start;              /* stands for start + products in `tile`; or null */
    LIST(Product) products;
    LIST(Guard) guards;
} Plan;

/* maps.c */

Node *step_counter(Context *cx, const char *name, int64_t count);
Space space_of(Context *cx, Nodes indices, Layout layout, bool needs_spread);
/* The value at a tile's first element. */
Node *at_corner(Context *cx, const Space *space, Node *value);
/* Appends the statements inside a loop for each counter. */
void add_nest(Context *cx, Nodes *out, Nodes counters, Nodes body);
/* Hoists what it must. After an error the plan is still safe to use. */
Plan *plan_map(Compute *c, Nodes indices, Layout layout, bool needs_spread, Node *element);
/* Sets tiles of a reserved block, from `origin` on unless that is null. */
void store_plan(Plan *plan, const Held *target, Node *const *origin);
/* Computes a map into a buffer of its own, and awaits it. */
Held *hold_map(Compute *c, const char *name, Nodes indices, Layout layout, Node *element);
/* The value, held over those of the indices that it uses. Null `lanes` leave the layout open. */
Node *hoist(Compute *c, const char *name, Nodes indices, Node *const *lanes, Node *value);

/* tiles.c. A tile is of bool or of f32. */

Node *tile_for(Plan *plan, Node *value);
Node *full_tile(Context *cx, Node *scalar);
Node *float_tile(Context *cx, double number);
/* Whether every value has 11 bits at most. */
bool is_coarse(Compute *c, Node *value);

/* integers.c */

/* Both are infinite for a float. */
Range range_in_tiles(Compute *c, Node *value);
double magnitude_of(Compute *c, Node *value);
/* Reports an error if an f32 might round this integer. Any other value passes. */
void require_exact(Compute *c, Node *value);
/* Keeps the matrix unit from dropping bits of this product, or term of a sum, if it is an integer.
 */
void protect_integer(Compute *c, Node *value);
/* Null if the value is neither an integer, nor a comparison or conversion of integers. */
Node *integer_tile(Plan *plan, Node *value);

/* indices.c */

/* Null unless the value is linear in the lanes, or compares two that are. */
Node *index_tile(Plan *plan, Node *value);
/* A scalar condition under which this one has that value all over the tile. */
Node *holds_all_over(Plan *plan, Node *condition, bool value);
/* The condition as a scalar, if it is the same all over each tile; else null. */
Node *uniform_condition(Plan *plan, Node *condition);

/* reads.c */

/* Of an `at` or a scalar variable; else null. */
Held *held_by(const Compute *c, const Node *read);
Node *rounded_to_bf16(Context *cx, Node *value); /* and widened again */
Node *read_tile_for(Plan *plan, Node *read);
/* The tile as the matrix unit can take it, or null. `transposed` may be null, to forbid that. */
Node *matrix_operand(Compute *c, const Space *space, Node *value, bool *transposed);
/* Whether the value is a read that gives zeros past the end of this index, to the tile's edge. */
bool is_zero_past(Compute *c, Node *value, Node *index);

/* reductions.c */

/* Null if the value is no reduction, and no sum of products. */
Node *reduction_tile(Plan *plan, Node *value);
/* Takes the terms one at a time. Gives a read of the result. */
Node *reduce_serially(Compute *c, Nodes indices, Node *const *lanes, Node *reduction);
/* The term over `*index` rounded up to whole tiles, with `filler` there. Renews the index. */
Node *padded_term(Context *cx, Node *term, Node **index, Node *filler);

/* products.c */

bool is_matrix_product(Plan *plan, Node *sum);
/* What a matrix product sums, if its other operand is only ones and zeros; else null. */
Node *only_factor(Plan *plan, Node *sum);
void add_product(Plan *plan, Node *sum);

/* wide_sums.c */

unsigned source_of_block(Element element);
/* Of a value, or of all that a thread awaits. */
unsigned sources_of(const Compute *c, Node *value);
/* Whether one matmul would lose bits of this sum that the program wants. */
bool is_wide_sum(Plan *plan, Node *sum);
/* A wide sum over one index, as matmuls that lose nothing. */
Node *sum_in_pieces(Plan *plan, Node *sum);
/* An index for sums whose terms are in pieces already. */
Node *piece_index(Compute *c, int64_t length);

/* maxima.c: a maximum or minimum over one index, as an expression that has no reduction. */
Node *reduce_extreme(Plan *plan, Node *reduction);

#endif
