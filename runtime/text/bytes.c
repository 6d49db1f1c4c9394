#include "runtime/text/bytes.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

tl_span tl_span_of(const char *text) { return (tl_span){text, strlen(text)}; }

tl_span tl_span_part(tl_span text, size_t begin, size_t end) {
    return (tl_span){text.data + begin, end - begin};
}

bool tl_span_starts_with(tl_span text, tl_span start) {
    return text.size >= start.size && !memcmp(text.data, start.data, start.size);
}

void tl_buffer_add(tl_buffer *buffer, const void *data, size_t size) {
    if (buffer->has_failed || !size) return;
    if (!buffer->data || size > buffer->capacity - buffer->size) {
        size_t capacity = 2 * (buffer->size + size) + 64;
        char *larger = realloc(buffer->data, capacity);
        buffer->has_failed = !larger;
        if (!larger) return;
        buffer->data = larger;
        buffer->capacity = capacity;
    }
    memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
}

void tl_buffer_add_character(tl_buffer *buffer, int32_t character) {
    uint8_t bytes[4];
    tl_buffer_add(buffer, bytes, (size_t)utf8proc_encode_char(character, bytes));
}

tl_span tl_buffer_span(const tl_buffer *buffer) {
    return (tl_span){buffer->data ? buffer->data : "", buffer->size};
}

int32_t tl_utf8_next(tl_span text, size_t *offset) {
    int32_t character;
    *offset += (size_t)utf8proc_iterate((const uint8_t *)text.data + *offset,
                                        (ptrdiff_t)(text.size - *offset), &character);
    return character;
}

size_t tl_utf8_previous(tl_span text, size_t offset) {
    offset--;
    while ((text.data[offset] & 0xc0) == 0x80) offset--;
    return offset;
}

/* The bytes that Latin-1 cannot show take the characters from U+0100 on, in order. */
enum { FOR_NUL = 0x100, FOR_DELETE = FOR_NUL + 0x21, FOR_SOFT_HYPHEN = FOR_DELETE + 0x22 };

int32_t tl_character_of_byte(uint8_t byte) {
    if (byte <= ' ') return FOR_NUL + byte;
    if (byte >= 0x7f && byte <= 0xa0) return FOR_DELETE + byte - 0x7f;
    return byte == 0xad ? FOR_SOFT_HYPHEN : byte;
}

int tl_byte_of_character(int32_t character) {
    if (character < FOR_NUL)
        return tl_character_of_byte((uint8_t)character) == character ? character : -1;
    if (character < FOR_DELETE) return character - FOR_NUL;
    if (character < FOR_SOFT_HYPHEN) return character - FOR_DELETE + 0x7f;
    return character == FOR_SOFT_HYPHEN ? 0xad : -1;
}
