/* parse.c: a scalar from a command line. */
#include "runtime/format.h"
#include "runtime/tensor.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool parse_float(const char *text, tl_dtype dtype, void *element) {
    char *end = NULL;
    errno = 0;
    double x = strtod(text, &end);
    if (end == text || *end || (errno && isinf(x))) return false;
    tl_element_set(dtype, element, 0, x);
    return isfinite(tl_element_get(dtype, element, 0)) || !isfinite(x);
}

static bool parse_integer(const char *text, tl_dtype dtype, void *element) {
    bool is_negative = *text == '-';
    const char *digits = text + (is_negative || *text == '+');
    char *end = NULL;
    errno = 0;
    uint64_t size = strtoull(digits, &end, strncasecmp(digits, "0x", 2) ? 10 : 16);
    uint64_t most = dtype.code == TL_BOOL ? 1 : UINT64_MAX >> (64 - dtype.bits);
    if (dtype.code == TL_INT)
        most = most / 2 + is_negative;
    else if (is_negative)
        most = 0;
    if (!isdigit((unsigned char)*digits) || *end || errno || size > most) return false;
    uint64_t bits = is_negative ? 0 - size : size;
    memcpy(element, &bits, dtype.bits / 8U); /* every target is little-endian */
    return true;
}

bool tl_parse_scalar(const char *text, tl_dtype dtype, void *element) {
    if (dtype.code == TL_STRING) {
        *(tl_string *)element = text;
        return true;
    }
    if (dtype.code == TL_BOOL && !strcasecmp(text, "true")) text = "1";
    if (dtype.code == TL_BOOL && !strcasecmp(text, "false")) text = "0";

    /* A literal may group its digits, as in 1_000. */
    char *plain = calloc(strlen(text) + 1, 1);
    if (!plain) return false;
    char *next = plain;
    for (const char *c = text; *c; c++)
        if (*c != '_' || c == text || !isxdigit((unsigned char)c[-1]) || !c[1]) *next++ = *c;
    bool parsed = (tl_dtype_is_float(dtype) ? parse_float : parse_integer)(plain, dtype, element);
    free(plain);
    return parsed;
}
