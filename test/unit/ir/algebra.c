/* The algebra against arithmetic: random indices are evaluated at every point of a small space. */
#include "compiler/ir/algebra.h"
#include "compiler/ir/sx.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum { SIZE, START, WITHIN, FREE, VARIABLES };

/* A size N, a span m of 0..N by 4, an index within that span, and an unconstrained integer. */
typedef struct {
    Context *cx;
    Node *variables[VARIABLES];
    int64_t values[VARIABLES];
    uint64_t random;
} Space;

static int open_space(void **state) {
    Context *cx = context_new();
    Space *s = arena_alloc(&cx->arena, sizeof *s);
    s->cx = cx;
    s->variables[SIZE] = ir_size_variable(cx, "N");
    Node *zero = ir_index(cx, 0);
    s->variables[START] = ir_loop_variable(cx, "m", zero, s->variables[SIZE], ir_index(cx, 4));
    s->variables[WITHIN] = ir_index_variable(cx, "i", ir_span_length(cx, s->variables[START]));
    s->variables[FREE] = ir_variable(cx, "x", type_scalar(cx, TYPE_I64));
    *state = s;
    return 0;
}

static int close_space(void **state) {
    context_free(((Space *)*state)->cx);
    return 0;
}

static uint64_t random_below(Space *s, uint64_t limit) {
    s->random = s->random * 6364136223846793005U + 1442695040888963407U;
    return (s->random >> 33) % limit;
}

static Node *random_index(Space *s, int depth) {
    static const Op ops[] = {OP_ADD, OP_ADD, OP_SUB, OP_MUL, OP_DIV, OP_MOD, OP_MIN, OP_MAX};
    if (depth == 0 || random_below(s, 5) == 0)
        return random_below(s, 2) ? s->variables[random_below(s, VARIABLES)]
                                  : ir_index(s->cx, (int64_t)random_below(s, 11) - 2);
    Node *left = random_index(s, depth - 1);
    Node *right = random_index(s, depth - 1);
    return IR(s->cx, ops[random_below(s, COUNT_OF(ops))], left, right);
}

static int64_t value_of(const Space *s, const Node *index) {
    for (int i = 0; i < VARIABLES; i++)
        if (index == s->variables[i]) return s->values[i];
    if (index->op == OP_CONSTANT) return index->value.i;
    if (index->op == OP_CAST) return value_of(s, index->args[1]); /* a seal keeps the bits */
    Scalar operands[] = {{.i = value_of(s, index->args[0])}, {.i = value_of(s, index->args[1])}};
    return scalar_apply(index->op, TYPE_I64, operands).i;
}

static void assert_never_above(Space *s, Node *low, Node *high) {
    int64_t *v = s->values;
    for (v[SIZE] = 0; v[SIZE] <= 10; v[SIZE]++)
        for (v[START] = 0; v[START] < v[SIZE]; v[START] += 4)
            for (v[WITHIN] = 0; v[WITHIN] < 4 && v[START] + v[WITHIN] < v[SIZE]; v[WITHIN]++)
                for (v[FREE] = -5; v[FREE] <= 5; v[FREE] += 2)
                    if (value_of(s, low) > value_of(s, high))
                        fail_msg("%s > %s", sx_string(s->cx, low), sx_string(s->cx, high));
}

static void canonical_form_keeps_the_value(void **state) {
    Space *s = *state;
    for (int turn = 0; turn < 3000; turn++) {
        Node *index = random_index(s, 4);
        Node *canonical = index_simplify(s->cx, index);
        assert_never_above(s, index, canonical);
        assert_never_above(s, canonical, index);
        assert_ptr_equal(index_simplify(s->cx, canonical), canonical);
    }
}

static void what_is_proved_is_true(void **state) {
    Space *s = *state;
    int proved = 0;
    for (int turn = 0; turn < 6000; turn++) {
        Node *a = random_index(s, 3);
        Node *b = random_index(s, 3);
        if (!index_proves_le(s->cx, a, b)) continue;
        assert_never_above(s, a, b);
        proved++;
    }
    assert_true(proved > 600);
}

static void bounds_hold(void **state) {
    Space *s = *state;
    Nodes loops = {.items = &s->variables[START], .count = 2};
    int bounded = 0;
    for (int turn = 0; turn < 3000; turn++) {
        Node *index = random_index(s, 3);
        Node *lower = index_lower_bound(s->cx, index, loops);
        Node *upper = index_upper_bound(s->cx, index, loops);
        if (lower) assert_never_above(s, lower, index);
        if (upper) assert_never_above(s, index, upper);
        bounded += lower && upper;
    }
    assert_true(bounded > 1500);
}

static void spans_stay_in_range(void **state) {
    Space *s = *state;
    Context *cx = s->cx;
    Node *size = s->variables[SIZE];
    Node *position = index_add(cx, s->variables[START], s->variables[WITHIN]);
    assert_true(index_proves_lt(cx, position, size));
    assert_false(index_proves_lt(cx, index_offset(cx, position, 1), size));
    assert_true(index_is_multiple(cx, s->variables[START], 4));
    assert_false(index_is_multiple(cx, position, 2));
    assert_ptr_equal(index_mod(cx, s->variables[START], ir_index(cx, 2)), ir_index(cx, 0));
}

static void flattened_indices_come_apart_again(void **state) {
    Context *cx = ((Space *)*state)->cx;
    Node *heads = ir_size_variable(cx, "H");
    Node *width = ir_size_variable(cx, "D");
    Node *h = ir_index_variable(cx, "h", heads);
    Node *d = ir_index_variable(cx, "d", width);
    Node *flat = index_add(cx, index_mul(cx, h, width), d);
    assert_true(index_proves_lt(cx, flat, index_mul(cx, heads, width)));
    assert_ptr_equal(index_div(cx, flat, width), h);
    assert_ptr_equal(index_mod(cx, flat, width), d);
    assert_ptr_equal(index_stride(cx, flat, h), width);
    assert_null(index_stride(cx, index_mul(cx, h, h), h));
    assert_string_equal(ir_describe(cx, index_offset(cx, flat, -1)), "D * h + d - 1");
}

static void huge_constants_prove_nothing_false(void **state) {
    Context *cx = ((Space *)*state)->cx;
    Node *size = ir_size_variable(cx, "N");
    Node *limited = index_min(cx, size, ir_index(cx, INT64_C(1) << 60));
    assert_false(index_proves_le(cx, index_div(cx, limited, ir_index(cx, 16)), ir_index(cx, 5)));
    assert_false(index_proves_le(cx, index_scale(cx, limited, 16), ir_index(cx, 5)));
    assert_false(index_proves_le(cx, ir_index(cx, INT64_MAX), index_offset(cx, size, -INT64_MAX)));
    assert_true(index_proves_le(cx, limited, size));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(canonical_form_keeps_the_value),
        cmocka_unit_test(what_is_proved_is_true),
        cmocka_unit_test(bounds_hold),
        cmocka_unit_test(huge_constants_prove_nothing_false),
        cmocka_unit_test(spans_stay_in_range),
        cmocka_unit_test(flattened_indices_come_apart_again),
    };
    return cmocka_run_group_tests(tests, open_space, close_space);
}
