/* The models that `fit` offers. Each takes the flags in its own table of options, and no others. */
#include "job.h"

static void init_kernel_ridge(ModelOptions *options) {
    mercer_kernel_ridge_options_init(&options->kernel_ridge, sizeof options->kernel_ridge);
}

static mercer_status fit_kernel_ridge(Job *job, const mercer_dataset *data) {
    return mercer_kernel_ridge_fit(job->context, job->kernel, data,
                                   &job->model_options.kernel_ridge, &job->model);
}

static void init_gp(ModelOptions *options) {
    mercer_gp_options_init(&options->gp, sizeof options->gp);
}

static mercer_status fit_gp(Job *job, const mercer_dataset *data) {
    return mercer_gp_fit(job->context, job->kernel, data, &job->model_options.gp, &job->model);
}

const Model MODELS[] = {
    {.name = "krr",
     .summary = "kernel ridge regression",
     .default_kernel = "matern52",
     .option_table = mercer_kernel_ridge_option_table,
     .init = init_kernel_ridge,
     .fit = fit_kernel_ridge},
    {.name = "gp",
     .summary = "a Gaussian process, tuned by its evidence, with error bars",
     .default_kernel = "matern52",
     .option_table = mercer_gp_option_table,
     .init = init_gp,
     .fit = fit_gp},
    {0},
};
