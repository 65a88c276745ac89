/* A = L L', by panels of columns. Only the lower triangle is ever stored, and each panel of A is
 * computed just before it is factored. */
#ifndef MERCER_SOLVE_CHOLESKY_H
#define MERCER_SOLVE_CHOLESKY_H

#include "solve/operator.h"

/* Wide enough for matrix products to run at full speed. Not a power of two, whose rows would fall
 * in the same cache sets. */
enum {
    PANEL_WIDTH = 672
};

typedef struct Cholesky {
    const Backend *backend;
    int64_t size, panel_count;
    Matrix *panels; /* on the device: each runs from the diagonal down */
} Cholesky;

double cholesky_bytes(int64_t size, Precision precision);

/* Stops early, with *definite false, at a pivot that is negative or lost in the rounding of this
 * precision. Reports progress over the whole stage. */
mercer_status cholesky_factor(mercer_context *context, Arena *arena, const Operator *a,
                              Precision precision, Cholesky *factor, bool *definite);

/* out = inverse(A) b, for host matrices, which may be the same. */
mercer_status cholesky_solve(mercer_context *context, const Cholesky *factor, Matrix b, Matrix out);

#endif
