/* The evidence as a function of theta, on a sample that grows, and climbing it. */
#ifndef MERCER_MODEL_TUNING_SEARCH_H
#define MERCER_MODEL_TUNING_SEARCH_H

#include "model/tuning/block.h"
#include "solve/ascent.h"

typedef struct Search {
    Pool pool;
    FreeParameters parameters;

    /* Of theta. A fitted noise is the last item, and has the role of an amplitude. */
    int64_t count;
    FreeParameter *items;
    double *low, *high;
    double kernel_cost; /* of one value, in floating-point operations */

    Sample sample;
    Span span; /* of the progress, for this sample */
    int64_t sample_evaluations, evaluations;
    double further_evaluations; /* that the progress always expects after the current one */
} Search;

typedef struct Summit {
    Position position;
    BlockScore score; /* of the sample's first block */
    bool converged;
} Summit;

/* Prepares all but the sample. */
mercer_status search_begin(mercer_context *context, Arena *arena, const TuningProblem *problem,
                           Search *search);

double search_noise(const Search *search, const double *theta);

/* Fills in the position's value, and whichever of the gradient and curvature are not NULL. */
mercer_status search_evaluate(mercer_context *context, Search *search, Position *position,
                              BlockScore *score);

/* Ascends from the summit's theta, after moving it if need be to where the covariance is definite.
 */
mercer_status search_climb(mercer_context *context, Search *search, AscentLimits limits,
                           Summit *summit);

/* Climbs from several starts, and keeps the highest summit. */
mercer_status search_explore(mercer_context *context, Search *search, AscentLimits limits,
                             int restarts, Summit *best);

static inline bool search_is_noise(const Search *search, int64_t k) {
    return k == search->parameters.count;
}

static inline double search_clamp(const Search *search, int64_t k, double value) {
    return value < search->low[k]    ? search->low[k]
           : value > search->high[k] ? search->high[k]
                                     : value;
}

#endif
