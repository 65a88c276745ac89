/* What regularised.h's fit would miss each row by, had that row's group been left out, without
 * refitting. With S = sqrt(W), A = S K S + lambda I, and P = inverse(A) less its part along an
 * intercept, the weighted residuals of group g are inverse(P_gg) (P S y)_g. */
#ifndef MERCER_SOLVE_HOLDOUT_H
#define MERCER_SOLVE_HOLDOUT_H

#include "solve/operator.h"

typedef struct HoldoutProblem {
    const Operator *k;
    bool semidefinite;     /* whether K is known to be */
    const double *weights; /* positive */
    bool intercept;
    Matrix y;

    /* Two or more runs of consecutive rows; the last start is the number of rows. */
    int64_t group_count;
    const int64_t *starts;

    /* If not NULL, this receives the variance of each residual, for a Gaussian process whose rows
     * have the noise lambda / weight. */
    double *variances;
} HoldoutProblem;

typedef struct Holdout Holdout;

/* The least memory that will do. */
double holdout_bytes(int64_t size, int64_t targets, int64_t largest_group);

/* Prepares for about `lambda_count` values: by one eigendecomposition if that is the cheaper way
 * and fits in memory, and otherwise each will take a factor and its inverse. The result lives in
 * the arena, and refers to all that the problem does. Reports progress within the current span. */
mercer_status holdout_begin(mercer_context *context, Arena *arena, const HoldoutProblem *problem,
                            int64_t lambda_count, Holdout **holdout);

/* Points *residuals at y less its held-out predictions, until the next call. It has no data if the
 * system is singular to within rounding. */
mercer_status holdout_residuals(mercer_context *context, Holdout *holdout, double lambda,
                                Matrix *residuals);

#endif
