/* operators.c: the operators on values, with promotion and broadcasting made explicit. */
#include "lang/checker.h"
#include "lang/host.h"

static const char *symbol_of(Op op) {
    static const char *const symbols[OP_COUNT] = {
        [OP_ADD] = "+",  [OP_SUB] = "-",  [OP_MUL] = "*", [OP_DIV] = "/",        [OP_MOD] = "%",
        [OP_POW] = "**", [OP_AND] = "&",  [OP_OR] = "|",  [OP_XOR] = "^",        [OP_NOT] = "~",
        [OP_SHL] = "<<", [OP_SHR] = ">>", [OP_EQ] = "==", [OP_NE] = "!=",        [OP_LT] = "<",
        [OP_LE] = "<=",  [OP_GT] = ">",   [OP_GE] = ">=", [OP_SELECT] = "where",
    };
    return symbols[op] ? symbols[op] : op_info(op)->spelling;
}

static bool is_comparison(Op op) { return op >= OP_EQ && op <= OP_GE; }
static bool is_bitwise(Op op) { return op >= OP_AND && op <= OP_NOT; }
static bool needs_integers(Op op) { return is_bitwise(op) || op == OP_SHL || op == OP_SHR; }

/* `given` are the operands as the user knows them, for messages. */
static Node *broadcast_and_apply(Checker *c, Op op, Node **operands, const Value *given,
                                 size_t count) {
    Shape shape = {0};
    Text what = {.arena = &c->cx->arena};
    for (size_t i = 0; i < count; i++) shape = common_shape(c, shape, shape_of(operands[i]));
    for (size_t i = 0; i < count && shape.rank; i++) {
        if (!i) text_format(&what, "cannot apply '%s' to ", symbol_of(op));
        text_format(&what, "%s%s", i ? " and " : "", describe_value(c, given[i]));
    }
    for (size_t i = 0; i < count && shape.rank; i++)
        operands[i] = broadcast_shape(c, operands[i], shape, text_string(&what));
    return ir_make(c->cx, (Head){.op = op}, operands, count);
}

static Value apply_in(Checker *c, Op op, Element element, Value a, Value b) {
    Node *operands[2];
    operands[0] = to_element(c, a, element);
    operands[1] = to_element(c, b, element);
    return data_value(broadcast_and_apply(c, op, operands, (Value[]){a, b}, 2));
}

Value apply_float(Checker *c, Op op, Value a, Value b) {
    bool is_binary = op == OP_POW || op == OP_ATAN2;
    if (!is_binary) b = a;
    if (a.kind == VALUE_LITERAL && b.kind == VALUE_LITERAL) {
        Scalar operands[] = {{.f = a.literal.real}, {.f = b.literal.real}};
        return float_literal(scalar_apply(op, TYPE_F64, operands).f);
    }
    Element element = common_float(c, a, b);
    if (is_binary) return apply_in(c, op, element, a, b);
    return data_value(IR(c->cx, op, to_element(c, a, element)));
}

enum { MAX_MULTIPLIED_EXPONENT = 4 };

static Value multiply_out(Checker *c, Value base, int64_t exponent) {
    if (exponent == 1) return base;
    Value half = multiply_out(c, base, exponent / 2);
    Value square = apply_binary(c, OP_MUL, half, half);
    return exponent % 2 ? apply_binary(c, OP_MUL, square, base) : square;
}

/* As in NumPy, an integer has no negative power. */
static void require_natural(Checker *c, Node *exponent) {
    Context *cx = c->cx;
    if (!element_is_signed(element_of(exponent))) return;
    Nodes indices = fresh_indices(c, shape_of(exponent));
    Node *least = ir_cast(cx, TYPE_I64, element_at(c, exponent, indices.items, "exponent"));
    if (indices.count) least = ir_reduce(cx, OP_MIN, indices.items, indices.count, least);
    require_le(c, ir_index(cx, 0), least,
               (Complaint){"an integer cannot have the negative power {}; make the base a float",
                           .values = {least}, .is_per_element = true});
}

