/* error.c: each thread's latest message. Short ones need no heap, which may have run out. */
#include "runtime/error.h"

#include "tl.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static _Thread_local char short_message[256];
static pthread_key_t long_message;
static pthread_once_t long_message_once = PTHREAD_ONCE_INIT;
static atomic_bool long_message_ready;

static void create_long_message(void) {
    long_message_ready = pthread_key_create(&long_message, free) == 0;
}

static char *current_long_message(void) {
    return long_message_ready ? pthread_getspecific(long_message) : NULL;
}

/* Keys are scarce, and a library may be loaded and unloaded any number of times. */
__attribute__((destructor)) static void delete_long_message(void) {
    free(current_long_message());
    if (atomic_exchange(&long_message_ready, false)) pthread_key_delete(long_message);
}

static void replace_long_message(char *text) {
    char *old = current_long_message();
    if (text) pthread_once(&long_message_once, create_long_message);
    if (long_message_ready && pthread_setspecific(long_message, text) == 0)
        free(old);
    else
        free(text);
}

int tl_fail(int status, const char *format, ...) {
    /* An argument may be the previous message, so it is replaced last. */
    char start[sizeof short_message] = "";
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(start, sizeof start, format, arguments);
    va_end(arguments);

    char *whole = length >= (int)sizeof start ? malloc((size_t)length + 1) : NULL;
    if (whole) {
        va_start(arguments, format);
        vsnprintf(whole, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    memcpy(short_message, start, sizeof start);
    replace_long_message(whole);
    return status;
}

const char *tl_last_error(void) {
    const char *whole = current_long_message();
    return whole ? whole : short_message;
}
