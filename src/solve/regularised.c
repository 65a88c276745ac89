/* With S = sqrt(W) and alpha = S x, the system is symmetric: A x = S (y - b 1), where
 * A = S K S + lambda I. An intercept confines x to the plane orthogonal to u = S 1 / |S 1|, and
 * absorbs the part of the residual along u. */
#include "solve/regularised.h"

#include "solve/cg.h"
#include "solve/cholesky.h"
#include "solve/columns.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

static const double TOLERANCE = 1e-12;

/* An eigendecomposition of S K S loses as many digits as the weights span. */
static const double UNEVEN_WEIGHTS = 1e3;

enum {
    USUAL_STEPS = 5,
    MAX_STEPS = 500,
    VECTORS_PER_TARGET = 10
};

typedef struct System {
    const Regularised *problem;
    bool refine_only;
    Operator a;
    double *roots;     /* S, or NULL */
    double *u;         /* or NULL */
    double root_total; /* |S 1| */

    /* Each target is centred, and scaled to a size that float32 can hold. */
    Matrix b, x, residual;
    double *means, *units;
    double *along_u, *b_squares, *residual_squares;

    Cholesky factor;
    double *v; /* inverse(A) u, scaled so that u . v = 1 */
} System;

static double bytes_needed(Method method, int64_t size, int64_t targets) {
    double vectors = VECTORS_PER_TARGET * sizeof(double) * (double)size * (double)targets;
    if (method == METHOD_SPECTRAL)
        return vectors + spectral_bytes(size);
    return vectors +
           cholesky_bytes(size, method == METHOD_REFINED ? MERCER_FLOAT32 : MERCER_FLOAT64);
}

static mercer_status check_memory(mercer_context *context, Method method, int64_t size,
                                  int64_t targets) {
    static const char *const REASONS[] = {
        [METHOD_REFINED] = "an exact solve",
        [METHOD_CHOLESKY] = "lambda is too small for a float32 factor, and a float64 solve",
        [METHOD_SPECTRAL] = "K + lambda I is singular or indefinite, and an eigendecomposition"};
    char purpose[160];
    (void)snprintf(purpose, sizeof purpose, "%s on %" PRId64 " rows", REASONS[method], size);
    return mercer_context_check_memory(context, bytes_needed(method, size, targets), purpose);
}

mercer_status regularised_check_memory(mercer_context *context, int64_t size, int64_t targets) {
    return check_memory(context, METHOD_REFINED, size, targets);
}

static mercer_status set_up_weights(mercer_context *context, Arena *arena, System *s) {
    const Regularised *problem = s->problem;
    int64_t n = problem->k->size;
    if (problem->weights) {
        ALLOCATE(context, arena, s->roots, n);
        for (int64_t i = 0; i < n; i++)
            s->roots[i] = sqrt(problem->weights[i]);
    }
    if (problem->intercept) {
        ALLOCATE(context, arena, s->u, n);
        ALLOCATE(context, arena, s->v, n);
        double total = 0;
        for (int64_t i = 0; i < n; i++)
            total += problem->weights ? problem->weights[i] : 1;
        s->root_total = sqrt(total);
        for (int64_t i = 0; i < n; i++)
            s->u[i] = (s->roots ? s->roots[i] : 1) / s->root_total;
    }
    return operator_shifted(context, arena, problem->k, s->roots, problem->lambda, &s->a);
}

