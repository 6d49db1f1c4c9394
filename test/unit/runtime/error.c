#include "runtime/error.h"
#include "support.h"

#include <pthread.h>

TEST(a_message_of_any_length_can_quote_the_last) {
    for (int width = 250; width < 100000; width += width < 260 ? 1 : 30000) {
        assert_int_equal(tl_fail(TL_ERROR_FILE, "%*s", width, "end"), TL_ERROR_FILE);
        tl_fail(TL_ERROR_FILE, "%s!", tl_last_error());
        assert_int_equal(strlen(tl_last_error()), width + 1);
        assert_string_equal(tl_last_error() + width - 3, "end!");
    }
    tl_fail(TL_ERROR_FILE, "short");
    assert_string_equal(tl_last_error(), "short");
}

static void *fail_elsewhere(void *started_empty) {
    *(bool *)started_empty = *tl_last_error() == '\0';
    tl_fail(TL_ERROR_CHECK, "%1000s", "theirs");
    return NULL;
}

TEST(each_thread_has_its_own) {
    pthread_t thread;
    bool started_empty = false;
    tl_fail(TL_ERROR_CHECK, "ours");
    assert_int_equal(pthread_create(&thread, NULL, fail_elsewhere, &started_empty), 0);
    pthread_join(thread, NULL);
    assert_true(started_empty);
    assert_string_equal(tl_last_error(), "ours");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_message_of_any_length_can_quote_the_last),
        cmocka_unit_test(each_thread_has_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
