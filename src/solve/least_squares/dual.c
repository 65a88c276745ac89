/* With more features than rows, w lies in the span of the rows: O(n^2 p) time and O(n p) memory. */
#include "solve/least_squares/methods.h"

#include <stdlib.h>

/* Centring leaves A A' singular along the roots of the weights, to which B is orthogonal. Adding
 * that direction in at an average size changes nothing else. */
static mercer_status form_dual(mercer_context *context, Arena *arena, const LeastSquares *problem,
                               const Centred *centred, Matrix *k, Columns *columns) {
    int64_t n = centred->a.rows;
    TRY(zeros(context, arena, n, n, k));
    TRY(host_dense()->subtract_outer(context, centred->a, *k));
    *columns = (Columns){n, .lambda = problem->lambdas[0]};
    ALLOCATE(context, arena, columns->norms, n);
    ALLOCATE(context, arena, columns->noise, n);
    double trace = sum_of_squares(mercer_matrix_float64(centred->norms, 1, centred->a.columns));
    double lift =
        problem->intercept ? trace / (double)n / count_rows(problem->weights, n).weight : 0;
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j <= i; j++)
            *entry(*k, i, j) = lift * centred->roots[i] * centred->roots[j] - *entry(*k, i, j);
        columns->norms[i] = sqrt(*entry(*k, i, i) + columns->lambda);
    }
    return MERCER_OK;
}

/* Adds F F' (B - A w - lambda alpha) to alpha, and A' times the same to w. */
static mercer_status improve(mercer_context *context, Arena *arena, const Centred *centred,
                             Matrix f, double lambda, Matrix alpha, Matrix w) {
    Matrix residual, along, step;
    TRY(matrix_duplicate(context, arena, centred->b, &residual));
    TRY(add_product(context, -1, centred->a, w, residual));
    for (int64_t i = 0; i < alpha.rows * alpha.columns; i++)
        entries(residual)[i] -= lambda * entries(alpha)[i];
    TRY(product(context, arena, matrix_transposed(f), residual, &along));
    TRY(product(context, arena, f, along, &step));
    for (int64_t i = 0; i < alpha.rows * alpha.columns; i++)
        entries(alpha)[i] += entries(step)[i];
    return add_product(context, 1, matrix_transposed(centred->a), step, w);
}

/* Solves (A A' + lambda I) alpha = B if that is well conditioned, and otherwise leaves no theta. */
static mercer_status solve_directly(mercer_context *context, Arena *arena, const Summary *summary,
                                    const Centred *centred, Estimate *estimate) {
    const LeastSquares *problem = summary->problem;
    int64_t n = centred->a.rows, targets = centred->b.columns;
    Matrix k, theta, alpha;
    Columns columns;
    Factor factor;
    TRY(form_dual(context, arena, problem, centred, &k, &columns));
    /* Rows differ only in their rounding if that accounts for a pivot. */
    double offset =
        sqrt(sum_of_squares(mercer_matrix_float64(summary->rows.x_centre, 1, centred->a.columns)));
    for (int64_t i = 0; i < n; i++)
        columns.noise[i] = column_noise(columns.norms[i], centred->roots[i] * offset,
                                        centred->a.columns, n, problem->cutoff);
    TRY(factor_by_cholesky(context, arena, &columns, k, &factor));
    if (!factor.f.data || factor.f.columns == 0)
        return MERCER_OK;

    *estimate = (Estimate){.method = "Cholesky",
                           .dual = true,
                           .deficient = columns.lambda == 0,
                           .rank = centred->a.columns,
                           .condition = sqrt(factor.condition),
                           .steps = factor.condition > HARMLESS_CONDITION};
    TRY(zeros(context, arena, targets, 1 + centred->a.columns, &theta));
    TRY(zeros(context, arena, n, targets, &alpha));
    for (int step = 0; step <= estimate->steps; step++)
        TRY(improve(context, arena, centred, factor.f, columns.lambda, alpha,
                    matrix_transposed(later_columns(theta))));
    scale_rows(alpha, centred->roots);
    estimate->alpha = problem->wants_alpha ? alpha : (Matrix){0};
    ALLOCATE(context, arena, estimate->targets, targets);
    for (int64_t j = 0; j < targets; j++)
        estimate->targets[j].lambda = columns.lambda;
    if (estimate->deficient) {
        double *amounts, *direction, weight = count_rows(problem->weights, n).weight;
        ALLOCATE(context, arena, amounts, n);
        ALLOCATE(context, arena, direction, n);
        for (int64_t i = 0; problem->intercept && i < n; i++)
            direction[i] = centred->roots[i] / weight;
        project_columns(factor.f, centred->roots, direction, amounts);
        estimate->dual_factor = factor.f;
        estimate->rank = factor.f.columns - problem->intercept;
    }
    return estimate_from_centred(context, arena, summary, centred, theta, estimate);
}

