/* What every fitted model can do. A model is immutable: many threads may use it at once, each with
 * its own context. */
#ifndef MERCER_MODEL_H
#define MERCER_MODEL_H

#include <mercer/kernel.h>

typedef struct mercer_model mercer_model;

/* Training data. Fields left zero are optional. The model copies what it needs. */
typedef struct mercer_dataset {
    mercer_matrix x;                 /* n x d inputs; the n x n Gram matrix for `precomputed` */
    mercer_matrix y;                 /* n x t targets */
    const double *weights;           /* n, none negative: 2 repeats a row and 0 removes it */
    const char *const *column_names; /* d, in UTF-8 */
    const char *const *target_names; /* t, in UTF-8 */
    const int64_t *groups; /* n labels: validation holds rows with the same one out together */
    const mercer_levels *levels; /* d; only for mercer/encoding.h and mercer/auto.h */
} mercer_dataset;

/* Errors of predictions, each computed for every target and then averaged. */
typedef struct mercer_scores {
    double rmse, mae;
    double r2; /* for a constant target: 1 if it is predicted exactly, otherwise 0 */

    /* NaN for a model without error bars. */
    double nll;        /* the mean of -log(the predictive density at the target) */
    double coverage95; /* the fraction of targets inside their 95% intervals */

    /* The fraction of labels predicted, for a model of classes, whose other scores are NaN. */
    double accuracy; /* NaN for any other */
} mercer_scores;

/* Where to write predictions with their uncertainty. Each is m x t, or left zero if not wanted. */
typedef struct mercer_error_bars {
    mercer_matrix mean;
    mercer_matrix std_f;        /* the standard deviation of the function's value */
    mercer_matrix std_y;        /* that of a new measurement of weight 1: the noise is added */
    mercer_matrix lower, upper; /* the central interval for a new measurement */
} mercer_error_bars;

MERCER_API int64_t mercer_model_column_count(const mercer_model *model);
MERCER_API int64_t mercer_model_target_count(const mercer_model *model);

/* NULL if the training data had no names. They live as long as the model. */
MERCER_API const char *const *mercer_model_column_names(const mercer_model *model);
MERCER_API const char *const *mercer_model_target_names(const mercer_model *model);

/* The fitted kernel, with nothing left open, or NULL. It lives as long as the model. */
MERCER_API const mercer_kernel *mercer_model_kernel(const mercer_model *model);

/* out (m x t) = the predictions for x (m x d), computed in float64. With a precomputed kernel, x
 * holds the similarities of m new rows to the n training rows. */
MERCER_API mercer_status mercer_model_predict(mercer_context *context, const mercer_model *model,
                                              const mercer_matrix *x, const mercer_matrix *out);

/* out (m x dt) = the predictions' derivatives: entry (i, k t + j) is that of target j with respect
 * to column k, at row i of x. Where a kernel has a cusp, its slope counts as 0. For kernel ridge
 * and Gaussian processes, unless the kernel is precomputed or a callback. */
MERCER_API mercer_status mercer_model_gradient(mercer_context *context, const mercer_model *model,
                                               const mercer_matrix *x, const mercer_matrix *out);

MERCER_API bool mercer_model_has_error_bars(const mercer_model *model);

/* Predicts for x (m x d), with error bars; fails, saying why, if the model has none. The interval
 * holds the probability `level`, such as 0.95, which is read only if a bound is wanted. It is
 * Student's t if the report has "degrees_of_freedom", and otherwise normal. */
MERCER_API mercer_status mercer_model_predict_error_bars(mercer_context *context,
                                                         const mercer_model *model,
                                                         const mercer_matrix *x, double level,
                                                         const mercer_error_bars *out);

/* Predicts for x (m x d) and compares with y (m x t). */
MERCER_API mercer_status mercer_model_score(mercer_context *context, const mercer_model *model,
                                            const mercer_matrix *x, const mercer_matrix *y,
                                            mercer_scores *scores);

/* The model's settings and its solver's report, as a JSON object that lives as long as the model.
 * Its "notes" are sentences that the user should see, such as that K was singular. It ends with
 * "target_names" and "column_names", if the training data had them. */
MERCER_API const char *mercer_model_report(const mercer_model *model);

/* One entry of the report, such as "residual": NaN or NULL if it has none of that name and type. */
MERCER_API double mercer_model_number(const mercer_model *model, const char *name);
MERCER_API const char *mercer_model_text(const mercer_model *model, const char *name);

/* A read-only float64 view of one of the model's arrays, such as "coefficients". It lives as long
 * as the model. */
MERCER_API mercer_status mercer_model_array(mercer_context *context, const mercer_model *model,
                                            const char *name, mercer_matrix *view);

/* Writes the model file. If that fails, an existing file at `path` is left as it was. */
MERCER_API mercer_status mercer_model_save(mercer_context *context, const mercer_model *model,
                                           const char *path);

/* Fails with MERCER_BAD_FILE if the file is damaged or from a later release. */
MERCER_API mercer_status mercer_model_load(mercer_context *context, const char *path,
                                           mercer_model **model);

/* The model file's bytes, in memory. Sets *size; then, unless `buffer` is NULL, writes that many
 * bytes to it, and fails if `capacity` is less. */
MERCER_API mercer_status mercer_model_serialize(mercer_context *context, const mercer_model *model,
                                                void *buffer, size_t capacity, size_t *size);
MERCER_API mercer_status mercer_model_deserialize(mercer_context *context, const void *buffer,
                                                  size_t size, mercer_model **model);

MERCER_API void mercer_model_destroy(mercer_model *model);

#endif
