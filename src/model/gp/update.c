/* Adding rows to a Gaussian process. A new point adds a row to the factor, and a repeat of an old
 * one lowers that one's noise. */
#include "base/sparse.h"
#include "model/gp/gp.h"
#include "solve/cholesky_update.h"

#include <string.h>

/* Lowering one noise takes as long as this many rows' share of a new factorisation. */
enum {
    ROWS_PER_DOWNDATE = 100
};

static const char *const PER_ROW[] = {
    "points", "coefficients", "observations", "row_noise", "row_weights", "groups", NULL};
static const char *const MADE_AGAIN[] = {"factor",        "weights",     "weight_centre",
                                         "weight_factor", "slope_units", NULL};

static bool is_among(const char *name, const char *const *names) {
    while (*names && strcmp(name, *names) != 0)
        names++;
    return *names != NULL;
}

static mercer_status copy_arrays(mercer_context *context, const State *old, int64_t added,
                                 State *state) {
    for (const NamedArray *array = old->arrays; array < old->arrays + old->array_count; array++) {
        if (is_among(array->name, MADE_AGAIN) || strncmp(array->name, "points.", 7) == 0)
            continue;
        Matrix values = array->values, copy;
        int64_t extra = is_among(array->name, PER_ROW) ? added : 0;
        TRY(state_add_array(context, state, array->name, values.rows + extra, values.columns,
                            &copy));
        matrix_copy(values, matrix_rows(copy, 0, values.rows));
        matrix_fill(matrix_rows(copy, values.rows, extra), 0);
    }
    return MERCER_OK;
}

static mercer_status copy_description(mercer_context *context, const mercer_model *old,
                                      const mercer_dataset *data, mercer_model *model) {
    const Gp *gp = old->predictor;
    State *state = &model->state;
    model->kind = old->kind;
    model->column_count = data->x.columns;
    model->target_count = old->target_count;
    state->metadata = json_deep_copy(old->state.metadata);
    TRY(adopt_json(context, &state->arena, state->metadata));
    TRY(state_set(context, state, "rows", json_integer(gp->groups.rows + data->x.rows)));
    TRY(state_set(context, state, "columns", json_integer(model->column_count)));
    TRY(state_set(context, state, "notes", json_array()));
    if (gp->expansion.precomputed)
        json_object_del(state->metadata, "column_names");
    KernelData shape = {.x = mercer_matrix_float64(NULL, 0, model->column_count)};
    return kernel_resolve(context, &state->arena, old->kernel, &shape, &model->kernel);
}

/* The old points and x, stored as the old ones were. */
static mercer_status record_points(mercer_context *context, Arena *arena, const State *old,
                                   Matrix x, State *state, Matrix *points) {
    TRY(state_require_rows(context, arena, old, "points", x.columns, points));
    if (matrix_is_sparse(*points)) {
        TRY(sparse_stack(context, arena, *points, x, points));
        return state_add_rows(context, arena, state, "points", *points, points);
    }
    matrix_copy(x, last_rows(state, "points", x.rows));
    *points = *state_find_array(state, "points");
    return MERCER_OK;
}

static mercer_status record_rows(mercer_context *context, Arena *arena, const mercer_model *smaller,
                                 const mercer_dataset *data, const double *row_noise,
                                 mercer_model *model) {
    const Gp *old = smaller->predictor;
    Matrix groups = last_rows(&model->state, "groups", data->x.rows);
    TRY(gp_record_rows(context, data, row_noise, &model->state));
    if (!old->expansion.precomputed) {
        Matrix points;
        TRY(record_points(context, arena, &smaller->state, data->x, &model->state, &points));
        return gp_group_rows(context, &old->expansion.program, old->mean, points,
                             *state_find_array(&model->state, "groups"));
    }
    /* Without the old similarities, no row can be seen to repeat. */
    for (int64_t i = 0, next = old->expansion.rows.count; i < groups.rows; i++)
        if (matrix_get(groups, i, 0) >= 0)
            matrix_set(groups, i, 0, (double)next++);
    return MERCER_OK;
}

