/* Vector arithmetic on every column of a block at once. The matrices are on the host, contiguous,
 * row-major and float64. */
#ifndef MERCER_SOLVE_COLUMNS_H
#define MERCER_SOLVE_COLUMNS_H

#include "base/matrix.h"

static inline double *entries(Matrix a) {
    return a.data;
}

/* dots_j = a_j . b_j */
void column_dots(Matrix a, Matrix b, double *dots);

/* y_j += sign factors_j x_j */
void add_columns(double sign, const double *factors, Matrix x, Matrix y);

/* a_j *= factors_j */
void scale_columns(Matrix a, const double *factors);

/* Row i *= factors_i. NULL factors are all 1. */
void scale_rows(Matrix a, const double *factors);

/* a_j -= (normal . a_j) direction, and amounts_j = normal . a_j. With normal . direction = 1, this
 * projects every column onto the plane orthogonal to `normal`. */
void project_columns(Matrix a, const double *normal, const double *direction, double *amounts);

#endif
