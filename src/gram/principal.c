#include "gram/principal.h"

#include "gram/operator.h"
#include "gram/verdict.h"
#include "kernel/coordinates.h"
#include "solve/columns.h"
#include "solve/spectral.h"

enum {
    ROWS_PER_PAIR = 24, /* with fewer, the dense decomposition is the quicker */
    CACHED_ROWS = 400,  /* up to here, reading K back is quicker than computing it */
    CHEAP_ROWS = 700,   /* up to here, a product costs less than the Ritz pairs do */
    ROUGH_ROWS = 1500,  /* from here on, products cost enough to be worth making in float32 */
    ROUGH_PASSES = 40,
    MOST_PASSES = 1000
};

/* Of a residual, as a share of its eigenvalue. */
static const double TOLERANCE = 1e-10, ROUGH_TOLERANCE = 1e-5;

typedef struct Centred {
    const Operator *k;
    Basis rough;        /* in float32 */
    int64_t exact_left; /* products to make in float64, before turning to that */
    double *means;
    bool has_means;
} Centred;

/* The first exact product brings the means along, as one more column. */
static mercer_status multiply(mercer_context *context, Arena *arena, Centred *c, Matrix v,
                              Matrix out) {
    bool exact = c->exact_left-- > 0;
    int64_t extra = exact && !c->has_means;
    Matrix given, made;
    double *sums;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, v.rows, v.columns + extra, &given));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, v.rows, v.columns + extra, &made));
    ALLOCATE(context, arena, sums, given.columns);
    matrix_copy(v, matrix_columns(given, 0, v.columns));
    centre_columns(matrix_columns(given, 0, v.columns), sums);
    matrix_fill(matrix_columns(given, v.columns, extra), 1 / (double)v.rows);
    TRY(exact ? map_apply(context, c->k->map, given, made)
              : basis_multiply(context, &c->rough, NULL, given, made));
    matrix_copy(matrix_columns(made, v.columns, extra),
                mercer_matrix_float64(c->means, v.rows, extra));
    c->has_means |= exact;
    matrix_copy(matrix_columns(made, 0, v.columns), out);
    centre_columns(out, sums);
    return MERCER_OK;
}

static mercer_status apply_centred(mercer_context *context, void *self, Matrix v, Matrix out) {
    Arena arena = {0};
    return arena_finish(&arena, multiply(context, &arena, self, v, out));
}

static mercer_status run_krylov(mercer_context *context, Centred *c, int64_t exact_products,
                                KrylovGoal goal, Eigenpairs *pairs) {
    Operator a = {{apply_centred, c}, .backend = c->k->backend, .size = c->k->size};
    c->exact_left = exact_products;
    return krylov_eigenpairs(context, &a, goal, pairs);
}

/* float32 finds the first five digits. It finds the next five too, once a float64 product has given
 * the true residuals: all later vectors are corrections, so their errors count for as little. */
static mercer_status approach(mercer_context *context, Arena *arena, const Program *program,
                              Matrix x, Centred *c, KrylovGoal goal, Eigenpairs *pairs) {
    TRY(basis_prepare(context, arena, program, x, MERCER_FLOAT32, &c->rough));
    KrylovGoal rough = {.tolerance = ROUGH_TOLERANCE,
                        .noise = goal.noise / spectral_noise(x.rows, 1) * FLT_EPSILON,
                        .most_passes = ROUGH_PASSES};
    TRY(progress_span(context, 0, 0.5));
    TRY(run_krylov(context, c, 0, rough, pairs));
    if (!pairs->converged)
        return MERCER_OK;
    goal.warm = true;
    goal.tolerance /= 2;
    goal.most_passes = pairs->passes + 2;
    TRY(progress_span(context, 0.5, 0.9));
    return run_krylov(context, c, 1, goal, pairs);
}

