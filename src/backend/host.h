/* Operations on host matrices, whatever the context's device. They serve least squares, which reads
 * each row once and so would spend longer moving its data than computing. */
#ifndef MERCER_BACKEND_HOST_H
#define MERCER_BACKEND_HOST_H

#include "backend/backend.h"
#include "base/twofold.h"

const DenseOperations *host_dense(void);

/* Rows of a regression, in any layout and precision. With weights W they stand for
 *
 *     A = sqrt(W) [c, x - x_centre]    and    B = sqrt(W) (y - y_centre),
 *
 * where c is a column of ones with an intercept and of zeros without. Neither is ever held whole.
 * Values that are not finite pass into the results. All other matrices are float64. */
typedef struct Rows {
    Matrix x, y; /* n x p and n x t; t may be 0 */
    const double *x_centre, *y_centre;
    const double *weights; /* or NULL */
    bool intercept;
} Rows;

/* `moments` has 1 + p + t rows and 2 + p columns. Adds A'A to the lower triangle of its top, B'A to
 * its bottom, and the squared norm of each column of B to the last entry of that column's row. */
mercer_status rows_add_moments(mercer_context *context, const Rows *rows, Matrix moments);

/* Turns the contiguous, column-major, upper triangular r into the R of the QR factorisation of r
 * stacked on [A B]. */
mercer_status rows_add_to_triangle(mercer_context *context, const Rows *rows, Matrix r);

/* With theta t x (1 + p), row-major, and E = B - A theta', adds to each of the t rows of `sums`
 * that of E'A and then the squared norm of E's column. If `low` has data, it holds theta's low
 * parts, and every step keeps twice float64's precision. */
mercer_status rows_add_gradient(mercer_context *context, const Rows *rows, Matrix theta, Matrix low,
                                Twofold *sums);

/* out = A m, in any layout and precision. */
mercer_status rows_multiply(mercer_context *context, const Rows *rows, Matrix m, Matrix out);

/* Factorisations of a contiguous, column-major float64 matrix. */

/* Leaves in a's upper triangle the R of a P = Q R, and zeros below. Column j of a P is column
 * pivots[j] of a; without `pivots`, P = I. */
mercer_status host_triangulate(mercer_context *context, Matrix a, int64_t *pivots);

/* Replaces a, which is not wide, by the Q of a = Q R. */
mercer_status host_orthonormalise(mercer_context *context, Matrix a);

/* The singular values of a, falling, which it destroys. If `vectors` has data, a must not be wide,
 * and the right singular vectors become the rows of that square column-major matrix. */
mercer_status host_singular_values(mercer_context *context, Matrix a, double *values,
                                   Matrix vectors);

#endif
