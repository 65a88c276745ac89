#ifndef MERCER_BACKEND_CPU_ORTHOGONAL_H
#define MERCER_BACKEND_CPU_ORTHOGONAL_H

#include "base/matrix.h"

enum {
    FOLD_PANEL = 16
};

/* Turns the triangle r into that of r stacked on `block`, which it destroys. Both are column-major.
 * `work` holds 2 FOLD_PANEL numbers for each column. Call it between blas_enter and blas_leave. */
void blas_fold_into_triangle(Matrix r, Matrix block, double *work);

#endif
