#include "backends/cpu/products/words.h"

#include "backends/cpu/accesses.h"
#include "backends/cpu/passes.h"
#include "backends/cpu/vectors.h"
#include "compiler/ir/algebra.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/analysis.h"

enum { WORD_BITS = 32, MOST_TERMS = 4, HALF_BITS = 16 };

typedef struct {
    int64_t low, high;
} Range;

static Range hull(Range a, Range b) {
    return (Range){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

static Range range_of_type(Element element) {
    if (element == TYPE_BOOL) return (Range){0, 1};
    if (!element_is_integer(element) || !element_is_narrow(element))
        return (Range){INT32_MIN, UINT32_MAX};
    int64_t count = INT64_C(1) << 8 * element_bytes(element);
    return element_is_signed(element) ? (Range){-count / 2, count / 2 - 1} : (Range){0, count - 1};
}

static bool fits(Range range, Element element) {
    Range all = range_of_type(element);
    return all.low <= range.low && range.high <= all.high;
}

/* Of an integer. Only a range that some narrow type holds means anything. */
static Range range_of(const Node *value) {
    enum { HEAVIEST = 400, SMALL = 1 << 20 };
    Range any = range_of_type(element_of(value));
    if (!element_is_integer(element_of(value)) || value->weight > HEAVIEST) return any;
    Range range = any;
    Op op = value->op;
    if (op == OP_CONSTANT) range = (Range){value->value.i, value->value.i};
    if (op == OP_CAST) range = range_of(value->args[1]);
    if (op == OP_SELECT || op == OP_BRANCH)
        range = hull(range_of(value->args[1]), range_of(value->args[2]));
    if (op == OP_SHR) range = hull(range_of(value->args[0]), (Range){0, 0});
    if (op == OP_ADD || op == OP_SUB || op == OP_AND) {
        Range a = range_of(value->args[0]);
        Range b = range_of(value->args[1]);
        if (op == OP_ADD) range = (Range){a.low + b.low, a.high + b.high};
        if (op == OP_SUB) range = (Range){a.low - b.high, a.high - b.low};
        if (op == OP_AND && b.low >= 0) range = (Range){0, b.high};
    }
    bool wraps =
        !fits(range, element_of(value)) || (range.low < 0 && !element_is_signed(element_of(value)));
    return wraps || range.low < -SMALL || range.high > SMALL ? any : range;
}

static bool is_bf16(const Node *value) {
    return value->op == OP_CAST && element_of(value->args[1]) == TYPE_BF16;
}

static WordForm integer_form(const CpuMachine *machine, Range left, Range right) {
    int64_t bytes = machine->vector_bytes;
    bool has_signed = cpu_has_dot(machine, OP_DOT_I8, bytes);
    if ((has_signed || cpu_has_dot(machine, OP_DOT_U8_I8, bytes)) &&
        (fits(right, TYPE_I8) || fits(right, TYPE_U8))) {
        if (has_signed && fits(left, TYPE_I8))
            return (WordForm){4, OP_DOT_I8, .flips = !fits(right, TYPE_I8)};
        if (fits(left, TYPE_U8)) return (WordForm){4, OP_DOT_U8_I8, .flips = !fits(right, TYPE_I8)};
        if (fits(left, TYPE_I8))
            return (WordForm){4, OP_DOT_U8_I8, .swaps = true, .flips = !fits(right, TYPE_U8)};
    }
    /* Arm multiplies and adds whole words sooner than it does pairs of halves. */
    if (machine->family == CPU_X86_64 && fits(left, TYPE_I16) && fits(right, TYPE_I16))
        return (WordForm){.terms = 2, .dot = OP_DOT_I16};
    return (WordForm){.terms = 1};
}

WordForm word_form(const Product *p) {
    Range right = {0, 0};
    bool are_bf16 = p->element == TYPE_F32 && is_bf16(p->left);
    for (size_t i = 0; i < p->rights.count; i++) {
        right = hull(right, range_of(p->rights.items[i]));
        are_bf16 &= is_bf16(p->rights.items[i]);
    }
    if (p->element == TYPE_I32) return integer_form(p->machine, range_of(p->left), right);
    if (are_bf16 && cpu_has_dot(p->machine, OP_DOT_BF16, p->machine->vector_bytes))
        return (WordForm){.terms = 2, .dot = OP_DOT_BF16};
    return (WordForm){.terms = 1};
}

static Node *word_constant(Context *cx, uint32_t bits) {
    return ir_number(cx, TYPE_I32, (int32_t)bits);
}

static Node *top_bits(Context *cx) { return word_constant(cx, 0x80808080); }

static Node *part_of_word(Context *cx, WordForm form, Node *term, int64_t place) {
    Node *bits = form.dot == OP_DOT_BF16 ? ir_bitcast(cx, TYPE_U16, term->args[1])
                                         : ir_cast(cx, form.terms == 2 ? TYPE_U16 : TYPE_U8, term);
    Node *part = ir_cast(cx, TYPE_I32, bits);
    return place ? IR(cx, OP_SHL, part, word_constant(cx, place * WORD_BITS / form.terms)) : part;
}

/* The terms that are left after the whole words, then zeros. */
static Node *last_word(Context *cx, WordForm form, Operand operand) {
    Node *end = index_length(cx, operand.depth);
    Node *rest = index_mod(cx, end, ir_index(cx, form.terms));
    Node *word = NULL;
    for (int64_t place = 0; place < form.terms - 1; place++) {
        Node *depth = index_offset(cx, index_sub(cx, end, rest), place);
        depth = index_min(cx, depth, index_offset(cx, end, -1));
        Node *part = part_of_word(cx, form, operand_at(cx, operand, operand.index, depth), place);
        if (place)
            part = IR(cx, OP_SELECT, is_less(cx, ir_index(cx, place), rest), part,
                      word_constant(cx, 0));
        word = word ? IR(cx, OP_OR, word, part) : part;
    }
    return word;
}

static Node *word_at(Context *cx, WordForm form, Operand operand, Node *index) {
    Node *word = NULL;
    for (int64_t place = 0; place < form.terms; place++) {
        Node *depth = index_offset(cx, index_scale(cx, index, form.terms), place);
        Node *part = part_of_word(cx, form, operand_at(cx, operand, operand.index, depth), place);
        word = word ? IR(cx, OP_OR, word, part) : part;
    }
    Node *end = index_length(cx, operand.depth);
    if (index_is_multiple(cx, end, form.terms)) return word;
    Node *is_whole = is_less(cx, index, index_div(cx, end, ir_index(cx, form.terms)));
    return IR(cx, OP_BRANCH, is_whole, word, last_word(cx, form, operand));
}

void join_into_words(Product *p, WordForm form) {
    Context *cx = p->cx;
    Node *count = index_ceil_div(cx, index_length(cx, p->depth), ir_index(cx, form.terms));
    Node *index = ir_index_variable(cx, p->depth->text, count);
    p->left = word_at(cx, form, left_of(p), index);
    for (size_t i = 0; i < p->rights.count; i++) {
        Node *word = word_at(cx, form, right_of(p, i), index);
        p->rights.items[i] = form.flips ? IR(cx, OP_XOR, word, top_bits(cx)) : word;
    }
    p->depth = index;
}

Node *cut_before_last_word(Context *cx, Node *statements) {
    return partition(cx, statements, NULL);
}

Node *word_product(Context *cx, WordForm form, Node *left, Node *right) {
    Node *dot = IR(cx, form.dot, form.swaps ? right : left, form.swaps ? left : right,
                   word_constant(cx, 0));
    return form.dot == OP_DOT_BF16 ? ir_bitcast(cx, TYPE_F32, dot) : dot;
}

/* Flipping a byte's top bit adds to it what a flipped zero is worth. */
Node *flipped_excess(Context *cx, WordForm form, Node *left) {
    return word_product(cx, form, left, top_bits(cx));
}

static Node *unsigned_constant(Context *cx, uint32_t bits) { return ir_number(cx, TYPE_U32, bits); }

/* Less one, a zero is the greatest of magnitudes. */
Node *least_exponent(Context *cx, Nodes indices, Node *word) {
    enum { MAGNITUDE = 0x7fff0000, FRACTION_BITS = 23 };
    Node *halves[2] = {ir_cast(cx, TYPE_U32, word)};
    halves[1] = IR(cx, OP_SHL, halves[0], unsigned_constant(cx, HALF_BITS));
    for (size_t i = 0; i < 2; i++) {
        Node *magnitude = IR(cx, OP_AND, halves[i], unsigned_constant(cx, MAGNITUDE));
        halves[i] = IR(cx, OP_SUB, magnitude, unsigned_constant(cx, 1));
    }
    Node *least =
        ir_reduce(cx, OP_MIN, indices.items, indices.count, IR(cx, OP_MIN, halves[0], halves[1]));
    return IR(cx, OP_SHR, least, unsigned_constant(cx, FRACTION_BITS));
}

/* Every product, and so every sum of them, is then a multiple of the least normal f32. */
Node *stays_normal(Context *cx, Node *left_exponent, Node *right_exponent) {
    enum { BIAS = 127, FRACTION_BITS = 7, LEAST_SUM = 2 * (BIAS + FRACTION_BITS) + 1 - BIAS };
    Node *lesser = IR(cx, OP_MIN, left_exponent, right_exponent);
    Node *are_normal = IR(cx, OP_GT, lesser, unsigned_constant(cx, 0));
    Node *sum = IR(cx, OP_ADD, left_exponent, right_exponent);
    return IR(cx, OP_AND, are_normal, IR(cx, OP_GE, sum, unsigned_constant(cx, LEAST_SUM)));
}

Node *half_of_word(Context *cx, Node *word, Node *half) {
    Node *raised = IR(cx, OP_SHL, word, ir_cast(cx, TYPE_I32, index_scale(cx, half, HALF_BITS)));
    return ir_bitcast(cx, TYPE_F32, IR(cx, OP_AND, raised, word_constant(cx, 0xffff0000)));
}

typedef struct {
    Context *cx;
    Node *lane, *wide;
    int64_t terms;
} Zipper;

/* One expression of `wide` that is each of `parts` in turn, or null. */
static Node *zipped(const Zipper *z, Node *const *parts) {
    enum { HEAVIEST = 400 };
    Context *cx = z->cx;
    Node *first = parts[0];
    bool are_same = true;
    for (int64_t i = 1; i < z->terms; i++) {
        if (parts[i]->op != first->op || parts[i]->type != first->type) return NULL;
        are_same &= parts[i] == first;
    }
    if (are_same) return ir_mentions(cx, first, z->lane) ? NULL : first;
    if (first->op == OP_AT) {
        Node *offset = offset_of(cx, first);
        for (int64_t i = 1; i < z->terms; i++)
            if (parts[i]->args[0] != first->args[0] ||
                offset_of(cx, parts[i]) != index_offset(cx, offset, i))
                return NULL;
        if (index_stride(cx, offset, z->lane) != ir_index(cx, z->terms)) return NULL;
        Node *subscripts[TL_MAX_RANK];
        for (size_t axis = 1; axis < first->count; axis++)
            subscripts[axis - 1] = ir_replace(cx, first->args[axis], z->lane, ir_index(cx, 0));
        subscripts[first->count - 2] = index_add(cx, subscripts[first->count - 2], z->wide);
        return ir_at(cx, first->args[0], subscripts);
    }
    if (op_info(first->op)->kind != KIND_ELEMENTWISE || first->weight > HEAVIEST) return NULL;
    Node *operands[3];
    for (size_t i = 0; i < first->count; i++) {
        Node *each[MOST_TERMS] = {first->args[i]};
        for (int64_t place = 1; place < z->terms; place++) each[place] = parts[place]->args[i];
        operands[i] = zipped(z, each);
        if (!operands[i]) return NULL;
    }
    return ir_remake(cx, first, operands, first->count);
}

int64_t match_words(Context *cx, Node *word, Node *lane, Node *wide, Node **elements) {
    if (word->op != OP_OR || element_of(word) != TYPE_I32) return 0;
    Zipper z = {cx, lane, wide, word->args[0]->op == OP_OR ? MOST_TERMS : 2};
    Node *parts[MOST_TERMS];
    for (int64_t place = z.terms; place-- > 0;) {
        Node *part = word;
        if (place) {
            part = ir_last(word);
            if (word->op != OP_OR || part->op != OP_SHL ||
                !is_integer_constant(part->args[1], place * WORD_BITS / z.terms))
                return 0;
            part = part->args[0];
            word = word->args[0];
        }
        if (part->op != OP_CAST || element_of(ir_last(part)) != (z.terms == 2 ? TYPE_U16 : TYPE_U8))
            return 0;
        parts[place] = ir_last(part);
    }
    *elements = ir_contains(cx, word, OP_REDUCE) ? NULL : zipped(&z, parts);
    return *elements ? z.terms : 0;
}

Node *continued_dot(Context *cx, Node *total, Node *term) {
    Node *dot = term->op == OP_BITCAST ? term->args[1] : term;
    if (dot->op < OP_DOT_I16 || dot->op > OP_DOT_BF16 || total->type != term->type ||
        (dot->op == OP_DOT_BF16) != (element_of(term) == TYPE_F32) ||
        dot->args[2]->op != OP_SPLAT || !is_integer_constant(dot->args[2]->args[0], 0))
        return NULL;
    Node *sum = IR(cx, dot->op, dot->args[0], dot->args[1], ir_bitcast(cx, TYPE_I32, total));
    return ir_bitcast(cx, element_of(term), sum);
}
