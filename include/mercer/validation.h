/* How well a model predicts rows that it was not fitted on, and choosing settings by that.
 *
 * Rows with equal inputs are held out together, and so are rows with one label in the data's
 * `groups`. Rows count by their weights. */
#ifndef MERCER_VALIDATION_H
#define MERCER_VALIDATION_H

#include <mercer/kernel_ridge.h>

/* Fits a model to part of the data, for Mercer to destroy. `rows` says which rows those are. */
typedef mercer_status (*mercer_fit_callback)(void *user, mercer_context *context,
                                             const mercer_dataset *data, const int64_t *rows,
                                             mercer_model **model);

typedef struct mercer_validation_options {
    size_t size; /* set by the initialiser, so that later releases can add fields */

    /* How many folds the context's seed deals the rows to, 2 or more. Default NaN: one for each of
     * the data's groups, or without any 5. */
    double folds;
    bool loo;   /* a fold for each distinct row or group, in place of `folds`. Default false */
    bool refit; /* never use a closed form. Default false */

    /* Fit each fold's model on at most this many random rows, for a learning curve. Default NaN. */
    double train_rows;

    bool precomputed; /* x is a Gram matrix, so folds take its columns too. Default false */
} mercer_validation_options;

typedef struct mercer_validation {
    mercer_scores scores; /* of the held-out predictions of all folds together */
    int64_t folds;
    int64_t rows;          /* that have weight */
    int64_t train_rows;    /* in a fold's fit, on average */
    int64_t repeated_rows; /* that equal an earlier one */
    bool closed_form;
    bool optimistic; /* the closed form rests on settings that were chosen from all rows */
    char note[200];  /* a sentence that the user should see, or empty */
} mercer_validation;

/* Sets the defaults: mercer_validation_options_init(&options, sizeof options). */
MERCER_API void mercer_validation_options_init(mercer_validation_options *options, size_t size);

MERCER_API const mercer_option *mercer_validation_option_table(void);

/* Calls `fit` for each fold on the other rows, so that whatever it tunes is tuned without the rows
 * that judge it. With more than 30 folds it first fits all rows, and stops there if that kind of
 * model has a closed form. The data may have levels and gaps, if `fit` attaches an encoding. NULL
 * options stand for the defaults.
 *
 * `out` (n x t), unless it is NULL, receives the held-out predictions, and NaN for weight 0. */
MERCER_API mercer_status mercer_cross_validate(mercer_context *context, mercer_fit_callback fit,
                                               void *user, const mercer_dataset *data,
                                               const mercer_validation_options *options,
                                               const mercer_matrix *out, mercer_validation *result);

/* What kernel ridge is to choose among. Fields left zero are optional, but for the kernels. */
typedef struct mercer_grid {
    const mercer_kernel *const *kernels; /* what each leaves open is searched for */
    int64_t kernel_count;
    bool ordered; /* the kernels step through one parameter: a best one at an end gets a note */

    const double *lambdas; /* in place of the options' lambda */
    int64_t lambda_count;

    /* n numbers from 0, of folds to hold out in place of single rows or groups. Rows that must stay
     * together all move to the fold of one of them. */
    const int64_t *folds;
} mercer_grid;

/* mercer_kernel_ridge_fit with the candidate of the greatest held-out R^2, averaged over the
 * targets. Given lambdas and a fully specified kernel are all tried on all rows, in the time of 3
 * Cholesky factorisations for each lambda or of about 20 for any number.
 *
 * The report also has "best_kernel", an index. The array "trials" has a row for each candidate
 * tried on the most rows: the kernel's index, its first free parameter or 0, lambda, the RMSE and
 * R^2. The last two are NaN where K + lambda I is singular. "best_trial" is a row of it, unless
 * lambda is chosen for each target: it is then one with the chosen kernel. */
MERCER_API mercer_status mercer_kernel_ridge_search(mercer_context *context,
                                                    const mercer_grid *grid,
                                                    const mercer_dataset *data,
                                                    const mercer_kernel_ridge_options *options,
                                                    mercer_model **model);

#endif
