/* The rules of tlc-sim(7) that concern more than one core, each broken once. */
#include "test/unit/tensix/rig.h"

enum { READER, ERROR, MORE_OF_IT, PARTS };
typedef const char *Breach[PARTS];

#define PAGE "const uint32_t page = get_write_ptr(out);"
#define RESERVE "cb_reserve_back(out, 1);"
#define SIGNAL(x, semaphore) \
    "noc_semaphore_inc(ON(" #x ", " #semaphore "), 1); noc_async_atomic_barrier();"
#define AWAIT(semaphore, n) "noc_semaphore_wait_min(WORD(" #semaphore "), " #n ");"
#define MULTICAST "noc_async_write_multicast(page, SPAN(1, 2, page), 4096, 2);"
#define SET_FLAGS "noc_semaphore_set_multicast(one, SPAN(1, 2, flag), 2);"
#define BARRIER "noc_async_write_barrier();"

/* A race is reported whichever side comes first, though not always in the same words. */
static void check(void **state, const Breach *breaches, size_t count) {
    for (size_t i = 0; i < count; i++) {
        Rig rig = {.outputs = 1, .cores = "[[0, 0, 2, 0]]", .writer = ""};
        rig.reader = breaches[i][READER];
        assert_rig_fails(state, &rig, breaches[i][ERROR]);
        if (breaches[i][MORE_OF_IT]) assert_error(TL_ERROR_DEVICE, breaches[i][MORE_OF_IT]);
        if (!strstr(breaches[i][ERROR], "races")) continue;
        rig.seed = 1 + i;
        assert_rig_fails(state, &rig, "launch 'rig'");
    }
}

static void flags_and_their_data(void **state) {
    static const Breach breaches[] = {
        /* Rule 7 */
        {"if (me == 0) {" SET_FLAGS "\nnoc_semaphore_set(WORD(one), 0); }",
         "reader.cpp:2: error: noc_semaphore_set comes before the noc_semaphore_set_multicast of "
         "line 1 has left 'one'"},
        {"for (int i = 0; i < 2; i++) {\ncb_reserve_back(halves, 1);"
         "noc_async_write(get_write_ptr(halves), get_noc_addr(0, y, 32 * me), 32);"
         "cb_push_back(halves, 1); cb_wait_front(halves, 1); cb_pop_front(halves, 1); }",
         "reader.cpp:2: error: cb_pop_front comes before the noc_async_write of line 2 has left"},
        /* Rule 8 */
        {PAGE RESERVE "if (me == 0) {" AWAIT(ready, 2) MULTICAST SIGNAL(1, flag) SIGNAL(2, flag)
             BARRIER "} else {" SIGNAL(0, ready)
                 AWAIT(flag, 1) "\ncb_push_back(out, 1); // mm.tl:9\n}",
         "reader.cpp:2: error: cb_push_back races for 'out' on core (1, 0) with the "
         "noc_async_write_multicast at ",
         "reader.cpp:1, in the reader of core (0, 0): the data may not have landed, since a flag "
         "can "
         "overtake data that takes another route unless a write barrier stands between them\n"
         "  in the reader of core (1, 0), launch 'rig' (rig.tl:3:1)\n  from mm.tl:9"},
        /* The second increment is behind the data, and has landed, but the wait needs only the
           first. */
        {PAGE RESERVE "if (me == 0) {" AWAIT(
             ready, 1) "noc_semaphore_inc(ON(1, flag), 1);"
                       "noc_async_write(page, ON(1, page), 64);" SIGNAL(1, flag) BARRIER
         "}"
         "if (me == 1) {" SIGNAL(0, ready) AWAIT(flag, 1) "cb_push_back(out, 1); }",
         "cb_push_back races for 'out' on core (1, 0) with the noc_async_write at "},
        /* Rule 9 */
        {"noc_semaphore_inc(ON(0, ready), 1);" BARRIER,
         "reader.cpp:1: error: the kernel returned without noc_async_atomic_barrier for this "
         "noc_semaphore_inc"},
    };
    check(state, breaches, COUNT(breaches));
}

