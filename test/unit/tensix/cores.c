/* Between cores: semaphores, multicast and remote L1, used well and then badly. */
#include "test/unit/tensix/rig.h"

#define ROW_OF_THREE "[[0, 0, 2, 0]]"
#define READ_A "noc_async_read_tile(0, a, page); noc_async_read_barrier();"
#define RESERVE "cb_reserve_back(out, 1); const uint32_t page = get_write_ptr(out);"
#define SIGNAL(x, semaphore) \
    "noc_semaphore_inc(ON(" #x ", " #semaphore "), 1); noc_async_atomic_barrier();"

static const char writer[] =
    "cb_wait_front(out, 1); noc_async_write_tile(me, y, get_read_ptr(out));"
    "noc_async_write_barrier(); cb_pop_front(out, 1);";

static void assert_all_get_a(void **state, Rig rig) {
    static float y[3 * TILE];
    rig.outputs = 3;
    rig.cores = ROW_OF_THREE;
    rig.writer = either(rig.writer, writer);
    fill_inputs(&rig);
    assert_ok(run_rig(*state, &rig, y));
    for (int i = 0; i < 3 * TILE; i++) assert_element(y, i / TILE, i % TILE, rig.a[i % TILE]);
}

static void multicasts(void **state) {
    static const char reader[] =
        RESERVE "if (me == 0) {" READ_A
                "  noc_semaphore_wait(WORD(ready), 2); noc_semaphore_set(WORD(ready), 0);"
                "  noc_async_write_multicast(page, SPAN(1, 2, page), 4096, 2, true);"
                "  noc_semaphore_set_multicast(one, SPAN(1, 2, flag), 2);"
                "  cb_push_back(out, 1); noc_async_writes_flushed();"
                "} else {"
                "  noc_semaphore_set(WORD(flag), INVALID);" SIGNAL(
                    0, ready) "  noc_semaphore_wait(WORD(flag), VALID); cb_push_back(out, 1); }";
    assert_all_get_a(state, (Rig){.reader = reader});
    assert_all_get_a(state, (Rig){.reader = reader, .old = true, .chip = "blackhole", .seed = 7});
}

static void loops_back_on_the_writers_noc(void **state) {
    assert_all_get_a(
        state,
        (Rig){.reader = "",
              .writer = RESERVE SIGNAL(
                  1,
                  ready) "if (me == 1) { const uint32_t own = get_write_ptr(a_in);"
                         "  noc_async_read_tile(0, a, own); noc_async_read_barrier();"
                         "  noc_semaphore_wait_min(WORD(ready), 3);"
                         "  noc_async_write_multicast_loopback_src(own, SPAN(2, 0, page), 4096, 3);"
                         "  noc_semaphore_set_multicast_loopback_src(one, SPAN(2, 0, flag), 3); }"
                         "noc_semaphore_wait(WORD(flag), 1);"
                         "noc_async_write_tile(me, y, page); noc_async_write_barrier();"});
}

/* Core 0 writes to core 1, with an increment behind the data; core 2 reads from core 1. */
static void writes_and_reads_remote_l1(void **state) {
    assert_all_get_a(
        state,
        (Rig){
            .reader = RESERVE
            "if (me == 0) {" READ_A "noc_semaphore_wait(WORD(ready), 1);"
            "  noc_async_write(page, ON(1, page), 4096);" SIGNAL(
                1,
                flag) "  noc_async_write_barrier(); }"
                      "if (me == 1) {" SIGNAL(0, ready) "noc_semaphore_wait(WORD(flag), 1);" SIGNAL(
                          2, flag) "}"
                                   "if (me == 2) { noc_semaphore_wait(WORD(flag), 1);"
                                   "  noc_async_read(ON(1, page), page, 4096); "
                                   "noc_async_read_barrier(); }"
                                   "cb_push_back(out, 1);"});
}

static void orders_dram_by_a_semaphore(void **state) {
    assert_all_get_a(state,
                     (Rig){.writer = "",
                           .reader = RESERVE
                           "if (me == 0) {" READ_A "} else {"
                           "  noc_semaphore_wait_min(WORD(flag), 1);"
                           "  noc_async_read_tile(0, y, page); noc_async_read_barrier(); }"
                           "noc_async_write_tile(me, y, page); noc_async_write_barrier();"
                           "if (me == 0) noc_semaphore_inc_multicast(SPAN(1, 2, flag), 1, 2);"
                           "noc_async_full_barrier();"});
}

/* The second loop also calls invalidate_l1_cache over and over, but waits for nothing. */
static void polls_a_semaphore(void **state) {
    assert_all_get_a(
        state,
        (Rig){.reader = RESERVE
              "if (me == 0) {" READ_A "  do invalidate_l1_cache(); while (*WORD(ready) != 6);\n"
              "  for (int i = 0; i < 5000; i++) invalidate_l1_cache();"
              "  noc_async_write_multicast(page, SPAN(1, 2, page), 4096, 2);"
              "  noc_semaphore_set_multicast(one, SPAN(1, 2, flag), 2); noc_async_write_barrier();"
              "} else {"
              "  noc_semaphore_inc(ON(0, ready), 1 << me); noc_async_atomic_barrier();"
              "  do invalidate_l1_cache(); while (!*WORD(flag)); }"
              "cb_push_back(out, 1);"});
    assert_rig_fails(state,
                     &(Rig){.outputs = 1,
                            .writer = "",
                            .reader = "do invalidate_l1_cache(); while (!*WORD(flag));"},
                     "reader waits in invalidate_l1_cache for a semaphore to change");
}

static void flushes_more_writes_than_may_be_in_flight(void **state) {
    assert_all_get_a(
        state, (Rig){.writer = "",
                     .reader = RESERVE READ_A
                     "for (uint32_t i = 0; i < (me ? 8 : 300000); i++) {"
                     "  noc_async_write(page + i % 8 * 512, get_noc_addr(me, y, i % 8 * 512), 512);"
                     "  noc_async_writes_flushed(); }"});
}

static void deadlock_shows_a_cycle_across_cores(void **state) {
    static const Rig rig = {
        .outputs = 1,
        .cores = "[[0, 0, 1, 0]]",
        .reader =
            "// A ring, from ring.tl:7, by hand.\n"
            "noc_semaphore_wait(WORD(flag), 1); cb_reserve_back(out, 1); cb_push_back(out, 1);",
        .writer =
            "cb_wait_front(out, 1); // ring.tl:12: with p = wait(out)\n" SIGNAL(1 - me, flag)};
    static const char *const lines[] = {
        "the cycle, in which each waits for the next:\n",
        "reader.cpp:2 (ring.tl:7): reader of core (0, 0) waits in noc_semaphore_wait for semaphore",
        "'flag' to equal 1, but it holds 0\n",
        "writer.cpp:1 (ring.tl:12): writer of core (1, 0) waits in cb_wait_front for 1 full page",
        "reader of core (1, 0) waits",
        "writer of core (0, 0) waits",
    };
    assert_rig_fails(state, &rig, "reader.cpp:2: error: deadlock");
    const char *rest = tl_last_error();
    for (size_t i = 0; i < COUNT(lines) && rest; i++) rest = strstr(rest, lines[i]);
    if (!rest) fail_msg("%s", tl_last_error());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(multicasts),
        TEST(loops_back_on_the_writers_noc),
        TEST(writes_and_reads_remote_l1),
        TEST(orders_dram_by_a_semaphore),
        TEST(polls_a_semaphore),
        TEST(flushes_more_writes_than_may_be_in_flight),
        TEST(deadlock_shows_a_cycle_across_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
