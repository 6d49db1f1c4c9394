/* format.c: tensors and scalars as NumPy prints them. */
#include "runtime/format.h"

#include "runtime/tensor.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_IN_FULL = 1000, EDGE_ITEMS = 3, LINE_COLUMNS = 100, MAX_DECIMALS = 8, MAX_DIGITS = 17 };

typedef struct {
    char *text; /* null once memory has run out */
    size_t length, capacity;
    const tl_tensor *tensor;
    bool abbreviated, scientific;
    int decimals;     /* the most that any shown float needs */
    int whole, width; /* columns before the point, and from it on */
    size_t line_start;
} Printer;

typedef struct {
    char text[48];
} Digits;

__attribute__((format(printf, 2, 3))) static void add_text(Printer *p, const char *format, ...) {
    while (p->text) {
        va_list arguments;
        va_start(arguments, format);
        size_t added =
            (size_t)vsnprintf(p->text + p->length, p->capacity - p->length, format, arguments);
        va_end(arguments);
        if (added < p->capacity - p->length) {
            p->length += added;
            return;
        }
        p->capacity = 2 * (p->capacity + added);
        char *larger = realloc(p->text, p->capacity);
        if (!larger) free(p->text);
        p->text = larger;
    }
}

static double float_at(const Printer *p, int64_t offset) {
    return tl_element_get(p->tensor->dtype, p->tensor->data, offset);
}

/* Alone, a float reads as in Python: 2.0 and 1e-05, where a tensor has 2. and 1.e-05. */
static Digits spell_float(const Printer *p, double x, int decimals) {
    Digits digits;
    if (p->tensor->ndim)
        snprintf(digits.text, sizeof digits.text, p->scientific ? "%#.*e" : "%#.*f", decimals, x);
    else if (p->scientific)
        snprintf(digits.text, sizeof digits.text, "%.*e", decimals, x);
    else
        snprintf(digits.text, sizeof digits.text, "%.*f", decimals ? decimals : 1, x);
    return digits;
}

/* The fewest that tell the value from its neighbours in its type. */
static int decimals_needed(const Printer *p, double x) {
    int decimals = 0, most = p->tensor->ndim ? MAX_DECIMALS : MAX_DIGITS + 4;
    for (double back = 0; decimals < most; decimals++) {
        tl_element_set(p->tensor->dtype, &back, 0, strtod(spell_float(p, x, decimals).text, NULL));
        if (tl_element_get(p->tensor->dtype, &back, 0) == x) break;
    }
    /* Digits that stop short of that may end in zeros. */
    for (; decimals; decimals--) {
        Digits digits = spell_float(p, x, decimals);
        if (digits.text[strcspn(digits.text, "e") - 1] != '0') break;
    }
    return decimals;
}

/* The host may have chosen a locale that writes 1,5. */
static Digits with_point(Digits digits) {
    char *mark = digits.text + strspn(digits.text, "-0123456789");
    size_t length = strcspn(mark, "e0123456789");
    if (!length) return digits;
    memmove(mark + 1, mark + length, strlen(mark + length) + 1);
    *mark = '.';
    return digits;
}

static Digits spell_element(const Printer *p, int64_t offset) {
    tl_dtype dtype = p->tensor->dtype;
    double x = float_at(p, offset);
    Digits digits;
    if (dtype.code == TL_BOOL) {
        snprintf(digits.text, sizeof digits.text, "%s", x != 0 ? "true" : "false");
    } else if (!tl_dtype_is_float(dtype)) {
        int64_t exact = dtype.bits == 64 ? 0 : (int64_t)x;
        if (dtype.bits == 64) memcpy(&exact, (const char *)p->tensor->data + 8 * offset, 8);
        snprintf(digits.text, sizeof digits.text, dtype.code == TL_UINT ? "%" PRIu64 : "%" PRId64,
                 exact);
    } else if (isfinite(x)) {
        digits = with_point(spell_float(p, x, p->scientific ? p->decimals : decimals_needed(p, x)));
    } else {
        const char *infinity = x < 0 ? "-inf" : "inf";
        snprintf(digits.text, sizeof digits.text, "%s", isnan(x) ? "nan" : infinity);
    }
    return digits;
}

/* The index that is shown after this one. */
static int64_t next_shown(const Printer *p, int32_t axis, int64_t index) {
    int64_t tail = p->tensor->shape[axis] - EDGE_ITEMS;
    return p->abbreviated && index + 1 == EDGE_ITEMS && tail > EDGE_ITEMS ? tail : index + 1;
}

