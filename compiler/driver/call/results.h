/* results.h: what a call gave, and whether two calls gave the same. */
#ifndef TLC_RESULTS_H
#define TLC_RESULTS_H

#include "compiler/driver/call/call.h"
#include "compiler/driver/call/trial.h"

typedef struct {
    const char *name;
    Element element;
    int32_t rank;
    int64_t shape[TL_MAX_RANK];
    int64_t count;
    const void *data; /* of a string, its characters */
} Result;
typedef LIST(Result) Results;

/* A view of a row-major tensor. */
Result result_of(const char *name, Element element, const tl_tensor *tensor);
/* Views of the call's results and ref parameters. */
Results results_of(Driver *d, const Call *call);
void results_send(Results results);
bool results_take(Trial *trial, Results *results);

/* How far a float may be off, as a share of its own size plus the tensor's root mean square. */
typedef struct {
    double tolerance;
    bool is_exactly_that; /* else a result's type may call for more */
    /* The expected results of slightly other inputs. Where those move an element of any type, so
     * may rounding. */
    const Results *nudged;
    size_t nudged_count;
    bool may_drop_nan; /* by leaving out terms that a mask hides */
} Leeway;

double element_tolerance(Element element);
/* For a function at the checked level: that of the coarsest float that it or the target rounds to,
 * unless --tolerance is given. */
Leeway leeway_for(Driver *d, Node *function, Target target);
/* Null if they agree; else the first element that is off, in words. `judge` ends "..., but JUDGE
 * 1.5". */
const char *results_difference(Arena *arena, Results actual, Results expected, const char *judge,
                               const Leeway *leeway);

#endif
