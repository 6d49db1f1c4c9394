/* tl.h: what a program needs to call kernels that tlc compiled. See libtl(3). */
#ifndef TL_H
#define TL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { TL_MAX_RANK = 8 };

/* The codes and the three structures below are DLPack's, so a DLTensor is a tl_tensor. */
enum { TL_CPU = 1 };
enum { TL_INT = 0, TL_UINT = 1, TL_FLOAT = 2, TL_BFLOAT = 4, TL_BOOL = 6 };
enum { TL_STRING = 3 }; /* an opaque handle to DLPack; here a tl_string, and never in a tensor */
enum { TL_FLOAT8_E4M3 = 10, TL_FLOAT8_E5M2 = 12 };

typedef struct {
    int32_t type;
    int32_t id;
} tl_device;

typedef struct {
    uint8_t code;
    uint8_t bits;
    uint16_t lanes;
} tl_dtype;

typedef struct {
    void *data;
    tl_device device;
    int32_t ndim;
    tl_dtype dtype;
    int64_t *shape;
    int64_t *strides; /* in elements; null means row-major */
    uint64_t byte_offset;
} tl_tensor;

/* UTF-8 text that ends in NUL. */
typedef const char *tl_string;

typedef enum {
    TL_OK = 0,
    TL_ERROR_ARGUMENT, /* a wrong type, rank or pointer, or a result's wrong shape */
    TL_ERROR_CHECK,    /* a check failed, such as that of an input's size */
    TL_ERROR_MEMORY,
    TL_ERROR_FILE,
    TL_ERROR_DEVICE, /* the Tensix simulator found a fault */
    TL_ERROR_CPU     /* the kernel was compiled for instructions that this CPU lacks */
} tl_status;

/* The message for this thread's latest failure. */
const char *tl_last_error(void);

/* For a C function that a kernel calls as an extern: once it returns, the kernel fails with this
 * message, at the place of the call. */
void tl_raise(const char *message);

/* Releases a string that a kernel gave as a result, or left in a ref parameter. */
void tl_string_free(tl_string string);

/* Allocates a row-major tensor with undefined contents. */
int tl_alloc(tl_tensor *tensor, tl_dtype dtype, int32_t ndim, const int64_t *shape);
/* Releases what tl_alloc, a file reader or a kernel allocated, and zeroes the structure. */
void tl_free(tl_tensor *tensor);

int64_t tl_element_count(const tl_tensor *tensor);
/* The type's name in .tl, such as "bf16"; null for a type that the language lacks. */
const char *tl_dtype_name(tl_dtype dtype);
bool tl_dtype_from_name(const char *name, tl_dtype *dtype);

/* One element of row-major data. Storing rounds to nearest even, or truncates and saturates. */
double tl_element_get(tl_dtype dtype, const void *data, int64_t index);
void tl_element_set(tl_dtype dtype, void *data, int64_t index, double value);

/* The most threads that a call may use; 0 restores the default, which is every usable core. */
void tl_set_threads(int count);
int tl_threads(void);

/* The host's own memory and threads. Each setter copies the structure, takes null to restore the
 * default, and must not run at the same time as another call into the library. */
typedef struct {
    void *(*allocate)(void *context, size_t size, size_t alignment); /* null when out of memory */
    void (*release)(void *context, void *memory);
    void *context;
} tl_allocator;

typedef struct {
    /* Calls work(job, i) once for each i in [0, count), in any order and on any threads, and
     * returns when all have. No call waits for another, and count is at most `threads`. */
    void (*run)(void *context, void (*work)(void *job, int index), void *job, int count);
    void *context;
    int threads;
} tl_thread_pool;

void tl_set_allocator(const tl_allocator *allocator);
void tl_set_thread_pool(const tl_thread_pool *threads);

/* Releases the scratch memory that threads keep between calls. */
void tl_release_scratch(void);

/* The scratch memory, in bytes, that this thread's latest kernel call planned for, plus the most
 * that it held at once of temporaries whose size depends on data. */
int64_t tl_last_scratch_bytes(void);

#ifdef __cplusplus
}
#endif
#endif
