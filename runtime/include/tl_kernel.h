/* tl_kernel.h: the services that generated code asks of libtl. Programs use tl.h instead. */
#ifndef TL_KERNEL_H
#define TL_KERNEL_H

#include "tl.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { TL_INPUT, TL_REF, TL_RESULT };

typedef struct {
    const char *name;
    tl_dtype dtype;
    int16_t role;
    int16_t rank; /* 0 for a scalar */
} tl_parameter;

typedef struct {
    const char *name;
    const char *location;           /* FILE:LINE:COL, which starts each message */
    const tl_parameter *parameters; /* the results come last */
    int32_t count;
    int32_t max_threads; /* 0 for no limit of its own */
} tl_signature;

/* One call in progress. */
typedef struct tl_frame tl_frame;

/* Checks the arguments against the signature and runs the body, which sees only aligned, row-major
 * storage that does not overlap anything it writes: other arguments are staged through copies.
 * Each argument points to a tl_tensor, or to a scalar. A body returns nonzero only after a function
 * below has failed; tl_call then releases the results that it allocated and returns that error.
 * An argument is aligned to its element's size, and no further. Element 0 of any storage that a
 * body is given may be read, even if there are no elements. */
int tl_call(const tl_signature *signature, int (*body)(tl_frame *), void *const *arguments);

/* A body, and what it needs of a CPU. */
typedef struct {
    int (*body)(tl_frame *);
    uint64_t features; /* bits of libtl's, which keep their meaning from release to release */
    const char *cpu;   /* for the message */
} tl_variant;

/* tl_call with the first body that this CPU can run; TL_ERROR_CPU if there is none. */
int tl_call_variant(const tl_signature *signature, const tl_variant *variants, int64_t count,
                    void *const *arguments);

/* The same bits for the extensions that the C compiler has been allowed, and a mark for a function
 * that must run without them. */
#define TL_IS_ONE_CHARACTER(text) (sizeof #text == 2)
#define TL_BIT(macro, bit) ((uint64_t)TL_IS_ONE_CHARACTER(macro) << (bit))
#define TL_ALLOWED_FEATURES                                                                       \
    (TL_BIT(__SSE3__, 0) | TL_BIT(__SSSE3__, 1) | TL_BIT(__SSE4_1__, 2) | TL_BIT(__SSE4_2__, 3) | \
     TL_BIT(__POPCNT__, 4) | TL_BIT(__AVX__, 5) | TL_BIT(__F16C__, 6) | TL_BIT(__FMA__, 7) |      \
     TL_BIT(__AVX2__, 8) | TL_BIT(__BMI__, 9) | TL_BIT(__BMI2__, 10) | TL_BIT(__LZCNT__, 11) |    \
     TL_BIT(__MOVBE__, 12) | TL_BIT(__AVXVNNI__, 13) | TL_BIT(__AVX512F__, 14) |                  \
     TL_BIT(__AVX512CD__, 15) | TL_BIT(__AVX512BW__, 16) | TL_BIT(__AVX512DQ__, 17) |             \
     TL_BIT(__AVX512VL__, 18) | TL_BIT(__AVX512VBMI__, 19) | TL_BIT(__AVX512VNNI__, 20) |         \
     TL_BIT(__ARM_FEATURE_DOTPROD, 21) | TL_BIT(__ARM_FEATURE_MATMUL_INT8, 22) |                  \
     TL_BIT(__AVX512BF16__, 23))
#if defined(__GNUC__) && defined(__x86_64__) && defined(__SSE3__)
#define TL_ON_ANY_CPU __attribute__((target("no-sse3")))
#else
#define TL_ON_ANY_CPU
#endif

/* Bits that count only where a variant's functions could be given those extensions. */
#if defined(__GNUC__) && defined(__x86_64__)
#define TL_ON_X86(features) (features)
#else
#define TL_ON_X86(features) 0
#endif
#if defined(__GNUC__) && defined(__aarch64__)
#define TL_ON_ARM(features) (features)
#else
#define TL_ON_ARM(features) 0
#endif

/* The first element of an input or ref tensor, or the address of a scalar. */
void *tl_frame_data(tl_frame *frame, int64_t parameter);
int64_t tl_frame_extent(tl_frame *frame, int64_t parameter, int64_t axis);

/* Storage for a result of this shape, the caller's or new. Null only on failure. */
void *tl_frame_result(tl_frame *frame, int64_t parameter, const int64_t *shape);

/* Plans all temporary memory, once for a call, and returns the shared part. Every part is aligned
 * to 64 bytes. Null only on failure. */
void *tl_frame_scratch(tl_frame *frame, int64_t shared_bytes, int64_t bytes_per_worker);

/* A temporary whose size could not be planned, from a body or a task. It is aligned as scratch is,
 * and lasts until it is released or the call ends. Null only on failure. */
void *tl_frame_allocate(tl_frame *frame, const char *location, int64_t element_bytes, int64_t rank,
                        const int64_t *shape);
void tl_frame_release(tl_frame *frame, void *temporary);

/* Follows each call of an extern, and fails as tl_frame_fail does if that used tl_raise. */
int tl_frame_resume(tl_frame *frame, const char *location);

/* How many workers may run tasks; at least 1, and constant during a call. */
int64_t tl_frame_workers(tl_frame *frame);

/* Runs iterations [begin, end) with this worker's scratch, and returns as a body does. */
typedef int (*tl_task)(tl_frame *frame, const void *captures, int64_t begin, int64_t end,
                       void *scratch);

/* Runs iterations [0, count) of a task. `cost` estimates the cycles of one iteration: it sizes the
 * shares, and keeps small loops on the calling thread. Tasks do not call this. */
int tl_frame_parallel(tl_frame *frame, tl_task task, const void *captures, int64_t count,
                      int64_t cost);

/* Fails the call, from a body or a task, and returns `status`. Each {} in the message stands for
 * the next value; the location is taken as it is. */
int tl_frame_fail(tl_frame *frame, int64_t status, const char *location, const char *message,
                  const int64_t *values);

/* The whole of an executable: reads the parameters from the command line, calls `entry` as tl_call
 * would be called, prints the results, and gives the exit status. `defaults` holds a text or null
 * for each parameter. Only scalars may be parameters. */
int tl_main(const tl_signature *signature, const char *const *defaults,
            int (*entry)(void *const *arguments), int count, char **words);

#ifdef __cplusplus
}
#endif
#endif
