/* fmt.c: tlc fmt [--check] [PATH]... */
#include "compiler/driver/cli/commands.h"
#include "compiler/driver/files/leftovers.h"
#include "compiler/driver/files/paths.h"
#include "compiler/driver/pipeline/imports.h"
#include "lang/format.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The first place where they differ. */
static Loc difference(const Source *source, Text formatted) {
    Loc loc = {.source = source, .line = 1, .column = 1, .length = 1};
    for (size_t i = 0; i < source->length && i < formatted.length; i++) {
        if (source->text[i] != formatted.data[i]) break;
        loc.line += source->text[i] == '\n';
        loc.column = source->text[i] == '\n' ? 1 : loc.column + ((source->text[i] & 0xc0) != 0x80);
    }
    return loc;
}

static bool format_bytes(Driver *d, const char *path, const char *bytes, size_t size) {
    const Source *source = add_source(d, path ? path : "<stdin>", bytes, size);
    Text formatted = {.arena = d->arena};
    if (!lang_format(d->cx, source, &formatted)) return false;
    Text text = in_convention_of(bytes, formatted);
    bool is_same = text.length == size && !memcmp(text_string(&text), bytes, size);
    if (option_value(&d->options, "--check"))
        return is_same || FAIL(d, difference(source, formatted),
                               "this is not formatted; 'tlc fmt' would change it");
    if (!path) d->outputs.printed = text;
    if (!path || is_same) return true;
    leftovers_hold();
    int status = tl_os_write(path, 1, &(tl_os_part){text_string(&text), text.length});
    leftovers_release();
    return runtime_ok(d, status);
}

/* Standard input if `path` is null. */
static bool format_file(Driver *d, const char *path) {
    char *bytes;
    size_t size;
    int status =
        path ? tl_os_read(path, MAX_SOURCE_BYTES, &bytes, &size)
             : tl_os_read_descriptor(STDIN_FILENO, "<stdin>", MAX_SOURCE_BYTES, &bytes, &size);
    if (!runtime_ok(d, status)) return false;
    bool is_done = format_bytes(d, path, bytes, size);
    free(bytes);
    return is_done;
}

bool command_fmt(Driver *d) {
    if (!d->options.files.count && isatty(STDIN_FILENO))
        return FAIL_USAGE(d, "no input file; see 'tlc fmt --help'");
    if (!d->options.files.count) return format_file(d, NULL);
    Strings files = {0};
    bool is_done = true;
    for (size_t i = 0; i < d->options.files.count; i++) {
        const char *path = d->options.files.items[i];
        if (is_folder(path))
            is_done &= find_sources(d, path, SIZE_MAX, &files);
        else if (has_suffix(path, ".tl"))
            LIST_PUSH(d->arena, &files, path);
        else
            return FAIL_USAGE(d, "'%s' is not a .tl file, nor a folder", path);
    }
    for (size_t i = 0; i < files.count; i++) is_done &= format_file(d, files.items[i]);
    return is_done;
}
