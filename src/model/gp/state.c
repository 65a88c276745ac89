/* A Gaussian process as a kind of model: reading its state, and completing it for a file. */
#include "base/options.h"
#include "model/gp/gp.h"
#include "solve/cholesky_update.h"

#include <math.h>

static const double MOST_SAVED_BYTES = 256e6;

mercer_status gp_of(mercer_context *context, const mercer_model *model, const Gp **gp) {
    REQUIRE(context, model);
    if (model->kind != &GP_KIND)
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "the model is of kind '%s', but this needs a Gaussian process ('gp')",
                    model->kind->name);
    *gp = model->predictor;
    return MERCER_OK;
}

/* A precomputed matrix is not kept, so its factor could not be made again. */
bool gp_keeps_factor(const Gp *gp) {
    double bytes = sizeof(double) * (double)packed_offset(gp->expansion.rows.count);
    return !gp_has_weights(gp) && (gp->expansion.precomputed || bytes <= MOST_SAVED_BYTES);
}

static mercer_status invalid(mercer_context *context, const char *name) {
    return FAIL(context, MERCER_BAD_FILE, "the model's '%s' is invalid", name);
}

/* One that is absent is 0. */
static mercer_status read_variance(mercer_context *context, const State *state, const char *name,
                                   double *variance) {
    const json_t *entry = json_object_get(state->metadata, name);
    *variance = json_number_value(entry);
    return !entry || (json_is_number(entry) && *variance >= 0) ? MERCER_OK : invalid(context, name);
}

/* Sets are numbered in the order of their first rows. */
static mercer_status read_groups(mercer_context *context, State *state, Gp *gp, Selection *firsts) {
    const Matrix *coefficients = state_find_array(state, "coefficients");
    TRY(state_require_array(context, state, "groups", coefficients ? coefficients->rows : ANY_SIZE,
                            1, &gp->groups));
    int64_t *indices, count = 0;
    ALLOCATE(context, &state->arena, indices, gp->groups.rows);
    for (int64_t i = 0; i < gp->groups.rows; i++) {
        double group = matrix_get(gp->groups, i, 0);
        if (group < -1 || group > (double)count || group != floor(group))
            return invalid(context, "groups");
        if (group == (double)count)
            indices[count++] = i;
    }
    *firsts = (Selection){count < gp->groups.rows ? indices : NULL, count};
    return count > 0 ? MERCER_OK : invalid(context, "groups");
}

static mercer_status read_observations(mercer_context *context, const mercer_model *model, Gp *gp) {
    const State *state = &model->state;
    int64_t n = gp->groups.rows, t = model->target_count;
    TRY(state_require_array(context, state, "observations", n, t, &gp->observations));

    TRY(state_require_array(context, state, "target_means", 1, t, &gp->target_means));
    TRY(state_require_array(context, state, "target_scales", 1, t, &gp->target_scales));

    for (int64_t j = 0; j < t; j++)
        if (matrix_get(gp->target_scales, 0, j) <= 0)
            return invalid(context, "target_scales");
    return MERCER_OK;
}

static mercer_status read_noises(mercer_context *context, State *state, Gp *gp) {
    int64_t n = gp->groups.rows;
    Matrix own, weights;
    TRY(state_require_array(context, state, "row_noise", n, 1, &own));
    TRY(state_require_array(context, state, "row_weights", n, 1, &weights));
    TRY(matrix_allocate(context, &state->arena, MERCER_FLOAT64, n, 1, &gp->noises));
    for (int64_t i = 0; i < n; i++) {
        double weight = matrix_get(weights, i, 0);
        if (matrix_get(own, i, 0) < 0)
            return invalid(context, "row_noise");
        if (gp_group(gp, i) < 0 ? weight != 0 : weight <= 0)
            return invalid(context, "row_weights");
        double noise = weight > 0 ? (gp->noise + matrix_get(own, i, 0)) / weight : 0;
        if (!isfinite(noise))
            return FAIL(context, MERCER_NUMERICAL_ERROR,
                        "the noise of row %" PRId64
                        " (counting from 0) overflows at its weight, %g",
                        i, weight);
        matrix_set(gp->noises, i, 0, noise);
    }
    double deviation;
    matrix_column_moments(own, weights.data, &gp->mean_row_noise, &deviation);
    return MERCER_OK;
}

