#include "solve/columns.h"

#include <string.h>

#define FOR_ENTRIES(a, i, j)                                                                       \
    for (int64_t i = 0; (i) < (a).rows; (i)++)                                                     \
        for (int64_t j = 0; (j) < (a).columns; (j)++)
#define AT(a, i, j) entries(a)[(i) * (a).columns + (j)]

void column_dots(Matrix a, Matrix b, double *restrict dots) {
    memset(dots, 0, (size_t)a.columns * sizeof(double));
    FOR_ENTRIES (a, i, j) {
        dots[j] += AT(a, i, j) * AT(b, i, j);
    }
}

void add_columns(double sign, const double *restrict factors, Matrix x, Matrix y) {
    FOR_ENTRIES (y, i, j) {
        AT(y, i, j) += sign * factors[j] * AT(x, i, j);
    }
}

void scale_columns(Matrix a, const double *restrict factors) {
    FOR_ENTRIES (a, i, j) {
        AT(a, i, j) *= factors[j];
    }
}

void scale_rows(Matrix a, const double *restrict factors) {
    if (!factors)
        return;
    FOR_ENTRIES (a, i, j) {
        AT(a, i, j) *= factors[i];
    }
}

void project_columns(Matrix a, const double *normal, const double *direction,
                     double *restrict amounts) {
    memset(amounts, 0, (size_t)a.columns * sizeof(double));
    FOR_ENTRIES (a, i, j) {
        amounts[j] += normal[i] * AT(a, i, j);
    }
    FOR_ENTRIES (a, i, j) {
        AT(a, i, j) -= amounts[j] * direction[i];
    }
}

void centre_columns(Matrix a, double *restrict means) {
    matrix_fill(mercer_matrix_float64(means, 1, a.columns), 0);
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.columns; j++)
            means[j] += entries(a)[i * a.row_stride + j];
    for (int64_t j = 0; j < a.columns; j++)
        means[j] /= (double)a.rows;
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.columns; j++)
            entries(a)[i * a.row_stride + j] -= means[j];
}
