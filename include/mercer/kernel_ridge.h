/* Kernel ridge regression: f(x) = b + sum_i alpha_i k(x_i, x), minimising
 *
 *     sum_i w_i (y_i - f(x_i))^2 + lambda alpha' K alpha.
 *
 * The loss is a sum, so lambda is scikit-learn's `alpha`. The intercept b is not penalised. */
#ifndef MERCER_KERNEL_RIDGE_H
#define MERCER_KERNEL_RIDGE_H

#include <mercer/kernel.h>
#include <mercer/model.h>
#include <mercer/options.h>

/* Data with over 4,096 columns and over nine zeros in ten is not centred, and gets one length. */
typedef enum mercer_scaling {
    MERCER_SCALE_AUTO,     /* raw columns; an omitted length follows each column's own spread */
    MERCER_SCALE_STANDARD, /* the kernel sees columns of mean 0 and standard deviation 1 */
    MERCER_SCALE_NONE      /* raw columns; an omitted length is one number, unless `ard` */
} mercer_scaling;

typedef struct mercer_kernel_ridge_options {
    size_t size;          /* set by the initialiser, so that later releases can add fields */
    double lambda;        /* 0 or more. Default NaN: searched for */
    bool intercept;       /* default true */
    mercer_scaling scale; /* default MERCER_SCALE_AUTO */
    const double *target_lambdas; /* one for each target, in place of lambda. Default NULL */
    bool per_target;              /* search for a lambda for each target. Default false */
} mercer_kernel_ridge_options;

/* Sets the defaults: mercer_kernel_ridge_options_init(&options, sizeof options). */
MERCER_API void mercer_kernel_ridge_options_init(mercer_kernel_ridge_options *options, size_t size);

MERCER_API const mercer_option *mercer_kernel_ridge_option_table(void);

/* Fits a model, which the caller destroys. NULL options stand for the defaults.
 *
 * A lambda of NaN and the kernel's free parameters are chosen by the error of leaving out each row,
 * or each of the data's groups. Past 3000 distinct rows that is done on a random sample. The report
 * then has "validation", "validation_rows", "validation_rmse", "validation_r2" and "optimistic".
 *
 * The solve takes n^3/3 flops and 2n^2 bytes where a float32 factor can be refined to a float64
 * answer, and otherwise 4n^2 bytes. If K + lambda I is singular or indefinite, an
 * eigendecomposition gives the least-squares answer of least norm, in 24n^2 bytes, and the model's
 * notes say so. Rows that are equal in the kernel's columns are solved for as one, so n counts the
 * distinct rows.
 *
 * A kernel of finite rank with few features is solved on them instead, as in mercer/linear.h. The
 * model then also has their "weights", and predicts from those. The report's "form" is "primal" if
 * a system in the features was solved, and "dual" if one in the rows.
 *
 * Report: "model" ("krr"), "kernel", "rows", "columns", "targets", "lambda", "intercept", "scale",
 * "solver", "steps", "residual", "notes", "target_names", "column_names".
 * Arrays: "points" (n x d; absent for `precomputed`), "coefficients" (alpha, n x t),
 * "intercepts" (1 x t), "lambdas" (1 x t) with a lambda for each target, and "means" and
 * "deviations" (1 x d) with MERCER_SCALE_STANDARD. */
MERCER_API mercer_status mercer_kernel_ridge_fit(mercer_context *context,
                                                 const mercer_kernel *kernel,
                                                 const mercer_dataset *data,
                                                 const mercer_kernel_ridge_options *options,
                                                 mercer_model **model);

#endif
