#include "base/matrix.h"

#include "base/sparse.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Far above any real table, and low enough that sums and paddings of sizes cannot overflow. */
static const int64_t MAX_SIDE = (int64_t)1 << 40;

mercer_matrix mercer_matrix_float64(const double *data, int64_t rows, int64_t columns) {
    return (Matrix){(void *)data, rows, columns, columns, 1, MERCER_FLOAT64};
}

mercer_matrix mercer_matrix_float32(const float *data, int64_t rows, int64_t columns) {
    return (Matrix){(void *)data, rows, columns, columns, 1, MERCER_FLOAT32};
}

mercer_status matrix_allocate(mercer_context *context, Arena *arena, Precision precision,
                              int64_t rows, int64_t columns, Matrix *matrix) {
    TRY(mercer_context_check_memory(
        context, (double)rows * (double)columns * (double)precision_size(precision), "a matrix"));
    void *data =
        arena_allocate_bulk(context, arena, rows, (size_t)(columns * precision_size(precision)));
    *matrix = (Matrix){data, rows, columns, columns, 1, precision};
    return data ? MERCER_OK : MERCER_OUT_OF_MEMORY;
}

mercer_status matrix_duplicate(mercer_context *context, Arena *arena, Matrix source, Matrix *copy) {
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, source.rows, source.columns, copy));
    matrix_copy(source, *copy);
    return MERCER_OK;
}

/* Whether memory is better walked down the columns than along the rows. */
static bool is_column_major(Matrix a) {
    return !matrix_is_sparse(a) && a.rows > 1 &&
           (a.columns == 1 || llabs(a.row_stride) < llabs(a.column_stride));
}

static inline __attribute__((always_inline)) void copy_as(Precision from, Precision to,
                                                          Matrix source, Matrix destination) {
    source.precision = from;
    destination.precision = to;
    source.offsets = NULL;
    for (int64_t i = 0; i < source.rows; i++) {
        if (source.column_stride == 1 && destination.column_stride == 1) {
#pragma omp simd
            for (int64_t j = 0; j < source.columns; j++)
                matrix_set(destination, i, j, matrix_get(source, i, j));
        } else {
#pragma GCC unroll 8
            for (int64_t j = 0; j < source.columns; j++)
                matrix_set(destination, i, j, matrix_get(source, i, j));
        }
    }
}

/* Each pair of precisions compiles to loops of its own. */
static void copy_entries(Matrix source, Matrix destination) {
    if (source.precision == MERCER_FLOAT64 && destination.precision == MERCER_FLOAT64)
        copy_as(MERCER_FLOAT64, MERCER_FLOAT64, source, destination);
    else if (source.precision == MERCER_FLOAT64)
        copy_as(MERCER_FLOAT64, MERCER_FLOAT32, source, destination);
    else if (destination.precision == MERCER_FLOAT64)
        copy_as(MERCER_FLOAT32, MERCER_FLOAT64, source, destination);
    else
        copy_as(MERCER_FLOAT32, MERCER_FLOAT32, source, destination);
}

void matrix_copy(Matrix source, Matrix destination) {
    if (matrix_is_sparse(source)) {
        sparse_expand(source, destination);
        return;
    }
    if (is_column_major(destination)) {
        source = matrix_transposed(source);
        destination = matrix_transposed(destination);
    }
    if (source.precision == destination.precision && source.column_stride == 1 &&
        destination.column_stride == 1 && source.columns > 0) {
        for (int64_t i = 0; i < source.rows; i++)
            memcpy(matrix_address(destination, i, 0), matrix_address(source, i, 0),
                   (size_t)(source.columns * precision_size(source.precision)));
        return;
    }
    /* Narrow strips keep the source's cache lines alive while it is being transposed. */
    int64_t strip = is_column_major(source) ? 64 : source.columns;
    for (int64_t j = 0; j < source.columns; j += strip) {
        int64_t width = min_int64(strip, source.columns - j);
        copy_entries(matrix_columns(source, j, width), matrix_columns(destination, j, width));
    }
}

/* By halves, so that all but the smallest blocks are transposed in cache-sized strips. */
void matrix_mirror_lower(Matrix a) {
    int64_t half = a.rows / 2, rest = a.rows - half;
    if (half == 0)
        return;
    matrix_copy(matrix_transposed(matrix_block(a, half, 0, rest, half)),
                matrix_block(a, 0, half, half, rest));
    matrix_mirror_lower(matrix_block(a, 0, 0, half, half));
    matrix_mirror_lower(matrix_block(a, half, half, rest, rest));
}

static int compare_numbers(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void sort_numbers(double *numbers, int64_t count) {
    qsort(numbers, (size_t)count, sizeof *numbers, compare_numbers);
}

void matrix_fill(Matrix a, double value) {
    matrix_copy((Matrix){&value, a.rows, a.columns, 0, 0, MERCER_FLOAT64}, a);
}

double matrix_largest(Matrix a) {
    if (is_column_major(a))
        a = matrix_transposed(a);
    double largest = 0;
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.columns; j++)
            largest = fabs(matrix_get(a, i, j)) > largest ? fabs(matrix_get(a, i, j)) : largest;
    return largest;
}

