/* literal.c: arithmetic on literals, which have no type until their context gives them one. */
#include "lang/checker.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LITERAL_LENGTH = 400, MAX_LITERAL_BITS = 126 };

static bool is_huge(Wide value) {
    Wide limit = (Wide)1 << MAX_LITERAL_BITS;
    return value >= limit || value <= -limit;
}

bool literal_parse(const char *text, Literal *literal) {
    char digits[MAX_LITERAL_LENGTH + 1] = {0};
    size_t length = 0;
    for (; *text; text++) {
        if (length == MAX_LITERAL_LENGTH) return false;
        if (*text != '_') digits[length++] = (char)tolower((unsigned char)*text);
    }
    if (!isdigit((unsigned char)*digits) && *digits != '.') return false;
    char *end;
    *literal = (Literal){.real = strtod(digits, &end)};
    if (*end || isinf(literal->real)) return false;
    bool is_hex = digits[1] == 'x';
    literal->is_float = strpbrk(digits, is_hex ? ".p" : ".e") != NULL;
    for (const char *d = digits + (is_hex ? 2 : 0); *d && !literal->is_float; d++) {
        literal->overflows = literal->integer >= (Wide)1 << (MAX_LITERAL_BITS - 4);
        if (literal->overflows) break;
        int digit = *d <= '9' ? *d - '0' : *d - 'a' + 10;
        literal->integer = (literal->integer * (is_hex ? 16 : 10)) + digit;
    }
    return true;
}

static Wide floor_divide(Wide a, Wide b) { return b ? (a / b) - (a % b && (a < 0) != (b < 0)) : 0; }

/* These give false on overflow. */
static bool integer_power(Wide base, Wide exponent, Wide *result) {
    if (base >= -1 && base <= 1 && exponent > 2) exponent = 2 - (exponent % 2);
    for (*result = 1; exponent > 0; exponent--)
        if (__builtin_mul_overflow(*result, base, result)) return false;
    return true;
}

static bool integer_apply(Op op, Wide a, Wide b, Wide *result) {
    bool shifts_all = b < 0 || b > MAX_LITERAL_BITS;
    switch (op) {
    case OP_ADD: *result = a + b; break;
    case OP_SUB: *result = a - b; break;
    case OP_MUL: return !__builtin_mul_overflow(a, b, result);
    case OP_DIV: *result = floor_divide(a, b); break;
    case OP_MOD: *result = b ? a - (floor_divide(a, b) * b) : 0; break;
    case OP_POW: return integer_power(a, b, result);
    case OP_MIN: *result = a < b ? a : b; break;
    case OP_MAX: *result = a > b ? a : b; break;
    case OP_NEG: *result = -a; break;
    case OP_ABS: *result = a < 0 ? -a : a; break;
    case OP_AND: *result = a & b; break;
    case OP_OR: *result = a | b; break;
    case OP_XOR: *result = a ^ b; break;
    case OP_NOT: *result = ~a; break;
    case OP_SHR: *result = a >> (shifts_all ? MAX_LITERAL_BITS : (int)b); break;
    case OP_SHL:
        *result = 0;
        return shifts_all ? b < 0 || !a : !__builtin_mul_overflow(a, (Wide)1 << (int)b, result);
    default: internal_error("%s on literals", op_info(op)->spelling);
    }
    return true;
}

static bool is_bit_operation(Op op) {
    return op == OP_AND || op == OP_OR || op == OP_XOR || op == OP_NOT || op == OP_SHL ||
           op == OP_SHR;
}

Literal literal_apply(Checker *c, Op op, Literal a, Literal b) {
    Literal result = {.is_float = a.is_float || b.is_float || (op == OP_POW && b.integer < 0)};
    if (!result.is_float) {
        result.overflows = a.overflows || b.overflows ||
                           !integer_apply(op, a.integer, b.integer, &result.integer) ||
                           is_huge(result.integer);
        if (result.overflows) result.integer = 0;
    }
    if (!is_bit_operation(op)) {
        result.real = scalar_apply(op, TYPE_F64, (Scalar[]){{.f = a.real}, {.f = b.real}}).f;
        /* An integer has no negative zero, whatever its context. */
        if (!result.is_float && result.real == 0) result.real = 0;
        return result;
    }
    if (result.is_float) reject(c, "shifts and bit operations need integers, not floats");
    if (result.overflows) reject(c, "this number is too large for any integer type");
    result.real = (double)result.integer;
    result.is_mask = op == OP_NOT || (op != OP_SHR && (a.is_mask || b.is_mask));
    return result;
}

bool literal_compare(Op op, Literal a, Literal b) {
    if (!a.is_float && !b.is_float && !a.overflows && !b.overflows) {
        a.real = (a.integer > b.integer) - (a.integer < b.integer);
        b.real = 0;
    }
    return scalar_apply(op, TYPE_F64, (Scalar[]){{.f = a.real}, {.f = b.real}}).i;
}

static const char *describe_literal(Checker *c, Literal literal) {
    Wide magnitude = literal.integer < 0 ? -literal.integer : literal.integer;
    if (literal.is_float || literal.overflows || magnitude > UINT64_MAX)
        return FORMAT(c, "%g", literal.real);
    return FORMAT(c, "%s%" PRIu64, literal.integer < 0 ? "-" : "", (uint64_t)magnitude);
}

Node *literal_as(Checker *c, Literal literal, Element element) {
    Scalar value;
    bool fits;
    if (element_is_float(element)) {
        value = scalar_cast(element, TYPE_F64, (Scalar){.f = literal.real});
        fits = isfinite(value.f) || !isfinite(literal.real);
    } else {
        Wide count = (Wide)1 << (8 * element_bytes(element));
        Wide lowest = element_is_signed(element) ? -count / 2 : 0;
        bool sheds_ones = literal.is_mask && !lowest && literal.integer < 0;
        Wide integer = literal.integer + (sheds_ones ? count : 0);
        value.i = (int64_t)integer;
        fits = !literal.is_float && !literal.overflows && integer >= lowest &&
               integer < lowest + count;
    }
    if (!fits)
        reject(c, "%s does not fit in %s", describe_literal(c, literal), element_name(element));
    return ir_constant(c->cx, element, value);
}
