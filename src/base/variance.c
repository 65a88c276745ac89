#include "base/matrix.h"

#include <math.h>

/* The mean of the columns' variances, plus the variance of their means. */
mercer_status mercer_matrix_variance(mercer_context *context, const mercer_matrix *x,
                                     double *variance) {
    REQUIRE(context, variance);
    TRY(matrix_check_input(context, "x", x));
    int64_t d = x->columns;
    Arena arena = {0};
    double *means;
    ALLOCATE(context, &arena, means, 2 * d);
    double *deviations = means + d;
    matrix_column_moments(*x, NULL, means, deviations);
    double mean, spread;
    matrix_column_moments(mercer_matrix_float64(means, d, 1), NULL, &mean, &spread);
    *variance = spread * spread;
    for (int64_t j = 0; j < d; j++)
        *variance += deviations[j] * deviations[j] / (double)d;
    arena_release(&arena);
    return isfinite(*variance)
               ? MERCER_OK
               : FAIL(context, MERCER_NUMERICAL_ERROR, "the variance of x overflows");
}
