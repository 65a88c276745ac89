#include "solve/least_squares/small.h"

mercer_status zeros(mercer_context *context, Arena *arena, int64_t rows, int64_t columns,
                    Matrix *a) {
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, rows, columns, a));
    for (int64_t i = 0; i < rows * columns; i++)
        entries(*a)[i] = 0;
    return MERCER_OK;
}

mercer_status zeros_by_columns(mercer_context *context, Arena *arena, int64_t rows, int64_t columns,
                               Matrix *a) {
    TRY(zeros(context, arena, columns, rows, a));
    *a = matrix_transposed(*a);
    return MERCER_OK;
}

mercer_status add_product(mercer_context *context, double alpha, Matrix a, Matrix b, Matrix c) {
    if (a.rows == 0 || a.columns == 0 || b.columns == 0)
        return MERCER_OK;
    return host_dense()->multiply(context, alpha, a, b, 1, c);
}

mercer_status product(mercer_context *context, Arena *arena, Matrix a, Matrix b, Matrix *c) {
    TRY(zeros(context, arena, a.rows, b.columns, c));
    return add_product(context, 1, a, b, *c);
}

/* A strip of the inverse's columns needs only the part of r above the strip's end. */
mercer_status invert_triangle(mercer_context *context, Arena *arena, Matrix r, Matrix *inverse) {
    int64_t size = r.columns, strip = max_int64(32, size / 8);
    TRY(zeros(context, arena, size, size, inverse));
    matrix_fill(matrix_diagonal(*inverse), 1);
    for (int64_t first = 0; first < size; first += strip) {
        int64_t end = min_int64(first + strip, size);
        TRY(host_dense()->solve_triangular(context, matrix_block(r, 0, 0, end, end), false,
                                           matrix_block(*inverse, 0, first, end, end - first)));
    }
    return MERCER_OK;
}

double sum_of_squares(Matrix a) {
    double sum = 0;
    for (int64_t i = 0; i < a.rows; i++) {
#pragma omp simd reduction(+ : sum)
        for (int64_t j = 0; j < a.columns; j++)
            sum += *entry(a, i, j) * *entry(a, i, j);
    }
    return sum;
}
