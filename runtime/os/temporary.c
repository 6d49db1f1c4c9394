/* temporary.c: private folders for intermediate files. */
#include "runtime/os/failure.h"
#include "runtime/os/os.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

int tl_os_temporary_folder(char **path) {
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent) parent = "/tmp";
    char *name;
    *path = NULL;
    /* A relative name starts with ./ so that no command takes it for an option. */
    if (asprintf(&name, "%s%s/tl-XXXXXX", *parent == '/' ? "" : "./", parent) < 0)
        return tl_os_fail(parent, "create a temporary folder", ENOMEM);
    if (!mkdtemp(name)) {
        int status = tl_os_fail(parent, "create a temporary folder", errno);
        free(name);
        return status;
    }
    *path = name;
    return TL_OK;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about;
    (void)kind;
    (void)place;
    remove(path);
    return 0;
}

void tl_os_remove_tree(const char *path) {
    enum { OPEN_FOLDERS = 16 };
    if (path) nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
