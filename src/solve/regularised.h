/* The linear system of kernel ridge regression, for each column of y:
 *
 *     (K + lambda inverse(W)) alpha + b 1 = y,    and with an intercept b,    1' alpha = 0. */
#ifndef MERCER_SOLVE_REGULARISED_H
#define MERCER_SOLVE_REGULARISED_H

#include "solve/spectral.h"

typedef struct Regularised {
    const Operator *k;
    const double *weights; /* positive, or NULL for W = I */
    double lambda;
    bool intercept;
} Regularised;

/* In the order in which they are tried. */
typedef enum Method {
    METHOD_REFINED,  /* a float32 Cholesky factor preconditions float64 conjugate gradients */
    METHOD_CHOLESKY, /* in float64 */
    METHOD_SPECTRAL
} Method;

typedef struct SolveReport {
    Method method;
    int steps; /* of conjugate gradients */
    double
        residual; /* the worst column's, weighted, and relative to y less its mean if b is fitted */
    Spectrum spectrum; /* with METHOD_SPECTRAL */
} SolveReport;

/* Above this residual, rounding has cost the answer more digits than a user would expect. */
#define ACCURATE_RESIDUAL 1e-6

/* Fails if even the leanest method does not fit the memory budget. */
mercer_status regularised_check_memory(mercer_context *context, int64_t size, int64_t targets);

/* y, alpha (n x t) and intercepts (1 x t) are host matrices. */
mercer_status regularised_solve(mercer_context *context, const Regularised *problem, Matrix y,
                                Matrix alpha, Matrix intercepts, SolveReport *report);

/* The same by METHOD_REFINED alone, for a caller with its own way on. Unless *solved, which it also
 * is not where a float64 factor would be quicker, the outputs are left alone. */
mercer_status regularised_refine(mercer_context *context, const Regularised *problem, Matrix y,
                                 Matrix alpha, Matrix intercepts, SolveReport *report,
                                 bool *solved);

#endif
