#include "solve/cholesky.h"

#include <math.h>

double cholesky_bytes(int64_t size, Precision precision) {
    return (double)precision_size(precision) * (double)size *
           (double)(size + min_int64(size, PANEL_WIDTH)) / 2;
}

static Matrix panel_top(Matrix panel) {
    return matrix_rows(panel, 0, panel.columns);
}

static Matrix panel_rest(Matrix panel) {
    return matrix_rows(panel, panel.columns, panel.rows - panel.columns);
}

/* Pivot i is a_ii less a sum of i squares, and has their rounding errors. */
static mercer_status check_pivots(mercer_context *context, const Operator *a, Matrix top,
                                  int64_t first, bool *definite) {
    double roots[PANEL_WIDTH] = {0};
    TRY(a->backend->copy(context, matrix_diagonal(top), mercer_matrix_float64(roots, top.rows, 1)));
    double noise = precision_epsilon(top.precision) * (4 + sqrt((double)(first + top.rows)));
    for (int64_t i = 0; i < top.rows; i++)
        *definite &= isfinite(roots[i]) && roots[i] * roots[i] > noise * a->diagonal[first + i];
    return MERCER_OK;
}

/* The share of all operations that the first `done` columns take. */
static double work_share(double done, int64_t size) {
    double fraction = fmin(1, done / (double)size);
    return fraction * fraction * (3 - 2 * fraction);
}

/* Left-looking: a matrix that is not definite costs only the work up to where that shows. */
mercer_status cholesky_factor(mercer_context *context, Arena *arena, const Operator *a,
                              Precision precision, Cholesky *factor, bool *definite) {
    const DenseOperations *dense = a->backend->dense;
    int64_t n = a->size;
    *factor = (Cholesky){a->backend, n, divide_up(n, PANEL_WIDTH), NULL};
    ALLOCATE(context, arena, factor->panels, factor->panel_count);
    *definite = true;
    for (int64_t j = 0; j < factor->panel_count && *definite; j++) {
        int64_t first = j * PANEL_WIDTH;
        double start = work_share((double)first, n);
        TRY(progress_span(context, start, start));
        TRY(a->backend->allocate(context, arena, precision, n - first,
                                 min_int64(PANEL_WIDTH, n - first), &factor->panels[j]));
        Matrix panel = factor->panels[j];
        TRY(a->store(context, a->map.self, first, first, panel));

        TRY(progress_span(context, start, work_share((double)(first + panel.columns), n)));
        for (int64_t k = 0; k < j; k++) {
            Matrix earlier = matrix_rows(factor->panels[k], first - k * PANEL_WIDTH, panel.rows);
            TRY(dense->subtract_outer(context, earlier, panel));
            TRY(progress_report(context, (double)(k + 1) / (double)(j + 1)));
        }
        TRY(dense->factor(context, panel_top(panel), definite));
        if (*definite)
            TRY(check_pivots(context, a, panel_top(panel), first, definite));
        if (*definite)
            TRY(dense->solve_triangular(context, panel_top(panel), true,
                                        matrix_transposed(panel_rest(panel))));
    }
    return MERCER_OK;
}

static mercer_status substitute(mercer_context *context, Arena *arena, const Cholesky *factor,
                                Matrix b, Matrix out) {
    const Backend *backend = factor->backend;
    const DenseOperations *dense = backend->dense;
    Matrix x;
    TRY(backend->allocate(context, arena, factor->panels[0].precision, b.rows, b.columns, &x));
    TRY(backend->copy(context, b, x));
    for (int64_t j = 0; j < factor->panel_count; j++) {
        Matrix panel = factor->panels[j];
        Matrix own = matrix_rows(x, j * PANEL_WIDTH, panel.columns);
        Matrix later = matrix_rows(x, j * PANEL_WIDTH + panel.columns, panel.rows - panel.columns);
        TRY(dense->solve_triangular(context, panel_top(panel), true, own));
        if (later.rows > 0)
            TRY(dense->multiply(context, -1, panel_rest(panel), own, 1, later));
        TRY(progress_report(context, 0));
    }
    for (int64_t j = factor->panel_count - 1; j >= 0; j--) {
        Matrix panel = factor->panels[j];
        Matrix own = matrix_rows(x, j * PANEL_WIDTH, panel.columns);
        Matrix later = matrix_rows(x, j * PANEL_WIDTH + panel.columns, panel.rows - panel.columns);
        if (later.rows > 0)
            TRY(dense->multiply(context, -1, matrix_transposed(panel_rest(panel)), later, 1, own));
        TRY(dense->solve_triangular(context, matrix_transposed(panel_top(panel)), false, own));
        TRY(progress_report(context, 0));
    }
    return backend->copy(context, x, out);
}

mercer_status cholesky_solve(mercer_context *context, const Cholesky *factor, Matrix b,
                             Matrix out) {
    Arena arena = {0};
    return arena_finish(&arena, substitute(context, &arena, factor, b, out));
}
