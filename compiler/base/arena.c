#include "compiler/base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* A chunk is one huge page, because page faults would otherwise cost more than the passes do. */
enum { CHUNK_BYTES = 2 << 20, FIRST_CHUNK_BYTES = 64 << 10, ALIGNMENT = 16 };

/* AddressSanitizer sees an overrun only where each allocation is a block of its own. */
#if defined(__SANITIZE_ADDRESS__)
#define IS_SANITIZED 1
#elif defined(__has_feature)
#define IS_SANITIZED __has_feature(address_sanitizer)
#else
#define IS_SANITIZED 0
#endif

struct ArenaChunk {
    ArenaChunk *previous;
    _Alignas(ALIGNMENT) char bytes[];
};

static _Noreturn void out_of_memory(void) {
    fputs("tlc: error: out of memory\n", stderr);
    exit(1);
}

static char *add_chunk(Arena *arena, size_t bytes) {
    ArenaChunk *chunk = bytes == CHUNK_BYTES ? aligned_alloc(bytes, bytes) : malloc(bytes);
    if (!chunk) out_of_memory();
    if (bytes == CHUNK_BYTES) madvise(chunk, bytes, MADV_HUGEPAGE);
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    return chunk->bytes;
}

void *arena_alloc(Arena *arena, size_t size) {
    if (size > SIZE_MAX / 2) out_of_memory();
    if (IS_SANITIZED) return memset(add_chunk(arena, sizeof(ArenaChunk) + size), 0, size);
    size = size ? (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : ALIGNMENT;
    if (size > arena->left) {
        size_t bytes = arena->next ? CHUNK_BYTES : FIRST_CHUNK_BYTES;
        if (size > bytes / 4) return memset(add_chunk(arena, sizeof(ArenaChunk) + size), 0, size);
        arena->next = add_chunk(arena, bytes);
        arena->left = bytes - sizeof(ArenaChunk);
    }
    char *memory = arena->next;
    arena->next += size;
    arena->left -= size;
    return memset(memory, 0, size);
}

void *arena_array(Arena *arena, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes)) out_of_memory();
    return arena_alloc(arena, bytes);
}

void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t size) {
    if (count < *capacity) return items;
    *capacity = count < 4 ? 8 : 2 * count;
    void *grown = arena_array(arena, *capacity, size);
    if (count) memcpy(grown, items, count * size);
    return grown;
}

char *arena_copy(Arena *arena, const char *text, size_t length) {
    char *copy = arena_alloc(arena, length + 1);
    if (length) memcpy(copy, text, length);
    return copy;
}

char *arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_alloc(arena, size);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void arena_rewind(Arena *arena, Arena earlier) {
    if (arena->chunks == earlier.chunks) *arena = earlier;
}

void arena_free(Arena *arena) {
    while (arena->chunks) {
        ArenaChunk *previous = arena->chunks->previous;
        free(arena->chunks);
        arena->chunks = previous;
    }
    *arena = (Arena){0};
}
