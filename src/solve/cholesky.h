/* A = L L', by panels of columns. Only the lower triangle is ever stored, and each panel of A is
 * computed just before it is factored. */
#ifndef MERCER_SOLVE_CHOLESKY_H
#define MERCER_SOLVE_CHOLESKY_H

#include "solve/operator.h"

/* The widest panel: enough for matrix products to run at full speed. Not a power of two, whose rows
 * would fall in the same cache sets. */
enum {
    PANEL_WIDTH = 672
};

typedef struct Cholesky {
    const Backend *backend;
    int64_t size, width, panel_count;
    Matrix *panels; /* on the device: each runs from the diagonal down */
} Cholesky;

static inline Matrix panel_top(Matrix panel) {
    return matrix_rows(panel, 0, panel.columns);
}

static inline Matrix panel_rest(Matrix panel) {
    return matrix_rows(panel, panel.columns, panel.rows - panel.columns);
}

/* Of all panels but the last. */
int64_t cholesky_width(int64_t size);

double cholesky_bytes(int64_t size, Precision precision);

/* A pivot is a diagonal entry less a sum of up to `count` squares, and has their rounding errors.
 */
bool pivot_is_sound(double root, double entry, int64_t count, Precision precision);

/* Stops early, with *definite false, at a pivot that is negative or lost in the rounding of this
 * precision. The factor is then that of the rows before this pivot, and its size counts them.
 * Reports progress within the current span. */
mercer_status cholesky_factor(mercer_context *context, Arena *arena, const Operator *a,
                              Precision precision, Cholesky *factor, bool *definite);

/* x = inverse(L) x, or inverse(L') x, for a device matrix. One with fewer rows stands for the last
 * rows, from the start of a panel. */
mercer_status cholesky_substitute(mercer_context *context, const Cholesky *factor, bool transposed,
                                  Matrix x);

/* Copies the panels' diagonal to the host. */
mercer_status cholesky_diagonal(mercer_context *context, const Cholesky *factor, double *diagonal);

/* out = inverse(A) b, for host matrices, which may be the same. */
mercer_status cholesky_solve(mercer_context *context, const Cholesky *factor, Matrix b, Matrix out);

#endif
