/* Kernels as expressions, each beside its textbook formula in long double. */
#ifndef MERCER_TESTS_BACKEND_REFERENCE_H
#define MERCER_TESTS_BACKEND_REFERENCE_H

#include <mercer/kernel.h>

typedef struct Pair {
    const double *x, *z;
    int64_t d;
    int64_t z_row;
    double l; /* the length that the expression was written for */
} Pair;

enum {
    STATIONARY = 1,   /* a function of x - z */
    UNIT = 2,         /* exactly 1 for equal rows */
    BOUNDED = 4,      /* it cannot overflow on data that is merely large */
    NOT_NEGATIVE = 8, /* it needs such data */
    THREE_COLUMNS = 16,
    PRECOMPUTED = 32,
    CALLBACK = 64 /* the expression is multiplied by reference_callback, or replaced if empty */
};

typedef struct Reference {
    /* $l stands for the length, $r for 1 / l, $g for 1 / l^2, $L for a length per column,
     * $C for a positive definite matrix and $S for a singular one. */
    const char *expression;
    long double (*value)(Pair pair);
    int traits;
} Reference;

extern const Reference REFERENCES[]; /* ended by a row without an expression */

/* The expression for d columns and the length l. The caller frees it. */
char *reference_expression(const Reference *reference, int64_t d, double l);

bool reference_callback(void *user, const mercer_matrix *x, const mercer_matrix *y,
                        const mercer_matrix *out);

#endif
