/* print_promotion.c: asks the checker how it will promote, so that the rule is written once. */
#include "lang/checker.h"
#include "lang/print_phrase.h"

static Value sample_of(Context *cx, const Phrase *phrase) {
    if (phrase->kind != PHRASE_LITERAL) return data_value(ir_number(cx, phrase->element, 0));
    return element_is_float(phrase->element) ? float_literal(0) : integer_literal(0);
}

Element promoted_element(Context *cx, const Phrase *a, const Phrase *b) {
    return common_element(&(Checker){.cx = cx}, sample_of(cx, a), sample_of(cx, b));
}
