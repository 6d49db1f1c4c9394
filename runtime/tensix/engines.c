/* engines.c: what the compute engines share: their formats, the sections of DST, and the packer. */
#include <inttypes.h>

#include "runtime/tensix/machine.h"

static const char *const step_names[] = {[TL_ACQUIRE] = "tile_regs_acquire",
                                         [TL_COMMIT] = "tile_regs_commit",
                                         [TL_WAIT] = "tile_regs_wait",
                                         [TL_RELEASE] = "tile_regs_release"};

Route sim_route(const Thread *thread, uint32_t buffer) {
    const Buffer *described = sim_queue(thread, buffer)->buffer;
    const ComputeConfig *config = &thread->kernel->config;
    const Format *format = described->format;
    bool integers = format->holds == HOLDS_INTEGERS;
    if (format->holds == HOLDS_BITS)
        sim_fault(thread, "'%s' holds %s, which only readers and writers can use", described->name,
                  format->name);
    if (integers && format->bits == 32 && !config->fp32_dest)
        sim_fault(thread, "'%s' holds %s, which needs fp32_dest_acc", described->name,
                  format->name);
    return (Route){described->format, integers || config->unpack_to_dest[buffer]};
}

static Route route_at(const Thread *thread, tl_port port, uint32_t buffer) {
    Route route = sim_route(thread, buffer);
    if (port == TL_PACKER) route.to_dest = false;
    return route;
}

void sim_check_started(const Thread *thread) {
    if (thread->engines.started) return;
    sim_fault(thread, "%s comes before %s", thread->site.call,
              thread->machine->program->release->starts_once
                  ? "compute_kernel_hw_startup"
                  : "any full init, such as binary_op_init_common, mm_init or init_sfpu");
}

void sim_startup(Thread *thread, uint32_t src_a, uint32_t src_b, uint32_t output) {
    Engines *engines = &thread->engines;
    if (engines->started && thread->machine->program->release->starts_once)
        sim_fault(thread, "%s starts the engines a second time", thread->site.call);
    if (engines->next_step != TL_ACQUIRE)
        sim_fault(thread, "%s resets DST, so it cannot stand in a section", thread->site.call);
    *engines = (Engines){.started = true,
                         .dst_is_set = engines->dst_is_set || !thread->kernel->config.fp32_dest ||
                                       !thread->machine->program->release->unpacker_widens_dst,
                         .sections = engines->sections,
                         .routes = {[TL_SRC_A] = route_at(thread, TL_SRC_A, src_a),
                                    [TL_SRC_B] = route_at(thread, TL_SRC_B, src_b),
                                    [TL_PACKER] = route_at(thread, TL_PACKER, output)}};
}

void sim_configure(Thread *thread, tl_port port, uint32_t buffer) {
    sim_check_started(thread);
    thread->engines.routes[port] = route_at(thread, port, buffer);
    if ((thread->role == ROLE_PACK) == (port == TL_PACKER)) RECORD(thread, EVENT_SETUP);
}

void sim_reconfigure(Thread *thread, tl_port port, uint32_t old_buffer, uint32_t new_buffer) {
    sim_check_started(thread);
    if (!same_route(route_at(thread, port, old_buffer), route_at(thread, port, new_buffer)))
        sim_configure(thread, port, new_buffer);
}

static const char *route_note(Route route) {
    return route.to_dest && route.format->code == TL_FORMAT_FLOAT32 ? " with unpack_to_dest" : "";
}

void sim_check_route(const Thread *thread, tl_port port, uint32_t buffer) {
    static const struct {
        const char *name, *cure;
    } ports[] = {[TL_SRC_A] = {"SrcA", "reconfig_data_format_srca"},
                 [TL_SRC_B] = {"SrcB", "reconfig_data_format_srcb"},
                 [TL_PACKER] = {"the packer", "pack_reconfig_data_format"}};
    Route set = thread->engines.routes[port];
    Route needed = route_at(thread, port, buffer);
    if (same_route(set, needed)) return;
    sim_fault(thread, "%s passes '%s' (%s%s) through %s, which is set for %s%s: call %s first",
              thread->site.call, sim_queue(thread, buffer)->buffer->name, needed.format->name,
              route_note(needed), ports[port].name, set.format->name, route_note(set),
              ports[port].cure);
}

