/* pieces.h: a module cut into the functions that LLVM compiles, with equal ones shared. LLVM's
 * time grows faster than a function's size, and pieces can be compiled side by side. */
#ifndef TLC_LLVM_PIECES_H
#define TLC_LLVM_PIECES_H

#include "backends/llvm/target.h"
#include "compiler/ir/rewrite.h"

typedef enum {
    PIECE_BODY, /* a whole function, for tl_call */
    PIECE_TASK, /* a `tasks`, as a tl_task that captures the parameters */
    PIECE_NEST, /* a `for` that cannot fail and gives no value, as a function of the parameters */
} PieceKind;

/* Tensors of different families do not overlap, unless both are only read. */
enum { FAMILY_UNKNOWN, FAMILY_SCRATCH, FAMILY_FIRST_OTHER };

typedef struct {
    PieceKind kind;
    const char *name;
    const Target *target;
    Node *code;
    Nodes parameters;  /* variables */
    NodeMap families;  /* of the tensors that it uses */
    NodeMap uses;      /* from each statement that another piece stands for, to a PieceUse */
    NodeMap positions; /* of the function's parameters, in its signature */
    int64_t weight;
    bool has_loops;
} Piece;

/* A value, or a tensor from `offset` on. */
typedef struct {
    Node *value, *offset;
} PieceArgument;
typedef LIST(PieceArgument) PieceArguments;

typedef struct {
    const Piece *piece;
    PieceArguments arguments;
} PieceUse;

/* Starts as (Pieces){.cx = cx}. */
typedef struct {
    Context *cx;
    LIST(Piece *) all;
    NameMap by_form;
    bool has_lines; /* then only pieces from the same lines are equal */
} Pieces;

/* Adds the function's pieces, and gives its body. */
const Piece *pieces_add(Pieces *pieces, Node *function, const Target *target);

/* nests.c. Fills the piece's code and parameters with a copy of a loop. Whatever the loop does not
 * change is a parameter, so that loops over different places and sizes come out equal. */
PieceArguments abstract_nest(Context *cx, Node *loop, Piece *piece);
/* The innermost loops under `code` that do enough work to pay for a call. */
Nodes find_nests(Context *cx, Node *code);

#endif
