/* host.h: the functions that the language's strings, print and externs are made of. Generated code
 * calls them as it calls any extern, so they take only what an extern can, and fail by tl_raise.
 *
 * What they make is held by the calling thread, until a sweep of everything since some mark. Each
 * kernel call sweeps as it ends, and a loop before each iteration, but for the strings it carries.
 */
#ifndef TL_HOST_H
#define TL_HOST_H

#include "tl.h"

int64_t tl_host_mark(void);
/* Spares a string from the next sweep to this mark. */
void tl_host_keep(int64_t mark, tl_string string);
void tl_host_sweep(int64_t mark);
/* As tl_raise, with the message that tl_fail has set. A "PATH: error: " there becomes "PATH: ". */
void tl_host_fail(int status);
void tl_reject_file(tl_string path, tl_string cause);
/* The status that tl_raise left, if any, which is then forgotten. tl_last_error() has the cause. */
int tl_host_take_failure(void);
/* Room for a string of this length, with its NUL in place. Null after a failure. */
char *tl_host_new_string(size_t length);

/* A result whose size only the extern knows. It gets an empty tl_tensor to allocate, by this
 * handle; the caller checks what came back, and reads the elements where they are. */
tl_tensor *tl_pending_new(void);
const void *tl_pending_data(const tl_tensor *pending, tl_string what, tl_string type, int64_t rank);
int64_t tl_pending_size(const tl_tensor *pending, int64_t axis);
void tl_pending_require(const tl_tensor *pending, tl_string what, int64_t axis, int64_t size);
/* For source that tlc printed, which cannot read at an address. */
void tl_pending_copy(const void *data, tl_tensor *storage);

/* Instead of allocating, an extern may lend a tensor of a file, until the sweep calls `end`. */
typedef struct {
    void (*end)(void *owner);
    void *owner;
    const char *path, *name;
} tl_loan;

void tl_pending_lend(tl_tensor *pending, const tl_tensor *tensor, tl_loan loan);

/* Takes null for the empty string. */
tl_string tl_string_copy(const char *text);
tl_string tl_string_join(tl_string first, tl_string second);
bool tl_string_equals(tl_string a, tl_string b);
tl_string tl_string_of_integer(int64_t value);
tl_string tl_string_of_unsigned(uint64_t value);
/* With the digits that the float type of this name needs. */
tl_string tl_string_of_float(double value, tl_string type);
tl_string tl_string_of_tensor(const tl_tensor *tensor);
/* A copy that no sweep touches, for tl_string_free. Null when out of memory. */
tl_string tl_string_export(tl_string string);

void tl_print(tl_string line);
void tl_write(tl_string text);
void tl_report(tl_string line);
/* Seconds since some moment, from a clock that never goes back. */
double tl_clock(void);

#endif
