/* Reduces the rows to matrices whose size does not depend on their number. */
#include "solve/least_squares/methods.h"

/* Sums of squares below this have lost digits to underflow. */
static const double LEAST_SQUARES = DBL_MIN / DBL_EPSILON;

mercer_status summary_begin(mercer_context *context, Arena *arena, const LeastSquares *problem,
                            Summary *summary) {
    const Design *design = &problem->design, targets = design_of_columns(problem->y);
    double *x_centre, *y_centre, *deviations;
    TRY(design_sample(context, arena, &targets, problem->weights, &y_centre, &deviations));
    TRY(design_sample(context, arena, design, problem->weights, &x_centre, &deviations));
    if (!problem->intercept) {
        ALLOCATE(context, arena, x_centre, design->width);
        ALLOCATE(context, arena, y_centre, targets.width);
    }
    Rows rows = {design->x, problem->y, x_centre, y_centre, problem->weights, problem->intercept};
    *summary = (Summary){.problem = problem, .rows = rows, .sample_deviations = deviations};
    return MERCER_OK;
}

static mercer_status add_moments(mercer_context *context, const Rows *chunk, int64_t first,
                                 void *moments) {
    (void)first;
    return rows_add_moments(context, chunk, *(Matrix *)moments);
}

mercer_status summary_gather(mercer_context *context, Arena *arena, Summary *summary) {
    const Design *design = &summary->problem->design;
    int64_t size = 1 + design->width, targets = summary->rows.y.columns, row, column;
    Matrix moments;
    TRY(zeros(context, arena, size + targets, size + 1, &moments));
    TRY(design_pass(context, "summing the rows", design, summary->rows, add_moments, &moments));
    if (matrix_find_nonfinite(moments, &row, &column))
        return design_explain_overflow(context, design);
    summary->gram = matrix_block(moments, 0, 0, size, size);
    summary->cross = matrix_block(moments, size, 0, targets, size);
    summary->squares = matrix_block(moments, size, size, targets, 1);
    return MERCER_OK;
}

static mercer_status add_to_triangle(mercer_context *context, const Rows *chunk, int64_t first,
                                     void *r) {
    (void)first;
    return rows_add_to_triangle(context, chunk, *(Matrix *)r);
}

mercer_status summary_triangle(mercer_context *context, Arena *arena, const Summary *summary,
                               bool with_targets, Matrix *r) {
    const Design *design = &summary->problem->design;
    Rows rows = summary->rows;
    rows.y.columns = with_targets ? rows.y.columns : 0;
    int64_t size = 1 + design->width + rows.y.columns, row, column;
    TRY(zeros_by_columns(context, arena, size, size, r));
    TRY(design_pass(context, "factoring the rows", design, rows, add_to_triangle, r));
    return matrix_find_nonfinite(*r, &row, &column) ? design_explain_overflow(context, design)
                                                    : MERCER_OK;
}

static mercer_status describe_columns(mercer_context *context, Arena *arena, const Summary *summary,
                                      double lambda, Columns *columns) {
    const LeastSquares *problem = summary->problem;
    *columns = (Columns){summary->gram.rows, .lambda = lambda};
    ALLOCATE(context, arena, columns->norms, columns->size);
    ALLOCATE(context, arena, columns->noise, columns->size);
    columns->norms[0] = sqrt(*entry(summary->gram, 0, 0));
    for (int64_t j = 1; j < columns->size; j++) {
        double squares = *entry(summary->gram, j, j) + lambda;
        double offset = fabs(summary->rows.x_centre[j - 1]) * columns->norms[0];
        if (squares < LEAST_SQUARES && !problem->design.map &&
            summary->sample_deviations[j - 1] > 0)
            return FAIL(context, MERCER_NUMERICAL_ERROR,
                        "the squares of column %" PRId64
                        " (counting from 0) underflow float64: rescale it",
                        j - 1);
        if (squares < LEAST_SQUARES)
            continue;
        columns->norms[j] = sqrt(squares);
        columns->noise[j] = column_noise(columns->norms[j], offset, summary->rows.x.rows,
                                         columns->size, problem->cutoff);
    }
    return MERCER_OK;
}

mercer_status summary_factor(mercer_context *context, Arena *arena, Summary *summary, double lambda,
                             Factor *factor) {
    Columns columns;
    TRY(describe_columns(context, arena, summary, lambda, &columns));
    TRY(factor_by_cholesky(context, arena, &columns, summary->gram, factor));
    if (factor->f.data)
        return MERCER_OK;
    if (!summary->triangle.data)
        TRY(summary_triangle(context, arena, summary, false, &summary->triangle));
    return factor_by_pivoting(context, arena, &columns, summary->triangle, factor);
}

static mercer_status copy_chunk(mercer_context *context, const Rows *chunk, int64_t first,
                                void *user) {
    (void)context;
    Matrix all = matrix_rows(*(Matrix *)user, first, chunk->x.rows);
    int64_t width = chunk->x.columns;
    matrix_copy(chunk->x, matrix_columns(all, 0, width));
    matrix_copy(chunk->y, matrix_columns(all, width, chunk->y.columns));
    for (int64_t i = 0; chunk->intercept && i < all.rows; i++) {
        double *row = entry(all, i, 0);
        for (int64_t j = 0; j < width; j++)
            row[j] -= chunk->x_centre[j];
        for (int64_t j = width; j < all.columns; j++)
            row[j] -= chunk->y_centre[j - width];
    }
    return MERCER_OK;
}

mercer_status centre_rows(mercer_context *context, Arena *arena, const Summary *summary,
                          Centred *centred) {
    const LeastSquares *problem = summary->problem;
    int64_t n = problem->y.rows, width = problem->design.width, row, column;
    Matrix all, shares, offsets, norms;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, n, width + problem->y.columns, &all));
    TRY(design_pass(context, "centring", &problem->design, summary->rows, copy_chunk, &all));
    TRY(zeros(context, arena, 1, n, &shares));
    TRY(zeros(context, arena, 1, all.columns, &norms));
    ALLOCATE(context, arena, centred->roots, n);
    double total = count_rows(problem->weights, n).weight;
    for (int64_t i = 0; i < n; i++) {
        double weight = problem->weights ? problem->weights[i] : 1;
        centred->roots[i] = sqrt(weight);
        entries(shares)[i] = problem->intercept ? weight / total : 0;
    }
    TRY(product(context, arena, shares, all, &offsets));
    centred->offsets = offsets.data;
    centred->norms = norms.data;
    for (int64_t i = 0; i < n; i++) {
        double *values = entry(all, i, 0), root = centred->roots[i];
#pragma omp simd
        for (int64_t j = 0; j < all.columns; j++) {
            values[j] = root * (values[j] - entries(offsets)[j]);
            entries(norms)[j] += values[j] * values[j];
        }
    }
    if (matrix_find_nonfinite(norms, &row, &column))
        return design_explain_overflow(context, &problem->design);
    for (int64_t j = 0; j < width; j++)
        centred->norms[j] = sqrt(centred->norms[j]);
    centred->a = matrix_columns(all, 0, width);
    centred->b = matrix_columns(all, width, problem->y.columns);
    return MERCER_OK;
}
