#include "model/expansion.h"

#include "base/sparse.h"
#include "gram/gradients.h"
#include "kernel/coordinates.h"

const char *const SCALING_NAMES[] = {"auto", "standard", "none", NULL};

enum {
    GRADIENT_BLOCK = 4096, /* rows */
    FAR_DEVIATIONS = 4     /* from the origin to the mean of a column that is far from it */
};

static mercer_status divide_nonzeros(mercer_context *context, Arena *arena,
                                     const double *deviations, Matrix *x) {
    SparseBuilder builder;
    TRY(sparse_begin(context, arena, x->rows, x->columns, matrix_stored_count(*x), &builder));
    for (int64_t i = 0; i < x->rows; i++) {
        FOR_NONZEROS (*x, i, entry)
            sparse_append(&builder, entry.column, entry.value / deviations[entry.column]);
        sparse_end_row(&builder);
    }
    *x = builder.matrix;
    return matrix_check_input(context, "x, once standardised,", x);
}

mercer_status standardise_rows(mercer_context *context, Arena *arena, Matrix means,
                               Matrix deviations, Matrix *x) {
    const double *mean = means.data;
    const double *deviation = deviations.data;
    if (matrix_is_sparse(*x) && matrix_nonzero_count(means) == 0)
        return divide_nonzeros(context, arena, deviation, x);
    TRY(matrix_duplicate(context, arena, *x, x));
    for (int64_t i = 0; i < x->rows; i++) {
        double *row = matrix_address(*x, i, 0);
        for (int64_t j = 0; j < x->columns; j++)
            row[j] = (row[j] - mean[j]) / deviation[j];
    }
    return matrix_check_input(context, "x, once standardised,", x);
}

static mercer_status add_standardisation(mercer_context *context, Arena *arena, State *state,
                                         const mercer_dataset *data, Matrix *x) {
    Matrix means, deviations;
    TRY(state_add_array(context, state, "means", 1, x->columns, &means));
    TRY(state_add_array(context, state, "deviations", 1, x->columns, &deviations));
    matrix_column_moments(*x, data->weights, means.data, deviations.data);
    for (int64_t j = 0; j < x->columns; j++)
        if (matrix_get(deviations, 0, j) == 0)
            matrix_set(deviations, 0, j, 1);
    if (matrix_is_wide_and_thin(*x))
        matrix_fill(means, 0);
    return standardise_rows(context, arena, means, deviations, x);
}

mercer_status expansion_centre(mercer_context *context, Arena *arena, State *state, double *centres,
                               KernelData *seen) {
    int64_t d = seen->x.columns;
    Matrix means, deviations;
    TRY(state_add_array(context, state, "means", 1, d, &means));
    TRY(state_add_array(context, state, "deviations", 1, d, &deviations));
    matrix_copy(mercer_matrix_float64(centres, 1, d), means);
    matrix_fill(deviations, 1);
    return standardise_rows(context, arena, means, deviations, &seen->x);
}

mercer_status expansion_centre_far_columns(mercer_context *context, Arena *arena, State *state,
                                           KernelData *seen) {
    int64_t d = seen->x.columns;
    double *centres, *spreads;
    bool any = false;
    ALLOCATE(context, arena, centres, d);
    ALLOCATE(context, arena, spreads, d);
    matrix_column_moments(seen->x, seen->weights, centres, spreads);
    for (int64_t j = 0; j < d; j++) {
        bool far = spreads[j] > 0 && fabs(centres[j]) > FAR_DEVIATIONS * spreads[j];
        centres[j] = far ? centres[j] : 0;
        any |= far;
    }
    return any ? expansion_centre(context, arena, state, centres, seen) : MERCER_OK;
}

bool scales_each_column(mercer_scaling scaling, Matrix x) {
    return scaling == MERCER_SCALE_AUTO && !matrix_is_wide_and_thin(x);
}

mercer_status expansion_scale(mercer_context *context, Arena *arena, State *state,
                              const mercer_kernel *kernel, const mercer_dataset *data,
                              mercer_scaling scaling, KernelData *seen) {
    *seen = (KernelData){data->x, data->weights, data->column_names,
                         scales_each_column(scaling, data->x)};
    if (scaling != MERCER_SCALE_STANDARD)
        return MERCER_OK;
    if (kernel_is_precomputed(kernel))
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "scale is 'standard', but a precomputed kernel has no columns to scale");
    return add_standardisation(context, arena, state, data, &seen->x);
}

mercer_status expansion_add_points(mercer_context *context, Arena *arena, mercer_model *model,
                                   const mercer_kernel *kernel, const mercer_dataset *data,
                                   mercer_scaling scaling, KernelData *seen) {
    mercer_dataset kept = *data;
    if (!kernel_is_precomputed(kernel))
        TRY(state_add_rows(context, arena, &model->state, "points", data->x, &kept.x));
    return expansion_scale(context, arena, &model->state, kernel, &kept, scaling, seen);
}