static mercer_status set_up_targets(mercer_context *context, Arena *arena, System *s, Matrix y) {
    int64_t t = y.columns;
    double **numbers[] = {&s->means, &s->units, &s->along_u, &s->b_squares, &s->residual_squares};
    for (size_t k = 0; k < sizeof numbers / sizeof *numbers; k++)
        ALLOCATE(context, arena, *numbers[k], t);
    TRY(matrix_duplicate(context, arena, y, &s->b));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, y.rows, t, &s->x));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, y.rows, t, &s->residual));
    if (s->u)
        matrix_column_moments(y, s->problem->weights, s->means, s->along_u);

    double *b = entries(s->b);
    for (int64_t i = 0; i < y.rows; i++) {
        for (int64_t j = 0; j < t; j++) {
            b[i * t + j] = (b[i * t + j] - s->means[j]) * (s->roots ? s->roots[i] : 1);
            s->units[j] = fabs(b[i * t + j]) > s->units[j] ? fabs(b[i * t + j]) : s->units[j];
        }
    }
    for (int64_t j = 0; j < t; j++)
        if (!isfinite(s->units[j]))
            return FAIL(context, MERCER_NUMERICAL_ERROR, "the weighted targets overflow");
    for (int64_t i = 0; i < y.rows; i++)
        for (int64_t j = 0; j < t; j++)
            b[i * t + j] /= s->units[j] > 0 ? s->units[j] : 1;
    if (s->u) {
        project_columns(s->b, s->u, s->u, s->along_u);
        for (int64_t j = 0; j < t; j++)
            s->means[j] += s->units[j] * s->along_u[j] / s->root_total;
    }
    column_dots(s->b, s->b, s->b_squares);
    return MERCER_OK;
}

static mercer_status apply_in_plane(mercer_context *context, void *self, Matrix x, Matrix out) {
    const System *s = self;
    TRY(map_apply(context, s->a.map, x, out));
    if (s->u)
        project_columns(out, s->u, s->u, s->along_u);
    return MERCER_OK;
}

/* Solves A x = r - c u, with the c that puts x in the plane. */
static mercer_status solve_in_plane(mercer_context *context, void *self, Matrix r, Matrix x) {
    const System *s = self;
    TRY(cholesky_solve(context, &s->factor, r, x));
    if (s->u)
        project_columns(x, s->u, s->v, s->along_u);
    return MERCER_OK;
}

static mercer_status find_v(mercer_context *context, System *s) {
    Matrix u = mercer_matrix_float64(s->u, s->a.size, 1);
    Matrix v = mercer_matrix_float64(s->v, s->a.size, 1);
    TRY(cholesky_solve(context, &s->factor, u, v));
    double dot;
    column_dots(u, v, &dot);
    scale_columns(v, &(double){1 / dot});
    return MERCER_OK;
}

/* From a fresh float64 product, whatever the method. Leaves u' A x in along_u. */
static mercer_status measure_residual(mercer_context *context, System *s, double *worst) {
    TRY(apply_in_plane(context, s, s->x, s->residual));
    for (int64_t k = 0; k < s->b.rows * s->b.columns; k++)
        entries(s->residual)[k] -= entries(s->b)[k];
    column_dots(s->residual, s->residual, s->residual_squares);
    *worst = 0;
    for (int64_t j = 0; j < s->b.columns; j++) {
        if (!isfinite(s->residual_squares[j]))
            return FAIL(context, MERCER_NUMERICAL_ERROR, "the solution overflows");
        if (s->b_squares[j] > 0)
            *worst = fmax(*worst, sqrt(s->residual_squares[j] / s->b_squares[j]));
    }
    return MERCER_OK;
}

/* How many steps of refinement cost as much as a float64 factor's n^3 / 3 operations. A step
 * computes half of K, multiplies by it, and reads the float32 factor twice. */
static double steps_per_factor(const System *s) {
    double step = s->a.entry_cost / 2 + 3 * (double)s->b.columns + 16;
    return (double)s->a.size / 3 / step;
}

/* Whether lambda stands clear of the rounding errors in K, so that A is truly not singular. */
static bool lambda_tells(const System *s) {
    double trace = 0;
    for (int64_t i = 0; i < s->a.size; i++)
        trace += s->a.diagonal[i];
    return s->problem->lambda > DBL_EPSILON * trace;
}

