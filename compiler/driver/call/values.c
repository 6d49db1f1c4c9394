#include "compiler/driver/call/values.h"

#include "runtime/format.h"
#include "runtime/tensor.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Each gives false for a value that is out of the range of `to`. */

static bool convert_float(Element to, double x, Scalar *value) {
    *value = scalar_cast(to, TYPE_F64, (Scalar){.f = x});
    return isfinite(value->f) || !isfinite(x);
}

static bool convert_integer(Element to, Element from, Scalar x, Scalar *value) {
    *value = scalar_cast(to, from, x);
    if (element_is_float(to)) return isfinite(value->f);
    return value->i == x.i && (x.i >= 0 || element_is_signed(to) == element_is_signed(from));
}

bool value_parse(const char *text, Element element, Scalar *value) {
    uint64_t stored = 0;
    if (!tl_parse_scalar(text, element_dtype(element), &stored)) return false;
    *value = scalar_load(element, &stored, 0);
    return true;
}

static const char *subscript(Driver *d, const tl_tensor *tensor, int64_t offset) {
    int64_t indices[TL_MAX_RANK] = {0};
    for (int32_t axis = tensor->ndim; axis-- > 0; offset /= tensor->shape[axis])
        indices[axis] = offset % tensor->shape[axis];
    return tensor->ndim ? arena_format(d->arena, "%s", tl_shape_format(tensor->ndim, indices).text)
                        : "";
}

bool tensor_convert(Driver *d, const char *path, const char *name, const tl_tensor *from,
                    Element element, tl_tensor *to) {
    const char *stored = tl_dtype_name(from->dtype), *wanted = element_name(element);
    Element source;
    bool is_integer = element_from_name(stored, &source) && !element_is_float(source);
    if (element == TYPE_STRING)
        return FAIL(d, file_loc(d, path), "'%s' holds %s here, but must be a string", name, stored);
    if (!is_integer && !element_is_float(element))
        return FAIL(d, file_loc(d, path),
                    "'%s' holds %s here, but must be %s, and floats are not converted to that",
                    name, stored, wanted);
    if (!runtime_ok(d, tl_alloc(to, element_dtype(element), from->ndim, from->shape))) return false;
    if (!strcmp(stored, wanted)) {
        tl_tensor_gather(from, to->data);
        return true;
    }
    const void *data = tl_tensor_start(from);
    for (int64_t i = 0, count = tl_element_count(from); i < count; i++) {
        Scalar value;
        if (is_integer ? !convert_integer(element, source, scalar_load(source, data, i), &value)
                       : !convert_float(element, tl_element_get(from->dtype, data, i), &value))
            return FAIL(d, file_loc(d, path), "%s%s is %.17g, which does not fit in %s", name,
                        subscript(d, from, i), tl_element_get(from->dtype, data, i), wanted);
        scalar_store(element, to->data, i, value);
    }
    return true;
}

/* SplitMix64. */
uint64_t random_next(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

void tensor_fill_random(tl_tensor *tensor, uint64_t seed, const char *name) {
    uint64_t state = seed;
    for (const char *c = name; *c; c++) state = random_next(&state) ^ (unsigned char)*c;
    uint8_t code = tensor->dtype.code;
    uint64_t integers = code == TL_BOOL ? 2 : code == TL_INT || code == TL_UINT ? 10 : 0;
    for (int64_t i = 0, count = tl_element_count(tensor); i < count; i++) {
        uint64_t bits = random_next(&state) >> 11;
        tl_element_set(tensor->dtype, tensor->data, i,
                       integers ? (double)(bits % integers) : (double)bits * 0x1p-52 - 1);
    }
}
