#include "columns.h"
#include "files.h"
#include "report.h"

#include <math.h>
#include <string.h>

/* A table, as the map reads it. */
typedef struct Input {
    mercer_table *table;
    mercer_table_request request;
    mercer_table_rows rows;
} Input;

void init_features(CommandOptions *options) {
    mercer_features_options_init(&options->features, sizeof options->features);
}

/* The files that flags name join the operands, which the output must not overwrite. */
static int flag_as_operand(Job *job, FlagId flag) {
    if (!job->flags[flag])
        return 0;
    job->operands[job->operand_count] = job->flags[flag];
    return job->operand_count++;
}

static Input open_data(Job *job) {
    Input data = {.table = open_table(job, 0)};
    data.request.text = listed_columns(job, data.table, FLAG_KEEP);
    data.request.inputs =
        input_columns(job, data.table, (mercer_table_request){.targets = data.request.text});
    return data;
}

static Input read_new_data(Job *job, const Input *data, int operand) {
    Input fresh = {.table = open_table(job, operand)};
    fresh.request.text = listed_columns(job, fresh.table, FLAG_KEEP);
    fresh.request.inputs = match_second(job, data->table, data->request.inputs, fresh.table);
    fresh.rows = read_table(job, fresh.table, fresh.request, false);
    return fresh;
}

static mercer_matrix read_prior(Job *job, int operand) {
    mercer_table *table = open_table(job, operand);
    mercer_table_request all = {0};
    all.inputs = other_columns(job, table, all);
    return read_table(job, table, all, true).inputs;
}

/* The columns' names, or else the stem and their places in the file. */
static const char *const *names_or_places(Job *job, const mercer_table *table,
                                          mercer_columns columns, const char *stem) {
    const char *const *names = column_names(job, table, columns);
    if (names)
        return names;
    const char **places = allocate(job, columns.count, sizeof *places);
    for (int64_t j = 0; j < columns.count; j++)
        places[j] = format_text(job, "%s%" PRId64, stem, columns.indices[j]);
    return places;
}

static const char *const *make_header(Job *job, const Input *data, const Input *shown) {
    const char *const *inputs = names_or_places(job, data->table, data->request.inputs, "x");
    size_t size = 0;
    check(job, mercer_features_names(job->context, job->model, inputs, NULL, 0, &size));
    char *name = allocate(job, (int64_t)size, 1);
    check(job, mercer_features_names(job->context, job->model, inputs, name, size, &size));

    mercer_columns kept = shown->request.text;
    const char *const *kept_names = names_or_places(job, shown->table, kept, "column_");
    int64_t count = kept.count + mercer_model_target_count(job->model);
    const char **header = allocate(job, count, sizeof *header);
    for (int64_t j = 0; j < kept.count; j++)
        header[j] = kept_names[j];
    for (int64_t j = kept.count; j < count; j++, name += strlen(name) + 1)
        header[j] = name;
    return header;
}

static void write_features(Job *job, const Input *data, const Input *shown) {
    const mercer_matrix *x = &shown->rows.inputs;
    int64_t dimension = mercer_model_target_count(job->model);
    mercer_matrix out = allocate_matrix(
        job, x->rows, dimension, format_text(job, "a table of %" PRId64 " features", dimension));
    check(job, mercer_model_predict(job->context, job->model, x, &out));
    write_matrix(job, output_is_npy(job) ? NULL : make_header(job, data, shown), shown->rows.text,
                 shown->request.text.count, &out);
}

static void print_dimension(Job *job, int64_t dimension) {
    if (job->flags[FLAG_JSON])
        print_report(job, json_pack("{sI}", "dimension", (json_int_t)dimension));
    else
        printf("%" PRId64 "\n", dimension);
}

/* Where the features take standard output, what matters of the report goes to notes. */
static void report(Job *job) {
    job->flags[FLAG_OUTPUT] = output_path(job);
    print_model_report(job);
    if (!output_is_standard(job))
        return;
    const char *kernel = mercer_model_text(job->model, "kernel");
    double error = mercer_model_number(job->model, "error");
    double bound = mercer_model_number(job->model, "error_bound");
    if (!isnan(error))
        note(job, "%" PRId64 " features give %s with a relative error of %.2g%s",
             mercer_model_target_count(job->model), kernel, error,
             isnan(bound) ? "" : format_text(job, ", and no value is off by over %.2g", bound));
}

void run_features(Job *job) {
    mercer_features_options options = job->options.features;
    check(job, mercer_kernel_parse(job->context, required_flag(job, FLAG_KERNEL), &job->kernel));
    int new_rows = flag_as_operand(job, FLAG_APPLY), prior = flag_as_operand(job, FLAG_PRIOR_COV);
    bool counts = job->flags[FLAG_DIMENSION] != NULL;
    if (counts && (job->flags[FLAG_OUTPUT] || job->flags[FLAG_SAVE] || new_rows))
        fail(job, "--count prints only the dimension, so it takes no -o, --save or --apply");
    if (job->flags[FLAG_KEEP] && output_is_npy(job))
        fail(job, "--keep needs CSV: a .npy file holds only the features");
    check_output(job);
    check_saving(job);

    Input data = open_data(job);
    mercer_columns inputs = data.request.inputs;
    const char *const *names = column_names(job, data.table, inputs);
    if (counts && options.method == MERCER_FEATURES_EXACT && !prior) {
        int64_t dimension = 0;
        check(job,
              mercer_features_count(job->context, job->kernel, inputs.count, names, &dimension));
        print_dimension(job, dimension);
        return;
    }
    data.rows = read_table(job, data.table, data.request, true);
    Input shown = new_rows ? read_new_data(job, &data, new_rows) : data;
    mercer_matrix covariance = prior ? read_prior(job, prior) : (mercer_matrix){0};
    options.prior = prior ? &covariance : NULL;
    if (!names && (job->flags[FLAG_INPUTS] || job->flags[FLAG_KEEP]))
        names = position_names(job, data.table, inputs);
    check(job, mercer_features_fit(job->context, job->kernel, &data.rows.inputs, names, &options,
                                   &job->model));
    if (counts) {
        print_dimension(job, mercer_model_target_count(job->model));
        return;
    }
    write_features(job, &data, &shown);
    save_if_asked(job);
    report(job);
}