/* Leaves *solved false if the next method should try. */
static mercer_status try_cholesky(mercer_context *context, Arena *arena, System *s, int max_steps,
                                  SolveReport *report, bool *solved) {
    bool refine = report->method == METHOD_REFINED;
    bool definite;
    TRY(progress_begin(context, refine ? "factorising in float32" : "factorising"));
    TRY(cholesky_factor(context, arena, &s->a, refine ? MERCER_FLOAT32 : MERCER_FLOAT64, &s->factor,
                        &definite));
    if (!definite)
        return MERCER_OK;
    TRY(progress_end(context));

    TRY(progress_begin(context, refine ? "refining" : "solving"));
    if (s->u)
        TRY(find_v(context, s));
    if (refine) {
        Iteration iteration = {.tolerance = TOLERANCE, .max_steps = max_steps};
        TRY(conjugate_gradients(context, (LinearMap){apply_in_plane, s},
                                (LinearMap){solve_in_plane, s}, s->b, s->x, &iteration));
        if (!iteration.converged)
            return MERCER_OK;
        report->steps = iteration.steps;
    } else {
        TRY(solve_in_plane(context, s, s->b, s->x));
    }
    TRY(measure_residual(context, s, &report->residual));
    *solved = report->residual <= ACCURATE_RESIDUAL || (!refine && lambda_tells(s));
    return MERCER_OK;
}

static mercer_status solve_by_spectrum(mercer_context *context, Arena *arena, System *s,
                                       SolveReport *report) {
    Operator scaled;
    TRY(operator_shifted(context, arena, s->problem->k, s->roots, 0, &scaled));
    TRY(progress_begin(context, "diagonalising"));
    TRY(spectral_solve(context, &scaled, s->problem->lambda, s->u, s->b, s->x, &report->spectrum));
    if (!isfinite(report->spectrum.greatest - report->spectrum.least))
        return FAIL(context, MERCER_NUMERICAL_ERROR,
                    "the eigenvalues of K overflow: scale down the kernel or the weights");
    if (s->u)
        project_columns(s->x, s->u, s->u, s->along_u);
    return measure_residual(context, s, &report->residual);
}

/* Leaves METHOD_SPECTRAL in the report if neither factor will do. */
static mercer_status solve_by_factors(mercer_context *context, System *s, SolveReport *report) {
    int64_t n = s->b.rows;
    int64_t t = s->b.columns;
    bool float64_fits = check_memory(context, METHOD_CHOLESKY, n, t) == MERCER_OK;
    int max_steps = float64_fits ? (int)fmin(steps_per_factor(s), MAX_STEPS) : MAX_STEPS;
    /* A float32 factor saves half a float64 one, and a float64 solve takes one step too. */
    Method method = max_steps / 2 >= USUAL_STEPS - 1 ? METHOD_REFINED : METHOD_CHOLESKY;
    for (; method < METHOD_SPECTRAL; method++) {
        *report = (SolveReport){.method = method};
        if (s->refine_only && method != METHOD_REFINED)
            return MERCER_OK;
        TRY(check_memory(context, method, n, t));
        Arena attempt = {0};
        bool solved = false;
        mercer_status status =
            arena_finish(&attempt, try_cholesky(context, &attempt, s, max_steps, report, &solved));
        /* What overflows here may not in the next method. */
        if (solved || (status != MERCER_OK && status != MERCER_NUMERICAL_ERROR))
            return status;
        TRY(progress_end(context));
    }
    *report = (SolveReport){.method = METHOD_SPECTRAL};
    return check_memory(context, METHOD_SPECTRAL, n, t);
}

static mercer_status write_answer(mercer_context *context, const System *s, Matrix alpha,
                                  Matrix intercepts) {
    scale_rows(s->x, s->roots);
    scale_columns(s->x, s->units);
    matrix_copy(s->x, alpha);
    for (int64_t j = 0; j < alpha.columns; j++)
        matrix_set(intercepts, 0, j,
                   s->u ? s->means[j] - s->units[j] * s->along_u[j] / s->root_total : 0);
    int64_t i, j;
    if (matrix_find_nonfinite(alpha, &i, &j) || matrix_find_nonfinite(intercepts, &i, &j))
        return FAIL(context, MERCER_NUMERICAL_ERROR, "the solution overflows");
    return progress_end(context);
}

