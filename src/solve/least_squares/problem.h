/* Penalised least squares: for each target, minimise
 *
 *     sum_i weight_i (y_i - b - phi_i . w)^2 + lambda |w|^2,
 *
 * and among equal fits take the w of least norm. The unknowns are theta = (f(centre), w), for a
 * centre amid the features, so that no digits are lost far from the origin. */
#ifndef MERCER_SOLVE_LEAST_SQUARES_PROBLEM_H
#define MERCER_SOLVE_LEAST_SQUARES_PROBLEM_H

#include "solve/least_squares/design.h"
#include "solve/least_squares/path.h"

typedef struct LeastSquares {
    Design design;         /* n x p. Without a map, x need not have been checked to be finite */
    Matrix y;              /* n x t */
    const double *weights; /* none negative and not all 0, or NULL */
    bool intercept;
    double cutoff; /* a feature that others explain to this fraction adds no rank; may be 0 */

    /* One lambda for each target; or NULL, and `choose` writes them. */
    const double *lambdas;
    mercer_status (*choose)(mercer_context *context, void *chooser, const RidgePath *path,
                            double *lambdas);
    void *chooser;

    Matrix prior;     /* if it has data, L (p x k): w = L v, and the penalty is on v */
    bool nonnegative; /* w >= 0. Gives only theta and the intercepts */
    bool wants_alpha;
    bool wants_covariance; /* even where p > n */
} LeastSquares;

/* The method for wide sparse rows, which gives no covariance. */
#define ITERATIVE_METHOD "conjugate gradients"

typedef struct TargetFit {
    double lambda, intercept;

    /* These come with the factor. */
    double residual_squares, total_squares; /* weighted; the second is about the mean, if fitted */
    double weight_squares;                  /* what lambda multiplies */
    double freedom;                         /* the effective number of parameters, b included */
    double log_determinant;                 /* of I + Phi' W Phi / lambda, for centred features */
} TargetFit;

typedef struct Estimate {
    double *centre; /* the features' weighted mean with an intercept, and otherwise 0 */
    Matrix theta;   /* (1 + p) x t */
    TargetFit *targets;
    Matrix alpha; /* n x t, if wanted: w = Phi' alpha */

    /* For noise of variance 1, theta's covariance for target j is F diag(shrinkage_j) F', plus
     * (I - Q Q') / lambda on w if there is a row space Q. Without data if not known. */
    Matrix factor, shrinkage, row_space;
    Matrix dual_factor; /* in their place when lambda = 0: F F' inverts Phi Phi' */

    const char *method;
    bool dual;
    int64_t rank;     /* of the features, centred if b is fitted, and stacked on sqrt(lambda) I */
    bool deficient;   /* whether the least norm had to decide */
    double condition; /* of that stack with columns of equal norm, roughly */
    int steps;        /* of refinement */
    double error;     /* theta's relative error, as far as refinement could tell */
} Estimate;

/* The estimate lives in the arena. */
mercer_status least_squares_solve(mercer_context *context, Arena *arena,
                                  const LeastSquares *problem, Estimate *estimate);

#endif
