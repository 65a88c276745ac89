/* A few eigenpairs from one end of a symmetric operator's spectrum, from products alone.
 *
 * This is block Lanczos with thick restarts, in Davidson's form: each pass takes the Ritz pairs of
 * the space so far, and extends it by the residuals of those that have not converged. The block is
 * as wide as the number of pairs, so no copy of a repeated eigenvalue is missed. */
#ifndef MERCER_SOLVE_KRYLOV_H
#define MERCER_SOLVE_KRYLOV_H

#include "solve/operator.h"

typedef struct KrylovGoal {
    bool least;       /* the lowest eigenvalues, rather than the highest */
    bool warm;        /* start from the pairs' vectors, which must be independent */
    double tolerance; /* of each residual |A v - value v|, as a share of its eigenvalue */
    double noise;     /* a residual this small has converged, whatever its eigenvalue */
    int64_t most_passes;
    bool cheap; /* products cost less than Ritz pairs, so take those only when the space is full */
} KrylovGoal;

/* On the host. The caller provides the arrays. */
typedef struct Eigenpairs {
    double *values;  /* from the end of the spectrum inwards */
    Matrix vectors;  /* one in each row, of length 1 */
    double residual; /* the largest */
    int64_t passes;
    bool converged;
} Eigenpairs;

double krylov_bytes(int64_t size, int64_t count);

/* Finds as many pairs as pairs->vectors has rows. Reports progress over the current span. */
mercer_status krylov_eigenpairs(mercer_context *context, const Operator *a, KrylovGoal goal,
                                Eigenpairs *pairs);

#endif
