#include "compiler/driver/folders.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>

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
