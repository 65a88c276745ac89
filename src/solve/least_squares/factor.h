/* Factors F with F F' = inverse(A'A + lambda D), where D is the identity but for a 0 in the place
 * of the constant. Where that is singular, F F' is the inverse that gives w the least norm. */
#ifndef MERCER_SOLVE_LEAST_SQUARES_FACTOR_H
#define MERCER_SOLVE_LEAST_SQUARES_FACTOR_H

#include "solve/least_squares/small.h"

/* The normal equations lose as many digits as their condition number has. Up to the first limit
 * that is too few to matter, and up to the second, one step of refinement in float64 wins them
 * back. */
#define HARMLESS_CONDITION 1e4
#define REFINABLE_CONDITION 1e8

/* What both ways of factoring need to know about the columns of A. */
typedef struct Columns {
    int64_t size;
    double lambda;
    double *norms; /* with the penalty; 0 for a column that has no part in the fit */
    double *noise; /* how much of that rounding could account for */
} Columns;

typedef struct Factor {
    Matrix f; /* size x rank, or without data if the method declined. Any constant is column 0 */
    double condition; /* of the normal equations on columns of norm 1, roughly */
    double log_determinant;
} Factor;

/* The noise in a column of this norm, from which a vector of norm `offset` was subtracted. */
double column_noise(double norm, double offset, int64_t rows, int64_t columns, double cutoff);

/* From the lower triangle of A'A. Declines past REFINABLE_CONDITION, or if the rank is in doubt. */
mercer_status factor_by_cholesky(mercer_context *context, Arena *arena, const Columns *columns,
                                 Matrix gram, Factor *factor);

/* From the R of A = Q R, by a pivoted QR that decides the rank. */
mercer_status factor_by_pivoting(mercer_context *context, Arena *arena, const Columns *columns,
                                 Matrix r, Factor *factor);

/* The number of leading pivots of r that exceed the threshold. */
int64_t count_pivots(Matrix r, double threshold);

/* Rotates `part`, some columns of F, so that below the constant's row they are orthogonal, and
 * gives their squared norms there. Each norm is accurate when added to 1 / reach. */
mercer_status factor_diagonalise(mercer_context *context, Arena *arena, Matrix part, double reach,
                                 double **squares);

#endif
