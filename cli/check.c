#include "columns.h"
#include "files.h"
#include "matrices.h"
#include "report.h"
#include "terminal.h"

#include <math.h>
#include <string.h>

enum {
    EXIT_NOT_A_KERNEL = 1
};

void init_check(CommandOptions *options) {
    mercer_check_options_init(&options->check, sizeof options->check);
}

static void check_file(Job *job) {
    mercer_check_options *options = &job->options.check;
    mercer_table_rows rows = read_square(job, false).rows;
    options->from_file = true;
    if (isnan(options->rounding) && isnan(options->digits)) {
        options->rounding = rows.rounding;
        options->digits = rows.digits;
    }
    check(job, mercer_check_matrix(job->context, &rows.inputs, options, &job->check));
}

static void check_expression(Job *job) {
    if (job->operand_count == 0) {
        check(job, mercer_check_kernel(job->context, job->kernel, NULL, &job->options.check,
                                       &job->check));
        return;
    }
    mercer_table *table = open_table(job, 0);
    mercer_table_request request = {0};
    request.inputs = input_columns(job, table, request);
    mercer_matrix x = read_table(job, table, request, true).inputs;
    check(job,
          mercer_kernel_resolve(job->context, job->kernel, &x,
                                column_names(job, table, request.inputs), &job->resolved_kernel));
    check(job, mercer_check_kernel(job->context, job->resolved_kernel, &x, &job->options.check,
                                   &job->check));
}

/* These give NULL for what there is none of. */
static json_t *number(double value) {
    return isfinite(value) ? json_real(value) : NULL;
}

static json_t *list(const double *values, int64_t count) {
    json_t *array = count ? json_array() : NULL;
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(array, json_real(values[i]));
    return array;
}

static json_t *point_list(mercer_matrix points) {
    json_t *array = points.rows ? json_array() : NULL;
    for (int64_t i = 0; i < points.rows; i++)
        json_array_append_new(array,
                              list((double *)points.data + i * points.columns, points.columns));
    return array;
}

static json_t *describe(const mercer_check *c) {
    static const char *const VERDICTS[] = {"valid", "valid within the file's rounding",
                                           "not a kernel"};
    json_t *entry =
        c->row < 0 ? NULL : json_pack("[II]", (json_int_t)c->row, (json_int_t)c->column);
    return json_pack("{ss ss sb ss* so* so* so* so* so* so* so* so*}", "verdict",
                     VERDICTS[c->verdict], "summary", c->summary, "proven", c->proven, "kernel",
                     c->kernel, "rows", c->rows ? json_integer(c->rows) : NULL, "entry", entry,
                     "points", point_list(c->points), "witness",
                     list(c->witness.data, c->witness.rows), "value", number(c->value), "tolerance",
                     number(c->tolerance), "min_eigenvalue", number(c->min_eigenvalue),
                     "max_eigenvalue", number(c->max_eigenvalue));
}

/* The summary stands alone, above what it does not say already. */
static void print_summary(const mercer_check *c, json_t *report) {
    static const char *const SAID[] = {"verdict", "summary", "proven",    "rows",
                                       "entry",   "value",   "tolerance", NULL};
    print_escaped(stdout, c->summary);
    putchar('\n');
    for (const char *const *key = SAID; *key; key++)
        json_object_del(report, *key);
}

void run_check(Job *job) {
    if (job->flags[FLAG_KERNEL])
        check(job, mercer_kernel_parse(job->context, job->flags[FLAG_KERNEL], &job->kernel));
    else if (job->operand_count == 0)
        fail(job, "give a matrix or a kernel; usage: mercer check %s", job->command->usage);
    bool is_matrix = !job->kernel || (job->operand_count > 0 &&
                                      strcmp(mercer_kernel_text(job->kernel), "precomputed") == 0);
    (is_matrix ? check_file : check_expression)(job);

    json_t *report = describe(job->check);
    if (!job->flags[FLAG_JSON])
        print_summary(job->check, report);
    print_report(job, report);
    if (job->check->verdict == MERCER_NOT_A_KERNEL)
        job->exit_status = EXIT_NOT_A_KERNEL;
}
