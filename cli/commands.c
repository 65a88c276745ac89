#include "commands.h"

const Flag FLAGS[FLAG_COUNT] = {
    [FLAG_OUTPUT] = {"output", 'o', "FILE", NULL},
    [FLAG_TARGETS] = {"targets", 'y', "COLS", NULL},
    [FLAG_INPUTS] = {"inputs", 'x', "COLS", NULL},
    [FLAG_KERNEL] = {"kernel", 'k', "EXPR", NULL},
    [FLAG_MODEL] = {"model", 0, "NAME", NULL},
    [FLAG_WEIGHT] = {"weight", 0, "COL", NULL},
    [FLAG_KEEP] = {"keep", 0, "COLS", NULL},
    [FLAG_ENCODING] = {"encoding", 0, "NAME", "the text's encoding (default: UTF-8)"},
    [FLAG_THREADS] = {"threads", 0, "N", "how many threads to use (default: all cores)"},
    [FLAG_DEVICE] = {"device", 0, "NAME", "where to compute: cpu"},
    [FLAG_MEMORY] = {"memory", 0, "SIZE", "the memory budget, such as 500M or 8G"},
    [FLAG_SEED] = {"seed", 0, "N", "the seed for any random choice"},
    [FLAG_QUIET] = {"quiet", 'q', NULL, "no progress and no notes"},
    [FLAG_JSON] = {"json", 0, NULL, "print any report as JSON"},
    [FLAG_HELP] = {"help", 'h', NULL, "print this help"},
};

static const char MODEL_INPUTS[] = "the inputs, in the model's order (default: found by name)";

const Command COMMANDS[] = {
    {.name = "fit",
     .usage = "DATA -o MODEL",
     .summary = "Fit a model to a table and save it",
     .example = "mercer fit train.csv -y strength -k 'rbf(ard)' -o concrete.mercer",
     .run = run_fit,
     .least_operands = 1,
     .most_operands = 1,
     .reads_tables = true,
     .fits = true,
     .flags = {{FLAG_OUTPUT, "where to save the model"},
               {FLAG_TARGETS, "the columns to predict (default: the last)"},
               {FLAG_INPUTS, "the columns to predict from (default: the others)"},
               {FLAG_KERNEL, "the kernel (default: matern52)"},
               {FLAG_MODEL, "the kind of model (default: krr)"},
               {FLAG_WEIGHT, "a column of row weights"}}},
    {.name = "predict",
     .usage = "MODEL DATA",
     .summary = "Write a prediction for each row of a table, as CSV",
     .example = "mercer predict concrete.mercer new.csv --keep id -o predictions.csv",
     .run = run_predict,
     .least_operands = 2,
     .most_operands = 2,
     .reads_tables = true,
     .flags = {{FLAG_OUTPUT, "where to write (default: standard output)"},
               {FLAG_INPUTS, MODEL_INPUTS},
               {FLAG_KEEP, "columns to copy in front of the predictions"}}},
    {.name = "score",
     .usage = "MODEL DATA",
     .summary = "Compare a model's predictions with known targets",
     .example = "mercer score concrete.mercer test.csv --json",
     .run = run_score,
     .least_operands = 2,
     .most_operands = 2,
     .reads_tables = true,
     .flags = {{FLAG_TARGETS, "the targets, in the model's order (default: found by name)"},
               {FLAG_INPUTS, MODEL_INPUTS}}},
    {.name = "show",
     .usage = "MODEL",
     .summary = "Print a model's kernel, settings and solver report",
     .example = "mercer show concrete.mercer",
     .run = run_show,
     .least_operands = 1,
     .most_operands = 1},
    {.name = "gram",
     .usage = "-k EXPR DATA [DATA2]",
     .summary = "Write the kernel's value for each pair of rows",
     .example = "mercer gram -k 'rbf(gamma=0.5)' points.csv -o gram.npy",
     .run = run_gram,
     .least_operands = 1,
     .most_operands = 2,
     .reads_tables = true,
     .flags = {{FLAG_KERNEL, "the kernel"},
               {FLAG_INPUTS, "the columns of DATA to use (default: all)"},
               {FLAG_OUTPUT, "a CSV or .npy file (default: CSV on standard output)"}}},
    {0},
};

static void init_kernel_ridge(ModelOptions *options) {
    mercer_kernel_ridge_options_init(&options->kernel_ridge, sizeof options->kernel_ridge);
}

static mercer_status fit_kernel_ridge(mercer_context *context, const mercer_kernel *kernel,
                                      const mercer_dataset *data, const ModelOptions *options,
                                      mercer_model **model) {
    return mercer_kernel_ridge_fit(context, kernel, data, &options->kernel_ridge, model);
}

const Model MODELS[] = {
    {"krr", "kernel ridge regression", "matern52", mercer_kernel_ridge_option_table,
     init_kernel_ridge, fit_kernel_ridge},
    {0},
};

const char *command_flag_help(const Command *command, FlagId flag) {
    for (const FlagUse *use = command->flags; use->help; use++)
        if (use->flag == flag)
            return use->help;
    return flag != FLAG_ENCODING || command->reads_tables ? FLAGS[flag].help : NULL;
}
