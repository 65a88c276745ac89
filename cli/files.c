#include "files.h"

#include "indices.h"
#include "terminal.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_standard(const char *path) {
    return strcmp(path, "-") == 0;
}

void load_model(Job *job) {
    const char *path = is_standard(job->operands[0]) ? "/dev/stdin" : job->operands[0];
    check(job, mercer_model_load(job->context, path, &job->model));
}

mercer_table *open_table(Job *job, int operand) {
    mercer_table **table = &job->tables[operand];
    check(job, mercer_table_open(job->context, job->operands[operand], &job->table_options, table));
    for (int i = 0; mercer_table_note(*table, i); i++)
        note(job, "%s: %s", mercer_table_name(*table), mercer_table_note(*table, i));
    if (job->model)
        match_indices(job, *table);
    return *table;
}

mercer_table_rows read_table(Job *job, mercer_table *table, mercer_table_request request,
                             bool rows_needed) {
    mercer_table_rows rows;
    check(job, mercer_table_read(job->context, table, &request, &rows));
    if (rows_needed && rows.inputs.rows == 0)
        fail(job, "%s has no rows%s", mercer_table_name(table),
             rows.skipped ? " with a target" : "");
    if (rows.skipped)
        note(job, "%s: skipped %" PRId64 " row%s without a target", mercer_table_name(table),
             rows.skipped, plural(rows.skipped));
    if (request.mixed && job->model) {
        mercer_mismatch mismatch;
        mercer_matrix given = rows.inputs;
        if (mercer_table_is_libsvm(table))
            rows.inputs = allocate_matrix(job, given.rows, given.columns, "the encoded table");
        check(job, mercer_model_match(job->context, job->model, &given, rows.levels, &rows.inputs,
                                      &mismatch));
        if (*mismatch.note)
            note(job, "%s: %s", mercer_table_name(table), mismatch.note);
    }
    return rows;
}

const char *output_path(const Job *job) {
    return job->flags[FLAG_OUTPUT] ? job->flags[FLAG_OUTPUT] : "-";
}

bool output_is_standard(const Job *job) {
    return is_standard(output_path(job));
}

bool output_is_npy(const Job *job) {
    const char *extension = strrchr(output_path(job), '.');
    return extension && strcasecmp(extension, ".npy") == 0;
}

static bool describe(const char *path, int standard, struct stat *file) {
    return (is_standard(path) ? fstat(standard, file) : stat(path, file)) == 0;
}

/* Anything else is written directly, and may block for ever. */
static bool output_is_file(const Job *job) {
    struct stat file;
    const char *path = output_path(job);
    return !is_standard(path) && (stat(path, &file) != 0 || S_ISREG(file.st_mode));
}

static void close_output(Job *job) {
    mercer_output_destroy(job->output);
    job->output = NULL;
    terminal_allow_signals();
}

void check_output(Job *job) {
    struct stat output, input;
    bool exists = describe(output_path(job), STDOUT_FILENO, &output);
    for (int i = 0; exists && S_ISREG(output.st_mode) && i < job->operand_count; i++)
        if (describe(job->operands[i], STDIN_FILENO, &input) && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            fail(job, "the output would overwrite the input %s", job->operands[i]);
    /* Opening and closing a pipe would tell its reader that the output has ended. */
    if (exists && S_ISFIFO(output.st_mode))
        return;
    begin_output(job);
    close_output(job);
}

mercer_output *begin_output(Job *job) {
    if (output_is_file(job))
        terminal_defer_signals();
    else if (is_standard(output_path(job)) && isatty(STDOUT_FILENO)) /* a bar would garble it */
        mercer_context_set_progress(job->context, NULL, NULL);
    check(job, mercer_output_open(job->context, output_path(job), &job->output));
    return job->output;
}

void end_output(Job *job) {
    check(job, mercer_output_commit(job->context, job->output));
    close_output(job);
}

void write_matrix(Job *job, const char *const *names, const char *const *text, int64_t text_columns,
                  const mercer_matrix *numbers) {
    mercer_output *output = begin_output(job);
    if (output_is_npy(job))
        check(job, mercer_table_write_npy(job->context, output, numbers));
    else
        check(job,
              mercer_table_write_csv(job->context, output, names, text, text_columns, numbers));
    end_output(job);
}

void save_model(Job *job) {
    if (output_is_file(job))
        terminal_defer_signals();
    check(job, mercer_model_save(job->context, job->model, output_path(job)));
    terminal_allow_signals();
}

static void with_saving_as_output(Job *job, void (*step)(Job *)) {
    const char *output = job->flags[FLAG_OUTPUT];
    job->flags[FLAG_OUTPUT] = job->flags[FLAG_SAVE];
    if (job->flags[FLAG_SAVE])
        step(job);
    job->flags[FLAG_OUTPUT] = output;
}

void check_saving(Job *job) {
    const char *path = job->flags[FLAG_SAVE];
    if (path && (is_standard(path) || strcmp(path, output_path(job)) == 0))
        fail(job, "--save needs a file of its own");
    with_saving_as_output(job, check_output);
}

void save_if_asked(Job *job) {
    with_saving_as_output(job, save_model);
}
