/* probes.c: a timing loop for native calls, the two loops that find a machine's roofline, and
 * conversions for the peers that have no fast ones.
 * It is built with -O3 -march=native and OpenMP, and loaded by native.py. */
#include <stdint.h>
#include <time.h>

#if defined(__AVX512F__)
#include <immintrin.h>
#define VECTOR_BYTES 64
#define STREAM(to, value) _mm512_stream_ps((float *)(to), value)
#elif defined(__AVX__)
#include <immintrin.h>
#define VECTOR_BYTES 32
#define STREAM(to, value) _mm256_stream_ps((float *)(to), value)
#else
#define VECTOR_BYTES 16
#define STREAM(to, value) (*(to) = (value))
#endif

#ifdef __F16C__
#define WHOLE_EIGHTS(count) ((count) / 8 * 8)
#define WIDEN_EIGHT(to, from) _mm256_storeu_ps(to, _mm256_cvtph_ps(_mm_loadu_si128((void *)(from))))
#define NARROW_EIGHT(to, from) \
    _mm_storeu_si128((void *)(to), _mm256_cvtps_ph(_mm256_loadu_ps(from), 0))
#else
#define WHOLE_EIGHTS(count) 0
#define WIDEN_EIGHT(to, from) (void)0
#define NARROW_EIGHT(to, from) (void)0
#endif

/* Enough independent sums to hide the latency of every FMA unit, and few enough for registers. */
#ifdef __aarch64__
enum { SUMS = 24 };
#else
enum { SUMS = 12 };
#endif

enum { LANES = VECTOR_BYTES / sizeof(float), LINE = 64 / VECTOR_BYTES, PARTS = 64, WORDS = 14 };
enum { FEW = 1 << 15 }; /* elements, not worth a second thread */

typedef float Vector __attribute__((vector_size(VECTOR_BYTES)));
typedef intptr_t Word;

/* A function of integers and pointers. The x86-64 and Arm conventions ignore surplus arguments. */
typedef struct {
    void (*function)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word,
                     Word);
    Word words[WORDS];
} Call;

/* The seconds that it takes to make all the calls, so many times. */
double time_calls(const Call *calls, int count, int repeats) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int repeat = 0; repeat < repeats; repeat++) {
        for (int i = 0; i < count; i++) {
            const Word *w = calls[i].words;
            calls[i].function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10],
                              w[11], w[12], w[13]);
        }
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) * 1e-9;
}

static void keep(Vector value) {
    volatile Vector kept = value;
    (void)kept;
}

/* Does this many floating-point operations, all of them multiply-adds in registers. */
void multiply_add(int64_t operations) {
    int64_t steps = operations / ((int64_t)2 * LANES * SUMS * PARTS);
#pragma omp parallel for schedule(guided)
    for (int part = 0; part < PARTS; part++) {
        Vector sums[SUMS], half = (Vector){0} + 0.5F;
        for (int i = 0; i < SUMS; i++) sums[i] = half * (float)(i + part);
        for (int64_t step = 0; step < steps; step++)
#pragma GCC unroll 24
            for (int i = 0; i < SUMS; i++) sums[i] = sums[i] * half + half;
        for (int i = 0; i < SUMS; i++) keep(sums[i]);
    }
}

/* Adds `arrays` arrays of `bytes` each, which lie end to end, into `to` unless that is null. */
void move_bytes(Vector *to, const Vector *from, int64_t bytes, int64_t arrays, int64_t past_cache) {
    int64_t length = bytes / 64 * LINE;
#pragma omp parallel
    {
        Vector total = {0};
#pragma omp for schedule(static) nowait
        for (int64_t at = 0; at < length; at += LINE) {
            Vector line[LINE] = {{0}};
            for (int64_t array = 0; array < arrays; array++)
                for (int i = 0; i < LINE; i++) line[i] += from[array * length + at + i];
            for (int i = 0; i < LINE; i++) {
                if (!to)
                    total += line[i];
                else if (past_cache)
                    STREAM(&to[at + i], line[i]);
                else
                    to[at + i] = line[i];
            }
        }
        keep(total);
    }
}

void bf16_to_f32(uint32_t *to, const uint16_t *from, int64_t count) {
#pragma omp parallel for if (count > FEW)
    for (int64_t i = 0; i < count; i++) to[i] = (uint32_t)from[i] << 16;
}

/* To the nearest, with ties to even. The benchmark's values are finite. */
void f32_to_bf16(uint16_t *to, const uint32_t *from, int64_t count) {
#pragma omp parallel for if (count > FEW)
    for (int64_t i = 0; i < count; i++) to[i] = (from[i] + 0x7FFF + (from[i] >> 16 & 1)) >> 16;
}

/* GCC does not vectorise these two on x86-64. */
void f16_to_f32(float *to, const _Float16 *from, int64_t count) {
#pragma omp parallel for if (count > FEW)
    for (int64_t i = 0; i < WHOLE_EIGHTS(count); i += 8) WIDEN_EIGHT(&to[i], &from[i]);
    for (int64_t i = WHOLE_EIGHTS(count); i < count; i++) to[i] = (float)from[i];
}

void f32_to_f16(_Float16 *to, const float *from, int64_t count) {
#pragma omp parallel for if (count > FEW)
    for (int64_t i = 0; i < WHOLE_EIGHTS(count); i += 8) NARROW_EIGHT(&to[i], &from[i]);
    for (int64_t i = WHOLE_EIGHTS(count); i < count; i++) to[i] = (_Float16)from[i];
}
