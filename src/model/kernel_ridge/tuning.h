/* Settling what a kernel ridge fit leaves open, and saying so in its report. */
#ifndef MERCER_MODEL_KERNEL_RIDGE_TUNING_H
#define MERCER_MODEL_KERNEL_RIDGE_TUNING_H

#include "model/expansion.h"
#include "model/folds.h"
#include "model/kernel_ridge/search.h"

#include <mercer/validation.h>

typedef struct RidgeTuning {
    const mercer_grid *grid;
    bool listed; /* the grid is the user's: it is validated even with nothing to choose */
    const KernelData *seen;
    const mercer_dataset *data;
    mercer_kernel_ridge_options *options;
} RidgeTuning;

mercer_status grid_check(mercer_context *context, const mercer_grid *grid);

/* What the searches found, for each of the grid's kernels. */
typedef struct RidgeOutcome {
    Units units;
    int64_t rows; /* that have weight */
    RidgeSearch *searches;
    RidgeChoice *choices; /* NULL if there was no search */
    int64_t best;
    bool generalised; /* the one choice is ridge_tune_in_primal's, and has only errors and rows */
} RidgeOutcome;

/* Sets *kernel, and the options' lambda or target_lambdas, to what the fit is to use. They live in
 * the arena. Takes no time if all was given. */
mercer_status ridge_tune(mercer_context *context, Arena *arena, const RidgeTuning *tuning,
                         RidgeOutcome *outcome, const mercer_kernel **kernel);

/* Chooses the options' lambdas if that is all there is to choose and the features are few. */
mercer_status ridge_tune_in_primal(mercer_context *context, Arena *arena, const RidgeTuning *tuning,
                                   const Program *program, const Population *population,
                                   RidgeOutcome *outcome);

mercer_status ridge_report(mercer_context *context, Arena *arena, const RidgeTuning *tuning,
                           const RidgeOutcome *outcome, mercer_model *model);

/* A ModelKind's hold_out, for the expansion's kernel and a row of each target's lambda. Also fills
 * in the function's variance, if that has data, for a Gaussian process with noise lambda / weight.
 */
mercer_status ridge_hold_out(mercer_context *context, Arena *arena, const OpenExpansion *expansion,
                             const mercer_dataset *data, bool intercept, Matrix lambdas,
                             HeldOut *out);

#endif
