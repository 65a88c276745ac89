#include "files.h"
#include "results.h"

enum {
    MOST_DRAWS = 1000000
};

void run_sample(Job *job) {
    int64_t count = job->flags[FLAG_DRAWS] ? (int64_t)parse_count(job, FLAG_DRAWS, MOST_DRAWS) : 1;
    if (count == 0)
        fail(job, "--count is 0, but must be 1 or more");
    check_output(job);
    load_model(job);
    Results results = begin_results(job, count);
    for (int64_t k = 0; k < count; k++)
        add_quantity(job, &results, format_text(job, "sample_%" PRId64, k));
    mercer_gp_query query = {.x = results.rows.inputs, .prior = job->flags[FLAG_PRIOR] != NULL};
    check(job, mercer_gp_sample(job->context, job->model, &query, &results.numbers));
    write_results(job, &results);
}
