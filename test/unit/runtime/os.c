#include "support.h"

#include <fcntl.h>
#include <sys/stat.h>

#define SHELL(script) ((const char *const[]){"sh", "-c", script, NULL})
#define RUN(...) \
    tl_os_run(COUNT(((const char *const *[]){__VA_ARGS__})), (const char *const *[]){__VA_ARGS__})

TEST(reading_names_the_cause) {
    char *data;
    size_t size;
    write_text("five", "12345");
    assert_fails(tl_os_read("gone", 9, &data, &size), TL_ERROR_FILE,
                 "gone: error: cannot open: No such file");
    assert_fails(tl_os_read(".", 9, &data, &size), TL_ERROR_FILE, "Is a directory");
    assert_fails(tl_os_read("five", 4, &data, &size), TL_ERROR_FILE, "limit of 4 bytes");
    assert_fails(tl_os_read("/dev/zero", 100000, &data, &size), TL_ERROR_FILE, "limit");
    assert_ok(tl_os_read("five", 5, &data, &size));
    free(data);
    Pipe piped = pipe_from("five", 0);
    assert_file(piped.path, "12345");
    close(piped.descriptor);
}

static tl_os_outputs *begin_three_outputs(void) {
    const char *temporary = "";
    tl_os_outputs *outputs = tl_os_outputs_new();
    write_text("old", "before");
    assert_ok(tl_os_outputs_add(outputs, "old", "after", 5));
    assert_ok(tl_os_outputs_folder(outputs, "a b//é/"));
    assert_ok(tl_os_outputs_add(outputs, "a b/é/new", "new", 3));
    assert_ok(tl_os_outputs_reserve(outputs, "last.so", &temporary));
    write_text(temporary, "linked");
    assert_file("old", "before");
    return outputs;
}

TEST(outputs_appear_on_commit) {
    assert_ok(tl_os_outputs_commit(begin_three_outputs()));
    assert_file("old", "after");
    assert_file("a b/é/new", "new");
    assert_file("last.so", "linked");
    assert_int_equal(count_entries("."), 3);
}

TEST(discarding_leaves_no_trace) {
    tl_os_outputs_discard(begin_three_outputs());
    assert_file("old", "before");
    assert_int_equal(count_entries("."), 1);
}

TEST(a_failed_commit_is_undone) {
    tl_os_outputs *outputs = begin_three_outputs();
    mkdir("last.so", 0777);
    assert_fails(tl_os_outputs_commit(outputs), TL_ERROR_FILE, "last.so: error: cannot write");
    assert_file("old", "before");
    assert_int_equal(count_entries("."), 2);
}

TEST(bad_destinations_are_refused_at_once) {
    tl_os_outputs *outputs = tl_os_outputs_new();
    write_text("file", "kept");
    assert_int_equal(symlink("loop", "loop"), 0);
    assert_fails(tl_os_outputs_add(outputs, "no/x", "", 0), TL_ERROR_FILE,
                 "no/x: error: cannot write: No such file");
    assert_fails(tl_os_outputs_add(outputs, "", "", 0), TL_ERROR_FILE, "No such file");
    assert_fails(tl_os_outputs_add(outputs, ".", "", 0), TL_ERROR_FILE, "Is a directory");
    assert_fails(tl_os_outputs_add(outputs, "loop", "", 0), TL_ERROR_FILE, "symbolic links");
    assert_fails(tl_os_outputs_folder(outputs, "file"), TL_ERROR_FILE, "Not a directory");
    assert_ok(tl_os_outputs_add(outputs, "twice", "", 0));
    assert_fails(tl_os_outputs_add(outputs, "twice", "", 0), TL_ERROR_FILE, "two outputs");
    assert_ok(tl_os_outputs_folder(outputs, "inner"));
    assert_ok(tl_os_outputs_add(outputs, "inner/twice", "", 0));
    assert_fails(tl_os_outputs_add(outputs, "inner/../twice", "", 0), TL_ERROR_FILE, "two outputs");
    tl_os_outputs_discard(outputs);
    assert_int_equal(count_entries("."), 2);
}

TEST(links_and_permissions_survive) {
    struct stat about;
    mkdir("folder", 0777);
    assert_int_equal(symlink("../target", "folder/link"), 0);
    write_text("folder/link", "first");
    chmod("target", 0600);
    write_text("folder/link", "second");
    assert_file("target", "second");
    assert_int_equal(stat("target", &about), 0);
    assert_int_equal(about.st_mode & 0777, 0600);
}

TEST(pipes_and_descriptors_are_written_through) {
    char text[32] = "";
    assert_int_equal(mkfifo("fifo", 0600), 0);
    int reader = open("fifo", O_RDONLY | O_NONBLOCK);
    write_text("fifo", "piped");
    assert_int_equal(read(reader, text, sizeof text), 5);
    assert_string_equal(text, "piped");
    close(reader);

    write_text("log", "one ");
    int log = open("log", O_WRONLY | O_APPEND);
    snprintf(text, sizeof text, "/dev/fd/%d", log);
    write_text(text, "two");
    close(log);
    assert_file("log", "one two");
}

TEST(removing_a_tree_follows_no_link) {
    mkdir("kept", 0777);
    write_text("kept/file", "safe");
    assert_ok(RUN(SHELL("mkdir -p tree/a && touch tree/a/b && ln -s ../kept tree/link")));
    tl_os_remove_tree("tree");
    assert_int_equal(count_entries("."), 1);
    assert_file("kept/file", "safe");
}

TEST(commands_all_run_without_a_shell) {
    assert_ok(RUN(SHELL("touch a"), SHELL("head -c 300000 /dev/zero; touch b"),
                  (const char *const[]){"touch", "$c d;", NULL}));
    assert_int_equal(count_entries("."), 3);
    assert_file("$c d;", "");
}

TEST(the_first_failing_command_is_quoted) {
    assert_int_equal(RUN(SHELL("sleep 0.1; echo out; echo err >&2; exit 3"), SHELL("exit 4")),
                     TL_ERROR_FILE);
    assert_string_equal(tl_last_error(), "sh: error: failed with exit status 3\nout\nerr");
    assert_fails(RUN(SHELL("kill $$")), TL_ERROR_FILE, "signal 15");
    assert_fails(RUN((const char *const[]){"./absent", NULL}), TL_ERROR_FILE,
                 "./absent: error: cannot run: No such file");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_FOLDER(reading_names_the_cause),
        TEST_IN_FOLDER(outputs_appear_on_commit),
        TEST_IN_FOLDER(discarding_leaves_no_trace),
        TEST_IN_FOLDER(a_failed_commit_is_undone),
        TEST_IN_FOLDER(bad_destinations_are_refused_at_once),
        TEST_IN_FOLDER(links_and_permissions_survive),
        TEST_IN_FOLDER(pipes_and_descriptors_are_written_through),
        TEST_IN_FOLDER(removing_a_tree_follows_no_link),
        TEST_IN_FOLDER(commands_all_run_without_a_shell),
        TEST_IN_FOLDER(the_first_failing_command_is_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
