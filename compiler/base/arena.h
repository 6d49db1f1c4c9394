/* arena.h: memory that lasts as long as one compilation, and lists that grow in it. */
#ifndef TLC_ARENA_H
#define TLC_ARENA_H

#include <stddef.h>

typedef struct ArenaChunk ArenaChunk;

/* Ready to use when zeroed. */
typedef struct {
    ArenaChunk *chunks;
    char *next;
    size_t left;
} Arena;

/* Zeroed, aligned and never null. */
void *arena_alloc(Arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_array(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
char *arena_copy(Arena *arena, const char *text, size_t length);
char *arena_format(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Takes back all that was allocated since `earlier` was copied, unless that began a new chunk. */
void arena_rewind(Arena *arena, Arena earlier);
void arena_free(Arena *arena);

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* An empty list is {0}. */
#define LIST(type)                                            \
    struct {                                                  \
        type *items; /* NOLINT(bugprone-macro-parentheses) */ \
        size_t count, capacity;                               \
    }

/* The item is evaluated before the list grows, so it may itself push to the list. */
#define LIST_PUSH(arena, list, ...)                                                                \
    do {                                                                                           \
        __typeof__(*(list)->items) pushed_ = (__VA_ARGS__);                                        \
        (list)->items =                                                                            \
            (__typeof__((list)->items))arena_grow(arena, (void *)(list)->items, (list)->count,     \
                                                  &(list)->capacity, sizeof(__typeof__(pushed_))); \
        (list)->items[(list)->count++] = pushed_;                                                  \
    } while (0)

void *arena_grow(Arena *arena, void *items, size_t count, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));

#endif
