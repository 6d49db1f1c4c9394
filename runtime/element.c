/* element.c: element types, and their exact conversion to and from double. */
#include "tl.h"

#include <math.h>
#include <string.h>

/* The commonest come first, since every call looks up its arguments' types. */
static const struct {
    const char *name;
    uint8_t code, bits;
} element_types[] = {
    {"f32", TL_FLOAT, 32},
    {"bf16", TL_BFLOAT, 16},
    {"f16", TL_FLOAT, 16},
    {"bool", TL_BOOL, 8},
    {"i8", TL_INT, 8},
    {"i16", TL_INT, 16},
    {"i32", TL_INT, 32},
    {"i64", TL_INT, 64},
    {"u8", TL_UINT, 8},
    {"u16", TL_UINT, 16},
    {"u32", TL_UINT, 32},
    {"u64", TL_UINT, 64},
    {"f8e4m3", TL_FLOAT8_E4M3, 8},
    {"f8e5m2", TL_FLOAT8_E5M2, 8},
    {"f64", TL_FLOAT, 64},
    {"string", TL_STRING, 64},
};
enum { ELEMENT_TYPE_COUNT = sizeof element_types / sizeof *element_types };

const char *tl_dtype_name(tl_dtype dtype) {
    for (int i = 0; i < ELEMENT_TYPE_COUNT && dtype.lanes == 1; i++)
        if (element_types[i].code == dtype.code && element_types[i].bits == dtype.bits)
            return element_types[i].name;
    return NULL;
}

bool tl_dtype_from_name(const char *name, tl_dtype *dtype) {
    for (int i = 0; i < ELEMENT_TYPE_COUNT; i++) {
        if (strcmp(element_types[i].name, name) != 0) continue;
        *dtype = (tl_dtype){element_types[i].code, element_types[i].bits, 1};
        return true;
    }
    return false;
}

/* A float narrower than f32. Magnitudes order as their bits do. */
typedef struct {
    int fraction_bits;
    int bias;
    uint64_t sign;
    uint64_t overflow; /* the first magnitude that is not finite: infinity, unless it is `nan` */
    uint64_t nan;
} NarrowFloat;

static NarrowFloat narrow_float(tl_dtype dtype) {
    switch (dtype.code) {
    case TL_BFLOAT: return (NarrowFloat){7, 127, 0x8000, 0x7f80, 0x7fc0};
    case TL_FLOAT8_E4M3: return (NarrowFloat){3, 7, 0x80, 0x7f, 0x7f};
    case TL_FLOAT8_E5M2: return (NarrowFloat){2, 15, 0x80, 0x7c, 0x7f};
    default: return (NarrowFloat){10, 15, 0x8000, 0x7c00, 0x7e00};
    }
}

static double widen_float(NarrowFloat format, uint64_t bits) {
    double sign = bits & format.sign ? -1 : 1;
    uint64_t magnitude = bits & ~format.sign;
    if (magnitude > format.overflow || magnitude == format.nan) return copysign(NAN, sign);
    if (magnitude == format.overflow) return sign * INFINITY;

    uint64_t one = UINT64_C(1) << format.fraction_bits;
    int exponent = (int)(magnitude / one);
    uint64_t significand = magnitude % one + (exponent ? one : 0);
    int scale = (exponent ? exponent : 1) - format.bias - format.fraction_bits;
    return sign * ldexp((double)significand, scale);
}

/* Rounds once, on the bits: going through f32 would round twice. */
static uint64_t round_float(NarrowFloat format, double value) {
    uint64_t sign = signbit(value) ? format.sign : 0;
    if (isnan(value)) return sign | format.nan;

    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t one = UINT64_C(1) << 52;
    uint64_t significand = one | (bits & (one - 1));
    int exponent = (int)(bits >> 52 & 0x7ff) - 1023 + format.bias;
    int dropped = 52 - format.fraction_bits;
    if (exponent < 1) {
        dropped += 1 - exponent;
        exponent = 1;
    }
    if (dropped > 53) return sign;

    uint64_t below_half = (UINT64_C(1) << (dropped - 1)) - 1;
    uint64_t rounded = (significand + below_half + (significand >> dropped & 1)) >> dropped;
    /* The leading one, and any carry out of the fraction, add to the exponent. */
    uint64_t magnitude = ((uint64_t)(exponent - 1) << format.fraction_bits) + rounded;
    return sign | (magnitude < format.overflow ? magnitude : format.overflow);
}

static uint64_t saturate_signed(int bits, double value) {
    uint64_t lowest = UINT64_C(1) << (bits - 1);
    if (isnan(value)) return 0;
    if (value >= (double)lowest) return lowest - 1;
    if (value <= -(double)lowest) return lowest;
    return (uint64_t)(int64_t)value;
}

static uint64_t saturate_unsigned(int bits, double value) {
    uint64_t highest = UINT64_MAX >> (64 - bits);
    if (!(value > 0)) return 0;
    return value >= (double)highest ? highest : (uint64_t)value;
}

typedef union {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    float f32;
    double f64;
} Element;

/* Constant sizes let the compiler turn each copy into one move, at any alignment. */
static void copy_element(void *to, const void *from, int bits) {
    switch (bits) {
    case 8: memcpy(to, from, 1); break;
    case 16: memcpy(to, from, 2); break;
    case 32: memcpy(to, from, 4); break;
    default: memcpy(to, from, 8); break;
    }
}

static uint64_t as_unsigned(Element element, int bits) {
    switch (bits) {
    case 8: return element.u8;
    case 16: return element.u16;
    case 32: return element.u32;
    default: return element.u64;
    }
}

static int64_t as_signed(Element element, int bits) {
    switch (bits) {
    case 8: return element.i8;
    case 16: return element.i16;
    case 32: return element.i32;
    default: return element.i64;
    }
}

static Element from_bits(uint64_t value, int bits) {
    switch (bits) {
    case 8: return (Element){.u8 = (uint8_t)value};
    case 16: return (Element){.u16 = (uint16_t)value};
    case 32: return (Element){.u32 = (uint32_t)value};
    default: return (Element){.u64 = value};
    }
}

double tl_element_get(tl_dtype dtype, const void *data, int64_t index) {
    Element element = {.u64 = 0};
    copy_element(&element, (const char *)data + index * (dtype.bits / 8), dtype.bits);
    if (dtype.code == TL_BOOL) return element.u8 != 0;
    if (dtype.code == TL_INT) return (double)as_signed(element, dtype.bits);
    if (dtype.code == TL_UINT) return (double)as_unsigned(element, dtype.bits);
    if (dtype.bits == 32) return element.f32;
    if (dtype.bits == 64) return element.f64;
    return widen_float(narrow_float(dtype), as_unsigned(element, dtype.bits));
}

static Element from_double(tl_dtype dtype, double value) {
    if (dtype.code == TL_BOOL) return (Element){.u8 = value != 0};
    if (dtype.code == TL_INT) return from_bits(saturate_signed(dtype.bits, value), dtype.bits);
    if (dtype.code == TL_UINT) return from_bits(saturate_unsigned(dtype.bits, value), dtype.bits);
    if (dtype.bits == 32) return (Element){.f32 = (float)value};
    if (dtype.bits == 64) return (Element){.f64 = value};
    return from_bits(round_float(narrow_float(dtype), value), dtype.bits);
}

void tl_element_set(tl_dtype dtype, void *data, int64_t index, double value) {
    Element element = from_double(dtype, value);
    copy_element((char *)data + index * (dtype.bits / 8), &element, dtype.bits);
}
