#include "columns.h"
#include "files.h"
#include "indices.h"

#include <string.h>

static mercer_matrix read_points(Job *job, mercer_table *table, mercer_columns columns) {
    return read_table(job, table, (mercer_table_request){.inputs = columns}, true).inputs;
}

static void resolve_kernel(Job *job, const mercer_matrix *points, const char *const *names) {
    check(job,
          mercer_kernel_resolve(job->context, job->kernel, points, names, &job->resolved_kernel));
    const char *text = mercer_kernel_text(job->resolved_kernel);
    if (strcmp(text, mercer_kernel_text(job->kernel)) != 0)
        note(job, "the kernel is %s", text);
}

void run_gram(Job *job) {
    check(job, mercer_kernel_parse(job->context, required_flag(job, FLAG_KERNEL), &job->kernel));
    check_output(job);

    bool paired = job->operand_count == 2;
    mercer_table *first = open_table(job, 0), *second = paired ? open_table(job, 1) : NULL;
    share_indices(job, first, second);
    mercer_table_request all = {0};
    bool alike = !paired || mercer_table_is_libsvm(second);
    mercer_columns columns = alike && request_all_indices(job, first, false, &all)
                                 ? all.inputs
                                 : input_columns(job, first, all);
    const char *const *names = column_names(job, first, columns);
    mercer_matrix x = read_points(job, first, columns), y = x;
    if (paired) {
        columns = match_second(job, first, columns, second);
        names = names ? names : column_names(job, second, columns);
        y = read_points(job, second, columns);
    }

    mercer_matrix gram = allocate_matrix(job, x.rows, y.rows, "the Gram matrix");
    resolve_kernel(job, &y, names);
    check(job,
          mercer_kernel_gram(job->context, job->resolved_kernel, &x, paired ? &y : NULL, &gram));
    write_matrix(job, NULL, NULL, 0, &gram);
}
