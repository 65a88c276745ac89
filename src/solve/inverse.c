#include "solve/inverse.h"

#include <math.h>

/* Fills x with the first columns of the identity, times a number. */
static mercer_status set_identity(mercer_context *context, const Backend *backend, double scale,
                                  Matrix x) {
    double zero = 0;
    TRY(backend->copy(context, (Matrix){&zero, x.rows, x.columns, 0, 0, MERCER_FLOAT64}, x));
    return backend->copy(context, (Matrix){&scale, x.columns, 1, 0, 0, MERCER_FLOAT64},
                         matrix_diagonal(panel_top(x)));
}

/* out = -Z y, for the symmetric Z that the panels after the j-th hold. */
static mercer_status multiply_by_later(mercer_context *context, const Cholesky *z, int64_t j,
                                       Matrix y, Matrix out) {
    const DenseOperations *dense = z->backend->dense;
    for (int64_t k = j + 1; k < z->panel_count; k++) {
        Matrix panel = z->panels[k];
        Matrix rest = panel_rest(panel);
        int64_t first = y.rows - panel.rows;
        TRY(dense->multiply(context, -1, panel, matrix_rows(y, first, panel.columns), k > j + 1,
                            matrix_rows(out, first, panel.rows)));
        if (rest.rows > 0)
            TRY(dense->multiply(context, -1, matrix_transposed(rest),
                                matrix_rows(y, y.rows - rest.rows, rest.rows), 1,
                                matrix_rows(out, first, panel.columns)));
        TRY(progress_report(context, (double)first / (double)y.rows));
    }
    return MERCER_OK;
}

/* Takahashi's recurrence, from the last panel to the first. With Y = L21 inverse(L11),
 *
 *     Z21 = -Z22 Y,    Z11 = inverse(L11 L11') - Y' Z21. */
static mercer_status invert(mercer_context *context, Arena *arena, Cholesky *factor, double scale) {
    const Backend *backend = factor->backend;
    const DenseOperations *dense = backend->dense;
    Matrix spare = factor->panels[0];
    TRY(backend->allocate(context, arena, spare.precision, spare.rows, spare.columns, &spare));
    Span whole = progress_current_span(context);
    double n = (double)factor->size;
    for (int64_t j = factor->panel_count - 1; j >= 0; j--) {
        Matrix panel = factor->panels[j];
        Matrix copy = matrix_block(spare, 0, 0, panel.rows, panel.columns);
        Matrix y = panel_rest(copy);
        TRY(progress_within(context, whole, pow((double)y.rows / n, 3),
                            pow((double)panel.rows / n, 3)));
        TRY(backend->copy(context, panel, copy));
        TRY(set_identity(context, backend, scale, panel_top(panel)));
        TRY(dense->solve_triangular(context, panel_top(copy), true, panel_top(panel)));
        Matrix upper = matrix_transposed(panel_top(copy));
        TRY(dense->solve_triangular(context, upper, false, panel_top(panel)));
        if (y.rows == 0)
            continue;
        TRY(dense->solve_triangular(context, upper, false, matrix_transposed(y)));
        TRY(multiply_by_later(context, factor, j, y, panel_rest(panel)));
        TRY(dense->multiply(context, -1, matrix_transposed(y), panel_rest(panel), 1,
                            panel_top(panel)));
    }
    return progress_within(context, whole, 1, 1);
}

mercer_status cholesky_invert(mercer_context *context, Cholesky *factor, double scale) {
    Arena arena = {0};
    return arena_finish(&arena, invert(context, &arena, factor, scale));
}

/* Entry i is the squared length of column i of inverse(L), which is 0 above the diagonal. */
static mercer_status sum_columns(mercer_context *context, Arena *arena, const Cholesky *factor,
                                 double *diagonal) {
    const Backend *backend = factor->backend;
    Matrix spare = factor->panels[0];
    TRY(backend->allocate(context, arena, spare.precision, spare.rows, spare.columns, &spare));
    Span whole = progress_current_span(context);
    for (int64_t j = 0; j < factor->panel_count; j++) {
        Matrix x = matrix_block(spare, 0, 0, factor->panels[j].rows, factor->panels[j].columns);
        double done = 1 - pow((double)x.rows / (double)factor->size, 3);
        TRY(progress_within(context, whole, done, done));
        TRY(set_identity(context, backend, 1, x));
        TRY(cholesky_substitute(context, factor, false, x));
        TRY(backend->dense->column_squares(context, x, diagonal + j * factor->width));
    }
    return progress_within(context, whole, 1, 1);
}

mercer_status cholesky_inverse_diagonal(mercer_context *context, const Cholesky *factor,
                                        double *diagonal) {
    Arena arena = {0};
    return arena_finish(&arena, sum_columns(context, &arena, factor, diagonal));
}
