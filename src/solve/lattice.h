/* Minimising a costly positive function of a whole number, in few evaluations. Whole numbers make
 * the answer the same for problems that differ only by rounding. */
#ifndef MERCER_SOLVE_LATTICE_H
#define MERCER_SOLVE_LATTICE_H

#include "base/matrix.h"

typedef struct Line {
    /* May give infinity. It is asked again for places that it has seen. */
    mercer_status (*value)(mercer_context *context, void *self, int64_t place, double *value);
    void *self;
    int64_t low, high;
} Line;

static inline int64_t line_clamp(Line line, int64_t place) {
    return max_int64(line.low, min_int64(place, line.high));
}

/* Walks downhill from *place in strides for as long as that gains much, then tries the bottom of
 * the parabola through the last three values' logarithms. */
mercer_status lattice_descend(mercer_context *context, Line line, int64_t stride, int64_t *place);

/* Moves *place to the lowest of itself and each stride from `high` down to `low`. */
mercer_status lattice_scan(mercer_context *context, Line line, int64_t high, int64_t low,
                           int64_t stride, int64_t *place);

#endif
