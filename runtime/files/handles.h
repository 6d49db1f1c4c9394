/* handles.h: open files as the numbers that kernels hold. A number is never used again, so one
 * that was closed, or is of another kind, gives an error and not a wild pointer. */
#ifndef TL_HANDLES_H
#define TL_HANDLES_H

#include <stdint.h>

/* These fail by tl_raise, and then give 0 or null. `kind` is as in "is not an open JSON file". */
int64_t tl_handle_new(const char *kind, void *object);
void *tl_handle_object(const char *kind, int64_t handle);
/* Gives the object, for the caller to release. */
void *tl_handle_remove(const char *kind, int64_t handle);
/* For an object that changes: unless this gives null, no other thread uses a handle, or forks,
 * until tl_handle_leave. */
void *tl_handle_enter(const char *kind, int64_t handle);
void tl_handle_leave(void);

#endif
