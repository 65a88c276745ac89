/* The models that `fit` offers. Each takes the flags in its own table of options, and no others. */
#include "job.h"

static void init_kernel_ridge(ModelOptions *options) {
    mercer_kernel_ridge_options_init(&options->kernel_ridge, sizeof options->kernel_ridge);
}

static mercer_status fit_kernel_ridge(Job *job, const mercer_dataset *data) {
    return mercer_kernel_ridge_fit(job->context, job->kernel, data,
                                   &job->model_options.kernel_ridge, &job->model);
}

const Model MODELS[] = {
    {.name = "krr",
     .summary = "kernel ridge regression",
     .default_kernel = "matern52",
     .option_table = mercer_kernel_ridge_option_table,
     .init = init_kernel_ridge,
     .fit = fit_kernel_ridge},
    {0},
};
