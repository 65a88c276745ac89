/* The part that all models share. A fit writes a State and opens it just as a load does, so there
 * is one place where a model is validated and made ready to predict. */
#ifndef MERCER_MODEL_MODEL_H
#define MERCER_MODEL_MODEL_H

#include "base/state.h"

#include <math.h>
#include <mercer/kernel.h>
#include <mercer/model.h>

/* A predictive distribution. Each part is m x t, float64, contiguous and row-major. */
typedef struct Spread {
    Matrix mean, function_variance, noise_variance;
} Spread;

/* What a model would predict for each row, had that row's group been left out of its fit. */
typedef struct HeldOut {
    Spread spread;   /* the mean is given, to be filled in; any variances go in the arena */
    bool found;      /* false if the closed form does not hold for this model */
    bool optimistic; /* the model's settings were chosen from all the rows */
} HeldOut;

typedef struct ModelKind {
    const char *name; /* the metadata's "model" */

    /* Validates the kind's part of the state, and builds model->predictor in the state's arena. */
    mercer_status (*open)(mercer_context *context, mercer_model *model);

    /* x is finite and has rows, and both shapes have been checked. */
    mercer_status (*predict)(mercer_context *context, const mercer_model *model, Matrix x,
                             Matrix out);

    /* The same with variances, filling in all three parts. NULL for a kind without error bars. */
    mercer_status (*predict_spread)(mercer_context *context, const mercer_model *model, Matrix x,
                                    const Spread *out);

    /* As mercer_model_gradient, with the arguments of `predict`. May be NULL. */
    mercer_status (*gradient)(mercer_context *context, const mercer_model *model, Matrix x,
                              Matrix out);

    /* Adds arrays that belong in the file, but that the model holds in another form, to a shallow
     * copy of its state. Their entries are needed only if `filled`. May be NULL. */
    mercer_status (*complete)(mercer_context *context, Arena *arena, const mercer_model *model,
                              bool filled, State *copy);

    /* In closed form, for the data that the model was fitted on. That has no weight of 0, and two
     * or more groups, numbered as in base/groups.h. May be NULL. */
    mercer_status (*hold_out)(mercer_context *context, Arena *arena, const mercer_model *model,
                              const mercer_dataset *data, HeldOut *out);
} ModelKind;

struct mercer_model {
    State state;
    const ModelKind *kind;
    int64_t column_count, target_count;
    const char *const *column_names, *const *target_names;
    const struct Encoding *encoding; /* from the caller's columns to those above; or NULL */
    const char *report;
    const mercer_kernel *kernel; /* resolved; NULL for a model without one */
    const void *predictor;
    const struct FeatureMap *map; /* NULL for a model without features */
    const char *const *(*name_targets)(const mercer_model *model); /* if made on demand */

    /* A kind's `open` may set these. */
    double degrees_of_freedom;     /* of Student's t for intervals; infinite unless set */
    const char *why_no_error_bars; /* if this model lacks those that its kind can have */
};

extern const ModelKind FEATURES_KIND;
extern const ModelKind KERNEL_RIDGE_KIND;
extern const ModelKind LEAST_SQUARES_KIND, RIDGE_KIND, BAYES_KIND;
extern const ModelKind GP_KIND;
extern const ModelKind REPAIR_KIND;
extern const ModelKind SVM_KIND;

/* Checks shapes, values, weights (some must be positive) and names. */
mercer_status dataset_check(mercer_context *context, const mercer_dataset *data);

/* The same for a table that is yet to be encoded, whose x may hold anything. */
mercer_status dataset_check_table(mercer_context *context, const mercer_dataset *data);

/* Checks that names, unless they are NULL, are UTF-8. */
mercer_status dataset_check_names(mercer_context *context, const char *field,
                                  const char *const *names, int64_t count);

/* dataset_check but for x's values, which a fit that reads them all anyway can check for less. */
mercer_status dataset_check_encoded(mercer_context *context, const mercer_dataset *data);

/* Checks that x and y have columns, and the same number of rows, which is not 0. */
mercer_status dataset_check_shapes(mercer_context *context, Matrix x, Matrix y);

