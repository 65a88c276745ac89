/* Fitting a Gaussian process: its options, its tuning, and the record of its data. */
#include "model/gp/gp.h"
#include "base/sparse.h"

#include "base/options.h"
#include "gram/symmetry.h"
#include "kernel/columns.h"
#include "model/rows.h"

#include <limits.h>
#include <math.h>

typedef mercer_gp_options Options;

static const Options DEFAULTS = {
    .size = sizeof(Options), .noise = NAN, .intercept = true, .tune = true, .tuning_rows = NAN};

static const char *const MEAN_NAMES[] = {"constant", "zero", "linear", NULL};

/* A model records the last three. */
static const mercer_option OPTION_TABLE[] = {
    {"intercept", "fit a mean function", MERCER_OPTION_FLAG, offsetof(Options, intercept), 0, NULL},
    {"tune", "tune the kernel's free parameters and amplitudes", MERCER_OPTION_FLAG,
     offsetof(Options, tune), 0, NULL},
    {"restarts", "how many random starts the tuner adds (default: 0)", MERCER_OPTION_NUMBER,
     offsetof(Options, restarts), 0, NULL},
    {"tuning-rows", "the most rows to tune on (default: 3000)", MERCER_OPTION_NUMBER,
     offsetof(Options, tuning_rows), 2, NULL},
    {"noise", "the variance of a measurement's error (default: auto, which fits it)",
     MERCER_OPTION_NUMBER, offsetof(Options, noise), 0, NULL},
    {"mean", "the mean function", MERCER_OPTION_CHOICE, offsetof(Options, mean), 0, MEAN_NAMES},
    {"scale", "how columns are scaled", MERCER_OPTION_CHOICE, offsetof(Options, scale), 0,
     SCALING_NAMES},
    {0}};

const mercer_option *const GP_RECORDED_OPTIONS = OPTION_TABLE + 4;

void mercer_gp_options_init(Options *options, size_t size) {
    options_initialise(options, size, &DEFAULTS);
}

const mercer_option *mercer_gp_option_table(void) {
    return OPTION_TABLE;
}

typedef struct Fit {
    mercer_model *model;
    const mercer_dataset *data;
    Options options;
    bool precomputed, fit_scales, factor_now;
    KernelData seen;
    Matrix centres, target_means, target_scales, groups;
} Fit;

static mercer_status settle_options(mercer_context *context, Fit *fit) {
    Options *options = &fit->options;
    if (options->mean == MERCER_MEAN_LINEAR && (!options->intercept || fit->precomputed))
        return FAIL(context, MERCER_INVALID_ARGUMENT, "mean is 'linear', but %s",
                    fit->precomputed ? "a precomputed kernel has no columns to give slopes"
                                     : "the intercept is turned off");
    if (!options->tune && isnan(options->noise))
        return FAIL(context, MERCER_INVALID_ARGUMENT, "tune is false, so the noise must be given");
    if (!options->intercept)
        options->mean = MERCER_MEAN_ZERO;
    fit->fit_scales = fit->data->y.columns > 1 && isnan(options->noise) && !options->row_noise &&
                      !options->target_scales;
    return MERCER_OK;
}

static mercer_status record_targets(mercer_context *context, Fit *fit) {
    State *state = &fit->model->state;
    const Options *options = &fit->options;
    Matrix y = fit->data->y;

    TRY(state_add_array(context, state, "target_means", 1, y.columns, &fit->target_means));
    TRY(state_add_array(context, state, "target_scales", 1, y.columns, &fit->target_scales));

    double *means = fit->target_means.data, *scales = fit->target_scales.data;
    if (fit->fit_scales)
        matrix_column_moments(y, fit->data->weights, means, scales);
    for (int64_t j = 0; j < y.columns; j++) {
        double mean = options->target_means ? options->target_means[j] : 0;
        double scale = options->target_scales ? options->target_scales[j] : 1;
        if (!(isfinite(mean) && isfinite(scale) && scale > 0))
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "target %" PRId64 " is given the mean %g and the scale %g, but both must "
                        "be finite, and the scale above 0",
                        j, mean, scale);
        double spread = 0;
        if (fit->fit_scales)
            spread = hypot(scales[j], options->mean == MERCER_MEAN_ZERO ? means[j] - mean : 0);
        means[j] = mean;
        scales[j] = spread > 0 ? spread : scale;
    }
    return MERCER_OK;
}

