/* A repair as a model, whose predictions are the repaired similarities of new rows. */
#include "gram/repair.h"

#include "base/options.h"
#include "gram/symmetry.h"
#include "model/model.h"

typedef mercer_repair_options Options;

typedef struct Predictor {
    mercer_repair_method method;
    Matrix directions; /* on the device */
} Predictor;

static const Options DEFAULTS = {.size = sizeof(Options), .method = MERCER_REPAIR_CLIP};

static const char *const METHODS[] = {"clip", "flip", "shift", NULL};

static const mercer_option OPTION_TABLE[] = {
    {"method", "what becomes of negative eigenvalues (default: clip)", MERCER_OPTION_CHOICE,
     offsetof(Options, method), 0, METHODS},
    {0}};

void mercer_repair_options_init(Options *options, size_t size) {
    options_initialise(options, size, &DEFAULTS);
}

const mercer_option *mercer_repair_option_table(void) {
    return OPTION_TABLE;
}

static mercer_status record(mercer_context *context, State *state, Matrix k, const Repair *repair) {
    if (!isfinite(repair->distance))
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the repair overflows");
    TRY(state_set(context, state, "negative", json_integer(repair->negative)));
    if (repair->spectrum.values)
        TRY(state_set(context, state, "min_eigenvalue", json_real(repair->spectrum.values[0])));
    TRY(state_set(context, state, "distance", json_real(repair->distance)));
    TRY(state_set(context, state, "relative_distance", json_real(repair->relative_distance)));
    Matrix diagonal, directions;
    TRY(state_add_array(context, state, "diagonal", 1, k.rows, &diagonal));
    matrix_copy(matrix_transposed(matrix_diagonal(k)), diagonal);
    if (repair->negative == 0 || repair->method == MERCER_REPAIR_SHIFT)
        return MERCER_OK;
    TRY(state_add_array(context, state, "directions", repair->negative, k.rows, &directions));
    return repair->k.backend->copy(
        context, matrix_rows(repair->spectrum.vectors, 0, repair->negative), directions);
}

static mercer_status check_finite(mercer_context *context, Matrix out) {
    int64_t row, column;
    if (matrix_find_nonfinite(out, &row, &column))
        return FAIL(context, MERCER_NUMERICAL_ERROR,
                    "the repair of row %" PRId64 " (counting from 0) overflows", row);
    return MERCER_OK;
}

static mercer_status fit(mercer_context *context, Arena *arena, const mercer_dataset *data,
                         const Options *options, const Matrix *out, mercer_model **model) {
    TRY(model_begin(context, &REPAIR_KIND, data, model));
    TRY(options_save(context, OPTION_TABLE, options, &(*model)->state));
    Repair repair;
    TRY(repair_plan(context, arena, data->x, options->method, &repair));
    TRY(record(context, &(*model)->state, data->x, &repair));
    if (out) {
        TRY(repair_matrix(context, arena, &repair, *out));
        TRY(check_finite(context, *out));
    }
    return model_open(context, *model);
}

mercer_status mercer_repair_fit(mercer_context *context, const mercer_matrix *k,
                                const char *const *column_names, const Options *options,
                                const mercer_matrix *out, mercer_model **model) {
    REQUIRE(context, model);
    *model = NULL;
    REQUIRE(context, k);
    Options settings = DEFAULTS;
    TRY(options_accept(context, OPTION_TABLE, options, &settings, sizeof settings));
    mercer_dataset data = {*k, *k, .column_names = column_names, .target_names = column_names};
    TRY(dataset_check(context, &data));
    TRY(check_symmetric(context, *k));
    if (out)
        TRY(matrix_check_output(context, "out", out, k->rows, k->rows));
    Arena arena = {0};
    mercer_status status = arena_finish(&arena, fit(context, &arena, &data, &settings, out, model));
    if (status != MERCER_OK) {
        mercer_model_destroy(*model);
        *model = NULL;
    }
    return status;
}

static mercer_status open_repair(mercer_context *context, mercer_model *model) {
    State *state = &model->state;
    Options options = DEFAULTS;
    Predictor *predictor;
    Matrix array;
    TRY(options_load(context, OPTION_TABLE, state, &options));
    TRY(state_require_array(context, state, "diagonal", 1, model->column_count, &array));
    if (model->target_count != model->column_count)
        return FAIL(context, MERCER_BAD_FILE, "the model's 'targets' is not its 'columns'");
    ALLOCATE(context, &state->arena, predictor, 1);
    predictor->method = options.method;
    model->predictor = predictor;
    if (options.method == MERCER_REPAIR_SHIFT || mercer_model_number(model, "negative") == 0)
        return MERCER_OK;
    TRY(state_require_array(context, state, "directions", ANY_SIZE, model->column_count, &array));
    return backend_import(context, &state->arena, backend_of(context), array, MERCER_FLOAT64,
                          &predictor->directions);
}

static mercer_status transform(mercer_context *context, const mercer_model *model, Matrix x,
                               Matrix out) {
    const Predictor *predictor = model->predictor;
    TRY(progress_begin(context, "repairing rows"));
    TRY(repair_rows(context, predictor->method, predictor->directions, x, out));
    TRY(check_finite(context, out));
    return progress_end(context);
}

const ModelKind REPAIR_KIND = {.name = "repair", .open = open_repair, .predict = transform};
