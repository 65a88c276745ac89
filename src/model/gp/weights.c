/* A kernel of finite rank, k = phi(x) . phi(z), makes the process Bayesian linear regression on
 * phi. There the variance is a sum of squares. In function space it is a difference, which a small
 * noise leaves no digits of.
 *
 * The unknowns are the value at the features' centre, any slopes of the mean, and the weights of
 * phi. With h = (1, features - centre), the mean is h' theta, and the variance |T' h|^2. */
#include "model/gp/gp.h"
#include "solve/least_squares/small.h"

#include <math.h>

mercer_status gp_features(mercer_context *context, const void *self, Matrix x, Matrix out) {
    const Gp *gp = self;
    const WeightSpace *space = &gp->space;
    for (int64_t i = 0; i < x.rows; i++)
        for (int64_t k = 0; k < gp_slope_count(gp); k++)
            matrix_set(out, i, k,
                       (matrix_get(x, i, k) - matrix_get(gp->expansion.centres, 0, k)) *
                           matrix_get(space->slope_units, 0, k));
    return feature_map_apply(context, &space->map, x,
                             matrix_columns(out, gp_slope_count(gp), space->map.dimension));
}

mercer_status gp_weight_terms(mercer_context *context, Arena *arena, const Part *part, Matrix x,
                              Matrix *terms) {
    const Gp *gp = part->gp;
    Matrix centre = gp->space.centre;
    TRY(feature_check_memory(context, 1 + centre.columns, x.rows));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, 1 + centre.columns, terms));
    TRY(gp_features(context, gp, x, later_columns(*terms)));
    for (int64_t i = 0; i < x.rows; i++) {
        double *row = entry(*terms, i, 1);
        row[-1] = part->trend;
        for (int64_t k = 0; k < centre.columns; k++) {
            int64_t feature = k - gp_slope_count(gp);
            bool own = feature < 0 ? part->trend
                                   : feature >= part->first_feature && feature < part->end_feature;
            row[k] = (own ? row[k] : 0) - (part->trend ? entries(centre)[k] : 0);
        }
    }
    return MERCER_OK;
}

mercer_status gp_weight_pull_back(mercer_context *context, const Gp *gp, Matrix x, Matrix pulls,
                                  Matrix out) {
    const WeightSpace *space = &gp->space;
    matrix_fill(out, 0);
    for (int64_t i = 0; i < x.rows; i++)
        for (int64_t k = 0; k < gp_slope_count(gp); k++)
            matrix_set(out, i, k,
                       matrix_get(pulls, i, 1 + k) * matrix_get(space->slope_units, 0, k));
    return exact_add_gradient(context, &space->map, x,
                              matrix_columns(pulls, 1 + gp_slope_count(gp), space->map.dimension),
                              out);
}

static mercer_status block_mean(mercer_context *context, Arena *arena, const Part *part, Matrix x,
                                Matrix out) {
    Matrix terms, means;
    TRY(gp_weight_terms(context, arena, part, x, &terms));
    TRY(product(context, arena, terms, part->gp->space.theta, &means));
    matrix_copy(means, out);
    return MERCER_OK;
}

mercer_status gp_weight_mean(mercer_context *context, const Part *part, Matrix x, Matrix out) {
    return gp_in_blocks(context, "predicting", block_mean, part, x, out);
}

static mercer_status block_gradient(mercer_context *context, Arena *arena, const Part *part,
                                    Matrix x, Matrix out) {
    (void)arena;
    Matrix theta = part->gp->space.theta;
    for (int64_t j = 0; j < theta.columns; j++) {
        Matrix pulls = {entry(theta, 0, j), x.rows,        theta.rows, 0,
                        theta.row_stride,   MERCER_FLOAT64};
        TRY(gp_weight_pull_back(context, part->gp, x, pulls,
                                target_columns(out, j, theta.columns)));
    }
    expansion_unscale_gradient(&part->gp->expansion, out);
    return MERCER_OK;
}

mercer_status gp_weight_gradient(mercer_context *context, const Part *part, Matrix x, Matrix out) {
    return gp_in_blocks(context, "differentiating", block_gradient, part, x, out);
}

mercer_status gp_read_weights(mercer_context *context, mercer_model *model, Gp *gp) {
    State *state = &model->state;
    WeightSpace *space = &gp->space;
    if (!kernel_has_finite_rank(model->kernel))
        return FAIL(context, MERCER_BAD_FILE, "the model has weights, but its kernel no features");
    /* The arrays bound the dimension before anything is made of it. */
    int64_t dimension = exact_dimension(model->kernel, model->column_count);
    int64_t width = gp_slope_count(gp) + min_int64(dimension, INT32_MAX);
    TRY(state_require_array(context, state, "weights", 1 + width, model->target_count,
                            &space->theta));
    TRY(state_require_array(context, state, "weight_centre", 1, width, &space->centre));
    TRY(state_require_array(context, state, "weight_factor", 1 + width, ANY_SIZE,
                            &gp->posterior->likelihood.t));
    if (gp_slope_count(gp) > 0)
        TRY(state_require_array(context, state, "slope_units", 1, gp_slope_count(gp),
                                &space->slope_units));
    const json_t *evidence = json_object_get(state->metadata, "log_evidence");
    space->log_evidence = json_is_number(evidence) ? json_number_value(evidence) : -INFINITY;
    gp->posterior->state = POSTERIOR_READY;
    return feature_map_exact(context, &state->arena, model->kernel, model->column_count,
                             &space->map);
}
