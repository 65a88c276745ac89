/* A Gaussian process's mean is kernel ridge with lambda 1 and each row weighted by its precision,
 * and that closed form gives the held-out variances too. */
#include "model/gp/gp.h"
#include "model/kernel_ridge/tuning.h"

#include <math.h>

static bool is_a_ridge(const Gp *gp) {
    bool ridge = gp->mean != MERCER_MEAN_LINEAR;
    for (int64_t j = 0; gp->mean == MERCER_MEAN_ZERO && j < gp->target_means.columns; j++)
        ridge &= matrix_get(gp->target_means, 0, j) == 0;
    for (int64_t i = 0; i < gp->noises.rows; i++)
        ridge &= isfinite(1 / matrix_get(gp->noises, i, 0));
    return ridge;
}

mercer_status gp_hold_out(mercer_context *context, Arena *arena, const mercer_model *model,
                          const mercer_dataset *data, HeldOut *out) {
    const Gp *gp = model->predictor;
    int64_t n = data->y.rows, t = data->y.columns;
    /* The automatic fit rearranges its rows, whose variances then follow from their weights. */
    double unit = mercer_model_number(model, "unit_weight");
    if ((isnan(unit) && gp->noises.rows != n) || !is_a_ridge(gp))
        return MERCER_OK;
    double *precisions;
    ALLOCATE(context, arena, precisions, n);
    for (int64_t i = 0; i < n; i++)
        precisions[i] = isnan(unit) ? 1 / matrix_get(gp->noises, i, 0)
                                    : (data->weights ? data->weights[i] : 1) / (unit * gp->noise);
    mercer_dataset weighted = *data;
    weighted.weights = precisions;
    Spread *spread = &out->spread;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, n, t, &spread->function_variance));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, n, t, &spread->noise_variance));
    Matrix ones = {&(double){1}, 1, t, 0, 0, MERCER_FLOAT64};
    TRY(ridge_hold_out(context, arena, &gp->expansion, &weighted, gp->mean == MERCER_MEAN_CONSTANT,
                       ones, out));

    for (int64_t i = 0; out->found && i < n; i++) {
        double noise = data->weights ? data->weights[i] / precisions[i]
                       : isnan(unit) ? 1 / precisions[i]
                                     : gp->noise;
        for (int64_t j = 0; j < t; j++) {
            double square = gp_scale(gp, j) * gp_scale(gp, j);
            matrix_set(spread->function_variance, i, j,
                       square * matrix_get(spread->function_variance, i, j));
            matrix_set(spread->noise_variance, i, j, square * noise);
        }
    }
    out->optimistic |= !isnan(mercer_model_number(model, "evaluations"));
    return MERCER_OK;
}
