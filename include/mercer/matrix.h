/* Views of the caller's numbers. Mercer keeps no view past the call that it was passed to. */
#ifndef MERCER_MATRIX_H
#define MERCER_MATRIX_H

#include <mercer/api.h>

typedef enum mercer_precision {
    MERCER_FLOAT64,
    MERCER_FLOAT32
} mercer_precision;

/* Entry (i, j) is data[i * row_stride + j * column_stride]. Strides count entries, not bytes, and
 * may be zero or negative in an input. An output must not overlap an input. */
typedef struct mercer_matrix {
    void *data;
    int64_t rows, columns;
    int64_t row_stride, column_stride;
    mercer_precision precision;
} mercer_matrix;

/* Views of contiguous row-major arrays. Mercer writes only through arguments named `out`. */
MERCER_API mercer_matrix mercer_matrix_float64(const double *data, int64_t rows, int64_t columns);
MERCER_API mercer_matrix mercer_matrix_float32(const float *data, int64_t rows, int64_t columns);

#endif
