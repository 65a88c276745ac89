/* Kernel PCA (Schoelkopf, Smola and Mueller 1998). With P K P v = value v for the centring matrix
 * P, the component of a point x is
 *
 *     (k(x, points) - the means of K's rows) . P v / sqrt(value),
 *
 * which for the training rows is sqrt(value) v. */
#include "gram/features/method.h"
#include "gram/principal.h"
#include "gram/product.h"
#include "kernel/coordinates.h"
#include "solve/columns.h"

/* A negative eigenvalue above this share of the first is taken for rounding in a given K. */
static const double NEGLIGIBLE = 1e-5;

typedef struct Components {
    Basis basis;
    Matrix centre; /* without data if it is 0 */
    Matrix coefficients, offsets;
} Components;

/* Whether the features are linear in x. Moving all points then changes no component, but far from
 * the origin it saves the digits that centring K would cancel. */
static bool is_linear(const Program *program) {
    for (int i = 0; i < program->instruction_count; i++)
        if (program->instructions[i].operation == OPERATION_MULTIPLY)
            return false;
    for (const Leaf *leaf = program->leaves; leaf < program->leaves + program->leaf_count; leaf++)
        if (leaf->statistic != STATISTIC_ONE &&
            (leaf->statistic != STATISTIC_DOT || leaf->profile != PROFILE_IDENTITY ||
             leaf->embedding != EMBED_IDENTITY))
            return false;
    return true;
}

static mercer_status move(mercer_context *context, Arena *arena, Matrix centre, Matrix *x) {
    if (!centre.data)
        return MERCER_OK;
    TRY(matrix_duplicate(context, arena, *x, x));
    for (int64_t i = 0; i < x->rows; i++)
        for (int64_t j = 0; j < x->columns; j++)
            entries(*x)[i * x->columns + j] -= entries(centre)[j];
    return matrix_check_input(context, "x, once centred,", x);
}

/* Gives the points as the kernel is to see them. */
static mercer_status save_points(mercer_context *context, Arena *arena, const MapSource *source,
                                 Matrix *x) {
    if (kernel_is_precomputed(source->kernel))
        return MERCER_OK;
    Matrix saved;
    TRY(state_add_rows(context, arena, source->state, "points", *x, &saved));
    if (!is_linear(source->program))
        return MERCER_OK;
    double *deviations;
    ALLOCATE(context, arena, deviations, x->columns);
    matrix_column_moments(saved, NULL, entries(source->centre), deviations);
    return move(context, arena, source->centre, x);
}

/* Makes the entry of largest magnitude positive. */
static void settle_sign(double *v, int64_t n) {
    double largest = 0;
    for (int64_t i = 0; i < n; i++)
        largest = fabs(v[i]) > fabs(largest) ? v[i] : largest;
    for (int64_t i = 0; largest < 0 && i < n; i++)
        v[i] = -v[i];
}

static mercer_status report(mercer_context *context, State *state, const Principal *principal,
                            int64_t rank) {
    const Eigenpairs *pairs = &principal->pairs;
    double first = pairs->values[0], last = pairs->values[pairs->vectors.rows - 1];
    double residual = rank > 0 ? pairs->residual / first : 0;
    TRY(state_set(context, state, "rank", json_integer(rank)));
    TRY(state_set(context, state, "solver",
                  json_string(pairs->passes ? "block Lanczos" : "eigendecomposition")));
    TRY(state_set(context, state, "steps", json_integer(pairs->passes)));
    TRY(state_set(context, state, "residual", json_real(residual)));
    if (!pairs->converged)
        TRY(state_add_note(context, state,
                           "The eigenvalues lie so close together that the components converged "
                           "only to a residual of about 1 in %.0f.",
                           1 / residual));
    if (-last > fmax(principal->noise, NEGLIGIBLE * first))
        TRY(state_add_note(context, state,
                           "The centred K is indefinite, so this is not a Mercer kernel: only its "
                           "%" PRId64 " positive eigenvalues give components.",
                           rank));
    return MERCER_OK;
}

static mercer_status save_pairs(mercer_context *context, State *state, const Principal *principal,
                                int64_t rank, int64_t count) {
    const Eigenpairs *pairs = &principal->pairs;
    int64_t n = pairs->vectors.columns;
    Matrix values, vectors, means;
    TRY(state_add_array(context, state, "eigenvalues", 1, count, &values));
    TRY(state_add_array(context, state, "eigenvectors", n, count, &vectors));
    TRY(state_add_array(context, state, "row_means", 1, n, &means));
    for (int64_t j = 0; j < count; j++) {
        entries(values)[j] = j < rank ? pairs->values[j] : 0;
        settle_sign(matrix_address(pairs->vectors, j, 0), n);
    }
    matrix_copy(matrix_transposed(matrix_rows(pairs->vectors, 0, count)), vectors);
    matrix_copy(mercer_matrix_float64(principal->means, 1, n), means);
    return MERCER_OK;
}

