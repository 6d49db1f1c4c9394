#include "compiler/driver/print.h"

#include "compiler/ir/scalar.h"
#include "runtime/tensor.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_IN_FULL = 1000, EDGE_ITEMS = 3, LINE_COLUMNS = 100, MAX_DECIMALS = 8, MAX_DIGITS = 17 };

typedef struct {
    Text *out;
    const tl_tensor *tensor;
    Element element;
    bool abbreviated, scientific;
    int decimals;     /* the most that any shown float needs */
    int whole, width; /* columns before the point, and from it on */
    size_t line_start;
} Printer;

typedef struct {
    char text[48];
} Digits;

static Scalar element_at(const Printer *p, int64_t offset) {
    return scalar_load(p->element, p->tensor->data, offset);
}

static Digits spell_float(const Printer *p, double x, int decimals) {
    Digits digits;
    snprintf(digits.text, sizeof digits.text, p->scientific ? "%#.*e" : "%#.*f", decimals, x);
    return digits;
}

/* The fewest that tell the value from its neighbours in its type. */
static int decimals_needed(const Printer *p, double x) {
    int decimals = 0, most = p->tensor->ndim ? MAX_DECIMALS : MAX_DIGITS + 4;
    for (; decimals < most; decimals++) {
        Scalar back = {.f = strtod(spell_float(p, x, decimals).text, NULL)};
        if (scalar_cast(p->element, TYPE_F64, back).f == x) break;
    }
    return decimals;
}

static Digits spell(const Printer *p, int64_t offset) {
    Scalar x = element_at(p, offset);
    Digits digits;
    if (p->element == TYPE_BOOL)
        snprintf(digits.text, sizeof digits.text, "%s", x.i ? "true" : "false");
    else if (!element_is_float(p->element))
        snprintf(digits.text, sizeof digits.text, p->element == TYPE_U64 ? "%" PRIu64 : "%" PRId64,
                 x.i);
    else if (!isfinite(x.f))
        snprintf(digits.text, sizeof digits.text, "%s",
                 isnan(x.f) ? "nan"
                 : x.f < 0  ? "-inf"
                            : "inf");
    else
        digits = spell_float(p, x.f, p->scientific ? p->decimals : decimals_needed(p, x.f));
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
    double size = fabs(element_at(p, offset).f);
    p->scientific |= isfinite(size) && size != 0 && (size >= 1e8 || size < 1e-4);
}

static void choose_decimals(Printer *p, int64_t offset) {
    double x = element_at(p, offset).f;
    int decimals = isfinite(x) ? decimals_needed(p, x) : 0;
    if (decimals > p->decimals) p->decimals = decimals;
}

static int whole_columns(const Digits *digits) { return (int)strcspn(digits->text, "."); }

static void choose_columns(Printer *p, int64_t offset) {
    Digits digits = spell(p, offset);
    int whole = whole_columns(&digits), rest = (int)strlen(digits.text) - whole;
    if (whole > p->whole) p->whole = whole;
    if (rest > p->width) p->width = rest;
}

static void start_line(Printer *p, int32_t blank_lines, int32_t indent) {
    while (p->out->data[p->out->length - 1] == ' ') p->out->length--;
    for (int32_t i = 0; i <= blank_lines; i++) text_add(p->out, "\n");
    p->line_start = p->out->length;
    text_format(p->out, "%*s", indent, "");
}

static void separate(Printer *p, int32_t axis) {
    int32_t inner_axes = p->tensor->ndim - axis - 1;
    size_t end = p->out->length - p->line_start + (size_t)(1 + p->whole + p->width + axis + 1);
    if (inner_axes || end > LINE_COLUMNS)
        start_line(p, inner_axes - 1 > 0 ? inner_axes - 1 : 0, axis + 1);
    else
        text_add(p->out, " ");
}

static void print_axis(Printer *p, int32_t axis, int64_t offset) {
    if (axis == p->tensor->ndim) {
        Digits digits = spell(p, offset);
        int whole = whole_columns(&digits);
        text_format(p->out, "%*.*s%-*s", p->whole, whole, digits.text, p->width,
                    digits.text + whole);
        return;
    }
    int64_t size = p->tensor->shape[axis];
    text_add(p->out, "[");
    for (int64_t i = 0; i < size; i = next_shown(p, axis, i)) {
        if (i) separate(p, axis);
        print_axis(p, axis + 1, offset * size + i);
        if (next_shown(p, axis, i) == i + 1) continue;
        separate(p, axis);
        text_add(p->out, "...");
    }
    text_add(p->out, "]");
}

void print_value(Text *out, const char *name, const tl_tensor *tensor) {
    const char *type = tl_dtype_name(tensor->dtype);
    int64_t count = tl_element_count(tensor);
    Printer p = {.out = out, .tensor = tensor, .abbreviated = count > MAX_IN_FULL};
    if (tensor->ndim)
        text_format(out, "%s: Tensor<%s, %s> =\n", name, type,
                    tl_shape_format(tensor->ndim, tensor->shape).text);
    else
        text_format(out, "%s: %s = ", name, type);
    if (!count || !element_from_name(type, &p.element)) {
        text_add(out, count ? "[...]\n" : "[]\n");
        return;
    }
    if (element_is_float(p.element)) {
        each_shown(&p, 0, 0, choose_notation);
        each_shown(&p, 0, 0, choose_decimals);
    }
    each_shown(&p, 0, 0, choose_columns);
    p.line_start = out->length;
    print_axis(&p, 0, 0);
    text_add(out, "\n");
}
