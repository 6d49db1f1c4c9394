/* slots.c: DST is so small that every assignment can be tried. */
#include "backends/tensix/calls/slots.h"

#include <string.h>

enum { COPY_COST = 8, CLEAR_SLOT_COST = 1, IMPOSSIBLE = 1000 };

typedef struct {
    const SlotRequest *request;
    int trial[MOST_TILE_OPERANDS + 1];
    int *best;
    int best_cost;
} Search;

static bool has(unsigned set, int slot) { return set >> slot & 1; }

static int operand_cost(const Search *search, size_t position, int slot) {
    const SlotRequest *request = search->request;
    const SlotOperand *operand = &request->operands[position];
    if (request->needs_order && position == 1 && slot < search->trial[0]) return IMPOSSIBLE;
    for (size_t i = 0; i < position; i++)
        if (search->trial[i] == slot)
            return request->operands[i].identity == operand->identity ? 0 : IMPOSSIBLE;

    bool is_overwritten = position == 0 && !request->has_result;
    if (slot == operand->slot) return is_overwritten && !operand->is_last_use ? IMPOSSIBLE : 0;
    if (has(request->occupied, slot)) return IMPOSSIBLE;
    if (has(request->used, slot)) return operand->needs_clear ? IMPOSSIBLE : COPY_COST;
    return COPY_COST + CLEAR_SLOT_COST;
}

static int result_cost(const Search *search, int slot) {
    const SlotRequest *request = search->request;
    for (size_t i = 0; i < request->count; i++) {
        const SlotOperand *operand = &request->operands[i];
        if (search->trial[i] == slot)
            return slot != operand->slot || operand->is_last_use ? 0 : IMPOSSIBLE;
    }
    return has(request->occupied, slot) ? IMPOSSIBLE : CLEAR_SLOT_COST;
}

static void try_from(Search *search, size_t position, int cost) {
    const SlotRequest *request = search->request;
    if (cost >= search->best_cost) return;
    if (position == request->count + request->has_result) {
        search->best_cost = cost;
        memcpy(search->best, search->trial, sizeof search->trial);
        return;
    }
    for (int slot = 0; slot < request->capacity; slot++) {
        search->trial[position] = slot;
        int more = position < request->count ? operand_cost(search, position, slot)
                                             : result_cost(search, slot);
        try_from(search, position + 1, cost + more);
    }
}

bool choose_slots(const SlotRequest *request, int slots[MOST_TILE_OPERANDS + 1]) {
    Search search = {.request = request, .best = slots, .best_cost = IMPOSSIBLE};
    try_from(&search, 0, 0);
    if (search.best_cost == IMPOSSIBLE) return false;
    if (!request->has_result) slots[request->count] = slots[0];
    return true;
}