/* The product of base ** 2 ** i, for each bit i that the exponent has. */
static Node *power_by_squaring(Context *cx, Node *base, Node *exponent, size_t bits) {
    Element element = element_of(base);
    Node *zero = ir_number(cx, element, 0);
    Node *one = ir_number(cx, element, 1);
    if (is_integer_constant(base, 2)) return IR(cx, OP_SHL, one, exponent);
    Node *power = one;
    for (size_t bit = 0; bit < bits; bit++) {
        Node *shifted = IR(cx, OP_SHR, exponent, ir_number(cx, element, (double)bit));
        Node *is_clear = IR(cx, OP_EQ, IR(cx, OP_AND, shifted, one), zero);
        power = IR(cx, OP_MUL, power, IR(cx, OP_SELECT, is_clear, one, base));
        base = IR(cx, OP_MUL, base, base);
    }
    return power;
}

static Value apply_integer_power(Checker *c, Value a, Value b, Element element) {
    Node *base = to_element(c, a, element);
    Node *exponent = to_element(c, b, element);
    if (exponent->op == OP_CONSTANT && exponent->value.i > 0)
        return multiply_out(c, data_value(base), exponent->value.i);
    if (is_integer_constant(exponent, 0))
        return data_value(broadcast_shape(c, ir_number(c->cx, element, 1), shape_of(base), "**"));
    require_natural(c, exponent);
    const char *what =
        FORMAT(c, "cannot apply '**' to %s and %s", describe_value(c, a), describe_value(c, b));
    Shape shape = common_shape(c, shape_of(base), shape_of(exponent));
    Nodes indices = fresh_indices(c, shape);
    if (is_tensor(base)) base = broadcast_shape(c, base, shape, what);
    if (is_tensor(exponent)) exponent = broadcast_shape(c, exponent, shape, what);
    base = element_at(c, base, indices.items, "base");
    exponent = element_at(c, exponent, indices.items, "exponent");
    Element written = b.kind == VALUE_DATA ? element_of(b.node) : element;
    Node *power = power_by_squaring(c->cx, base, exponent, 8 * element_bytes(written));
    return data_value(shape.rank ? ir_map(c->cx, indices.items, indices.count, power) : power);
}

static Value apply_power(Checker *c, Value a, Value b) {
    Element element = common_element(c, a, b);
    if (!element_is_float(element)) return apply_integer_power(c, a, b, element);
    Node *exponent = to_element(c, b, element);
    for (int64_t n = 1; exponent->op == OP_CONSTANT && n <= MAX_MULTIPLIED_EXPONENT; n++)
        if (exponent->value.f == (double)n)
            return multiply_out(c, data_value(to_element(c, a, element)), n);
    return apply_float(c, OP_POW, a, b);
}

/* Operands that depend on an open index cannot be variables, so the sum is written out. */
static Node *product_by_elements(Checker *c, Node *left, Node *right) {
    Context *cx = c->cx;
    Shape shape = shape_of(left);
    Node *k = ir_index_variable(cx, "k", shape.sizes[--shape.rank]);
    size_t from_left = shape.rank;
    size_t batch = rank_of(right) > 2 ? rank_of(right) - 2 : 0;
    for (size_t axis = 0; !from_left && axis < batch; axis++)
        shape_add(c, &shape, size_of(right, axis));
    if (rank_of(right) > 1) shape_add(c, &shape, size_of(right, rank_of(right) - 1));
    Nodes indices = fresh_indices(c, shape);
    Nodes in_left = {0};
    nodes_append(cx, &in_left, indices.items, from_left);
    nodes_push(cx, &in_left, k);
    Nodes in_right = {0};
    nodes_append(cx, &in_right, indices.items, batch);
    nodes_push(cx, &in_right, k);
    if (rank_of(right) > 1) nodes_push(cx, &in_right, indices.items[indices.count - 1]);
    Node *factor = element_at(c, left, in_left.items, "left");
    Node *term = IR(cx, OP_MUL, factor, element_at(c, right, in_right.items, "right"));
    Node *total = ir_reduce(cx, OP_ADD, &k, 1, term);
    return shape.rank ? ir_map(cx, indices.items, indices.count, total) : total;
}

static Shape with_batch(Checker *c, Shape batch, Shape matrix) {
    shape_add(c, &batch, matrix.sizes[matrix.rank - 2]);
    shape_add(c, &batch, matrix.sizes[matrix.rank - 1]);
    return batch;
}