/* The rows of A for the new distinct points. */
static mercer_status new_rows(mercer_context *context, Arena *arena, const Gp *old, const Gp *gp,
                              Matrix given, Matrix *rows) {
    const OpenExpansion *e = &gp->expansion;
    int64_t n = old->expansion.rows.count, count = e->rows.count - n;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, count, n + count, rows));
    Matrix x;
    if (e->precomputed) {
        int64_t *indices;
        ALLOCATE(context, arena, indices, count);
        for (int64_t k = 0; k < count; k++)
            indices[k] = selected(e->rows, n + k) - old->groups.rows;
        TRY(matrix_gather(context, arena, given, (Selection){indices, count}, e->rows, &x));
    } else {
        x = matrix_rows(e->points, n, count);
    }
    TRY(basis_gram(context, &e->basis, &x, *rows));
    for (int64_t k = 0; k < count; k++)
        matrix_set(*rows, k, n + k,
                   matrix_get(*rows, k, n + k) + gp->merged.noise[n + k] + gp->posterior->jitter);
    return MERCER_OK;
}

/* Leaves *done false if a new factorisation is quicker, or must find more jitter. */
static mercer_status update_factor(mercer_context *context, Arena *arena, const Gp *old, Gp *gp,
                                   Matrix given, bool *done) {
    int64_t n = old->expansion.rows.count, size = gp->expansion.rows.count, lowered = 0;
    double *decreases;
    ALLOCATE(context, arena, decreases, n);
    for (int64_t i = 0; i < n; i++) {
        decreases[i] = old->merged.noise[i] - gp->merged.noise[i];
        lowered += decreases[i] > 0;
    }
    if (!gp->expansion.precomputed && (size > 2 * n || lowered > 1 + n / ROWS_PER_DOWNDATE))
        return MERCER_OK;
    const Posterior *known;
    Change change = {.decreases = decreases};
    TRY(gp_posterior(context, old, &known));
    gp->posterior->jitter = known->jitter;
    TRY(gp_check_factor_memory(context, size));
    TRY(progress_begin(context, "adding rows"));
    TRY(new_rows(context, arena, old, gp, given, &change.rows));
    TRY(cholesky_update(context, &gp->posterior->arena, &known->factor, &change,
                        &gp->posterior->factor, done));
    return progress_end(context);
}

static mercer_status add_rows(mercer_context *context, Arena *arena, const mercer_model *old,
                              const mercer_dataset *data, const double *row_noise,
                              mercer_model *model) {
    Gp *gp;
    bool updated = false;
    TRY(copy_description(context, old, data, model));
    TRY(copy_arrays(context, &old->state, data->x.rows, &model->state));
    TRY(record_rows(context, arena, old, data, row_noise, model));
    TRY(gp_read(context, model, &gp));
    if (!gp_suits_weights(model, gp))
        TRY(update_factor(context, arena, old->predictor, gp, data->x, &updated));
    if (updated) {
        TRY(gp_condition(context, gp, gp->posterior));
        return gp_adopt_posterior(context, model, gp);
    }
    if (gp->expansion.precomputed)
        return FAIL(context, MERCER_NUMERICAL_ERROR,
                    "the new rows make the covariance singular or indefinite: fit all rows afresh");
    arena_release(&gp->posterior->arena);
    return gp_solve(context, model, gp, gp->expansion.points, false);
}

static mercer_status accept_rows(mercer_context *context, Arena *arena, const mercer_model *model,
                                 mercer_dataset *data) {
    const Gp *gp;
    TRY(gp_of(context, model, &gp));
    if (model->encoding) {
        TRY(model_accept_input(context, arena, model, &data->x, &data->x));
        data->column_names = NULL;
    }
    TRY(dataset_check(context, data));
    int64_t columns = model->column_count + (gp->expansion.precomputed ? data->x.rows : 0);
    TRY(matrix_check_shape(context, "x", data->x, data->x.rows, columns));
    return matrix_check_output(context, "y", &data->y, data->y.rows, model->target_count);
}

mercer_status mercer_gp_add_rows(mercer_context *context, const mercer_model *model,
                                 const mercer_dataset *data, const double *row_noise,
                                 mercer_model **larger) {
    REQUIRE(context, larger);
    REQUIRE(context, data);
    mercer_dataset rows = *data;
    mercer_model *made = NULL;
    Arena arena = {0};
    mercer_status status = accept_rows(context, &arena, model, &rows);
    if (status == MERCER_OK)
        status = model_create(context, &made);
    if (status == MERCER_OK)
        status = add_rows(context, &arena, model, &rows, row_noise, made);
    *larger = NULL;
    return model_finish(context, arena_finish(&arena, status), made, larger);
}
