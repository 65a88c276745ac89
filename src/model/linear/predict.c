/* Opens a linear model, and evaluates it. */
#include "model/linear/linear.h"

#include <string.h>

enum {
    SPREAD_ENTRIES = 1 << 20 /* of the features that error bars are computed for at once */
};

mercer_status linear_open_solution(mercer_context *context, mercer_model *model,
                                   LinearModel *linear) {
    int64_t width = linear->basis.map.dimension;
    model->map = &linear->basis.map;
    Matrix weights;
    TRY(state_require_array(context, &model->state, "feature_means", 1, width, &linear->centre));
    TRY(state_require_array(context, &model->state, "weights", width, model->target_count,
                            &weights));
    return state_require_array(context, &model->state, "theta", 1 + width, model->target_count,
                               &linear->theta);
}

static mercer_status open_optional(mercer_context *context, const State *state, const char *name,
                                   int64_t rows, int64_t columns, Matrix *values) {
    return state_find_array(state, name)
               ? state_require_array(context, state, name, rows, columns, values)
               : MERCER_OK;
}

static mercer_status open_linear(mercer_context *context, mercer_model *model) {
    State *state = &model->state;
    LinearModel *linear = linear_of(model);
    if (!linear) { /* a fit has made the basis already */
        ALLOCATE(context, &state->arena, linear, 1);
        model->predictor = linear;
        TRY(linear_basis_open(context, model, &linear->basis));
    }
    TRY(linear_open_solution(context, model, linear));
    int64_t size = linear->theta.rows, targets = model->target_count;
    Matrix checked;
    TRY(state_require_array(context, state, "intercepts", 1, targets, &checked));
    TRY(state_require_array(context, state, "lambdas", 1, targets, &linear->lambdas));
    TRY(open_optional(context, state, "standard_errors", size, targets, &checked));
    TRY(open_optional(context, state, "dual_factor", ANY_SIZE, ANY_SIZE, &checked));
    TRY(open_optional(context, state, "factor", size, ANY_SIZE, &linear->factor));
    TRY(open_optional(context, state, "row_space", size - 1, ANY_SIZE, &linear->row_space));
    TRY(open_optional(context, state, "noises", 1, targets, &linear->noises));
    if (!linear->noises.data) {
        const char *solver = json_string_value(json_object_get(state->metadata, "solver"));
        bool iterative = solver && strcmp(solver, ITERATIVE_METHOD) == 0;
        bool asked = !json_is_false(json_object_get(state->metadata, "error-bars"));
        model->why_no_error_bars = iterative ? "its sparse rows are too wide to factor"
                                   : json_is_true(json_object_get(state->metadata, "positive"))
                                       ? "its weights are constrained"
                                   : asked
                                       ? "it leaves no degree of freedom for estimating the noise"
                                       : "it was fitted without the option error_bars";
        return MERCER_OK;
    }
    double freedom = mercer_model_number(model, "degrees_of_freedom");
    if (!linear->factor.data || freedom < 0.5)
        return FAIL(context, MERCER_BAD_FILE, "the model's error bars are incomplete");
    if (!isnan(freedom))
        model->degrees_of_freedom = freedom;
    return state_require_array(context, state, "shrinkage", targets, linear->factor.columns,
                               &linear->shrinkage);
}

mercer_status linear_predict(mercer_context *context, const LinearModel *linear, Matrix x,
                             Matrix out) {
    Design design = linear_basis_design(&linear->basis, x);
    TRY(design_multiply(context, &design, linear->centre.data, linear->theta, out));
    return model_check_predictions(context, out);
}

static mercer_status predict(mercer_context *context, const mercer_model *model, Matrix x,
                             Matrix out) {
    return linear_predict(context, linear_of(model), x, out);
}

