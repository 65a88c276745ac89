/* A Gaussian process's means, from the exact factor or, where that can wait, by refinement. */
#include "gram/operator.h"
#include "gram/verdict.h"
#include "model/gp/gp.h"
#include "solve/columns.h"
#include "solve/regularised.h"

#include <math.h>

static mercer_status record_means(mercer_context *context, mercer_model *model, const Gp *gp,
                                  Means means) {
    const OpenExpansion *e = &gp->expansion;
    int64_t t = model->target_count, row, column;
    for (int64_t j = 0; j < t; j++) {
        double scale = gp_scale(gp, j);
        double constant = gp->mean == MERCER_MEAN_ZERO ? 0 : matrix_get(means.beta, 0, j);
        matrix_set(e->intercepts, 0, j, gp->merged.offsets[j] + scale * constant);
        for (int64_t k = 0; k < e->slopes.rows; k++)
            matrix_set(e->slopes, k, j, scale * matrix_get(means.beta, 1 + k, j));
    }
    matrix_copy(means.alpha, e->coefficients);
    scale_columns(e->coefficients, gp->target_scales.data);
    matrix_scatter(e->coefficients, e->rows, select_all(t),
                   *state_find_array(&model->state, "coefficients"));
    if (matrix_find_nonfinite(e->coefficients, &row, &column) ||
        matrix_find_nonfinite(e->intercepts, &row, &column) ||
        matrix_find_nonfinite(e->slopes, &row, &column))
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the solution overflows");
    return MERCER_OK;
}

static mercer_status record_report(mercer_context *context, mercer_model *model, const Gp *gp,
                                   const char *solver) {
    State *state = &model->state;
    const Posterior *posterior = gp->posterior;
    bool ready = posterior->state == POSTERIOR_READY;
    TRY(state_set(context, state, "distinct_rows", json_integer(gp->expansion.rows.count)));
    TRY(state_set(context, state, "solver", json_string(solver)));
    TRY(state_set(context, state, "jitter", json_real(posterior->jitter)));
    TRY(state_set(context, state, "log_evidence",
                  ready ? number_or_null(gp_log_evidence(gp, posterior)) : json_null()));
    if (posterior->jitter > 0)
        TRY(model_add_note(
            context, model,
            "The covariance is singular to within rounding, so the least jitter that "
            "mends it was added to the noise: see 'jitter' in the report."));
    if (gp->merged.contradictory)
        TRY(model_add_note(
            context, model,
            "Equal rows have different targets but no noise: each such set is fitted "
            "at its mean."));
    if (ready && gp_trend_rank(gp, posterior) < gp->merged.trend.columns)
        TRY(model_add_note(
            context, model,
            "The data cannot tell all slopes of the linear mean apart: a column that "
            "is constant or depends on earlier ones has none."));
    return MERCER_OK;
}

mercer_status gp_record_solution(mercer_context *context, mercer_model *model, const Gp *gp,
                                 Means means, const char *solver) {
    TRY(record_means(context, model, gp, means));
    return record_report(context, model, gp, solver);
}

mercer_status gp_adopt_posterior(mercer_context *context, mercer_model *model, Gp *gp) {
    const Likelihood *likelihood = &gp->posterior->likelihood;
    gp->posterior->state = POSTERIOR_READY;
    return gp_record_solution(context, model, gp, (Means){likelihood->alpha, likelihood->beta},
                              "float64 Cholesky");
}

mercer_status gp_fit_scales(mercer_context *context, mercer_model *model, Gp *gp, Matrix alpha) {
    const Merged *merged = &gp->merged;
    double freedom = (double)(merged->measurements - merged->trend.columns);
    for (int64_t j = 0; j < merged->y.columns && freedom > 0; j++) {
        double squares = merged->scatter[j];
        for (int64_t i = 0; i < merged->y.rows; i++)
            squares += matrix_get(merged->y, i, j) * matrix_get(alpha, i, j);
        double factor = sqrt(fmax(squares / freedom, DBL_EPSILON * DBL_EPSILON));
        matrix_set(gp->target_scales, 0, j, factor * gp_scale(gp, j));
    }
    return gp_merge(context, &model->state.arena, gp);
}

static mercer_status solve_exactly(mercer_context *context, mercer_model *model, Gp *gp,
                                   const Operator *k, bool fit_scales) {
    TRY(gp_factor(context, k, gp->merged.noise, gp->posterior));
    TRY(gp_condition(context, gp, gp->posterior));
    if (fit_scales) {
        TRY(gp_fit_scales(context, model, gp, gp->posterior->likelihood.alpha));
        TRY(gp_condition(context, gp, gp->posterior));
    }
    return gp_adopt_posterior(context, model, gp);
}

static mercer_status solve_refined(mercer_context *context, Arena *arena, mercer_model *model,
                                   Gp *gp, const Operator *k, bool fit_scales, bool *solved) {
    Means means;
    TRY(gp_refine_means(context, arena, gp, k, &means, solved));
    if (!*solved)
        return MERCER_OK;
    TRY(record_means(context, model, gp, means));
    if (fit_scales)
        TRY(gp_fit_scales(context, model, gp, means.alpha));
    return record_report(context, model, gp, "float32 Cholesky, refined");
}

mercer_status gp_require_definite(mercer_context *context, const Program *program, Matrix x) {
    bool indefinite = false;
    if (!program->known_mercer)
        TRY(gram_indefinite(context, program, x, &indefinite));
    if (indefinite)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "the kernel is not positive definite on this data: K is indefinite, so it "
                    "cannot be a Gaussian process's covariance");
    return MERCER_OK;
}

static mercer_status solve(mercer_context *context, Arena *arena, mercer_model *model, Gp *gp,
                           Matrix rows, bool fit_scales) {
    const Program *program = &gp->expansion.program;
    bool solved = false;
    if (gp_suits_weights(model, gp))
        TRY(gp_solve_weights(context, model, gp, fit_scales, &solved));
    if (solved)
        return MERCER_OK;
    TRY(regularised_check_memory(context, rows.rows, model->target_count));
    TRY(gp_require_definite(context, program, rows));
    Operator k;
    TRY(gram_operator(context, arena, program, rows, &k));
    if (!gp_keeps_factor(gp) && !gp->factor_now)
        TRY(solve_refined(context, arena, model, gp, &k, fit_scales, &solved));
    return solved ? MERCER_OK : solve_exactly(context, model, gp, &k, fit_scales);
}

mercer_status gp_solve(mercer_context *context, mercer_model *model, Gp *gp, Matrix rows,
                       bool fit_scales) {
    Arena arena = {0};
    return arena_finish(&arena, solve(context, &arena, model, gp, rows, fit_scales));
}
