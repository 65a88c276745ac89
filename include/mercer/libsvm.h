/* LIBSVM's files, and the work of its three tools. Any file that is read may be gzipped, and "-" is
 * standard input. A fault in one is MERCER_BAD_FILE, with its line. */
#ifndef MERCER_LIBSVM_H
#define MERCER_LIBSVM_H

#include <mercer/svm.h>
#include <mercer/table.h>

#define MERCER_LIBSVM_MAX_INDEX 100000000

/* Data files as tables. mercer_table_open recognises one and reads it whole. It has a column for
 * each index from its base to its highest, and then one of labels. Its inputs are sparse, and
 * a request for all of them may leave their indices NULL. */

MERCER_API bool mercer_table_is_libsvm(const mercer_table *table);

/* The index of column 0: 1, unless the file has an index 0. */
MERCER_API int64_t mercer_table_index_base(const mercer_table *table);

/* Before the rows are read, gives the table `width` indices from `base`, as another file had.
 * *outside = how many values other than 0 that leaves out. */
MERCER_API mercer_status mercer_table_set_indices(mercer_context *context, mercer_table *table,
                                                  int64_t base, int64_t width, int64_t *outside);

/* The last step of a fit to the table: adds "index_base" and "index_width" to the model. */
MERCER_API mercer_status mercer_libsvm_record(mercer_context *context, const mercer_table *table,
                                              mercer_model *model);

/* mercer_table_set_indices with the model's. One without any takes the table's base. A model from a
 * LIBSVM file has no width of its own, and is widened: so it must not yet be shared. */
MERCER_API mercer_status mercer_libsvm_match(mercer_context *context, mercer_model *model,
                                             mercer_table *table, int64_t *outside);

/* Data as LIBSVM's tools see it: index j is column j of x, which can be of any width. */

typedef struct mercer_libsvm_data mercer_libsvm_data;

/* The caller destroys *data. */
MERCER_API mercer_status mercer_libsvm_data_read(mercer_context *context, const char *path,
                                                 mercer_libsvm_data **data);

/* Sparse x and one column of y, which live as long as the data. */
MERCER_API mercer_dataset mercer_libsvm_dataset(const mercer_libsvm_data *data);

MERCER_API void mercer_libsvm_data_destroy(mercer_libsvm_data *data);

/* Models in LIBSVM's form: the classes are whole numbers in any order, there may be just one, and a
 * pair's decision value is positive for its earlier class. */

typedef struct mercer_libsvm_model mercer_libsvm_model;

typedef enum mercer_libsvm_kernel_type {
    MERCER_LIBSVM_LINEAR,
    MERCER_LIBSVM_POLYNOMIAL,
    MERCER_LIBSVM_RBF,
    MERCER_LIBSVM_SIGMOID,
    MERCER_LIBSVM_PRECOMPUTED /* x holds a row's number from 1, then its value with each row */
} mercer_libsvm_kernel_type;

typedef struct mercer_libsvm_kernel {
    mercer_libsvm_kernel_type type;
    int degree;
    double gamma; /* in training, 0 stands for 1 / the highest index */
    double coef0;
} mercer_libsvm_kernel;

/* What training found for one pair of classes, or for the only machine. */
typedef struct mercer_libsvm_machine {
    int64_t steps, support_vectors, bounded;
    double objective, rho;
} mercer_libsvm_machine;

/* All of it lives as long as the model. */
typedef struct mercer_libsvm_summary {
    mercer_svm_type type;
    int64_t class_count; /* 0 unless it classifies */
    const double *labels;
    int64_t support_vectors;
    bool has_probabilities;
    double noise_scale; /* if a regression has them: that of its errors' Laplace distribution */

    /* Only from training. */
    int64_t machine_count;
    const mercer_libsvm_machine *machines;
    const char *const *notes; /* sentences that the user should see, ended by NULL; or NULL */
} mercer_libsvm_summary;

typedef struct mercer_libsvm_scores {
    int64_t correct;
    double mean_squared_error, squared_correlation; /* the latter is NaN if a side is constant */
} mercer_libsvm_scores;

/* mercer_svm_fit on the raw columns of x and y, with the classes in order of first appearance, but
 * 1 before -1. A regression may ask for probabilities too. The caller destroys *model. */
