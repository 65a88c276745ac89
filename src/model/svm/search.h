/* Settles what an SVM's options and kernel leave open. */
#ifndef MERCER_MODEL_SVM_SEARCH_H
#define MERCER_MODEL_SVM_SEARCH_H

#include "base/state.h"
#include "kernel/kernel.h"
#include "model/classes.h"

typedef struct SvmChoice {
    const mercer_kernel *kernel; /* the given one, unless it has open lengths */
    mercer_svm_options options;  /* with no NaN */

    /* A table of the classes' rows: their held-out decisions at this choice, or NaN. It has no
     * data if there was no search. */
    Matrix decisions;
} SvmChoice;

/* *choice starts as what was given. Saves the options to the state, with a report of any search.
 * `groups` may be NULL. */
mercer_status svm_choose(mercer_context *context, Arena *arena, KernelData *data,
                         const int64_t *groups, const Classes *classes, State *state,
                         SvmChoice *choice);

#endif