/* A model with an empty state. The caller destroys *model, also if this fails. */
mercer_status model_create(mercer_context *context, mercer_model **model);

/* Starts a model for a fit, with the metadata that all kinds share: "model", "rows", "columns",
 * "targets", the names and empty "notes". The caller destroys *model, also if this fails. */
mercer_status model_begin(mercer_context *context, const ModelKind *kind,
                          const mercer_dataset *data, mercer_model **model);

/* Records a resolved kernel, which the model's arena owns, and its text as "kernel". */
mercer_status model_set_kernel(mercer_context *context, mercer_model *model,
                               const mercer_kernel *kernel);

/* Adds a sentence to the report's "notes". */
#define model_add_note(context, model, ...) state_add_note(context, &(model)->state, __VA_ARGS__)

/* A JSON list of texts, or NULL when out of memory. */
json_t *json_texts(const char *const *texts, int64_t count);

/* The reverse. Fails with MERCER_BAD_FILE, naming `key`, unless it is a list of `count` texts. */
mercer_status open_texts(mercer_context *context, Arena *arena, const json_t *list, const char *key,
                         int64_t count, const char *const **texts);

/* Validates the state and readies the model. Unless model->kernel is set already, the metadata's
 * "kernel", if any, is parsed and resolved before the kind's `open` is called. The arrays must hold
 * at least as many numbers as there are columns, and as there are targets. */
mercer_status model_open(mercer_context *context, mercer_model *model);

/* Writes the report again, after a change to the metadata. */
mercer_status model_open_report(mercer_context *context, mercer_model *model);

/* Ends a fit that came to `status`: opens `fitted` and hands it over, or else destroys it. */
mercer_status model_finish(mercer_context *context, mercer_status status, mercer_model *fitted,
                           mercer_model **model);

/* Checks that x is a view with the columns that the model's caller knows. */
mercer_status model_check_columns(mercer_context *context, const mercer_model *model,
                                  const Matrix *x);

/* Fails if a prediction has overflowed. */
mercer_status model_check_predictions(mercer_context *context, Matrix out);

/* Fails, saying why, if the model has no error bars. */
mercer_status model_require_error_bars(mercer_context *context, const mercer_model *model);

mercer_status check_interval_level(mercer_context *context, double level);

/* Checks a caller's x, and gives the finite columns that the model's kind knows. */
mercer_status model_accept_input(mercer_context *context, Arena *arena, const mercer_model *model,
                                 const Matrix *x, Matrix *accepted);

typedef mercer_status (*ModelFunction)(mercer_context *context, const mercer_model *model, Matrix x,
                                       Matrix out);

/* Calls the function on the accepted x, unless it has no rows. */
mercer_status model_evaluate(mercer_context *context, const mercer_model *model,
                             ModelFunction function, const Matrix *x, Matrix out);

/* The same for a gradient, which it carries back to the caller's columns. Checks `out` too. */
mercer_status model_differentiate(mercer_context *context, const mercer_model *model,
                                  ModelFunction gradient, const Matrix *x, const Matrix *out);

/* For a model with error bars and a caller's x, with rows and the right columns. All of *spread is
 * finite. */
mercer_status model_predict_spread(mercer_context *context, Arena *arena, const mercer_model *model,
                                   Matrix x, Spread *spread);

/* Makes the function's variance at least this. */
static inline void spread_raise(const Spread *spread, int64_t i, int64_t j, double variance) {
    variance = fmax(variance, matrix_get(spread->function_variance, i, j));
    matrix_set(spread->function_variance, i, j, fmin(variance, DBL_MAX));
}

/* Rounding may leave a variance just below 0. */
static inline double spread_std_f(const Spread *spread, int64_t i, int64_t j) {
    return sqrt(fmax(matrix_get(spread->function_variance, i, j), 0));
}

static inline double spread_std_y(const Spread *spread, int64_t i, int64_t j) {
    return hypot(spread_std_f(spread, i, j), sqrt(matrix_get(spread->noise_variance, i, j)));
}

#endif
