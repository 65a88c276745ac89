/* A symmetric matrix as the solvers see it, whether it is stored or computed when needed. */
#ifndef MERCER_SOLVE_OPERATOR_H
#define MERCER_SOLVE_OPERATOR_H

#include "backend/backend.h"

/* out = A v, on contiguous row-major float64 host matrices. */
typedef struct LinearMap {
    mercer_status (*apply)(mercer_context *context, void *self, Matrix v, Matrix out);
    void *self;
} LinearMap;

typedef struct Operator {
    LinearMap map;

    /* The device's `out`, in either precision, = the block that starts at (row, column), both
     * multiples of BLOCK_ALIGNMENT. It is given map.self. */
    mercer_status (*store)(mercer_context *context, void *self, int64_t row, int64_t column,
                           Matrix out);

    const Backend *backend;
    int64_t size;
    const double *diagonal; /* on the host */
    double entry_cost;      /* in floating-point operations */
} Operator;

static inline mercer_status map_apply(mercer_context *context, LinearMap map, Matrix v,
                                      Matrix out) {
    return map.apply(context, map.self, v, out);
}

/* Makes S K S + shift I, where S is the diagonal matrix of `scales`, or I if they are NULL. It
 * refers to k and to the scales. */
mercer_status operator_shifted(mercer_context *context, Arena *arena, const Operator *k,
                               const double *scales, double shift, Operator *shifted);

/* Makes K + diag(noise). It refers to k and to the noise. */
mercer_status operator_with_noise(mercer_context *context, Arena *arena, const Operator *k,
                                  const double *noise, Operator *noisy);

#endif