MERCER_API mercer_status mercer_libsvm_train(mercer_context *context, const mercer_dataset *data,
                                             const mercer_libsvm_kernel *kernel,
                                             const mercer_svm_options *options,
                                             mercer_libsvm_model **model);

/* out (n x 1) = each row's prediction by a model trained on the other folds. They are random, and
 * share out each class evenly. More folds than rows leave one row out at a time. */
MERCER_API mercer_status mercer_libsvm_validate(mercer_context *context, const mercer_dataset *data,
                                                const mercer_libsvm_kernel *kernel,
                                                const mercer_svm_options *options, int64_t folds,
                                                const mercer_matrix *out);

/* out (m x 1) = the predictions for x, by votes. Or out (m x (1 + classes)) = the likeliest class,
 * and each one's probability. A column that only x or only the model has is 0 in the other. */
MERCER_API mercer_status mercer_libsvm_predict(mercer_context *context,
                                               const mercer_libsvm_model *model,
                                               const mercer_matrix *x, const mercer_matrix *out);

/* Compares the first column of the predictions with y (m x 1). */
MERCER_API mercer_status mercer_libsvm_score(mercer_context *context,
                                             const mercer_matrix *predictions,
                                             const mercer_matrix *y, mercer_libsvm_scores *scores);

/* Writes mercer_libsvm_predict's `out` as svm-predict does. */
MERCER_API mercer_status mercer_libsvm_write_predictions(mercer_context *context,
                                                         const mercer_libsvm_model *model,
                                                         const mercer_matrix *predictions,
                                                         mercer_output *output);

MERCER_API mercer_libsvm_summary mercer_libsvm_model_summary(const mercer_libsvm_model *model);

/* The caller destroys *model. mercer_model_load reads these files too, unless they are gzipped. */
MERCER_API mercer_status mercer_libsvm_model_read(mercer_context *context, const char *path,
                                                  mercer_libsvm_model **model);

/* Every number reads back exactly. */
MERCER_API mercer_status mercer_libsvm_model_write(mercer_context *context,
                                                   const mercer_libsvm_model *model,
                                                   mercer_output *output);

/* Writes an SVM as a LIBSVM model, with column 0 at its "index_base", or else at index 1. Fails,
 * saying why, unless it has one of LIBSVM's kernels on raw columns. */
MERCER_API mercer_status mercer_libsvm_export(mercer_context *context, const mercer_model *model,
                                              mercer_output *output);

MERCER_API void mercer_libsvm_model_destroy(mercer_libsvm_model *model);

/* svm-scale: a linear map for each feature, from its range to common limits. */

typedef struct mercer_libsvm_ranges mercer_libsvm_ranges;

typedef struct mercer_libsvm_limits {
    double lower, upper;
} mercer_libsvm_limits;

typedef struct mercer_libsvm_scaled {
    int64_t values_read, values_written; /* other than 0 */
    int64_t unranged;                    /* features left out that are not constant in the data */
    int64_t first_unranged;
} mercer_libsvm_scaled;

/* Finds the data's ranges. The labels are not scaled if `y` is NULL. The caller destroys *ranges.
 */
MERCER_API mercer_status mercer_libsvm_ranges_find(mercer_context *context,
                                                   const mercer_libsvm_data *data,
                                                   mercer_libsvm_limits x,
                                                   const mercer_libsvm_limits *y,
                                                   mercer_libsvm_ranges **ranges);

/* Replaces the features' ranges and limits by a range file's, and the labels' if it has those. If
 * this fails, the ranges are only fit to destroy. */
MERCER_API mercer_status mercer_libsvm_ranges_restore(mercer_context *context, const char *path,
                                                      mercer_libsvm_ranges *ranges);

MERCER_API mercer_status mercer_libsvm_ranges_write(mercer_context *context,
                                                    const mercer_libsvm_ranges *ranges,
                                                    mercer_output *output);

/* Writes the scaled data, with six digits. A feature that has no range is left out. */
MERCER_API mercer_status mercer_libsvm_scale(mercer_context *context,
                                             const mercer_libsvm_ranges *ranges,
                                             const mercer_libsvm_data *data, mercer_output *output,
                                             mercer_libsvm_scaled *scaled);

MERCER_API void mercer_libsvm_ranges_destroy(mercer_libsvm_ranges *ranges);

#endif
