/* Arithmetic on the float64 host matrices that the rows are reduced to. Any side may be 0. Results
 * are row-major, in the arena. */
#ifndef MERCER_SOLVE_LEAST_SQUARES_SMALL_H
#define MERCER_SOLVE_LEAST_SQUARES_SMALL_H

#include "backend/host.h"
#include "solve/columns.h"

static inline double *entry(Matrix a, int64_t i, int64_t j) {
    return (double *)a.data + i * a.row_stride + j * a.column_stride;
}

/* All but the first row, or column. */
static inline Matrix later_rows(Matrix a) {
    return matrix_rows(a, 1, a.rows - 1);
}

static inline Matrix later_columns(Matrix a) {
    return matrix_columns(a, 1, a.columns - 1);
}

mercer_status zeros(mercer_context *context, Arena *arena, int64_t rows, int64_t columns,
                    Matrix *a);
mercer_status zeros_by_columns(mercer_context *context, Arena *arena, int64_t rows, int64_t columns,
                               Matrix *a);

/* c += alpha a b */
mercer_status add_product(mercer_context *context, double alpha, Matrix a, Matrix b, Matrix c);

mercer_status product(mercer_context *context, Arena *arena, Matrix a, Matrix b, Matrix *c);

/* The inverse of the upper triangle of r. */
mercer_status invert_triangle(mercer_context *context, Arena *arena, Matrix r, Matrix *inverse);

/* The sum of the squares of the entries. */
double sum_of_squares(Matrix a);

#endif
