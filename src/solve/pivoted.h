/* Cholesky with diagonal pivoting, which finds the rows that span a semi-definite matrix. */
#ifndef MERCER_SOLVE_PIVOTED_H
#define MERCER_SOLVE_PIVOTED_H

#include "solve/operator.h"

/* K = F F', for F = K[:, rows] whitener. */
typedef struct Pivoted {
    int64_t rank;
    int64_t *rows;   /* in the order taken */
    Matrix whitener; /* on the device: the inverse of those rows' factor, transposed */
} Pivoted;

/* Takes rows until they explain all but `tolerance` of every row's own diagonal entry, so the rank
 * does not depend on how the rows are scaled. The result lives in the arena. */
mercer_status pivoted_factor(mercer_context *context, Arena *arena, const Operator *k,
                             double tolerance, Pivoted *pivoted);

#endif