static Value apply_matmul(Checker *c, Value a, Value b) {
    const char *what =
        FORMAT(c, "cannot multiply %s by %s", describe_value(c, a), describe_value(c, b));
    Element element = common_element(c, a, b);
    Node *left = to_element(c, a, element);
    Node *right = to_element(c, b, element);
    Shape l = shape_of(left);
    Shape r = shape_of(right);
    if (!l.rank || !r.rank) reject(c, "%s: '@' needs two tensors; scale with '*'", what);
    r.sizes[r.rank == 1 ? 0 : r.rank - 2] = l.sizes[l.rank - 1];
    right = fit_shape(c, right, r, what);
    if (l.rank > 1 && r.rank > 1) {
        Shape left_batch = l;
        Shape right_batch = r;
        left_batch.rank -= 2;
        right_batch.rank -= 2;
        Shape batch = common_shape(c, left_batch, right_batch);
        left = broadcast_shape(c, left, with_batch(c, batch, l), what);
        right = broadcast_shape(c, right, with_batch(c, batch, r), what);
    }
    if (depends_on_indices(c, left) || depends_on_indices(c, right))
        return data_value(product_by_elements(c, left, right));
    return data_value(IR(c->cx, OP_MATMUL, left, right));
}

static Value compare_types(Checker *c, Op op, Value a, Value b) {
    if (a.kind != b.kind || (op != OP_EQ && op != OP_NE))
        reject(c, "cannot apply '%s' to %s and %s", symbol_of(op), describe_value(c, a),
               describe_value(c, b));
    return data_value(ir_number(c->cx, TYPE_BOOL, (a.node == b.node) == (op == OP_EQ)));
}

Value apply_binary(Checker *c, Op op, Value a, Value b) {
    if (a.kind == VALUE_TYPE || b.kind == VALUE_TYPE) return compare_types(c, op, a, b);
    if (is_string(a) || is_string(b)) return apply_to_strings(c, op, a, b);
    if (op == OP_MATMUL) return apply_matmul(c, a, b);
    if (a.kind == VALUE_LITERAL && b.kind == VALUE_LITERAL) {
        if (!is_comparison(op)) return literal_value(literal_apply(c, op, a.literal, b.literal));
        return data_value(ir_number(c->cx, TYPE_BOOL, literal_compare(op, a.literal, b.literal)));
    }
    if (op == OP_POW) return apply_power(c, a, b);
    bool stays_bool =
        is_bool(c, a) && is_bool(c, b) && (is_bitwise(op) || op == OP_EQ || op == OP_NE);
    Element element = stays_bool ? TYPE_BOOL : common_element(c, a, b);
    if (needs_integers(op) && element_is_float(element))
        reject(c, "'%s' needs integers, not %s and %s%s", symbol_of(op), describe_value(c, a),
               describe_value(c, b), op == OP_XOR ? "; a power reads x ** 2" : "");
    if (op == OP_DIV && !element_is_float(element) && a.kind == VALUE_LITERAL &&
        a.literal.integer == 1)
        warn_once(c, "this divides integers, so it is almost always 0; write 1.0 for a fraction");
    return apply_in(c, op, element, a, b);
}

Value apply_unary(Checker *c, Op op, Value a) {
    if (a.kind == VALUE_LITERAL) return literal_value(literal_apply(c, op, a.literal, a.literal));
    Element element = op == OP_NOT && is_bool(c, a) ? TYPE_BOOL : common_element(c, a, a);
    if (op == OP_NOT && element_is_float(element))
        reject(c, "'~' needs an integer, not %s", describe_value(c, a));
    return data_value(IR(c->cx, op, to_element(c, a, element)));
}

Value apply_select(Checker *c, Node *condition, Value a, Value b) {
    Element element = is_bool(c, a) && is_bool(c, b) ? TYPE_BOOL : common_element(c, a, b);
    Node *operands[3] = {condition};
    operands[1] = to_element(c, a, element);
    operands[2] = to_element(c, b, element);
    Value given[] = {data_value(condition), a, b};
    return data_value(broadcast_and_apply(c, OP_SELECT, operands, given, 3));
}
