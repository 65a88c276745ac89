#include "solve/krylov.h"

#include "base/random.h"
#include "solve/columns.h"
#include "solve/spectral.h"

#include <math.h>

enum {
    BLOCKS_HELD = 8,
    LEAST_CAPACITY = 32
};

/* A vector that keeps less of its squared length than this was in the space already. */
static const double DEPENDENT = 1e-13;

/* Vectors are the rows of device matrices. */
typedef struct Space {
    const Operator *a;
    int64_t size;
    Matrix basis, images; /* Q, orthonormal, and Q A: `size` rows of each are in use */
    Matrix projected;     /* Q A Q' */
    Matrix ritz;          /* its eigenvectors, the wanted ones first */
    double *values;       /* and their eigenvalues */
    Matrix block, spare;  /* the next vectors, and room for a restart */
    Matrix small;         /* room for products of vectors with vectors */
    double *numbers;      /* one for each vector, on the host */
    double *given, *made; /* a block as the operator takes it */
} Space;

static int64_t capacity(int64_t size, int64_t count) {
    return min_int64(size, max_int64(BLOCKS_HELD * count, LEAST_CAPACITY));
}

double krylov_bytes(int64_t size, int64_t count) {
    double held = (double)capacity(size, count);
    return sizeof(double) * ((double)size * (2.5 * held + 4 * (double)count) + 5 * held * held);
}

static mercer_status allocate_space(mercer_context *context, Arena *arena, const Operator *a,
                                    int64_t count, Space *s) {
    int64_t n = a->size, held = capacity(n, count);
    *s = (Space){.a = a};
    const Backend *backend = a->backend;
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, held, n, &s->basis));
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, held, n, &s->images));
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, count, n, &s->block));
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, max_int64(count, held / 2), n,
                          &s->spare));
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, held, held, &s->projected));
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, held, held, &s->ritz));
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, held, held, &s->small));
    ALLOCATE(context, arena, s->values, held);
    ALLOCATE(context, arena, s->numbers, held);
    ALLOCATE(context, arena, s->given, n * count);
    ALLOCATE(context, arena, s->made, n * count);
    return MERCER_OK;
}

/* rows = combinations rows, which may leave fewer. */
static mercer_status combine(mercer_context *context, const Space *s, Matrix combinations,
                             Matrix rows) {
    const Backend *backend = s->a->backend;
    Matrix result = matrix_rows(s->spare, 0, combinations.rows);
    TRY(backend->dense->multiply(context, 1, combinations,
                                 matrix_rows(rows, 0, combinations.columns), 0, result));
    return backend->copy(context, result, matrix_rows(rows, 0, result.rows));
}

/* Makes the block's rows, of length 1, orthonormal to the basis and to each other, by the
 * eigenvectors of their Gram matrix (Stathopoulos and Wu 2002). Drops those that depend on the
 * rest. */
static mercer_status orthonormalise(mercer_context *context, const Space *s, int64_t *count) {
    const DenseOperations *dense = s->a->backend->dense;
    Matrix block = matrix_rows(s->block, 0, *count);
    Matrix basis = matrix_rows(s->basis, 0, s->size);
    if (s->size > 0) {
        Matrix overlaps = matrix_block(s->small, 0, 0, *count, s->size);
        TRY(dense->multiply(context, 1, block, matrix_transposed(basis), 0, overlaps));
        TRY(dense->multiply(context, -1, overlaps, basis, 1, block));
    }
    Matrix gram = matrix_block(s->small, 0, 0, *count, *count);
    TRY(dense->multiply(context, 1, block, matrix_transposed(block), 0, gram));
    TRY(dense->diagonalise(context, gram, s->numbers));
    int64_t first = gram.rows;
    for (; first > 0 && s->numbers[first - 1] > DEPENDENT; first--)
        s->numbers[first - 1] = 1 / sqrt(s->numbers[first - 1]);
    *count = gram.rows - first;
    if (*count == 0)
        return MERCER_OK;
    Matrix combinations = matrix_rows(gram, first, *count);
    TRY(dense->scale(context, combinations, s->numbers + first, NULL));
    return combine(context, s, combinations, block);
}