mercer_status expansion_set_kernel(mercer_context *context, Arena *arena, mercer_model *model,
                                   const mercer_kernel *kernel, const KernelData *seen,
                                   const Program **lowered) {
    State *state = &model->state;
    Matrix x = seen->x;
    const mercer_kernel *resolved;
    Program *program;
    ALLOCATE(context, arena, program, 1);
    TRY(kernel_resolve(context, &state->arena, kernel, seen, &resolved));
    TRY(model_set_kernel(context, model, resolved));
    TRY(program_lower(context, arena, resolved, x.columns, program));
    *lowered = program;
    return program_check_domain(
        context, program, state_find_array(state, "means") ? "x, once standardised," : "x", x);
}

mercer_status expansion_add_kernel(mercer_context *context, Arena *arena, mercer_model *model,
                                   const mercer_kernel *kernel, const KernelData *seen,
                                   Expansion *expansion) {
    State *state = &model->state;
    Matrix x = seen->x;
    *expansion = (Expansion){.points = x};
    TRY(expansion_set_kernel(context, arena, model, kernel, seen, &expansion->program));
    int64_t targets = model->target_count;
    TRY(state_add_array(context, state, "coefficients", x.rows, targets, &expansion->coefficients));
    TRY(state_add_array(context, state, "intercepts", 1, targets, &expansion->intercepts));
    matrix_fill(expansion->coefficients, 0);
    matrix_fill(expansion->intercepts, 0);
    return MERCER_OK;
}

static mercer_status read_columns(mercer_context *context, mercer_model *model,
                                  mercer_scaling scaling, OpenExpansion *e) {
    State *state = &model->state;
    int64_t d = model->column_count;
    TRY(state_require_rows(context, &state->arena, state, "points", d, &e->points));
    if (scaling == MERCER_SCALE_STANDARD || state_find_array(state, "means")) {
        TRY(state_require_array(context, state, "means", 1, d, &e->means));
        TRY(state_require_array(context, state, "deviations", 1, d, &e->deviations));
    }
    if (!state_find_array(state, "slopes"))
        return MERCER_OK;
    TRY(state_require_array(context, state, "centres", 1, d, &e->centres));
    return state_require_array(context, state, "slopes", d, model->target_count, &e->slopes);
}

mercer_status expansion_read_points(mercer_context *context, mercer_model *model,
                                    mercer_scaling scaling, OpenExpansion *e) {
    if (!model->kernel)
        return FAIL(context, MERCER_BAD_FILE, "the model has no kernel");
    /* A precomputed kernel's training rows are only a count. */
    *e = (OpenExpansion){.precomputed = kernel_is_precomputed(model->kernel),
                         .points.rows = model->column_count};
    return e->precomputed ? MERCER_OK : read_columns(context, model, scaling, e);
}

mercer_status expansion_prepare(mercer_context *context, mercer_model *model, Selection rows,
                                OpenExpansion *e) {
    Arena *arena = &model->state.arena;
    if (rows.count == 0)
        return FAIL(context, MERCER_BAD_FILE, "the model has no training rows");
    e->rows = rows;
    if (e->precomputed)
        e->points.rows = rows.count;
    else
        TRY(matrix_gather(context, arena, e->points, rows, select_all(model->column_count),
                          &e->points));
    if (e->means.data)
        TRY(standardise_rows(context, arena, e->means, e->deviations, &e->points));
    TRY(program_lower(context, arena, model->kernel, model->column_count, &e->program));
    TRY(program_check_domain(context, &e->program, "the model", e->points));
    return basis_prepare(context, arena, &e->program, e->points, MERCER_FLOAT64, &e->basis);
}

/* A row without a coefficient, such as one of weight 0, could only overflow the kernel. */
static mercer_status find_contributing_rows(mercer_context *context, Arena *arena,
                                            const OpenExpansion *e, Selection *rows) {
    int64_t n = e->points.rows, count = 0, *indices;
    ALLOCATE(context, arena, indices, n);
    for (int64_t i = 0; i < n; i++) {
        indices[count] = i;
        count += matrix_largest(matrix_rows(e->coefficients, i, 1)) > 0;
    }
    bool all = count == n || count == 0 || e->precomputed;
    *rows = all ? select_all(n) : (Selection){indices, count};
    return MERCER_OK;
}

mercer_status expansion_read(mercer_context *context, mercer_model *model, mercer_scaling scaling,
                             const Selection *rows, OpenExpansion *e) {
    State *state = &model->state;
    int64_t t = model->target_count;
    TRY(expansion_read_points(context, model, scaling, e));
    TRY(state_require_array(context, state, "coefficients", e->points.rows, t, &e->coefficients));
    TRY(state_require_array(context, state, "intercepts", 1, t, &e->intercepts));
    Selection contributing;
    if (!rows)
        TRY(find_contributing_rows(context, &state->arena, e, &contributing));
    TRY(expansion_prepare(context, model, rows ? *rows : contributing, e));
    return matrix_gather(context, &state->arena, e->coefficients, e->rows, select_all(t),
                         &e->coefficients);
}

