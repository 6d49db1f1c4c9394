#include "compiler/driver/files/outputs.h"

#include "compiler/driver/files/leftovers.h"
#include "compiler/driver/files/ownership.h"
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

static bool is_input(const Options *options, const char *path) {
    for (size_t i = 0; i < options->files.count; i++)
        if (is_same_file(path, options->files.items[i])) return true;
    for (size_t i = 0; i < options->imported.count; i++)
        if (is_same_file(path, options->imported.items[i])) return true;
    for (size_t i = 0; i < options->tunings.count; i++)
        if (is_same_file(path, options->tunings.items[i])) return true;
    for (size_t i = 0; i < options->links.count; i++)
        if (is_same_file(path, options->links.items[i])) return true;
    for (size_t i = 0; i < options->arguments.count; i++)
        if (is_same_file(path, options->arguments.items[i].value)) return true;
    return is_same_file(path, options->in);
}

static bool spares_inputs(Driver *d, const char *path) {
    return !is_input(&d->options, path) ||
           FAIL_USAGE(d, "the output '%s' is also an input, and would be lost", path);
}

bool outputs_may_replace(Driver *d, const char *path) {
    if (!spares_inputs(d, path)) return false;
    return !holds_data(path) || is_written_by_tlc(path) ||
           !strncmp(path, "/dev/", strlen("/dev/")) ||
           FAIL(d, file_loc(d, path),
                "tlc did not write this file, and will not replace it; remove it, or change -o");
}

void outputs_add(Driver *d, const char *path, Text contents) {
    LIST_PUSH(d->arena, &d->outputs.files, (OutputFile){path, contents});
}

bool outputs_add_own(Driver *d, const char *path, Text contents) {
    outputs_add(d, path, contents);
    return outputs_may_replace(d, path);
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
            if (is_written_by_tlc(path)) LIST_PUSH(d->arena, &d->outputs.stale, path);
        }
    }
    cJSON_Delete(program);
    free(text);
}

bool outputs_add_program(Driver *d, const char *folder, OutputFiles files) {
    for (size_t i = 0; i < files.count; i++) {
        const char *path = path_join(d, folder, files.items[i].path);
        if (!has_suffix(path, ".json") && !outputs_may_replace(d, path)) return false;
    }
    find_stale_kernels(d, folder);
    outputs_place(d, &d->outputs, folder, files);
    return true;
}

static tl_os_outputs *staging(Outputs *outputs) {
    if (!outputs->staged) outputs->staged = tl_os_outputs_new();
    return outputs->staged;
}

bool outputs_add_executable(Driver *d, const char *path, Text contents) {
    const char *reserved = outputs_may_replace(d, path) ? outputs_reserve(d, path) : NULL;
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

const char *outputs_reserve(Driver *d, const char *path) {
    const char *temporary;
    if (!spares_inputs(d, path)) return NULL;
    leftovers_hold();
    int status = tl_os_outputs_reserve(staging(&d->outputs), path, &temporary);
    leftovers_release();
    return runtime_ok(d, status) ? temporary : NULL;
}

bool outputs_can_write(Driver *d, const char *path) {
    tl_os_outputs *probe = tl_os_outputs_new();
    const char *temporary;
    bool can =
        spares_inputs(d, path) && runtime_ok(d, tl_os_outputs_reserve(probe, path, &temporary));
    tl_os_outputs_discard(probe);
    return can;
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
    /* A closed pipe would end the process, and strand the staged files. */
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
