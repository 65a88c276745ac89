/* A model as LIBSVM's file holds it. */
#ifndef MERCER_IO_LIBSVM_MODEL_H
#define MERCER_IO_LIBSVM_MODEL_H

#include "io/libsvm_data.h"

/* The words of the file for each type and kernel, ended by NULL. */
extern const char *const LIBSVM_TYPES[], *const LIBSVM_KERNELS[];

typedef struct mercer_libsvm_model {
    Arena arena;
    mercer_svm_type type;
    mercer_libsvm_kernel kernel;
    int64_t class_count;     /* 2 if it does not classify */
    double *labels, *counts; /* of the classes and their vectors; NULL if it does not classify */

    /* For each pair, whose decision is f = sum - rho. With probabilities, the earlier class has
     * 1 / (1 + exp(a f + b)); a regression has only `a`, the scale of its errors. */
    double *rho, *a, *b;

    Matrix coefficients;
    Matrix vectors;  /* sparse. For a precomputed kernel, column 0 holds a training row's number */
    LibsvmRows rows; /* behind those two, if they come from a file */

    mercer_libsvm_machine *machines;
    const char **notes;
} LibsvmModel;

static inline int64_t libsvm_pair_count(const LibsvmModel *model) {
    return model->class_count * (model->class_count - 1) / 2;
}

static inline bool libsvm_classifies(const LibsvmModel *model) {
    return model->type == MERCER_C_SVC || model->type == MERCER_NU_SVC;
}

static inline bool libsvm_uses_gamma(mercer_libsvm_kernel kernel) {
    return kernel.type != MERCER_LIBSVM_LINEAR && kernel.type != MERCER_LIBSVM_PRECOMPUTED;
}

static inline bool libsvm_uses_coef0(mercer_libsvm_kernel kernel) {
    return kernel.type == MERCER_LIBSVM_POLYNOMIAL || kernel.type == MERCER_LIBSVM_SIGMOID;
}

/* Releases what the model holds, and leaves it empty. */
void libsvm_model_release(LibsvmModel *model);

/* An empty model that is released with the arena. */
mercer_status libsvm_model_borrow(mercer_context *context, Arena *arena, LibsvmModel **model);

/* Ends the making of a model that came to `status`: moves it to the heap, or else releases it. */
mercer_status libsvm_model_finish(mercer_context *context, mercer_status status, LibsvmModel *made,
                                  LibsvmModel **model);

/* Fills in an empty model. */
mercer_status libsvm_model_read(mercer_context *context, const char *path, LibsvmModel *model);

/* Whether an open regular file starts as a model does. Its position stays. */
bool libsvm_model_recognise(int file);

#endif
