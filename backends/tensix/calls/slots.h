/* slots.h: which slots of DST one call should use. */
#ifndef TLC_TENSIX_SLOTS_H
#define TLC_TENSIX_SLOTS_H

#include "backends/tensix/machine.h"

enum { MOST_TILE_OPERANDS = 3, NO_SLOT = -1 };

typedef struct {
    const void *identity;
    int slot;         /* where it is now, if it is in DST */
    bool is_last_use; /* so its slot may be overwritten */
    bool needs_clear; /* it can be loaded only into a slot that the section has not used */
} SlotOperand;

typedef struct {
    int capacity;
    unsigned occupied, used; /* a bit for each slot: holds a live tile; written in this section */
    SlotOperand operands[MOST_TILE_OPERANDS];
    size_t count;
    bool has_result;  /* in a slot of the call's choice; else it overwrites the first operand */
    bool needs_order; /* as in calls.h */
} SlotRequest;

/* A slot for each operand and then for the result, with the fewest copies. False if none fit. */
bool choose_slots(const SlotRequest *request, int slots[MOST_TILE_OPERANDS + 1]);

#endif
