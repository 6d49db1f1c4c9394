#include "support.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>

enum { COSTLY = 1000000, MAX_COUNT = 1000 };

typedef struct {
    tl_task task;
    int64_t count, cost;
    int32_t max_threads;
    int64_t workers;
    int visits[MAX_COUNT];
    atomic_int chunks, arrived;
} Loop;

static Loop *loop_of(const void *captures) { return *(Loop *const *)captures; }

static int body(tl_frame *frame) {
    Loop *loop = tl_frame_data(frame, 0);
    loop->workers = tl_frame_workers(frame);
    if (!tl_frame_scratch(frame, 0, sizeof(int64_t))) return 1;
    return tl_frame_parallel(frame, loop->task, &loop, loop->count, loop->cost);
}

static int run(Loop *loop) {
    const tl_parameter parameter = {"loop", {TL_UINT, 8, 1}, TL_INPUT, 0};
    const tl_signature signature = {"f", "f.tl:1:1", &parameter, 1, loop->max_threads};
    return tl_call(&signature, body, (void *[]){loop});
}

/* Counts in its scratch, so that sharing it with another worker would show. */
static int visit(tl_frame *frame, const void *captures, int64_t begin, int64_t end, void *scratch) {
    (void)frame;
    Loop *loop = loop_of(captures);
    volatile int64_t *index = scratch;
    loop->chunks++;
    for (*index = begin; *index < end; ++*index) loop->visits[*index]++;
    return 0;
}

static bool visits_each_once(int64_t count, int64_t cost) {
    Loop loop = {.task = visit, .count = count, .cost = cost};
    bool right = run(&loop) == TL_OK;
    for (int i = 0; i < MAX_COUNT; i++) right = right && loop.visits[i] == (i < count);
    return right;
}

/* Ends only if every iteration runs at the same time. */
static int meet(tl_frame *frame, const void *captures, int64_t begin, int64_t end, void *scratch) {
    (void)frame;
    (void)end;
    Loop *loop = loop_of(captures);
    volatile int64_t *own = scratch;
    *own = begin;
    for (loop->arrived++; loop->arrived < loop->count;) sched_yield();
    return *own != begin;
}

static int gather_threads(int count) {
    tl_set_threads(count);
    return run(&(Loop){.task = meet, .count = count, .cost = COSTLY});
}

TEST(a_small_loop_starts_no_thread) {
    tl_set_threads(4);
    int threads_before = count_entries("/proc/self/task");
    Loop loop = {.task = visit, .count = 100, .cost = 10};
    assert_ok(run(&loop));
    assert_int_equal(loop.chunks, 1);
    assert_int_equal(count_entries("/proc/self/task"), threads_before);
}

TEST(every_iteration_runs_once) {
    const int64_t counts[] = {-1, 0, 1, 2, 3, 7, 64, MAX_COUNT};
    const int64_t costs[] = {0, 50, 5000, INT64_MAX};
    for (int threads = 1; threads <= 9; threads++) {
        tl_set_threads(threads);
        for (size_t i = 0; i < COUNT(counts) * COUNT(costs); i++)
            assert_true(visits_each_once(counts[i / COUNT(costs)], costs[i % COUNT(costs)]));
    }
}

TEST(all_workers_take_part_awake_or_asleep) {
    for (int round = 0; round < 20; round++) {
        assert_ok(gather_threads(2 + round % 7));
        if (round % 2) usleep(5000);
    }
}

TEST(a_kernel_may_limit_its_threads) {
    tl_set_threads(4);
    Loop loop = {.task = visit, .count = 100, .cost = COSTLY, .max_threads = 1};
    assert_ok(run(&loop));
    assert_true(loop.workers == 1 && loop.chunks == 1);
    loop.max_threads = 16;
    assert_ok(run(&loop));
    assert_int_equal(loop.workers, 4);
}

/* Iteration 1 fails last, after 2 and 3 have. */
static int fail_late(tl_frame *frame, const void *captures, int64_t begin, int64_t end,
                     void *scratch) {
    meet(frame, captures, begin, end, scratch);
    if (begin == 1) usleep(2000);
    return begin ? tl_frame_fail(frame, TL_ERROR_CHECK, "f.tl:2:3", "row {}", &begin) : 0;
}