static uint32_t halves(const Thread *thread) { return thread->kernel->config.full_sync ? 1 : 2; }

static uint32_t current_half(const Thread *thread) {
    return (uint32_t)(thread->engines.sections % halves(thread));
}

Tile *sim_slot(const Thread *thread, uint32_t slot) {
    return &thread->core->dst[current_half(thread) * (DST_TILES / 2) + slot];
}

static void check_slot(const Thread *thread, int64_t slot, tl_dst_step next_step) {
    if (thread->engines.next_step != next_step)
        sim_fault(thread, "%s belongs between %s and %s", thread->site.call,
                  step_names[next_step - 1], step_names[next_step]);
    uint32_t capacity = DST_TILES / halves(thread) / (thread->kernel->config.fp32_dest ? 2 : 1);
    if (slot >= capacity)
        sim_fault(thread, "%s uses DST slot %" PRId64 ", but a section has %u with this config",
                  thread->site.call, slot, capacity);
}

static void check_written(const Thread *thread, uint32_t slot, tl_dst_step next_step) {
    check_slot(thread, slot, next_step);
    if (!(thread->engines.written >> slot & 1))
        sim_fault(thread, "%s reads DST slot %u, which nothing in this section has written",
                  thread->site.call, slot);
}

void sim_check_written(const Thread *thread, uint32_t slot) {
    check_written(thread, slot, TL_COMMIT);
}

bool sim_claim_slot(Thread *thread, int64_t slot) {
    check_slot(thread, slot, TL_COMMIT);
    bool was_written = thread->engines.written >> slot & 1;
    thread->engines.written |= 1U << slot;
    return was_written;
}

/* Math and pack hand the halves of DST back and forth. */
static void synchronise(Thread *thread, tl_dst_step step) {
    Core *core = thread->core;
    int64_t section = thread->engines.sections;
    Baton *baton = &core->dst_batons[current_half(thread)];
    if (step == TL_COMMIT || step == TL_RELEASE) {
        ++*(step == TL_COMMIT ? &core->committed : &core->released);
        sim_leave_baton(thread, baton, RECORD(thread, EVENT_HAND_OVER));
        return;
    }
    if (step == TL_ACQUIRE)
        sim_await(thread, (Wait){.counter = &core->released,
                                 .target = section + 1 - halves(thread),
                                 .kind = WAIT_FREE_DST});
    else
        sim_await(
            thread,
            (Wait){.counter = &core->committed, .target = section + 1, .kind = WAIT_FULL_DST});
    sim_take_baton(thread, baton, thread->wait.kind, NULL);
}

void sim_dst(Thread *thread, tl_dst_step step) {
    Engines *engines = &thread->engines;
    sim_check_started(thread);
    if (step != engines->next_step)
        sim_fault(thread, "%s comes where %s is due", thread->site.call,
                  step_names[engines->next_step]);
    if (thread->role == (step <= TL_COMMIT ? ROLE_MATH : ROLE_PACK)) synchronise(thread, step);
    engines->next_step = step == TL_RELEASE ? TL_ACQUIRE : step + 1;
    if (step == TL_RELEASE) {
        engines->sections++;
        engines->written = 0;
    }
}

void sim_finish_sections(const Thread *thread) {
    if (thread->engines.next_step != TL_ACQUIRE)
        sim_fault(thread, "after this call the kernel returned, with %s still due",
                  step_names[thread->engines.next_step]);
}

void sim_widen_dst(Thread *thread) {
    sim_check_started(thread);
    thread->engines.dst_is_set = true;
}

void sim_pack_accumulate(Thread *thread, uint32_t on) {
    sim_check_started(thread);
    thread->engines.pack_accumulates = on != 0;
    if (thread->role == ROLE_PACK) RECORD(thread, EVENT_SETUP);
}

static void zero_outside(Tile *tile, tl_part part) {
    for (size_t i = 0; i < TILE_ELEMENTS; i++)
        if (i != element_of_part(part, i)) tile->at[i] = 0;
}

static void round_for_packing(Tile *tile) {
    for (size_t i = 0; i < TILE_ELEMENTS; i++)
        tile->at[i] =
            bits_of(tile->at[i]) & EXPONENT_BITS ? round_to_bf16_ties_away(tile->at[i]) : 0;
}

