/* Linear models: f(x) = b + phi(x) . w, for features phi. Least squares and ridge minimise
 *
 *     sum_i weight_i (y_i - f(x_i))^2 + lambda |w|^2,
 *
 * and among equal fits take the w of least norm. The intercept b is not penalised.
 *
 * With n rows and p features, a fit takes O(n p^2) time and O(p^2) memory, and does not copy x. If
 * p > n it takes O(n^2 p) time and O(n p) memory. */
#ifndef MERCER_LINEAR_H
#define MERCER_LINEAR_H

#include <mercer/features.h>
#include <mercer/kernel_ridge.h>

/* Writes the features of each row of x to that row of `out`. Both are float64 with contiguous rows.
 * Called on the caller's thread, a block of rows at a time, and more than once for each row. Return
 * false to fail the job with MERCER_CANCELLED. */
typedef bool (*mercer_basis_callback)(void *user, const mercer_matrix *x, const mercer_matrix *out);

/* The features: at most one of degree, kernel and callback. With none, they are the columns. */
typedef struct mercer_basis {
    int64_t degree; /* all monomials of total degree from 1 to this */

    /* The kernel's feature map. Without options it is exact, or else Nystroem's. */
    const mercer_kernel *kernel;
    const mercer_features_options *map_options;

    /* `user` must outlive the model, which cannot be saved. */
    mercer_basis_callback callback;
    void *user;
    int64_t dimension; /* how many features the callback writes */
} mercer_basis;

/* MERCER_SCALE_STANDARD gives the basis standardised columns. So does MERCER_SCALE_AUTO for
 * columns or monomials whose penalty is left to be chosen, though without an intercept it only
 * divides them. Either way, "weights" and "intercepts" are for the columns in their own units. */
typedef struct mercer_linear_options {
    size_t size;          /* set by the initialiser, so that later releases can add fields */
    double lambda;        /* ridge only. Default NaN: by generalised cross-validation */
    bool intercept;       /* default true */
    mercer_scaling scale; /* default MERCER_SCALE_AUTO */
    bool positive;        /* no weight may be negative. Default false */
    bool error_bars;      /* keep the p x p numbers that these need. Default true */
    bool alpha;           /* also find the n x t alpha with w = Phi' alpha. Default false */

    /* A feature adds no rank if the others explain all but this fraction of its spread. Default
     * NaN: all but its rounding. */
    double cutoff;

    const double *target_lambdas; /* one for each target, in place of lambda. Default NULL */
} mercer_linear_options;

/* Sets the defaults: mercer_linear_options_init(&options, sizeof options). */
MERCER_API void mercer_linear_options_init(mercer_linear_options *options, size_t size);

MERCER_API const mercer_option *mercer_least_squares_option_table(void);
MERCER_API const mercer_option *mercer_ridge_option_table(void);

/* These fit a model, which the caller destroys. A NULL basis or options stand for the defaults.
 *
 * Report: "model" ("ols" or "ridge"), "rows", "columns", "targets", "basis", "features", the
 * options, "form" ("primal" or "dual"), "solver", "rank", "condition", "steps", "notes"; and with
 * error bars "degrees_of_freedom", "residual_std" and "r2". A number that differs between targets
 * is a list.
 * Arrays: "weights" (p x t), "intercepts" and "lambdas" (1 x t), "feature_means" (1 x p),
 * "coefficients" (alpha, if asked for); and with error bars "noises" (1 x t) and, unless p > n,
 * "standard_errors" ((1 + p) x t, the intercept's first). mercer_features_names names the features.
 */
MERCER_API mercer_status mercer_least_squares_fit(mercer_context *context,
                                                  const mercer_basis *basis,
                                                  const mercer_dataset *data,
                                                  const mercer_linear_options *options,
                                                  mercer_model **model);
MERCER_API mercer_status mercer_ridge_fit(mercer_context *context, const mercer_basis *basis,
                                          const mercer_dataset *data,
                                          const mercer_linear_options *options,
                                          mercer_model **model);

/* How a variance that was left open is fitted: its reciprocal has a gamma prior. */
typedef struct mercer_hyperprior {
    double shape;
    double rate;  /* NaN: 1e-6 of the variance that the data's scale suggests */
    double start; /* a variance. NaN: from a search of the whole range */
} mercer_hyperprior;

/* Bayesian linear regression: w ~ N(0, prior covariance), the noise of row i has the variance
 * noise / weight_i, and the intercept has a flat prior. Each target has its own fitted variances.
 */
typedef struct mercer_bayes_options {
    size_t size;  /* set by the initialiser, so that later releases can add fields */
    double noise; /* more than 0. Default NaN: by the greatest evidence */
    double prior; /* the same; but with a covariance, NaN stands for 1 */
    bool intercept;
    mercer_scaling scale;

    /* p x p and positive semi-definite. Default NULL: the identity. */
    const mercer_matrix *covariance;

    /* Default true: the evidence is integrated over the intercept. If false, it is that of the best
     * intercept, and the weights' sum counts as the number of rows, as in scikit-learn. */
    bool restricted;
    mercer_hyperprior noise_hyperprior; /* default {0, 0, NaN} */
    mercer_hyperprior prior_hyperprior; /* default {1e-6, NaN, NaN} */
    double most_steps;                  /* of MacKay's iteration. Default 1000 */
    double tolerance;                   /* on the variances' relative change. Default 1e-9 */
} mercer_bayes_options;

MERCER_API void mercer_bayes_options_init(mercer_bayes_options *options, size_t size);
MERCER_API const mercer_option *mercer_bayes_option_table(void);

/* As mercer_ridge_fit, whose weights at lambda = noise / prior are the posterior mean.
 *
 * The report has "noise", "prior", "log_evidence" (summed over the targets) and "evidence_steps".
 * If a variance was fitted, the array "scores" holds the first target's log evidence and
 * hyperpriors before each step and after the last. */
MERCER_API mercer_status mercer_bayes_fit(mercer_context *context, const mercer_basis *basis,
                                          const mercer_dataset *data,
                                          const mercer_bayes_options *options,
                                          mercer_model **model);

/* out ((1 + p) x (1 + p)) = the covariance of one target's intercept and weights, in that order. */
MERCER_API mercer_status mercer_linear_covariance(mercer_context *context,
                                                  const mercer_model *model, int64_t target,
                                                  const mercer_matrix *out);

/* lower and upper ((1 + p) x t) = central intervals of probability `level` for the intercepts and
 * the weights. The model must have "standard_errors". */
MERCER_API mercer_status mercer_linear_intervals(mercer_context *context, const mercer_model *model,
                                                 double level, const mercer_matrix *lower,
                                                 const mercer_matrix *upper);

/* out (1 x min(n, p)) = the singular values of the centred, weighted features that a least-squares
 * model was solved in, falling. It must have been fitted with the option error_bars. */
MERCER_API mercer_status mercer_linear_singular_values(mercer_context *context,
                                                       const mercer_model *model,
                                                       const mercer_matrix *out);

#endif
