#include "compiler/driver/files/toolchain.h"

#include "compiler/driver/files/outputs.h"
#include "compiler/driver/files/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t\n"

/* What libtl's files and tokenizers call. An output depends only on those that it uses. */
#define HOST_LIBRARIES \
    "-Wl,--push-state,--as-needed", "-lcjson", "-lpcre2-8", "-lutf8proc", "-Wl,--pop-state"

const char *installed_path(Driver *d, const char *relative) {
    char prefix[PATH_MAX];
    if (!realpath("/proc/self/exe", prefix)) {
        (void)FAIL(d, (Loc){0}, "cannot find where tlc is installed: %s", strerror(errno));
        return NULL;
    }
    for (int components = 0; components < 2; components++) { /* bin/tlc */
        char *slash = strrchr(prefix, '/');
        if (slash) *slash = '\0';
    }
    const char *path = path_join(d, prefix, relative);
    if (access(path, R_OK) == 0) return path;
    (void)FAIL(d, file_loc(d, path), "cannot read this part of tlc's installation: %s",
               strerror(errno));
    return NULL;
}

const char *write_temporaries(Driver *d, OutputFiles files) {
    if (!d->temporary_folder && !runtime_ok(d, tl_os_temporary_folder(&d->temporary_folder)))
        return NULL;
    Outputs outputs = {0};
    outputs_place(d, &outputs, d->temporary_folder, files);
    return outputs_write(d, &outputs) ? d->temporary_folder : NULL;
}

static const char *write_temporary(Driver *d, const char *name, Text contents) {
    const char *folder = write_temporaries(d, (OutputFiles){&(OutputFile){name, contents}, 1, 1});
    return folder ? path_join(d, folder, name) : NULL;
}

const char *tool_name(const char *variable, const char *fallback) {
    const char *value = getenv(variable);
    return value && value[strspn(value, BLANKS)] ? value : fallback;
}

/* As in make, a tool may be several words, such as "ccache gcc". `arguments` ends with null. */
static const char *const *command_of(Driver *d, const char *tool, const char *const *arguments) {
    Strings words = {0};
    if (strchr(tool, '/') && access(tool, X_OK) == 0) {
        LIST_PUSH(d->arena, &words, tool);
    } else {
        char *rest, *copy = arena_copy(d->arena, tool, strlen(tool));
        for (char *word = strtok_r(copy, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest))
            LIST_PUSH(d->arena, &words, word);
    }
    do LIST_PUSH(d->arena, &words, *arguments);
    while (*arguments++);
    return words.items;
}

static bool run_tool(Driver *d, const char *tool, const char *const *arguments) {
    const char *const *command = command_of(d, tool, arguments);
    return runtime_ok(d, tl_os_run(1, &command));
}

static bool read_back(Driver *d, const char *path, Text *contents) {
    char *bytes;
    size_t size;
    if (!runtime_ok(d, tl_os_read(path, SIZE_MAX, &bytes, &size))) return false;
    *contents = (Text){.arena = d->arena};
    text_append(contents, bytes, size);
    free(bytes);
    return true;
}

bool filter_through(Driver *d, const char *tool, const char *const *arguments, Text *text) {
    const char *input = write_temporary(d, "filter.in", *text);
    const char *output = input ? path_with_suffix(d, input, ".out") : NULL;
    return input && runtime_ok(d, tl_os_filter(command_of(d, tool, arguments), input, output)) &&
           read_back(d, output, text);
}

const char *tool_version(Driver *d, const char *tool) {
    Text text = {.arena = d->arena};
    if (!filter_through(d, tool, (const char *[]){"--version", NULL}, &text)) return NULL;
    return arena_copy(d->arena, text_string(&text), strcspn(text_string(&text), "\n"));
}

bool link_archive(Driver *d, const char *member_name, Text *contents) {
    const char *object = write_temporary(d, member_name, *contents);
    if (!object) return false;
    const char *archive = path_with_suffix(d, object, ".a");
    return run_tool(d, tool_name("AR", "ar"), (const char *[]){"qcsD", archive, object, NULL}) &&
           read_back(d, archive, contents);
}

bool is_shared_library(const char *path) {
    return has_suffix(path, ".so") || strstr(path_name(path), ".so.");
}

