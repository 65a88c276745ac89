/* What a model remembers of the indices in a LIBSVM data file. */
#include "model/model.h"

#include <mercer/libsvm.h>

mercer_status mercer_libsvm_record(mercer_context *context, const mercer_table *table,
                                   mercer_model *model) {
    REQUIRE(context, model);
    if (!mercer_table_is_libsvm(table))
        return FAIL(context, MERCER_INVALID_ARGUMENT, "the table is not in LIBSVM's format");
    State *state = &model->state;
    TRY(state_set(context, state, "index_base", json_integer(mercer_table_index_base(table))));
    TRY(state_set(context, state, "index_width",
                  json_integer(mercer_table_column_count(table) - 1)));
    return model_open_report(context, model);
}

/* Its points are sparse and its kernel treats all columns alike, so only the count changes. */
static mercer_status widen(mercer_context *context, mercer_model *model, int64_t width) {
    TRY(state_set(context, &model->state, "columns", json_integer(width)));
    model->kernel = NULL;
    return model_open(context, model);
}

mercer_status mercer_libsvm_match(mercer_context *context, mercer_model *model, mercer_table *table,
                                  int64_t *outside) {
    REQUIRE(context, model);
    const json_t *base = json_object_get(model->state.metadata, "index_base");
    const json_t *width = json_object_get(model->state.metadata, "index_width");
    int64_t own_base = mercer_table_index_base(table);
    int64_t first = base ? json_integer_value(base) : own_base;
    int64_t end = own_base + mercer_table_column_count(table) - 1;
    if (base && !width && first >= 0 && end - first > model->column_count)
        TRY(widen(context, model, end - first));
    return mercer_table_set_indices(
        context, table, first, width ? json_integer_value(width) : mercer_model_column_count(model),
        outside);
}
