/* writer.h: what the files that make the loops of a write have in common. */
#ifndef TLC_CPU_WRITER_H
#define TLC_CPU_WRITER_H

#include "backends/cpu/loops/store_plan.h"
#include "backends/cpu/values/widen.h"

typedef struct {
    Context *cx;
    const CpuMachine *machine;
    StorePlan plan;
    Node *bypasses; /* a bool: whether to store past the caches; null for never */
    Node *is_large; /* a bool: whether the result is likely not to be in L2; null for never */
    Node *is_whole; /* a bool: whether a count covers all the lanes; null if not worth asking */
    Node *pitch;    /* from one row of the result to the next */
} Writer;

/* Each element is (offset, value), with the write's indices still in both. */
typedef struct {
    Node *buffer;
    Nodes offsets, values;
    Nodes fetches; /* the prefetches that go with the first */
} Stores;

/* The stores for each of `count` values of an index: first, first + step... */
Stores unrolled(Context *cx, Stores stores, Node *index, Node *first, int64_t step, int64_t count);
Lanes lanes_for(const Writer *w, int64_t width, Node *count);
Node *scalar_of(const Writer *w, Node *expression, Nodes *out);

/* Stores values that are lowered already. The fetches are left out where it bypasses. */
void store_lowered(const Writer *w, Stores stores, Lanes lanes, Nodes fetches, Nodes *out);
/* Whether vectors may start anywhere in the row at no cost, and are long enough to bypass with. */
bool can_bypass(const Writer *w, Node *value, Node *index);

/* `count` results, or vectors of them, from `first` on along the index. Where the writer bypasses,
 * the vectors must be aligned. */
void store_block(const Writer *w, Stores stores, Node *index, Node *first, int64_t count,
                 Lanes lanes, Nodes *out);
/* From `first` to `end` a vector at a time, of which the last may be short. */
void store_rest(const Writer *w, Stores stores, Node *index, int64_t width, Node *first, Node *end,
                Nodes *out);
/* A whole row: blocks of jammed vectors, then the rest. */
void store_along(const Writer *outer, Stores stores, Node *index, Nodes *out);
/* A matrix of rows shorter than a vector; and the value to store if that suits it, or else null. */
void store_short_rows(const Writer *outer, Stores stores, Node *row, Node *column, Nodes *out);
Node *across_short_rows(Context *cx, Stores stores, Node *row, Node *column, int64_t width);
/* A whole matrix, in squares. */
void store_transposed(const Writer *w, Stores stores, Node *row, Node *column, Nodes *out);

#endif
