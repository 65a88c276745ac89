#include "results.h"

#include "columns.h"
#include "files.h"

#include <string.h>

Results begin_results(Job *job, int64_t quantities) {
    mercer_table *table = open_table(job, 1);
    mercer_table_request request = match_model(job, table, false);
    mercer_columns kept = request.text;
    int64_t width = quantities * mercer_model_target_count(job->model);
    Results results = {.rows = read_table(job, table, request, false), .kept = kept.count};
    results.numbers =
        allocate_matrix(job, results.rows.inputs.rows, width, "the table of predictions");
    results.header = allocate(job, kept.count + width, sizeof *results.header);
    const char *const *names = column_names(job, table, kept);
    for (int64_t j = 0; j < kept.count; j++)
        results.header[j] = names ? names[j] : format_text(job, "column_%" PRId64, kept.indices[j]);
    return results;
}

const char *header_name(Job *job, const char *const *names, int64_t index) {
    int64_t width = 0, position = names ? named_position(names[index], &width) : index;
    return position >= 0 ? format_text(job, "%" PRId64, position) : names[index];
}

mercer_matrix add_quantity(Job *job, Results *results, const char *name) {
    const char *const *targets = mercer_model_target_names(job->model);
    mercer_matrix part = results->numbers;
    part.columns = mercer_model_target_count(job->model);
    part.data = (double *)part.data + (part.rows ? results->named : 0);
    bool features = strcmp(mercer_model_text(job->model, "model"), "features") == 0;
    if (features && !targets)
        fail(job, "out of memory for the names of %" PRId64 " features", part.columns);
    for (int64_t j = 0; j < part.columns; j++)
        results->header[results->kept + results->named++] =
            features            ? targets[j]
            : part.columns == 1 ? name
                                : format_text(job, "%s_%s", name, header_name(job, targets, j));
    return part;
}

void write_results(Job *job, const Results *results) {
    check(job, mercer_table_write_csv(job->context, begin_output(job), results->header,
                                      results->rows.text, results->kept, &results->numbers));
    end_output(job);
}
