/* The ways to an estimate, and what they share. */
#ifndef MERCER_SOLVE_LEAST_SQUARES_METHODS_H
#define MERCER_SOLVE_LEAST_SQUARES_METHODS_H

#include "solve/least_squares/factor.h"
#include "solve/least_squares/problem.h"

/* The problem's rows, about a rough centre if there is an intercept, and their moments. */
typedef struct Summary {
    const LeastSquares *problem;
    Rows rows;
    const double *sample_deviations;
    Matrix gram, cross, squares; /* A'A in its lower triangle, B'A, and the diagonal of B'B */
    Matrix triangle;             /* of A = Q R; without data until it is needed */
} Summary;

/* Sets the problem, the rows and the deviations. */
mercer_status summary_begin(mercer_context *context, Arena *arena, const LeastSquares *problem,
                            Summary *summary);

/* The one pass that every primal solve makes. */
mercer_status summary_gather(mercer_context *context, Arena *arena, Summary *summary);

/* The triangle of A, or of [A B], from another pass. */
mercer_status summary_triangle(mercer_context *context, Arena *arena, const Summary *summary,
                               bool with_targets, Matrix *r);

/* By the quickest method that is accurate. */
mercer_status summary_factor(mercer_context *context, Arena *arena, Summary *summary, double lambda,
                             Factor *factor);

/* theta while it is being solved for: by rows, and about both of the rows' centres. */
typedef struct Iterate {
    Matrix theta;     /* t x (1 + p) */
    Matrix remainder; /* its low parts */
} Iterate;

/* Solves with the estimate's factor, shrinkage and lambdas, and refines as far as the factor's
 * condition calls for. Sets the estimate's residual squares, steps and error. */
mercer_status refine(mercer_context *context, Arena *arena, const Summary *summary,
                     Estimate *estimate, Iterate *iterate);

/* Sets the estimate's theta, intercepts and centre, which is the rows' centre plus `offsets`. */
mercer_status estimate_from_iterate(mercer_context *context, Arena *arena, const Rows *rows,
                                    const double *offsets, Iterate iterate, Estimate *estimate);

mercer_status solve_primal(mercer_context *context, Arena *arena, const LeastSquares *problem,
                           Estimate *estimate);

/* With w = basis v, as a problem in v. The centre is any that is amid the features. */
mercer_status solve_within(mercer_context *context, Arena *arena, const LeastSquares *problem,
                           const double *centre, Matrix basis, Estimate *estimate);

/* For more features than rows. */
mercer_status solve_dual(mercer_context *context, Arena *arena, const LeastSquares *problem,
                         Estimate *estimate);

/* For sparse rows and given lambdas. Gives no factor, and no theta if it does not converge. */
mercer_status solve_iteratively(mercer_context *context, Arena *arena, const LeastSquares *problem,
                                Estimate *estimate);

mercer_status solve_nonnegative(mercer_context *context, Arena *arena, const LeastSquares *problem,
                                Estimate *estimate);

/* The features and targets side by side, weighted and about their means if there is an intercept.
 */
typedef struct Centred {
    Matrix a, b;
    double *roots;   /* of the weights */
    double *offsets; /* of the means from the summary's centres: p, and then t */
    double *norms;   /* of a's columns */
} Centred;

mercer_status centre_rows(mercer_context *context, Arena *arena, const Summary *summary,
                          Centred *centred);

/* Finishes an estimate from weights (t x p, behind a spare column) fitted to the centred rows. */
mercer_status estimate_from_centred(mercer_context *context, Arena *arena, const Summary *summary,
                                    const Centred *centred, Matrix theta, Estimate *estimate);

#endif
