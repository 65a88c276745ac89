/* BLAS and LAPACK on matrix views, in either precision and either order. */
#ifndef MERCER_BACKEND_CPU_BLAS_H
#define MERCER_BACKEND_CPU_BLAS_H

#include "base/matrix.h"

/* Calls lie between these two. OpenBLAS's own threads would spin against OpenMP's, so it is held to
 * one thread, or to `threads` for a routine that cannot be split, until the last user leaves. */
void blas_enter(int threads);
void blas_leave(void);

/* c = alpha a b + beta c */
void blas_multiply(double alpha, Matrix a, Matrix b, double beta, Matrix c);

/* c -= a a', in the lower triangle. */
void blas_subtract_square(Matrix a, Matrix c);

/* b = inverse(t) b */
void blas_solve_triangular(Matrix t, bool lower, Matrix b);

/* Cholesky, in the lower triangle. Returns whether a is positive definite. */
bool blas_factor(Matrix a);

/* As `diagonalise` and `eigenvalues` in backend.h. */
mercer_status blas_diagonalise(mercer_context *context, Matrix a, bool vectors,
                               double *eigenvalues);

#endif
