/* references.h: what each float function should give, in f64, and how far off it may be. */
#ifndef TEST_MATH_REFERENCES_H
#define TEST_MATH_REFERENCES_H

typedef struct {
    const char *name;
    double bound; /* in units of the last place; 0.5 is correctly rounded */
    double (*unary)(double);
    double (*binary)(double, double);
    /* For a formula that rounds on the way: how many more units it may be off at x. */
    double (*allowance)(double x);
} Reference;

/* Ends with a null name. */
extern const Reference references[];

#endif
