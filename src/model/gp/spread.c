/* A Gaussian process's variances and covariances: gp.h has the formula. */
#include "model/gp/gp.h"
#include "solve/columns.h"

#include <math.h>

/* A block of covariances has rows enough for matrix products to run at full speed, or more if the
 * training rows are few. */
enum {
    LEAST_BLOCK_ROWS = 2048,
    BLOCK_ENTRIES = 1 << 21
};

static const char NEEDS_OWN_SIMILARITIES[] =
    "error bars need each new row's similarity to itself, which a precomputed kernel's input "
    "lacks: "
    "give it as the query's `own` in C, or use a kernel expression";

static mercer_status check_finite(mercer_context *context, Matrix out) {
    int64_t row, column;
    if (matrix_find_nonfinite(out, &row, &column))
        return FAIL(context, MERCER_NUMERICAL_ERROR,
                    "the result for row %" PRId64 " (counting from 0) overflows", row);
    return MERCER_OK;
}

static mercer_status run_block(mercer_context *context, Arena *arena, BlockWork *work,
                               const Part *part, Matrix x, Matrix out) {
    TRY(expansion_view(context, arena, &part->gp->expansion, &x));
    return work(context, arena, part, x, out);
}

mercer_status gp_in_blocks(mercer_context *context, const char *stage, BlockWork *work,
                           const Part *part, Matrix x, Matrix out) {
    const Gp *gp = part->gp;
    int64_t width = gp_has_weights(gp) ? gp->space.theta.rows : gp->expansion.rows.count;
    int64_t most = max_int64(LEAST_BLOCK_ROWS, BLOCK_ENTRIES / (width + x.columns + 64));
    int64_t block = divide_up(x.rows, divide_up(x.rows, most));
    TRY(progress_begin(context, stage));
    for (int64_t first = 0; first < x.rows; first += block) {
        int64_t count = min_int64(block, x.rows - first);
        double done = (double)first / (double)x.rows;
        TRY(progress_span(context, done, done));
        Part own = *part;
        if (own.similarities.data)
            own.similarities = matrix_rows(own.similarities, first, count);
        Arena arena = {0};
        TRY(arena_finish(&arena,
                         run_block(context, &arena, work, &own, matrix_rows(x, first, count),
                                   matrix_rows(out, first, count))));
    }
    TRY(check_finite(context, out));
    return progress_end(context);
}

mercer_status gp_whole(mercer_context *context, const Gp *gp, bool prior, Part *part) {
    *part = (Part){.gp = gp,
                   .basis = prior || !gp_has_weights(gp) ? &gp->expansion.basis : NULL,
                   .trend = true,
                   .end_feature = gp->space.map.dimension};
    return prior ? MERCER_OK : gp_posterior(context, gp, &part->posterior);
}

/* Leaves inverse(L) k in `explained`, and takes U' k from `added`. The substitution is quicker if
 * `explained` may have contiguous columns. */
static mercer_status explain(mercer_context *context, Arena *arena, const Part *part, Matrix x,
                             bool by_columns, Projection *projection) {
    const Backend *backend = part->basis->backend;
    const Cholesky *factor = &part->posterior->factor;
    const Points *points;
    Matrix k;
    TRY(mercer_context_check_memory(context, sizeof(double) * (double)x.rows * (double)factor->size,
                                    "the covariances with the training rows"));
    Matrix host;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, by_columns ? factor->size : x.rows,
                        by_columns ? x.rows : factor->size, &host));
    projection->explained = by_columns ? matrix_transposed(host) : host;
    TRY(backend->stage(context, arena, host, &k));
    TRY(backend->prepare(context, arena, part->basis->program, x, MERCER_FLOAT64,
                         part->basis->points, &points));
    const Points *sides[] = {points, part->basis->points};
    TRY(backend->store(context, sides[by_columns], sides[!by_columns], 0, 0, k));
    TRY(host_multiply(context, -1, projection->explained, part->posterior->likelihood.u, 1,
                      projection->added));
    TRY(cholesky_substitute(context, factor, false, by_columns ? k : matrix_transposed(k)));
    return backend->copy(context, k, host);
}

static mercer_status project(mercer_context *context, Arena *arena, const Part *part, Matrix x,
                             bool by_columns, Projection *projection) {
    const Gp *gp = part->gp;
    *projection = (Projection){.explained.rows = x.rows, .added.rows = x.rows};
    if (!part->posterior)
        return MERCER_OK;
    Matrix t = part->posterior->likelihood.t, terms;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, t.columns, &projection->added));
    matrix_fill(projection->added, 0);
    if (part->trend || gp_has_weights(gp)) {
        TRY(gp_has_weights(gp)
                ? gp_weight_terms(context, arena, part, x, &terms)
                : gp_trend(context, arena, gp->mean, gp->expansion.centres, x, &terms));
        TRY(host_multiply(context, 1, terms, t, 0, projection->added));
    }
    return part->basis ? explain(context, arena, part, x, by_columns, projection) : MERCER_OK;
}

