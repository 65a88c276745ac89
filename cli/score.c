#include "columns.h"
#include "files.h"
#include "report.h"

/* json_real gives NULL for a score that is not finite, which "o?" turns into null and "o*" omits.
 */
static json_t *describe_scores(mercer_scores scores, mercer_table_rows rows) {
    return json_pack("{s:o?, s:o?, s:o?, s:o*, s:o*, s:I, s:I}", "rmse", json_real(scores.rmse),
                     "mae", json_real(scores.mae), "r2", json_real(scores.r2), "nll",
                     json_real(scores.nll), "coverage95", json_real(scores.coverage95), "rows",
                     (json_int_t)rows.inputs.rows, "skipped", (json_int_t)rows.skipped);
}

void run_score(Job *job) {
    load_model(job);
    mercer_table *table = open_table(job, 1);
    mercer_table_rows rows = read_table(job, table, match_model(job, table, true), true);
    mercer_scores scores;
    check(job, mercer_model_score(job->context, job->model, &rows.inputs, &rows.targets, &scores));
    print_report(job, describe_scores(scores, rows));
}
