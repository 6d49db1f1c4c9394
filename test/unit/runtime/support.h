/* support.h: what the runtime's tests share. */
#ifndef TEST_RUNTIME_SUPPORT_H
#define TEST_RUNTIME_SUPPORT_H

#include "runtime/os/os.h"
#include "tl_kernel.h"

#include <dirent.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define TEST_IN_FOLDER(name) cmocka_unit_test_setup_teardown(name, enter_folder, leave_folder)
#define COUNT(array) (sizeof(array) / sizeof *(array))

#define F32 {TL_FLOAT, 32, 1}
#define LIST(...) ((int64_t[]){__VA_ARGS__})
#define FLOATS(...) ((float[]){__VA_ARGS__})

#define assert_ok(call)                                       \
    do {                                                      \
        if ((call) != TL_OK) fail_msg("%s", tl_last_error()); \
    } while (0)

#define assert_fails(call, status, words)                                                 \
    do {                                                                                  \
        assert_int_equal(call, status);                                                   \
        if (!strstr(tl_last_error(), words)) assert_string_equal(tl_last_error(), words); \
    } while (0)

#define assert_floats(data, ...) \
    assert_memory_equal(data, FLOATS(__VA_ARGS__), sizeof FLOATS(__VA_ARGS__))

static inline tl_dtype type_named(const char *name) {
    tl_dtype dtype = {0};
    assert_true(tl_dtype_from_name(name, &dtype));
    return dtype;
}

static inline tl_tensor f32_view(void *data, int32_t ndim, int64_t *shape, int64_t *strides) {
    return (tl_tensor){data, {TL_CPU, 0}, ndim, F32, shape, strides, 0};
}

/* Runs a test in an empty folder of its own. */
static inline int enter_folder(void **state) {
    char *folder;
    *state = getcwd(NULL, 0);
    if (tl_os_temporary_folder(&folder) != TL_OK) return -1;
    int status = chdir(folder);
    free(folder);
    return status;
}

static inline int leave_folder(void **state) {
    char *folder = getcwd(NULL, 0);
    int status = chdir(*state);
    tl_os_remove_tree(folder);
    free(folder);
    free(*state);
    return status;
}

static inline void write_bytes(const char *path, const void *data, size_t size) {
    assert_ok(tl_os_write(path, 1, &(tl_os_part){data, size}));
}

static inline void write_text(const char *path, const char *text) {
    write_bytes(path, text, strlen(text));
}

static inline void assert_file(const char *path, const char *expected) {
    char *text;
    size_t size;
    assert_ok(tl_os_read(path, 1 << 20, &text, &size));
    assert_string_equal(text, expected);
    assert_int_equal(size, strlen(expected));
    free(text);
}

static inline int count_entries(const char *path) {
    DIR *folder = opendir(path);
    if (!folder) return -1;
    int count = -2; /* . and .. */
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

/* A pipe that holds the start of a small file. The caller closes it. */
typedef struct {
    int descriptor;
    char path[32];
} Pipe;

static inline Pipe pipe_from(const char *path, size_t bytes_left_out) {
    char *data;
    size_t size;
    int ends[2] = {-1, -1};
    assert_ok(tl_os_read(path, 4096, &data, &size));
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], data, size - bytes_left_out), size - bytes_left_out);
    close(ends[1]);
    free(data);
    Pipe result = {.descriptor = ends[0]};
    snprintf(result.path, sizeof result.path, "/dev/fd/%d", ends[0]);
    return result;
}

#endif
