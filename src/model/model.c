#include "model/model.h"

#include "model/encoding/encoding.h"

#include <math.h>
#include <stdlib.h>

int64_t mercer_model_column_count(const mercer_model *model) {
    return !model ? 0 : model->encoding ? model->encoding->column_count : model->column_count;
}

int64_t mercer_model_target_count(const mercer_model *model) {
    return model ? model->target_count : 0;
}

const char *const *mercer_model_column_names(const mercer_model *model) {
    return !model ? NULL : model->encoding ? model->encoding->column_names : model->column_names;
}

const char *const *mercer_model_target_names(const mercer_model *model) {
    if (model && model->name_targets)
        return model->name_targets(model);
    return model ? model->target_names : NULL;
}

const mercer_kernel *mercer_model_kernel(const mercer_model *model) {
    return model ? model->kernel : NULL;
}

const char *mercer_model_report(const mercer_model *model) {
    return model ? model->report : NULL;
}

static const json_t *find_entry(const mercer_model *model, const char *name) {
    return model ? json_object_get(model->state.metadata, name) : NULL;
}

double mercer_model_number(const mercer_model *model, const char *name) {
    const json_t *entry = find_entry(model, name);
    return json_is_number(entry) ? json_number_value(entry) : (double)NAN;
}

const char *mercer_model_text(const mercer_model *model, const char *name) {
    return json_string_value(find_entry(model, name));
}

mercer_status mercer_model_array(mercer_context *context, const mercer_model *model,
                                 const char *name, mercer_matrix *view) {
    REQUIRE(context, model);
    REQUIRE(context, name);
    REQUIRE(context, view);
    const Matrix *array = state_find_array(&model->state, name);
    if (array) {
        *view = *array;
        return MERCER_OK;
    }
    context_set_message(context, "the model has no array '%.100s'", name);
    for (int i = 0; i < model->state.array_count; i++)
        context_set_message(context, "%s%s '%s'", context->message, i == 0 ? ", only" : ",",
                            model->state.arrays[i].name);
    return MERCER_INVALID_ARGUMENT;
}

mercer_status model_check_predictions(mercer_context *context, Matrix out) {
    int64_t row, column;
    if (matrix_find_nonfinite(out, &row, &column))
        return FAIL(context, MERCER_NUMERICAL_ERROR,
                    "the prediction for row %" PRId64 " (counting from 0) overflows", row);
    return MERCER_OK;
}

mercer_status mercer_model_predict(mercer_context *context, const mercer_model *model,
                                   const mercer_matrix *x, const mercer_matrix *out) {
    TRY(model_check_columns(context, model, x));
    TRY(matrix_check_output(context, "out", out, x->rows, model->target_count));
    return model_evaluate(context, model, model->kind->predict, x, *out);
}

mercer_status mercer_model_gradient(mercer_context *context, const mercer_model *model,
                                    const mercer_matrix *x, const mercer_matrix *out) {
    REQUIRE(context, model);
    if (!model->kind->gradient)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "a model of kind '%s' has no gradients",
                    model->kind->name);
    return model_differentiate(context, model, model->kind->gradient, x, out);
}

void mercer_model_destroy(mercer_model *model) {
    if (model)
        arena_release(&model->state.arena);
    free(model);
}
