/* dots.c: fields are cut out of four bytes at a time, and their zero point is taken off afterwards.
 *   before: (reduce add (over j 0 32) (mul (sub (and (shr A 4) 15) 8) X))
 *   after:  (dot_u8_i8 (and (shr (words A) 4) 0x0f0f0f0f) (words X) 0), less (dot_u8_i8 8s ...)
 */
#include "backends/cpu/values/dots.h"

#include "backends/cpu/accesses.h"
#include "backends/cpu/values/lanes.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"

enum { WORD = 4, EACH_BYTE = 0x01010101 };

/* ((byte >> shift) & mask) - zero. An i8 is only ever whole. */
typedef struct {
    Node *byte;
    Node *shift; /* null for none */
    int64_t mask, zero;
} Field;

/* Fields and their products are small, so no cast to these types changes one. */
static Node *without_casts(Node *value) {
    while (value->op == OP_CAST &&
           (element_of(value) == TYPE_I32 || element_of(value) == TYPE_I64) &&
           element_is_integer(element_of(value->args[1])))
        value = value->args[1];
    return value;
}

static bool take_constant(Node **value, Op op, int64_t *constant) {
    const Node *last = (*value)->op == op ? ir_last(*value) : NULL;
    if (!last || last->op != OP_CONSTANT || last->value.i < 0 || last->value.i > UINT8_MAX)
        return false;
    *constant = last->value.i;
    *value = without_casts((*value)->args[0]);
    return true;
}

static bool match_field(Node *value, Field *field) {
    *field = (Field){.mask = UINT8_MAX};
    value = without_casts(value);
    Node *whole = value;
    if (element_of(value) == TYPE_I32 || element_of(value) == TYPE_I64) {
        take_constant(&value, OP_SUB, &field->zero);
        take_constant(&value, OP_AND, &field->mask);
    }
    if (value->op == OP_SHR) {
        field->shift = value->args[1];
        value = without_casts(value->args[0]);
    }
    field->byte = value;
    return element_of(value) == TYPE_U8 || (element_of(value) == TYPE_I8 && value == whole);
}

static bool is_signed(const Field *field) { return element_of(field->byte) == TYPE_I8; }

/* Leaves an i8 second. */
static bool match_fields(Node *term, Field sides[2]) {
    term = without_casts(term);
    if (term->op != OP_MUL || !match_field(term->args[0], &sides[0]) ||
        !match_field(term->args[1], &sides[1]))
        return false;
    if (is_signed(&sides[1])) return true;
    Field first = sides[0];
    sides[0] = sides[1];
    sides[1] = first;
    return is_signed(&first);
}

static void take_fields(Node *reduction, Field sides[2]) {
    if (!match_fields(ir_last(reduction), sides)) internal_error("a dot product has no bytes");
}

bool is_byte_product(Node *term) { return match_fields(term, (Field[2]){0}); }

/* The shift of the four bytes from `first` on, or -1 if they have none in common. */
static int64_t shift_of_word(Context *cx, const Field *field, Node *depth, int64_t first) {
    if (!field->shift) return 0;
    const Node *shift = ir_replace(cx, field->shift, depth, ir_index(cx, first));
    for (int64_t i = 1; i < WORD; i++)
        if (ir_replace(cx, field->shift, depth, ir_index(cx, first + i)) != shift) return -1;
    return shift->op == OP_CONSTANT && shift->value.i >= 0 && shift->value.i < 8 ? shift->value.i
                                                                                 : -1;
}

bool is_dot_block(Context *cx, Node *reduction) {
    Field sides[2];
    if (reduction->op != OP_REDUCE || reduction->value.i != OP_ADD || reduction->count != 2 ||
        !match_fields(ir_last(reduction), sides))
        return false;
    Node *depth = reduction->args[0]->args[0];
    const Node *end = range_end(depth);
    if (end->op != OP_CONSTANT || end->value.i < SHORTEST_DOT || end->value.i > LONGEST_DOT ||
        end->value.i % SHORTEST_DOT || ir_contains(cx, ir_last(reduction), OP_REDUCE) ||
        !can_widen(cx, ir_last(reduction), depth))
        return false;
    for (int64_t first = 0; first < end->value.i; first += WORD)
        if (shift_of_word(cx, &sides[0], depth, first) < 0) return false;
    return true;
}

