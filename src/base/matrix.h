/* Operations on matrix views. Those that touch entries need the matrix in host memory.
 *
 * Rows of data may be sparse. Such a matrix is read-only, and has no addresses, transpose or
 * diagonal; all else here works on it. sparse.h walks its rows in time that follows the non-zeros.
 * Its strides step through the offsets and the column indices. */
#ifndef MERCER_BASE_MATRIX_H
#define MERCER_BASE_MATRIX_H

#include "base/arena.h"

#include <assert.h>
#include <float.h>
#include <inttypes.h>
#include <mercer/matrix.h>

typedef mercer_matrix Matrix;
typedef mercer_precision Precision;

static inline int64_t min_int64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max_int64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t divide_up(int64_t count, int64_t step) {
    return (count + step - 1) / step;
}

static inline int64_t round_up(int64_t count, int64_t step) {
    return divide_up(count, step) * step;
}

static inline int64_t common_divisor(int64_t a, int64_t b) {
    return b == 0 ? a : common_divisor(b, a % b);
}

/* Into rising order. None may be NaN. */
void sort_numbers(double *numbers, int64_t count);

static inline int64_t precision_size(Precision precision) {
    return precision == MERCER_FLOAT32 ? sizeof(float) : sizeof(double);
}

static inline double precision_epsilon(Precision precision) {
    return precision == MERCER_FLOAT32 ? FLT_EPSILON : DBL_EPSILON;
}

static inline bool matrix_is_sparse(Matrix a) {
    return a.offsets != NULL;
}

/* Searches the row. */
__attribute__((pure, cold)) double sparse_get(Matrix a, int64_t i, int64_t j);

static inline void *matrix_address(Matrix a, int64_t i, int64_t j) {
    assert(!matrix_is_sparse(a));
    return (char *)a.data + (i * a.row_stride + j * a.column_stride) * precision_size(a.precision);
}

static inline double matrix_get(Matrix a, int64_t i, int64_t j) {
    if (matrix_is_sparse(a))
        return sparse_get(a, i, j);
    const void *entry = matrix_address(a, i, j);
    return a.precision == MERCER_FLOAT32 ? *(const float *)entry : *(const double *)entry;
}

static inline void matrix_set(Matrix a, int64_t i, int64_t j, double value) {
    if (a.precision == MERCER_FLOAT32)
        *(float *)matrix_address(a, i, j) = (float)value;
    else
        *(double *)matrix_address(a, i, j) = value;
}

/* The rows x columns block whose first entry is (i, j). */
static inline Matrix matrix_block(Matrix a, int64_t i, int64_t j, int64_t rows, int64_t columns) {
    if (matrix_is_sparse(a)) {
        a.offsets = (const char *)a.offsets + i * a.row_stride * a.index_bytes;
        a.first_column += j * a.column_stride;
    } else {
        a.data = matrix_address(a, i, j);
    }
    a.rows = rows;
    a.columns = columns;
    return a;
}

static inline Matrix matrix_rows(Matrix a, int64_t first, int64_t count) {
    return matrix_block(a, first, 0, count, a.columns);
}

static inline Matrix matrix_columns(Matrix a, int64_t first, int64_t count) {
    return matrix_block(a, 0, first, a.rows, count);
}

static inline Matrix matrix_transposed(Matrix a) {
    assert(!matrix_is_sparse(a));
    return (Matrix){a.data, a.columns, a.rows, a.column_stride, a.row_stride, a.precision};
}

/* With the rows in the opposite order. */
static inline Matrix matrix_reversed(Matrix a) {
    a.data = matrix_address(a, a.rows - 1, 0);
    a.row_stride = -a.row_stride;
    return a;
}

/* Of a square matrix, as a column. */
static inline Matrix matrix_diagonal(Matrix a) {
    assert(!matrix_is_sparse(a));
    return (Matrix){a.data, a.rows, 1, a.row_stride + a.column_stride, 1, a.precision};
}

/* A contiguous row-major matrix with undefined entries. */
mercer_status matrix_allocate(mercer_context *context, Arena *arena, Precision precision,
                              int64_t rows, int64_t columns, Matrix *matrix);

/* A contiguous row-major float64 copy: dense, whatever the source. */
mercer_status matrix_duplicate(mercer_context *context, Arena *arena, Matrix source, Matrix *copy);

/* Copies between matrices of one shape and any layouts and precisions. */
void matrix_copy(Matrix source, Matrix destination);

void matrix_fill(Matrix a, double value);

/* Makes a square matrix symmetric, from its lower triangle. */
void matrix_mirror_lower(Matrix a);

/* The largest magnitude of an entry. */
double matrix_largest(Matrix a);

/* Finds the first NaN or infinity, if there is one. */
bool matrix_find_nonfinite(Matrix a, int64_t *row, int64_t *column);

/* Checks an argument: a well-formed view. Messages call it `name`. */
mercer_status matrix_check_view(mercer_context *context, const char *name, const Matrix *a);

/* Checks an argument: a well-formed view with finite entries. */
mercer_status matrix_check_input(mercer_context *context, const char *name, const Matrix *a);

/* The same, for an argument other than rows of data: it must be dense. */
mercer_status matrix_check_dense(mercer_context *context, const char *name, const Matrix *a);

mercer_status matrix_check_shape(mercer_context *context, const char *name, Matrix a, int64_t rows,
                                 int64_t columns);

/* Checks an argument: a well-formed dense view of the given shape. */
mercer_status matrix_check_output(mercer_context *context, const char *name, const Matrix *a,
                                  int64_t rows, int64_t columns);

/* Each column's mean and standard deviation (over n, not n - 1), accurate far from the origin and
 * exactly 0 for a constant column. `weights` may be NULL. */
void matrix_column_moments(Matrix a, const double *weights, double *means, double *deviations);

#endif
