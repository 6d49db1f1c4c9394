#include "compiler/driver/files/outputs.h"

#include "compiler/driver/files/leftovers.h"
#include "compiler/driver/files/paths.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_PROGRAM_BYTES = 16 << 20 };

Strings build_inputs(Driver *d) {
    const Options *o = &d->options;
    const Strings lists[] = {o->files, o->imported, o->tunings, o->links};
    Strings inputs = {0};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (size_t j = 0; j < lists[i].count; j++) LIST_PUSH(d->arena, &inputs, lists[i].items[j]);
    return inputs;
}

static bool spares_inputs(Driver *d, const char *path) {
    Strings inputs = build_inputs(d);
    LIST_PUSH(d->arena, &inputs, d->options.in);
    for (size_t i = 0; i < d->options.arguments.count; i++)
        LIST_PUSH(d->arena, &inputs, d->options.arguments.items[i].value);
    for (size_t i = 0; i < inputs.count; i++)
        if (is_same_file(path, inputs.items[i]))
            return FAIL_USAGE(d, "the output '%s' is also an input, and would be lost", path);
    return true;
}

/* The file behind such a name is added to, not replaced. */
static bool names_descriptor(const char *path) {
    return !strcmp(path, "/dev/stdout") || !strcmp(path, "/dev/stderr") ||
           starts_with(path, "/dev/fd/") || starts_with(path, "/proc/self/fd/");
}

static bool refuse_to_replace(Driver *d, const char *path, FileKind kind) {
    static const char *const reasons[] = {
        [FILE_PRODUCT] = "tlc did not write this file",
        [FILE_TENSORS] = "tlc did not write this file as tensors",
        [FILE_STATS] = "tlc did not write this file for --stats",
        [FILE_TRACE] = "tlc did not write this file for --trace",
        [FILE_PROFILE_PAGE] = "tlc did not write this file for --html",
        [FILE_RULES] = "tlc did not write this file for -MD",
    };
    return FAIL(d, file_loc(d, path),
                "%s, and will not replace it; remove it, or choose another name", reasons[kind]);
}

bool outputs_may_replace(Driver *d, const char *path, FileKind kind) {
    return spares_inputs(d, path) &&
           (names_descriptor(path) || !holds_data(path) || file_is_of_kind(path, kind) ||
            refuse_to_replace(d, path, kind));
}

bool outputs_may_replace_reports(Driver *d) {
    const Options *o = &d->options;
    return (!o->out || outputs_may_replace(d, o->out, FILE_TENSORS)) &&
           (!o->stats || outputs_may_replace(d, o->stats, FILE_STATS)) &&
           (!o->trace || outputs_may_replace(d, o->trace, FILE_TRACE)) &&
           (!o->html || outputs_may_replace(d, o->html, FILE_PROFILE_PAGE));
}

bool outputs_add(Driver *d, const char *path, FileKind kind, Text contents) {
    LIST_PUSH(d->arena, &d->outputs.files, (OutputFile){path, contents});
    return outputs_may_replace(d, path, kind);
}

void outputs_place(Driver *d, Outputs *outputs, const char *folder, OutputFiles files) {
    LIST_PUSH(d->arena, &outputs->folders, folder);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = path_join(d, folder, files.items[i].path);
        if (strchr(files.items[i].path, '/'))
            LIST_PUSH(d->arena, &outputs->folders, path_folder(d, path));
        LIST_PUSH(d->arena, &outputs->files, (OutputFile){path, files.items[i].contents});
    }
}

/* The kernels that tlc wrote for the folder's earlier program. Hand-written ones stay. */
static void find_stale_kernels(Driver *d, const char *folder) {
    const char *description = path_join(d, folder, "program.json");
    char *text;
    size_t size;
    if (!holds_data(description) ||
        tl_os_read(description, MAX_PROGRAM_BYTES, &text, &size) != TL_OK)
        return;
    cJSON *program = cJSON_ParseWithLength(text, size);
    const cJSON *launch, *kernel;
    cJSON_ArrayForEach(launch, cJSON_GetObjectItem(program, "launches")) {
        cJSON_ArrayForEach(kernel, cJSON_GetObjectItem(launch, "kernels")) {
            const char *name = cJSON_GetStringValue(cJSON_GetObjectItem(kernel, "file"));
            if (!name || *name == '/' || strstr(name, "..")) continue;
            const char *path = path_join(d, folder, name);
            if (file_is_of_kind(path, FILE_PRODUCT)) LIST_PUSH(d->arena, &d->outputs.stale, path);
        }
    }
    cJSON_Delete(program);
    free(text);
}

