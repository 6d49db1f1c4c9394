/* define.c: -D NAME=VALUE, read as a constant, a size or a type. */
#include "lang/checker.h"

#include <math.h>
#include <string.h>

Define *take_define(Checker *c, const char *name) {
    Define *last = NULL;
    if (c->frame->declaration->module->is_library) return NULL;
    for (size_t i = 0; i < c->options->define_count; i++) {
        if (strcmp(c->options->defines[i].name, name) != 0) continue;
        last = &c->options->defines[i];
        last->used = true;
    }
    return last;
}

Value define_as_value(Checker *c, const Define *define) {
    const char *text = define->value;
    if (!strcmp(text, "true") || !strcmp(text, "false"))
        return data_value(ir_number(c->cx, TYPE_BOOL, *text == 't'));
    bool is_negative = *text == '-';
    text += is_negative;
    Literal literal = float_literal(*text == 'i' ? INFINITY : NAN).literal;
    if (strcmp(text, "inf") != 0 && strcmp(text, "nan") != 0 && !literal_parse(text, &literal))
        reject(c, "-D %s=%s: '%s' needs a number, true or false", define->name, define->value,
               define->name);
    return literal_value(is_negative ? literal_apply(c, OP_NEG, literal, literal) : literal);
}

int64_t define_as_size(Checker *c, const Define *define) {
    Literal literal;
    if (!literal_parse(define->value, &literal) || literal.is_float || literal.overflows ||
        literal.integer > INT64_MAX)
        reject(c, "-D %s=%s: '%s' is a size, so it needs a whole number from 0 up", define->name,
               define->value, define->name);
    return (int64_t)literal.integer;
}

Node *define_as_type(Checker *c, const Define *define) {
    Element element;
    if (!element_from_name(define->value, &element))
        reject(c, "-D %s=%s: '%s' needs a scalar type, such as f32 or bf16", define->name,
               define->value, define->name);
    return ir_syntax(c->cx, (Head){.op = OP_NAME, .text = define->value}, c->place, NULL, 0);
}
