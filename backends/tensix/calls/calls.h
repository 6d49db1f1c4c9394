/* calls.h: the compute calls of each release, and the expressions that they stand for. */
#ifndef TLC_TENSIX_CALLS_H
#define TLC_TENSIX_CALLS_H

#include "backends/tensix/machine.h"

/* In rising order of what they ask of the engines' start. */
typedef enum {
    UNIT_SFPU,      /* works within DST */
    UNIT_COPY,      /* unpacks one buffer through SrcA or, if it is f32, straight to DST */
    UNIT_TRANSPOSE, /* one buffer, through SrcA */
    UNIT_BROADCAST, /* one buffer, through SrcB */
    UNIT_BINARY,    /* two, through SrcA and SrcB */
    UNIT_MATMUL,    /* two, through SrcB and SrcA */
} Unit;

enum {
    NEEDS_CLEAR_SLOT = 1, /* it adds to its output, which the section must not have used */
    NEEDS_ORDER = 2,      /* its second tile is in no lower slot than its first... */
    NEEDS_ANY_ORDER = 6,  /* ...but the two may change places */
    NEEDS_PACKER = 8,     /* its init masks what is packed, so its uninit ends the section */
};

/* How to compute a tile that matches `pattern` (see pattern.h): by a call, or as a formula. */
typedef struct {
    unsigned releases;
    const char *pattern;
    const char *name;
    /* A letter for each argument. a, b, c: a tile in DST. d: the slot for the result; without it
     * the first tile is overwritten. s: a scalar's bits. p, q: a buffer. i, j: the tile in p, in q.
     * z: a buffer of zeros. A digit: itself. Those after a | are only for the init. */
    const char *arguments;
    const char *header; /* in the release's folder; null for compute_kernel_api.h */
    const char *init;   /* null for the name and "_init" */
    Unit unit;
    const char *init_arguments; /* a digit for the position of each among `arguments` */
    const char *uninit, *uninit_arguments;
    unsigned needs;
    const char *formula;
} Choice;

/* In order of preference. A null pattern ends the list. */
extern const Choice call_choices[];

/* Makes one slot of DST a copy of another. */
const Choice *dst_copy_call(const Release *release);
/* Takes the maximum of each row, or of each column. */
const char *pool_call_name(bool of_rows);
/* Takes a condition; and until `configure`, the buffer that is added to. */
#define ACCUMULATION_CALL "pack_reconfig_l1_acc"
/* The release's call of this name, or null. */
const Choice *find_call(const Release *release, const char *name);

/* The letter of an argument; in a `math` node, the result's slot is no operand. */
char argument_letter(const Choice *call, size_t position, bool with_result);
size_t argument_count(const Choice *call, bool with_result);
static inline bool is_tile_letter(char letter) { return letter >= 'a' && letter <= 'c'; }

#endif