/* JSON has no comment to hold a mark, so program.json is tlc's if a file beside it is. */
bool outputs_add_program(Driver *d, const char *folder, OutputFiles files) {
    find_stale_kernels(d, folder);
    bool is_own_folder = d->outputs.stale.count;
    for (size_t i = 0; i < files.count; i++)
        is_own_folder |= file_is_of_kind(path_join(d, folder, files.items[i].path), FILE_PRODUCT);
    for (size_t i = 0; i < files.count; i++) {
        const char *path = path_join(d, folder, files.items[i].path);
        if (!(is_own_folder && has_suffix(path, ".json")) &&
            !outputs_may_replace(d, path, FILE_PRODUCT))
            return false;
    }
    outputs_place(d, &d->outputs, folder, files);
    return true;
}

static tl_os_outputs *staging(Outputs *outputs) {
    if (!outputs->staged) outputs->staged = tl_os_outputs_new();
    return outputs->staged;
}

bool outputs_add_executable(Driver *d, const char *path, Text contents) {
    const char *reserved = outputs_reserve(d, path, FILE_PRODUCT);
    if (!reserved) return false;
    leftovers_hold();
    FILE *file = fopen(reserved, "wb");
    struct stat about;
    bool is_written = file && fwrite(contents.data, 1, contents.length, file) == contents.length &&
                      fflush(file) == 0 && fstat(fileno(file), &about) == 0;
    /* Whoever may read it may run it. */
    if (is_written) fchmod(fileno(file), about.st_mode | (about.st_mode & 0444) >> 2);
    int cause = errno;
    if (file && fclose(file) != 0) cause = errno, is_written = false;
    leftovers_release();
    return is_written || FAIL(d, file_loc(d, path), "cannot write: %s", strerror(cause));
}

const char *outputs_reserve(Driver *d, const char *path, FileKind kind) {
    const char *temporary;
    if (!outputs_may_replace(d, path, kind)) return NULL;
    leftovers_hold();
    int status = tl_os_outputs_reserve(staging(&d->outputs), path, &temporary);
    leftovers_release();
    return runtime_ok(d, status) ? temporary : NULL;
}

bool outputs_can_write(Driver *d, const char *path) {
    if (!spares_inputs(d, path)) return false;
    tl_os_outputs *probe = tl_os_outputs_new();
    const char *temporary;
    leftovers_hold();
    int status = tl_os_outputs_reserve(probe, path, &temporary);
    tl_os_outputs_discard(probe);
    leftovers_release();
    return runtime_ok(d, status);
}

static bool stage(Driver *d, Outputs *outputs) {
    for (size_t i = 0; i < outputs->folders.count; i++)
        if (!runtime_ok(d, tl_os_outputs_folder(staging(outputs), outputs->folders.items[i])))
            return false;
    for (size_t i = 0; i < outputs->files.count; i++) {
        const OutputFile *file = &outputs->files.items[i];
        if (!spares_inputs(d, file->path) ||
            !runtime_ok(d, tl_os_outputs_add(staging(outputs), file->path, file->contents.data,
                                             file->contents.length)))
            return false;
    }
    return true;
}

static bool print(Driver *d, const Outputs *outputs) {
    const Text *text = &outputs->printed;
    if (!text->length) return true;
    /* A closed pipe is then an error, since the files will not be written. */
    if (outputs->staged) signal(SIGPIPE, SIG_IGN);
    return (fwrite(text->data, 1, text->length, stdout) == text->length && fflush(stdout) == 0) ||
           FAIL(d, (Loc){0}, "cannot write to standard output: %s", strerror(errno));
}

bool outputs_write(Driver *d, Outputs *outputs) {
    leftovers_hold();
    bool is_written = stage(d, outputs);
    leftovers_release();
    is_written = is_written && print(d, outputs);
    leftovers_hold();
    if (is_written)
        is_written = runtime_ok(d, tl_os_outputs_commit(outputs->staged));
    else
        tl_os_outputs_discard(outputs->staged);
    outputs->staged = NULL;
    leftovers_release();
    return is_written;
}

static bool was_written(const Outputs *outputs, const char *path) {
    for (size_t i = 0; i < outputs->files.count; i++)
        if (is_same_file(path, outputs->files.items[i].path)) return true;
    return false;
}

bool outputs_commit(Driver *d) {
    if (!outputs_write(d, &d->outputs)) return false;
    for (size_t i = 0; i < d->outputs.stale.count; i++) {
        const char *path = d->outputs.stale.items[i];
        if (was_written(&d->outputs, path)) continue;
        if (unlink(path) == 0)
            rmdir(path_folder(d, path)); /* a launch's own folder, once it is empty */
        else if (errno != ENOENT)
            diag_warning(&d->cx->diagnostics, file_loc(d, path),
                         "cannot remove this kernel of the earlier program: %s", strerror(errno));
    }
    return true;
}
