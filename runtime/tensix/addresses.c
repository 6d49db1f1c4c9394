/* addresses.c: makes NoC addresses, and finds the memory that they name. */
#include <inttypes.h>

#include "runtime/tensix/noc.h"

/* A NoC address is a node above a 36-bit offset. A node is a kind, and then a bank's number, or
 * the logical coordinates of a rectangle's two corners. */
enum { NODE_SHIFT = 36, KIND_SHIFT = 16, COORDINATE_BITS = 4 };
typedef enum { NODE_BANK = 1, NODE_CORE, NODE_RECTANGLE } NodeKind;

static uint64_t noc_address(NodeKind kind, uint64_t number, uint64_t offset) {
    return ((uint64_t)kind << KIND_SHIFT | number) << NODE_SHIFT | offset;
}

static uint32_t packed(Coordinate core) { return core.y << COORDINATE_BITS | core.x; }

static Coordinate unpacked(uint32_t bits) {
    return (Coordinate){bits % MAX_GRID_SIDE, (bits >> COORDINATE_BITS) % MAX_GRID_SIDE};
}

uint64_t sim_page_address(Thread *thread, uint32_t base, uint32_t page_bytes, uint32_t page) {
    const Program *program = thread->machine->program;
    const Value *tensor = program->values;
    const Value *end = tensor + program->value_count;
    while (tensor < end && (tensor->rank == 0 || tensor->address != base)) tensor++;
    if (tensor == end) sim_fault(thread, "0x%x is not the address of a tensor", base);
    if (page_bytes != tensor->format->tile_bytes)
        sim_fault(thread, "the pages of '%s' have %u bytes, not %u", tensor->name,
                  tensor->format->tile_bytes, page_bytes);
    if (page >= tensor->pages)
        sim_fault(thread, "page %u is out of range: '%s' has %" PRId64, page, tensor->name,
                  tensor->pages);
    uint32_t banks = program->chip->banks;
    return noc_address(NODE_BANK, page % banks, base + (uint64_t)(page / banks) * page_bytes);
}

uint32_t sim_in_window(const Thread *thread, uint64_t address) {
    if (address >= L1_WINDOW && address - (uintptr_t)thread->core->l1 >= L1_WINDOW)
        sim_fault(thread, "%s is given 0x%" PRIx64 ", which is not an address in L1",
                  thread->site.call, address);
    return address % L1_WINDOW;
}

uint64_t sim_local_address(Thread *thread, uint32_t address) {
    return noc_address(NODE_CORE, packed(thread->core->at), sim_in_window(thread, address));
}

static Coordinate logical(const Thread *thread, uint32_t x, uint32_t y) {
    const Chip *chip = thread->machine->program->chip;
    Coordinate core = {0, 0};
    while (core.x < chip->grid.x && chip->virtual_coordinate(core).x != x) core.x++;
    while (core.y < chip->grid.y && chip->virtual_coordinate(core).y != y) core.y++;
    if (core.x == chip->grid.x || core.y == chip->grid.y)
        sim_fault(thread, "no core of %s has the virtual coordinate (%u, %u)", chip->name, x, y);
    return core;
}

uint64_t sim_core_address(Thread *thread, uint32_t x, uint32_t y, uint32_t address) {
    return noc_address(NODE_CORE, packed(logical(thread, x, y)), sim_in_window(thread, address));
}

uint64_t sim_multicast_address(Thread *thread, uint32_t x0, uint32_t y0, uint32_t x1, uint32_t y1,
                               uint32_t address) {
    uint32_t start = packed(logical(thread, x0, y0));
    uint32_t end = packed(logical(thread, x1, y1));
    return noc_address(NODE_RECTANGLE, end << 2 * COORDINATE_BITS | start,
                       sim_in_window(thread, address));
}

static void find_in_dram(const Thread *thread, Transfer *transfer, uint32_t bank, uint64_t at) {
    const Program *program = thread->machine->program;
    for (const Value *tensor = program->values; tensor < program->values + program->value_count;
         tensor++) {
        uint64_t offset = at - tensor->address;
        if (offset >= (uint64_t)tensor->bank_bytes) continue;
        uint64_t last_slot = (offset + transfer->bytes - 1) / tensor->format->tile_bytes;
        if (last_slot * program->chip->banks + bank >= (uint64_t)tensor->pages)
            sim_fault(thread, "%s of %u bytes runs past the end of '%s'", thread->site.call,
                      transfer->bytes, tensor->name);
        transfer->far = (FarEnd){.tensor = tensor, .bank = bank};
        transfer->remote = (uint32_t)offset;
        return;
    }
    sim_fault(thread, "%s uses a DRAM address that is in no tensor", thread->site.call);
}

/* NoC 0 runs right and down from the start, and NoC 1 left and up. */
static FarEnd find_rectangle(const Thread *thread, Coordinate start, Coordinate end) {
    FarEnd far = {
        .low = thread->noc ? end : start, .high = thread->noc ? start : end, .multicast = true};
    if (far.low.x > far.high.x || far.low.y > far.high.y)
        sim_fault(thread,
                  "a multicast from core (%u, %u) to (%u, %u) would wrap round the chip: on NoC %u "
                  "a rectangle starts at its %s corner",
                  start.x, start.y, end.x, end.y, thread->noc, thread->noc ? "highest" : "lowest");
    return far;
}

void sim_find_far_end(const Thread *thread, Transfer *transfer, uint64_t address, bool multicast) {
    const Machine *machine = thread->machine;
    transfer->route = address >> NODE_SHIFT;
    uint64_t kind = transfer->route >> KIND_SHIFT;
    uint32_t number = transfer->route % (1 << KIND_SHIFT);
    uint64_t offset = address - (transfer->route << NODE_SHIFT);
    if (!multicast && kind == NODE_BANK && number < machine->program->chip->banks) {
        find_in_dram(thread, transfer, number, offset);
        return;
    }
    if (kind != (multicast ? NODE_RECTANGLE : NODE_CORE) || offset > UINT32_MAX)
        sim_fault(thread, "%s is given 0x%" PRIx64 ", which %s did not make", thread->site.call,
                  address, multicast ? "get_noc_multicast_addr" : "get_noc_addr");

    /* Kernels also make an address from 0, and add the place in L1 to it. */
    transfer->remote = sim_in_window(thread, offset);
    Coordinate start = unpacked(number);
    FarEnd *far = &transfer->far;
    *far = multicast ? find_rectangle(thread, start, unpacked(number >> 2 * COORDINATE_BITS))
                     : (FarEnd){.low = start, .high = start};
    for (uint32_t y = far->low.y; y <= far->high.y; y++)
        for (uint32_t x = far->low.x; x <= far->high.x; x++)
            if (!machine->grid[y][x])
                sim_fault(thread, "%s reaches core (%u, %u), which is not one of the launch's",
                          thread->site.call, x, y);
}

size_t sim_far_cores(const Thread *thread, const Transfer *transfer, Core **cores) {
    const FarEnd *far = &transfer->far;
    size_t count = 0;
    for (uint32_t y = far->low.y; y <= far->high.y && !far->tensor; y++) {
        for (uint32_t x = far->low.x; x <= far->high.x; x++) {
            Core *core = thread->machine->grid[y][x];
            if (core != thread->core || !transfer->skips_sender) cores[count++] = core;
        }
    }
    return count;
}
