#include "indices.h"

#include <math.h>

static int64_t end_index(const mercer_table *table) {
    return mercer_table_index_base(table) + mercer_table_column_count(table) - 1;
}

void match_indices(Job *job, mercer_table *table) {
    if (!mercer_table_is_libsvm(table))
        return;
    int64_t outside = 0;
    check(job, mercer_libsvm_match(job->context, job->model, table, &outside));
    int64_t base = mercer_table_index_base(table);
    if (isnan(mercer_model_number(job->model, "index_base")))
        note(job, "%s: index %" PRId64 " is taken for the model's first input",
             mercer_table_name(table), base);
    if (outside)
        note(job,
             "%s: left out %" PRId64 " value%s outside the model's indices, %" PRId64
             " to %" PRId64,
             mercer_table_name(table), outside, plural(outside), base, end_index(table) - 1);
}

bool request_all_indices(Job *job, const mercer_table *table, bool with_label,
                         mercer_table_request *request) {
    const char *const *flags = job->flags;
    if (!mercer_table_is_libsvm(table) || flags[FLAG_INPUTS] || flags[FLAG_TARGETS] ||
        flags[FLAG_KEEP] || flags[FLAG_WEIGHT] || flags[FLAG_GROUP] || flags[FLAG_NOISE_COLUMN])
        return false;
    int64_t *label = allocate(job, 1, sizeof *label);
    *label = mercer_table_column_count(table) - 1;
    *request = (mercer_table_request){{NULL, *label}, {label, with_label}};
    return true;
}

void share_indices(Job *job, mercer_table *first, mercer_table *second) {
    if (!mercer_table_is_libsvm(first) || !mercer_table_is_libsvm(second))
        return;
    int64_t base = mercer_table_index_base(first) && mercer_table_index_base(second), outside = 0;
    int64_t end = end_index(first) > end_index(second) ? end_index(first) : end_index(second);
    check(job, mercer_table_set_indices(job->context, first, base, end - base, &outside));
    check(job, mercer_table_set_indices(job->context, second, base, end - base, &outside));
}
