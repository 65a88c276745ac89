/* The models that `fit` offers. Each takes the flags in its own table of options, and no others. */
#include "machines.h"

#include <stdlib.h>
#include <string.h>

static void init_auto(ModelOptions *options) {
    mercer_auto_options_init(&options->automatic, sizeof options->automatic);
}

static mercer_status fit_auto(Job *job, const mercer_dataset *data) {
    return mercer_auto_fit(job->context, job->kernel, data, &job->model_options.automatic,
                           &job->model);
}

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

/* --basis is poly:D, or else the job's kernel. */
static const mercer_basis *read_basis(Job *job) {
    const char *text = job->flags[FLAG_BASIS];
    mercer_basis *basis = allocate(job, 1, sizeof *basis);
    if (text && !job->kernel) {
        char *end = NULL;
        basis->degree = strtoll(text + strlen(POLY_BASIS), &end, 10);
        if (*end || basis->degree < 1)
            fail(job, "--basis is '%s', but poly:D needs a whole D of 1 or more", text);
    }
    basis->kernel = job->kernel;
    return basis;
}

static const mercer_matrix *read_covariance(Job *job) {
    if (!job->flags[FLAG_COVARIANCE])
        return NULL;
    json_t *rows = json_loads(job->flags[FLAG_COVARIANCE], 0, NULL);
    size_t size = json_array_size(rows);
    mercer_matrix *matrix = allocate(job, 1, sizeof *matrix);
    *matrix = allocate_matrix(job, (int64_t)size, (int64_t)size, "the covariance");
    bool valid = size > 0;
    for (size_t i = 0; i < size * size; i++) {
        const json_t *row = json_array_get(rows, i / size), *cell = json_array_get(row, i % size);
        valid &= json_array_size(row) == size && json_is_number(cell);
        ((double *)matrix->data)[i] = json_number_value(cell);
    }
    json_decref(rows);
    if (!valid)
        fail(job, "--prior-cov must be a square matrix, written as in [[2, 0.5], [0.5, 1]]");
    return matrix;
}

static void init_linear(ModelOptions *options) {
    mercer_linear_options_init(&options->linear, sizeof options->linear);
}

static mercer_status fit_least_squares(Job *job, const mercer_dataset *data) {
    return mercer_least_squares_fit(job->context, read_basis(job), data, &job->model_options.linear,
                                    &job->model);
}

static mercer_status fit_ridge(Job *job, const mercer_dataset *data) {
    return mercer_ridge_fit(job->context, read_basis(job), data, &job->model_options.linear,
                            &job->model);
}

static void init_bayes(ModelOptions *options) {
    mercer_bayes_options_init(&options->bayes, sizeof options->bayes);
}

static mercer_status fit_bayes(Job *job, const mercer_dataset *data) {
    job->model_options.bayes.covariance = read_covariance(job);
    return mercer_bayes_fit(job->context, read_basis(job), data, &job->model_options.bayes,
                            &job->model);
}

const Model MODELS[] = {
    {.name = "auto",
     .summary = "chooses, tunes and validates a Gaussian process",
     .default_kernel = "",
     .encodes = true,
     .option_table = mercer_auto_option_table,
     .init = init_auto,
     .fit = fit_auto},
    {.name = "auto",
     .summary = "for classes: a tuned support vector classifier, with probabilities",
     .task = TASK_CLASSIFY,
     .default_kernel = "rbf",
     .option_table = svc_option_table,
     .init = init_auto_svc,
     .fit = fit_svc},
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
    {.name = "ols",
     .summary = "least squares, with standard errors",
     .takes_basis = true,
     .option_table = mercer_least_squares_option_table,
     .init = init_linear,
     .fit = fit_least_squares},
    {.name = "ridge",
     .summary = "least squares with a penalty on the weights",
     .takes_basis = true,
     .option_table = mercer_ridge_option_table,
     .init = init_linear,
     .fit = fit_ridge},
    {.name = "bayes",
     .summary = "Bayesian linear regression",
     .takes_basis = true,
     .takes_covariance = true,
     .option_table = mercer_bayes_option_table,
     .init = init_bayes,
     .fit = fit_bayes},
    {.name = "svc",
     .summary = "a support vector classifier; --nu replaces C",
     .task = TASK_CLASSIFY,
     .default_kernel = "rbf",
     .option_table = svc_option_table,
     .init = init_svm,
     .fit = fit_svc},
    {.name = "svr",
     .summary = "support vector regression; --nu replaces epsilon",
     .default_kernel = "rbf",
     .option_table = svr_option_table,
     .init = init_svm,
     .fit = fit_svr},
    {.name = "oneclass",
     .summary = "the region that holds most rows: predicts 1 inside and -1 outside",
     .task = TASK_DETECT,
     .default_kernel = "rbf",
     .option_table = one_class_option_table,
     .init = init_one_class,
     .fit = fit_one_class},
    {0},
};
