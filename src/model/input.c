/* From a caller's rows to those that a kind of model knows, and derivatives back again. */
#include "model/encoding/encoding.h"
#include "model/model.h"

mercer_status model_check_columns(mercer_context *context, const mercer_model *model,
                                  const Matrix *x) {
    REQUIRE(context, model);
    TRY(matrix_check_view(context, "x", x));
    if (x->columns != mercer_model_column_count(model))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "x has %" PRId64 " column%s, but the model was fitted on %" PRId64, x->columns,
                    x->columns == 1 ? "" : "s", mercer_model_column_count(model));
    return MERCER_OK;
}

mercer_status model_accept_input(mercer_context *context, Arena *arena, const mercer_model *model,
                                 const Matrix *x, Matrix *accepted) {
    TRY(model_check_columns(context, model, x));
    if (model->encoding)
        return encoding_apply(context, arena, model->encoding, *x, accepted);
    *accepted = *x;
    return matrix_check_input(context, "x", x);
}

static mercer_status evaluate(mercer_context *context, Arena *arena, const mercer_model *model,
                              ModelFunction function, const Matrix *x, Matrix out) {
    Matrix accepted;
    TRY(model_accept_input(context, arena, model, x, &accepted));
    return x->rows == 0 ? MERCER_OK : function(context, model, accepted, out);
}

mercer_status model_evaluate(mercer_context *context, const mercer_model *model,
                             ModelFunction function, const Matrix *x, Matrix out) {
    Arena arena = {0};
    return arena_finish(&arena, evaluate(context, &arena, model, function, x, out));
}

/* Nothing changes with a text, a gap or a wild value. */
static mercer_status chain(mercer_context *context, Arena *arena, const mercer_model *model,
                           ModelFunction gradient, Matrix x, Matrix out) {
    int64_t t = model->target_count, width = model->column_count * t;
    Matrix inner;
    TRY(mercer_context_check_memory(context, (double)x.rows * (double)width * sizeof(double),
                                    "the gradient"));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, width, &inner));
    TRY(model_evaluate(context, model, gradient, &x, inner));
    matrix_fill(out, 0);
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t k = 0; k < model->column_count; k++) {
            const Feature *feature = &model->encoding->features[k];
            int64_t column = (int64_t)feature->column;
            double value = matrix_get(x, i, column);
            if (feature->shows != SHOWS_NUMBER || isnan(value) || feature_is_wild(feature, value))
                continue;
            for (int64_t j = 0; j < t; j++)
                matrix_set(out, i, column * t + j,
                           matrix_get(inner, i, k * t + j) * feature_slope(feature, value));
        }
    }
    return MERCER_OK;
}

mercer_status model_differentiate(mercer_context *context, const mercer_model *model,
                                  ModelFunction gradient, const Matrix *x, const Matrix *out) {
    TRY(model_check_columns(context, model, x));
    TRY(matrix_check_output(context, "out", out, x->rows, x->columns * model->target_count));
    if (!model->encoding)
        return model_evaluate(context, model, gradient, x, *out);
    Arena arena = {0};
    return arena_finish(&arena, chain(context, &arena, model, gradient, *x, *out));
}
