#include "model/model.h"

#include <math.h>

mercer_status dataset_check_shapes(mercer_context *context, Matrix x, Matrix y) {
    if (x.rows == 0)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "x has no rows");
    if (x.rows != y.rows)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "x has %" PRId64 " rows, but y has %" PRId64,
                    x.rows, y.rows);
    if (x.columns == 0 || y.columns == 0)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "%s has no columns", x.columns ? "y" : "x");
    return MERCER_OK;
}

static mercer_status check_weights(mercer_context *context, const double *weights, int64_t rows) {
    bool any_positive = false;
    for (int64_t i = 0; i < rows; i++) {
        if (!isfinite(weights[i]) || weights[i] < 0)
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "the weight of row %" PRId64
                        " (counting from 0) is %g, but weights must be finite and not negative",
                        i, weights[i]);
        any_positive |= weights[i] > 0;
    }
    if (!any_positive)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "the weights are all zero");
    return MERCER_OK;
}

mercer_status dataset_check_names(mercer_context *context, const char *field,
                                  const char *const *names, int64_t count) {
    for (int64_t i = 0; names && i < count; i++) {
        json_t *text = json_string(names[i]);
        if (!text)
            return FAIL(context, MERCER_INVALID_ARGUMENT, "%s[%" PRId64 "] is %s", field, i,
                        names[i] ? "not valid UTF-8" : "NULL");
        json_decref(text);
    }
    return MERCER_OK;
}

mercer_status dataset_check_table(mercer_context *context, const mercer_dataset *data) {
    REQUIRE(context, data);
    TRY(matrix_check_view(context, "x", &data->x));
    TRY(matrix_check_dense(context, "y", &data->y));
    TRY(dataset_check_shapes(context, data->x, data->y));
    if (data->weights)
        TRY(check_weights(context, data->weights, data->x.rows));
    TRY(dataset_check_names(context, "column_names", data->column_names, data->x.columns));
    return dataset_check_names(context, "target_names", data->target_names, data->y.columns);
}

mercer_status dataset_check_encoded(mercer_context *context, const mercer_dataset *data) {
    TRY(dataset_check_table(context, data));
    if (data->levels)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "the data has levels, so it must go through mercer_encoding_create first");
    return MERCER_OK;
}

mercer_status dataset_check(mercer_context *context, const mercer_dataset *data) {
    TRY(dataset_check_encoded(context, data));
    return matrix_check_input(context, "x", &data->x);
}
