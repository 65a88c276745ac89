#include "solve/holdout.h"

#include "solve/columns.h"
#include "solve/resolvent.h"
#include "solve/spectral.h"

#include <math.h>
#include <stdio.h>

/* In Cholesky factorisations. */
static const double EIGEN_COST = 17;

enum {
    BUNDLE_ROWS = 32, /* small groups are solved together, up to this many rows */
    VECTORS_PER_TARGET = 5
};

struct Holdout {
    HoldoutProblem problem;
    Arena *arena;
    int64_t largest_group;
    double *roots, *inverse_roots;
    Operator scaled;
    Resolvent resolvent; /* its b is S y, and for an intercept then u = S 1 */

    /* inverse(A) b, and then P S y in place of its first columns, which are `residuals`. With v the
     * last column, P = inverse(A) - v v' / (u . v). */
    Matrix x, residuals;
    double *v, along_v;
};

static double side_bytes(int64_t size, int64_t targets, int64_t largest_group) {
    double group = (double)largest_group;
    return sizeof(double) * (VECTORS_PER_TARGET * (double)size * (double)targets + group * group);
}

double holdout_bytes(int64_t size, int64_t targets, int64_t largest_group) {
    double spare_panel = sizeof(double) * (double)size * (double)cholesky_width(size);
    return cholesky_bytes(size, MERCER_FLOAT64) + spare_panel +
           side_bytes(size, targets, largest_group);
}

static mercer_status check_memory(mercer_context *context, const Holdout *h, bool spectral) {
    int64_t n = h->scaled.size, t = h->problem.y.columns;
    char purpose[96];
    (void)snprintf(purpose, sizeof purpose, "validating %" PRId64 " rows%s", n,
                   spectral ? " by an eigendecomposition" : "");
    double bytes = spectral ? spectral_bytes(n) + side_bytes(n, t, h->largest_group)
                            : holdout_bytes(n, t, h->largest_group);
    return mercer_context_check_memory(context, bytes, purpose);
}

static mercer_status diagonalise(mercer_context *context, Holdout *h) {
    TRY(check_memory(context, h, true));
    return resolvent_diagonalise(context, h->arena, h->largest_group == 1, &h->resolvent);
}

/* Both ways multiply the targets by n^2 numbers for each lambda, the spectrum once more. */
static bool spectrum_is_cheaper(const Holdout *h, int64_t lambda_count) {
    const HoldoutProblem *p = &h->problem;
    double n = (double)h->scaled.size, blocks = 0;
    for (int64_t g = 0; g < p->group_count; g++)
        blocks += 3 * pow((double)(p->starts[g + 1] - p->starts[g]) / n, 2);
    double by_factor = (h->largest_group == 1 ? 2 : 3) + 1.5 * p->k->entry_cost / n;
    return EIGEN_COST + 6 * (double)p->y.columns / n < (double)lambda_count * (by_factor - blocks);
}

static mercer_status set_up(mercer_context *context, Arena *arena, Holdout *h) {
    const HoldoutProblem *p = &h->problem;
    int64_t n = p->y.rows, t = p->y.columns;
    ALLOCATE(context, arena, h->roots, n);
    ALLOCATE(context, arena, h->inverse_roots, n);
    ALLOCATE(context, arena, h->v, n);
    bool weighted = false;
    for (int64_t i = 0; i < n; i++) {
        h->roots[i] = sqrt(p->weights[i]);
        h->inverse_roots[i] = 1 / h->roots[i];
        weighted |= p->weights[i] != 1;
    }
    TRY(operator_shifted(context, arena, p->k, weighted ? h->roots : NULL, 0, &h->scaled));
    TRY(check_memory(context, h, false));

    Matrix b;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, n, t + p->intercept, &b));
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, n, b.columns, &h->x));
    matrix_copy(p->y, matrix_columns(b, 0, t));
    matrix_fill(matrix_columns(b, t, p->intercept), 1);
    scale_rows(b, h->roots);
    h->resolvent = (Resolvent){.k = &h->scaled, .b = b};
    h->residuals = matrix_columns(h->x, 0, t);
    return MERCER_OK;
}

mercer_status holdout_begin(mercer_context *context, Arena *arena, const HoldoutProblem *problem,
                            int64_t lambda_count, Holdout **holdout) {
    Holdout *h;
    ALLOCATE(context, arena, h, 1);
    *h = (Holdout){.problem = *problem, .arena = arena};
    *holdout = h;
    for (int64_t g = 0; g < problem->group_count; g++)
        h->largest_group = max_int64(h->largest_group, problem->starts[g + 1] - problem->starts[g]);
    TRY(set_up(context, arena, h));
    if (spectrum_is_cheaper(h, lambda_count) && check_memory(context, h, true) == MERCER_OK)
        return diagonalise(context, h);
    return MERCER_OK;
}

static mercer_status remove_intercept(mercer_context *context, Arena *arena, Holdout *h) {
    int64_t n = h->x.rows, t = h->residuals.columns;
    double *direction, *amounts, dot = 0;
    ALLOCATE(context, arena, direction, n);
    ALLOCATE(context, arena, amounts, t + 1);
    for (int64_t i = 0; i < n; i++) {
        h->v[i] = matrix_get(h->x, i, t);
        dot += h->roots[i] * h->v[i];
    }
    h->along_v = 1 / dot;
    for (int64_t i = 0; i < n; i++)
        direction[i] = h->v[i] / dot;
    project_columns(h->x, h->roots, direction, amounts);
    return MERCER_OK;
}

