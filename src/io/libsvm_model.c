#include "io/libsvm_model.h"

#include <stdlib.h>

const char *const LIBSVM_TYPES[] = {"c_svc", "nu_svc", "one_class", "epsilon_svr", "nu_svr", NULL};
const char *const LIBSVM_KERNELS[] = {"linear",  "polynomial",  "rbf",
                                      "sigmoid", "precomputed", NULL};

void libsvm_model_release(LibsvmModel *model) {
    libsvm_rows_release(&model->rows);
    arena_release(&model->arena);
    *model = (LibsvmModel){0};
}

static void release(void *model) {
    libsvm_model_release(model);
}

mercer_status libsvm_model_borrow(mercer_context *context, Arena *arena, LibsvmModel **model) {
    ALLOCATE(context, arena, *model, 1);
    return arena_adopt(context, arena, *model, release);
}

mercer_status libsvm_model_finish(mercer_context *context, mercer_status status, LibsvmModel *made,
                                  LibsvmModel **model) {
    *model = status == MERCER_OK ? malloc(sizeof **model) : NULL;
    if (*model) {
        **model = *made;
        return MERCER_OK;
    }
    libsvm_model_release(made);
    TRY(status);
    return FAIL(context, MERCER_OUT_OF_MEMORY, "out of memory");
}

mercer_libsvm_summary mercer_libsvm_model_summary(const mercer_libsvm_model *model) {
    if (!model)
        return (mercer_libsvm_summary){0};
    bool classifies = libsvm_classifies(model);
    return (mercer_libsvm_summary){.type = model->type,
                                   .class_count = classifies ? model->class_count : 0,
                                   .labels = model->labels,
                                   .support_vectors = model->coefficients.rows,
                                   .has_probabilities = model->a != NULL,
                                   .noise_scale = model->a && !classifies ? *model->a : 0,
                                   .machine_count = model->machines ? libsvm_pair_count(model) : 0,
                                   .machines = model->machines,
                                   .notes = model->notes};
}

void mercer_libsvm_model_destroy(mercer_libsvm_model *model) {
    if (model)
        libsvm_model_release(model);
    free(model);
}
