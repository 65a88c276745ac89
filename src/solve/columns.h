/* Vector arithmetic on every column of a block at once. The matrices are on the host, contiguous,
 * row-major and float64. */
#ifndef MERCER_SOLVE_COLUMNS_H
#define MERCER_SOLVE_COLUMNS_H

#include "base/matrix.h"

static inline double *entries(Matrix a) {
    return a.data;
}

static inline double array_dot(const double *a, const double *b, int64_t count) {
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(8)
    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* y += factor x */
static inline void array_add(double factor, const double *x, double *restrict y, int64_t count) {
    for (int64_t i = 0; i < count; i++)
        y[i] += factor * x[i];
}

/* Takes from y its part along x. */
static inline void array_remove(const double *x, double *y, int64_t count) {
    double squares = array_dot(x, x, count);
    if (squares > 0)
        array_add(-array_dot(x, y, count) / squares, x, y, count);
}

/* dots_j = a_j . b_j */
void column_dots(Matrix a, Matrix b, double *dots);

/* y_j += sign factors_j x_j */
void add_columns(double sign, const double *factors, Matrix x, Matrix y);

/* a_j *= factors_j */
void scale_columns(Matrix a, const double *factors);

/* Row i *= factors_i. NULL factors are all 1. */
void scale_rows(Matrix a, const double *factors);

/* Takes from each column its mean, and gives those. The rows may lie apart. */
void centre_columns(Matrix a, double *means);

/* a_j -= (normal . a_j) direction, and amounts_j = normal . a_j. With normal . direction = 1, this
 * projects every column onto the plane orthogonal to `normal`. */
void project_columns(Matrix a, const double *normal, const double *direction, double *amounts);

#endif
