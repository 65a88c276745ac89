/* What a fitted SVM does with its state. */
#ifndef MERCER_MODEL_SVM_SVM_H
#define MERCER_MODEL_SVM_SVM_H

#include "model/classes.h"
#include "model/model.h"

static inline bool is_whole_below(double value, int64_t limit) {
    return value >= 0 && value < (double)limit && value == floor(value);
}

mercer_status svm_open(mercer_context *context, mercer_model *model,
                       const mercer_svm_options *options);
mercer_status svm_predict(mercer_context *context, const mercer_model *model, Matrix x, Matrix out);

/* Whether it predicts classes, or inside and outside. */
bool model_predicts_labels(const mercer_model *model);

#endif