static Node *in_each_byte(Context *cx, int64_t byte) {
    return ir_cast(cx, TYPE_I32, ir_index(cx, byte * EACH_BYTE));
}

/* Each word has a shift of its own. */
static Node *cut_out(Context *cx, const Field *field, Node *words, const int64_t *shifts) {
    if (!field->shift && field->mask == UINT8_MAX) return words;
    Nodes counts = {0};
    Nodes masks = {0};
    for (int64_t i = 0; i < lanes_of(words); i++) {
        nodes_push(cx, &counts, ir_number(cx, TYPE_I32, (double)shifts[i]));
        nodes_push(cx, &masks, in_each_byte(cx, field->mask & UINT8_MAX >> (shifts[i] & 7)));
    }
    if (field->shift) words = IR(cx, OP_SHR, words, ir_list(cx, OP_LANES, counts));
    return IR(cx, OP_AND, words, ir_list(cx, OP_LANES, masks));
}

/* The bytes of a field from `first` on, without its zero point. */
static Node *words_of(Context *cx, const CpuMachine *machine, const Field *field, Node *depth,
                      int64_t first, int64_t count, Nodes *out) {
    Lanes lanes = lanes_new(cx, count, NULL);
    Node *bytes = ir_replace(cx, field->byte, depth, index_offset(cx, lanes.index, first));
    widen(cx, machine, lanes, (Nodes){.items = &bytes, .count = 1}, out);
    int64_t shifts[MOST_LANES] = {0};
    for (int64_t i = 0; i < count; i += WORD)
        shifts[i / WORD] = shift_of_word(cx, field, depth, first + i);
    return cut_out(cx, field, IR(cx, OP_WORDS, as_vector(cx, bytes, count)), shifts);
}

Nodes dot_blocks(Context *cx, const CpuMachine *machine, Nodes reductions, Nodes *out) {
    Node *depth = reductions.items[0]->args[0]->args[0];
    int64_t length = range_end(depth)->value.i;
    int64_t count = machine->vector_bytes;
    while (length % count) count /= 2;
    Node *nothing = as_vector(cx, ir_number(cx, TYPE_I32, 0), count / WORD);
    Nodes totals = {0};
    for (size_t i = 0; i < reductions.count; i++) {
        Field sides[2];
        Field next[2];
        take_fields(reductions.items[i], sides);
        take_fields(reductions.items[(i + 1) % reductions.count], next);
        /* Where no instruction takes two i8s, the first is prepared, so it is the shared one. */
        bool swaps = is_signed(&sides[0]) && sides[1].byte == next[1].byte;
        Op dot = is_signed(&sides[0]) ? OP_DOT_I8 : OP_DOT_U8_I8;
        Node *total = nothing;
        Node *excess = nothing;
        for (int64_t first = 0; first < length; first += count) {
            Node *a = words_of(cx, machine, &sides[swaps], depth, first, count, out);
            Node *b = words_of(cx, machine, &sides[!swaps], depth, first, count, out);
            total = IR(cx, dot, a, b, total);
            if (!sides[0].zero) continue;
            Node *zeros = as_vector(cx, in_each_byte(cx, sides[0].zero), count / WORD);
            excess = IR(cx, dot, zeros, b, excess);
        }
        nodes_push(cx, &totals, sides[0].zero ? IR(cx, OP_SUB, total, excess) : total);
    }
    return totals;
}

static Node *offset_at(Context *cx, const Field *field, Lanes lanes, Node *depth, int64_t term) {
    Node *byte = ir_replace(cx, field->byte, depth, ir_index(cx, term));
    return offset_of(cx, lighten_lanes(cx, lanes, byte));
}

static bool reads_words(Context *cx, const Field *field, Lanes lanes, Node *depth) {
    if (field->byte->op != OP_AT || ir_contains(cx, field->byte, OP_REDUCE)) return false;
    for (int64_t first = 0; first < range_end(depth)->value.i; first += WORD) {
        Node *offset = offset_at(cx, field, lanes, depth, first);
        if (shift_of_word(cx, field, depth, first) < 0 ||
            (ir_mentions(cx, offset, lanes.index) &&
             index_stride(cx, offset, lanes.index) != ir_index(cx, WORD)))
            return false;
        for (int64_t i = 1; i < WORD; i++)
            if (offset_at(cx, field, lanes, depth, first + i) != index_offset(cx, offset, i))
                return false;
    }
    return true;
}

