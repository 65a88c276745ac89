#include "solve/cholesky.h"

#include <math.h>

int64_t cholesky_width(int64_t size) {
    return min_int64(round_up(size / 10 + 1, 3 * (int64_t)BLOCK_ALIGNMENT), PANEL_WIDTH);
}

double cholesky_bytes(int64_t size, Precision precision) {
    return (double)precision_size(precision) * (double)size *
           (double)(size + min_int64(size, cholesky_width(size))) / 2;
}

/* Keeps only what belongs to the first `size` rows. */
static void cut_factor(Cholesky *factor, int64_t size) {
    factor->size = size;
    factor->panel_count = divide_up(size, factor->width);
    for (int64_t j = 0; j < factor->panel_count; j++) {
        factor->panels[j].rows = size - j * factor->width;
        factor->panels[j].columns = min_int64(factor->width, factor->panels[j].rows);
    }
}

bool pivot_is_sound(double root, double entry, int64_t count, Precision precision) {
    double noise = precision_epsilon(precision) * (4 + sqrt((double)count));
    return isfinite(root) && root > 0 && root * root > noise * entry;
}

/* A pivot that is not positive was left on the diagonal in place of its root. */
static mercer_status check_pivots(mercer_context *context, const Operator *a, Matrix top,
                                  int64_t first, Cholesky *factor, bool *definite) {
    double roots[PANEL_WIDTH] = {0};
    TRY(a->backend->copy(context, matrix_diagonal(top), mercer_matrix_float64(roots, top.rows, 1)));
    int64_t i = 0;
    while (i < top.rows &&
           pivot_is_sound(roots[i], a->diagonal[first + i], first + top.rows, top.precision))
        i++;
    *definite &= i == top.rows;
    if (!*definite)
        cut_factor(factor, first + min_int64(i, top.rows - 1));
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
    int64_t width = cholesky_width(n);
    Span whole = progress_current_span(context);
    *factor = (Cholesky){a->backend, n, width, divide_up(n, width), NULL};
    ALLOCATE(context, arena, factor->panels, factor->panel_count);
    *definite = true;
    for (int64_t j = 0; j < factor->panel_count && *definite; j++) {
        int64_t first = j * width;
        double start = work_share((double)first, n);
        TRY(progress_within(context, whole, start, start));
        TRY(a->backend->allocate(context, arena, precision, n - first, min_int64(width, n - first),
                                 &factor->panels[j]));
        Matrix panel = factor->panels[j];
        TRY(a->store(context, a->map.self, first, first, panel));

        TRY(progress_within(context, whole, start, work_share((double)(first + panel.columns), n)));
        for (int64_t k = 0; k < j; k++) {
            Matrix earlier = matrix_rows(factor->panels[k], first - k * width, panel.rows);
            TRY(dense->subtract_outer(context, earlier, panel));
            TRY(progress_report(context, (double)(k + 1) / (double)(j + 1)));
        }
        TRY(dense->factor(context, panel_top(panel), definite));
        TRY(check_pivots(context, a, panel_top(panel), first, factor, definite));
        if (*definite)
            TRY(dense->solve_triangular(context, panel_top(panel), true,
                                        matrix_transposed(panel_rest(panel))));
    }
    return MERCER_OK;
}

mercer_status cholesky_substitute(mercer_context *context, const Cholesky *factor, bool transposed,
                                  Matrix x) {
    const DenseOperations *dense = factor->backend->dense;
    int64_t skipped = (factor->size - x.rows) / factor->width;
    for (int64_t step = skipped; step < factor->panel_count; step++) {
        Matrix panel =
            factor->panels[transposed ? factor->panel_count - 1 - (step - skipped) : step];
        Matrix top = panel_top(panel);
        Matrix rest = panel_rest(panel);
        Matrix own = matrix_rows(x, x.rows - panel.rows, top.rows);
        Matrix later = matrix_rows(x, x.rows - rest.rows, rest.rows);
        if (transposed && rest.rows > 0)
            TRY(dense->multiply(context, -1, matrix_transposed(rest), later, 1, own));
        TRY(dense->solve_triangular(context, transposed ? matrix_transposed(top) : top, !transposed,
                                    own));
        if (!transposed && rest.rows > 0)
            TRY(dense->multiply(context, -1, rest, own, 1, later));
        TRY(progress_report(context, 0));
    }
    return MERCER_OK;
}

static mercer_status solve(mercer_context *context, Arena *arena, const Cholesky *factor, Matrix b,
                           Matrix out) {
    const Backend *backend = factor->backend;
    Matrix x;
    TRY(backend->allocate(context, arena, factor->panels[0].precision, b.rows, b.columns, &x));
    TRY(backend->copy(context, b, x));
    TRY(cholesky_substitute(context, factor, false, x));
    TRY(cholesky_substitute(context, factor, true, x));
    return backend->copy(context, x, out);
}

mercer_status cholesky_solve(mercer_context *context, const Cholesky *factor, Matrix b,
                             Matrix out) {
    Arena arena = {0};
    return arena_finish(&arena, solve(context, &arena, factor, b, out));
}

mercer_status cholesky_diagonal(mercer_context *context, const Cholesky *factor, double *diagonal) {
    for (int64_t j = 0; j < factor->panel_count; j++) {
        Matrix top = panel_top(factor->panels[j]);
        TRY(factor->backend->copy(
            context, matrix_diagonal(top),
            mercer_matrix_float64(diagonal + j * factor->width, top.rows, 1)));
    }
    return MERCER_OK;
}
