/* region_values.h: what the variables of a loop stand for while its region is made. */
#ifndef TLC_TENSIX_REGION_VALUES_H
#define TLC_TENSIX_REGION_VALUES_H

#include "backends/tensix/place/region.h"

/* A value that a carried tensor has at some time. */
typedef struct {
    Node *memory;
    Node *origin, *box; /* a local copy of what was last written, and where; or null */
} Version;

/* A statement, and the loop or the `if` that its block belongs to. */
typedef struct {
    const Node *owner, *block;
    size_t position;
} Place;

typedef struct {
    Context *cx;
    Region *region;
    int64_t largest_local;
    bool is_serial;
    NodeMap values;   /* to an expression, another variable, or the map to work out instead */
    NodeMap versions; /* to a Version */
    NodeMap current;  /* from memory to the variable whose value it holds */
    NodeMap first;    /* from memory to its value before the loop */
    NodeMap yielded;  /* the variables on the way to what the loop yields */
    Nodes *out;
    NodeMap is_scratch;
    Place place;
    bool speculates; /* it touches memory where the program would not */
} RegionMaker;

/* region_values.c */

/* The expression in the region's terms, at this point. */
Node *resolved(RegionMaker *m, Node *expression);
/* The memory that holds this variable's value now, or null. */
Node *memory_holding(const RegionMaker *m, const Node *variable);

/* region_tensors.c */

/* `is_read`: whether the statements after it read the new value. */
void define(RegionMaker *m, Node *variable, Node *value, bool is_read);
void hold(RegionMaker *m, Node *variable, Version version);
/* As memory_holding, but also through another name for the value. */
Node *memory_of(const RegionMaker *m, Node *tensor);
/* Memory that has the tensor's value, and that the current statement may change; or null. */
Node *memory_to_change(RegionMaker *m, Node *tensor, bool is_yielded);
void yield_to_memory(RegionMaker *m, Node *memory, Node *value);
Node *local_of(RegionMaker *m, Node *tensor);
/* A local of one element. */
Node *add_single(RegionMaker *m, const char *name, Node *scalar);

/* region_loops.c */

/* These work backwards from the loop's yield. Any other update is of an iteration's own copy. */
void mark_value(RegionMaker *m, const Node *value);
void mark_yielded(RegionMaker *m, const Node *loop);
void mark_statements(RegionMaker *m, const Node *block);
/* Every thread must know the ranges that the cores share, and no range may follow another. */
Node *with_shareable_indices(Context *cx, Node *loop);
/* Whether subscripts alone show that no iteration touches what another writes. */
bool iterations_keep_apart(Context *cx, const Region *region);

#endif