bool is_dot_across(Context *cx, Node *reduction, Lanes lanes) {
    Field sides[2];
    Node *depth = reduction->args[reduction->count - 2]->args[0];
    const Node *end = range_end(depth);
    return reduction->value.i == OP_ADD && element_is_integer(element_of(reduction)) &&
           end->op == OP_CONSTANT && end->value.i > 0 && end->value.i <= LONGEST_DOT &&
           end->value.i % WORD == 0 && ir_mentions(cx, ir_last(reduction), lanes.index) &&
           match_fields(ir_last(reduction), sides) && reads_words(cx, &sides[0], lanes, depth) &&
           reads_words(cx, &sides[1], lanes, depth);
}

/* For each lane, the four terms of a field from `first` on, without its zero point. */
static Node *words_across(Context *cx, const CpuMachine *machine, const Field *field, Lanes lanes,
                          Node *depth, int64_t first, Nodes *out) {
    Node *offset = offset_at(cx, field, lanes, depth, first);
    bool is_shared = !ir_mentions(cx, offset, lanes.index);
    Node *type = type_vector(cx, element_of(field->byte), WORD * (is_shared ? 1 : lanes.width));
    Node *start = ir_replace(cx, offset, lanes.index, ir_index(cx, 0));
    Node *operands[4] = {type, field->byte->args[0], widen_scalar(cx, machine, start, out)};
    if (lanes.count && !is_shared) operands[3] = index_scale(cx, lanes.count, WORD);
    Node *bytes = ir_make(cx, (Head){.op = OP_LOAD}, operands, operands[3] ? 4 : 3);
    int64_t shifts[MOST_LANES] = {shift_of_word(cx, field, depth, first)};
    for (int64_t i = 1; i < lanes.width; i++) shifts[i] = shifts[0];
    return cut_out(cx, field, as_vector(cx, IR(cx, OP_WORDS, bytes), lanes.width), shifts);
}

Nodes dots_across(Context *cx, const CpuMachine *machine, Lanes lanes, Nodes reductions,
                  Nodes totals, Nodes *out) {
    Node *depth = reductions.items[0]->args[0]->args[0];
    Node *nothing = as_vector(cx, ir_number(cx, TYPE_I32, 0), lanes.width);
    Nodes sums = {0};
    Nodes excess = {0};
    Element element = element_of(reductions.items[0]);
    for (size_t i = 0; i < reductions.count; i++) {
        nodes_push(cx, &sums, element == TYPE_I32 ? totals.items[i] : nothing);
        nodes_push(cx, &excess, nothing);
    }
    /* Word by word for all of the sums, so that each operand is soon done with. */
    for (int64_t first = 0; first < range_end(depth)->value.i; first += WORD) {
        for (size_t i = 0; i < reductions.count; i++) {
            Field sides[2];
            take_fields(reductions.items[i], sides);
            /* As above: rows share the one that is prepared. */
            bool swaps = is_signed(&sides[0]) && !ir_mentions(cx, sides[0].byte, lanes.index);
            Op dot = is_signed(&sides[0]) ? OP_DOT_I8 : OP_DOT_U8_I8;
            Node *a = words_across(cx, machine, &sides[swaps], lanes, depth, first, out);
            Node *b = words_across(cx, machine, &sides[!swaps], lanes, depth, first, out);
            sums.items[i] = ir_let(cx, out, "total", IR(cx, dot, a, b, sums.items[i]));
            if (!sides[0].zero) continue;
            Node *zeros = as_vector(cx, in_each_byte(cx, sides[0].zero), lanes.width);
            excess.items[i] = IR(cx, dot, zeros, b, excess.items[i]);
        }
    }
    for (size_t i = 0; i < reductions.count; i++) {
        if (excess.items[i] != nothing)
            sums.items[i] = IR(cx, OP_SUB, sums.items[i], excess.items[i]);
        if (element != TYPE_I32)
            sums.items[i] = IR(cx, OP_ADD, totals.items[i], ir_cast(cx, element, sums.items[i]));
    }
    return sums;
}
