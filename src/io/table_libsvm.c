/* A LIBSVM data file as a table: a column for each index, and then the labels. */
#include "base/number.h"
#include "base/sparse.h"
#include "io/table.h"

#include <math.h>

mercer_status table_try_libsvm(mercer_context *context, mercer_table *table) {
    const mercer_table_options *options = &table->options;
    if (options->delimiter != MERCER_DELIMITER_AUTO || options->header == MERCER_HEADER_YES ||
        options->skip > 0)
        return MERCER_OK;
    TRY(libsvm_recognise(context, &table->source, &table->is_libsvm));
    if (!table->is_libsvm)
        return MERCER_OK;
    int64_t most = isnan(options->rows) ? INT64_MAX : (int64_t)options->rows;
    TRY(libsvm_rows_read(context, &table->source, most, &table->libsvm));
    table->index_base = !table->libsvm.has_zero;
    table->column_count = table->libsvm.highest - table->index_base + 2;
    return MERCER_OK;
}

bool mercer_table_is_libsvm(const mercer_table *table) {
    return table && table->is_libsvm;
}

int64_t mercer_table_index_base(const mercer_table *table) {
    return table ? table->index_base : 0;
}

mercer_status mercer_table_set_indices(mercer_context *context, mercer_table *table, int64_t base,
                                       int64_t width, int64_t *outside) {
    REQUIRE(context, table);
    REQUIRE(context, outside);
    if (!table->is_libsvm || table->was_read)
        return FAIL(context, MERCER_INVALID_ARGUMENT, "%s is not unread data in LIBSVM's format",
                    table->source.name);
    if (base < 0 || base > 1 || width < 1 || width > MERCER_LIBSVM_MAX_INDEX + 1 - base)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "indices must start at 0 or 1, and end by %d, but there are %" PRId64
                    " from %" PRId64,
                    MERCER_LIBSVM_MAX_INDEX, width, base);
    table->index_base = base;
    table->column_count = width + 1;
    const int32_t *indices = (const int32_t *)table->libsvm.indices.bytes;
    *outside = 0;
    for (size_t k = 0; k < table->libsvm.indices.size / sizeof *indices; k++)
        *outside += indices[k] < base || indices[k] >= base + width;
    return MERCER_OK;
}

/* Turns the indices into columns, in place, and leaves out those that have none. */
static Matrix renumber(mercer_table *table) {
    Matrix x = libsvm_rows_matrix(&table->libsvm);
    x.columns = table->column_count - 1;
    double *values = x.data;
    int32_t *indices = (int32_t *)x.indices, *offsets = (int32_t *)x.offsets, kept = 0, k = 0;
    for (int64_t i = 1; i <= x.rows; offsets[i++] = kept) {
        for (; k < offsets[i]; k++) {
            int64_t column = indices[k] - table->index_base;
            values[kept] = values[k];
            indices[kept] = (int32_t)column;
            kept += column >= 0 && column < x.columns;
        }
    }
    return x;
}

static mercer_status check_roles(mercer_context *context, const mercer_table *table,
                                 const mercer_table_request *request) {
    int64_t label = table->column_count - 1;
    bool sound = request->weights.count == 0 && request->groups.count == 0;
    for (int64_t j = 0; request->inputs.indices && j < request->inputs.count; j++)
        sound &= request->inputs.indices[j] != label;
    for (int64_t j = 0; j < request->targets.count; j++)
        sound &= request->targets.indices[j] == label;
    if (sound && request->targets.count <= 1)
        return MERCER_OK;
    return FAIL(context, MERCER_INVALID_ARGUMENT,
                "%s is in LIBSVM's format, where the features are inputs, the label (column "
                "%" PRId64 ") is the target, and there are no weights or groups",
                table->source.name, label);
}

static mercer_status spell_out(mercer_context *context, mercer_table *table, Matrix x,
                               mercer_columns columns, const char *const **cells) {
    Matrix labels = libsvm_rows_labels(&table->libsvm);
    const char **text;
    ALLOCATE(context, &table->arena, text, x.rows * columns.count);
    *cells = text;
    for (int64_t i = 0; i < x.rows; i++) {
        for (int64_t k = 0; k < columns.count; k++) {
            int64_t j = columns.indices[k];
            char number[NUMBER_CAPACITY];
            number_format(j < x.columns ? matrix_get(x, i, j) : matrix_get(labels, i, 0), number);
            TRY(table_copy_text(context, table, number, text++));
        }
    }
    return MERCER_OK;
}

mercer_status table_read_libsvm(mercer_context *context, mercer_table *table,
                                const mercer_table_request *request, mercer_table_rows *rows) {
    TRY(check_roles(context, table, request));
    Matrix x = renumber(table);
    *rows =
        (mercer_table_rows){x, libsvm_rows_labels(&table->libsvm), .rounding = NAN, .digits = NAN};
    rows->targets.columns = request->targets.count;
    TRY(spell_out(context, table, x, request->text, &rows->text));
    mercer_columns inputs = request->inputs;
    bool whole = inputs.count == x.columns;
    for (int64_t j = 0; inputs.indices && j < inputs.count; j++) {
        if (inputs.indices[j] < 0)
            return FAIL(context, MERCER_INVALID_ARGUMENT, "%s has no missing values",
                        table->source.name);
        whole &= inputs.indices[j] == j;
    }
    source_close(&table->source);
    return whole ? MERCER_OK
                 : matrix_gather(context, &table->arena, x, select_all(x.rows),
                                 (Selection){inputs.indices, inputs.count}, &rows->inputs);
}