static mercer_status record_linear_term(mercer_context *context, Arena *arena, Fit *fit) {
    State *state = &fit->model->state;
    Matrix x = fit->seen.x, slopes;
    double *deviations;
    ALLOCATE(context, arena, deviations, x.columns);
    TRY(state_add_array(context, state, "centres", 1, x.columns, &fit->centres));
    TRY(state_add_array(context, state, "slopes", x.columns, fit->data->y.columns, &slopes));
    matrix_column_moments(x, fit->data->weights, fit->centres.data, deviations);
    matrix_fill(slopes, 0);
    return MERCER_OK;
}

static mercer_status pose_tuning(mercer_context *context, Arena *arena, const Fit *fit,
                                 const mercer_kernel *kernel, TuningProblem *problem) {
    const Options *options = &fit->options;
    WeightedRows rows;
    TRY(drop_weightless_rows(context, arena, fit->seen.x, fit->data, fit->precomputed, &rows));
    bool fitted = isnan(options->noise);
    *problem =
        (TuningProblem){.kernel = kernel,
                        .data = fit->seen,
                        .noise = {.fitted = fitted, .variance = fitted ? 0 : options->noise}};
    problem->data.x = rows.x;
    problem->data.weights = rows.weights;
    problem->given_y = rows.y;
    TRY(matrix_gather(context, arena, fit->data->x, rows.kept, select_all(fit->data->x.columns),
                      &problem->given_x));
    TRY(matrix_duplicate(context, arena, rows.y, &problem->y));
    for (int64_t i = 0; i < rows.y.rows; i++)
        for (int64_t j = 0; j < rows.y.columns; j++)
            matrix_set(problem->y, i, j,
                       (matrix_get(rows.y, i, j) - matrix_get(fit->target_means, 0, j)) /
                           matrix_get(fit->target_scales, 0, j));
    if (options->row_noise) {
        Matrix known = mercer_matrix_float64(options->row_noise, fit->seen.x.rows, 1);
        TRY(matrix_gather(context, arena, known, rows.kept, select_all(1), &known));
        problem->noise.known = known.data;
    }
    return gp_trend(context, arena, options->mean, fit->centres, rows.x, &problem->trend);
}

/* Leaves *result NULL if nothing is free. */
static mercer_status tune(mercer_context *context, Arena *arena, const Fit *fit,
                          const mercer_kernel *kernel, const Tuning **result) {
    TuningProblem problem;
    bool needed;
    TRY(pose_tuning(context, arena, fit, kernel, &problem));
    TRY(tuning_is_needed(context, &problem, &needed));
    if (!needed)
        return MERCER_OK;
    const Options *options = &fit->options;
    TuningEffort effort = {
        .rows = isnan(options->tuning_rows) ? 0 : (int64_t)fmin(options->tuning_rows, INT_MAX),
        .restarts = (int)fmin(fmax(options->restarts, 0), INT_MAX)};
    Tuning *tuning;
    ALLOCATE(context, arena, tuning, 1);
    TRY(progress_begin(context, "tuning"));
    TRY(tuning_run(context, arena, &problem, effort, tuning));
    *result = tuning;
    return progress_end(context);
}

static json_t *column_label(const Fit *fit, int64_t column) {
    const char *const *names = fit->data->column_names;
    return names ? json_string(names[column]) : json_sprintf("%" PRId64, column);
}

static mercer_status record_relevance(mercer_context *context, const Fit *fit,
                                      const Tuning *tuning) {
    json_t *relevance = json_object(), *irrelevant = json_array();
    mercer_status status = state_set(context, &fit->model->state, "relevance", relevance);
    TRY(state_set(context, &fit->model->state, "irrelevant", irrelevant));
    TRY(status);
    for (int64_t j = 0; j < fit->seen.x.columns; j++) {
        json_t *label = column_label(fit, j);
        bool failed = json_object_set_new(relevance, json_string_value(label),
                                          json_real(tuning->relevance[j])) != 0 ||
                      (tuning->irrelevant[j] && json_array_append(irrelevant, label) != 0);
        json_decref(label);
        if (failed)
            return FAIL(context, MERCER_OUT_OF_MEMORY, "could not record the columns' relevance");
    }
    return MERCER_OK;
}

static mercer_status record_tuning(mercer_context *context, const Fit *fit, const Tuning *tuning) {
    State *state = &fit->model->state;
    /* The tuner's error is in units of the targets' scales. */
    double scale = fit->target_scales.columns == 1 ? matrix_get(fit->target_scales, 0, 0) : 1;
    TRY(state_set(context, state, "tuned_rows", json_integer(tuning->rows)));
    TRY(state_set(context, state, "evaluations", json_integer(tuning->evaluations)));
    TRY(state_set(context, state, "loo_rmse", number_or_null(scale * tuning->loo_rmse)));
    TRY(state_set(context, state, "loo_coverage95", number_or_null(tuning->loo_coverage95)));
    if (tuning->note)
        TRY(model_add_note(context, fit->model, "%s", tuning->note));
    if (fit->precomputed || matrix_is_wide_and_thin(fit->seen.x))
        return MERCER_OK;
    return record_relevance(context, fit, tuning);
}

