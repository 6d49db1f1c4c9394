/* bytes.h: borrowed text, a buffer that grows, and the characters of UTF-8. */
#ifndef TL_BYTES_H
#define TL_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *data;
    size_t size;
} tl_span;

/* Starts zeroed, and the owner frees `data`. Once memory has run out, additions do nothing. */
typedef struct {
    char *data;
    size_t size, capacity;
    bool has_failed;
} tl_buffer;

tl_span tl_span_of(const char *text);
tl_span tl_span_part(tl_span text, size_t begin, size_t end);
bool tl_span_starts_with(tl_span text, tl_span start);

void tl_buffer_add(tl_buffer *buffer, const void *data, size_t size);
void tl_buffer_add_character(tl_buffer *buffer, int32_t character);
tl_span tl_buffer_span(const tl_buffer *buffer);

/* These take valid UTF-8. The first moves *offset past the character that it gives. */
int32_t tl_utf8_next(tl_span text, size_t *offset);
size_t tl_utf8_previous(tl_span text, size_t offset);

/* Byte-level vocabularies spell each byte as a printable character. -1 if it spells none. */
int32_t tl_character_of_byte(uint8_t byte);
int tl_byte_of_character(int32_t character);

#endif
