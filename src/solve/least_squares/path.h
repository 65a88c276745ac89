/* Ridge regression for every lambda at once, from the spectrum of the centred, weighted features.
 */
#ifndef MERCER_SOLVE_LEAST_SQUARES_PATH_H
#define MERCER_SOLVE_LEAST_SQUARES_PATH_H

#include "base/matrix.h"

/* Weights count as repeats, unless they average less than 1: then only their ratios do. */
typedef struct RowCount {
    double weight, observations;
} RowCount;

RowCount count_rows(const double *weights, int64_t rows);

typedef struct RidgePath {
    int64_t size;
    const double *eigenvalues; /* the squared singular values that are not 0 */
    Matrix projections;        /* t x size: the targets along the left singular vectors */
    const double *unexplained; /* each target's residual sum of squares at lambda = 0 */
    RowCount count;
    bool intercept;
} RidgePath;

typedef struct PathPoint {
    double lambda, residual_squares, weight_squares;
    double freedom; /* without the intercept's */
    double slack;   /* size - freedom, without the cancellation */
    double log_determinant;
} PathPoint;

PathPoint path_at(const RidgePath *path, int64_t target, double lambda);

typedef double PathLoss(const RidgePath *path, PathPoint point, const void *user);

/* The lambda of least loss, from far below the spectrum to far above it. */
double path_minimise(const RidgePath *path, int64_t target, PathLoss *loss, const void *user);

/* Chooses each target's lambda by generalised cross-validation (Golub, Heath and Wahba 1979). */
mercer_status choose_by_validation(mercer_context *context, void *unused, const RidgePath *path,
                                   double *lambdas);

#endif
