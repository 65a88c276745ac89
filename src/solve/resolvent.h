/* The parts of inverse(K + lambda I) that validation needs, for one lambda after another: from one
 * eigendecomposition of K, or from a Cholesky factor for each. Matrices are on the host. */
#ifndef MERCER_SOLVE_RESOLVENT_H
#define MERCER_SOLVE_RESOLVENT_H

#include "solve/cholesky.h"

typedef struct Resolvent {
    const Operator *k;
    Matrix b;

    /* Once diagonalised: the eigenvectors as rows, their entries squared, and their products with
     * b, all on the device. */
    Matrix vectors, squares, components;
    double *values;

    /* For the present lambda. */
    double *reciprocals; /* 1 / (values + lambda) */
    Cholesky factor;
    bool inverted;
} Resolvent;

/* Takes about 17 times as long as a Cholesky factor. Nothing afterwards needs K to be definite. */
mercer_status resolvent_diagonalise(mercer_context *context, Arena *arena, bool with_diagonal,
                                    Resolvent *resolvent);

/* Moves to lambda, and sets x = inverse(K + lambda I) b unless that is singular, or indefinite
 * and not diagonalised. The arena must last through the calls below. */
mercer_status resolvent_solve(mercer_context *context, Arena *arena, Resolvent *resolvent,
                              double lambda, Matrix x, bool *solved);

mercer_status resolvent_diagonal(mercer_context *context, Arena *arena, const Resolvent *resolvent,
                                 double *diagonal);

/* The lower triangle of the square block that starts at (first, first). */
mercer_status resolvent_block(mercer_context *context, Arena *arena, Resolvent *resolvent,
                              int64_t first, Matrix block);

#endif
