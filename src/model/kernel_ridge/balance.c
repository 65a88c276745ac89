#include "model/kernel_ridge/balance.h"

#include "base/sparse.h"
#include "gram/features/map.h"
#include "kernel/columns.h"

#include <math.h>

/* The greatest ratios of summands that do no harm. A search needs room for small lambdas. */
static const double MOST_WHEN_TUNED = 1e7, MOST_WHEN_GIVEN = 1e10;

/* Of the worst kernel in the grid. Those of finite rank are solved without K. */
static mercer_status find_imbalance(mercer_context *context, const mercer_grid *grid,
                                    const KernelData *data, bool centred, double *worst) {
    *worst = 1;
    for (int64_t k = 0; k < grid->kernel_count; k++) {
        Arena scratch = {0};
        double ratio = 1;
        if (!kernel_has_finite_rank(grid->kernels[k]))
            TRY(arena_finish(&scratch, kernel_imbalance(context, &scratch, grid->kernels[k], data,
                                                        centred, &ratio)));
        *worst = fmax(*worst, ratio);
    }
    return MERCER_OK;
}

static bool all_kernels(const mercer_grid *grid, bool (*test)(const mercer_kernel *)) {
    for (int64_t k = 0; k < grid->kernel_count; k++)
        if (!test(grid->kernels[k]))
            return false;
    return true;
}

/* For columns whose origin the intercept makes up for. */
static mercer_status move_columns(mercer_context *context, Arena *arena, const RidgeTuning *tuning,
                                  bool tuned, mercer_model *model, KernelData *seen) {
    const mercer_grid *grid = tuning->grid;
    double ratio;
    TRY(find_imbalance(context, grid, seen, true, &ratio));
    if (tuned && ratio > MOST_WHEN_TUNED && tuning->options->scale == MERCER_SCALE_AUTO &&
        all_kernels(grid, kernel_states_no_units)) {
        mercer_dataset kept = *tuning->data;
        kept.x = seen->x;
        tuning->options->scale = MERCER_SCALE_STANDARD;
        TRY(expansion_scale(context, arena, &model->state, grid->kernels[0], &kept,
                            MERCER_SCALE_STANDARD, seen));
        return model_add_note(context, model,
                              "The kernel sees standardised columns: in their own units, its "
                              "linear term would drown the others.");
    }
    TRY(expansion_centre_far_columns(context, arena, &model->state, seen));
    if (!state_find_array(&model->state, "means"))
        return MERCER_OK;
    return model_add_note(context, model,
                          "The kernel sees centred columns, which spares digits. That changes the "
                          "intercept, but not the fitted function.");
}

mercer_status ridge_add_points(mercer_context *context, Arena *arena, const RidgeTuning *tuning,
                               mercer_model *model, KernelData *seen) {
    const mercer_grid *grid = tuning->grid;
    const mercer_kernel_ridge_options *options = tuning->options;
    TRY(expansion_add_points(context, arena, model, grid->kernels[0], tuning->data, options->scale,
                             seen));
    bool tuned =
        grid->lambdas ? grid->lambda_count > 1 : isnan(options->lambda) && !options->target_lambdas;
    double ratio, most = tuned ? MOST_WHEN_TUNED : MOST_WHEN_GIVEN;
    TRY(find_imbalance(context, grid, seen, false, &ratio));
    if (ratio > most && options->intercept && options->scale != MERCER_SCALE_STANDARD &&
        !matrix_is_sparse(seen->x) && all_kernels(grid, kernel_origin_is_an_intercept)) {
        TRY(move_columns(context, arena, tuning, tuned, model, seen));
        TRY(find_imbalance(context, grid, seen, false, &ratio));
    }
    if (ratio <= most)
        return MERCER_OK;
    return model_add_note(context, model,
                          "One term of the kernel is about 1e%.0f times another, which may be lost "
                          "in rounding: standardise the columns, or give the larger term a small "
                          "factor.",
                          log10(ratio));
}