static mercer_status iterate(mercer_context *context, Arena *arena, const Program *program,
                             Matrix x, Centred *c, KrylovGoal goal, Eigenpairs *pairs) {
    bool computed = c->k->entry_cost == program_cost(program, x) &&
                    !program_uses(program, STATISTIC_STORED) &&
                    !program_uses(program, STATISTIC_CALLBACK);
    if (computed && x.rows >= ROUGH_ROWS) {
        mercer_status status = approach(context, arena, program, x, c, goal, pairs);
        if (status != MERCER_NUMERICAL_ERROR) /* which is the range of float32 */
            TRY(status);
        goal.warm = status == MERCER_OK;
    }
    TRY(progress_span(context, goal.warm ? 0.9 : 0, 1));
    return run_krylov(context, c, INT64_MAX, goal, pairs);
}

static mercer_status decompose(mercer_context *context, Arena *arena, Centred *c,
                               Eigenpairs *pairs) {
    int64_t n = c->k->size, count = pairs->vectors.rows;
    Matrix unit, means = mercer_matrix_float64(c->means, n, 1);
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, n, 1, &unit));
    matrix_fill(unit, 1 / (double)n);
    TRY(map_apply(context, c->k->map, unit, means));
    matrix_fill(unit, 1 / sqrt((double)n));
    Decomposition spectrum;
    TRY(spectral_decompose(context, arena, c->k, entries(unit), true, &spectrum));
    *pairs = (Eigenpairs){pairs->values, pairs->vectors, spectrum.noise, .converged = true};
    for (int64_t i = 0; i < count; i++)
        pairs->values[i] = spectrum.values[n - 1 - i];
    return c->k->backend->copy(context, matrix_rows(matrix_reversed(spectrum.vectors), 0, count),
                               pairs->vectors);
}

mercer_status principal_find(mercer_context *context, Arena *arena, const Program *program,
                             Matrix x, int64_t count, Principal *principal) {
    int64_t n = x.rows;
    bool few = ROWS_PER_PAIR * count <= n;
    TRY(mercer_context_check_memory(context, few ? krylov_bytes(n, count) : spectral_bytes(n),
                                    few ? "kernel PCA" : "kernel PCA with so many components"));
    *principal = (Principal){0};
    Eigenpairs *pairs = &principal->pairs;
    ALLOCATE(context, arena, principal->means, n);
    ALLOCATE(context, arena, pairs->values, count);
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, count, n, &pairs->vectors));
    bool can_decompose = mercer_context_check_memory(context, spectral_bytes(n), "K") == MERCER_OK;
    bool keep = few && can_decompose && n <= CACHED_ROWS;
    Operator k;
    TRY((keep ? gram_operator_kept : gram_operator)(context, arena, program, x, &k));
    Centred centred = {&k, .means = principal->means};

    /* Rounding follows the norm of K before it is centred, which the trace bounds. */
    double trace = 0;
    for (int64_t i = 0; i < n; i++)
        trace += fabs(k.diagonal[i]);
    if (!isfinite(trace))
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the eigenvalues of K overflow");
    TRY(progress_begin(context, "finding components"));
    /* By n products, the dense decomposition would have been done. */
    KrylovGoal goal = {.tolerance = TOLERANCE,
                       .noise = spectral_noise(n, trace),
                       .most_passes = can_decompose ? n / count : MOST_PASSES,
                       .cheap = n <= CHEAP_ROWS};
    if (few)
        TRY(iterate(context, arena, program, x, &centred, goal, pairs));
    if (!few || (!pairs->converged && can_decompose))
        TRY(decompose(context, arena, &centred, pairs));
    double norm = fmax(trace, pairs->values[0]);
    principal->noise = 2 * spectral_noise(n, norm);
    if (program_uses(program, STATISTIC_STORED) && precision_of_entries(x) == MERCER_FLOAT32)
        principal->noise = FLT_EPSILON * (4 + sqrt((double)n)) * norm / (double)n;
    return progress_end(context);
}
