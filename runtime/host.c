/* host.c: what a thread holds for the kernel that it runs, and how an extern fails. */
#include "runtime/host.h"

#include "runtime/error.h"
#include "runtime/memory.h"
#include "runtime/tensor.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { LONGEST_DEMAND = 80 };

typedef struct Held {
    struct Held *older;
    int64_t serial;
    bool is_kept;
    tl_tensor tensor; /* empty in a string */
    tl_loan loan;     /* if the tensor is another's */
    char text[];
} Held;

static _Thread_local struct {
    Held *newest;
    int64_t serial; /* of the next */
    int failure;
} holdings;

void tl_raise(const char *message) {
    holdings.failure = tl_fail(TL_ERROR_CHECK, "%s", message ? message : "");
}

void tl_host_fail(int status) {
    static const char label[] = ": error";
    const char *message = tl_last_error(), *split = strstr(message, label);
    if (split) tl_fail(status, "%.*s%s", (int)(split - message), message, split + strlen(label));
    holdings.failure = status;
}

void tl_reject_file(tl_string path, tl_string cause) {
    holdings.failure = tl_fail(TL_ERROR_FILE, "%s: %s", path, cause);
}

int tl_host_take_failure(void) {
    int failure = holdings.failure;
    holdings.failure = TL_OK;
    return failure;
}

static Held *hold(size_t extra_bytes) {
    Held *held = tl_memory_allocate((int64_t)(sizeof *held + extra_bytes));
    if (!held) {
        holdings.failure = tl_fail(TL_ERROR_MEMORY, "out of memory");
        return NULL;
    }
    *held = (Held){.older = holdings.newest, .serial = holdings.serial++};
    return holdings.newest = held;
}

int64_t tl_host_mark(void) { return holdings.serial; }

void tl_host_keep(int64_t mark, tl_string string) {
    for (Held *held = holdings.newest; held && held->serial >= mark; held = held->older)
        held->is_kept |= held->text == string;
}

void tl_host_sweep(int64_t mark) {
    for (Held **link = &holdings.newest; *link && (*link)->serial >= mark;) {
        Held *held = *link;
        if (held->is_kept) {
            held->is_kept = false;
            link = &held->older;
        } else {
            *link = held->older;
            if (held->loan.end)
                held->loan.end(held->loan.owner);
            else
                tl_free(&held->tensor);
            tl_memory_release(held);
        }
    }
}

char *tl_host_new_string(size_t length) {
    Held *held = hold(length + 1);
    if (!held) return NULL;
    held->text[length] = '\0';
    return held->text;
}

tl_tensor *tl_pending_new(void) {
    Held *held = hold(0);
    return held ? &held->tensor : NULL;
}

static Held *holder_of(const tl_tensor *pending) {
    return (Held *)((const char *)pending - offsetof(Held, tensor));
}

void tl_pending_lend(tl_tensor *pending, const tl_tensor *tensor, tl_loan loan) {
    *pending = *tensor;
    holder_of(pending)->loan = loan;
}

static void fail_mismatch(const tl_tensor *pending, const char *what, const char *wanted) {
    const tl_loan *loan = &holder_of(pending)->loan;
    tl_shape_text shape = tl_shape_format(pending->ndim, pending->shape);
    if (loan->end)
        holdings.failure =
            tl_fail(TL_ERROR_FILE, "%s: tensor '%.200s' has the shape %s, but must %s", loan->path,
                    loan->name, shape.text, wanted);
    else
        holdings.failure = tl_fail(TL_ERROR_CHECK, "%s is a Tensor<%s, %s>, but must %s", what,
                                   tl_dtype_name(pending->dtype), shape.text, wanted);
}

const void *tl_pending_data(const tl_tensor *pending, tl_string what, tl_string type,
                            int64_t rank) {
    const char *flaw = pending->data ? tl_tensor_flaw(pending) : "was not allocated with tl_alloc";
    if (!flaw && !tl_tensor_is_row_major(pending)) flaw = "is not row-major";
    if (flaw) {
        holdings.failure = tl_fail(TL_ERROR_CHECK, "%s %s", what, flaw);
    } else if (strcmp(tl_dtype_name(pending->dtype), type) != 0 || pending->ndim != rank) {
        char wanted[LONGEST_DEMAND];
        snprintf(wanted, sizeof wanted, "hold %s and have rank %d", type, (int)rank);
        fail_mismatch(pending, what, wanted);
    }
    return tl_tensor_start(pending);
}

int64_t tl_pending_size(const tl_tensor *pending, int64_t axis) { return pending->shape[axis]; }

void tl_pending_require(const tl_tensor *pending, tl_string what, int64_t axis, int64_t size) {
    if (pending->shape[axis] == size) return;
    char wanted[LONGEST_DEMAND];
    snprintf(wanted, sizeof wanted, "have the size %" PRId64 " on axis %d", size, (int)axis);
    fail_mismatch(pending, what, wanted);
}

void tl_pending_copy(const void *data, tl_tensor *storage) { tl_tensor_scatter(storage, data); }

/* Flushed, so that it keeps its place among errors and the output of other programs. */
void tl_print(tl_string line) {
    if (printf("%s\n", line) < 0 || fflush(stdout) != 0)
        holdings.failure = tl_fail(TL_ERROR_FILE, "cannot print: %s", strerror(errno));
}

void tl_write(tl_string text) {
    if (fputs(text, stdout) < 0 || fflush(stdout) != 0)
        holdings.failure = tl_fail(TL_ERROR_FILE, "cannot print: %s", strerror(errno));
}

void tl_report(tl_string line) { fprintf(stderr, "%s\n", line); }

double tl_clock(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
