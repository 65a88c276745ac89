/* The automatic fit: see include/mercer/auto.h. */
#include "model/auto/auto.h"

#include "base/groups.h"
#include "base/number.h"
#include "base/options.h"
#include "kernel/columns.h"

#include <limits.h>

typedef mercer_auto_options Options;

enum {
    EXTREME_DIGITS = 100
};

static const Options DEFAULTS = {
    .size = sizeof(Options), .noise = NAN, .intercept = true, .tuning_rows = NAN};

static const mercer_option OPTION_TABLE[] = {
    {"noise", "the variance of a measurement's error (default: auto, which fits it)",
     MERCER_OPTION_NUMBER, offsetof(Options, noise), 0, NULL},
    {"scale", "how columns are scaled; only auto transforms them", MERCER_OPTION_CHOICE,
     offsetof(Options, scale), 0, SCALING_NAMES},
    {"intercept", "fit a constant mean", MERCER_OPTION_FLAG, offsetof(Options, intercept), 0, NULL},
    {"tuning-rows", "the most rows to tune on (default: 1500 to 5000, by the table's size)",
     MERCER_OPTION_NUMBER, offsetof(Options, tuning_rows), 2, NULL},
    {0}};

void mercer_auto_options_init(Options *options, size_t size) {
    options_initialise(options, size, &DEFAULTS);
}

const mercer_option *mercer_auto_option_table(void) {
    return OPTION_TABLE;
}

typedef struct Fit {
    mercer_context *context;
    Arena arena;
    Options options;
    mercer_encoding *encoding;
    Matrix table;        /* the arranged rows, before encoding */
    mercer_dataset data; /* the same, after it */
    double unit_weight;  /* the given weight that counts as 1 */
    mercer_gp_options gp;
    mercer_model *model;
} Fit;

static mercer_status check_size(Fit *fit, Arena *scratch) {
    Groups distinct;
    TRY(groups_find(fit->context, scratch, fit->data.x, NULL, &distinct));
    if (gp_check_factor_memory(fit->context, distinct.count) == MERCER_OK)
        return MERCER_OK;
    return FAIL(fit->context, MERCER_OUT_OF_MEMORY,
                "%" PRId64 " distinct rows are too many for the automatic fit, which is exact: %s",
                distinct.count, fit->context->message);
}

static mercer_status encode_rows(Fit *fit) {
    return encoding_apply(fit->context, &fit->arena, &fit->encoding->map, fit->table, &fit->data.x);
}

static mercer_status prepare_rows(Fit *fit) {
    mercer_context *context = fit->context;
    Matrix table = fit->encoding->table;
    Selection kept;
    Arena scratch = {0};
    TRY(auto_arrange_rows(context, &fit->arena, &fit->encoding->data, &kept, &fit->data));
    if (isnan(fit->options.noise))
        TRY(auto_normalise_weights(context, &fit->arena, &fit->data, &fit->unit_weight));
    TRY(matrix_gather(context, &fit->arena, table, kept, select_all(table.columns), &fit->table));
    TRY(encode_rows(fit));
    return arena_finish(&scratch, check_size(fit, &scratch));
}

/* Several targets are each tuned in units of their own spread, as is one whose variance might not
 * fit in a double. A given noise fixes the units. */
static mercer_status pose_problem(Fit *fit, TuningProblem *problem) {
    mercer_context *context = fit->context;
    Matrix y = fit->data.y;
    bool fitted = isnan(fit->options.noise);
    *problem =
        (TuningProblem){.data.weights = fit->data.weights,
                        .noise = {.fitted = fitted, .variance = fitted ? 0 : fit->options.noise}};
    TRY(matrix_duplicate(context, &fit->arena, y, &problem->y));
    double *means, *scales;
    ALLOCATE(context, &fit->arena, means, y.columns);
    ALLOCATE(context, &fit->arena, scales, y.columns);
    matrix_column_moments(y, fit->data.weights, means, scales);
    for (int64_t j = 0; j < y.columns; j++) {
        double spread = hypot(scales[j], fit->options.intercept ? 0 : means[j]);
        bool extreme = fabs(log10(spread)) > EXTREME_DIGITS;
        scales[j] = fitted && spread > 0 && (y.columns > 1 || extreme) ? spread : 1;
        for (int64_t i = 0; i < y.rows; i++)
            matrix_set(problem->y, i, j, matrix_get(y, i, j) / scales[j]);
    }
    fit->gp.target_scales = scales;
    return gp_trend(context, &fit->arena,
                    fit->options.intercept ? MERCER_MEAN_CONSTANT : MERCER_MEAN_ZERO, (Matrix){0},
                    fit->data.x, &problem->trend);
}