static void multicasts(void **state) {
    static const Breach breaches[] = {
        /* Rule 11 */
        {PAGE "noc_async_write_multicast(page, SPAN(0, 2, page), 64, 3);",
         "noc_async_write_multicast has num_dests = 3, but writes to 2 cores, since it skips the "
         "sender"},
        {"noc_semaphore_set_multicast_loopback_src(one, SPAN(0, 2, flag), 2);",
         "has num_dests = 2, but writes to 3 cores, the sender included"},
        {"noc_semaphore_set_multicast_loopback_src(one, SPAN(0, 0, flag), 1);",
         "reaches no core but the sender"},
        /* Rule 12 */
        {"noc_semaphore_set_multicast(one, SPAN(2, 1, flag), 2);",
         "a multicast from core (2, 0) to (1, 0) would wrap round the chip: on NoC 0 a rectangle "
         "starts at its lowest corner"},
        /* Rule 13 */
        {"get_noc_multicast_addr(1, 0, 2, 0, flag);",
         "no core of wormhole has the virtual coordinate (1, 0)"},
        {"noc_semaphore_set_multicast(one, get_noc_multicast_addr(X(1), Y, X(2), Y + 1, flag), 4);",
         "reaches core (1, 1), which is not one of the launch's"},
        {PAGE RESERVE "if (me == 0) {\n" MULTICAST BARRIER "}",
         "reader.cpp:2, in the reader of core (0, 0), wrote to 'out' before this cb_reserve_back"},
        {PAGE "if (me == 0) {" AWAIT(ready, 2) MULTICAST BARRIER "} else {" SIGNAL(0, ready) RESERVE
         "}",
         "wrote to 'out' before this cb_reserve_back"},
        {PAGE RESERVE "if (me == 0) {" AWAIT(ready, 2) MULTICAST BARRIER
         "} else { cb_push_back(out, 1);" RESERVE SIGNAL(0, ready) "}",
         "noc_async_write_multicast writes to page 0 of 'out' on core (1, 0), which that core has "
         "not reserved"},
        {PAGE RESERVE "if (me == 2) {\nnoc_async_write(page, ON(0, page), 64);" BARRIER "}",
         "reader.cpp:2: error: noc_async_write races for 'out' on core (0, 0) with the "
         "cb_reserve_back at ",
         "the data may arrive before the receiver has reserved its space"},
        /* Rule 14 */
        {PAGE "noc_async_write_multicast(page, SPAN(1, 2, page), 64, 2, true);\n" SIGNAL(1, flag),
         "reader.cpp:2: error: noc_semaphore_inc follows the linked noc_async_write_multicast of "
         "line 1, so it needs the same destinations"},
        {"if (me == 0) noc_semaphore_set_multicast(one, SPAN(1, 2, flag), 2, true);" BARRIER,
         "the kernel returned without an unlinked end for this noc_semaphore_set_multicast"},
    };
    check(state, breaches, COUNT(breaches));
    assert_rig_fails(
        state, &(Rig){.outputs = 1, .cores = "[[0, 0, 2, 0]]", .reader = "", .writer = SET_FLAGS},
        "on NoC 1 a rectangle starts at its highest corner");
}

static void semaphores(void **state) {
    static const Breach breaches[] = {
        /* Rule 15 */
        {"if (me == 1) { noc_semaphore_inc(ON(0, ready), 2); noc_async_atomic_barrier(); }"
         "if (me == 0) noc_semaphore_wait(WORD(ready), 1);",
         "waits in noc_semaphore_wait for semaphore 'ready' to equal 1, but it holds 2, which is "
         "past that",
         "and no thread is about to end that wait"},
        {"if (me == 0) { noc_semaphore_wait(WORD(one), 1); } else {" SIGNAL(0, one) "}",
         "noc_semaphore_inc races for 'one' on core (0, 0) with the noc_semaphore_wait at ",
         "the value may change before it has been seen"},
        {"if (me == 0) {" AWAIT(ready, 1) "noc_semaphore_set(WORD(ready), 0); }"
                                          "else {" SIGNAL(0, ready) "}",
         "noc_semaphore_set races for 'ready' on core (0, 0) with the noc_semaphore_inc at ",
         "a set is a plain store"},
        {"if (me == 0) {" AWAIT(ready, 2) SET_FLAGS BARRIER
         "}"
         "else {" SIGNAL(0, ready) "noc_semaphore_set(WORD(flag), 0); }",
         " races for 'flag'"},
        {"get_semaphore(3);", "get_semaphore uses semaphore 3, but the launch has 3"},
        {"noc_semaphore_set(WORD(get_write_ptr(out)), 0);",
         "is given an address that get_semaphore did not make"},
    };
    check(state, breaches, COUNT(breaches));
}

static void memory_that_cores_share(void **state) {
    static const Breach breaches[] = {
        {PAGE "if (me == 0) { noc_async_write_tile(0, y, page);" BARRIER "}\n"
              "if (me == 1) { noc_async_read_tile(0, y, page); noc_async_read_barrier(); }",
         "reader.cpp:2: error: noc_async_read_tile races for page 0 of 'y' with the "
         "noc_async_write_tile at "},
        {PAGE "if (me == 0) { noc_async_write_tile(0, y, page); noc_async_writes_flushed();" SIGNAL(
             1, flag) BARRIER
         "}"
         "if (me == 1) {" AWAIT(flag,
                                1) "noc_async_read_tile(0, y, page); noc_async_read_barrier(); }",
         "noc_async_read_tile races for page 0 of 'y'"},
        {PAGE "noc_async_write(page, get_noc_addr(0, y, 16 * me), 17);" BARRIER,
         "noc_async_write races for page 0 of 'y' with the noc_async_write at "},
        {PAGE "noc_async_write_tile(0, y, page); noc_async_read_tile(0, y, get_write_ptr(a_in));",
         "call noc_async_write_barrier between them"},
        {PAGE "noc_async_read_tile(0, a, page); noc_async_read_tile(0, b, page);",
         "call noc_async_read_barrier between them"},
        {PAGE RESERVE "if (me == 0) { noc_async_read_tile(0, a, page);" SIGNAL(
             1, flag) "noc_async_read_barrier(); }"
                      "if (me == 1) {" AWAIT(
                          flag,
                          1) "noc_async_read(ON(0, page), page, 64); noc_async_read_barrier(); }",
         "noc_async_read races for 'out' on core (0, 0) with the noc_async_read_tile at "},
    };
    check(state, breaches, COUNT(breaches));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(flags_and_their_data),
        TEST(multicasts),
        TEST(semaphores),
        TEST(memory_that_cores_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