TEST(the_earliest_iteration_to_fail_is_reported) {
    tl_set_threads(4);
    for (int round = 0; round < 10; round++)
        assert_fails(run(&(Loop){.task = fail_late, .count = 4, .cost = COSTLY}), TL_ERROR_CHECK,
                     "f.tl:2:3: error: row 1");
    assert_ok(gather_threads(4));
}

static void *call_repeatedly(void *mistakes) {
    for (int i = 0; i < 500; i++) *(atomic_int *)mistakes += !visits_each_once(i, COSTLY);
    return NULL;
}

TEST(callers_may_be_concurrent) {
    tl_set_threads(3);
    pthread_t callers[4];
    atomic_int mistakes = 0;
    for (size_t i = 0; i < COUNT(callers); i++)
        assert_int_equal(pthread_create(&callers[i], NULL, call_repeatedly, &mistakes), 0);
    for (int i = 0; i < 500; i++) tl_release_scratch();
    for (size_t i = 0; i < COUNT(callers); i++) pthread_join(callers[i], NULL);
    assert_int_equal(mistakes, 0);
}

static int call_again(tl_frame *frame, const void *captures, int64_t begin, int64_t end,
                      void *scratch) {
    return meet(frame, captures, begin, end, scratch) || !visits_each_once(100, COSTLY);
}

TEST(a_task_may_call_a_kernel) {
    tl_set_threads(3);
    assert_ok(run(&(Loop){.task = call_again, .count = 3, .cost = COSTLY}));
}

TEST(a_forked_child_gets_workers_of_its_own) {
#ifdef __SANITIZE_THREAD__
    skip(); /* ThreadSanitizer cannot start threads after such a fork */
#endif
    assert_ok(gather_threads(4));
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        exit(gather_threads(4));
    }
    int outcome = -1;
    assert_int_equal(waitpid(child, &outcome, 0), child);
    assert_int_equal(outcome, 0);
    assert_ok(gather_threads(4));
}

static void run_backwards(void *asked, void (*work)(void *, int), void *job, int count) {
    *(int *)asked = count;
    while (count-- > 0) work(job, count);
}

static int fail_from_100(tl_frame *frame, const void *captures, int64_t begin, int64_t end,
                         void *scratch) {
    (void)captures;
    (void)scratch;
    int64_t row = begin < 100 ? 100 : begin;
    return row < end ? tl_frame_fail(frame, TL_ERROR_CHECK, "f.tl:2:3", "row {}", &row) : 0;
}

TEST(a_failure_lets_earlier_iterations_run) {
    static int asked;
    tl_set_threads(0);
    tl_set_thread_pool(&(tl_thread_pool){run_backwards, &asked, 100});
    assert_true(visits_each_once(MAX_COUNT, COSTLY));
    assert_fails(run(&(Loop){.task = fail_from_100, .count = MAX_COUNT, .cost = COSTLY}),
                 TL_ERROR_CHECK, "f.tl:2:3: error: row 100");
    tl_set_thread_pool(NULL);
}

TEST(the_host_may_supply_the_threads) {
    static int asked;
    tl_set_threads(0);
    int usual = tl_threads();
    tl_set_thread_pool(&(tl_thread_pool){run_backwards, &asked, 5});
    assert_true(visits_each_once(MAX_COUNT, COSTLY));
    assert_int_equal(asked, 5);
    tl_set_threads(9);
    assert_int_equal(tl_threads(), 5);
    tl_set_threads(0);
    tl_set_thread_pool(NULL);
    assert_int_equal(tl_threads(), usual);
}

int main(void) {
    alarm(300); /* turns a deadlock into a failure */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_loop_starts_no_thread),
        cmocka_unit_test(every_iteration_runs_once),
        cmocka_unit_test(all_workers_take_part_awake_or_asleep),
        cmocka_unit_test(a_kernel_may_limit_its_threads),
        cmocka_unit_test(the_earliest_iteration_to_fail_is_reported),
        cmocka_unit_test(callers_may_be_concurrent),
        cmocka_unit_test(a_task_may_call_a_kernel),
        cmocka_unit_test(a_forked_child_gets_workers_of_its_own),
        cmocka_unit_test(a_failure_lets_earlier_iterations_run),
        cmocka_unit_test(the_host_may_supply_the_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
