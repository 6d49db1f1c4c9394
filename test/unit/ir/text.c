/* The IR's text form: what reads back, and what is refused where. */
#include "compiler/ir/sx.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#define HEADER "(tlc-ir (version 1) (level checked) (after check) (target any))\n"
#define WITH_BODY(statements)                                                             \
    HEADER "(module (function \"f\" (size %N) (param %x (tensor f32 %N)) (output 0 f32) " \
           "(block\n" statements ")))"

static const char *reprinted(Context *cx, const char *text) {
    Program program;
    Text out = {.arena = &cx->arena};
    if (sx_read(cx, source_new(&cx->arena, "in.sx", text, strlen(text)), &program))
        sx_print(cx, &program, &out);
    else
        diag_render(&cx->diagnostics, &out);
    return text_string(&out);
}

static void assert_gives(const char *text, const char *wanted) {
    Context *cx = context_new();
    const char *got = reprinted(cx, text);
    if (!strstr(got, wanted)) fail_msg("no '%s' in:\n%s", wanted, got);
    context_free(cx);
}

static void constants_and_strings_survive(void **state) {
    (void)state;
    assert_gives(WITH_BODY("(let %a 18446744073709551615:u64) (return 0.1)"),
                 "18446744073709551615:u64");
    assert_gives(WITH_BODY("(let %a -0.0) (return 0.1)"), "-0.0");
    assert_gives(WITH_BODY("(let %a 0.30000000000000004:f64) (return 0.1)"),
                 "0.30000000000000004:f64");
    assert_gives(WITH_BODY("(return -inf)"), "-inf");
    assert_gives(WITH_BODY("(check \"a \\\"b\\\" \\x0a\\\\ é\" (lt 0 %N)) (return 1.0)"),
                 "\"a \\\"b\\\" \\x0a\\\\ é\"");
}

/* Written as a tree, this would have 2^60 leaves. */
static void sharing_keeps_the_text_small(void **state) {
    (void)state;
    Context *cx = context_new();
    const char *expression = "(at %x 0)";
    for (int i = 1; i <= 60; i++)
        expression = arena_format(&cx->arena, "(mul #%d=%s #%d)", i, expression, i);
    const char *text = arena_format(
        &cx->arena,
        "%s(module (function \"f\" (param %%x (tensor f32 1)) (output 0 f32) (block (return %s))))",
        HEADER, expression);
    const char *once = reprinted(cx, text);
    assert_int_equal(cx->diagnostics.error_count, 0);
    assert_true(strlen(once) < 20000);
    Context *again = context_new();
    assert_string_equal(reprinted(again, once), once);
    context_free(again);
    context_free(cx);
}

static void faults_are_reported_at_their_line(void **state) {
    (void)state;
    assert_gives("", "in.sx:1:1: error: this is not tlc's IR");
    assert_gives("(tlc-ir (version 2) (level checked))", "error: this IR is of version 2");
    assert_gives(WITH_BODY("(return %y)"), "in.sx:3:9: error: '%y' is not defined here");
    assert_gives(WITH_BODY("(return (add 1.0 %N))"),
                 "in.sx:3:9: error: the operands differ in type");
    assert_gives(WITH_BODY("(return (at %x))"), "in.sx:3:9: error: each axis takes one index");
    assert_gives(WITH_BODY("(return (add 1.0))"), "'add' takes the operands (value value)");
    assert_gives(WITH_BODY("(return (load f32 %x 0))"), "the checked level has no operator 'load'");
    assert_gives(WITH_BODY("(return %N)"), "a returned value differs from its output");
    assert_gives(WITH_BODY("(let %a 300:u8)"), "'300:u8' is out of range");
    assert_gives(WITH_BODY(""), "the function does not return its results");
    assert_gives(WITH_BODY("(for (over %i 0 %N) (block)) (return (at %x %i))"),
                 "'%i' is not defined here");
    assert_gives(WITH_BODY("(let %a (reduce add (over %i 0 %N) #1=(at %x %i))) (return #1)"),
                 "a variable is used outside its scope");
    assert_gives(WITH_BODY("(for (carry %a 0.0) (over %i 0 %N) (block)) (return %a)"),
                 "a block yields one value for each");
}

#define PARSED(statement)                                              \
    "(tlc-ir (version 1) (level parsed) (after parse) (target any))\n" \
    "(file (fn \"f\" (parameters) (results) (hints) (body " statement ")))"

static void syntax_is_as_the_grammar_would_give_it(void **state) {
    (void)state;
    assert_gives(PARSED("(thread \"cmopute\" (body))"), "a thread is reader, compute or writer");
    assert_gives(PARSED("(return (reduction \"mean\" (indices (name \"i\")) (name \"i\")))"),
                 "a reduction is sum, prod");
    assert_gives(PARSED("(return (call \"a-b\"))"), "a name is an identifier");
    assert_gives(PARSED("(return (tuple (name \"i\")))"), "a tuple has two items");
    assert_gives(PARSED("(var \"a\" (number \"1\"))"), "a type is a name");
}

static void every_truncation_is_an_error(void **state) {
    (void)state;
    const char *text = WITH_BODY("(for (carry @\"a.tl\":1:2 %a 0.0) (over %i 0 %N 2) (block (yield "
                                 "(add %a (at %x %i))))) (return %a)");
    for (size_t length = 0; length < strlen(text); length++) {
        Context *cx = context_new();
        reprinted(cx, arena_copy(&cx->arena, text, length));
        assert_int_equal(cx->diagnostics.error_count, 1);
        context_free(cx);
    }
    assert_gives(text, "(yield");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_and_strings_survive),
        cmocka_unit_test(sharing_keeps_the_text_small),
        cmocka_unit_test(faults_are_reported_at_their_line),
        cmocka_unit_test(syntax_is_as_the_grammar_would_give_it),
        cmocka_unit_test(every_truncation_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