static mercer_status fit(mercer_context *context, Arena *arena, const MapSource *source,
                         const KernelData *data, const FeatureOptions *options) {
    Matrix x = data->x;
    TRY(save_points(context, arena, source, &x));
    int64_t most =
        is_linear(source->program) ? max_int64(program_depth(source->program), 1) : x.rows;
    int64_t count = min_int64(whole_or(options->dim, most), x.rows), rank = 0;
    if (options->dim > (double)x.rows)
        TRY(state_add_note(context, source->state,
                           "dim is more than the %" PRId64 " rows, which give no more components.",
                           x.rows));
    Principal principal;
    TRY(principal_find(context, arena, source->program, x, count, &principal));
    while (rank < count && principal.pairs.values[rank] > principal.noise)
        rank++;
    TRY(report(context, source->state, &principal, rank));
    /* A map has at least one feature, even if that is 0. */
    return save_pairs(context, source->state, &principal, rank,
                      isnan(options->dim) ? max_int64(rank, 1) : count);
}

static mercer_status apply(mercer_context *context, Arena *arena, const FeatureMap *map, Matrix x,
                           Matrix out) {
    const Components *c = map->self;
    TRY(program_check_domain(context, c->basis.program, "x", x));
    TRY(move(context, arena, c->centre, &x));
    /* The offsets cancel much of the sums, so a float32 result is rounded only at the end. */
    Matrix sums = out;
    if (out.precision != MERCER_FLOAT64)
        TRY(matrix_allocate(context, arena, MERCER_FLOAT64, out.rows, out.columns, &sums));
    TRY(basis_multiply(context, &c->basis, &x, c->coefficients, sums));
    for (int64_t i = 0; i < out.rows; i++)
        for (int64_t j = 0; j < out.columns; j++)
            matrix_set(out, i, j, matrix_get(sums, i, j) - entries(c->offsets)[j]);
    int64_t row, column;
    if (matrix_find_nonfinite(out, &row, &column))
        return FAIL(context, MERCER_NUMERICAL_ERROR,
                    "the components of row %" PRId64 " (counting from 0) overflow", row);
    return MERCER_OK;
}

static mercer_status open_coefficients(mercer_context *context, State *state, int64_t n,
                                       Components *c) {
    Matrix values, vectors, means;
    TRY(state_require_array(context, state, "eigenvalues", 1, ANY_SIZE, &values));
    TRY(state_require_array(context, state, "eigenvectors", n, values.columns, &vectors));
    TRY(state_require_array(context, state, "row_means", 1, n, &means));
    TRY(matrix_duplicate(context, &state->arena, vectors, &c->coefficients));
    TRY(matrix_duplicate(context, &state->arena, values, &c->offsets));
    double *numbers = entries(c->offsets);
    centre_columns(c->coefficients, numbers);
    for (int64_t j = 0; j < values.columns; j++)
        numbers[j] = entries(values)[j] > 0 ? 1 / sqrt(entries(values)[j]) : 0;
    scale_columns(c->coefficients, numbers);
    matrix_fill(c->offsets, 0);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < values.columns; j++)
            numbers[j] += entries(means)[i] * entries(c->coefficients)[i * values.columns + j];
    return MERCER_OK;
}

static mercer_status open_pca(mercer_context *context, const MapSource *source, FeatureMap *map) {
    State *state = source->state;
    Components *c;
    ALLOCATE(context, &state->arena, c, 1);
    Matrix points = {.rows = source->column_count}; /* for a precomputed kernel, only a count */
    if (!kernel_is_precomputed(source->kernel))
        TRY(state_require_rows(context, &state->arena, state, "points", source->column_count,
                               &points));
    if (points.rows == 0)
        return FAIL(context, MERCER_BAD_FILE, "the model has no training rows");
    TRY(open_coefficients(context, state, points.rows, c));
    if (is_linear(source->program))
        c->centre = source->centre;
    TRY(program_check_domain(context, source->program, "the model", points));
    TRY(move(context, &state->arena, c->centre, &points));
    *map = (FeatureMap){c->offsets.columns, c, apply, NULL, "pca"};
    return basis_prepare(context, &state->arena, source->program, points, MERCER_FLOAT64,
                         &c->basis);
}

const FeatureMethod PCA_METHOD = {TAKES_DIM, .fit = fit, .open = open_pca};
