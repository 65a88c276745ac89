/* Maximising a costly smooth function within bounds, by trust-region steps on a quadratic model.
 * The model's curvature is the function's own estimate, corrected by BFGS updates from the latest
 * steps. A change of 1 in any coordinate should be a large one. */
#ifndef MERCER_SOLVE_ASCENT_H
#define MERCER_SOLVE_ASCENT_H

#include "base/arena.h"

typedef struct Position {
    double *theta;
    double value; /* -infinity where the function is not defined; then the rest is not set */
    double *gradient;
    double rounding;   /* the value's likely error: a smaller gain is not sought */
    double *curvature; /* count x count: a positive semi-definite guess at minus the Hessian */
} Position;

typedef struct Objective {
    int64_t count;
    const double *low, *high;

    /* Fills in the position from its theta: the curvature only if asked. */
    mercer_status (*evaluate)(mercer_context *context, void *self, bool with_curvature,
                              Position *position);
    void *self;

    int64_t refresh; /* evaluations for each one with curvature; 0 if it is never affordable */
} Objective;

typedef struct AscentLimits {
    double gain; /* it has converged once the model promises less */
    int64_t evaluations;
} AscentLimits;

mercer_status position_create(mercer_context *context, Arena *arena, int64_t count,
                              Position *position);

void position_copy(int64_t count, const Position *source, Position *destination);

/* Moves the position from its theta, which is within bounds, to the best one evaluated. It stays
 * put if the function is not defined there. */
mercer_status ascent_run(mercer_context *context, const Objective *objective, AscentLimits limits,
                         Position *position, bool *converged);

#endif