mercer_status expansion_view(mercer_context *context, Arena *arena, const OpenExpansion *e,
                             Matrix *x) {
    if (e->precomputed)
        return matrix_gather(context, arena, *x, select_all(x->rows), e->rows, x);
    if (e->means.data)
        TRY(standardise_rows(context, arena, e->means, e->deviations, x));
    return program_check_domain(context, &e->program, "x", *x);
}

mercer_status expansion_add_mean(mercer_context *context, const OpenExpansion *e, Matrix x,
                                 Matrix sums, Matrix out) {
    for (int64_t i = 0; i < out.rows; i++) {
        for (int64_t j = 0; j < out.columns; j++) {
            double sum = matrix_get(sums, i, j);
            for (int64_t k = 0; k < e->slopes.rows; k++)
                sum += (matrix_get(x, i, k) - matrix_get(e->centres, 0, k)) *
                       matrix_get(e->slopes, k, j);
            matrix_set(out, i, j, sum + matrix_get(e->intercepts, 0, j));
        }
    }
    return model_check_predictions(context, out);
}

static mercer_status predict(mercer_context *context, Arena *arena, const OpenExpansion *e,
                             Matrix x, Matrix out) {
    TRY(expansion_view(context, arena, e, &x));
    /* The sum and the intercept may cancel, so a float32 result is rounded only at the end. */
    Matrix sums = out;
    if (out.precision != MERCER_FLOAT64)
        TRY(matrix_allocate(context, arena, MERCER_FLOAT64, out.rows, out.columns, &sums));
    TRY(progress_begin(context, "predicting"));
    TRY(basis_multiply(context, &e->basis, &x, e->coefficients, sums));
    TRY(expansion_add_mean(context, e, x, sums, out));
    return progress_end(context);
}

mercer_status expansion_predict(mercer_context *context, const mercer_model *model, Matrix x,
                                Matrix out) {
    Arena arena = {0};
    return arena_finish(&arena, predict(context, &arena, model->predictor, x, out));
}

void expansion_unscale_gradient(const OpenExpansion *e, Matrix gradient) {
    for (int64_t i = 0; e->deviations.data && i < gradient.rows; i++)
        for (int64_t k = 0; k < gradient.columns; k++)
            matrix_set(gradient, i, k,
                       matrix_get(gradient, i, k) /
                           matrix_get(e->deviations, 0, k / e->intercepts.columns));
}

/* Every row of x weighs the training rows by the same coefficients. */
static mercer_status differentiate(mercer_context *context, Arena *arena, const OpenExpansion *e,
                                   Matrix x, int64_t target, Matrix out) {
    Matrix weights;
    TRY(backend_import(context, arena, e->basis.backend,
                       matrix_transposed(matrix_columns(e->coefficients, target, 1)),
                       MERCER_FLOAT64, &weights));
    weights.rows = x.rows;
    weights.row_stride = 0;
    TRY(basis_input_gradient(context, &e->basis, x, weights, out));
    for (int64_t i = 0; i < x.rows; i++)
        for (int64_t k = 0; k < e->slopes.rows; k++)
            matrix_set(out, i, k, matrix_get(out, i, k) + matrix_get(e->slopes, k, target));
    return MERCER_OK;
}

static mercer_status gradient(mercer_context *context, Arena *arena, const OpenExpansion *e,
                              Matrix x, Matrix out) {
    int64_t t = e->intercepts.columns;
    TRY(expansion_view(context, arena, e, &x));
    TRY(progress_begin(context, "differentiating"));
    double work = (double)x.rows * (double)t, done = 0;
    for (int64_t first = 0; first < x.rows; first += GRADIENT_BLOCK) {
        int64_t count = min_int64(GRADIENT_BLOCK, x.rows - first);
        for (int64_t j = 0; j < t; j++) {
            TRY(progress_span(context, done / work, (done + (double)count) / work));
            done += (double)count;
            Arena scratch = {0};
            TRY(arena_finish(&scratch,
                             differentiate(context, &scratch, e, matrix_rows(x, first, count), j,
                                           target_columns(matrix_rows(out, first, count), j, t))));
        }
    }
    expansion_unscale_gradient(e, out);
    return progress_end(context);
}

mercer_status expansion_gradient(mercer_context *context, const mercer_model *model, Matrix x,
                                 Matrix out) {
    Arena arena = {0};
    return arena_finish(&arena, gradient(context, &arena, model->predictor, x, out));
}
