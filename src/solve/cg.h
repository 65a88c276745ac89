/* Preconditioned conjugate gradients on many right-hand sides at once. */
#ifndef MERCER_SOLVE_CG_H
#define MERCER_SOLVE_CG_H

#include "solve/operator.h"

typedef struct Iteration {
    double tolerance; /* for each column's residual, relative to its right-hand side */
    int max_steps;

    int steps;
    bool converged;
} Iteration;

/* Solves A x = b for a positive definite A, starting from 0. The preconditioner approximates A's
 * inverse. Gives up once the rate so far shows that max_steps will not do. Reports progress over
 * the whole stage. */
mercer_status conjugate_gradients(mercer_context *context, LinearMap a, LinearMap preconditioner,
                                  Matrix b, Matrix x, Iteration *iteration);

#endif
