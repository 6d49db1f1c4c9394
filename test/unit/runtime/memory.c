#include "support.h"

#include <malloc.h>
#include <pthread.h>

static const tl_signature no_parameters = {"f", "f.tl:1:1", NULL, 0, 0};
static int64_t shared_bytes, worker_bytes;
static char *outer_scratch, *inner_scratch;

static int plan(tl_frame *frame) {
    inner_scratch = tl_frame_scratch(frame, shared_bytes, worker_bytes);
    if (inner_scratch) memset(inner_scratch, 'i', (size_t)shared_bytes);
    return !inner_scratch;
}

static int call_with_scratch(int64_t shared, int64_t per_worker) {
    shared_bytes = shared;
    worker_bytes = per_worker;
    return tl_call(&no_parameters, plan, NULL);
}

TEST(scratch_is_aligned_counted_and_kept) {
    tl_set_threads(3);
    assert_ok(call_with_scratch(1000, 65));
    assert_int_equal(tl_last_scratch_bytes(), 1024 + 3 * 128);
    assert_int_equal((uintptr_t)inner_scratch % 64, 0);
    char *first = inner_scratch;
    assert_ok(call_with_scratch(10, 0));
    assert_ptr_equal(inner_scratch, first);
    assert_int_equal(first[999], 'i');
    assert_ok(call_with_scratch(0, 0));
    assert_int_equal(tl_last_scratch_bytes(), 0);
}

TEST(impossible_scratch_is_an_error) {
    assert_fails(call_with_scratch(-64, 0), TL_ERROR_MEMORY, "f.tl:1:1: error: 'f' needs");
    assert_fails(call_with_scratch(INT64_MAX, 0), TL_ERROR_MEMORY, "too large");
    assert_fails(call_with_scratch(0, INT64_MAX / 2), TL_ERROR_MEMORY, "too large");
}

static int nest(tl_frame *frame) {
    outer_scratch = tl_frame_scratch(frame, 64, 0);
    if (!outer_scratch) return 1;
    *outer_scratch = 'o';
    return call_with_scratch(4096, 0);
}

TEST(a_nested_call_has_scratch_of_its_own) {
    assert_ok(tl_call(&no_parameters, nest, NULL));
    char *outer = outer_scratch, *inner = inner_scratch;
    assert_int_equal(*outer, 'o');
    assert_int_equal(tl_last_scratch_bytes(), 64);
    assert_ok(tl_call(&no_parameters, nest, NULL));
    assert_true(outer_scratch == outer && inner_scratch == inner);
}

enum { LARGE = 8 << 20 };

static size_t bytes_in_use(void) { return mallinfo2().uordblks + mallinfo2().hblkhd; }

static void *use_large_scratch(void *status) {
    *(int *)status = call_with_scratch(LARGE, 0);
    return NULL;
}

TEST(scratch_goes_on_request_and_with_its_thread) {
    size_t before = bytes_in_use();
    assert_ok(call_with_scratch(LARGE, 0));
    if (bytes_in_use() == before) skip(); /* a sanitizer has replaced malloc */
    tl_release_scratch();
    assert_true(bytes_in_use() < before + LARGE / 2);

    pthread_t thread;
    int status = -1;
    assert_int_equal(pthread_create(&thread, NULL, use_large_scratch, &status), 0);
    pthread_join(thread, NULL);
    assert_ok(status);
    assert_true(bytes_in_use() < before + LARGE / 2);
}

typedef struct {
    int allowed, live;
} Budget;

static void *allocate(void *context, size_t size, size_t alignment) {
    Budget *budget = context;
    if (budget->allowed-- <= 0) return NULL;
    budget->live++;
    return aligned_alloc(alignment, size);
}

static void release(void *context, void *memory) {
    ((Budget *)context)->live--;
    free(memory);
}

static int allocate_all(tl_frame *frame) {
    return !tl_frame_result(frame, 1, LIST(5)) || !tl_frame_scratch(frame, 100, 0);
}

TEST(a_host_allocator_gets_everything_back) {
    const tl_parameter parameters[] = {{"x", F32, TL_INPUT, 1}, {"y", F32, TL_RESULT, 1}};
    const tl_signature signature = {"f", "f.tl:1:1", parameters, 2, 0};
    const char *failures[] = {"'x' of 'f' needs a copy of 8 bytes: out of memory",
                              "'y' of 'f' would have shape [5]: out of memory",
                              "'f' needs 128 bytes for temporaries: out of memory"};
    tl_tensor x = f32_view(FLOATS(1, 2, 3), 1, LIST(2), LIST(2)), y = {0};
    void *arguments[] = {&x, &y};
    static Budget budget;
    tl_set_allocator(&(tl_allocator){allocate, release, &budget});
    for (int allowed = 0; allowed < 3; allowed++) {
        budget.allowed = allowed;
        assert_fails(tl_call(&signature, allocate_all, arguments), TL_ERROR_MEMORY,
                     failures[allowed]);
        assert_int_equal(budget.live, 0);
    }
    budget.allowed = 3;
    assert_ok(tl_call(&signature, allocate_all, arguments));
    tl_set_allocator(NULL);
    assert_int_equal(budget.live, 1);
    tl_free(&y);
    assert_int_equal(budget.live, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scratch_is_aligned_counted_and_kept),
        cmocka_unit_test(impossible_scratch_is_an_error),
        cmocka_unit_test(a_nested_call_has_scratch_of_its_own),
        cmocka_unit_test(scratch_goes_on_request_and_with_its_thread),
        cmocka_unit_test(a_host_allocator_gets_everything_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
