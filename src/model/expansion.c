#include "model/expansion.h"

#include "gram/product.h"
#include "kernel/coordinates.h"
#include "kernel/kernel.h"

const char *const SCALING_NAMES[] = {"auto", "standard", "none", NULL};

typedef struct Predictor {
    Program program;
    Basis basis;
    Matrix coefficients, intercepts;
    Matrix means, deviations; /* without data, unless columns are standardised */
} Predictor;

static mercer_status standardise(mercer_context *context, Arena *arena, Matrix means,
                                 Matrix deviations, Matrix *x) {
    const double *mean = means.data;
    const double *deviation = deviations.data;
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
    return standardise(context, arena, means, deviations, x);
}

mercer_status expansion_begin(mercer_context *context, Arena *arena, mercer_model *model,
                              const mercer_kernel *kernel, const mercer_dataset *data,
                              mercer_scaling scaling, Expansion *expansion) {
    State *state = &model->state;
    Matrix x = data->x;
    if (!kernel_is_precomputed(kernel)) {
        TRY(state_add_array(context, state, "points", x.rows, x.columns, &x));
        matrix_copy(data->x, x);
        if (scaling == MERCER_SCALE_STANDARD)
            TRY(add_standardisation(context, arena, state, data, &x));
    } else if (scaling == MERCER_SCALE_STANDARD) {
        return FAIL(context, MERCER_INVALID_ARGUMENT,
                    "scale is 'standard', but a precomputed kernel has no columns to scale");
    }

    KernelData seen = {x, data->weights, data->column_names, scaling == MERCER_SCALE_AUTO};
    const mercer_kernel *resolved;
    Program *program;
    ALLOCATE(context, arena, program, 1);
    TRY(kernel_resolve(context, &state->arena, kernel, &seen, &resolved));
    TRY(model_set_kernel(context, model, resolved));
    TRY(program_lower(context, arena, resolved, x.columns, program));
    TRY(program_check_domain(context, program,
                             scaling == MERCER_SCALE_STANDARD ? "x, once standardised," : "x", x));

    *expansion = (Expansion){.program = program, .points = x};
    int64_t targets = data->y.columns;
    TRY(state_add_array(context, state, "coefficients", x.rows, targets, &expansion->coefficients));
    TRY(state_add_array(context, state, "intercepts", 1, targets, &expansion->intercepts));
    matrix_fill(expansion->coefficients, 0);
    matrix_fill(expansion->intercepts, 0);
    return MERCER_OK;
}

static mercer_status open_points(mercer_context *context, Arena *scratch, mercer_model *model,
                                 mercer_scaling scaling, Predictor *p) {
    State *state = &model->state;
    int64_t columns = model->column_count;
    /* A precomputed kernel's training rows are only a count. */
    Matrix points = {.rows = columns};
    if (!kernel_is_precomputed(model->kernel)) {
        TRY(state_require_array(context, state, "points", ANY_SIZE, columns, &points));
        if (points.rows == 0)
            return FAIL(context, MERCER_BAD_FILE, "the model has no training rows");
        if (scaling == MERCER_SCALE_STANDARD) {
            TRY(state_require_array(context, state, "means", 1, columns, &p->means));
            TRY(state_require_array(context, state, "deviations", 1, columns, &p->deviations));
            TRY(standardise(context, scratch, p->means, p->deviations, &points));
        }
    }
    TRY(state_require_array(context, state, "coefficients", points.rows, model->target_count,
                            &p->coefficients));
    TRY(state_require_array(context, state, "intercepts", 1, model->target_count, &p->intercepts));
    TRY(program_lower(context, &state->arena, model->kernel, columns, &p->program));
    TRY(program_check_domain(context, &p->program, "the model", points));
    return basis_prepare(context, &state->arena, &p->program, points, MERCER_FLOAT64, &p->basis);
}

mercer_status expansion_open(mercer_context *context, mercer_model *model, mercer_scaling scaling) {
    if (!model->kernel)
        return FAIL(context, MERCER_BAD_FILE, "the model has no kernel");
    Predictor *predictor;
    ALLOCATE(context, &model->state.arena, predictor, 1);
    model->predictor = predictor;
    Arena scratch = {0};
    return arena_finish(&scratch, open_points(context, &scratch, model, scaling, predictor));
}

static mercer_status predict(mercer_context *context, Arena *arena, const Predictor *p, Matrix x,
                             Matrix out) {
    if (p->means.data)
        TRY(standardise(context, arena, p->means, p->deviations, &x));
    TRY(program_check_domain(context, &p->program, "x", x));
    /* The sum and the intercept may cancel, so a float32 result is rounded only at the end. */
    Matrix sums = out;
    if (out.precision != MERCER_FLOAT64)
        TRY(matrix_allocate(context, arena, MERCER_FLOAT64, out.rows, out.columns, &sums));
    TRY(progress_begin(context, "predicting"));
    TRY(basis_multiply(context, &p->basis, &x, p->coefficients, sums));
    for (int64_t i = 0; i < out.rows; i++)
        for (int64_t j = 0; j < out.columns; j++)
            matrix_set(out, i, j, matrix_get(sums, i, j) + matrix_get(p->intercepts, 0, j));
    int64_t row, column;
    if (matrix_find_nonfinite(out, &row, &column))
        return FAIL(context, MERCER_NUMERICAL_ERROR,
                    "the prediction for row %" PRId64 " (counting from 0) overflows", row);
    return progress_end(context);
}

mercer_status expansion_predict(mercer_context *context, const mercer_model *model, Matrix x,
                                Matrix out) {
    Arena arena = {0};
    return arena_finish(&arena, predict(context, &arena, model->predictor, x, out));
}
