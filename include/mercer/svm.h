/* Support vector machines: LIBSVM's five problems (Chang and Lin 2011), on any kernel.
 *
 * A classifier takes the distinct values of y as its classes, in rising order, and fits a machine
 * for each pair: (0, 1), (0, 2), ..., (1, 2), ... A pair's decision value is positive for its later
 * class. mercer_model_predict gives the class with most votes, the earlier on a tie; or with
 * probabilities, the likeliest. A one-class machine predicts 1 inside its region and -1 outside.
 *
 * A C of NaN, and the lengths that the kernel leaves open, are searched by cross-validation, which
 * holds out repeated rows and the data's groups together. One class has nothing to search by. */
#ifndef MERCER_SVM_H
#define MERCER_SVM_H

#include <mercer/kernel_ridge.h>

#define MERCER_MAX_CLASSES 1000

/* In LIBSVM's order. */
typedef enum mercer_svm_type {
    MERCER_C_SVC,
    MERCER_NU_SVC,
    MERCER_ONE_CLASS,
    MERCER_EPSILON_SVR,
    MERCER_NU_SVR
} mercer_svm_type;

typedef struct mercer_svm_options {
    size_t size;          /* set by the initialiser, so that later releases can add fields */
    mercer_svm_type type; /* default MERCER_C_SVC */
    double c;             /* the cost of an error, times the row's weight. Default 1 */
    double nu;            /* bounds the share of errors and of support vectors. Default 0.5 */
    double epsilon;       /* the error that MERCER_EPSILON_SVR ignores. Default 0.1 */
    double tolerance;     /* for the optimality gap. Default 0.001 */
    double max_steps;     /* for each machine. Default 0: no limit but the solver's own */
    bool shrinking;       /* default true */
    bool probability;     /* for classes, by Platt's method on five folds. Default false */
    bool balanced;        /* give every class the same total weight. Default false */
    mercer_scaling scale; /* default MERCER_SCALE_AUTO */

    /* k x 2, or left zero: each row is a class, and a factor for the weights of its rows. */
    mercer_matrix class_weights;

    mercer_classes class_names; /* of y, for the model to keep; or left zero */
} mercer_svm_options;

/* Sets the defaults: mercer_svm_options_init(&options, sizeof options). In regression, an epsilon
 * or a tolerance of NaN is 5% or 0.1% of the target's standard deviation. */
MERCER_API void mercer_svm_options_init(mercer_svm_options *options, size_t size);

MERCER_API const mercer_option *mercer_svm_option_table(void);

/* Fits a model, which the caller destroys. y is one column, and is not read for one class. NULL
 * options stand for the defaults. Memory is O(n (d + classes)), and 8n^2 bytes more where keeping a
 * costly kernel pays and fits the budget.
 *
 * Report: the options; "kernel", "support_vectors", "steps"; "gap", the worst machine's, in float64
 * over all its rows; "objective", the sum of their duals; "task"; and "notes". After a search:
 * "searched", "validation", and "validation_accuracy" or "validation_rmse".
 * Arrays, for s support vectors in order of class, k classes and p pairs (otherwise k = 2, p = 1):
 *   "points" (s x d; absent for `precomputed`), "support" (s x 1, their rows in the data),
 *   "coefficients" (s x (k - 1): for a vector of class i, against each other class in order),
 *   "intercepts" (1 x p), "machines" (p x 5: gap, objective, steps, support vectors, and of those
 *   the bounded), "classes" and "support_counts" (1 x k, for a classifier),
 *   "sigmoids" (2 x p, with probabilities: the later class has 1 / (1 + exp(-(a f + b)))). */
MERCER_API mercer_status mercer_svm_fit(mercer_context *context, const mercer_kernel *kernel,
                                        const mercer_dataset *data,
                                        const mercer_svm_options *options, mercer_model **model);

/* 0 unless the model is a classifier. */
MERCER_API int64_t mercer_model_class_count(const mercer_model *model);

/* One for each class, or NULL if they are only numbers. They live as long as the model. */
MERCER_API const char *const *mercer_model_class_names(const mercer_model *model);

/* out (m x 1) = y, whose classes are given, as the classifier's own: ready for mercer_model_score.
 * Names match but for ASCII case and stray spaces. *unseen counts the labels of no class, which
 * become a number that is never predicted. `out` may be y itself. */
MERCER_API mercer_status mercer_model_match_classes(mercer_context *context,
                                                    const mercer_model *model,
                                                    const mercer_matrix *y,
                                                    const mercer_classes *classes,
                                                    const mercer_matrix *out, int64_t *unseen);

/* out (m x k) = each class's votes, and up to a third of a vote either way for the sum of its
 * decision values. The largest is the winner, with ties broken by confidence. */
MERCER_API mercer_status mercer_svm_class_scores(mercer_context *context, const mercer_model *model,
                                                 const mercer_matrix *x, const mercer_matrix *out);

/* out (p x d) = each machine's sum of coefficients times points. With the kernel `linear` and raw
 * columns, that is its weights. */
MERCER_API mercer_status mercer_svm_weights(mercer_context *context, const mercer_model *model,
                                            const mercer_matrix *out);

/* out (m x p) = each machine's decision value for x (m x d). */
MERCER_API mercer_status mercer_svm_decide(mercer_context *context, const mercer_model *model,
                                           const mercer_matrix *x, const mercer_matrix *out);

/* out (m x k) = the probability of each class, for a classifier fitted with probabilities. */
MERCER_API mercer_status mercer_svm_probabilities(mercer_context *context,
                                                  const mercer_model *model, const mercer_matrix *x,
                                                  const mercer_matrix *out);

#endif
