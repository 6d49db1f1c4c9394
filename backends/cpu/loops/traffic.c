/* traffic.c: a tile's statements take turns, so memory would idle while one computes, and the core
 * while another loads. The heaviest write therefore fetches what the reductions will read in the
 * next tile, and what later statements will write in this one. */
#include "backends/cpu/loops/traffic.h"

#include "backends/cpu/accesses.h"
#include "backends/cpu/blocking.h"
#include "backends/cpu/region.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

typedef struct {
    Context *cx;
    const CpuMachine *machine;
    const Node *body;
    Nodes starts;
    Nodes locals; /* the variables that the body defines */
} Tile;

/* The indices of a write, then of its first reduction, but for those with one value. */
static Nodes moving_indices(Context *cx, Node *write) {
    Nodes all = ir_indices(cx, write->args[2]);
    Nodes reductions = ir_collect(cx, write, OP_REDUCE);
    Nodes depth = reductions.count ? ir_indices(cx, reductions.items[0]) : (Nodes){0};
    nodes_append(cx, &all, depth.items, depth.count);
    Nodes moving = {0};
    for (size_t i = 0; i < all.count; i++)
        if (!is_integer_constant(range_end(all.items[i]), 1)) nodes_push(cx, &moving, all.items[i]);
    return moving;
}

/* Whether each tile meets new memory here, once and in order. Ahead of its range, a subscript that
 * is itself read from memory would be a wild read. */
static bool is_stream(const Tile *t, Node *at, Nodes indices) {
    Context *cx = t->cx;
    Node *offset = offset_of(cx, at);
    if (!indices.count || ir_mentions_any(cx, at, t->locals) ||
        !ir_mentions_any(cx, at, t->starts) || ir_contains(cx, offset, OP_AT) ||
        ir_contains(cx, offset, OP_REDUCE))
        return false;
    for (size_t i = 0; i + 1 < indices.count; i++)
        if (!ir_mentions(cx, offset, indices.items[i])) return false;
    return index_stride(cx, offset, indices.items[indices.count - 1]) == ir_index(cx, 1);
}

static Nodes streams_read(const Tile *t, Node *write) {
    Nodes reads = accesses_of(t->cx, write, NULL);
    Nodes indices = moving_indices(t->cx, write);
    Nodes streams = {0};
    for (size_t i = 0; i < reads.count; i++)
        if (is_stream(t, reads.items[i], indices)) nodes_push(t->cx, &streams, reads.items[i]);
    return streams;
}

/* The element that a write stores, if that is a stream of memory which the tile never reads. */
static Node *stream_written(const Tile *t, Node *write) {
    Context *cx = t->cx;
    Nodes position = written_position(cx, write->args[1], write->args[2]);
    Node *at = ir_at(cx, write->args[0], position.items);
    for (size_t i = 0; i < t->body->count; i++)
        if (accesses_of(cx, t->body->args[i], write->args[0]).count) return NULL;
    return is_stream(t, at, moving_indices(cx, write)) ? at : NULL;
}

static bool is_elementwise_write(Context *cx, Node *statement) {
    return statement->op == OP_WRITE && !ir_contains(cx, statement, OP_REDUCE);
}

/* An access of one write in terms of the indices of another, if they have the same ranges. */
static Node *restated(Context *cx, Node *at, Node *from, Node *to) {
    Nodes old = moving_indices(cx, from);
    Nodes fresh = moving_indices(cx, to);
    if (old.count != fresh.count) return NULL;
    for (size_t i = 0; i < old.count; i++)
        if (range_end(old.items[i]) != range_end(fresh.items[i])) return NULL;
    at = ir_substitute(cx, at, old.items, fresh.items, old.count);
    Nodes bound = ir_indices(cx, from->args[2]);
    for (size_t i = 0; i < bound.count; i++)
        at = ir_replace(cx, at, bound.items[i], ir_index(cx, 0));
    Nodes overs = ir_collect(cx, ir_last(from->args[2]), OP_OVER);
    for (size_t i = 0; i < overs.count; i++)
        if (ir_mentions(cx, at, overs.items[i]->args[0])) return NULL;
    return at;
}

