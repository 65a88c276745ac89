/* A feature map as a model, whose predictions are the features. */
#include "base/options.h"
#include "gram/features/method.h"
#include "model/model.h"

#include <pthread.h>
#include <string.h>

/* Names can take more memory than a row of features, so they wait until they are asked for. */
typedef struct Transformer {
    FeatureMap map;
    pthread_mutex_t lock;
    Arena arena;
    const char **names;
} Transformer;

static void release_transformer(void *object) {
    Transformer *transformer = object;
    arena_release(&transformer->arena);
    pthread_mutex_destroy(&transformer->lock);
}

static const char *const *name_targets(const mercer_model *model) {
    Transformer *transformer = (Transformer *)model->predictor;
    pthread_mutex_lock(&transformer->lock);
    if (!transformer->names &&
        feature_map_names(&(mercer_context){0}, &transformer->arena, &transformer->map,
                          model->column_names, model->column_count,
                          &transformer->names) != MERCER_OK) {
        arena_release(&transformer->arena);
        transformer->names = NULL;
    }
    const char *const *names = transformer->names;
    pthread_mutex_unlock(&transformer->lock);
    return names;
}

static mercer_status adopt_map(mercer_context *context, mercer_model *model, FeatureMap map) {
    Transformer *transformer;
    ALLOCATE(context, &model->state.arena, transformer, 1);
    *transformer = (Transformer){.map = map, .lock = PTHREAD_MUTEX_INITIALIZER};
    model->predictor = transformer;
    model->map = &transformer->map;
    model->name_targets = name_targets;
    return arena_adopt(context, &model->state.arena, transformer, release_transformer);
}

static mercer_status fit(mercer_context *context, const mercer_kernel *kernel,
                         const mercer_dataset *data, const FeatureOptions *options,
                         mercer_model **model) {
    const FeatureMethod *method;
    TRY(method_choose(context, kernel, options, &method));
    TRY(model_begin(context, &FEATURES_KIND, data, model));
    State *state = &(*model)->state;
    KernelData seen = {.x = data->x, .column_names = data->column_names};
    TRY(kernel_resolve(context, &state->arena, kernel, &seen, &kernel));
    TRY(model_set_kernel(context, *model, kernel));
    FeatureMap map;
    TRY(progress_begin(context, "fitting the feature map"));
    TRY(feature_map_fit(context, state, kernel, &seen, options, &map));
    TRY(progress_end(context));
    TRY(state_set(context, state, "targets", json_integer(map.dimension)));
    return adopt_map(context, *model, map);
}

mercer_status mercer_features_fit(mercer_context *context, const mercer_kernel *kernel,
                                  const mercer_matrix *x, const char *const *column_names,
                                  const FeatureOptions *options, mercer_model **model) {
    REQUIRE(context, model);
    *model = NULL;
    REQUIRE(context, kernel);
    REQUIRE(context, x);
    FeatureOptions settings = FEATURE_DEFAULTS;
    TRY(options_accept(context, mercer_features_option_table(), options, &settings,
                       sizeof settings));
    /* There are no targets: a column of zeros stands in for them. */
    mercer_dataset data = {.x = *x,
                           .y = mercer_matrix_float64(&(double){0}, x->rows, 1),
                           .column_names = column_names};
    data.y.row_stride = 0;
    TRY(dataset_check(context, &data));
    mercer_model *fitted = NULL;
    mercer_status status = fit(context, kernel, &data, &settings, &fitted);
    return model_finish(context, status, fitted, model);
}

static mercer_status count(mercer_context *context, Arena *arena, const mercer_kernel *kernel,
                           const KernelData *data, int64_t *dimension) {
    const FeatureMethod *method;
    TRY(method_choose(context, kernel, &FEATURE_DEFAULTS, &method));
    TRY(kernel_resolve(context, arena, kernel, data, &kernel));
    *dimension = exact_dimension(kernel, data->x.columns);
    if (*dimension == INT64_MAX)
        return FAIL(context, MERCER_NUMERICAL_ERROR,
                    "the dimension overflows: the map has more than 9.2e18 features");
    return MERCER_OK;
}

mercer_status mercer_features_count(mercer_context *context, const mercer_kernel *kernel,
                                    int64_t column_count, const char *const *column_names,
                                    int64_t *dimension) {
    REQUIRE(context, kernel);
    REQUIRE(context, dimension);
    if (column_count < 1)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "the number of columns is %" PRId64 ", but must be 1 or more", column_count);
    KernelData data = {mercer_matrix_float64(NULL, 0, column_count), .column_names = column_names};
    Arena arena = {0};
    return arena_finish(&arena, count(context, &arena, kernel, &data, dimension));
}

static mercer_status write_names(mercer_context *context, Arena *arena, const mercer_model *model,
                                 const char *const *column_names, char *buffer, size_t capacity,
                                 size_t *size) {
    const FeatureMap *map = model->map;
    const char **names;
    TRY(feature_map_names(context, arena, map, column_names, model->column_count, &names));
    *size = 0;
    for (int64_t j = 0; j < map->dimension; j++) {
        size_t length = strlen(names[j]) + 1;
        if (buffer && *size + length <= capacity)
            memcpy(buffer + *size, names[j], length);
        *size += length;
    }
    if (buffer && capacity < *size)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "capacity is %zu, but the names take %zu bytes", capacity, *size);
    return MERCER_OK;
}

mercer_status mercer_features_names(mercer_context *context, const mercer_model *model,
                                    const char *const *column_names, char *buffer, size_t capacity,
                                    size_t *size) {
    REQUIRE(context, model);
    REQUIRE(context, size);
    if (!model->map)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "the model is not a feature map");
    for (int64_t j = 0; column_names && j < model->column_count; j++)
        REQUIRE(context, column_names[j]);
    Arena arena = {0};
    return arena_finish(&arena, write_names(context, &arena, model,
                                            column_names ? column_names : model->column_names,
                                            buffer, capacity, size));
}

static mercer_status open_features(mercer_context *context, mercer_model *model) {
    if (model->predictor) /* the fit has opened the map, to measure it */
        return MERCER_OK;
    FeatureMap map;
    TRY(feature_map_open(context, &model->state, model->kernel, model->column_count, &map));
    if (map.dimension != model->target_count)
        return FAIL(context, MERCER_BAD_FILE, "the model's 'targets' is not its 'dimension'");
    return adopt_map(context, model, map);
}

static mercer_status transform(mercer_context *context, const mercer_model *model, Matrix x,
                               Matrix out) {
    TRY(progress_begin(context, "computing features"));
    TRY(feature_map_apply(context, &((const Transformer *)model->predictor)->map, x, out));
    return progress_end(context);
}

const ModelKind FEATURES_KIND = {.name = "features", .open = open_features, .predict = transform};