static void each_shown(Printer *p, int32_t axis, int64_t offset,
                       void (*visit)(Printer *, int64_t)) {
    if (axis == p->tensor->ndim) {
        visit(p, offset);
        return;
    }
    int64_t size = p->tensor->shape[axis];
    for (int64_t i = 0; i < size; i = next_shown(p, axis, i))
        each_shown(p, axis + 1, offset * size + i, visit);
}

static void choose_notation(Printer *p, int64_t offset) {
    double size = fabs(float_at(p, offset));
    p->scientific |=
        isfinite(size) && size != 0 && (size >= (p->tensor->ndim ? 1e8 : 1e16) || size < 1e-4);
}

static void choose_decimals(Printer *p, int64_t offset) {
    double x = float_at(p, offset);
    int decimals = isfinite(x) ? decimals_needed(p, x) : 0;
    if (decimals > p->decimals) p->decimals = decimals;
}

static int whole_columns(const Digits *digits) { return (int)strcspn(digits->text, "."); }

static void choose_columns(Printer *p, int64_t offset) {
    if (!isfinite(float_at(p, offset))) return;
    Digits digits = spell_element(p, offset);
    int whole = whole_columns(&digits), rest = (int)strlen(digits.text) - whole;
    if (whole > p->whole) p->whole = whole;
    if (rest > p->width) p->width = rest;
}

/* `nan` and `inf` have no point to line up, so they end where the longest number does. */
static void fit_words(Printer *p, int64_t offset) {
    int length = isfinite(float_at(p, offset)) ? 0 : (int)strlen(spell_element(p, offset).text);
    if (length > p->whole + p->width) p->whole = length - p->width;
}

static void start_line(Printer *p, int32_t blank_lines, int32_t indent) {
    while (p->text && p->text[p->length - 1] == ' ') p->length--;
    for (int32_t i = 0; i <= blank_lines; i++) add_text(p, "\n");
    p->line_start = p->length;
    add_text(p, "%*s", indent, "");
}

static void separate(Printer *p, int32_t axis) {
    int32_t inner_axes = p->tensor->ndim - axis - 1;
    size_t end = p->length - p->line_start + (size_t)(1 + p->whole + p->width + axis + 1);
    if (inner_axes || end > LINE_COLUMNS)
        start_line(p, inner_axes - 1 > 0 ? inner_axes - 1 : 0, axis + 1);
    else
        add_text(p, " ");
}

static void print_axis(Printer *p, int32_t axis, int64_t offset) {
    if (axis == p->tensor->ndim) {
        Digits digits = spell_element(p, offset);
        int whole = whole_columns(&digits);
        if (isfinite(float_at(p, offset)))
            add_text(p, "%*.*s%-*s", p->whole, whole, digits.text, p->width, digits.text + whole);
        else
            add_text(p, "%*s", p->whole + p->width, digits.text);
        return;
    }
    int64_t size = p->tensor->shape[axis];
    add_text(p, "[");
    for (int64_t i = 0; i < size; i = next_shown(p, axis, i)) {
        if (i) separate(p, axis);
        print_axis(p, axis + 1, offset * size + i);
        if (next_shown(p, axis, i) == i + 1) continue;
        separate(p, axis);
        add_text(p, "...");
    }
    add_text(p, "]");
}

static void print_tensor(Printer *p) {
    int64_t count = tl_element_count(p->tensor);
    if (p->tensor->dtype.code == TL_STRING) {
        add_text(p, "%s", *(const tl_string *)p->tensor->data);
    } else if (count == 0) {
        add_text(p, "[]");
    } else {
        p->abbreviated = count > MAX_IN_FULL;
        if (tl_dtype_is_float(p->tensor->dtype)) {
            each_shown(p, 0, 0, choose_notation);
            each_shown(p, 0, 0, choose_decimals);
        }
        each_shown(p, 0, 0, choose_columns);
        each_shown(p, 0, 0, fit_words);
        p->line_start = p->length;
        print_axis(p, 0, 0);
    }
}

static Printer new_printer(const tl_tensor *tensor) {
    enum { FIRST_CAPACITY = 64 };
    return (Printer){.text = malloc(FIRST_CAPACITY), .capacity = FIRST_CAPACITY, .tensor = tensor};
}

char *tl_format(const tl_tensor *tensor) {
    Printer p = new_printer(tensor);
    print_tensor(&p);
    return p.text;
}

char *tl_format_named(const char *name, const tl_tensor *tensor) {
    const char *type = tl_dtype_name(tensor->dtype);
    Printer p = new_printer(tensor);
    if (tensor->ndim)
        add_text(&p, "%s: Tensor<%s, %s> =\n", name, type,
                 tl_shape_format(tensor->ndim, tensor->shape).text);
    else
        add_text(&p, "%s: %s = ", name, type);
    print_tensor(&p);
    add_text(&p, "\n");
    return p.text;
}