bool links_are_usable(Driver *d) {
    for (size_t i = 0; i < d->options.links.count; i++) {
        const char *path = d->options.links.items[i];
        if (!has_suffix(path, ".c") && !has_suffix(path, ".o") && !has_suffix(path, ".a") &&
            !is_shared_library(path))
            return FAIL_USAGE(d, "--link takes a .c, .o, .a or .so file, not '%s'", path);
        if (access(path, R_OK) != 0)
            return FAIL(d, file_loc(d, path), "cannot read: %s", strerror(errno));
    }
    return true;
}

#define WORDS(...) ((const char *[]){__VA_ARGS__, NULL})

static void add_words(Driver *d, Strings *words, const char *const *more) {
    for (; *more; more++) LIST_PUSH(d->arena, words, *more);
}

/* By its whole path, so that what links against a shared library finds it from any folder. */
static const char *link_path(Driver *d, const char *path) {
    if (is_shared_library(path)) return real_path_of(d->arena, path);
    return *path == '-' || *path == '@' ? path_join(d, ".", path) : path;
}

/* Runs the C compiler on `before`, the files of --link, and `after`. */
static bool link_with_user_code(Driver *d, const char *const *before, const char *const *after) {
    const char *headers = installed_path(d, "include");
    if (!headers) return false;
    Strings words = {0};
    add_words(d, &words, WORDS("-O2", "-fPIC", "-I", headers));
    add_words(d, &words, before);
    for (size_t i = 0; i < d->options.links.count; i++)
        LIST_PUSH(d->arena, &words, link_path(d, d->options.links.items[i]));
    add_words(d, &words, after);
    add_words(d, &words, WORDS("-lm", "-lpthread"));
    LIST_PUSH(d->arena, &words, NULL);
    return run_tool(d, tool_name("CC", "cc"), words.items);
}

/* The library carries its own libtl, whose symbols stay visible and open to interposition: a
 * program that links several such libraries, or libtl too, must have one last error and one thread
 * pool. It is never unloaded, because the pool's threads run its code. The functions of --link are
 * bound now, or they would lose to libc's of the same name. */
bool link_shared_library(Driver *d, Text *contents) {
    const char *runtime = installed_path(d, "lib/libtl.a");
    const char *object = runtime ? write_temporary(d, "kernels.o", *contents) : NULL;
    if (!object) return false;
    const char *library = path_with_suffix(d, object, ".so");
    const char *binding = d->options.links.count ? "-Wl,-Bsymbolic-functions,--export-dynamic-"
                                                   "symbol=tl_*,--export-dynamic-symbol=tensalang_*"
                                                 : NULL;
    const char *kept = "-Wl,-u,tl_last_error,-u,tl_free,-u,tl_string_free,-u,tl_set_threads,"
                       "-u,tl_element_get,-z,nodelete";
    return link_with_user_code(d, WORDS("-shared", "-o", library, object),
                               WORDS(kept, runtime, HOST_LIBRARIES, binding)) &&
           read_back(d, library, contents);
}

const char *link_user_plugin(Driver *d) {
    const char *folder = write_temporaries(d, (OutputFiles){0});
    if (!folder) return NULL;
    const char *library = path_join(d, folder, "linked.so");
    return link_with_user_code(d, WORDS("-shared", "-o", library, "-Wl,-Bsymbolic,--whole-archive"),
                               WORDS("-Wl,--no-whole-archive"))
               ? library
               : NULL;
}

bool link_executable(Driver *d, Text object, Text main_source, const char *path) {
    const char *runtime = installed_path(d, "lib/libtl.a");
    const char *kernels = runtime ? write_temporary(d, "kernels.o", object) : NULL;
    add_executable_mark(&main_source);
    const char *start = kernels ? write_temporary(d, "main.c", main_source) : NULL;
    const char *linked = start ? path_with_suffix(d, start, "") : NULL;
    return linked &&
           link_with_user_code(d, WORDS("-o", linked, start, kernels),
                               WORDS(runtime, HOST_LIBRARIES)) &&
           read_back(d, linked, &object) && outputs_add_executable(d, path, object);
}

const char *build_plugin(Driver *d, const char *name, Text contents, bool has_lines) {
    const char *headers = installed_path(d, "include");
    const char *path = headers ? write_temporary(d, name, contents) : NULL;
    if (!path) return NULL;
    const char *library = path_with_suffix(d, path, ".so");
    const char *arguments[] = {"-O2",   "-march=native",
                               "-fPIC", "-shared",
                               "-pipe", "-I",
                               headers, "-o",
                               library, path,
                               "-lm",   has_lines ? "-g" : NULL,
                               NULL};
    return run_tool(d, tool_name("CC", "cc"), arguments) ? library : NULL;
}