/* The elementwise write with the most work among those that can fetch this access; or null. */
static Node *carrier_of(const Tile *t, Node *at, Node *owner) {
    Node *heaviest = NULL;
    for (size_t i = 0; i < t->body->count; i++) {
        Node *write = t->body->args[i];
        if (is_elementwise_write(t->cx, write) &&
            (write == owner || restated(t->cx, at, owner, write)) &&
            (!heaviest || arithmetic_cost(t->cx, write) >= arithmetic_cost(t->cx, heaviest)))
            heaviest = write;
    }
    return heaviest;
}

/* About how many bytes the whole loop reads and writes, judged by the extent of this write. */
static Node *bytes_moved(const Tile *t, Node *write) {
    Context *cx = t->cx;
    Node *elements = ir_index(cx, 1);
    Node *tile = index_element_count(cx, write->args[2]);
    for (size_t i = 0; i < t->starts.count; i++) {
        Node *start = t->starts.items[i];
        Node *span = ir_span_length(cx, start);
        bool is_axis = false;
        for (size_t axis = 0; axis < rank_of(write->args[2]); axis++)
            is_axis |= size_of(write->args[2], axis) == span;
        if (is_axis) tile = ir_replace(cx, tile, span, ir_index(cx, 1));
        Node *length = index_sub(cx, range_end(start), range_first(start));
        elements = index_mul(cx, elements, is_axis ? length : index_trip_count(cx, start));
    }
    elements = index_mul(cx, elements, tile);
    Nodes variables = ir_free_variables(cx, (Node *)t->body);
    Node *bytes = ir_index(cx, 0);
    for (size_t i = 0; i < variables.count; i++) {
        Node *tensor = variables.items[i];
        if (!is_tensor(tensor) || rank_of(tensor) + 1 < rank_of(write->args[0])) continue;
        Node *touched = index_min(cx, elements, index_element_count(cx, tensor));
        bytes = index_add(cx, bytes, index_scale(cx, touched, element_bytes(element_of(tensor))));
    }
    return bytes;
}

/* The most that a loop can move and still gain by the last cache; 0 if it cannot be bypassed. */
static int64_t cached_bytes(const CpuMachine *machine) {
    return machine->family == CPU_X86_64 ? machine->l3_bytes / 8 * 9 : 0;
}

static bool surely_floods(const Tile *t, Node *write) {
    int64_t most = cached_bytes(t->machine);
    return most && index_proves_lt(t->cx, ir_index(t->cx, most), bytes_moved(t, write));
}

/* Several groups of cores may each have a last cache of their own. */
static Node *floods_caches(Context *cx, const CpuMachine *machine, Node *bytes) {
    enum { CORES_TO_A_CACHE = 8 };
    Node *most = ir_index(cx, cached_bytes(machine));
    if (!most->value.i || index_proves_le(cx, bytes, most)) return NULL;
    Node *workers = ir_make(cx, (Head){.op = OP_WORKERS}, NULL, 0);
    Node *caches = index_ceil_div(cx, workers, ir_index(cx, CORES_TO_A_CACHE));
    return IR(cx, OP_LT, index_mul(cx, caches, most), bytes);
}

/* A write's results are fetched by an earlier one that has the time to. */
static Node *fetcher_of_results(const Tile *t, Node *stored, size_t position) {
    Node *write = t->body->args[position];
    Node *carrier = carrier_of(t, stored, write);
    if (surely_floods(t, write)) return NULL;
    for (size_t i = 0; i < position; i++)
        if (t->body->args[i] == carrier && arithmetic_cost(t->cx, carrier) > LIGHT_WORK)
            return carrier;
    return NULL;
}

static bool is_first_to_read(const Tile *t, size_t position, const Node *at) {
    for (size_t i = 0; i < position; i++)
        if (ir_mentions(t->cx, t->body->args[i], at->args[0])) return false;
    return true;
}