/* x * 0 is NaN exactly when x is not finite, and a sum without branches vectorises. */
static bool all_finite(Matrix a) {
    if (is_column_major(a))
        a = matrix_transposed(a);
    if (a.row_stride == a.columns * a.column_stride)
        a = (Matrix){a.data, 1, a.rows * a.columns, 0, a.column_stride, a.precision};
    double sum = 0;
    for (int64_t i = 0; i < a.rows; i++) {
        if (a.column_stride == 1 && a.precision == MERCER_FLOAT64) {
            const double *row = matrix_address(a, i, 0);
#pragma omp simd reduction(+ : sum) simdlen(8)
            for (int64_t j = 0; j < a.columns; j++)
                sum += row[j] * 0;
        } else {
            for (int64_t j = 0; j < a.columns; j++)
                sum += matrix_get(a, i, j) * 0;
        }
    }
    return sum == 0;
}

bool matrix_find_nonfinite(Matrix a, int64_t *row, int64_t *column) {
    if (!matrix_is_sparse(a) && all_finite(a))
        return false;
    for (*row = 0; *row < a.rows; ++*row) {
        FOR_NONZEROS (a, *row, entry) {
            *column = entry.column;
            if (!isfinite(entry.value))
                return true;
        }
    }
    return false;
}

mercer_status matrix_check_view(mercer_context *context, const char *name, const Matrix *a) {
    if (!a)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "%s is NULL", name);
    double entries = matrix_is_sparse(*a) ? 0 : (double)a->rows * (double)a->columns;
    if (a->rows < 0 || a->columns < 0 || entries > (double)MAX_SIDE ||
        max_int64(a->rows, a->columns) > MAX_SIDE)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "%s is %" PRId64 " x %" PRId64 ", but a matrix holds from 0 to 2^40 entries",
                    name, a->rows, a->columns);
    if (a->precision != MERCER_FLOAT64 && a->precision != MERCER_FLOAT32)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "%s has the unknown precision %d", name,
                    (int)a->precision);
    if (matrix_is_sparse(*a) || a->index_bytes)
        return sparse_check(context, name, *a);
    if (!a->data && a->rows > 0 && a->columns > 0)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "%s has no data", name);
    return MERCER_OK;
}

mercer_status matrix_check_input(mercer_context *context, const char *name, const Matrix *a) {
    TRY(matrix_check_view(context, name, a));
    int64_t i = 0;
    int64_t j = 0;
    if (matrix_find_nonfinite(*a, &i, &j))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "%s contains %s at row %" PRId64 ", column %" PRId64 " (counting from 0)", name,
                    isnan(matrix_get(*a, i, j)) ? "NaN" : "infinity", i, j);
    return MERCER_OK;
}

static mercer_status refuse_sparse(mercer_context *context, const char *name, const Matrix *a) {
    if (a && matrix_is_sparse(*a))
        return FAIL(context, MERCER_INVALID_ARGUMENT, "%s is sparse, but must be dense", name);
    return MERCER_OK;
}

mercer_status matrix_check_dense(mercer_context *context, const char *name, const Matrix *a) {
    TRY(refuse_sparse(context, name, a));
    return matrix_check_input(context, name, a);
}

mercer_status matrix_check_shape(mercer_context *context, const char *name, Matrix a, int64_t rows,
                                 int64_t columns) {
    if (a.rows != rows || a.columns != columns)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "%s is %" PRId64 " x %" PRId64 ", but must be %" PRId64 " x %" PRId64, name,
                    a.rows, a.columns, rows, columns);
    return MERCER_OK;
}

mercer_status matrix_check_output(mercer_context *context, const char *name, const Matrix *a,
                                  int64_t rows, int64_t columns) {
    TRY(refuse_sparse(context, name, a));
    TRY(matrix_check_view(context, name, a));
    TRY(matrix_check_shape(context, name, *a, rows, columns));
    if ((rows > 1 && columns > 0 && a->row_stride == 0) ||
        (columns > 1 && rows > 0 && a->column_stride == 0))
        return FAIL(context, MERCER_INVALID_ARGUMENT, "%s has a stride of 0", name);
    return MERCER_OK;
}

/* West's (1979) update. The deviation is carried in units of the largest step so far, since its
 * square could overflow or underflow. */
void matrix_column_moments(Matrix a, const double *weights, double *means, double *deviations) {
    enum {
        STRIP = 64
    };
    if (matrix_is_sparse(a) && a.columns > 1) {
        sparse_column_moments(a, weights, means, deviations);
        return;
    }
    for (int64_t first = 0; first < a.columns; first += STRIP) {
        int64_t width = min_int64(STRIP, a.columns - first);
        double origin[STRIP] = {0};
        double mean[STRIP] = {0};
        double unit[STRIP] = {0};
        double squares[STRIP] = {0};
        double total = 0;
        for (int64_t i = 0; i < a.rows; i++) {
            double weight = weights ? weights[i] : 1;
            if (weight == 0)
                continue;
            for (int64_t j = 0; total == 0 && j < width; j++)
                origin[j] = matrix_get(a, i, first + j);
            double share = weight / (total + weight);
            for (int64_t j = 0; j < width; j++) {
                double step = matrix_get(a, i, first + j) - origin[j] - mean[j];
                if (fabs(step) > unit[j]) {
                    squares[j] *= (unit[j] / step) * (unit[j] / step);
                    unit[j] = fabs(step);
                }
                if (step != 0)
                    squares[j] += total * share * (step / unit[j]) * (step / unit[j]);
                mean[j] += share * step;
            }
            total += weight;
        }
        for (int64_t j = 0; j < width; j++) {
            means[first + j] = origin[j] + mean[j];
            deviations[first + j] = total > 0 ? unit[j] * sqrt(squares[j] / total) : 0;
        }
    }
}
