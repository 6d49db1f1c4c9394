#include "backends/cpu/loops/writer.h"

#include "backends/cpu/accesses.h"
#include "backends/cpu/region.h"
#include "backends/cpu/values/pairs.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

Stores unrolled(Context *cx, Stores stores, Node *index, Node *first, int64_t step, int64_t count) {
    size_t total = stores.values.count * (size_t)count;
    Stores all = {.buffer = stores.buffer,
                  .offsets = nodes_sized(cx, total),
                  .values = nodes_sized(cx, total)};
    for (size_t i = 0; i < total; i++) {
        size_t from = i / (size_t)count;
        Node *position = index_offset(cx, first, (int64_t)i % count * step);
        all.offsets.items[i] = ir_replace(cx, stores.offsets.items[from], index, position);
        all.values.items[i] = ir_replace(cx, stores.values.items[from], index, position);
    }
    for (size_t i = 0; count == 1 && i < stores.fetches.count; i++)
        nodes_push(cx, &all.fetches, ir_replace(cx, stores.fetches.items[i], index, first));
    return all;
}

static Node *store_statements(Context *cx, Op op, Stores lowered, Lanes lanes) {
    Nodes out = {0};
    for (size_t i = 0; i < lowered.values.count; i++) {
        Node *value = lowered.values.items[i];
        if (lanes.index) value = as_vector(cx, value, lanes.width);
        Node *operands[] = {lowered.buffer, lowered.offsets.items[i], value, lanes.count};
        nodes_push(cx, &out, ir_make(cx, (Head){.op = op}, operands, lanes.count ? 4 : 3));
    }
    return ir_block(cx, out);
}

void store_lowered(const Writer *w, Stores stores, Lanes lanes, Nodes fetches, Nodes *out) {
    Context *cx = w->cx;
    if (w->is_whole && lanes.count) {
        for (size_t i = 0; i < stores.values.count; i++)
            stores.values.items[i] = ir_let(cx, out, "value", stores.values.items[i]);
        Node *part = store_statements(cx, OP_STORE, stores, lanes);
        lanes.count = NULL;
        nodes_push(cx, out,
                   IR(cx, OP_IF, w->is_whole, store_statements(cx, OP_STORE, stores, lanes), part));
        return;
    }
    if (!w->bypasses) {
        nodes_append(cx, out, fetches.items, fetches.count);
        nodes_push(cx, out, store_statements(cx, OP_STORE, stores, lanes));
        return;
    }
    for (size_t i = 0; i < stores.values.count; i++)
        stores.values.items[i] = ir_let(cx, out, "value", stores.values.items[i]);
    Node *past = store_statements(cx, OP_BYPASS, stores, lanes);
    nodes_push(cx, &fetches, store_statements(cx, OP_STORE, stores, lanes));
    nodes_push(cx, out, IR(cx, OP_IF, w->bypasses, past, ir_block(cx, fetches)));
}

bool can_bypass(const Writer *w, Node *value, Node *index) {
    enum { FEWEST_BYTES = 16 };
    return reads_in_order(w->cx, value, index) &&
           w->plan.width * element_bytes(element_of(value)) >= FEWEST_BYTES;
}

/* The scalar by which each of several vectors is either a finished total or something more, or
 * null. One jump is then cheaper than the selects. */
static Node *common_choice(Nodes values) {
    for (size_t i = 0; i < values.count; i++) {
        const Node *value = values.items[i];
        if (value->op != OP_SELECT || value->args[0]->op != OP_SPLAT ||
            value->args[0] != values.items[0]->args[0] || value->args[2]->op != OP_VAR)
            return NULL;
    }
    return values.count > 1 ? values.items[0]->args[0]->args[0] : NULL;
}

static Stores in_pairs(Context *cx, Stores lowered, int64_t width) {
    Stores joined = {.buffer = lowered.buffer};
    for (size_t i = 0; i < lowered.values.count; i += 2) {
        Node *vectors[2] = {as_vector(cx, lowered.values.items[i], width)};
        part_into_pairs(cx, vectors);
        nodes_push(cx, &joined.offsets, lowered.offsets.items[i]);
        nodes_push(cx, &joined.values, joined_pairs(cx, vectors));
    }
    return joined;
}

void store_block(const Writer *w, Stores stores, Node *index, Node *first, int64_t count,
                 Lanes lanes, Nodes *out) {
    Context *cx = w->cx;
    Nodes of_results = {0};
    for (size_t i = 0; index && !lanes.count && i < stores.fetches.count; i++) {
        const Node *fetch = stores.fetches.items[i];
        prefetch_memory(cx, fetch->args[0], fetch->args[1], index, first, count * lanes.width,
                        fetch->args[0] == stores.buffer ? &of_results : out);
    }
    if (index)
        stores =
            unrolled(cx, stores, index, lanes.index ? index_add(cx, first, lanes.index) : first,
                     lanes.width, count);
    for (size_t i = 0; lanes.index && i < stores.offsets.count; i++)
        stores.offsets.items[i] = index_sub(cx, stores.offsets.items[i], lanes.index);
    widen(cx, w->machine, (Lanes){0}, stores.offsets, out);
    widen(cx, w->machine, lanes, stores.values, out);
    if (w->plan.pairs && count % 2 == 0) {
        stores = in_pairs(cx, stores, lanes.width);
        lanes.width *= 2;
    }
    Node *choice = common_choice(stores.values);
    if (!choice) {
        store_lowered(w, stores, lanes, of_results, out);
        return;
    }
    Node *sides[2];
    for (size_t side = 0; side < 2; side++) {
        Stores chosen = {.buffer = stores.buffer, .offsets = stores.offsets};
        for (size_t i = 0; i < stores.values.count; i++)
            nodes_push(cx, &chosen.values, stores.values.items[i]->args[side + 1]);
        sides[side] = store_statements(cx, OP_STORE, chosen, lanes);
    }
    nodes_push(cx, out, IR(cx, OP_IF, choice, sides[0], sides[1]));
}

Lanes lanes_for(const Writer *w, int64_t width, Node *count) {
    return width > 1 ? lanes_new(w->cx, width, count)
                     : (Lanes){.width = 1, .sharers = w->plan.jammed};
}

Node *scalar_of(const Writer *w, Node *expression, Nodes *out) {
    return widen_scalar(w->cx, w->machine, expression, out);
}

void store_rest(const Writer *w, Stores stores, Node *index, int64_t width, Node *first, Node *end,
                Nodes *out) {
    Context *cx = w->cx;
    Node *start = ir_loop_variable(cx, index->text, first, end, ir_index(cx, width));
    Nodes body = {0};
    bool is_even = index_is_multiple(cx, end, width);
    Node *count = is_even ? NULL : ir_name(cx, &body, "count", ir_span_length(cx, start));
    store_block(w, stores, index, start, 1, lanes_for(w, width, count), &body);
    if (!is_single_trip(cx, start)) {
        nodes_push(cx, out, ir_for(cx, start, body));
        return;
    }
    /* A branch compiles much faster than a loop. */
    Node *once = ir_replace(cx, ir_block(cx, body), start, first);
    nodes_push(cx, out, ir_if_less(cx, first, end, once));
}