static Nodes fetches_for_others(const Tile *t, Node *carrier) {
    Context *cx = t->cx;
    Node *start = t->starts.items[t->starts.count - 1];
    Nodes fetches = {0};
    for (size_t i = 0; i < t->body->count; i++) {
        Node *write = t->body->args[i];
        if (write->op != OP_WRITE || write == carrier) continue;
        if (is_elementwise_write(cx, write)) {
            Node *stored = stream_written(t, write);
            if (stored && fetcher_of_results(t, stored, i) == carrier)
                nodes_push(cx, &fetches, restated(cx, stored, write, carrier));
            continue;
        }
        Nodes reads = streams_read(t, write);
        for (size_t j = 0; j < reads.count; j++) {
            Node *at = reads.items[j];
            if (!is_first_to_read(t, i, at) || carrier_of(t, at, write) != carrier) continue;
            Nodes subscripts = {0};
            at = restated(cx, at, write, carrier);
            for (size_t axis = 1; axis < at->count; axis++) {
                Node *stride = index_stride(cx, at->args[axis], start);
                Node *step = stride ? index_mul(cx, stride, range_step(start)) : NULL;
                nodes_push(cx, &subscripts,
                           step ? index_add(cx, at->args[axis], step) : at->args[axis]);
            }
            nodes_push(cx, &fetches, ir_at(cx, at->args[0], subscripts.items));
        }
    }
    return fetches;
}

/* Products reuse what they load, and fetch for themselves. */
static bool has_deep_loops(Context *cx, const Node *body) {
    Nodes loops = ir_collect(cx, (Node *)body, OP_FOR);
    for (size_t i = 0; i < loops.count; i++)
        if (ir_contains(cx, ir_last(loops.items[i]), OP_FOR)) return true;
    return false;
}

/* Whether the tile takes a part of each of many rows, as a softmax of columns does. It is then too
 * large, and too scattered, for what one statement fetches to be there for the next. */
static bool is_strip(const Tile *t, Node *write) {
    Context *cx = t->cx;
    Nodes indices = moving_indices(cx, write);
    Node *start = t->starts.items[t->starts.count - 1];
    return indices.count > 1 && ir_contains(cx, (Node *)t->body, OP_REDUCE) &&
           range_end(indices.items[indices.count - 1]) == ir_span_length(cx, start);
}

Traffic plan_traffic(Context *cx, const CpuMachine *machine, const Node *loop, size_t position) {
    Tile t = {.cx = cx, .machine = machine, .body = ir_last(loop), .starts = ir_indices(cx, loop)};
    Node *write = t.body->args[position];
    Traffic traffic = {0};
    if (!is_elementwise_write(cx, write) || has_deep_loops(cx, t.body)) return traffic;
    for (size_t i = 0; i < t.body->count; i++) {
        Nodes defined = defined_by(cx, t.body->args[i]);
        nodes_append(cx, &t.locals, defined.items, defined.count);
    }
    Node *bytes = bytes_moved(&t, write);
    if (index_proves_le(cx, bytes, ir_index(cx, machine->l2_bytes))) return traffic;
    Nodes reads = streams_read(&t, write);
    bool is_alone = is_strip(&t, write);
    for (size_t i = 0; i < reads.count; i++)
        if (is_alone || is_first_to_read(&t, position, reads.items[i]))
            nodes_push(cx, &traffic.own, reads.items[i]);
    if (!is_alone) traffic.for_others = fetches_for_others(&t, write);
    Node *stored = stream_written(&t, write);
    if (stored && (is_alone || !fetcher_of_results(&t, stored, position))) {
        traffic.stored = stored;
        /* Scattered stores cost more to miss, so the gain comes sooner. */
        Nodes indices = ir_indices(cx, write->args[2]);
        bool turns =
            turning_index(cx, ir_last(write->args[2]), indices, innermost_index(cx, indices));
        traffic.bypasses =
            floods_caches(cx, machine, turns || is_alone ? index_scale(cx, bytes, 2) : bytes);
        traffic.is_large = is_less(cx, ir_index(cx, machine->l2_bytes), bytes);
    }
    return traffic;
}