/* The rows that are independent once every feature is in units of its noise, first in `pivots`. */
static mercer_status find_independent_rows(mercer_context *context, Arena *arena,
                                           const Summary *summary, const Centred *centred,
                                           int64_t *pivots, int64_t *rank) {
    const LeastSquares *problem = summary->problem;
    int64_t n = centred->a.rows, width = centred->a.columns;
    double *factors, root = sqrt(count_rows(problem->weights, n).weight);
    ALLOCATE(context, arena, factors, width);
    for (int64_t j = 0; j < width; j++)
        if (centred->norms[j] > 0)
            factors[j] = 1 / column_noise(centred->norms[j], root * fabs(summary->rows.x_centre[j]),
                                          width, n, problem->cutoff);
    Matrix scaled;
    TRY(matrix_duplicate(context, arena, centred->a, &scaled));
    scale_columns(scaled, factors);
    TRY(host_triangulate(context, matrix_transposed(scaled), pivots));
    *rank = count_pivots(matrix_transposed(scaled), sqrt((double)width / (double)n));
    return MERCER_OK;
}

static int compare_sizes(const void *a, const void *b) {
    const double *first = *(const double *const *)a, *second = *(const double *const *)b;
    if (*first == *second)
        return (first > second) - (first < second);
    return *first < *second ? 1 : -1;
}

/* Householder's method respects features of very different sizes only if the largest come first. */
static mercer_status find_row_space(mercer_context *context, Arena *scratch, Arena *arena,
                                    const Summary *summary, const Centred *centred, Matrix *q) {
    int64_t width = centred->a.columns, *pivots, rank = 0;
    const double **order;
    ALLOCATE(context, arena, pivots, centred->a.rows);
    TRY(arena_finish(scratch,
                     find_independent_rows(context, scratch, summary, centred, pivots, &rank)));
    ALLOCATE(context, scratch, order, width);
    for (int64_t j = 0; j < width; j++)
        order[j] = centred->norms + j;
    qsort((void *)order, (size_t)width, sizeof *order, compare_sizes);
    Matrix sorted;
    TRY(zeros_by_columns(context, scratch, width, rank, &sorted));
    TRY(zeros_by_columns(context, arena, width, rank, q));
    for (int64_t k = 0; k < rank; k++)
        for (int64_t j = 0; j < width; j++)
            *entry(sorted, j, k) = *entry(centred->a, pivots[k], order[j] - centred->norms);
    TRY(host_orthonormalise(context, sorted));
    for (int64_t k = 0; k < rank; k++)
        for (int64_t j = 0; j < width; j++)
            *entry(*q, order[j] - centred->norms, k) = *entry(sorted, j, k);
    return MERCER_OK;
}

mercer_status solve_dual(mercer_context *context, Arena *arena, const LeastSquares *problem,
                         Estimate *estimate) {
    int64_t width = problem->design.width;
    Summary summary;
    Centred centred;
    TRY(summary_begin(context, arena, problem, &summary));
    TRY(centre_rows(context, arena, &summary, &centred));
    bool direct = problem->lambdas && !problem->wants_covariance;
    for (int64_t j = 1; direct && j < problem->y.columns; j++)
        direct = problem->lambdas[j] == problem->lambdas[0];
    *estimate = (Estimate){0};
    if (direct)
        TRY(solve_directly(context, arena, &summary, &centred, estimate));
    if (estimate->theta.data)
        return MERCER_OK;

    Arena scratch = {0};
    Matrix q;
    TRY(arena_finish(&scratch, find_row_space(context, &scratch, arena, &summary, &centred, &q)));
    double *means;
    ALLOCATE(context, arena, means, width);
    for (int64_t j = 0; j < width; j++)
        means[j] = summary.rows.x_centre[j] + centred.offsets[j];
    TRY(solve_within(context, arena, problem, means, q, estimate));
    for (int64_t j = 0; j < problem->y.columns; j++)
        estimate->deficient |= estimate->targets[j].lambda == 0;
    estimate->rank = estimate->deficient ? estimate->rank : width;
    estimate->row_space = q;
    estimate->method = "QR";
    estimate->dual = true;
    return MERCER_OK;
}