/* Adds the prior's variance in the directions that no training row had. */
static mercer_status add_unseen(mercer_context *context, Arena *arena, const LinearModel *linear,
                                Matrix features, Matrix variances) {
    Matrix rest, along;
    TRY(matrix_duplicate(context, arena, features, &rest));
    for (int64_t i = 0; i < rest.rows; i++)
        for (int64_t k = 0; k < rest.columns; k++)
            *entry(rest, i, k) -= entries(linear->centre)[k];
    TRY(product(context, arena, rest, linear->row_space, &along));
    TRY(add_product(context, -1, along, matrix_transposed(linear->row_space), rest));
    for (int64_t i = 0; i < rest.rows; i++) {
        double squares = sum_of_squares(matrix_rows(rest, i, 1));
        for (int64_t j = 0; j < variances.columns; j++)
            if (entries(linear->lambdas)[j] > 0)
                *entry(variances, i, j) += squares / entries(linear->lambdas)[j];
    }
    return MERCER_OK;
}

typedef struct SpreadJob {
    const LinearModel *linear;
    const Spread *out;
} SpreadJob;

static mercer_status spread_block(mercer_context *context, Arena *arena, const SpreadJob *job,
                                  const Rows *rows, int64_t first) {
    const LinearModel *linear = job->linear;
    int64_t count = rows->x.rows;
    Matrix along, variances = matrix_rows(job->out->function_variance, first, count);
    TRY(rows_multiply(context, rows, linear->theta, matrix_rows(job->out->mean, first, count)));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, count, linear->factor.columns, &along));
    TRY(rows_multiply(context, rows, linear->factor, along));
    for (int64_t i = 0; i < along.rows * along.columns; i++)
        entries(along)[i] *= entries(along)[i];
    matrix_fill(variances, 0);
    TRY(add_product(context, 1, along, matrix_transposed(linear->shrinkage), variances));
    if (linear->row_space.data)
        TRY(add_unseen(context, arena, linear, rows->x, variances));
    scale_columns(variances, linear->noises.data);
    return MERCER_OK;
}

static mercer_status spread_chunk(mercer_context *context, const Rows *chunk, int64_t first,
                                  void *job) {
    int64_t height = max_int64(64, SPREAD_ENTRIES / chunk->x.columns);
    for (int64_t i = 0; i < chunk->x.rows; i += height) {
        Rows rows = *chunk;
        rows.x = matrix_rows(chunk->x, i, min_int64(height, chunk->x.rows - i));
        Arena arena = {0};
        TRY(arena_finish(&arena, spread_block(context, &arena, job, &rows, first + i)));
        TRY(progress_report(context, (double)i / (double)chunk->x.rows));
    }
    return MERCER_OK;
}

static mercer_status predict_spread(mercer_context *context, const mercer_model *model, Matrix x,
                                    const Spread *out) {
    const LinearModel *linear = linear_of(model);
    Matrix noises = {linear->noises.data, x.rows, model->target_count, 0, 1, MERCER_FLOAT64};
    matrix_copy(noises, out->noise_variance);
    Design design = linear_basis_design(&linear->basis, x);
    return design_pass(context, "predicting", &design,
                       (Rows){.x_centre = linear->centre.data, .intercept = true}, spread_chunk,
                       &(SpreadJob){linear, out});
}

static mercer_status refuse_callback(mercer_context *context, Arena *arena,
                                     const mercer_model *model, bool filled, State *copy) {
    (void)arena, (void)filled, (void)copy;
    if (linear_of(model)->basis.given.callback)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "the model cannot be saved, because its basis is a callback");
    return MERCER_OK;
}

#define LINEAR_KIND(kind_name)                                                                     \
    {                                                                                              \
        .name = (kind_name), .open = open_linear, .predict = predict,                              \
        .predict_spread = predict_spread, .hold_out = linear_hold_out, .complete = refuse_callback \
    }

const ModelKind LEAST_SQUARES_KIND = LINEAR_KIND("ols"), RIDGE_KIND = LINEAR_KIND("ridge"),
                BAYES_KIND = LINEAR_KIND("bayes");