static void add_page(Tile *tile, const uint8_t *page, const Format *format) {
    Tile old;
    sim_load_tile(&old, page, format);
    for (size_t i = 0; i < TILE_ELEMENTS; i++) {
        float sum = old.at[i] + tile->at[i];
        tile->at[i] = format->code == TL_FORMAT_BF16 ? round_to_bf16(sum) : sum;
    }
}

static bool is_untouched(const uint8_t *page, uint32_t bytes) {
    return page[0] == POISON_BYTE && memcmp(page, page + 1, bytes - 1) == 0;
}

static uint8_t *page_to_pack(const Thread *thread, Queue *queue, int64_t page, bool in_order) {
    const Engines *engines = &thread->engines;
    if (in_order && page >= 0 && page != queue->next_packed)
        sim_fault(thread,
                  "%s ignores its index, %" PRId64
                  ", and would pack page %u of '%s': call pack_tile<true>",
                  thread->site.call, page, queue->next_packed, queue->buffer->name);
    if (in_order) page = queue->next_packed++;
    uint8_t *bytes = sim_held_page(thread, queue, &queue->back, page);
    PageState *state =
        &queue->states[(bytes - thread->core->l1 - queue->address) / queue->page_bytes];
    bool is_blank = *state == PAGE_NEVER_PACKED && is_untouched(bytes, queue->page_bytes);
    if (engines->pack_accumulates && (is_blank || *state == PAGE_CONSUMED))
        sim_fault(thread, "%s adds to a page of '%s' that %s: call pack_reconfig_l1_acc(0) first",
                  thread->site.call, queue->buffer->name,
                  is_blank ? "nothing has written"
                           : "holds an earlier result, which has been used");
    *state = PAGE_PARTIAL;
    return bytes;
}

static void store_rows(const Thread *thread, const Queue *queue, const Tile *tile, int64_t column) {
    for (size_t row = 0; row < TILE_SIDE; row++)
        sim_store_row(
            sim_held_row(thread, queue, &queue->back, thread->engines.fpu.columns, column, row),
            &tile->at[row * TILE_SIDE], queue->buffer->format);
}

void sim_pack(Thread *thread, uint32_t slot, uint32_t buffer, int64_t page, uint32_t in_order) {
    const Engines *engines = &thread->engines;
    Queue *queue = sim_queue(thread, buffer);
    const Format *format = queue->buffer->format;
    check_written(thread, slot, TL_RELEASE);
    sim_check_route(thread, TL_PACKER, buffer);
    if (engines->pack_accumulates && format->holds != HOLDS_FLOATS)
        sim_fault(thread, "the packer cannot accumulate in '%s', which holds %s",
                  queue->buffer->name, format->name);
    bool untilizes = engines->fpu.op == TL_FPU_UNTILIZE;
    if (untilizes && strcmp(thread->site.call, "pack_untilize_block") != 0)
        sim_fault(thread, "the packer still writes rows for the %s of %s: call its uninit first",
                  engines->fpu_init.call, sim_earlier_line(thread, engines->fpu_init));
    if (thread->role != ROLE_PACK) return;

    RECORD(thread, EVENT_PACK, .name = queue->buffer->name, .bytes = queue->page_bytes);
    if (!does_arithmetic(thread) && !untilizes) {
        memset(page_to_pack(thread, queue, page, in_order), TL_UNCOMPUTED_BYTE, queue->page_bytes);
        return;
    }
    if (!does_arithmetic(thread)) sim_fault(thread, "rows cannot be packed without arithmetic");
    Tile tile = *sim_slot(thread, slot);
    if (is_reduction(engines->fpu.op)) zero_outside(&tile, engines->fpu.part);
    if (format->code == TL_FORMAT_BF16 && thread->kernel->config.fp32_dest)
        round_for_packing(&tile);
    if (untilizes) {
        store_rows(thread, queue, &tile, page);
    } else {
        uint8_t *bytes = page_to_pack(thread, queue, page, in_order);
        if (engines->pack_accumulates) add_page(&tile, bytes, format);
        sim_store_tile(bytes, &tile, format, true);
    }
}
