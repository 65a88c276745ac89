/* What is done with a float64 Cholesky factor once it is made: storing it, and following changes to
 * its matrix at a cost of O(n^2) for each. */
#ifndef MERCER_SOLVE_CHOLESKY_UPDATE_H
#define MERCER_SOLVE_CHOLESKY_UPDATE_H

#include "solve/cholesky.h"

/* A packed factor is the rows of L, each up to its diagonal, end to end: it knows nothing of
 * panels. This is where a row starts, and so also how many entries the rows before it have. */
static inline int64_t packed_offset(int64_t row) {
    return row * (row + 1) / 2;
}

mercer_status cholesky_pack(mercer_context *context, const Cholesky *factor, double *packed);

/* Writes the panels' lower triangle to the host's square `out`, and 0 above it. */
mercer_status cholesky_to_square(mercer_context *context, const Cholesky *factor, Matrix out);

mercer_status cholesky_unpack(mercer_context *context, Arena *arena, const double *packed,
                              int64_t size, Cholesky *factor);

/* How a matrix of n rows becomes one of n + k. */
typedef struct Change {
    Matrix rows;             /* k x (n + k), on the host: the new rows. They are overwritten */
    const double *decreases; /* n: how far each old diagonal entry falls; most by 0 */
} Change;

/* Makes the new matrix's factor, and leaves the old one alone. *definite is as in cholesky_factor.
 */
mercer_status cholesky_update(mercer_context *context, Arena *arena, const Cholesky *old,
                              const Change *change, Cholesky *factor, bool *definite);

#endif
