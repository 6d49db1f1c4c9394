/* region_values.h: what the variables of a loop stand for while its region is made. */
#ifndef TLC_TENSIX_REGION_VALUES_H
#define TLC_TENSIX_REGION_VALUES_H

#include "backends/tensix/region.h"

/* A value that a carried tensor has at some time. */
typedef struct {
    Node *memory;
    Node *origin, *box; /* a local copy of what was last written, and where; or null */
} Version;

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
} RegionMaker;

/* The expression in the region's terms, at this point. */
Node *resolved(RegionMaker *m, Node *expression);
/* The memory that holds this variable's value now, or null. */
Node *memory_holding(const RegionMaker *m, const Node *variable);

#endif
