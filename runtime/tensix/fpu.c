/* fpu.c: calls of the matrix unit. Every compute thread checks a call against the engines' state;
 * unpack then fills the source registers, and math works on them. */
#include "runtime/tensix/machine.h"

static bool changes_layout(tl_fpu_op op) { return op == TL_FPU_TILIZE || op == TL_FPU_UNTILIZE; }

static bool is_move(tl_fpu_op op) {
    return changes_layout(op) || op == TL_FPU_COPY || op == TL_FPU_TRANSPOSE ||
           op == TL_FPU_BROADCAST;
}

static bool reads_one_buffer(const tl_fpu *operation) {
    return is_move(operation->op) || operation->reuse != TL_REUSE_NONE;
}

static bool is_row_sum(const tl_fpu *operation) {
    return operation->op == TL_FPU_SUM && operation->part == TL_PART_COLUMN;
}

/* The register that the first buffer passes through. A second buffer takes the other one. */
static tl_port first_port(const Thread *thread, const tl_fpu *operation) {
    bool swapped =
        operation->op == TL_FPU_MATMUL || operation->reuse == TL_REUSE_FIRST ||
        (operation->op == TL_FPU_BROADCAST && !sim_route(thread, operation->buffers[0]).to_dest) ||
        (is_row_sum(operation) && thread->machine->program->release->swaps_row_sums);
    return swapped ? TL_SRC_B : TL_SRC_A;
}

void sim_fpu_init(Thread *thread, const tl_fpu *operation) {
    Engines *engines = &thread->engines;
    sim_check_started(thread);
    if (is_reduction(engines->fpu.op) && !is_reduction(operation->op))
        sim_fault(thread,
                  "the packer still masks its output for the %s of %s: end that reduction first",
                  engines->fpu_init.call, sim_earlier_line(thread, engines->fpu_init));
    if (changes_layout(engines->fpu.op) && operation->op != engines->fpu.op)
        sim_fault(thread,
                  "the engines still change the layout for the %s of %s: call its uninit first",
                  engines->fpu_init.call, sim_earlier_line(thread, engines->fpu_init));
    sim_queue(thread, operation->buffers[0]);
    sim_queue(thread, operation->buffers[1]);
    engines->fpu = *operation;
    engines->fpu_init = thread->site;
    engines->long_function = (Site){0};
    if (thread->role != ROLE_PACK || is_reduction(operation->op)) RECORD(thread, EVENT_SETUP);
}

void sim_fpu_uninit(Thread *thread) {
    sim_check_started(thread);
    thread->engines.fpu.op = TL_FPU_NONE;
}

/* How the init differs from what the call needs, or null. */
static const char *mismatch(const Thread *thread, const tl_fpu *init, const tl_fpu *call) {
    if (init->op != call->op || init->part != call->part || init->reuse != call->reuse)
        return "another operation";
    if (call->transpose != TL_AS_INITIALISED && call->transpose != init->transpose)
        return "another transpose flag";
    if (init->columns != call->columns || init->rows != call->rows ||
        init->row_stride != call->row_stride)
        return "another block shape";
    for (size_t i = 0; i < 2; i++)
        if (!same_route(sim_route(thread, init->buffers[i]), sim_route(thread, call->buffers[i])))
            return "a buffer of another format";
    return NULL;
}

static void check_init(const Thread *thread, const tl_fpu *call) {
    const Engines *engines = &thread->engines;
    if (engines->fpu.op == TL_FPU_NONE)
        sim_fault(thread, "%s needs its init first", thread->site.call);
    const char *difference = mismatch(thread, &engines->fpu, call);
    if (difference)
        sim_fault(thread, "%s needs its init first: the latest, %s on %s, is for %s",
                  thread->site.call, engines->fpu_init.call,
                  sim_earlier_line(thread, engines->fpu_init), difference);
    bool replays = call->op == TL_FPU_MATMUL ||
                   (call->op == TL_FPU_TRANSPOSE && sim_route(thread, call->buffers[0]).to_dest);
    if (replays && engines->long_function.call)
        sim_fault(thread,
                  "%s needs its init again: the %s of %s may have overwritten the instructions "
                  "that it replays",
                  thread->site.call, engines->long_function.call,
                  sim_earlier_line(thread, engines->long_function));
}

static void check_operand(const Thread *thread, tl_fpu_op op, tl_port port, uint32_t buffer) {
    bool may_bypass =
        thread->machine->program->release->only_copies_to_dest ? op == TL_FPU_COPY : is_move(op);
    if (sim_route(thread, buffer).to_dest && !may_bypass)
        sim_fault(thread, "%s cannot read '%s', which unpacks straight to DST", thread->site.call,
                  sim_queue(thread, buffer)->buffer->name);
    sim_check_route(thread, port, buffer);
}

