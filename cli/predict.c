#include "columns.h"
#include "files.h"

#include <stdlib.h>

enum {
    MAX_QUANTITIES = 5
};

/* What is written for each target, and the view through which the library delivers it. */
typedef struct Quantity {
    const char *name;
    mercer_matrix *out;
} Quantity;

static int list_quantities(const Job *job, mercer_error_bars *bars, Quantity *list) {
    int count = 0;
    list[count++] = (Quantity){"prediction", &bars->mean};
    if (job->flags[FLAG_STD]) {
        list[count++] = (Quantity){"std_f", &bars->std_f};
        list[count++] = (Quantity){"std_y", &bars->std_y};
    }
    if (job->flags[FLAG_INTERVAL]) {
        list[count++] = (Quantity){"lower", &bars->lower};
        list[count++] = (Quantity){"upper", &bars->upper};
    }
    return count;
}

static double interval_level(Job *job) {
    const char *text = job->flags[FLAG_INTERVAL];
    if (!text)
        return 0;
    char *end = NULL;
    double level = strtod(text, &end);
    if (*end || !(level > 0 && level < 1))
        fail(job, "--interval is '%s', but must lie between 0 and 1, as 0.95 does", text);
    return level;
}

static const char *column_name(Job *job, const char *quantity, int64_t target) {
    const char *const *names = mercer_model_target_names(job->model);
    if (mercer_model_target_count(job->model) == 1)
        return quantity;
    int64_t width = 0, position = names ? named_position(names[target], &width) : target;
    return position >= 0 ? format_text(job, "%s_%" PRId64, quantity, position)
                         : format_text(job, "%s_%s", quantity, names[target]);
}

static const char *const *make_header(Job *job, const mercer_table *table, mercer_columns kept,
                                      const Quantity *quantities, int count) {
    int64_t targets = mercer_model_target_count(job->model);
    const char *const *names = column_names(job, table, kept);
    const char **header = allocate(job, kept.count + count * targets, sizeof *header);
    for (int64_t j = 0; j < kept.count; j++)
        header[j] = names ? names[j] : format_text(job, "column_%" PRId64, kept.indices[j]);
    for (int64_t j = 0; j < count * targets; j++)
        header[kept.count + j] = column_name(job, quantities[j / targets].name, j % targets);
    return header;
}

void run_predict(Job *job) {
    double level = interval_level(job);
    check_output(job);
    load_model(job);
    mercer_table *table = open_table(job, 1);
    mercer_table_request request = match_model(job, table, false);
    mercer_table_rows rows = read_table(job, table, request, false);

    mercer_error_bars bars = {0};
    Quantity quantities[MAX_QUANTITIES];
    int count = list_quantities(job, &bars, quantities);
    int64_t targets = mercer_model_target_count(job->model);
    mercer_matrix results =
        allocate_matrix(job, rows.inputs.rows, count * targets, "the table of predictions");
    for (int k = 0; k < count; k++) {
        *quantities[k].out = results;
        quantities[k].out->columns = targets;
        quantities[k].out->data = (double *)results.data + (results.rows ? k * targets : 0);
    }
    check(job, count == 1 ? mercer_model_predict(job->context, job->model, &rows.inputs, &results)
                          : mercer_model_predict_error_bars(job->context, job->model, &rows.inputs,
                                                            level, &bars));

    const char *const *header = make_header(job, table, request.text, quantities, count);
    check(job, mercer_table_write_csv(job->context, begin_output(job), header, rows.text,
                                      request.text.count, &results));
    end_output(job);
}
