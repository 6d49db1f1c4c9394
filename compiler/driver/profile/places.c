/* places.c: finds the files and lines that a profile cites. */
#include "backends/tensix/spell.h"
#include "compiler/driver/files/paths.h"
#include "compiler/driver/profile/figures.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SHOWN_BYTES = 1 << 20 };

static Source read_source(Arena *arena, const char *path) {
    char *bytes = NULL;
    size_t size = 0;
    if (!path || tl_os_read(path, MAX_SHOWN_BYTES, &bytes, &size) != TL_OK) return (Source){0};
    Source source = *source_new(arena, path, bytes, size);
    free(bytes);
    return source;
}

/* A citation has only a file's name, in ASCII. One that fits two files is given no text. */
static const char *cited_path(const Driver *d, const char *cited, uint32_t line) {
    const char *found = NULL;
    for (size_t i = 0; i <= d->options.imported.count; i++) {
        Source source = {.path = i ? d->options.imported.items[i - 1] : d->options.files.items[0]};
        if (strcmp(citation(d->cx, (Loc){.source = &source, .line = line}), cited) != 0) continue;
        if (found && strcmp(found, source.path) != 0) return NULL;
        found = source.path;
    }
    return found;
}

static size_t find_file(const Report *report, const char *cited_as) {
    size_t i = 0;
    while (i < report->files.count && strcmp(report->files.items[i].cited_as, cited_as) != 0) i++;
    return i;
}

static void add_file(Report *report, const char *cited_as, const char *path) {
    Driver *d = report->d;
    const char *folder = d->temporary_folder;
    CitedFile file = {.name = path_name(path ? path : cited_as),
                      .cited_as = cited_as,
                      .source = read_source(d->arena, path),
                      .generated = folder && path && starts_with(path, folder)};
    LIST_PUSH(d->arena, &report->files, file);
}

Place cpp_place(Report *report, const SpotCost *cost) {
    Place place = {find_file(report, cost->spot.file), (uint32_t)cost->spot.line};
    if (place.file == report->files.count) add_file(report, cost->spot.file, cost->spot.file);
    return place;
}

Place tl_place(Report *report, const SpotCost *cost) {
    if (!cost->source) return (Place){0};
    const char *colon = strrchr(cost->source, ':');
    const char *name = arena_copy(report->d->arena, cost->source, (size_t)(colon - cost->source));
    Place place = {find_file(report, name), (uint32_t)strtoul(colon + 1, NULL, 10)};
    if (place.file == report->files.count)
        add_file(report, name, cited_path(report->d, cost->source, place.line));
    return place;
}

Place users_place(Report *report, const SpotCost *cost) {
    Place place = tl_place(report, cost);
    return place.line ? place : cpp_place(report, cost);
}

const char *place_name(const Report *report, Place place) {
    return arena_format(report->d->arena, "%s:%u", report->files.items[place.file].name,
                        place.line);
}

const char *place_text(const Report *report, Place place) {
    const Source *source = &report->files.items[place.file].source;
    const char *text = loc_line(report->d->arena, (Loc){.source = source, .line = place.line});
    return text ? text + strspn(text, " \t") : "";
}
