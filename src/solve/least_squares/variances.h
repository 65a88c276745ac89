/* The variances of the noise and of the weights that have the greatest evidence (MacKay 1992). */
#ifndef MERCER_SOLVE_LEAST_SQUARES_VARIANCES_H
#define MERCER_SOLVE_LEAST_SQUARES_VARIANCES_H

#include "solve/least_squares/path.h"

#include <mercer/linear.h>

typedef struct VarianceSearch {
    const mercer_bayes_options *options;
    double *noises; /* one for each target */
    double *scores; /* the first target's, with room for most_steps + 1 */
    int64_t steps;  /* the first target's */
} VarianceSearch;

/* Chooses lambda = noise / prior for a least-squares problem. */
mercer_status choose_by_evidence(mercer_context *context, void *search, const RidgePath *path,
                                 double *lambdas);

/* Reads the point's lambda, squares and determinant. */
double ridge_log_evidence(PathPoint point, double noise, RowCount count, bool intercept,
                          bool restricted);

#endif
