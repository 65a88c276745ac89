/* What can be asked about a linear model's weights. */
#include "base/student.h"
#include "model/linear/linear.h"

static mercer_status require_linear(mercer_context *context, const mercer_model *model) {
    REQUIRE(context, model);
    if (model->kind->open != RIDGE_KIND.open)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "a model of kind '%s' is not a linear model",
                    model->kind->name);
    return MERCER_OK;
}

static mercer_status covariance(mercer_context *context, Arena *arena, const LinearModel *linear,
                                int64_t target, Matrix out) {
    double noise = entries(linear->noises)[target], lambda = entries(linear->lambdas)[target];
    Matrix shrunk, c;
    TRY(matrix_duplicate(context, arena, linear->factor, &shrunk));
    scale_columns(shrunk, entry(linear->shrinkage, target, 0));
    TRY(zeros(context, arena, out.rows, out.rows, &c));
    TRY(add_product(context, noise, shrunk, matrix_transposed(linear->factor), c));
    if (linear->row_space.data && lambda > 0) {
        Matrix inner = later_rows(later_columns(c));
        TRY(add_product(context, -noise / lambda, linear->row_space,
                        matrix_transposed(linear->row_space), inner));
        for (int64_t k = 0; k < inner.rows; k++)
            *entry(inner, k, k) += noise / lambda;
    }
    TRY(linear_basis_to_own_units(context, &linear->basis, linear->centre.data, c));
    TRY(linear_basis_to_own_units(context, &linear->basis, linear->centre.data,
                                  matrix_transposed(c)));
    matrix_mirror_lower(c);
    matrix_copy(c, out);
    return MERCER_OK;
}

mercer_status mercer_linear_covariance(mercer_context *context, const mercer_model *model,
                                       int64_t target, const mercer_matrix *out) {
    TRY(require_linear(context, model));
    TRY(model_require_error_bars(context, model));
    const LinearModel *linear = linear_of(model);
    TRY(matrix_check_output(context, "out", out, linear->theta.rows, linear->theta.rows));
    if (target < 0 || target >= model->target_count)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "target is %" PRId64 ", but the model has %" PRId64 " (counting from 0)",
                    target, model->target_count);
    Arena arena = {0};
    return arena_finish(&arena, covariance(context, &arena, linear, target, *out));
}

mercer_status mercer_linear_intervals(mercer_context *context, const mercer_model *model,
                                      double level, const mercer_matrix *lower,
                                      const mercer_matrix *upper) {
    Matrix errors, weights, intercepts;
    TRY(require_linear(context, model));
    TRY(model_require_error_bars(context, model));
    TRY(check_interval_level(context, level));
    TRY(mercer_model_array(context, model, "standard_errors", &errors));
    TRY(mercer_model_array(context, model, "weights", &weights));
    TRY(mercer_model_array(context, model, "intercepts", &intercepts));
    TRY(matrix_check_output(context, "lower", lower, errors.rows, errors.columns));
    TRY(matrix_check_output(context, "upper", upper, errors.rows, errors.columns));
    double reach = student_half_width(level, model->degrees_of_freedom);
    for (int64_t i = 0; i < errors.rows; i++) {
        for (int64_t j = 0; j < errors.columns; j++) {
            double value = i == 0 ? *entry(intercepts, 0, j) : *entry(weights, i - 1, j);
            matrix_set(*lower, i, j, value - reach * *entry(errors, i, j));
            matrix_set(*upper, i, j, value + reach * *entry(errors, i, j));
        }
    }
    return MERCER_OK;
}

/* A factor inverts the features, so its own largest singular values are the reciprocals of theirs.
 */
static mercer_status invert_singular_values(mercer_context *context, Arena *arena, Matrix factor,
                                            double rank, Matrix out) {
    double *values;
    int64_t count = min_int64(min_int64(factor.rows, factor.columns), out.columns);
    count = (int64_t)fmax(0, fmin((double)count, rank));
    ALLOCATE(context, arena, values, factor.columns);
    TRY(matrix_duplicate(context, arena, factor, &factor));
    TRY(host_singular_values(context, matrix_transposed(factor), values, (Matrix){0}));
    matrix_fill(out, 0);
    for (int64_t k = 0; k < count; k++)
        matrix_set(out, 0, k, 1 / values[count - 1 - k]);
    return MERCER_OK;
}

mercer_status mercer_linear_singular_values(mercer_context *context, const mercer_model *model,
                                            const mercer_matrix *out) {
    TRY(require_linear(context, model));
    const LinearModel *linear = linear_of(model);
    const Matrix *dual = state_find_array(&model->state, "dual_factor");
    if (model->kind != &LEAST_SQUARES_KIND || !(dual || linear->factor.data))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "singular values need unconstrained least squares with the option error_bars");
    double count = fmin(mercer_model_number(model, "rows"), (double)linear->centre.columns);
    TRY(matrix_check_output(context, "out", out, 1, (int64_t)count));
    Arena arena = {0};
    return arena_finish(&arena, invert_singular_values(context, &arena,
                                                       dual ? *dual : later_rows(linear->factor),
                                                       mercer_model_number(model, "rank"), *out));
}