mercer_status gp_project(mercer_context *context, Arena *arena, const Part *part, Matrix x,
                         Projection *projection) {
    return project(context, arena, part, x, false, projection);
}

/* out = K(x, x), or its diagonal if `out` is one column. A precomputed kernel's program is applied
 * to the entries of `own`, as if they were similarities to training rows. */
static mercer_status prior_covariance(mercer_context *context, Arena *arena, const Part *part,
                                      Matrix x, Matrix own, Matrix out) {
    if (!part->basis) {
        matrix_fill(out, 0);
        return MERCER_OK;
    }
    const Program *program = part->basis->program;
    Basis basis;
    if (part->gp->expansion.precomputed) {
        TRY(basis_prepare(context, arena, program, (Matrix){.rows = own.columns}, MERCER_FLOAT64,
                          &basis));
        return basis_gram(context, &basis, &own, out);
    }
    TRY(basis_prepare(context, arena, program, x, MERCER_FLOAT64, &basis));
    return out.columns == 1 ? basis.backend->diagonal(context, basis.points, out)
                            : basis_gram(context, &basis, NULL, out);
}

/* Turns a column of prior variances into the posterior's. Rounding must not make one negative. */
static mercer_status update_variances(mercer_context *context, Arena *arena,
                                      const Projection *projection, double noise,
                                      Matrix variances) {
    const Backend *backend = backend_of(context);
    Matrix explained = projection->explained, added = projection->added, device;
    double *squares;
    ALLOCATE(context, arena, squares, variances.rows);
    if (explained.columns > 0) {
        TRY(backend->stage(context, arena, explained, &device));
        TRY(backend->copy(context, explained, device));
        TRY(backend->dense->column_squares(context, matrix_transposed(device), squares));
    }
    for (int64_t i = 0; i < variances.rows; i++) {
        double left = matrix_get(variances, i, 0) - squares[i];
        double variance = (left < 0 ? 0 : left) + noise;
        for (int64_t k = 0; k < added.columns; k++)
            variance += matrix_get(added, i, k) * matrix_get(added, i, k);
        matrix_set(variances, i, 0, variance);
    }
    return MERCER_OK;
}

static mercer_status block_variance(mercer_context *context, Arena *arena, const Part *part,
                                    Matrix x, Matrix out) {
    const Gp *gp = part->gp;
    Matrix variances;
    Projection projection;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, 1, &variances));
    TRY(prior_covariance(context, arena, part, x, part->similarities, variances));
    TRY(project(context, arena, part, x,
                x.rows >= LEAST_BLOCK_ROWS / 8 && !gp->expansion.precomputed, &projection));
    TRY(update_variances(context, arena, &projection, part->noise, variances));
    for (int64_t i = 0; i < out.rows; i++)
        for (int64_t j = 0; j < out.columns; j++)
            matrix_set(out, i, j, entries(variances)[i] * gp_scale(gp, j) * gp_scale(gp, j));
    return MERCER_OK;
}

mercer_status gp_variance(mercer_context *context, const Part *part, Matrix x, Matrix out) {
    if (part->gp->expansion.precomputed && !part->similarities.data)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "%s", NEEDS_OWN_SIMILARITIES);
    return gp_in_blocks(context, "finding error bars", block_variance, part, x, out);
}

mercer_status gp_predict_spread(mercer_context *context, const mercer_model *model, Matrix x,
                                const Spread *out) {
    const Gp *gp = model->predictor;
    Part part;
    TRY(gp_whole(context, gp, false, &part));
    TRY(gp_variance(context, &part, x, out->function_variance));
    for (int64_t j = 0; j < model->target_count; j++)
        matrix_fill(matrix_columns(out->noise_variance, j, 1),
                    (gp->noise + gp->mean_row_noise) * gp_scale(gp, j) * gp_scale(gp, j));
    return model->kind->predict(context, model, x, out->mean);
}

mercer_status gp_check_query(mercer_context *context, const mercer_model *model,
                             const mercer_gp_query *query, bool diagonal, const Gp **gp) {
    TRY(gp_of(context, model, gp));
    REQUIRE(context, query);
    TRY(model_check_columns(context, model, &query->x));
    if (!(*gp)->expansion.precomputed)
        return MERCER_OK;
    if (!query->own.data)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "%s", NEEDS_OWN_SIMILARITIES);
    int64_t m = query->x.rows;
    TRY(matrix_check_input(context, "own", &query->own));
    return matrix_check_output(context, "own", &query->own, m,
                               diagonal && query->own.columns == 1 ? 1 : m);
}

static mercer_status query_variance(mercer_context *context, Arena *arena,
                                    const mercer_model *model, mercer_gp_query query, Matrix out) {
    Part part;
    TRY(model_accept_input(context, arena, model, &query.x, &query.x));
    TRY(gp_whole(context, model->predictor, query.prior, &part));
    part.noise = query.noisy ? part.gp->noise : 0;
    if (part.gp->expansion.precomputed)
        part.similarities = query.own.columns > 1 ? matrix_diagonal(query.own) : query.own;
    return gp_variance(context, &part, query.x, out);
}