/* From the search's columns to those that the model's kernel sees. */
static mercer_status restore_units(Fit *fit, const Columns *columns, const mercer_kernel **kernel) {
    int64_t width = fit->data.x.columns;
    double *means, *deviations;
    ALLOCATE(fit->context, &fit->arena, means, width);
    ALLOCATE(fit->context, &fit->arena, deviations, width);
    matrix_column_moments(fit->data.x, fit->data.weights, means, deviations);
    for (int64_t k = 0; k < width; k++)
        if (fit->options.scale == MERCER_SCALE_STANDARD && deviations[k] > 0)
            columns->units[k] /= deviations[k];
    const char *const *names = encoding_keeps_columns(columns->map) ? NULL : fit->data.column_names;
    return kernel_stretch(fit->context, &fit->arena, *kernel, columns->units, names, width, kernel);
}

/* A short length in a faint term matters little. So a column's relevance is how far the function
 * is expected to move when that column moves by its unit, as a share of the most for any column. */
static mercer_status weigh_columns(Fit *fit, const Columns *columns, Tuning *tuning) {
    int64_t width = columns->x.columns;
    Matrix steps, values;
    double *relevance, most = DBL_MIN;
    ALLOCATE(fit->context, &fit->arena, relevance, width);
    TRY(matrix_allocate(fit->context, &fit->arena, MERCER_FLOAT64, width + 1, width, &steps));
    TRY(matrix_allocate(fit->context, &fit->arena, MERCER_FLOAT64, width + 1, 1, &values));
    matrix_fill(steps, 0);
    matrix_fill(matrix_diagonal(matrix_rows(steps, 0, width)), 1);
    Matrix origin = matrix_rows(steps, width, 1);
    TRY(mercer_kernel_gram(fit->context, tuning->kernel, &steps, &origin, &values));
    for (int64_t k = 0; k < width; k++) {
        relevance[k] = sqrt(fmax(matrix_get(values, width, 0) - matrix_get(values, k, 0), 0));
        most = fmax(most, relevance[k]);
    }
    for (int64_t k = 0; k < width; k++)
        relevance[k] /= most;
    tuning->relevance = relevance;
    return MERCER_OK;
}

static mercer_status search(Fit *fit, Family family, Choice *choice) {
    mercer_context *context = fit->context;
    Columns columns;
    TuningProblem problem;
    double rows = fit->options.tuning_rows;
    TRY(progress_begin(context, "choosing a kernel"));
    TRY(progress_span(context, 0, 0));
    TRY(auto_columns_begin(context, &fit->arena, &fit->encoding->map, fit->table,
                           fit->options.scale, &columns));
    TRY(pose_problem(fit, &problem));
    TRY(auto_search(context, &fit->arena, &columns, problem, family,
                    isnan(rows) ? 0 : (int64_t)fmin(rows, INT_MAX), choice));
    TRY(auto_compare_targets(context, &fit->arena, &columns, problem, choice));
    TRY(progress_end(context));
    choice->tuning.note = NULL;
    if (choice->shape.per_column && fit->options.scale != MERCER_SCALE_NONE)
        TRY(weigh_columns(fit, &columns, &choice->tuning));
    TRY(encode_rows(fit));
    return restore_units(fit, &columns, &choice->tuning.kernel);
}

static mercer_status search_without_identifiers(Fit *fit, const mercer_dataset *data, Family family,
                                                Choice *choice) {
    mercer_encoding_use use = {0};
    TRY(auto_find_identifiers(fit->context, &fit->arena, &fit->encoding->map, &fit->data,
                              choice->tuning.irrelevant, &use.row_numbers));
    if (!use.row_numbers)
        return MERCER_OK;
    mercer_encoding_destroy(fit->encoding);
    TRY(mercer_encoding_create(fit->context, data, &use, &fit->encoding));
    TRY(prepare_rows(fit));
    return search(fit, family, choice);
}

static json_t *describe_transform(const Feature *feature) {
    char centre[NUMBER_CAPACITY], scale[NUMBER_CAPACITY];
    number_format(fabs(feature->centre), centre);
    number_format(feature->scale, scale);
    bool negative = feature->centre < 0;
    return json_sprintf("%s%s + %s * asinh((x %c %s) / %s)", negative ? "-" : "", centre, scale,
                        negative ? '+' : '-', centre, scale);
}