/* The instruction that spreads a row writes 32 bits only for a format of 32, which Wormhole takes
 * from SrcA. */
static void check_row_broadcast(const Thread *thread, uint32_t buffer) {
    Route route = sim_route(thread, buffer);
    if (!thread->kernel->config.fp32_dest || route.to_dest) return;
    if (route.format->tile_bytes < sizeof(Tile))
        sim_fault(thread,
                  "%s would write the rows of '%s' as if DST had 16 bits: add them to a tile of "
                  "zeros with add_tiles_bcast_rows",
                  thread->site.call, sim_queue(thread, buffer)->buffer->name);
    sim_check_route(thread, TL_SRC_A, buffer);
}

/* Returns a bit for each slot, from `slot` on, that held a value before. */
static uint32_t claim_slots(Thread *thread, const tl_fpu *operation, uint32_t slot) {
    if (operation->reuse != TL_REUSE_NONE) sim_check_written(thread, slot);
    if (operation->op != TL_FPU_MATMUL) {
        bool used = sim_claim_slot(thread, slot);
        if (used && operation->op == TL_FPU_MUL && operation->reuse == TL_REUSE_NONE)
            sim_fault(thread, "%s would add its product to what DST slot %u already holds",
                      thread->site.call, slot);
        return used;
    }
    uint64_t count = (uint64_t)operation->rows * operation->columns;
    if (count == 0) sim_fault(thread, "%s is given an empty block", thread->site.call);
    uint32_t used = 0;
    for (uint32_t i = 0; i < count; i++)
        used |= (uint32_t)sim_claim_slot(thread, (int64_t)slot + i) << i;
    return used;
}

static void unpack_tile(Thread *thread, Tile *tile, uint32_t buffer, int64_t page) {
    const Queue *queue = sim_queue(thread, buffer);
    const Format *format = queue->buffer->format;
    const tl_fpu *operation = &thread->engines.fpu;
    RECORD(thread, EVENT_UNPACK, .name = queue->buffer->name, .bytes = queue->page_bytes);
    if (operation->op != TL_FPU_TILIZE && !does_arithmetic(thread)) {
        sim_held_page(thread, queue, &queue->front, page);
        return;
    }
    if (operation->op != TL_FPU_TILIZE)
        sim_load_tile(tile, sim_held_page(thread, queue, &queue->front, page), format);
    for (size_t row = 0; operation->op == TL_FPU_TILIZE && row < TILE_SIDE; row++)
        sim_load_row(&tile->at[row * TILE_SIDE],
                     sim_held_row(thread, queue, &queue->front, operation->columns, page, row),
                     format);
    if (!sim_route(thread, buffer).to_dest) sim_cut_to_source(tile, &thread->kernel->config);
}

static void check_scaler(const Thread *thread, const Tile *scaler, uint32_t buffer) {
    for (size_t i = 0; i < TILE_ELEMENTS; i++) {
        bool starts_face = i / TILE_SIDE % FACE_SIDE == 0;
        if (scaler->at[i] == (starts_face ? scaler->at[0] : 0)) continue;
        sim_fault(thread,
                  "the scaler in '%s' needs its factor in row 0 of each face and zeros elsewhere, "
                  "but element (%zu, %zu) is %g",
                  sim_queue(thread, buffer)->buffer->name, i / TILE_SIDE, i % TILE_SIDE,
                  scaler->at[i]);
    }
}

static void unpack(Thread *thread, const tl_fpu *operation, uint32_t first, uint32_t second,
                   Tile *tiles) {
    const uint32_t *buffers = operation->buffers;
    if (operation->op == TL_FPU_MATMUL) {
        for (uint32_t r = 0; r < operation->rows; r++)
            unpack_tile(thread, tiles++, buffers[0], first + (int64_t)r * operation->row_stride);
        for (uint32_t c = 0; c < operation->columns; c++, tiles++) {
            unpack_tile(thread, tiles, buffers[1], (int64_t)second + c);
            if (operation->transpose && does_arithmetic(thread)) sim_transpose(tiles);
        }
        return;
    }
    unpack_tile(thread, &tiles[operation->reuse == TL_REUSE_FIRST], buffers[0], first);
    if (!reads_one_buffer(operation)) unpack_tile(thread, &tiles[1], buffers[1], second);
    if (is_reduction(operation->op) && does_arithmetic(thread))
        check_scaler(thread, &tiles[1], buffers[1]);
}

