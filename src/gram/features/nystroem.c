/* Nystrom features (Williams and Seeger 2001): psi(x) = W^(-1/2) k(landmarks, x), where W is the
 * landmarks' Gram matrix. They project onto the landmarks' span, and so are exact on them. */
#include "base/random.h"
#include "gram/features/landmarks.h"
#include "gram/product.h"
#include "kernel/coordinates.h"

#include <math.h>

typedef struct Landmarks {
    Basis basis;
    Selection columns; /* of x: all of them, or with a precomputed kernel the landmarks' */
    Matrix normalization;
} Landmarks;

static mercer_status choose_rows(mercer_context *context, Arena *arena, State *state, int64_t n,
                                 const FeatureOptions *options, Selection *rows) {
    *rows =
        (Selection){options->landmarks, whole_or(options->dim, min_int64(n, DEFAULT_DIMENSION))};
    if (options->landmarks && isnan(options->dim))
        return FAIL(context, MERCER_INVALID_ARGUMENT, "with landmarks, dim must be their number");
    for (int64_t i = 0; options->landmarks && i < rows->count; i++)
        if (rows->indices[i] < 0 || rows->indices[i] >= n)
            return FAIL(context, MERCER_INVALID_ARGUMENT,
                        "landmarks[%" PRId64 "] is %" PRId64 ", but x has %" PRId64 " rows", i,
                        rows->indices[i], n);
    if (options->landmarks)
        return MERCER_OK;
    if (rows->count > n) {
        rows->count = n;
        TRY(state_add_note(context, state,
                           "dim is more than the %" PRId64 " rows, so every row is a landmark.",
                           n));
    }
    Random random = random_stream(context, RANDOM_LANDMARKS, 0);
    int64_t *chosen;
    TRY(random_subset(context, arena, &random, n, rows->count, &chosen));
    rows->indices = chosen;
    return MERCER_OK;
}

/* Takes the eigenvalues to the power -1/2, with their signs. Those lost in rounding give 0. */
static mercer_status invert_roots(mercer_context *context, State *state, double *values,
                                  int64_t m) {
    double norm = fmax(-values[0], values[m - 1]);
    if (!isfinite(norm))
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the landmarks' Gram matrix overflows");
    /* A Gram matrix that is given, or comes from a callback, may have been rounded to float32. */
    bool indefinite = values[0] < -FLT_EPSILON * norm;
    if (indefinite)
        TRY(state_add_note(context, state,
                           "K is indefinite, so this is not a Mercer kernel: the features' Gram "
                           "matrix has K's negative eigenvalues made positive."));
    double noise = fmax(DBL_EPSILON * (4 + sqrt((double)m)) * norm, indefinite ? 0 : -values[0]);
    int64_t rank = 0;
    for (int64_t i = 0; i < m; i++) {
        rank += fabs(values[i]) > noise;
        values[i] = fabs(values[i]) > noise ? sqrt(fabs(values[i])) / values[i] : 0;
    }
    return state_set(context, state, "rank", json_integer(rank));
}

static mercer_status normalise(mercer_context *context, Arena *arena, const MapSource *source,
                               Matrix landmarks) {
    int64_t m = landmarks.rows;
    Basis basis;
    TRY(basis_prepare(context, arena, source->program, landmarks, MERCER_FLOAT64, &basis));
    const Backend *backend = basis.backend;
    Matrix vectors, scaled, saved, root;
    double *values;
    ALLOCATE(context, arena, values, m);
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, m, m, &vectors));
    TRY(backend->store(context, basis.points, basis.points, 0, 0, vectors));
    TRY(backend->dense->diagonalise(context, vectors, values));
    TRY(invert_roots(context, source->state, values, m));

    TRY(backend->allocate(context, arena, MERCER_FLOAT64, m, m, &scaled));
    TRY(backend->copy(context, vectors, scaled));
    TRY(backend->dense->scale(context, scaled, values, NULL));
    TRY(state_add_array(context, source->state, "normalization", m, m, &saved));
    TRY(backend->stage(context, arena, saved, &root));
    TRY(backend->dense->multiply(context, 1, matrix_transposed(vectors), scaled, 0, root));
    return backend->copy(context, root, saved);
}

