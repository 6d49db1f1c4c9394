/* Loads test/runtime/plugin.c, as a program in another language would. */
#include "support.h"

#include <dlfcn.h>
#include <pthread.h>

typedef struct {
    void *library;
    pthread_barrier_t step;
    int64_t last_square;
} Session;

static const char *plugin_path(const char *name) {
    static char path[4096];
    const char *build = getenv("TLC_BUILD");
    snprintf(path, sizeof path, "%s/test/runtime/%s", build ? build : "build", name);
    return path;
}

/* Exits, with scratch in its keeping, only after the library is gone. */
static void *use_and_linger(void *pointer) {
    Session *session = pointer;
    void (*set_threads)(int) = dlsym(session->library, "tl_set_threads");
    int (*squares)(int64_t, tl_tensor *) = dlsym(session->library, "squares");
    void (*release)(tl_tensor *) = dlsym(session->library, "tl_free");
    tl_tensor result = {0};
    set_threads(4);
    if (squares(100, &result) == TL_OK) session->last_square = ((int64_t *)result.data)[99];
    release(&result);
    pthread_barrier_wait(&session->step);
    pthread_barrier_wait(&session->step);
    return NULL;
}

static void load_use_and_unload(const char *path) {
    Session session = {.library = dlopen(path, RTLD_NOW)};
    if (!session.library) {
        fail_msg("%s", dlerror());
        return;
    }
    assert_null(dlsym(session.library, "cJSON_Parse"));
    pthread_t user;
    pthread_barrier_init(&session.step, NULL, 2);
    assert_int_equal(pthread_create(&user, NULL, use_and_linger, &session), 0);
    pthread_barrier_wait(&session.step);
    assert_int_equal(dlclose(session.library), 0);
    assert_null(dlopen(path, RTLD_NOW | RTLD_NOLOAD));
    pthread_barrier_wait(&session.step);
    pthread_join(user, NULL);
    pthread_barrier_destroy(&session.step);
    assert_int_equal(session.last_square, 99 * 99);
}

static void check_plugin(const char *name) {
    enum { ROUNDS = 50 };
    for (int round = 0; round < ROUNDS; round++) load_use_and_unload(plugin_path(name));
    /* The system may list a few threads for a moment after they end. */
    assert_true(count_entries("/proc/self/task") < ROUNDS);
}

TEST(linked_through_pkg_config) { check_plugin("linked.so"); }

TEST(compiled_from_the_single_file) { check_plugin("amalgamated.so"); }

int main(void) {
    alarm(300); /* turns a deadlock into a failure */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(linked_through_pkg_config),
        cmocka_unit_test(compiled_from_the_single_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