static void multiply_block(Thread *thread, const tl_fpu *block, const Tile *tiles, uint32_t slot,
                           uint32_t used) {
    const ComputeConfig *config = &thread->kernel->config;
    for (uint32_t i = 0; i < block->rows * block->columns; i++) {
        Tile *dst = sim_slot(thread, slot + i);
        if (!(used >> i & 1)) *dst = (Tile){{0}};
        sim_add_matmul(dst, &tiles[i / block->columns], &tiles[block->rows + i % block->columns],
                       config);
    }
}

static void reduce(Thread *thread, const tl_fpu *operation, const Tile *tiles, Tile *dst,
                   bool used) {
    bool swapped = first_port(thread, operation) == TL_SRC_B;
    Reduction how = {.op = operation->op,
                     .part = operation->part,
                     .factor = tiles[1].at[0],
                     .swapped = swapped,
                     .through_source = is_row_sum(operation) && !swapped,
                     .continues = used};
    sim_reduce(dst, &tiles[0], &how, &thread->kernel->config);
}

static void move(const tl_fpu *operation, const Tile *tile, Tile *dst) {
    *dst = *tile;
    sim_broadcast(dst, operation->part);
    if (operation->op == TL_FPU_TRANSPOSE) sim_transpose(dst);
}

static void combine(Thread *thread, const tl_fpu *operation, Tile *tiles, Tile *dst, bool used) {
    const ComputeConfig *config = &thread->kernel->config;
    if (operation->reuse != TL_REUSE_NONE) {
        Tile *reused = &tiles[operation->reuse == TL_REUSE_SECOND];
        *reused = *dst;
        sim_cut_to_source(reused, config);
    }
    sim_broadcast(&tiles[1], operation->part);
    if (!used || !operation->accumulate) *dst = (Tile){{0}};
    if (operation->op == TL_FPU_MUL)
        sim_add_product(dst, &tiles[0], &tiles[1], config);
    else
        sim_add_sum(dst, &tiles[0], &tiles[1], operation->op == TL_FPU_ADD ? 1 : -1, config);
}

static void calculate(Thread *thread, const tl_fpu *operation, Tile *tiles, uint32_t slot,
                      uint32_t used) {
    if (operation->op == TL_FPU_MATMUL)
        multiply_block(thread, operation, tiles, slot, used);
    else if (is_reduction(operation->op))
        reduce(thread, operation, tiles, sim_slot(thread, slot), used);
    else if (is_move(operation->op))
        move(operation, tiles, sim_slot(thread, slot));
    else
        combine(thread, operation, tiles, sim_slot(thread, slot), used);
}

/* Waits for this thread's turn at a bank of the source registers. */
static Operands *next_bank(Thread *thread) {
    Core *core = thread->core;
    bool unpacks = thread->role == ROLE_UNPACK;
    int64_t number = unpacks ? core->unpacked : core->consumed;
    if (unpacks)
        sim_await(thread, (Wait){.counter = &core->consumed,
                                 .target = number + 1 - SOURCE_BANKS,
                                 .kind = WAIT_FREE_SOURCES});
    else
        sim_await(
            thread,
            (Wait){.counter = &core->unpacked, .target = number + 1, .kind = WAIT_FULL_SOURCES});
    Operands *bank = &core->sources[number % SOURCE_BANKS];
    sim_take_baton(thread, &bank->baton, thread->wait.kind, NULL);
    return bank;
}

void sim_fpu(Thread *thread, const tl_fpu *call, uint32_t first, uint32_t second, uint32_t slot) {
    sim_check_started(thread);
    check_init(thread, call);
    tl_fpu operation = *call;
    operation.accumulate = thread->engines.fpu.accumulate;
    operation.transpose = thread->engines.fpu.transpose;

    tl_port port = first_port(thread, call);
    check_operand(thread, call->op, port, call->buffers[0]);
    if (!reads_one_buffer(call))
        check_operand(thread, call->op, port == TL_SRC_A ? TL_SRC_B : TL_SRC_A, call->buffers[1]);
    if (call->op == TL_FPU_BROADCAST && call->part == TL_PART_ROW)
        check_row_broadcast(thread, call->buffers[0]);
    uint32_t used = claim_slots(thread, call, slot);
    thread->engines.dst_is_set = true;
    if (thread->role == ROLE_PACK) return;

    Operands *bank = next_bank(thread);
    if (thread->role == ROLE_UNPACK) {
        unpack(thread, &operation, first, second, bank->tiles);
        thread->core->unpacked++;
    } else {
        if (does_arithmetic(thread)) calculate(thread, &operation, bank->tiles, slot, used);
        RECORD(thread, EVENT_FPU, .fpu = &operation);
        thread->core->consumed++;
    }
    sim_leave_baton(thread, &bank->baton, RECORD(thread, EVENT_SOURCES_DONE));
}
