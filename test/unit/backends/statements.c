/* statements.c: loops, tasks, checks and memory, through every build. */
#include "test/unit/backends/rig.h"

#include <sys/mman.h>
#include <unistd.h>

TEST(tasks_capture_values_and_use_scratch) {
    build(read_program("tasks"));
    const tl_tensor *after =
        COMPARE(counting(TYPE_F32, 5), scalar_of(TYPE_F32, 2), scalar_of(TYPE_BOOL, 1));
    EXPECT_VALUES(&after[3], 1, -4, 3, -8, 5);
    EXPECT_VALUES(&after[4], 15);
    static const int64_t lengths[] = {0, 1, 64, 1003};
    for (size_t i = 0; i < COUNT_OF(lengths); i++)
        COMPARE(counting(TYPE_F32, lengths[i]), scalar_of(TYPE_F32, 0.5), scalar_of(TYPE_BOOL, 0));
}

TEST(loops_carry_values) {
    build(read_program("loops"));
    const tl_tensor *after =
        COMPARE(scalar_of(TYPE_I64, 10), scalar_of(TYPE_I64, 4), counting(TYPE_I64, 12));
    EXPECT_VALUES(&after[2], 55, 231, 0, 10, 46, 8, 100, 107, 100, 2e10, 0);
    after = COMPARE(scalar_of(TYPE_I64, -5), scalar_of(TYPE_I64, 1), counting(TYPE_I64, 12));
    EXPECT_VALUES(&after[2], 0, 123, -5, 0, 0, 8, -1, 8, 25, 1e10, 0, 0);
    COMPARE(scalar_of(TYPE_I64, 0), scalar_of(TYPE_I64, 1), counting(TYPE_I64, 12));
    COMPARE(scalar_of(TYPE_I64, 1), scalar_of(TYPE_I64, 9), counting(TYPE_I64, 12));
}

TEST(branches_carry_values_and_loops_stop) {
    build(read_program("control"));
    const tl_tensor *after =
        COMPARE(scalar_of(TYPE_I64, 27), counting(TYPE_I64, 2), tensor_of(TYPE_I64, 9));
    EXPECT_VALUES(&after[2], 111, 21, 28, 29, 30, 31, 24, 1);
    after = COMPARE(scalar_of(TYPE_I64, 1), counting(TYPE_I64, 0), tensor_of(TYPE_I64, 9));
    EXPECT_VALUES(&after[2], 0, 12, 1, 1, 1, 1, 9, -1);
}

TEST(temporaries_take_their_size_from_data) {
    build(read_program("temporaries"));
    tl_tensor sizes = counting(TYPE_I64, 4);
    int64_t *size = sizes.data;
    size[1] = 0;
    size[2] = 100;
    EXPECT_VALUES(&COMPARE(sizes, tensor_of(TYPE_I64, 4))[1], 210, 211, 212, 213);
    assert_in_range(tl_last_scratch_bytes(), 1608, 1700);
    size[2] = 1000;
    expect_failure("sizes.tl:7:1: error: too large", (tl_tensor[]){sizes, tensor_of(TYPE_I64, 4)});
    size[2] = INT64_MAX / 4;
    expect_error(TL_ERROR_MEMORY,
                 "sizes.tl:3:5: error: there is not enough memory for a tensor of shape "
                 "[2305843009213693951, 2]",
                 (tl_tensor[]){sizes, tensor_of(TYPE_I64, 4)});
}

#define PATH "a \"b\"\\ */ /* ?\?/ é.tl"

TEST(checks_name_their_place) {
    build(read_program("checks"));
    tl_tensor y = counting(TYPE_I64, 3);
    EXPECT_VALUES(&COMPARE(tensor_of(TYPE_I64, 3), y)[2], 1, 1, 1);
    expect_failure(PATH ":7:9: error: index 3 is outside 0..3", (tl_tensor[]){y, y});
    tl_tensor empty = tensor_of(TYPE_I64, 0);
    expect_failure(PATH ":4:5: error: 100%s \"empty\" ?\?/ \\", (tl_tensor[]){empty, empty});
    expect_failure(PATH ":3:3: error: axis 0 of 'y' has size 3, but N is 0, from axis 0 of 'x'",
                   (tl_tensor[]){empty, y});
}

TEST(any_name_will_do) {
    build(read_program("names"));
    const tl_tensor *after =
        COMPARE(counting(TYPE_F32, 2), counting(TYPE_F32, 1), scalar_of(TYPE_F32, 1),
                scalar_of(TYPE_F32, 0), scalar_of(TYPE_F32, 2));
    EXPECT_VALUES(&after[5], 31, 36);
}

TEST(constants_keep_their_bits) {
    build(read_program("constants"));
    const tl_tensor *after =
        COMPARE(tensor_of(TYPE_F32, 12), tensor_of(TYPE_F64, 6), tensor_of(TYPE_I64, 3),
                tensor_of(TYPE_U64, 1), tensor_of(TYPE_I32, 2), tensor_of(TYPE_F16, 2),
                tensor_of(TYPE_BF16, 1));
    EXPECT_VALUES(&after[4], INT32_MIN, INT32_MAX);
}

