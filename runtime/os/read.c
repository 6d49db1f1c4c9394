/* read.c: whole files, from disks and pipes alike. */
#include "runtime/os/failure.h"
#include "runtime/os/os.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int fail_too_large(const char *path, size_t limit) {
    return tl_fail(TL_ERROR_FILE, "%s: error: the file is larger than the limit of %zu bytes", path,
                   limit);
}

int tl_os_read_descriptor(int descriptor, const char *path, size_t limit, char **data,
                          size_t *size) {
    struct stat about;
    if (fstat(descriptor, &about) != 0) return tl_os_fail(path, "read", errno);
    size_t expected = S_ISREG(about.st_mode) ? (size_t)about.st_size : 0;
    if (expected > limit) return fail_too_large(path, limit);

    char *buffer = NULL;
    size_t length = 0, capacity = 0;
    int status = TL_OK;
    while (status == TL_OK) {
        if (length == capacity) {
            capacity = capacity ? 2 * capacity : expected + 4096;
            char *larger = realloc(buffer, capacity);
            if (!larger) {
                status = tl_os_fail(path, "read", ENOMEM);
                break;
            }
            buffer = larger;
        }
        ssize_t count = read(descriptor, buffer + length, capacity - length);
        if (count == 0) {
            buffer[length] = '\0';
            *data = buffer;
            *size = length;
            return TL_OK;
        }
        if (count > 0) length += (size_t)count;
        if (count < 0 && errno != EINTR) status = tl_os_fail(path, "read", errno);
        if (length > limit) status = fail_too_large(path, limit);
    }
    free(buffer);
    return status;
}

int tl_os_read(const char *path, size_t limit, char **data, size_t *size) {
    *data = NULL;
    *size = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return tl_os_fail(path, "open", errno);
    int status = tl_os_read_descriptor(descriptor, path, limit, data, size);
    close(descriptor);
    return status;
}