mercer_status landmarks_save(mercer_context *context, Arena *arena, const MapSource *source,
                             Matrix x, Selection rows, Matrix *landmarks) {
    Matrix saved;
    TRY(state_add_array(context, source->state, "landmark_rows", 1, rows.count, &saved));
    for (int64_t i = 0; i < rows.count; i++)
        matrix_set(saved, 0, i, (double)rows.indices[i]);
    bool precomputed = kernel_is_precomputed(source->kernel);
    TRY(matrix_gather(context, arena, x, rows, precomputed ? rows : select_all(x.columns),
                      landmarks));
    if (!precomputed)
        TRY(state_add_rows(context, arena, source->state, "landmarks", *landmarks, &saved));
    return MERCER_OK;
}

static mercer_status fit(mercer_context *context, Arena *arena, const MapSource *source,
                         const KernelData *data, const FeatureOptions *options) {
    Matrix x = data->x;
    Selection rows;
    TRY(choose_rows(context, arena, source->state, x.rows, options, &rows));
    TRY(feature_check_memory(context, rows.count, 3 * rows.count));
    Matrix landmarks;
    TRY(landmarks_save(context, arena, source, x, rows, &landmarks));
    return normalise(context, arena, source, landmarks);
}

static mercer_status apply(mercer_context *context, Arena *arena, const FeatureMap *map, Matrix x,
                           Matrix out) {
    const Landmarks *landmarks = map->self;
    TRY(program_check_domain(context, landmarks->basis.program, "x", x));
    TRY(matrix_gather(context, arena, x, select_all(x.rows), landmarks->columns, &x));
    return basis_multiply(context, &landmarks->basis, &x, landmarks->normalization, out);
}

static mercer_status open_columns(mercer_context *context, const MapSource *source, Matrix rows,
                                  Selection *columns) {
    int64_t *indices;
    ALLOCATE(context, &source->state->arena, indices, rows.columns);
    for (int64_t i = 0; i < rows.columns; i++) {
        double row = matrix_get(rows, 0, i);
        if (row < 0 || row >= (double)source->column_count)
            return FAIL(context, MERCER_BAD_FILE, "the model's 'landmark_rows' are out of range");
        indices[i] = (int64_t)row;
    }
    *columns = (Selection){indices, rows.columns};
    return MERCER_OK;
}

mercer_status landmarks_open(mercer_context *context, const MapSource *source, FeatureMap *map) {
    State *state = source->state;
    Landmarks *landmarks;
    ALLOCATE(context, &state->arena, landmarks, 1);
    Matrix rows;
    TRY(state_require_array(context, state, "landmark_rows", 1, ANY_SIZE, &rows));
    int64_t m = rows.columns;
    if (m == 0)
        return FAIL(context, MERCER_BAD_FILE, "the model has no landmarks");
    TRY(state_require_array(context, state, "normalization", m, m, &landmarks->normalization));
    landmarks->columns = select_all(source->column_count);
    Matrix points = {.rows = m}; /* for a precomputed kernel, only a count */
    if (kernel_is_precomputed(source->kernel))
        TRY(open_columns(context, source, rows, &landmarks->columns));
    else
        TRY(state_require_rows(context, &state->arena, state, "landmarks", source->column_count,
                               &points));
    if (points.rows != m)
        return FAIL(context, MERCER_BAD_FILE,
                    "the model's 'landmarks' are not its 'landmark_rows'");
    TRY(program_check_domain(context, source->program, "the model", points));
    *map = (FeatureMap){m, landmarks, apply, NULL, "nystroem"};
    return basis_prepare(context, &state->arena, source->program, points, MERCER_FLOAT64,
                         &landmarks->basis);
}

const FeatureMethod NYSTROEM_METHOD = {TAKES_DIM | TAKES_LANDMARKS, .approximate = true, NULL, fit,
                                       landmarks_open};
