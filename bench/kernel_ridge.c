/* The main job from C: kernel_ridge TRAIN TEST KERNEL LAMBDA writes predictions to standard output.
 * The last column of each table is the target. */
#include <mercer/mercer.h>
#include <stdio.h>
#include <stdlib.h>

static mercer_context *context;

static void check(mercer_status status) {
    if (status == MERCER_OK)
        return;
    (void)fprintf(stderr, "%s\n", mercer_context_message(context));
    exit(EXIT_FAILURE);
}

static void *allocate(int64_t count, size_t size) {
    void *memory = calloc((size_t)count, size);
    if (!memory)
        abort();
    return memory;
}

static mercer_table_rows read_rows(const char *path, mercer_table **table) {
    check(mercer_table_open(context, path, NULL, table));
    int64_t count = mercer_table_column_count(*table);
    int64_t *columns = allocate(count, sizeof *columns);
    for (int64_t j = 0; j < count; j++)
        columns[j] = j;
    mercer_table_request request = {.inputs = {columns, count - 1},
                                    .targets = {columns + count - 1, 1}};
    mercer_table_rows rows;
    check(mercer_table_read(context, *table, &request, &rows));
    free(columns);
    return rows;
}

int main(int argc, char **argv) {
    if (argc != 5) {
        (void)fprintf(stderr, "usage: %s TRAIN TEST KERNEL LAMBDA\n", argv[0]);
        return EXIT_FAILURE;
    }
    context = mercer_context_create();
    mercer_table *tables[2];
    mercer_table_rows train = read_rows(argv[1], &tables[0]);
    mercer_table_rows test = read_rows(argv[2], &tables[1]);

    mercer_kernel *kernel;
    check(mercer_kernel_parse(context, argv[3], &kernel));
    mercer_kernel_ridge_options options;
    mercer_kernel_ridge_options_init(&options, sizeof options);
    options.lambda = strtod(argv[4], NULL);
    options.intercept = false;
    mercer_model *model;
    mercer_dataset data = {.x = train.inputs, .y = train.targets};
    check(mercer_kernel_ridge_fit(context, kernel, &data, &options, &model));

    double *values = allocate(test.inputs.rows, sizeof *values);
    mercer_matrix predictions = mercer_matrix_float64(values, test.inputs.rows, 1);
    check(mercer_model_predict(context, model, &test.inputs, &predictions));
    mercer_output *output;
    check(mercer_output_open(context, "-", &output));
    check(mercer_table_write_csv(context, output, (const char *[]){"prediction"}, NULL, 0,
                                 &predictions));
    check(mercer_output_commit(context, output));

    mercer_output_destroy(output);
    free(values);
    mercer_model_destroy(model);
    mercer_kernel_destroy(kernel);
    mercer_table_destroy(tables[0]);
    mercer_table_destroy(tables[1]);
    mercer_context_destroy(context);
    return EXIT_SUCCESS;
}
