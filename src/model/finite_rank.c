#include "model/finite_rank.h"

#include "model/linear/linear.h"

enum {
    FEATURES_PER_ROW = 4,
    CHEAP_ENTRIES = 1 << 20,
    RESCUE_ENTRIES = 1 << 26
};

typedef struct BothForms {
    OpenExpansion dual;
    LinearModel primal;
} BothForms;

bool finite_rank_suits(const mercer_model *model, const Expansion *expansion, bool rescue) {
    if (!expansion->program->known_mercer || !kernel_has_finite_rank(model->kernel))
        return false;
    int64_t rows = expansion->points.rows,
            count = exact_dimension(model->kernel, model->column_count);
    if (rescue)
        return count <= RESCUE_ENTRIES / rows;
    bool like_columns =
        count <= 2 * (model->column_count + 1) && !matrix_is_sparse(expansion->points);
    return count <= rows || like_columns ||
           count <= min_int64(FEATURES_PER_ROW * rows, CHEAP_ENTRIES / rows);
}

mercer_status finite_rank_fit(mercer_context *context, Arena *arena, mercer_model *model,
                              const mercer_dataset *data, const Expansion *expansion,
                              const mercer_kernel_ridge_options *options) {
    LinearBasis basis = {0};
    TRY(feature_map_exact(context, arena, model->kernel, model->column_count, &basis.map));
    LeastSquares problem = {linear_basis_design(&basis, expansion->points), data->y, data->weights,
                            options->intercept, .wants_alpha = true};
    TRY(lambdas_per_target(context, arena, options->lambda, options->target_lambdas,
                           data->y.columns, &problem.lambdas));
    Estimate estimate;
    TRY(least_squares_solve(context, arena, &problem, &estimate));

    Matrix weights;
    TRY(state_add_array(context, &model->state, "weights", basis.map.dimension, data->y.columns,
                        &weights));
    matrix_copy(later_rows(estimate.theta), weights);
    matrix_copy(estimate.alpha, expansion->coefficients);
    bool penalised = true;
    for (int64_t j = 0; j < data->y.columns; j++) {
        *entry(expansion->intercepts, 0, j) = estimate.targets[j].intercept;
        penalised &= problem.lambdas[j] > 0;
    }
    TRY(linear_record_solution(context, model, &estimate));
    TRY(state_set(context, &model->state, "residual",
                  json_real(fmax(estimate.error, DBL_EPSILON))));
    if (penalised ? estimate.deficient : estimate.rank + options->intercept < data->y.rows)
        return model_add_note(context, model,
                              "K + lambda I is singular to within rounding (rank %" PRId64
                              " of %" PRId64
                              "): the fit is the least-squares answer of least norm.",
                              estimate.rank + options->intercept, data->y.rows);
    return MERCER_OK;
}

mercer_status finite_rank_open(mercer_context *context, mercer_model *model,
                               mercer_scaling scaling) {
    BothForms *both;
    ALLOCATE(context, &model->state.arena, both, 1);
    model->predictor = both;
    TRY(expansion_read(context, model, scaling, NULL, &both->dual));
    if (!state_find_array(&model->state, "theta"))
        return MERCER_OK;
    LinearBasis *basis = &both->primal.basis;
    basis->means = both->dual.means;
    basis->deviations = both->dual.deviations;
    TRY(feature_map_exact(context, &model->state.arena, model->kernel, model->column_count,
                          &basis->map));
    return linear_open_solution(context, model, &both->primal);
}

mercer_status finite_rank_predict(mercer_context *context, const mercer_model *model, Matrix x,
                                  Matrix out) {
    const LinearModel *primal = &((const BothForms *)model->predictor)->primal;
    return primal->theta.data ? linear_predict(context, primal, x, out)
                              : expansion_predict(context, model, x, out);
}

/* Derivatives come from alpha, so it must have digits enough to agree with w. */
static mercer_status check_agreement(mercer_context *context, Arena *arena,
                                     const mercer_model *model, Matrix x) {
    const LinearModel *primal = &((const BothForms *)model->predictor)->primal;
    Matrix exact, expanded;
    TRY(zeros(context, arena, x.rows, model->target_count, &exact));
    TRY(zeros(context, arena, x.rows, model->target_count, &expanded));
    TRY(linear_predict(context, primal, x, exact));
    TRY(expansion_predict(context, model, x, expanded));
    double scale = fmax(matrix_largest(exact), matrix_largest(matrix_rows(primal->theta, 0, 1)));
    for (int64_t i = 0; i < x.rows * model->target_count; i++)
        if (fabs(entries(exact)[i] - entries(expanded)[i]) > 1e-7 * scale + DBL_EPSILON)
            return FAIL(context, MERCER_NUMERICAL_ERROR,
                        "K is too ill-conditioned for derivatives: standardise the columns");
    return MERCER_OK;
}

mercer_status finite_rank_gradient(mercer_context *context, const mercer_model *model, Matrix x,
                                   Matrix out) {
    Arena arena = {0};
    if (((const BothForms *)model->predictor)->primal.theta.data)
        TRY(arena_finish(&arena, check_agreement(context, &arena, model, x)));
    return expansion_gradient(context, model, x, out);
}