/* Adds the block's first rows to the space, and leaves in *count how many were new. */
static mercer_status extend(mercer_context *context, Space *s, int64_t *count) {
    const Backend *backend = s->a->backend;
    for (int round = 0; round < 2 && *count > 0; round++)
        TRY(orthonormalise(context, s, count));
    int64_t added = *count = min_int64(*count, s->basis.rows - s->size), size = s->size + added;
    if (added == 0)
        return MERCER_OK;
    Matrix block = matrix_rows(s->block, 0, added), images = matrix_rows(s->images, s->size, added);
    Matrix given = mercer_matrix_float64(s->given, s->a->size, added);
    Matrix made = mercer_matrix_float64(s->made, s->a->size, added);
    TRY(backend->copy(context, block, matrix_rows(s->basis, s->size, added)));
    TRY(backend->copy(context, block, matrix_transposed(given)));
    TRY(map_apply(context, s->a->map, given, made));
    TRY(backend->copy(context, matrix_transposed(made), images));
    /* Only the upper triangle is kept, which is what `diagonalise` reads. Each entry comes from the
     * image of the earlier vector, so an operator may make its later products less accurately. */
    TRY(backend->dense->multiply(context, 1, matrix_rows(s->images, 0, size),
                                 matrix_transposed(block), 0,
                                 matrix_block(s->projected, 0, s->size, size, added)));
    s->size = size;
    return MERCER_OK;
}

static mercer_status find_ritz_pairs(mercer_context *context, const Space *s, bool least) {
    const Backend *backend = s->a->backend;
    int64_t m = s->size;
    Matrix rising = matrix_block(s->small, 0, 0, m, m);
    TRY(backend->copy(context, matrix_block(s->projected, 0, 0, m, m), rising));
    TRY(backend->dense->diagonalise(context, rising, s->numbers));
    for (int64_t i = 0; i < m; i++)
        s->values[i] = s->numbers[least ? i : m - 1 - i];
    return backend->copy(context, least ? rising : matrix_reversed(rising),
                         matrix_block(s->ritz, 0, 0, m, m));
}

/* Keeps the better half of the Ritz vectors. */
static mercer_status restart(mercer_context *context, Space *s) {
    Matrix kept = matrix_block(s->ritz, 0, 0, s->spare.rows, s->size);
    TRY(combine(context, s, kept, s->basis));
    TRY(combine(context, s, kept, s->images));
    s->size = kept.rows;
    return s->a->backend->dense->multiply(context, 1, matrix_rows(s->images, 0, s->size),
                                          matrix_transposed(matrix_rows(s->basis, 0, s->size)), 0,
                                          matrix_block(s->projected, 0, 0, s->size, s->size));
}

/* Scales a vector to length 1, and returns the length that it had. */
static double normalise(double *v, int64_t n) {
    double largest = 0, squares = 0;
    for (int64_t i = 0; i < n; i++)
        largest = fabs(v[i]) > largest ? fabs(v[i]) : largest;
    if (largest < DBL_MIN)
        return 0;
    double unit = 1 / largest;
    for (int64_t i = 0; i < n; i++)
        squares += (v[i] * unit) * (v[i] * unit);
    unit /= sqrt(squares);
    for (int64_t i = 0; i < n; i++)
        v[i] *= unit;
    return largest * sqrt(squares);
}

/* Writes the wanted Ritz pairs, and puts the residuals of the *open ones in the block. *excess is
 * the largest ratio of a residual to what it may be. */