mercer_status mercer_gp_variance(mercer_context *context, const mercer_model *model,
                                 const mercer_gp_query *query, const mercer_matrix *out) {
    const Gp *gp;
    TRY(gp_check_query(context, model, query, true, &gp));
    TRY(matrix_check_output(context, "out", out, query->x.rows, model->target_count));
    if (out->rows == 0)
        return MERCER_OK;
    Arena arena = {0};
    return arena_finish(&arena, query_variance(context, &arena, model, *query, *out));
}

/* c -= a a' below the diagonal, in strips, so that the job can be cancelled. */
static mercer_status subtract_outer(mercer_context *context, Arena *arena, Matrix host_a,
                                    Matrix host_c) {
    const Backend *backend = backend_of(context);
    Matrix a, c;
    TRY(backend_import(context, arena, backend, host_a, MERCER_FLOAT64, &a));
    TRY(backend_import(context, arena, backend, host_c, MERCER_FLOAT64, &c));
    for (int64_t first = 0; first < c.rows; first += PANEL_WIDTH) {
        int64_t rows = c.rows - first;
        TRY(backend->dense->subtract_outer(
            context, matrix_rows(a, first, rows),
            matrix_block(c, first, first, rows, min_int64(PANEL_WIDTH, rows))));
        TRY(progress_report(context, (double)first / (double)c.rows));
    }
    return backend->copy(context, c, host_c);
}

mercer_status gp_allocate_square(mercer_context *context, Arena *arena, int64_t size,
                                 Matrix *square) {
    TRY(mercer_context_check_memory(context, sizeof(double) * (double)size * (double)size,
                                    "the covariance matrix"));
    return matrix_allocate(context, arena, MERCER_FLOAT64, size, size, square);
}

static mercer_status covariance(mercer_context *context, Arena *arena, const Gp *gp,
                                const mercer_gp_query *query, Matrix out,
                                const Matrix *prior_variances) {
    Matrix x = query->x, variances;
    Part part;
    Projection projection;
    TRY(gp_whole(context, gp, query->prior, &part));
    TRY(expansion_view(context, arena, &gp->expansion, &x));
    TRY(progress_begin(context, "finding the covariance"));
    TRY(progress_span(context, 0, 0));
    TRY(prior_covariance(context, arena, &part, x, query->own, out));
    TRY(matrix_duplicate(context, arena, matrix_diagonal(out), &variances));
    if (prior_variances)
        matrix_copy(variances, *prior_variances);

    TRY(gp_project(context, arena, &part, x, &projection));
    TRY(progress_span(context, 0.5, 1));
    if (projection.explained.columns > 0)
        TRY(subtract_outer(context, arena, projection.explained, out));
    TRY(host_multiply(context, 1, projection.added, matrix_transposed(projection.added), 1, out));
    TRY(update_variances(context, arena, &projection, query->noisy ? gp->noise : 0, variances));
    matrix_copy(variances, matrix_diagonal(out));
    matrix_mirror_lower(out);
    TRY(check_finite(context, out));
    return progress_end(context);
}

mercer_status gp_covariance(mercer_context *context, const Gp *gp, const mercer_gp_query *query,
                            Matrix out, const Matrix *prior_variances) {
    Arena arena = {0};
    return arena_finish(&arena, covariance(context, &arena, gp, query, out, prior_variances));
}

static mercer_status scaled_covariances(mercer_context *context, Arena *arena,
                                        const mercer_model *model, mercer_gp_query query,
                                        Matrix out) {
    const Gp *gp = model->predictor;
    TRY(model_accept_input(context, arena, model, &query.x, &query.x));
    int64_t m = out.rows, t = gp->target_scales.columns;
    Matrix unit = out;
    if (t > 1 || out.precision != MERCER_FLOAT64 || out.column_stride != 1 || out.row_stride != m)
        TRY(gp_allocate_square(context, arena, m, &unit));
    TRY(gp_covariance(context, gp, &query, unit, NULL));
    for (int64_t i = 0; i < m; i++)
        for (int64_t k = 0; k < m; k++)
            for (int64_t j = 0; j < t; j++)
                matrix_set(out, i, k * t + j,
                           entries(unit)[i * m + k] * gp_scale(gp, j) * gp_scale(gp, j));
    return check_finite(context, out);
}

mercer_status mercer_gp_covariance(mercer_context *context, const mercer_model *model,
                                   const mercer_gp_query *query, const mercer_matrix *out) {
    const Gp *gp;
    TRY(gp_check_query(context, model, query, false, &gp));
    int64_t m = query->x.rows;
    TRY(matrix_check_output(context, "out", out, m, m * model->target_count));
    Arena arena = {0};
    return m == 0 ? MERCER_OK
                  : arena_finish(&arena, scaled_covariances(context, &arena, model, *query, *out));
}
