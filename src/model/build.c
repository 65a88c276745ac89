/* How a fit records a model, and how a recorded model is validated and made ready. */
#include "kernel/kernel.h"
#include "model/encoding/encoding.h"
#include "model/model.h"

#include <stdlib.h>
#include <string.h>

static const ModelKind *const KINDS[] = {&FEATURES_KIND,      &GP_KIND,    &KERNEL_RIDGE_KIND,
                                         &LEAST_SQUARES_KIND, &RIDGE_KIND, &BAYES_KIND,
                                         &REPAIR_KIND,        &SVM_KIND,   NULL};

mercer_status model_create(mercer_context *context, mercer_model **model) {
    *model = calloc(1, sizeof **model);
    if (!*model)
        return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    (*model)->degrees_of_freedom = INFINITY;
    return state_init(context, &(*model)->state);
}

json_t *json_texts(const char *const *texts, int64_t count) {
    json_t *list = json_array();
    for (int64_t i = 0; i < count; i++) {
        if (json_array_append_new(list, json_string(texts[i])) != 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

static mercer_status record_names(mercer_context *context, State *state, const char *key,
                                  const char *const *names, int64_t count) {
    return names ? state_set(context, state, key, json_texts(names, count)) : MERCER_OK;
}

mercer_status model_begin(mercer_context *context, const ModelKind *kind,
                          const mercer_dataset *data, mercer_model **model) {
    TRY(model_create(context, model));
    (*model)->kind = kind;
    (*model)->column_count = data->x.columns;
    (*model)->target_count = data->y.columns;
    State *state = &(*model)->state;
    TRY(state_set(context, state, "model", json_string(kind->name)));
    TRY(state_set(context, state, "rows", json_integer(data->x.rows)));
    TRY(state_set(context, state, "columns", json_integer(data->x.columns)));
    TRY(state_set(context, state, "targets", json_integer(data->y.columns)));
    TRY(record_names(context, state, "column_names", data->column_names, data->x.columns));
    TRY(record_names(context, state, "target_names", data->target_names, data->y.columns));
    return state_set(context, state, "notes", json_array());
}

mercer_status model_set_kernel(mercer_context *context, mercer_model *model,
                               const mercer_kernel *kernel) {
    model->kernel = kernel;
    return state_set(context, &model->state, "kernel", json_string(mercer_kernel_text(kernel)));
}

static mercer_status open_kind(mercer_context *context, mercer_model *model) {
    const char *name = NULL;
    TRY(state_require_text(context, &model->state, "model", &name));
    for (const ModelKind *const *kind = KINDS; *kind && !model->kind; kind++)
        if (strcmp((*kind)->name, name) == 0)
            model->kind = *kind;
    if (!model->kind)
        return FAIL(context, MERCER_BAD_FILE,
                    "the kind of model, '%s', is unknown: it may be from a later release of Mercer",
                    name);
    return MERCER_OK;
}

/* Every model stores a number for each column and for each target. So the file's size bounds both,
 * and with them whatever is allocated per column. */
static mercer_status open_counts(mercer_context *context, mercer_model *model) {
    const State *state = &model->state;
    int64_t stored = state_value_count(state);
    int64_t rows = 0;
    TRY(state_require_count(context, state, "rows", INT64_MAX, &rows));
    /* An SVM may keep few rows, or none, and sparse rows may leave any column out. */
    bool unbacked = model->kind == &SVM_KIND || state_find_array(state, "points.values");
    TRY(state_require_count(context, state, "columns", unbacked ? INT32_MAX : stored,
                            &model->column_count));
    /* The targets of a feature map are computed, and the map checks its own memory. A
     * predictor comes from a fit, not a file. */
    stored = model->kind == &FEATURES_KIND || model->predictor ? INT64_MAX : stored;
    return state_require_count(context, state, "targets", stored, &model->target_count);
}

static bool is_list_of_text(const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!json_is_string(json_array_get(list, i)))
            return false;
    return json_is_array(list);
}

mercer_status open_texts(mercer_context *context, Arena *arena, const json_t *list, const char *key,
                         int64_t count, const char *const **texts) {
    if (!is_list_of_text(list) || json_array_size(list) != (size_t)count)
        return FAIL(context, MERCER_BAD_FILE, "the model's '%s' is not a list of %" PRId64 " names",
                    key, count);
    const char **items;
    ALLOCATE(context, arena, items, count);
    for (int64_t i = 0; i < count; i++)
        items[i] = json_string_value(json_array_get(list, (size_t)i));
    *texts = items;
    return MERCER_OK;
}

static mercer_status open_names(mercer_context *context, State *state, const char *key,
                                int64_t count, const char *const **names) {
    const json_t *list = json_object_get(state->metadata, key);
    return list ? open_texts(context, &state->arena, list, key, count, names) : MERCER_OK;
}

static mercer_status open_kernel(mercer_context *context, mercer_model *model) {
    if (model->kernel || !json_object_get(model->state.metadata, "kernel"))
        return MERCER_OK;
    const char *text = NULL;
    TRY(state_require_text(context, &model->state, "kernel", &text));
    KernelData data = {.x = mercer_matrix_float64(NULL, 0, model->column_count),
                       .column_names = model->column_names};
    mercer_kernel *parsed = NULL;
    mercer_status status = mercer_kernel_parse(context, text, &parsed);
    if (status == MERCER_OK)
        status = kernel_resolve(context, &model->state.arena, parsed, &data, &model->kernel);
    mercer_kernel_destroy(parsed);
    if (status == MERCER_INVALID_ARGUMENT)
        return FAIL(context, MERCER_BAD_FILE, "the model's kernel is invalid: %s",
                    context->message);
    return status;
}

/* The metadata, with the lists last: there may be thousands of names. */
mercer_status model_open_report(mercer_context *context, mercer_model *model) {
    static const char *const LISTS[] = {"notes", "target_names", "column_names", NULL};
    State *state = &model->state;
    if (!is_list_of_text(json_object_get(state->metadata, "notes")))
        return FAIL(context, MERCER_BAD_FILE, "the model's 'notes' is not a list of sentences");
    json_t *report = json_copy(state->metadata);
    TRY(adopt_json(context, &state->arena, report));
    (void)json_object_del(report, "encoding");
    for (const char *const *key = LISTS; *key; key++)
        if (json_object_del(report, *key) == 0 &&
            json_object_set(report, *key, json_object_get(state->metadata, *key)) != 0)
            return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
    return format_json(context, &state->arena, report, 0, &model->report);
}

mercer_status model_open(mercer_context *context, mercer_model *model) {
    State *state = &model->state;
    TRY(open_kind(context, model));
    TRY(open_counts(context, model));
    TRY(open_names(context, state, "column_names", model->column_count, &model->column_names));
    TRY(open_names(context, state, "target_names", model->target_count, &model->target_names));
    TRY(open_kernel(context, model));
    TRY(model->kind->open(context, model));
    TRY(encoding_open(context, state, model->column_count, &model->encoding));
    return model_open_report(context, model);
}

mercer_status model_finish(mercer_context *context, mercer_status status, mercer_model *fitted,
                           mercer_model **model) {
    if (status == MERCER_OK)
        status = model_open(context, fitted);
    if (status == MERCER_OK)
        *model = fitted;
    else
        mercer_model_destroy(fitted);
    return status;
}
