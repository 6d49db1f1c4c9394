/* failure.h: messages for failed system calls. */
#ifndef TL_OS_FAILURE_H
#define TL_OS_FAILURE_H

#include "runtime/error.h"
#include "tl.h"

#include <errno.h>
#include <string.h>

/* Reports "PATH: error: cannot ACTION: CAUSE" for an errno value, and never returns TL_OK. */
static inline int tl_os_fail(const char *path, const char *action, int cause) {
    int status = cause == ENOMEM ? TL_ERROR_MEMORY : TL_ERROR_FILE;
    tl_fail(status, "%s: error: cannot %s: %s", path, action, strerror(cause));
    return status;
}

#endif
