/* error.h: how the runtime's own files report a failure. */
#ifndef TL_ERROR_H
#define TL_ERROR_H

/* Sets this thread's tl_last_error(), at any length, and returns `status`. A message is a whole
 * diagnostic without a final newline: "PLACE: error: cause", then any further lines. */
int tl_fail(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