static mercer_status take_residuals(mercer_context *context, const Space *s, KrylovGoal goal,
                                    Eigenpairs *pairs, int64_t *open, double *excess) {
    const Backend *backend = s->a->backend;
    int64_t count = pairs->vectors.rows, n = s->a->size;
    Matrix wanted = matrix_block(s->ritz, 0, 0, count, s->size);
    Matrix vectors = matrix_rows(s->spare, 0, count);
    TRY(backend->dense->multiply(context, 1, wanted, matrix_rows(s->basis, 0, s->size), 0,
                                 vectors));
    TRY(backend->copy(context, vectors, pairs->vectors));
    TRY(backend->dense->scale(context, vectors, s->values, NULL));
    TRY(backend->dense->multiply(context, 1, wanted, matrix_rows(s->images, 0, s->size), -1,
                                 vectors));
    TRY(backend->copy(context, vectors, mercer_matrix_float64(s->made, count, n)));

    double norm = fmax(fabs(s->values[0]), fabs(s->values[s->size - 1]));
    double noise = fmax(fmax(goal.noise, spectral_noise(n, norm)), DBL_MIN);
    *open = 0;
    *excess = pairs->residual = 0;
    for (int64_t i = 0; i < count; i++) {
        double length = normalise(s->made + i * n, n);
        double allowed = fmax(goal.tolerance * fabs(s->values[i]), noise);
        pairs->values[i] = s->values[i];
        pairs->residual = fmax(pairs->residual, length);
        *excess = fmax(*excess, length / allowed);
        if (length > allowed)
            TRY(backend->copy(context, mercer_matrix_float64(s->made + i * n, 1, n),
                              matrix_rows(s->block, (*open)++, 1)));
    }
    return MERCER_OK;
}

/* Plain Lanczos steps, by the images of the last `count` vectors. */
static mercer_status fill(mercer_context *context, Space *s, int64_t count, int64_t *passes) {
    const Backend *backend = s->a->backend;
    int64_t n = s->a->size;
    while (count > 0 && s->size + count <= s->basis.rows) {
        Matrix rows = mercer_matrix_float64(s->made, count, n);
        TRY(backend->copy(context, matrix_rows(s->images, s->size - count, count), rows));
        for (int64_t i = 0; i < count; i++)
            normalise(s->made + i * n, n);
        TRY(backend->copy(context, rows, matrix_rows(s->block, 0, count)));
        TRY(extend(context, s, &count));
        *passes += count > 0;
    }
    return MERCER_OK;
}

static mercer_status start(mercer_context *context, Space *s, bool warm, Matrix vectors) {
    int64_t n = vectors.columns;
    Matrix rows = mercer_matrix_float64(s->made, vectors.rows, n);
    if (warm)
        matrix_copy(vectors, rows);
    for (int64_t i = 0; i < rows.rows; i++) {
        Random random = random_stream(context, RANDOM_START_VECTORS, i);
        for (int64_t j = 0; !warm && j < n; j++)
            entries(rows)[i * n + j] = random_uniform(&random) - 0.5;
        normalise(entries(rows) + i * n, n);
    }
    TRY(s->a->backend->copy(context, rows, s->block));
    int64_t count = rows.rows;
    TRY(extend(context, s, &count));
    if (count < rows.rows)
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the eigensolver's start is degenerate");
    return MERCER_OK;
}

static mercer_status iterate(mercer_context *context, Arena *arena, const Operator *a,
                             KrylovGoal goal, Eigenpairs *pairs) {
    Space s;
    Span whole = progress_current_span(context);
    TRY(allocate_space(context, arena, a, pairs->vectors.rows, &s));
    TRY(progress_within(context, whole, 0, 0));
    TRY(start(context, &s, goal.warm, pairs->vectors));
    double first_excess = 0;
    int64_t open = s.size, last_pass = pairs->passes + goal.most_passes;
    while (open > 0) {
        double excess;
        if (goal.cheap)
            TRY(fill(context, &s, open, &pairs->passes));
        TRY(find_ritz_pairs(context, &s, goal.least));
        TRY(take_residuals(context, &s, goal, pairs, &open, &excess));
        pairs->passes++;
        pairs->converged = open == 0 || s.size == a->size;
        if (pairs->converged || pairs->passes >= last_pass)
            break;
        first_excess = fmax(first_excess, excess);
        double done = 1 - log(excess) / log(first_excess);
        TRY(progress_within(context, whole, done, done));
        if (s.size + open > s.basis.rows && s.basis.rows < a->size)
            TRY(restart(context, &s));
        TRY(extend(context, &s, &open));
    }
    return progress_within(context, whole, 0, 1);
}

mercer_status krylov_eigenpairs(mercer_context *context, const Operator *a, KrylovGoal goal,
                                Eigenpairs *pairs) {
    Arena arena = {0};
    return arena_finish(&arena, iterate(context, &arena, a, goal, pairs));
}
