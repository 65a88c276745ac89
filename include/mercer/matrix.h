/* Views of the caller's numbers. Mercer keeps no view past the call that it was passed to. */
#ifndef MERCER_MATRIX_H
#define MERCER_MATRIX_H

#include <mercer/context.h>

typedef enum mercer_precision {
    MERCER_FLOAT64,
    MERCER_FLOAT32
} mercer_precision;

/* Entry (i, j) is data[i * row_stride + j * column_stride]. Strides count entries, not bytes, and
 * may be zero or negative in an input. An output must not overlap an input.
 *
 * Rows of data may be sparse instead: see mercer_matrix_sparse. */
typedef struct mercer_matrix {
    void *data;
    int64_t rows, columns;
    int64_t row_stride, column_stride;
    mercer_precision precision;

    /* All zero in a dense matrix. */
    int32_t index_bytes; /* of an offset and of an index: 4 or 8 */
    const void *offsets, *indices;
    int64_t first_column; /* the index that stands for column 0 */
} mercer_matrix;

/* The texts that a column's entries stand for: entry k is names[k], and NaN is a missing value.
 * All zeros describe a column of numbers. */
typedef struct mercer_levels {
    const char *const *names; /* in UTF-8; they need not differ */
    int64_t count;
    bool declared;          /* they are categories, even if they read as numbers */
    const char *first_word; /* the message if the column must hold numbers, or NULL */
} mercer_levels;

/* The names of a target's classes. Without `values`, the target holds indices into them. With
 * them, it holds those numbers, and the names are only how they were written. */
typedef struct mercer_classes {
    const char *const *names; /* in UTF-8 */
    int64_t count;
    const double *values; /* or NULL */
} mercer_classes;

/* Views of contiguous row-major arrays. Mercer writes only through arguments named `out`. */
MERCER_API mercer_matrix mercer_matrix_float64(const double *data, int64_t rows, int64_t columns);
MERCER_API mercer_matrix mercer_matrix_float32(const float *data, int64_t rows, int64_t columns);

/* A view of compressed sparse rows (CSR), with signed integers of `index_bytes` bytes. Row i has
 * values[k] in column indices[k], for k from offsets[i] up to offsets[i + 1], and zeros elsewhere.
 * Indices rise within a row. Both strides are 1. */
MERCER_API mercer_matrix mercer_matrix_sparse(const void *values, mercer_precision precision,
                                              const void *indices, const void *offsets,
                                              int32_t index_bytes, int64_t rows, int64_t columns);

/* The variance of all of x's entries together, over their count. */
MERCER_API mercer_status mercer_matrix_variance(mercer_context *context, const mercer_matrix *x,
                                                double *variance);

#endif
