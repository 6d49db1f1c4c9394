#include "compiler/driver/files/paths.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

bool has_suffix(const char *path, const char *suffix) {
    size_t length = strlen(path), wanted = strlen(suffix);
    return length >= wanted && !strcasecmp(path + length - wanted, suffix);
}

const char *path_join(Driver *d, const char *folder, const char *name) {
    return arena_format(d->arena, "%s%s%s", folder, has_suffix(folder, "/") ? "" : "/", name);
}

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_with_suffix(Driver *d, const char *path, const char *suffix) {
    const char *dot = strrchr(path_name(path), '.');
    size_t kept = dot ? (size_t)(dot - path) : strlen(path);
    return arena_format(d->arena, "%.*s%s", (int)kept, path, suffix);
}

const char *path_folder(Driver *d, const char *path) {
    return arena_copy(d->arena, path, (size_t)(path_name(path) - path));
}

const char *real_path_of(Arena *arena, const char *path) {
    char real[PATH_MAX];
    return realpath(path, real) ? arena_copy(arena, real, strlen(real)) : path;
}

bool is_same_file(const char *path, const char *other) {
    struct stat a, b;
    return path && other && stat(path, &a) == 0 && S_ISREG(a.st_mode) && stat(other, &b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool holds_data(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISREG(about.st_mode) && about.st_size > 0;
}

bool is_folder(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

bool find_sources(Driver *d, const char *folder, size_t limit, Strings *files) {
    char *roots[] = {arena_copy(d->arena, folder, strlen(folder)), NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, by_name);
    if (!walk) return FAIL(d, file_loc(d, folder), "cannot read: %s", strerror(errno));
    bool is_read = true;
    for (FTSENT *entry; limit-- && (entry = fts_read(walk));) {
        const char *path = arena_copy(d->arena, entry->fts_path, entry->fts_pathlen);
        if (entry->fts_level && *entry->fts_name == '.')
            fts_set(walk, entry, FTS_SKIP);
        else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
            is_read = FAIL(d, file_loc(d, path), "cannot read: %s", strerror(entry->fts_errno));
        else if (entry->fts_info == FTS_F && has_suffix(path, ".tl"))
            LIST_PUSH(d->arena, files, path);
    }
    fts_close(walk);
    return is_read;
}