TEST(a_shared_graph_is_not_expanded) {
    enum { DEPTH = 200 };
    Text value = {.arena = &rig.cx->arena};
    for (int i = DEPTH; i > 0; i--) text_format(&value, "#%d=(add ", i);
    text_add(&value, "#0=(load f64 %x 0)");
    for (int i = 0; i < DEPTH; i++) text_format(&value, " #%d)", i);
    build(read_module(FORMAT("(function \"f\" (ref %%x (tensor f64 1)) (block (store %%x 0 %s)))",
                             text_string(&value))));
    EXPECT_VALUES(COMPARE(counting(TYPE_F64, 1)), ldexp(1, DEPTH));
}

/* Stores into %y: the 5 elements of %x as a whole vector, then its lanes moved about. */
static void add_lane_moves(Text *body, const char *element, int lanes) {
    const char *y = FORMAT("%%y_%s", element);
    text_format(body, "(let %%v (load (vector %d %s) %%x_%s 0 %%count))\n", lanes, element,
                element);
    text_format(body, "(store %s 1 %%v)\n", y);
    text_format(body, "(store %s 70 (shuffle %%v (splat %d (lane 1 %%v)) 2 %d 0 %d))\n", y, lanes,
                lanes, lanes - 1);
    text_format(body, "(store %s 75 (lanes (lane 4 %%v) (lane 0 %%v)))\n", y);
    text_format(body, "(store %s 78 %%v %%count)\n", y);
}

/* The inputs end where their pages do, so that a load of one lane too many is a crash. */
TEST(partial_vectors_touch_only_their_lanes) {
    enum { COUNT = 5, ROOM = 90 };
    size_t page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, page * 2 * TYPE_STRING, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(pages != MAP_FAILED);
    Text parameters = {.arena = &rig.cx->arena};
    Text body = {.arena = &rig.cx->arena};
    tl_tensor arguments[2 * TYPE_STRING];
    for (Element element = 0; element < TYPE_STRING; element++) {
        const char *name = element_name(element);
        text_format(&parameters, "(param %%x_%s (tensor %s %%count)) (ref %%y_%s (tensor %s %d))\n",
                    name, name, name, name, ROOM);
        add_lane_moves(&body, name, 64 / element_bytes(element));

        tl_tensor x = counting(element, COUNT);
        char *guard = pages + (2 * element + 1) * page;
        size_t bytes = COUNT * element_bytes(element);
        assert_int_equal(mprotect(guard, page, PROT_NONE), 0);
        x.data = memcpy(guard - bytes, x.data, bytes);
        arguments[2 * element] = x;
        arguments[2 * element + 1] = counting(element, ROOM);
    }
    build(read_module(FORMAT("(function \"f\" (size %%count) %s (block %s))",
                             text_string(&parameters), text_string(&body))));
    EXPECT_VALUES(&compare_builds(arguments)[2 * TYPE_F64 + 1], 1, 1, 2, 3, 4, 5, 0, 0, 0, 10);
    munmap(pages, page * 2 * TYPE_STRING);
}

TEST(what_no_emitter_spells_is_refused) {
    static const char *const bodies[][2] = {
        {"(let %b (max %a 1.0))", "take no floats"},
        {"(let %b (mod %a 3.0))", "take no floats"},
        {"(let %b (cast bf16 %a))", "no other narrow float"},
        {"(let %b (cast i32 (cast f16 %a)))", "only to and from f32"},
        {"(let %s (scratch (tensor f32 1) 0)) (reserve 4 0)", "before any scratch"},
        {"(reserve 4 0) (reserve 4 0)", "one reserve"},
        {"(if (lt %a 0.0) (block (reserve 4 0)) (block))", "at the top"},
        {"(reserve 4 0) (let %s (scratch (tensor f32 1) 0)) (let %n (extent 0 %s))",
         "only a parameter"},
        {"(tasks 1 (over %i 0 2) (block (tasks 1 (over %j 0 2) (block))))", "hold no tasks"},
        {"(if true (block (stop true)) (block))", "directly in the block of a for"},
        {"(call \"f\" (carry %p 0) (carry %q 0))", "one scalar at most"},
        {"(let %b (add \"a\" \"b\"))", "arithmetic needs"},
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        assert_null(
            try_module(FORMAT("(function \"f\" (param %%a f32) (block %s))", bodies[i][0])));
        const char *message = diagnostics();
        assert_contains(message, bodies[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(tasks_capture_values_and_use_scratch),
        RIG_TEST(loops_carry_values),
        RIG_TEST(branches_carry_values_and_loops_stop),
        RIG_TEST(temporaries_take_their_size_from_data),
        RIG_TEST(checks_name_their_place),
        RIG_TEST(any_name_will_do),
        RIG_TEST(constants_keep_their_bits),
        RIG_TEST(a_shared_graph_is_not_expanded),
        RIG_TEST(partial_vectors_touch_only_their_lanes),
        RIG_TEST(what_no_emitter_spells_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
