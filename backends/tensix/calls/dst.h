/* dst.h: the state of DST while a compute thread is allocated.
 *
 * Nothing survives in DST from one section to the next, and only a section's end can pack. So there
 * is one way to spill: end the section, and pack every live tile to a buffer of f32. A tile that is
 * in a buffer, or takes one call to make, is loaded anew for each use. */
#ifndef TLC_TENSIX_DST_H
#define TLC_TENSIX_DST_H

#include "backends/tensix/calls/calls.h"
#include "backends/tensix/calls/registers.h"
#include "backends/tensix/calls/slots.h"
#include "backends/tensix/passes.h"

typedef struct {
    Node *buffer;
    bool is_busy;
} Spill;

/* Has at most one of a slot, a spill and a recipe. */
typedef struct {
    int slot;
    Spill *spill;
    Node *recipe; /* a `math` that reads no other tile */
    int64_t uses; /* that the current statement has yet to make */
    int depth;    /* of the loops that pack around its making */
} Tile;

/* A slot that is to be packed when the section ends. */
typedef struct {
    int slot;
    const Node *pack;
} Departure;

typedef struct {
    Context *cx;
    const Release *release;
    int capacity;
    Registers result;
    Nodes *out;
    Tile *holders[FULL_DST];
    unsigned used;
    bool in_section, in_panel;
    LIST(Departure) departures;
    Node *accumulation; /* the call that has the packer add, or null */
    int depth;
    LIST(Spill *) spills;
    NodeMap variables; /* from the tiles of panels */
    NodeMap tiles;     /* of the current statement's `math` */
    NodeMap needs;     /* slots that computing each `math` takes */
} Allocator;

Tile *dst_new_tile(Allocator *allocator);
/* Keeps the slot as it is, for a `pack` when the section ends. */
void dst_depart(Allocator *allocator, int slot, const Node *pack);
/* Packs what departs, and spills every live tile. */
void dst_close_section(Allocator *allocator);
/* Loads a tile that has a recipe into a slot that the section has not used. */
void dst_start_slot(Allocator *allocator, const Tile *tile, int slot);
/* Null after an error. */
const Choice *dst_call_of(Allocator *allocator, const Node *math);
/* `slots` has one for each tile that the call reads. `math` gives any other arguments. */
void dst_add_call(Allocator *allocator, const Choice *call, const Node *math, const int *slots,
                  int result);
void dst_use(Allocator *allocator, Tile *tile);
/* Brings the tiles into DST, as the shape of a call asks. */
void dst_bring(Allocator *allocator, Tile *const *tiles, SlotRequest shape, int *slots);
/* Makes a statement's last use of a tile, and gives a slot that holds it. */
int dst_bring_alone(Allocator *allocator, Tile *tile);
Tile *dst_hold(Allocator *allocator, Tile *tile, int slot);

#endif
