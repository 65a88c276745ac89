#include "fit.h"

#include "classes.h"
#include "columns.h"
#include "files.h"
#include "indices.h"
#include "report.h"

#include <string.h>

static mercer_table_request choose_columns(Job *job, const mercer_table *table) {
    mercer_table_request request = {.targets = listed_columns(job, table, FLAG_TARGETS),
                                    .weights = listed_columns(job, table, FLAG_WEIGHT),
                                    .groups = listed_columns(job, table, FLAG_GROUP)};
    if (request_all_indices(job, table, true, &request))
        return request;
    if (request.weights.count > 1 || request.groups.count > 1)
        fail(job, "--%s takes one column", request.weights.count > 1 ? "weight" : "group");
    /* Until the inputs are chosen, this keeps the noise from being taken for something else. */
    request.inputs = listed_columns(job, table, FLAG_NOISE_COLUMN);
    if (request.inputs.count > 1)
        fail(job, "--noise-column takes one column");
    if (!request.targets.count &&
        (job->model_kind->task != TASK_DETECT || mercer_table_is_libsvm(table))) {
        mercer_columns rest = other_columns(job, table, request);
        if (rest.count)
            request.targets = (mercer_columns){rest.indices + rest.count - 1, 1};
    }
    request.inputs = input_columns(job, table, request);
    request.mixed = !mercer_kernel_is_precomputed(job->kernel);
    request.labels = job->task_is_open || job->model_kind->task == TASK_CLASSIFY;
    check_distinct(job, table, request);
    return request;
}

/* Whether the file is just the inputs and then the targets, which needs no names to record it. */
static bool has_plain_layout(const mercer_table *table, mercer_table_request request) {
    int64_t inputs = request.inputs.count, width = inputs + request.targets.count;
    for (int64_t j = 0; request.inputs.indices && j < width; j++)
        if ((j < inputs ? request.inputs.indices[j] : request.targets.indices[j - inputs]) != j)
            return false;
    return width == mercer_table_column_count(table);
}

/* The names by which predict and score will find these columns again. */
static const char *const *names_to_store(Job *job, const mercer_table *table,
                                         mercer_table_request request, mercer_columns columns,
                                         FlagId flag) {
    const char *const *names = column_names(job, table, columns);
    if (!names)
        return has_plain_layout(table, request) ? NULL : position_names(job, table, columns);
    /* Looking a name up fails if two columns have it. */
    if (!job->flags[flag])
        (void)named_columns(job, table, names, columns.count, NULL);
    return names;
}

/* Reads the rows' own noise as one more input, and hands it to the Gaussian process's options. */
static mercer_table_rows read_with_noise(Job *job, mercer_table *table,
                                         mercer_table_request request) {
    int64_t width = request.inputs.count, *indices = allocate(job, width + 1, sizeof *indices);
    memcpy(indices, request.inputs.indices, (size_t)width * sizeof *indices);
    indices[width] = listed_columns(job, table, FLAG_NOISE_COLUMN).indices[0];
    request.inputs = (mercer_columns){indices, width + 1};
    check_distinct(job, table, request);
    mercer_table_rows rows = read_table(job, table, request, true);
    if (rows.levels && rows.levels[width].names)
        fail(job, "%s", rows.levels[width].first_word);
    double *noise = allocate(job, rows.inputs.rows, sizeof *noise);
    for (int64_t i = 0; i < rows.inputs.rows; i++)
        noise[i] = ((const double *)rows.inputs.data)[i * (width + 1) + width];
    job->model_options.gp.row_noise = noise;
    rows.inputs.columns = width;
    return rows;
}

static bool fits_intercept(const Job *job) {
    for (const mercer_option *option = job->model_kind->option_table(); option->name; option++)
        if (strcmp(option->name, "intercept") == 0)
            return *(const bool *)((const char *)&job->model_options + option->offset);
    return true;
}

/* Gives the encoded data, and replaces the job's kernel by the one for its columns. */
static const mercer_dataset *encode(Job *job, const mercer_dataset *data) {
    bool intercept = fits_intercept(job);
    mercer_encoding_use use = {job->kernel, !intercept || job->flags[FLAG_COVARIANCE],
                               .baseline = intercept && !job->kernel};
    check(job, mercer_encoding_create(job->context, data, &use, &job->encoding));
    const mercer_kernel *rewritten = mercer_encoding_kernel(job->encoding);
    if (rewritten != job->kernel) {
        mercer_kernel_destroy(job->kernel);
        job->kernel = NULL;
        check(job, mercer_kernel_parse(job->context, mercer_kernel_text(rewritten), &job->kernel));
    }
    return mercer_encoding_dataset(job->encoding);
}

void parse_model_kernel(Job *job) {
    mercer_kernel_destroy(job->kernel);
    job->kernel = NULL;
    const char *basis = job->flags[FLAG_BASIS], *fallback = job->model_kind->default_kernel;
    const char *expression = job->flags[FLAG_KERNEL];
    if (basis && strncmp(basis, POLY_BASIS, strlen(POLY_BASIS)) != 0)
        expression = basis;
    else if (!expression && fallback && *fallback)
        expression = fallback;
    if (expression)
        check(job, mercer_kernel_parse(job->context, expression, &job->kernel));
}

mercer_dataset read_training_data(Job *job) {
    mercer_table *table = open_table(job, 0);
    mercer_table_request request = choose_columns(job, table);
    mercer_dataset data = {
        .column_names = names_to_store(job, table, request, request.inputs, FLAG_INPUTS),
        .target_names = names_to_store(job, table, request, request.targets, FLAG_TARGETS)};
    mercer_table_rows rows = job->flags[FLAG_NOISE_COLUMN] ? read_with_noise(job, table, request)
                                                           : read_table(job, table, request, true);
    settle_task(job, table, &rows);
    parse_model_kernel(job);
    data.x = rows.inputs;
    data.y = rows.targets;
    if (!request.targets.count) {
        data.y = allocate_matrix(job, data.x.rows, 1, "the target");
        data.target_names = NULL;
    }
    data.weights = rows.weights;
    data.levels = rows.levels;
    data.groups = rows.groups;
    return data;
}

mercer_status fit_model(Job *job, const mercer_dataset *data) {
    bool as_given =
        job->model_kind->encodes || data->x.offsets || mercer_kernel_is_precomputed(job->kernel);
    mercer_status status = job->model_kind->fit(job, as_given ? data : encode(job, data));
    if (status != MERCER_OK || !job->encoding)
        return status;
    return mercer_encoding_attach(job->context, job->encoding, job->model);
}

void run_fit(Job *job) {
    (void)required_flag(job, FLAG_OUTPUT);
    parse_model_kernel(job);
    check_output(job);
    mercer_dataset data = read_training_data(job);
    check(job, fit_model(job, &data));
    if (mercer_table_is_libsvm(job->tables[0]))
        check(job, mercer_libsvm_record(job->context, job->tables[0], job->model));
    save_model(job);
    print_model_report(job);
}