static mercer_status hold_out_rows(mercer_context *context, Arena *arena, const Holdout *h) {
    double *factors;
    ALLOCATE(context, arena, factors, h->x.rows);
    TRY(resolvent_diagonal(context, arena, &h->resolvent, factors));
    for (int64_t i = 0; i < h->x.rows; i++)
        factors[i] = 1 / (factors[i] - h->along_v * h->v[i] * h->v[i]);
    scale_rows(h->x, factors);
    for (int64_t i = 0; h->problem.variances && i < h->x.rows; i++)
        h->problem.variances[i] = factors[i] / h->problem.weights[i];
    return MERCER_OK;
}

/* P on the rows of a run of groups, with 0 between different groups, on the device. */
static mercer_status load_bundle(mercer_context *context, Arena *arena, Holdout *h,
                                 const int64_t *starts, int64_t size, Matrix *device) {
    Matrix block;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, size, size, &block));
    TRY(resolvent_block(context, arena, &h->resolvent, *starts, block));
    const double *v = h->v + *starts;
    double *p = entries(block);
    for (int64_t i = 0, g = 0; i < size; i++) {
        g += starts[0] + i == starts[g + 1];
        for (int64_t j = 0; j <= i; j++) {
            bool together = starts[0] + j >= starts[g];
            p[j * size + i] = p[i * size + j] =
                together ? p[i * size + j] - h->along_v * v[i] * v[j] : 0;
        }
    }
    return backend_import(context, arena, h->scaled.backend, block, MERCER_FLOAT64, device);
}

/* x = inverse(p) x, for device matrices and any symmetric p. */
static mercer_status solve_indefinite(mercer_context *context, Arena *arena, const Backend *backend,
                                      Matrix p, Matrix x) {
    double *values;
    Matrix components;
    ALLOCATE(context, arena, values, p.rows);
    TRY(backend->allocate(context, arena, MERCER_FLOAT64, x.rows, x.columns, &components));
    TRY(backend->dense->diagonalise(context, p, values));
    for (int64_t i = 0; i < p.rows; i++)
        values[i] = 1 / values[i];
    TRY(backend->dense->multiply(context, 1, p, x, 0, components));
    TRY(backend->dense->scale(context, components, values, NULL));
    return backend->dense->multiply(context, 1, matrix_transposed(p), components, 0, x);
}

static mercer_status solve_bundle(mercer_context *context, Arena *arena, Holdout *h,
                                  const int64_t *starts, Matrix rows) {
    const Backend *backend = h->scaled.backend;
    Matrix x, p;
    TRY(backend_import(context, arena, backend, rows, MERCER_FLOAT64, &x));
    TRY(load_bundle(context, arena, h, starts, rows.rows, &p));
    bool definite = false;
    TRY(backend->dense->factor(context, p, &definite));
    if (definite) {
        TRY(backend->dense->solve_triangular(context, p, true, x));
        TRY(backend->dense->solve_triangular(context, matrix_transposed(p), false, x));
    } else {
        TRY(load_bundle(context, arena, h, starts, rows.rows, &p));
        TRY(solve_indefinite(context, arena, backend, p, x));
    }
    return backend->copy(context, x, rows);
}

static mercer_status hold_out_bundle(mercer_context *context, Arena *arena, Holdout *h,
                                     const int64_t *starts, int64_t size) {
    TRY(solve_bundle(context, arena, h, starts, matrix_rows(h->x, *starts, size)));
    if (!h->problem.variances)
        return MERCER_OK;
    Matrix inverse;
    TRY(matrix_allocate(context, arena, MERCER_FLOAT64, size, size, &inverse));
    matrix_fill(inverse, 0);
    matrix_fill(matrix_diagonal(inverse), 1);
    TRY(solve_bundle(context, arena, h, starts, inverse));
    for (int64_t i = 0; i < size; i++)
        h->problem.variances[*starts + i] =
            matrix_get(inverse, i, i) / h->problem.weights[*starts + i];
    return MERCER_OK;
}

static mercer_status hold_out_groups(mercer_context *context, Holdout *h) {
    const int64_t *starts = h->problem.starts;
    int64_t count = h->problem.group_count;
    for (int64_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && starts[end + 1] - starts[first] <= BUNDLE_ROWS)
            end++;
        Arena arena = {0};
        TRY(arena_finish(&arena, hold_out_bundle(context, &arena, h, starts + first,
                                                 starts[end] - starts[first])));
    }
    return MERCER_OK;
}

static mercer_status hold_out(mercer_context *context, Arena *arena, Holdout *h, double lambda,
                              bool *solved) {
    Span whole = progress_current_span(context);
    TRY(progress_within(context, whole, 0, 0.5));
    TRY(resolvent_solve(context, arena, &h->resolvent, lambda, h->x, solved));
    if (!*solved && !h->problem.semidefinite && !h->resolvent.values) {
        arena_release(arena);
        TRY(diagonalise(context, h));
        TRY(resolvent_solve(context, arena, &h->resolvent, lambda, h->x, solved));
    }
    TRY(progress_within(context, whole, 0.5, 1));
    if (!*solved)
        return MERCER_OK;
    if (h->problem.intercept)
        TRY(remove_intercept(context, arena, h));
    TRY(h->largest_group == 1 ? hold_out_rows(context, arena, h) : hold_out_groups(context, h));
    scale_rows(h->x, h->inverse_roots);
    int64_t row, column;
    *solved = !matrix_find_nonfinite(h->residuals, &row, &column);
    return MERCER_OK;
}

mercer_status holdout_residuals(mercer_context *context, Holdout *holdout, double lambda,
                                Matrix *residuals) {
    Arena arena = {0};
    bool solved = false;
    TRY(arena_finish(&arena, hold_out(context, &arena, holdout, lambda, &solved)));
    *residuals = solved ? holdout->residuals : (Matrix){0};
    return MERCER_OK;
}
