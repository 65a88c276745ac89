/* A Gaussian process's means without its float64 factor. Its system is kernel ridge's, with the
 * least noise as lambda and weights to make up the rest. */
#include "model/gp/gp.h"
#include "solve/least_squares/small.h"
#include "solve/regularised.h"

#include <math.h>

/* A slope's column must keep this share of its square once the earlier ones are taken out, or the
 * normal equations would magnify the residual of the refinement too far. */
static const double LEAST_PIVOT = 1e-4;

/* The solve gave P [y Z], for the columns Z that have slopes. Those are the b with Z' P Z b = Z' P
 * y, and alpha = P (y - Z b). */
static mercer_status eliminate_slopes(mercer_context *context, Arena *arena, Matrix z, Matrix all,
                                      Matrix intercepts, Means *means, bool *solved) {
    int64_t t = all.columns - z.columns;
    Matrix normal, squares;
    TRY(product(context, arena, matrix_transposed(z), all, &normal));
    Matrix b = matrix_columns(normal, 0, t), factor = matrix_columns(normal, t, z.columns);
    TRY(matrix_duplicate(context, arena, matrix_diagonal(factor), &squares));
    TRY(host_dense()->factor(context, factor, solved));
    for (int64_t k = 0; k < z.columns; k++)
        *solved &= pow(*entry(factor, k, k), 2) > LEAST_PIVOT * entries(squares)[k];
    if (!*solved)
        return MERCER_OK;
    TRY(host_dense()->solve_triangular(context, factor, true, b));
    TRY(host_dense()->solve_triangular(context, matrix_transposed(factor), false, b));
    matrix_copy(b, later_rows(means->beta));
    TRY(add_product(context, -1, matrix_columns(intercepts, t, z.columns), b,
                    matrix_rows(means->beta, 0, 1)));
    return add_product(context, -1, matrix_columns(all, t, z.columns), b, means->alpha);
}

mercer_status gp_refine_means(mercer_context *context, Arena *arena, const Gp *gp,
                              const Operator *k, Means *means, bool *solved) {
    const Merged *merged = &gp->merged;
    int64_t n = k->size, t = merged->y.columns, slopes = gp_slope_count(gp);
    double least = merged->least_noise, *weights;
    *solved = false;
    if (least == 0)
        return MERCER_OK;
    ALLOCATE(context, arena, weights, n);
    for (int64_t i = 0; i < n; i++)
        weights[i] = least / merged->noise[i];
    Regularised problem = {k, least < merged->greatest_noise ? weights : NULL, least,
                           gp->mean != MERCER_MEAN_ZERO};
    Matrix sides, all, intercepts;
    SolveReport report;
    TRY(zeros(context, arena, n, t + slopes, &sides));
    TRY(zeros(context, arena, n, t + slopes, &all));
    TRY(zeros(context, arena, 1, t + slopes, &intercepts));
    TRY(zeros(context, arena, 1 + slopes, t, &means->beta));
    Matrix z = matrix_columns(sides, t, slopes);
    matrix_copy(merged->y, matrix_columns(sides, 0, t));
    if (slopes > 0)
        matrix_copy(later_columns(merged->trend), z);
    TRY(regularised_refine(context, &problem, sides, all, intercepts, &report, solved));
    means->alpha = matrix_columns(all, 0, t);
    matrix_copy(matrix_columns(intercepts, 0, t), matrix_rows(means->beta, 0, 1));
    if (!*solved || slopes == 0)
        return MERCER_OK;
    return eliminate_slopes(context, arena, z, all, intercepts, means, solved);
}
