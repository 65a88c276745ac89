/* Between our SVMs and LIBSVM's form of them. Both lay out their coefficients alike, but a
 * classifier's decisions have opposite signs. */
#ifndef MERCER_MODEL_LIBSVM_LIBSVM_H
#define MERCER_MODEL_LIBSVM_LIBSVM_H

#include "base/selection.h"
#include "io/libsvm_model.h"
#include "model/model.h"

static inline bool libsvm_is_label(double label) {
    return label == floor(label) && label >= INT32_MIN && label <= INT32_MAX;
}

/* Our decision value over LIBSVM's. */
static inline double libsvm_sign(const LibsvmModel *form) {
    return libsvm_classifies(form) ? -1 : 1;
}

/* The same kernel as an expression, which the arena owns. */
mercer_status libsvm_parse_kernel(mercer_context *context, Arena *arena,
                                  mercer_libsvm_kernel kernel, mercer_kernel **parsed);

/* Has the arena destroy a model. */
mercer_status adopt_model(mercer_context *context, Arena *arena, mercer_model *model);

/* Fills in a form that has its type and kernel. Column 0 of the model gets the index `base`. With
 * a precomputed kernel, training row i gets the number numbers[i] + 1. */
mercer_status libsvm_describe(mercer_context *context, const mercer_model *model, int64_t base,
                              Selection numbers, LibsvmModel *form);

/* mercer_model_load for LIBSVM's file. */
mercer_status libsvm_load(mercer_context *context, const char *path, mercer_model **model);

typedef struct LibsvmProblem {
    Matrix x, y;
    mercer_libsvm_kernel kernel; /* with its gamma settled */
    mercer_svm_options options;
} LibsvmProblem;

/* Checks the arguments of mercer_libsvm_train. */
mercer_status libsvm_pose(mercer_context *context, const mercer_dataset *data,
                          const mercer_libsvm_kernel *kernel, const mercer_svm_options *options,
                          LibsvmProblem *problem);

/* Fills in an empty form, but for a regression's probabilities. */
mercer_status libsvm_train(mercer_context *context, const LibsvmProblem *problem,
                           LibsvmModel *form);

/* The scale of a Laplace distribution that fits a regression's held-out errors. */
mercer_status libsvm_noise_scale(mercer_context *context, const LibsvmProblem *problem,
                                 double *scale);

#endif
