/* outputs.c: files that appear together or not at all. */
#include "runtime/os/failure.h"
#include "runtime/os/os.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct Output {
    struct Output *next;
    char *path;        /* as the user wrote it */
    char *destination; /* with links followed; null for a stream, which is written through */
    char *temporary;
    char *backup; /* a second name for the file that is being replaced */
    bool replaces, renamed;
} Output;

typedef struct Folder {
    struct Folder *next;
    char path[];
} Folder;

struct tl_os_outputs {
    Output *files;
    Folder *folders;     /* those created, the latest first */
    char *stream_folder; /* holds what streams will get */
};

tl_os_outputs *tl_os_outputs_new(void) { return calloc(1, sizeof(tl_os_outputs)); }

/* The static functions that return an int return an errno value. */

static int create_folder(tl_os_outputs *outputs, const char *path, size_t length) {
    Folder *folder = calloc(1, sizeof *folder + length + 1);
    if (!folder) return ENOMEM;
    memcpy(folder->path, path, length);
    if (mkdir(folder->path, 0777) == 0) {
        folder->next = outputs->folders;
        outputs->folders = folder;
        return 0;
    }
    int cause = errno;
    struct stat about;
    if (stat(folder->path, &about) == 0) cause = S_ISDIR(about.st_mode) ? 0 : ENOTDIR;
    free(folder);
    return cause;
}

int tl_os_outputs_folder(tl_os_outputs *outputs, const char *path) {
    int cause = !outputs ? ENOMEM : *path ? 0 : ENOENT;
    for (size_t end = 1, length = strlen(path); !cause && end <= length; end++)
        if (end == length || path[end] == '/') cause = create_folder(outputs, path, end);
    return cause ? tl_os_fail(path, "create the folder", cause) : TL_OK;
}

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* Unlike realpath, also follows a link whose target does not exist yet. Leaves *destination null
 * for the name of an open descriptor, which no rename can replace. */
static int follow_links(const char *path, char **destination) {
    enum { MAX_LINKS = 40 };
    char *name = strdup(path);
    for (int links = 0; name; links++) {
        char target[PATH_MAX], *next = NULL;
        bool descriptor = !strncmp(name, "/proc/self/fd/", 14) || !strncmp(name, "/dev/fd/", 8);
        if (descriptor || links == MAX_LINKS) {
            free(name);
            return descriptor ? 0 : ELOOP;
        }
        int length = (int)readlink(name, target, sizeof target);
        if (length <= 0) {
            *destination = name;
            return 0;
        }
        int kept = *target == '/' ? 0 : folder_length(name);
        if (asprintf(&next, "%.*s%.*s", kept, name, length, target) < 0) next = NULL;
        free(name);
        name = next;
    }
    return ENOMEM;
}

/* A name beside `path` that keeps its suffix, from which some tools choose a format. */
static char *name_beside(const char *path) {
    enum { MAX_SUFFIX = 16 };
    static atomic_uint serial;
    const char *suffix = strrchr(path + folder_length(path), '.');
    char *name;
    int length =
        asprintf(&name, "%s%.*s.tl-%ld-%u%s", *path == '-' ? "./" : "", folder_length(path), path,
                 (long)getpid(), serial++, suffix && strlen(suffix) <= MAX_SUFFIX ? suffix : "");
    return length < 0 ? NULL : name;
}

static int create_temporary(Output *output, const char *beside, const struct stat *replaced) {
    for (;;) {
        char *name = name_beside(beside);
        if (!name) return ENOMEM;
        int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0) {
            if (replaced) fchmod(descriptor, (replaced->st_mode & 0777) | S_IWUSR);
            close(descriptor);
            output->temporary = name;
            return 0;
        }
        int cause = errno;
        free(name);
        if (cause != EEXIST) return cause;
    }
}

static int prepare_stream(tl_os_outputs *outputs, Output *output) {
    if (!outputs->stream_folder && tl_os_temporary_folder(&outputs->stream_folder) != TL_OK)
        return EIO;
    char *beside;
    if (asprintf(&beside, "%s/stream", outputs->stream_folder) < 0) return ENOMEM;
    int cause = create_temporary(output, beside, NULL);
    free(beside);
    return cause;
}

static int prepare(tl_os_outputs *outputs, Output *output) {
    struct stat about;
    output->replaces = stat(output->path, &about) == 0;
    if (!output->replaces && (errno != ENOENT || !*output->path)) return errno;
    if (output->replaces && S_ISDIR(about.st_mode)) return EISDIR;
    if (!output->replaces || S_ISREG(about.st_mode)) {
        int cause = follow_links(output->path, &output->destination);
        if (cause) return cause;
    }
    if (!output->destination) return prepare_stream(outputs, output);
    if (output->replaces && access(output->destination, W_OK) != 0) return errno;
    return create_temporary(output, output->destination, output->replaces ? &about : NULL);
}

static void release_output(Output *output) {
    if (output->temporary && !output->renamed) unlink(output->temporary);
    if (output->backup) unlink(output->backup);
    free(output->path);
    free(output->destination);
    free(output->temporary);
    free(output->backup);
    free(output);
}

