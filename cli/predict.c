#include "columns.h"
#include "files.h"

static const char *prediction_name(Job *job, int64_t target) {
    const char *const *names = mercer_model_target_names(job->model);
    if (mercer_model_target_count(job->model) == 1)
        return "prediction";
    int64_t width = 0, position = names ? named_position(names[target], &width) : target;
    return position >= 0 ? format_text(job, "prediction_%" PRId64, position)
                         : format_text(job, "prediction_%s", names[target]);
}

static const char *const *make_header(Job *job, const mercer_table *table, mercer_columns kept) {
    int64_t targets = mercer_model_target_count(job->model);
    const char *const *names = column_names(job, table, kept);
    const char **header = allocate(job, kept.count + targets, sizeof *header);
    for (int64_t j = 0; j < kept.count; j++)
        header[j] = names ? names[j] : format_text(job, "column_%" PRId64, kept.indices[j]);
    for (int64_t j = 0; j < targets; j++)
        header[kept.count + j] = prediction_name(job, j);
    return header;
}

void run_predict(Job *job) {
    check_output(job);
    load_model(job);
    mercer_table *table = open_table(job, 1);
    mercer_table_request request = match_model(job, table, false);
    mercer_table_rows rows = read_table(job, table, request, false);

    mercer_matrix predictions = allocate_matrix(
        job, rows.inputs.rows, mercer_model_target_count(job->model), "the table of predictions");
    check(job, mercer_model_predict(job->context, job->model, &rows.inputs, &predictions));

    const char *const *header = make_header(job, table, request.text);
    check(job, mercer_table_write_csv(job->context, begin_output(job), header, rows.text,
                                      request.text.count, &predictions));
    end_output(job);
}