static void release_posterior(void *posterior) {
    arena_release(&((Posterior *)posterior)->arena);
}

mercer_status gp_read(mercer_context *context, mercer_model *model, Gp **result) {
    State *state = &model->state;
    Gp *gp;
    ALLOCATE(context, &state->arena, gp, 1);
    ALLOCATE(context, &state->arena, gp->posterior, 1);
    TRY(arena_adopt(context, &state->arena, gp->posterior, release_posterior));
    model->predictor = *result = gp;

    mercer_gp_options options;
    Selection firsts;
    TRY(options_load(context, GP_RECORDED_OPTIONS, state, &options));
    TRY(read_variance(context, state, "noise", &gp->noise));

    TRY(read_variance(context, state, "jitter", &gp->posterior->jitter));
    TRY(read_groups(context, state, gp, &firsts));
    TRY(expansion_read(context, model, options.scale, &firsts, &gp->expansion));
    gp->mean = options.mean;
    if ((gp->mean == MERCER_MEAN_LINEAR) != (gp->expansion.slopes.data != NULL))
        return invalid(context, "mean");
    TRY(read_observations(context, model, gp));
    TRY(read_noises(context, state, gp));
    TRY(gp_name_components(context, model, gp));
    return gp_merge(context, &state->arena, gp);
}

static mercer_status open_gp(mercer_context *context, mercer_model *model) {
    if (model->predictor) /* a fit has read the state already */
        return MERCER_OK;
    Gp *gp;
    TRY(gp_read(context, model, &gp));
    if (state_find_array(&model->state, "weights"))
        return gp_read_weights(context, model, gp);
    if (!gp->expansion.precomputed && !state_find_array(&model->state, "factor"))
        return MERCER_OK;
    int64_t n = gp->expansion.rows.count;
    Matrix packed;
    TRY(state_require_array(context, &model->state, "factor", 1, packed_offset(n), &packed));
    gp->packed_factor = packed.data;
    for (int64_t i = 1; i <= n; i++)
        if (gp->packed_factor[packed_offset(i) - 1] <= 0)
            return invalid(context, "factor");
    return MERCER_OK;
}

static mercer_status add_factor(mercer_context *context, Arena *arena, const mercer_model *model,
                                bool filled, State *copy) {
    const Gp *gp = model->predictor;
    if (!gp_keeps_factor(gp) || gp->packed_factor || copy->array_count == STATE_MAX_ARRAYS)
        return MERCER_OK;
    Matrix packed = mercer_matrix_float64(NULL, 1, packed_offset(gp->expansion.rows.count));
    if (filled) {
        const Posterior *posterior;
        TRY(gp_posterior(context, gp, &posterior));
        TRY(matrix_allocate(context, arena, MERCER_FLOAT64, 1, packed.columns, &packed));
        TRY(cholesky_pack(context, &posterior->factor, packed.data));
    }
    copy->arrays[copy->array_count++] = (NamedArray){"factor", packed};
    return MERCER_OK;
}

static mercer_status predict(mercer_context *context, const mercer_model *model, Matrix x,
                             Matrix out) {
    Part part;
    if (!gp_has_weights(model->predictor))
        return expansion_predict(context, model, x, out);
    TRY(gp_whole(context, model->predictor, false, &part));
    return gp_weight_mean(context, &part, x, out);
}

static mercer_status differentiate(mercer_context *context, const mercer_model *model, Matrix x,
                                   Matrix out) {
    if (!gp_has_weights(model->predictor))
        return expansion_gradient(context, model, x, out);
    return gp_weight_gradient(context, &(Part){.gp = model->predictor}, x, out);
}

const ModelKind GP_KIND = {.name = "gp",
                           .open = open_gp,
                           .predict = predict,
                           .predict_spread = gp_predict_spread,
                           .gradient = differentiate,
                           .complete = add_factor,
                           .hold_out = gp_hold_out};
