/* Cross-validates one setting of an SVM after another, each starting from the last one's answers.
 */
#ifndef MERCER_MODEL_SVM_FOLDS_H
#define MERCER_MODEL_SVM_FOLDS_H

#include "base/groups.h"
#include "model/classes.h"

enum {
    SVM_FOLDS = 5
};

typedef struct Folded {
    Matrix x;
    Classes classes;
    uint8_t *folds; /* for each row of x */
    int fold_count; /* folds from this one on are never held out */

    /* Tables of the classes' rows. A decision is NaN for a row that is never held out. */
    Matrix coefficients[SVM_FOLDS], decisions;
    double c; /* that the coefficients are for */
} Folded;

typedef struct Verdict {
    double loss;  /* smooth, so that settings with the same errors differ */
    double score; /* the accuracy, or the RMSE */
} Verdict;

/* Deals two or more units to folds, each class as evenly as they allow. */
mercer_status folded_deal(mercer_context *context, Arena *arena, Matrix x, const Classes *classes,
                          const Groups *units, Folded *folded);

/* About `rows` random rows, in the same folds. Small classes lose weight rather than rows. */
mercer_status folded_sample(mercer_context *context, Arena *arena, const Folded *all, int64_t rows,
                            Folded *sample);

/* The kernel is on folded->x. The loss is infinite if a fold cannot meet the options' nu. */
mercer_status folded_try(mercer_context *context, Folded *folded, const SharedKernel *kernel,
                         const mercer_svm_options *options, Verdict *verdict);

#endif
