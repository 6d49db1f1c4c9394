#include "compiler/base/diagnostics.h"

#include <setjmp.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

static void caret_counts_characters_and_keeps_tabs(void **state) {
    (void)state;
    Arena arena = {0};
    const char bytes[] = "\xef\xbb\xbf"
                         "first\r\nsecond\r\té = wrong\n";
    const Source *source = source_new(&arena, "a b.tl", bytes, strlen(bytes));
    Diagnostics diagnostics = {.arena = &arena};
    diag_error(&diagnostics, (Loc){source, 3, 6, 5, 0}, "no %s", "good");
    diag_note(&diagnostics, (Loc){source, 1, 1, 1, 0}, "see");
    Text out = {.arena = &arena};
    diag_render(&diagnostics, &out);
    assert_string_equal(text_string(&out), "a b.tl:3:6: error: no good\n"
                                           "    3 | \té = wrong\n"
                                           "      | \t    ^~~~~\n"
                                           "a b.tl:1:1: note: see\n"
                                           "    1 | first\n"
                                           "      | ^\n");
    assert_int_equal(diagnostics.error_count, 1);
    arena_free(&arena);
}

static void only_close_words_are_suggested(void **state) {
    (void)state;
    Suggestion swapped = {.word = "sigmiod"};
    Suggestion unlike = {.word = "foo"};
    const char *const names[] = {"sign", "sigmoid", "silu", "floor"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        suggestion_consider(&swapped, names[i]);
        suggestion_consider(&unlike, names[i]);
    }
    assert_string_equal(swapped.best, "sigmoid");
    assert_null(unlike.best);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(caret_counts_characters_and_keeps_tabs),
        cmocka_unit_test(only_close_words_are_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