/* The kernel's entry is made now, so that the transforms stand beside it. */
static mercer_status record_choice(Fit *fit, const char *description) {
    mercer_context *context = fit->context;
    State *state = &fit->model->state;
    const Encoding *map = &fit->encoding->map;
    TRY(state_set(context, state, "rows", json_integer(fit->encoding->data.x.rows)));
    TRY(state_set(context, state, "task", json_string("regress")));
    TRY(state_set(context, state, "automatic", json_string(description)));
    TRY(state_set(context, state, "kernel", json_null()));
    json_t *transforms = json_object();
    TRY(state_set(context, state, "transforms", transforms));
    for (const Feature *f = map->features; f < map->features + map->feature_count; f++) {
        if (f->scale == 0)
            continue;
        GivenColumn column;
        TRY(encoding_given_column(context, &fit->arena, map, fit->table, NULL, (int64_t)f->column,
                                  &column));
        if (json_object_set_new(transforms, column.name, describe_transform(f)) != 0)
            return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    }
    return json_object_size(transforms) ? MERCER_OK
                                        : state_set(context, state, "transforms", json_null());
}

/* A kernel that fixes its amplitudes, like a given noise, states the size of the error bars. */
static mercer_status count_freedom(Fit *fit, const mercer_kernel *kernel, double *freedom,
                                   bool *free_amplitude) {
    FreeParameters parameters;
    KernelData data = {fit->data.x, fit->data.weights, fit->data.column_names, false};
    TRY(free_parameters_find(fit->context, &fit->arena, kernel, &data,
                             (FreeOptions){.amplitudes = true}, &parameters));
    *freedom = (double)parameters.count + (isnan(fit->options.noise) != 0);
    *free_amplitude = false;
    for (int64_t k = 0; k < parameters.count; k++)
        *free_amplitude |= parameters.items[k].role == ROLE_AMPLITUDE;
    return MERCER_OK;
}

/* The validation replaces the tuner's own, and one length says nothing about single columns. */
static mercer_status amend_report(Fit *fit, bool one_length) {
    State *state = &fit->model->state;
    (void)json_object_del(state->metadata, "loo_rmse");
    (void)json_object_del(state->metadata, "loo_coverage95");
    if (one_length)
        (void)json_object_del(state->metadata, "relevance");
    return state_set(fit->context, state, "unit_weight", json_real(fit->unit_weight));
}

static mercer_status run(Fit *fit, const mercer_kernel *kernel, const mercer_dataset *data) {
    mercer_context *context = fit->context;
    Family family = family_of(kernel);
    bool open = !kernel || family, calibrate = true;
    TRY(mercer_encoding_create(
        context, data, &(mercer_encoding_use){.kernel = open ? NULL : kernel}, &fit->encoding));
    TRY(prepare_rows(fit));

    Choice choice = {0};
    char description[DESCRIPTION_CAPACITY] = "the given kernel";
    if (open) {
        TRY(search(fit, family, &choice));
        TRY(search_without_identifiers(fit, data, family, &choice));
        shape_describe(choice.shape, description);
    } else {
        TRY(count_freedom(fit, fit->encoding->kernel, &choice.freedom, &calibrate));
    }
    TRY(model_begin(context, &GP_KIND, &fit->data, &fit->model));
    TRY(record_choice(fit, description));
    TRY(gp_fit(context, open ? choice.tuning.kernel : fit->encoding->kernel, &fit->data, &fit->gp,
               open ? &choice.tuning : NULL, true, fit->model));
    TRY(amend_report(fit, open && !choice.shape.per_column));
    TRY(auto_validate(context, fit->model, &fit->data, calibrate && isnan(fit->options.noise),
                      choice.freedom));
    TRY(auto_note_wild_targets(context, &fit->arena, fit->data.y, fit->data.target_names,
                               &fit->model->state));
    TRY(auto_note_losses(context, &choice, &fit->data, &fit->model->state));
    return encoding_record(context, fit->encoding, &fit->model->state);
}

mercer_status mercer_auto_fit(mercer_context *context, const mercer_kernel *kernel,
                              const mercer_dataset *data, const Options *options,
                              mercer_model **model) {
    REQUIRE(context, model);
    *model = NULL;
    Fit fit = {context, .options = DEFAULTS, .unit_weight = 1};
    TRY(options_accept(context, OPTION_TABLE, options, &fit.options, sizeof fit.options));
    mercer_gp_options_init(&fit.gp, sizeof fit.gp);
    fit.gp.noise = fit.options.noise;
    fit.gp.scale = fit.options.scale;
    fit.gp.intercept = fit.options.intercept;
    fit.gp.tuning_rows = fit.options.tuning_rows;
    mercer_status status = run(&fit, kernel, data);
    mercer_encoding_destroy(fit.encoding);
    return model_finish(context, arena_finish(&fit.arena, status), fit.model, model);
}
