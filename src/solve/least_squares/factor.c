#include "solve/least_squares/factor.h"

#include "base/selection.h"

/* A weight that keeps the constant's column the first pivot. */
static const double PRECEDENCE = 1e30;

double column_noise(double norm, double offset, int64_t rows, int64_t columns, double cutoff) {
    double arithmetic = DBL_EPSILON * (256 + (double)columns + sqrt((double)rows));
    return fmax(arithmetic, cutoff) * norm + 4 * DBL_EPSILON * offset;
}

static mercer_status select_active(mercer_context *context, Arena *arena, const Columns *columns,
                                   Selection *active) {
    int64_t *indices;
    ALLOCATE(context, arena, indices, columns->size);
    *active = (Selection){indices, 0};
    for (int64_t j = 0; j < columns->size; j++)
        if (columns->norms[j] > 0)
            indices[active->count++] = j;
    return MERCER_OK;
}

/* Makes F from the triangle r of the chosen columns, each divided by its unit. The condition is 1
 * plus how far each column's variance is inflated by the others. */
static mercer_status invert(mercer_context *context, Arena *arena, const Columns *columns,
                            Selection chosen, const double *units, Matrix r, Factor *factor) {
    Matrix inverse;
    TRY(invert_triangle(context, arena, matrix_block(r, 0, 0, chosen.count, chosen.count),
                        &inverse));
    *factor = (Factor){.condition = 1};
    TRY(zeros(context, arena, columns->size, chosen.count, &factor->f));
    for (int64_t i = 0; i < chosen.count; i++) {
        int64_t j = selected(chosen, i);
        for (int64_t k = i; k < chosen.count; k++)
            *entry(factor->f, j, k) = *entry(inverse, i, k) / units[j];
        double norm = columns->norms[j] / units[j];
        factor->condition += fmax(norm * norm * sum_of_squares(matrix_rows(inverse, i, 1)) - 1, 0);
        factor->log_determinant += 2 * log(fabs(*entry(r, i, i)) * units[j]);
    }
    return MERCER_OK;
}

mercer_status factor_by_cholesky(mercer_context *context, Arena *arena, const Columns *columns,
                                 Matrix gram, Factor *factor) {
    Selection active;
    Matrix scaled;
    TRY(select_active(context, arena, columns, &active));
    TRY(zeros(context, arena, active.count, active.count, &scaled));
    for (int64_t i = 0; i < active.count; i++) {
        int64_t row = selected(active, i);
        for (int64_t k = 0; k < i; k++)
            *entry(scaled, i, k) = *entry(gram, row, selected(active, k)) /
                                   (columns->norms[row] * columns->norms[selected(active, k)]);
        *entry(scaled, i, i) = 1;
    }
    bool definite = true;
    *factor = (Factor){0};
    if (active.count > 0)
        TRY(host_dense()->factor(context, scaled, &definite));
    if (!definite)
        return MERCER_OK;
    TRY(invert(context, arena, columns, active, columns->norms, matrix_transposed(scaled), factor));
    double doubt = 0;
    for (int64_t j = 0; j < columns->size; j++)
        doubt += pow(columns->noise[j], 2) * sum_of_squares(matrix_rows(factor->f, j, 1));
    if (!(factor->condition <= REFINABLE_CONDITION && doubt < 1))
        *factor = (Factor){0};
    return MERCER_OK;
}

int64_t count_pivots(Matrix r, double threshold) {
    int64_t count = 0;
    while (count < min_int64(r.rows, r.columns) && fabs(*entry(r, count, count)) > threshold)
        count++;
    return count;
}

/* Each dependent column gives a null vector: itself, less what the independent ones make of it. A
 * share within the noise is dropped: in a column of far smaller units, it would buy a smaller norm
 * at the cost of the fit. */
