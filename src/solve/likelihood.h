/* The Gaussian likelihood of each column of y ~ N(H beta, A), with a flat prior on the trend's
 * weights beta, which are integrated out. With P = inverse(A) - U U',
 *
 *     log p(y) = -(y' P y + log det A + log det (H' inverse(A) H) + (n - q) log 2 pi) / 2. */
#ifndef MERCER_SOLVE_LIKELIHOOD_H
#define MERCER_SOLVE_LIKELIHOOD_H

#include "solve/cholesky.h"

/* Contiguous row-major float64 host matrices. */
typedef struct Likelihood {
    double log_evidence; /* summed over the targets */
    Matrix alpha;        /* n x t: P y, which is inverse(A) (y - H beta) */
    Matrix beta;         /* q x t */

    /* q x q, with T T' = inverse(H' inverse(A) H); and n x q, inverse(A) H T. Not knowing beta adds
     * |T' h - U' k|^2 to the variance at a point with trend terms h and covariances k. A column of
     * H that depends on earlier ones is left out: its columns here are 0. */
    Matrix t, u;
} Likelihood;

/* From a float64 factor of A, in O(n^2 (t + q)). `trend` is H, and may have no columns. */
mercer_status likelihood_evaluate(mercer_context *context, Arena *arena, const Cholesky *factor,
                                  Matrix y, Matrix trend, Likelihood *likelihood);

/* Overwrites the factor's panels with W = (alpha alpha' - t P) / 2, the derivative of the log
 * evidence with respect to A, in 2n^3/3 flops. `precisions` receives P's diagonal: the held-out
 * residual of row i is alpha_i / P_ii, with variance 1 / P_ii. */
mercer_status likelihood_differentiate(mercer_context *context, const Likelihood *likelihood,
                                       Cholesky *factor, double *precisions);

#endif
