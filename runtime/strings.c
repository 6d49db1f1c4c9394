/* strings.c: the language's strings. One that cannot be made is empty, and the call then fails. */
#include "runtime/format.h"
#include "runtime/host.h"
#include "runtime/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

tl_string tl_string_join(tl_string first, tl_string second) {
    size_t length = strlen(first), rest = strlen(second);
    char *joined = tl_host_new_string(length + rest);
    if (!joined) return "";
    memcpy(joined, first, length + 1);
    memcpy(joined + length, second, rest + 1);
    return joined;
}

tl_string tl_string_copy(const char *text) { return tl_string_join(text ? text : "", ""); }

bool tl_string_equals(tl_string a, tl_string b) { return strcmp(a, b) == 0; }

tl_string tl_string_of_tensor(const tl_tensor *tensor) {
    char *text = tl_format(tensor);
    if (!text) tl_raise("out of memory");
    tl_string string = tl_string_copy(text);
    free(text);
    return string;
}

tl_string tl_string_of_integer(int64_t value) {
    char digits[sizeof "-9223372036854775808"];
    snprintf(digits, sizeof digits, "%" PRId64, value);
    return tl_string_copy(digits);
}

tl_string tl_string_of_unsigned(uint64_t value) {
    return tl_string_of_tensor(&(tl_tensor){.data = &value, .dtype = {TL_UINT, 64, 1}});
}

tl_string tl_string_of_float(double value, tl_string type) {
    double storage = 0;
    tl_tensor scalar = {.data = &storage, .dtype = {TL_FLOAT, 64, 1}};
    tl_dtype_from_name(type, &scalar.dtype);
    tl_element_set(scalar.dtype, &storage, 0, value);
    return tl_string_of_tensor(&scalar);
}

tl_string tl_string_export(tl_string string) {
    size_t size = strlen(string) + 1;
    char *copy = tl_memory_allocate((int64_t)size);
    return copy ? memcpy(copy, string, size) : NULL;
}

void tl_string_free(tl_string string) { tl_memory_release((void *)string); }
