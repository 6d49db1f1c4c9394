#include "runtime/files/handles.h"
#include "runtime/host.h"
#include "support.h"

#include <pthread.h>
#include <sys/wait.h>

static int object;
static int64_t handle;
static pthread_barrier_t step;

TEST(a_handle_is_of_one_kind_and_ends_once) {
    handle = tl_handle_new("box", &object);
    assert_null(tl_handle_remove("bag", handle));
    assert_fails(tl_host_take_failure(), TL_ERROR_CHECK, "is not an open bag");
    assert_ptr_equal(tl_handle_object("box", handle), &object);
    assert_ptr_equal(tl_handle_remove("box", handle), &object);
    assert_null(tl_handle_enter("box", handle));
    assert_fails(tl_host_take_failure(), TL_ERROR_CHECK, "is not an open box");
}

static void *change_during_the_fork(void *unused) {
    int *entered = tl_handle_enter("box", handle);
    pthread_barrier_wait(&step);
    usleep(20000); /* time for a fork that does not wait to go wrong */
    *entered = 1;
    tl_handle_leave();
    return unused;
}

TEST(a_fork_waits_for_a_thread_within_a_handle) {
    handle = tl_handle_new("box", &object);
    pthread_t user;
    pthread_barrier_init(&step, NULL, 2);
    assert_int_equal(pthread_create(&user, NULL, change_during_the_fork, NULL), 0);
    pthread_barrier_wait(&step);
    pid_t child = fork();
    if (child == 0) _exit(object != 1 || tl_handle_object("box", handle) != &object);
    int outcome = -1;
    waitpid(child, &outcome, 0);
    pthread_join(user, NULL);
    pthread_barrier_destroy(&step);
    assert_int_equal(outcome, 0);
    tl_handle_remove("box", handle);
}

int main(void) {
    alarm(300); /* turns a deadlock into a failure */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_handle_is_of_one_kind_and_ends_once),
        cmocka_unit_test(a_fork_waits_for_a_thread_within_a_handle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
