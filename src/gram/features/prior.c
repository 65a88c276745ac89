/* A prior N(0, L L') on the weights of features phi makes the kernel of the features L' phi. */
#include "backend/backend.h"
#include "gram/features/method.h"
#include "kernel/covariance.h"

enum {
    BLOCK_ROWS = 1024
};

typedef struct Weighted {
    FeatureMap inner;
    Matrix factor; /* L', on the device */
} Weighted;

int64_t factor_rank(const double *factor, int64_t size) {
    int64_t end = size * size;
    while (end > 1 && factor[end - 1] == 0)
        end--;
    return divide_up(end, size);
}

mercer_status prior_factor(mercer_context *context, Arena *arena, const Matrix *prior,
                           int64_t dimension, Matrix *transposed) {
    static const ParameterType PRIOR = {"cov", .form = FORM_PRIOR};
    TRY(matrix_check_input(context, "prior", prior));
    TRY(matrix_check_output(context, "prior", prior, dimension, dimension));
    TRY(feature_check_memory(context, dimension, 8 * dimension));
    Parameter cov = {&PRIOR, NULL, dimension * dimension, dimension};
    double *factor;
    ALLOCATE(context, arena, cov.values, cov.count);
    ALLOCATE(context, arena, factor, cov.count);
    for (int64_t i = 0; i < cov.count; i++)
        cov.values[i].number = matrix_get(*prior, i / dimension, i % dimension);
    mercer_status status = covariance_factor(context, &cov, factor);
    if (status != MERCER_OK)
        return FAIL(context, status, "the prior's %s", context->message);
    *transposed = mercer_matrix_float64(factor, factor_rank(factor, dimension), dimension);
    return MERCER_OK;
}

mercer_status prior_fit(mercer_context *context, Arena *arena, State *state, const Matrix *prior,
                        int64_t dimension) {
    Matrix factor, saved;
    TRY(prior_factor(context, arena, prior, dimension, &factor));
    TRY(state_add_array(context, state, "prior_factor", factor.rows, dimension, &saved));
    matrix_copy(factor, saved);
    return MERCER_OK;
}

static mercer_status apply_block(mercer_context *context, Arena *arena, const Weighted *weighted,
                                 Matrix x, Matrix out) {
    const Backend *backend = backend_of(context);
    Matrix phi, psi;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, weighted->inner.dimension, &phi));
    TRY(feature_map_apply(context, &weighted->inner, x, phi));
    TRY(backend_import(context, arena, backend, phi, MERCER_FLOAT64, &phi));
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, out.rows, out.columns, &psi));
    TRY(backend->dense->multiply(context, 1, phi, matrix_transposed(weighted->factor), 0, psi));
    return backend->copy(context, psi, out);
}

static mercer_status apply(mercer_context *context, Arena *arena, const FeatureMap *map, Matrix x,
                           Matrix out) {
    Span whole = progress_current_span(context);
    for (int64_t first = 0; first < x.rows; first += BLOCK_ROWS) {
        int64_t count = min_int64(BLOCK_ROWS, x.rows - first);
        TRY(progress_within(context, whole, (double)first / (double)x.rows,
                            (double)(first + count) / (double)x.rows));
        TRY(arena_finish(arena, apply_block(context, arena, map->self, matrix_rows(x, first, count),
                                            matrix_rows(out, first, count))));
    }
    int64_t row, column;
    if (matrix_find_nonfinite(out, &row, &column))
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the prior makes the features overflow");
    return MERCER_OK;
}

mercer_status prior_open(mercer_context *context, State *state, FeatureMap *map) {
    if (!state_find_array(state, "prior_factor"))
        return MERCER_OK;
    Weighted *weighted;
    ALLOCATE(context, &state->arena, weighted, 1);
    weighted->inner = *map;
    Matrix factor;
    TRY(state_require_array(context, state, "prior_factor", ANY_SIZE, map->dimension, &factor));
    *map = (FeatureMap){factor.rows, weighted, apply, NULL, "prior"};
    return backend_import(context, &state->arena, backend_of(context), factor, MERCER_FLOAT64,
                          &weighted->factor);
}