static bool find_folder(const char *path, struct stat *about) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
    return stat(folder, about) == 0;
}

/* The file need not exist yet, and its folder may be spelt in several ways. */
static bool is_same_place(const char *a, const char *b) {
    struct stat first, second;
    return a && b && !strcmp(a + folder_length(a), b + folder_length(b)) &&
           find_folder(a, &first) && find_folder(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

int tl_os_outputs_reserve(tl_os_outputs *outputs, const char *path, const char **temporary) {
    Output *output = outputs ? calloc(1, sizeof *output) : NULL;
    if (!output) return tl_os_fail(path, "write", ENOMEM);
    output->path = strdup(path);
    int cause = output->path ? prepare(outputs, output) : ENOMEM;
    if (cause) {
        release_output(output);
        return tl_os_fail(path, "write", cause);
    }
    Output **end = &outputs->files;
    for (; *end; end = &(*end)->next) {
        if (!is_same_place((*end)->destination, output->destination)) continue;
        release_output(output);
        tl_fail(TL_ERROR_FILE, "%s: error: two outputs have this name", path);
        return TL_ERROR_FILE;
    }
    *end = output;
    *temporary = output->temporary;
    return TL_OK;
}

/* Closes the descriptor, which is negative if opening it has just failed. */
static int write_parts(int descriptor, size_t count, const tl_os_part *parts) {
    if (descriptor < 0) return errno;
    int cause = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t done = 0; !cause && done < parts[i].size;) {
            ssize_t written =
                write(descriptor, (const char *)parts[i].data + done, parts[i].size - done);
            if (written >= 0)
                done += (size_t)written;
            else if (errno != EINTR)
                cause = errno;
        }
    }
    return close(descriptor) != 0 && !cause ? errno : cause;
}

static bool add_parts(tl_os_outputs *outputs, const char *path, size_t count,
                      const tl_os_part *parts) {
    const char *temporary;
    if (tl_os_outputs_reserve(outputs, path, &temporary) != TL_OK) return false;
    int cause = write_parts(open(temporary, O_WRONLY | O_CLOEXEC), count, parts);
    if (cause) tl_os_fail(path, "write", cause);
    return !cause;
}

int tl_os_outputs_add(tl_os_outputs *outputs, const char *path, const void *data, size_t size) {
    return add_parts(outputs, path, 1, &(tl_os_part){data, size}) ? TL_OK : TL_ERROR_FILE;
}

int tl_os_write(const char *path, size_t count, const tl_os_part *parts) {
    tl_os_outputs *outputs = tl_os_outputs_new();
    if (add_parts(outputs, path, count, parts)) return tl_os_outputs_commit(outputs);
    tl_os_outputs_discard(outputs);
    return TL_ERROR_FILE;
}

/* Standard output keeps its own position, so that what is printed before and after survives. */
static int open_stream(const char *path) {
    struct stat named, standard;
    if (stat(path, &named) != 0 || fstat(STDOUT_FILENO, &standard) != 0 ||
        named.st_dev != standard.st_dev || named.st_ino != standard.st_ino)
        return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    fflush(stdout);
    return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
}

static int write_through(const Output *output) {
    char *data;
    size_t size;
    if (tl_os_read(output->temporary, SIZE_MAX, &data, &size) != TL_OK) return EIO;
    int cause = write_parts(open_stream(output->path), 1, &(tl_os_part){data, size});
    free(data);
    return cause;
}

static int move_into_place(Output *output) {
    if (output->replaces && output->next) {
        output->backup = name_beside(output->destination);
        /* On a file system without hard links, this one replacement cannot be undone. */
        if (output->backup && link(output->destination, output->backup) != 0) {
            free(output->backup);
            output->backup = NULL;
        }
    }
    output->renamed = rename(output->temporary, output->destination) == 0;
    return output->renamed ? 0 : errno;
}

static void move_back(const Output *output) {
    if (!output->renamed) return;
    if (output->backup)
        rename(output->backup, output->destination);
    else if (!output->replaces)
        unlink(output->destination);
}

static void release_outputs(tl_os_outputs *outputs, bool undo) {
    if (!outputs) return;
    for (Output *output = outputs->files, *next; output; output = next) {
        next = output->next;
        if (undo) move_back(output);
        release_output(output);
    }
    for (Folder *folder = outputs->folders, *next; folder; folder = next) {
        next = folder->next;
        if (undo) rmdir(folder->path);
        free(folder);
    }
    tl_os_remove_tree(outputs->stream_folder);
    free(outputs->stream_folder);
    free(outputs);
}

int tl_os_outputs_commit(tl_os_outputs *outputs) {
    int status = TL_OK;
    for (Output *output = outputs ? outputs->files : NULL; output && !status;
         output = output->next) {
        int cause = output->destination ? move_into_place(output) : write_through(output);
        if (cause) status = tl_os_fail(output->path, "write", cause);
    }
    release_outputs(outputs, status != TL_OK);
    return status;
}

void tl_os_outputs_discard(tl_os_outputs *outputs) { release_outputs(outputs, true); }
