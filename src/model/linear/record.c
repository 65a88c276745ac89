/* Writes a least-squares estimate to a model's state. */
#include "model/linear/linear.h"

/* Above this relative error, rounding has cost the weights more digits than a user would expect. */
static const double ACCURATE_WEIGHTS = 1e-6;

mercer_status linear_begin(mercer_context *context, const ModelKind *kind,
                           const mercer_dataset *data, mercer_model **model) {
    TRY(dataset_check_encoded(context, data));
    TRY(model_begin(context, kind, data, model));
    LinearModel *linear;
    ALLOCATE(context, &(*model)->state.arena, linear, 1);
    (*model)->predictor = linear;
    return MERCER_OK;
}

mercer_status lambdas_per_target(mercer_context *context, Arena *arena, double lambda,
                                 const double *list, int64_t targets, const double **lambdas) {
    double *each = NULL;
    if (list || !isnan(lambda))
        ALLOCATE(context, arena, each, targets);
    for (int64_t j = 0; each && j < targets; j++) {
        each[j] = list ? list[j] : lambda;
        if (!(each[j] >= 0 && isfinite(each[j])))
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "the lambda of target %" PRId64 " is %g, but must be finite and 0 or more",
                        j, each[j]);
    }
    *lambdas = each;
    return MERCER_OK;
}

/* Does nothing for a matrix without data. */
static mercer_status keep(mercer_context *context, mercer_model *model, const char *name,
                          Matrix values) {
    if (!values.data)
        return MERCER_OK;
    int64_t row, column;
    if (matrix_find_nonfinite(values, &row, &column))
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the model's %s overflow: rescale the data",
                    name);
    Matrix kept;
    TRY(state_add_array(context, &model->state, name, values.rows, values.columns, &kept));
    matrix_copy(values, kept);
    return MERCER_OK;
}

mercer_status report_per_target(mercer_context *context, mercer_model *model, const char *key,
                                const double *values) {
    bool equal = true;
    for (int64_t j = 0; j < model->target_count; j++) {
        if (!isfinite(values[j]))
            return FAIL(context, MERCER_NUMERICAL_ERROR, "%s overflows: rescale the data", key);
        equal &= values[j] == values[0];
    }
    json_t *entry = equal ? json_real(values[0]) : json_array();
    TRY(state_set(context, &model->state, key, entry));
    for (int64_t j = 0; !equal && j < model->target_count; j++)
        if (json_array_append_new(entry, json_real(values[j])) != 0)
            return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    return MERCER_OK;
}

mercer_status linear_record_solution(mercer_context *context, mercer_model *model,
                                     const Estimate *estimate) {
    State *state = &model->state;
    TRY(keep(context, model, "theta", estimate->theta));
    TRY(keep(context, model, "feature_means",
             mercer_matrix_float64(estimate->centre, 1, estimate->theta.rows - 1)));
    TRY(state_set(context, state, "form", json_string(estimate->dual ? "dual" : "primal")));
    TRY(state_set(context, state, "solver", json_string(estimate->method)));
    TRY(state_set(context, state, "steps", json_integer(estimate->steps)));
    if (estimate->condition > 0) {
        TRY(state_set(context, state, "rank", json_integer(estimate->rank)));
        TRY(state_set(context, state, "condition", json_real(fmin(estimate->condition, DBL_MAX))));
    }
    if (estimate->error > ACCURATE_WEIGHTS)
        return model_add_note(context, model,
                              "The features are so nearly dependent that the weights are right to "
                              "only about 1 part in %.0f.",
                              1 / estimate->error);
    return MERCER_OK;
}

static mercer_status record_weights(mercer_context *context, Arena *arena, mercer_model *model,
                                    const Estimate *estimate) {
    Matrix own, lambdas;
    TRY(matrix_duplicate(context, arena, estimate->theta, &own));
    TRY(state_add_array(context, &model->state, "lambdas", 1, own.columns, &lambdas));
    for (int64_t j = 0; j < own.columns; j++) {
        *entry(own, 0, j) = estimate->targets[j].intercept;
        entries(lambdas)[j] = estimate->targets[j].lambda;
    }
    if (model->kind != &LEAST_SQUARES_KIND)
        TRY(report_per_target(context, model, "lambda", lambdas.data));
    TRY(linear_basis_to_own_units(context, &linear_of(model)->basis, NULL, own));
    TRY(keep(context, model, "weights", later_rows(own)));
    return keep(context, model, "intercepts", matrix_rows(own, 0, 1));
}

static mercer_status record_errors(mercer_context *context, Arena *arena, mercer_model *model,
                                   const Estimate *estimate, const double *noises) {
    TRY(keep(context, model, "noises", mercer_matrix_float64(noises, 1, model->target_count)));
    if (estimate->row_space.data)
        return keep(context, model, "row_space", estimate->row_space);
    Matrix own, errors;
    TRY(matrix_duplicate(context, arena, estimate->factor, &own));
    TRY(linear_basis_to_own_units(context, &linear_of(model)->basis, estimate->centre, own));
    for (int64_t i = 0; i < own.rows * own.columns; i++)
        entries(own)[i] *= entries(own)[i];
    TRY(product(context, arena, own, matrix_transposed(estimate->shrinkage), &errors));
    scale_columns(errors, noises);
    for (int64_t i = 0; i < errors.rows * errors.columns; i++)
        entries(errors)[i] = sqrt(entries(errors)[i]);
    return keep(context, model, "standard_errors", errors);
}

mercer_status linear_record(mercer_context *context, Arena *arena, mercer_model *model,
                            const Estimate *estimate, const double *noises, bool keep_factor) {
    const LinearBasis *basis = &linear_of(model)->basis;
    TRY(keep(context, model, "means", basis->means));
    TRY(keep(context, model, "deviations", basis->deviations));
    TRY(linear_record_solution(context, model, estimate));
    TRY(record_weights(context, arena, model, estimate));
    TRY(keep(context, model, "coefficients", estimate->alpha));
    if (keep_factor) {
        TRY(keep(context, model, "factor", estimate->factor));
        TRY(keep(context, model, "shrinkage", estimate->shrinkage));
        TRY(keep(context, model, "dual_factor", estimate->dual_factor));
    }
    if (noises)
        TRY(record_errors(context, arena, model, estimate, noises));
    if (estimate->deficient)
        return model_add_note(context, model,
                              "The features are linearly dependent (rank %" PRId64 " of %" PRId64
                              "), so the weights are the answer of least norm.",
                              estimate->rank, basis->map.dimension);
    return MERCER_OK;
}
