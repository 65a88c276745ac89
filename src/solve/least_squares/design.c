#include "solve/least_squares/design.h"

#include "base/sparse.h"

enum {
    LEAST_CHUNK_ROWS = 2048,
    VIEWED_ENTRIES = 1 << 25,
    COMPUTED_ENTRIES = 1 << 21,
    MOST_COMPUTED_ENTRIES = 1 << 25,
    SAMPLE_ROWS = 16
};

bool design_is_sparse(const Design *design) {
    return !design->map && matrix_is_sparse(design->x) && matrix_is_wide_and_thin(design->x);
}

static int64_t chunk_height(const Design *design) {
    int64_t width = design->width + 1;
    int64_t height =
        max_int64(LEAST_CHUNK_ROWS, (design->map ? COMPUTED_ENTRIES : VIEWED_ENTRIES) / width);
    if (design->map)
        height = min_int64(height, divide_up(MOST_COMPUTED_ENTRIES, width));
    return min_int64(height, design->x.rows);
}

static mercer_status pass(mercer_context *context, Arena *arena, const Design *design, Rows whole,
                          ChunkVisitor *visit, void *user) {
    int64_t n = design->x.rows, height = chunk_height(design);
    Matrix features = {0};
    if (design->map)
        TRY(matrix_allocate(context, arena, MERCER_FLOAT64, height, design->width, &features));
    for (int64_t first = 0; first < n; first += height) {
        int64_t count = min_int64(height, n - first);
        TRY(progress_span(context, (double)first / (double)n, (double)(first + count) / (double)n));
        Rows chunk = whole;
        chunk.x = matrix_rows(design->x, first, count);
        if (design->map) {
            features.rows = count;
            TRY(design->map(context, design->self, chunk.x, features));
            chunk.x = features;
        }
        if (whole.y.columns > 0)
            chunk.y = matrix_rows(whole.y, first, count);
        if (whole.weights)
            chunk.weights += first;
        TRY(visit(context, &chunk, first, user));
    }
    return progress_end(context);
}

mercer_status design_pass(mercer_context *context, const char *stage, const Design *design,
                          Rows whole, ChunkVisitor *visit, void *user) {
    TRY(progress_begin(context, stage));
    Arena arena = {0};
    return arena_finish(&arena, pass(context, &arena, design, whole, visit, user));
}

static mercer_status multiply_chunk(mercer_context *context, const Rows *chunk, int64_t first,
                                    void *user) {
    const Matrix *m = user, *out = m + 1;
    return rows_multiply(context, chunk, *m, matrix_rows(*out, first, chunk->x.rows));
}

/* The centre's share is taken once. Long sums keep the digits that it and a row have in common. */
static void multiply_nonzeros(Matrix x, const double *centre, Matrix m, Matrix out) {
    for (int64_t t = 0; t < m.columns; t++) {
        long double at_origin = matrix_get(m, 0, t);
        for (int64_t j = 0; centre && j < x.columns; j++)
            if (centre[j] != 0)
                at_origin -= (long double)centre[j] * matrix_get(m, 1 + j, t);
        for (int64_t i = 0; i < x.rows; i++) {
            long double sum = at_origin;
            FOR_NONZEROS (x, i, entry)
                sum += (long double)entry.value * matrix_get(m, 1 + entry.column, t);
            matrix_set(out, i, t, (double)sum);
        }
    }
}

mercer_status design_multiply(mercer_context *context, const Design *design, const double *centre,
                              Matrix m, Matrix out) {
    if (design_is_sparse(design)) {
        multiply_nonzeros(design->x, centre, m, out);
        return MERCER_OK;
    }
    return design_pass(context, "applying the weights", design,
                       (Rows){.x_centre = centre, .intercept = true}, multiply_chunk,
                       (Matrix[]){m, out});
}

/* The heaviest row in each of several equal ranges. */
static Selection choose_sample(int64_t n, const double *weights, int64_t *indices) {
    int64_t count = min_int64(SAMPLE_ROWS, n);
    for (int64_t k = 0; k < count; k++) {
        indices[k] = (2 * k + 1) * n / (2 * count);
        for (int64_t i = k * n / count; weights && i < (k + 1) * n / count; i++)
            if (weights[i] > weights[indices[k]])
                indices[k] = i;
    }
    return (Selection){indices, count};
}

mercer_status design_sample(mercer_context *context, Arena *arena, const Design *design,
                            const double *weights, double **means, double **deviations) {
    int64_t indices[SAMPLE_ROWS];
    double chosen_weights[SAMPLE_ROWS];
    Selection sample = choose_sample(design->x.rows, weights, indices);
    for (int64_t k = 0; k < sample.count; k++)
        chosen_weights[k] = weights ? weights[indices[k]] : 1;
    Matrix x, features;
    TRY(matrix_gather(context, arena, design->x, sample, select_all(design->x.columns), &x));
    features = x;
    if (design->map) {
        TRY(matrix_allocate(context, arena, MERCER_FLOAT64, x.rows, design->width, &features));
        TRY(design->map(context, design->self, x, features));
    }
    ALLOCATE(context, arena, *means, design->width);
    ALLOCATE(context, arena, *deviations, design->width);
    matrix_column_moments(features, chosen_weights, *means, *deviations);
    return MERCER_OK;
}

mercer_status design_explain_overflow(mercer_context *context, const Design *design) {
    TRY(matrix_check_input(context, "x", &design->x));
    return FAIL(context, MERCER_NUMERICAL_ERROR,
                "the squares of the features or targets overflow float64: rescale the data");
}