static mercer_status find_null_space(mercer_context *context, Arena *arena, const Columns *columns,
                                     Selection order, const double *units, Matrix r, int64_t rank,
                                     Matrix *null) {
    Matrix shares = matrix_block(r, 0, rank, rank, order.count - rank);
    TRY(host_dense()->solve_triangular(context, matrix_block(r, 0, 0, rank, rank), false, shares));
    TRY(zeros_by_columns(context, arena, columns->size, shares.columns, null));
    for (int64_t k = 0; k < shares.columns; k++) {
        int64_t dependent = selected(order, rank + k);
        *entry(*null, dependent, k) = 1;
        for (int64_t i = 0; i < rank; i++) {
            int64_t j = selected(order, i);
            double share = *entry(shares, i, k) / units[j];
            if (fabs(share) * columns->norms[j] > 1)
                *entry(*null, j, k) = -share * units[dependent];
        }
    }
    return MERCER_OK;
}

/* Moves each column of f along the null space until its w is orthogonal to it. */
static mercer_status project(mercer_context *context, Arena *arena, Matrix null, Matrix f) {
    Matrix r, amounts;
    TRY(zeros_by_columns(context, arena, null.rows - 1, null.columns, &r));
    matrix_copy(later_rows(null), r);
    TRY(host_triangulate(context, r, NULL));
    TRY(host_dense()->solve_triangular(context, matrix_transposed(matrix_rows(r, 0, null.columns)),
                                       true, matrix_transposed(null)));
    TRY(product(context, arena, matrix_transposed(later_rows(null)), later_rows(f), &amounts));
    return add_product(context, -1, null, amounts, f);
}

/* In units of their noise, columns are independent just if their pivots exceed 1. */
mercer_status factor_by_pivoting(mercer_context *context, Arena *arena, const Columns *columns,
                                 Matrix r, Factor *factor) {
    Selection active;
    Matrix stack, null;
    double *units;
    int64_t *pivots, size = columns->size;
    TRY(select_active(context, arena, columns, &active));
    TRY(zeros_by_columns(context, arena, columns->lambda > 0 ? 2 * size : size, active.count,
                         &stack));
    ALLOCATE(context, arena, units, size);
    ALLOCATE(context, arena, pivots, size);
    for (int64_t k = 0; k < active.count; k++) {
        int64_t j = selected(active, k);
        units[j] = j == 0 ? columns->norms[j] / PRECEDENCE : columns->noise[j];
        for (int64_t i = 0; i <= j; i++)
            *entry(stack, i, k) = *entry(r, i, j) / units[j];
        if (j > 0 && columns->lambda > 0)
            *entry(stack, size + j, k) = sqrt(columns->lambda) / units[j];
    }
    TRY(host_triangulate(context, stack, pivots));
    for (int64_t k = 0; k < active.count; k++)
        pivots[k] = selected(active, pivots[k]);

    int64_t rank = count_pivots(stack, 1);
    TRY(invert(context, arena, columns, (Selection){pivots, rank}, units, stack, factor));
    if (rank == active.count || rank == 0)
        return MERCER_OK;
    TRY(find_null_space(context, arena, columns, (Selection){pivots, active.count}, units, stack,
                        rank, &null));
    return project(context, arena, null, factor->f);
}

/* An eigendecomposition of the square is the faster, but resolves half as many digits. */
mercer_status factor_diagonalise(mercer_context *context, Arena *arena, Matrix part, double reach,
                                 double **squares) {
    Matrix w = later_rows(part), vectors, rotated;
    ALLOCATE(context, arena, *squares, part.columns);
    if (part.columns == 0)
        return MERCER_OK;
    if (reach * sum_of_squares(w) <= REFINABLE_CONDITION) {
        TRY(product(context, arena, matrix_transposed(w), w, &vectors));
        TRY(host_dense()->diagonalise(context, vectors, *squares));
    } else {
        Matrix copy;
        TRY(matrix_duplicate(context, arena, matrix_transposed(w), &copy));
        TRY(zeros_by_columns(context, arena, part.columns, part.columns, &vectors));
        TRY(host_singular_values(context, matrix_transposed(copy), *squares, vectors));
        for (int64_t k = 0; k < part.columns; k++)
            (*squares)[k] *= (*squares)[k];
    }
    TRY(product(context, arena, part, matrix_transposed(vectors), &rotated));
    matrix_copy(rotated, part);
    return MERCER_OK;
}