static bool has_uneven_weights(const Regularised *problem) {
    double least = INFINITY, greatest = 0;
    for (int64_t i = 0; problem->weights && i < problem->k->size; i++) {
        least = fmin(least, problem->weights[i]);
        greatest = fmax(greatest, problem->weights[i]);
    }
    return greatest > UNEVEN_WEIGHTS * least;
}

/* The same equations, as K + lambda inverse(W) with no penalty of its own. That leaves the weights
 * free to bring all rows to one size. */
static mercer_status balance(mercer_context *context, Arena *arena, const Regularised *problem,
                             Operator *noisy, Regularised *balanced) {
    const Operator *k = problem->k;
    int64_t n = k->size;
    double *noise, *weights;
    ALLOCATE(context, arena, noise, n);
    ALLOCATE(context, arena, weights, n);
    /* The size of K's entries. Its diagonal may be 0, so the means of its rows count too. */
    Matrix shares = mercer_matrix_float64(noise, n, 1),
           means = mercer_matrix_float64(weights, n, 1);
    matrix_fill(shares, 1 / (double)n);
    TRY(map_apply(context, k->map, shares, means));
    double size = matrix_largest(means) + matrix_largest(mercer_matrix_float64(k->diagonal, n, 1));
    for (int64_t i = 0; i < n; i++) {
        noise[i] = fmin(problem->lambda / problem->weights[i], DBL_MAX / 2);
        weights[i] = 1 / fmax(size + noise[i], DBL_MIN * (double)n);
    }
    *balanced = (Regularised){noisy, weights, 0, problem->intercept};
    return operator_with_noise(context, arena, k, noise, noisy);
}

static mercer_status solve_balanced(mercer_context *context, Arena *arena,
                                    const Regularised *problem, Matrix y, Matrix alpha,
                                    Matrix intercepts, SolveReport *report) {
    Operator noisy;
    Regularised balanced;
    System s = {.problem = &balanced};
    TRY(balance(context, arena, problem, &noisy, &balanced));
    TRY(set_up_weights(context, arena, &s));
    TRY(set_up_targets(context, arena, &s, y));
    TRY(solve_by_spectrum(context, arena, &s, report));
    return write_answer(context, &s, alpha, intercepts);
}

static mercer_status solve(mercer_context *context, Arena *arena, System *s, Matrix y, Matrix alpha,
                           Matrix intercepts, SolveReport *report) {
    TRY(set_up_weights(context, arena, s));
    TRY(set_up_targets(context, arena, s, y));
    TRY(solve_by_factors(context, s, report));
    if (s->refine_only && report->method != METHOD_REFINED)
        return MERCER_OK;
    if (report->method != METHOD_SPECTRAL)
        return write_answer(context, s, alpha, intercepts);
    if (has_uneven_weights(s->problem)) {
        Arena attempt = {0};
        TRY(arena_finish(
            &attempt, solve_balanced(context, &attempt, s->problem, y, alpha, intercepts, report)));
        /* Equations that cannot all hold need the true weights, to share out the misfit. */
        if (report->spectrum.dropped == 0)
            return MERCER_OK;
    }
    TRY(solve_by_spectrum(context, arena, s, report));
    return write_answer(context, s, alpha, intercepts);
}

mercer_status regularised_solve(mercer_context *context, const Regularised *problem, Matrix y,
                                Matrix alpha, Matrix intercepts, SolveReport *report) {
    Arena arena = {0};
    System system = {.problem = problem};
    return arena_finish(&arena, solve(context, &arena, &system, y, alpha, intercepts, report));
}

mercer_status regularised_refine(mercer_context *context, const Regularised *problem, Matrix y,
                                 Matrix alpha, Matrix intercepts, SolveReport *report,
                                 bool *solved) {
    Arena arena = {0};
    System system = {.problem = problem, .refine_only = true};
    TRY(arena_finish(&arena, solve(context, &arena, &system, y, alpha, intercepts, report)));
    *solved = report->method == METHOD_REFINED;
    return MERCER_OK;
}
