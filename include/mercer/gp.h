/* Gaussian-process regression: y = m(x) + f(x) + e, where f has the kernel as its covariance and
 * the error e is Gaussian. The weights of the mean function m have a flat prior, so that not
 * knowing them widens the error bars.
 *
 * Means, standard deviations, intervals and the mean's gradient come from mercer/model.h. */
#ifndef MERCER_GP_H
#define MERCER_GP_H

#include <mercer/kernel_ridge.h>

typedef enum mercer_gp_mean {
    MERCER_MEAN_CONSTANT,
    MERCER_MEAN_ZERO,
    MERCER_MEAN_LINEAR /* a constant, and a slope for each column */
} mercer_gp_mean;

/* The error of row i has the variance (noise + row_noise[i]) / weight[i]. */
typedef struct mercer_gp_options {
    size_t size;          /* set by the initialiser, so that later releases can add fields */
    double noise;         /* 0 or more. Default NaN: fitted */
    mercer_gp_mean mean;  /* default MERCER_MEAN_CONSTANT */
    bool intercept;       /* default true; false is another way to ask for MERCER_MEAN_ZERO */
    mercer_scaling scale; /* default MERCER_SCALE_AUTO */

    /* Default true. If false, free parameters keep their starting values, no amplitudes are added,
     * and the noise must be given. */
    bool tune;
    double restarts;    /* random starts for the tuner, besides those from the data. Default 0 */
    double tuning_rows; /* the most distinct rows to tune on. Default NaN: 3000 */

    const double *row_noise; /* one for each row, none negative. Default NULL */

    /* The kernel and the noise describe (y - target_mean) / target_scale, with one of each for
     * every target. NULL stands for means of 0 and scales of 1, except that the scales are fitted
     * if there are several targets and all of the noise is fitted. */
    const double *target_means, *target_scales;
} mercer_gp_options;

/* Sets the defaults: mercer_gp_options_init(&options, sizeof options). */
MERCER_API void mercer_gp_options_init(mercer_gp_options *options, size_t size);

MERCER_API const mercer_option *mercer_gp_option_table(void);

/* Tunes what was left open by the greatest evidence, and fits a model, which the caller destroys.
 * NULL options stand for the defaults. An indefinite kernel is refused.
 *
 * After tuning, n distinct rows take n^3/3 flops and 4n^2 bytes for the Cholesky factor. Where that
 * is over 256 MB, the fit finds only the means, in half the time and memory, and the factor is made
 * by the first call that needs it. Each standard deviation takes n^2 flops. A kernel with p <= n
 * exact features is solved in their space, in O(np^2) time.
 *
 * Report: "model" ("gp"), "kernel", "rows", "distinct_rows", "columns", "targets", "mean", "noise",
 * "scale", "solver", "jitter", "log_evidence" (null until the factor is made), "notes"; and after
 * tuning "tuned_rows", "loo_rmse", "loo_coverage95", "evaluations", "relevance" and "irrelevant".
 * Arrays: those of kernel ridge, "observations" (y), "row_noise" and "row_weights" (n x 1), and
 * "target_means" and "target_scales" (1 x t). */
MERCER_API mercer_status mercer_gp_fit(mercer_context *context, const mercer_kernel *kernel,
                                       const mercer_dataset *data, const mercer_gp_options *options,
                                       mercer_model **model);

/* Makes a new model from the rows of `model` and those of `data`, which equals a fit to them all
 * with the same kernel, noise and scales. Each row takes O(n^2) time; in the space of p features,
 * any number take O(np^2). `row_noise` may be NULL. With a precomputed kernel, x holds the
 * similarities of k new rows to all n + k rows. */
MERCER_API mercer_status mercer_gp_add_rows(mercer_context *context, const mercer_model *model,
                                            const mercer_dataset *data, const double *row_noise,
                                            mercer_model **larger);

/* The log density of the targets, summed over them. It is -infinity if rows without noise
 * contradict each other. */
MERCER_API mercer_status mercer_gp_log_evidence(mercer_context *context, const mercer_model *model,
                                                double *log_evidence);

/* Where to look at the process, and at which one. Fields left zero are optional. */
typedef struct mercer_gp_query {
    mercer_matrix x; /* m x d */

    /* A precomputed kernel needs the similarities of the m new rows to each other here: m x m, or
     * for variances the diagonal alone, m x 1. */
    mercer_matrix own;

    bool prior; /* the fitted mean function and the kernel, as if nothing had been observed */
    bool noisy; /* new measurements, not the function: the report's "noise" is added */
} mercer_gp_query;

/* out (m x t) = the variances, none negative. Memory does not grow with m. */
MERCER_API mercer_status mercer_gp_variance(mercer_context *context, const mercer_model *model,
                                            const mercer_gp_query *query, const mercer_matrix *out);

/* out (m x mt): entry (i, k t + j) is the covariance of rows i and k for target j. */
MERCER_API mercer_status mercer_gp_covariance(mercer_context *context, const mercer_model *model,
                                              const mercer_gp_query *query,
                                              const mercer_matrix *out);

/* out (m x ct): column s t + j is draw s of target j. The draws follow the context's seed. The
 * covariance may be singular. Takes O(m^2 (m + n + ct) + m n^2) time. */
MERCER_API mercer_status mercer_gp_sample(mercer_context *context, const mercer_model *model,
                                          const mercer_gp_query *query, const mercer_matrix *out);

/* The same without a model: each column of out (m x c) is a draw from N(0, K(x, x)). */
MERCER_API mercer_status mercer_gp_sample_kernel(mercer_context *context,
                                                 const mercer_kernel *kernel,
                                                 const mercer_matrix *x, const mercer_matrix *out);

/* The components of a prediction sum to it. They are the kernel's summands, named by their labels
 * or else "term_0", "term_1" and so on, and then "mean" unless the mean function is 0. The names
 * end with NULL, and live as long as the model. NULL for another kind of model. */
MERCER_API const char *const *mercer_gp_component_names(const mercer_model *model);

/* The posterior mean and standard deviation of one component at x (m x d). Each output is m x t, or
 * NULL if not wanted. */
MERCER_API mercer_status mercer_gp_component(mercer_context *context, const mercer_model *model,
                                             int64_t component, const mercer_matrix *x,
                                             const mercer_matrix *out_mean,
                                             const mercer_matrix *out_std);

/* As mercer_model_gradient, for the function's variance. */
MERCER_API mercer_status mercer_gp_variance_gradient(mercer_context *context,
                                                     const mercer_model *model,
                                                     const mercer_matrix *x,
                                                     const mercer_matrix *out);

/* The textbook's quantities, with repeated rows kept apart and A = K + diag(each row's noise).
 * out (n x t) = inverse(A) (y - m(x)) / target_scale. */
MERCER_API mercer_status mercer_gp_dual_coefficients(mercer_context *context,
                                                     const mercer_model *model,
                                                     const mercer_matrix *out);

/* out (n x n) = the lower Cholesky factor of A, in n^3/3 flops; *jitter is what had to be added to
 * A's diagonal. `gram` is the training matrix of a precomputed kernel, and otherwise NULL. */
MERCER_API mercer_status mercer_gp_cholesky(mercer_context *context, const mercer_model *model,
                                            const mercer_matrix *gram, const mercer_matrix *out,
                                            double *jitter);

#endif
