#include "classes.h"
#include "columns.h"
#include "files.h"
#include "report.h"

void run_score(Job *job) {
    load_model(job);
    mercer_table *table = open_table(job, 1);
    mercer_table_request request = match_model(job, table, true);
    request.labels = mercer_model_class_count(job->model) > 0;
    mercer_table_rows rows = read_table(job, table, request, true);
    if (request.labels)
        match_classes(job, table, &rows);
    mercer_scores scores;
    check(job, mercer_model_score(job->context, job->model, &rows.inputs, &rows.targets, &scores));
    json_t *counts = json_pack("{s:I, s:I}", "rows", (json_int_t)rows.inputs.rows, "skipped",
                               (json_int_t)rows.skipped);
    print_report(job, describe_scores(scores, counts));
}
