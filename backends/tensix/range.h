/* range.h: numeric bounds on an integer expression of any type. Sizes are fixed on Tensix, so these
 * say whether a value fits 32 bits, is exact as an f32, or can be negative. */
#ifndef TLC_TENSIX_RANGE_H
#define TLC_TENSIX_RANGE_H

#include "compiler/ir/rewrite.h"

typedef struct {
    double low, high;
} Range;

Range range_of(Context *cx, Node *value);
/* `of_read` gives what is known of an `at` or a variable, or null. `known` keeps the results, and
 * holds for as long as those do. */
typedef const Range *RangeOfRead(const void *state, const Node *read);
Range range_given(Context *cx, Node *value, RangeOfRead *of_read, const void *state,
                  NodeMap *known);
Range range_of_type(Element element);
bool range_is_within(Context *cx, Node *value, double low, double high);
/* Whether a signed operation may wrap. As in the algebra, parameters are taken to be small. */
bool may_overflow(Context *cx, Node *value);

/* Whether it is an address in L1 or an object of C++, which has a type of its own there. */
bool is_address(const Node *value);

#endif
