/* convert.c: a stored tensor in another float type. */
#include "runtime/files/weights.h"
#include "runtime/tensor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { HALF_PATTERNS = 1 << 16 };

/* Gives whether the value changed. */
static bool convert_one(const tl_tensor *from, tl_tensor *to, int64_t index) {
    double value = tl_element_get(from->dtype, from->data, index);
    tl_element_set(to->dtype, to->data, index, value);
    return !isnan(value) && tl_element_get(to->dtype, to->data, index) != value;
}

/* A large tensor of 16 bits repeats its values, so each is worked out once. False without room. */
static bool convert_by_table(const tl_tensor *from, tl_tensor *to, int64_t *changed) {
    struct {
        uint64_t bits;
        bool is_known, changes;
    } *table = calloc(HALF_PATTERNS, sizeof *table);
    if (!table) return false;
    size_t size = to->dtype.bits / 8U;
    for (int64_t i = 0, count = tl_element_count(from); i < count; i++) {
        uint16_t pattern;
        memcpy(&pattern, (const char *)from->data + 2 * i, sizeof pattern);
        char *element = (char *)to->data + (size_t)i * size;
        if (!table[pattern].is_known) {
            table[pattern].is_known = true;
            table[pattern].changes = convert_one(from, to, i);
            memcpy(&table[pattern].bits, element, size);
        }
        memcpy(element, &table[pattern].bits, size);
        *changed += table[pattern].changes;
    }
    free(table);
    return true;
}

int64_t tl_convert_floats(const tl_tensor *from, tl_tensor *to) {
    int64_t count = tl_element_count(from), changed = 0;
    if (from->dtype.bits == 16 && count > HALF_PATTERNS && convert_by_table(from, to, &changed))
        return changed;
    for (int64_t i = 0; i < count; i++) changed += convert_one(from, to, i);
    return changed;
}
