/* allocate.c: give tiles their slots in DST and buffers their indices, and check that all fits.
 *   before: (let x_in (buffer 2 TYPE))  (pack (math "exp_tile" (math "copy_tile" x_in 0)) y_out)
 *   after:  (let x_in (circular 0 TYPE 2 true))  (dst 4)
 *           (do "tile_regs_acquire") (do "copy_tile" x_in 0 0) (do "exp_tile" 0) ...
 * DST is always of 32 bits, since the language computes in f32. */
#include "backends/tensix/calls/calls.h"
#include "backends/tensix/calls/registers.h"
#include "backends/tensix/emit/launch.h"

#include <inttypes.h>
#include <string.h>

/* By convention inputs count from 0, and what compute packs from here. */
enum { FIRST_PACKED_INDEX = 16, MOST_INDICES = 64 };

static Node *allocate_compute(Context *cx, Node *thread, const Release *release, Nodes *buffers) {
    int capacity = HALF_DST;
    Registers registers = allocate_registers(cx, thread->args[0], release, capacity);
    if (registers.overflows > 0 && !has_failed(cx)) {
        Registers roomy = allocate_registers(cx, thread->args[0], release, FULL_DST);
        if (roomy.overflows < registers.overflows) {
            registers = roomy;
            capacity = FULL_DST;
        }
    }
    nodes_append(cx, buffers, registers.buffers.items, registers.buffers.count);
    cx->here = thread->loc;
    Nodes statements = {0};
    nodes_push(cx, &statements, ir_make(cx, (Head){.op = OP_DST, .integer = capacity}, NULL, 0));
    nodes_append(cx, &statements, registers.statements.items, registers.statements.count);
    return with_statements(cx, thread, statements);
}

static bool is_passed_to(Nodes calls, const char *name, const Node *buffer) {
    for (size_t i = 0; i < calls.count; i++)
        for (size_t k = 0; k < calls.items[i]->count; k++)
            if (calls.items[i]->args[k] == buffer && calls_function(calls.items[i], name))
                return true;
    return false;
}

/* In 0.59 only a copy can bypass the matrix unit; later, any call that moves a tile can. */
static bool is_read_exactly(const Release *release, Nodes calls, const Node *buffer) {
    bool is_moved = false;
    for (size_t i = 0; i < calls.count; i++) {
        const Node *statement = calls.items[i];
        bool is_first = statement->count > 1 && statement->args[0] == buffer;
        bool is_second = statement->count > 1 && statement->args[1] == buffer;
        const Choice *call = is_first || is_second ? find_call(release, statement->text) : NULL;
        if (!call) continue;
        if (call->unit >= UNIT_BINARY) return false;
        is_moved |= call->unit == UNIT_COPY || release->id != RELEASE_0_59;
    }
    return is_moved && !strcmp(format_name(element_of(buffer)), format_name(TYPE_F32));
}

static int64_t pages_of(const Node *let) {
    return let->args[1]->value.i * tiles_in_block(let->args[0]);
}
static int64_t bytes_of(const Node *let) {
    return pages_of(let) * tile_bytes(element_of(let->args[0]));
}

static void list_buffers(Context *cx, Loc loc, Nodes buffers) {
    Text list = {.arena = &cx->arena};
    for (size_t i = 0; i < buffers.count; i++)
        text_format(&list, "%s%s (%" PRId64 " KiB)", i ? ", " : "", buffers.items[i]->args[0]->text,
                    bytes_of(buffers.items[i]) / 1024);
    diag_note(&cx->diagnostics, loc, "the buffers are %s", text_string(&list));
}

static bool buffers_fit(Context *cx, Loc loc, Nodes buffers, int indices, const Chip *chip) {
    int64_t bytes = 0;
    const Node *largest = NULL;
    for (size_t i = 0; i < buffers.count; i++) {
        bytes += bytes_of(buffers.items[i]);
        if (!largest || bytes_of(buffers.items[i]) > bytes_of(largest)) largest = buffers.items[i];
    }
    if (largest && largest->loc.source && bytes > chip->l1_bytes) loc = largest->loc;
    if (buffers.count > (size_t)indices)
        diag_error(&cx->diagnostics, loc, "this needs %zu circular buffers, but a core has %d",
                   buffers.count, indices);
    else if (bytes > chip->l1_bytes)
        diag_error(&cx->diagnostics, loc,
                   "this needs %" PRId64 " bytes of L1, but a %s core has %" PRId64, bytes,
                   chip->name, chip->l1_bytes);
    else
        return true;
    list_buffers(cx, loc, buffers);
    return false;
}

static void number_buffers(Context *cx, Nodes buffers, Nodes calls, const TensixMachine *machine) {
    int indices = buffer_indices(machine);
    bool is_taken[MOST_INDICES] = {0};
    for (size_t i = 0; i < buffers.count; i++) {
        Node *buffer = buffers.items[i]->args[0];
        int index = is_passed_to(calls, "pack_tile", buffer) ? FIRST_PACKED_INDEX : 0;
        while (is_taken[index]) index = (index + 1) % indices;
        is_taken[index] = true;
        bool is_exact = is_read_exactly(machine->release, calls, buffer);
        Node *pages = ir_index(cx, pages_of(buffers.items[i]));
        Node *circular = IR_INTEGER(cx, OP_CIRCULAR, index, buffer->type, pages,
                                    ir_number(cx, TYPE_BOOL, is_exact));
        buffers.items[i] = ir_remake(cx, buffers.items[i], IR_ARGS(buffer, circular));
    }
}

static Nodes allocate_launch(Context *cx, Node *launch, const TensixMachine *machine) {
    const Release *release = machine->release;
    const Node *block = launch->args[0];
    Nodes buffers = {0};
    Nodes threads = {0};
    for (size_t i = 0; i < block->count && !has_failed(cx); i++) {
        Node *statement = block->args[i];
        if (is_thread(statement, "compute"))
            statement = allocate_compute(cx, statement, release, &buffers);
        nodes_push(cx, let_of(statement, OP_BUFFER) ? &buffers : &threads, statement);
        if (statement->op == OP_THREAD && arguments_fit(cx, launch, statement, release))
            tensors_fit(cx, launch, statement, machine->chip);
    }
    int indices = buffer_indices(machine);
    if (has_failed(cx) || !buffers_fit(cx, launch->loc, buffers, indices, machine->chip))
        return buffers;
    number_buffers(cx, buffers, ir_collect(cx, ir_block(cx, threads), OP_DO), machine);
    size_t opening = threads.count > 0 && threads.items[0]->op == OP_GRID;
    Nodes statements = {0};
    nodes_append(cx, &statements, threads.items, opening);
    nodes_append(cx, &statements, buffers.items, buffers.count);
    nodes_append(cx, &statements, threads.items + opening, threads.count - opening);
    return statements;
}

Node *tensix_allocate(Context *cx, Node *function, const void *machine) {
    return rewrite_launches(cx, function, machine, allocate_launch);
}