static mercer_status record_data(mercer_context *context, Arena *arena, Fit *fit,
                                 const mercer_kernel *kernel) {
    State *state = &fit->model->state;
    const mercer_dataset *data = fit->data;
    if (fit->precomputed)
        TRY(check_symmetric(context, data->x));
    TRY(expansion_add_points(context, arena, fit->model, kernel, data, fit->options.scale,
                             &fit->seen));
    /* The posterior is the same, and a slope on Unix times no longer drowns the other terms. */
    if (fit->options.mean != MERCER_MEAN_ZERO && fit->options.scale != MERCER_SCALE_STANDARD &&
        !matrix_is_sparse(fit->seen.x) && kernel_origin_is_an_intercept(kernel))
        TRY(expansion_centre_far_columns(context, arena, state, &fit->seen));
    TRY(record_targets(context, fit));
    if (fit->options.mean == MERCER_MEAN_LINEAR)
        TRY(record_linear_term(context, arena, fit));
    Matrix unused;
    TRY(state_add_array(context, state, "observations", data->y.rows, data->y.columns, &unused));
    TRY(state_add_array(context, state, "row_noise", data->x.rows, 1, &unused));
    TRY(state_add_array(context, state, "row_weights", data->x.rows, 1, &unused));
    TRY(state_add_array(context, state, "groups", data->x.rows, 1, &fit->groups));
    return gp_record_rows(context, data, fit->options.row_noise, state);
}

static mercer_status run_fit(mercer_context *context, Arena *arena, Fit *fit,
                             const mercer_kernel *kernel, const Tuning *tuning) {
    if (tuning)
        fit->options.noise = tuning->noise;
    TRY(settle_options(context, fit));
    TRY(record_data(context, arena, fit, kernel));
    if (!tuning && fit->options.tune)
        TRY(tune(context, arena, fit, kernel, &tuning));
    if (tuning) {
        kernel = tuning->kernel;
        fit->options.noise = tuning->noise;
    }
    Expansion expansion;
    TRY(expansion_add_kernel(context, arena, fit->model, kernel, &fit->seen, &expansion));
    TRY(options_save(context, GP_RECORDED_OPTIONS, &fit->options, &fit->model->state));
    if (tuning)
        TRY(record_tuning(context, fit, tuning));
    const Matrix *points = state_find_array(&fit->model->state, "points"); /* if dense */
    TRY(gp_group_rows(context, expansion.program, fit->options.mean,
                      points ? *points : fit->data->x, fit->groups));

    Gp *gp;
    TRY(gp_read(context, fit->model, &gp));
    Matrix rows = gp->expansion.points;
    if (fit->precomputed)
        TRY(matrix_gather(context, arena, fit->seen.x, gp->expansion.rows, gp->expansion.rows,
                          &rows));
    gp->factor_now = fit->factor_now;
    return gp_solve(context, fit->model, gp, rows, fit->fit_scales);
}

mercer_status gp_fit(mercer_context *context, const mercer_kernel *kernel,
                     const mercer_dataset *data, const Options *options, const Tuning *tuning,
                     bool factor_now, mercer_model *model) {
    Fit fit = {model, data, *options, .precomputed = kernel_is_precomputed(kernel),
               .factor_now = factor_now};
    Arena arena = {0};
    return arena_finish(&arena, run_fit(context, &arena, &fit, kernel, tuning));
}

mercer_status mercer_gp_fit(mercer_context *context, const mercer_kernel *kernel,
                            const mercer_dataset *data, const Options *options,
                            mercer_model **model) {
    REQUIRE(context, model);
    *model = NULL;
    REQUIRE(context, kernel);
    Options settings = DEFAULTS;
    TRY(options_accept(context, OPTION_TABLE, options, &settings, sizeof settings));
    TRY(dataset_check(context, data));
    mercer_model *fitted = NULL;
    mercer_status status = model_begin(context, &GP_KIND, data, &fitted);
    if (status == MERCER_OK)
        status = gp_fit(context, kernel, data, &settings, NULL, false, fitted);
    return model_finish(context, status, fitted, model);
}
