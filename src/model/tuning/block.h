/* The evidence of one block. Its sets enter the factorisation as single rows, with their mean
 * targets; what their rows say about the noise is added in closed form. */
#ifndef MERCER_MODEL_TUNING_BLOCK_H
#define MERCER_MODEL_TUNING_BLOCK_H

#include "model/tuning/rows.h"

/* Of the targets' variance: the least noise that is fitted, and the one that stands in for none. */
static const double LEAST_NOISE = 1e-10;

typedef struct Hyperparameters {
    const FreeParameters *parameters;
    int64_t count; /* of theta: one more than the parameters if the noise is fitted */
    const Program *program;
    double noise;

    /* For the curvature: a program with each parameter raised by its nudge, and the nudges of all
     * of theta. Or NULL. */
    const Program *nudged;
    const double *nudges;
} Hyperparameters;

typedef struct BlockScore {
    double log_evidence; /* -infinity if the covariance is not definite */
    int64_t rows;
    double loo_rmse, loo_coverage95, rounding; /* only with the gradient */
} BlockScore;

/* Adds to the gradient unless it is NULL, and to the curvature if there are nudges. */
mercer_status block_score(mercer_context *context, const Pool *pool, const Block *block,
                          const Hyperparameters *at, BlockScore *score, double *gradient,
                          double *curvature);

#endif
